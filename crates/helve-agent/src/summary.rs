//! How a run went: `summary.json`, `--json` and the last event.

use std::time::SystemTime;

use helve_core::{Code, Error};
use serde::{Deserialize, Serialize};

use crate::{Sandbox, Stats};

helve_core::words! {
    /// Where a run stands.
    #[non_exhaustive]
    pub enum Status {
        /// It has not ended.
        Running = "running",
        /// It finished.
        Ok = "ok",
        /// The runner or the model failed, or a budget ran out.
        Error = "error",
        /// Its time limit stopped it.
        Timeout = "timeout",
        /// It was told to stop, or was killed.
        Interrupted = "interrupted",
        /// Its tools wrote too much.
        DiskLimit = "disk_limit",
    }
}

impl Status {
    /// The exit status of `helve agent`.
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Ok => 0,
            Self::Running | Self::Error => 1,
            Self::DiskLimit => 3,
            Self::Timeout => 124,
            Self::Interrupted => 130,
        }
    }
}

/// What the sandbox came to.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Enforcement {
    /// What was asked for.
    pub mode: Sandbox,
    /// Whether the kernel held programs to it.
    pub enforced: bool,
    /// The version of Landlock that did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub landlock_abi: Option<u32>,
    /// The folders that could be written.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub writable: Vec<String>,
    /// The places within those that could not.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub protected: Vec<String>,
}

/// The account of one run.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Summary {
    pub(crate) v: u32,
    /// How it ended.
    pub status: Status,
    /// The runner's exit status, or -1 if it was killed.
    pub runner_exit_code: i32,
    /// Names its record.
    pub run_id: String,
    /// Its session.
    pub session_id: String,
    /// Its provider.
    pub provider: String,
    /// Its model.
    pub model: String,
    /// Its effort.
    pub effort: String,
    /// Its workspace.
    pub workspace: String,
    /// When it began.
    #[serde(with = "crate::event::time")]
    pub started_at: SystemTime,
    /// How long it took.
    pub wall_ms: u64,
    /// What it spent.
    pub stats: Stats,
    /// What confined its tools.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sandbox: Option<Enforcement>,
    /// The model's last answer, or else the last thing that it said.
    pub answer: String,
}

impl Default for Summary {
    fn default() -> Self {
        Self {
            v: crate::VERSION,
            status: Status::Running,
            runner_exit_code: 0,
            run_id: String::new(),
            session_id: String::new(),
            provider: String::new(),
            model: String::new(),
            effort: String::new(),
            workspace: String::new(),
            started_at: SystemTime::UNIX_EPOCH,
            wall_ms: 0,
            stats: Stats::default(),
            sandbox: None,
            answer: String::new(),
        }
    }
}

impl Summary {
    /// Why the run did not finish, if it did not.
    pub fn failure(&self) -> Option<Error> {
        let said = self.stats.errors.last().or(self.stats.failures.last());
        let (code, why) = match self.status {
            Status::Ok => return None,
            Status::Interrupted => (Code::Cancelled, "the run was interrupted"),
            Status::Timeout => (Code::LimitExceeded, "the run has reached its time limit"),
            Status::DiskLimit => (Code::LimitExceeded, "the run has reached its disk limit"),
            Status::Running | Status::Error => {
                (Code::UpstreamError, said.map_or("the runner failed", String::as_str))
            }
        };
        Some(Error::new(code, why))
    }
}

impl Stats {
    /// The status of a run that nothing stopped.
    pub(crate) fn status(&self, exit_code: i32) -> Status {
        if exit_code == 0 && self.errors.is_empty() && self.failures.is_empty() {
            Status::Ok
        } else {
            Status::Error
        }
    }
}
