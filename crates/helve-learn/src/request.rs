//! The request of an endpoint as a template: what varies is an argument, a credential is a
//! reference, and the rest is as it was.

use helve_core::json::word;
use helve_drift::names::words;
use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::arguments::{Argument, Arguments};
use crate::credentials::{Login, Secrets, is_secret, is_secret_header};
use crate::endpoint::{Endpoint, is_id, stem};
use crate::har::{Body, Exchange};
use crate::paging::Paging;
use crate::yaml::{Yaml, hole, literal};

const MAX_SLOTS: usize = 200;

const SEARCHES: &[&str] = &[
    "k",
    "keyword",
    "keywords",
    "kw",
    "q",
    "query",
    "s",
    "search",
    "searchquery",
    "searchterm",
    "searchtext",
    "sql",
    "term",
    "text",
    "wd",
];
const SIZES: &[&str] = &[
    "count",
    "first",
    "hitsperpage",
    "limit",
    "max",
    "maxresults",
    "n",
    "num",
    "pagesize",
    "perpage",
    "rows",
    "size",
    "take",
];

/// Names of what is sent only to get past a cache.
const STAMPS: &[&str] = &["", "cachebust", "cb", "nocache", "rand", "rnd", "t", "timestamp", "ts"];

/// How the names of headers start that a browser, a proxy or a tracer adds by itself.
const AUTOMATIC: &[&str] = &[
    ":",
    "accept-",
    "baggage",
    "cache-control",
    "connection",
    "content-length",
    "cookie",
    "dnt",
    "host",
    "if-",
    "newrelic",
    "origin",
    "pragma",
    "priority",
    "proxy-",
    "range",
    "referer",
    "sec-",
    "sentry-",
    "te",
    "trace",
    "upgrade-",
    "user-agent",
    "x-b3-",
    "x-client-data",
    "x-correlation-",
    "x-datadog-",
    "x-request-id",
];

/// A place in a request that holds a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    Query(String),
    Form(String),
    /// A path in a JSON body.
    Json(Vec<String>),
}

impl Slot {
    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Query(name) | Self::Form(name) => name,
            Self::Json(path) => path.last().map_or("", String::as_str),
        }
    }

    pub(crate) fn path(&self) -> String {
        if let Self::Json(path) = self { path.join(".") } else { self.name().to_owned() }
    }
}

/// Each value of a request. A parameter that is repeated gives a list.
pub(crate) fn slots(exchange: &Exchange) -> Vec<(Slot, Value)> {
    fn leaves(value: &Value, path: &mut Vec<String>, all: &mut Vec<(Slot, Value)>) {
        let inner: Vec<(String, &Value)> = match value {
            Value::Object(fields) if !fields.is_empty() => {
                fields.iter().map(|(key, it)| (key.clone(), it)).collect()
            }
            Value::Array(items) if items.iter().any(Value::is_object) => {
                items.iter().enumerate().map(|(at, it)| (at.to_string(), it)).collect()
            }
            _ => return all.push((Slot::Json(path.clone()), value.clone())),
        };
        for (key, item) in inner {
            path.push(key);
            leaves(item, path, all);
            path.pop();
        }
    }

    let query = exchange
        .url
        .query_pairs()
        .map(|(name, value)| (Slot::Query(name.into()), value.into_owned()));
    let form = if let Body::Form(pairs) = &exchange.body { pairs.as_slice() } else { &[] };
    let mut all: Vec<(Slot, Value)> = Vec::new();
    for (slot, value) in query
        .chain(form.iter().map(|(name, value)| (Slot::Form(name.clone()), value.clone())))
        .take(10 * MAX_SLOTS)
    {
        match all.iter_mut().find(|(known, _)| *known == slot) {
            Some((_, Value::Array(values))) => values.push(value.into()),
            Some((_, first)) => *first = Value::Array(vec![first.take(), value.into()]),
            None => all.push((slot, value.into())),
        }
    }
    if let Body::Json(body) = &exchange.body {
        leaves(body, &mut Vec::new(), &mut all);
    }
    all
}

/// What each request of an endpoint had in one slot.
#[derive(Debug)]
pub(crate) struct Values {
    pub(crate) slot: Slot,
    pub(crate) values: Vec<Option<Value>>,
}

impl Values {
    fn of(samples: &[&Exchange]) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        for (at, sample) in samples.iter().enumerate() {
            for (slot, value) in slots(sample) {
                if all.len() <= MAX_SLOTS && all.iter().all(|it| it.slot != slot) {
                    all.push(Self { slot: slot.clone(), values: vec![None; samples.len()] });
                }
                all.iter_mut()
                    .filter(|it| it.slot == slot)
                    .for_each(|it| it.values[at] = Some(value.clone()));
            }
        }
        all
    }

    pub(crate) fn varies(&self) -> bool {
        self.values.iter().any(|value| *value != self.values[0])
    }

    fn given(&self) -> impl Iterator<Item = &Value> {
        self.values.iter().flatten().filter(|value| !value.is_null())
    }

    fn is(&self, names: &[&str]) -> bool {
        names.contains(&words(self.slot.name()).concat().as_str())
    }

    fn is_stamp(&self) -> bool {
        let is_time = |value: &Value| {
            word(value).parse::<f64>().is_ok_and(|it| it > 1e9 || it.fract() != 0.0)
        };
        self.is(STAMPS) && self.given().next().is_some() && self.given().all(is_time)
    }

    /// The argument's type. Text in a query stays text, since `007` is not 7.
    fn ty(&self) -> &'static str {
        let all = |is: fn(&Value) -> bool| self.given().next().is_some() && self.given().all(is);
        match () {
            () if all(Value::is_i64) => "int",
            () if all(Value::is_number) => "float",
            () if all(Value::is_boolean) => "bool",
            () if self.given().all(Value::is_string) => "str",
            () if !matches!(self.slot, Slot::Json(_)) => "str[]",
            () => "json",
        }
    }
}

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
    records: Vec<Value>,
    made: Template,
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
        Some(hole(&read))
    }

    fn url(&mut self) -> String {
        let Endpoint { model, samples, .. } = self.endpoint;
        let (segments, mut url) = (model.segments(), model.url.origin().ascii_serialization());
        for (at, segment) in segments.iter().enumerate() {
            let (own, end) = stem(segment);
            let varies = samples.iter().any(|it| it.segments()[at] != *segment);
            let before = at.checked_sub(1).map_or("", |before| segments[before]);
            // A small number that never changes and follows nothing plural is a version.
            let is_thing = is_id(segment)
                && (own.len() > 2 || before.ends_with('s') || (at > 0 && at + 1 == segments.len()));
            let (written, shown) = if self.secrets.are_in(own) {
                (self.credential(None, "path key", own).unwrap_or_default(), "{key}".to_owned())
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
                let example = Some(percent_decode_str(own).decode_utf8_lossy().into());
                let description = format!("Segment {} of the path", at + 1);
                let read = self.made.arguments.add(Argument {
                    is_segment: true,
                    example,
                    ..Argument::text(&name, description)
                });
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
        if !is_graphql
            && it
                .given()
                .map(word)
                .any(|value| is_secret(name, &value) || self.secrets.are_in(&value))
        {
            let place = matches!(it.slot, Slot::Query(_)).then_some("query");
            return self.credential(place, name, &word(&first)).map(Yaml::text);
        }
        let size = word(&first)
            .parse::<u64>()
            .ok()
            .filter(|size| *size > 0 && it.is(SIZES) && self.endpoint.is_list());
        if let Some(size) = size.filter(|_| self.made.size.is_none()) {
            self.made.size = Some(size);
            let largest = it.given().max_by_key(|value| word(value).parse::<u64>().ok());
            return Some(match self.made.paging {
                Some(_) => constant(largest.unwrap_or(&first)),
                None => Yaml::text(hole("args.limit")),
            });
        }
        let is_search = it.is(SEARCHES) && it.ty() == "str" && !is_graphql;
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
        let read = self.made.arguments.add(Argument {
            ty: it.ty(),
            is_required,
            default: default.filter(|_| is_everywhere && !is_required).map(listed),
            example: own.filter(|value| !value.is_null()).map(listed),
            ..Argument::text(
                if is_search && name != "sql" { "query" } else { name },
                format!("Sent as `{}`", helve_core::text::excerpt(name, 60)),
            )
        });
        Some(Yaml::text(hole(&read)))
    }

    /// Whether nothing else that the caller must give has come before it.
    fn is_only_variable(&self, it: &Values) -> bool {
        let is_setting = ["dir", "direction", "format", "lang", "order", "sort"]
            .iter()
            .any(|word| words(it.slot.name()).contains(&(*word).to_owned()));
        !is_setting
            && it.ty() != "bool"
            && self.made.arguments.0.iter().all(|other| !other.is_required)
            && !self.has_search
    }

    fn headers(&mut self) -> Vec<(String, Yaml)> {
        let Endpoint { model, samples, .. } = self.endpoint;
        let mut sent: Vec<_> = model.headers.iter().collect();
        sent.sort_by_key(|(name, _)| name != "authorization");
        let mut all: Vec<(String, Yaml)> = Vec::new();
        for pair @ (name, value) in sent {
            let is_automatic = AUTOMATIC
                .iter()
                .any(|start| name == start || (name.starts_with(start) && *start != "te"));
            let is_usual = match name.as_str() {
                "accept" => !value.contains("vnd."),
                "content-type" => !matches!(model.body, Body::Form(_)),
                _ => false,
            };
            if is_automatic || is_usual || all.iter().any(|(known, _)| known == name) {
                continue;
            }
            let written = match is_secret_header(name, value) || self.secrets.are_in(value) {
                true => self.credential(Some("header"), name, value),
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
        let made = Self {
            options: Vec::new(),
            arguments: Arguments::default(),
            login: Login::of(&endpoint.samples),
            paging: Paging::of(endpoint, &all),
            size: None,
            reads_cookies: false,
            route: String::new(),
        };
        let has_search = all.iter().any(|it| it.is(SEARCHES) && it.ty() == "str")
            && endpoint.model.graphql().is_none();
        let mut maker =
            Maker { site, endpoint, secrets, has_search, records: endpoint.records(), made };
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
