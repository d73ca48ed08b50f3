//! One `session/prompt`: the tool call that it may become, the questions of that, and the answer.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use agent_client_protocol::Client;
use agent_client_protocol::v1::schema::{
    ContentBlock, ContentChunk, ImageContent, PermissionOption, PermissionOptionKind, Plan,
    PlanEntry, PlanEntryPriority, PlanEntryStatus, PromptRequest, PromptResponse,
    RequestPermissionOutcome, RequestPermissionRequest, SessionId, SessionNotification,
    SessionUpdate, StopReason, ToolCall, ToolCallStatus, ToolCallUpdate, ToolCallUpdateFields,
    ToolKind,
};
use agent_client_protocol::v1::{ConnectionTo, Responder};
use async_trait::async_trait;
use helve_core::{Contract, Effect, Surface};
use helve_exec::{Answer, Approver, Event, Observer, Question};
use serde_json::json;

use super::{Activity, Desk, Response, Stage, protocol_error};

/// The id, the label, the kind and the meaning of each answer that a person can give.
const OPTIONS: [(&str, &str, PermissionOptionKind, Answer); 3] = [
    ("allow", "Allow", PermissionOptionKind::AllowOnce, Answer::Yes),
    (
        "allow-rest",
        "Allow the rest of this call",
        PermissionOptionKind::AllowAlways,
        Answer::YesToAll,
    ),
    ("reject", "Reject", PermissionOptionKind::RejectOnce, Answer::No),
];

struct Turn {
    client: ConnectionTo<Client>,
    session: SessionId,
    call_id: String,
    has_called: AtomicBool,
}

fn kind(contract: &Contract) -> ToolKind {
    match (contract.effect, contract.surface) {
        (Effect::Read | Effect::DownloadFile, Surface::Web) => ToolKind::Fetch,
        (Effect::Read, _) => ToolKind::Read,
        (Effect::LocalFile, _) => ToolKind::Edit,
        (Effect::Destructive, _) => ToolKind::Delete,
        _ => ToolKind::Execute,
    }
}

fn status(has_succeeded: bool) -> ToolCallStatus {
    if has_succeeded { ToolCallStatus::Completed } else { ToolCallStatus::Failed }
}

/// A link stands for its address, as a word of the prompt. A file's is its path.
fn text_of(blocks: &[ContentBlock]) -> String {
    let text = |block: &ContentBlock| match block {
        ContentBlock::Text(content) => Some(content.text.clone()),
        ContentBlock::ResourceLink(link) => {
            let path = url::Url::parse(&link.uri)
                .ok()
                .filter(|url| url.scheme() == "file")
                .and_then(|url| url.to_file_path().ok());
            let word = path.map_or_else(|| link.uri.clone(), |path| path.display().to_string());
            shlex::try_quote(&word).ok().map(Into::into)
        }
        _ => None,
    };
    blocks.iter().filter_map(text).collect::<Vec<_>>().join(" ")
}

impl Turn {
    fn tell(&self, update: SessionUpdate) {
        // A client that has gone is noticed where its input ends.
        let _ =
            self.client.send_notification(SessionNotification::new(self.session.clone(), update));
    }

    fn say(&self, content: ContentBlock) {
        self.tell(SessionUpdate::AgentMessageChunk(ContentChunk::new(content)));
    }

    fn update(&self, fields: ToolCallUpdateFields) {
        self.tell(SessionUpdate::ToolCallUpdate(ToolCallUpdate::new(self.call_id.clone(), fields)));
    }

    /// The same turn, about another call.
    fn about(&self, call_id: &str) -> Self {
        let (client, session) = (self.client.clone(), self.session.clone());
        Self { client, session, call_id: call_id.to_owned(), has_called: AtomicBool::new(false) }
    }

    fn finish(&self, Response { text, images, envelope, plan }: Response) {
        if self.has_called.load(Ordering::Relaxed) {
            let status = status(envelope.result.is_ok());
            self.update(ToolCallUpdateFields::new().status(status).raw_output(json!(envelope)));
        }
        if let Some(commands) = plan {
            let priorities = [PlanEntryPriority::High]
                .into_iter()
                .chain(std::iter::repeat(PlanEntryPriority::Low));
            let entry =
                |(command, priority)| PlanEntry::new(command, priority, PlanEntryStatus::Pending);
            self.tell(SessionUpdate::Plan(Plan::new(
                commands.into_iter().zip(priorities).map(entry).collect(),
            )));
        }
        if !text.is_empty() {
            self.say(text.into());
        }
        for image in images {
            self.say(ContentBlock::Image(ImageContent::new(image.data, image.mime)));
        }
    }
}

impl Stage for Turn {
    fn announce(&self, contract: &Contract) {
        self.has_called.store(true, Ordering::Relaxed);
        let call = ToolCall::new(self.call_id.clone(), contract.id.words()).kind(kind(contract));
        self.tell(SessionUpdate::ToolCall(call.status(ToolCallStatus::InProgress)));
    }

    fn is_live(&self) -> bool {
        true
    }

    fn show(&self, activity: Activity<'_>) {
        match activity {
            Activity::Text(text) => self.say(text.into()),
            Activity::Thought(text) => self.tell(SessionUpdate::AgentThoughtChunk(
                ContentChunk::new(format!("{text}\n\n").into()),
            )),
            Activity::Called { id, tool, label, input } => {
                let kind = match tool {
                    "Read" | "ViewImage" | "SkillUse" => ToolKind::Read,
                    "Edit" | "Write" => ToolKind::Edit,
                    _ => ToolKind::Execute,
                };
                let call = ToolCall::new(id.to_owned(), format!("{tool} {label}"))
                    .kind(kind)
                    .raw_input(input);
                self.tell(SessionUpdate::ToolCall(call.status(ToolCallStatus::InProgress)));
            }
            Activity::Ended { id, ok, detail } => {
                self.about(id).update(
                    ToolCallUpdateFields::new().status(status(ok)).content(vec![detail.into()]),
                );
            }
        }
    }

    fn approver(&self, call_id: &str) -> Option<Arc<dyn Approver>> {
        Some(Arc::new(self.about(call_id)))
    }
}

impl Observer for Turn {
    fn notice(&self, event: Event<'_>) {
        match event {
            Event::Step { index, total, name } => {
                let step = format!("step {} of {total}: {name}", index + 1);
                self.update(ToolCallUpdateFields::new().content(vec![step.into()]));
            }
            Event::Instruction(line) => self.say(format!("{line}\n\n").into()),
            _ => {}
        }
    }

    fn is_verbose(&self) -> bool {
        false
    }
}

#[async_trait]
impl Approver for Turn {
    async fn ask(&self, question: Question<'_>) -> Answer {
        // Indented, it is shown as it is and not as Markdown.
        let shown: String =
            question.to_string().lines().map(|line| format!("    {line}\n")).collect();
        let fields = ToolCallUpdateFields::new()
            .title(question.contract.id.words())
            .kind(kind(question.contract))
            .status(ToolCallStatus::Pending)
            .raw_input(question.act.clone())
            .content(vec![shown.into()]);
        let options = OPTIONS.map(|(id, label, kind, _)| PermissionOption::new(id, label, kind));
        let request = RequestPermissionRequest::new(
            self.session.clone(),
            ToolCallUpdate::new(self.call_id.clone(), fields),
            options.into(),
        );
        let outcome =
            self.client.send_request(request).block_task().await.map(|response| response.outcome);
        let Ok(RequestPermissionOutcome::Selected(chosen)) = outcome else { return Answer::No };
        let answer = OPTIONS
            .iter()
            .find(|(id, ..)| *id == &*chosen.option_id.0)
            .map_or(Answer::No, |option| option.3);
        if answer != Answer::No {
            self.update(ToolCallUpdateFields::new().status(ToolCallStatus::InProgress));
        }
        answer
    }
}

/// Starts a turn, which responds when it ends. Meanwhile the connection hears other messages.
pub(super) fn begin(
    desk: &Arc<Desk>,
    request: PromptRequest,
    responder: Responder<PromptResponse>,
    client: ConnectionTo<Client>,
) -> agent_client_protocol::Result<()> {
    let (working_dir, mut party) = match desk.sessions.turn(&request.session_id.0) {
        Ok(found) => found,
        Err(error) => return responder.respond_with_error(protocol_error(error)),
    };
    let turn = Arc::new(Turn {
        client,
        session: request.session_id,
        call_id: helve_record::new_id(),
        has_called: AtomicBool::new(false),
    });
    (party.approver, party.observer) = (Some(Arc::clone(&turn) as _), Some(Arc::clone(&turn) as _));
    let (assistant, prompt, cancel) =
        (Arc::clone(&desk.assistant), text_of(&request.prompt), party.cancel.clone());
    desk.turns.spawn(async move {
        let (stage, withdrawal) = (Arc::clone(&turn) as Arc<dyn Stage>, responder.cancellation());
        let mut answer = assistant.answer(&prompt, &working_dir, party, &stage);
        let response = tokio::select! {
            response = &mut answer => response,
            () = withdrawal.cancelled() => {
                cancel.cancel();
                answer.await
            }
        };
        turn.finish(response);
        responder.respond(PromptResponse::new(if cancel.is_cancelled() {
            StopReason::Cancelled
        } else {
            StopReason::EndTurn
        }))
    });
    Ok(())
}
