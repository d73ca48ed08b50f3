//! Getting a site's cookies: from an export, from the person's browser, or by signing in.

use std::path::{Path, PathBuf};

use clap::Args;
use helve_browser::Harvest;
use helve_core::{Auth, Code, Envelope, Error, Object, Result};
use helve_exec::vault::site_of;
use helve_exec::{Call, Operation};
use helve_sys::fs;
use serde_json::{Value, json};

use super::export;
use crate::app::App;
use crate::render::Outcome;

const MAX_EXPORT_BYTES: u64 = 32 << 20;

type Pairs = Vec<(String, String)>;

#[derive(Debug, Args)]
pub(crate) struct Import {
    /// The site
    site: String,

    /// A cookies.txt or JSON export, to read instead of a browser's profile
    #[arg(long, value_name = "PATH", conflicts_with_all = ["browser", "profile"])]
    file: Option<PathBuf>,

    /// chrome, chromium, brave or edge [default: the first that has the profile]
    #[arg(short, long)]
    browser: Option<String>,

    /// The profile's name or folder [default: Default]
    #[arg(short, long)]
    profile: Option<String>,

    /// The domain whose cookies to take [default: that of the site's adapters]
    #[arg(short, long)]
    domain: Option<String>,
}

#[derive(Debug, Args)]
pub(crate) struct Login {
    /// The site
    site: String,

    /// Where to sign in [default: the site's front page]
    #[arg(long)]
    url: Option<String>,

    /// The domain that the login is for [default: that of the site's adapters]
    #[arg(short, long)]
    domain: Option<String>,
}

/// The host that was given, or else that of the site's adapters.
fn host_of(app: &App, site: &str, given: Option<String>) -> Result<String> {
    app.host().vault().cookie_file(site)?;
    let host = given.or_else(|| Some(super::login_of(app, site)?.login.host)).ok_or_else(|| {
        app.executor
            .unknown(site, None)
            .suggest("For a site with no adapters yet, name its domain with --domain.")
    })?;
    Ok(host.trim_start_matches('.').to_lowercase())
}

/// Runs an operation that gets cookies, and gives them with what it says of their source.
fn harvest(app: &App, (operation, harvest): (Operation, Harvest)) -> Result<(Pairs, Value)> {
    let call = Call::new(operation, Object::new());
    if app.globals.dry_run {
        return app.plan(call)?.first_act.map(|act| (Vec::new(), json!({ "request": act })));
    }
    app.call(call)?.result.map(|data| (harvest.take(), data))
}

fn from_export(file: &Path, domain: &str) -> Result<(Pairs, Value)> {
    let text =
        fs::read_text(file, MAX_EXPORT_BYTES).map_err(|error| error.recode(Code::InvalidInput))?;
    let export::Found { cookies, expired, foreign } = export::read(&text, domain)
        .map_err(|why| Error::invalid_input(format!("{}: {why}", file.display())))?;
    if cookies.is_empty() {
        let message = format!(
            "{} has no live cookie for {domain} ({expired} expired, {foreign} for other domains)",
            file.display()
        );
        return Err(Error::new(Code::AuthRequired, message)
            .suggest("Sign in and export again, or name the domain with --domain."));
    }
    Ok((cookies, json!({ "skipped": { "expired": expired, "other_domains": foreign } })))
}

fn store(app: &App, site: &str, domain: &str, (pairs, source): (Pairs, Value)) -> Result<Outcome> {
    let vault = app.host().vault();
    if !app.globals.dry_run {
        vault.import_cookies(site, domain, &pairs)?;
    }
    let names: Vec<_> = pairs.iter().map(|(name, _)| name).collect();
    let mut data =
        json!({ "site": site, "domain": domain, "cookie_count": names.len(), "cookies": names });
    source.as_object().into_iter().flatten().for_each(|(key, value)| data[key] = value.clone());
    data["file"] = vault.cookie_file(site)?.display().to_string().into();
    Ok(Outcome::data(helve_exec::vault::with_storage(data), &[]).rehearsed(app.globals.dry_run))
}

impl Import {
    pub(super) fn run(self, app: &App) -> Result<Outcome> {
        let (site, host) = (&self.site, host_of(app, &self.site, self.domain)?);
        let (domain, browser, profile) =
            (site_of(&host), self.browser.as_deref(), self.profile.as_deref());
        let found = match &self.file {
            Some(file) => from_export(file, domain)?,
            None => harvest(
                app,
                helve_browser::read_cookies(app.host(), site, domain, browser, profile)?,
            )?,
        };
        store(app, site, domain, found)
    }
}

impl Login {
    pub(super) fn run(self, app: &App) -> Result<Outcome> {
        let (site, contract) = (&self.site, super::login_of(app, &self.site));
        let in_url = || Some(url::Url::parse(self.url.as_deref()?).ok()?.host_str()?.to_owned());
        let host =
            host_of(app, site, self.domain.or_else(|| in_url().filter(|_| contract.is_none())))?;
        let required = contract.map(|contract| contract.login.cookies).unwrap_or_default();
        let (domain, address) = (site_of(&host), self.url.as_deref().unwrap_or(&host));
        let (pairs, source) =
            harvest(app, helve_browser::sign_in(site, domain, address, required.clone())?)?;
        let lacking = required.iter().find(|name| !pairs.iter().any(|(have, _)| have == *name));
        if let Some(name) = lacking.filter(|_| !app.globals.dry_run) {
            let message =
                format!("the window was closed before {domain} had set the cookie `{name}`");
            return Err(Error::new(Code::AuthRequired, message)
                .suggest("Run it again, and finish signing in."));
        }
        let doubt = (pairs.is_empty() && !app.globals.dry_run).then(|| {
            format!("{domain} set no cookie; if it keeps its login elsewhere, the profile has it")
        });
        Ok(store(app, site, domain, (pairs, source))?.warn(doubt))
    }
}

/// `--auth-retry`: makes a call that lacked a login again, with the cookies of the person's
/// own browser. They are not stored, and a call that has written anything is not repeated.
pub(crate) fn retry(app: &App, mut call: Call, mut first: Envelope) -> Result<Envelope> {
    let contract = call.operation.contract();
    let uses_cookies =
        matches!(contract.auth, Auth::Cookie | Auth::Header | Auth::Intercept | Auth::Ui);
    if !uses_cookies || first.error().is_none_or(|error| error.code != Code::AuthRequired) {
        return Ok(first);
    }
    let (site, domain) = (contract.id.site(), site_of(&contract.login.host));
    let found = match first.meta.writes {
        0 => helve_browser::read_cookies(app.host(), site, domain, None, None)
            .and_then(|reader| harvest(app, reader)),
        _ => Err(Error::internal("it had already written")),
    };
    match found {
        Ok((pairs, _)) => call.cookies = Some(pairs),
        Err(error) => {
            first.meta.warnings.push(format!("--auth-retry did not repeat the call: {error}"));
            return Ok(first);
        }
    }
    app.call(call)
}
