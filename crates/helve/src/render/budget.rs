//! `--max-bytes`: the output is cut where it still parses, in whatever format it has.

use helve_core::{Envelope, Meter};
use helve_record::results::Pager;
use serde_json::{Value, json};

use super::projection::WHOLE_ROW;
use super::{Format, Grid, Outcome, View};

impl View {
    /// This view, showing the page that `pager` says.
    pub(crate) fn paged(self, pager: Pager) -> Self {
        Self { pager: Some(pager), ..self }
    }

    /// As much of the outcome as the budget allows. Whatever form it had, one that is cut is
    /// shown as an envelope, which can say so.
    pub(crate) fn fit(&self, outcome: Outcome) -> Outcome {
        let Some(pager) = &self.pager else { return outcome };
        let fits = |outcome: &Outcome| {
            Meter::within(pager.max_bytes, |meter| self.write(meter, outcome)).is_some()
        };
        if pager.from.is_start() && fits(&outcome) {
            return outcome;
        }
        let is_bare = matches!(outcome, Outcome::Bare(_));
        let (envelope, mut columns, status, terminator) = match outcome {
            // Part of an image is of no use.
            Outcome::Lines { ref out, .. } if std::str::from_utf8(out).is_err() => return outcome,
            Outcome::Text(_) | Outcome::Status(_) | Outcome::Relayed { .. } => return outcome,
            Outcome::Envelope { envelope, columns, status } => (envelope, columns, status, None),
            Outcome::Brief { envelope, columns, .. } => (envelope, columns, 0, None),
            Outcome::Report { envelope, .. } | Outcome::Lines { envelope, .. } => {
                (envelope, Vec::new(), 0, None)
            }
            Outcome::Bare(value) => {
                (Envelope::new("core.describe", Ok(value)), Vec::new(), 0, None)
            }
            Outcome::Plucked { envelope, terminator, status } => {
                (envelope, Vec::new(), status, Some(terminator))
            }
        };
        if let (Some(Format::Csv | Format::Compact), Ok(data @ Value::Array(_))) =
            (self.format, &envelope.result)
        {
            // Every page has the columns of the whole.
            columns = Grid::new(data, &columns).columns.into_iter().map(str::to_owned).collect();
        }
        let shown = |envelope: Envelope| match terminator.filter(|_| envelope.result.is_ok()) {
            Some(terminator) => Outcome::Plucked { envelope, terminator, status },
            None if is_bare && self.format.is_none() && envelope.result.is_ok() => {
                Outcome::Bare(json!(envelope))
            }
            None => Outcome::Envelope { envelope, columns: columns.clone(), status },
        };
        let form = match (terminator, self.format) {
            (Some("\0"), _) => format!(" --pluck0 {WHOLE_ROW}"),
            (Some(_), _) => format!(" --pluck {WHOLE_ROW}"),
            (None, format) => format
                .or(is_bare.then_some(Format::Json))
                .map(|format| format!(" -f {format}"))
                .unwrap_or_default(),
        };
        let hint = |handle: &str, cursor: &str| {
            format!(
                "Read on with: helve result {handle} --cursor {cursor} --max-bytes {}{form}",
                pager.max_bytes
            )
        };
        shown(pager.cut(envelope, &columns, |envelope| fits(&shown(envelope.clone())), hint))
    }
}
