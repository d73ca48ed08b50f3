//! Data that came with status 200 in the place of what was asked for. Its words are all
//! that there is to go by.

use helve_core::text::excerpt;
use helve_core::{Code, Error, Result, json};
use serde_json::Value;

use crate::value::is_truthy;

/// An object with more keys than this is data that happens to have a message.
const MAX_KEYS: usize = 6;

const MEANINGS: &[(Code, &[&str])] = &[
    (Code::ChallengeRequired, &["captcha"]),
    (Code::RateLimited, &["rate limit", "ratelimit", "too many requests"]),
    (
        Code::AuthRequired,
        &[
            "authentication required",
            "invalid auth",
            "invalid token",
            "log in",
            "logged in",
            "login required",
            "not authed",
            "not authenticated",
            "session expired",
            "sign in",
            "signed in",
            "token expired",
            "unauthenticated",
            "unauthorized",
        ],
    ),
];

/// Fails if data that lacks what was wanted is a sign-in page, a bot check or an error.
pub(crate) fn refuse_stand_in(data: &Value) -> Result<()> {
    if let Some(text) = data.as_str() {
        return helve_extract::html::refuse_stand_in(text);
    }
    let Some(object) = data.as_object().filter(|object| object.len() <= MAX_KEYS) else {
        return Ok(());
    };
    let said = |keys: &[&str]| {
        let has_content = |it: &&Value| is_truthy(it) && !matches!(&*json::word(it), "[]" | "{}");
        keys.iter()
            .filter_map(|key| object.get(*key))
            .filter(has_content)
            .map(json::word)
            .collect::<Vec<_>>()
    };
    let text = excerpt(&said(&["error", "errors", "message", "msg", "detail"]).join(" "), 200);
    let words = text.to_lowercase().replace('_', " ");
    let meant = MEANINGS.iter().find(|(_, signs)| signs.iter().any(|sign| words.contains(sign)));
    let code = meant
        .map(|(code, _)| *code)
        .or((!said(&["error", "errors"]).is_empty()).then_some(Code::ApiError));
    code.map_or(Ok(()), |code| Err(Error::new(code, format!("the service answered: {text}"))))
}
