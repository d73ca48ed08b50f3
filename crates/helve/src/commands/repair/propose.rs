//! Finding a repair, showing it as a diff, and writing it.

use std::path::Path;

use helve_adapter::mend::{Brief, Mender, Proposal};
use helve_adapter::{Recording, memory_path};
use helve_core::json::rows;
use helve_core::text::encode_like;
use helve_core::{Envelope, Error, OpId, Result};
use helve_exec::Call;
use helve_exec::har::Replay;
use helve_format::MAX_FILE_BYTES;
use helve_record::runs::Status;
use helve_sys::fs::{self, Scratch};
use serde_json::json;

use super::{Repair, journal};
use crate::app::App;
use crate::overrides::{Located, NewFile};
use crate::render::Outcome;

/// How many of an operation's recorded runs are looked at.
const RUNS: usize = 5;

/// The traffic of an operation's latest runs that succeeded, oldest first.
fn good_runs(app: &App, id: &OpId) -> Vec<Recording> {
    let store = app.host().runs();
    let summaries = store.summaries().unwrap_or_default().into_iter();
    let own = summaries.filter(|it| it.status == Status::Completed && it.command == id.to_string());
    let runs = own.filter_map(|it| store.open(&it.run_id).ok()).filter(|run| !run.has_drifted());
    let read = |path: std::path::PathBuf| {
        let text = fs::read_text(&path, Replay::MAX_BYTES).ok()?.into();
        Some(Recording { name: path.display().to_string(), text })
    };
    let mut latest: Vec<_> = runs.filter_map(|run| read(run.traffic()?)).take(RUNS).collect();
    latest.reverse();
    latest
}

/// The files of a repair, and the fixtures that it leaves failing. `captured` is today's call.
fn files(
    located: &Located,
    proposal: &Proposal,
    captured: &Path,
) -> Result<(Vec<NewFile>, Vec<String>)> {
    let (mut files, mut stale) = (Vec::from_iter(located.fixture_copies()), Vec::new());
    let main = format!("{}.har", located.adapter.contract.id.command());
    for (name, text) in &proposal.fixtures {
        let bytes = match text {
            Some(text) => text.clone().into(),
            None if *name == main => fs::read(captured, Replay::MAX_BYTES)?,
            None => {
                stale.push(name.clone());
                continue;
            }
        };
        files.retain(|(path, _)| !path.ends_with(name));
        files.push((located.dir.join(name), bytes));
    }
    let bytes = match fs::read(&located.path, MAX_FILE_BYTES) {
        Ok(original) => encode_like(&proposal.text, &original),
        Err(_) => located.adapter.revised(&proposal.text)?.portable_text()?.into(),
    };
    files.push((located.path.clone(), bytes));
    Ok((files, stale))
}

pub(super) fn run(app: &App, mut call: Call, asked: &Repair) -> Result<Outcome> {
    let located = Located::find(app, &call.operation)?;
    let (contract, scratch) = (&located.adapter.contract, Scratch::create()?);
    let words = contract.id.words();
    if asked.apply && located.would_gain_variables {
        return Err(Error::invalid_input(format!(
            "as your own adapter, `{words}` would see every environment variable"
        ))
        .suggest(format!("If you trust it with them, first run: helve eject {words}")));
    }
    if call.args.is_empty() && contract.params.iter().any(|param| param.is_needed()) {
        let main = located.fixtures.iter().min_by_key(|it| it.name.len());
        call.args = main.map(|it| super::recorded_args(&it.name, &it.text)).unwrap_or_default();
    }
    let mender = Mender::new(Brief {
        adapter: located.adapter.clone(),
        fixtures: located.fixtures.clone(),
        runs: good_runs(app, &contract.id),
        choices: asked.choose.clone(),
        accepts_partial: asked.partial,
    });
    call.operation = call.operation.handled_by(mender.clone());
    let captured = call.har.get_or_insert_with(|| scratch.path().join("today.har")).clone();
    let mut caller = app.caller()?;
    // A run of this would say that the adapter had worked.
    caller.records = false;
    let data = app.call_all(vec![call], &caller)?.remove(0).result?;
    let proposal =
        mender.proposal().ok_or_else(|| Error::internal("the repair gave no proposal"))?;

    let (old, new) =
        (contract.origin.path.clone().unwrap_or_default(), located.path.display().to_string());
    let diff = similar::TextDiff::from_lines(&located.adapter.text, &proposal.text);
    let diff = diff.unified_diff().context_radius(2).header(&old, &new).to_string();
    let is_needed = !proposal.changes.is_empty();
    let is_written = asked.apply && !app.globals.dry_run;
    let mut warnings = proposal.remarks.clone();
    let mut written = Vec::new();
    if is_written && is_needed {
        let (files, stale) = files(&located, &proposal, &captured)?;
        warnings.extend(stale.iter().map(|name| {
            format!("the fixture {name} is in the old shape: record it again with --har")
        }));
        written = files.iter().map(|(path, _)| path.display().to_string()).collect();
        journal::apply(app.host(), &contract.id, files)?;
    } else if is_written {
        // What is gone has been accepted, so the next call's shape is the good one.
        fs::remove(&memory_path(app.host(), &contract.id))?;
    }
    let all = rows(&data);
    let next = match (is_needed, is_written) {
        (false, _) if proposal.remarks.is_empty() => {
            format!("Nothing has drifted: `{words}` gives {} row(s).", all.len())
        }
        (false, _) => "There is nothing to change in the adapter.".to_owned(),
        (true, false) => "Write it: the same command, with --apply.".to_owned(),
        (true, true) => format!("Written to {new}. To undo it: helve repair {words} --revert"),
    };
    let changes = proposal
        .changes
        .iter()
        .map(|it| format!("`{}` is now `{}` (by {})", it.from, it.to, it.basis));
    let proof = is_needed
        .then(|| format!("Run against the captured reply, this gives {} row(s).", all.len()));
    let sample = &all[..all.len().min(3)];
    let shown = sample
        .iter()
        .filter(|_| is_needed)
        .map(|row| format!("  {}", helve_core::text::excerpt(&row.to_string(), 300)));
    let lines = diff
        .lines()
        .map(str::to_owned)
        .chain(is_needed.then(String::new))
        .chain(changes)
        .chain(proof)
        .chain(shown)
        .chain([next.clone()])
        .collect();
    let report = json!({
        "mode": if asked.apply { "apply" } else { "proposal" },
        "target": { "site": contract.id.site(), "command": contract.id.command(), "adapter_path": old },
        "drifted": is_needed || !proposal.remarks.is_empty(),
        "changes": proposal.changes,
        "diff": diff,
        "evidence": { "count": all.len(), "sample": sample },
        "applied": is_written && is_needed,
        "written": written,
        "next": next,
    });
    let outcome = Outcome::Report { envelope: Envelope::new("", Ok(report)), lines };
    Ok(outcome.warn(warnings).rehearsed(asked.apply && app.globals.dry_run))
}
