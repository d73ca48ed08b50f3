//! Linux: elements from AT-SPI, and all else from X11. Under Wayland only the first is there.

mod atspi;
mod entries;
mod x11;

use std::sync::Arc;

use async_trait::async_trait;
use helve_core::Result;
use helve_sys::{Environment, fs};

use self::atspi::{Atspi, Placement};
pub use self::entries::launcher;
use self::x11::{Display, Toplevel};
use crate::{
    App, Backend, Check, Deed, Element, Extent, Input, PATIENCE, Picture, Rect, State, Window,
    blocking, gone, unavailable,
};

/// How the id starts of an application that only X11 knows.
const OPAQUE: &str = "x11:";

/// This system's own back end.
pub struct Native {
    atspi: Result<Atspi>,
    display: Result<Arc<Display>>,
}

/// The name of a process's program, which for a script is the script's.
pub fn program_of(pid: u32) -> String {
    let line = fs::read(format!("/proc/{pid}/cmdline").as_ref(), 1 << 20).unwrap_or_default();
    let line = String::from_utf8_lossy(&line);
    let mut names =
        line.split(['\0', ' ']).filter(|word| !word.is_empty() && !word.starts_with('-'));
    let name = |word: &str| word.rsplit('/').next().unwrap_or(word).to_owned();
    let first = names.next().map(name).unwrap_or_default();
    let is_interpreter = ["python", "perl", "ruby", "gjs"].iter().any(|it| first.starts_with(it));
    names.next().filter(|_| is_interpreter).map_or(first, name)
}

/// The window of the X server's that an accessible one is. A sandboxed process has another id there.
fn counterpart<'a>(
    all: &'a [Toplevel],
    app: &App,
    window: &Window,
    is_alone: bool,
) -> Option<&'a Toplevel> {
    let only = |fits: &dyn Fn(&Toplevel) -> bool| match Vec::from_iter(
        all.iter().filter(|it| fits(it)),
    )[..]
    {
        [only] => Some(only),
        _ => None,
    };
    let is_own = |it: &Toplevel| it.pid == app.pid;
    let is_there =
        |it: &Toplevel| window.bounds.is_some_and(|own| own.within(it.bounds) == Some(it.bounds));
    only(&|it| is_own(it) && it.title == window.title)
        .or_else(|| only(&|it| is_own(it) && it.title.starts_with(&window.title) && is_there(it)))
        .or_else(|| only(&|it| is_own(it) && (is_alone || it.title.starts_with(&window.title))))
        .or_else(|| only(&|it| is_own(it) && it.title.is_empty() && is_there(it)))
        .or_else(|| {
            only(&|it| it.title == window.title)
                .filter(|it| !it.title.is_empty() && !all.iter().any(is_own))
        })
}

impl Native {
    /// Its name in results.
    pub const NAME: &str = "desktop-atspi";

    async fn open(env: &Environment) -> Self {
        let name = env.get("DISPLAY").map(str::to_owned);
        let display = blocking("the X server", PATIENCE, move || {
            Display::open(name.as_deref()).map(Arc::new)
        })
        .await;
        let address = display.as_ref().ok().and_then(|display| display.bus_address());
        Self { atspi: Atspi::open(env, address).await, display }
    }

    /// Fails, with the remedy, if there is no desktop.
    pub async fn connect(env: &Environment) -> Result<Self> {
        let native = Self::open(env).await;
        match (&native.display, &native.atspi) {
            (Err(error), _) if env.get("WAYLAND_DISPLAY").is_none() => Err(error.clone()),
            (Err(_), Err(error)) => Err(error.clone()),
            _ => Ok(native),
        }
    }

    /// Fails if no application can show its elements, though their windows can be seen.
    pub fn check_accessibility(&self) -> Result<()> {
        self.atspi().map(drop)
    }

    /// What is there and what is lacking. With `mends`, accessibility is switched on first.
    pub async fn checks(env: &Environment, mends: bool) -> Vec<Check> {
        let native = Self::open(env).await;
        let display = native.with_display(|display| display.describe()).await;
        let apps =
            async { Ok(format!("{} applications are on it", native.atspi()?.apps().await?.len())) };
        vec![
            Check {
                name: "display",
                is_essential: env.get("WAYLAND_DISPLAY").is_none(),
                found: display,
            },
            Check { name: "accessibility bus", is_essential: true, found: apps.await },
            Check {
                name: "accessibility setting",
                is_essential: false,
                found: atspi::setting(env, mends).await,
            },
        ]
    }

    /// Readies the desktop for an application that is about to start.
    pub async fn prepare_launch(&self) {
        if let Ok(address) = self.atspi().map(|atspi| atspi.address.clone()) {
            // Qt 5 finds the bus in time only there. Others do without.
            let _ = self.with_display(move |display| display.announce_bus(&address)).await;
        }
    }

    fn atspi(&self) -> Result<&Atspi> {
        self.atspi.as_ref().map_err(Clone::clone)
    }

    async fn with_display<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Display) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let display = self.display.clone()?;
        blocking("the X server", 12 * PATIENCE, move || work(&display)).await
    }

    async fn toplevels(&self) -> Vec<Toplevel> {
        self.with_display(Display::toplevels).await.unwrap_or_default()
    }

    fn number(&self, window: &Window) -> Result<u32> {
        self.display.clone()?;
        let number =
            window.label.strip_prefix("0x").and_then(|hex| u32::from_str_radix(hex, 16).ok());
        number.ok_or_else(|| unavailable(
            "X11 does not know this window, so it takes only accessibility actions",
            "Under Wayland, start it with GDK_BACKEND=x11 or QT_QPA_PLATFORM=xcb. Otherwise run a window manager.",
        ))
    }

    /// The application and the window that are at the front at a point.
    pub async fn window_at(&self, point: crate::Point) -> Result<(App, Window)> {
        let all = self.with_display(Display::toplevels).await?;
        let top =
            all.iter().rfind(|it| it.bounds.holds(point) && !it.states.contains(&State::Minimized));
        let label = top.ok_or_else(|| gone("the window at that point"))?.window().label;
        for app in self.apps().await? {
            if let Some(window) = self
                .windows(&app)
                .await
                .unwrap_or_default()
                .into_iter()
                .find(|it| it.label == label)
            {
                return Ok((app, window));
            }
        }
        Err(gone("the window at that point"))
    }
}

#[async_trait]
impl Backend for Native {
    fn name(&self) -> &'static str {
        Self::NAME
    }

    async fn apps(&self) -> Result<Vec<App>> {
        let accessible = async {
            Ok(if let Ok(atspi) = &self.atspi { atspi.apps().await? } else { Vec::new() })
        };
        let (apps, toplevels): (Result<_>, _) = tokio::join!(accessible, self.toplevels());
        let mut apps = apps?;
        // One that is hung does not say its name, which its windows' class usually is.
        for app in apps.iter_mut().filter(|app| app.name.is_empty()) {
            let own = toplevels.iter().find(|it| it.pid == app.pid && !it.class.is_empty());
            app.name = own.map_or(&app.program, |it| &it.class).clone();
        }
        for Toplevel { pid, class, .. } in toplevels {
            let id = format!("{OPAQUE}{pid}:{class}");
            if !apps.iter().any(|app| (app.pid == pid && pid != 0) || app.id == id) {
                let program = program_of(pid);
                let name = if class.is_empty() { program.clone() } else { class };
                apps.push(App { id, name, program, pid, is_opaque: true });
            }
        }
        Ok(apps)
    }

    async fn windows(&self, app: &App) -> Result<Vec<Window>> {
        let all = self.toplevels().await;
        if app.id.starts_with(OPAQUE) {
            let is_own = |it: &&Toplevel| app.id == format!("{OPAQUE}{}:{}", it.pid, it.class);
            return Ok(all.iter().filter(is_own).map(Toplevel::window).collect());
        }
        let mut windows = self.atspi()?.windows(app).await?;
        let is_alone = windows.len() == 1;
        for window in &mut windows {
            if let Some(toplevel) = counterpart(&all, app, window, is_alone) {
                let Window { label, bounds, states, .. } = toplevel.window();
                window.states.remove(&State::Active);
                window.states.extend(states);
                (window.label, window.bounds) = (label, bounds);
            }
        }
        Ok(windows)
    }

    async fn read(
        &self,
        app: &App,
        window: &Window,
        id: &str,
        extent: Extent<'_>,
    ) -> Result<Element> {
        if app.id.starts_with(OPAQUE) {
            let Window { id, title: name, bounds, states, .. } = window.clone();
            return Ok(Element {
                id,
                role: "window",
                name,
                bounds,
                states,
                is_cut: true,
                ..Element::default()
            });
        }
        let atspi = self.atspi()?;
        let placement = Placement::of(atspi.bounds(app, &window.id).await?, window.bounds);
        let mut element = atspi.read(app, id, extent, placement).await?;
        if id == window.id {
            element.states.remove(&State::Active);
            element.states.extend(&window.states);
        }
        Ok(element)
    }

    async fn act(&self, app: &App, element: &Element, deed: Deed<'_>) -> Result<bool> {
        if app.id.starts_with(OPAQUE) {
            Ok(false)
        } else {
            self.atspi()?.act(app, element, deed).await
        }
    }

    async fn input(&self, _: &App, window: &Window, input: Input) -> Result<()> {
        let number = self.number(window)?;
        self.with_display(move |display| display.send(number, &input)).await
    }

    async fn screenshot(&self, of: Option<(&App, &Window)>, part: Option<Rect>) -> Result<Picture> {
        let number = of.map(|(_, window)| self.number(window)).transpose()?;
        self.with_display(move |display| display.screenshot(number, part)).await
    }
}
