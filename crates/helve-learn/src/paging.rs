//! How an endpoint reaches its next page: by what was seen to happen, or else by the names
//! of its parameters and fields.

use helve_core::json::word;
use helve_drift::names::words;
use serde_json::Value;

use crate::endpoint::{Endpoint, Reading};
use crate::rows::{self, Layout, Place};
use crate::slots::{Slot, Values, is_one_of};
use crate::yaml::Yaml;

pub(crate) const PAGES: &[&str] =
    &["currentpage", "p", "page", "pageindex", "pageno", "pagenum", "pagenumber"];
pub(crate) const OFFSETS: &[&str] =
    &["from", "offset", "pageoffset", "skip", "start", "startat", "startindex"];
pub(crate) const ENDS: &[&str] = &["end", "endindex", "stop", "to"];
const CURSORS: &[&str] = &[
    "after",
    "continuation",
    "cursor",
    "next",
    "nextcursor",
    "nextpagetoken",
    "pagetoken",
    "startcursor",
];

/// Words in the name of a parameter that gives the last row of the page before.
const KEYSETS: &[&str] = &["after", "before", "cursor", "last", "max", "since"];
const NEXTS: &[&str] = &[
    "after",
    "continuation",
    "cursor",
    "endcursor",
    "next",
    "nextcursor",
    "nextpagetoken",
    "nexttoken",
];
const MORE: &[&str] = &["hasmore", "hasnext", "hasnextpage"];

/// The `paginate` option of a fetch.
#[derive(Debug)]
pub(crate) struct Paging {
    /// Its scheme.
    pub(crate) by: &'static str,
    keys: Vec<(&'static str, Yaml)>,
    /// The parameters that only say which page is wanted.
    pub(crate) slots: Vec<Slot>,
}

/// The path of the first value in any reply that `fits`, given its last key.
fn path_of(endpoint: &Endpoint<'_>, fits: impl Fn(usize, &str, &Value) -> bool) -> Option<String> {
    let mut found = None;
    for (at, sample) in endpoint.samples.iter().enumerate() {
        rows::walk(sample.json(), &mut Vec::new(), &mut |path, value| {
            let named = path[path.len().saturating_sub(2)..].join(" ");
            if found.is_none() && !value.is_object() && !value.is_array() && fits(at, &named, value)
            {
                found = Some(path.join("."));
            }
        });
    }
    found
}

fn last(named: &str) -> &str {
    named.rsplit(' ').next().unwrap_or(named)
}

/// A parameter whose value an earlier reply gave, and where it gave that.
fn cursor(endpoint: &Endpoint<'_>, all: &[Values]) -> Option<(Slot, String)> {
    let seen = all
        .iter()
        .filter(|it| {
            it.varies() && !is_one_of(PAGES, it.slot.name()) && !is_one_of(OFFSETS, it.slot.name())
        })
        .find_map(|it| {
            let is_source = |at: usize, named: &str, value: &Value| {
                let is_it = |other: &Option<Value>| {
                    other.as_ref().is_some_and(|other| word(other) == word(value))
                };
                let is_named = words(named).iter().any(|word| {
                    ["after", "continuation", "cursor", "next", "token"].contains(&&**word)
                });
                is_named
                    && !word(value).is_empty()
                    && !is_it(&it.values[at])
                    && it.values[at + 1..].iter().any(is_it)
            };
            Some((it.slot.clone(), path_of(endpoint, is_source)?))
        });
    seen.or_else(|| {
        let named = all.iter().find(|it| is_one_of(CURSORS, it.slot.name()))?;
        let is_next = |_, named: &str, value: &Value| {
            is_one_of(NEXTS, last(named)) && !word(value).contains('/')
        };
        Some((named.slot.clone(), path_of(endpoint, is_next)?))
    })
}

/// The path of the next page's address. Empty if a `Link` header has that.
fn link(endpoint: &Endpoint<'_>) -> Option<String> {
    let is_next = |named: &str| words(named).iter().any(|word| word == "next");
    let given = |_, named: &str, value: &Value| {
        is_next(named)
            && value.as_str().is_some_and(|it| it.starts_with(['/', '?']) || it.starts_with("http"))
    };
    let promised = |_, named: &str, value: &Value| {
        is_next(named)
            && value.is_null()
            && words(named).iter().any(|word| ["href", "link", "links", "url"].contains(&&**word))
    };
    let has_header = endpoint.samples.iter().any(|it| {
        it.link.as_deref().is_some_and(|link| link.contains("\"next\"") || link.contains("=next"))
    });
    (endpoint.model.method == "GET").then_some(())?;
    path_of(endpoint, given)
        .or(has_header.then(String::new))
        .or_else(|| path_of(endpoint, promised))
}

/// A parameter whose value the last row of an earlier reply had, and where it had that.
fn keyset(endpoint: &Endpoint<'_>, place: &Place, all: &[Values]) -> Option<(Slot, String)> {
    let is_named = |it: &&Values| {
        it.varies() && words(it.slot.name()).iter().any(|word| KEYSETS.contains(&&**word))
    };
    let list = |at: usize| rows::at(endpoint.samples[at].json(), &place.path)?.as_array();
    let source = |it: &Values, at: usize| {
        let (given, mut earlier) =
            (word(it.values[at].as_ref()?), (0..at).filter_map(|at| list(at)?.last()?.as_object()));
        let (key, value) =
            earlier.find_map(|row| row.iter().find(|(_, value)| word(value) == given))?;
        // A page that starts with that row again would repeat it.
        let is_past = list(at)?.iter().all(|row| row[key] != *value);
        let path = place.path.iter().map(String::as_str).chain(["-1", key]);
        (is_past && !given.is_empty() && rows::is_path_key(key))
            .then(|| path.collect::<Vec<_>>().join("."))
    };
    let found =
        |it: &Values| Some((it.slot.clone(), (1..it.values.len()).find_map(|at| source(it, at))?));
    all.iter().filter(is_named).find_map(found)
}

/// The least of a parameter's values, if all are small numbers.
fn least(it: &Values) -> Option<u64> {
    let numbers = it.values.iter().flatten().map(|value| word(value).parse().ok());
    numbers
        .collect::<Option<Vec<_>>>()?
        .into_iter()
        .min()
        .filter(|least| *least < 1000 || it.slot.name().contains("offset"))
}

/// Whether a request without the parameter at `which` gave other rows than the same with 1.
fn counts_from_zero(
    endpoint: &Endpoint<'_>,
    place: &Place,
    all: &[Values],
    which: &Values,
) -> bool {
    let with = |value: Option<&'static str>| {
        let is_it = move |at: &usize| which.values[*at].as_ref().map(word).as_deref() == value;
        (0..which.values.len()).filter(is_it)
    };
    let others = || all.iter().filter(|it| it.slot != which.slot && !it.is_stamp());
    let first = |at: usize| place.records(endpoint.samples[at].json()).into_iter().next();
    with(None).any(|a| {
        with(Some("1"))
            .any(|b| others().all(|it| it.values[a] == it.values[b]) && first(a) != first(b))
    })
}

/// A parameter that counts pages or rows, and the first that there is.
fn counter(
    endpoint: &Endpoint<'_>,
    place: &Place,
    all: &[Values],
) -> Option<(Slot, &'static str, u64)> {
    let size = endpoint.samples.iter().map(|it| place.records(it.json()).len() as u64).max()?;
    all.iter().find_map(|it| {
        let least = least(it)?;
        if it.is(PAGES) {
            let start = least.min(u64::from(!counts_from_zero(endpoint, place, all, it)));
            return Some((it.slot.clone(), "page", start));
        }
        // A `from` or a `start` that never is the first is more likely a price or a year.
        let is_first = least == 0 || (least == 1 && it.varies()) || it.values.contains(&None);
        let start = u64::from(size > 1 && least % size == 1);
        (it.is(OFFSETS) && (is_first || it.slot.name().contains("offset")))
            .then(|| (it.slot.clone(), "offset", start))
    })
}

/// Whether rows are asked for from a first to a last, which `paginate` cannot move together.
pub(crate) fn is_ranged(all: &[Values]) -> bool {
    let of = |names| all.iter().filter(|it| it.is(names)).find_map(least);
    of(OFFSETS).is_some_and(|first| first <= 1) && of(ENDS).is_some()
}

impl Paging {
    pub(crate) fn of(endpoint: &Endpoint<'_>, all: &[Values]) -> Option<Self> {
        let Reading::Json(place) = &endpoint.reading else { return None };
        matches!(place.layout, Layout::Objects | Layout::Table(_)).then_some(())?;
        let can_turn = |slot: &Slot| matches!(slot, Slot::Query(_) | Slot::Json(_));
        let (cursor, counter) = (
            cursor(endpoint, all)
                .or_else(|| keyset(endpoint, place, all))
                .filter(|it| can_turn(&it.0)),
            counter(endpoint, place, all).filter(|it| can_turn(&it.0)),
        );
        let (by, slot, next, start) = match (&cursor, link(endpoint), &counter) {
            (Some((slot, next)), ..) => ("cursor", Some(slot), next.clone(), None),
            (_, Some(next), _) => ("link", None, next, None),
            (.., Some((slot, by, start))) => (
                *by,
                Some(slot),
                String::new(),
                Some(*start).filter(|it| *it != u64::from(*by == "page")),
            ),
            _ => return None,
        };
        let stated = |key, text: String| (!text.is_empty()).then(|| (key, Yaml::text(text)));
        let more =
            path_of(endpoint, |_, named, value| is_one_of(MORE, last(named)) && value.is_boolean());
        let keys = [
            stated("by", by.to_owned()),
            stated("rows", place.path.join(".")),
            if let Layout::Table(header) = &place.layout {
                stated("columns", header.join("."))
            } else {
                None
            },
            slot.and_then(|slot| stated("param", slot.path())),
            slot.filter(|slot| matches!(slot, Slot::Json(_)))
                .and_then(|_| stated("in", "body".to_owned())),
            stated("next", next),
            start.map(|start| ("start", Yaml::value(start))),
            more.and_then(|path| stated("has_more", path)),
        ];
        let slots = cursor
            .iter()
            .map(|it| it.0.clone())
            .chain(counter.iter().map(|it| it.0.clone()))
            .collect();
        Some(Self { by, keys: keys.into_iter().flatten().collect(), slots })
    }

    pub(crate) fn to_yaml(&self) -> Yaml {
        Yaml::map(self.keys.iter().cloned()).inline()
    }
}
