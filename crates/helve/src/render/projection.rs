//! `--pluck0`, `--pluck`, `--select` and `--fields`, of which the first given in
//! that order is used, and `--fail-empty`.

use helve_core::{Code, Envelope, Error, Result, json, spelling};
use serde_json::Value;
use serde_json_path::JsonPath;

use super::{Grid, Outcome, rows};
use crate::cli::Globals;

/// The field that stands for a row itself.
pub(super) const WHOLE_ROW: &str = ".";

#[derive(Default)]
pub(crate) struct Projection {
    kind: Option<Kind>,
    has_rivals: bool,
    fails_empty: bool,
}

enum Kind {
    Pluck { field: String, terminator: &'static str },
    Select(JsonPath),
    Fields(Vec<String>),
}

impl Projection {
    pub(crate) fn is_none(&self) -> bool {
        self.kind.is_none()
    }

    /// Whether it leaves anything out.
    pub(crate) fn narrows(&self) -> bool {
        !matches!(&self.kind, Some(Kind::Pluck { field, .. }) if field == WHOLE_ROW)
            && !self.is_none()
    }

    pub(crate) fn new(globals: &Globals) -> Result<Self> {
        let pluck = |field: &Option<String>, terminator| {
            field.clone().map(|field| Kind::Pluck { field, terminator })
        };
        let select = globals.select.as_deref().map(|path| {
            JsonPath::parse(path).map(Kind::Select).map_err(|error| {
                Error::invalid_input(format!("--select `{path}` is not a JSONPath: {error}"))
                    .suggest(
                        "It starts with `$`, the list of rows: '$[*].title' or '$[?@.score > 10]'.",
                    )
            })
        });
        let fields = globals.fields.as_ref().map(|names| {
            Kind::Fields(
                names
                    .iter()
                    .map(|name| name.trim().to_owned())
                    .filter(|name| !name.is_empty())
                    .collect(),
            )
        });
        let kinds = [
            pluck(&globals.pluck0, "\0"),
            pluck(&globals.pluck, "\n"),
            select.transpose()?,
            fields,
        ];
        let mut kinds = kinds.into_iter().flatten();
        Ok(Self {
            kind: kinds.next(),
            has_rivals: kinds.next().is_some(),
            fails_empty: globals.fail_empty,
        })
    }

    pub(crate) fn apply(&self, outcome: Outcome) -> Outcome {
        let (mut envelope, mut columns, status, is_bare) = match outcome {
            Outcome::Envelope { envelope, columns, status } => (envelope, columns, status, false),
            Outcome::Brief { envelope, columns, .. } if self.kind.is_some() => {
                (envelope, columns, 0, false)
            }
            Outcome::Bare(value) => {
                (Envelope::new("core.describe", Ok(value)), Vec::new(), 0, true)
            }
            other => return other,
        };
        let warnings = &mut envelope.meta.warnings;
        if self.has_rivals {
            warnings.push(
                "only the first of --pluck0, --pluck, --select and --fields is used".to_owned(),
            );
        }
        envelope.result = envelope.result.and_then(|data| {
            let data = match &self.kind {
                None => data,
                Some(Kind::Fields(names)) => {
                    columns.clone_from(names);
                    warnings.extend(names.iter().filter_map(|name| absence(&data, name)));
                    keep(data, names)
                }
                Some(Kind::Select(path)) => {
                    columns.clear();
                    some(select(path, &data), || {
                        "the JSONPath matched nothing; its `$` is `data`".to_owned()
                    })?
                }
                Some(Kind::Pluck { field, .. }) => {
                    let values = rows(&data)
                        .iter()
                        .map(|row| lookup(row, field).cloned().unwrap_or_default());
                    let absence = absence(&data, field);
                    let text =
                        lookup(&data, field).filter(|_| data.is_object()).and_then(Value::as_str);
                    if text.is_some_and(|text| text.trim().contains('\n')) {
                        warnings.push(format!(
                            "the line breaks in `{field}` became spaces; -f json keeps them"
                        ));
                    }
                    some(if absence.is_some() { Vec::new() } else { values.collect() }, || {
                        absence.unwrap_or_else(|| "there are no rows to pluck from".to_owned())
                    })?
                }
            };
            match data {
                Value::Array(rows) if self.fails_empty => {
                    some(rows, || "there are no rows".to_owned())
                }
                data => Ok(data),
            }
        });
        match (&self.kind, envelope) {
            (Some(Kind::Pluck { terminator, .. }), envelope @ Envelope { result: Ok(_), .. }) => {
                Outcome::Plucked { envelope, terminator, status }
            }
            (_, Envelope { result: Ok(value), .. }) if is_bare => Outcome::Bare(value),
            (_, envelope) => Outcome::Envelope { envelope, columns, status },
        }
    }
}

fn some(rows: Vec<Value>, complaint: impl FnOnce() -> String) -> Result<Value> {
    if rows.is_empty() {
        return Err(Error::new(Code::EmptyResult, complaint())
            .suggest("The operation itself ran and succeeded."));
    }
    Ok(rows.into())
}

/// A field by its name, or else by a dotted path.
fn lookup<'a>(row: &'a Value, name: &str) -> Option<&'a Value> {
    row.get(name)
        .or((name == WHOLE_ROW).then_some(row))
        .or_else(|| name.split('.').try_fold(row, json::child))
}

/// The complaint, if there are rows and none has this field.
fn absence(data: &Value, name: &str) -> Option<String> {
    let rows = rows(data);
    (!rows.is_empty() && rows.iter().all(|row| lookup(row, name).is_none())).then(|| {
        let known = Grid::new(data, &[]).columns;
        let listed = helve_core::text::excerpt(&known.join(", "), 300);
        format!(
            "no row has the field `{name}` (they have: {listed}){}",
            spelling::hint(name, known)
        )
    })
}

fn keep(data: Value, names: &[String]) -> Value {
    let narrow = |row: Value| match row {
        Value::Object(_) => names
            .iter()
            .filter_map(|name| Some((name.clone(), lookup(&row, name)?.clone())))
            .collect(),
        other => other,
    };
    match data {
        Value::Array(rows) => rows.into_iter().map(narrow).collect(),
        object => narrow(object),
    }
}

/// The matches as rows. A path that names one list gives that list's items.
fn select(path: &JsonPath, data: &Value) -> Vec<Value> {
    let is_singular =
        !path.to_string().contains(['*', '?', ':', ',']) && !path.to_string().contains("..");
    match path.query(data).all().as_slice() {
        [Value::Array(items)] if is_singular => items.clone(),
        matches => matches.iter().copied().cloned().collect(),
    }
}
