//! `helve usage report`: how often each operation ran, how long it took and how often it failed.

use std::path::PathBuf;
use std::time::Duration;

use clap::Subcommand;
use helve_core::Result;
use helve_record::usage::{self, Tally};
use jiff::Timestamp;
use serde_json::json;

use crate::app::App;
use crate::cli::duration;
use crate::render::Outcome;

/// The 95th percentile from which an operation counts as slow.
const SLOW_MS: u64 = 5000;

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub(crate) enum Usage {
    /// Sum up the diagnostic log by operation, the most used first
    Report {
        /// How far back to look, such as 12h or 30d
        #[arg(long, default_value = "7d", value_name = "TIME", value_parser = window)]
        since: (String, Duration),

        /// Only operations whose 95th percentile is 5 s or more
        #[arg(long)]
        slow: bool,

        /// Only operations that have failed
        #[arg(long)]
        failing: bool,

        /// The most rows
        #[arg(short = 'n', long, default_value_t = 20)]
        limit: usize,

        /// Read this older ledger instead of the usual one
        #[arg(long, value_name = "PATH")]
        ledger: Option<PathBuf>,

        /// Read the log in this folder instead of the usual one
        #[arg(long, value_name = "PATH")]
        log_dir: Option<PathBuf>,
    },
}

fn window(text: &str) -> Result<(String, Duration), String> {
    duration(text).map(|length| (text.to_owned(), length))
}

fn bytes(count: u64) -> String {
    match count {
        ..1024 => format!("{count}B"),
        1024..0x10_0000 => format!("{:.1}KB", count as f64 / 1024.0),
        _ => format!("{:.1}MB", count as f64 / 1024.0 / 1024.0),
    }
}

impl Usage {
    pub(crate) fn run(self, app: &App) -> Result<Outcome> {
        let Self::Report { since: (window, length), slow, failing, limit, ledger, log_dir } = self;
        let host = app.host();
        let log_dirs = log_dir.map_or_else(|| host.log_dirs(), |dir| vec![dir]);
        let ledgers = ledger.map_or_else(|| host.home.readable("usage.jsonl"), |file| vec![file]);
        let usage = usage::Usage::read(&log_dirs, &ledgers, Timestamp::now() - length)?;

        let is_wanted = |tally: &Tally| {
            (!slow || tally.percentile_ms(95) >= SLOW_MS) && (!failing || tally.failures > 0)
        };
        let mut tallies: Vec<_> =
            usage.tallies.iter().filter(|(_, tally)| is_wanted(tally)).collect();
        tallies.sort_by_key(|(_, tally)| std::cmp::Reverse(tally.calls()));
        let rows = tallies.into_iter().take(limit).map(|((site, cmd, transport), tally)| {
            json!({
                "site": site,
                "cmd": cmd,
                "transport": transport,
                "n": tally.calls(),
                "median": format!("{}ms", tally.percentile_ms(50)),
                "p95": format!("{}ms", tally.percentile_ms(95)),
                "err": format!("{:.0}%", 100.0 * tally.failures as f64 / tally.calls() as f64),
                "bytes": bytes(tally.bytes),
            })
        });
        let data = json!({
            "records": usage.legacy + usage.events,
            "window": window,
            "sources": { "legacy": usage.legacy, "events": usage.events },
            "rows": rows.collect::<Vec<_>>(),
        });
        let skipped = (usage.skipped > 0).then(|| {
            format!("{} lines of the log could not be read, and were left out", usage.skipped)
        });
        Ok(Outcome::data(data, &["site", "cmd", "transport", "n", "median", "p95", "err", "bytes"])
            .warn(skipped))
    }
}
