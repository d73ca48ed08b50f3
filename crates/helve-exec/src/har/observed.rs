//! Traffic that something other than helve's transport carried, such as a browser.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::File;
use super::record::Exchange;
use crate::Redactor;
use crate::secrets::{MASK, is_secret_name};
use crate::web::{HeaderMap, HeaderName, HeaderValue, Request, StatusCode};

/// One request and what came of it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Observed {
    /// Its method.
    pub method: String,
    /// Its URL.
    pub url: String,
    /// Its headers.
    pub request_headers: Vec<(String, String)>,
    /// Its body.
    pub request_body: Option<String>,
    /// When it began, in milliseconds since 1970.
    pub began_ms: i64,
    /// How long it took.
    pub took_ms: u64,
    /// The status of its answer, if one came.
    pub status: Option<u16>,
    /// The answer's headers.
    pub headers: Vec<(String, String)>,
    /// The answer's body, if it was kept.
    pub body: Option<String>,
    /// Whether that is in base64.
    pub is_base64: bool,
}

fn header_map(pairs: &[(String, String)]) -> HeaderMap {
    let lines = pairs.iter().flat_map(|(name, value)| value.lines().map(move |line| (name, line)));
    lines
        .filter_map(|(name, value)| {
            HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok())
        })
        .collect()
}

/// A form or a JSON object without the values of fields that are named as secrets are.
fn without_secret_fields(body: String) -> String {
    if let Ok(Value::Object(mut fields)) = body.parse()
        && fields.keys().any(|name| is_secret_name(name))
    {
        let secret = fields.iter_mut().filter(|(name, _)| is_secret_name(name));
        secret.for_each(|(_, value)| *value = MASK.into());
        return Value::from(fields).to_string();
    }
    let field = |field: &str| match field.split_once('=') {
        Some((name, _)) if !name.contains([' ', '"']) && is_secret_name(name) => {
            format!("{name}={MASK}")
        }
        _ => field.to_owned(),
    };
    body.split('&').map(field).collect::<Vec<_>>().join("&")
}

impl Observed {
    pub(super) fn into_exchange(self) -> Option<Exchange> {
        let mut request = Request::new(self.method.parse().ok()?, self.url.parse().ok()?);
        request.headers = header_map(&self.request_headers);
        request.body = self.request_body.map(|body| without_secret_fields(body).into());
        let mut exchange = Exchange::new(request);
        exchange.began_at = Timestamp::from_millisecond(self.began_ms).ok()?;
        exchange.took = Duration::from_millis(self.took_ms);
        exchange.waited = exchange.took;
        let status = self.status.and_then(|status| StatusCode::from_u16(status).ok());
        exchange.answer = status.map(|status| (status, header_map(&self.headers)));
        exchange.is_whole = self.body.is_some();
        exchange.body = match self.body.unwrap_or_default() {
            encoded if self.is_base64 => BASE64_STANDARD.decode(encoded).ok()?,
            text => text.into(),
        };
        exchange.size = exchange.body.len();
        Some(exchange)
    }

    /// The text of a HAR of `traffic`, with secrets and credential headers masked.
    pub fn to_har(traffic: Vec<Self>, redactor: &Redactor) -> String {
        let exchanges = traffic.into_iter().filter_map(Self::into_exchange);
        File::new(exchanges.map(|exchange| exchange.entry(&redactor.masker)).collect(), None).text
    }
}
