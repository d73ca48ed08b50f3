//! Where a run's replies come from, and what is noted of them.
//!
//! A live run keeps its replies on a [`Tape`]. Further runs are answered from that alone:
//! they send nothing and start nothing, so even a write can be tried again and again.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use helve_core::{Code, Error, Meter, Result};
use helve_drift::Shape;
use helve_exec::Cx;
use helve_exec::har::Replay;
use helve_exec::web::{Reply, Request};
use serde_json::Value;

use crate::drift::Finding;
use crate::drift::selectors::Sighting;

/// Changes the data of a step, known by its inlet, before the pipeline gets it.
pub(crate) type Lens<'a> = &'a (dyn Fn(usize, &mut Value) + Sync);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The answers that a call has had. Each is known by what was asked, and by how often before.
pub(crate) struct Tape {
    hasher: RandomState,
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    replies: HashMap<(u64, usize), Result<Arc<Reply>>>,
    acts: HashMap<(u64, usize), Result<Value>>,
    /// The bytes that may still be kept. `None` once something was left out.
    room: Option<usize>,
}

impl Kept {
    fn fits(&mut self, size: impl FnOnce(usize) -> Option<usize>) -> bool {
        self.room = self.room.and_then(|room| room.checked_sub(size(room)?));
        self.room.is_some()
    }
}

impl Tape {
    /// One that keeps up to `room` bytes.
    pub(crate) fn new(room: usize) -> Self {
        Self {
            hasher: RandomState::new(),
            kept: Kept { room: Some(room), ..Kept::default() }.into(),
        }
    }

    pub(crate) fn is_whole(&self) -> bool {
        lock(&self.kept).room.is_some()
    }
}

/// What a run met.
#[derive(Default)]
pub(crate) struct Seen {
    /// The shape of each inlet's data, before any lens.
    pub(crate) shapes: BTreeMap<usize, Shape>,
    pub(crate) pages: BTreeMap<usize, Sighting>,
    /// Fields that were read, and that no row had.
    pub(crate) absences: Vec<Finding>,
    /// Set if that left rows with nothing at all.
    blanks: Option<Error>,
}

#[derive(Clone, Copy)]
enum Origin<'a> {
    /// The tape, and the world for what that lacks.
    Live(&'a Tape),
    Tape(&'a Tape),
    Recording(&'a Replay),
}

/// One run's supply of replies.
pub(crate) struct Feed<'a> {
    origin: Origin<'a>,
    lens: Option<Lens<'a>>,
    turns: Mutex<HashMap<u64, usize>>,
    seen: Mutex<Seen>,
}

fn not_kept() -> Error {
    Error::new(Code::ReplayMiss, "this asks for something that the captured call did not")
}

impl<'a> Feed<'a> {
    fn new(origin: Origin<'a>) -> Self {
        Self { origin, lens: None, turns: Mutex::default(), seen: Mutex::default() }
    }

    pub(crate) fn live(tape: &'a Tape) -> Self {
        Self::new(Origin::Live(tape))
    }

    pub(crate) fn taped(tape: &'a Tape) -> Self {
        Self::new(Origin::Tape(tape))
    }

    pub(crate) fn recorded(recording: &'a Replay) -> Self {
        Self::new(Origin::Recording(recording))
    }

    pub(crate) fn through(self, lens: Lens<'a>) -> Self {
        Self { lens: Some(lens), ..self }
    }

    pub(crate) fn is_live(&self) -> bool {
        matches!(self.origin, Origin::Live(_))
    }

    pub(crate) fn is_recorded(&self) -> bool {
        matches!(self.origin, Origin::Recording(_))
    }

    fn turn(&self, asked: u64) -> (u64, usize) {
        let mut turns = lock(&self.turns);
        let turn = turns.entry(asked).or_default();
        (asked, std::mem::replace(turn, *turn + 1))
    }

    /// The reply to `request`. Only a live run awaits `send`, and only if the tape has none.
    pub(crate) async fn reply(
        &self,
        cx: &Cx,
        request: &Request,
        send: impl Future<Output = Result<Reply>>,
    ) -> Result<Arc<Reply>> {
        let tape = match self.origin {
            Origin::Live(tape) | Origin::Tape(tape) => tape,
            Origin::Recording(all) => return cx.recall(all, request.clone()).await.map(Arc::new),
        };
        let Request { method, url, headers, body, .. } = request;
        let turn = self.turn(tape.hasher.hash_one((method, url, Vec::from_iter(headers), body)));
        let known = lock(&tape.kept).replies.get(&turn).cloned();
        if known.is_some() || !self.is_live() {
            return known.unwrap_or_else(|| Err(not_kept()));
        }
        let reply = send.await.map(Arc::new);
        let mut kept = lock(&tape.kept);
        if kept.fits(|_| Some(reply.as_ref().map_or(0, |reply| reply.body.len()))) {
            kept.replies.insert(turn, reply.clone());
        }
        reply
    }

    /// What comes of any other step that reaches outside. Only a live run awaits `work`.
    pub(crate) async fn act(
        &self,
        inlet: usize,
        work: impl Future<Output = Result<Value>>,
    ) -> Result<Value> {
        let turn = self.turn(inlet as u64);
        match self.origin {
            Origin::Recording(_) => Err(not_kept()),
            Origin::Tape(tape) => lock(&tape.kept).acts.get(&turn).cloned().ok_or_else(not_kept)?,
            Origin::Live(tape) => {
                let result = work.await;
                let mut kept = lock(&tape.kept);
                if kept.fits(|room| Meter::json_within(room, &result.as_ref().ok())) {
                    kept.acts.insert(turn, result.clone());
                }
                result
            }
        }
    }

    /// Notes the shape of a step's data, and gives the data as the pipeline is to have it.
    pub(crate) fn admit(&self, inlet: usize, mut data: Value) -> Value {
        if data.is_object() || data.is_array() {
            let shape = Shape::of(&data);
            match self.seen().shapes.entry(inlet) {
                Entry::Vacant(place) => drop(place.insert(shape)),
                Entry::Occupied(known) => drop(known.into_mut().merge(&shape)),
            }
            self.lens.inspect(|lens| lens(inlet, &mut data));
        }
        data
    }

    pub(crate) fn seen(&self) -> MutexGuard<'_, Seen> {
        lock(&self.seen)
    }

    /// Notes fields that no row has. `is_total` says that the rows have nothing else.
    pub(crate) fn note_absence(&self, finding: Finding, is_total: bool) {
        let mut seen = self.seen();
        if is_total {
            seen.blanks.get_or_insert_with(|| finding.error());
        }
        if seen.absences.iter().all(|known| known.at != finding.at) {
            seen.absences.push(finding);
        }
    }

    /// Notes why the rows have nothing in them.
    pub(crate) fn note_blanks(&self, error: Error) {
        self.seen().blanks.get_or_insert(error);
    }

    /// Fails if some step has made rows with nothing in them.
    pub(crate) fn refuse_blanks(&self) -> Result<()> {
        self.seen().blanks.clone().map_or(Ok(()), Err)
    }

    pub(crate) fn into_seen(self) -> Seen {
        self.seen.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}
