//! Calling a capability on another host, by its route. No redirect is followed, so the token
//! goes to the profile's host alone.

use std::fmt;
use std::time::Duration;

use async_trait::async_trait;
use helve_core::text::excerpt;
use helve_core::{Code, json};
use helve_exec::Cx;
use helve_exec::web::{self, Method, StatusCode};
use serde_json::Value;
use url::{Host, Url};

use crate::app::{MAX_OUTPUT_BYTES, Request, Step, prepare};
use crate::registry::Entry;
use crate::{App, Definition, Failure, Reason, Target};

/// A remote host, and the bearer token for it.
#[derive(Clone)]
#[must_use]
pub struct Profile {
    base_url: String,
    prefix: String,
    pub(super) token: String,
}

/// It shows nothing, since a URL that has not been checked may hold a password too.
impl fmt::Debug for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Profile").finish_non_exhaustive()
    }
}

impl Profile {
    /// `base_url` must be HTTPS, or HTTP to a loopback address, and hold no user name. A route
    /// replaces its path. Both are checked when the profile is used.
    pub fn new(base_url: impl Into<String>, token: impl Into<String>) -> Self {
        Self {
            base_url: base_url.into(),
            prefix: String::new(),
            token: token.into().trim().to_owned(),
        }
    }

    /// For a host on which the router is nested under `prefix`, such as `/api`.
    pub fn nested_at(mut self, prefix: &str) -> Self {
        prefix.trim_end_matches('/').clone_into(&mut self.prefix);
        self
    }

    pub(super) fn check_token(&self) -> Result<(), Failure> {
        let why = match &self.token {
            token if token.is_empty() => "the profile's token is blank",
            token if token.bytes().all(|byte| byte.is_ascii_graphic()) => return Ok(()),
            _ => "the profile's token holds a space, or a character that no header can",
        };
        Err(Failure::told(Reason::CredentialProfileUnavailable, why))
    }

    fn url(&self, path: &str) -> Result<Url, Failure> {
        let mut url = Url::parse(&self.base_url).map_err(|why| {
            Failure::told(
                Reason::InvalidProfileUrl,
                format!("the profile's URL cannot be read: {why}"),
            )
        })?;
        let is_loopback = match url.host() {
            Some(Host::Domain(name)) => name == "localhost",
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => false,
        };
        let insecure = |why| Err(Failure::told(Reason::InsecureProfileUrl, why));
        if !url.username().is_empty() || url.password().is_some() {
            return insecure("the profile's URL holds a user name or password");
        }
        if url.scheme() != "https" && !(url.scheme() == "http" && is_loopback) {
            return insecure("the profile's URL must be https, or http to a loopback address");
        }
        url.set_path(&format!("{}{path}", self.prefix));
        url.set_query(None);
        url.set_fragment(None);
        Ok(url)
    }
}

struct Remote {
    entry: Entry,
    profile: Profile,
    path: String,
}

/// A query has no null and no empty list. Either is left out, so it must mean what leaving out does.
fn check_spelling(definition: &Definition, name: &str, value: &Value) -> Result<(), Failure> {
    let Some(field) = definition.input.fields().find(|field| field.name == name) else {
        return Ok(());
    };
    let is_spelled = match value.as_array() {
        Some(items) if items.is_empty() => field.is_required || field.schema["default"] == *value,
        Some(items) => !items.contains(&Value::Null),
        None => !value.is_null() || (!field.is_required && field.schema["default"].is_null()),
    };
    let why =
        || format!("`{name}` is empty or holds null, which the query of this route cannot say");
    is_spelled.then_some(()).ok_or_else(|| Failure::invalid(why()))
}

impl Remote {
    fn request(&self, input: &Value) -> Result<web::Request, Failure> {
        let definition = &self.entry.definition;
        let mut request = web::Request::new(Method::GET, self.profile.url(&self.path)?);
        let authorization = format!("Bearer {}", self.profile.token);
        let mut headers = vec![("accept", "application/json"), ("authorization", &authorization)];
        if definition.is_get() {
            for (field, value) in input.as_object().into_iter().flatten() {
                check_spelling(definition, field, value)?;
                for item in json::rows(value).iter().filter(|item| !item.is_null()) {
                    request
                        .url
                        .query_pairs_mut()
                        .append_pair(definition.parameter(field), &json::word(item));
                }
            }
        } else {
            (request.method, request.body) = (Method::POST, Some(input.to_string().into()));
            headers.push(("content-type", "application/json"));
        }
        for (name, value) in headers {
            request.set_header(name, value).expect("the token has been checked");
        }
        Ok(request)
    }
}

fn refusal(status: StatusCode, reply: Option<Value>) -> Failure {
    let reason = match status.as_u16() {
        400 => Reason::InvalidJson,
        404 => Reason::CapabilityMissing,
        413 => Reason::RequestTooLarge,
        415 => Reason::UnsupportedContentType,
        422 => Reason::InvalidInput,
        503 => Reason::BindingUnavailable,
        504 => Reason::DeadlineExceeded,
        _ => Reason::RemoteExecutionFailed,
    };
    let said = reply.as_ref().and_then(|reply| reply["error"]["message"].as_str());
    let said = String::from_iter(said.map(|message| format!(": {}", excerpt(message, 600))));
    Failure::told(reason, format!("the host answered HTTP {status}{said}"))
}

#[async_trait]
impl Step for Remote {
    async fn run(&self, cx: &Cx, input: Value) -> Result<Value, Failure> {
        prepare(&self.entry.definition, self.entry.binding(Target::Server, None)?, input.clone())
            .map(drop)?;
        let request = self.request(&input)?;
        let (status, _, body) =
            cx.probe(&request, MAX_OUTPUT_BYTES as u64).await.map_err(|error| {
                let is_large = error.code == Code::ResponseTooLarge;
                Failure::told(
                    if is_large { Reason::InvalidOutput } else { Reason::RemoteUnavailable },
                    &error.message,
                )
            })?;
        let text = std::str::from_utf8(&body).unwrap_or_default().trim_start_matches('\u{feff}');
        let reply = json::parse(text, "the reply", Code::InvalidContent).ok();
        if !status.is_success() {
            return Err(refusal(status, reply));
        }
        reply
            .ok_or_else(|| Failure::told(Reason::RemoteUnavailable, "the host's reply is not JSON"))
    }
}

pub(super) async fn call(
    app: &App,
    entry: &Entry,
    profile: &Profile,
    request: Request<'_>,
    timeout: Duration,
) -> Result<Value, Failure> {
    let path = entry.definition.path(&app.base_path);
    let step = Remote { entry: entry.clone(), profile: profile.clone(), path };
    let result = app.execute(&entry.definition, step, request, timeout).await;
    // The reply was meant for this caller, so they may be told what is wrong with it.
    result.map_err(|failure| match failure.reason {
        Reason::InvalidOutput => {
            Failure { detail: failure.detail.or(failure.cause.clone()), ..failure }
        }
        _ => failure,
    })
}
