//! Steps that parse text.

use helve_core::{Code, Error, Result, json};
use helve_extract::html::{self, Page};
use helve_extract::{feed, xml};
use helve_format::step::{Extract, Field, FieldType, SelectXml, SplitText};
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::rows;
use crate::drift::selectors;
use crate::run::Run;
use crate::scope::Scope;
use crate::value;

/// The data, which must be text.
fn input<'a>(scope: &Scope<'a>) -> Result<&'a str> {
    let data = &scope.state.data;
    data.as_str().ok_or_else(|| {
        Error::new(
            Code::SelectorMiss,
            format!("this step parses text, but the data is {}", json::kind(data)),
        )
    })
}

pub(super) fn parse_rss(scope: Scope<'_>, fields: &[(String, String)]) -> Result<Value> {
    let text = input(&scope)?;
    let rows = feed::rows(text, fields);
    let is_other = rows.is_empty() && !feed::is_feed(text);
    if is_other {
        html::refuse_stand_in(text)?;
    }
    if is_other && scope.run.is_strict() {
        let start = helve_core::text::excerpt(text, 120);
        return Err(Error::new(
            Code::SelectorMiss,
            format!("the data is not an RSS or Atom feed; it starts: {start}"),
        ));
    }
    Ok(rows.into())
}

pub(super) fn select_xml<'a>(scope: Scope<'a>, step: &'a SelectXml) -> Result<Value> {
    let text = input(&scope)?;
    let matches = xml::select(text, &scope.text(&step.xpath)?);
    if !matches.as_ref().is_ok_and(|matches| !matches.is_empty()) && html::is_page(text) {
        html::refuse_stand_in(text)?;
    }
    let mut matches = matches?;
    Ok(if step.unwrap_single && matches.len() == 1 {
        matches.swap_remove(0)
    } else {
        matches.into()
    })
}

pub(super) fn html_to_md(scope: Scope<'_>) -> Result<Value> {
    html::to_markdown(input(&scope)?).map(Value::String)
}

pub(super) fn extract<'a>(scope: Scope<'a>, step: &'a Extract, inlet: usize) -> Result<Value> {
    let text = input(&scope)?;
    let page = Page::parse(text)?;
    let has = |selector: &Option<String>| selector.as_ref().map_or(Ok(false), |css| page.has(css));
    if has(&step.challenge_selector)? {
        let mut error = Error::new(Code::ChallengeRequired, "the site answered with a bot check");
        error.suggestion.clone_from(&step.challenge_suggestion);
        return Err(error);
    }
    let from = scope.text(&step.from)?;
    let picks: Vec<_> = selectors::fields(step).into_iter().map(|(_, pick)| pick).collect();
    let rows = page.rows(&from, &picks)?;
    if !(rows.is_empty() && has(&step.empty_selector)?) {
        selectors::check(scope.run, step, inlet, (text, &page, &from), &rows)?;
    }
    let cell = |(field, matches): (&Field, Vec<Option<String>>)| {
        let mut values = matches.into_iter().map(|found| refine(scope.run, field, found));
        let value = if field.multiple {
            values.collect()
        } else {
            values.next().unwrap_or(Ok(Value::Null))
        };
        Ok((field.name.clone(), value?))
    };
    rows.into_iter()
        .map(|row| step.fields.iter().zip(row).map(cell).collect::<Result<Value>>())
        .collect()
}

/// Applies a field's `pattern` and type to what was found.
fn refine(run: &Run<'_>, field: &Field, found: Option<String>) -> Result<Value> {
    let Some(text) = found else { return Ok(Value::Null) };
    let picked = match (&field.pattern, field.ty) {
        (Some(pattern), FieldType::Text | FieldType::Number) => run.find(&text, pattern)?,
        _ => None,
    };
    Ok(match (field.ty, picked) {
        (FieldType::Number, None) if field.pattern.is_some() => Value::Null,
        (FieldType::Number, picked) => {
            let digits =
                picked.unwrap_or(text).replace(|c| !matches!(c, '0'..='9' | '.' | '-'), "");
            value::parse_float(&digits).map_or(Value::Null, |(number, _)| value::from_f64(number))
        }
        (_, picked) => picked.unwrap_or(text).into(),
    })
}

pub(super) fn split(scope: Scope<'_>, step: &SplitText) -> Result<Value> {
    let strip = |text: String, pattern: &Option<String>, flags| match pattern {
        Some(pattern) => scope.run.replace(&text, pattern, flags, ""),
        None => Ok(text),
    };
    let decode = |text: &str| if step.decode_uri { decode_uri(text) } else { text.to_owned() };
    let row = |record: &str, decode: &dyn Fn(&str) -> String| match &step.field_separator {
        Some(separator) if !step.columns.is_empty() => {
            let mut fields = record.split(separator.as_str());
            step.columns
                .iter()
                .map(|name| (name.clone(), decode(fields.next().unwrap_or(""))))
                .collect()
        }
        _ => Value::String(decode(record)),
    };

    if step.per_item {
        let record = |item| {
            Ok(row(
                &decode(&strip(value::to_text(item).into(), &step.strip_each, "g")?),
                &str::to_owned,
            ))
        };
        return rows(&scope.state.data).iter().map(record).collect();
    }
    let text = strip(input(&scope)?.to_owned(), &step.strip_prefix, "")?;
    let text = strip(text, &step.strip_suffix, "")?;
    let records: Vec<_> = match &step.record_separator {
        Some(separator) => text.split(separator.as_str()).collect(),
        None => vec![&text],
    };
    Ok(records
        .into_iter()
        .filter(|record| !record.is_empty())
        .map(|record| row(record, &decode))
        .collect())
}

/// `decodeURIComponent`, with text that it would throw on kept as it is.
fn decode_uri(text: &str) -> String {
    let is_escape =
        |after: &str| after.get(..2).is_some_and(|hex| hex.bytes().all(|b| b.is_ascii_hexdigit()));
    let decoded = percent_decode_str(text)
        .decode_utf8()
        .ok()
        .filter(|_| text.split('%').skip(1).all(is_escape));
    decoded.map_or_else(|| text.to_owned(), Into::into)
}
