//! The one road from a request to the outside world.
//!
//! A surface turns its input into a [`Call`] and gives it to [`Executor::call`],
//! which validates, authorizes, runs and reports in that fixed order. A
//! [`Handler`] gets the network, files, programs and secrets from its [`Cx`],
//! which only the executor can build and which checks each real target.

mod address;
pub mod arguments;
mod call;
mod cx;
mod embedded;
mod executor;
mod fill;
pub mod har;
mod host;
pub mod policy;
mod readiness;
mod secrets;
pub mod shorthand;
mod source;
pub mod vault;
pub mod web;

pub use address::AddressGuard;
pub use call::{Answer, Approver, Call, Caller, Event, Observer, Question};
pub use cx::{ClientCredentials, Cx, Issuer, Write};
pub use embedded::Embedded;
pub use executor::{Executor, Plan};
pub use fill::Filled;
pub use helve_sys::process::{Output, Program};
pub use host::Host;
pub use secrets::{MASK, Redactor, is_secret_name};
pub use source::{Handler, Operation, Source};
