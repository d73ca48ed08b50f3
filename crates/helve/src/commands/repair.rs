//! `helve repair`: verify an operation, or propose, apply and revert a repair of its adapter.
//! A write is only ever answered from a recording.

mod journal;
mod propose;
mod verify;

use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, Args};
use helve_core::{Code, Dimension, Error, Object, OpId, Result, json};
use helve_exec::Call;
use helve_exec::har::Replay;
use helve_record::runs::RunId;
use helve_sys::fs;
use serde_json::{Value, json};

use super::run::Invocation;
use crate::app::App;
use crate::cli::Stop;
use crate::render::{Outcome, View};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(90);
const TIMEOUTS: std::ops::RangeInclusive<Duration> =
    Duration::from_secs(1)..=Duration::from_secs(300);

#[derive(Debug, Args)]
#[command(group(ArgGroup::new("mending").multiple(true)))]
pub(crate) struct Repair {
    /// Its site
    #[arg(required_unless_present = "quarantined")]
    site: Option<String>,

    /// Its command
    #[arg(required_unless_present = "quarantined")]
    command: Option<String>,

    /// Print a diff that gives the old rows from today's reply, and change nothing
    #[arg(long, group = "mending")]
    propose: bool,

    /// Write that diff as your own copy of the adapter
    #[arg(long, group = "mending")]
    apply: bool,

    /// Undo the last --apply
    #[arg(long, conflicts_with = "mending")]
    revert: bool,

    /// List the adapters that are switched off
    #[arg(long, conflicts_with_all = ["mending", "revert", "site"])]
    quarantined: bool,

    /// Say which of several candidates an old path or selector has become
    #[arg(long, value_name = "OLD=NEW", requires = "mending", value_parser = choice)]
    choose: Vec<(String, String)>,

    /// Accept a repair whose rows lack something that is gone
    #[arg(long, requires = "mending")]
    partial: bool,

    /// Take the reply and the arguments from this recorded run, and send nothing
    #[arg(long, value_name = "ID")]
    run: Option<RunId>,

    /// The operation's arguments, as a JSON object
    #[arg(long, value_name = "JSON")]
    args: Option<String>,

    /// Its command line, as a JSON list of words
    #[arg(long, value_name = "JSON")]
    target_args: Option<String>,

    /// Its command line
    #[arg(last = true, value_name = "ARGS")]
    words: Vec<String>,
}

/// Splits at the first `=` that is outside a selector's brackets.
fn choice(text: &str) -> Result<(String, String), &'static str> {
    let is_outside =
        |at: &usize| text[..*at].matches('[').count() == text[..*at].matches(']').count();
    let at =
        text.match_indices('=').map(|(at, _)| at).find(is_outside).filter(|at| at + 1 < text.len());
    at.map(|at| (text[..at].to_owned(), text[at + 1..].to_owned()))
        .ok_or("give the old path, `=` and the new one")
}

fn json_flag<T: serde::de::DeserializeOwned + Default>(
    text: Option<&str>,
    flag: &str,
    kind: &str,
) -> Result<T> {
    let Some(text) = text else { return Ok(T::default()) };
    serde_json::from_value(json::parse(text, flag, Code::InvalidInput)?)
        .map_err(|_| Error::invalid_input(format!("{flag} must be {kind}")))
}

impl Repair {
    pub(crate) fn dispatch(self, mut app: App) -> Result<(Outcome, View), Stop> {
        let (Some(site), Some(command)) = (&self.site, &self.command) else {
            return super::present(&app, "repair.quarantined", quarantined);
        };
        if self.revert {
            let id = OpId::new(site, command)
                .ok_or_else(|| app.executor.unknown(site, Some(command)))?;
            return super::present(&app, "repair.revert", |app| journal::revert(app, &id));
        }
        let given: Vec<String> =
            json_flag(self.target_args.as_deref(), "--target-args", "a JSON list of strings")?;
        let words: Vec<_> =
            [site, command].into_iter().chain(&given).chain(&self.words).cloned().collect();
        let mut invocation = Invocation::parse(&mut app, &words)?;
        invocation.operation = invocation.operation.on_trial();
        let contract = invocation.operation.contract();
        let is_live_write = !contract.effect.is_repeatable() && app.globals.replay.is_none();
        let latest =
            (is_live_write && self.run.is_none()).then(|| latest_run(&app, &contract.id)).flatten();
        if let Some(id) = self.run.as_ref().or(latest.as_ref()) {
            app.globals.replay = Some(traffic(&app, id, &contract.id)?);
        }
        let name = match (self.apply, self.propose, app.globals.dry_run) {
            (true, ..) => "repair.apply",
            (_, true, _) => "repair.propose",
            (.., true) => "repair.plan",
            _ => "repair.verify",
        };
        super::present(&app, name, |app| {
            let call = self.call(app, invocation)?;
            let outcome = if self.apply || self.propose {
                propose::run(app, call, &self)
            } else {
                verify::run(app, call)
            };
            Ok(outcome?.warn(latest.map(|id| {
                format!("a write is not repeated, so its latest run was used: {}", id.as_str())
            })))
        })
    }

    /// The call, with the arguments of its recording if it was given none.
    fn call(&self, app: &App, invocation: Invocation) -> Result<Call> {
        let timeout = app.globals.timeout.unwrap_or(DEFAULT_TIMEOUT);
        if !TIMEOUTS.contains(&timeout) {
            return Err(Error::invalid_input("--timeout must be from 1 to 300 seconds"));
        }
        let (mut call, _) = invocation.into_call(app)?;
        call.timeout = Some(timeout);
        call.args.extend(json_flag::<Object>(self.args.as_deref(), "--args", "a JSON object")?);
        if let Some(har) = app.globals.replay.as_ref().filter(|_| call.args.is_empty()) {
            call.args = recorded_args("the recording", &fs::read_text(har, Replay::MAX_BYTES)?);
        }
        let contract = call.operation.contract();
        let (words, effect) = (contract.id.words(), contract.effect);
        let is_replayable =
            !contract.reach.uses.contains(&Dimension::Process) && app.globals.replay.is_some();
        if effect.is_repeatable()
            || is_replayable
            || (app.globals.dry_run && !self.propose && !self.apply)
        {
            return Ok(call);
        }
        let advice = match contract.effect_declared {
            true => "",
            false => " If it only reads, add `operation_effect: read` to its file.",
        };
        Err(Error::invalid_input(format!("`{words}` has the effect {effect}, and a repair never repeats a write"))
            .suggest(format!("Give a recording of its HTTP traffic: --run ID (from --record) or --replay FILE (from --har).{advice}")))
    }
}

/// The arguments of the call that a HAR file is of.
fn recorded_args(name: &str, text: &str) -> Object {
    Replay::parse(name, text)
        .ok()
        .and_then(|it| Some(it.fixture()?.args.clone()))
        .unwrap_or_default()
}

fn latest_run(app: &App, operation: &OpId) -> Option<RunId> {
    let mut all = app.host().runs().summaries().ok()?.into_iter();
    all.find(|run| run.command == operation.to_string()).map(|run| run.run_id)
}

fn traffic(app: &App, id: &RunId, operation: &OpId) -> Result<PathBuf> {
    let run = app.host().runs().open(id)?;
    let complaint =
        |what: String| Error::invalid_input(format!("the run `{}` {what}", id.as_str()));
    match run.metadata()["command"].as_str() {
        Some(other) if other != operation.to_string() => Err(complaint(format!("is of {other}"))),
        _ => run.traffic().ok_or_else(|| complaint("stored no traffic".to_owned())),
    }
}

fn quarantined(app: &App) -> Result<Outcome> {
    let (catalog, mut adapters, mut broken) = (app.executor.catalog(), Vec::new(), Vec::new());
    for entry in catalog.sites().iter().flat_map(|site| catalog.site(&site.name)) {
        let Ok(contract) = entry.contract.map_err(|_| broken.push(entry.id.words())) else {
            continue;
        };
        let Some(reason) = &contract.quarantine else { continue };
        let since = reason
            .split(|c: char| !c.is_ascii_digit() && c != '-')
            .find(|word| word.len() == 10 && word.parse::<jiff::civil::Date>().is_ok());
        adapters.push(json!({
            "site": contract.id.site(),
            "command": contract.id.command(),
            "reason": reason,
            "adapter_path": contract.origin.path,
            "quarantined_since": since,
            "next_action": format!("helve repair {}", contract.id.words()),
        }));
    }
    let warning = broken.first().map(|first| {
        format!("{} adapter(s), such as `{first}`, do not load and were not looked at: see `helve lint`", broken.len())
    });
    let data = json!({ "mode": "quarantined-list", "complete": broken.is_empty(), "count": adapters.len(), "adapters": Value::from(adapters) });
    Ok(Outcome::data(data, &[]).warn(warning))
}
