//! Showing an outcome. A success goes to stdout and an error to stderr, in every
//! format, and no format lets a response's control characters reach a terminal.

mod budget;
mod delimited;
mod grid;
mod markdown;
mod outcome;
mod projection;
mod structured;
mod table;

use std::ffi::OsStr;
use std::io::{self, BufWriter, Write};

use helve_core::json::rows;
pub(crate) use helve_core::json::word as cell;
use helve_core::{Envelope, Error, Result, safe};
use helve_exec::Host;
use helve_record::results::Pager;
use helve_sys::Environment;
use helve_sys::output::Stream;

use self::grid::Grid;
pub(crate) use self::outcome::Outcome;
pub(crate) use self::projection::Projection;
use crate::cli::Globals;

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

/// How outcomes are to be shown.
pub(crate) struct View {
    /// As asked for, if it was.
    format: Option<Format>,
    projection: Projection,
    pager: Option<Pager>,
    /// Whether what is shown goes to a stream of this process.
    is_printed: bool,
}

impl View {
    /// Checks the flags that shape output, so that a mistake in them stops a call before it runs.
    pub(crate) fn new(globals: &Globals, host: &Host) -> Result<Self> {
        let format = match (
            globals.format.or(globals.json.then_some(Format::Json)),
            host.env.setting("OUTPUT"),
        ) {
            (None, Some(word)) => Some(
                word.parse().map_err(|why| Error::invalid_input(format!("HELVE_OUTPUT: {why}")))?,
            ),
            (format, _) => format,
        };
        let pager = globals.max_bytes.map(|most| host.results().map(|all| Pager::new(all, most)));
        Ok(Self {
            format,
            projection: Projection::new(globals)?,
            pager: pager.transpose()?,
            is_printed: true,
        })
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
            pager: None,
            is_printed: true,
        }
    }

    /// Whether no flag or variable says how to show a result.
    pub(crate) fn is_unshaped(&self) -> bool {
        self.format.is_none() && self.projection.is_none()
    }

    /// Whether a flag chooses a part of the result.
    pub(crate) fn is_projected(&self) -> bool {
        self.projection.narrows()
    }

    /// This view, with the format of `other` if it has none.
    pub(crate) fn or(self, other: Self) -> Self {
        Self { format: self.format.or(other.format), ..self }
    }

    /// Applies `--fields`, `--select`, the pluck flags and `--fail-empty`.
    pub(crate) fn project(&self, outcome: Outcome) -> Outcome {
        self.projection.apply(outcome)
    }

    /// The outcome as a pipe would get it, within the budget.
    pub(crate) fn into_text(self, outcome: Outcome) -> (String, Outcome) {
        let view = Self { is_printed: false, ..self };
        let (outcome, mut bytes) = (view.fit(outcome), Vec::new());
        view.write(&mut bytes, &outcome).expect("memory takes it all");
        let asides = view.asides(&outcome).into_iter();
        let asides: String =
            asides.map(|(kind, text)| format!("\n{kind}: {}\n", safe::line(text))).collect();
        (String::from_utf8_lossy(&bytes).into_owned() + &asides, outcome)
    }

    /// Whether findings or another tool's lines are shown as such, and not as an envelope.
    fn shows_lines(&self, outcome: &Outcome) -> bool {
        matches!(outcome, Outcome::Report { .. } | Outcome::Lines { .. })
            && !matches!(self.format, Some(Format::Json | Format::Jsonl | Format::Yaml))
    }

    fn stream(&self, outcome: &Outcome) -> Stream {
        let has_failed = outcome.envelope().is_some_and(|envelope| envelope.exit_code() != 0);
        if has_failed && !self.shows_lines(outcome) { Stream::Err } else { Stream::Out }
    }

    /// Prints the outcome, and gives the exit status.
    pub(crate) fn show(&self, outcome: &Outcome) -> u8 {
        let status = outcome.envelope().map_or(0, Envelope::exit_code);
        let (stream, format) = (self.stream(outcome), self.format_of(outcome));
        if self.format == Some(Format::Table) && format != Format::Table {
            remark("warning", "on a pipe, `table` is an old name for `md`");
        }
        let status = match outcome {
            Outcome::Envelope { status: own, .. }
            | Outcome::Plucked { status: own, .. }
            | Outcome::Relayed { status: own, .. }
            | Outcome::Status(own)
                if status == 0 =>
            {
                *own
            }
            _ => status,
        };

        let mut out = BufWriter::with_capacity(64 << 10, stream);
        if let Outcome::Lines { complaint: Some(complaint), .. } = outcome {
            remark("error", complaint);
        }
        let written = self.write(&mut out, outcome).and_then(|()| out.flush());
        if let Outcome::Relayed { err, .. } = outcome {
            // If that is closed, there is nowhere left to complain.
            let _ = Stream::Err.write_all(err.as_bytes());
        }

        self.asides(outcome).iter().for_each(|(kind, text)| remark(kind, text));
        match written {
            // A reader that has seen enough is no failure.
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                remark("error", &format!("cannot write the result: {error}"));
                status.max(1)
            }
            _ => status,
        }
    }

    /// What the envelope says that its format has no place for.
    fn asides<'a>(&self, outcome: &'a Outcome) -> Vec<(&'static str, &'a str)> {
        let shows_meta =
            matches!(self.format_of(outcome), Format::Json | Format::Yaml | Format::Markdown)
                && !self.shows_lines(outcome)
                && !matches!(
                    outcome,
                    Outcome::Plucked { .. } | Outcome::Lines { .. } | Outcome::Relayed { .. }
                );
        let Some(Envelope { meta, .. }) = outcome.envelope().filter(|_| !shows_meta) else {
            return Vec::new();
        };
        let warnings = meta.warnings.iter().map(|warning| ("warning", warning.as_str()));
        let run = meta.run_id.as_deref().map(|id| ("recorded", id));
        warnings
            .chain(run)
            .chain(meta.truncated.as_ref().map(|cut| ("truncated", &*cut.hint)))
            .collect()
    }

    fn write(&self, out: &mut impl Write, outcome: &Outcome) -> io::Result<()> {
        let format = self.format_of(outcome);
        match outcome {
            Outcome::Status(_) => Ok(()),
            Outcome::Text(text) => out.write_all(safe::block(text).as_bytes()),
            Outcome::Lines { out: bytes, .. } | Outcome::Relayed { out: bytes, .. } => {
                out.write_all(bytes)
            }
            Outcome::Bare(value) => structured::bare(out, value, format),
            Outcome::Report { lines, .. } if self.shows_lines(outcome) => {
                lines.iter().try_for_each(|l| writeln!(out, "{}", safe::line(l)))
            }
            Outcome::Report { envelope, .. } => write_envelope(out, envelope, &[], format),
            Outcome::Brief { envelope, items, .. }
                if self.format.is_none() && format == Format::Markdown =>
            {
                markdown::brief(out, envelope, items)
            }
            // One object makes no table.
            Outcome::Brief { envelope, items, .. }
                if format == Format::Table && envelope.count().is_none() =>
            {
                items.iter().try_for_each(|item| writeln!(out, "{item}"))
            }
            Outcome::Envelope { envelope, columns, .. }
            | Outcome::Brief { envelope, columns, .. } => {
                write_envelope(out, envelope, columns, format)
            }
            Outcome::Plucked { envelope, terminator, .. } => {
                let mut values = envelope.result.iter().flat_map(rows);
                values.try_for_each(|value| write!(out, "{}{terminator}", safe::line(&cell(value))))
            }
        }
    }

    fn format_of(&self, outcome: &Outcome) -> Format {
        let is_for_a_person =
            || self.is_printed && Stream::Out.is_terminal() && self.stream(outcome).is_terminal();
        match self.format {
            None | Some(Format::Table) if is_for_a_person() => Format::Table,
            None | Some(Format::Table) => Format::Markdown,
            Some(format) => format,
        }
    }
}

/// A line on stderr. If that is closed, there is nowhere left to complain.
pub(crate) fn remark(kind: &str, text: &str) {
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
