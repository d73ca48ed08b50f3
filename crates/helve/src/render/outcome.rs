//! What a command has to show, before any format is chosen.

use helve_core::Envelope;
use serde_json::Value;

use crate::cli::Stop;

/// What a command has to show.
pub(crate) enum Outcome {
    /// A result, the fields that tabular formats show of it, and its exit status if it is a success.
    Envelope { envelope: Envelope, columns: Vec<String>, status: u8 },
    /// A result that has a shorter form, one item to a row, for when no format is asked for.
    Brief { envelope: Envelope, columns: Vec<String>, items: Vec<String> },
    /// Findings: as lines for people, and as an envelope in the structured formats.
    Report { envelope: Envelope, lines: Vec<String> },
    /// A result as another tool prints it: bytes for stdout, and perhaps a line for stderr.
    Lines { envelope: Envelope, out: Vec<u8>, complaint: Option<String> },
    /// What a program printed, and how it ended.
    Relayed { envelope: Envelope, out: Vec<u8>, err: String, status: u8 },
    /// JSON with no envelope.
    Bare(Value),
    /// Bare values, each followed by a terminator.
    Plucked { envelope: Envelope, terminator: &'static str, status: u8 },
    /// Help.
    Text(String),
    /// The exit status of a command that has done its own printing.
    Status(u8),
}

impl Outcome {
    pub(crate) fn of(envelope: Envelope) -> Self {
        Self::Envelope { envelope, columns: Vec::new(), status: 0 }
    }

    /// A command's data. Its envelope is named by the dispatcher.
    pub(crate) fn data(data: Value, columns: &[&str]) -> Self {
        let columns = columns.iter().map(|&column| column.to_owned()).collect();
        Self::Envelope { envelope: Envelope::new("", Ok(data)), columns, status: 0 }
    }

    /// A true report of something that a script should treat as a failure, such as a missed gate.
    pub(crate) fn exiting(mut self, code: u8) -> Self {
        if let Self::Envelope { status, .. } = &mut self {
            *status = code;
        }
        self
    }

    /// Gives a result its shorter form. Each item is safe to print as it is.
    pub(crate) fn in_brief(self, items: Vec<String>) -> Self {
        match self {
            Self::Envelope { envelope, columns, .. } => Self::Brief { envelope, columns, items },
            other => other,
        }
    }

    pub(crate) fn warn(mut self, warnings: impl IntoIterator<Item = String>) -> Self {
        if let Self::Envelope { envelope, .. } | Self::Report { envelope, .. } = &mut self {
            envelope.meta.warnings.extend(warnings);
        }
        self
    }

    /// Says so, if `--dry-run` kept the change that the data describes from being made.
    pub(crate) fn rehearsed(self, is_dry_run: bool) -> Self {
        self.warn(is_dry_run.then(|| "this was a dry run; nothing was changed".to_owned()))
    }

    pub(crate) fn envelope(&self) -> Option<&Envelope> {
        match self {
            Self::Envelope { envelope, .. }
            | Self::Brief { envelope, .. }
            | Self::Report { envelope, .. }
            | Self::Lines { envelope, .. }
            | Self::Relayed { envelope, .. }
            | Self::Plucked { envelope, .. } => Some(envelope),
            Self::Bare(_) | Self::Text(_) | Self::Status(_) => None,
        }
    }
}

impl From<Stop> for Outcome {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Help(text) => Self::Text(text),
            Stop::Failed(envelope) => Self::of(*envelope),
        }
    }
}
