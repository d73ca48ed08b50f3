//! AT-SPI, the accessibility protocol of Linux desktops.
//!
//! Only the calls that every toolkit answers are made: Qt 5 crashes on `Properties.GetAll`.

mod act;
mod bus;
mod lent;
mod read;
mod roles;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use helve_core::{Code, Result};
use helve_sys::Environment;
use tokio::sync::{Mutex, OnceCell};
use zbus::zvariant::Value;

use self::bus::{Bus, Object};
pub(super) use self::read::Placement;
use super::program_of;
use crate::{App, Rect, State, Window, unavailable};

const ROOT: &str = "/org/a11y/atspi/accessible/root";
const LAUNCHER: (&str, &str) = ("org.a11y.Bus", "/org/a11y/bus");
/// How long an application gets to say its name, which must not hold up work on another.
const NAME_TIME: Duration = Duration::from_millis(700);
const REMEDY: &str = "Install at-spi2-core, and run helve inside the desktop's D-Bus session.";

pub(super) struct Atspi {
    pub(super) address: String,
    bus: Arc<Bus>,
    /// By application.
    lines: Mutex<HashMap<String, Arc<OnceCell<Line>>>>,
}

/// The way to one application.
#[derive(Clone)]
struct Line {
    bus: Arc<Bus>,
    /// Its name on the bus.
    name: String,
    label: String,
    /// Where it takes lines of its own, if it does.
    address: Option<String>,
    toolkit: Toolkit,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Toolkit {
    Gtk4,
    Qt,
    Other,
}

impl Line {
    fn check_alive(&self) -> Result<()> {
        self.bus.check_alive(&self.name, &self.label)
    }

    fn at<'a>(&'a self, path: &'a str) -> Object<'a> {
        Object { bus: &self.bus, name: &self.name, path, label: &self.label }
    }
}

async fn session_bus(env: &Environment) -> Result<Bus> {
    let usual = env.get("XDG_RUNTIME_DIR").map(|dir| format!("unix:path={dir}/bus"));
    let address = env.get("DBUS_SESSION_BUS_ADDRESS").map(str::to_owned).or(usual);
    Bus::open(&address.ok_or_else(|| unavailable("there is no D-Bus session", REMEDY))?, false)
        .await
}

/// Whether the desktop asks applications for their elements. With `mends`, it is made to.
pub(super) async fn setting(env: &Environment, mends: bool) -> Result<String> {
    let bus = session_bus(env).await?;
    let launcher =
        Object { bus: &bus, name: LAUNCHER.0, path: LAUNCHER.1, label: "the accessibility bus" };
    if mends {
        launcher.set("org.a11y.Status", "IsEnabled", Value::Bool(true)).await?;
    }
    match launcher.get("org.a11y.Status", "IsEnabled").await? {
        true => Ok("it is on".to_owned()),
        false => Err(unavailable(
            "it is off, so Firefox, Chromium and Qt show no elements unless `compute launch` starts them",
            "Run `helve doctor compute --install`, which switches it on, and start them again.",
        )),
    }
}

impl Atspi {
    /// `announced` is the address that the X server holds.
    pub(super) async fn open(env: &Environment, announced: Option<String>) -> Result<Self> {
        let at = async |address: String| {
            Ok(Self {
                bus: Bus::open(&address, false).await?.into(),
                address,
                lines: Mutex::default(),
            })
        };
        let known = env.get("AT_SPI_BUS_ADDRESS").map(str::to_owned).or(announced);
        if let Some(address) = known
            && let Ok(atspi) = at(address).await
        {
            return Ok(atspi);
        }
        let asked = async {
            let bus = session_bus(env).await?;
            let launcher = Object {
                bus: &bus,
                name: LAUNCHER.0,
                path: LAUNCHER.1,
                label: "the session's bus",
            };
            at(launcher.call(LAUNCHER.0, "GetAddress", &()).await?).await
        };
        asked.await.map_err(|error: helve_core::Error| {
            unavailable(format!("there is no accessibility bus: {error}"), REMEDY)
        })
    }

    pub(super) async fn apps(&self) -> Result<Vec<App>> {
        let registry = Object {
            bus: &self.bus,
            name: "org.a11y.atspi.Registry",
            path: ROOT,
            label: "the accessibility registry",
        };
        let all = registry.children().await.map_err(|error| {
            unavailable(format!("the accessibility bus lists no applications: {error}"), REMEDY)
        })?;
        let daemon =
            Object { name: "org.freedesktop.DBus", path: "/org/freedesktop/DBus", ..registry };
        let app = async |(name, path): (String, String)| {
            let asked = tokio::time::timeout(
                NAME_TIME,
                Object { name: &name, path: &path, ..registry }.name(),
            );
            let (pid, own) = tokio::join!(
                daemon.call::<u32>(daemon.name, "GetConnectionUnixProcessID", &name),
                asked
            );
            let (pid, own) = (
                pid.ok()?,
                own.ok().and_then(Result::ok).filter(|it| !it.is_empty() && it != "Unnamed"),
            );
            let program = program_of(pid);
            // A name on the bus is used again once the bus has been started anew.
            Some(App {
                id: format!("{name} {pid}"),
                name: own.unwrap_or_default(),
                program,
                pid,
                is_opaque: false,
            })
        };
        Ok(join_all(all.into_iter().map(app)).await.into_iter().flatten().collect())
    }

    async fn line(&self, app: &App) -> Result<Line> {
        let cell = Arc::clone(self.lines.lock().await.entry(app.id.clone()).or_default());
        cell.get_or_try_init(|| self.dial(app)).await.cloned()
    }

    /// A line of its own if the application offers one, since that is faster.
    async fn dial(&self, app: &App) -> Result<Line> {
        let name = app.id.split(' ').next().unwrap_or_default().to_owned();
        let mut line = Line {
            bus: Arc::clone(&self.bus),
            name,
            label: app.name.clone(),
            address: None,
            toolkit: Toolkit::Other,
        };
        let root = line.at(ROOT);
        let (address, toolkit, version) = tokio::join!(
            root.call::<String>("Application", "GetApplicationBusAddress", &()),
            root.get::<String>("Application", "ToolkitName"),
            root.get::<String>("Application", "Version"),
        );
        let toolkit = toolkit.or_else(|error| {
            if error.code == Code::Unresponsive { Err(error) } else { Ok(String::new()) }
        })?;
        line.toolkit = match (
            toolkit.to_lowercase().as_str(),
            version.unwrap_or_default().starts_with(['2', '3']),
        ) {
            ("gtk", false) => Toolkit::Gtk4,
            ("qt", _) => Toolkit::Qt,
            _ => Toolkit::Other,
        };
        if let Some(address) = address.ok().filter(|it| it.starts_with("unix:"))
            && let Ok(own) = Bus::open(&address, true).await
        {
            (line.bus, line.address) = (own.into(), Some(address));
        }
        Ok(line)
    }

    pub(super) async fn bounds(&self, app: &App, id: &str) -> Result<Option<Rect>> {
        Ok(self.line(app).await?.at(id).bounds().await)
    }

    pub(super) async fn windows(&self, app: &App) -> Result<Vec<Window>> {
        let line = self.line(app).await?;
        let window = async |(_, id): (String, String)| {
            let element = line
                .alone(&id)
                .await
                .ok()
                .filter(|it| !it.is(State::Offscreen) || it.is(State::Minimized))?;
            let mut states = element.states;
            states.retain(|state| [State::Active, State::Modal, State::Minimized].contains(state));
            let label = format!("atspi-{}-{}", app.pid, id.rsplit('/').next().unwrap_or_default());
            Some(Window { id, label, title: element.name, bounds: element.bounds, states })
        };
        let all = line.at(ROOT).children().await?;
        let windows = join_all(all.into_iter().map(window)).await.into_iter().flatten().collect();
        line.check_alive().map(|()| windows)
    }
}
