//! Anthropic's Messages API.

use std::collections::BTreeMap;

use helve_core::Result;
use helve_exec::web::Request;
use serde_json::{Value, json};

use super::{Ask, Protocol, Reader, as_aside, count, offer, plain, text, unless_empty};
use crate::conversation::repaired;
use crate::{Credential, Fault, Image, Input, Item, Message, Part, Response, Tool, Usage};

const VERSION: &str = "2026-10-21";

/// A request must state a limit, and every current model takes this one.
const MAX_TOKENS: u64 = 32_000;

pub(crate) struct Messages;

fn said(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

fn shown(image: &Image) -> Value {
    json!({ "type": "image", "source": { "type": "base64", "media_type": image.mime, "data": image.data } })
}

fn input(ask: &Ask<'_>, input: &Input) -> Value {
    match input {
        Input::Text(text) => said(text),
        Input::Developer(text) => said(&as_aside(text)),
        Input::Image(image) => ask.picture(image, shown, said),
        Input::Result(result) => {
            let mut block = json!({ "type": "tool_result", "tool_use_id": plain(&result.call_id) });
            let images = result.images.iter().map(|image| ask.picture(image, shown, said));
            block["content"] = [said(&result.text)].into_iter().chain(images).collect();
            offer(&mut block, "is_error", result.is_error.then_some(true));
            block
        }
    }
}

fn output(ask: &Ask<'_>, response: &Response, item: &Item) -> Option<Value> {
    match &item.part {
        Part::Message { text, .. } => (!text.trim().is_empty()).then(|| said(text)),
        Part::ToolCall { call_id, name, arguments } => Some(
            json!({ "type": "tool_use", "id": plain(call_id), "name": plain(name), "input": repaired(arguments) }),
        ),
        Part::Reasoning { raw, .. } => {
            let is_signed =
                raw["type"] == "redacted_thinking" || !text(&raw["signature"]).is_empty();
            (is_signed && ask.owns(response)).then(|| raw.clone())
        }
    }
}

impl Protocol for Messages {
    fn path(&self, base: &str, _: &str) -> String {
        format!("{}/v1/messages", base.strip_suffix("/v1").unwrap_or(base))
    }

    fn address(&self, request: &mut Request, _: &Ask<'_>, credential: &Credential) -> Result<()> {
        credential.secret.iter().try_for_each(|key| request.set_header("x-api-key", key))?;
        request.set_header("anthropic-version", VERSION)
    }

    fn body(&self, ask: &Ask<'_>) -> Value {
        let message = |message: &Message| -> Value {
            let (role, content): (_, Value) = match message {
                Message::User(inputs) => ("user", inputs.iter().map(|it| input(ask, it)).collect()),
                Message::Assistant(it) => (
                    "assistant",
                    it.output.iter().filter_map(|item| output(ask, it, item)).collect(),
                ),
            };
            [("role", role.into()), ("content", content)].into_iter().collect()
        };
        let mut all: Vec<_> = ask.prompt.messages.iter().map(message).collect();
        // The cache is written at this request's end, and read at the end of the one before.
        let ends = all
            .iter_mut()
            .rev()
            .step_by(2)
            .take(2)
            .filter_map(|it| it["content"].as_array_mut()?.last_mut());
        ends.for_each(|block| block["cache_control"] = json!({ "type": "ephemeral" }));
        let tool = |Tool { name, description, parameters }: &Tool| json!({ "name": name, "description": description, "input_schema": parameters });
        let most = ask.settings.max_output_tokens.unwrap_or(MAX_TOKENS);
        let mut body = json!({ "model": ask.settings.model, "stream": true, "max_tokens": most, "system": ask.prompt.system });
        if let Some(effort) = ask.effort {
            body["thinking"] = json!({ "type": "adaptive", "display": "summarized" });
            body["output_config"] = json!({ "effort": effort });
        }
        offer(&mut body, "tools", unless_empty(ask.prompt.tools.iter().map(tool)));
        body["messages"] = all.into();
        body
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::<Events>::default()
    }
}

#[derive(Default)]
struct Events {
    id: String,
    /// By their place. A call's arguments gather under `partial_json`.
    blocks: BTreeMap<u64, Value>,
    stop_reason: String,
    usage: helve_core::Object,
}

fn item(block: Value) -> Option<Item> {
    let part = match text(&block["type"]) {
        "text" => Part::text(text(&block["text"])),
        "tool_use" => {
            let whole = || block.get("input").map_or("{}".to_owned(), Value::to_string);
            let arguments = Some(text(&block["partial_json"]))
                .filter(|it| !it.is_empty())
                .map_or_else(whole, str::to_owned);
            Part::ToolCall {
                call_id: text(&block["id"]).to_owned(),
                name: text(&block["name"]).to_owned(),
                arguments,
            }
        }
        "thinking" | "redacted_thinking" => Part::thought(text(&block["thinking"]), block.clone()),
        _ => return None,
    };
    Some(part.into())
}

impl Events {
    fn note_usage(&mut self, usage: &Value) {
        let given = usage.as_object().into_iter().flatten().filter(|(_, it)| !it.is_null());
        self.usage.extend(given.map(|(key, it)| (key.clone(), it.clone())));
    }
}

impl Reader for Events {
    fn read(&mut self, mut event: Value, say: &dyn Fn(&str)) -> Result<bool, Fault> {
        let at = count(&event["index"]);
        match text(&event["type"]) {
            "message_start" => {
                text(&event["message"]["id"]).clone_into(&mut self.id);
                self.note_usage(&event["message"]["usage"]);
            }
            "content_block_start" if event["content_block"].is_object() => {
                say(text(&event["content_block"]["text"]));
                self.blocks.insert(at, event["content_block"].take());
            }
            "content_block_delta" => {
                let (delta, Some(block)) = (&event["delta"], self.blocks.get_mut(&at)) else {
                    return Ok(false);
                };
                say(text(&delta["text"]));
                for key in ["text", "partial_json", "thinking", "signature"]
                    .into_iter()
                    .filter(|key| delta[key].is_string())
                {
                    match &mut block[key] {
                        Value::String(so_far) => *so_far += text(&delta[key]),
                        absent => *absent = delta[key].clone(),
                    }
                }
            }
            "message_delta" => {
                event["delta"]["stop_reason"]
                    .as_str()
                    .into_iter()
                    .for_each(|it| it.clone_into(&mut self.stop_reason));
                self.note_usage(&event["usage"]);
                if self.stop_reason == "model_context_window_exceeded" {
                    return Err(Fault::of(
                        &json!({ "code": self.stop_reason, "message": "the context filled up during the response" }),
                    ));
                }
            }
            "message_stop" => return Ok(true),
            kind if kind == "error" || (kind.is_empty() && !event["error"].is_null()) => {
                return Err(Fault::of(&event));
            }
            _ => {}
        }
        Ok(false)
    }

    fn finish(&mut self) -> Response {
        let Self { id, blocks, stop_reason, usage } = std::mem::take(self);
        let stop = match stop_reason.as_str() {
            "" | "end_turn" | "tool_use" | "stop_sequence" => Response::COMPLETE,
            "max_tokens" => Response::TRUNCATED,
            other => other,
        };
        let usage = Value::Object(usage);
        let (read, written) = (
            count(&usage["cache_read_input_tokens"]),
            count(&usage["cache_creation_input_tokens"]),
        );
        Response {
            id,
            stop: stop.to_owned(),
            output: blocks.into_values().filter_map(item).collect(),
            usage: Usage {
                input_tokens: count(&usage["input_tokens"])
                    .saturating_add(read)
                    .saturating_add(written),
                cached_input_tokens: read,
                cache_write_input_tokens: written,
                output_tokens: count(&usage["output_tokens"]),
                reasoning_tokens: count(&usage["output_tokens_details"]["thinking_tokens"]),
                raw: usage,
            },
            ..Response::default()
        }
    }
}
