//! Function tools, for any model that can call functions.

use helve_core::Result;
use serde_json::{Value, json};

use super::{Dialect, Word};
use crate::act::{Act, Args};

pub(super) struct Functions {
    pub(super) has_plans: bool,
}

pub(super) fn snapshot(args: Args<'_>) -> Act {
    args.verb("snapshot", &["filter", "ref", "depth", "offset"].map(|key| (key, key)))
}

impl Dialect for Functions {
    fn words(&self) -> Vec<Word> {
        let mut all = Word::parse(include_str!("functions.yaml"));
        all.retain(|word| self.has_plans || word.name != "browser_act");
        all
    }

    fn read(&self, name: &str, args: Args<'_>) -> Result<Vec<Act>> {
        Ok(vec![match name.trim_start_matches("browser_") {
            "snapshot" => snapshot(args),
            "text" => args.verb("text", &[("offset", "offset")]),
            "find" => args.verb_with("find", "query", "query")?,
            "click" => Act::Click {
                spot: args.spot()?,
                button: args
                    .get("button")
                    .map_or(Ok("left".to_owned()), |_| args.text("button"))?,
                count: args.count("num_clicks", 1, 3)?,
                modifiers: args.keys("modifiers")?,
            },
            "hover" => Act::Hover(args.spot()?),
            "drag" => Act::Drag(vec![args.inner("from")?.at()?, args.inner("to")?.at()?]),
            "fill" => Act::Fill { spot: args.element()?, value: args.text("value")? },
            "scroll_to" => args.verb_with("scroll", "ref", "to")?,
            "scroll" => args.wheel(args.at_or_middle()?, "direction", args.notches("amount")?)?,
            "type" => Act::Type(args.text("text")?),
            "key" => Act::Press(args.text("text")?, args.count("repeat", 1, 100)?),
            "navigate" => Act::open(&args.text("url")?),
            "list_tabs" => args.verb("tabs", &[]),
            "new_tab" => args.verb("tab-new", &[]),
            "screenshot" => {
                Act::Look(args.get("region").map(|_| args.numbers("region")).transpose()?)
            }
            "evaluate" => args.verb_with("eval", "code", "script")?,
            "wait_for" => Act::Await {
                expect: args.inner("expect")?.object.clone().into(),
                ms: args.count("timeout_ms", 2000, 30_000)?,
            },
            _ => {
                let mut plan = args.object.clone();
                plan.retain(|key, value| key != "tab_id" && !value.is_null());
                Act::Verb("act", json!({ "plan": Value::Object(plan).to_string() }))
            }
        }])
    }
}
