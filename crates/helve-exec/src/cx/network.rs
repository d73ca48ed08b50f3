//! Requests. Redirects are followed here, so that every hop is checked, and
//! bodies are counted as they arrive, after decompression.

use std::path::Path;
use std::time::Duration;

use futures_util::StreamExt;
use helve_core::{Access, Code, Error, Result, text};
use helve_sys::fs::{Audience, Draft};

use super::gate::{Act, HopGuard};
use super::{Cx, Write};
use crate::Event;
use crate::har::Replay;
use crate::policy::Target;
use crate::secrets::Secrecy;
use crate::web::{
    self, HeaderMap, HeaderName, HeaderValue, Method, Reply, Request, Response, Socket, StatusCode,
    Url, header,
};

const MAX_REDIRECTS: usize = 10;

/// How much of a failed reply is read for its explanation.
const ERROR_BODY_BYTES: usize = 4096;

const USER_AGENT: HeaderValue =
    HeaderValue::from_static(concat!("helve/", env!("CARGO_PKG_VERSION")));

impl Cx {
    /// Sends a request and reads a reply of up to `limit` bytes. A status other than 2xx is an error.
    pub async fn fetch(&self, mut request: Request, limit: u64) -> Result<Reply> {
        let token = self.prepare(&mut request)?;
        self.gate(Act::Request(&request)).await?;
        let (mut response, write) = self.send(&mut request, token).await?;
        let body = read_whole(&request, &mut response, limit).await?;
        write.settle(true);
        Ok(Reply { url: request.url, status: response.status, headers: response.headers, body })
    }

    /// What a recording has for a request, as `fetch` would give it. Nothing is sent.
    pub async fn recall(&self, recording: &Replay, mut request: Request) -> Result<Reply> {
        self.attach_token(&mut request)?;
        for _ in 0..=MAX_REDIRECTS {
            let mut response = recording.answer(&request)?;
            let location = response.headers.get(header::LOCATION);
            if let Some(location) = location.filter(|_| is_redirect(response.status)) {
                redirect(&mut request, response.status, location)?;
                continue;
            }
            let body = read_whole(&request, &mut response, Replay::MAX_BYTES).await?;
            let Response { status, headers, .. } = response;
            return match status.is_success() {
                true => Ok(Reply { url: request.url, status, headers, body }),
                false => Err(web::status_error(&request, status, &headers, &body)),
            };
        }
        Err(too_many_redirects(&request))
    }

    /// Streams a reply of up to `limit` bytes to `path`, and gives its size.
    /// The file appears only once it is whole.
    pub async fn download(&self, mut request: Request, path: &Path, limit: u64) -> Result<u64> {
        self.refuse_protected(path, Access::Write)?;
        // The file is wanted as it is stored, and its length for the progress bar.
        request
            .headers
            .entry(header::ACCEPT_ENCODING)
            .or_insert(HeaderValue::from_static("identity"));
        let token = self.prepare(&mut request)?;
        self.gate(Act::Download(&request, path)).await?;
        let (mut response, write) = self.send(&mut request, token).await?;
        let total = content_length(&response);
        let mut draft = Draft::create(path, Audience::Anyone)?;
        let mut received = 0;
        read_body(&request, &mut response, limit, |chunk| {
            received += chunk.len() as u64;
            self.notify(Event::Download { path, received, total });
            draft.write(chunk)
        })
        .await?;
        draft.commit()?;
        write.settle(true);
        Ok(received)
    }

    /// Opens a WebSocket, within `timeout`, in order to send `message`.
    pub async fn connect(
        &self,
        mut request: Request,
        message: Option<&str>,
        timeout: Duration,
    ) -> Result<Box<dyn Socket>> {
        self.prepare(&mut request)?;
        self.check_for_strays(&request.url, &[message.unwrap_or_default().as_bytes()])?;
        self.gate(Act::Converse(&request.url, message)).await?;
        let place = web::display_url(&request.url);
        self.begin(format!("a WebSocket exchange with {place}"));
        let guard = HopGuard(self, &request.url);
        let opening =
            tokio::time::timeout(timeout, self.grant.transport.connect(&request, &guard)).await;
        opening.map_err(|_| {
            Error::new(
                Code::NetworkError,
                format!("{place} did not open within the time limit of {timeout:?}"),
            )
        })?
    }

    /// Checks the rules on a URL that a program is about to be given.
    pub fn admit_url(&self, url: &Url) -> Result<()> {
        self.check_for_strays(url, &[])?;
        self.check_target(&Target::host(url, Access::Read))
    }

    /// Adds the call's credentials, and gives the token that was added.
    pub(super) fn prepare(&self, request: &mut Request) -> Result<Option<String>> {
        request.headers.entry(header::USER_AGENT).or_insert(USER_AGENT);
        self.note_credentials(request);
        self.attach_cookies(request)?;
        self.attach_token(request)
    }

    /// Sends a request that has passed the gate. A token that has ended is refreshed
    /// first, and one that is turned down is refreshed once: a 401 has changed nothing,
    /// unless a redirect came before it.
    pub(super) async fn send(
        &self,
        request: &mut Request,
        token: Option<String>,
    ) -> Result<(Response, Write<'_>)> {
        let Some(token) = token.filter(|_| self.can_refresh()) else {
            return self.send_once(request).await;
        };
        let is_expired = self.state().account.is_expired();
        if !is_expired {
            let original = request.clone();
            match self.send_once(request).await {
                Err(error)
                    if error.http_status == Some(401)
                        && !(error.outcome_ambiguous && request.may_write) =>
                {
                    *request = original
                }
                other => return other,
            }
        }
        self.refresh(&token).await?;
        self.attach_token(request)?;
        self.send_once(request).await
    }

    async fn send_once(&self, request: &mut Request) -> Result<(Response, Write<'_>)> {
        let write = self.begin_write(request.may_write);
        match self.follow(request).await {
            Ok(response) => Ok((response, write)),
            Err(error) => {
                if !error.outcome_ambiguous {
                    write.settle(false);
                }
                Err(error)
            }
        }
    }

    /// One hop, to a target that the rules have passed.
    async fn hop(&self, request: &Request) -> Result<Response> {
        let carried: Vec<_> = request
            .headers
            .values()
            .map(HeaderValue::as_bytes)
            .chain(request.body.as_deref())
            .collect();
        self.check_for_strays(&request.url, &carried)?;
        self.begin(request.label());
        let response = self.grant.transport.send(request, &HopGuard(self, &request.url)).await?;
        self.trace(&format!("HTTP {}", response.status));
        Ok(response)
    }

    /// Sends one request with no credential, follows no redirect, and gives the reply whatever its status.
    pub async fn probe(
        &self,
        request: &Request,
        limit: u64,
    ) -> Result<(StatusCode, HeaderMap, Vec<u8>)> {
        self.gate(Act::Request(request)).await?;
        self.exchange(request, limit).await
    }

    /// One hop of helve's own, with its reply whatever the status.
    pub(super) async fn exchange(
        &self,
        request: &Request,
        limit: u64,
    ) -> Result<(StatusCode, HeaderMap, Vec<u8>)> {
        let mut request = request.clone();
        request.headers.entry(header::USER_AGENT).or_insert(USER_AGENT);
        self.check_rules(Act::Request(&request))?;
        let mut response = self.hop(&request).await?;
        let body = read_whole(&request, &mut response, limit).await?;
        Ok((response.status, response.headers, body))
    }

    /// Follows redirects to a 2xx response, and leaves `request` as its last hop.
    /// An error has `outcome_ambiguous` set unless the request surely changed nothing.
    async fn follow(&self, request: &mut Request) -> Result<Response> {
        // Whatever goes wrong after a redirect, the first hop was acted on.
        let fail = |mut error: Error, was_redirected: bool| {
            error.outcome_ambiguous |= was_redirected;
            error
        };
        for hops in 0..=MAX_REDIRECTS {
            let response = self.hop(request).await.map_err(|error| fail(error, hops > 0))?;
            if response.status.is_success() {
                return Ok(response);
            }
            let Some(location) =
                response.headers.get(header::LOCATION).filter(|_| is_redirect(response.status))
            else {
                return Err(fail(self.refusal(request, response).await, hops > 0));
            };
            let origin = request.url.origin();
            let moved = redirect(request, response.status, location)
                .and_then(|()| self.check_rules(Act::Request(request)));
            moved.map_err(|error| fail(error, true))?;
            if request.url.origin() != origin {
                self.leave_origin(request);
            }
        }
        Err(fail(too_many_redirects(request), true))
    }

    /// Removes the headers that must not go to another origin: those named as
    /// credentials are, and any that holds a secret.
    pub fn leave_origin(&self, request: &mut Request) {
        let masker = self.masker(Secrecy::Suspected);
        let is_private = |(name, value): &(&HeaderName, &HeaderValue)| {
            *name == header::HOST
                || web::is_credential(name.as_str())
                || *masker.bytes(value.as_bytes()) != *value.as_bytes()
        };
        let names: Vec<_> =
            request.headers.iter().filter(is_private).map(|(name, _)| name.clone()).collect();
        for name in names {
            request.headers.remove(name);
        }
    }

    async fn refusal(&self, request: &Request, mut response: Response) -> Error {
        let mut start = Vec::new();
        let read = async {
            while let Some(Ok(chunk)) = response.body.next().await {
                start.extend_from_slice(&chunk);
                if start.len() >= ERROR_BODY_BYTES {
                    break;
                }
            }
        };
        // The status is the answer; a body that stalls only loses the explanation.
        let _ = tokio::time::timeout(self.remaining().min(Duration::from_secs(2)) / 2, read).await;
        let mut error = web::status_error(request, response.status, &response.headers, &start);
        error.outcome_ambiguous = response.status.is_server_error();
        match error.code {
            Code::AuthRequired => error.suggest(self.login_hint()),
            _ => error,
        }
    }
}

fn too_many_redirects(request: &Request) -> Error {
    let message = format!("{} is past the limit of {MAX_REDIRECTS} redirects", request.label());
    Error::new(Code::LimitExceeded, message)
}

fn is_redirect(status: StatusCode) -> bool {
    matches!(status.as_u16(), 301..=303 | 307 | 308)
}

/// Turns `request` into the one that a redirect asks for.
fn redirect(request: &mut Request, status: StatusCode, location: &HeaderValue) -> Result<()> {
    let location = String::from_utf8_lossy(location.as_bytes());
    let target =
        request.url.join(&location).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let target = target.ok_or_else(|| {
        let (from, to) = (request.label(), text::excerpt(&location, 200));
        Error::internal(format!("{from} redirects to `{to}`, which is not an http or https URL"))
    })?;
    let becomes_get = match status {
        StatusCode::SEE_OTHER => request.method != Method::HEAD,
        StatusCode::MOVED_PERMANENTLY | StatusCode::FOUND => request.method == Method::POST,
        _ => false,
    };
    if becomes_get {
        request.method = Method::GET;
        request.body = None;
        request.headers.remove(header::CONTENT_TYPE);
    }
    request.url = target;
    Ok(())
}

fn content_length(response: &Response) -> Option<u64> {
    response.headers.get(header::CONTENT_LENGTH)?.to_str().ok()?.parse().ok()
}

async fn read_whole(request: &Request, response: &mut Response, limit: u64) -> Result<Vec<u8>> {
    let mut body = Vec::new();
    let keep = |chunk: &[u8]| {
        body.extend_from_slice(chunk);
        Ok(())
    };
    read_body(request, response, limit, keep).await.map(|()| body)
}

async fn read_body(
    request: &Request,
    response: &mut Response,
    limit: u64,
    mut keep: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let too_large = || {
        let (request, limit) = (request.label(), text::size(limit));
        Error::new(
            Code::ResponseTooLarge,
            format!("the reply to {request} is over the size limit of {limit}"),
        )
    };
    if request.method != Method::HEAD
        && content_length(response).is_some_and(|length| length > limit)
    {
        return Err(too_large());
    }
    let mut room = limit;
    while let Some(chunk) = response.body.next().await {
        let chunk = chunk?;
        room = room.checked_sub(chunk.len() as u64).ok_or_else(too_large)?;
        keep(&chunk)?;
        // A decompressor always has more ready, and would never let the deadline fire.
        tokio::task::coop::consume_budget().await;
    }
    Ok(())
}
