//! Anthropic's `browser_20260701`: one tool, whose `action` says what it does.

use helve_core::{Error, Result};
use helve_model::Native;
use serde_json::json;

use super::{Dialect, Word, functions};
use crate::act::{Act, Args, Point};

pub(super) struct Anthropic;

impl Dialect for Anthropic {
    fn words(&self) -> Vec<Word> {
        Word::parse(include_str!("anthropic.yaml"))
    }

    fn native(&self, covers: Vec<String>, _: Point) -> Native {
        let declaration = json!({ "type": "browser_20260701", "name": "browser", "enable_javascript_exec": true });
        Native {
            covers,
            declaration: Some(declaration),
            beta: Some("browser-use-2026-07-01"),
            ..Native::default()
        }
    }

    fn read(&self, _: &str, args: Args<'_>) -> Result<Vec<Act>> {
        let (action, target) = (args.text("action")?, || args.inner("target"));
        if let Some(click) = Act::click(&action, || target()?.spot(), args.keys("modifiers")?) {
            return Ok(vec![click?]);
        }
        Ok(vec![match action.as_str() {
            "navigate" => Act::open(&args.text("url")?),
            "read_page" => functions::snapshot(args),
            "get_page_text" => args.verb("text", &[]),
            "find" => args.verb_with("find", "query", "query")?,
            "screenshot" => Act::Look(None),
            "zoom" => Act::Look(Some(args.numbers("region")?)),
            "hover" | "mouse_move" => Act::Hover(target()?.spot()?),
            "scroll_to" => target()?.verb_with("scroll", "ref", "to")?,
            "form_input" => Act::Fill { spot: target()?.element()?, value: args.text("value")? },
            "left_click_drag" => Act::Drag(vec![args.inner("from")?.at()?, target()?.at()?]),
            "left_mouse_down" | "left_mouse_up" => {
                Act::Button { at: target()?.at()?, is_down: action.ends_with("down") }
            }
            "scroll" => {
                let at = target().unwrap_or(args).at_or_middle()?;
                args.wheel(at, "scroll_direction", args.notches("scroll_amount")?)?
            }
            "type" => Act::Type(args.text("text")?),
            "key" => Act::Press(args.text("text")?, args.count("repeat", 1, 100)?),
            "hold_key" => return args.held("text"),
            "wait" => args.pause("duration", 1.0)?,
            "javascript_exec" => args.verb_with("eval", "text", "script")?,
            "list_tabs" => args.verb("tabs", &[]),
            "new_tab" => args.verb("tab-new", &[]),
            "switch_tab" => args.verb_with("tab", "tab_id", "id")?,
            "close_tab" => args.verb_with("tab-close", "tab_id", "id")?,
            _ => return Err(Error::invalid_input(format!("there is no action `{action}`"))),
        }])
    }
}
