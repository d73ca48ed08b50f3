//! `helve runs`: look at recorded calls, repeat them, and compare them.

mod gate;
mod replay;

use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::{Args, Subcommand};
use helve_core::{Code, Envelope, Error, Result};
use helve_record::runs::{self, RunId};
use helve_sys::output::Stream;
use serde_json::{Value, json};

use self::gate::Gates;
use crate::app::App;
use crate::render::{self, Outcome};

#[derive(Debug, Args)]
pub(crate) struct Runs {
    #[command(subcommand)]
    verb: Verb,

    /// Use the runs in this folder instead of the usual ones
    #[arg(long, global = true, value_name = "PATH")]
    root: Option<PathBuf>,
}

#[derive(Debug, Subcommand)]
enum Verb {
    /// List runs, newest first
    List {
        /// The most runs
        #[arg(short = 'n', long, default_value_t = 50)]
        limit: usize,
    },
    /// Show a run's events
    Show {
        /// The run
        id: RunId,

        /// Include the events' internal details
        #[arg(long)]
        include_internal: bool,

        /// Include the data that the run returned
        #[arg(long)]
        rows: bool,
    },
    /// Print a run's events as JSON lines
    Stream(Follow),
    /// Say whether a run can be replayed
    Probe {
        /// The run
        id: RunId,
    },
    /// Make a run's call again, and compare the two
    Replay(replay::Replay),
    /// Compare two runs' behaviour, context and results
    Compare {
        /// The earlier run
        left: RunId,

        /// The later run
        right: RunId,

        #[command(flatten)]
        gates: Gates,
    },
}

#[derive(Debug, Args)]
struct Follow {
    /// The run
    id: RunId,

    /// Only the events after this sequence number
    #[arg(long, default_value_t = 0, value_name = "N")]
    after: u64,

    /// Wait for more events, until the run ends
    #[arg(long)]
    follow: bool,

    /// How often to look for more
    #[arg(long, default_value_t = 250, value_name = "MS", value_parser = clap::value_parser!(u64).range(1..))]
    poll_ms: u64,

    /// How long to wait in all
    #[arg(long, default_value_t = 30_000, value_name = "MS")]
    timeout_ms: u64,

    /// Include the events' internal details
    #[arg(long)]
    include_internal: bool,
}

impl Runs {
    pub(crate) fn run(self, app: &App) -> Result<Outcome> {
        let store = self.root.map_or_else(|| app.host().runs(), |root| runs::Runs::new(vec![root]));
        match self.verb {
            Verb::List { limit } => {
                let mut summaries = store.summaries()?;
                summaries.truncate(limit);
                let data = json!({ "root": store.root().display().to_string(), "runs": summaries });
                Ok(Outcome::data(
                    data,
                    &["run_id", "command", "status", "started_at", "duration_ms"],
                ))
            }
            Verb::Show { id, include_internal, rows } => {
                let run = store.open(&id)?;
                let events: Vec<_> =
                    run.events.iter().map(|event| event.shown(include_internal)).collect();
                let mut data = json!({ "run_id": id, "summary": run.summary(), "events": events });
                if rows {
                    data["rows"] = run.data()?.into();
                }
                Ok(Outcome::data(data, &[]))
            }
            Verb::Stream(follow) => follow.run(&store),
            Verb::Probe { id } => Ok(Outcome::data(
                json!({ "run_id": id, "replay": replay::probe(app, &store.open(&id)?) }),
                &[],
            )),
            Verb::Replay(replay) => replay.run(app, &store),
            Verb::Compare { left, right, gates } => {
                let comparison =
                    helve_record::compare::compare(&store.open(&left)?, &store.open(&right)?)?;
                Ok(gates.apply(json!(comparison), &comparison))
            }
        }
    }
}

/// The envelope of a call that was to be recorded, or why it was not.
pub(super) fn recorded(envelope: Envelope) -> Result<Envelope> {
    match envelope.meta.run_id {
        Some(_) => Ok(envelope),
        None => Err(envelope
            .result
            .err()
            .unwrap_or_else(|| Error::internal(envelope.meta.warnings.join("; ")))),
    }
}

/// How a recorded call ended, without its data.
pub(super) fn brief(envelope: &Envelope) -> Value {
    let Envelope { command, meta, result } = envelope;
    json!({
        "exit_code": envelope.exit_code(),
        "duration_ms": meta.duration_ms,
        "result_count": envelope.count().unwrap_or(result.is_ok().into()),
        "error": envelope.error(),
        "envelope": { "command": command, "duration_ms": meta.duration_ms, "surface": meta.surface },
        "warnings": meta.warnings,
    })
}

impl Follow {
    fn run(mut self, store: &runs::Runs) -> Result<Outcome> {
        let (began, limit) = (Instant::now(), Duration::from_millis(self.timeout_ms));
        loop {
            let run = store.open(&self.id)?;
            let mut lines = Vec::new();
            for event in &run.events {
                if event.sequence > self.after {
                    render::json_line(&mut lines, &event.shown(self.include_internal));
                    self.after = event.sequence;
                }
            }
            let is_reader_gone = Stream::Out.write_all(&lines).is_err();
            if is_reader_gone || !self.follow || run.events.iter().any(runs::Event::is_last) {
                return Ok(Outcome::Text(String::new()));
            }
            if began.elapsed() >= limit {
                return Err(Error::new(
                    Code::NetworkError,
                    format!("the run did not end within the time limit of {limit:?}"),
                ));
            }
            std::thread::sleep(Duration::from_millis(self.poll_ms).min(limit));
        }
    }
}
