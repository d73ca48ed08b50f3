//! A command-line program as one operation, for `helve add cli` and for the library's
//! `ShellCliAdapter` alike.

mod known;
mod setting;
mod wrapped;

pub use known::Known;
pub use setting::{Setting, Settings};
pub use wrapped::{ARGS, KIND, SITE, Wrapped, is_program, stdout};
