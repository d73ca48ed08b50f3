//! Reading a HAR file as Chrome, Firefox, Playwright and helve write it.
//! Bodies stay where they are in its text, and only those that may be data are decoded.

use std::borrow::Cow;
use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use helve_core::{Code, Error, Result, json};
use helve_extract::charset::{self, Undeclared};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use url::Url;

/// The size limit of a HAR file.
pub const MAX_HAR_BYTES: u64 = 256 << 20;

/// The largest reply that is looked at, and the most bytes of all that are.
const MAX_BODY_BYTES: usize = 8 << 20;
const MAX_BODIES_BYTES: usize = 48 << 20;

/// The most replies with data that are looked at.
const MAX_EXCHANGES: usize = 2000;

/// The most that are looked at of requests that differ only in their numbers, as polls do.
const MAX_REPEATS: usize = 20;

/// Words in the address of a request that reports on the visitor, or sets the page up.
const NOISE: &[&str] = &[
    "analytics",
    "beacon",
    "collect",
    "doubleclick",
    "googletagmanager",
    "i18n",
    "locales",
    "manifest",
    "pixel",
    "rum",
    "sentry",
    "telemetry",
    "track",
    "tracking",
    "translations",
    "webmanifest",
];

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
    "trace",
    "upgrade-",
    "user-agent",
    "x-b3-",
    "x-client-data",
    "x-correlation-",
    "x-datadog-",
    "x-request-id",
];

#[derive(Deserialize)]
struct File<'a> {
    #[serde(borrow)]
    log: Log<'a>,
}

#[derive(Deserialize)]
struct Log<'a> {
    #[serde(borrow)]
    entries: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
struct Entry<'a> {
    #[serde(borrow)]
    request: Asked<'a>,
    response: Answer<'a>,
}

#[derive(Deserialize)]
struct Pair {
    name: String,
    value: Option<String>,
}

#[derive(Deserialize)]
struct Asked<'a> {
    method: String,
    url: String,
    headers: Option<Vec<Pair>>,
    cookies: Option<Vec<Pair>>,
    #[serde(borrow, rename = "postData")]
    body: Option<Content<'a>>,
}

#[derive(Deserialize)]
struct Answer<'a> {
    status: i64,
    headers: Option<Vec<Pair>>,
    #[serde(borrow)]
    content: Option<Content<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Content<'a> {
    mime_type: Option<String>,
    #[serde(borrow)]
    text: Option<&'a RawValue>,
    encoding: Option<String>,
    params: Option<Vec<Pair>>,
    /// Where Playwright has put a body that is attached.
    #[serde(rename = "_file")]
    file: Option<String>,
}

/// Gives the bytes of a file that lies beside the HAR file.
type Attachments<'a> = &'a dyn Fn(&str, u64) -> Option<Vec<u8>>;

impl Content<'_> {
    fn text(&self, attached: Attachments<'_>) -> Option<String> {
        let decode = |bytes: Vec<u8>| {
            charset::decode(&bytes, self.mime_type.as_deref(), Undeclared::Utf8).into()
        };
        let Some(raw) = self.text.filter(|raw| raw.get() != "\"\"") else {
            let name = self.file.as_deref().filter(|name| !name.contains(['/', '\\']));
            return attached(name?, MAX_BODY_BYTES as u64).map(decode);
        };
        let raw = Some(raw.get()).filter(|raw| raw.len() <= MAX_BODY_BYTES)?;
        let Ok(Value::String(text)) = json::parse(raw, "", Code::InvalidInput) else { return None };
        match self.encoding.as_deref() {
            Some("base64") => {
                BASE64_STANDARD.decode(text.split_whitespace().collect::<String>()).ok().map(decode)
            }
            _ => Some(text),
        }
    }
}

/// The body of a request.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Body {
    None,
    Json(Value),
    Form(Vec<(String, String)>),
}

/// The body of a reply.
#[derive(Debug)]
pub(crate) enum Data {
    Json(Value),
    Html(String),
}

/// A request that was answered with what may be data.
#[derive(Debug)]
pub(crate) struct Exchange {
    pub(crate) method: String,
    pub(crate) url: Url,
    /// With their names in lower case.
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) cookies: Vec<(String, String)>,
    pub(crate) body: Body,
    /// The reply's `Link` header.
    pub(crate) link: Option<String>,
    pub(crate) data: Data,
}

impl Exchange {
    /// The headers that the page itself has set.
    pub(crate) fn own_headers(&self) -> impl Iterator<Item = &(String, String)> {
        let is_automatic =
            |name: &str| name == "te" || AUTOMATIC.iter().any(|start| name.starts_with(start));
        self.headers.iter().filter(move |(name, _)| !is_automatic(name))
    }
}

/// What a HAR file holds that may carry data, and an account of the rest.
#[derive(Debug, Default)]
pub struct Traffic {
    pub(crate) exchanges: Vec<Exchange>,
    /// The values of cookies that replies have set.
    pub(crate) set_cookies: Vec<String>,
    entries: usize,
    failed: usize,
    bodiless: usize,
    /// How many had a reply, or else a body, in a form that no adapter is learned from.
    foreign_replies: usize,
    foreign_bodies: usize,
    /// How many were left unread for a limit.
    unread: usize,
    /// How often each request has come, apart from its numbers.
    repeats: HashMap<String, usize>,
}

fn pairs(all: Option<Vec<Pair>>) -> Vec<(String, String)> {
    all.into_iter().flatten().map(|pair| (pair.name, pair.value.unwrap_or_default())).collect()
}

fn headers(all: Option<Vec<Pair>>) -> Vec<(String, String)> {
    pairs(all).into_iter().map(|(name, value)| (name.to_ascii_lowercase(), value)).collect()
}

fn values<'a>(headers: &'a [(String, String)], name: &'a str) -> impl Iterator<Item = &'a str> {
    headers.iter().filter(move |(own, _)| own == name).flat_map(|(_, value)| value.lines())
}

fn is_noise(url: &Url) -> bool {
    let place = format!("{} {}", url.host_str().unwrap_or_default(), url.path()).to_lowercase();
    let mut words = place.split(|c: char| !c.is_ascii_alphanumeric());
    // `track` is also what a music service serves, and then an id follows it.
    let is_last = |word: &str| place.trim_end_matches('/').ends_with(word);
    place.ends_with(".map")
        || words.any(|word| NOISE.contains(&word) && (word != "track" || is_last(word)))
}

fn body(content: Option<Content<'_>>, attached: Attachments<'_>) -> Option<Body> {
    let Some(mut content) = content else { return Some(Body::None) };
    let is_form =
        content.mime_type.as_deref().is_some_and(|it| it.contains("x-www-form-urlencoded"));
    let params = pairs(content.params.take());
    match content.text(attached) {
        Some(text) if text.trim_start().starts_with('{') => text.parse().ok().map(Body::Json),
        Some(text) if is_form => {
            Some(Body::Form(url::form_urlencoded::parse(text.as_bytes()).into_owned().collect()))
        }
        None if params.is_empty() => Some(Body::None),
        None if is_form => Some(Body::Form(params)),
        _ => None,
    }
}

fn data(text: String, mime_type: &str) -> Option<Data> {
    match text.trim_start_matches(helve_extract::is_space).starts_with(['{', '[']) {
        true => json::parse(text.trim_start_matches('\u{feff}'), "", Code::InvalidInput)
            .ok()
            .map(Data::Json),
        false => mime_type.contains("html").then_some(Data::Html(text)),
    }
}

impl Traffic {
    /// Reads a HAR file. `name` is how messages refer to it, and `attached` reads a file beside it.
    pub fn read(name: &str, bytes: &[u8], attached: Attachments<'_>) -> Result<Self> {
        let invalid =
            |why: &str| Error::invalid_input(format!("{name} is not a usable HAR file: {why}"));
        if bytes.starts_with(b"PK\x03\x04") {
            return Err(invalid("it is a zip archive")
                .suggest("Unpack it, and give the .har file that is in it."));
        }
        let text: Cow<'_, str> = match std::str::from_utf8(bytes) {
            // A file that was cut inside a character is cut short, not in another encoding.
            Err(error) if error.error_len().is_none() => String::from_utf8_lossy(bytes),
            _ => helve_core::text::decode(bytes),
        };
        let File { log } = serde_json::from_str(&text).map_err(|error| match error.is_eof() {
            true if text.trim().is_empty() => invalid("it is empty"),
            true => invalid(&format!("it is cut short, at line {}", error.line()))
                .suggest("Save it again, and wait until the browser has finished writing it."),
            false => invalid(&helve_core::text::excerpt(&error.to_string(), 200)),
        })?;
        let (mut traffic, mut room) =
            (Self { entries: log.entries.len(), ..Self::default() }, MAX_BODIES_BYTES);
        for raw in log.entries {
            // An entry that is not whole is one that was still under way.
            let Ok(entry) = serde_json::from_str(raw.get()) else { continue };
            traffic.add(entry, attached, &mut room);
        }
        Ok(traffic)
    }

    fn add(
        &mut self,
        Entry { request, response }: Entry<'_>,
        attached: Attachments<'_>,
        room: &mut usize,
    ) -> Option<()> {
        let answered = headers(response.headers);
        let set = values(&answered, "set-cookie")
            .filter_map(|line| line.split(';').next()?.split_once('='));
        self.set_cookies.extend(set.map(|(_, value)| value.to_owned()));
        let mut url = Url::parse(&request.url)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https") && !is_noise(url))?;
        // Java's servers put the session in the path until they have seen their cookie come back.
        if let Some((path, session)) = url.path().to_owned().split_once(";jsessionid=") {
            self.set_cookies.push(session.to_owned());
            url.set_path(path);
        }
        let content = response.content.unwrap_or_default();
        let stated = content.mime_type.as_deref().filter(|it| !it.is_empty() && *it != "x-unknown");
        let mime_type =
            stated.or(values(&answered, "content-type").next()).unwrap_or_default().to_lowercase();
        let is_named = mime_type.contains("json") || mime_type.contains("html");
        self.foreign_replies += usize::from(
            mime_type.contains("javascript")
                && url.query_pairs().any(|(name, _)| name == "callback" || name == "jsonp"),
        );
        (is_named || mime_type.is_empty() || mime_type.starts_with("text/plain")).then_some(())?;
        // A reply from the cache is saved with its body.
        if !matches!(response.status, 200..=299 | 304) {
            self.failed += 1;
            return None;
        }
        let sent = request.body.as_ref().and_then(|body| body.text).map_or("", RawValue::get);
        let kind = url.as_str().chars().chain(sent.chars()).filter(|c| !c.is_ascii_digit());
        let seen = self.repeats.entry(kind.take(2000).collect()).or_default();
        (*seen < MAX_REPEATS).then(|| *seen += 1)?;
        let size = content.text.map_or(0, |raw| raw.get().len());
        if size > MAX_BODY_BYTES.min(*room) || self.exchanges.len() == MAX_EXCHANGES {
            self.unread += 1;
            return None;
        }
        let Some(text) = content.text(attached) else {
            self.bodiless += usize::from(is_named);
            return None;
        };
        let (size, Some(data)) = (text.len(), data(text, &mime_type)) else {
            self.foreign_replies += usize::from(is_named);
            return None;
        };
        let headers = headers(request.headers);
        let mut cookies = pairs(request.cookies);
        if cookies.is_empty() {
            let sent = values(&headers, "cookie").flat_map(|all| all.split(';'));
            let pair = |it: &str| {
                it.split_once('=').map_or((String::new(), it.to_owned()), |(name, value)| {
                    (name.to_owned(), value.to_owned())
                })
            };
            cookies.extend(sent.map(str::trim).map(pair));
        }
        let link = Some(values(&answered, "link").collect::<Vec<_>>().join(", "))
            .filter(|it| !it.is_empty());
        let (method, Some(body)) =
            (request.method.to_ascii_uppercase(), body(request.body, attached))
        else {
            self.foreign_bodies += 1;
            return None;
        };
        *room = room.saturating_sub(size);
        self.exchanges.push(Exchange { method, url, headers, cookies, body, link, data });
        Some(())
    }

    /// What may have been data, and was not read.
    pub fn left_out(&self) -> Vec<String> {
        let limits = format!(
            "past the limits of {} MiB each, and {} MiB and {MAX_EXCHANGES} in all",
            MAX_BODY_BYTES >> 20,
            MAX_BODIES_BYTES >> 20
        );
        tally([
            (self.unread, &limits),
            (
                self.foreign_replies,
                "with a reply that is not plain JSON (JSONP, a guard ahead of it, or JSON lines)",
            ),
            (
                self.foreign_bodies,
                "with a body that is neither a JSON object nor a form (a batch, or an upload)",
            ),
        ])
    }

    /// The error of traffic from which nothing could be learned.
    pub fn barren(&self, name: &str) -> Error {
        let counts = tally([
            (self.exchanges.len(), "with no records in the reply"),
            (self.bodiless, "saved without the reply"),
            (self.failed, "failed or redirected"),
        ]);
        let told: String =
            counts.iter().chain(&self.left_out()).map(|it| format!("; {it}")).collect();
        let advice = match self {
            Self { bodiless: 1.., .. } => "Save the HAR with its content, before the page is left.",
            Self { unread: 1.., .. } => "Record fewer requests, or ask for fewer rows.",
            _ => "Record while the page loads or searches for the data that you want.",
        };
        let message =
            format!("none of the {} request(s) in {name} carries data{told}", self.entries);
        Error::new(Code::EmptyResult, message).suggest(advice)
    }
}

fn tally(counts: [(usize, &str); 3]) -> Vec<String> {
    counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{count} {what}"))
        .collect()
}
