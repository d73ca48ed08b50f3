//! A prompt in plain words as a run of the agent. A session's prompts are one conversation.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use helve_agent::{Event, EventKind, Status, ToolCall};
use helve_core::{Envelope, Result};
use helve_serve::Party;
use helve_serve::acp::{Activity, Response, Stage};
use serde_json::json;

use crate::commands::agent::flags::Setup;
use crate::serving::Station;

pub(crate) struct Model {
    setup: Setup,
    /// The agent's session for each of the client's, whose names it chooses and may use again.
    sessions: Mutex<HashMap<String, String>>,
}

/// The last lines of a command's output, indented so that they are not read as Markdown.
fn ending(path: &Path) -> Vec<String> {
    let text = helve_sys::fs::read_text(path, 1 << 20).unwrap_or_default();
    let lines = text.lines().skip(text.lines().count().saturating_sub(40));
    lines.map(|line| format!("    {}\n", &line[..line.floor_char_boundary(400)])).collect()
}

/// Shows the client what happens. Text that has come piece by piece is not said again.
fn relay(stage: Arc<dyn Stage>) -> impl FnMut(&Event) {
    let (mut has_streamed, mut gap, mut open) = (false, "", HashSet::new());
    move |event| match &event.kind {
        EventKind::TurnStarted { .. }
        | EventKind::ModelRetry { .. }
        | EventKind::Compacted { .. } => {
            gap = if std::mem::take(&mut has_streamed) { "\n\n" } else { gap };
        }
        EventKind::TextDelta { text, .. } => {
            has_streamed = true;
            stage.show(Activity::Text(&[std::mem::take(&mut gap), text].concat()));
        }
        EventKind::AssistantMessage { text, .. } if !has_streamed => {
            stage.show(Activity::Text(&[std::mem::replace(&mut gap, "\n\n"), text].concat()))
        }
        EventKind::Reasoning { text, .. } | EventKind::PreflightWarning { message: text, .. } => {
            stage.show(Activity::Thought(text))
        }
        EventKind::ToolCalled {
            tool: ToolCall { call_id, name, label, .. }, arguments, ..
        } => {
            open.insert(call_id.clone());
            stage.show(Activity::Called {
                id: call_id,
                tool: name,
                label,
                input: arguments.parse().unwrap_or_default(),
            });
        }
        EventKind::ToolFinished { tool, ok, detail, .. } => {
            open.remove(&tool.call_id);
            let printed: String = [&tool.out_path, &tool.err_path]
                .into_iter()
                .flat_map(|path| ending(path.as_ref()))
                .collect();
            stage.show(Activity::Ended {
                id: &tool.call_id,
                ok: *ok,
                detail: &format!("{printed}\n{detail}"),
            });
        }
        EventKind::RunFinished { .. } => open
            .drain()
            .for_each(|id| stage.show(Activity::Ended { id: &id, ok: false, detail: "stopped" })),
        _ => {}
    }
}

impl Model {
    pub(crate) fn new(setup: Setup) -> Self {
        Self { setup, sessions: Mutex::default() }
    }

    fn sessions(&self) -> MutexGuard<'_, HashMap<String, String>> {
        self.sessions.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn release(&self, client: &str) {
        self.sessions().remove(client);
    }

    pub(super) async fn answer(
        &self,
        station: &Station,
        text: &str,
        working_dir: &Path,
        party: &Party,
        stage: &Arc<dyn Stage>,
    ) -> Result<Response> {
        let mut request = self.setup.request(&station.host, text.to_owned(), working_dir)?;
        let client = party.client.clone().unwrap_or_default();
        let session = self
            .sessions()
            .entry(client)
            .or_insert_with(|| format!("acp-{}", helve_sys::random_word()))
            .clone();
        // There is a person to stop it.
        (request.session_id, request.timeout) = (Some(session), None);
        let (caller, asker) = (station.caller(&station.app()?, party)?, Arc::clone(stage));
        let caller_for = move |call_id: &str| {
            let mut caller = caller.clone();
            (caller.approver, caller.observer) = (asker.approver(call_id), None);
            caller
        };
        let harness = self
            .setup
            .harness(&station.host, station.runner(party.client.clone(), Arc::new(caller_for))?)?;
        let run = harness.start(request, relay(Arc::clone(stage)))?;
        if party.cancel.run_until_cancelled(run.wait()).await.is_none() {
            run.interrupt();
        }
        let summary = run.wait().await?;
        let mut text = if stage.is_live() { String::new() } else { summary.answer.clone() };
        let mut result = Ok(json!(summary));
        if let Some(error) = summary.failure().filter(|_| summary.status != Status::Interrupted) {
            text += &format!("\n\nThe run failed: {error}");
            result = Err(error.recode(helve_core::Code::UpstreamError));
        }
        Ok(Response {
            text,
            images: Vec::new(),
            envelope: Envelope::new("core.agent", result),
            plan: None,
        })
    }
}
