//! Which browser a call means: the flags that every verb has, with variables behind them.

use std::path::PathBuf;

use helve_core::text::excerpt;
use helve_core::{Code, Error, Result};
use helve_exec::web;
use helve_exec::{Cx, Host, shorthand};
use serde::Deserialize;

use crate::link::{self, Link, Purpose};
use crate::native_host;
use crate::provider::kernel::{self, Kernel};
use crate::provider::local::{Local, Profile};
use crate::provider::{Kind, Provider, remote};
use crate::session::{Name, Record, Slot};
use crate::wire::Launch;

/// How long a named session may be idle. Kernel's browsers cost money while they wait.
const IDLE_SECONDS: u64 = 1800;
const KERNEL_IDLE_SECONDS: u64 = 300;

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Options {
    pub(crate) session: Option<Name>,
    pub(crate) tab: Option<String>,
    pub(crate) accept_dialog: bool,
    pub(crate) provider: Option<String>,
    pub(crate) cdp: Option<String>,
    pub(crate) webdriver: Option<String>,
    pub(crate) headed: bool,
    pub(crate) profile: Option<String>,
    pub(crate) profile_no_save_changes: bool,
    pub(crate) proxy: Option<String>,
    pub(crate) browser_timeout: Option<u64>,
}

/// The folder of one of helve's profiles.
pub(crate) fn profile_dir(host: &Host, name: &str) -> Result<PathBuf> {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    if is_plain && name.len() <= 100 && name.starts_with(char::is_alphanumeric) {
        return Ok(host.browser_profiles_dir().join(name));
    }
    Err(Error::invalid_input(format!(
        "invalid profile name \"{}\": use up to 100 letters, digits, -, _ and ., and a letter or digit first",
        excerpt(name, 80)
    )))
}

impl Options {
    /// A browser on this machine, whatever the variables say.
    pub(crate) fn local() -> Self {
        Self { provider: Some(Kind::Local.to_string()), ..Self::default() }
    }

    /// The session that the flag or the variable names.
    pub(crate) fn named(&self, host: &Host) -> Result<Option<Name>> {
        let inherited = || host.env.setting("BROWSER_SESSION").map(str::parse);
        self.session.clone().map(Ok).or_else(inherited).transpose()
    }

    /// The provider that the flags ask for, if they ask for one.
    fn asked(&self) -> Result<Option<Kind>> {
        let addressed = [
            self.cdp.as_ref().map(|_| Kind::Cdp),
            self.webdriver.as_ref().map(|_| Kind::WebDriver),
        ];
        let named = self.provider.as_deref().map(parse_kind).transpose()?;
        let mut kinds = addressed.into_iter().chain([named]).flatten();
        let first = kinds.next();
        match kinds.all(|kind| Some(kind) == first) {
            true => Ok(first),
            false => Err(Error::invalid_input(
                "--provider, --cdp and --webdriver name different browsers",
            )),
        }
    }

    pub(crate) fn kind(&self, host: &Host) -> Result<Kind> {
        let addressed = |setting, kind| host.env.setting(setting).map(|_| kind);
        let inherited = || {
            let named = || host.env.setting("BROWSER_PROVIDER").map(parse_kind);
            addressed("BROWSER_CDP", Kind::Cdp)
                .or(addressed("BROWSER_WEBDRIVER", Kind::WebDriver))
                .map(Ok)
                .or_else(named)
        };
        self.asked()?.map(Ok).or_else(inherited).unwrap_or(Ok(Kind::Local))
    }

    fn idle_seconds(&self, kind: Kind) -> u64 {
        self.browser_timeout.unwrap_or(if kind == Kind::Kernel {
            KERNEL_IDLE_SECONDS
        } else {
            IDLE_SECONDS
        })
    }

    fn provider(&self, cx: &Cx) -> Result<Provider> {
        let (host, kind) = (cx.host(), self.kind(cx.host())?);
        let saves = !self.profile_no_save_changes;
        if !matches!(kind, Kind::Local | Kind::Kernel)
            && (self.profile.is_some() || self.proxy.is_some())
        {
            return Err(Error::invalid_input(format!(
                "--profile and --proxy are for local and Kernel browsers, not {kind}"
            )));
        }
        let address = |flag: &Option<String>, setting| {
            let address = flag.as_deref().or(host.env.setting(setting));
            let address = address.ok_or_else(|| {
                Error::invalid_input(format!("give the address with --{kind} URL"))
            })?;
            cx.admit_backend(None, Some(&remote::address_url(address)?))
                .map(|()| address.to_owned())
        };
        Ok(match kind {
            Kind::Cdp => Provider::Cdp(address(&self.cdp, "BROWSER_CDP")?),
            Kind::WebDriver => Provider::WebDriver {
                endpoint: address(&self.webdriver, "BROWSER_WEBDRIVER")?,
                is_headed: self.headed,
            },
            Kind::Chrome => Provider::Chrome(native_host::slot(host)),
            Kind::Kernel => {
                let api = kernel::api(&host.env)?;
                api.token.iter().for_each(|token| cx.keep_secret(token));
                cx.admit_backend(None, Some(&web::parse_url(&api.base)?))?;
                let profile = self.profile.clone().map(|profile| (profile, saves));
                let idle_seconds = self.idle_seconds(kind);
                Provider::Kernel(Kernel {
                    api,
                    profile,
                    proxy: self.proxy.clone(),
                    idle_seconds,
                    existing: None,
                })
            }
            Kind::Local => {
                let dir =
                    self.profile.as_deref().map(|name| profile_dir(host, name)).transpose()?;
                if dir.as_ref().is_some_and(|dir| !saves && !dir.is_dir()) {
                    cx.warn(
                        "there is no such profile yet, so this browser starts blank".to_owned(),
                    );
                }
                if self.headed {
                    require_display(host)?;
                }
                let profile = dir.map_or(Profile::Blank, |dir| Profile::Stored { dir, saves });
                let proxy =
                    self.proxy.as_deref().map(|proxy| local_proxy(cx, proxy)).transpose()?;
                let program = host.browser(None)?;
                cx.admit_backend(Some(&program), None)?;
                Provider::Local(Local { program, is_headed: self.headed, profile, proxy })
            }
        })
    }

    /// How to start a browser that ends when its last caller leaves.
    pub(crate) fn launch(&self, cx: &Cx, purpose: Purpose) -> Result<Launch> {
        Ok(launch(cx, self.provider(cx)?, purpose))
    }

    /// Starts such a browser.
    pub(crate) async fn start(&self, cx: &Cx, purpose: Purpose) -> Result<Link> {
        Link::start(&self.launch(cx, purpose)?, purpose).await
    }

    /// How to start the named session in `slot`.
    pub(crate) fn launch_named(&self, cx: &Cx, slot: &Slot, purpose: Purpose) -> Result<Launch> {
        let launch = self.launch(cx, purpose)?;
        Ok(Launch {
            idle_seconds: Some(self.idle_seconds(self.kind(cx.host())?)),
            downloads: launch.downloads.join(&slot.name),
            slot: Some(slot.clone()),
            tenure: slot.tenure(),
            ..launch
        })
    }

    /// Refuses flags that a running session cannot honour.
    fn check_against(&self, record: &Record) -> Result<()> {
        let facts = &record.facts;
        let other_profile = |profile: &String| {
            ![&facts.profile, &facts.profile_id].contains(&&Some(profile.clone()))
        };
        let conflicts = [
            (self.asked()?.is_some_and(|kind| kind != facts.provider), "another provider"),
            (self.profile.as_ref().is_some_and(other_profile), "another profile"),
            (self.headed && !facts.headed, "no window"),
        ];
        match conflicts.iter().find(|(is_so, _)| *is_so) {
            None => Ok(()),
            Some((_, what)) => Err(Error::invalid_input(format!(
                "named session \"{}\" is running with {what}",
                record.name
            ))
            .suggest("Stop it first, or use another name.")),
        }
    }

    /// Joins the named session, and starts it if there has been none.
    pub(crate) async fn join_named(&self, cx: &Cx, name: &Name, purpose: Purpose) -> Result<Link> {
        let (slot, mut lock) = (Slot::named(cx.host(), name), None);
        let record = loop {
            let record = slot.read()?;
            if let Some(record) = &record
                && let Some(link) = Link::join(record, purpose).await?
            {
                return self.check_against(record).map(|()| link);
            }
            match lock {
                // Whoever had the lock may have started it meanwhile.
                None => lock = Some(slot.lock().await?),
                Some(_) => break record,
            }
        };
        let Some(record) = record else {
            return Link::start(&self.launch_named(cx, &slot, purpose)?, purpose).await;
        };
        if !record.is_cuas() {
            return Err(record.dead());
        }
        let options = Self { provider: Some(Kind::Kernel.to_string()), ..Self::default() };
        let mut launch = options.launch_named(cx, &slot, purpose)?;
        if let Provider::Kernel(kernel) = &mut launch.provider {
            kernel.existing = Some(record.facts.clone());
        }
        Link::start(&launch, purpose).await.map_err(|error| match error.http_status {
            Some(404) => Record { ended: Some(error.message.clone()), ..record }.dead(),
            _ => error,
        })
    }

    /// The session that is named, or else the one that `browser start` started, if it will do.
    pub(crate) fn lasting(&self, host: &Host) -> Result<Option<Name>> {
        let wants_its_own = self.asked()?.is_some() || self.profile.is_some();
        let usual = || {
            let is_started = !wants_its_own && Slot::named(host, &Name::usual()).path.exists();
            is_started.then(Name::usual)
        };
        Ok(self.named(host)?.or_else(usual))
    }

    /// The browser of a verb: a session that lasts, or else a new one.
    pub(crate) async fn connect(&self, cx: &Cx) -> Result<Link> {
        let mut link = match self.lasting(cx.host())? {
            Some(name) => self.join_named(cx, &name, Purpose::Verbs).await?,
            None => self.start(cx, Purpose::Verbs).await?,
        };
        (link.tab, link.accepts_dialog) = (self.tab.clone(), self.accept_dialog);
        Ok(link)
    }

    /// A browser on one of helve's profiles, shared with the other calls that are using it now.
    pub(crate) async fn share_profile(
        &self,
        cx: &Cx,
        profile: &str,
        purpose: Purpose,
    ) -> Result<Link> {
        let slot = Slot::in_dir(&cx.host().home.path("browser/sessions/profiles"), profile);
        let _lock = slot.lock().await?;
        if let Some(record) = slot.read()? {
            match Link::join(&record, purpose).await? {
                Some(link) => return self.check_against(&record).map(|()| link),
                None => link::sweep(&record)?,
            }
        }
        let options = Self { profile: Some(profile.to_owned()), ..self.clone() };
        Link::start(&Launch { slot: Some(slot), ..options.launch(cx, purpose)? }, purpose).await
    }
}

pub(crate) fn launch(cx: &Cx, provider: Provider, purpose: Purpose) -> Launch {
    let downloads = cx.host().home.path("browser/downloads");
    Launch {
        provider,
        charter: purpose.charter(cx),
        slot: None,
        idle_seconds: None,
        tenure: None,
        downloads,
        har: None,
    }
}

/// Uni-CLI's names for two of them are understood too.
fn parse_kind(word: &str) -> Result<Kind> {
    match word {
        "managed" => Ok(Kind::Local),
        "remote" => Ok(Kind::Cdp),
        _ => word.parse().map_err(|why| Error::invalid_input(format!("the provider {why}"))),
    }
}

fn require_display(host: &Host) -> Result<()> {
    if !shorthand::lacks_display(host) {
        return Ok(());
    }
    Err(Error::new(Code::SessionUnavailable, "there is no display to open a window on")
        .suggest("Set DISPLAY. A login can also come from `helve auth import`."))
}

fn local_proxy(cx: &Cx, proxy: &str) -> Result<String> {
    let is_usable = |url: &web::Url| {
        matches!(url.scheme(), "http" | "https" | "socks4" | "socks5")
            && url.has_host()
            && url.username().is_empty()
    };
    let url = web::Url::parse(proxy).ok().filter(is_usable).ok_or_else(|| {
        Error::invalid_input(
            "for a local browser, --proxy is a URL with no user in it, such as http://proxy:3128",
        )
    })?;
    cx.admit_backend(None, Some(&url)).map(|()| url.as_str().trim_end_matches('/').to_owned())
}
