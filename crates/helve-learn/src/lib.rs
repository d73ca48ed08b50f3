//! Writing `helve: 1` adapters from what a browser did: from its traffic, or from the steps
//! of its session. Nothing here performs I/O.
//!
//! All that is read is a stranger's text. It reaches an adapter only as a quoted value, and
//! a credential reaches it only as the name of where that is kept.

mod arguments;
mod credentials;
mod draft;
mod embedded;
mod endpoint;
pub mod flow;
mod har;
mod listing;
mod paging;
mod rehearsal;
mod request;
mod rows;
mod secrets;
mod slots;
mod yaml;

pub use draft::{Draft, Lesson, Skipped, learn};
pub use har::{MAX_HAR_BYTES, Traffic};
pub use rehearsal::Rehearsal;
