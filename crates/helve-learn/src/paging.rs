//! How an endpoint reaches its next page: by what was seen to happen, or else by the names
//! of its parameters and fields.

use helve_core::json::word;
use helve_drift::names::words;
use serde_json::Value;

use crate::endpoint::{Endpoint, Reading};
use crate::request::{Slot, Values};
use crate::rows::{self, Layout};
use crate::yaml::Yaml;

const PAGES: &[&str] =
    &["currentpage", "p", "page", "pageindex", "pageno", "pagenum", "pagenumber"];
const OFFSETS: &[&str] =
    &["from", "offset", "pageoffset", "skip", "start", "startat", "startindex"];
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
    keys: Vec<(&'static str, Yaml)>,
    /// The parameters that only say which page is wanted.
    pub(crate) slots: Vec<Slot>,
}

fn is_one_of(names: &[&str], name: &str) -> bool {
    names.contains(&words(name).concat().as_str())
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

/// A parameter that counts pages or rows, and the first that there is.
fn counter(all: &[Values]) -> Option<(Slot, &'static str, u64)> {
    all.iter().find_map(|it| {
        let numbers: Vec<u64> = it
            .values
            .iter()
            .flatten()
            .map(|value| word(value).parse().ok())
            .collect::<Option<_>>()?;
        let (least, name) = (*numbers.iter().min()?, it.slot.name());
        // A `from` or a `start` that never is 0 is more likely a year or a time.
        let is_offset = is_one_of(OFFSETS, name)
            && (least == 0
                || (it.values.contains(&None) && least < 1000)
                || name.contains("offset"));
        match is_one_of(PAGES, name) && least < 1000 {
            true => Some((it.slot.clone(), "page", least.min(1))),
            false => is_offset.then(|| (it.slot.clone(), "offset", 0)),
        }
    })
}

impl Paging {
    pub(crate) fn of(endpoint: &Endpoint<'_>, all: &[Values]) -> Option<Self> {
        let Reading::Json(place) = &endpoint.reading else { return None };
        endpoint.is_list().then_some(())?;
        let can_turn = |slot: &Slot| matches!(slot, Slot::Query(_) | Slot::Json(_));
        let (cursor, counter) = (
            cursor(endpoint, all).filter(|it| can_turn(&it.0)),
            counter(all).filter(|it| can_turn(&it.0)),
        );
        let (by, slot, next, start) = match (&cursor, link(endpoint), &counter) {
            (Some((slot, next)), ..) => ("cursor", Some(slot), next.clone(), None),
            (_, Some(next), _) => ("link", None, next, None),
            (.., Some((slot, by, start))) => (
                *by,
                Some(slot),
                String::new(),
                Some(*start).filter(|it| *it == 0 && *by == "page"),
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
        Some(Self { keys: keys.into_iter().flatten().collect(), slots })
    }

    pub(crate) fn to_yaml(&self) -> Yaml {
        Yaml::map(self.keys.iter().cloned()).inline()
    }

    /// Its `by`.
    pub(crate) fn scheme(&self) -> String {
        self.keys[0].1.clone().into_file(&[]).trim().to_owned()
    }
}
