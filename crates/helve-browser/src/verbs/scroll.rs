//! `scroll`.

use async_trait::async_trait;
use helve_core::{Error, Result};
use helve_exec::Cx;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Spec, Task, Verb, count, flag, optional, send, string};
use crate::options::Options;
use crate::page::{Target, Visit};

const DIRECTIONS: [&str; 6] = ["down", "up", "left", "right", "top", "bottom"];

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Scroll {
    pub(crate) to: Option<String>,
    pub(crate) pixels: Option<u32>,
    #[serde(rename = "ref")]
    pub(crate) within: Option<Target>,
}

impl Scroll {
    fn direction(&self) -> &str {
        self.to.as_deref().unwrap_or(DIRECTIONS[0])
    }

    /// The element to scroll to, if it is not a direction that is given.
    fn target(&self) -> Result<Option<Target>> {
        let element = Some(self.direction()).filter(|word| !DIRECTIONS.contains(word));
        let complain = |why| {
            Error::invalid_input(format!("{why}; a direction is one of {}", DIRECTIONS.join(", ")))
        };
        element.map(|word| word.to_owned().try_into().map_err(complain)).transpose()
    }
}

#[async_trait]
impl Verb for Scroll {
    const TEXT: Option<fn(&Value) -> String> = Some(|data| match &data["moved"] {
        Value::Null => format!("ok scrolled to {}", string(data, "shown")),
        moved if moved == 0 => format!("ok already at {} of {}", data["position"], data["end"]),
        _ => format!("ok scrolled to {} of {}", data["position"], data["end"]),
    });

    fn spec() -> Spec {
        let params = vec![
            optional(flag(
                "to",
                "down, up, left, right, top or bottom, or an element to bring into view",
            )),
            optional(count("pixels", "How far [default: most of a screen]", 1..=10_000_000)),
            flag("ref", "Scroll the pane that this element is in"),
        ];
        Spec::read("Scroll the browser's page", &["load more items of an endless web page"], params)
    }

    async fn run(self, cx: &Cx, options: Options) -> Result<Value> {
        self.target()?;
        send(cx, &options, &self).await
    }
}

#[async_trait]
impl Task for Scroll {
    const NAME: &'static str = "scroll";

    async fn perform(self, visit: &Visit) -> Result<Value> {
        let page = visit.page()?;
        let _turn = page.turn().await?;
        if let Some(target) = self.target()? {
            return page.scroll_to(&target).await.map(|()| json!({ "shown": target }));
        }
        let args = [self.direction().into(), self.pixels.into()];
        let data = match &self.within {
            Some(target) => page.element(target).await?.call("scroll", &args).await?,
            None => page.call("scroll", &args).await?,
        };
        page.next_frames().await;
        Ok(data)
    }
}
