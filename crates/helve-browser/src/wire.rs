//! What a call and a session's process say to each other, as JSON.
//!
//! The two may be different builds. A session refuses any field that it does not know, so
//! it never ignores a newer limit. The greeting and `"stop"` must stay as they are for good.

use std::path::PathBuf;

use helve_core::Result;
use helve_exec::har::Observed;
use helve_exec::policy::Charter;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::lease::Tenure;
use crate::provider::Provider;
use crate::session::Slot;

/// Raised when a message comes to mean something else.
pub(crate) const PROTOCOL: u32 = 1;

/// What a session says first on a new connection.
#[derive(Serialize, Deserialize)]
pub(crate) struct Greeting {
    pub(crate) protocol: u32,
}

/// What a new session's process is told.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Launch {
    pub(crate) provider: Provider,
    pub(crate) charter: Charter,
    /// Where others can find it. Without one, it serves its starter alone.
    pub(crate) slot: Option<Slot>,
    /// How long it may be idle. Without a time, it ends when its last caller leaves.
    pub(crate) idle_seconds: Option<u64>,
    /// Set if a server keeps it for a client.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) tenure: Option<Tenure>,
    pub(crate) downloads: PathBuf,
    /// Where all of its traffic is saved when it ends.
    pub(crate) har: Option<PathBuf>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Request {
    /// End the session.
    Stop,
    /// This caller is done. The answer comes once whatever it alone held is gone.
    Leave,
    Call(Box<Call>),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Call {
    pub(crate) task: String,
    pub(crate) args: Value,
    pub(crate) tab: Option<String>,
    /// Whether a confirm or a prompt that it raises is accepted.
    pub(crate) accepts_dialog: bool,
    pub(crate) timeout_ms: u64,
    pub(crate) charter: Charter,
    /// Whether the reply is to carry the traffic that it caused.
    pub(crate) is_recorded: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Reply {
    pub(crate) result: Result<Value>,
    /// What happened beside it, such as a dialog or a download.
    #[serde(default)]
    pub(crate) notices: Vec<String>,
    #[serde(default)]
    pub(crate) traffic: Vec<Observed>,
}

impl Reply {
    /// What to warn of, where the result itself is not wanted.
    pub(crate) fn warnings(self) -> Vec<String> {
        self.notices.into_iter().chain(self.result.err().map(|error| error.to_string())).collect()
    }
}

impl From<Result<Value>> for Reply {
    fn from(result: Result<Value>) -> Self {
        Self { result, notices: Vec::new(), traffic: Vec::new() }
    }
}
