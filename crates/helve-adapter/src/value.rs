//! What an expression gives, and JavaScript's conversions of it, done natively so
//! that paths and filters need no engine.

use std::borrow::Cow;

use helve_core::{Code, Error, Result, json, text};
use serde_json::{Number, Value};

/// The greatest whole number below which every one fits a 64-bit float.
const MAX_EXACT: u64 = 1 << 53;

/// The size limit of a text or value that an adapter builds.
pub(crate) const MAX_BUILT_BYTES: usize = 256 << 20;

/// The limit on the text in one step's rows, keys included.
const MAX_ROWS_TEXT_BYTES: usize = 512 << 20;

/// The value of an expression.
#[derive(Clone, Debug)]
pub(crate) enum Val<'a> {
    Undefined,
    Json(Cow<'a, Value>),
    /// What JSON cannot hold, such as `NaN` or a `Date`: how it prints, and how it is stored.
    Foreign {
        text: String,
        json: Value,
    },
}

impl<T: Into<Value>> From<T> for Val<'_> {
    fn from(value: T) -> Self {
        Self::Json(Cow::Owned(value.into()))
    }
}

impl<'a> Val<'a> {
    pub(crate) fn borrowed(value: &'a Value) -> Self {
        Self::Json(Cow::Borrowed(value))
    }

    /// A number as JavaScript would hold it.
    pub(crate) fn number(number: f64) -> Self {
        match from_f64(number) {
            Value::Null => Self::Foreign { text: format_number(number), json: Value::Null },
            value => value.into(),
        }
    }

    pub(crate) fn as_json(&self) -> Option<&Value> {
        match self {
            Self::Undefined => None,
            Self::Json(value) => Some(value),
            Self::Foreign { json, .. } => Some(json),
        }
    }

    pub(crate) fn into_json(self) -> Option<Value> {
        match self {
            Self::Undefined => None,
            Self::Json(value) => Some(value.into_owned()),
            Self::Foreign { json, .. } => Some(json),
        }
    }

    pub(crate) fn as_list(&self) -> Option<&[Value]> {
        self.as_json()?.as_array().map(Vec::as_slice)
    }

    /// Whether it is null or undefined.
    pub(crate) fn is_absent(&self) -> bool {
        match self {
            Self::Undefined => true,
            Self::Json(value) => value.is_null(),
            Self::Foreign { .. } => false,
        }
    }

    /// `String(value)`, except that null and undefined are empty.
    pub(crate) fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Undefined => Cow::Borrowed(""),
            Self::Json(value) => to_text(value),
            Self::Foreign { text, .. } => Cow::Borrowed(text),
        }
    }

    pub(crate) fn into_text(self) -> String {
        match self {
            Self::Json(Cow::Owned(Value::String(text))) => text,
            other => other.text().into_owned(),
        }
    }

    pub(crate) fn is_truthy(&self) -> bool {
        match self {
            Self::Undefined => false,
            Self::Json(value) => is_truthy(value),
            Self::Foreign { text, .. } => text != "NaN",
        }
    }

    /// `Number(value)`, with `None` for `NaN`.
    pub(crate) fn to_number(&self) -> Option<f64> {
        match self {
            Self::Undefined => None,
            Self::Json(value) => to_number(value),
            Self::Foreign { text, .. } => parse_number(text),
        }
    }
}

pub(crate) fn is_truthy(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(truth) => *truth,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !text.is_empty(),
        Value::Array(_) | Value::Object(_) => true,
    }
}

pub(crate) fn to_text(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => Cow::Borrowed(""),
        Value::String(text) => Cow::Borrowed(text),
        Value::Bool(truth) => Cow::Borrowed(if *truth { "true" } else { "false" }),
        Value::Number(number) => Cow::Owned(match number.as_f64() {
            Some(float) if number.is_f64() => format_number(float),
            _ => number.to_string(),
        }),
        Value::Array(items) => Cow::Owned(join(items, ",")),
        Value::Object(_) => Cow::Borrowed("[object Object]"),
    }
}

pub(crate) fn join(items: &[Value], separator: &str) -> String {
    items.iter().map(to_text).collect::<Vec<_>>().join(separator)
}

/// `JSON.stringify(value)`.
pub(crate) fn stringify(value: &Value) -> String {
    struct JavaScriptNumbers;

    impl serde_json::ser::Formatter for JavaScriptNumbers {
        fn write_f64<W: ?Sized + std::io::Write>(
            &mut self,
            out: &mut W,
            number: f64,
        ) -> std::io::Result<()> {
            out.write_all(format_number(number).as_bytes())
        }
    }

    let mut serializer = serde_json::Serializer::with_formatter(Vec::new(), JavaScriptNumbers);
    serde::Serialize::serialize(value, &mut serializer).expect("a value always serializes");
    String::from_utf8(serializer.into_inner()).expect("JSON is UTF-8")
}

fn format_number(number: f64) -> String {
    ryu_js::Buffer::new().format(number).to_owned()
}

pub(crate) fn to_number(value: &Value) -> Option<f64> {
    match value {
        Value::Number(number) => number.as_f64(),
        Value::Bool(truth) => Some(f64::from(*truth)),
        other => parse_number(&to_text(other)),
    }
}

fn parse_number(text: &str) -> Option<f64> {
    let text = text.trim();
    let radix = [("0x", 16), ("0o", 8), ("0b", 2)]
        .into_iter()
        .find_map(|(prefix, radix)| text.get(..2)?.eq_ignore_ascii_case(prefix).then_some(radix));
    match (text, radix) {
        ("", _) => Some(0.0),
        (_, Some(_)) if text[2..].starts_with('+') => None,
        (_, Some(radix)) => u64::from_str_radix(&text[2..], radix).ok().map(|n| n as f64),
        _ => {
            parse_float(text).filter(|(_, length)| *length == text.len()).map(|(number, _)| number)
        }
    }
}

/// The decimal number that `text` starts with, and its length in bytes.
pub(crate) fn parse_float(text: &str) -> Option<(f64, usize)> {
    let bytes = text.as_bytes();
    let sign = |at: usize| at + usize::from(matches!(bytes.get(at), Some(b'+' | b'-')));
    let digits = |at: usize| at + bytes[at..].iter().take_while(|b| b.is_ascii_digit()).count();
    let mut end = sign(0);
    if text[end..].starts_with("Infinity") {
        end += "Infinity".len();
    } else {
        end = digits(end);
        if bytes.get(end) == Some(&b'.') {
            end = digits(end + 1);
        }
        if matches!(bytes.get(end), Some(b'e' | b'E')) && digits(sign(end + 1)) > sign(end + 1) {
            end = digits(sign(end + 1));
        }
    }
    Some((text[..end].parse().ok()?, end))
}

/// `parseInt(text, 10)`, exact for as many digits as 64 bits hold.
pub(crate) fn parse_int(text: &str) -> Option<Value> {
    let text = text.trim_start();
    let sign = usize::from(text.starts_with(['+', '-']));
    let digits = &text[..sign + text[sign..].bytes().take_while(u8::is_ascii_digit).count()];
    let exact =
        digits.parse::<i64>().map(Value::from).or_else(|_| digits.parse::<u64>().map(Value::from));
    exact.ok().or_else(|| digits.parse().ok().map(from_f64))
}

/// A float as JSON: whole ones without a fraction, with the digits that JavaScript prints.
pub(crate) fn from_f64(number: f64) -> Value {
    if number.fract() == 0.0 {
        if number.abs() <= MAX_EXACT as f64 {
            return (number as i64).into();
        }
        if let Ok(whole) = format_number(number).parse::<Number>() {
            return whole.into();
        }
    }
    number.into()
}

/// Makes parsed JSON what `JSON.parse` would have: every number a float, and keys
/// that are list indexes first, ascending.
pub(crate) fn as_javascript(value: &mut Value) {
    let index = |key: &str| {
        let is_canonical = key == "0" || key.starts_with(|c| matches!(c, '1'..='9'));
        is_canonical.then(|| key.parse::<u32>().ok()).flatten()
    };
    match value {
        Value::Number(number) if number.as_i64().is_none_or(|n| n.unsigned_abs() > MAX_EXACT) => {
            *value = number.as_f64().map_or(Value::Null, from_f64);
        }
        Value::Array(items) => items.iter_mut().for_each(as_javascript),
        Value::Object(object) => {
            object.values_mut().for_each(as_javascript);
            if object.keys().any(|key| index(key).is_some()) {
                let mut pairs: Vec<_> = std::mem::take(object).into_iter().collect();
                pairs.sort_by_key(|(key, _)| index(key).map_or(u64::MAX, u64::from));
                object.extend(pairs);
            }
        }
        _ => {}
    }
}

/// Orders text as `localeCompare` does.
pub(crate) fn collator() -> feruca::Collator {
    feruca::Collator::new(feruca::Tailoring::default(), false, false)
}

/// What is left of the limits on something that an adapter builds.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Budget {
    /// On one value, whose nodes and text share the bytes.
    Value { bytes: usize },
    /// On a step's rows together, which may be as many as a reply's.
    Rows { values: usize, bytes: usize },
}

impl Budget {
    pub(crate) const VALUE: Self = Self::Value { bytes: MAX_BUILT_BYTES };
    pub(crate) const ROWS: Self =
        Self::Rows { values: json::MAX_VALUES, bytes: MAX_ROWS_TEXT_BYTES };

    /// Accounts for one node at `depth` that holds `length` bytes of text.
    pub(crate) fn spend(&mut self, depth: usize, length: usize) -> Result<()> {
        match self {
            Self::Value { .. } if depth > json::MAX_DEPTH => {
                Err(json::too_deep("a computed value"))
            }
            Self::Value { .. } => self.spend_text(length + size_of::<Value>()),
            Self::Rows { values, .. } => {
                *values = values.checked_sub(1).ok_or_else(too_many_rows)?;
                self.spend_text(length)
            }
        }
    }

    /// Accounts for text alone, such as a key.
    pub(crate) fn spend_text(&mut self, length: usize) -> Result<()> {
        match self {
            Self::Value { bytes } => *bytes = bytes.checked_sub(length).ok_or_else(too_large)?,
            Self::Rows { bytes, .. } => {
                *bytes = bytes.checked_sub(length).ok_or_else(too_many_rows)?
            }
        }
        Ok(())
    }

    /// Accounts for a whole value.
    pub(crate) fn weigh(&mut self, value: &Value, depth: usize) -> Result<()> {
        self.spend(depth, value.as_str().map_or(0, str::len))?;
        match value {
            Value::Array(items) => items.iter().try_for_each(|item| self.weigh(item, depth + 1)),
            Value::Object(object) => object.iter().try_for_each(|(key, item)| {
                self.spend_text(key.len())?;
                self.weigh(item, depth + 1)
            }),
            _ => Ok(()),
        }
    }
}

fn too_many_rows() -> Error {
    let (values, size) = (json::MAX_VALUES, text::size(MAX_ROWS_TEXT_BYTES as u64));
    let message = format!("the step's data is over the limit of {values} values or {size} of text");
    Error::new(Code::LimitExceeded, message)
}

pub(crate) fn too_large() -> Error {
    let limit = text::size(MAX_BUILT_BYTES as u64);
    Error::new(Code::LimitExceeded, format!("a computed value is over the size limit of {limit}"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn rows_are_held_to_their_values_and_their_text() {
        let row = json!({ "id": 1, "tags": ["oak"] });
        let fits = |values, bytes| Budget::Rows { values, bytes }.weigh(&row, 0).is_ok();
        assert_eq!([fits(4, 9), fits(3, 9), fits(4, 8)], [true, false, false]);
    }
}
