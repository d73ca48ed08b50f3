//! helve as a library. What this crate exports is the only Rust interface that helve keeps stable.
//!
//! | Feature | Gives |
//! | --- | --- |
//! | `agent` | `agent`: running a model on a task under guards, as `helve agent` does |

pub use helve_core::{Code, Error, ErrorDetail, Position, Result};

#[cfg(feature = "agent")]
pub mod agent;
