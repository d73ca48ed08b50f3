//! Real desktop applications, on a desktop that each test has to itself.

#![cfg(target_os = "linux")]

mod apps;
pub(crate) mod bed;
mod outsized;
mod refusals;
mod served;
mod sight;
mod steps;
