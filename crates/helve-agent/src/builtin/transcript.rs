//! What the model is sent, as a function of the session's items: a resumed run sends what the
//! earlier one would have.
//!
//! What has been sent never changes, which keeps a provider's cache, but for old pictures that a
//! run asks to have dropped. Each call is answered once, in the next turn. If it is still running,
//! that answer says so, and its result comes later as a message. Every protocol takes that.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use helve_core::json::word;
use helve_model::{Image, Input, Message, Response, ToolResult};
use helve_sys::fs;

use super::{Entry, Listener};
use crate::item::{Item, Operation, Yield};
use crate::translate::label;

const MAX_IMAGE_BYTES: u64 = 8 << 20;
const BYTES_PER_TOKEN: u64 = 4;
const FORGOTTEN: &str = "(An earlier picture, which is no longer shown.)";

/// A call whose result has not been sent.
struct Call {
    /// Until there is a result, only its id and tool.
    result: ToolResult,
    label: String,
    out_path: String,
    has_ended: bool,
    is_answered: bool,
}

#[derive(Default)]
pub(super) struct Transcript {
    pub(super) messages: Vec<Message>,
    /// All that the user has said, which outlasts compaction.
    pub(super) requests: Vec<String>,
    /// The last turn's.
    pub(super) turn_id: String,
    /// The size of the conversation in tokens: by the last response, and a guess at what has come since.
    pub(super) tokens: u64,
    /// Whether the model has ever said anything.
    has_replies: bool,
    pub(super) listener: Option<Listener>,
    kept_images: Option<usize>,
    operations_dir: PathBuf,
    calls: Vec<Call>,
    unsent: Vec<Input>,
    /// Whether the model owes an answer to a message, or to a turn that it never finished.
    is_addressed: bool,
    /// Of messages and calls.
    ids: HashSet<String>,
}

impl Call {
    fn running(&self) -> ToolResult {
        let mut text = "It is still running. Its result will come in a later message, so do not call it again.".to_owned();
        if !self.out_path.is_empty() {
            text += &format!(" Its output so far is in {}", self.out_path);
        }
        ToolResult { text, ..self.result.clone() }
    }

    fn late(&self) -> impl Iterator<Item = Input> {
        let ToolResult { call_id, name, text, images, .. } = self.result.clone();
        let text = format!(
            "The call {call_id} ({name} {}) has finished.\n<tool_result>\n{text}\n</tool_result>",
            self.label
        );
        [Input::Text(text)].into_iter().chain(images.into_iter().map(Input::Image))
    }
}

/// A finished operation in words.
fn told(operation: &Operation) -> String {
    let (given, error) =
        (operation.state.result.clone().unwrap_or_default(), &operation.state.terminal_error);
    let is_explained = operation.kind != Operation::SHELL && !given.out.is_empty();
    let parts = [
        (!given.out.is_empty()).then_some(given.out),
        (!given.err.is_empty()).then(|| format!("Stderr:\n{}", given.err)),
        given.exit_code.filter(|code| *code != 0).map(|code| format!("Exit code: {code}")),
        (!error.is_empty() && !is_explained).then(|| format!("Error: {error}")),
    ];
    let text = parts.into_iter().flatten().collect::<Vec<_>>().join("\n");
    if text.trim().is_empty() { "(no output)".to_owned() } else { text }
}

/// The pictures of what was given, from their files in `dir`. One that is gone is `None`.
fn pictures(dir: &Path, given: &Yield) -> impl Iterator<Item = Option<Image>> + use<> {
    let read = |(mime, name): &(String, String)| {
        let bytes = fs::read(&dir.join(name), MAX_IMAGE_BYTES).ok()?;
        Some(Image { mime: mime.clone(), data: BASE64_STANDARD.encode(bytes) })
    };
    Vec::from_iter(given.images.iter().map(read)).into_iter()
}

impl Transcript {
    pub(super) fn new(operations_dir: PathBuf, kept_images: Option<usize>) -> Self {
        Self { operations_dir, kept_images, ..Self::default() }
    }

    fn tell(&self, entry: impl FnOnce() -> Entry) {
        if let Some(listener) = &self.listener {
            listener(entry());
        }
    }

    pub(super) fn apply(&mut self, item: Item) {
        match item {
            Item::Input { id, kind, payload } => {
                let input = match kind.as_str() {
                    "view" => {
                        let view: Yield = serde_json::from_value(payload).unwrap_or_default();
                        let images = pictures(&self.operations_dir.join(id), &view).flatten();
                        let text = (!view.out.is_empty()).then(|| Input::Text(view.out.clone()));
                        return self
                            .unsent
                            .extend(text.into_iter().chain(images.map(Input::Image)));
                    }
                    "external" => {
                        self.tell(|| Entry::User(word(&payload).into()));
                        Input::Text(self.requests.push_mut(word(&payload).into()).clone())
                    }
                    "developer" => Input::Developer(word(&payload).into()),
                    _ if payload["Mode"] == "heartbeat" && payload["Reason"] != "" => {
                        Input::Text(word(&payload["Reason"]).into())
                    }
                    _ => return,
                };
                self.is_addressed |= matches!(input, Input::Text(_));
                self.unsent.push(input);
                self.ids.insert(id);
            }
            Item::Turn { id, .. } => {
                (self.turn_id, self.is_addressed) = (id, true);
                self.flush();
            }
            Item::ModelResponse { response, .. } => self.take(response),
            Item::ToolCallStatus { call_id, status, operations, .. } => {
                self.settle(&call_id, &status.error, &operations)
            }
            Item::Compaction { text, .. } => {
                self.tell(|| Entry::Summary { text: text.clone(), tokens_before: self.tokens });
                (self.messages, self.tokens) = (vec![Message::User(vec![Input::Text(text)])], 0)
            }
        }
    }

    /// Puts all that is waiting into the user's turn.
    fn flush(&mut self) {
        let answer = |call: &Call| {
            Input::Result(if call.has_ended { call.result.clone() } else { call.running() })
        };
        let answers = self.calls.iter().filter(|call| !call.is_answered).map(answer);
        let late = self
            .calls
            .iter()
            .filter(|call| call.is_answered && call.has_ended)
            .flat_map(Call::late);
        let inputs: Vec<_> = answers.chain(late).chain(self.unsent.drain(..)).collect();
        let size = |input: &Input| match input {
            Input::Text(text) | Input::Developer(text) | Input::Result(ToolResult { text, .. }) => {
                text.len() as u64
            }
            Input::Image(_) => 0,
        };
        self.tokens =
            self.tokens.saturating_add(inputs.iter().map(size).sum::<u64>() / BYTES_PER_TOKEN);
        self.calls.retain(|call| !call.has_ended);
        self.calls.iter_mut().for_each(|call| call.is_answered = true);
        match self.messages.last_mut() {
            Some(Message::User(unanswered)) => unanswered.extend(inputs),
            _ => self.messages.push(Message::User(inputs)),
        }
        self.kept_images.into_iter().for_each(|most| self.forget_images(most));
    }

    /// Drops all pictures but the newest.
    fn forget_images(&mut self, mut room: usize) {
        for message in self.messages.iter_mut().rev() {
            let Message::User(inputs) = message else { continue };
            for input in inputs.iter_mut().rev() {
                match input {
                    Input::Image(_) if room == 0 => *input = Input::Text(FORGOTTEN.to_owned()),
                    Input::Image(_) => room -= 1,
                    Input::Result(ToolResult { images, .. }) => {
                        images.drain(..images.len().saturating_sub(room));
                        room -= images.len();
                    }
                    Input::Text(_) | Input::Developer(_) => {}
                }
            }
        }
    }

    fn take(&mut self, response: Response) {
        self.tell(|| Entry::Response(response.clone().into()));
        self.is_addressed =
            response.failure.is_some() || self.unsent.iter().any(|it| matches!(it, Input::Text(_)));
        if response.usage.input_tokens > 0 {
            self.tokens = response.usage.input_tokens.saturating_add(response.usage.output_tokens);
        }
        for (call_id, name, arguments) in response.calls() {
            self.ids.insert(call_id.to_owned());
            let result = ToolResult {
                call_id: call_id.to_owned(),
                name: name.to_owned(),
                ..ToolResult::default()
            };
            self.calls.push(Call {
                result,
                label: label(name, arguments),
                out_path: String::new(),
                has_ended: false,
                is_answered: false,
            });
        }
        // No protocol takes back a turn in which nothing was said or called.
        if response.calls().next().is_some() || !response.text().trim().is_empty() {
            self.messages.push(Message::Assistant(response.into()));
            self.has_replies = true;
        }
    }

    fn settle(&mut self, call_id: &str, error: &str, operations: &[Operation]) {
        let Some(call) =
            self.calls.iter_mut().find(|call| call.result.call_id == call_id && !call.has_ended)
        else {
            return;
        };
        operations.iter().for_each(|it| call.out_path.clone_from(&it.state.out_path));
        if !error.is_empty() {
            (call.result.text, call.result.is_error, call.has_ended) =
                (format!("Error: {error}"), true, true);
        } else if !operations.is_empty() && operations.iter().all(Operation::has_ended) {
            call.result.text = operations.iter().map(told).collect::<Vec<_>>().join("\n");
            (call.result.is_error, call.has_ended) =
                (!operations.iter().all(Operation::is_ok), true);
            for Operation { id, state, .. } in operations {
                let dir = self.operations_dir.join(id);
                for image in state.result.iter().flat_map(|it| pictures(&dir, it)) {
                    match image {
                        Some(image) => call.result.images.push(image),
                        None => call.result.text += "\n(Its image is no longer kept.)",
                    }
                }
            }
        }
        if let Some(listener) = self.listener.as_ref().filter(|_| call.has_ended) {
            listener(Entry::Result(call.result.clone()));
        }
    }

    /// Whether there is more than the task itself, so that there is something to compact.
    pub(super) fn has_past(&self) -> bool {
        self.has_replies || self.requests.len() > 1
    }

    /// Whether the model said or called anything in the last turn.
    pub(super) fn has_spoken(&self) -> bool {
        matches!(self.messages.last(), Some(Message::Assistant(_)))
    }

    pub(super) fn has_seen(&self, id: &str) -> bool {
        self.ids.contains(id)
    }

    /// Takes an id for a new call, and says whether it was free. Some servers repeat theirs, or give none.
    pub(super) fn claim(&mut self, id: &str) -> bool {
        !id.is_empty() && self.ids.insert(id.to_owned())
    }

    pub(super) fn is_addressed(&self) -> bool {
        self.is_addressed
    }

    pub(super) fn has_results(&self) -> bool {
        self.calls.iter().any(|call| call.has_ended)
    }

    /// Whether a call of the last response is running.
    pub(super) fn has_new_calls_running(&self) -> bool {
        self.running().any(|call| !call.is_answered)
    }

    fn running(&self) -> impl Iterator<Item = &Call> {
        self.calls.iter().filter(|call| !call.has_ended)
    }

    /// The tools of the calls that have not ended.
    pub(super) fn running_tools(&self) -> impl Iterator<Item = &str> {
        self.running().map(|call| call.result.name.as_str())
    }

    /// The ids of the calls that have not ended.
    pub(super) fn unfinished(&self) -> Vec<String> {
        self.running().map(|call| call.result.call_id.clone()).collect()
    }

    /// A line for each of those calls.
    pub(super) fn running_list(&self) -> String {
        self.running()
            .map(|Call { result, label, .. }| {
                format!("\n- {}: {} {label}", result.call_id, result.name)
            })
            .collect()
    }

    /// What the model is told after a long wait.
    pub(super) fn heartbeat(&self) -> String {
        format!(
            "These calls are still running. Stop any that you no longer need, or reply with no call to wait on.{}",
            self.running_list()
        )
    }
}
