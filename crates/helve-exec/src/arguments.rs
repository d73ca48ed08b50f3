//! Checking a call's arguments against its contract, before anything runs.
//!
//! Text is never converted: only a word from a command line, for an argument that
//! is declared a number or a boolean, becomes one.

use std::path::Path;

use fancy_regex::Regex;
use helve_core::text::excerpt;
use helve_core::{
    Code, Contract, Error, Object, Param, ParamKind, ParamType, Result, Rules, json, spelling,
};
use helve_sys::{Environment, fs};
use serde::de::DeserializeOwned;
use serde_json::{Number, Value};
use url::Url;

use crate::host::absolute;

/// The argument that every operation accepts, declared or not.
pub const LIMIT: &str = "limit";

/// Its value, when none is given.
pub const DEFAULT_LIMIT: u64 = 20;

/// Arguments that passed.
#[derive(Debug)]
pub(crate) struct Checked {
    /// The declared ones, in declaration order, with defaults filled in.
    pub(crate) args: Object,
    /// The same, with an undeclared `limit` if one was given: what rules and records see.
    pub(crate) stated: Object,
    pub(crate) limit: u64,
}

/// `limit`, for an operation that does not declare it.
pub fn implicit_limit() -> Param {
    Param::new(LIMIT, ParamType::Int, "The most rows to fetch, if the operation pages")
}

/// The truth that a word spells, if it spells one.
pub fn boolean(word: &str) -> Option<bool> {
    match word.to_ascii_lowercase().as_str() {
        "true" | "1" | "yes" => Some(true),
        "false" | "0" | "no" => Some(false),
        _ => None,
    }
}

/// The value of a word from a command line.
pub fn from_word(param: &Param, word: &str) -> Result<Value> {
    let integer =
        || word.parse::<i64>().map(Value::from).or(word.parse::<u64>().map(Value::from)).ok();
    let value = match param.ty {
        ParamType::Str | ParamType::StrOrInt => Some(word.into()),
        _ if param.nullable && word == "null" => Some(Value::Null),
        _ if param.reads_file && word.starts_with('@') => Some(word.into()),
        ParamType::Json => {
            return shaped(shape(param), word).map_err(|complaint| refusal(param, complaint));
        }
        ParamType::StrList => Some(split_list(word)),
        ParamType::Int => integer(),
        ParamType::Float => {
            integer().or_else(|| Number::from_f64(word.parse().ok()?).map(Value::from))
        }
        ParamType::Bool => boolean(word).or(param.lenient.then_some(false)).map(Value::from),
    };
    value.ok_or_else(|| {
        refusal(param, format!("must be {}, not `{}`", noun(param.ty), excerpt(word, 80)))
    })
}

/// The value of a word that is one item of a `json` list, commas and all.
pub fn item_from_word(param: &Param, word: &str) -> Result<Value> {
    shaped(&shape(param)["items"], word).map_err(|complaint| refusal(param, complaint))
}

/// Checked arguments as a handler's own struct.
pub fn typed<T: DeserializeOwned>(args: Object) -> Result<T> {
    serde_json::from_value(args.into()).map_err(|error| Error::invalid_input(error.to_string()))
}

fn shape(param: &Param) -> &Value {
    param.shape.as_ref().unwrap_or(&Value::Null)
}

/// A word as JSON, if it spells a type that `shape` allows; else as text, or as a list with commas.
fn shaped(shape: &Value, word: &str) -> std::result::Result<Value, String> {
    let is_bracketed = word.trim_start().starts_with(['[', '{']);
    let is_structure = json::admits(shape, "object") || json::admits(shape, "array");
    match json::parse(word, "it", Code::InvalidInput) {
        Ok(value) if !value.is_string() && json::admits(shape, json::type_name(&value)) => {
            Ok(value)
        }
        _ if json::admits(shape, "string") => Ok(word.into()),
        Err(error) if is_bracketed && is_structure => Err(format!("is wrong: {error}")),
        Ok(one @ Value::Object(_)) if json::admits(shape, "array") => Ok(vec![one].into()),
        _ if json::admits(shape, "array") => {
            let items = word.split(',').filter(|_| !word.is_empty());
            items.map(|item| shaped(&shape["items"], item)).collect()
        }
        _ => Err(format!("must be {}, not `{}`", nouns(shape), excerpt(word, 80))),
    }
}

fn nouns(shape: &Value) -> String {
    format!("a JSON {}", json::types(shape).join(" or "))
}

fn split_list(text: &str) -> Value {
    text.split(',').map(str::trim).filter(|item| !item.is_empty()).collect()
}

fn noun(ty: ParamType) -> &'static str {
    match ty {
        ParamType::Str => "a string",
        ParamType::Int => "a whole number",
        ParamType::Float => "a number",
        ParamType::Bool => "true or false",
        ParamType::StrList => "a list of strings",
        ParamType::StrOrInt => "a string or a whole number",
        ParamType::Json => "JSON",
    }
}

fn refusal(param: &Param, complaint: String) -> Error {
    Error::invalid_input(format!("the argument `{}` {complaint}", param.name))
}

/// The folders that an argument of the `path` kind must stay inside.
pub(crate) struct Places<'a> {
    pub(crate) env: &'a Environment,
    pub(crate) working_dir: &'a Path,
}

pub(crate) fn check(
    contract: &Contract,
    mut given: Object,
    places: &Places<'_>,
) -> Result<Checked> {
    let usage = |error: Error| error.suggest(contract.usage_hint());
    if let Some(name) = given.keys().find(|name| *name != LIMIT && contract.param(name).is_none()) {
        let hint = spelling::hint(name, contract.params.iter().map(|param| param.name.as_str()));
        return Err(usage(Error::invalid_input(format!(
            "unknown argument `{}`{hint}",
            excerpt(name, 80)
        ))));
    }
    let implicit = contract.param(LIMIT).is_none().then(implicit_limit);
    let has_limit = implicit.is_none() || given.get(LIMIT).is_some_and(|limit| !limit.is_null());
    let mut args = Object::new();
    for param in contract.params.iter().chain(&implicit) {
        let value =
            given.swap_remove(&param.name).filter(|value| param.nullable || !value.is_null());
        let value = match (value, &param.default) {
            (Some(Value::Null), _) => Ok(Value::Null),
            (Some(value), _) => check_value(param, &value, places).map(|()| value),
            (None, Some(Value::String(list))) if param.ty == ParamType::StrList => {
                Ok(split_list(list))
            }
            (None, Some(default)) => Ok(default.clone()),
            (None, None) if param.is_lacking(&given) => Err("is required".to_owned()),
            (None, None) if param.name == LIMIT && !param.verbatim => Ok(DEFAULT_LIMIT.into()),
            (None, None) => continue,
        };
        args.insert(
            param.name.clone(),
            value.map_err(|complaint| usage(refusal(param, complaint)))?,
        );
    }
    let mut stated = args
        .iter()
        .filter(|(name, _)| has_limit || *name != LIMIT)
        .map(|(n, v)| (n.clone(), v.clone()))
        .collect();
    state_fields_both_ways(contract, &mut stated);
    let limit =
        if implicit.is_some() { args.shift_remove(LIMIT) } else { args.get(LIMIT).cloned() };
    let limit = limit.and_then(|limit| limit.as_u64().or_else(|| limit.as_str()?.parse().ok()));
    Ok(Checked { args, stated, limit: limit.unwrap_or(DEFAULT_LIMIT) })
}

/// A field can be given by itself or within the body, and a rule on either must see it.
fn state_fields_both_ways(contract: &Contract, stated: &mut Object) {
    for (param, field) in contract.params.iter().filter_map(|p| Some((p, p.field.as_ref()?))) {
        if let Some(value) = stated.get(&param.name).cloned() {
            if let Value::Object(body) = stated.entry(Param::BODY).or_insert(Object::new().into()) {
                body.insert(field.clone(), value);
            }
        } else if let Some(value) = stated.get(Param::BODY).and_then(|body| body.get(field)) {
            stated.insert(param.name.clone(), value.clone());
        }
    }
}

/// What is wrong with a value, as the rest of a sentence about its argument.
type Complaint = std::result::Result<(), String>;

fn require(holds: bool, complaint: impl FnOnce() -> String) -> Complaint {
    if holds { Ok(()) } else { Err(complaint()) }
}

pub(crate) fn check_value(param: &Param, value: &Value, places: &Places<'_>) -> Complaint {
    let is_whole = value.as_f64().is_some_and(|number| number.fract() == 0.0);
    let fits = match param.ty {
        ParamType::Str => value.is_string(),
        ParamType::Int => is_whole,
        ParamType::Float => value.is_number(),
        ParamType::Bool => value.is_boolean(),
        ParamType::StrList => {
            if let Some(odd) = value.as_array().into_iter().flatten().find(|v| !v.is_string()) {
                return Err(format!("must be {}, but holds {}", noun(param.ty), json::kind(odd)));
            }
            value.is_array()
        }
        ParamType::StrOrInt => value.is_string() || is_whole,
        ParamType::Json => {
            return require(json::admits(shape(param), json::type_name(value)), || {
                format!("must be {}, not {}", nouns(shape(param)), json::kind(value))
            });
        }
    };
    require(fits, || format!("must be {}, not {}", noun(param.ty), json::kind(value)))?;
    let is_negative = value.as_f64().is_some_and(|number| number < 0.0);
    let is_open_limit = param.name == LIMIT && !param.verbatim && param.rules.minimum.is_none();
    require(!(is_open_limit && is_negative), || "must be 0 or more".to_owned())?;

    let rules = &param.rules;
    json::rows(value).iter().try_for_each(|value| {
        check_choice(rules, value)?;
        match (value.as_str(), value.as_f64()) {
            (Some(text), _) if param.verbatim => check_length(rules, text),
            (Some(text), _) => check_text(rules, text, places),
            (_, Some(number)) => check_range(rules, number),
            _ => Ok(()),
        }
    })
}

fn check_choice(rules: &Rules, value: &Value) -> Complaint {
    let word = |value: &Value| match (value.as_str(), value.as_f64().filter(|_| value.is_f64())) {
        (Some(text), _) => text.to_owned(),
        (_, Some(number)) => number.to_string(),
        _ => value.to_string(),
    };
    let choices: Vec<_> = rules.choices.iter().map(word).collect();
    require(choices.is_empty() || choices.contains(&word(value)), || {
        let choices: Vec<_> = choices.iter().map(String::as_str).collect();
        format!("is wrong: {}", spelling::not_one_of(&word(value), &choices))
    })
}

fn check_range(rules: &Rules, number: f64) -> Complaint {
    if let Some(least) = &rules.minimum {
        require(Some(number) >= least.as_f64(), || format!("must be at least {least}"))?;
    }
    if let Some(most) = &rules.maximum {
        require(Some(number) <= most.as_f64(), || format!("must be at most {most}"))?;
    }
    Ok(())
}

/// Compiles an argument's `pattern`.
pub fn pattern(source: &str) -> Result<Regex> {
    Regex::new(source)
        .map_err(|error| Error::config(format!("the pattern `{source}` is invalid: {error}")))
}

fn matches(source: &str, text: &str) -> std::result::Result<bool, String> {
    let unchecked = |error: &dyn std::fmt::Display| format!("cannot be checked: {error}");
    pattern(source).map_err(|e| unchecked(&e))?.is_match(text).map_err(|e| unchecked(&e))
}

fn check_length(rules: &Rules, text: &str) -> Complaint {
    let length = || text.chars().count() as u64;
    if let Some(least) = rules.min_length {
        require(length() >= least, || format!("must have at least {least} characters"))?;
    }
    if let Some(most) = rules.max_length {
        require(length() <= most, || format!("must have at most {most} characters"))?;
    }
    Ok(())
}

fn check_text(rules: &Rules, text: &str, places: &Places<'_>) -> Complaint {
    if let Some(control) =
        text.chars().find(|c| c.is_ascii_control() && !matches!(c, '\t' | '\n' | '\r'))
    {
        return Err(format!("holds the control character U+{:04X}", u32::from(control)));
    }
    check_length(rules, text)?;
    if let Some(source) = &rules.pattern {
        require(matches(source, text)?, || format!("must match {source}"))?;
    }

    let url = Url::parse(text).ok().filter(|_| !text.contains(char::is_whitespace));
    let accepts = |what: &str| rules.accepts.iter().any(|accepted| accepted == what);
    if let Some(format) = &rules.format {
        let is_accepted_id = format == "uri" && accepts("id") && is_id(text);
        let fits = match format.as_str() {
            "uri" => url.is_some(),
            "date" => text.len() == 10 && text.parse::<jiff::civil::Date>().is_ok(),
            "date-time" => text.parse::<jiff::Timestamp>().is_ok(),
            "email" => matches(r"^[^@\s]+@[^@\s.]+(\.[^@\s.]+)+$", text)?,
            _ => true,
        };
        require(fits || is_accepted_id, || format!("must have the format {format}"))?;
    }
    let is_web_url = url.as_ref().is_some_and(|url| matches!(url.scheme(), "http" | "https"));
    if let Some(kind) = rules.kind.filter(|_| !(is_web_url && accepts("url"))) {
        check_kind(kind, text, places)?;
    }
    match url {
        Some(url) => check_url(rules, &url),
        None => {
            require(rules.uri_origins.is_empty() || accepts("id"), || "must be a URL".to_owned())
        }
    }
}

fn check_url(rules: &Rules, url: &Url) -> Complaint {
    let origins = &rules.uri_origins;
    if !origins.is_empty() {
        let is_listed =
            |origin: &String| Url::parse(origin).is_ok_and(|o| o.origin() == url.origin());
        require(origins.iter().any(is_listed), || {
            format!("must be a URL at {}", origins.join(" or "))
        })?;
    }
    if let Some(source) = &rules.uri_path_pattern {
        let is_match = matches(&format!("^(?:{source})$"), url.path())?;
        require(is_match, || format!("must be a URL whose path matches {source}"))?;
    }
    let is_constrained = !origins.is_empty() || rules.uri_path_pattern.is_some();
    let has_user = !url.username().is_empty() || url.password().is_some();
    require(!(is_constrained && has_user), || "must not hold a user name or password".to_owned())
}

fn is_id(text: &str) -> bool {
    let is_escape = |w: &[u8]| w[0] == b'%' && w[1..].iter().all(u8::is_ascii_hexdigit);
    !text.contains(['?', '#'])
        && !text.contains("://")
        && !text.as_bytes().windows(3).any(is_escape)
}

fn check_kind(kind: ParamKind, text: &str, places: &Places<'_>) -> Complaint {
    let (holds, complaint) = match kind {
        ParamKind::Id => (is_id(text), "must be a bare id, with no `?`, `#`, `%XX` or `://`"),
        ParamKind::Path => {
            let real = fs::resolve(&absolute(text, places.env, places.working_dir));
            let roots = [Some(places.working_dir.to_owned()), places.env.user_home()];
            let is_inside = roots.iter().flatten().any(|root| real.starts_with(fs::resolve(root)));
            (is_inside, "must be a path inside the working folder or the home folder")
        }
        ParamKind::Selector => (
            !text.contains('`') && !text.to_lowercase().contains("<script"),
            "must be a CSS selector",
        ),
        ParamKind::ShellSafe => {
            (!text.contains(['$', '`', ';', '|', '&', '>']), "must not hold any of $ ` ; | & >")
        }
        ParamKind::AdapterRef => {
            let id = text
                .split_once('/')
                .and_then(|(site, command)| helve_core::OpId::new(site, command));
            (id.is_some(), "must be written site/command")
        }
    };
    require(holds, || complaint.to_owned())
}
