//! `helve auth`: the credentials of sites. No verb ever prints one.

mod export;
mod setup;

use std::path::{Path, PathBuf};

use clap::Subcommand;
use helve_core::{Auth as Strategy, Code, Contract, Error, Result};
use helve_exec::vault::{Account, site_of};
use helve_sys::fs::{self, Lock};
use serde_json::{Value, json};

use crate::app::App;
use crate::render::Outcome;

const MAX_EXPORT_BYTES: u64 = 32 << 20;

#[derive(Debug, Subcommand)]
pub(crate) enum Auth {
    /// Sign in to a site, store its token, or learn where its cookies go
    Setup(setup::Setup),
    /// Store a site's cookies from a cookies.txt or JSON export
    Import {
        /// The site
        site: String,

        /// The export
        #[arg(long, value_name = "PATH")]
        file: PathBuf,

        /// The domain whose cookies to take [default: that of the site's adapters]
        #[arg(short, long)]
        domain: Option<String>,
    },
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
            Self::Import { site, file, domain } => import(app, &site, &file, domain),
            Self::Check { site } => check(app, &site).map(|data| Outcome::data(data, &[])),
            Self::List => {
                Ok(Outcome::data(vault.sites().iter().map(|site| listed(app, site)).collect(), &[]))
            }
            Self::Remove { site } => {
                let files =
                    if app.globals.dry_run { vault.files(&site) } else { vault.remove(&site) }?;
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

/// Changes a site's account under its lock.
fn amend(app: &App, site: &str, change: impl FnOnce(&mut Account)) -> Result<()> {
    let vault = app.host().vault();
    let _lock = Lock::acquire(&vault.lock_file(site)?)?;
    let mut account = vault.account_on_file(site)?;
    change(&mut account);
    vault.save_account(site, &account)
}

/// The fields that say how cookies are kept.
fn with_storage(mut data: Value) -> Value {
    data["storage_format"] = "plaintext-json".into();
    data["directory_mode"] = "0700".into();
    data["file_mode"] = "0600".into();
    data
}

fn import(app: &App, site: &str, file: &Path, domain: Option<String>) -> Result<Outcome> {
    let vault = app.host().vault();
    let destination = vault.cookie_file(site)?;
    let domain = domain.or_else(|| Some(login_of(app, site)?.login.host)).ok_or_else(|| {
        app.executor
            .unknown(site, None)
            .suggest("For a site with no adapters yet, name its domain with --domain.")
    })?;
    let domain = site_of(domain.trim_start_matches('.')).to_lowercase();
    let text =
        fs::read_text(file, MAX_EXPORT_BYTES).map_err(|error| error.recode(Code::InvalidInput))?;
    let found = export::read(&text, &domain)
        .map_err(|why| Error::invalid_input(format!("{}: {why}", file.display())))?;
    if found.cookies.is_empty() {
        let message = format!(
            "{} has no live cookie for {domain} ({} expired, {} for other domains)",
            file.display(),
            found.expired,
            found.foreign
        );
        return Err(Error::new(Code::AuthRequired, message)
            .suggest("Sign in and export again, or name the domain with --domain."));
    }
    if !app.globals.dry_run {
        // The domain first: cookies must never be on disk without it.
        amend(app, site, |account| {
            account.domain.take_if(|pinned| {
                site_of(pinned) != domain && account.token.is_none() && !account.keychain
            });
            account.domain.get_or_insert(domain.clone());
        })?;
        vault.save_cookies(site, &found.cookies)?;
    }
    let names: Vec<_> = found.cookies.iter().map(|(name, _)| name).collect();
    let data = json!({
        "site": site,
        "domain": domain,
        "cookie_count": names.len(),
        "cookies": names,
        "skipped": { "expired": found.expired, "other_domains": found.foreign },
        "file": destination.display().to_string(),
    });
    Ok(Outcome::data(with_storage(data), &[]).rehearsed(app.globals.dry_run))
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
