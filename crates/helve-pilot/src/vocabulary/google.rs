//! Google's computer use in a browser: a built-in function for each action.

use helve_browser::Spot;
use helve_core::Result;
use helve_model::Native;
use serde_json::json;

use super::{Dialect, Reach, Word};
use crate::act::{Act, Args, Point};

pub(super) struct Google;

impl Dialect for Google {
    fn words(&self) -> Vec<Word> {
        Word::built_in(&[
            (Reach::Looks, "take_screenshot scroll move wait"),
            (Reach::Points, "click double_click triple_click"),
            (Reach::Acts, "right_click middle_click mouse_down mouse_up drag_and_drop"),
            (Reach::Acts, "type press_key hotkey key_down key_up navigate go_back go_forward"),
        ])
    }

    fn native(&self, covers: Vec<String>, _: Point) -> Native {
        let mut declaration = json!({ "type": "computer_use", "environment": "browser" });
        let left_out = self.words().into_iter().map(|it| it.name).filter(|it| !covers.contains(it));
        if let left_out @ [_, ..] = &*Vec::from_iter(left_out) {
            declaration["excluded_predefined_functions"] = left_out.into();
        }
        Native { covers, declaration: Some(declaration), ..Native::default() }
    }

    fn is_visual(&self) -> bool {
        true
    }

    fn report(&self, text: String, url: &str, has_failed: bool) -> String {
        json!({ "url": url, if has_failed { "error" } else { "output" }: text }).to_string()
    }

    fn read(&self, name: &str, args: Args<'_>) -> Result<Vec<Act>> {
        if let Some(click) = Act::click(name, || args.at().map(Spot::Point), Vec::new()) {
            return Ok(vec![click?]);
        }
        Ok(vec![match name {
            "scroll" => {
                // Google's own sample has the second, in thousandths of the window.
                let share = args.number_or("magnitude", 0.0)? * args.window[1] / 1000.0;
                let pixels =
                    args.number_or("magnitude_in_pixels", if share > 0.0 { share } else { 300.0 })?;
                args.wheel(args.at_or_middle()?, "direction", pixels)?
            }
            "move" => Act::Hover(Spot::Point(args.at()?)),
            "wait" => args.pause("seconds", 1.0)?,
            "mouse_down" | "mouse_up" => {
                Act::Button { at: args.at()?, is_down: name == "mouse_down" }
            }
            "drag_and_drop" if args.get("x").is_some() => {
                Act::Drag(vec![args.at()?, args.point("destination_x", "destination_y")?])
            }
            "drag_and_drop" => {
                Act::Drag(vec![args.point("start_x", "start_y")?, args.point("end_x", "end_y")?])
            }
            "type" => {
                let enter = args.switch("press_enter", false)?.then(|| Act::press("Enter"));
                return Ok([Act::Type(args.text("text")?)].into_iter().chain(enter).collect());
            }
            "press_key" => Act::press(&args.text("key")?),
            "hotkey" => Act::press(&args.keys("keys")?.join("+")),
            "key_down" | "key_up" => {
                Act::Hold { chord: args.text("key")?, is_down: name == "key_down" }
            }
            "navigate" => Act::open(&args.text("url")?),
            "go_back" => Act::open("back"),
            "go_forward" => Act::open("forward"),
            _ => Act::Look(None),
        }])
    }
}
