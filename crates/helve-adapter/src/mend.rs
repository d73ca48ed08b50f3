//! Proposing a repair, with no model.
//!
//! The call is made once. Its replies are put back into their last good shape, and what the
//! adapter makes of those is the truth. A proposal is an edit that gives those very rows from
//! today's replies.

mod fixtures;
mod implied;
mod rewrite;

use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use helve_core::{Code, Error, Object, Result, text};
use helve_drift::page::Heir;
use helve_drift::{Basis, Move};
use helve_exec::{Cx, Handler};
use helve_format::{Adapter, revision};
use serde::Serialize;
use serde_json::{Value, json};

use crate::drift::baseline::{Baseline, Memory, Recording};
use crate::drift::changes::{Differences, outcome, undo};
use crate::drift::selectors::Swap;
use crate::drift::{self, Finding};
use crate::feed::{Feed, Tape};
use crate::run::{Job, Pass};

/// The most times that a call goes on after a part of it has been put right.
const MAX_ROUNDS: usize = 8;

/// The most bytes of replies that a repair works on.
const TAPE_BYTES: usize = 256 << 20;

/// One thing that a proposal changes.
#[derive(Clone, Debug, Serialize)]
pub struct Change {
    /// The path or selector as it was.
    pub from: String,
    /// As it is.
    pub to: String,
    /// Why they are taken to be the same.
    pub basis: Basis,
}

/// What a repair comes to.
#[derive(Clone, Debug, Default)]
pub struct Proposal {
    /// The adapter's new text.
    pub text: String,
    /// What it changes. None if nothing has drifted.
    pub changes: Vec<Change>,
    /// What is still not as it was.
    pub remarks: Vec<String>,
    /// The fixtures that the old text passed and the new one does not, each in the new
    /// shape if it could be brought into that.
    pub fixtures: Vec<(String, Option<String>)>,
}

/// What a repair starts from.
#[derive(Debug)]
pub struct Brief {
    /// The adapter.
    pub adapter: Adapter,
    /// Its fixtures.
    pub fixtures: Vec<Recording>,
    /// The traffic of its runs that succeeded, oldest first.
    pub runs: Vec<Recording>,
    /// Old paths or selectors, each with the new one that the user has chosen for it.
    pub choices: Vec<(String, String)>,
    /// Whether a repair will do that leaves something lacking.
    pub accepts_partial: bool,
}

/// Stands in for an adapter's handler. Its data is the rows that the repair gives.
#[derive(Clone, Debug)]
pub struct Mender {
    brief: Arc<Brief>,
    proposal: Arc<Mutex<Option<Proposal>>>,
}

impl Mender {
    /// One that has not run.
    pub fn new(brief: Brief) -> Self {
        Self { brief: brief.into(), proposal: Arc::default() }
    }

    /// What it found, once its call has succeeded.
    pub fn proposal(&self) -> Option<Proposal> {
        self.proposal.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

#[async_trait]
impl Handler for Mender {
    async fn run(&self, cx: &Cx, args: Object) -> Result<Value> {
        let (proposal, rows) = self.brief.propose(Job::new(&self.brief.adapter, cx, args)).await?;
        *self.proposal.lock().unwrap_or_else(PoisonError::into_inner) = Some(proposal);
        Ok(rows.into())
    }
}

/// A call, taken as far as it goes with what has moved put back.
struct Restored {
    /// With the selectors that have changed already replaced.
    adapter: Adapter,
    changes: Vec<Change>,
    differences: Differences,
    /// The selectors that still match nothing.
    open: Vec<Finding>,
    pass: Pass,
    is_out_of_rounds: bool,
}

/// Adds a later account of the replies, unless they had drifted by then.
fn add(job: &Job<'_>, known: &mut Option<Baseline>, later: Option<Baseline>) {
    let Some(later) = later else { return };
    let has_drifted = known.as_ref().is_some_and(|known| {
        let Differences { moves, losses, .. } = Differences::between(job, known, &later, &[]);
        !moves.is_empty() || losses.iter().any(|(_, loss)| !loss.candidates.is_empty())
    });
    if !has_drifted {
        known.get_or_insert_default().merge(&later);
    }
}

impl Brief {
    async fn baseline(&self, job: &Job<'_>) -> Option<Baseline> {
        let mut known = Baseline::of_recordings(job, &self.fixtures).await;
        add(job, &mut known, Memory::read(job).baseline());
        for run in &self.runs {
            add(job, &mut known, Baseline::of_recording(job, run).await);
        }
        known
    }

    /// The new selector, if there is just one or the user has chosen.
    fn settle(&self, Swap { heir, finding, .. }: &Swap) -> Option<Change> {
        let from = finding.expected.first()?.clone();
        let chosen = self.choices.iter().find(|(old, _)| *old == from);
        let (to, basis) = match (chosen, heir) {
            (Some((_, new)), _) => (new.clone(), Basis::Choice),
            (None, Heir::Sure(css, basis)) => (css.clone(), *basis),
            (None, Heir::Open(_)) => return None,
        };
        Some(Change { from, to, basis })
    }

    async fn restore(&self, job: &Job<'_>, tape: &Tape, known: &Baseline) -> Result<Restored> {
        let (mut adapter, mut changes) = (job.adapter.clone(), Vec::new());
        let mut moves: Vec<(usize, Move)> = Vec::new();
        for round in 1.. {
            let (job, lens) =
                (job.of(&adapter), |inlet, data: &mut Value| undo(&moves, inlet, data));
            let pass = job.run(Feed::live(tape).through(&lens)).await;
            // Another round would ask again for what was not kept.
            if !tape.is_whole() {
                let limit = text::size(TAPE_BYTES as u64);
                let message = format!("the call's replies are over a repair's limit of {limit}");
                return Err(Error::new(Code::LimitExceeded, message)
                    .suggest("Repair it with arguments that fetch less."));
            }
            let differences =
                Differences::between(&job, known, &Baseline::of(&pass.seen), &self.choices);
            let (mut edits, mut open) = (Vec::new(), Vec::new());
            for (inlet, sighting) in &pass.seen.pages {
                let sketch = known.pages.get(inlet).cloned().unwrap_or_default();
                for swap in sighting.swaps(&adapter, *inlet, &sketch) {
                    let keys = swap
                        .field
                        .as_deref()
                        .map_or(vec!["from"], |name| vec!["fields", name, "selector"]);
                    let edit =
                        self.settle(&swap).filter(|_| round < MAX_ROUNDS).and_then(|change| {
                            Some((
                                revision::set_selector(&adapter.text, swap.at, &keys, &change.to)?,
                                change,
                            ))
                        });
                    match edit {
                        Some(edit) => edits.push(edit),
                        None => open.push(swap.finding),
                    }
                }
            }
            let is_out_of_rounds = round >= MAX_ROUNDS;
            if edits.is_empty() && (differences.moves == moves || is_out_of_rounds) {
                return Ok(Restored {
                    adapter,
                    changes,
                    differences,
                    open,
                    pass,
                    is_out_of_rounds,
                });
            }
            let (edits, made): (Vec<_>, Vec<_>) = edits.into_iter().unzip();
            changes.extend(made);
            adapter = adapter.revised(&revision::apply(&adapter.text, edits))?;
            moves = differences.moves;
        }
        unreachable!("the last round returns")
    }

    /// Restores the call by its baseline. If that explains nothing, as when the adapter has
    /// never worked, the shape that its own paths imply is tried.
    async fn investigate(&self, job: &Job<'_>, tape: &Tape) -> Result<Restored> {
        let known = self.baseline(job).await.unwrap_or_default();
        let first = self.restore(job, tape, &known).await?;
        let Restored { changes, differences, pass, .. } = &first;
        let is_amiss = pass
            .result
            .as_ref()
            .map_or_else(drift::may_be_drift, |_| !pass.seen.absences.is_empty());
        let is_explained = !(changes.is_empty() && differences.moves.is_empty())
            || differences.losses.iter().any(|(_, it)| !it.was_optional);
        if !is_amiss || is_explained || pass.seen.shapes.is_empty() {
            return Ok(first);
        }
        let mut open = None;
        for is_list in [true, false] {
            let implied = self.restore(job, tape, &implied::baseline(job.adapter, is_list)).await?;
            let Differences { moves, losses, .. } = &implied.differences;
            if !moves.is_empty() && implied.pass.result.is_ok() {
                return Ok(implied);
            }
            let has_leads = losses.iter().any(|(_, it)| !it.candidates.is_empty());
            open = open.or(has_leads.then_some(implied));
        }
        Ok(open.unwrap_or(first))
    }

    async fn propose(&self, job: Job<'_>) -> Result<(Proposal, Vec<Value>)> {
        let tape = Tape::new(TAPE_BYTES);
        let restored = self.investigate(&job, &tape).await?;
        let Restored { adapter, mut changes, differences, open, pass, is_out_of_rounds } = restored;
        let Pass { result, seen } = pass;
        let made =
            changes.iter().cloned().chain(differences.moves.iter().map(|(_, it)| change(it)));
        let chosen: Vec<_> =
            made.filter(|it| it.basis == Basis::Choice).map(|it| (it.from, it.to)).collect();
        let (working, truth) = (job.of(&adapter), outcome(result.clone()));
        if let Some(error) = result.as_ref().err().filter(|error| !drift::may_be_drift(error)) {
            return Err(drift::advise(job.cx, error.clone()));
        }
        if let Some((old, new)) = self.choices.iter().find(|choice| !chosen.contains(choice)) {
            return Err(Error::invalid_input(format!(
                "--choose does not apply: `{old}` is not gone, or `{new}` is not new"
            ))
            .suggest("Write both as --propose lists them."));
        }
        let (mut lacking, mut remarks) = (open, Vec::new());
        for (loss, _) in differences.felt_losses(&working, &tape, &truth).await {
            let finding = differences.of_loss(loss);
            let is_optional =
                !differences.is_telling(&loss.path) && differences.is_dispensable(&loss.path);
            match is_optional && loss.candidates.is_empty() {
                true => remarks.push(finding),
                false => lacking.push(finding),
            }
        }
        let is_told = |absence: &Finding| {
            lacking.iter().chain(&remarks).any(|it| it.line() == absence.line())
        };
        let absences: Vec<_> = seen.absences.into_iter().filter(|it| !is_told(it)).collect();
        let has_found = !(changes.is_empty() && differences.moves.is_empty());
        if has_found { &mut remarks } else { &mut lacking }.extend(absences);
        let rows = match result {
            Err(error) if lacking.is_empty() => Err(unexplained(&job, error)),
            Ok(rows) if lacking.is_empty() || self.accepts_partial => Ok(rows),
            result => Err(undecided(&job, &lacking, result.is_ok())),
        };
        let rows = rows.map_err(|error| if is_out_of_rounds { cut_short(error) } else { error })?;

        let (mended, made) = rewrite::rewrite(&working, &tape, &differences.moves, &rows).await;
        let today = outcome(job.of(&mended).run(Feed::taped(&tape)).await.result);
        let mut remarks: Vec<_> =
            lacking.iter().chain(&remarks).map(|it| it.message.clone()).collect();
        let rows = match today {
            Ok(today) if today == rows => today,
            Ok(today) if self.accepts_partial => {
                remarks.push("the rows are not quite what they were".to_owned());
                today
            }
            today => return Err(unproven(&job, &differences.moves, today.is_ok())),
        };
        changes.extend(made.iter().map(change));
        let fixtures = fixtures::revise(&job, &mended, &self.fixtures, &differences.moves).await;
        Ok((Proposal { text: mended.text, changes, remarks, fixtures }, rows))
    }
}

fn change(moved: &Move) -> Change {
    Change {
        from: moved.old_path().to_string(),
        to: moved.new_path().to_string(),
        basis: moved.basis,
    }
}

fn by_hand(job: &Job<'_>) -> String {
    let contract = &job.adapter.contract;
    match contract.origin.source.as_str() {
        "user" => "edit the file".to_owned(),
        _ => format!("edit the file that `helve eject {}` writes", contract.id.words()),
    }
}

/// A failure that no change of shape accounts for.
fn unexplained(job: &Job<'_>, mut error: Error) -> Error {
    if matches!(error.code, Code::SelectorMiss | Code::ExpressionError) {
        error.message = format!("no repair was found: {error}");
        error.suggestion =
            Some(format!("Look at the reply with --har FILE, and {}.", by_hand(job)));
    }
    error
}

/// A failure that another round might have mended.
fn cut_short(mut error: Error) -> Error {
    error.message = format!("{error}. The repair stopped at its limit of {MAX_ROUNDS} rounds");
    error
}

/// Something is gone, and has no heir or more than one.
fn undecided(job: &Job<'_>, lacking: &[Finding], has_rows: bool) -> Error {
    let open = lacking.iter().find(|it| !it.candidates.is_empty());
    let mut error = open.unwrap_or(&lacking[0]).error();
    let all: Vec<_> = lacking.iter().map(|it| it.message.as_str()).collect();
    error.message = format!("no repair is sure: {}", all.join(". Also, "));
    let row = |it: &Finding| json!({ "path": it.expected.join(", "), "line": it.line(), "candidates": it.candidates });
    let choose = open.map(|it| {
        let pair = format!("{}={}", it.expected[0], it.candidates[0]);
        format!("say which it is with --choose {}", shlex::try_quote(&pair).unwrap_or_default())
    });
    let partial = has_rows.then(|| "do without it with --partial".to_owned());
    let ways: Vec<_> = choose.into_iter().chain(partial).chain([by_hand(job)]).collect();
    error
        .with_details(json!({ "unresolved": Value::from_iter(lacking.iter().map(row)) }))
        .suggest(format!("Nothing was changed. You can {}.", ways.join(", or ")))
}

/// It is known what has moved, but no edit gives the old rows.
fn unproven(job: &Job<'_>, moves: &[(usize, Move)], has_rows: bool) -> Error {
    let moved: Vec<_> = moves.iter().map(|(_, it)| change(it)).collect();
    let told: Vec<_> =
        moved.iter().take(10).map(|it| format!("`{}` is now `{}`", it.from, it.to)).collect();
    let message = match told.as_slice() {
        [] => "the call does not come out the same twice, so no repair can be proven".to_owned(),
        _ => format!("no edit was found that gives the old rows, although {}", told.join(", ")),
    };
    let partial = if has_rows { "take the new rows with --partial, or " } else { "" };
    Error::new(Code::SelectorMiss, message)
        .with_details(json!({ "moved": moved }))
        .suggest(format!("Nothing was changed. You can {partial}{}.", by_hand(job)))
}
