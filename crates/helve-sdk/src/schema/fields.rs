//! The fields of an input, as words: a flag's value and a query's are read in the same way.

use helve_core::json;
use serde_json::{Number, Value};

use super::Shape;
use crate::Failure;

/// A top-level property.
#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    pub(crate) name: &'a str,
    pub(crate) schema: &'a Value,
    pub(crate) is_required: bool,
}

/// What one word can stand for.
#[derive(Debug)]
pub(crate) enum Scalar<'a> {
    Text,
    Integer,
    Number,
    Boolean,
    Choice(Vec<&'a Value>),
}

impl Shape {
    /// Whether its [`fields`](Self::fields) are all that there is to it.
    pub(crate) fn is_all_fields(&self) -> bool {
        self.schema["additionalProperties"] == false
    }

    pub(crate) fn fields(&self) -> impl Iterator<Item = Field<'_>> {
        let properties = self.schema["properties"].as_object().into_iter().flatten();
        properties.map(|(name, schema)| {
            let is_required = json::rows(&self.schema["required"]).iter().any(|it| it == name);
            Field { name, schema, is_required }
        })
    }
}

fn alternatives(schema: &Value) -> Option<impl Iterator<Item = &Value>> {
    let all = schema.get("anyOf").or(schema.get("oneOf"))?.as_array()?;
    Some(all.iter().filter(|one| one["type"] != "null"))
}

/// The values beside null that a schema lists. None, if it admits others.
pub(crate) fn choices(schema: &Value) -> Vec<&Value> {
    if let Some(listed) = schema.get("enum").or(schema.get("const")) {
        return json::rows(listed).iter().filter(|value| !value.is_null()).collect();
    }
    let each = alternatives(schema).into_iter().flatten().map(choices);
    let each: Option<Vec<_>> = each.map(|some| Some(some).filter(|it| !it.is_empty())).collect();
    each.unwrap_or_default().concat()
}

pub(crate) fn listed(choices: &[&Value], separator: &str) -> String {
    Vec::from_iter(choices.iter().map(|choice| json::word(choice))).join(separator)
}

/// The one type that a schema admits beside null.
pub(crate) fn sole_type(schema: &Value) -> Option<&str> {
    match Vec::from_iter(json::types(schema).into_iter().filter(|ty| *ty != "null"))[..] {
        [ty] => Some(ty),
        [] => match Vec::from_iter(alternatives(schema)?)[..] {
            [only] => sole_type(only),
            _ => None,
        },
        _ => None,
    }
}

impl<'a> Scalar<'a> {
    pub(crate) fn of(schema: &'a Value) -> Option<Self> {
        Some(match (choices(schema), sole_type(schema)) {
            (choices, _) if !choices.is_empty() => Self::Choice(choices),
            (_, Some("string")) => Self::Text,
            (_, Some("integer")) => Self::Integer,
            (_, Some("number")) => Self::Number,
            (_, Some("boolean")) => Self::Boolean,
            _ => return None,
        })
    }

    /// The value of `word`. An error names `subject`, and does not quote the word.
    pub(crate) fn read(&self, word: &str, subject: &str) -> Result<Value, Failure> {
        let integer =
            || word.parse::<i64>().map(Value::from).or(word.parse::<u64>().map(Value::from));
        let number =
            || integer().ok().or_else(|| Some(Number::from_f64(word.parse().ok()?)?.into()));
        let (value, wanted) = match self {
            Self::Text => return Ok(word.into()),
            Self::Integer => {
                (number().filter(|n| json::type_name(n) == "integer"), "a whole number".into())
            }
            Self::Number => (number(), "a finite number".into()),
            Self::Boolean => (word.parse::<bool>().ok().map(Value::from), "true or false".into()),
            Self::Choice(all) => (
                all.iter().copied().find(|choice| json::word(choice) == word).cloned(),
                format!("one of {}", listed(all, ", ")),
            ),
        };
        value.ok_or_else(|| Failure::invalid(format!("`{subject}` must be {wanted}")))
    }
}

impl<'a> Field<'a> {
    pub(crate) fn is_list(&self) -> bool {
        sole_type(self.schema) == Some("array")
    }

    /// What each of its words in a query stands for. A list has one for each item.
    pub(crate) fn in_query(&self) -> Option<Scalar<'a>> {
        Scalar::of(if self.is_list() { &self.schema["items"] } else { self.schema })
    }
}
