//! A model at the wheel of a browser. The loop is `helve-agent`'s and the verbs are
//! `helve-browser`'s; this crate is what lies between them.
//!
//! ```text
//! a model's call -> vocabulary -> Acts -> Hands -> Executor -> verbs
//! ```

mod act;
mod hands;
mod memory;
mod pilot;
mod toolset;
mod transcript;
mod untrusted;
mod vocabulary;
mod workplace;

pub use pilot::{Pilot, Setup, Task, Wish};
pub use transcript::{Folder, Transcript};
pub use untrusted::unmarked;
