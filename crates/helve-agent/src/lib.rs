//! Runs a model on a task, and leaves nothing running or lost however the run ends.
//!
//! ```text
//! Request -> Harness: preflight, lock, record, time and disk limits -> Summary
//!               |  Job: session items in, as lines; events out
//!            Backend: Builtin (the loop and its tools), or ExternalRunner (a program)
//! ```
//!
//! Every back end writes the same lines, so events, statistics and records come from one code.

mod builtin;
mod dotenv;
mod event;
mod external;
mod harness;
mod item;
mod job;
mod mind;
mod preflight;
mod request;
mod sandbox;
mod state;
mod stats;
mod summary;
mod translate;

pub use builtin::{
    Builtin, CallerFor, Entry, Listener, OWN_TOOLS, Outcome, Skill, Skills, Toolset,
};
pub use event::{Event, EventKind, Tokens, ToolCall};
pub use external::ExternalRunner;
pub use harness::{Backend, Harness, Run};
pub use helve_model::{Effort, Image, Tool};
pub use job::Job;
pub use mind::{Ears, Errand, Mind, ToolChoice};
pub use preflight::Finding;
pub use request::{Message, Request, Role, Sandbox};
pub use state::{Record, SessionLock};
pub use stats::Stats;
pub use summary::{Enforcement, Status, Summary};
pub use translate::cut;

/// The version of events and summaries. New types and fields do not change it.
const VERSION: u32 = 1;

/// The variables that hold providers' credentials.
pub fn credential_variables() -> impl Iterator<Item = &'static str> {
    helve_model::Provider::all_variables()
}

/// A random UUID.
pub fn new_id() -> String {
    let word = helve_sys::random_word();
    format!("{}-{}-4{}-8{}-{}", &word[..8], &word[8..12], &word[13..16], &word[17..20], &word[20..])
}

/// Whole milliseconds.
fn millis(time: std::time::Duration) -> u64 {
    u64::try_from(time.as_millis()).unwrap_or(u64::MAX)
}
