//! Making an adapter follow what has moved.
//!
//! A key may be spelled in many places that mean different things. Which of them read the
//! part that moved is found by experiment: one is pointed at a marker, which is then put
//! beside that part and nowhere else.

use std::ops::Range;

use helve_drift::Move;
use helve_format::revision::{self, Edit, Reference};
use helve_format::{Adapter, step};
use serde_json::Value;

use crate::drift::changes::{Outcome, outcome, undo};
use crate::feed::{Feed, Tape};
use crate::run::Job;

const MARKER: &str = "helveMarker";

/// How many other references are asked on behalf of one that is never evaluated.
const MAX_PEERS: usize = 3;

fn without_markers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(without_markers),
        Value::Object(object) => {
            object.shift_remove(MARKER);
            object.values_mut().for_each(without_markers);
        }
        _ => {}
    }
}

/// The last of `moves`, and an adapter that does not follow it yet.
struct Experiment<'a> {
    job: Job<'a>,
    tape: &'a Tape,
    moves: &'a [(usize, Move)],
}

impl Experiment<'_> {
    /// The outcome with the keys at `run` pointed at the marker, without it and with it.
    async fn probe(&self, reference: &Reference, run: Range<usize>) -> Option<[Outcome; 2]> {
        let (text, (inlet, moved)) = (&self.job.adapter.text, self.moves.last()?);
        let edit = reference.respell(text, run, &[MARKER.to_owned()])?;
        let adapter = self.job.adapter.revised(&revision::apply(text, vec![edit])).ok()?;
        let run = async |is_marked: bool| {
            let lens = |at, data: &mut Value| {
                undo(self.moves, at, data);
                if is_marked && at == *inlet {
                    moved.copy_to(MARKER, data);
                }
            };
            let mut found = outcome(
                self.job.of(&adapter).run(Feed::taped(self.tape).through(&lens)).await.result,
            );
            found.iter_mut().flatten().for_each(without_markers);
            // A message may list the keys that are there.
            found.map_err(|(code, message)| (code, message.replace(&format!(", {MARKER}"), "")))
        };
        Some([run(false).await, run(true).await])
    }

    async fn reads(
        &self,
        all: &[Reference],
        own: &Reference,
        run: Range<usize>,
        rows: &[Value],
    ) -> bool {
        let Some([bare, marked]) = self.probe(own, run.clone()).await else { return false };
        if bare != marked {
            return true;
        }
        // It made no difference, as the second of `a ?? b` makes none. Another reference in
        // its step that starts the same way reads the same object.
        let is_steady = ["item", "data", "vars"].map(Some).contains(&own.root.as_deref());
        if !is_steady || bare.as_deref() != Ok(rows) {
            return false;
        }
        let is_peer = |other: &&Reference| {
            !std::ptr::eq(*other, own)
                && (other.owner, &other.root) == (own.owner, &own.root)
                && other.keys.len() > run.start
                && other.keys[..run.start] == own.keys[..run.start]
        };
        for peer in all.iter().filter(is_peer).take(MAX_PEERS) {
            let rest = run.start..peer.keys.len();
            if self.probe(peer, rest).await.is_some_and(|[bare, marked]| bare != marked) {
                return true;
            }
        }
        false
    }

    async fn edits(&self, rows: &[Value]) -> Vec<Edit> {
        let (adapter, mut edits) = (self.job.adapter, Vec::new());
        let Some((inlet, moved)) = self.moves.last() else { return edits };
        if moved.old.is_empty() {
            step::walk(&adapter.pipeline, &mut |step, _| {
                if step.inlet == Some(*inlet) && moved.within.is_empty() && edits.is_empty() {
                    edits.extend(revision::unwrap_reply(&adapter.text, step.at, &moved.new));
                }
            });
            return edits;
        }
        let all = revision::references(&adapter.text).unwrap_or_default();
        for reference in &all {
            for start in 0..reference.keys.len() {
                let run = start..start + moved.old.len();
                if reference.keys[start..].starts_with(&moved.old)
                    && self.reads(&all, reference, run.clone(), rows).await
                {
                    edits.extend(reference.respell(&adapter.text, run, &moved.new));
                }
            }
        }
        edits
    }
}

/// The adapter that follows `moves`, and those of them that it took an edit to follow.
/// `rows` are what `job` gives with all of them undone.
pub(super) async fn rewrite(
    job: &Job<'_>,
    tape: &Tape,
    moves: &[(usize, Move)],
    rows: &[Value],
) -> (Adapter, Vec<Move>) {
    let (mut adapter, mut made) = (job.adapter.clone(), Vec::new());
    // A move is told in the terms that the moves before it have restored, so the last goes first.
    for (at, (_, moved)) in moves.iter().enumerate().rev() {
        let edits =
            Experiment { job: job.of(&adapter), tape, moves: &moves[..=at] }.edits(rows).await;
        if !edits.is_empty()
            && let Ok(revised) = adapter.revised(&revision::apply(&adapter.text, edits))
        {
            adapter = revised;
            made.insert(0, moved.clone());
        }
    }
    (adapter, made)
}
