//! Tzafon's computer tool. Its SDK, its samples and its models differ on names, so each is taken.

use helve_browser::Spot;
use helve_core::{Error, Result};
use helve_model::Native;
use serde_json::json;

use super::{Dialect, Reach, Word};
use crate::act::{Act, Args, Point};

pub(super) struct Tzafon;

impl Dialect for Tzafon {
    fn words(&self) -> Vec<Word> {
        Word::built_in(&[(Reach::Looks, "computer")])
    }

    fn native(&self, covers: Vec<String>, window: Point) -> Native {
        let [width, height] = window.map(|side| side as u32);
        let declaration = json!({ "type": "computer_use", "display_width": width, "display_height": height, "environment": "browser" });
        Native { covers, declaration: Some(declaration), ..Native::default() }
    }

    fn is_visual(&self) -> bool {
        true
    }

    fn read(&self, _: &str, args: Args<'_>) -> Result<Vec<Act>> {
        let at = || args.point(args.either(&["x", "x1"]), args.either(&["y", "y1"]));
        let chord = || args.keys(args.either(&["keys", "key", "text"])).map(|keys| keys.join("+"));
        let kind = args.text("type")?;
        let name = match (&*kind, args.get("button").and_then(|it| it.as_str())) {
            ("click", Some(way @ ("back" | "forward"))) => return Ok(vec![Act::open(way)]),
            ("click", Some("right")) => "right_click",
            ("click", Some("wheel" | "middle")) => "middle_click",
            ("point_and_type", _) => "click",
            (name, _) => name,
        };
        if let Some(click) = Act::click(name, || at().map(Spot::Point), Vec::new()) {
            let typing = (kind == "point_and_type").then(|| args.text("text").map(Act::Type));
            return [click].into_iter().chain(typing).collect();
        }
        Ok(vec![match name {
            "move" | "hover" => Act::Hover(Spot::Point(at()?)),
            "mouse_down" | "mouse_up" => Act::Button { at: at()?, is_down: name == "mouse_down" },
            "drag" if args.get("path").is_some() => {
                Act::Drag(args.inners("path")?.iter().map(Args::at).collect::<Result<_>>()?)
            }
            "drag" => Act::Drag(vec![
                at()?,
                args.point(args.either(&["end_x", "x2"]), args.either(&["end_y", "y2"]))?,
            ]),
            "type" => Act::Type(args.text("text")?),
            "keypress" | "key" => Act::press(&chord()?),
            "key_down" | "key_up" => Act::Hold { chord: chord()?, is_down: name == "key_down" },
            "scroll" | "hscroll" => {
                let by = [
                    args.number_or("scroll_x", 0.0)?,
                    args.number_or(args.either(&["scroll_y", "amount"]), 0.0)?,
                ];
                Act::Wheel { at: args.at_or_middle()?, by }
            }
            "wait" => args.pause("seconds", args.number_or("ms", 1000.0)? / 1000.0)?,
            "navigate" => Act::open(&args.text("url")?),
            "screenshot" => Act::Look(None),
            _ => return Err(Error::invalid_input(format!("there is no action `{kind}`"))),
        }])
    }
}
