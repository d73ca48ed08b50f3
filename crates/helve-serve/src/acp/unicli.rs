//! Uni-CLI's method names, with its shapes. It cannot ask for approval, so a call that
//! needs any is refused.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use helve_core::{Contract, Error, Result};
use serde_json::{Value, json};

use super::{Desk, Response, Stage};
use crate::lines::{self, INVALID_PARAMS, Outlet};

const PROTOCOL_VERSION: &str = "2026-03-27";

/// The session of a prompt that names none.
const USUAL_SESSION: &str = "default";

/// Notes the operation of a turn, once there is one.
#[derive(Default)]
struct Herald {
    tool: OnceLock<String>,
    announced: tokio::sync::Notify,
}

impl Stage for Herald {
    fn announce(&self, contract: &Contract) {
        self.tool.get_or_init(|| format!("unicli {}", contract.id.words()));
        self.announced.notify_one();
    }
}

pub(super) struct Dialect {
    desk: Arc<Desk>,
    outlet: Outlet,
    working_dir: PathBuf,
    /// Whether the client opened in the real protocol, which has a `session/list` too.
    is_standard: bool,
}

async fn respond(outlet: &Outlet, id: Option<&Value>, result: Result<Value>) {
    let Some(id) = id else { return };
    let response = match result {
        Ok(result) => json!({ "jsonrpc": "2.0", "id": id, "result": result }),
        Err(error) => lines::failure(id, INVALID_PARAMS, &error.message),
    };
    outlet.send(response.to_string()).await;
}

async fn notify(outlet: &Outlet, method: &str, params: Value) {
    outlet.send(json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string()).await;
}

fn outcome(session: &str, Response { text, envelope, plan, .. }: Response) -> Value {
    let is_ok = envelope.result.is_ok() && plan.is_none();
    let mut outcome =
        json!({ "sessionId": session, "ok": is_ok, "content": [{ "type": "text", "text": text }] });
    match (plan, envelope.count(), envelope.result) {
        (Some(commands), ..) => outcome["suggestions"] = commands.into(),
        (None, count, Ok(data)) => {
            (outcome["data"], outcome["count"]) = (data, count.unwrap_or(1).into())
        }
        (None, _, Err(error)) => outcome["error"] = error.message.as_str().into(),
    }
    if let Some(cut) = envelope.meta.truncated {
        outcome["truncated"] = json!(cut);
    }
    outcome
}

impl Dialect {
    pub(super) fn new(desk: Arc<Desk>, outlet: Outlet, working_dir: &Path) -> Self {
        Self { desk, outlet, working_dir: working_dir.to_owned(), is_standard: false }
    }

    /// Deals with a message if it is of this dialect, and says whether it was.
    pub(super) async fn take(&mut self, message: &Value) -> bool {
        let (id, params, sessions) = (message.get("id"), &message["params"], &self.desk.sessions);
        let word = |name: &str| params[name].as_str().filter(|word| !word.trim().is_empty());
        let result = match message["method"].as_str().unwrap_or_default() {
            "initialize" if params["protocolVersion"].is_number() => {
                self.is_standard = true;
                return false;
            }
            "initialize" => {
                let about = self.desk.assistant.about();
                Ok(json!({
                    "protocolVersion": PROTOCOL_VERSION,
                    "capabilities": { "exec": true, "mcp": true, "search": true, "streaming": true },
                    "serverInfo": { "name": about.name, "version": about.version },
                }))
            }
            "authenticate" if !self.is_standard => Ok(json!({ "ok": true, "method": "none" })),
            "session/create" | "newSession" => sessions.open(word("id"), &self.working_dir).and_then(|id| {
                sessions.with(&id, |session| json!({ "sessionId": id, "createdAt": session.created_at.as_millisecond() }))
            }),
            "session/cancel" | "cancelSendMessage" => {
                sessions.cancel(word("sessionId").unwrap_or_default()).map(|()| json!({ "cancelled": true }))
            }
            "session/list" if !self.is_standard => {
                let rows = sessions.all().into_iter().map(|(id, session)| {
                    json!({ "id": id, "createdAt": session.created_at.as_millisecond(), "cancelled": session.was_cancelled, "hasResult": session.has_result })
                });
                Ok(json!({ "sessions": Value::from_iter(rows) }))
            }
            "prompt/submit" | "sendUserMessage" => match self.submit(id.cloned(), word("sessionId"), word("prompt").or(word("text"))) {
                Ok(()) => return true,
                Err(error) => Err(error),
            },
            "ping" | "shutdown" => Ok(json!({})),
            _ => return false,
        };
        respond(&self.outlet, id, result).await;
        true
    }

    fn submit(&self, id: Option<Value>, session: Option<&str>, prompt: Option<&str>) -> Result<()> {
        let prompt =
            prompt.ok_or_else(|| Error::invalid_input("`prompt` must be some text"))?.to_owned();
        let session =
            self.desk.sessions.open(session.or(Some(USUAL_SESSION)), &self.working_dir)?;
        let (working_dir, party) = self.desk.sessions.turn(&session)?;
        let (desk, outlet) = (Arc::clone(&self.desk), self.outlet.clone());
        self.desk.turns.spawn(async move {
            let herald = Arc::new(Herald::default());
            let (Herald { tool, announced }, stage) =
                (&*herald, Arc::clone(&herald) as Arc<dyn Stage>);
            let progress = async |state: &str| {
                if let Some(tool) = tool.get() {
                    notify(
                        &outlet,
                        "tool/progress",
                        json!({ "sessionId": session, "tool": tool, "state": state }),
                    )
                    .await;
                }
            };
            let answer = async {
                let response = desk.assistant.answer(&prompt, &working_dir, party, &stage).await;
                announced.notify_one();
                response
            };
            let begin = async {
                announced.notified().await;
                progress("running").await;
            };
            let (response, ()) = tokio::join!(answer, begin);
            notify(
                &outlet,
                "content/updated",
                json!({ "sessionId": session, "chunk": { "type": "text", "text": response.text } }),
            )
            .await;
            progress(if response.envelope.result.is_ok() { "done" } else { "error" }).await;
            let _ = desk.sessions.with(&session, |session| session.has_result = true);
            respond(&outlet, id.as_ref(), Ok(outcome(&session, response))).await;
        });
        Ok(())
    }
}
