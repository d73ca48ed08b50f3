//! Answering from a recording. Nothing here can open a socket or look up a name.

mod place;

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::AtomicBool;

use crate::AddressGuard;
use crate::web::{
    HeaderMap, HeaderName, HeaderValue, Request, Response, Socket, StatusCode, Transport, Url,
    header,
};
use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use futures_util::stream;
use helve_core::text::excerpt;
use helve_core::{Code, Error, Result, json};
use serde::Deserialize;
use serde_json::Value;
use url::{Position, form_urlencoded};

use self::place::Place;
use super::{Direction, Fixture, Frame, Pair};
use crate::secrets::MASK;

#[derive(Deserialize)]
struct File {
    log: Log,
}

#[derive(Deserialize)]
struct Log {
    entries: Vec<Entry>,
    #[serde(rename = "_helve")]
    fixture: Option<Value>,
}

#[derive(Deserialize)]
struct Entry {
    request: Asked,
    response: Answer,
    #[serde(default, rename = "_webSocketMessages")]
    frames: Vec<Frame>,
    /// For a request with no answer, whether it may have arrived.
    #[serde(rename = "_sent")]
    was_sent: Option<bool>,
    #[serde(default, rename = "_truncated")]
    is_truncated: bool,
    #[serde(skip)]
    was_used: AtomicBool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Asked {
    method: String,
    url: String,
    post_data: Option<Posted>,
}

#[derive(Deserialize)]
struct Posted {
    text: Option<String>,
    params: Option<Vec<Pair>>,
}

#[derive(Deserialize)]
struct Answer {
    status: i32,
    #[serde(default)]
    headers: Vec<Pair>,
    #[serde(default)]
    content: Content,
    #[serde(rename = "redirectURL")]
    redirect_url: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Content {
    size: Option<i64>,
    mime_type: Option<String>,
    text: Option<String>,
    encoding: Option<String>,
}

/// A transport that answers from a HAR file.
///
/// A request matches on its method, its URL with the query in any order, and its
/// body, which is compared as a value if it is JSON. Entries that match alike
/// answer in turn, and the last one repeats.
pub struct Replay {
    name: String,
    /// By method and URL without its query.
    entries: HashMap<String, Place>,
    fixture: Option<Fixture>,
}

type Query = Vec<(String, String)>;

fn sorted_pairs(encoded: &str) -> Query {
    let mut pairs: Query = form_urlencoded::parse(encoded.as_bytes()).into_owned().collect();
    pairs.sort();
    pairs
}

fn key(method: &str, url: &Url) -> (String, Query) {
    let place = format!(
        "{} {}://{}",
        method.to_uppercase(),
        url.scheme(),
        &url[Position::BeforeHost..Position::AfterPath]
    );
    (place, sorted_pairs(url.query().unwrap_or_default()))
}

/// Whether `sent` is what was recorded, a mask standing for any text.
fn fits(recorded: &str, sent: &str) -> bool {
    let Some((start, pieces)) = recorded.split_once(MASK) else { return recorded == sent };
    let (middle, end) = pieces.rsplit_once(MASK).unwrap_or(("", pieces));
    let between = sent.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
    between
        .and_then(|rest| {
            middle.split(MASK).try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1))
        })
        .is_some()
}

fn same_text(recorded: &str, sent: &str) -> bool {
    fits(recorded, sent)
        || recorded
            .parse()
            .ok()
            .zip(sent.parse().ok())
            .is_some_and(|(a, b)| json::same_by(&a, &b, &fits))
}

fn same_query(recorded: &Query, sent: &Query) -> bool {
    recorded.len() == sent.len()
        && recorded.iter().zip(sent).all(|(a, b)| a.0 == b.0 && fits(&a.1, &b.1))
}

impl Asked {
    fn has_body(&self, sent: &str) -> bool {
        let posted = self.post_data.as_ref();
        match (posted.and_then(|p| p.text.as_deref()), posted.and_then(|p| p.params.as_ref())) {
            (Some(text), _) if !text.is_empty() => same_text(text, sent),
            (_, Some(params)) => {
                let mut pairs: Query =
                    params.iter().map(|p| (p.name.clone(), p.value.clone())).collect();
                pairs.sort();
                same_query(&pairs, &sorted_pairs(sent))
            }
            _ => sent.is_empty(),
        }
    }
}

impl Replay {
    /// The size limit of a recording.
    pub const MAX_BYTES: u64 = 256 << 20;

    /// Reads a recording. `name` is how messages refer to it.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let invalid = |why: &dyn std::fmt::Display| {
            Error::invalid_input(format!("{name} is not a usable HAR file: {why}"))
        };
        let File { log } = serde_json::from_str(text).map_err(|error| invalid(&error))?;
        if log.fixture.as_ref().is_some_and(|fixture| fixture["version"] != Fixture::VERSION) {
            return Err(invalid(&"its `_helve.version` is not one that this helve reads"));
        }
        let fixture =
            log.fixture.map(serde_json::from_value).transpose().map_err(|error| invalid(&error))?;
        let mut entries: HashMap<_, Vec<_>> = HashMap::new();
        for entry in log.entries {
            // A URL that does not parse is one that no call can ask for.
            let Ok(url) = Url::parse(&entry.request.url) else { continue };
            let (place, query) = key(&entry.request.method, &url);
            entries.entry(place).or_default().push((query, entry));
        }
        let entries = entries.into_iter().map(|(place, all)| (place, Place::new(all))).collect();
        Ok(Self { name: name.to_owned(), entries, fixture })
    }

    /// The call that it came from, if helve recorded it.
    pub fn fixture(&self) -> Option<&Fixture> {
        self.fixture.as_ref()
    }

    fn find(&self, request: &Request) -> Result<&Entry> {
        let (place, query) = key(request.method.as_str(), &request.url);
        let body = String::from_utf8_lossy(request.body.as_deref().unwrap_or_default());
        let masked = || {
            self.entries
                .iter()
                .find(|(recorded, _)| fits(recorded, &place))
                .map(|(_, entries)| entries)
        };
        let here = self.entries.get(&place).or_else(masked);
        here.and_then(|here| here.take(&query, &body)).ok_or_else(|| {
            let query = request.url.query().map(|query| format!("?{query}")).unwrap_or_default();
            let with = if body.is_empty() {
                String::new()
            } else {
                format!(" with the body {}", excerpt(&body, 300))
            };
            let advice = match here.and_then(Place::first_url) {
                Some(near) => {
                    format!("It has {near} with another query or body. Record again with --har.")
                }
                None => "Record again with --har.".to_owned(),
            };
            Error::new(
                Code::ReplayMiss,
                format!("{} has no request {place}{query}{with}", self.name),
            )
            .suggest(advice)
        })
    }

    pub(crate) fn answer(&self, request: &Request) -> Result<Response> {
        let entry = self.find(request)?;
        let failure = |what: &str| {
            let mut error = Error::new(
                Code::NetworkError,
                format!("{} got {what} when it was recorded", request.label()),
            );
            error.outcome_ambiguous = entry.was_sent != Some(false);
            error
        };
        let answer = &entry.response;
        let status =
            u16::try_from(answer.status).ok().and_then(|status| StatusCode::from_u16(status).ok());
        let status = status.ok_or_else(|| failure("no answer"))?;
        let body = if entry.is_truncated {
            Err(failure("only part of its answer"))
        } else {
            self.body(request, &answer.content)
        };
        Ok(Response { status, headers: answer.headers(), body: Box::pin(stream::iter([body])) })
    }

    fn body(&self, request: &Request, content: &Content) -> Result<Bytes> {
        let unusable = |why| {
            Error::new(
                Code::ReplayMiss,
                format!("in {}, the reply to {} {why}", self.name, request.label()),
            )
        };
        match (&content.text, content.encoding.as_deref()) {
            (Some(text), Some("base64")) => {
                let bytes = BASE64_STANDARD.decode(text.split_whitespace().collect::<String>());
                bytes.map(Bytes::from).map_err(|_| unusable("is not valid base64"))
            }
            (Some(text), _) => Ok(text.clone().into()),
            (None, _) if content.size.is_some_and(|size| size > 0) => {
                Err(unusable("was saved without its body"))
            }
            (None, _) => Ok(Bytes::new()),
        }
    }
}

impl Answer {
    /// The headers that are true of the body as stored: decompressed, and in UTF-8 if it is text.
    fn headers(&self) -> HeaderMap {
        let mut headers = HeaderMap::new();
        let implied = [("content-type", &self.content.mime_type), ("location", &self.redirect_url)];
        let implied =
            implied.into_iter().filter_map(|(name, value)| Some((name, value.as_deref()?)));
        let stated = self.headers.iter().map(|pair| (pair.name.as_str(), pair.value.as_str()));
        for (name, value) in stated.chain(implied).filter(|(_, value)| !value.is_empty()) {
            if let (Ok(name), Ok(value)) =
                (HeaderName::try_from(name), HeaderValue::try_from(value))
            {
                headers.append(name, value);
            }
        }
        headers.remove(header::CONTENT_ENCODING);
        headers.remove(header::CONTENT_LENGTH);
        let essence = headers
            .get(header::CONTENT_TYPE)
            .and_then(|value| value.to_str().ok()?.split(';').next());
        if let Some(essence) = essence
            && self.content.encoding.as_deref() != Some("base64")
            && self.content.text.as_ref().is_some_and(|text| !text.is_ascii())
            && let Ok(value) = format!("{essence}; charset=utf-8").try_into()
        {
            headers.insert(header::CONTENT_TYPE, value);
        }
        headers
    }
}

#[async_trait]
impl Transport for Replay {
    async fn send(&self, request: &Request, _: &dyn AddressGuard) -> Result<Response> {
        self.answer(request)
    }

    async fn connect(&self, request: &Request, _: &dyn AddressGuard) -> Result<Box<dyn Socket>> {
        let frames = self.find(request)?.frames.iter().cloned().collect();
        Ok(Box::new(Scripted { name: self.name.clone(), frames }))
    }

    fn recording_name(&self) -> Option<&str> {
        Some(&self.name)
    }

    fn is_replay(&self) -> bool {
        true
    }
}

struct Scripted {
    name: String,
    frames: VecDeque<Frame>,
}

impl Scripted {
    fn take(&mut self, wanted: impl Fn(&Frame) -> bool, what: &str) -> Result<String> {
        let frame = self.frames.iter().position(wanted).and_then(|at| self.frames.remove(at));
        let missing = || {
            Error::new(Code::ReplayMiss, format!("{} has no WebSocket message {what}", self.name))
        };
        frame.map(|frame| frame.data).ok_or_else(missing)
    }
}

#[async_trait]
impl Socket for Scripted {
    async fn send(&mut self, text: &str) -> Result<()> {
        let is_it =
            |frame: &Frame| frame.direction == Direction::Send && same_text(&frame.data, text);
        self.take(is_it, &excerpt(text, 300)).map(drop)
    }

    async fn receive(&mut self) -> Result<String> {
        self.take(|frame| frame.direction == Direction::Receive, "left to receive")
    }
}
