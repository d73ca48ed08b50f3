//! OpenAI's Responses API, with nothing stored on the server.

use helve_core::Result;
use helve_exec::web::Request;
use serde_json::{Value, json};

use super::{
    Ask, Protocol, Reader, bear, count, list, offer, plain, spelled, spoken, text, unless_empty,
};

use crate::{
    Credential, Fault, Image, Input, Item, Message, Part, Provider, Response, Tool, Usage,
};

pub(crate) struct Responses;

pub(super) fn said(text: &str) -> Value {
    json!({ "type": "input_text", "text": text })
}

fn shown(image: &Image) -> Value {
    json!({ "type": "input_image", "image_url": image.url(), "detail": "auto" })
}

pub(super) fn message(role: &str, part: Value) -> Value {
    let mut message = json!({ "type": "message", "role": role });
    message["content"] = vec![part].into();
    message
}

fn input(ask: &Ask<'_>, input: &Input) -> Value {
    match input {
        Input::Text(text) => message("user", said(text)),
        Input::Developer(text) => message("developer", said(text)),
        Input::Image(image) => message("user", ask.picture(image, shown, said)),
        Input::Result(result) => {
            let mut item = json!({ "type": "function_call_output", "call_id": result.call_id });
            item["output"] = match result.images.is_empty() {
                true => result.text.as_str().into(),
                false => ask.parts(result, shown, said),
            };
            item
        }
    }
}

/// An item that holds nothing of its reasoning refers to the server's store, where it is not.
fn is_whole(raw: &Value) -> bool {
    raw["type"] == "reasoning"
        && !(text(&raw["encrypted_content"]).is_empty() && list(&raw["content"]).is_empty())
}

fn output(ask: &Ask<'_>, response: &Response, all: &mut Vec<Value>) {
    let is_sendable =
        |item: &Item| !matches!(&item.part, Part::Reasoning { raw, .. } if !is_whole(raw));
    // An id ties an item to the reasoning before it, so it goes only where that does.
    let has_ids = ask.owns(response) && response.output.iter().all(is_sendable);
    let last =
        response.output.iter().rposition(|item| !matches!(item.part, Part::Reasoning { .. }));
    for Item { provider_id, part, .. } in &response.output[..last.map_or(0, |at| at + 1)] {
        let mut item = match part {
            Part::Reasoning { raw, .. } => {
                all.extend((ask.owns(response) && is_whole(raw)).then(|| raw.clone()));
                continue;
            }
            Part::Message { text, .. } if text.is_empty() => continue,
            Part::Message { text, phase, phase_inferred, .. } => {
                let mut item = message(
                    "assistant",
                    json!({ "type": "output_text", "text": text, "annotations": [] }),
                );
                offer(
                    &mut item,
                    "phase",
                    (!phase_inferred && !phase.is_empty()).then_some(&**phase),
                );
                match has_ids && !provider_id.is_empty() {
                    true => item["status"] = "completed".into(),
                    // The form of an output needs its id.
                    false => item["content"] = text.as_str().into(),
                }
                item
            }
            Part::ToolCall { call_id, name, arguments } => {
                json!({ "type": "function_call", "call_id": call_id, "name": plain(name), "arguments": spelled(arguments) })
            }
        };
        offer(&mut item, "id", (has_ids && !provider_id.is_empty()).then_some(&**provider_id));
        all.push(item);
    }
}

impl Protocol for Responses {
    fn path(&self, base: &str, _: &str) -> String {
        format!("{base}/responses")
    }

    fn address(&self, request: &mut Request, ask: &Ask<'_>, credential: &Credential) -> Result<()> {
        match ask.settings.provider.name {
            Provider::CODEX => {
                request.set_header("originator", "helve")?;
                request.set_header("session-id", ask.cache_key)?;
                credential
                    .account
                    .iter()
                    .try_for_each(|id| request.set_header("chatgpt-account-id", id))?;
            }
            Provider::OPENROUTER => request.set_header("x-session-id", ask.cache_key)?,
            _ => {}
        }
        bear(request, credential)
    }

    fn body(&self, ask: &Ask<'_>) -> Value {
        let provider = ask.settings.provider.name;
        // Codex's service takes no system message, and other servers differ on `instructions`.
        let instructions = (provider == Provider::CODEX).then_some(ask.prompt.system);
        let mut all = Vec::from_iter(
            instructions.is_none().then(|| message("system", said(ask.prompt.system))),
        );
        for message in ask.prompt.messages {
            match message {
                Message::User(inputs) => all.extend(inputs.iter().map(|it| input(ask, it))),
                Message::Assistant(response) => output(ask, response, &mut all),
            }
        }
        let tool = |Tool { name, description, parameters }: &Tool| json!({ "type": "function", "name": name, "description": description, "parameters": parameters, "strict": false });
        let mut body = json!({ "model": ask.settings.model, "stream": true, "store": false });
        if let Some(effort) = ask.effort {
            let include =
                ask.settings.provider.habits.encrypts.then_some(["reasoning.encrypted_content"]);
            offer(&mut body, "include", include);
            body["reasoning"] = json!({ "effort": spoken(effort), "summary": "auto" });
        }
        offer(&mut body, "parallel_tool_calls", ask.is_serial().then_some(false));
        offer(
            &mut body,
            "max_output_tokens",
            ask.settings.max_output_tokens.filter(|_| provider != Provider::CODEX),
        );
        offer(
            &mut body,
            "prompt_cache_key",
            provider.starts_with("openai").then_some(ask.cache_key),
        );
        offer(
            &mut body,
            "cache_control",
            (provider == Provider::OPENROUTER).then(|| json!({ "type": "ephemeral", "ttl": "1h" })),
        );
        offer(&mut body, "tools", ask.tools(tool));
        offer(&mut body, "instructions", instructions);
        body["input"] = all.into();
        body
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::<Events>::default()
    }

    fn as_event(&self, reply: Value) -> Option<Value> {
        reply["output"]
            .is_array()
            .then(|| json!({ "type": "response.completed", "response": reply }))
    }
}

#[derive(Default)]
struct Events {
    done: Vec<Value>,
    response: Value,
    is_incomplete: bool,
}

fn item(raw: Value) -> Option<Item> {
    let provider_id = text(&raw["id"]).to_owned();
    let part = match text(&raw["type"]) {
        "message" => {
            let parts = list(&raw["content"])
                .iter()
                .flat_map(|it| [text(&it["text"]), text(&it["refusal"])]);
            let phase = text(&raw["phase"]).to_owned();
            Part::Message {
                role: "assistant".to_owned(),
                text: parts.collect(),
                phase_inferred: phase.is_empty(),
                phase,
            }
        }
        "function_call" if !matches!(text(&raw["status"]), "in_progress" | "incomplete") => {
            let [call_id, name, arguments] = ["call_id", "name", "arguments"]
                .map(|key| helve_core::json::word(&raw[key]).into());
            Part::ToolCall { call_id, name, arguments }
        }
        "reasoning" => {
            let parts =
                list(&raw[if list(&raw["summary"]).is_empty() { "content" } else { "summary" }]);
            Part::Reasoning {
                summary: parts.iter().map(|it| text(&it["text"]).to_owned()).collect(),
                raw,
            }
        }
        _ => return None,
    };
    Some(Item { provider_id, ..part.into() })
}

impl Reader for Events {
    fn read(&mut self, mut event: Value, say: &dyn Fn(&str)) -> Result<bool, Fault> {
        match text(&event["type"]) {
            "response.output_text.delta" | "response.refusal.delta" => say(text(&event["delta"])),
            "response.output_item.done" => self.done.push(event["item"].take()),
            _ if event["response"]["status"] == "failed" => {
                return Err(Fault::of(&event["response"]["error"]));
            }
            kind @ ("response.completed" | "response.incomplete") => {
                self.is_incomplete =
                    kind == "response.incomplete" || event["response"]["status"] == "incomplete";
                self.response = event["response"].take();
                return Ok(true);
            }
            "response.failed" => return Err(Fault::of(&event["response"]["error"])),
            kind if kind == "error" || (kind.is_empty() && !event["error"].is_null()) => {
                return Err(Fault::of(&event));
            }
            _ => {}
        }
        Ok(false)
    }

    fn finish(&mut self) -> Response {
        let Self { done, response, is_incomplete } = std::mem::take(self);
        // The last event may hold no items, or reasoning without its content.
        let fullest = |item: &Value| {
            let is_it = |other: &&Value| {
                is_whole(other) && other["id"] == item["id"] && item["id"].is_string()
            };
            done.iter().find(is_it).unwrap_or(item).clone()
        };
        let items = unless_empty(list(&response["output"]).iter().map(fullest)).unwrap_or(done);
        let is_refused =
            items.iter().flat_map(|it| list(&it["content"])).any(|it| it["type"] == "refusal");
        let is_cut = items.iter().any(|it| {
            it["type"] == "function_call"
                && matches!(text(&it["status"]), "in_progress" | "incomplete")
        });
        let stop = match response["incomplete_details"]["reason"].as_str() {
            _ if is_refused => Response::REFUSED,
            Some(reason) if is_incomplete => reason,
            _ if is_incomplete || is_cut => "incomplete",
            _ => Response::COMPLETE,
        };
        let usage = &response["usage"];
        Response {
            id: text(&response["id"]).to_owned(),
            stop: stop.to_owned(),
            output: items.into_iter().filter_map(item).collect(),
            usage: Usage {
                input_tokens: count(&usage["input_tokens"]),
                cached_input_tokens: count(&usage["input_tokens_details"]["cached_tokens"]),
                cache_write_input_tokens: count(
                    &usage["input_tokens_details"]["cache_write_tokens"],
                ),
                output_tokens: count(&usage["output_tokens"]),
                reasoning_tokens: count(&usage["output_tokens_details"]["reasoning_tokens"]),
                raw: usage.clone(),
            },
            ..Response::default()
        }
    }
}
