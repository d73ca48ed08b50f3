//! Running a model on a task, with every guard and record of `helve agent`.
//!
//! The built-in runner has the shell, file, image and skill tools, under the user's helve rules.
//! The catalog is the binary's, so a model reaches that by running `helve`.
//!
//! ```no_run
//! use helve_sdk::agent::{EventKind, Harness, Request};
//!
//! # async fn example() -> helve_sdk::Result<()> {
//! let mut request = Request::new("Summarize this project.", ".");
//! request.provider = "openai".to_owned();
//! request.max_turns = Some(20);
//!
//! let run = Harness::new(Harness::default_state_dir()?).start(request, |event| {
//!     if let EventKind::TextDelta { text, .. } = &event.kind {
//!         print!("{text}");
//!     }
//! })?;
//! // Meanwhile `run.send`, `run.interrupt` and `run.kill` can be called from any task.
//! let summary = run.wait().await?;
//! println!("{}: {} turns", summary.status, summary.stats.turns);
//! # Ok(())
//! # }
//! ```
//!
//! Another [`Backend`] keeps the checks, the lock, the limits, the events and the records, but
//! must confine and end its own tools. It writes the session items that `docs/agent-records.md` describes.
//!
//! ```
//! use helve_sdk::agent::{Backend, Harness, Job, async_trait};
//!
//! struct Replay(Vec<u8>);
//!
//! #[async_trait]
//! impl Backend for Replay {
//!     async fn run(&self, job: &Job) -> helve_sdk::Result<i32> {
//!         job.output(&self.0).map(|()| 0)
//!     }
//! }
//!
//! let harness = Harness::new("state").with_backend(Replay(Vec::new()));
//! ```

/// For implementing [`Backend`].
pub use async_trait::async_trait;
pub use helve_agent::{
    Backend, Effort, Enforcement, Event, EventKind, ExternalRunner, Finding, Harness, Job, Message,
    Record, Request, Role, Run, Sandbox, SessionLock, Stats, Status, Summary, Tokens, ToolCall,
};
