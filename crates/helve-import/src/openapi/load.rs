//! Fetching a description, and those of the documents it refers to that a request depends on.

use std::collections::BTreeMap;
use std::path::PathBuf;

use helve_core::text::{self, excerpt};
use helve_core::{Code, Error, Object, Result, json};
use helve_exec::Cx;
use helve_exec::web::{Method, Request};
use helve_extract::charset::{self, Undeclared};
use serde_json::Value;
use serde_saphyr::{
    Budget, DuplicateKeyPolicy, NonFiniteFloatPolicy, Options, UserMessageFormatter,
};
use url::Url;

use super::Api;
use super::read::version;
use crate::{Definition, Fetched};

const MAX_DOCUMENTS: usize = 5000;

/// Of all documents together.
const MAX_BYTES: u64 = 128 << 20;

/// Of one YAML document, with its aliases expanded.
const MAX_YAML_NODES: usize = 8_000_000;

/// The parser's events that are kept for aliases to repeat, which are copied for each anchor above.
const MAX_ANCHORED: usize = 1_000_000;

/// Marks a reference from the web to a file, which is never followed.
const LOCAL: &str = "local:";

pub(super) async fn all(api: &Api, cx: &Cx) -> Result<Fetched> {
    let mut loader = Loader { api, cx, room: MAX_BYTES, warnings: Vec::new() };
    let root = loader.document(&api.location).await?;
    if version(&root).is_none() {
        let found = root.get("openapi").or(root.get("swagger"));
        let why = found.map_or("it has no `openapi` or `swagger` key".to_owned(), |found| {
            format!("its version is {}", excerpt(&found.to_string(), 40))
        });
        return Err(Error::invalid_input(format!(
            "{} is not Swagger 2 or OpenAPI 3: {why}",
            shown(&api.location)
        )));
    }
    let mut documents = Object::from_iter([(api.location.to_string(), root)]);
    let mut failures = BTreeMap::new();
    loop {
        let (mut derived, mut missing) = api.derive(cx.contract().id.site(), &documents);
        missing.retain(|url| !failures.contains_key(url));
        if missing.is_empty() {
            derived.warnings.splice(..0, failures.into_values().chain(loader.warnings));
            return Ok(Fetched {
                definition: Definition::Openapi(api.clone()),
                described: documents,
                derived,
            });
        }
        if documents.len() + failures.len() + missing.len() > MAX_DOCUMENTS {
            let message = format!(
                "the description refers to more than the limit of {MAX_DOCUMENTS} documents"
            );
            return Err(Error::new(Code::LimitExceeded, message));
        }
        for url in missing {
            match loader.referred(&url).await {
                Ok(document) => drop(documents.insert(url, document)),
                // An update must not lose operations to a passing fault.
                Err(error) if error.retryable => return Err(error),
                Err(error) => drop(failures.insert(
                    url,
                    format!("a referred document was not read: {}", error.with_suggestion()),
                )),
            }
        }
    }
}

fn local_path(url: &Url) -> Option<PathBuf> {
    url.to_file_path().ok().filter(|_| url.scheme() == "file")
}

pub(crate) fn shown(url: &Url) -> String {
    local_path(url)
        .map_or_else(|| helve_exec::web::display_url(url), |path| path.display().to_string())
}

struct Loader<'a> {
    api: &'a Api,
    cx: &'a Cx,
    room: u64,
    warnings: Vec<String>,
}

impl Loader<'_> {
    async fn referred(&mut self, url: &str) -> Result<Value> {
        if let Some(path) = url.strip_prefix(LOCAL) {
            return Err(Error::invalid_input(format!(
                "a description from the web cannot refer to the file {}",
                excerpt(path, 200)
            )));
        }
        let url = Url::parse(url)
            .ok()
            .filter(|url| matches!(url.scheme(), "file" | "http" | "https"))
            .ok_or_else(|| {
                Error::invalid_input(format!(
                    "`{}` is not a file or a web address",
                    excerpt(url, 200)
                ))
            })?;
        self.document(&url).await
    }

    /// Has an error with the code `too_large` name the limit, and not what was left of it.
    fn explain(&self, mut error: Error, too_large: Code, url: &Url) -> Error {
        if error.code == too_large && self.room < MAX_BYTES {
            let (what, limit) = (shown(url), text::size(MAX_BYTES));
            error.message =
                format!("with {what}, the description is over the size limit of {limit}");
        }
        error
    }

    async fn document(&mut self, url: &Url) -> Result<Value> {
        let (text, base) = match local_path(url) {
            Some(path) => {
                let bytes = self.cx.read_file(&path, self.room).await;
                let bytes = bytes.map_err(|error| self.explain(error, Code::LimitExceeded, url))?;
                (text::decode(&bytes).into_owned(), url.clone())
            }
            None => {
                let mut request = Request::new(Method::GET, url.clone());
                request.set_header("accept", "application/json, application/yaml, */*;q=0.5")?;
                if self.api.base_url.as_ref().is_some_and(|base| base.origin() == url.origin()) {
                    self.api.headers.set_as_headers(self.cx, &mut request)?;
                }
                let reply = self.cx.fetch(request, self.room).await;
                let reply =
                    reply.map_err(|error| self.explain(error, Code::ResponseTooLarge, url))?;
                (
                    charset::decode(&reply.body, reply.content_type(), Undeclared::Guess)
                        .into_owned(),
                    reply.url,
                )
            }
        };
        self.room = self.room.saturating_sub(text.len() as u64);
        let mut document = parse(&text, &shown(url), &mut self.warnings)?;
        // The first document's own references are the commonest, and are left short.
        anchor(&mut document, &base, (*url != self.api.location).then_some(url));
        Ok(document)
    }
}

fn parse(text: &str, what: &str, warnings: &mut Vec<String>) -> Result<Value> {
    if text.trim_start().starts_with('<') {
        return Err(Error::invalid_input(format!("{what} is HTML or XML, not a description"))
            .suggest("Give the address of the JSON or YAML file itself."));
    }
    if text.trim_start().starts_with(['{', '[']) || text.trim().is_empty() {
        let parsed = json::parse(text, what, Code::InvalidInput);
        // YAML can start with a bracket too, but would take a comment in JSON for part of a key.
        if parsed.is_ok() || !(what.ends_with(".yaml") || what.ends_with(".yml")) {
            return parsed;
        }
    }
    yaml(text, what, DuplicateKeyPolicy::Error).or_else(|repeated| {
        if repeated.code == Code::LimitExceeded {
            return Err(repeated);
        }
        let document = yaml(text, what, DuplicateKeyPolicy::LastWins)?;
        warnings.push(format!("a key is repeated, and the last one counts: {repeated}"));
        Ok(document)
    })
}

fn yaml(text: &str, what: &str, duplicate_keys: DuplicateKeyPolicy) -> Result<Value> {
    let mut budget = Budget::default();
    // A node is at most two events. The parser's own counts of aliases are far lower.
    let events = 2 * MAX_YAML_NODES;
    (budget.max_nodes, budget.max_merge_keys) = (MAX_YAML_NODES, MAX_YAML_NODES);
    (budget.max_anchors, budget.max_aliases) = (MAX_YAML_NODES, MAX_YAML_NODES);
    (budget.max_events, budget.max_recorded_anchor_events) = (events, MAX_ANCHORED);
    budget.max_total_scalar_bytes = MAX_BYTES as usize;
    budget.max_recorded_anchor_bytes = MAX_BYTES as usize;
    budget.max_depth = json::MAX_DEPTH;
    budget.enforce_alias_anchor_ratio = false;
    let mut options = Options::default();
    options.budget = Some(budget);
    options.alias_limits.max_total_replayed_events = events;
    options.duplicate_keys = duplicate_keys;
    options.strict_booleans = true;
    options.leading_zero_numbers_as_strings = true;
    options.allow_numeric_underscores = false;
    options.non_finite_float_policy = NonFiniteFloatPolicy::AsString;
    options.strict_indentation = false;
    options.with_snippet = false;
    serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        match error.budget_breach() {
            Some(_) => Error::new(
                Code::LimitExceeded,
                format!(
                    "{what} is over a limit: with aliases expanded it may have \
                     {MAX_YAML_NODES} YAML nodes, about {MAX_ANCHORED} of them under anchors, \
                     {} levels and {} of text",
                    json::MAX_DEPTH,
                    text::size(MAX_BYTES)
                ),
            ),
            None => Error::invalid_input(format!(
                "{what} is not YAML: {}",
                error.render_with_formatter(&UserMessageFormatter)
            )),
        }
    })
}

/// Spells out the references in a document that came from `base`. Those into itself get `own`.
fn anchor(node: &mut Value, base: &Url, own: Option<&Url>) {
    match node {
        Value::Array(items) => items.iter_mut().for_each(|item| anchor(item, base, own)),
        Value::Object(members) => {
            for (key, member) in members {
                match member {
                    Value::String(reference) if key == "$ref" => spell_out(reference, base, own),
                    _ => anchor(member, base, own),
                }
            }
        }
        _ => {}
    }
}

fn spell_out(reference: &mut String, base: &Url, own: Option<&Url>) {
    let (place, pointer) = reference.split_once('#').unwrap_or((reference, ""));
    let url = match (place, own) {
        ("", None) => return,
        ("", Some(own)) => own.to_string(),
        _ => match base.join(place) {
            Ok(url) if url.scheme() == "file" && base.scheme() != "file" => {
                format!("{LOCAL}{}", url.path())
            }
            Ok(url) => url.into(),
            Err(_) => format!("invalid:{place}"),
        },
    };
    *reference = format!("{url}#{pointer}");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn aliases_count_only_as_the_nodes_that_they_stand_for() {
        let text = format!("a: &a 1\nb: [{}]", "*a,".repeat(50_001));
        let document = parse(&text, "api.yaml", &mut Vec::new()).unwrap();
        assert_eq!(document["b"][50_000], 1);
    }
}
