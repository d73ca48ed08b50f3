//! HTTP as handlers and transports see it. A transport makes exactly one hop;
//! redirects, cookies and limits are `Cx`'s, so they hold for every transport.

use std::time::Duration;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use futures_util::stream::BoxStream;
use helve_core::text::excerpt;
use helve_core::{Code, Error, Placement, Result};
pub use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header};
pub use url::Url;

use crate::AddressGuard;
use crate::har::Observed;

/// Carries single requests: over the network, or from a recording.
#[async_trait]
pub trait Transport: Send + Sync {
    /// Sends one request and follows no redirect. An error must have
    /// `outcome_ambiguous` set if the request may have reached the server.
    async fn send(&self, request: &Request, guard: &dyn AddressGuard) -> Result<Response>;

    /// Opens a WebSocket.
    async fn connect(&self, request: &Request, guard: &dyn AddressGuard)
    -> Result<Box<dyn Socket>>;

    /// Whether answers come from a recording, so that no login is needed and no wait helps.
    fn is_replay(&self) -> bool {
        false
    }

    /// The file that answers come from, if they come from one.
    fn recording_name(&self) -> Option<&str> {
        None
    }

    /// Whether it keeps what it carries.
    fn is_recording(&self) -> bool {
        false
    }

    /// Keeps traffic that something else carried, if it keeps any.
    fn witness(&self, _traffic: Observed) {}
}

/// An open WebSocket that carries text.
#[async_trait]
pub trait Socket: Send {
    /// Sends one message.
    async fn send(&mut self, text: &str) -> Result<()>;

    /// Waits for the next message.
    async fn receive(&mut self) -> Result<String>;
}

/// One request.
#[derive(Clone, Debug)]
pub struct Request {
    /// Its method.
    pub method: Method,
    /// Its URL.
    pub url: Url,
    /// Its headers.
    pub headers: HeaderMap,
    /// Its body.
    pub body: Option<Bytes>,
    /// Whether it can be the request by which its operation changes something.
    pub may_write: bool,
}

impl Request {
    /// A request with no headers, which may write unless its method is safe.
    pub fn new(method: Method, url: Url) -> Self {
        Self { may_write: !method.is_safe(), method, url, headers: HeaderMap::new(), body: None }
    }

    /// Sets a header. A line break in the value is refused, so text cannot add another.
    pub fn set_header(&mut self, name: &str, value: &str) -> Result<()> {
        let name = HeaderName::try_from(name)
            .map_err(|_| Error::config(format!("`{name}` is not a valid header name")))?;
        let value = HeaderValue::try_from(value.trim()).map_err(|_| {
            Error::invalid_input(format!(
                "the header `{name}` would hold a line break or control character, or one beyond ASCII"
            ))
        })?;
        self.headers.insert(name, value);
        Ok(())
    }

    /// Sets a query parameter, in the place of any of that name. The others keep their spelling.
    pub fn set_query(&mut self, name: &str, value: &str) {
        let is_other =
            |pair: &&str| url::form_urlencoded::parse(pair.as_bytes()).any(|(key, _)| key != name);
        let others: Vec<_> =
            self.url.query().unwrap_or_default().split('&').filter(is_other).collect();
        self.url.set_query(Some(&others.join("&")));
        self.url.query_pairs_mut().append_pair(name, value);
    }

    /// Adds `name=value` pairs to the cookies that it has.
    pub fn add_cookies(&mut self, pairs: &str) -> Result<()> {
        let others = self.headers.get(header::COOKIE).and_then(|value| value.to_str().ok());
        let all = others.map_or_else(|| pairs.to_owned(), |others| format!("{others}; {pairs}"));
        self.set_header("cookie", &all)
    }

    /// Puts a credential in its place.
    pub fn set_credential(&mut self, placement: &Placement, secret: &str) -> Result<()> {
        match placement {
            Placement::Header { name, prefix } => {
                self.set_header(name, &format!("{prefix}{secret}"))
            }
            Placement::Query(name) => {
                self.set_query(name, secret);
                Ok(())
            }
            Placement::Cookie(name) => self.add_cookies(&format!("{name}={secret}")),
            Placement::Basic => {
                // A key that is given alone is the user's name, with no password.
                let pair = format!("{secret}{}", if secret.contains(':') { "" } else { ":" });
                self.set_header("authorization", &format!("Basic {}", BASE64_STANDARD.encode(pair)))
            }
        }
    }

    /// The method and URL, for messages.
    pub fn label(&self) -> String {
        format!("{} {}", self.method, display_url(&self.url))
    }
}

/// Whether a header, parameter or variable of this name usually holds a credential.
pub fn is_credential(name: &str) -> bool {
    const WORDS: &[&str] = &[
        "auth",
        "authorization",
        "cookie",
        "csrf",
        "key",
        "pass",
        "pat",
        "session",
        "signature",
        "xsrf",
    ];
    const ENDINGS: &[&str] = &["apikey", "password", "secret", "token"];
    let name = name.to_ascii_lowercase();
    let mut words = name.split(|c: char| !c.is_ascii_alphanumeric());
    words.any(|word| WORDS.contains(&word) || ENDINGS.iter().any(|ending| word.ends_with(ending)))
}

/// Reads an absolute `http`, `https`, `ws` or `wss` URL as a browser does.
pub fn parse_url(text: &str) -> Result<Url> {
    let refuse = |why: &dyn std::fmt::Display| {
        Error::invalid_input(format!("`{}` is not a usable URL: {why}", excerpt(text, 200)))
    };
    let url = Url::parse(text).map_err(|error| refuse(&error))?;
    match url.scheme() {
        "http" | "https" | "ws" | "wss" => Ok(url),
        _ => Err(refuse(&"only http and https are allowed")),
    }
}

/// A URL without its user name, password and query, any of which can be a secret.
pub fn display_url(url: &Url) -> String {
    excerpt(&format!("{}{}", url.origin().ascii_serialization(), url.path()), 200)
}

/// A URL without its user name and password.
pub(crate) fn without_user(url: &Url) -> Url {
    let mut url = url.clone();
    // These fail only for URLs that cannot hold a user in the first place.
    let _ = (url.set_username(""), url.set_password(None));
    url
}

/// The answer to one hop, with its body still to come, already decompressed.
pub struct Response {
    /// Its status.
    pub status: StatusCode,
    /// Its headers.
    pub headers: HeaderMap,
    /// Its body.
    pub body: BoxStream<'static, Result<Bytes>>,
}

/// A successful answer, after redirects, read whole.
#[derive(Debug)]
pub struct Reply {
    /// Where it came from.
    pub url: Url,
    /// Its status, which is 2xx.
    pub status: StatusCode,
    /// Its headers.
    pub headers: HeaderMap,
    /// Its body.
    pub body: Vec<u8>,
}

impl Reply {
    /// The `Content-Type` header.
    pub fn content_type(&self) -> Option<&str> {
        self.headers.get(header::CONTENT_TYPE)?.to_str().ok()
    }

    /// Where a `Link` header says that the next page is.
    pub fn next_link(&self) -> Option<&str> {
        self.headers
            .get_all(header::LINK)
            .iter()
            .filter_map(|link| link.to_str().ok())
            .find_map(next_link)
    }
}

/// The target of the `rel="next"` link in a `Link` header.
fn next_link(header: &str) -> Option<&str> {
    let is_next = |parameter: &str| {
        parameter.split_once('=').is_some_and(|(name, relations)| {
            let mut relations = relations.split(['"', ' ', ',']);
            name.trim().eq_ignore_ascii_case("rel")
                && relations.any(|r| r.eq_ignore_ascii_case("next"))
        })
    };
    let mut links = header.split('<').filter_map(|link| link.split_once('>'));
    links.find(|(_, parameters)| parameters.split(';').any(is_next)).map(|(target, _)| target)
}

/// The error that a status other than 2xx stands for. `body` is the start of the reply.
pub fn status_error(
    request: &Request,
    status: StatusCode,
    headers: &HeaderMap,
    body: &[u8],
) -> Error {
    let code = match status.as_u16() {
        401 | 403 => Code::AuthRequired,
        402 => Code::QuotaExhausted,
        404 => Code::NotFound,
        429 => Code::RateLimited,
        400..=499 => Code::ApiError,
        500 | 502..=504 => Code::UpstreamError,
        _ => Code::InternalError,
    };
    let mut message = format!("{} answered HTTP {status}", request.label());
    match excerpt(&String::from_utf8_lossy(body), 300) {
        start if start.is_empty() => {}
        start => message = format!("{message}: {start}"),
    }
    let mut error = Error::new(code, message);
    error.http_status = Some(status.as_u16());
    error.retryable = matches!(code, Code::RateLimited | Code::UpstreamError);
    let wait = headers.get(header::RETRY_AFTER).and_then(|value| retry_after(value.to_str().ok()?));
    error.retry_after_ms = wait.map(|wait| u64::try_from(wait.as_millis()).unwrap_or(u64::MAX));
    error
}

/// `Retry-After` is a number of seconds, or a date.
fn retry_after(value: &str) -> Option<Duration> {
    if let Ok(seconds) = value.trim().parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }
    let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(value).ok()?;
    Some(date.duration_since(jiff::Timestamp::now()).try_into().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::next_link;

    #[test]
    fn finds_the_next_link_among_others() {
        assert_eq!(
            next_link(r#"</a?x=1,2>; rel="prev", </b;c>; title="t"; rel="last next""#),
            Some("/b;c")
        );
        assert_eq!(next_link("</a>; REL=next, </b>; rel=last"), Some("/a"));
        assert_eq!(next_link(r#"</a>; rel="next-archive"; title="next""#), None);
    }
}
