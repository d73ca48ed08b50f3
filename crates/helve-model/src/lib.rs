//! One way to ask a language model, whatever its wire protocol.
//!
//! A conversation is kept in the terms of no protocol. What only its own model can read, such
//! as signed or encrypted reasoning, is kept beside that, and goes back to that model unchanged.

mod client;
mod codex;
mod concessions;
mod conversation;
mod fault;
mod protocol;
mod provider;
mod roster;
pub mod sse;

pub use client::{Client, Progress, Settings};
pub use conversation::{
    Effort, Failure, Image, Input, Item, Message, Native, Part, Prompt, Response, Tool, ToolResult,
    Usage, nullable,
};
pub use fault::Fault;
pub use provider::{Credential, Provider};
pub use roster::{Model, Roster, Vocabulary};
