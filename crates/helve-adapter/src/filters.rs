//! The filters after a `|`. Lengths and slices count UTF-16 units, as JavaScript does.

use std::collections::HashSet;

use helve_core::Result;
use helve_format::template::FilterName;
use jiff::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use url::Url;

use crate::run::Run;
use crate::value::{self, MAX_BUILT_BYTES, Val};

/// What `encodeURIComponent` escapes.
const URI_COMPONENT: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'!')
    .remove(b'~')
    .remove(b'*')
    .remove(b'\'')
    .remove(b'(')
    .remove(b')');

pub(crate) fn apply<'a>(
    name: FilterName,
    input: Val<'a>,
    mut args: Vec<Val<'a>>,
    run: &Run<'_>,
) -> Result<Val<'a>> {
    let given = |at: usize| args.get(at).filter(|arg| !arg.is_absent());
    let text_arg = |at, default: &'static str| given(at).map_or(default.into(), Val::text);
    let int_arg = |at| given(at).and_then(Val::to_number).map(|number| number as i64);
    let math = |operation: fn(f64) -> f64| Val::number(operation(input.to_number().unwrap_or(0.0)));
    let text = || input.text();

    bounded(match (name, input.as_list()) {
        (FilterName::Default, _)
            if input.is_absent() || input.as_json().is_some_and(|value| value == "") =>
        {
            if args.is_empty() { Val::Undefined } else { args.swap_remove(0) }
        }
        (FilterName::First, Some(items)) => {
            items.first().cloned().map_or(Val::Undefined, Val::from)
        }
        (FilterName::Last, Some(items)) => items.last().cloned().map_or(Val::Undefined, Val::from),
        (FilterName::Unique, Some(items)) => unique(items).into(),
        (FilterName::Default | FilterName::First | FilterName::Last | FilterName::Unique, _) => {
            input
        }
        (FilterName::Join, Some(items)) => join(items, &text_arg(0, ", "))?.into(),
        (FilterName::Length, Some(items)) => items.len().into(),
        (FilterName::Reverse, Some(items)) => items.iter().rev().cloned().collect::<Value>().into(),
        (FilterName::Join | FilterName::Str, _) => text().into(),
        (FilterName::Length, None) => text().encode_utf16().count().into(),
        (FilterName::Reverse, None) => text().chars().rev().collect::<String>().into(),
        (FilterName::Keys, _) => {
            let keys = input
                .as_json()
                .and_then(Value::as_object)
                .into_iter()
                .flat_map(|object| object.keys());
            keys.cloned().collect::<Value>().into()
        }
        (FilterName::Json, _) => {
            input.as_json().map_or(Val::Undefined, |value| value::stringify(value).into())
        }
        (FilterName::Truncate, _) => truncate(&text(), int_arg(0).unwrap_or(100)).into(),
        (FilterName::Slice, _) => slice(&text(), int_arg(0).unwrap_or(0), int_arg(1)).into(),
        (FilterName::Split, _) => split(&text(), &text_arg(0, ","))?.into(),
        (FilterName::Replace, _) => {
            run.replace(&text(), &text_arg(0, ""), "g", &text_arg(1, ""))?.into()
        }
        (FilterName::Urlencode, _) => {
            utf8_percent_encode(&text(), URI_COMPONENT).to_string().into()
        }
        (FilterName::StripHtml, _) => helve_extract::entities::strip_html(&text()).into(),
        (FilterName::Lowercase, _) => text().to_lowercase().into(),
        (FilterName::Uppercase, _) => text().to_uppercase().into(),
        (FilterName::Trim, _) => text().trim_matches(helve_extract::is_space).into(),
        (FilterName::Basename, _) => basename(&text()).into(),
        (FilterName::Ext, _) => extension(&text()).into(),
        (FilterName::Slugify, _) => slugify(&text()).into(),
        (FilterName::Sanitize, _) => sanitize(&text()).into(),
        (FilterName::Int, _) => {
            let mut number = value::parse_int(&text()).unwrap_or(0.into());
            run.adopt(&mut number);
            number.into()
        }
        (FilterName::Float, _) => {
            Val::number(value::parse_float(text().trim_start()).map_or(0.0, |(n, _)| n))
        }
        (FilterName::Abs, _) => math(f64::abs),
        (FilterName::Ceil, _) => math(f64::ceil),
        (FilterName::Floor, _) => math(f64::floor),
        (FilterName::Round, _) => math(|n| if n - n.floor() >= 0.5 { n.ceil() } else { n.floor() }),
        (FilterName::DateIso, _) => {
            input.to_number().and_then(epoch).map(iso_time).unwrap_or_default().into()
        }
    })
}

/// Filters can multiply a text's size, one after another.
fn bounded(output: Val<'_>) -> Result<Val<'_>> {
    let size = output.as_json().and_then(Value::as_str).map_or(0, str::len);
    (size <= MAX_BUILT_BYTES).then_some(output).ok_or_else(value::too_large)
}

fn join(items: &[Value], separator: &str) -> Result<String> {
    let fits = separator.len().saturating_mul(items.len()) <= MAX_BUILT_BYTES;
    fits.then(|| value::join(items, separator)).ok_or_else(value::too_large)
}

/// Lists and objects are never equal to one another, as in a JavaScript `Set`.
fn unique(items: &[Value]) -> Value {
    let mut seen = HashSet::new();
    items
        .iter()
        .filter(|item| item.is_array() || item.is_object() || seen.insert(*item))
        .cloned()
        .collect()
}

fn truncate(text: &str, units: i64) -> String {
    match text.encode_utf16().nth(usize::try_from(units).unwrap_or(0)) {
        // Never half a character.
        Some(0xDC00..=0xDFFF) => slice(text, 0, Some(units - 1)) + "...",
        Some(_) => slice(text, 0, Some(units.max(0))) + "...",
        None => text.to_owned(),
    }
}

fn slice(text: &str, start: i64, end: Option<i64>) -> String {
    let units: Vec<u16> = text.encode_utf16().collect();
    let place = |at: i64| {
        let distance = usize::try_from(at.unsigned_abs()).unwrap_or(usize::MAX).min(units.len());
        if at < 0 { units.len() - distance } else { distance }
    };
    String::from_utf16_lossy(
        units.get(place(start)..end.map_or(units.len(), place)).unwrap_or_default(),
    )
}

fn split(text: &str, separator: &str) -> Result<Value> {
    let pieces = text.split(separator).filter(|piece| !(separator.is_empty() && piece.is_empty()));
    let fits = pieces.clone().nth(MAX_BUILT_BYTES / size_of::<Value>()).is_none();
    fits.then(|| pieces.collect()).ok_or_else(value::too_large)
}

/// The last segment of a URL's path, or of the text if it is no URL.
pub(crate) fn basename(text: &str) -> String {
    let url = Url::parse(text).ok();
    url.as_ref().map_or(text, Url::path).rsplit('/').next().unwrap_or_default().to_owned()
}

fn extension(text: &str) -> String {
    let name = basename(text);
    name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()).map_or("", |(_, ext)| ext).to_owned()
}

fn slugify(text: &str) -> String {
    let plain: String =
        text.nfkd().filter(|&c| !is_combining_mark(c)).flat_map(char::to_lowercase).collect();
    let words = plain.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-")
}

/// A name that is one harmless path component on every system.
pub(crate) fn sanitize(text: &str) -> String {
    let safe = text.replace(|c: char| c.is_control() || r#"<>:"/\|?*"#.contains(c), "_");
    match safe.trim_start_matches(|c: char| c == '.' || c.is_whitespace()).trim_end() {
        "" => "download".to_owned(),
        name => name.to_owned(),
    }
}

/// Seconds since 1970, or milliseconds from 1e12 on.
fn epoch(number: f64) -> Option<Timestamp> {
    let millis = if number < 1e12 { number * 1000.0 } else { number };
    Timestamp::from_millisecond(millis as i64).ok().filter(|_| number > 0.0)
}

pub(crate) fn iso_time(time: Timestamp) -> String {
    format!("{time:.3}")
}

#[cfg(test)]
mod tests {
    use std::path::{Component, Path};

    use proptest::prelude::*;

    use super::*;

    #[test]
    fn cuts_count_utf16_units_but_keep_characters_whole() {
        assert_eq!(truncate("a😀b", 2), "a...");
        assert_eq!(truncate("a😀b", 3), "a😀...");
        assert_eq!(truncate("a😀b", 4), "a😀b");
        assert_eq!(slice("a😀b", -3, Some(-1)), "😀");
        assert_eq!(slice("abc", 2, Some(1)), "");
    }

    #[test]
    fn no_filter_builds_past_the_size_limit() {
        let pieces = split("a😀", "").unwrap();
        assert_eq!(join(pieces.as_array().unwrap(), "--").unwrap(), "a--😀");
        assert_eq!(split(",a", ",").unwrap(), serde_json::json!(["", "a"]));

        let long = "a".repeat(MAX_BUILT_BYTES + 1);
        let errors = [
            join(&vec![Value::Null; 1 << 20], &long[..1 << 20]).unwrap_err(),
            split(&long, "").unwrap_err(),
            bounded(long.into()).unwrap_err(),
        ];
        assert_eq!(errors.map(|error| error.code), [helve_core::Code::LimitExceeded; 3]);
    }

    proptest! {
        #[test]
        fn a_sanitized_name_stays_in_its_folder(name in r"[./\\ a\x00\n~:]{0,8}") {
            let name = sanitize(&name);
            let components: Vec<_> = Path::new(&name).components().collect();
            prop_assert!(matches!(components[..], [Component::Normal(_)]), "{name:?}");
        }
    }
}
