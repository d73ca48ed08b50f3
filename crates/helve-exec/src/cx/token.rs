//! A call's token: added to its site's requests, refreshed when it has ended, and
//! obtained by the OAuth device flow. The operation itself never handles it.

use std::time::Duration;

use helve_core::{Code, DeviceFlow, Error, Placement, Result};
use helve_sys::fs::{Audience, Draft, Lock};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use url::form_urlencoded::Serializer;

use super::gate::Act;
use super::{ClientCredentials, Cx};
use crate::policy::covers_host;
use crate::secrets::Secrecy;
use crate::vault::Account;
use crate::web::{self, Method, Request};

const MAX_REPLY_BYTES: u64 = 1 << 20;
const LOCK_POLL: Duration = Duration::from_millis(10);
const DEVICE_GRANT: &str = "urn:ietf:params:oauth:grant-type:device_code";

/// The answer of a device authorization endpoint (RFC 8628, section 3.2).
#[derive(Deserialize)]
struct Invitation {
    device_code: String,
    user_code: String,
    #[serde(alias = "verification_url")]
    verification_uri: String,
    interval: Option<u64>,
}

/// Who gives a site's tokens, and to which client.
pub struct Issuer {
    /// Where tokens are given and refreshed.
    pub token_url: String,
    /// The client's id.
    pub client_id: String,
    /// Its secret, unless it is a public client.
    pub client_secret: Option<String>,
    /// The service that the tokens are for (RFC 8707).
    pub resource: Option<String>,
}

/// What every request to an account's token endpoint carries.
fn client_fields(account: &Account) -> impl Iterator<Item = (&str, &str)> {
    let fields = [
        ("client_id", &account.client_id),
        ("client_secret", &account.client_secret),
        ("resource", &account.resource),
    ];
    fields.into_iter().filter_map(|(name, value)| Some((name, value.as_deref()?)))
}

fn refused(why: String) -> Error {
    Error::new(Code::AuthRequired, format!("the sign-in failed: {why}"))
}

impl Cx {
    /// Whether a token will be added to the requests for its host.
    pub fn has_token(&self) -> bool {
        self.state().account.token.is_some()
    }

    pub(super) fn load_token(&self) -> Result<()> {
        let (site, login) = (self.contract().id.site(), &self.contract().login);
        let Some(token) = &login.token else { return Ok(()) };
        let mut account = Account::default();
        // Not through `variable`, which would let the token go to any host.
        account.token = token
            .variable
            .as_ref()
            .and_then(|name| self.grant.host.env.get(name))
            .map(|t| t.trim().to_owned());
        if account.token.is_none() {
            account = self.grant.host.vault().account(site)?;
            self.check_pin(&account)?;
        }
        if account.token.is_none() && !token.optional && !self.is_make_believe() {
            let unset = token
                .variable
                .as_ref()
                .map(|name| format!(", and {name} is not set"))
                .unwrap_or_default();
            return Err(Error::new(
                Code::AuthRequired,
                format!("no token is stored for `{site}`{unset}"),
            ));
        }
        // A recording has a mask where the token was, which anything matches.
        if self.grant.transport.is_replay() && !token.optional {
            account.token.get_or_insert_with(|| crate::secrets::MASK.to_owned());
        }
        self.hold(account);
        Ok(())
    }

    fn hold(&self, account: Account) {
        let mut state = self.state();
        state.secrets.add(
            account.token.as_deref().unwrap_or_default(),
            Secrecy::Known,
            Some(&self.contract().login.host),
        );
        for secret in account.refresh_token.iter().chain(&account.client_secret) {
            state.secrets.add(secret, Secrecy::Known, None);
        }
        state.account = account;
    }

    /// Adds the token if the request is for its host, and gives the token that was added.
    pub(super) fn attach_token(&self, request: &mut Request) -> Result<Option<String>> {
        let login = &self.contract().login;
        let is_own = || covers_host(&login.host, request.url.host_str().unwrap_or_default());
        let held = self.state().account.token.clone();
        let Some((spec, token)) = login.token.as_ref().zip(held).filter(|_| is_own()) else {
            return Ok(None);
        };
        request.set_credential(&spec.placement, &token)?;
        Ok(Some(token))
    }

    pub(super) fn can_refresh(&self) -> bool {
        let state = self.state();
        state.account.refresh_token.is_some()
            && state.account.token_url.is_some()
            && !self.grant.transport.is_replay()
    }

    /// Replaces the token `stale`. A refresh token may be good for one use only, so the
    /// first process to take the lock spends it, and the others read what it stored.
    pub(super) async fn refresh(&self, stale: &str) -> Result<()> {
        let (vault, site) = (self.grant.host.vault(), self.contract().id.site());
        let _lock = self.lock_account().await?;
        let mut account = vault.account(site)?;
        self.hold(account.clone());
        if account.token.as_deref().is_some_and(|token| token != stale) {
            return Ok(());
        }
        let ended = |why: &str| {
            Error::new(Code::AuthRequired, format!("the login to `{site}` has ended: {why}"))
                .suggest(self.login_hint())
        };
        let (url, refresh_token) = account
            .token_url
            .clone()
            .zip(account.refresh_token.clone())
            .ok_or_else(|| ended("it was removed"))?;
        // Make sure that the new token can be kept before the old one is spent.
        Draft::create(&vault.account_file(site)?, Audience::Owner)?.write(&[b' '; 4096])?;
        let form: Vec<_> = [("grant_type", "refresh_token"), ("refresh_token", &refresh_token)]
            .into_iter()
            .chain(client_fields(&account))
            .collect();
        match self.post_form(&url, &form).await? {
            Ok(answer) => self.store_tokens(&mut account, &answer),
            Err(why) => {
                // The grant is gone for good, and `auth check` should say so.
                if why == "invalid_grant" {
                    (account.refresh_token, account.expires_at) = (None, Some(0));
                    vault.save_account(site, &account)?;
                }
                Err(ended(&why))
            }
        }
    }

    /// Signs the user in by the device flow, and stores the tokens for the contract's site.
    pub async fn sign_in(&self, flow: &DeviceFlow, use_keychain: bool) -> Result<()> {
        let client = ("client_id", flow.client_id.as_str());
        let form: Vec<_> = [client]
            .into_iter()
            .chain(flow.scope.as_deref().map(|scope| ("scope", scope)))
            .collect();
        self.gate(Act::Request(&form_request(&flow.device_url, &form)?)).await?;
        let invitation = self.post_form(&flow.device_url, &form).await?.map_err(refused)?;
        let Invitation { device_code, user_code, verification_uri, interval } =
            serde_json::from_value(invitation)
                .map_err(|_| refused("the service gave no device code".to_owned()))?;
        self.keep_secret(&device_code);
        self.instruct(&format!("Open {verification_uri} and enter the code {user_code}"));

        let mut interval = Duration::from_secs(interval.unwrap_or(5).clamp(1, 300));
        let answer = loop {
            self.pause(interval, "for the code to be entered").await;
            let form = [("grant_type", DEVICE_GRANT), ("device_code", &device_code), client];
            match self.post_form(&flow.token_url, &form).await? {
                Ok(answer) => break answer,
                Err(why) if why == "authorization_pending" => {}
                Err(why) if why == "slow_down" => interval += Duration::from_secs(5),
                Err(why) => return Err(refused(why)),
            }
        };
        let _lock = self.lock_account().await?;
        let mut account =
            self.grant.host.vault().account_on_file(self.contract().id.site()).unwrap_or_default();
        account.domain = Some(self.contract().login.host.clone());
        (account.token_url, account.client_id) =
            (Some(flow.token_url.clone()), Some(flow.client_id.clone()));
        (account.refresh_token, account.keychain) = (None, use_keychain);
        self.store_tokens(&mut account, &answer)
    }

    /// Trades `grant` for tokens, and stores them for the contract's site.
    pub async fn redeem(
        &self,
        issuer: Issuer,
        grant: &[(&str, &str)],
        use_keychain: bool,
    ) -> Result<()> {
        let mut account =
            self.grant.host.vault().account_on_file(self.contract().id.site()).unwrap_or_default();
        let Issuer { token_url, client_id, client_secret, resource } = issuer;
        account.domain = Some(self.contract().login.host.clone());
        (account.token_url, account.resource) = (Some(token_url.clone()), resource);
        (account.client_id, account.client_secret) = (Some(client_id), client_secret);
        (account.refresh_token, account.keychain) = (None, use_keychain);
        let form: Vec<_> = grant.iter().copied().chain(client_fields(&account)).collect();
        let answer = self.post_form(&token_url, &form).await?.map_err(refused)?;
        let _lock = self.lock_account().await?;
        self.store_tokens(&mut account, &answer)
    }

    /// Gets a token by the client credentials grant.
    pub async fn client_token(
        &self,
        url: &str,
        client: &ClientCredentials,
        scope: Option<&str>,
    ) -> Result<String> {
        let form =
            [("grant_type", "client_credentials")].into_iter().chain(scope.map(|s| ("scope", s)));
        let mut request = form_request(url, &Vec::from_iter(form))?;
        request.set_credential(&Placement::Basic, &format!("{}:{}", client.id, client.secret))?;
        let label = request.label();
        let reply = self.fetch(request, MAX_REPLY_BYTES).await?;
        // The reply is not quoted in the error: it may hold a token under another name.
        let answer: Value = serde_json::from_slice(&reply.body).unwrap_or_default();
        let token =
            answer["access_token"].as_str().filter(|token| !token.is_empty()).ok_or_else(|| {
                Error::new(Code::AuthRequired, format!("the reply to {label} has no access_token"))
            })?;
        self.keep_secret(token);
        Ok(token.to_owned())
    }

    async fn lock_account(&self) -> Result<Lock> {
        let path = self.grant.host.vault().lock_file(self.contract().id.site())?;
        loop {
            if let Some(lock) = Lock::try_acquire(&path)? {
                return Ok(lock);
            }
            self.state().activity = "another call's token refresh".to_owned();
            tokio::time::sleep(LOCK_POLL).await;
        }
    }

    fn store_tokens(&self, account: &mut Account, answer: &Value) -> Result<()> {
        let text = |key| answer[key].as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        let token = text("access_token")
            .ok_or_else(|| Error::new(Code::AuthRequired, "the service gave no access_token"))?;
        let lifetime = answer["expires_in"].as_i64().or_else(|| text("expires_in")?.parse().ok());
        account.token = Some(token);
        account.refresh_token = text("refresh_token").or(account.refresh_token.take());
        account.expires_at =
            lifetime.map(|seconds| Timestamp::now().as_second().saturating_add(seconds));
        self.hold(account.clone());
        self.grant.host.vault().save_account(self.contract().id.site(), account)
    }

    /// Posts to an OAuth endpoint. Its refusal, which may come with any status, is its `error` word.
    async fn post_form(&self, url: &str, form: &[(&str, &str)]) -> Result<Result<Value, String>> {
        let request = form_request(url, form)?;
        let (status, headers, body) = self.exchange(&request, MAX_REPLY_BYTES).await?;
        let answer: Value = serde_json::from_slice(&body).unwrap_or_default();
        for key in ["access_token", "refresh_token", "id_token"] {
            self.state().secrets.add(
                answer[key].as_str().unwrap_or_default(),
                Secrecy::Suspected,
                None,
            );
        }
        match answer["error"].as_str() {
            Some(word) if !status.is_server_error() => Ok(Err(helve_core::text::excerpt(word, 80))),
            _ if status.is_success() => Ok(Ok(answer)),
            _ => Err(web::status_error(&request, status, &headers, &body)),
        }
    }
}

fn form_request(url: &str, form: &[(&str, &str)]) -> Result<Request> {
    let mut request = Request::new(Method::POST, web::parse_url(url)?);
    request.may_write = false;
    request.set_header("content-type", "application/x-www-form-urlencoded")?;
    request.set_header("accept", "application/json")?;
    request.body = Some(Serializer::new(String::new()).extend_pairs(form).finish().into());
    Ok(request)
}
