//! Recording traffic as it passes. A request is noted before it is sent, so a
//! call that fails or times out still shows what it tried.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::AddressGuard;
use crate::web::{
    self, HeaderMap, HeaderName, Request, Response, Socket, StatusCode, Transport, header,
};
use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::{StreamExt, stream};
use helve_core::Result;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::file::LEFT_OUT;
use super::{Direction, File, Fixture, Frame, Observed, Pair, Replay};
use crate::secrets::{MASK, Masker};

/// A transport that remembers what another one carries.
pub(crate) struct Recorder {
    inner: Arc<dyn Transport>,
    exchanges: Mutex<Vec<Shared>>,
    /// The bytes of bodies that may still be held.
    room: Arc<AtomicUsize>,
}

#[derive(Clone)]
struct Shared(Arc<Mutex<Exchange>>);

pub(super) struct Exchange {
    request: Request,
    pub(super) began_at: Timestamp,
    began: Instant,
    /// Until the headers came, and until the last of the body did.
    pub(super) waited: Duration,
    pub(super) took: Duration,
    pub(super) answer: Option<(StatusCode, HeaderMap)>,
    /// Shorter than `size` if it was left out.
    pub(super) body: Vec<u8>,
    pub(super) size: usize,
    /// Whether the body was read to its end.
    pub(super) is_whole: bool,
    /// False once it is known that the request never left.
    may_have_arrived: bool,
    frames: Vec<Frame>,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Exchange> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn answered(&self, status: StatusCode, headers: HeaderMap) {
        let mut exchange = self.lock();
        exchange.answer = Some((status, headers));
        exchange.waited = exchange.began.elapsed();
        exchange.took = exchange.waited;
    }

    fn received(&self, chunk: &[u8], room: &AtomicUsize) {
        let mut exchange = self.lock();
        exchange.took = exchange.began.elapsed();
        let is_kept = exchange.body.len() == exchange.size;
        exchange.size += chunk.len();
        let take_room = || room.try_update(Relaxed, Relaxed, |room| room.checked_sub(chunk.len()));
        if is_kept && exchange.size <= Recorder::MAX_BODY_BYTES && take_room().is_ok() {
            exchange.body.extend_from_slice(chunk);
        } else {
            room.fetch_add(std::mem::take(&mut exchange.body).len(), Relaxed);
        }
    }
}

impl Recorder {
    /// A longer body, as a download can have, is left out of the recording.
    pub(crate) const MAX_BODY_BYTES: usize = 128 << 20;

    /// Records what `inner` carries.
    pub(crate) fn new(inner: Arc<dyn Transport>) -> Self {
        let room = Arc::new(AtomicUsize::new(Replay::MAX_BYTES as usize));
        Self { inner, exchanges: Mutex::default(), room }
    }

    fn exchanges(&self) -> MutexGuard<'_, Vec<Shared>> {
        self.exchanges.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn begin(&self, request: &Request) -> Shared {
        let exchange = Shared(Arc::new(Mutex::new(Exchange::new(request.clone()))));
        self.exchanges().push(exchange.clone());
        exchange
    }

    /// The HAR of everything so far, with secrets and credential headers masked.
    pub(crate) fn to_har(&self, fixture: &Fixture, masker: &Masker) -> File {
        let entries =
            self.exchanges().iter().map(|exchange| exchange.lock().entry(masker)).collect();
        File::new(entries, Some(fixture))
    }
}

fn pairs(headers: &HeaderMap) -> Vec<Pair> {
    let pair = |(name, value): (&HeaderName, &web::HeaderValue)| {
        let value = String::from_utf8_lossy(value.as_bytes());
        let value = match value.split_once('=') {
            // The cookie's name stays, since a later step may look it up.
            Some((cookie, _)) if name == header::SET_COOKIE => format!("{cookie}={MASK}"),
            _ if web::is_credential(name.as_str()) => MASK.to_owned(),
            _ => value.into_owned(),
        };
        Pair { name: name.to_string(), value }
    };
    headers.iter().map(pair).collect()
}

fn text_of(headers: &HeaderMap, name: HeaderName) -> &str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

impl Exchange {
    pub(super) fn new(request: Request) -> Self {
        Self {
            request,
            began_at: Timestamp::now(),
            began: Instant::now(),
            waited: Duration::ZERO,
            took: Duration::ZERO,
            answer: None,
            body: Vec::new(),
            size: 0,
            is_whole: false,
            may_have_arrived: true,
            frames: Vec::new(),
        }
    }

    pub(super) fn entry(&self, masker: &Masker) -> Value {
        let millis = |time: Duration| time.as_micros() as f64 / 1000.0;
        let mut entry = json!({
            "startedDateTime": helve_record::stamp(self.began_at),
            "time": millis(self.took),
            "request": self.request(),
            "response": self.response(),
            "cache": {},
            "timings": { "send": 0, "wait": millis(self.waited), "receive": millis(self.took - self.waited) },
        });
        match &self.answer {
            None => entry["_sent"] = self.may_have_arrived.into(),
            Some((status, _)) if status.is_success() && !self.is_whole => {
                entry["_truncated"] = true.into()
            }
            Some(_) => {}
        }
        if !self.frames.is_empty() {
            entry["_webSocketMessages"] = json!(self.frames);
        }
        // The body is added after the rest is masked: it was masked before it was encoded.
        masker.value(&mut entry);
        entry["response"]["content"] = self.content(masker);
        entry
    }

    fn request(&self) -> Value {
        let Request { method, url, headers, body, .. } = &self.request;
        let url = web::without_user(url);
        let query: Vec<_> = url
            .query_pairs()
            .map(|(name, value)| Pair { name: name.into(), value: value.into() })
            .collect();
        let cookies =
            text_of(headers, header::COOKIE).split(';').filter_map(|it| it.trim().split_once('='));
        let cookies: Vec<_> =
            cookies.map(|(name, _)| Pair { name: name.into(), value: MASK.into() }).collect();
        let mut request = json!({
            "method": method.as_str(),
            "url": url.as_str(),
            "httpVersion": "",
            "cookies": cookies,
            "headers": pairs(headers),
            "queryString": query,
            "headersSize": -1,
            "bodySize": body.as_ref().map_or(0, |body| body.len()),
        });
        if let Some(body) = body {
            let mime_type = text_of(headers, header::CONTENT_TYPE);
            request["postData"] =
                json!({ "mimeType": mime_type, "text": String::from_utf8_lossy(body) });
        }
        request
    }

    fn content(&self, masker: &Masker) -> Value {
        let mime_type =
            self.answer.as_ref().map_or("", |(_, headers)| text_of(headers, header::CONTENT_TYPE));
        let mut content = json!({ "size": self.size, "mimeType": mime_type });
        let charset = mime_type
            .to_ascii_lowercase()
            .split_once("charset=")
            .map(|(_, name)| name.contains("utf-8"));
        let body = masker.bytes(&self.body);
        match std::str::from_utf8(&body) {
            _ if self.body.len() < self.size => content["comment"] = json!(LEFT_OUT),
            Ok(text) if charset != Some(false) => content["text"] = json!(text),
            _ => {
                content["text"] = json!(BASE64_STANDARD.encode(&body));
                content["encoding"] = json!("base64");
            }
        }
        content
    }

    /// Status 0 stands for no answer, as in browsers' recordings.
    fn response(&self) -> Value {
        let none = HeaderMap::new();
        let (status, headers) = self.answer.as_ref().map_or((None, &none), |(s, h)| (Some(*s), h));
        json!({
            "status": status.map_or(0, |status| status.as_u16()),
            "statusText": status.and_then(|status| status.canonical_reason()).unwrap_or_default(),
            "httpVersion": "",
            "cookies": [],
            "headers": pairs(headers),
            "content": null,
            "redirectURL": text_of(headers, header::LOCATION),
            "headersSize": -1,
            "bodySize": -1,
        })
    }
}

#[async_trait]
impl Transport for Recorder {
    async fn send(&self, request: &Request, guard: &dyn AddressGuard) -> Result<Response> {
        let exchange = self.begin(request);
        let sent = self.inner.send(request, guard).await;
        let Response { status, headers, mut body } =
            sent.inspect_err(|error| exchange.lock().may_have_arrived = error.outcome_ambiguous)?;
        exchange.answered(status, headers.clone());
        let room = Arc::clone(&self.room);
        let tapped = stream::poll_fn(move |task| {
            let next = std::task::ready!(body.poll_next_unpin(task));
            match &next {
                Some(Ok(chunk)) => exchange.received(chunk, &room),
                Some(Err(_)) => {}
                None => exchange.lock().is_whole = true,
            }
            std::task::Poll::Ready(next)
        });
        Ok(Response { status, headers, body: Box::pin(tapped) })
    }

    async fn connect(
        &self,
        request: &Request,
        guard: &dyn AddressGuard,
    ) -> Result<Box<dyn Socket>> {
        let exchange = self.begin(request);
        let inner = self.inner.connect(request, guard).await?;
        exchange.answered(StatusCode::SWITCHING_PROTOCOLS, HeaderMap::new());
        Ok(Box::new(Tapped { inner, exchange }))
    }

    fn recording_name(&self) -> Option<&str> {
        self.inner.recording_name()
    }

    fn is_replay(&self) -> bool {
        self.inner.is_replay()
    }

    fn is_recording(&self) -> bool {
        true
    }

    fn witness(&self, traffic: Observed) {
        self.exchanges()
            .extend(traffic.into_exchange().map(|exchange| Shared(Arc::new(exchange.into()))));
    }
}

struct Tapped {
    inner: Box<dyn Socket>,
    exchange: Shared,
}

#[async_trait]
impl Socket for Tapped {
    async fn send(&mut self, text: &str) -> Result<()> {
        self.exchange
            .lock()
            .frames
            .push(Frame { direction: Direction::Send, data: text.to_owned() });
        self.inner.send(text).await
    }

    async fn receive(&mut self) -> Result<String> {
        let data = self.inner.receive().await?;
        self.exchange
            .lock()
            .frames
            .push(Frame { direction: Direction::Receive, data: data.clone() });
        Ok(data)
    }
}
