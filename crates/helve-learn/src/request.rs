//! The request of an endpoint as a template: what varies is an argument, a credential is a
//! reference, and the rest is as it was.

use helve_core::json::word;
use helve_core::text::excerpt;
use helve_drift::names::words;
use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::arguments::{Argument, Arguments};
use crate::credentials::{Login, is_secret, is_secret_header};
use crate::embedded::Embedding;
use crate::endpoint::{Endpoint, is_id, stem};
use crate::har::Body;
use crate::paging::{self, Paging};
use crate::secrets::Secrets;
use crate::slots::{MAX_SLOTS, SEARCHES, SIZES, Slot, Values, is_one_of};
use crate::yaml::{Yaml, hole, literal};

/// A request, and all that it needs from its caller.
pub(crate) struct Template {
    /// The options of the step.
    pub(crate) options: Vec<(&'static str, Yaml)>,
    pub(crate) arguments: Arguments,
    pub(crate) login: Login,
    pub(crate) paging: Option<Paging>,
    /// The usual number of rows, if the request says how many it wants.
    pub(crate) size: Option<u64>,
    pub(crate) reads_cookies: bool,
    /// The path, with a name in braces for each argument.
    pub(crate) route: String,
}

struct Maker<'a> {
    site: &'a str,
    endpoint: &'a Endpoint<'a>,
    secrets: &'a Secrets,
    has_search: bool,
    /// Whether its rows are asked for from a first to a last.
    is_ranged: bool,
    records: Vec<Value>,
    /// The values that each argument stands for, and its expression.
    sources: Vec<(Vec<Option<Value>>, String)>,
    made: Template,
}

/// Whether a parameter of this name says how rows are given, and not which.
fn is_setting(name: &str) -> bool {
    let is_word =
        |word: &String| ["dir", "direction", "format", "lang", "order", "sort"].contains(&&**word);
    words(name).iter().any(is_word)
        || is_one_of(paging::PAGES, name)
        || is_one_of(paging::OFFSETS, name)
}

/// `value`, with no template in its text.
fn constant(value: &Value) -> Yaml {
    match value {
        Value::String(text) => Yaml::text(literal(text)),
        Value::Array(items) => Yaml::List(items.iter().map(constant).collect()).inline(),
        Value::Object(fields) => {
            Yaml::map(fields.iter().map(|(key, it)| (key.as_str(), constant(it)))).inline()
        }
        other => Yaml::value(other.clone()),
    }
}

/// Sets the value at `path` in a body that is being built. Where `model` has a list, so does that.
fn put(body: &mut Yaml, model: Option<&Value>, path: &[String], value: Yaml) {
    let Some((key, rest)) = path.split_first() else { return *body = value };
    if model.is_some_and(Value::is_array) && !matches!(body, Yaml::List(_)) {
        *body = Yaml::List(Vec::new());
    }
    let inner = match body {
        Yaml::List(items) => match key.parse::<usize>() {
            Ok(at) if at < items.len() => &mut items[at],
            _ => items.push_mut(Yaml::Map(Vec::new())),
        },
        Yaml::Map(pairs) => match pairs.iter().position(|(known, _)| known == key) {
            Some(at) => &mut pairs[at].1,
            None => &mut pairs.push_mut((key.clone(), Yaml::Map(Vec::new()))).1,
        },
        _ => return,
    };
    put(inner, model.and_then(|it| helve_core::json::child(it, key)), rest, value);
}

impl Maker<'_> {
    fn credential(
        &mut self,
        place: Option<&'static str>,
        name: &str,
        value: &str,
    ) -> Option<String> {
        let read = self.made.login.refer(self.site, self.endpoint.model, place, (name, value))?;
        self.made.reads_cookies |= !read.starts_with("env.");
        Some(read)
    }

    /// The expression of `argument`, or of the one that had the same `values` in another place.
    fn argument(&mut self, values: Vec<Option<Value>>, argument: Argument) -> String {
        // Two small numbers are alike by chance.
        let is_telling = values.iter().flatten().any(|it| it.is_string() && word(it).len() > 2);
        if let Some((_, read)) = self.sources.iter().find(|it| is_telling && it.0 == values) {
            return read.clone();
        }
        self.sources.push_mut((values, self.made.arguments.add(argument))).1.clone()
    }

    fn url(&mut self) -> String {
        let Endpoint { model, samples, .. } = self.endpoint;
        let (segments, mut url) =
            (model.segments(), literal(&model.url.origin().ascii_serialization()));
        for (at, segment) in segments.iter().enumerate() {
            let (own, end) = stem(segment);
            let varies = samples.iter().any(|it| it.segments()[at] != *segment);
            let before = at.checked_sub(1).map_or("", |before| segments[before]);
            // A small number that never changes and follows nothing plural is a version.
            let is_thing = is_id(segment)
                && (own.len() > 2 || before.ends_with('s') || (at > 0 && at + 1 == segments.len()));
            let (written, shown) = if self.secrets.are_in(own) {
                (
                    hole(&self.credential(None, "path key", own).unwrap_or_default()),
                    "{key}".to_owned(),
                )
            } else if varies || is_thing {
                let is_last = at + 1 == segments.len();
                let kind = before
                    .strip_suffix('s')
                    .filter(|it| !it.is_empty() && it.chars().all(|c| c.is_ascii_alphabetic()));
                let name = match (is_id(segment), kind) {
                    (true, Some(kind)) if !is_last => format!("{kind} id"),
                    (true, _) => "id".to_owned(),
                    (false, kind) => kind.unwrap_or("name").to_owned(),
                };
                let value = |segment: &str| {
                    Some(percent_decode_str(stem(segment).0).decode_utf8_lossy().into())
                };
                let (example, values) =
                    (value(segment), samples.iter().map(|it| value(it.segments()[at])));
                let description = format!("Segment {} of the path", at + 1);
                let read = self.argument(
                    values.collect(),
                    Argument { is_segment: true, example, ..Argument::text(&name, description) },
                );
                (
                    hole(&format!("{read} | urlencode")),
                    format!("{{{}}}", read.trim_start_matches("args.")),
                )
            } else {
                (literal(own), own.to_owned())
            };
            url += &format!("/{written}{end}");
            self.made.route += &format!("/{shown}{end}");
        }
        url
    }

    /// Whether a parameter picks the rows that have its value in a field of its name.
    fn is_filter(&self, it: &Values, value: &Value) -> bool {
        let name = words(it.slot.name());
        let is_it = |(key, own): (&String, &Value)| {
            let key = words(key);
            !key.is_empty()
                && name.starts_with(&key)
                && word(own).to_lowercase().contains(&word(value).to_lowercase())
        };
        let has = |record: &Value| record.as_object().into_iter().flatten().any(is_it);
        !word(value).is_empty() && !self.records.is_empty() && self.records.iter().all(has)
    }

    /// What goes in a slot, or `None` if it is left out.
    fn fill(&mut self, it: &Values) -> Option<Yaml> {
        let Endpoint { model, samples, .. } = self.endpoint;
        let own = samples
            .iter()
            .position(|sample| std::ptr::eq(*sample, *model))
            .and_then(|at| it.values[at].clone());
        let first = own.clone().or_else(|| it.given().next().cloned()).unwrap_or_default();
        let (name, is_everywhere) = (it.slot.name(), !it.values.contains(&None));
        if self.made.paging.as_ref().is_some_and(|paging| paging.slots.contains(&it.slot))
            || it.is_stamp()
        {
            return None;
        }
        let is_graphql = model.graphql().is_some()
            && ["query", "operationName"].contains(&it.slot.path().as_str());
        let is_search = it.is(SEARCHES) && it.ty() == "str" && !is_graphql;
        if let Some(text) = first
            .as_str()
            .filter(|text| !is_secret(name, text) && (!is_search || text.starts_with('{')))
            && let Some(template) = Embedding::of(text).and_then(|own| self.embed(it, &own))
        {
            return Some(Yaml::text(template));
        }
        if self.is_ranged && it.is(paging::OFFSETS) {
            let least = it.given().min_by_key(|value| word(value).parse::<u64>().ok());
            return Some(constant(least.unwrap_or(&first)));
        }
        if !is_graphql
            && it
                .given()
                .map(word)
                .any(|value| is_secret(name, &value) || self.secrets.are_in(&value))
        {
            let place = matches!(it.slot, Slot::Query(_)).then_some("query");
            return self.credential(place, name, &word(&first)).map(|read| Yaml::text(hole(&read)));
        }
        let size = word(&first)
            .parse::<u64>()
            .ok()
            .filter(|size| *size > 0 && self.endpoint.is_list())
            .filter(|_| it.is(SIZES) || (self.is_ranged && it.is(paging::ENDS)));
        if let Some(size) = size.filter(|_| self.made.size.is_none()) {
            self.made.size = Some(size);
            let largest = it.given().max_by_key(|value| word(value).parse::<u64>().ok());
            return Some(match self.made.paging {
                Some(_) => constant(largest.unwrap_or(&first)),
                None => Yaml::text(hole("args.limit")),
            });
        }
        let is_variable = matches!(&it.slot, Slot::Json(path) if path[0] == "variables" && !first.is_null() && !first.is_object());
        if !(it.varies() || is_search || is_variable || self.is_filter(it, &first)) {
            return Some(constant(&first));
        }
        let is_blank_somewhere = it.values.iter().flatten().any(|value| word(value).is_empty());
        let is_required = is_everywhere
            && !is_blank_somewhere
            && (is_search || (it.varies() && self.is_only_variable(it)));
        let listed = |value: Value| {
            if it.ty() == "str[]" && !value.is_array() { vec![value].into() } else { value }
        };
        let blank = is_blank_somewhere
            .then(|| it.given().find(|value| word(value).is_empty()).cloned())
            .flatten();
        let default = blank.or(own.clone().filter(|value| !value.is_null() && !is_blank_somewhere));
        let sent = format!("Sent as `{}`", excerpt(name, 60));
        // An example shows a value's syntax, which a plain word has none of.
        let description =
            match first.as_str().filter(|text| text.contains([':', '=', '(', '{', ','])) {
                Some(text) => format!("{sent}, such as {}", excerpt(text, 80)),
                None => sent,
            };
        let read = self.argument(
            it.values.clone(),
            Argument {
                ty: it.ty(),
                is_required,
                default: default.filter(|_| is_everywhere && !is_required).map(listed),
                example: own.filter(|value| !value.is_null()).map(listed),
                ..Argument::text(
                    if is_search && name != "sql" { "query" } else { name },
                    description,
                )
            },
        );
        Some(Yaml::text(hole(&read)))
    }

    /// The template of a slot whose text has values inside. `None` if other things vary in it.
    fn embed(&mut self, it: &Values, own: &Embedding<'_>) -> Option<String> {
        let frame = own.frame();
        let read = |value| Option::as_ref(value).and_then(Value::as_str).and_then(Embedding::of);
        let alike: Vec<_> =
            it.values.iter().map(|value| read(value).filter(|it| it.frame() == frame)).collect();
        let within = format!("Sent inside `{}`", excerpt(it.slot.name(), 60));
        let mut has_holes = false;
        let template = own.template(|at, piece| {
            let values = alike.iter().map(|it| Some(it.as_ref()?.pieces.get(at)?.value.clone()));
            let (values, name, text) =
                (values.collect::<Vec<_>>(), &piece.name, word(&piece.value));
            let varies = values.iter().flatten().any(|value| *value != piece.value);
            let is_search = is_one_of(SEARCHES, name) && piece.value.is_string();
            let size = text.parse::<u64>().ok().filter(|size| *size > 0 && is_one_of(SIZES, name));
            let read = if piece.value.is_string()
                && (is_secret(name, &text) || self.secrets.are_in(&text))
            {
                self.credential(None, name, &text)
            } else if size.is_some() && self.endpoint.is_list() && self.made.paging.is_none() {
                self.made.size = self.made.size.or(size);
                Some(
                    if piece.value.is_string() { "String(args.limit)" } else { "args.limit" }
                        .to_owned(),
                )
            } else if varies || is_search {
                let is_first =
                    !self.has_search && self.made.arguments.0.iter().all(|it| !it.is_required);
                let is_required = piece.value.is_string()
                    && !text.is_empty()
                    && (is_search || (is_first && !is_setting(name)));
                Some(self.argument(
                    values,
                    Argument {
                        ty: if piece.value.is_string() { "str" } else { "int" },
                        is_required,
                        default: (!is_required).then(|| piece.value.clone()),
                        example: Some(piece.value.clone()),
                        ..Argument::text(if is_search { "query" } else { name }, within.clone())
                    },
                ))
            } else {
                None
            };
            read.inspect(|_| has_holes = true)
        });
        has_holes.then_some(template)
    }

    /// Whether nothing else that the caller must give has come before it.
    fn is_only_variable(&self, it: &Values) -> bool {
        !is_setting(it.slot.name())
            && it.ty() != "bool"
            && self.made.arguments.0.iter().all(|other| !other.is_required)
            && !self.has_search
    }

    fn headers(&mut self) -> Vec<(String, Yaml)> {
        let Endpoint { model, samples, .. } = self.endpoint;
        let mut sent: Vec<_> = model.own_headers().collect();
        sent.sort_by_key(|(name, _)| name != "authorization");
        let mut all: Vec<(String, Yaml)> = Vec::new();
        for pair @ (name, value) in sent {
            let is_usual = match name.as_str() {
                "accept" => !value.contains("vnd."),
                "content-type" => !matches!(model.body, Body::Form(_)),
                _ => false,
            };
            if is_usual || all.iter().any(|(known, _)| known == name) {
                continue;
            }
            let written = match is_secret_header(name, value) || self.secrets.are_in(value) {
                true => self.credential(Some("header"), name, value).map(|read| hole(&read)),
                false => samples.iter().all(|it| it.headers.contains(pair)).then(|| literal(value)),
            };
            all.extend(written.map(|text| (name.clone(), Yaml::text(text))));
        }
        if matches!(model.body, Body::Form(_)) {
            all.retain(|(name, _)| name != "content-type");
            all.push(("content-type".to_owned(), Yaml::text("application/x-www-form-urlencoded")));
        }
        all
    }
}

impl Template {
    /// `None` if the requests have too many parameters to be an operation.
    pub(crate) fn of(site: &str, endpoint: &Endpoint<'_>, secrets: &Secrets) -> Option<Self> {
        let all = Some(Values::of(&endpoint.samples)).filter(|all| all.len() <= MAX_SLOTS)?;
        let is_ranged = endpoint.is_list() && paging::is_ranged(&all);
        let made = Self {
            options: Vec::new(),
            arguments: Arguments::default(),
            login: Login::of(&endpoint.samples),
            paging: Paging::of(endpoint, &all).filter(|_| !is_ranged),
            size: None,
            reads_cookies: false,
            route: String::new(),
        };
        let has_search = all.iter().any(|it| it.is(SEARCHES) && it.ty() == "str")
            && endpoint.model.graphql().is_none();
        let mut maker = Maker {
            site,
            endpoint,
            secrets,
            has_search,
            is_ranged,
            records: endpoint.records(),
            sources: Vec::new(),
            made,
        };
        let (url, headers) = (maker.url(), maker.headers());
        let (mut params, mut body) = (Vec::new(), Yaml::Map(Vec::new()));
        let sent = if let Body::Json(sent) = &endpoint.model.body { Some(sent) } else { None };
        for it in &all {
            match (maker.fill(it), &it.slot) {
                (None, _) => {}
                (Some(value), Slot::Query(name)) => params.push((name.clone(), value)),
                (Some(value), Slot::Form(name)) => {
                    put(&mut body, None, std::slice::from_ref(name), value)
                }
                (Some(value), Slot::Json(path)) => put(&mut body, sent, path, value),
            }
        }
        let (model, mut made) = (endpoint.model, maker.made);
        let options = [
            Some(("url", Yaml::text(url))),
            (model.method != "GET").then(|| ("method", Yaml::text(&model.method))),
            (!params.is_empty()).then_some(("params", Yaml::Map(params))),
            (!headers.is_empty()).then_some(("headers", Yaml::Map(headers))),
            (model.body != Body::None).then_some(("body", body)),
            made.paging.as_ref().map(|paging| ("paginate", paging.to_yaml())),
        ];
        made.options = options.into_iter().flatten().collect();
        Some(made)
    }
}
