//! Where a browser comes from. Each provider ends in a line that speaks CDP.

mod api;
pub(crate) mod installed;
pub(crate) mod kernel;
pub(crate) mod local;
pub(crate) mod remote;

use std::path::Path;

use helve_core::{Code, Error, Result};
use helve_net::Tollgate;
use helve_sys::Environment;
use serde::{Deserialize, Serialize};

pub(crate) use self::api::Api;
use crate::cdp::Line;
use crate::janitor::Janitor;
use crate::session::Slot;

helve_core::words! {
    /// The kinds of provider.
    #[derive(Default)]
    pub(crate) enum Kind {
        #[default]
        Local = "local",
        Cdp = "cdp",
        WebDriver = "webdriver",
        Kernel = "kernel",
        Chrome = "chrome",
    }
}

impl Kind {
    /// Whether its browser was there before the session, and outlives it.
    pub(crate) fn is_attached(self) -> bool {
        matches!(self, Self::Cdp | Self::Chrome)
    }
}

/// A provider, with all that it needs to know.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Provider {
    Local(local::Local),
    /// The address of a browser that is already running.
    Cdp(String),
    WebDriver {
        endpoint: String,
        is_headed: bool,
    },
    Kernel(kernel::Kernel),
    /// The person's own browser, by the record of its native host.
    Chrome(Slot),
}

/// What a session's record says of its browser. No secret is among it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Facts {
    pub(crate) provider: Kind,
    pub(crate) headed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) browser_pid: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) profile: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) kernel_session_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) live_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) profile_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) proxy_id: Option<String>,
}

/// What a provider may use.
pub(crate) struct Site<'a> {
    pub(crate) env: &'a Environment,
    pub(crate) scratch: &'a Path,
    pub(crate) janitor: &'a mut Janitor,
    pub(crate) tollgate: Option<&'a Tollgate>,
}

/// A browser that has been provided.
pub(crate) struct Provided {
    pub(crate) line: Line,
    pub(crate) facts: Facts,
    /// Whether it can write to this machine's disk.
    pub(crate) is_here: bool,
    /// Its process, if this session started it.
    pub(crate) running: Option<local::Running>,
}

impl Provided {
    fn attached(line: Line, provider: Kind, is_here: bool) -> Self {
        Self { line, facts: Facts { provider, ..Facts::default() }, is_here, running: None }
    }
}

impl Provider {
    pub(crate) async fn provide(&self, site: Site<'_>) -> Result<Provided> {
        match self {
            Self::Local(local) => local.start(site).await,
            Self::Cdp(address) => remote::attach(address, site).await,
            Self::WebDriver { endpoint, is_headed } => {
                remote::borrow(endpoint, *is_headed, site).await
            }
            Self::Kernel(kernel) => kernel.provide(site).await,
            Self::Chrome(slot) => {
                let record = slot.read()?.unwrap_or_default();
                let line = helve_sys::ipc::connect(&record.socket).await.ok_or_else(|| {
                    Error::new(
                        Code::SessionUnavailable,
                        "no running browser has helve's extension connected",
                    )
                    .suggest("Run `helve browser native-host install`, and follow what it says.")
                })?;
                let mut provided = Provided::attached(Line::Pipe(line), Kind::Chrome, false);
                provided.facts.headed = true;
                Ok(provided)
            }
        }
    }
}
