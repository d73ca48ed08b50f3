//! Real input that names no element: `press` and `input`. It is never sent to a window that has not been named.

use async_trait::async_trait;
use helve_core::{Error, Param, ParamType, Result};
use helve_native::{Input, Point, Stroke};
use helve_ui::keys::Chord;
use helve_ui::plan::Button;
use serde::Deserialize;
use serde_json::{Value, json};

use super::params::{flag, needed, place, secret, stroke, switch};
use super::{SITE, Spec, Verb};
use crate::desk::{Desk, Place, names};

/// No screen is larger than this, and no turn of the wheel longer.
const MAX_PIXELS: i32 = 100_000;

#[derive(Deserialize)]
pub(super) struct Press {
    combo: Chord,
    #[serde(flatten)]
    place: Place,
}

#[async_trait]
impl Verb for Press {
    fn spec() -> Spec {
        let own = [
            needed(flag("combo", "One chord, such as Return or ctrl+s")),
            Param {
                ambient: true,
                ..switch("focus", "Always so, since keys go to the window in front")
            },
        ];
        Spec::write(
            "Press a key or a shortcut in a desktop app",
            "send a keyboard shortcut to an application",
            own,
        )
        .with(place())
    }

    async fn run(self, desk: &Desk<'_>) -> Result<Value> {
        let (app, window) = desk.choose_window(&self.place).await?;
        let shown =
            json!({ SITE: "press", "app": app.name, "window": window.title, "combo": self.combo });
        desk.cx.operate(&shown, &names(&app), true).await?;
        let via = desk.send(&app, &window, Input::Keys(vec![self.combo.clone()])).await?;
        Ok(
            json!({ "pressed": true, "combo": self.combo, "via": via, "transport": desk.transport(&app)?, "app": app.name, "windowId": window.label }),
        )
    }
}

helve_core::words! {
    enum Kind {
        Click = "click",
        Move = "move",
        Drag = "drag",
        Wheel = "wheel",
        Text = "text",
    }
}

#[derive(Deserialize)]
pub(super) struct Raw {
    kind: Kind,
    x: Option<i32>,
    y: Option<i32>,
    to_x: Option<i32>,
    to_y: Option<i32>,
    dx: Option<i32>,
    dy: Option<i32>,
    #[serde(default)]
    button: Button,
    count: Option<u8>,
    text: Option<String>,
    #[serde(flatten)]
    place: Place,
}

impl Raw {
    /// A wheel with no point is turned over `middle`.
    fn input(&self, middle: Option<Point>) -> Result<Input> {
        let lacks = |flags: &str| Error::invalid_input(format!("`{}` needs {flags}", self.kind));
        let point = |x: Option<i32>, y: Option<i32>, flags| {
            x.zip(y).map(Point::from).ok_or_else(|| lacks(flags))
        };
        let at = point(self.x, self.y, "--x and --y");
        Ok(match self.kind {
            Kind::Click => Input::Click(
                at?,
                Stroke { button: self.button, count: self.count.unwrap_or(1), held: Vec::new() },
            ),
            Kind::Move => Input::Move(at?),
            Kind::Drag => Input::Drag(at?, point(self.to_x, self.to_y, "--to-x and --to-y")?),
            Kind::Wheel => Input::Wheel(
                at.or_else(|error| middle.ok_or(error))?,
                [self.dx, self.dy].map(Option::unwrap_or_default),
            ),
            Kind::Text => Input::Text(self.text.clone().ok_or_else(|| lacks("--text"))?),
        })
    }
}

#[async_trait]
impl Verb for Raw {
    fn spec() -> Spec {
        let pixels = |(name, about)| {
            let mut param = Param::new(name, ParamType::Int, about);
            (param.rules.minimum, param.rules.maximum) =
                (Some((-MAX_PIXELS).into()), Some(MAX_PIXELS.into()));
            param
        };
        let numbers = [
            ("x", "From the screen's left edge"),
            ("y", "From its top edge"),
            ("to_x", "Where a drag ends"),
            ("to_y", "Where a drag ends"),
            ("dx", "How far the wheel turns to the right"),
            ("dy", "How far it turns down"),
        ];
        let own = [
            needed(flag("kind", "What to do").one_of(Kind::WORDS)),
            secret("text", "What to type"),
        ];
        Spec::write(
            "Move the real pointer or type at a desktop app, with nothing read back",
            "drag with the mouse at screen coordinates",
            own,
        )
        .with(numbers.map(pixels))
        .with(stroke())
        .with(place())
    }

    async fn run(self, desk: &Desk<'_>) -> Result<Value> {
        let (app, window) = match (self.x.zip(self.y), &self.place) {
            (Some(point), Place { app: None, window_id: None }) => {
                desk.native()?.window_at(point.into()).await?
            }
            _ => desk.choose_window(&self.place).await?,
        };
        let input = self.input(window.bounds.map(|bounds| bounds.middle()))?;
        let shown = json!({ SITE: "input", "kind": self.kind, "x": self.x, "y": self.y, "app": app.name, "window": window.title });
        desk.cx.operate(&shown, &names(&app), true).await?;
        let via = desk.send(&app, &window, input).await?;
        desk.book.note_app(&app)?;
        Ok(
            json!({ "kind": self.kind, "via": via, "transport": crate::sight::NAME, "app": app.name, "windowId": window.label }),
        )
    }
}
