//! `helve auth`: the credentials of sites. No verb ever prints one.

mod export;
mod import;
mod setup;

use clap::Subcommand;
use helve_core::{Auth as Strategy, Code, Contract, Error, Result};
use helve_sys::fs;
use serde_json::{Value, json};

pub(super) use self::import::retry;
use crate::app::App;
use crate::render::Outcome;

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub(crate) enum Auth {
    /// Sign in to a site, store its token, or learn where its cookies go
    Setup(setup::Setup),
    /// Open a browser window in which to sign in to a site, once
    Login(import::Login),
    /// Store a site's cookies from your browser's profile, or from an export
    Import(import::Import),
    /// Check that a site has the credentials that it needs, without sending them
    Check {
        /// The site
        site: String,
    },
    /// List the sites that have stored credentials
    List,
    /// Delete a site's stored credentials
    Remove {
        /// The site
        site: String,
    },
}

impl Auth {
    pub(crate) fn run(self, app: &App) -> Result<Outcome> {
        let vault = app.host().vault();
        match self {
            Self::Setup(setup) => setup.run(app),
            Self::Login(login) => login.run(app),
            Self::Import(import) => import.run(app),
            Self::Check { site } => check(app, &site).map(|data| Outcome::data(data, &[])),
            Self::List => {
                Ok(Outcome::data(vault.sites().iter().map(|site| listed(app, site)).collect(), &[]))
            }
            Self::Remove { site } => {
                let mut files =
                    if app.globals.dry_run { vault.files(&site) } else { vault.remove(&site) }?;
                if let Some(profile) = helve_browser::site_profile_dir(app.host(), &site) {
                    if !app.globals.dry_run {
                        crate::app::block_on(helve_browser::remove_profile(&profile))??;
                    }
                    files.push(profile);
                }
                let files: Vec<_> = files.iter().map(|file| file.display().to_string()).collect();
                let data = json!({ "site": site, "removed": !files.is_empty(), "files": files });
                Ok(Outcome::data(data, &[]).rehearsed(app.globals.dry_run))
            }
        }
    }
}

/// The contract that says most about how a site logs in, if the site is known.
fn login_of(app: &App, site: &str) -> Option<Contract> {
    let contracts =
        app.executor.catalog().site(site).into_iter().filter_map(|entry| entry.contract.ok());
    contracts.min_by_key(|contract| {
        let token = contract.login.token.as_ref();
        (
            token.is_none_or(|t| t.device_flow.is_none()),
            token.is_none(),
            contract.auth == Strategy::Public,
            contract.login.cookies.is_empty(),
        )
    })
}

fn check(app: &App, site: &str) -> Result<Value> {
    let (vault, contract) = (app.host().vault(), login_of(app, site));
    let lacking = |what: String| {
        Error::new(Code::AuthRequired, what).suggest(format!("Run: helve auth setup {site}"))
    };
    let account = vault.account(site)?;
    if let Some(token) = contract.as_ref().and_then(|contract| contract.login.token.as_ref()) {
        let source = match token.variable.as_ref().filter(|name| app.host().env.get(name).is_some())
        {
            Some(name) => {
                return Ok(
                    json!({ "site": site, "source": "variable", "variable": name, "valid": true }),
                );
            }
            None if account.token.is_none() => {
                return Err(lacking(format!("no token is stored for `{site}`")));
            }
            None if account.is_expired() && account.refresh_token.is_none() => {
                return Err(lacking(format!("the token of `{site}` has expired")));
            }
            None if account.keychain => "keychain",
            None => "file",
        };
        let expires_at = account
            .expires_at
            .and_then(|end| jiff::Timestamp::from_second(end).ok())
            .map(helve_record::stamp);
        let refreshable = account.refresh_token.is_some();
        return Ok(
            json!({ "site": site, "source": source, "domain": account.domain, "expires_at": expires_at, "refreshable": refreshable, "valid": true }),
        );
    }
    let Some(cookies) = vault.cookies(site)? else {
        return match contract {
            _ if account.client_secret.is_some() => {
                Ok(json!({ "site": site, "source": "oauth_client", "valid": true }))
            }
            Some(_) => Err(lacking(format!("no cookies are stored for `{site}`"))),
            None => Err(app.executor.unknown(site, None)),
        };
    };
    let names: Vec<_> = cookies.pairs.into_iter().map(|(name, _)| name).collect();
    let required = contract.map(|contract| contract.login.cookies).unwrap_or_default();
    let missing: Vec<_> =
        required.iter().filter(|name| !names.contains(name)).map(String::as_str).collect();
    if !missing.is_empty() {
        return Err(lacking(format!("the cookies of `{site}` lack {}", missing.join(", "))));
    }
    Ok(
        json!({ "site": site, "cookie_count": names.len(), "cookies": names, "required_cookies": required, "valid": true }),
    )
}

pub(super) fn listed(app: &App, site: &str) -> Value {
    let vault = app.host().vault();
    let (cookies, account) = match (vault.cookies(site), vault.account_on_file(site)) {
        (Ok(cookies), Ok(account)) => (cookies, account),
        (Err(error), _) | (_, Err(error)) => {
            return json!({ "site": site, "cookie_count": 0, "token": false, "status": error.message });
        }
    };
    let status = match &cookies {
        Some(cookies) if fs::is_shared(&cookies.file) => "readable by other users",
        _ if account.is_expired() && account.refresh_token.is_none() && !account.keychain => {
            "expired"
        }
        _ => "ok",
    };
    let (cookie_count, token) = (
        cookies.map_or(0, |cookies| cookies.pairs.len()),
        account.token.is_some() || account.keychain,
    );
    json!({ "site": site, "cookie_count": cookie_count, "token": token, "status": status })
}
