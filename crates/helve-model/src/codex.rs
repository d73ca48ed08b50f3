//! The login that `codex login` stores. It is only ever read: its refresh token works once, so
//! a second program that spent it would sign the user out.

use std::path::PathBuf;
use std::time::{Duration, UNIX_EPOCH};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use helve_sys::{Environment, fs};
use serde_json::Value;

use crate::Credential;

const TOKEN: &str = "OPENAI_CODEX_ACCESS_TOKEN";
const ACCOUNT: &str = "OPENAI_CODEX_ACCOUNT_ID";
const FILE: &str = "OPENAI_CODEX_AUTH_FILE";
pub(crate) const VARIABLES: [&str; 3] = [TOKEN, ACCOUNT, FILE];

const MAX_FILE_BYTES: u64 = 1 << 20;

/// The token, and the account that is stored beside it.
fn stored(env: &Environment) -> Result<(String, Option<String>), String> {
    let home =
        env.get("CODEX_HOME").map(PathBuf::from).or_else(|| Some(env.user_home()?.join(".codex")));
    let path =
        env.get(FILE).map_or_else(|| home.unwrap_or_default().join("auth.json"), PathBuf::from);
    let fault = |what: &str| format!("{} {what}", path.display());
    if fs::size(&path).is_none() {
        return Err(format!(
            "{}: run `codex login`, set {TOKEN}, or choose another --provider",
            fault("is missing")
        ));
    }
    if fs::is_shared(&path) {
        return Err(fault("can be read by other users: run `chmod 600` on it"));
    }
    let text = fs::read_text(&path, MAX_FILE_BYTES).map_err(|error| error.to_string())?;
    let file: Value = text.parse().map_err(|_| fault("is not JSON: run `codex login`"))?;
    if file["auth_mode"] == "apikey" {
        return Err(fault("holds an API key, and no subscription: use --provider openai"));
    }
    let field =
        |name: &str| file["tokens"][name].as_str().filter(|it| !it.is_empty()).map(str::to_owned);
    Ok((
        field("access_token").ok_or_else(|| fault("has no access token: run `codex login`"))?,
        field("account_id"),
    ))
}

/// What a JWT says, unchecked. Any other token says nothing.
fn claims(token: &str) -> Option<Value> {
    let middle = token.split('.').nth(1)?.trim_end_matches('=');
    serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(middle).ok()?).ok()
}

pub(crate) fn credential(env: &Environment) -> Result<Credential, String> {
    let (token, account) = match (env.get(TOKEN), env.get(FILE)) {
        (Some(_), Some(_)) => return Err(format!("set {TOKEN} or {FILE}, not both")),
        (Some(token), None) => (token.trim().to_owned(), env.get(ACCOUNT).map(str::to_owned)),
        (None, _) => stored(env)?,
    };
    if token.starts_with("sk-") || !token.bytes().all(|it| it.is_ascii_graphic()) {
        return Err("the Codex token is an API key, or is damaged: run `codex login`, or use --provider openai".to_owned());
    }
    let claims = claims(&token).unwrap_or_default();
    let claimed = claims["https://api.openai.com/auth"]["chatgpt_account_id"].as_str();
    if account.as_deref().zip(claimed).is_some_and(|(given, claimed)| given != claimed) {
        return Err("the Codex token is for another account than the one given with it".to_owned());
    }
    let expires = claims["exp"]
        .as_f64()
        .and_then(|at| UNIX_EPOCH.checked_add(Duration::try_from_secs_f64(at).ok()?));
    Ok(Credential {
        account: account.or(claimed.map(str::to_owned)),
        secret: Some(token),
        expires,
        is_oauth: false,
    })
}
