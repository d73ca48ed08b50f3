//! Finding a Chromium browser on this machine.

use std::path::PathBuf;

use helve_core::{Code, Error, Result};
use helve_sys::process::Program;

use super::Host;

/// The variables that name a browser elsewhere, so that none is needed here.
const REMOTE_SETTINGS: [&str; 3] = ["BROWSER_CDP", "BROWSER_WEBDRIVER", "BROWSER_SESSION"];

/// Each make, its names on `PATH`, and its usual places on Linux, macOS and Windows.
const BROWSERS: &[(&str, &[&str], [&str; 3])] = &[
    (
        "chromium",
        &["chromium", "chromium-browser"],
        [
            "/usr/bin/chromium",
            "Chromium.app/Contents/MacOS/Chromium",
            "Chromium/Application/chrome.exe",
        ],
    ),
    (
        "chrome",
        &["google-chrome", "google-chrome-stable", "chrome"],
        [
            "/opt/google/chrome/chrome",
            "Google Chrome.app/Contents/MacOS/Google Chrome",
            "Google/Chrome/Application/chrome.exe",
        ],
    ),
    (
        "edge",
        &["microsoft-edge", "microsoft-edge-stable"],
        [
            "/opt/microsoft/msedge/msedge",
            "Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
            "Microsoft/Edge/Application/msedge.exe",
        ],
    ),
    (
        "brave",
        &["brave-browser", "brave"],
        [
            "/opt/brave.com/brave/brave",
            "Brave Browser.app/Contents/MacOS/Brave Browser",
            "BraveSoftware/Brave-Browser/Application/brave.exe",
        ],
    ),
];

impl Host {
    /// The browser that `HELVE_BROWSER_PATH` names, or else one of this `make`, or of any.
    pub fn browser(&self, make: Option<&str>) -> Result<PathBuf> {
        let locate = |name: PathBuf| {
            Program { name: name.into(), ..Program::default() }
                .locate(self.env.get("PATH"), &self.working_dir)
                .ok()
        };
        let missing = |message: String| Error::new(Code::ServiceUnavailable, message);
        if let Some(named) = self.env.setting("BROWSER_PATH") {
            return locate(named.into()).ok_or_else(|| {
                missing(format!("no browser is installed at `{named}`"))
                    .suggest("Install Chromium or Chrome, and mend or unset HELVE_BROWSER_PATH.")
            });
        }
        let browsers =
            || BROWSERS.iter().filter(|(name, ..)| make.is_none_or(|make| make == *name));
        let on_path = browsers().flat_map(|(_, names, _)| *names).map(PathBuf::from);
        let usual = browsers().flat_map(|(.., places)| self.usual_places(*places));
        on_path.chain(usual).find_map(locate).ok_or_else(|| {
            missing("no browser is installed".to_owned()).suggest(
                "Install Chromium or Chrome, or set HELVE_BROWSER_PATH to one, or use --cdp URL.",
            )
        })
    }

    fn usual_places(&self, [linux, mac, windows]: [&str; 3]) -> Vec<PathBuf> {
        if cfg!(windows) {
            let roots = ["LOCALAPPDATA", "ProgramFiles", "ProgramFiles(x86)"]
                .map(|name| self.env.get(name));
            return roots
                .into_iter()
                .flatten()
                .map(|root| PathBuf::from(root).join(windows))
                .collect();
        }
        if cfg!(target_os = "macos") {
            let roots = std::iter::once(PathBuf::from("/")).chain(self.env.user_home());
            return roots.map(|root| root.join("Applications").join(mac)).collect();
        }
        vec![linux.into()]
    }

    /// Fails if an operation that needs a browser could get none.
    pub(crate) fn check_browser(&self) -> Result<()> {
        let is_remote = REMOTE_SETTINGS.iter().any(|name| self.env.setting(name).is_some())
            || self.env.setting("BROWSER_PROVIDER").is_some_and(|provider| provider != "local");
        if is_remote { Ok(()) } else { self.browser(None).map(drop) }
    }
}
