//! How every call ends, on every surface.

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::{Error, Result, Surface};

/// The result of a call. It holds data or an error, never both, and `ok` is
/// derived from which.
#[derive(Clone, Debug)]
pub struct Envelope {
    /// The operation, as `site.command`.
    pub command: String,
    /// Facts about the call.
    pub meta: Meta,
    /// Rows (or one object), or the failure.
    pub result: Result<Value>,
}

/// The `meta` member of an envelope. `count` is added from the data on output.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Meta {
    /// Time spent in the call, without process start-up.
    pub duration_ms: u64,
    /// Where the operation acts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub surface: Option<Surface>,
    /// The run that recorded the call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_id: Option<String>,
    /// Whether the service had more rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pagination: Option<Pagination>,
    /// Set if the result was cut to fit a byte budget.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub truncated: Option<Truncation>,
    /// Names the call in the diagnostic log.
    #[serde(skip)]
    pub trace_id: Option<String>,
    /// How many writes the call made, or may have.
    #[serde(skip)]
    pub writes: usize,
    /// Those of the warnings that say that a reply has changed shape.
    #[serde(skip)]
    pub drift: Vec<Error>,
    /// What the caller should know although the call went on.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// Where a paged read stopped.
#[derive(Clone, Debug, Serialize)]
pub struct Pagination {
    /// The cursor of the page after the last row, when that row ended a page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
    /// Whether rows may remain.
    pub has_more: bool,
}

/// Where a result was cut, and how to read on.
#[derive(Clone, Debug, Serialize)]
pub struct Truncation {
    /// Names the whole result in the store.
    pub handle: String,
    /// Where the rest begins.
    pub cursor: String,
    /// The rows of the whole, if it is a list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total_count: Option<usize>,
    /// The size of the whole, as compact JSON.
    pub total_bytes: usize,
    /// The next step, in the words of the surface.
    pub hint: String,
}

impl Envelope {
    /// The version of this format.
    pub const SCHEMA_VERSION: &str = "2";

    /// An envelope with empty metadata.
    pub fn new(command: impl Into<String>, result: Result<Value>) -> Self {
        Self { command: command.into(), meta: Meta::default(), result }
    }

    /// The failure, if it is one.
    pub fn error(&self) -> Option<&Error> {
        self.result.as_ref().err()
    }

    /// The number of rows, when the data is a list.
    pub fn count(&self) -> Option<usize> {
        self.result.as_ref().ok()?.as_array().map(Vec::len)
    }

    /// The process exit status.
    pub fn exit_code(&self) -> u8 {
        self.error().map_or(0, |error| error.exit_code)
    }
}

impl Serialize for Envelope {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Counted<'a> {
            #[serde(flatten)]
            meta: &'a Meta,
            #[serde(skip_serializing_if = "Option::is_none")]
            count: Option<usize>,
        }

        let mut envelope = serializer.serialize_struct("Envelope", 6)?;
        envelope.serialize_field("ok", &self.result.is_ok())?;
        envelope.serialize_field("schema_version", Self::SCHEMA_VERSION)?;
        envelope.serialize_field("command", &self.command)?;
        envelope.serialize_field("meta", &Counted { meta: &self.meta, count: self.count() })?;
        envelope.serialize_field("data", &self.result.as_ref().ok())?;
        envelope.serialize_field("error", &self.error())?;
        envelope.end()
    }
}
