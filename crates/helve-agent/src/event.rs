//! What happens in a run, as `--stream` prints it.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::Summary;

/// Times as RFC 3339, in UTC.
pub(crate) mod time {
    use std::time::SystemTime;

    use jiff::Timestamp;
    use serde::{Deserialize, Deserializer, Serializer, de, ser};

    pub(crate) fn serialize<S: Serializer>(at: &SystemTime, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(&Timestamp::try_from(*at).map_err(ser::Error::custom)?)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<SystemTime, D::Error> {
        String::deserialize(from)?
            .parse::<Timestamp>()
            .and_then(SystemTime::try_from)
            .map_err(de::Error::custom)
    }
}

/// One moment of a run.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Event {
    v: u32,
    /// What happened.
    #[serde(flatten)]
    pub kind: EventKind,
    /// When.
    #[serde(with = "time")]
    pub at: SystemTime,
}

impl Event {
    pub(crate) fn new(at: SystemTime, kind: EventKind) -> Self {
        Self { v: crate::VERSION, kind, at }
    }
}

/// Counts of tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Tokens {
    /// All that were read, the next two included.
    pub input: u64,
    /// Those read from a cache.
    pub cached_input: u64,
    /// Those written to one.
    pub cache_write_input: u64,
    /// All that were written, the next included.
    pub output: u64,
    /// Those of thought.
    pub reasoning: u64,
}

impl Tokens {
    pub(crate) fn of(usage: &helve_model::Usage) -> Self {
        Self {
            input: usage.input_tokens,
            cached_input: usage.cached_input_tokens,
            cache_write_input: usage.cache_write_input_tokens,
            output: usage.output_tokens,
            reasoning: usage.reasoning_tokens,
        }
    }

    pub(crate) fn add(&mut self, more: Self) {
        self.input = self.input.saturating_add(more.input);
        self.cached_input = self.cached_input.saturating_add(more.cached_input);
        self.cache_write_input = self.cache_write_input.saturating_add(more.cache_write_input);
        self.output = self.output.saturating_add(more.output);
        self.reasoning = self.reasoning.saturating_add(more.reasoning);
    }
}

/// A call of a tool. What is not known yet is empty.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct ToolCall {
    /// Names the call.
    pub call_id: String,
    /// Its tool.
    pub name: String,
    /// Its command or its arguments, on one short line.
    pub label: String,
    /// Names the work that it became.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub op_id: String,
    /// `shell`, for a command.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub op_type: String,
    /// The file of a command's output.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub out_path: String,
    /// The file of its errors.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub err_path: String,
}

/// The kinds of event. Turns count from 1 in each run, and text that does not apply is empty.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum EventKind {
    /// The first.
    #[non_exhaustive]
    RunStarted {
        /// Names its record.
        run_id: String,
        /// Its session.
        session_id: String,
        /// Its provider.
        provider: String,
        /// Its model.
        model: String,
        /// Its effort.
        effort: String,
        /// Its workspace.
        workspace: String,
    },
    /// A check has found something that does not block the run.
    #[non_exhaustive]
    PreflightWarning {
        /// The check.
        code: String,
        /// What it found.
        message: String,
    },
    /// The user's message has reached the session.
    #[non_exhaustive]
    UserMessage {
        /// Its id.
        id: String,
        /// Its text.
        text: String,
    },
    /// The program's has.
    #[non_exhaustive]
    DeveloperMessage {
        /// Its id.
        id: String,
        /// Its text.
        text: String,
    },
    /// The runner has told itself something.
    #[non_exhaustive]
    ControlInput {
        /// Its id.
        id: String,
        /// `settings`, `when_idle`, `hard` or `heartbeat`.
        mode: String,
        /// The effort that `settings` sets.
        #[serde(skip_serializing_if = "String::is_empty")]
        effort: String,
        /// Why.
        #[serde(skip_serializing_if = "String::is_empty")]
        reason: String,
    },
    /// The model is being asked.
    #[non_exhaustive]
    TurnStarted {
        /// The turn.
        turn: u64,
        /// Its id.
        #[serde(skip_serializing_if = "String::is_empty")]
        turn_id: String,
    },
    /// More of its text has come. The whole follows as a message. This is not recorded.
    #[non_exhaustive]
    TextDelta {
        /// The turn.
        turn: u64,
        /// The new text.
        text: String,
    },
    /// A request has failed and will be sent again, so its text is void. This is not recorded.
    #[non_exhaustive]
    ModelRetry {
        /// The turn.
        turn: u64,
        /// The attempt that failed, from 1.
        attempt: u32,
        /// The wait before the next.
        delay_ms: u64,
        /// Why.
        message: String,
    },
    /// The conversation has been replaced by a summary, and the turn's text so far is void.
    #[non_exhaustive]
    Compacted {
        /// The turn.
        turn: u64,
        /// What the summary cost.
        usage: Tokens,
    },
    /// The model has answered. The items of its answer follow.
    #[non_exhaustive]
    ModelResponded {
        /// The turn.
        turn: u64,
        /// Its id.
        #[serde(skip_serializing_if = "String::is_empty")]
        turn_id: String,
        /// How long it took.
        duration_ms: u64,
        /// What it cost.
        usage: Tokens,
        /// `complete`, or what cut it short.
        #[serde(skip_serializing_if = "String::is_empty")]
        stop: String,
        /// Why there is no answer.
        #[serde(skip_serializing_if = "String::is_empty")]
        failure: String,
    },
    /// A summary of its thought.
    #[non_exhaustive]
    Reasoning {
        /// The turn.
        turn: u64,
        /// The summary.
        text: String,
    },
    /// What it says.
    #[non_exhaustive]
    AssistantMessage {
        /// The turn.
        turn: u64,
        /// The text.
        text: String,
        /// Whether that is its answer, and not commentary.
        #[serde(rename = "final")]
        is_final: bool,
    },
    /// It calls a tool.
    #[non_exhaustive]
    ToolCalled {
        /// The call.
        #[serde(flatten)]
        tool: ToolCall,
        /// Its arguments, as the model wrote them.
        #[serde(skip_serializing_if = "String::is_empty")]
        arguments: String,
    },
    /// The tool has begun.
    #[non_exhaustive]
    ToolStarted {
        /// The call.
        #[serde(flatten)]
        tool: ToolCall,
    },
    /// It has ended, or was refused. One that is killed with the run has no such event.
    #[non_exhaustive]
    ToolFinished {
        /// The call.
        #[serde(flatten)]
        tool: ToolCall,
        /// Whether it succeeded.
        ok: bool,
        /// Its exit status, or its error.
        detail: String,
        /// How long it took.
        duration_ms: u64,
    },
    /// The run has failed, or the runner has written what cannot be read.
    #[non_exhaustive]
    RunnerError {
        /// What happened.
        message: String,
    },
    /// The last.
    #[non_exhaustive]
    RunFinished {
        /// How it went.
        summary: Box<Summary>,
    },
}
