//! Which of the differences between today's replies and a baseline matter to an adapter.

use helve_core::{Code, Position, Result};
use helve_drift::{Basis, Loss, Move, Path, compare};
use helve_format::revision::{self, Reference};
use helve_format::step;
use serde_json::Value;

use super::baseline::Baseline;
use super::{Finding, listed, quoted};
use crate::feed::{Feed, Seen, Tape};
use crate::run::Job;

/// The most moves, and the most losses, that one call tries out.
const MAX_TRIALS: usize = 12;

/// The most candidates that are named for one loss.
const MAX_CANDIDATES: usize = 5;

/// A run's rows, or how it failed.
pub(crate) type Outcome = std::result::Result<Vec<Value>, (Code, String)>;

pub(crate) fn outcome(result: Result<Vec<Value>>) -> Outcome {
    result.map_err(|error| (error.code, error.message.clone()))
}

/// Whether a run got as far as asking for something new.
pub(crate) fn went_on(outcome: &Outcome) -> bool {
    matches!(outcome, Err((Code::ReplayMiss, _)))
}

/// Puts back what has moved in the data of `inlet`.
pub(crate) fn undo(moves: &[(usize, Move)], inlet: usize, data: &mut Value) {
    moves.iter().filter(|(at, _)| *at == inlet).for_each(|(_, it)| it.undo(data));
}

/// The differences that touch a key which the adapter names, each with its inlet.
#[derive(Default)]
pub(crate) struct Differences {
    pub(crate) moves: Vec<(usize, Move)>,
    pub(crate) losses: Vec<(usize, Loss)>,
    is_same_data: bool,
    is_remembered: bool,
    /// The step of the first reply that differs, and the top-level step that holds it.
    source: Option<(Position, usize)>,
    references: Vec<Reference>,
}

impl Differences {
    pub(crate) fn between(
        job: &Job<'_>,
        known: &Baseline,
        today: &Baseline,
        choices: &[(String, String)],
    ) -> Self {
        let (mut all, mut is_same_data) = (Self::default(), false);
        for (inlet, shape) in &today.replies {
            let Some(old) = known.replies.get(inlet) else { continue };
            let found = compare(old, shape, choices);
            is_same_data |= found.is_same_data;
            all.moves.extend(found.moves.into_iter().map(|it| (*inlet, it)));
            all.losses.extend(found.losses.into_iter().map(|it| (*inlet, it)));
        }
        if !(all.moves.is_empty() && all.losses.is_empty()) {
            all.references = revision::references(&job.adapter.text).unwrap_or_default();
        }
        let is_named = |keys: &[String]| {
            keys.last().is_none_or(|key| all.references.iter().any(|it| it.keys.contains(key)))
        };
        // A key that is not named may be data, as in a table of prices by coin.
        all.moves.retain(|(_, it)| {
            let keeps_name = it.basis == Basis::Name || it.old.last() == it.new.last();
            is_named(&it.old) || is_same_data || keeps_name || it.basis == Basis::Choice
        });
        all.losses.retain(|(_, it)| is_named(&it.path.0) || is_same_data);
        (all.is_same_data, all.is_remembered) = (is_same_data, known.is_remembered);
        let first = all.moves.first().map(|it| it.0).or(all.losses.first().map(|it| it.0));
        for (index, top) in job.adapter.pipeline.chunks(1).enumerate().filter(|_| first.is_some()) {
            step::walk(top, &mut |step, _| {
                all.source = all.source.or((step.inlet == first).then_some((step.at, index)))
            });
        }
        all
    }

    /// The references that most look as if they read `path`.
    fn readers(&self, path: &Path) -> Vec<&Reference> {
        let named: Vec<_> = path.0.iter().filter(|key| *key != "[]").collect();
        let agreement = |reference: &Reference| {
            let keys: Vec<_> =
                reference.keys.iter().filter(|key| key.parse::<usize>().is_err()).collect();
            let end = keys.iter().rposition(|key| Some(key) == named.last())?;
            let same =
                keys[..=end].iter().rev().zip(named.iter().rev()).take_while(|(a, b)| a == b);
            let same = same.count();
            Some((same > end, same))
        };
        let best = self.references.iter().filter_map(agreement).max();
        self.references.iter().filter(|it| best.is_some() && agreement(it) == best).collect()
    }

    /// Whether the lack of an optional field is news: the very thing that had it has lost it,
    /// or no row has what every real row so far had.
    pub(crate) fn is_telling(&self, path: &Path) -> bool {
        self.is_same_data || (self.is_remembered && path.0.iter().any(|key| key == "[]"))
    }

    /// Whether all that seems to read `path` is written with its absence in mind.
    pub(crate) fn is_dispensable(&self, path: &Path) -> bool {
        self.readers(path).iter().all(|it| it.allows_absence)
    }

    fn finding(
        &self,
        path: &Path,
        message: String,
        present: Vec<String>,
        candidates: Vec<String>,
    ) -> Finding {
        let reader = self.readers(path).into_iter().min_by_key(|it| it.allows_absence);
        let (at, step) = reader.map_or(self.source.unzip(), |it| (Some(it.at), it.step));
        Finding { at, step, message, expected: vec![path.to_string()], present, candidates }
    }

    fn of_move(&self, moved: &Move) -> Finding {
        let (old, new) = (moved.old_path(), moved.new_path());
        let now = if moved.basis == Basis::Elimination { "may now be" } else { "is now" };
        let message = format!(
            "the reply has changed shape: `{old}` {now} `{new}`; the keys there are {}",
            listed(&moved.present)
        );
        self.finding(&old, message, moved.present.clone(), vec![new.to_string()])
    }

    pub(crate) fn of_loss(&self, Loss { path, candidates, present, .. }: &Loss) -> Finding {
        let candidates: Vec<_> =
            candidates.iter().take(MAX_CANDIDATES).map(Path::to_string).collect();
        let fate = match candidates.as_slice() {
            [] => String::new(),
            all => format!(", and may now be {}", quoted(all, " or ")),
        };
        let message = format!(
            "the reply no longer has `{path}`{fate}; the keys there are {}",
            listed(present)
        );
        self.finding(path, message, present.clone(), candidates)
    }

    /// The outcome on `tape` with the first `count` moves undone, and with `loss` filled in.
    async fn trial(
        &self,
        job: &Job<'_>,
        tape: &Tape,
        count: usize,
        loss: Option<&(usize, Loss)>,
    ) -> Outcome {
        let lens = |inlet, data: &mut Value| {
            undo(&self.moves[..count], inlet, data);
            loss.iter().filter(|(at, _)| *at == inlet).for_each(|(_, loss)| loss.fill(data));
        };
        outcome(job.run(Feed::taped(tape).through(&lens)).await.result)
    }

    /// The losses that change `restored`, which is the outcome with every move undone.
    pub(crate) async fn felt_losses(
        &self,
        job: &Job<'_>,
        tape: &Tape,
        restored: &Outcome,
    ) -> Vec<(&Loss, Outcome)> {
        let mut felt = Vec::new();
        let mut suspects: Vec<_> = self
            .losses
            .iter()
            .filter(|(_, it)| !it.was_optional || !it.candidates.is_empty())
            .collect();
        suspects.sort_by_cached_key(|(_, it)| self.readers(&it.path).is_empty());
        for suspect @ (_, loss) in suspects.into_iter().take(MAX_TRIALS) {
            let filled = self.trial(job, tape, self.moves.len(), Some(suspect)).await;
            // A cursor is gone on every last page.
            let is_end = went_on(&filled) && restored.is_ok() && loss.candidates.is_empty();
            if filled != *restored && !is_end {
                felt.push((loss, filled));
            }
        }
        felt
    }
}

/// The drift of one call.
#[derive(Default)]
pub(crate) struct Changes {
    pub(crate) findings: Vec<Finding>,
    /// Optional fields that are gone. It is said once, and may be no drift at all.
    pub(crate) remarks: Vec<Finding>,
    /// Whether there were rows, which the call did not find.
    pub(crate) hides_rows: bool,
    /// Whether they are why the call failed.
    pub(crate) explains_failure: bool,
    /// Whether later calls are to be held to the same baseline.
    pub(crate) is_lasting: bool,
}

impl Changes {
    pub(crate) async fn find(
        job: &Job<'_>,
        tape: &Tape,
        known: &Baseline,
        seen: &Seen,
        result: &Result<Vec<Value>>,
    ) -> Self {
        let mut changes = Self::default();
        for (inlet, sighting) in &seen.pages {
            let swaps =
                known.pages.get(inlet).map(|sketch| sighting.swaps(job.adapter, *inlet, sketch));
            for swap in swaps.into_iter().flatten() {
                changes.hides_rows |= swap.field.is_none();
                changes.is_lasting |= !swap.finding.candidates.is_empty();
                changes.explains_failure |=
                    result.as_ref().is_err_and(|it| it.code == Code::SelectorMiss);
                changes.findings.push(swap.finding);
            }
        }
        let differences = Differences::between(job, known, &Baseline::of(seen), &[]);
        if differences.moves.is_empty() && differences.losses.is_empty() {
            return changes;
        }
        // A call that does not come out the same twice, as with a random value, proves nothing.
        let mut last = differences.trial(job, tape, 0, None).await;
        let is_same = match (&last, result) {
            (Ok(again), Ok(rows)) => again == rows,
            (again, result) => {
                again.is_err() && result.is_err() && !went_on(again)
                    || result.as_ref().is_err_and(|it| it.code == Code::ReplayMiss)
            }
        };
        if !tape.is_whole() || !is_same {
            changes.is_lasting |= !seen.absences.is_empty() || !differences.moves.is_empty();
            return changes;
        }
        // A failure that an adapter has given a code of its own stands against a mere guess.
        let is_vague = result.as_ref().is_err_and(|it| {
            matches!(
                it.code,
                Code::SelectorMiss
                    | Code::ExpressionError
                    | Code::ExpectationFailed
                    | Code::InternalError
            ) && job.adapter.contract.effect.is_repeatable()
        });
        // Each move that seems to be read is tried by itself, and then all that are left together.
        let all = differences.moves.iter().map(|(_, it)| it).enumerate();
        let read = all.clone().filter(|(_, it)| !differences.readers(&it.old_path()).is_empty());
        let mut moves: Vec<_> = read.take(MAX_TRIALS).chain(all.clone().next_back()).collect();
        moves.dedup();
        let mut felt = Vec::new();
        for (at, moved) in moves {
            let next = differences.trial(job, tape, at + 1, None).await;
            if std::mem::replace(&mut last, next) != last {
                let is_sure = moved.basis != Basis::Elimination;
                changes.explains_failure |= is_sure || is_vague;
                changes.is_lasting |= is_sure || known.is_remembered;
                felt.push(differences.of_move(moved));
            }
        }
        let was_empty = result.as_ref().is_ok_and(Vec::is_empty);
        changes.hides_rows |=
            was_empty && last.as_ref().map_or(went_on(&last), |rows| !rows.is_empty());
        changes.findings.extend(felt);
        for (loss, filled) in differences.felt_losses(job, tape, &last).await {
            let is_needed = !differences.is_dispensable(&loss.path);
            // A list that is left out when it is empty is not drift, and no more is a field
            // that the adapter can do without and that only a fixture had.
            let is_news =
                !loss.candidates.is_empty() || (differences.is_telling(&loss.path) && !was_empty);
            if is_needed || loss.is_likely {
                changes.explains_failure |= is_vague;
                changes.hides_rows |=
                    was_empty && loss.is_likely && filled.is_ok_and(|rows| !rows.is_empty());
                changes.is_lasting |= known.is_remembered;
                changes.findings.push(differences.of_loss(loss));
            } else if is_news && result.is_err() {
                changes.explains_failure |= is_vague && filled.is_ok();
                changes.findings.push(differences.of_loss(loss));
            } else if is_news {
                changes.remarks.push(differences.of_loss(loss));
            }
        }
        changes
    }
}
