//! Yutori's navigators, whose tools are built in and never declared.

use helve_browser::Spot;
use helve_core::{Object, Result};
use helve_model::Native;
use serde_json::json;

use super::{Dialect, Reach, Word};
use crate::act::{Act, Args, Point};

const SCREENSHOT: &str =
    "tools: [{ name: computer_screenshot, reach: looks, about: Look at the window. }]";

pub(super) struct Yutori {
    /// Whether it is the older model, whose set is fixed.
    pub(super) is_n1: bool,
}

impl Dialect for Yutori {
    fn words(&self) -> Vec<Word> {
        let built_in = Word::built_in(match self.is_n1 {
            true => &[
                (
                    Reach::Looks,
                    "left_click double_click triple_click right_click hover drag scroll",
                ),
                (Reach::Looks, "type key_press goto_url go_back refresh wait"),
            ],
            false => &[
                (Reach::Looks, "scroll mouse_move wait"),
                (Reach::Points, "left_click double_click triple_click"),
                (
                    Reach::Acts,
                    "right_click middle_click mouse_down mouse_up drag type key_press hold_key",
                ),
                (Reach::Acts, "goto_url go_back go_forward refresh"),
            ],
        });
        [built_in, Word::parse(SCREENSHOT)].concat()
    }

    fn native(&self, covers: Vec<String>, _: Point) -> Native {
        let mut fields = Object::new();
        if !self.is_n1 {
            let words =
                self.words().into_iter().filter(|it| it.is_native && !covers.contains(&it.name));
            fields.insert("tool_set".to_owned(), json!("browser_tools_core-20260403"));
            fields.insert("disable_tools".to_owned(), words.map(|it| it.name).collect());
        }
        Native { covers, fields, ..Native::default() }
    }

    fn is_visual(&self) -> bool {
        true
    }

    fn is_indivisible(&self) -> bool {
        self.is_n1
    }

    fn report(&self, text: String, url: &str, has_failed: bool) -> String {
        format!("{}{text}\nCurrent URL: {url}", if has_failed { "[ERROR] " } else { "" })
    }

    fn read(&self, name: &str, args: Args<'_>) -> Result<Vec<Act>> {
        let at = || args.pair("coordinates");
        if let Some(click) = Act::click(name, || at().map(Spot::Point), args.keys("modifier")?) {
            return Ok(vec![click?]);
        }
        Ok(vec![match name {
            "hover" | "mouse_move" => Act::Hover(Spot::Point(at()?)),
            "mouse_down" | "mouse_up" => Act::Button { at: at()?, is_down: name == "mouse_down" },
            "drag" => Act::Drag(vec![args.pair("start_coordinates")?, at()?]),
            "scroll" if self.is_n1 => args.wheel(
                at()?,
                "direction",
                args.number_or("amount", 3.0)? * args.window[1] / 10.0,
            )?,
            "scroll" => args.wheel(at()?, "direction", args.notches("amount")?)?,
            "type" => {
                let clear = args
                    .switch("clear_before_typing", false)?
                    .then(|| Act::press("ctrl+a Backspace"));
                let enter = args.switch("press_enter_after", false)?.then(|| Act::press("Enter"));
                return Ok([clear, Some(Act::Type(args.text("text")?)), enter]
                    .into_iter()
                    .flatten()
                    .collect());
            }
            "key_press" => Act::press(&args.text(args.either(&["key", "key_comb"]))?),
            "hold_key" => return args.held("key"),
            "goto_url" => Act::open(&args.text("url")?),
            "go_back" => Act::open("back"),
            "go_forward" => Act::open("forward"),
            "refresh" => Act::open("reload"),
            "wait" => args.pause("duration", 2.0)?,
            _ => Act::Look(None),
        }])
    }
}
