//! Define a capability once, and get a command line, an HTTP API and MCP tools. All three run it
//! on helve's executor, so a handler that panics, hangs or breaks its schema fails alone.
//!
//! ```no_run
#![doc = include_str!("../examples/add.rs")]
//! ```
//!
//! | Step | With |
//! | --- | --- |
//! | Say what the application can do | [`Capability`], [`Registry`] |
//! | Say who may see and do it | [`App`], [`Caller`], [`access`] |
//! | Offer it | [`cli`], and `server` |
//! | Offer another program through it | [`programs`] |
//!
//! Nothing is discovered: no variable, file or argument names a capability, a caller or a
//! credential, and helve's own rules and folders play no part. Calls need a Tokio runtime.
//!
//! | Feature | Default | Gives |
//! | --- | --- | --- |
//! | `server` | on | `server`: the HTTP routes, the OpenAPI document and MCP |
//! | `agent` | off | `agent`: running a model on a task under guards, as `helve agent` does |
//!
//! What this crate exports is the only Rust interface that helve keeps stable.

pub mod access;
#[cfg(feature = "agent")]
pub mod agent;
mod app;
mod capability;
pub mod cli;
mod definition;
mod failure;
mod identity;
pub mod programs;
mod registry;
mod schema;
#[cfg(feature = "server")]
pub mod server;

pub use access::Caller;
pub use app::App;
pub use capability::{Capability, Context, Target};
pub use definition::{Definition, Risk};
pub use failure::{Failure, Fault, Reason};
pub use helve_core::{Code, Error, ErrorDetail, Position, Result};
pub use identity::Identity;
pub use registry::{BuildError, Registry, RegistryBuilder};
