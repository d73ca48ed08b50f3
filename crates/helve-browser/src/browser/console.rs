//! The latest console messages of a session's pages.

use std::collections::VecDeque;

use helve_core::json;
use helve_core::text::excerpt;
use serde::Serialize;
use serde_json::Value;

use super::events::text;
use crate::cdp::Event;

const KEPT: usize = 1000;
const MAX_MESSAGE_CHARS: usize = 2000;

#[derive(Clone, Serialize)]
pub(crate) struct Message {
    #[serde(skip)]
    pub(crate) tab: String,
    pub(crate) level: String,
    pub(crate) text: String,
}

#[derive(Default)]
pub(crate) struct Console {
    pub(crate) messages: VecDeque<Message>,
}

/// A value as a console shows it.
fn shown(object: &Value) -> String {
    let preview = &object["preview"];
    let property =
        |property: &Value| match (preview["subtype"] == "array", text(&property["value"])) {
            (true, value) => value.to_owned(),
            (false, value) => format!("{}: {value}", text(&property["name"])),
        };
    let inside = || {
        let more = (preview["overflow"] == true).then(|| "…".to_owned());
        json::rows(&preview["properties"])
            .iter()
            .map(property)
            .chain(more)
            .collect::<Vec<_>>()
            .join(", ")
    };
    match (&object["value"], preview["subtype"].as_str()) {
        (Value::String(string), _) => string.clone(),
        (_, Some("array")) => format!("[{}]", inside()),
        (_, None) if preview.is_object() => format!("{{{}}}", inside()),
        (value, _) if object.get("value").is_some() => value.to_string(),
        _ => object["description"].as_str().unwrap_or(text(&object["type"])).to_owned(),
    }
}

impl Console {
    pub(super) fn take(&mut self, tab: &str, name: &str, event: &Event<'_>) {
        let params = event.params();
        let (level, said) = match name {
            "consoleAPICalled" => (
                text(&params["type"]),
                json::rows(&params["args"]).iter().map(shown).collect::<Vec<_>>().join(" "),
            ),
            "exceptionThrown" => {
                let details = &params["exceptionDetails"];
                ("error", format!("{} {}", text(&details["text"]), shown(&details["exception"])))
            }
            // The browser's advice to a page's author is no message of the page's.
            "entryAdded" if params["entry"]["level"] != "verbose" => {
                let entry = &params["entry"];
                (text(&entry["level"]), format!("{} {}", text(&entry["text"]), text(&entry["url"])))
            }
            _ => return,
        };
        let level = if level == "assert" { "error" } else { level }.to_owned();
        if self.messages.len() == KEPT {
            self.messages.pop_front();
        }
        self.messages.push_back(Message {
            tab: tab.to_owned(),
            level,
            text: excerpt(&said, MAX_MESSAGE_CHARS),
        });
    }
}
