//! What helve remembers between calls: approvals, run records and the diagnostic
//! log. All three are JSON lines in Uni-CLI's layouts, owner-only, and only ever
//! appended to, so a writer that is killed can cost at most its own last line.
//! Results that were too long to show are kept here too, for a while.

pub mod approvals;
pub mod compare;
mod content;
pub mod delivery;
mod journal;
pub mod log;
pub mod results;
pub mod runs;
pub mod usage;

use jiff::Timestamp;

/// A time as every store writes it: UTC, to the millisecond.
pub fn stamp(time: Timestamp) -> String {
    format!("{time:.3}")
}

/// A new ULID.
pub fn new_id() -> String {
    let millis = Timestamp::now().as_millisecond().try_into().unwrap_or(0);
    ulid::Ulid::from_parts(millis, u128::from_le_bytes(helve_sys::random_bytes())).to_string()
}
