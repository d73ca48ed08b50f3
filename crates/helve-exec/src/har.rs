//! HAR 1.2, the one format for recorded traffic.
//!
//! Everything that the format requires is written. Only what a replay needs is
//! read, since browsers and hand-written fixtures each leave other things out.

mod file;
mod observed;
mod record;
mod replay;

use helve_core::Object;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use self::file::File;
pub use self::observed::Observed;
pub(crate) use self::record::Recorder;
pub use self::replay::Replay;

/// The call that a recording came from, kept under `log._helve`. It makes the
/// recording a test: these arguments and this traffic must give this result.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fixture {
    /// The version of this object's format.
    pub version: u32,
    /// The operation, as `site.command`.
    #[serde(default)]
    pub command: String,
    /// Its arguments.
    #[serde(default)]
    pub args: Object,
    /// The data that it returned.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data: Option<Value>,
    /// The error code that it failed with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<helve_core::Code>,
}

impl Fixture {
    /// The newest version that is read, and the one that is written.
    pub const VERSION: u32 = 1;
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Pair {
    name: String,
    #[serde(default)]
    value: String,
}

/// A WebSocket message, as Chrome records them.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Frame {
    #[serde(rename = "type")]
    direction: Direction,
    data: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Direction {
    Send,
    Receive,
    #[serde(other)]
    Other,
}
