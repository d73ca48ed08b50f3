//! Fields that a step reads and no row has. A null is there, and so is an empty list.

use helve_core::Position;
use helve_core::json::{self, rows};
use helve_format::template::{Condition, Expression, Head, Name, Tree, allows_absence, chains};
use serde_json::Value;

use super::{Finding, keys, listed, quoted};
use crate::scope::Scope;

/// The value in which a key was looked for in vain, unless the path leads somewhere.
fn dead_end<'a>(row: &'a Value, path: &[&str]) -> Option<&'a Value> {
    let mut value = row;
    for key in path {
        value = match (json::child(value, key), value) {
            (Some(child), _) => child,
            (None, Value::Null) => return None,
            (None, Value::Array(_) | Value::String(_))
                if *key == "length" || key.parse::<usize>().is_ok() =>
            {
                return None;
            }
            (None, _) => return Some(value),
        };
    }
    None
}

/// The paths that an expression follows from `item`. An empty one is the row itself.
fn paths(expression: &Expression) -> Vec<Vec<&str>> {
    match &expression.head {
        Head::Path(Name::Item, keys) => vec![keys.iter().map(String::as_str).collect()],
        Head::Script(script) => (chains(&script.code).into_iter())
            .filter(|chain| chain.root == "item")
            .map(|chain| chain.links.iter().map(|link| link.key).collect())
            .collect(),
        Head::Path(..) | Head::Literal(_) => Vec::new(),
    }
}

struct Absent<'a> {
    path: String,
    at: Position,
    parent: &'a Value,
    is_allowed: bool,
}

/// Notes what the rows lack that a `map` reads.
pub(crate) fn check_map(scope: Scope<'_>, fields: &[(String, Tree)]) {
    let holes: Vec<_> = fields.iter().flat_map(|(_, tree)| tree.holes()).collect();
    check(scope, &holes, true);
}

/// Notes what the rows lack that a `filter` compares, once it has let none of them through.
pub(crate) fn check_filter(scope: Scope<'_>, condition: &Condition) {
    if let Condition::Expression(test) = condition
        && test.source.contains(['=', '<', '>', '('])
    {
        check(scope, &[test], false);
    }
}

fn check(scope: Scope<'_>, holes: &[&Expression], makes_rows: bool) {
    let (data, mut absent, mut has_any) = (&scope.state.data, Vec::<Absent<'_>>::new(), false);
    for hole in holes {
        let paths = paths(hole);
        // The row itself may be anything, such as the parameter of a function.
        let is_allowed = allows_absence(&hole.source) || paths.iter().any(Vec::is_empty);
        for path in paths {
            let mut ends = rows(data).iter().map(|row| dead_end(row, &path));
            match ends.next().flatten().filter(|_| ends.all(|end| end.is_some())) {
                Some(parent) => {
                    absent.push(Absent { path: path.join("."), at: hole.at, parent, is_allowed })
                }
                None => has_any = true,
            }
        }
    }
    // `item.rows ?? []`, of a whole reply, is how a true empty list is read.
    let may_be_empty = !data.is_array()
        && absent.iter().all(|it| it.is_allowed)
        && (holes.len() == 1 || holes.iter().any(|hole| hole.source.contains("[]")));
    let is_total = makes_rows && !has_any && !absent.is_empty() && !may_be_empty;
    let note = |group: &[Absent<'_>]| {
        let mut expected: Vec<_> = group.iter().map(|it| it.path.clone()).collect();
        expected.dedup();
        let present = keys(if is_total { data } else { group[0].parent });
        let message = format!(
            "no row has {}; the keys there are {}",
            quoted(&expected, " or "),
            listed(&present)
        );
        let (at, step) = (Some(group[0].at), Some(scope.run.top_step()));
        let finding = Finding { at, step, message, expected, present, candidates: Vec::new() };
        scope.run.feed.note_absence(finding, is_total);
    };
    if is_total {
        if let Err(error) = super::refuse_stand_in(data) {
            scope.run.feed.note_blanks(error.at(absent[0].at));
        }
        note(&absent);
    } else {
        absent.retain(|it| !it.is_allowed);
        absent.chunk_by(|a, b| a.at == b.at).for_each(note);
    }
}
