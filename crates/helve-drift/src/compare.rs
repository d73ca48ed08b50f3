//! What has moved, and what is gone, between two shapes of one reply.
//!
//! A part moves within its own row, or within the reply if it is in no list. So the reply
//! is settled first, and then the rows of each list, which by then is back in its old place.

use serde_json::Value;

use crate::heirs::{self, Fit, Verdict};
use crate::moves::each_at;
use crate::names::{self, Likeness};
use crate::shape::{ANY, ITEMS, Overlap, Samples};
use crate::{Basis, Kind, Move, Path, Shape};

/// The most parts of one row that are looked for.
const MAX_LOST: usize = 200;

/// The most fields of a container that are looked for in another.
const MAX_COMPARED: usize = 24;

/// With more new parts than lost ones by this many, the old shape was not the whole story.
const MAX_SURPLUS: usize = 3;

/// A part that is gone, and has no sure heir.
#[derive(Clone, Debug)]
pub struct Loss {
    /// Where it was.
    pub path: Path,
    /// The new parts that fit it.
    pub candidates: Vec<Path>,
    /// Whether more than its type speaks for one of them.
    pub is_likely: bool,
    /// The keys that are there now.
    pub present: Vec<String>,
    /// Whether it had been lacking before, too.
    pub was_optional: bool,
    specimen: Value,
}

impl Loss {
    /// Puts a made-up value in its place, to see whether anything reads it.
    pub fn fill(&self, reply: &mut Value) {
        let Some((last, parents)) = self.path.0.split_last() else { return };
        each_at(reply, parents, &mut |parent| {
            if !parent.is_null() && !parent.is_object() && !parent.is_array() {
                *parent = helve_core::Object::new().into();
            }
            if let Some(object) = parent.as_object_mut() {
                object.entry(last).or_insert_with(|| self.specimen.clone());
            }
        });
    }
}

/// How a reply differs from what it was. What is merely new is not in it.
#[derive(Clone, Debug, Default)]
pub struct Comparison {
    /// In the order in which they are undone.
    pub moves: Vec<Move>,
    /// What is left.
    pub losses: Vec<Loss>,
    /// Whether the two hold mostly the same values, and so tell of the same things.
    pub is_same_data: bool,
}

/// One part of a row.
struct Part<'a> {
    /// From the top of the reply.
    path: Vec<String>,
    shape: &'a Shape,
    /// The words of its last key.
    name: Vec<String>,
    /// How many of its keys the other shape has too.
    kept: usize,
}

impl Part<'_> {
    fn is_object(&self) -> bool {
        self.shape.real_kinds().eq([Kind::Object])
    }

    /// The objects that it holds directly: itself, or a list's items.
    fn record(&self) -> &Shape {
        self.shape.fields.get(ITEMS).unwrap_or(self.shape)
    }

    fn samples(&self) -> Samples {
        let mut samples = self.record().samples.clone();
        self.record().fields.values().for_each(|field| samples.extend(&field.samples));
        samples
    }
}

/// Adds the parts of `own` that `other` lacks, down to the lists. A null hides what is under it.
fn unmatched<'a>(
    (own, other): (&'a Shape, Option<&Shape>),
    (path, kept): (&mut Vec<String>, usize),
    parts: &mut Vec<Part<'a>>,
) {
    if other.is_some_and(|other| other.real_kinds().next().is_none()) {
        return;
    }
    if other.is_none_or(|other| other.clashes(own)) {
        let name = path.last().map(|key| names::words(key)).unwrap_or_default();
        parts.push(Part { path: path.clone(), shape: own, name, kept });
    }
    for key in own.names() {
        path.push(key.to_owned());
        let other = other.and_then(|other| other.fields.get(key));
        let kept = if other.is_some() { path.len() } else { kept };
        unmatched((&own.fields[key], other), (path, kept), parts);
        path.pop();
    }
}

/// How alike two parts are named, and the words that lead to the new one from where they part.
fn likeness(old: &Part<'_>, new: &Part<'_>) -> (Likeness, Vec<String>) {
    let Move { old: old_keys, new: new_keys, within, .. } =
        Move::between(&old.path, &new.path, Basis::Name);
    let [all_old, all_new] = [&old_keys, &new_keys].map(|keys| names::words(&keys.join(" ")));
    // Under another object that was there before, the same name means something else.
    let is_elsewhere = new.kept > within.len() + usize::from(old.kept > within.len());
    let mut added = new_keys.iter().rev().skip(1).filter(|key| !old_keys.contains(key));
    let likeness =
        match (names::likeness(&all_old, &all_new), names::likeness(&old.name, &new.name)) {
            (Likeness::Same, _) => Likeness::Exact,
            (_, Likeness::Same) if is_elsewhere => Likeness::Near,
            (_, Likeness::Same) if !added.all(|key| names::is_wrapper(key)) => Likeness::Nested,
            (whole, last) => whole.max(last),
        };
    (likeness, all_new)
}

/// Whether most of the old part's fields are in the new one. The rows of a list may have
/// been renamed and nested as well.
fn has_fields(old: &Part<'_>, new: &Part<'_>) -> bool {
    if old.record().fields.is_empty() || new.record().fields.is_empty() {
        return false;
    }
    let (is_list, row) = (!old.is_object(), new.record());
    let nested = row.fields.values().filter(|_| is_list).flat_map(Shape::names);
    let theirs: Vec<_> = row.names().chain(nested).map(names::words).collect();
    let least = if is_list { Likeness::Akin } else { Likeness::Same };
    let is_there = |own: &Vec<String>| theirs.iter().any(|it| names::likeness(own, it) >= least);
    let wrapped = old
        .record()
        .fields
        .iter()
        .find(|(key, it)| is_list && names::is_wrapper(key) && it.names().count() > 0);
    let own: Vec<_> = wrapped
        .map_or(old.record(), |(_, inner)| inner)
        .names()
        .map(names::words)
        .take(MAX_COMPARED)
        .collect();
    own.iter().filter(|it| is_there(it)).count() * 2 > own.len()
}

struct Search<'a> {
    old: &'a Shape,
    /// With the moves so far undone.
    today: Shape,
    /// The row that is being settled, as it came, and the number of keys that lead to it.
    row: (Shape, usize),
    choices: &'a [(String, String)],
    found: Comparison,
}

impl Search<'_> {
    /// `is_whole` says that what is new here has most likely come in place of what is gone.
    fn fit(&self, old: &Part<'_>, new: &Part<'_>, is_whole: bool) -> Option<Fit> {
        if old.shape.clashes(new.shape) {
            return None;
        }
        let (name, way) = likeness(old, new);
        let is_same_kind = old.shape.real_kinds().any(|kind| new.shape.kinds.contains(&kind));
        let is_untyped = [old, new].iter().any(|part| part.shape.real_kinds().next().is_none());
        let is_alike = name > Likeness::Apart
            && (is_same_kind || (is_untyped && (!old.is_object() || name >= Likeness::Nested)));
        let overlap = old.samples().overlap(&new.samples());
        let has_values = overlap == Overlap::Telling
            || (overlap == Overlap::Common && self.found.is_same_data && is_same_kind && is_alike);
        // A count or a time may have changed in a thing that is otherwise the same.
        let has_changed =
            self.found.is_same_data && overlap == Overlap::Nothing && name != Likeness::Exact;
        let may_vary = !old.name.iter().any(|word| word == "id")
            && old.shape.real_kinds().all(|kind| matches!(kind, Kind::Number | Kind::Date));
        let is_passing = !has_values && names::is_passing(&names::words(&old.path.join(" ")), &way);
        if is_passing || (has_changed && !(may_vary && is_alike)) {
            return None;
        }
        // Two objects with the same fields, as two addresses have, are no sure pair unless named so.
        let is_built_alike = has_fields(old, new);
        let is_generic =
            [old, new].iter().any(|it| it.path.last().is_none_or(|key| names::is_wrapper(key)));
        let is_empty_list =
            is_same_kind && old.shape.fields.contains_key(ITEMS) && new.shape.fields.is_empty();
        let has_structure = (is_built_alike && (!old.is_object() || is_alike || is_generic))
            || (is_empty_list && is_alike);
        let is_typed = !old.shape.kinds.is_empty();
        let is_expected = is_whole
            && is_typed
            && (name == Likeness::Nested || (is_same_kind && !old.shape.optional));
        let may_be_last = is_expected
            && !(has_changed && name < Likeness::Nested)
            && !names::changes_unit(&old.name, &new.name);
        // An object that is merely new must not stand in the way of the lost one's fields.
        // And a reply with nothing left of what it was may be another reply, such as an error.
        let is_lone = is_expected && !old.is_object() && self.has_survivors(old);
        (name >= Likeness::Nested || has_values || is_built_alike || is_alike || is_lone)
            .then_some(Fit { name, has_values, has_structure, may_be_last })
    }

    /// The next moves within `scope`, or else what is lost there for good.
    fn step(&self, scope: &[String]) -> Result<Vec<Move>, Vec<Loss>> {
        let Some((old, today)) = self.old.at(scope).zip(self.today.at(scope)) else {
            return Err(Vec::new());
        };
        let (mut lost, mut fresh) = (Vec::new(), Vec::new());
        unmatched((old, Some(today)), (&mut scope.to_vec(), scope.len()), &mut lost);
        if lost.is_empty() {
            return Err(Vec::new());
        }
        lost.truncate(MAX_LOST);
        unmatched((today, Some(old)), (&mut scope.to_vec(), scope.len()), &mut fresh);
        if let Some(chosen) = self.chosen(&lost, &fresh) {
            return Ok(vec![chosen]);
        }
        let leaves = |parts: &[Part<'_>]| parts.iter().filter(|part| !part.is_object()).count();
        let is_whole = leaves(&fresh) <= leaves(&lost) + MAX_SURPLUS;

        // Objects go first. One that has no heir may still have left its fields behind.
        let mut open: Vec<(&Part<'_>, Vec<usize>)> = Vec::new();
        for are_objects in [true, false] {
            let is_in_doubt = |part: &Part<'_>| {
                open.iter()
                    .any(|(above, fit)| !fit.is_empty() && part.path.starts_with(&above.path))
            };
            let parts: Vec<_> = (lost.iter())
                .filter(|part| part.is_object() == are_objects && !is_in_doubt(part))
                .collect();
            let fits = |old: &&Part<'_>| {
                let fit = |(at, new)| Some((at, self.fit(old, new, is_whole)?));
                fresh.iter().enumerate().filter_map(fit).collect()
            };
            let mut moves: Vec<Move> = Vec::new();
            for (part, verdict) in parts.iter().zip(heirs::assign(parts.iter().map(fits).collect()))
            {
                match verdict {
                    Verdict::Heir(at, basis) => {
                        let found = Move::between(&part.path, &fresh[at].path, basis);
                        let found = Move { present: self.present(part), ..found };
                        let is_apart = moves.iter().all(|other| !are_tangled(other, &found));
                        moves.extend(is_apart.then_some(found));
                    }
                    Verdict::Open(candidates) => open.push((part, candidates)),
                }
            }
            if !moves.is_empty() {
                return Ok(moves);
            }
        }
        let loss = |(part, candidates): (&Part<'_>, Vec<usize>)| {
            let is_topmost = part.kept + 1 == part.path.len();
            (is_topmost || !candidates.is_empty()).then(|| Loss {
                path: Path(part.path.clone()),
                candidates: candidates.iter().map(|at| Path(fresh[*at].path.clone())).collect(),
                present: self.present(part),
                is_likely: candidates.iter().any(|at| {
                    self.fit(part, &fresh[*at], is_whole).is_some_and(|fit| {
                        fit.name > Likeness::Apart || fit.has_values || fit.has_structure
                    })
                }),
                was_optional: part.shape.optional,
                specimen: part.shape.specimen(),
            })
        };
        Err(open.into_iter().filter_map(loss).collect())
    }

    fn has_survivors(&self, lost: &Part<'_>) -> bool {
        lost.path.iter().any(|key| key == ITEMS)
            || self.old.names().any(|name| self.today.fields.contains_key(name))
    }

    /// The keys that are now where a lost part was.
    fn present(&self, lost: &Part<'_>) -> Vec<String> {
        let ((row, depth), kept) = (&self.row, &lost.path[..lost.kept]);
        let parent = row.at(&kept[*depth..]).or(self.today.at(kept));
        parent.into_iter().flat_map(|parent| parent.names().map(str::to_owned)).collect()
    }

    fn chosen(&self, lost: &[Part<'_>], fresh: &[Part<'_>]) -> Option<Move> {
        let named = |parts: &[Part<'_>], name: &str| {
            let mut paths = parts.iter().map(|part| Path(part.path.clone()));
            paths.find(|path| path.to_string() == name)
        };
        self.choices.iter().find_map(|(old, new)| {
            Some(Move::between(&named(lost, old)?.0, &named(fresh, new)?.0, Basis::Choice))
        })
    }

    fn settle(&mut self, scope: &mut Vec<String>) {
        let Some(row) = self.today.at(scope) else { return };
        self.row = (row.clone(), scope.len());
        for _ in 0..MAX_LOST {
            match self.step(scope) {
                Ok(moves) => {
                    let made = moves.into_iter().filter(|it| it.undo_in(&mut self.today).is_some());
                    self.found.moves.extend(made.collect::<Vec<_>>());
                }
                Err(losses) => {
                    self.found.losses.extend(losses);
                    break;
                }
            }
        }
        self.descend(scope);
    }

    /// Settles the rows of each list under `path`.
    fn descend(&mut self, path: &mut Vec<String>) {
        let old = self.old;
        for key in old.at(path).into_iter().flat_map(|shape| shape.fields.keys()) {
            path.push(key.clone());
            match key.as_str() {
                ITEMS | ANY => self.settle(path),
                _ => self.descend(path),
            }
            path.pop();
        }
    }
}

/// Whether undoing one changes the places of the other.
fn are_tangled(a: &Move, b: &Move) -> bool {
    let places = |it: &Move| [it.old_path().0, it.new_path().0];
    places(a).iter().any(|a| places(b).iter().any(|b| a.starts_with(b) || b.starts_with(a)))
}

/// Whether `today` has every part of `old` that it could have. Most replies do.
fn keeps(old: &Shape, today: &Shape) -> bool {
    let has = |(key, field): (&String, &Shape)| match today.fields.get(key) {
        Some(now) => keeps(field, now),
        None => [ITEMS, ANY].contains(&key.as_str()) || today.real_kinds().next().is_none(),
    };
    !old.clashes(today) && old.fields.iter().all(has)
}

/// Finds the parts of `old` in `today`. Each of `choices` is an old path and its new one.
pub fn compare(old: &Shape, today: &Shape, choices: &[(String, String)]) -> Comparison {
    if keeps(old, today) || today.is_oversized() {
        return Comparison::default();
    }
    let (mut before, mut now) = (Samples::default(), Samples::default());
    old.all_samples(&mut before);
    today.all_samples(&mut now);
    let is_same_data = before.overlap(&now) == Overlap::Telling;
    let found = Comparison { is_same_data, ..Comparison::default() };
    let mut search = Search { old, today: today.clone(), row: Default::default(), choices, found };
    search.settle(&mut Vec::new());
    search.found
}

#[cfg(test)]
mod tests;
