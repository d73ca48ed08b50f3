//! The failures of the HTTP routes. The replies and the OpenAPI document are both made from these.

use axum::http::header::{CONTENT_TYPE, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use crate::Reason;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Refusal {
    InvalidJson,
    InvalidToken,
    NotFound,
    TooSlow,
    TooLarge,
    UnsupportedMediaType,
    InvalidInput,
    ExecutionFailed,
    Unavailable,
    DeadlineExceeded,
}

pub(super) fn json_response(status: StatusCode, body: &Value) -> Response {
    (status, [(CONTENT_TYPE, "application/json; charset=utf-8")], body.to_string()).into_response()
}

impl Refusal {
    pub(super) const ALL: [Self; 10] = [
        Self::InvalidJson,
        Self::InvalidToken,
        Self::NotFound,
        Self::TooSlow,
        Self::TooLarge,
        Self::UnsupportedMediaType,
        Self::InvalidInput,
        Self::ExecutionFailed,
        Self::Unavailable,
        Self::DeadlineExceeded,
    ];

    /// A denial looks as an unknown name does.
    pub(super) fn of(reason: Reason) -> Self {
        match reason {
            Reason::InvalidInput => Self::InvalidInput,
            Reason::Unauthorized | Reason::CapabilityUnavailable => Self::NotFound,
            Reason::AuthorizationError | Reason::BindingUnavailable | Reason::BindingAmbiguous => {
                Self::Unavailable
            }
            Reason::DeadlineExceeded => Self::DeadlineExceeded,
            _ => Self::ExecutionFailed,
        }
    }

    /// Its status, code and message.
    pub(super) fn parts(self) -> (u16, &'static str, &'static str) {
        match self {
            Self::InvalidJson => (400, "invalid_json", "The body is not JSON in UTF-8"),
            Self::InvalidToken => (401, "invalid_token", "A valid bearer token is needed"),
            Self::NotFound => (404, "not_found", "The capability was not found"),
            Self::TooSlow => (408, "request_timeout", "The request came too slowly"),
            Self::TooLarge => (413, "request_too_large", "The request is too large"),
            Self::UnsupportedMediaType => {
                (415, "unsupported_media_type", "The body must be application/json")
            }
            Self::InvalidInput => (422, "invalid_input", "The input is invalid"),
            Self::ExecutionFailed => (500, "execution_failed", "The capability failed"),
            Self::Unavailable => (503, "unavailable", "The capability is unavailable"),
            Self::DeadlineExceeded => (504, "deadline_exceeded", "The capability ran out of time"),
        }
    }

    pub(super) fn message(self, detail: Option<&str>) -> String {
        let (_, _, message) = self.parts();
        match detail.filter(|_| self != Self::NotFound) {
            Some(detail) if detail.ends_with(['.', '?']) => format!("{message}: {detail}"),
            Some(detail) => format!("{message}: {detail}."),
            None => format!("{message}."),
        }
    }

    pub(super) fn with(self, detail: Option<&str>) -> Response {
        let (status, code, _) = self.parts();
        let status = StatusCode::from_u16(status).expect("each is a status");
        let body = json!({ "error": { "code": code, "message": self.message(detail) } });
        let mut response = json_response(status, &body);
        if self == Self::InvalidToken {
            response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }

    /// For a body that could not be read.
    pub(super) fn unread(status: StatusCode, why: &str) -> Response {
        let own = Self::ALL.into_iter().find(|refusal| refusal.parts().0 == status.as_u16());
        own.unwrap_or(Self::InvalidJson).with(Some(why))
    }
}

impl From<Refusal> for Response {
    fn from(refusal: Refusal) -> Self {
        refusal.with(None)
    }
}
