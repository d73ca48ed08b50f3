//! The library, as a program that links it uses it. `examples/notes` is tested as a process.

#![expect(
    clippy::disallowed_types,
    clippy::disallowed_methods,
    clippy::unwrap_used,
    reason = "test code"
)]

#[cfg(unix)]
mod agent;
mod cli;
mod http;
mod mcp;
#[cfg(unix)]
mod programs;
mod registry;
mod remote;
mod schemas;
mod shop;
