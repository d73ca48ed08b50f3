//! The built binary, run as a user runs it: in a temporary home, against loopback servers.

#![cfg(unix)]
#![expect(
    clippy::disallowed_methods,
    clippy::disallowed_types,
    clippy::unwrap_used,
    reason = "test code"
)]

mod agent;
mod aliases;
mod approvals;
mod arguments;
mod auth;
mod browser;
mod budget;
mod bundled;
mod cases;
mod catalog;
mod clients;
mod compute;
mod delivery;
mod dialect;
mod documents;
mod drift;
mod frozen;
mod imports;
mod index;
mod installing;
mod interface;
mod kills;
mod layering;
mod learn;
mod limits;
mod local;
mod manual;
mod network;
mod output;
mod paging;
mod plans;
mod policy;
mod processes;
mod programs;
mod recording;
mod repair;
mod rules;
mod runs;
mod search;
mod secrets;
mod server;
mod serving;
mod stores;
mod terminal;
mod tui;
mod user;
mod writes;
