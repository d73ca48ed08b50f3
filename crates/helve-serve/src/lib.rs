//! Offers operations to other programs. This crate knows the protocols and no catalog:
//! what is on offer comes from a [`Toolbox`] or an [`Assistant`].
//!
//! ```text
//! stdio --+-- mcp --+
//!         |         +-- Server --> Toolbox
//! http ---+-- /v1 --+
//! stdio ----- acp ---------------> Assistant
//! ```

#[cfg(feature = "acp")]
pub mod acp;
pub mod http;
mod lines;
mod mailbox;
mod mcp;
pub mod names;
mod server;
mod toolbox;

pub use mcp::stdio::{Session as StdioSession, serve as serve_stdio};
pub use server::{Limits, Server};
pub use toolbox::{About, Document, Image, Page, Party, Prompt, Reply, Tool, Toolbox};

use std::sync::{Mutex, MutexGuard, PoisonError};

/// No lock in this crate guards state that a panic could leave half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
