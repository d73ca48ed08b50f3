//! What a run is asked to do.

use std::path::PathBuf;
use std::time::Duration;

use helve_core::text::excerpt;
use helve_core::{Error, Result};
use helve_model::{Effort, Provider};
use serde::{Deserialize, Serialize};

const MAX_SESSION_ID: usize = 128;

helve_core::words! {
    /// Who a message is from.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Role {
        /// The user.
        #[default]
        User = "user",
        /// The program that runs the agent. The model reads it along with the user's next.
        Developer = "developer",
    }
}

helve_core::words! {
    /// Where tools may write. They may read and connect wherever the user may.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Sandbox {
        /// Nowhere.
        ReadOnly = "read-only",
        /// In the workspace and the temporary folders, but not to helve's own files.
        #[default]
        Workspace = "workspace",
        /// Wherever the user may.
        Off = "off",
    }
}

/// Something said to the model.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Message {
    /// Who says it.
    #[serde(default)]
    pub role: Role,
    /// What they say.
    #[serde(rename = "content")]
    pub text: String,
    /// A UUID. An event with this id confirms delivery, and a session drops an id that it has seen.
    #[serde(rename = "message_id", default = "crate::new_id")]
    pub id: String,
}

impl Message {
    /// One from the user, with a new id.
    pub fn user(text: impl Into<String>) -> Self {
        Self { role: Role::User, text: text.into(), id: crate::new_id() }
    }

    /// One from the program, with a new id.
    pub fn developer(text: impl Into<String>) -> Self {
        Self { role: Role::Developer, ..Self::user(text) }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let groups = self
            .id
            .split('-')
            .map(|group| group.bytes().all(|it| it.is_ascii_hexdigit()).then_some(group.len()));
        require(groups.eq([8, 4, 4, 4, 12].map(Some)), || {
            format!("the message id `{}` is not a UUID", excerpt(&self.id, 60))
        })?;
        require(!self.text.trim().is_empty(), || "a message is empty".to_owned())
    }
}

/// A task, the model for it, and its limits. Start from [`Request::new`], and set fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    /// The task. Give this or `messages`.
    pub prompt: String,
    /// The task as messages, of which at least one is the user's.
    pub messages: Vec<Message>,
    /// The folder that tools work in.
    pub workspace: PathBuf,
    /// The session to create or resume: ASCII letters, digits and `-`. Without it, a new one.
    pub session_id: Option<String>,
    /// `openai-codex` (the default), `openai`, `openrouter`, `fireworks`, `ollama`, `anthropic`,
    /// `gemini`, `google`, `meta`, `xai`, `moonshotai`, `tzafon`, `yutori`, or `chat` for any Chat
    /// Completions server.
    pub provider: String,
    /// The provider's name for the model. Only the first two providers have a default.
    pub model: Option<String>,
    /// How hard it thinks.
    pub effort: Effort,
    /// Replaces the provider's address.
    pub base_url: Option<String>,
    /// Replaces the standing instructions, but for those on tools and skills.
    pub system_prompt: Option<String>,
    /// The names of tools that the model does not get.
    pub disallowed_tools: Vec<String>,
    /// The most requests for one response. Without it, 5.
    pub max_attempts: Option<u32>,
    /// How long a request may go without a byte: 5 minutes.
    pub idle_timeout: Option<Duration>,
    /// How long the model waits for a tool before it is told that it is waiting: 10 minutes.
    pub heartbeat: Option<Duration>,
    /// The time limit: 30 minutes.
    pub timeout: Option<Duration>,
    /// The most bytes of tool output: 5 GiB.
    pub max_disk: Option<u64>,
    /// The most turns.
    pub max_turns: Option<u64>,
    /// The tokens, read and written, after which no turn starts.
    pub max_tokens: Option<u64>,
    /// The most tokens of one response.
    pub max_output_tokens: Option<u64>,
    /// The model's context, in tokens. With it, a conversation is compacted before it is refused.
    pub context_window: Option<u64>,
    /// Where tools may write.
    pub sandbox: Sandbox,
    /// More folders that the sandbox lets tools write in.
    pub writable: Vec<PathBuf>,
    /// Runs, with a warning, although the workspace's `.env` sets risky variables.
    pub allow_dotenv: bool,
    /// Runs, with a warning, although the workspace holds the state folder.
    pub allow_state_in_workspace: bool,
}

/// What a runner reads on its standard input, and `request.json` holds.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Order {
    #[serde(skip_serializing_if = "String::is_empty")]
    prompt: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    messages: Vec<Message>,
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<String>,
    thinking_level: Effort,
    session_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    system_prompt: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_attempts: Option<u32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    disallowed_tools: Vec<String>,
}

fn require(holds: bool, complaint: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::invalid_input(complaint())) }
}

pub(crate) fn check_session_id(id: &str) -> Result<()> {
    let is_plain = id.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'-');
    require(is_plain && (1..=MAX_SESSION_ID).contains(&id.len()), || {
        format!(
            "the session `{}` must be named by up to {MAX_SESSION_ID} ASCII letters, digits and `-`",
            excerpt(id, 60)
        )
    })
}

impl Request {
    /// The size limit of a prompt, or of all messages together.
    pub(crate) const MAX_BYTES: usize = 16 << 20;

    pub(crate) const HEARTBEAT: Duration = Duration::from_secs(10 * 60);

    /// A request with every default.
    pub fn new(prompt: impl Into<String>, workspace: impl Into<PathBuf>) -> Self {
        Self {
            prompt: prompt.into(),
            messages: Vec::new(),
            workspace: workspace.into(),
            session_id: None,
            provider: Provider::CODEX.to_owned(),
            model: None,
            effort: Effort::default(),
            base_url: None,
            system_prompt: None,
            disallowed_tools: Vec::new(),
            max_attempts: None,
            idle_timeout: Some(Duration::from_secs(5 * 60)),
            heartbeat: Some(Self::HEARTBEAT),
            timeout: Some(Duration::from_secs(30 * 60)),
            max_disk: Some(5 << 30),
            max_turns: None,
            max_tokens: None,
            max_output_tokens: None,
            context_window: None,
            sandbox: Sandbox::default(),
            writable: Vec::new(),
            allow_dotenv: false,
            allow_state_in_workspace: false,
        }
    }

    /// Refuses what could not run on any machine.
    pub(crate) fn validate(&self) -> Result<()> {
        Provider::named(&self.provider)?.base_url(self.base_url.as_deref())?;
        self.session_id.iter().try_for_each(|id| check_session_id(id))?;
        self.messages.iter().try_for_each(Message::validate)?;
        self.writable.iter().try_for_each(|dir| {
            require(dir.is_dir(), || {
                format!("{} is to be writable, but is not a folder", dir.display())
            })
        })?;
        let (has_prompt, size) = (
            !self.prompt.trim().is_empty(),
            self.messages.iter().map(|it| it.text.len()).sum::<usize>(),
        );
        require(!has_prompt || self.messages.is_empty(), || {
            "give a prompt or messages, not both".to_owned()
        })?;
        require(has_prompt || self.messages.iter().any(|it| it.role == Role::User), || {
            "the prompt is empty".to_owned()
        })?;
        require(self.prompt.len() + size <= Self::MAX_BYTES, || {
            "the prompt is over the size limit of 16 MiB".to_owned()
        })?;
        require(self.max_attempts != Some(0), || "the attempts must be 1 or more".to_owned())
    }

    pub(crate) fn order(&self) -> Order {
        let Self {
            prompt,
            messages,
            model,
            effort,
            session_id,
            system_prompt,
            max_attempts,
            disallowed_tools,
            ..
        } = self.clone();
        Order {
            prompt,
            messages,
            model,
            thinking_level: effort,
            session_id,
            system_prompt,
            max_attempts,
            disallowed_tools,
        }
    }

    pub(crate) fn of(order: Order, workspace: PathBuf) -> Self {
        let Order {
            prompt,
            messages,
            model,
            thinking_level,
            session_id,
            system_prompt,
            max_attempts,
            disallowed_tools,
        } = order;
        Self {
            messages,
            model,
            effort: thinking_level,
            session_id,
            system_prompt,
            max_attempts,
            disallowed_tools,
            ..Self::new(prompt, workspace)
        }
    }
}
