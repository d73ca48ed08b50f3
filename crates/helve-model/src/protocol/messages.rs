//! Anthropic's Messages API.

use std::collections::BTreeMap;

use helve_core::Result;
use helve_exec::web::Request;
use serde_json::{Value, json};

use super::{Ask, Protocol, Reader, as_aside, bear, count, offer, plain, said, text};
use crate::conversation::repaired;
use crate::{Credential, Effort, Fault, Image, Input, Item, Message, Part, Response, Tool, Usage};

const VERSION: &str = "2026-10-21";

/// A request must state a limit, and every current model takes this one.
const MAX_TOKENS: u64 = 32_000;

/// How the names start of the models that think within a budget, and know of no effort.
const BUDGETED: [&str; 7] = [
    "claude-3",
    "claude-haiku-4",
    "claude-opus-4-1",
    "claude-opus-4-2025",
    "claude-opus-4-5",
    "claude-sonnet-4-2025",
    "claude-sonnet-4-5",
];

pub(crate) struct Messages;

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
            block["content"] = ask.parts(result, shown, said);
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

/// The tokens of thought that an effort stands for.
fn budget(effort: Effort) -> u64 {
    match effort {
        Effort::Off | Effort::Minimal => 1024,
        Effort::Low => 2048,
        Effort::Medium => 8192,
        _ => 16_000,
    }
}

impl Protocol for Messages {
    fn path(&self, base: &str, _: &str) -> String {
        format!("{}/v1/messages", base.strip_suffix("/v1").unwrap_or(base))
    }

    fn address(&self, request: &mut Request, ask: &Ask<'_>, credential: &Credential) -> Result<()> {
        match (&credential.secret, credential.is_oauth) {
            (Some(key), false) => request.set_header("x-api-key", key)?,
            _ => bear(request, credential)?,
        }
        let betas = [
            credential.is_oauth.then_some("oauth-2025-04-20"),
            ask.native().and_then(|it| it.beta),
        ];
        let betas: Vec<_> = betas.into_iter().flatten().collect();
        if !betas.is_empty() {
            request.set_header("anthropic-beta", &betas.join(","))?;
        }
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
        match ask.effort {
            None => {}
            Some(Effort::Off) => body["thinking"] = json!({ "type": "disabled" }),
            Some(effort) if BUDGETED.iter().any(|it| ask.settings.model.starts_with(it)) => {
                let budget =
                    Some(budget(effort).min(most / 2)).filter(|it| *it >= budget(Effort::Minimal));
                offer(
                    &mut body,
                    "thinking",
                    budget.map(|it| json!({ "type": "enabled", "budget_tokens": it })),
                );
            }
            Some(effort) => {
                body["thinking"] = json!({ "type": "adaptive", "display": "summarized" });
                body["output_config"] = json!({ "effort": effort.max(Effort::Low) });
            }
        }
        offer(&mut body, "tools", ask.tools(tool));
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
