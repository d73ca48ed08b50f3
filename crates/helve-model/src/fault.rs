//! Why a request failed, and what may help. Services agree on no codes for a full context or
//! for a feature that a model lacks, so those are told by their wording.

use std::fmt;
use std::time::Duration;

use helve_core::json::word;
use helve_core::text::excerpt;
use helve_exec::web::{HeaderMap, StatusCode};
use serde_json::Value;

/// The longest wait that a service can ask for.
const MAX_HINT: Duration = Duration::from_secs(120);

/// Codes and types that no later attempt mends.
const LASTING: &[&str] = &[
    "authentication_error",
    "billing_error",
    "billing_hard_limit_reached",
    "credit_balance_exhausted",
    "insufficient_quota",
    "invalid_api_key",
    "invalid_prompt",
    "invalid_request_error",
    "invalid_token",
    "model_not_found",
    "not_found_error",
    "permission_error",
    "usage_limit_reached",
    "usage_not_included",
];
const OVERLOADED: &[&str] = &["overloaded_error", "server_is_overloaded", "slow_down"];
const FULL: &[&str] = &[
    "context_length_exceeded",
    "exceed_context_size",
    "exceeds the context window",
    "exceeds the maximum number of tokens",
    "exceed context limit",
    "max context length",
    "maximum prompt length",
    "model's context length",
    "prompt too long",
    "maximum context length",
    "model_context_window_exceeded",
    "prompt is too long",
    "request_too_large",
];

/// A request that gave no response.
#[derive(Clone, Debug, Default)]
pub struct Fault {
    /// The service's word for it, or else helve's.
    pub code: String,
    /// What happened.
    pub message: String,
    /// Whether the conversation is too long for the model.
    pub is_context_full: bool,
    pub(crate) status: Option<u16>,
    pub(crate) is_passing: bool,
    hint: Option<Duration>,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code, self.message)
    }
}

fn is_passing(status: u64) -> bool {
    matches!(status, 408 | 409 | 425 | 429 | 500 | 502..=504 | 520..=524 | 529)
}

/// The time that `text` starts with, such as `1.5s` or `200ms`.
fn leading_time(text: &str) -> Option<Duration> {
    let unit = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let scale = [("ms", 0.001), ("s", 1.0), ("m", 60.0)]
        .into_iter()
        .find(|it| unit.trim_start().starts_with(it.0))?
        .1;
    Duration::try_from_secs_f64(text[..text.len() - unit.len()].parse::<f64>().ok()? * scale).ok()
}

impl Fault {
    /// One that another attempt may not meet.
    pub(crate) fn passing(code: &str, message: impl Into<String>) -> Self {
        Self { is_passing: true, ..Self::lasting(code, message) }
    }

    pub(crate) fn lasting(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.to_owned(), message: message.into(), ..Self::default() }
    }

    /// An error as any of the services writes one, with its fields flat or under `error`.
    pub(crate) fn of(body: &Value) -> Self {
        let body = body.get(0).unwrap_or(body);
        let error = body.get("error").filter(|it| !it.is_null()).unwrap_or(body);
        let names =
            ["code", "type", "status"].map(|key| error[key].as_str().filter(|it| *it != "error"));
        let said = ["message", "detail"].iter().find_map(|key| error.get(key)).unwrap_or(error);
        // A gateway keeps the words of the service behind it apart.
        let more = [&error["metadata"]["raw"], &error["param"]]
            .map(word)
            .into_iter()
            .filter(|it| !it.is_empty());
        let message = more.fold(word(said).into_owned(), |all, more| format!("{all} ({more})"));
        let (message, mut names) = (excerpt(&message, 600), names.into_iter().flatten());
        let code = names.clone().next().unwrap_or("model_error");
        let wording =
            format!("{} {message}", names.clone().collect::<Vec<_>>().join(" ")).to_lowercase();
        let is_context_full = FULL.iter().any(|sign| wording.contains(sign));
        let is_lasting = is_context_full
            || error["code"].as_u64().is_some_and(|status| !is_passing(status))
            || (code != "rate_limit_exceeded"
                && names.any(|name| LASTING.contains(&name) || name.contains("policy")));
        let delays = error["details"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|it| it["retryDelay"].as_str());
        let hint =
            delays.chain(wording.split_once("try again in ").map(|it| it.1)).find_map(leading_time);
        Self { is_context_full, is_passing: !is_lasting, hint, ..Self::lasting(code, message) }
    }

    /// A reply with a status other than 2xx. `retry_after` is what that header says.
    pub(crate) fn refusal(
        status: StatusCode,
        headers: &HeaderMap,
        retry_after: Option<Duration>,
        body: &[u8],
    ) -> Self {
        let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
        let mut fault = Self::of(
            &serde_json::from_slice(body).unwrap_or_else(|_| String::from_utf8_lossy(body).into()),
        );
        fault.message = format!("HTTP {}: {}", status.as_u16(), fault.message);
        fault.status = Some(status.as_u16());
        fault.is_context_full |= status == StatusCode::PAYLOAD_TOO_LARGE;
        fault.is_passing &=
            header("x-should-retry").map_or(is_passing(status.as_u16().into()), |it| it == "true");
        let exact = header("retry-after-ms").and_then(|it| leading_time(&format!("{it}ms")));
        fault.hint = exact.or(retry_after).or(fault.hint);
        fault
    }

    pub(crate) fn mentions(&self, signs: &[&str]) -> bool {
        let wording = self.to_string().to_lowercase();
        signs.iter().any(|sign| wording.contains(sign))
    }

    /// The wait after the failure of attempt number `attempt`. `chance` is from 0 to 1.
    pub(crate) fn delay(&self, attempt: u32, chance: f64) -> Duration {
        let (first, most) = if OVERLOADED.contains(&&*self.code) { (10, 60) } else { (2, 30) };
        let usual = Duration::from_secs((first << (attempt - 1).min(8)).min(most));
        self.hint.map_or(usual.mul_f64(1.0 - chance / 5.0), |hint| hint.min(MAX_HINT))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_wait_grows_unless_the_service_names_one() {
        let waits = |error: Value| {
            [1, 2, 40].map(|attempt| Fault::of(&error).delay(attempt, 0.0).as_secs_f64())
        };
        assert_eq!(waits(json!({ "code": "server_error" })), [2.0, 4.0, 30.0]);
        assert_eq!(waits(json!({ "error": { "code": "slow_down" } })), [10.0, 20.0, 60.0]);
        assert_eq!(waits(json!({ "message": "Please try again in 1.5s." })), [1.5; 3]);
        assert_eq!(
            waits(json!({ "error": { "details": [{}, { "retryDelay": "900s" }] } })),
            [120.0; 3]
        );
        assert_eq!(Fault::default().delay(1, 1.0), Duration::from_millis(1600));
    }

    #[test]
    fn only_what_may_pass_is_tried_again() {
        let of = |status: u16, error: Value| {
            let body = json!({ "error": error }).to_string();
            let fault = Fault::refusal(
                status.try_into().unwrap(),
                &HeaderMap::new(),
                None,
                body.as_bytes(),
            );
            (fault.is_passing, fault.is_context_full)
        };
        assert_eq!(of(429, json!({ "code": "rate_limit_exceeded" })), (true, false));
        assert_eq!(of(429, json!({ "type": "insufficient_quota" })), (false, false));
        assert_eq!(of(529, json!({ "type": "overloaded_error" })), (true, false));
        assert_eq!(of(404, json!("no such model")), (false, false));
        assert_eq!(
            of(400, json!({ "code": 400, "type": "exceed_context_size_error" })),
            (false, true)
        );
        assert_eq!(
            of(400, json!({ "type": "invalid_request_error", "message": "Prompt is too long" })),
            (false, true)
        );
    }
}
