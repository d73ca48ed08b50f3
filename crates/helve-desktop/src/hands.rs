//! Input. An element is first asked to act by itself, which leaves the person's pointer and focus
//! alone. Only if it has no such action is its window raised, and the pointer or the keyboard used.

use std::time::Duration;

use helve_core::{Code, Error, Result};
use helve_native::{App, Deed, Element, Extent, Input, Point, State, Stroke, Window};
use helve_ui::readback::{Fate, judge};
use helve_ui::snapshot::quoted;
use tokio::time::{Instant, sleep};

use crate::desk::Desk;
use crate::target::{Target, plain};

/// How long an application gets to show what it was given.
const UPTAKE: Duration = Duration::from_millis(1500);
/// How long a menu gets to open.
pub(crate) const OPENING: Duration = Duration::from_millis(200);
const RETRY: Duration = Duration::from_millis(25);

helve_core::words! {
    /// How something was done.
    pub(crate) enum Via {
        Accessibility = "accessibility",
        Input = "input",
    }
}

/// Where text goes in a field.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Entry {
    Replace,
    Append,
    AtCaret,
}

/// Input for one element. The caller has passed the gate.
pub(crate) struct Hands<'a> {
    pub(crate) desk: &'a Desk<'a>,
    pub(crate) target: &'a Target,
    /// Whether the pointer and the keyboard are forbidden.
    pub(crate) is_background: bool,
}

impl Desk<'_> {
    /// Does something that stays in doubt unless it is seen to end.
    pub(crate) async fn counted<T>(
        &self,
        work: impl Future<Output = Result<T>>,
        happened: impl FnOnce(&T) -> bool,
    ) -> Result<T> {
        let write = self.cx.begin_opaque_act();
        let result = work.await;
        let is_lost = |error: &Error| {
            error.outcome_ambiguous
                || matches!(
                    error.code,
                    Code::Unresponsive | Code::NetworkError | Code::SessionUnavailable
                )
        };
        if !result.as_ref().is_err_and(is_lost) {
            write.settle(result.as_ref().is_ok_and(happened));
        }
        result
    }

    pub(crate) async fn send(&self, app: &App, window: &Window, input: Input) -> Result<Via> {
        self.counted(self.backend(app)?.input(app, window, input), |()| true)
            .await
            .map(|()| Via::Input)
    }
}

impl Hands<'_> {
    /// A button is often enabled only a moment after its field was filled.
    async fn check_usable(&self) -> Result<()> {
        let (target, is_enabled) = (self.target, |it: &Element| !it.is(State::Disabled));
        if let Some(title) = &target.blocker {
            let why = format!("is behind the dialog {}", quoted(title));
            return Err(target.refusal(&why).suggest("Answer or close that first."));
        }
        match is_enabled(&target.element) || is_enabled(&self.read_until(is_enabled).await?) {
            true => Ok(()),
            false => Err(target.refusal("is disabled")),
        }
    }

    async fn ask_of(&self, element: &Element, deed: Deed<'_>) -> Result<bool> {
        let app = &self.target.app;
        self.desk.counted(self.desk.backend(app)?.act(app, element, deed), |is_done| *is_done).await
    }

    async fn ask(&self, deed: Deed<'_>) -> Result<bool> {
        self.ask_of(&self.target.element, deed).await
    }

    async fn read(&self, extent: Extent<'_>) -> Result<Element> {
        let Target { app, window, element, .. } = self.target;
        if app.is_opaque {
            Ok(element.clone())
        } else {
            self.desk.backend(app)?.read(app, window, &element.id, extent).await
        }
    }

    /// The element, once `holds` is true of it or the time for that is over.
    async fn read_until(&self, holds: impl Fn(&Element) -> bool) -> Result<Element> {
        let deadline = Instant::now() + UPTAKE;
        loop {
            let now = self.read(Extent::Alone).await?;
            if holds(&now) || Instant::now() > deadline {
                return Ok(now);
            }
            sleep(RETRY).await;
        }
    }

    pub(crate) async fn send(&self, input: Input) -> Result<Via> {
        if self.is_background {
            let why = "has no accessibility action for this, and --background forbids the pointer and the keyboard";
            return Err(self.target.refusal(why));
        }
        self.desk.send(&self.target.app, &self.target.window, input).await
    }

    /// Brings the element into view.
    pub(crate) async fn reveal(&self) -> Result<Element> {
        let is_shown = |element: &Element| !element.is(State::Offscreen);
        let is_coming = self.ask(Deed::Reveal).await?;
        let now = self.read_until(|element| !is_coming || is_shown(element)).await?;
        // What is in something closed may say by itself that it is shown.
        if is_shown(&now) && (is_coming || is_shown(&self.target.element)) {
            Ok(now)
        } else {
            Err(self
                .target
                .refusal("is out of view")
                .suggest("Scroll to it, or open what it is in."))
        }
    }

    /// Where the pointer reaches it.
    async fn point(&self) -> Result<Point> {
        let Target { window, element, .. } = self.target;
        let bounds =
            if element.is(State::Offscreen) { self.reveal().await?.bounds } else { element.bounds };
        let shown = bounds.and_then(|own| {
            window
                .bounds
                .and_then(|all| own.within(all))
                .or((element.role.starts_with("menu") || element.role == "listitem").then_some(own))
        });
        shown
            .map(|part| part.middle())
            .ok_or_else(|| self.target.refusal("has no place on the screen"))
    }

    pub(crate) async fn click(&self, stroke: Stroke) -> Result<Via> {
        self.check_usable().await?;
        if self.target.element.id == self.target.window.id {
            return self.send(Input::Raise).await;
        }
        if self.ask(Deed::Click(&stroke)).await? {
            return Ok(Via::Accessibility);
        }
        self.send(Input::Click(self.point().await?, stroke)).await
    }

    pub(crate) async fn hover(&self) -> Result<Via> {
        if self.ask(Deed::Hover).await? {
            Ok(Via::Accessibility)
        } else {
            self.send(Input::Move(self.point().await?)).await
        }
    }

    pub(crate) async fn scroll(&self, by: Point) -> Result<Via> {
        if self.ask(Deed::Scroll(by)).await? {
            Ok(Via::Accessibility)
        } else {
            self.send(Input::Wheel(self.point().await?, by)).await
        }
    }

    /// Gives the element the keyboard. What a click would set off is not clicked for that.
    pub(crate) async fn focus(&self) -> Result<Via> {
        self.check_usable().await?;
        self.send(Input::Raise).await?;
        let Target { app, window, element, .. } = self.target;
        if element.id == window.id {
            return Ok(Via::Input);
        }
        let has_it = |now: &Element| now.is(State::Focused);
        if self.ask(Deed::Focus).await? && has_it(&self.read_until(has_it).await?) {
            return Ok(Via::Accessibility);
        }
        match element.takes_text() || app.is_opaque || matches!(element.role, "terminal" | "canvas")
        {
            true => self.click(Stroke::default()).await,
            false => Err(self.target.refusal("does not take the focus")),
        }
    }

    fn lost(&self, holds: &str) -> Error {
        let holds = quoted(&helve_core::text::excerpt(holds, 200));
        self.target
            .refusal(&format!("did not keep what it was given, and holds {holds}"))
            .recode(Code::ExpectationFailed)
    }

    async fn toggle(&self, word: &str) -> Result<Via> {
        let wanted = helve_exec::arguments::boolean(word)
            .ok_or_else(|| self.target.refusal("takes true or false").recode(Code::InvalidInput))?;
        let is_so = |element: &Element| element.is(State::Checked) == wanted;
        let via = if is_so(&self.target.element) {
            Via::Accessibility
        } else {
            self.click(Stroke::default()).await?
        };
        if is_so(&self.read_until(is_so).await?) {
            Ok(via)
        } else {
            Err(self.lost(&(!wanted).to_string()))
        }
    }

    /// Chooses an option of a combo box, or types into the field that one has.
    async fn pick(&self, option: &str) -> Result<Via> {
        let (wanted, stroke, mut via) = (plain(option), Stroke::default(), Via::Accessibility);
        let is_so = |it: &Element| plain(&it.name) == wanted || plain(&it.value) == wanted;
        if !self.ask(Deed::Set(option)).await? {
            let whole = self.read(Extent::Seeking(&wanted)).await?;
            if let Some(field) = whole.all().find(|it| it.takes_text() && !it.is(State::Readonly)) {
                let target =
                    &Target::new(&self.target.app, &[], (&self.target.window, field), None);
                return Ok(Box::pin(Hands { target, ..*self }.enter(option, Entry::Replace))
                    .await?
                    .0);
            }
            let items = Vec::from_iter(
                whole.all().filter(|it| matches!(it.role, "menuitem" | "listitem" | "cell")),
            );
            let at = items
                .iter()
                .position(|it| it.name == option)
                .or_else(|| items.iter().position(|it| is_so(it)));
            let at = at.ok_or_else(|| {
                self.target
                    .refusal(&format!("shows no option {}", quoted(option)))
                    .suggest("Click it, and then click the option.")
            })?;
            if !self.ask_of(items[at], Deed::Click(&stroke)).await? {
                self.send(Input::Raise).await?;
                self.click(stroke).await?;
                sleep(OPENING).await;
                let downs = items[..at].iter().filter(|it| !it.is(State::Disabled)).map(|_| "Down");
                via = self
                    .press(std::iter::once("Home").chain(downs).chain(["Enter"]).collect())
                    .await?;
            }
        }
        let now = self.read_until(is_so).await?;
        if is_so(&now) {
            Ok(via)
        } else {
            Err(self.lost(if now.value.is_empty() { &now.name } else { &now.value }))
        }
    }

    async fn press(&self, chords: Vec<&str>) -> Result<Via> {
        let chords = chords.into_iter().map(|chord| chord.parse().map_err(Error::internal));
        self.send(Input::Keys(chords.collect::<Result<_>>()?)).await
    }

    async fn type_keys(&self, text: &str, entry: Entry) -> Result<Via> {
        let is_mac = cfg!(target_os = "macos");
        let chords: &[&str] = match entry {
            Entry::Replace => &[if is_mac { "meta+a" } else { "ctrl+a" }, "Backspace"],
            Entry::Append => &[if is_mac { "meta+Down" } else { "ctrl+End" }],
            Entry::AtCaret => &[],
        };
        if !self.target.element.is(State::Focused) {
            self.focus().await?;
        }
        self.press(chords.to_vec()).await?;
        self.send(Input::Text(text.to_owned())).await
    }

    /// Gives the element a value, and says whether that could be read back.
    pub(crate) async fn enter(&self, text: &str, entry: Entry) -> Result<(Via, bool)> {
        self.check_usable().await?;
        let Target { app, element, .. } = self.target;
        match element.role {
            _ if element.is(State::Readonly) => return Err(self.target.refusal("is read-only")),
            _ if element.toggles() => return Ok((self.toggle(text).await?, true)),
            "combobox" => return Ok((self.pick(text).await?, true)),
            "window" | "terminal" | "canvas" if entry == Entry::Replace => {
                return Err(self.target.refusal("is no field, so it cannot be cleared"));
            }
            role if app.is_opaque || matches!(role, "window" | "terminal" | "canvas") => {
                let entry = if entry == Entry::Replace { entry } else { Entry::AtCaret };
                self.desk
                    .cx
                    .warn("the text was typed, but this element cannot be read back".to_owned());
                return Ok((self.type_keys(text, entry).await?, false));
            }
            "slider" | "spinbutton" if !text.trim().parse().is_ok_and(f64::is_finite) => {
                return Err(self.target.refusal("takes a number").recode(Code::InvalidInput));
            }
            role if role != "slider" && !element.takes_text() => {
                return Err(self.target.refusal("takes no text"));
            }
            _ => {}
        }
        let entry = if matches!(element.role, "slider" | "spinbutton") && entry == Entry::Append {
            Entry::Replace
        } else {
            entry
        };
        let before = self.read(Extent::Alone).await?;
        let (deed, kept) = match entry {
            Entry::Replace => (Deed::Set(text), ""),
            Entry::Append => (Deed::Append(text), before.value.as_str()),
            Entry::AtCaret => (Deed::Insert(text), ""),
        };
        let via = if self.ask_of(&before, deed).await? {
            Via::Accessibility
        } else {
            self.type_keys(text, entry).await?
        };
        // Of a password, only the length can be seen.
        let shown = if before.is(State::Password) {
            "•".repeat(text.chars().count())
        } else {
            text.replace("\r\n", "\n")
        };
        let fate = |now: &Element| match entry {
            Entry::AtCaret if now.value.replace("\r\n", "\n").contains(&shown) => Fate::Kept,
            _ => judge(&format!("{kept}{shown}"), &now.value),
        };
        let is_too_long = |now: &Element| now.is_cut && entry != Entry::Replace;
        let now = self.read_until(|now| fate(now) == Fate::Kept || is_too_long(now)).await?;
        match fate(&now) {
            Fate::Kept => {}
            _ if is_too_long(&now) => {
                let read = now.value.chars().count();
                let why = format!("only the field's first {read} characters can be read back");
                self.desk.cx.warn(format!("the text was typed, but {why}"));
                return Ok((via, false));
            }
            // A field with a mask adds or drops separators. An editor that does has lost them.
            Fate::Reformatted
                if element.role != "textarea"
                    && (now.value != before.value || entry == Entry::Replace) =>
            {
                self.desk.cx.warn(format!("the field shows the text as {}", quoted(&now.value)));
            }
            _ => return Err(self.lost(&now.value)),
        }
        Ok((via, true))
    }
}
