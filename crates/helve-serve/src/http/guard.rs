//! The checks before any route: where a request claims to go, which page sent it, its
//! token, and its size.

use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::header::{
    ACCEPT, AUTHORIZATION, AsHeaderName, CONNECTION, HOST, ORIGIN, WWW_AUTHENTICATE,
};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::Response;
use futures_util::StreamExt;
use helve_core::text::excerpt;
use url::{Host, Url};

use super::{Shared, oauth, refusal};
use crate::lines;

/// How long a request's body may take to arrive.
const BODY_TIME: Duration = Duration::from_secs(30);

/// How long the rest of a body that is too large is read and dropped. A client that is cut
/// off while it writes never sees the refusal.
const LINGER_TIME: Duration = Duration::from_secs(1);

pub(super) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// Why a request may not come in, if it may not.
///
/// A page that has rebound its name to this server sends that name as the Host. An address
/// cannot be rebound, so a server that others can reach answers to any.
pub fn objection(
    host: &str,
    origin: Option<&str>,
    allowed: &[String],
    is_private: bool,
) -> Option<String> {
    let is_known = |url: &Url| {
        is_loopback(url)
            || allowed
                .iter()
                .any(|name| url.host_str().is_some_and(|host| name.eq_ignore_ascii_case(host)))
    };
    let is_bare = !host.contains(['@', '/', '\\', '?', '#']);
    let target = Url::parse(&format!("http://{host}")).ok().filter(|_| is_bare);
    let Some(target) =
        target.filter(|url| is_known(url) || (!is_private && url.domain().is_none()))
    else {
        return Some(format!("the Host `{}` is not this server's", excerpt(host, 80)));
    };
    let is_welcome = |page: Url| {
        matches!(page.scheme(), "http" | "https")
            && (is_known(&page) || page.origin() == target.origin())
    };
    let stranger = origin.filter(|origin| !Url::parse(origin).is_ok_and(is_welcome))?;
    Some(format!("pages of the Origin `{}` may not call this server", excerpt(stranger, 80)))
}

/// A header that is there once and is text. Any other is given as something that no check passes.
pub fn header(headers: &HeaderMap, name: impl AsHeaderName) -> Option<&str> {
    let mut values = headers.get_all(name).iter();
    let first = values.next()?.to_str().ok();
    Some(first.filter(|_| values.next().is_none()).unwrap_or_default())
}

/// The token in an `Authorization: Bearer` header.
pub fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = header(headers, AUTHORIZATION)?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

/// Fills in the `Accept` of an MCP request that takes anything: the SDK looks for these by name.
pub fn spell_out_accept(headers: &mut HeaderMap) {
    if header(headers, ACCEPT).is_none_or(|kinds| kinds.contains("*/*")) {
        headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
    }
}

pub(super) async fn check_source(State(site): Shared, request: Request, next: Next) -> Response {
    let (host, origin) = (header(request.headers(), HOST), header(request.headers(), ORIGIN));
    match objection(
        host.unwrap_or_default(),
        origin,
        &site.settings.allowed_hosts,
        site.is_loopback,
    ) {
        Some(why) => refusal(
            request.uri().path(),
            StatusCode::FORBIDDEN,
            &format!("{why}; --allowed-host adds a name"),
        ),
        None => next.run(request).await,
    }
}

pub(super) async fn check_token(State(site): Shared, request: Request, next: Next) -> Response {
    let offered = bearer(request.headers());
    if site
        .settings
        .token
        .as_ref()
        .is_none_or(|token| offered.is_some_and(|word| token.admits(word)))
    {
        return next.run(request).await;
    }
    let why = match offered {
        Some(_) => "the bearer token is wrong, or has expired",
        None => "this server needs the header `Authorization: Bearer TOKEN`",
    };
    let mut response = refusal(request.uri().path(), StatusCode::UNAUTHORIZED, why);
    response.headers_mut().extend(
        HeaderValue::from_str(&oauth::challenge(request.headers()))
            .map(|value| (WWW_AUTHENTICATE, value)),
    );
    response
}

/// The body of a request to `path`, or the refusal of one that is too large or too slow.
pub(super) async fn read_body(path: &str, body: Body, limit: usize) -> Result<Bytes, Response> {
    read_or(body, limit, |status, why| refusal(path, status, why)).await
}

/// A request's body, or what `refuse` makes of one that is too large or too slow.
pub async fn read_or(
    body: Body,
    limit: usize,
    refuse: impl FnOnce(StatusCode, &str) -> Response,
) -> Result<Bytes, Response> {
    let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
    let read = async {
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.map_err(|error| (StatusCode::BAD_REQUEST, error.to_string()))?;
            if bytes.len() + chunk.len() > limit {
                return Err((StatusCode::PAYLOAD_TOO_LARGE, lines::too_large(limit)));
            }
            bytes.extend_from_slice(&chunk);
        }
        Ok(())
    };
    let late =
        |_| Err((StatusCode::REQUEST_TIMEOUT, format!("the body took more than {BODY_TIME:?}")));
    let Err((status, why)) = tokio::time::timeout(BODY_TIME, read).await.unwrap_or_else(late)
    else {
        return Ok(bytes.into());
    };
    let _ =
        tokio::time::timeout(LINGER_TIME, chunks.all(|chunk| std::future::ready(chunk.is_ok())))
            .await;
    let mut response = refuse(status, &why);
    response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    Err(response)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_known_hosts_and_their_pages_come_in() {
        // The Host, the Origin, and whether they pass on loopback and on another address.
        let cases = [
            ("localhost:19826", None, [true, true]),
            ("127.0.0.1", Some("http://localhost:3000"), [true, true]),
            ("[::1]:1", Some("https://[::1]"), [true, true]),
            ("Tools.Example:443", Some("https://tools.example"), [true, true]),
            ("192.0.2.7:80", None, [false, true]),
            ("192.0.2.7:80", Some("http://192.0.2.7"), [false, true]),
            ("192.0.2.7", Some("http://192.0.2.8"), [false, false]),
            ("rebound.example", None, [false, false]),
            ("localhost.rebound.example", None, [false, false]),
            ("rebound.example@localhost", None, [false, false]),
            ("localhost/.rebound.example", None, [false, false]),
            ("", None, [false, false]),
            ("localhost", Some("http://127.0.0.1.rebound.example"), [false, false]),
            ("localhost", Some("null"), [false, false]),
            ("localhost", Some(""), [false, false]),
            ("localhost", Some("file://localhost"), [false, false]),
        ];
        for (host, origin, expected) in cases {
            let passes = |is_private| {
                objection(host, origin, &["tools.example".into()], is_private).is_none()
            };
            assert_eq!([true, false].map(passes), expected, "{host} {origin:?}");
        }
    }
}
