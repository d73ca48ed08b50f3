//! The back end of macOS or of Windows. xa11y has no time limits, so each call has a thread.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use helve_core::{Code, Error, Result};
use helve_sys::Environment;
use helve_ui::keys::Chord;
use helve_ui::plan::Button;
use xa11y_core::{InputProvider, Key, MouseButton, ScreenshotProvider, ScrollDelta};
#[cfg(target_os = "macos")]
use xa11y_macos::{
    MacOSInputProvider as Hands, MacOSProvider as Accessibility, MacOSScreenshot as Camera,
};
#[cfg(windows)]
use xa11y_windows::{
    WindowsInputProvider as Hands, WindowsProvider as Accessibility, WindowsScreenshot as Camera,
};

use super::{Tree, failure};
use crate::{
    App, Backend, Check, Deed, Element, Extent, Input, Launch, PATIENCE, Picture, Point, Rect,
    State, Window, blocking, gone,
};

/// How long a whole tree may take, since there is no telling a slow application from a hung one.
const READING_TIME: Duration = Duration::from_secs(20);

/// This system's own back end.
pub struct Native(Tree);

/// How to start the application called `name` on `files`, with `flags` of helve's own making.
pub fn launcher(_: &Environment, name: &str, files: &[String], flags: &[String]) -> Result<Launch> {
    if name.contains(['/', '\\']) {
        return Err(Error::invalid_input("an application is given by its name, and not by a path"));
    }
    let words = |words: &[&str]| Vec::from_iter(words.iter().map(|word| (*word).to_owned()));
    let (program, args, env) = if cfg!(windows) {
        // What is in a variable is never read as PowerShell. No path there holds a quote.
        let line = Vec::from_iter(
            flags.iter().chain(files).map(|word| format!("\"{}\"", word.replace('"', "%22"))),
        )
        .join(" ");
        let script = format!(
            "Start-Process -FilePath $env:HELVE_APP{}",
            if line.is_empty() { "" } else { " -ArgumentList $env:HELVE_APP_ARGS" }
        );
        let env =
            vec![("HELVE_APP".to_owned(), name.to_owned()), ("HELVE_APP_ARGS".to_owned(), line)];
        ("powershell", words(&["-NoProfile", "-Command", &script]), env)
    } else {
        ("open", [&words(&["-a", name]), files, &words(&["--args"]), flags].concat(), Vec::new())
    };
    Ok(Launch { name: name.to_owned(), program: program.to_owned(), args, env })
}

fn keys(chord: &Chord) -> Result<Vec<Key>> {
    let key = |key: &helve_ui::keys::Key| {
        Ok(match key.key.as_str() {
            "Alt" => Key::Alt,
            "Control" => Key::Ctrl,
            "Meta" => Key::Meta,
            "Shift" => Key::Shift,
            "Enter" => Key::Enter,
            "Escape" => Key::Escape,
            "Backspace" => Key::Backspace,
            "Tab" => Key::Tab,
            "Delete" => Key::Delete,
            "Insert" => Key::Insert,
            "Home" => Key::Home,
            "End" => Key::End,
            "PageUp" => Key::PageUp,
            "PageDown" => Key::PageDown,
            "ArrowLeft" => Key::ArrowLeft,
            "ArrowUp" => Key::ArrowUp,
            "ArrowRight" => Key::ArrowRight,
            "ArrowDown" => Key::ArrowDown,
            " " => Key::Space,
            name => {
                match (name.parse::<char>(), name.strip_prefix('F').and_then(|it| it.parse().ok()))
                {
                    (Ok(c), _) => Key::Char(c.to_ascii_lowercase()),
                    (_, Some(number)) => Key::F(number),
                    _ => {
                        return Err(Error::invalid_input(format!(
                            "`{name}` cannot be pressed on this system"
                        )));
                    }
                }
            }
        })
    };
    chord.keys.iter().map(key).collect()
}

/// Does `work` with keys down.
fn holding(
    hands: &Hands,
    keys: &[Key],
    work: impl FnOnce() -> xa11y_core::Result<()>,
) -> Result<()> {
    let done = keys.iter().try_for_each(|key| hands.key_down(key)).and_then(|()| work());
    keys.iter().rev().try_for_each(|key| hands.key_up(key)).and(done).map_err(failure)
}

fn send(input: Input) -> Result<()> {
    let (hands, point) =
        (Hands::new().map_err(failure)?, |[x, y]: Point| xa11y_core::Point::new(x, y));
    match input {
        Input::Raise => Ok(()),
        Input::Move(at) => hands.pointer_move(point(at)),
        Input::Drag(from, to) => hands.pointer_drag(
            point(from),
            point(to),
            MouseButton::Left,
            Duration::from_millis(200),
        ),
        // A positive turn is upwards.
        Input::Wheel(at, by) => {
            let [across, down] = by.map(|pixels| (pixels + 99 * pixels.signum()) / 100);
            hands.pointer_scroll(point(at), ScrollDelta::new(across, -down))
        }
        Input::Text(text) => hands.type_text(&text),
        Input::Keys(chords) => {
            return chords.iter().try_for_each(|chord| holding(&hands, &keys(chord)?, || Ok(())));
        }
        Input::Click(at, stroke) => {
            let button = match stroke.button {
                Button::Left => MouseButton::Left,
                Button::Right => MouseButton::Right,
                Button::Middle => MouseButton::Middle,
            };
            let held = stroke.held.iter().map(keys).collect::<Result<Vec<_>>>()?.concat();
            return holding(&hands, &held, || {
                hands.pointer_click(point(at), button, stroke.count.into())
            });
        }
    }
    .map_err(failure)
}

impl Tree {
    /// Waits until a window's application is at the front.
    fn raise(&self, app: &App, window: &Window) -> Result<()> {
        self.0.activate(&self.find(app, &window.id)?).map_err(failure)?;
        let is_at_front = |_| {
            std::thread::sleep(Duration::from_millis(50));
            self.0.focused_app().is_ok_and(|it| it.pid == Some(app.pid))
        };
        match (0..40).any(is_at_front) {
            true => Ok(()),
            false => Err(Error::new(
                Code::NotActionable,
                "the window does not take the focus, so no input was sent",
            )),
        }
    }
}

impl Native {
    /// Its name in results.
    pub const NAME: &str = if cfg!(windows) { "desktop-uia" } else { "desktop-ax" };

    /// Fails, with the remedy, if helve is not allowed to control the desktop.
    pub async fn connect(_: &Environment) -> Result<Self> {
        blocking("the system", PATIENCE, || {
            Ok(Self(Tree(Arc::new(Accessibility::new().map_err(failure)?))))
        })
        .await
    }

    /// Fails if no application can show its elements, which here is never so once it has connected.
    pub fn check_accessibility(&self) -> Result<()> {
        Ok(())
    }

    /// What is there and what is lacking. Only a person can grant what is.
    pub async fn checks(env: &Environment, _mends: bool) -> Vec<Check> {
        let apps = async {
            Ok(format!(
                "{} applications are running",
                Self::connect(env).await?.apps().await?.len()
            ))
        };
        vec![Check { name: "accessibility", is_essential: true, found: apps.await }]
    }

    /// Readies the desktop for an application that is about to start, which here needs nothing.
    pub async fn prepare_launch(&self) {}

    /// The application and the window that are at the front, if a point is in that.
    pub async fn window_at(&self, point: Point) -> Result<(App, Window)> {
        self.with("the desktop", PATIENCE, move |tree| {
            let pid = tree.0.focused_app().map_err(failure)?.pid;
            let app = tree
                .apps()?
                .into_iter()
                .find(|app| Some(app.pid) == pid)
                .ok_or_else(|| gone("the application"))?;
            let is_there = |it: &Window| {
                it.bounds.is_some_and(|it| it.holds(point))
                    && !it.states.contains(&State::Minimized)
            };
            let window = tree
                .windows(&app)?
                .into_iter()
                .find(is_there)
                .ok_or_else(|| gone("the window at that point"))?;
            Ok((app, window))
        })
        .await
    }

    async fn with<T: Send + 'static>(
        &self,
        who: &str,
        limit: Duration,
        work: impl FnOnce(&Tree) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let tree = self.0.clone();
        blocking(who, limit, move || work(&tree)).await
    }
}

/// The text that an extent or a deed borrows, for another thread to have.
fn owned(deed: Deed<'_>) -> (String, crate::Stroke) {
    match deed {
        Deed::Set(text) | Deed::Append(text) | Deed::Insert(text) => {
            (text.to_owned(), crate::Stroke::default())
        }
        Deed::Click(stroke) => (String::new(), stroke.clone()),
        _ => Default::default(),
    }
}

#[async_trait]
impl Backend for Native {
    fn name(&self) -> &'static str {
        Self::NAME
    }

    async fn apps(&self) -> Result<Vec<App>> {
        self.with("the desktop", READING_TIME, Tree::apps).await
    }

    async fn windows(&self, app: &App) -> Result<Vec<Window>> {
        let own = app.clone();
        self.with(&app.name, PATIENCE, move |tree| tree.windows(&own)).await
    }

    async fn read(&self, app: &App, _: &Window, id: &str, extent: Extent<'_>) -> Result<Element> {
        let (own, id, is_alone) = (app.clone(), id.to_owned(), matches!(extent, Extent::Alone));
        let sought = if let Extent::Seeking(name) = extent { Some(name.to_owned()) } else { None };
        let read = move |tree: &Tree| {
            let usual = if is_alone { Extent::Alone } else { Extent::Shown };
            tree.read(&own, &id, sought.as_deref().map_or(usual, Extent::Seeking))
        };
        self.with(&app.name, READING_TIME, read).await
    }

    async fn act(&self, app: &App, element: &Element, deed: Deed<'_>) -> Result<bool> {
        let (own, id, (text, stroke)) = (app.clone(), element.id.clone(), owned(deed));
        let again: for<'a> fn(&'a str, &'a crate::Stroke) -> Deed<'a> = match deed {
            Deed::Click(_) => |_, stroke| Deed::Click(stroke),
            Deed::Set(_) => |text, _| Deed::Set(text),
            Deed::Append(_) => |text, _| Deed::Append(text),
            Deed::Insert(_) => |text, _| Deed::Insert(text),
            Deed::Focus => |_, _| Deed::Focus,
            Deed::Reveal => |_, _| Deed::Reveal,
            Deed::Hover | Deed::Scroll(_) => return Ok(false),
        };
        self.with(&app.name, PATIENCE, move |tree| tree.act(&own, &id, again(&text, &stroke))).await
    }

    async fn input(&self, app: &App, window: &Window, input: Input) -> Result<()> {
        let (own, window) = (app.clone(), window.clone());
        self.with(&app.name, READING_TIME, move |tree| {
            tree.raise(&own, &window).and_then(|()| send(input))
        })
        .await
    }

    /// Only the screen can be taken, so a window is brought to the front first.
    async fn screenshot(&self, of: Option<(&App, &Window)>, part: Option<Rect>) -> Result<Picture> {
        let of = of.map(|(app, window)| (app.clone(), window.clone()));
        self.with("the screen", READING_TIME, move |tree| {
            of.iter().try_for_each(|(app, window)| tree.raise(app, window))?;
            let camera = Camera::new().map_err(failure)?;
            let (shot, area) = match part.or(of.and_then(|(_, window)| window.bounds)) {
                Some(area @ Rect { x, y, w, h }) => {
                    let region = xa11y_core::Rect {
                        x,
                        y,
                        width: w.cast_unsigned(),
                        height: h.cast_unsigned(),
                    };
                    (camera.capture_region(region).map_err(failure)?, area)
                }
                None => {
                    let (shot, corner) = camera.capture_full().map_err(failure)?;
                    let scale = if cfg!(windows) { 1.0 } else { shot.scale };
                    let [w, h] = [shot.width, shot.height].map(|side| (side as f32 / scale) as i32);
                    (shot, Rect { x: corner.x, y: corner.y, w, h })
                }
            };
            Ok(Picture { png: shot.to_png().map_err(failure)?, area })
        })
        .await
    }
}
