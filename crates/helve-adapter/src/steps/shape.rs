//! Steps that reshape the data.

use helve_core::{Code, Object, Result, json};
use helve_format::step::ToEntries;
use helve_format::template::{Condition, Template, Tree, path_keys};
use serde_json::Value;

use super::rows;
use crate::drift;
use crate::run::{Run, State};
use crate::scope::Scope;
use crate::value::Budget;

pub(super) fn select(run: &Run<'_>, path: &Template, state: &mut State) -> Result<()> {
    let path = Scope::new(run, state).text(path)?;
    state.data = take(&mut state.data, &path)?;
    Ok(())
}

/// Moves out the value at `path`. Null or nothing there is a miss, which says what was found.
pub(super) fn take(data: &mut Value, path: &str) -> Result<Value> {
    let keys = path_keys(path);
    let found = keys.iter().try_fold(&*data, |value, key| json::child(value, key));
    if found.and_then(Value::as_array).is_some_and(Vec::is_empty) {
        // A service may say that nothing matched in the words of an error, but not in a list of them.
        let has_errors = data["errors"].as_array().is_some_and(|all| !all.is_empty());
        drift::refuse_stand_in(data).or_else(|error| {
            if error.code == Code::ApiError && !has_errors { Ok(()) } else { Err(error) }
        })?;
    }
    let mut value = data;
    for (at, key) in keys.iter().enumerate() {
        let found = match json::child(value, key) {
            None => describe(value),
            Some(Value::Null) => format!("has null for `{key}`"),
            Some(_) => {
                value = match key.parse::<usize>() {
                    Ok(index) if value.is_array() => &mut value[index],
                    _ => &mut value[*key],
                };
                continue;
            }
        };
        let place =
            if at == 0 { "the data".to_owned() } else { format!("`{}`", keys[..at].join(".")) };
        drift::refuse_stand_in(value)?;
        let message = format!("nothing is at `{path}`: {place} {found}");
        return Err(drift::miss(message, [path], drift::keys(value)));
    }
    Ok(value.take())
}

fn describe(value: &Value) -> String {
    match value {
        Value::Object(object) if !object.is_empty() => {
            format!("has the keys {}", drift::listed(&drift::keys(value)))
        }
        Value::Array(items) => format!("is a list of {}", items.len()),
        other => format!("is {}", json::kind(other)),
    }
}

pub(super) async fn map(scope: Scope<'_>, fields: &[(String, Tree)]) -> Result<Value> {
    if scope.state.data.is_null() {
        return Ok(Value::Null);
    }
    drift::absence::check_map(scope, fields);
    let rows = rows(&scope.state.data);
    let (mut mapped, mut budget) = (Vec::with_capacity(rows.len()), Budget::ROWS);
    let key_bytes = fields.iter().map(|(key, _)| key.len()).sum();
    for (index, row) in rows.iter().enumerate() {
        let scope = scope.row(index, row);
        budget.spend(1, key_bytes)?;
        let mut object = Object::with_capacity(fields.len());
        for (key, tree) in fields {
            let value = if scope.run.is_strict() {
                scope.build(tree, 2, &mut budget)?.unwrap_or_default()
            } else {
                let text = scope.tree(tree)?.into_text();
                budget.spend(2, text.len())?;
                text.into()
            };
            object.insert(key.clone(), value);
        }
        mapped.push(Value::Object(object));
        scope.run.cx.checkpoint().await;
    }
    Ok(mapped.into())
}

pub(super) async fn filter(run: &Run<'_>, condition: &Condition, state: &mut State) -> Result<()> {
    let Some(rows) = state.data.as_array() else { return Ok(()) };
    let mut verdicts = judge(Scope::new(run, state), condition, rows).await?.into_iter();
    if !verdicts.as_slice().contains(&true) {
        drift::absence::check_filter(Scope::new(run, state), condition);
    }
    if let Some(rows) = state.data.as_array_mut() {
        rows.retain(|_| verdicts.next() == Some(true));
    }
    Ok(())
}

/// Whether `condition` holds, for each row.
pub(super) async fn judge<'a>(
    scope: Scope<'a>,
    condition: &'a Condition,
    rows: &'a [Value],
) -> Result<Vec<bool>> {
    let mut verdicts = Vec::with_capacity(rows.len());
    for (index, row) in rows.iter().enumerate() {
        verdicts.push(scope.row(index, row).holds(condition)?);
        scope.run.cx.checkpoint().await;
    }
    Ok(verdicts)
}

pub(super) fn limit(run: &Run<'_>, count: &Template, state: &mut State) -> Result<()> {
    let default = if run.is_strict() { run.limit } else { 20 };
    let count = Scope::new(run, state).count(count, default)?;
    if let Some(rows) = state.data.as_array_mut() {
        rows.truncate(usize::try_from(count).unwrap_or(usize::MAX));
    }
    Ok(())
}

pub(super) fn to_entries(step: &ToEntries, state: &mut State) -> Result<()> {
    let entry = |(key, value)| {
        Value::from_iter([
            (step.key_name.clone(), Value::String(key)),
            (step.value_name.clone(), value),
        ])
    };
    state.data = match state.data.take() {
        Value::Object(object) => object.into_iter().map(entry).collect(),
        list @ Value::Array(_) => list,
        _ => Value::Array(Vec::new()),
    };
    Ok(())
}
