//! The JSON APIs of services that lend browsers. The user named each of them, so a local
//! address is fine. A request that creates something is never sent twice unless the
//! service has said that it did nothing.

use std::net::IpAddr;
use std::time::Duration;

use futures_util::StreamExt;
use helve_core::{Code, Error, Result, text};
use helve_exec::AddressGuard;
use helve_exec::web::{self, HeaderMap, Method, Request, Transport, Url};
use helve_net::Live;
use helve_sys::Environment;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::cdp::Line;

const TIME_LIMIT: Duration = Duration::from_secs(60);
const RETRIES: u32 = 2;
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const MAX_BACKOFF: Duration = Duration::from_secs(8);
const MAX_REPLY_BYTES: usize = 8 << 20;

/// The accessibility tree of a large page comes as one message.
const MAX_MESSAGE_BYTES: usize = 512 << 20;

struct Named;

impl AddressGuard for Named {
    fn check(&self, _: &str, _: IpAddr) -> Result<()> {
        Ok(())
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Api {
    pub(crate) base: String,
    pub(crate) token: Option<String>,
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

async fn attempt(live: &Live, request: &Request) -> Result<Value> {
    let mut response = live.send(request, &Named).await?;
    let mut body = Vec::new();
    while let Some(chunk) = response.body.next().await {
        body.extend_from_slice(&chunk?);
        if body.len() > MAX_REPLY_BYTES {
            let limit = text::size(MAX_REPLY_BYTES as u64);
            let message = format!("the reply to {} is over the limit of {limit}", request.label());
            return Err(Error::new(Code::ResponseTooLarge, message));
        }
    }
    let (status, headers) = (response.status, &response.headers);
    if status.is_success() {
        return Ok(serde_json::from_slice(&body).unwrap_or_default());
    }
    let mut error = web::status_error(request, status, headers, &body);
    error.outcome_ambiguous = status != 429;
    error.retryable = header(headers, "x-should-retry")
        .map_or(matches!(status.as_u16(), 408 | 409 | 429 | 500..), |advice| advice == "true");
    error.retry_after_ms =
        header(headers, "retry-after-ms").and_then(|ms| ms.parse().ok()).or(error.retry_after_ms);
    Err(error)
}

impl Api {
    /// Sends a request to the path that has these segments.
    pub(super) async fn call(
        &self,
        env: &Environment,
        method: Method,
        path: &[impl AsRef<str>],
        body: Option<Value>,
    ) -> Result<Value> {
        let mut url = web::parse_url(&self.base)?;
        url.path_segments_mut().expect("an http URL has a path").pop_if_empty().extend(path);
        let mut request = Request::new(method, url);
        request.set_header("accept", "application/json")?;
        if let Some(token) = &self.token {
            request.set_header("authorization", &format!("Bearer {token}"))?;
        }
        if let Some(body) = body {
            request.set_header("content-type", "application/json")?;
            request.body = Some(body.to_string().into());
        }
        let (live, mut retries) = (Live::new(env), 0..RETRIES);
        loop {
            let late = |_| {
                let message = format!("{} did not answer within {TIME_LIMIT:?}", request.label());
                Error::new(Code::UpstreamError, message)
            };
            let answer =
                tokio::time::timeout(TIME_LIMIT, attempt(&live, &request)).await.map_err(late)?;
            let is_safe =
                |error: &Error| request.method != Method::POST || !error.outcome_ambiguous;
            match (answer, retries.next()) {
                (Err(error), Some(retry)) if error.retryable && is_safe(&error) => {
                    let asked = error.retry_after_ms.map(Duration::from_millis);
                    tokio::time::sleep(
                        asked.unwrap_or(FIRST_BACKOFF * (1 << retry)).min(MAX_BACKOFF),
                    )
                    .await;
                }
                (answer, _) => return answer,
            }
        }
    }

    /// As a GET, with `None` for what does not exist.
    pub(super) async fn find(&self, env: &Environment, path: &[&str]) -> Result<Option<Value>> {
        match self.call(env, Method::GET, path, None).await {
            Err(error) if error.code == Code::NotFound => Ok(None),
            found => found.map(Some),
        }
    }

    /// Gives a browser back, and says whether it was still there.
    pub(crate) async fn release(&self, env: &Environment, path: &[String]) -> Result<bool> {
        match self.call(env, Method::DELETE, path, None).await {
            Err(error) if error.code == Code::NotFound => Ok(false),
            deleted => deleted.map(|_| true),
        }
    }
}

/// Opens a browser's WebSocket. Its path is as good as a password, so no error shows it.
pub(super) async fn dial(env: &Environment, url: Url) -> Result<Line> {
    let mut live = Live::new(env);
    live.max_message_bytes = MAX_MESSAGE_BYTES;
    let path = Some(url.path().to_owned()).filter(|path| path.len() > 1);
    let socket = live.connect(&Request::new(Method::GET, url), &Named).await;
    socket.map(Line::Socket).map_err(|mut error| {
        error.message =
            path.map_or(error.message.clone(), |path| error.message.replace(&path, "/…"));
        error
    })
}
