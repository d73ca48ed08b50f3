//! A browser that the session starts, and that cannot outlive it: Chromium exits when
//! its debugging pipe closes, and the janitor ends whatever is left.

use std::path::{Path, PathBuf};
use std::time::Duration;

use helve_core::{Code, Error, Result};
use helve_exec::web;
use helve_sys::Environment;
use helve_sys::background::{self, Background};
use helve_sys::fs::{self, Audience, Lock};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::{Facts, Provided, Site, api, kernel};
use crate::cdp::{Cdp, Line, ROOT};
use crate::janitor::Chore;

/// How long a browser may take to save its profile and exit.
const SAVE_TIME: Duration = Duration::from_secs(5);

const START_TIME: Duration = Duration::from_secs(30);

/// Chromium forgets cookies that have no expiry when it exits, and many logins are such.
const SESSION_COOKIES: &str = "helve-session-cookies.json";

/// What a copy of a profile does without.
const CACHES: &[&str] = &["Cache", "Code Cache", "GPUCache", "GrShaderCache", "ShaderCache"];

/// The files of a person's profile that hold its cookies.
const COOKIE_FILES: &[&str] = &["Cookies", "Cookies-journal", "Cookies-wal", "Network"];

const DISABLE_FEATURES: &str = "--disable-features=";

/// Chromium has no use for these here. Each makes traffic of its own, or delays something.
const DISABLED_FEATURES: &str = "AutofillServerCommunication,\
    DeferRendererTasksAfterInput,DialMediaRouteProvider,\
    GlobalMediaControls,HttpsUpgrades,InitialWebUI,LensOverlay,MediaRouter,\
    NetworkTimeServiceQuerying,OptimizationHints,PaintHolding,PreconnectToSearch,\
    PreloadTopChromeWebUI,Translate,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,\
    WebUIOmniboxPopup,WebUIReloadButton";

/// Where a browser's stored state comes from.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Profile {
    /// Nowhere, and it is thrown away.
    Blank,
    /// A folder of helve's, and whether changes go back to it.
    Stored { dir: PathBuf, saves: bool },
    /// A copy of the cookies in one of the person's own profiles.
    CookiesOf(PathBuf),
}

/// A browser to start.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Local {
    pub(crate) program: PathBuf,
    pub(crate) is_headed: bool,
    pub(crate) profile: Profile,
    pub(crate) proxy: Option<String>,
}

/// A browser that has been started.
pub(crate) struct Running {
    process: Background,
    data_dir: PathBuf,
    /// Held if the profile is being saved.
    lock: Option<Lock>,
}

/// The arguments of any browser that helve asks for, with the user's own last.
pub(super) fn common_arguments(
    env: &Environment,
    is_headed: bool,
    is_root: bool,
) -> Result<Vec<String>> {
    let always = [
        "--allow-pre-commit-input",
        // No switch stops the updater or the account check. Chromium refuses to dial port 1.
        "--component-updater=url-source=http://localhost:1",
        "--gaia-url=https://localhost:1",
        "--disable-background-networking",
        "--disable-background-timer-throttling",
        "--disable-backgrounding-occluded-windows",
        "--disable-breakpad",
        "--disable-component-extensions-with-background-pages",
        "--disable-component-update",
        "--disable-default-apps",
        "--disable-field-trial-config",
        "--disable-hang-monitor",
        "--disable-renderer-backgrounding",
        "--disable-search-engine-choice-screen",
        "--disable-smooth-scrolling",
        "--disable-sync",
        "--no-default-browser-check",
        "--no-first-run",
    ];
    let hidden =
        ["--headless", "--hide-scrollbars", "--mute-audio"].into_iter().filter(|_| !is_headed);
    // Chromium refuses to run as root with its sandbox on.
    let all = always.into_iter().chain(hidden).chain(is_root.then_some("--no-sandbox"));
    let mut own = shlex::split(env.setting("BROWSER_ARGS").unwrap_or_default())
        .ok_or_else(|| Error::config("HELVE_BROWSER_ARGS has a quote that is not closed"))?;
    // Chromium heeds only the last such list.
    let mut features = format!("{DISABLE_FEATURES}{DISABLED_FEATURES}");
    for list in own.extract_if(.., |arg| arg.starts_with(DISABLE_FEATURES)) {
        features.extend([",", &list[DISABLE_FEATURES.len()..]]);
    }
    Ok(all.map(str::to_owned).chain([features]).chain(own).collect())
}

/// Waits a little, since the session that had the profile may be just ending.
pub(crate) async fn lock_profile(dir: &Path) -> Result<Lock> {
    let (path, deadline) = (dir.with_added_extension("in-use"), Instant::now() + SAVE_TIME);
    loop {
        match Lock::try_acquire(&path)? {
            Some(lock) => return Ok(lock),
            None if Instant::now() < deadline => sleep(Duration::from_millis(20)).await,
            None => {
                let name = dir.file_name().unwrap_or_default().display();
                return Err(Error::new(
                    Code::SessionUnavailable,
                    format!("the profile \"{name}\" is in use by another session"),
                )
                .suggest("Use that session with -s, or stop it."));
            }
        }
    }
}

/// Where a browser that has no debugging pipe listens.
async fn announced_socket(data_dir: &Path) -> Result<web::Url> {
    let deadline = Instant::now() + START_TIME;
    while Instant::now() < deadline {
        let text = fs::read_text(&data_dir.join("DevToolsActivePort"), 1024).unwrap_or_default();
        if let Some((port, path)) = text.split_once('\n') {
            return web::parse_url(&format!("ws://127.0.0.1:{}{}", port.trim(), path.trim()));
        }
        sleep(Duration::from_millis(20)).await;
    }
    Err(Error::new(Code::SessionUnavailable, "the browser did not start listening"))
}

impl Local {
    /// The folder to give the browser, made ready.
    async fn data_dir(&self, scratch: &Path) -> Result<(PathBuf, Option<Lock>)> {
        let temporary = scratch.join("profile");
        match &self.profile {
            Profile::Stored { dir, saves: true } => {
                let lock = lock_profile(dir).await?;
                return fs::create_dir(dir, Audience::Owner).map(|()| (dir.clone(), Some(lock)));
            }
            Profile::Stored { dir, .. } if dir.is_dir() => {
                fs::copy_tree(dir, &temporary, &|name| !CACHES.contains(&name))?;
            }
            Profile::CookiesOf(dir) => {
                let is_wanted = |name: &str| COOKIE_FILES.contains(&name);
                fs::copy_tree(dir, &temporary.join("Default"), &is_wanted)?;
                // On Windows this holds the key to them.
                let state = dir.with_file_name("Local State");
                if cfg!(windows) && state.is_file() {
                    fs::copy_tree(&state, &temporary.join("Local State"), &is_wanted)?;
                }
            }
            Profile::Blank | Profile::Stored { .. } => {}
        }
        Ok((temporary, None))
    }

    fn arguments(&self, data_dir: &Path, site: &Site<'_>) -> Result<Vec<String>> {
        let mut args = Vec::new();
        let link = if background::HAS_EXTRA_PIPES { "pipe" } else { "port=0" };
        args.push(format!("--remote-debugging-{link}"));
        args.push(format!("--user-data-dir={}", data_dir.display()));
        // This also keeps the browser running when its last tab closes.
        args.push("--no-startup-window".to_owned());
        // Only a person's own cookies need the system's keychain, which may ask a question.
        if !matches!(self.profile, Profile::CookiesOf(_)) {
            args.extend(["--password-store=basic", "--use-mock-keychain"].map(String::from));
        }
        match (site.tollgate, &self.proxy) {
            (Some(tollgate), _) => args.extend([
                format!("--proxy-server=socks5://127.0.0.1:{}", tollgate.port()),
                "--proxy-bypass-list=<-loopback>".to_owned(),
                "--webrtc-ip-handling-policy=disable_non_proxied_udp".to_owned(),
            ]),
            (None, proxy) => {
                args.extend(proxy.iter().map(|proxy| format!("--proxy-server={proxy}")))
            }
        }
        args.extend(common_arguments(site.env, self.is_headed, background::is_root())?);
        Ok(args)
    }

    pub(super) async fn start(&self, site: Site<'_>) -> Result<Provided> {
        let (data_dir, lock) = self.data_dir(site.scratch).await?;
        if !background::HAS_EXTRA_PIPES {
            fs::remove(&data_dir.join("DevToolsActivePort"))?;
        }
        // Whatever it makes beside its profile is then removed with the rest.
        let env = [
            ("TMPDIR", Some(site.scratch)),
            ("BREAKPAD_DUMP_LOCATION", Some(site.scratch)),
            (kernel::KEY_VARIABLE, None),
        ];
        let (process, pipe) =
            Background::start(&self.program, &self.arguments(&data_dir, &site)?, &env)?;
        let grace = if lock.is_some() { SAVE_TIME / 2 } else { Duration::ZERO };
        site.janitor.note(Chore::EndGroup { pid: process.pid, grace }).await?;
        let line = match pipe {
            Some(pipe) => Line::Pipe(pipe),
            None => api::dial(site.env, announced_socket(&data_dir).await?).await?,
        };
        let profile = match &self.profile {
            Profile::Stored { dir, .. } => dir.file_name().map(|name| name.display().to_string()),
            _ => None,
        };
        let facts = Facts {
            headed: self.is_headed,
            browser_pid: Some(process.pid),
            profile,
            ..Facts::default()
        };
        Ok(Provided {
            line,
            facts,
            is_here: true,
            running: Some(Running { process, data_dir, lock }),
        })
    }
}

impl Running {
    /// Why a browser that never answered did not start. `limit` is its time, if that ran out.
    pub(crate) async fn failure(&mut self, limit: Option<Duration>) -> Error {
        let within = limit.map(|limit| format!(" within {limit:?}")).unwrap_or_default();
        let said = self.process.last_words().await.unwrap_or_else(|| "it said nothing".to_owned());
        Error::new(Code::SessionUnavailable, format!("the browser did not start{within}: {said}"))
            .suggest("Mend that browser, or name another in HELVE_BROWSER_PATH.")
    }

    /// Puts back the cookies that [`Self::save`] kept.
    pub(crate) async fn restore(&self, cdp: &Cdp) -> Result<()> {
        let Some(text) = fs::read_text_if_exists(&self.data_dir.join(SESSION_COOKIES), 64 << 20)?
        else {
            return Ok(());
        };
        let saved: Value = text.parse().unwrap_or_default();
        // One by one, so that a cookie that this browser turns down costs no other.
        let cookies =
            helve_core::json::rows(&saved["cookies"]).iter().filter(|cookie| cookie.is_object());
        let setting = cookies.map(|cookie| {
            cdp.send::<Value>(ROOT, "Storage.setCookies", json!({ "cookies": [cookie] }))
        });
        futures_util::future::join_all(setting).await;
        Ok(())
    }

    /// Has the browser write its profile and exit, if the profile is kept.
    pub(crate) async fn save(&mut self, cdp: &Cdp) -> Result<()> {
        if self.lock.is_none() {
            return Ok(());
        }
        let all = tokio::time::timeout(
            SAVE_TIME,
            cdp.send::<Value>(ROOT, "Storage.getCookies", json!({})),
        )
        .await;
        cdp.post(ROOT, "Browser.close", json!({}));
        self.process.wait(SAVE_TIME).await;
        let Ok(Ok(mut all)) = all else { return Ok(()) };
        let mut cookies = all["cookies"].as_array_mut().map(std::mem::take).unwrap_or_default();
        cookies.retain(|cookie| cookie["session"] == true);
        cookies
            .iter_mut()
            .filter_map(Value::as_object_mut)
            .for_each(|cookie| drop(cookie.remove("expires")));
        let saved = json!({ "version": 1, "cookies": cookies }).to_string();
        fs::write(&self.data_dir.join(SESSION_COOKIES), saved.as_bytes(), Audience::Owner)
    }

    /// Collects the process once the janitor has ended it.
    pub(crate) async fn reap(mut self) {
        self.process.wait(Duration::from_secs(1)).await;
    }
}
