//! Browsers in Kernel's cloud.

use helve_core::{Code, Error, Result};
use helve_exec::web::{self, Method};
use helve_sys::Environment;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::api::{self, Api};
use super::{Facts, Kind, Provided, Site};
use crate::janitor::Chore;

pub(crate) const KEY_VARIABLE: &str = "KERNEL_API_KEY";

/// A browser to ask Kernel for.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Kernel {
    pub(crate) api: Api,
    /// The id or the name of a profile, and whether changes to it are saved.
    pub(crate) profile: Option<(String, bool)>,
    pub(crate) proxy: Option<String>,
    pub(crate) idle_seconds: u64,
    /// A browser that is already there, to take on instead.
    pub(crate) existing: Option<Facts>,
}

pub(crate) fn api(env: &Environment) -> Result<Api> {
    let token = env.get(KEY_VARIABLE).ok_or_else(|| {
        Error::new(Code::AuthRequired, format!("{KEY_VARIABLE} is not set"))
            .suggest("Set it, or use a local browser with --provider local.")
    })?;
    let base = env.get("KERNEL_BASE_URL").unwrap_or("https://api.onkernel.com");
    Ok(Api { base: base.to_owned(), token: Some(token.to_owned()) })
}

pub(crate) fn release(api: Api, id: &str) -> Chore {
    Chore::Release { api, path: vec!["browsers".to_owned(), id.to_owned()] }
}

fn field(reply: &Value, name: &str) -> Result<String> {
    let lacking = || Error::new(Code::UpstreamError, format!("Kernel's answer has no `{name}`"));
    reply[name].as_str().map(str::to_owned).ok_or_else(lacking)
}

impl Kernel {
    /// A name that is not there is created; an id is not.
    async fn profile_id(&self, env: &Environment, wanted: &str) -> Result<String> {
        let is_id = wanted.len() == 24
            && wanted.starts_with(|c: char| c.is_ascii_lowercase())
            && wanted.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
        let profile = match self.api.find(env, &["profiles", wanted]).await? {
            Some(profile) => profile,
            None if is_id => {
                return Err(Error::invalid_input(format!(
                    "Kernel has no profile with the id {wanted}"
                )));
            }
            None => {
                self.api
                    .call(env, Method::POST, &["profiles"], Some(json!({ "name": wanted })))
                    .await?
            }
        };
        field(&profile, "id")
    }

    async fn proxy_id(&self, env: &Environment, wanted: &str) -> Result<String> {
        if let Some(proxy) = self.api.find(env, &["proxies", wanted]).await? {
            return field(&proxy, "id");
        }
        let all = self.api.call(env, Method::GET, &["proxies"], None).await?;
        let named: Vec<_> =
            helve_core::json::rows(&all).iter().filter(|proxy| proxy["name"] == wanted).collect();
        match named[..] {
            [proxy] => field(proxy, "id"),
            [] => Err(Error::invalid_input(format!("Kernel has no proxy \"{wanted}\""))
                .suggest("Create it there first.")),
            _ => Err(Error::invalid_input(format!(
                "Kernel has {} proxies named \"{wanted}\"",
                named.len()
            ))
            .suggest("Give the id of one.")),
        }
    }

    async fn create(&self, env: &Environment) -> Result<(Value, Facts)> {
        let mut facts = Facts { provider: Kind::Kernel, ..Facts::default() };
        let mut body = json!({ "stealth": true, "timeout_seconds": self.idle_seconds.max(10) });
        // The proxy first, so that a wrong one leaves no new profile behind.
        if let Some(proxy) = &self.proxy {
            body["proxy_id"] =
                facts.proxy_id.insert(self.proxy_id(env, proxy).await?).as_str().into();
        }
        if let Some((profile, saves)) = &self.profile {
            let id = facts.profile_id.insert(self.profile_id(env, profile).await?);
            body["profile"] = json!({ "id": id, "save_changes": saves });
            facts.profile = Some(profile.clone());
        }
        Ok((self.api.call(env, Method::POST, &["browsers"], Some(body)).await?, facts))
    }

    async fn look_up(&self, env: &Environment, facts: &Facts) -> Result<(Value, Facts)> {
        let id = facts.kernel_session_id.as_deref().unwrap_or_default();
        let found = self
            .api
            .find(env, &["browsers", id])
            .await?
            .filter(|found| found["deleted_at"].is_null());
        let gone = || {
            let mut error =
                Error::new(Code::SessionUnavailable, "its browser has timed out or was deleted");
            error.http_status = Some(404);
            error
        };
        Ok((found.ok_or_else(gone)?, facts.clone()))
    }

    pub(super) async fn provide(&self, site: Site<'_>) -> Result<Provided> {
        let (browser, mut facts) = match &self.existing {
            Some(facts) => self.look_up(site.env, facts).await?,
            None => self.create(site.env).await?,
        };
        let id = facts.kernel_session_id.insert(field(&browser, "session_id")?);
        site.janitor.note(release(self.api.clone(), id)).await?;
        facts.live_url = field(&browser, "browser_live_view_url").ok();
        let url = web::parse_url(&field(&browser, "cdp_ws_url")?)
            .map_err(|_| Error::new(Code::UpstreamError, "Kernel's `cdp_ws_url` is not a URL"))?;
        Ok(Provided { line: api::dial(site.env, url).await?, facts, is_here: false, running: None })
    }
}
