//! Tzafon's Responses API, answered whole. To the rest of helve its `computer_call` is a call of
//! the tool `computer`, with the action for arguments.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::responses::{message, said};
use super::{Ask, Protocol, Reader, Responses, list, text, withdraw};
use crate::conversation::repaired;

const TOOL: &str = "computer";
/// Each action must be answered with a picture, so one white pixel stands for one that is gone.
const BLANK: &str = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGP4DwABAQEAsTj2FAAAAABJRU5ErkJggg==";

pub(crate) struct Tzafon;

/// Adds an item. What the user's side says in a row is one message.
fn add(all: &mut Vec<Value>, item: Value) {
    let last = all.last_mut().filter(|last| last["role"] == "user" && item["role"] == "user");
    match last.and_then(|last| last["content"].as_array_mut()) {
        Some(parts) => parts.extend_from_slice(list(&item["content"])),
        None => all.push(item),
    }
}

/// The items of the Responses API in this service's forms. An action is answered by a picture
/// alone and a function by text alone, so the rest of each answer follows the last of them.
fn items(usual: &[Value], has_computer: bool) -> Vec<Value> {
    let (mut all, mut actions, mut rest) = (Vec::new(), HashSet::new(), Vec::new());
    for item in usual {
        let (id, output) = (&item["call_id"], &item["output"]);
        if item["type"] != "function_call_output" {
            rest.drain(..).for_each(|part| add(&mut all, message("user", part)));
        }
        let words = output.as_str().unwrap_or(text(&output[0]["text"]));
        let mut pictures = list(output).iter().filter(|part| part["type"] == "input_image");
        let item = match text(&item["type"]) {
            "function_call" if has_computer && item["name"] == TOOL => {
                actions.insert(text(id));
                json!({ "type": "computer_call", "id": id, "call_id": id, "status": "completed", "pending_safety_checks": [], "action": repaired(text(&item["arguments"])) })
            }
            "function_call_output" if actions.contains(text(id)) => {
                rest.push(said(words));
                let url = pictures.next_back().map_or(BLANK, |it| text(&it["image_url"]));
                json!({ "type": "computer_call_output", "call_id": id, "output": { "type": "computer_screenshot", "image_url": url } })
            }
            "function_call_output" => {
                rest.extend(pictures.cloned());
                json!({ "type": "function_call_output", "call_id": id, "output": words })
            }
            _ => item.clone(),
        };
        add(&mut all, item);
    }
    rest.into_iter().for_each(|part| add(&mut all, message("user", part)));
    all
}

/// A `computer_call` as the item that it amounts to.
fn usual(call: &Value) -> Value {
    let mut action = match &call["action"] {
        Value::String(action) => repaired(action),
        action => repaired(&action.to_string()),
    };
    if ["terminate", "done", "answer"].contains(&text(&action["type"])) {
        let words = ["result", "text", "status"].iter().find_map(|key| action[key].as_str());
        return json!({ "type": "message", "content": [{ "text": words.unwrap_or("Done.") }] });
    }
    if let Some(check) = list(&call["pending_safety_checks"]).first() {
        action["safety_decision"] =
            json!({ "decision": "require_confirmation", "explanation": check["message"] });
    }
    json!({ "type": "function_call", "call_id": call["call_id"], "name": TOOL, "arguments": action })
}

impl Protocol for Tzafon {
    fn path(&self, base: &str, _: &str) -> String {
        format!("{}/v1/responses", base.strip_suffix("/v1").unwrap_or(base))
    }

    fn body(&self, ask: &Ask<'_>) -> Value {
        let mut body = Responses.body(ask);
        (body["stream"], body["instructions"]) = (false.into(), ask.prompt.system.into());
        body["input"] = items(&list(&body["input"])[1..], ask.native().is_some()).into();
        for tool in body.get_mut("tools").and_then(Value::as_array_mut).into_iter().flatten() {
            withdraw(tool, "strict");
        }
        body
    }

    fn reader(&self) -> Box<dyn Reader> {
        Responses.reader()
    }

    fn as_event(&self, mut reply: Value) -> Option<Value> {
        for item in reply.get_mut("output")?.as_array_mut()? {
            if item["type"] == "computer_call" {
                *item = usual(item);
            }
        }
        Responses.as_event(reply)
    }
}
