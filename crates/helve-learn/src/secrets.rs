//! The credentials that some traffic shows, which are kept out of everything that is written.

use helve_core::json::word;
use helve_drift::names::words;
use helve_exec::{MASK, Redactor, is_secret_name};
use serde_json::Value;

use crate::credentials::{is_csrf, is_idle, is_key, is_secret, is_secret_header, looks_random};
use crate::embedded::Embedding;
use crate::endpoint::{Endpoint, is_id};
use crate::har::{Exchange, Traffic};
use crate::slots::{SEARCHES, is_one_of, slots};

/// Words in the name of a value that looks random, and is no credential.
const PUBLIC: &[&str] = &[
    "after", "before", "build", "commit", "cursor", "etag", "hash", "id", "ids", "next", "page",
    "release", "revision", "sha", "sha256", "uuid", "version",
];

pub(crate) struct Secrets(Redactor);

/// Each text that a request has in a parameter, or inside one, with its name.
fn texts(exchange: &Exchange) -> Vec<(String, String)> {
    let mut all = Vec::new();
    for (slot, value) in slots(exchange) {
        let Value::String(text) = value else { continue };
        let inner = Embedding::of(&text).into_iter().flat_map(|it| it.pieces);
        all.extend(inner.filter_map(|it| Some((it.name, it.value.as_str()?.to_owned()))));
        all.push((slot.name().to_owned(), text));
    }
    all
}

/// What is a credential by its name, or by where it was sent.
fn named(exchange: &Exchange) -> impl Iterator<Item = String> {
    let Exchange { headers, cookies, url, .. } = exchange;
    let sent =
        headers.iter().filter(|(name, value)| name != "cookie" && is_secret_header(name, value));
    let sent = sent.filter_map(|(_, value)| value.split(' ').next_back());
    let kept = cookies.iter().filter(|(name, value)| !is_idle(name) || value.len() >= 12);
    let given = texts(exchange).into_iter().filter(|(name, value)| is_secret(name, value));
    let all = sent.chain(kept.map(|(_, value)| &**value)).chain(url.password());
    all.map(str::to_owned).chain(given.map(|(_, value)| value))
}

/// What is one by its looks: random, the same in every request, and no part of the records.
fn unnamed(endpoint: &Endpoint<'_>) -> Vec<String> {
    let random = |exchange: &Exchange| -> Vec<String> {
        let segments = exchange.segments().into_iter().filter(|it| !is_id(it));
        let headers = exchange.own_headers().cloned();
        let all =
            segments.map(|it| (String::new(), it.to_owned())).chain(headers).chain(texts(exchange));
        let is_public = |name: &str| {
            is_one_of(SEARCHES, name) || words(name).iter().any(|word| PUBLIC.contains(&&**word))
        };
        all.filter(|(name, value)| looks_random(value) && !is_public(name)).map(|it| it.1).collect()
    };
    let mut found = random(endpoint.model);
    for sample in &endpoint.samples {
        let own = if found.is_empty() { return found } else { random(sample) };
        found.retain(|value| own.contains(value));
    }
    let shown = word(&endpoint.records().into()).to_string();
    found.retain(|value| !shown.contains(&format!("\"{value}\"")));
    found
}

/// The keys in a reply's text, and the credentials in its links.
fn spotted(text: &str) -> Vec<String> {
    let all = text.split(|c: char| c.is_whitespace() || "\"'<>&?;,()#\\".contains(c));
    let secret = |word: &str| match word.split_once('=') {
        Some((name, value)) if is_secret(name, value) => Some(value.to_owned()),
        _ => is_key(word).then(|| word.to_owned()),
    };
    all.filter_map(secret).filter(|value| value.len() >= 8).collect()
}

impl Secrets {
    pub(crate) fn of(traffic: &Traffic, endpoints: &[Endpoint<'_>]) -> Self {
        let set = traffic.set_cookies.iter().filter(|value| value.len() >= 12).cloned();
        let sent = traffic.exchanges.iter().flat_map(named);
        let mut all: Vec<String> =
            set.chain(sent).chain(endpoints.iter().flat_map(unnamed)).collect();
        all.sort();
        all.dedup();
        Self(Redactor::of(&all))
    }

    pub(crate) fn are_in(&self, text: &str) -> bool {
        self.0.text(text) != text
    }

    /// Masks them in a reply's text, and with them whatever else there looks like one.
    pub(crate) fn mask_text(&self, text: &str) -> String {
        match spotted(text).as_slice() {
            [] => self.0.text(text),
            more => Redactor::of(more).text(&self.0.text(text)),
        }
    }

    /// As [`Self::mask_text`], and whatever a reply names as a secret. `name` is the value's key.
    pub(crate) fn mask(&self, value: &mut Value, name: &str) {
        match value {
            Value::String(text) => {
                let is_session =
                    words(name).contains(&"session".to_owned()) && is_secret(name, text);
                let is_named = is_csrf(name) || is_secret_name(name) || is_session;
                *text = if is_named { MASK.to_owned() } else { self.mask_text(text) };
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask(item, name)),
            Value::Object(fields) => {
                fields.iter_mut().for_each(|(name, item)| self.mask(item, name))
            }
            _ => {}
        }
    }
}
