//! The Chromium browsers that may be on this machine, and where each keeps its things.

use std::path::PathBuf;

use helve_core::{Error, Result, spelling};
use helve_exec::Host;
use helve_sys::Environment;

/// One make of browser.
#[derive(Debug)]
pub(crate) struct Make {
    pub(crate) name: &'static str,
    /// Under the folder of configuration on Linux, macOS and Windows.
    data_dirs: [&'static str; 3],
}

pub(crate) const MAKES: &[Make] = &[
    Make { name: "chrome", data_dirs: ["google-chrome", "Google/Chrome", "Google/Chrome"] },
    Make { name: "chromium", data_dirs: ["chromium", "Chromium", "Chromium"] },
    Make { name: "brave", data_dirs: ["BraveSoftware/Brave-Browser"; 3] },
    Make { name: "edge", data_dirs: ["microsoft-edge", "Microsoft Edge", "Microsoft/Edge"] },
];

impl Make {
    pub(crate) fn names() -> Vec<&'static str> {
        MAKES.iter().map(|make| make.name).collect()
    }

    pub(crate) fn named(name: &str) -> Result<&'static Self> {
        let found = MAKES.iter().find(|make| make.name == name);
        found.ok_or_else(|| {
            Error::invalid_input(format!(
                "the browser {}",
                spelling::not_one_of(name, &Self::names())
            ))
        })
    }

    /// The key under which Windows finds its native hosts.
    pub(crate) fn registry_key(&self) -> String {
        format!(r"HKCU\Software\{}\NativeMessagingHosts", self.data_dirs[2].replace('/', r"\"))
    }

    /// The folder that holds the person's profiles.
    pub(crate) fn data_dir(&self, env: &Environment) -> Option<PathBuf> {
        let [linux, mac, windows] = self.data_dirs;
        if cfg!(windows) {
            return Some(PathBuf::from(env.get("LOCALAPPDATA")?).join(windows).join("User Data"));
        }
        if cfg!(target_os = "macos") {
            return Some(env.user_home()?.join("Library/Application Support").join(mac));
        }
        let config = env.get("XDG_CONFIG_HOME").map(PathBuf::from);
        Some(config.or_else(|| Some(env.user_home()?.join(".config")))?.join(linux))
    }

    /// Its program, or else any other browser's.
    pub(crate) fn program(&self, host: &Host) -> Result<PathBuf> {
        host.browser(Some(self.name)).or_else(|_| host.browser(None))
    }
}
