//! Logins that a browser holds. Their values never enter an envelope or a record.
//!
//! A person's own profile is read by starting its browser, hidden, on a copy of its cookie
//! files. The browser then decrypts them as it always does, with whatever keychain it uses.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use helve_core::{Code, Contract, Dimension, Effect, Error, Object, OpId, Result, json};
use helve_exec::vault::site_of;
use helve_exec::web::Url;
use helve_exec::{Cx, Handler, Host, Operation};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::cdp::ROOT;
use crate::link::{Link, Purpose};
use crate::options::{self, Options};
use crate::page::Visit;
use crate::page::navigate::Stage;
use crate::provider::Provider;
use crate::provider::installed::{MAKES, Make};
use crate::provider::local::{Local, Profile};
use crate::verbs::Task;
use crate::verbs::open::{Open, parse_address};

/// How long a person has to sign in.
const SIGN_IN_MS: u64 = 15 * 60 * 1000;

/// How long a site gets to store the rest of a login, after its cookies have come.
const SETTLE_TIME: Duration = Duration::from_secs(2);

type Pairs = Vec<(String, String)>;

/// The profile that holds a site's login.
pub(crate) fn site_profile(site: &str) -> String {
    format!("site-{site}")
}

/// The folder of that profile, if the site has one.
pub fn site_profile_dir(host: &Host, site: &str) -> Option<PathBuf> {
    options::profile_dir(host, &site_profile(site)).ok().filter(|dir| dir.is_dir())
}

/// Deletes a profile, once no browser is left that could write a login back into it.
pub async fn remove_profile(dir: &Path) -> Result<()> {
    let _lock = crate::provider::local::lock_profile(dir).await?;
    helve_sys::fs::remove_tree(dir)
}

/// The cookies of a registrable domain.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Get {
    pub(crate) domain: String,
}

impl Get {
    pub(crate) fn of(host: &str) -> Self {
        Self { domain: site_of(&host.trim_start_matches('.').to_lowercase()).to_owned() }
    }

    pub(crate) async fn ask(&self, cx: &Cx, link: &mut Link) -> Result<Pairs> {
        Ok(serde_json::from_value(link.ask(cx, self).await?).unwrap_or_default())
    }

    async fn read(&self, visit: &Visit) -> Result<Pairs> {
        visit.fence.check_host(&self.domain)?;
        let all: Value = visit.browser.cdp.send(ROOT, "Storage.getCookies", json!({})).await?;
        let text = |cookie: &Value, key| cookie[key].as_str().unwrap_or_default().to_owned();
        let mut own: Vec<_> = json::rows(&all["cookies"])
            .iter()
            .filter(|c| Self::of(&text(c, "domain")).domain == self.domain)
            .collect();
        // Of two with one name, the one that the most of the site gets is kept.
        own.sort_by_key(|cookie| {
            (text(cookie, "name"), text(cookie, "path").len(), text(cookie, "domain").len())
        });
        own.dedup_by_key(|cookie| text(cookie, "name"));
        Ok(own
            .iter()
            .map(|cookie| (text(cookie, "name"), text(cookie, "value")))
            .filter(|(name, _)| !name.is_empty())
            .collect())
    }
}

#[async_trait]
impl Task for Get {
    const NAME: &'static str = "cookies-get";

    async fn perform(self, visit: &Visit) -> Result<Value> {
        self.read(visit).await.map(|pairs| json!(pairs))
    }
}

/// Gives a browser a site's stored cookies.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Set {
    pub(crate) host: String,
    pub(crate) pairs: Object,
}

#[async_trait]
impl Task for Set {
    const NAME: &'static str = "cookies-set";

    async fn perform(self, visit: &Visit) -> Result<Value> {
        let site = site_of(&self.host);
        let has_subdomains = site.contains('.') && site.parse::<std::net::IpAddr>().is_err();
        for (name, value) in &self.pairs {
            let scheme = if name.starts_with("__") { "https" } else { "http" };
            let mut cookie = json!({ "name": name, "value": value, "path": "/", "url": format!("{scheme}://{}/", self.host) });
            if has_subdomains && !name.starts_with("__Host-") {
                cookie["domain"] = format!(".{site}").into();
            }
            if visit
                .browser
                .cdp
                .send::<Value>(ROOT, "Storage.setCookies", json!({ "cookies": [cookie] }))
                .await
                .is_err()
            {
                visit.notice(format!("the browser did not take the cookie `{name}`"));
            }
        }
        Ok(Value::Null)
    }
}

/// Waits until the person has closed the window, or the cookies that mark a login have come.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct AwaitLogin {
    get: Get,
    required: Vec<String>,
    /// What there was before the person did anything.
    before: Pairs,
}

#[async_trait]
impl Task for AwaitLogin {
    const NAME: &'static str = "await-login";

    async fn perform(self, visit: &Visit) -> Result<Value> {
        while !visit.browser.state().tabs.is_empty() {
            let now = self.get.read(visit).await?;
            let marks: Vec<_> =
                now.iter().filter(|(name, _)| self.required.contains(name)).collect();
            // Some sites give these to every visitor, and old ones may have expired.
            if marks.len() == self.required.len()
                && marks.iter().any(|mark| !self.before.contains(mark))
            {
                sleep(SETTLE_TIME).await;
                break;
            }
            sleep(Duration::from_millis(250)).await;
        }
        self.get.perform(visit).await
    }
}

/// One of the person's own profiles.
pub(crate) struct Source {
    pub(crate) make: &'static Make,
    dir: PathBuf,
}

fn has_cookies(dir: &Path) -> bool {
    dir.join("Cookies").is_file() || dir.join("Network/Cookies").is_file()
}

impl Source {
    /// The profile of that name or in that folder, of the named browser or of the first that has one.
    pub(crate) fn find(host: &Host, browser: Option<&str>, profile: Option<&str>) -> Result<Self> {
        let makes = browser.map(Make::named).transpose()?.map_or(MAKES, std::slice::from_ref);
        let profile = profile.unwrap_or("Default");
        let places = makes.iter().flat_map(|make| {
            let given = Some(host.working_dir.join(profile))
                .filter(|_| profile.contains(std::path::is_separator));
            let dir = given.or_else(|| Some(make.data_dir(&host.env)?.join(profile)));
            dir.into_iter()
                .flat_map(|dir| [dir.join("Default"), dir])
                .map(move |dir| Self { make, dir })
        });
        places.into_iter().find(|source| has_cookies(&source.dir)).ok_or_else(|| {
            let browser = browser.unwrap_or("Chrome, Chromium, Brave or Edge");
            Error::new(
                Code::AuthRequired,
                format!("found no profile \"{profile}\" of {browser} that holds cookies"),
            )
            .suggest("Name a profile or its folder, or sign in with `helve auth login SITE`.")
        })
    }

    pub(crate) fn profile(&self) -> String {
        self.dir.file_name().unwrap_or_default().display().to_string()
    }

    pub(crate) async fn read(&self, cx: &Cx, get: &Get) -> Result<Pairs> {
        let program = self.make.program(cx.host())?;
        cx.admit_backend(Some(&program), None)?;
        cx.admit_read(&self.dir)?;
        cx.drive(
            &json!({ "read_cookies_of": get.domain, "profile": self.dir.display().to_string() }),
            None,
        )
        .await?;
        let local = Local {
            program,
            is_headed: false,
            profile: Profile::CookiesOf(self.dir.clone()),
            proxy: None,
        };
        let mut link = Link::start(
            &options::launch(cx, Provider::Local(local), Purpose::Operation),
            Purpose::Operation,
        )
        .await?;
        let pairs = get.ask(cx, &mut link).await;
        link.leave(cx).await;
        pairs
    }
}

pub(crate) fn require_some(pairs: &Pairs, domain: &str, place: &str) -> Result<()> {
    let none = || {
        Error::new(Code::AuthRequired, format!("{place} has no cookie for {domain}"))
            .suggest("Sign in there first. A browser takes up to 30 seconds to write new cookies to its profile.")
    };
    pairs.first().map(drop).ok_or_else(none)
}

/// Where an operation leaves the cookies that it got, for the command that made it.
#[derive(Clone, Default)]
pub struct Harvest(Arc<Mutex<Pairs>>);

impl Harvest {
    fn put(&self, pairs: Pairs) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = pairs;
    }

    /// The names and values.
    pub fn take(&self) -> Vec<(String, String)> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

fn contract(site: &str, command: &str, about: &str, effect: Effect) -> Result<Contract> {
    let id = OpId::new(site, command)
        .ok_or_else(|| Error::invalid_input(format!("`{site}`: {}", OpId::NAME_RULE)))?;
    let mut contract = Contract::new(id, about, effect);
    contract.reach.uses = vec![Dimension::Browser];
    Ok(contract)
}

struct Import {
    source: Source,
    get: Get,
    harvest: Harvest,
}

#[async_trait]
impl Handler for Import {
    async fn run(&self, cx: &Cx, _: Object) -> Result<Value> {
        let (pairs, name) = (self.source.read(cx, &self.get).await?, self.source.make.name);
        require_some(
            &pairs,
            &self.get.domain,
            &format!("the profile \"{}\" of {name}", self.source.profile()),
        )?;
        self.harvest.put(pairs);
        Ok(json!({ "browser": name, "profile": self.source.profile() }))
    }
}

/// An operation that reads the cookies for `domain` in one of the person's own profiles.
pub fn read_cookies(
    host: &Host,
    site: &str,
    domain: &str,
    browser: Option<&str>,
    profile: Option<&str>,
) -> Result<(Operation, Harvest)> {
    let (source, harvest) = (Source::find(host, browser, profile)?, Harvest::default());
    let contract = contract(site, "auth-import", "Read a browser's cookies", Effect::LocalFile)?;
    Ok((
        Operation::new(contract, Import { source, get: Get::of(domain), harvest: harvest.clone() }),
        harvest,
    ))
}

struct SignIn {
    url: Url,
    domain: String,
    required: Vec<String>,
    harvest: Harvest,
}

impl SignIn {
    async fn attend(&self, cx: &Cx, link: &mut Link) -> Result<Pairs> {
        link.ask(cx, &Open { url: self.url.to_string(), wait_until: Stage::DomContentLoaded })
            .await?;
        let get = Get::of(&self.domain);
        let wait =
            AwaitLogin { before: get.ask(cx, link).await?, get, required: self.required.clone() };
        cx.instruct(&format!(
            "Sign in to {} in the window that has opened, and then close it.",
            self.domain
        ));
        match link.ask(cx, &wait).await {
            // The session gives up a moment before the call does.
            Err(error) if error.code == Code::NetworkError => Err(cx.timed_out()),
            pairs => Ok(serde_json::from_value(pairs?).unwrap_or_default()),
        }
    }
}

#[async_trait]
impl Handler for SignIn {
    async fn run(&self, cx: &Cx, _: Object) -> Result<Value> {
        cx.drive(&json!({ "sign_in_at": self.url.as_str() }), Some(&self.url)).await?;
        let profile = site_profile(cx.contract().id.site());
        let options = Options { headed: true, ..Options::local() };
        let mut link = options.share_profile(cx, &profile, Purpose::Operation).await?;
        let pairs = self.attend(cx, &mut link).await;
        link.leave(cx).await;
        self.harvest.put(pairs?);
        Ok(json!({ "profile": profile }))
    }
}

/// An operation that opens a window at `address`, on the site's own profile, for the person
/// to sign in to `domain`. It ends early once the `required` cookies have come.
pub fn sign_in(
    site: &str,
    domain: &str,
    address: &str,
    required: Vec<String>,
) -> Result<(Operation, Harvest)> {
    let (url, harvest) = (parse_address(address)?, Harvest::default());
    let mut contract = contract(site, "auth-login", "Sign in", Effect::AccountState)?;
    contract.timeout_ms = SIGN_IN_MS;
    Ok((
        Operation::new(
            contract,
            SignIn { url, domain: domain.to_owned(), required, harvest: harvest.clone() },
        ),
        harvest,
    ))
}
