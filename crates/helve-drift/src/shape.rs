//! The paths and types of JSON values. A shape that is stored holds no value.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The key under which a list's items are described.
pub(crate) const ITEMS: &str = "[]";

/// The key that stands for all keys that are data, such as ids and dates.
pub(crate) const ANY: &str = "*";

/// How many items of a list are looked at.
const SAMPLED: usize = 32;
const MAX_DEPTH: usize = 16;
const MAX_PATHS: usize = 4000;

/// An object with more keys than this is a table, and its keys are data.
const MAX_FIELDS: usize = 200;

helve_core::words! {
    /// A type, with text told apart by its form.
    #[expect(missing_docs, reason = "each is the type of that name")]
    pub enum Kind {
        Null = "null",
        Boolean = "boolean",
        Number = "number",
        Text = "text",
        Url = "url",
        Date = "date",
        List = "list",
        Object = "object",
    }
}

impl Kind {
    /// The kind of a value.
    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(_) => Self::Boolean,
            Value::Number(_) => Self::Number,
            Value::String(text) => Self::of_text(text),
            Value::Array(_) => Self::List,
            Value::Object(_) => Self::Object,
        }
    }

    pub(crate) fn of_text(text: &str) -> Self {
        match text.as_bytes() {
            [b'1' | b'2', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', b'-', b'0' | b'1', ..] => {
                Self::Date
            }
            _ if ["http://", "https://", "/"].iter().any(|start| text.starts_with(start)) => {
                Self::Url
            }
            _ => Self::Text,
        }
    }

    /// Itself for a list or an object, and text for any other.
    fn class(self) -> Self {
        if matches!(self, Self::List | Self::Object) { self } else { Self::Text }
    }
}

/// Hashes of some of the values met at one place. They are never stored.
#[derive(Clone, Debug, Default)]
pub(crate) struct Samples(BTreeSet<(bool, u64)>);

/// How two sets of values compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Overlap {
    /// Half of the smaller is in the other, and that is unlikely to be chance.
    Telling,
    /// The same, of values such as `true` or `0`.
    Common,
    Nothing,
    /// A little, or one of them is empty.
    Unknown,
}

impl Samples {
    pub(crate) fn add_text(&mut self, text: &str) {
        self.add(text.len() > 3, (text.len(), &text[..text.floor_char_boundary(80)]));
    }

    fn add(&mut self, is_telling: bool, value: impl std::hash::Hash) {
        self.0.insert((is_telling, BuildHasherDefault::<DefaultHasher>::default().hash_one(value)));
    }

    pub(crate) fn extend(&mut self, other: &Self) {
        self.0.extend(&other.0);
    }

    pub(crate) fn shared(&self, other: &Self) -> usize {
        self.0.intersection(&other.0).count()
    }

    pub(crate) fn overlap(&self, other: &Self) -> Overlap {
        let shared: Vec<_> = self.0.intersection(&other.0).collect();
        match self.0.len().min(other.0.len()) {
            0 => Overlap::Unknown,
            _ if shared.is_empty() => Overlap::Nothing,
            least if shared.len() * 2 < least => Overlap::Unknown,
            _ if shared.len() > 2 || shared.iter().any(|(is_telling, _)| *is_telling) => {
                Overlap::Telling
            }
            _ => Overlap::Common,
        }
    }
}

/// All that has been seen at one place in some replies.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Shape {
    #[serde(rename = "is")]
    pub(crate) kinds: BTreeSet<Kind>,
    /// Whether some object that could have had it did not.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) optional: bool,
    #[serde(rename = "has", skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) fields: BTreeMap<String, Shape>,
    #[serde(skip)]
    pub(crate) samples: Samples,
}

/// Whether a key could be the name of a field, and so is safe to keep.
pub(crate) fn is_name(key: &str) -> bool {
    let is_plain = |c: char| c.is_alphanumeric() || "_-:#$. ".contains(c);
    (1..=48).contains(&key.len())
        && key.strip_prefix('@').unwrap_or(key).chars().all(is_plain)
        && !key.starts_with(|c: char| c.is_ascii_digit())
        && key.bytes().filter(u8::is_ascii_digit).count() < 4
}

impl Shape {
    /// The shape of one value.
    pub fn of(value: &Value) -> Self {
        let mut shape = Self::default();
        shape.absorb(value, 0);
        shape
    }

    /// A shape that has these paths, of no known type.
    pub fn implied<'a>(paths: impl IntoIterator<Item = &'a [String]>) -> Self {
        let mut root = Self::default();
        for path in paths {
            path.iter().fold(&mut root, |shape, key| {
                let key = if key.parse::<usize>().is_ok() { ITEMS } else { key };
                shape.kinds.insert(if key == ITEMS { Kind::List } else { Kind::Object });
                shape.fields.entry(key.to_owned()).or_default()
            });
        }
        root
    }

    fn absorb(&mut self, value: &Value, depth: usize) {
        let was_known = !self.kinds.insert(Kind::of(value));
        match value {
            Value::Null => {}
            Value::Bool(truth) => self.samples.add(false, truth),
            Value::Number(number) => {
                let number = number.as_f64().unwrap_or_default();
                self.samples.add(number.abs() > 9.0 || number.fract() != 0.0, number.to_bits());
            }
            Value::String(text) => self.samples.add_text(text),
            _ if depth == MAX_DEPTH => {}
            Value::Array(items) => {
                for item in items.iter().take(SAMPLED) {
                    self.field(ITEMS, false).absorb(item, depth + 1);
                }
            }
            Value::Object(object) if object.len() > MAX_FIELDS => {
                for item in object.values().take(SAMPLED) {
                    self.field(ANY, false).absorb(item, depth + 1);
                }
            }
            Value::Object(object) => {
                for (key, item) in object {
                    let key = if is_name(key) { key } else { ANY };
                    self.field(key, was_known).absorb(item, depth + 1);
                }
                if self.fields.len() > object.len() {
                    let lacked =
                        self.fields.iter_mut().filter(|(key, _)| !object.contains_key(*key));
                    lacked.for_each(|(key, field)| field.optional |= key != ITEMS);
                }
            }
        }
    }

    fn field(&mut self, key: &str, optional: bool) -> &mut Self {
        if !self.fields.contains_key(key) {
            self.fields.insert(key.to_owned(), Self { optional, ..Self::default() });
        }
        self.fields.get_mut(key).expect("it was just added")
    }

    /// Adds what `other` has seen, and says whether that changed what would be stored.
    pub fn merge(&mut self, other: &Self) -> bool {
        let were_objects = [&*self, other].map(|shape| shape.kinds.contains(&Kind::Object));
        let mut has_changed =
            !self.kinds.is_superset(&other.kinds) || (other.optional && !self.optional);
        self.kinds.extend(&other.kinds);
        self.optional |= other.optional;
        self.samples.extend(&other.samples);
        for (key, own) in &mut self.fields {
            if were_objects[1] && key != ITEMS && !other.fields.contains_key(key) {
                has_changed |= !std::mem::replace(&mut own.optional, true);
            }
        }
        for (key, theirs) in &other.fields {
            has_changed |= self.field(key, were_objects[0] && key != ITEMS).merge(theirs);
        }
        has_changed
    }

    fn paths(&self) -> usize {
        1 + self.fields.values().map(Self::paths).sum::<usize>()
    }

    /// Whether it has too many paths to be kept or compared.
    pub fn is_oversized(&self) -> bool {
        self.paths() > MAX_PATHS
    }

    /// Its kinds but null.
    pub(crate) fn real_kinds(&self) -> impl Iterator<Item = Kind> {
        self.kinds.iter().copied().filter(|kind| *kind != Kind::Null)
    }

    /// Whether one is a list, an object or a plain value where the other never is.
    pub(crate) fn clashes(&self, other: &Self) -> bool {
        let is_shared = |own: Kind| other.real_kinds().any(|theirs| theirs.class() == own.class());
        [self, other].iter().all(|shape| shape.real_kinds().next().is_some())
            && !self.real_kinds().any(is_shared)
    }

    /// The names of its fields.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.fields.keys().map(String::as_str).filter(|key| ![ITEMS, ANY].contains(key))
    }

    pub(crate) fn at(&self, keys: &[String]) -> Option<&Self> {
        keys.iter().try_fold(self, |shape, key| shape.fields.get(key))
    }

    /// The values at any depth.
    pub(crate) fn all_samples(&self, into: &mut Samples) {
        into.extend(&self.samples);
        self.fields.values().for_each(|field| field.all_samples(into));
    }

    /// A made-up value of this shape.
    pub(crate) fn specimen(&self) -> Value {
        match self.real_kinds().next() {
            Some(Kind::Boolean) => json!(true),
            Some(Kind::Number) => json!(7),
            Some(Kind::Url) => json!("https://specimen.invalid/a/b"),
            Some(Kind::Date) => json!("2001-02-03T04:05:06Z"),
            Some(Kind::List) => self.fields.get(ITEMS).map(Self::specimen).into_iter().collect(),
            Some(Kind::Object) => {
                self.names().map(|name| (name, self.fields[name].specimen())).collect()
            }
            Some(Kind::Text | Kind::Null) | None => json!("7 specimens"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_stored_has_paths_and_types_and_no_value() {
        let reply = json!({ "rows": [{ "at": "2025-01-02", "by": null }, { "at": "x" }], "a@b.example": 1, "17": 2 });
        let rows = json!({ "is": ["object"], "has": {
            "at": { "is": ["text", "date"] }, "by": { "is": ["null"], "optional": true },
        } });
        assert_eq!(
            json!(Shape::of(&reply)),
            json!({ "is": ["object"], "has": {
                "*": { "is": ["number"] }, "rows": { "is": ["list"], "has": { "[]": rows } },
            } })
        );
    }

    #[test]
    fn merging_says_when_something_was_learned() {
        let mut shape = Shape::of(&json!([{ "a": 1, "b": 2 }]));
        let mut learns = |reply| shape.merge(&Shape::of(&reply));
        assert!(!learns(json!([{ "b": 3, "a": 4 }])) && !learns(json!([])));
        assert!(learns(json!([{ "a": 1 }])) && !learns(json!([{ "a": 1 }])));
        assert!(learns(json!([{ "a": null }])) && learns(json!([{ "a": 1, "c": 1 }])));
    }
}
