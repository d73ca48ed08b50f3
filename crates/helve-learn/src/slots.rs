//! The places in a request that hold values, and what an endpoint's requests had in each.

use helve_core::json::word;
use helve_drift::names::words;
use serde_json::Value;

use crate::har::{Body, Exchange};

pub(crate) const MAX_SLOTS: usize = 200;

pub(crate) const SEARCHES: &[&str] = &[
    "k",
    "keyword",
    "keywords",
    "kw",
    "q",
    "query",
    "s",
    "search",
    "searchquery",
    "searchterm",
    "searchtext",
    "sql",
    "term",
    "text",
    "wd",
];
pub(crate) const SIZES: &[&str] = &[
    "count",
    "first",
    "hitsperpage",
    "limit",
    "max",
    "maxresults",
    "n",
    "num",
    "pagesize",
    "perpage",
    "rows",
    "size",
    "take",
];

/// Names of what is sent only to get past a cache.
const STAMPS: &[&str] = &["", "cachebust", "cb", "nocache", "rand", "rnd", "t", "timestamp", "ts"];

pub(crate) fn is_one_of(names: &[&str], name: &str) -> bool {
    names.contains(&words(name).concat().as_str())
}

/// A place in a request that holds a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    Query(String),
    Form(String),
    /// A path in a JSON body.
    Json(Vec<String>),
}

impl Slot {
    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Query(name) | Self::Form(name) => name,
            Self::Json(path) => path.last().map_or("", String::as_str),
        }
    }

    pub(crate) fn path(&self) -> String {
        if let Self::Json(path) = self { path.join(".") } else { self.name().to_owned() }
    }
}

/// Each value of a request. A parameter that is repeated gives a list.
pub(crate) fn slots(exchange: &Exchange) -> Vec<(Slot, Value)> {
    fn leaves(value: &Value, path: &mut Vec<String>, all: &mut Vec<(Slot, Value)>) {
        let inner: Vec<(String, &Value)> = match value {
            Value::Object(fields) if !fields.is_empty() => {
                fields.iter().map(|(key, it)| (key.clone(), it)).collect()
            }
            Value::Array(items) if items.iter().any(Value::is_object) => {
                items.iter().enumerate().map(|(at, it)| (at.to_string(), it)).collect()
            }
            _ => return all.push((Slot::Json(path.clone()), value.clone())),
        };
        for (key, item) in inner {
            path.push(key);
            leaves(item, path, all);
            path.pop();
        }
    }

    let query = exchange
        .url
        .query_pairs()
        .map(|(name, value)| (Slot::Query(name.into()), value.into_owned()));
    let form = if let Body::Form(pairs) = &exchange.body { pairs.as_slice() } else { &[] };
    let mut all: Vec<(Slot, Value)> = Vec::new();
    for (slot, value) in query
        .chain(form.iter().map(|(name, value)| (Slot::Form(name.clone()), value.clone())))
        .take(10 * MAX_SLOTS)
    {
        match all.iter_mut().find(|(known, _)| *known == slot) {
            Some((_, Value::Array(values))) => values.push(value.into()),
            Some((_, first)) => *first = Value::Array(vec![first.take(), value.into()]),
            None => all.push((slot, value.into())),
        }
    }
    // The body itself is no slot, even when it is empty.
    if let Body::Json(body) = &exchange.body
        && body.as_object().is_some_and(|fields| !fields.is_empty())
    {
        leaves(body, &mut Vec::new(), &mut all);
    }
    all
}

/// What each request of an endpoint had in one slot.
#[derive(Debug)]
pub(crate) struct Values {
    pub(crate) slot: Slot,
    pub(crate) values: Vec<Option<Value>>,
}

impl Values {
    pub(crate) fn of(samples: &[&Exchange]) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        for (at, sample) in samples.iter().enumerate() {
            for (slot, value) in slots(sample) {
                if all.len() <= MAX_SLOTS && all.iter().all(|it| it.slot != slot) {
                    all.push(Self { slot: slot.clone(), values: vec![None; samples.len()] });
                }
                all.iter_mut()
                    .filter(|it| it.slot == slot)
                    .for_each(|it| it.values[at] = Some(value.clone()));
            }
        }
        all
    }

    pub(crate) fn varies(&self) -> bool {
        self.values.iter().any(|value| *value != self.values[0])
    }

    pub(crate) fn given(&self) -> impl Iterator<Item = &Value> {
        self.values.iter().flatten().filter(|value| !value.is_null())
    }

    pub(crate) fn is(&self, names: &[&str]) -> bool {
        is_one_of(names, self.slot.name())
    }

    pub(crate) fn is_stamp(&self) -> bool {
        let is_time = |value: &Value| {
            word(value).parse::<f64>().is_ok_and(|it| it > 1e9 || it.fract() != 0.0)
        };
        self.is(STAMPS) && self.given().next().is_some() && self.given().all(is_time)
    }

    /// The argument's type. Text in a query stays text, since `007` is not 7.
    pub(crate) fn ty(&self) -> &'static str {
        let all = |is: fn(&Value) -> bool| self.given().next().is_some() && self.given().all(is);
        match () {
            () if all(Value::is_i64) => "int",
            () if all(Value::is_number) => "float",
            () if all(Value::is_boolean) => "bool",
            () if self.given().all(Value::is_string) => "str",
            () if !matches!(self.slot, Slot::Json(_)) => "str[]",
            () => "json",
        }
    }
}
