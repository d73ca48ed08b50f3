//! `fill`.

use async_trait::async_trait;
use helve_core::{Param, Result};
use helve_exec::Cx;
use helve_ui::find;
use helve_ui::snapshot::label;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Spec, Task, Verb, flag, needed, send_as, string};
use crate::options::Options;
use crate::page::{Extent, Target, Visit};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Fill {
    pub(crate) target: String,
    pub(crate) value: String,
}

#[async_trait]
impl Verb for Fill {
    const TEXT: Option<fn(&Value) -> String> = Some(|data| match data["role"].as_str() {
        Some(role) => format!("ok filled {}", label(role, string(data, "name"))),
        None => format!("ok filled {}", string(data, "filled")),
    });

    fn spec() -> Spec {
        let mut value = Param {
            private: true,
            ..needed(flag("value", "Text, an option, a date, or true or false"))
        };
        value.rules.max_length = Some(1 << 20);
        let params = vec![
            needed(flag("target", "A ref such as e12, css=SELECTOR, or words of the field's name")),
            value,
        ];
        let examples =
            &["type into an input on a web page", "tick a checkbox", "choose from a dropdown"];
        Spec::input(
            "Set a form field of the browser's page, and check that it kept the value",
            examples,
            params,
        )
    }

    async fn run(self, cx: &Cx, options: Options) -> Result<Value> {
        send_as(cx, &options, &self, json!({ "target": self.target }), None).await
    }
}

#[async_trait]
impl Task for Fill {
    const NAME: &'static str = "fill";
    const SENDS_INPUT: bool = true;

    async fn perform(self, visit: &Visit) -> Result<Value> {
        let page = visit.page()?;
        let _turn = page.turn().await?;
        let (target, data) = match Target::try_from(self.target.clone()) {
            Ok(target) => (target.clone(), json!({ "filled": target })),
            Err(_) => {
                let tree = page.tree(Extent::Whole).await?;
                let found = page
                    .with(|tab| find::field(&mut tab.refs.minter(&tree), &self.target))?
                    .map_err(|mut error| {
                        // cua's line for a tie ends with the matches.
                        error.suggestion.take().into_iter().for_each(|refs| visit.notice(refs));
                        error
                    })?;
                (
                    Target::Ref(found.reference),
                    json!({ "filled": found.reference, "role": found.role, "name": found.name }),
                )
            }
        };
        page.take_fill(&target, &self.value).await.map(|()| data)
    }
}
