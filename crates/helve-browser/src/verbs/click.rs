//! `click` and `hover`.

use async_trait::async_trait;
use helve_core::{Error, Param, ParamType, Result};
use helve_exec::Cx;
use helve_ui::keys::Chord;
use helve_ui::plan::{self, Button};
use helve_ui::trail::Deed;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Spec, Task, Uses, Verb, choice, count, flag, needed, optional, send, string, target};
use crate::options::Options;
use crate::page::pointer::Stroke;
use crate::page::{Target, Visit};

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Click {
    /// An element, or the `x` that goes with `y`.
    pub(crate) target: String,
    pub(crate) y: Option<i32>,
    pub(crate) button: Button,
    pub(crate) count: Option<u8>,
    pub(crate) modifiers: Vec<Chord>,
}

enum Place {
    Element(Target),
    Point(i32, i32),
}

impl Click {
    fn read(&self) -> Result<(Place, Stroke)> {
        let place = match self.y {
            None => self.target.clone().try_into().map(Place::Element),
            Some(y) => self
                .target
                .parse()
                .map(|x| Place::Point(x, y))
                .map_err(|_| "a point is two whole numbers".to_owned()),
        };
        let stroke = plan::held(&self.modifiers).map(|modifiers| Stroke {
            button: self.button,
            count: self.count.unwrap_or(1),
            modifiers,
        });
        place.and_then(|place| Ok((place, stroke?))).map_err(Error::invalid_input)
    }
}

#[async_trait]
impl Verb for Click {
    const TEXT: Option<fn(&Value) -> String> = Some(|data| match data.get("x") {
        Some(x) => format!("ok clicked ({x}, {})", data["y"]),
        None => format!("ok clicked {}", string(data, "clicked")),
    });

    fn spec() -> Spec {
        let params = vec![
            needed(flag("target", "A ref such as e12, css=SELECTOR, or the x of a point")),
            optional(Param::new("y", ParamType::Int, "The y of a point in the window")),
            choice("button", "Which button [default: left]", Button::WORDS),
            count("count", "2 for a double click", 1..=3),
            Param::new("modifiers", ParamType::StrList, "Keys to hold, such as ctrl,shift"),
        ];
        Spec::input(
            "Click an element of the browser's page, or a point",
            &["press a button on a web page", "follow a link"],
            params,
        )
    }

    async fn run(self, cx: &Cx, options: Options) -> Result<Value> {
        self.read()?;
        send(cx, &options, &self).await
    }
}

#[async_trait]
impl Task for Click {
    const NAME: &'static str = "click";
    const SENDS_INPUT: bool = true;

    async fn perform(self, visit: &Visit) -> Result<Value> {
        let ((place, stroke), page) = (self.read()?, visit.page()?);
        let _turn = page.turn().await?;
        match place {
            Place::Element(target) => {
                page.take_click(&target, stroke).await?;
                let at = visit.pressed_at().map(|point| point.map(|it| it.round() as i64));
                Ok(json!({ "clicked": target, "at": at }))
            }
            Place::Point(x, y) => page
                .doing(
                    Deed::Other { what: format!("a click at ({x}, {y})") },
                    page.click_at([x.into(), y.into()], stroke),
                )
                .await
                .map(|()| json!({ "x": x, "y": y })),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Hover {
    pub(crate) target: Target,
}

#[async_trait]
impl Verb for Hover {
    const TEXT: Option<fn(&Value) -> String> =
        Some(|data| format!("ok hovered {}", string(data, "hovered")));

    fn spec() -> Spec {
        let about = "Move the pointer over an element of the browser's page";
        Spec {
            uses: Uses::Input,
            ..Spec::read(about, &["show a tooltip or a menu on mouse over"], vec![needed(target())])
        }
    }

    async fn run(self, cx: &Cx, options: Options) -> Result<Value> {
        send(cx, &options, &self).await
    }
}

#[async_trait]
impl Task for Hover {
    const NAME: &'static str = "hover";

    async fn perform(self, visit: &Visit) -> Result<Value> {
        let page = visit.page()?;
        let _turn = page.turn().await?;
        page.take_hover(&self.target).await.map(|()| json!({ "hovered": self.target }))
    }
}
