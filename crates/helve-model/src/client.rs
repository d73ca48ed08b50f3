//! Asking a model: one request after another until a whole response has come, or cannot.

use std::hash::{BuildHasher, RandomState};
use std::net::IpAddr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use futures_util::{StreamExt, stream};
use helve_core::text::{excerpt, hex, size};
use helve_core::{Code, Error, Result};
use helve_exec::web::{self, Method, Request, Transport, Url};
use helve_exec::{AddressGuard, Redactor};
use helve_net::Live;
use helve_sys::Environment;
use sha2::{Digest, Sha256};
use tokio::time::timeout;

use crate::concessions::Concessions;
use crate::protocol::{Ask, Reader};
use crate::{Credential, Effort, Fault, Prompt, Provider, Response, sse};

const MAX_STREAM_BYTES: usize = 128 << 20;

/// How much of a refusal is read for its explanation.
const MAX_REFUSAL_BYTES: usize = 64 << 10;

/// How long what is not essential may trail what is: usage an answer, or a body its status.
const LINGER: Duration = Duration::from_secs(1);

/// Whom to ask, and how patiently.
#[derive(Clone)]
pub struct Settings {
    /// The service.
    pub provider: &'static Provider,
    /// From [`Provider::base_url`].
    pub base_url: Url,
    /// The provider's name for the model.
    pub model: String,
    /// How hard it thinks.
    pub effort: Effort,
    /// The size limit of one response.
    pub max_output_tokens: Option<u64>,
    /// The most requests for one response.
    pub max_attempts: u32,
    /// The longest that a request may go without a byte.
    pub idle_limit: Duration,
    /// Names the conversation. Only its hash is sent, which helps a service to find its cache.
    pub session: String,
}

/// What happens while a response is awaited.
#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    /// More of its text.
    Text(&'a str),
    /// An attempt has failed, and the text so far is void.
    Retry {
        /// Its number, from 1.
        attempt: u32,
        /// The wait before the next.
        delay: Duration,
        /// Why.
        fault: &'a Fault,
    },
}

/// Asks one model.
pub struct Client {
    settings: Settings,
    env: Environment,
    transport: Live,
    concessions: Concessions,
}

/// The user has named the address, so it may be a local one.
struct Named;

impl AddressGuard for Named {
    fn check(&self, _: &str, _: IpAddr) -> Result<()> {
        Ok(())
    }
}

fn unreached(error: &Error) -> Fault {
    match error.code {
        Code::NetworkError => Fault::passing(error.code.as_str(), error.to_string()),
        code => Fault::lasting(code.as_str(), error.to_string()),
    }
}

fn too_long() -> Fault {
    let limit = size(MAX_STREAM_BYTES as u64);
    Fault::lasting("response_too_large", format!("the response is over the limit of {limit}"))
}

impl Client {
    /// A client that takes its key and its proxy from `env`.
    pub fn new(settings: Settings, env: Environment) -> Self {
        Self { transport: Live::new(&env), settings, env, concessions: Concessions::default() }
    }

    /// The model's next turn. Dropping this abandons the request.
    pub async fn respond(
        &mut self,
        prompt: Prompt<'_>,
        report: &(dyn Fn(Progress<'_>) + Sync),
    ) -> Result<Response, Fault> {
        let Settings { provider, max_attempts, .. } = self.settings;
        for attempt in 1.. {
            let credential = provider
                .credential(&self.env)
                .map_err(|why| Fault::lasting("auth_missing", why))?;
            let mut fault = match self.attempt(prompt, &credential, report).await {
                Ok(response) => return Ok(response),
                Err(fault) => fault,
            };
            fault.message = Redactor::of(credential.secret.as_slice()).text(&fault.message);
            // Codex may have refreshed its login meanwhile.
            let is_renewed = || {
                attempt < max_attempts
                    && provider.credential(&self.env).is_ok_and(|now| now != credential)
            };
            let is_mended = (fault.status == Some(401) && is_renewed())
                || self.concessions.make(&fault, prompt);
            let delay = match is_mended {
                true => Duration::ZERO,
                false if fault.is_passing && attempt < max_attempts => fault
                    .delay(attempt, f64::from(RandomState::new().hash_one(attempt) as u8) / 255.0),
                false => return Err(fault),
            };
            report(Progress::Retry { attempt, delay, fault: &fault });
            tokio::time::sleep(delay).await;
            // Neither a dead connection nor a stale address is used again.
            self.transport = Live::new(&self.env);
        }
        unreachable!("the attempts are limited")
    }

    async fn attempt(
        &self,
        prompt: Prompt<'_>,
        credential: &Credential,
        report: &(dyn Fn(Progress<'_>) + Sync),
    ) -> Result<Response, Fault> {
        let Settings { provider, model, idle_limit, .. } = &self.settings;
        let origin = format!("{}/{model}", provider.name);
        let ask = Ask {
            settings: &self.settings,
            prompt,
            origin: &origin,
            cache_key: &hex(&Sha256::digest(&self.settings.session)),
            effort: provider
                .habits
                .nearest(self.settings.effort)
                .filter(|_| !self.concessions.omits_effort),
            concessions: &self.concessions,
        };
        let request = request(&ask, credential).map_err(|error| unreached(&error))?;
        let reply = timeout(*idle_limit, self.transport.send(&request, &Named)).await;
        let mut reply = reply.map_err(|_| self.stalled())?.map_err(|error| unreached(&error))?;
        if !reply.status.is_success() {
            return Err(refusal(&request, &mut reply).await);
        }
        Ok(Response { origin, ..self.receive(reply, report).await? })
    }

    /// The response in a successful reply, which does not yet say whose it is.
    pub async fn receive(
        &self,
        reply: web::Response,
        report: &(dyn Fn(Progress<'_>) + Sync),
    ) -> Result<Response, Fault> {
        let reader = &mut *self.settings.provider.protocol.reader();
        let kind = reply.headers.get("content-type").map(|it| it.as_bytes()).unwrap_or_default();
        let has_said = AtomicBool::new(false);
        let report = &|progress: Progress<'_>| {
            has_said.store(true, Relaxed);
            report(progress);
        };
        let mut response = match kind.starts_with(b"application/json") {
            true => self.read_whole(reply, reader, report).await?,
            false => self.read(reply, reader, report).await?,
        };
        // llama.cpp calls a response complete that it has cut short.
        let is_cut = self
            .settings
            .max_output_tokens
            .is_some_and(|most| response.usage.output_tokens >= most);
        if is_cut && response.stop == Response::COMPLETE {
            Response::TRUNCATED.clone_into(&mut response.stop);
        }
        response.settle();
        if let text = response.text()
            && !text.is_empty()
            && !has_said.load(Relaxed)
        {
            report(Progress::Text(&text));
        }
        Ok(response)
    }

    fn stalled(&self) -> Fault {
        Fault::passing(
            "stream_stalled",
            format!("the model sent nothing for {:?}", self.settings.idle_limit),
        )
    }

    /// Reads a reply that says that it is JSON, as a service that does not stream sends.
    async fn read_whole(
        &self,
        mut reply: web::Response,
        reader: &mut dyn Reader,
        report: &(dyn Fn(Progress<'_>) + Sync),
    ) -> Result<Response, Fault> {
        let mut bytes = Vec::new();
        while let Some(piece) = timeout(self.settings.idle_limit, reply.body.next())
            .await
            .map_err(|_| self.stalled())?
        {
            bytes.extend_from_slice(&piece.map_err(|error| unreached(&error))?);
            if bytes.len() > MAX_STREAM_BYTES {
                return Err(too_long());
            }
            // Some servers say so of a stream too.
            if !matches!(bytes.trim_ascii_start(), [] | [b'{', ..]) {
                reply.body = Box::pin(stream::iter([Ok(bytes.into())]).chain(reply.body));
                return self.read(reply, reader, report).await;
            }
        }
        let protocol = self.settings.provider.protocol;
        let event = serde_json::from_slice(&bytes).ok().and_then(|it| protocol.as_event(it));
        reader.read(event.ok_or_else(|| ended_early(&bytes))?, &|_| {})?;
        Ok(reader.finish())
    }

    /// Reads as far as the last event of a response, which may be short of the stream's end.
    async fn read(
        &self,
        mut reply: web::Response,
        reader: &mut dyn Reader,
        report: &(dyn Fn(Progress<'_>) + Sync),
    ) -> Result<Response, Fault> {
        let (mut parser, mut start, mut total) = (sse::Parser::default(), Vec::<u8>::new(), 0);
        loop {
            let patience = if reader.has_stopped() { LINGER } else { self.settings.idle_limit };
            let (events, end) = match timeout(patience, reply.body.next()).await {
                Ok(Some(Ok(bytes))) => {
                    total += bytes.len();
                    start.extend(bytes.iter().take(2000 - start.len()));
                    (parser.feed(&bytes), (total > MAX_STREAM_BYTES).then(too_long))
                }
                Ok(Some(Err(error))) => (Vec::new(), Some(unreached(&error))),
                Ok(None) => (Vec::from_iter(parser.finish()), Some(ended_early(&start))),
                Err(_) => (Vec::new(), Some(self.stalled())),
            };
            for data in events {
                let is_last = match data.parse() {
                    Ok(event) => reader.read(event, &|text| {
                        if !text.is_empty() {
                            report(Progress::Text(text))
                        }
                    })?,
                    Err(_) => data.trim() == "[DONE]" && reader.is_ended_by_done(),
                };
                if is_last {
                    return Ok(reader.finish());
                }
            }
            if let Some(fault) = end {
                return if reader.has_stopped() { Ok(reader.finish()) } else { Err(fault) };
            }
        }
    }
}

fn request(ask: &Ask<'_>, credential: &Credential) -> Result<Request> {
    let (protocol, mut url) = (ask.settings.provider.protocol, ask.settings.base_url.clone());
    url.set_path(&protocol.path(url.path().trim_end_matches('/'), &ask.settings.model));
    let mut request = Request::new(Method::POST, url);
    request.set_header("content-type", "application/json")?;
    let mut body = protocol.body(ask);
    ask.prompt.native.iter().flat_map(|it| &it.fields).for_each(|(key, it)| body[key] = it.clone());
    let is_whole = body["stream"] == false;
    request
        .set_header("accept", if is_whole { "application/json" } else { "text/event-stream" })?;
    request.set_header("user-agent", concat!("helve/", env!("CARGO_PKG_VERSION")))?;
    protocol.address(&mut request, ask, credential)?;
    request.body = serde_json::to_vec(&body).ok().map(Into::into);
    Ok(request)
}

async fn refusal(request: &Request, reply: &mut web::Response) -> Fault {
    let mut body = Vec::new();
    let read = async {
        while body.len() < MAX_REFUSAL_BYTES
            && let Some(Ok(bytes)) = reply.body.next().await
        {
            body.extend_from_slice(&bytes);
        }
    };
    // A body that stalls only loses the explanation.
    let _ = timeout(LINGER, read).await;
    let usual = web::status_error(request, reply.status, &reply.headers, b"");
    let mut fault = Fault::refusal(
        reply.status,
        &reply.headers,
        usual.retry_after_ms.map(Duration::from_millis),
        &body,
    );
    if body.is_empty() || matches!(reply.status.as_u16(), 300..=399 | 404 | 405) {
        fault.message += &format!(" ({})", request.label());
    }
    fault
}

/// The fault of a stream that begins with `start`, and ends before its response does.
fn ended_early(start: &[u8]) -> Fault {
    let text = String::from_utf8_lossy(start);
    match text.trim_start().starts_with(['{', '[', '<']) {
        true => Fault::lasting(
            "not_a_stream",
            format!("the reply is no event stream: {}", excerpt(&text, 300)),
        ),
        false => Fault::passing("stream_ended", "the stream ended before the response did"),
    }
}
