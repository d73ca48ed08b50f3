//! Showing an outcome. A success goes to stdout and an error to stderr, in every
//! format, and no format lets a response's control characters reach a terminal.

mod delimited;
mod markdown;
mod projection;
pub(crate) mod safe;
mod structured;
mod table;

use std::borrow::Cow;
use std::ffi::OsStr;
use std::io::{self, BufWriter, Write};

use helve_core::json::rows;
use helve_core::{Envelope, Error, Result};
use helve_sys::Environment;
use helve_sys::output::Stream;
use serde_json::Value;

use self::projection::Projection;
use crate::cli::{Globals, Stop};

helve_core::words! {
    pub(crate) enum Format {
        Json = "json",
        Jsonl = "jsonl",
        Yaml = "yaml",
        Markdown = "md",
        Csv = "csv",
        Compact = "compact",
        Table = "table",
    }
}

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
    /// JSON with no envelope.
    Bare(Value),
    /// Bare values, each followed by a terminator.
    Plucked { envelope: Envelope, terminator: &'static str, status: u8 },
    /// Help.
    Text(String),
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
        if let Self::Envelope { envelope, .. } = &mut self {
            envelope.meta.warnings.extend(warnings);
        }
        self
    }

    /// Says so, if `--dry-run` kept the change that the data describes from being made.
    pub(crate) fn rehearsed(self, is_dry_run: bool) -> Self {
        self.warn(is_dry_run.then(|| "this was a dry run; nothing was changed".to_owned()))
    }

    fn envelope(&self) -> Option<&Envelope> {
        match self {
            Self::Envelope { envelope, .. }
            | Self::Brief { envelope, .. }
            | Self::Report { envelope, .. }
            | Self::Lines { envelope, .. }
            | Self::Plucked { envelope, .. } => Some(envelope),
            Self::Bare(_) | Self::Text(_) => None,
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

/// How outcomes are to be shown.
pub(crate) struct View {
    /// As asked for, if it was.
    format: Option<Format>,
    projection: Projection,
}

impl View {
    /// Checks the flags that shape output, so that a mistake in them stops a call before it runs.
    pub(crate) fn new(globals: &Globals, env: &Environment) -> Result<Self> {
        let format = match (
            globals.format.or(globals.json.then_some(Format::Json)),
            env.setting("OUTPUT"),
        ) {
            (None, Some(word)) => Some(
                word.parse().map_err(|why| Error::invalid_input(format!("HELVE_OUTPUT: {why}")))?,
            ),
            (format, _) => format,
        };
        Ok(Self { format, projection: Projection::new(globals)? })
    }

    /// The view for reporting that a command line did not parse.
    pub(crate) fn guess(words: &[impl AsRef<OsStr>], env: &Environment) -> Self {
        let words: Vec<_> = words.iter().filter_map(|word| word.as_ref().to_str()).collect();
        let named = words.iter().enumerate().rev().find_map(|(at, word)| {
            let word = if *word == "--json" { "-fjson" } else { word };
            match word.strip_prefix("--format").or_else(|| word.strip_prefix("-f"))? {
                "" => words.get(at + 1)?.parse().ok(),
                attached => attached.trim_start_matches('=').parse().ok(),
            }
        });
        Self {
            format: named.or_else(|| env.setting("OUTPUT")?.parse().ok()),
            projection: Projection::default(),
        }
    }

    /// Whether no flag or variable says how to show a result.
    pub(crate) fn is_unshaped(&self) -> bool {
        self.format.is_none() && self.projection.is_none()
    }

    /// This view, with the format of `other` if it has none.
    pub(crate) fn or(self, other: Self) -> Self {
        Self { format: self.format.or(other.format), ..self }
    }

    /// Applies `--fields`, `--select`, the pluck flags and `--fail-empty`.
    pub(crate) fn project(&self, outcome: Outcome) -> Outcome {
        self.projection.apply(outcome)
    }

    /// Prints the outcome, and gives the exit status.
    pub(crate) fn show(&self, outcome: &Outcome) -> u8 {
        let status = outcome.envelope().map_or(0, Envelope::exit_code);
        let is_structured =
            matches!(self.format, Some(Format::Json | Format::Jsonl | Format::Yaml));
        let is_lines =
            matches!(outcome, Outcome::Report { .. } | Outcome::Lines { .. }) && !is_structured;
        let stream = if status == 0 || is_lines { Stream::Out } else { Stream::Err };
        let format = self.format_on(stream);
        let status = match outcome {
            Outcome::Envelope { status: own, .. } | Outcome::Plucked { status: own, .. }
                if status == 0 =>
            {
                *own
            }
            _ => status,
        };

        let mut out = BufWriter::with_capacity(64 << 10, stream);
        let written = match outcome {
            Outcome::Text(text) => out.write_all(safe::block(text).as_bytes()),
            Outcome::Lines { out: bytes, complaint, .. } => {
                complaint.iter().for_each(|complaint| remark("error", complaint));
                out.write_all(bytes)
            }
            Outcome::Bare(value) => structured::bare(&mut out, value, format),
            Outcome::Report { lines, .. } if is_lines => {
                lines.iter().try_for_each(|l| writeln!(out, "{}", safe::line(l)))
            }
            Outcome::Report { envelope, .. } => write_envelope(&mut out, envelope, &[], format),
            Outcome::Brief { envelope, items, .. }
                if self.format.is_none() && format == Format::Markdown =>
            {
                markdown::brief(&mut out, envelope, items)
            }
            // One object makes no table.
            Outcome::Brief { envelope, items, .. }
                if format == Format::Table && envelope.count().is_none() =>
            {
                items.iter().try_for_each(|item| writeln!(out, "{item}"))
            }
            Outcome::Envelope { envelope, columns, .. }
            | Outcome::Brief { envelope, columns, .. } => {
                write_envelope(&mut out, envelope, columns, format)
            }
            Outcome::Plucked { envelope, terminator, .. } => {
                let mut values = envelope.result.iter().flat_map(rows);
                values.try_for_each(|value| write!(out, "{}{terminator}", safe::line(&cell(value))))
            }
        };
        let written = written.and_then(|()| out.flush());

        let shows_meta = matches!(format, Format::Json | Format::Yaml | Format::Markdown)
            && !matches!(outcome, Outcome::Plucked { .. } | Outcome::Lines { .. });
        if let Some(Envelope { meta, .. }) = outcome.envelope().filter(|_| !shows_meta) {
            meta.warnings.iter().for_each(|warning| remark("warning", warning));
            meta.run_id.iter().for_each(|id| remark("recorded", id));
        }
        match written {
            // A reader that has seen enough is no failure.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                remark("error", &format!("cannot write the result: {error}"));
                status.max(1)
            }
            _ => status,
        }
    }

    fn format_on(&self, stream: Stream) -> Format {
        let is_for_a_person = Stream::Out.is_terminal() && stream.is_terminal();
        match self.format {
            None | Some(Format::Table) if is_for_a_person => Format::Table,
            None => Format::Markdown,
            Some(Format::Table) => {
                remark("warning", "on a pipe, `table` is an old name for `md`");
                Format::Markdown
            }
            Some(format) => format,
        }
    }
}

/// A line on stderr. If that is closed, there is nowhere left to complain.
fn remark(kind: &str, text: &str) {
    let _ = Stream::Err.write_all(format!("{kind}: {}\n", safe::line(text)).as_bytes());
}

fn write_envelope(
    out: &mut impl Write,
    envelope: &Envelope,
    columns: &[String],
    format: Format,
) -> io::Result<()> {
    match (format, &envelope.result) {
        (Format::Json | Format::Yaml, _) | (Format::Jsonl, Err(_)) => {
            structured::bare(out, envelope, format)
        }
        (Format::Jsonl, Ok(data)) => {
            rows(data).iter().try_for_each(|row| structured::bare(out, row, format))
        }
        (Format::Csv, Ok(data)) => delimited::csv(out, &Grid::new(data, columns)),
        (Format::Compact, Ok(data)) => delimited::compact(out, &Grid::new(data, columns)),
        (Format::Table, Ok(data)) => {
            table::data(out, data, columns, Stream::Out.columns().unwrap_or(120))
        }
        (Format::Table, Err(error)) => table::error(out, error),
        (Format::Markdown | Format::Csv | Format::Compact, _) => {
            markdown::envelope(out, envelope, columns)
        }
    }
}

/// Adds `value` to `lines` as one line of JSON.
pub(crate) fn json_line(lines: &mut Vec<u8>, value: &impl serde::Serialize) {
    structured::bare(lines, value, Format::Jsonl)
        .expect("records are plain data, and memory takes them all");
}

/// A value in one cell: text as it is, null as nothing, and anything else as JSON.
pub(crate) fn cell(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => Cow::Borrowed(""),
        Value::String(text) => Cow::Borrowed(text),
        other => Cow::Owned(other.to_string()),
    }
}

/// Rows seen as a table.
struct Grid<'a> {
    rows: &'a [Value],
    /// Empty when no row is an object.
    columns: Vec<&'a str>,
}

impl<'a> Grid<'a> {
    /// Declared columns are used unless no row has any of them; then every key is.
    fn new(data: &'a Value, declared: &'a [String]) -> Self {
        let has_declared =
            |rows: &&[Value]| rows.iter().any(|row| declared.iter().any(|c| row.get(c).is_some()));
        // A report such as `runs list` is an object around its one list.
        let inner = data
            .as_object()
            .into_iter()
            .flat_map(|object| object.values())
            .filter_map(Value::as_array);
        if let Some(rows) =
            std::iter::once(rows(data)).chain(inner.map(Vec::as_slice)).find(has_declared)
        {
            return Self { rows, columns: declared.iter().map(String::as_str).collect() };
        }
        let rows = rows(data);
        let mut seen = std::collections::HashSet::new();
        let keys =
            rows.iter().filter_map(Value::as_object).flat_map(|row| row.keys().map(String::as_str));
        Self { rows, columns: keys.filter(|key| seen.insert(*key)).collect() }
    }

    fn header(&self) -> &[&'a str] {
        if self.columns.is_empty() { &["value"] } else { &self.columns }
    }

    /// A row that is no object goes whole into the first column.
    fn cells(&self, row: &'a Value) -> impl Iterator<Item = Cow<'a, str>> {
        self.header().iter().enumerate().map(move |(at, column)| match row {
            Value::Object(row) => row.get(*column).map(cell).unwrap_or_default(),
            other if at == 0 => cell(other),
            _ => Cow::Borrowed(""),
        })
    }
}
