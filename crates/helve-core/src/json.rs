//! JSON from outside: parsed under limits on its depth and its values, with errors that say what was there.

use std::borrow::Cow;

use serde_json::Value;

use crate::text::excerpt;
use crate::{Code, Error, Result};

/// The deepest nesting accepted, which is also where `serde_json` stops.
pub const MAX_DEPTH: usize = 127;

/// The most values in one text. Each takes 72 bytes or more in memory, though two can spell it.
pub const MAX_VALUES: usize = 16_000_000;

/// Parses `text`. `what` names it in errors; a syntax error gets the code `invalid`.
///
/// Half a surrogate pair, which services emit when they cut a string, becomes U+FFFD.
pub fn parse(text: &str, what: &str, invalid: Code) -> Result<Value> {
    if has_more_values(text, MAX_VALUES) {
        let message = format!("{what} has more than the limit of {MAX_VALUES} JSON values");
        return Err(Error::new(Code::LimitExceeded, message));
    }
    serde_json::from_str(text)
        .or_else(|error| match mend_surrogates(text) {
            Some(mended) => serde_json::from_str(&mended),
            None => Err(error),
        })
        .map_err(|error| {
            if nests_too_deep(text) {
                return too_deep(what);
            }
            let message = match text.trim() {
                "" => format!("{what} is empty where JSON was expected"),
                text => format!("{what} is not JSON ({error}); it starts: {}", excerpt(text, 120)),
            };
            Error::new(invalid, message)
        })
}

/// The error for a value that nests past [`MAX_DEPTH`].
pub fn too_deep(what: &str) -> Error {
    let message = format!("{what} nests deeper than the depth limit of {MAX_DEPTH} levels");
    Error::new(Code::LimitExceeded, message)
}

/// Equality in which `1` and `1.0` are the same number, and key order is ignored.
pub fn same(a: &Value, b: &Value) -> bool {
    same_by(a, b, &|a, b| a == b)
}

/// As [`same`], with strings compared by `same_text`.
pub fn same_by(a: &Value, b: &Value, same_text: &dyn Fn(&str, &str) -> bool) -> bool {
    let same = |a, b| same_by(a, b, same_text);
    match (a, b) {
        (Value::String(a), Value::String(b)) => same_text(a, b),
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => {
            a.as_f64() == b.as_f64()
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| same(a, b)))
        }
        _ => a == b,
    }
}

/// A list's rows, or any other value as one row.
pub fn rows(data: &Value) -> &[Value] {
    data.as_array().map_or(std::slice::from_ref(data), Vec::as_slice)
}

/// One step along a path: a key of an object, or a position in a list.
pub fn child<'a>(value: &'a Value, key: &str) -> Option<&'a Value> {
    match value {
        Value::Object(object) => object.get(key),
        Value::Array(items) => items.get(key.parse::<usize>().ok()?),
        _ => None,
    }
}

/// What kind of value this is, with its article, for messages.
pub fn kind(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "a list",
        Value::Object(_) => "an object",
    }
}

/// A value where only text can go: text as it is, null as nothing, and anything else as JSON.
pub fn word(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => Cow::Borrowed(""),
        Value::String(text) => Cow::Borrowed(text),
        other => Cow::Owned(other.to_string()),
    }
}

/// A value's type, as JSON Schema names it.
pub fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.as_f64().is_some_and(|n| n.fract() == 0.0) => "integer",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// The types that a JSON Schema names. None stands for all.
pub fn types(schema: &Value) -> Vec<&str> {
    rows(&schema["type"]).iter().filter_map(Value::as_str).collect()
}

/// Whether a JSON Schema allows the type called `name`.
pub fn admits(schema: &Value, name: &str) -> bool {
    let types = types(schema);
    types.is_empty() || types.contains(&name) || (name == "integer" && types.contains(&"number"))
}

/// The bytes of `text` without its white space, and with each string as one quote.
fn skeleton(text: &str) -> impl Iterator<Item = u8> {
    let (mut in_string, mut escaped) = (false, false);
    text.bytes().filter(move |byte| {
        let is_outside = !in_string;
        match byte {
            _ if escaped => escaped = false,
            b'\\' if in_string => escaped = true,
            b'"' => in_string = !in_string,
            _ => {}
        }
        is_outside && !byte.is_ascii_whitespace()
    })
}

fn nests_too_deep(text: &str) -> bool {
    let mut depth = 0usize;
    skeleton(text).any(|byte| {
        match byte {
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > MAX_DEPTH
    })
}

/// Each value but the first follows a comma or an opening bracket.
fn has_more_values(text: &str, most: usize) -> bool {
    let is_lead = |byte: u8| matches!(byte, b',' | b'[' | b'{');
    // Nearly every text is cleared by its length, or by a count that needs no state.
    if text.len() <= 2 * most || text.bytes().filter(|&byte| is_lead(byte)).count() < most {
        return false;
    }
    let mut last = b',';
    let mut starts = skeleton(text).filter(|&byte| {
        is_lead(std::mem::replace(&mut last, byte)) && !matches!(byte, b']' | b'}')
    });
    starts.nth(most).is_some()
}

/// `text` with each unpaired `\uD800`-`\uDFFF` escape replaced, if it has any.
pub fn mend_surrogates(text: &str) -> Option<String> {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut mended: Option<String> = None;
    let mut at = 0;
    while let Some(offset) = text.as_bytes().get(at..)?.iter().position(|&byte| byte == b'\\') {
        at += offset;
        at += match (unit(at), unit(at + 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => 12,
            (Some(0xD800..=0xDFFF), _) => {
                mended.get_or_insert_with(|| text.to_owned()).replace_range(at..at + 6, "\\ufffd");
                6
            }
            _ => 2,
        };
    }
    mended
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn nested(depth: usize) -> Result<Value> {
        parse(&("[".repeat(depth) + &"]".repeat(depth)), "it", Code::InternalError)
    }

    #[test]
    fn the_depth_limit_is_exact() {
        assert!(nested(MAX_DEPTH).is_ok());
        assert_eq!(nested(MAX_DEPTH + 1).unwrap_err().code, Code::LimitExceeded);
    }

    #[test]
    fn values_are_counted_exactly() {
        for (text, count) in [("[0,0,0]", 4), (r#"{"a,[": [ ], "b": ["\",{", {}, null]}"#, 6)] {
            assert!(has_more_values(text, count - 1) && !has_more_values(text, count), "{text}");
        }
    }

    #[test]
    fn half_a_surrogate_pair_does_not_lose_the_document() {
        let value = parse(r#"["a\ud83d", "\ud83d\ude00\\ud83d"]"#, "it", Code::InternalError);
        assert_eq!(value.unwrap(), serde_json::json!(["a\u{fffd}", "😀\\ud83d"]));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn any_javascript_string_is_read(
            units in prop::collection::vec(prop::sample::select(vec![0xd83d, 0xdc00, 0x5c, 0x75, 0x64, 0x38, 0x6771]), 0..20),
        ) {
            let escape = |unit: &u16| match u8::try_from(*unit) {
                Ok(b'\\') => r"\\".to_owned(),
                Ok(ascii) => char::from(ascii).to_string(),
                Err(_) => format!("\\u{unit:04x}"),
            };
            let json = format!("\"{}\"", units.iter().map(escape).collect::<String>());
            let json = mend_surrogates(&json).unwrap_or(json);
            prop_assert_eq!(serde_json::from_str::<String>(&json).unwrap(), String::from_utf16_lossy(&units));
        }
    }
}
