//! A part of a reply that is somewhere else now, and putting it back.

use std::fmt;

use helve_core::Object;
use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::shape::{ANY, ITEMS, is_name};
use crate::{Basis, Kind, Shape};

/// Keys from the top of a reply. `[]` stands for each item of a list.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Path(pub Vec<String>);

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return f.write_str("$");
        }
        self.0.iter().enumerate().try_for_each(|(at, key)| {
            write!(f, "{}{key}", if at == 0 || key == ITEMS { "" } else { "." })
        })
    }
}

impl Serialize for Path {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Calls `visit` on each value at `keys`.
pub(crate) fn each_at(value: &mut Value, keys: &[String], visit: &mut dyn FnMut(&mut Value)) {
    let Some((key, rest)) = keys.split_first() else { return visit(value) };
    match (value, key.as_str()) {
        (Value::Array(items), ITEMS) => items.iter_mut().for_each(|it| each_at(it, rest, visit)),
        (Value::Object(object), ANY) => {
            let unnamed = object.iter_mut().filter(|(key, _)| !is_name(key));
            unnamed.for_each(|(_, item)| each_at(item, rest, visit));
        }
        (Value::Object(object), key) => {
            object.get_mut(key).into_iter().for_each(|item| each_at(item, rest, visit));
        }
        _ => {}
    }
}

/// Removes the value at `keys`, and any object that this leaves empty.
fn take(value: &mut Value, keys: &[String]) -> Option<Value> {
    let Some((key, rest)) = keys.split_first() else { return Some(value.take()) };
    let object = value.as_object_mut()?;
    let inner = object.get_mut(key)?;
    let taken = take(inner, rest)?;
    if rest.is_empty() || inner.as_object().is_some_and(Object::is_empty) {
        object.shift_remove(key);
    }
    Some(taken)
}

fn shift(value: &mut Value, from: &[String], to: &[String]) {
    let Some(taken) = take(value, from) else { return };
    *to.iter().fold(value, |parent, key| {
        if !parent.is_object() {
            *parent = Object::new().into();
        }
        &mut parent[key]
    }) = taken;
}

/// One part's old and new place, within one row or else within the reply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Move {
    /// The keys that the two places share.
    pub within: Vec<String>,
    /// The rest of the old place.
    pub old: Vec<String>,
    /// The rest of the new place.
    pub new: Vec<String>,
    /// Why they are taken to be the same part.
    pub basis: Basis,
    /// The keys that are now where the part was.
    pub present: Vec<String>,
}

impl Move {
    pub(crate) fn between(old: &[String], new: &[String], basis: Basis) -> Self {
        let shared = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        // A key that has become a container, or has ceased to be one, is itself what changed.
        let is_reshaped = shared == old.len().min(new.len())
            && old[..shared].last().is_some_and(|key| ![ITEMS, ANY].contains(&key.as_str()));
        let shared = shared - usize::from(is_reshaped);
        let [within, old, new] = [&old[..shared], &old[shared..], &new[shared..]].map(Vec::from);
        Self { within, old, new, basis, present: Vec::new() }
    }

    /// Where the part was.
    pub fn old_path(&self) -> Path {
        Path([&*self.within, &self.old].concat())
    }

    /// Where it is.
    pub fn new_path(&self) -> Path {
        Path([&*self.within, &self.new].concat())
    }

    /// Puts the part back, in a reply in which all earlier moves have been undone.
    pub fn undo(&self, reply: &mut Value) {
        each_at(reply, &self.within, &mut |value| shift(value, &self.new, &self.old));
    }

    /// Makes the move, in a reply in which all later moves have been made.
    pub fn redo(&self, reply: &mut Value) {
        each_at(reply, &self.within, &mut |value| shift(value, &self.old, &self.new));
    }

    /// Copies the part to `key`, in a reply in which it is at its old place. Whatever reads
    /// the copy then shows it, since a blank is replaced by something that is not.
    pub fn copy_to(&self, key: &str, reply: &mut Value) {
        each_at(reply, &self.within, &mut |value| {
            let part = self.old.iter().try_fold(&*value, |value, key| value.get(key));
            let blanks = [Value::Null, false.into(), 0.into(), "".into(), Value::Array(Vec::new())];
            let part = part.filter(|part| !blanks.contains(part)).cloned();
            if let Some(object) = value.as_object_mut() {
                object.insert(key.to_owned(), part.unwrap_or_else(|| key.into()));
            }
        });
    }

    /// As `undo`, on a reply's shape.
    pub(crate) fn undo_in(&self, shape: &mut Shape) -> Option<()> {
        fn descend<'a>(shape: &'a mut Shape, keys: &[String]) -> Option<&'a mut Shape> {
            keys.iter().try_fold(shape, |shape, key| shape.fields.get_mut(key))
        }

        let within = descend(shape, &self.within)?;
        let taken = match self.new.split_last() {
            Some((last, parents)) => descend(within, parents)?.fields.remove(last)?,
            None => std::mem::take(within),
        };
        *self.old.iter().fold(within, |parent, key| {
            parent.kinds.insert(Kind::Object);
            parent.fields.entry(key.clone()).or_default()
        }) = taken;
        Some(())
    }
}
