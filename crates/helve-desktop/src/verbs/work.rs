//! The verbs that work one element: `click`, `type`, `fill`, `scroll`, `focus` and `menu`.

use async_trait::async_trait;
use helve_core::{Code, Error, Param, Result};
use helve_native::{Element, Extent, Input, State, Stroke, gone};
use helve_ui::plan::Button;
use helve_ui::snapshot::quoted;
use serde::Deserialize;
use serde_json::{Value, json};

use super::params::{
    count, description, flag, manner, needed, optional, place, reference, secret, stroke, switch,
    words,
};
use super::{Spec, Verb, joined};
use crate::desk::{Desk, Place, names};
use crate::hands::{Entry, Hands, OPENING, Via};
use crate::target::{Query, Target, plain};

/// An element, and how gently it is worked.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Aim {
    focus: bool,
    background: bool,
    #[serde(flatten)]
    query: Query,
}

impl Aim {
    /// The element, or if none is named its window.
    async fn target_or_window(&self, desk: &Desk<'_>) -> Result<Target> {
        if self.query.reference.is_some() || self.query.describes() {
            return desk.target(&self.query).await;
        }
        let (app, window) = desk.choose_window(&self.query.place).await?;
        let root = desk.backend(&app)?.read(&app, &window, &window.id, Extent::Alone).await?;
        Ok(Target::new(&app, &[], (&window, &root), None))
    }

    /// Passes the gate.
    async fn hands<'a>(
        &self,
        desk: &'a Desk<'a>,
        verb: &str,
        target: &'a Target,
    ) -> Result<Hands<'a>> {
        if self.focus && self.background {
            return Err(Error::invalid_input("--focus and --background exclude each other"));
        }
        let shown = json!({ super::SITE: verb, "app": target.app.name, "window": target.window.title, "role": target.element.role, "name": target.element.name });
        desk.cx.operate(&shown, &names(&target.app), true).await?;
        let hands = Hands { desk, target, is_background: self.background };
        if self.focus {
            hands.send(Input::Raise).await?;
        }
        Ok(hands)
    }

    async fn enter(&self, desk: &Desk<'_>, text: &str, entry: Entry) -> Result<Value> {
        let mut target = desk.target(&self.query).await?;
        let (via, verified) = self.hands(desk, "type", &target).await?.enter(text, entry).await?;
        let Target { app, window, element, .. } = &mut target;
        if verified
            && let Ok(now) = desk.backend(app)?.read(app, window, &element.id, Extent::Alone).await
        {
            *element = now;
        }
        done(desk, &target, json!({ "set": true, "verified": verified, "via": via }))
    }
}

fn done(desk: &Desk<'_>, target: &Target, own: Value) -> Result<Value> {
    Ok(joined(joined(own, json!({ "transport": desk.transport(&target.app)? })), target.report()))
}

fn aim() -> impl Iterator<Item = Param> {
    [optional(reference())].into_iter().chain(description())
}

#[derive(Deserialize)]
pub(super) struct Click {
    #[serde(default)]
    button: Button,
    count: Option<u8>,
    #[serde(flatten)]
    aim: Aim,
}

#[async_trait]
impl Verb for Click {
    fn spec() -> Spec {
        Spec::write(
            "Click an element of a desktop app",
            "press a button in an application window",
            aim(),
        )
        .with(stroke())
        .with(manner())
    }

    async fn run(self, desk: &Desk<'_>) -> Result<Value> {
        let target = desk.target(&self.aim.query).await?;
        let stroke =
            Stroke { button: self.button, count: self.count.unwrap_or(1), held: Vec::new() };
        let via = self.aim.hands(desk, "click", &target).await?.click(stroke).await?;
        done(desk, &target, json!({ "invoked": true, "via": via }))
    }
}

#[derive(Deserialize)]
pub(super) struct Type {
    text: String,
    #[serde(default)]
    clear: bool,
    #[serde(flatten)]
    aim: Aim,
}

#[async_trait]
impl Verb for Type {
    fn spec() -> Spec {
        let own = [
            needed(reference()),
            needed(secret("text", "What to add at the field's end")),
            switch("clear", "Replace what it holds"),
        ];
        Spec::write(
            "Type into a field of a desktop app, and read the text back",
            "enter text in an application",
            own,
        )
        .with(place())
        .with(manner())
    }

    async fn run(self, desk: &Desk<'_>) -> Result<Value> {
        self.aim
            .enter(desk, &self.text, if self.clear { Entry::Replace } else { Entry::Append })
            .await
    }
}

#[derive(Deserialize)]
pub(super) struct Fill {
    text: String,
    #[serde(default)]
    append: bool,
    #[serde(flatten)]
    aim: Aim,
}

#[async_trait]
impl Verb for Fill {
    fn spec() -> Spec {
        let own = [
            needed(secret("text", "Text, a number, an option, or true or false")),
            reference(),
            switch("append", "Keep what it holds"),
        ];
        Spec::write(
            "Set a field of a desktop app, named by role and name, and read it back",
            "tick a checkbox in an application's dialog",
            own,
        )
        .with(description())
        .with(manner())
    }

    async fn run(self, desk: &Desk<'_>) -> Result<Value> {
        self.aim
            .enter(desk, &self.text, if self.append { Entry::Append } else { Entry::Replace })
            .await
    }
}

helve_core::words! {
    #[derive(Default)]
    enum Direction {
        #[default]
        Down = "down",
        Up = "up",
        Left = "left",
        Right = "right",
    }
}

#[derive(Deserialize)]
pub(super) struct Scroll {
    direction: Option<Direction>,
    amount: Option<i32>,
    #[serde(flatten)]
    aim: Aim,
}

#[async_trait]
impl Verb for Scroll {
    fn spec() -> Spec {
        let own = [
            flag("direction", "Which way [default: down]").one_of(Direction::WORDS),
            count("amount", "How many pixels [default: 300]", 1..=100_000),
        ];
        Spec::write(
            "Scroll the pane of a desktop app that an element is in",
            "see more rows of a list in an application",
            aim(),
        )
        .with(own)
        .with(manner())
    }

    async fn run(self, desk: &Desk<'_>) -> Result<Value> {
        let (target, amount) = (self.aim.target_or_window(desk).await?, self.amount.unwrap_or(300));
        let hands = self.aim.hands(desk, "scroll", &target).await?;
        if target.element.is(State::Offscreen) && self.direction.is_none() && self.amount.is_none()
        {
            hands.reveal().await?;
            return done(
                desk,
                &target,
                json!({ "scrolled": true, "revealed": true, "via": Via::Accessibility }),
            );
        }
        let direction = self.direction.unwrap_or_default();
        let by = match direction {
            Direction::Down => [0, amount],
            Direction::Up => [0, -amount],
            Direction::Left => [-amount, 0],
            Direction::Right => [amount, 0],
        };
        let via = hands.scroll(by).await?;
        done(
            desk,
            &target,
            json!({ "scrolled": true, "direction": direction, "amount": amount, "via": via }),
        )
    }
}

#[derive(Deserialize)]
pub(super) struct Focus(Aim);

#[async_trait]
impl Verb for Focus {
    fn spec() -> Spec {
        Spec::write(
            "Bring a desktop app to the front, or give one of its elements the keyboard",
            "switch to an application's window",
            aim(),
        )
    }

    async fn run(self, desk: &Desk<'_>) -> Result<Value> {
        let target = self.0.target_or_window(desk).await?;
        let via = self.0.hands(desk, "focus", &target).await?.focus().await?;
        done(desk, &target, json!({ "focused": true, "via": via }))
    }
}

#[derive(Deserialize)]
pub(super) struct Menu {
    path: Vec<String>,
    #[serde(flatten)]
    place: Place,
}

/// The entries of a menu, through whatever only groups them.
fn entries(menu: &Element) -> Vec<&Element> {
    let is_entry = |it: &Element| {
        it.role.starts_with("menu")
            && it.role != "menubar"
            && !it.name.is_empty()
            && it.name != menu.name
    };
    menu.children.iter().flat_map(|it| if is_entry(it) { vec![it] } else { entries(it) }).collect()
}

/// The entries along a path, as far as they are there.
fn follow<'a>(root: &'a Element, path: &[&str]) -> Vec<&'a Element> {
    let step = |menu: &mut &'a Element, name: &&str| {
        entries(menu).into_iter().find(|it| plain(&it.name) == plain(name)).inspect(|it| *menu = it)
    };
    path.iter().scan(root, step).collect()
}

#[async_trait]
impl Verb for Menu {
    fn spec() -> Spec {
        let path = words("path", "Such as File \"Save As\", or \"File > Save As\"");
        Spec::write(
            "Choose a command from a desktop app's menu bar",
            "select a menu item of an application",
            [path],
        )
        .with(place())
    }

    async fn run(self, desk: &Desk<'_>) -> Result<Value> {
        let path =
            Vec::from_iter(self.path.iter().flat_map(|word| word.split(['>', '→'])).map(str::trim));
        let (stage, aim) = (desk.choose_one(&self.place).await?, Aim::default());
        // Some menus have entries only once they are open.
        let mut opened = 0;
        loop {
            let scene = desk.look(&stage, Extent::Seeking("")).await?;
            let trails =
                scene.windows.iter().map(|(window, root)| (window, root, follow(root, &path)));
            let (window, root, trail) = trails
                .max_by_key(|(window, _, trail)| {
                    (trail.len(), window.states.contains(&State::Active))
                })
                .ok_or_else(|| gone("the window"))?;
            let last = trail.last().copied().unwrap_or(root);
            let (offered, is_whole) = (entries(last), trail.len() == path.len());
            if !is_whole && (trail.len() <= opened || !offered.is_empty()) {
                let offered = Vec::from_iter(offered.iter().take(40).map(|it| it.name.as_str()));
                let message = format!(
                    "{} has no menu entry {}; it has: {}",
                    quoted(&last.name),
                    quoted(path[trail.len()]),
                    offered.join(", ")
                );
                return Err(Error::new(Code::NotFound, message));
            }
            let target = Target::new(&stage.0, &stage.1, (window, last), None);
            let via = aim.hands(desk, "menu", &target).await?.click(Stroke::default()).await?;
            if is_whole {
                return done(desk, &target, json!({ "selected": true, "path": path, "via": via }));
            }
            opened = trail.len();
            tokio::time::sleep(OPENING).await;
        }
    }
}
