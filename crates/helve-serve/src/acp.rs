//! The Agent Client Protocol, on standard input and output: sessions in which each prompt
//! is one turn.

mod sessions;
mod turn;
mod unicli;

use std::io;
use std::path::Path;
use std::sync::Arc;

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::schema::{
    AgentCapabilities, AuthenticateRequest, AuthenticateResponse, AvailableCommand,
    AvailableCommandInput, AvailableCommandsUpdate, CancelNotification, CloseSessionRequest,
    CloseSessionResponse, Implementation, InitializeRequest, InitializeResponse,
    ListSessionsRequest, ListSessionsResponse, NewSessionRequest, NewSessionResponse,
    PromptRequest, SessionCapabilities, SessionCloseCapabilities, SessionInfo,
    SessionListCapabilities, SessionNotification, SessionUpdate, UnstructuredCommandInput,
};
use agent_client_protocol::{Agent, on_receive_notification, on_receive_request};
use async_trait::async_trait;
use futures_util::{sink, stream};
use helve_core::{Contract, Envelope, Error};
use helve_exec::Approver;
use helve_sys::signal::Interrupts;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use self::sessions::Sessions;
use self::unicli::Dialect;
use crate::lines::{self, INVALID_PARAMS, Lines};
use crate::server::wind_down;
use crate::{About, Image, Party};

/// Whatever answers prompts.
#[async_trait]
pub trait Assistant: Send + Sync + 'static {
    /// How it introduces itself.
    fn about(&self) -> About;

    /// What a person can type after a slash.
    fn commands(&self) -> &'static [Command];

    /// Takes one turn.
    async fn answer(
        &self,
        prompt: &str,
        working_dir: &Path,
        party: Party,
        stage: &Arc<dyn Stage>,
    ) -> Response;

    /// Ends whatever has been kept for a session between its turns.
    fn release(&self, session: &str);
}

/// What the client sees of a turn while it lasts.
pub trait Stage: Send + Sync {
    /// The turn's one operation is about to run.
    fn announce(&self, contract: &Contract);

    /// Whether [`Stage::show`] reaches the client.
    fn is_live(&self) -> bool {
        false
    }

    /// A model has done something.
    fn show(&self, _activity: Activity<'_>) {}

    /// Who is asked about a call that has been shown, if anyone can be.
    fn approver(&self, _call_id: &str) -> Option<Arc<dyn Approver>> {
        None
    }
}

/// What a model does in a turn.
#[derive(Debug)]
pub enum Activity<'a> {
    /// It says more.
    Text(&'a str),
    /// It thinks.
    Thought(&'a str),
    /// It calls a tool.
    Called {
        /// Names the call.
        id: &'a str,
        /// The tool.
        tool: &'a str,
        /// The arguments, in short.
        label: &'a str,
        /// The arguments.
        input: serde_json::Value,
    },
    /// A call ends.
    Ended {
        /// The call.
        id: &'a str,
        /// Whether it succeeded.
        ok: bool,
        /// How.
        detail: &'a str,
    },
}

/// A slash command.
#[derive(Debug)]
pub struct Command {
    /// What follows the slash.
    pub name: &'static str,
    /// What it does.
    pub description: &'static str,
    /// What is typed after it.
    pub hint: &'static str,
}

/// How a turn ended.
#[derive(Debug)]
pub struct Response {
    /// For the person, as Markdown.
    pub text: String,
    /// Pictures to show after that.
    pub images: Vec<Image>,
    /// The same, as data.
    pub envelope: Envelope,
    /// The commands that would serve the prompt, if it named none.
    pub plan: Option<Vec<String>>,
}

/// What both dialects work with.
struct Desk {
    assistant: Arc<dyn Assistant>,
    sessions: Sessions,
    turns: TaskTracker,
}

fn protocol_error(error: Error) -> agent_client_protocol::Error {
    agent_client_protocol::Error::new(INVALID_PARAMS, error.with_suggestion())
}

impl Desk {
    fn introduction(&self) -> InitializeResponse {
        let About { name, version, .. } = self.assistant.about();
        let sessions = SessionCapabilities::new()
            .list(SessionListCapabilities::new())
            .close(SessionCloseCapabilities::new());
        InitializeResponse::new(ProtocolVersion::V1)
            .agent_capabilities(AgentCapabilities::new().session_capabilities(sessions))
            .agent_info(Implementation::new(name, version))
    }

    fn commands(&self) -> SessionUpdate {
        let command = |command: &Command| {
            let input =
                AvailableCommandInput::Unstructured(UnstructuredCommandInput::new(command.hint));
            AvailableCommand::new(command.name, command.description).input(input)
        };
        let commands = self.assistant.commands().iter().map(command);
        SessionUpdate::AvailableCommandsUpdate(AvailableCommandsUpdate::new(commands.collect()))
    }

    fn list(&self, cwd: Option<&Path>) -> ListSessionsResponse {
        let sessions = self
            .sessions
            .all()
            .into_iter()
            .filter(|(_, session)| cwd.is_none_or(|cwd| cwd == session.working_dir));
        ListSessionsResponse::new(
            sessions.map(|(id, session)| SessionInfo::new(id, session.working_dir)).collect(),
        )
    }

    /// Runs the SDK's side of the connection, until its input has ended and each turn is over.
    async fn converse(
        self: &Arc<Self>,
        transport: impl agent_client_protocol::ConnectTo<Agent>,
    ) -> agent_client_protocol::Result<()> {
        Agent
            .v1()
            .on_receive_request(
                async |_: InitializeRequest, responder, _| responder.respond(self.introduction()),
                on_receive_request!(),
            )
            .on_receive_request(
                async |_: AuthenticateRequest, responder, _| {
                    responder.respond(AuthenticateResponse::new())
                },
                on_receive_request!(),
            )
            .on_receive_request(
                async |request: NewSessionRequest, responder, client| match self
                    .sessions
                    .open(None, &request.cwd)
                {
                    Ok(id) => {
                        responder.respond(NewSessionResponse::new(id.clone()))?;
                        client.send_notification(SessionNotification::new(id, self.commands()))
                    }
                    Err(error) => responder.respond_with_error(protocol_error(error)),
                },
                on_receive_request!(),
            )
            .on_receive_request(
                async |request: ListSessionsRequest, responder, _| {
                    responder.respond(self.list(request.cwd.as_deref()))
                },
                on_receive_request!(),
            )
            .on_receive_request(
                async |request: CloseSessionRequest, responder, _| {
                    let closed = self.sessions.close(&request.session_id.0).map_err(protocol_error);
                    self.assistant.release(&request.session_id.0);
                    responder.respond_with_result(closed.map(|()| CloseSessionResponse::new()))
                },
                on_receive_request!(),
            )
            .on_receive_request(
                async |request: PromptRequest, responder, client| {
                    turn::begin(self, request, responder, client)
                },
                on_receive_request!(),
            )
            .on_receive_notification(
                async |notice: CancelNotification, _| {
                    // A notification has no way to be refused.
                    let _ = self.sessions.cancel(&notice.session_id.0);
                    Ok(())
                },
                on_receive_notification!(),
            )
            .connect_with(transport, async |client| {
                client.incoming_closed().await;
                self.turns.close();
                self.turns.wait().await;
                Ok(())
            })
            .await
    }
}

/// Serves the client at the other end of the standard streams, until it goes. A session that
/// names no folder works in `working_dir`.
pub async fn serve(assistant: Arc<dyn Assistant>, working_dir: &Path, message_bytes: usize) {
    let (mut interrupts, abort) = (Interrupts::catch(), CancellationToken::new());
    let desk = Arc::new(Desk {
        assistant,
        sessions: Sessions::new(abort.clone()),
        turns: TaskTracker::new(),
    });
    let Lines { incoming, outlet, ended } = Lines::open(message_bytes);
    let dialect = Dialect::new(Arc::clone(&desk), outlet.clone(), working_dir);

    let must_stop = abort.clone();
    let received = stream::unfold((incoming, dialect), move |(mut incoming, mut dialect)| {
        let must_stop = must_stop.clone();
        async move {
            loop {
                let message = must_stop.run_until_cancelled(incoming.recv()).await??;
                if !dialect.take(&message).await {
                    return Some((Ok(message.to_string()), (incoming, dialect)));
                }
            }
        }
    });
    let sent =
        sink::unfold(outlet.clone(), async |outlet, line: String| match outlet.send(line).await {
            true => Ok(outlet),
            false => Err(io::Error::from(io::ErrorKind::BrokenPipe)),
        });
    let transport = agent_client_protocol::Lines::new(Box::pin(sent), Box::pin(received));
    let stop = async {
        tokio::select! {
            () = lines::departure(&ended) => {}
            () = interrupts.next() => {}
        }
        wind_down(&desk.turns, &abort, async {}).await;
        // The conversation ends by itself now, unless nobody reads its last replies.
        tokio::time::sleep(lines::FLUSH_TIME).await;
    };
    tokio::select! {
        // It fails only when a stream has, and then there is nobody to tell.
        _ = desk.converse(transport) => {}
        () = stop => {}
    }
    wind_down(&desk.turns, &abort, async {}).await;
    outlet.flush().await;
}
