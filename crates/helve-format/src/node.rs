//! YAML as a tree that remembers where each value was written.

use std::fmt;
use std::ops::Range;

use helve_core::{Error, Position, Result};
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_saphyr::{Budget, Location, Options, Spanned, UserMessageFormatter};

/// Counted after aliases are expanded.
const MAX_NODES: usize = 50_000;
const MAX_TEXT_BYTES: usize = 4 << 20;
const MAX_DEPTH: usize = 48;

#[derive(Debug)]
pub(crate) struct Node {
    pub(crate) at: Position,
    /// The bytes of a scalar, with its quotes. Of an alias, those of what it stands for.
    pub(crate) span: Range<usize>,
    pub(crate) shape: Shape,
}

#[derive(Debug)]
pub(crate) enum Shape {
    Scalar(Value),
    List(Vec<Node>),
    Map(Vec<Pair>),
}

#[derive(Debug)]
pub(crate) struct Pair {
    pub(crate) key: String,
    pub(crate) at: Position,
    pub(crate) value: Node,
}

fn position(location: Location) -> Position {
    Position { line: location.line().max(1), column: location.column().max(1) }
}

impl Node {
    /// Parses by the YAML 1.2 core schema, in which `yes` and `007` are strings.
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let mut budget = Budget::default();
        budget.max_nodes = MAX_NODES;
        budget.max_total_scalar_bytes = MAX_TEXT_BYTES;
        budget.max_depth = MAX_DEPTH;
        let mut options = Options::default();
        options.budget = Some(budget);
        options.strict_booleans = true;
        options.leading_zero_numbers_as_strings = true;
        options.allow_numeric_underscores = false;
        options.strict_indentation = false;
        options.with_snippet = false;

        serde_saphyr::from_str_with_options(text, options).map_err(|error| {
            let message = match error.budget_breach() {
                Some(_) => format!(
                    "the YAML is over a limit: with aliases expanded it may have \
                     {MAX_NODES} nodes, {MAX_DEPTH} levels and 4 MiB of text"
                ),
                None => {
                    format!("invalid YAML: {}", error.render_with_formatter(&UserMessageFormatter))
                }
            };
            Error::config(message).at(error.location().map_or(Position::START, position))
        })
    }

    pub(crate) fn error(&self, message: impl Into<String>) -> Error {
        Error::config(message).at(self.at)
    }

    fn mismatch(&self, wanted: &str) -> Error {
        let found = match &self.shape {
            Shape::Scalar(Value::Null) => "nothing".to_owned(),
            Shape::Scalar(value) => helve_core::text::excerpt(&value.to_string(), 60),
            Shape::List(_) => "a list".to_owned(),
            Shape::Map(_) => "a map".to_owned(),
        };
        self.error(format!("expected {wanted}, found {found}"))
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self.shape, Shape::Scalar(Value::Null))
    }

    /// Any scalar but null, as text.
    pub(crate) fn text(&self) -> Result<String> {
        match &self.shape {
            Shape::Scalar(Value::String(text)) => Ok(text.clone()),
            // `Display` for floats drops the `.0`, as JavaScript does.
            Shape::Scalar(Value::Number(n)) if n.is_f64() => {
                Ok(n.as_f64().unwrap_or(0.0).to_string())
            }
            Shape::Scalar(value) if !value.is_null() => Ok(value.to_string()),
            _ => Err(self.mismatch("text")),
        }
    }

    pub(crate) fn texts(&self) -> Result<Vec<String>> {
        self.list()?.iter().map(Self::text).collect()
    }

    pub(crate) fn flag(&self) -> Result<bool> {
        self.scalar().and_then(Value::as_bool).ok_or_else(|| self.mismatch("true or false"))
    }

    pub(crate) fn count(&self) -> Result<u64> {
        let count = self.text().ok().and_then(|text| text.parse().ok());
        count.ok_or_else(|| self.mismatch("a whole number, 0 or more"))
    }

    pub(crate) fn number(&self) -> Result<serde_json::Number> {
        self.scalar().and_then(Value::as_number).cloned().ok_or_else(|| self.mismatch("a number"))
    }

    /// One of a fixed set of words.
    pub(crate) fn word<T: std::str::FromStr<Err = String>>(&self) -> Result<T> {
        self.text()?.parse().map_err(|complaint: String| self.error(complaint))
    }

    pub(crate) fn list(&self) -> Result<&[Self]> {
        match &self.shape {
            Shape::List(items) => Ok(items),
            _ => Err(self.mismatch("a list")),
        }
    }

    /// A map's pairs. Null is an empty map, as in `- html_to_md:`.
    pub(crate) fn pairs(&self) -> Result<&[Pair]> {
        match &self.shape {
            Shape::Map(pairs) => Ok(pairs),
            Shape::Scalar(Value::Null) => Ok(&[]),
            _ => Err(self.mismatch("a map")),
        }
    }

    pub(crate) fn scalar(&self) -> Option<&Value> {
        match &self.shape {
            Shape::Scalar(value) => Some(value),
            _ => None,
        }
    }

    pub(crate) fn to_value(&self) -> Value {
        match &self.shape {
            Shape::Scalar(value) => value.clone(),
            Shape::List(items) => items.iter().map(Self::to_value).collect(),
            Shape::Map(pairs) => {
                pairs.iter().map(|p| (p.key.clone(), p.value.to_value())).collect()
            }
        }
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let spanned = Spanned::<Shape>::deserialize(deserializer)?;
        let span = spanned.defined.span();
        let [start, length] = [span.byte_offset(), span.byte_len()]
            .map(|bytes| bytes.and_then(|bytes| bytes.try_into().ok()).unwrap_or(0));
        Ok(Self {
            at: position(spanned.referenced),
            span: start..start + length,
            shape: spanned.value,
        })
    }
}

impl<'de> Deserialize<'de> for Shape {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ShapeVisitor)
    }
}

struct ShapeVisitor;

macro_rules! visit_scalars {
    ($($method:ident($ty:ty)),+) => {
        $(fn $method<E>(self, value: $ty) -> Result<Shape, E> {
            Ok(Shape::Scalar(value.into()))
        })+
    };
}

impl<'de> Visitor<'de> for ShapeVisitor {
    type Value = Shape;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    visit_scalars!(
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_unit<E>(self) -> Result<Shape, E> {
        Ok(Shape::Scalar(Value::Null))
    }

    fn visit_none<E>(self) -> Result<Shape, E> {
        Ok(Shape::Scalar(Value::Null))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Shape, A::Error> {
        std::iter::from_fn(|| seq.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Shape::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Shape, A::Error> {
        let mut pairs = Vec::new();
        while let Some((key, value)) = map.next_entry::<Spanned<String>, Node>()? {
            pairs.push(Pair { key: key.value, at: position(key.referenced), value });
        }
        Ok(Shape::Map(pairs))
    }
}
