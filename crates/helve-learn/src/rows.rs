//! Where the records are in a JSON reply, and which of their fields make columns.

use helve_core::Object;
use helve_core::json::rows;
use helve_drift::names::{is_wrapper, words};
use helve_exec::is_secret_name;
use serde_json::{Value, json};

use crate::yaml::{Yaml, hole, member};

const MAX_DEPTH: usize = 6;
const MAX_FIELDS: usize = 30;
const SHOWN_COLUMNS: usize = 7;

/// How many rows are looked at.
const SAMPLED: usize = 200;

/// Names of lists that are the point of a reply, and of those that never are.
const CENTRAL: &[&str] = &[
    "data", "docs", "edges", "entries", "hits", "items", "list", "nodes", "records", "results",
    "rows",
];
const MARGINAL: &[&str] = &[
    "ads",
    "breadcrumbs",
    "columns",
    "errors",
    "facets",
    "filters",
    "links",
    "suggested",
    "suggestions",
    "warnings",
];

/// Columns that say most about a row, the most first.
const TELLING: &[&str] =
    &["id", "title", "name", "url", "author", "status", "price", "date", "description"];

/// Where a reply's records are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub(crate) path: Vec<String>,
    pub(crate) layout: Layout,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    /// A list of objects.
    Objects,
    /// A list of lists, and the path of the names of their columns.
    Table(Vec<String>),
    /// An object of objects, each under its id.
    Keyed,
    /// One object.
    Single,
}

pub(crate) fn at<'a>(value: &'a Value, path: &[String]) -> Option<&'a Value> {
    path.iter().try_fold(value, |value, key| helve_core::json::child(value, key))
}

/// Whether a key can be written in the path of a `select`.
pub(crate) fn is_path_key(key: &str) -> bool {
    !key.is_empty() && key.trim() == key && !key.contains(['.', '[', ']', '{'])
}

/// Calls `visit` on each value that a path reaches without entering a list.
pub(crate) fn walk<'a>(
    value: &'a Value,
    path: &mut Vec<String>,
    visit: &mut dyn FnMut(&[String], &'a Value),
) {
    visit(path, value);
    let fields = value.as_object().into_iter().flatten();
    for (key, item) in fields.filter(|(key, _)| is_path_key(key)) {
        if path.len() < MAX_DEPTH {
            path.push(key.clone());
            walk(item, path, visit);
            path.pop();
        }
    }
}

fn leaves(value: &Value) -> usize {
    match value {
        Value::Object(object) => {
            object.values().map(|it| if it.is_object() { leaves(it) } else { 1 }).sum()
        }
        _ => 0,
    }
}

/// The list beside `path` that names the `width` columns of its rows.
fn header(reply: &Value, path: &[String], width: usize) -> Option<Vec<String>> {
    let (_, parent) = path.split_last()?;
    let is_header = |(key, names): &(&String, &Value)| {
        ["columns", "fields", "header", "headers"].contains(&key.as_str())
            && names
                .as_array()
                .is_some_and(|all| all.len() == width && all.iter().all(Value::is_string))
    };
    let (key, _) = at(reply, parent)?.as_object()?.iter().find(is_header)?;
    Some([parent, std::slice::from_ref(key)].concat())
}

/// The width of the records that an object holds under their ids, if it is such a one.
fn keyed_width(object: &Object) -> Option<usize> {
    let first = object.values().next()?.as_object()?;
    let is_alike = |(key, row): (&String, &Value)| {
        (object.len() >= 8 || key.contains(|c: char| c.is_ascii_digit()))
            && row.as_object().is_some_and(|row| {
                first.keys().filter(|key| row.contains_key(*key)).count() * 2 > first.len()
            })
    };
    (object.len() > 1 && first.len() > 1 && object.iter().take(SAMPLED).all(is_alike))
        .then_some(first.len())
}

/// The lists of records in a reply, the likeliest first, and whether its main list is empty.
pub(crate) fn lists(reply: &Value) -> (Vec<Place>, bool) {
    let (mut all, mut is_empty) = (Vec::new(), false);
    let mut consider = |mut prefix: Vec<String>, root: &Value| {
        walk(root, &mut prefix, &mut |path, value| {
            let name = path.last().map(|key| words(key)).unwrap_or_default();
            let is = |names: &[&str]| name.iter().any(|word| names.contains(&word.as_str()));
            let is_central = path.is_empty() || is(CENTRAL);
            let found = match value {
                _ if is(MARGINAL) => None,
                Value::Object(object) => {
                    keyed_width(object).map(|width| (Layout::Keyed, object.len(), width))
                }
                Value::Array(items) => {
                    is_empty |= items.is_empty() && is_central;
                    items.first().and_then(|row| match row {
                        Value::Array(row) => Some((
                            Layout::Table(header(reply, path, row.len())?),
                            items.len(),
                            row.len(),
                        )),
                        _ => items
                            .iter()
                            .take(SAMPLED)
                            .all(Value::is_object)
                            .then(|| (Layout::Objects, items.len(), leaves(row))),
                    })
                }
                _ => None,
            };
            if let Some((layout, count, width @ 1..)) = found {
                let score = count.min(20) * width.min(12) * if is_central { 8 } else { 1 };
                all.push((score, Place { path: path.to_vec(), layout }));
            }
        });
    };
    consider(Vec::new(), reply);
    // A batch of searches, each with its own hits.
    if let Some(first) = reply.pointer("/results/0").filter(|first| first["hits"].is_array()) {
        consider(vec!["results".to_owned(), "0".to_owned()], first);
    }
    all.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
    (all.into_iter().map(|(_, place)| place).collect(), is_empty)
}

/// The likeliest place of a reply's records, unless it has none just now.
pub(crate) fn find(reply: &Value) -> Option<Place> {
    let (all, is_empty) = lists(reply);
    let mut path = Vec::new();
    while let Some(object) = at(reply, &path).and_then(Value::as_object) {
        let mut inner = object.iter().filter(|(key, it)| it.is_object() && is_path_key(key));
        let wraps =
            |(key, _): &(&String, _)| object.len() == 1 || (is_wrapper(key) && object.len() <= 4);
        let Some((key, _)) = inner.find(wraps) else { break };
        path.push(key.clone());
    }
    // A thing with a name of its own is the record, and its lists are parts of it.
    let record = at(reply, &path).and_then(Value::as_object);
    let is_thing = record.is_some_and(|it| {
        it.len() > 1
            && ["id", "name", "title", "slug", "login"]
                .iter()
                .any(|key| it.get(*key).is_some_and(|it| !it.is_null()))
    });
    let is_central = |place: &Place| {
        place.path.last().is_none_or(|key| CENTRAL.contains(&key.to_lowercase().as_str()))
    };
    match all.into_iter().next() {
        Some(place) if !is_thing || is_central(&place) => Some(place),
        _ => {
            let has_empty_list = record
                .is_some_and(|it| it.values().any(|it| it.as_array().is_some_and(Vec::is_empty)));
            let is_record = is_thing
                || (!is_empty
                    && !has_empty_list
                    && record.is_some_and(|it| it.len() > 3 && !it.contains_key("error")));
            is_record.then_some(Place { path, layout: Layout::Single })
        }
    }
}

impl Place {
    /// A reply's records, as objects.
    pub(crate) fn records(&self, reply: &Value) -> Vec<Value> {
        if self.layout == Layout::Keyed {
            let all = at(reply, &self.path).and_then(Value::as_object).into_iter().flatten();
            return all
                .take(SAMPLED)
                .map(|(key, row)| json!({ "key": key, "data": row }))
                .collect();
        }
        let found = at(reply, &self.path).filter(|it| !it.is_null()).map(rows).unwrap_or_default();
        let record = |row: &Value| match &self.layout {
            Layout::Table(header) => {
                let names = at(reply, header)
                    .map(rows)
                    .unwrap_or_default()
                    .iter()
                    .filter_map(Value::as_str);
                names.zip(rows(row).iter().cloned()).collect()
            }
            _ => row.clone(),
        };
        found.iter().take(SAMPLED).map(record).collect()
    }
}

/// One field of a row.
#[derive(Debug)]
pub(crate) struct Column {
    pub(crate) name: String,
    keys: Vec<String>,
    /// For a list of objects, the field that stands for each.
    each: Option<String>,
}

/// A name made of plain words, which none of `taken` is.
pub(crate) fn fresh_name(text: &str, fallback: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let name = words(text).into_iter().take(5).collect::<Vec<_>>().join("_");
    let name = if name.starts_with(char::is_alphabetic) && name.len() <= 60 {
        name
    } else {
        fallback.to_owned()
    };
    let numbered = (2..).map(|number| format!("{name}_{number}"));
    [name.clone()].into_iter().chain(numbered).find(|name| !is_taken(name)).unwrap_or(name)
}

fn gather(value: &Value, keys: &mut Vec<String>, depth: usize, all: &mut Vec<Column>) {
    for (key, item) in value.as_object().into_iter().flatten() {
        if is_secret_name(key)
            || key == "__typename"
            || (key.starts_with('_') && item.is_object() && key != "_source")
        {
            continue;
        }
        keys.push(key.clone());
        let first = item.as_array().and_then(|items| items.first());
        let each = ["name", "title", "label", "id"]
            .into_iter()
            .find(|key| first.is_some_and(|it| it.get(key).is_some()));
        if item.is_object() {
            all.retain(|known| known.keys != *keys);
            let depth = depth + usize::from(!is_wrapper(key));
            if depth < 2 && keys.len() < MAX_DEPTH {
                gather(item, keys, depth, all);
            }
        } else if let Some(known) = all.iter_mut().find(|known| known.keys.starts_with(keys)) {
            known.each = known.each.take().or(each.map(str::to_owned));
        } else if all.len() < 10 * MAX_FIELDS
            && (each.is_some() || first.is_none_or(|it| !it.is_object()))
        {
            all.push(Column {
                name: String::new(),
                keys: keys.clone(),
                each: each.map(str::to_owned),
            });
        }
        keys.pop();
    }
}

/// How much a column of this name says about a row. The least says most.
fn rank(name: &str) -> usize {
    TELLING
        .iter()
        .position(|telling| *telling == name)
        .unwrap_or(TELLING.len() + name.matches('_').count())
}

/// The plain values of `records`, down to those of their objects.
pub(crate) fn columns(records: &[Value]) -> Vec<Column> {
    let mut all = Vec::new();
    records.iter().for_each(|record| gather(record, &mut Vec::new(), 0, &mut all));
    for at in 0..all.len() {
        let keys = &all[at].keys;
        let own =
            keys.iter().enumerate().filter(|(at, key)| at + 1 == keys.len() || !is_wrapper(key));
        let text = own.map(|(_, key)| key.as_str()).collect::<Vec<_>>().join(" ");
        all[at].name =
            fresh_name(&text, "field", |name| all.iter().any(|other| other.name == name));
    }
    let mut by_worth: Vec<_> = all
        .iter()
        .map(|it| (rank(&it.name) >= TELLING.len(), it.keys.len(), it.name.clone()))
        .collect();
    by_worth.sort_by_key(|(is_plain, depth, _)| (*is_plain, *depth));
    by_worth.truncate(MAX_FIELDS);
    all.retain(|it| by_worth.iter().any(|(.., name)| *name == it.name));
    all
}

impl Column {
    fn expression(&self, records: &[Value]) -> String {
        let link = |(depth, key): (usize, &String)| {
            let is_lacking = |record: &Value| {
                at(record, &self.keys[..depth]).is_none_or(|it| it.get(key).is_none())
            };
            member(key, records.iter().any(is_lacking))
        };
        let path: String = self.keys.iter().enumerate().map(link).collect();
        match &self.each {
            Some(key) => format!("item{path}?.map(one => one{})", member(key, false)),
            None => format!("item{path}"),
        }
    }
}

/// The `map` step of `columns`.
pub(crate) fn map_step(columns: &[Column], records: &[Value]) -> Yaml {
    let fields =
        columns.iter().map(|it| (it.name.as_str(), Yaml::text(hole(&it.expression(records)))));
    Yaml::map([("map", Yaml::map(fields))])
}

/// The few of `names` that a table shows, in their order.
pub(crate) fn shown(names: &[String]) -> Vec<&String> {
    let mut best: Vec<_> = names.iter().collect();
    best.sort_by_key(|name| rank(name));
    best.truncate(SHOWN_COLUMNS);
    names.iter().filter(|name| best.contains(name)).collect()
}

/// The column that names a row, if every record has it.
pub(crate) fn required(columns: &[Column], records: &[Value]) -> Option<String> {
    let is_full = |it: &&Column| {
        records
            .iter()
            .all(|record| at(record, &it.keys).is_some_and(|it| !it.is_null() && it != ""))
    };
    let best = columns.iter().filter(is_full).min_by_key(|it| rank(&it.name));
    best.filter(|it| rank(&it.name) < 3).map(|it| it.name.clone())
}
