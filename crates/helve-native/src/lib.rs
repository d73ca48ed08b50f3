//! What a desktop shows and takes, behind one trait. Nothing here knows of refs or of rules.
//!
//! | System | Elements | Input and screen |
//! | --- | --- | --- |
//! | Linux | AT-SPI, over D-Bus | X11 |
//! | macOS, Windows | AX and UI Automation, through xa11y | The same |
//!
//! Every protocol is spoken over a socket on Linux, so the program links no library for them.

#[cfg(any(not(target_os = "linux"), test))]
mod bridge;
pub mod clipboard;
mod element;
#[cfg(target_os = "linux")]
mod linux;
mod picture;

use std::time::Duration;

use async_trait::async_trait;
use helve_core::{Code, Error, Result};
use helve_ui::keys::Chord;
use helve_ui::plan::Button;

#[cfg(not(target_os = "linux"))]
pub use self::bridge::{Native, launcher};
pub use self::element::{App, Element, Rect, State, States, Window};
#[cfg(target_os = "linux")]
pub use self::linux::{Native, launcher, program_of};
pub use self::picture::Picture;

/// How long an application may be silent before it counts as hung.
const PATIENCE: Duration = Duration::from_secs(5);
/// The most elements of one reading, and of a list that is searched.
pub const MAX_ELEMENTS: usize = 20_000;
/// With more children than this, an element is a long list, of which only what is shown is read.
const LONG_LIST: usize = 200;

/// On the screen, in its pixels.
pub type Point = [i32; 2];

/// How much is read below an element.
#[derive(Clone, Copy, Debug)]
pub enum Extent<'a> {
    /// Nothing.
    Alone,
    /// What is on the screen.
    Shown,
    /// That, and what is in closed menus or scrolled away. Of a long list, the rows whose names
    /// hold this, which is in lower case.
    Seeking(&'a str),
}

/// How to click.
#[derive(Clone, Debug)]
pub struct Stroke {
    /// With which button.
    pub button: Button,
    /// How often.
    pub count: u8,
    /// With which keys held.
    pub held: Vec<Chord>,
}

impl Default for Stroke {
    fn default() -> Self {
        Self { button: Button::Left, count: 1, held: Vec::new() }
    }
}

/// What can be asked of an element, with no pointer or keyboard.
#[derive(Clone, Copy, Debug)]
pub enum Deed<'a> {
    /// What this click would do.
    Click(&'a Stroke),
    /// What the pointer would do by resting on it.
    Hover,
    /// To hold this text, or this number.
    Set(&'a str),
    /// To have this text added at its end.
    Append(&'a str),
    /// To have it put in at its caret, in the place of what is selected.
    Insert(&'a str),
    /// To take the keyboard's focus.
    Focus,
    /// To come into view.
    Reveal,
    /// To have its pane scrolled, by pixels to the right and down.
    Scroll(Point),
}

/// What a person's hands would do.
#[derive(Clone, Debug)]
pub enum Input {
    /// Nothing but to bring the window to the front.
    Raise,
    /// A click.
    Click(Point, Stroke),
    /// A move of the pointer.
    Move(Point),
    /// A drag from one point to another.
    Drag(Point, Point),
    /// A turn of the wheel over a point, by pixels to the right and down.
    Wheel(Point, Point),
    /// Chords, one after another.
    Keys(Vec<Chord>),
    /// Text, key by key.
    Text(String),
}

/// One way to see and work applications. What is gone is `not_found`, and what is silent for
/// five seconds is `unresponsive`.
#[async_trait]
pub trait Backend: Send + Sync {
    /// What results call it.
    fn name(&self) -> &'static str;

    /// The applications that are running.
    async fn apps(&self) -> Result<Vec<App>>;

    /// An application's windows.
    async fn windows(&self, app: &App) -> Result<Vec<Window>>;

    /// The element of a window that has this id, which may be the window's own.
    async fn read(
        &self,
        app: &App,
        window: &Window,
        id: &str,
        extent: Extent<'_>,
    ) -> Result<Element>;

    /// Asks something of an element, and says whether it has that to offer. If not, nothing was done.
    async fn act(&self, app: &App, element: &Element, deed: Deed<'_>) -> Result<bool>;

    /// Brings a window to the front and sends it input. It refuses what would land elsewhere.
    async fn input(&self, app: &App, window: &Window, input: Input) -> Result<()>;

    /// A picture of a window, or of a part of one; or else of the whole screen.
    async fn screenshot(&self, of: Option<(&App, &Window)>, part: Option<Rect>) -> Result<Picture>;
}

/// One of the things that a desktop needs.
#[derive(Debug)]
pub struct Check {
    /// What it is.
    pub name: &'static str,
    /// Whether nothing works without it.
    pub is_essential: bool,
    /// What was found, or what is wrong and its remedy.
    pub found: Result<String>,
}

/// How an application is started.
#[derive(Debug, Default)]
pub struct Launch {
    /// Its name.
    pub name: String,
    /// The program to run.
    pub program: String,
    /// That program's arguments.
    pub args: Vec<String>,
    /// Variables for it.
    pub env: Vec<(String, String)>,
}

/// The name of a process's program, which this system does not tell.
#[cfg(not(target_os = "linux"))]
pub fn program_of(_pid: u32) -> String {
    String::new()
}

/// The error for an element, a window or an application that is no more.
pub fn gone(what: &str) -> Error {
    Error::new(Code::NotFound, format!("{what} is gone")).suggest(helve_ui::Ref::REMEDY)
}

fn hung(app: &str, waited: Duration) -> Error {
    Error::new(Code::Unresponsive, format!("{app} has not answered for {waited:?}"))
        .suggest("It is busy or hung. Try again when it responds.")
}

fn unavailable(message: impl Into<String>, remedy: &str) -> Error {
    Error::new(Code::ServiceUnavailable, message).suggest(remedy)
}

/// Does what blocks on another thread, which is left behind if that takes too long.
async fn blocking<T: Send + 'static>(
    who: &str,
    limit: Duration,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let done = tokio::time::timeout(limit, tokio::task::spawn_blocking(work)).await;
    done.map_err(|_| hung(who, limit))?.map_err(|error| Error::internal(error.to_string()))?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn silence_is_reported_with_the_time_that_was_allowed() {
        let (_release, held) = std::sync::mpsc::channel::<()>();
        let work = move || Ok(held.recv().is_ok());
        let error = blocking("the X server", Duration::from_millis(1), work).await.unwrap_err();
        assert_eq!(error.message, "the X server has not answered for 1ms");
    }
}
