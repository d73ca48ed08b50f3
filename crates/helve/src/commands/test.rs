//! `helve test`: run adapters against their HAR fixtures, with no network.

use std::collections::HashSet;
use std::sync::Arc;

use clap::Args;
use helve_core::text::excerpt;
use helve_core::{Code, Envelope, Error, OpId, Result};
use helve_exec::Call;
use helve_exec::har::{Fixture, Replay};
use helve_format::SiteFolder;
use helve_sys::fs::Scratch;
use serde_json::{Value, json};

use crate::app::App;
use crate::render::Outcome;
use crate::sources;

#[derive(Debug, Args)]
pub(crate) struct Test {
    /// Only this site [default: all]
    site: Option<String>,

    /// Only this command of it
    command: Option<String>,
}

/// One fixture, ready to run in a folder of its own.
struct Case {
    expected: Option<Fixture>,
    folder: Scratch,
}

/// A report's row: the operation, its fixture, and what went wrong.
type Verdict = (OpId, String, Result<()>);

impl Test {
    pub(crate) fn run(self, app: &App) -> Result<Outcome> {
        let is = |wanted: &Option<String>, name: &str| {
            wanted.as_ref().is_none_or(|wanted| wanted == name)
        };
        let (mut seen, mut named, mut untested) = (HashSet::new(), HashSet::new(), 0);
        let (mut cases, mut calls, mut verdicts) = (Vec::new(), Vec::new(), Vec::<Verdict>::new());
        for collection in sources::collections(app.host())? {
            for site in collection.sites().iter().filter(|site| is(&self.site, site)) {
                let folder = collection.site(site);
                let ids = folder
                    .commands()
                    .into_iter()
                    .filter(|c| is(&self.command, c))
                    .filter_map(|c| OpId::new(site, c));
                for id in ids {
                    // An override is held to the fixtures of what it overrides, too, but for
                    // those that it has replaced.
                    let mut files = folder.fixtures(id.command()).peekable();
                    untested += usize::from(seen.insert(id.clone()) && files.peek().is_none());
                    for file in files.filter(|file| named.insert((site.clone(), file.to_string())))
                    {
                        let path = folder.path(file).display().to_string();
                        match prepare(app, &id, &folder, file) {
                            Ok((case, call)) => {
                                cases.push((id.clone(), path, case));
                                calls.push(call);
                            }
                            Err(error) => verdicts.push((id.clone(), path, Err(error))),
                        }
                    }
                }
            }
        }
        if let Some(site) = self.site.as_ref().filter(|_| seen.is_empty()) {
            let known = app.executor.catalog().site(site);
            if !known.iter().any(|entry| is(&self.command, entry.id.command())) {
                return Err(app.executor.unknown(site, self.command.as_deref()));
            }
        }
        let mut caller = app.caller()?;
        caller.records = false;
        let judged = cases.into_iter().zip(app.call_all(calls, &caller)?);
        verdicts.extend(
            judged.map(|((id, path, case), envelope)| (id, path, judge(case.expected, envelope))),
        );
        report(verdicts, untested)
    }
}

fn prepare(app: &App, id: &OpId, folder: &SiteFolder<'_>, file: &str) -> Result<(Case, Call)> {
    let replay = Replay::parse(file, &folder.read_fixture(file)?)?;
    let case = Case { expected: replay.fixture().cloned(), folder: Scratch::create()? };
    let args = case.expected.as_ref().map(|fixture| fixture.args.clone()).unwrap_or_default();
    let mut call = Call::new(app.executor.resolve(id.site(), id.command())?, args);
    call.transport = Some(Arc::new(replay));
    call.working_dir = Some(case.folder.path().to_owned());
    Ok((case, call))
}

/// A fixture that expects nothing in particular passes on any success.
fn judge(expected: Option<Fixture>, envelope: Envelope) -> Result<()> {
    let (data, code) = expected.map_or((None, None), |fixture| (fixture.data, fixture.error));
    match (envelope.result, code) {
        (Err(error), code) if Some(error.code) == code => Ok(()),
        (Err(error), _) => Err(Error::internal(format!("{}: {error}", error.code))),
        (Ok(_), Some(code)) => {
            Err(Error::internal(format!("expected the error {code}, but it succeeded")))
        }
        (Ok(actual), None) => data
            .and_then(|data| difference("data", &data, &actual))
            .map_or(Ok(()), |d| Err(Error::internal(d))),
    }
}

/// The first place where two results differ. A download's path and time vary from run to run.
fn difference(path: &str, expected: &Value, actual: &Value) -> Option<String> {
    match (expected, actual) {
        _ if path.ends_with("._download.path") || path.ends_with("._download.duration") => None,
        (Value::Array(expected), Value::Array(actual)) if expected.len() != actual.len() => {
            Some(format!("{path} has {} items, expected {}", actual.len(), expected.len()))
        }
        (Value::Array(expected), Value::Array(actual)) => expected
            .iter()
            .zip(actual)
            .enumerate()
            .find_map(|(at, (e, a))| difference(&format!("{path}[{at}]"), e, a)),
        (Value::Object(expected), Value::Object(actual)) => expected
            .keys()
            .chain(actual.keys())
            .find_map(|key| match (expected.get(key), actual.get(key)) {
                (Some(expected), Some(actual)) => {
                    difference(&format!("{path}.{key}"), expected, actual)
                }
                (Some(_), None) => Some(format!("{path}.{key} is missing")),
                (None, _) => Some(format!("{path}.{key} was not expected")),
            }),
        _ if expected == actual => None,
        _ => Some(format!(
            "{path} is {}, expected {}",
            excerpt(&actual.to_string(), 80),
            excerpt(&expected.to_string(), 80)
        )),
    }
}

fn report(mut verdicts: Vec<Verdict>, untested: usize) -> Result<Outcome> {
    if verdicts.is_empty() {
        return Err(Error::new(Code::EmptyResult, "there are no fixtures to run").suggest(
            "Record one beside the adapter: helve SITE COMMAND ARGS --har SITE/COMMAND.har",
        ));
    }
    verdicts.sort_by(|a, b| (&a.0, &a.1).cmp(&(&b.0, &b.1)));
    let failed = verdicts.iter().filter(|(.., verdict)| verdict.is_err()).count();
    let passed = verdicts.len() - failed;
    let summary = format!("{passed} passed, {failed} failed, {untested} without a fixture");
    let line = |(id, path, verdict): &Verdict| match verdict {
        Ok(()) => format!("ok    {}  {path}", id.words()),
        Err(error) => format!("FAIL  {}  {path}: {error}", id.words()),
    };
    let row = |(id, path, verdict): &Verdict| json!({ "command": id.to_string(), "fixture": path, "ok": verdict.is_ok(), "message": verdict.as_ref().err().map(ToString::to_string) });
    let results: Value = verdicts.iter().map(row).collect();
    let data = json!({ "passed": passed, "failed": failed, "without_fixture": untested, "results": results });
    let result = if failed == 0 {
        Ok(data)
    } else {
        Err(Error::new(Code::ExpectationFailed, &summary).with_details(data))
    };
    Ok(Outcome::Report {
        envelope: Envelope::new("", result),
        lines: verdicts.iter().map(line).chain([summary]).collect(),
    })
}
