//! Google's Interactions API, with nothing stored on the server.

use std::collections::{BTreeMap, HashSet};

use helve_core::Result;
use helve_exec::web::Request;
use serde_json::{Value, json};

use super::{Ask, Protocol, Reader, as_aside, count, list, offer, plain, said, text, withdraw};
use crate::conversation::repaired;
use crate::{Credential, Fault, Image, Input, Item, Message, Part, Response, Tool, Usage};

pub(crate) struct Interactions;

fn shown(image: &Image) -> Value {
    json!({ "type": "image", "mime_type": image.mime, "data": image.data })
}

/// The service refuses a call without the signed thought that led to it, so a call that another
/// model made is told in words, and so is its result. `told` holds the ids of those.
fn model<'a>(ask: &Ask<'_>, response: &'a Response, told: &mut HashSet<&'a str>) -> Vec<Value> {
    let is_own = ask.surely_owns(response);
    let output = |text: &str| json!({ "type": "model_output", "content": [said(text)] });
    let step = |item: &'a Item| match &item.part {
        Part::Message { text, .. } => (!text.is_empty()).then(|| output(text)),
        Part::Reasoning { raw, .. } => (is_own && raw["type"] == "thought").then(|| raw.clone()),
        Part::ToolCall { call_id, name, arguments } if is_own => Some(
            json!({ "type": "function_call", "id": call_id, "name": plain(name), "arguments": repaired(arguments) }),
        ),
        Part::ToolCall { call_id, name, arguments } => {
            told.insert(call_id);
            Some(output(&format!("(I called {name} with {arguments}.)")))
        }
    };
    response.output.iter().filter_map(step).collect()
}

/// The service wants the page's address in the result of each built-in function. A call that was
/// refused before it ran has none, and gets the last that was seen.
fn located(text: &str, url: &mut Value) -> String {
    match text.parse::<Value>().ok().and_then(|mut it| withdraw(&mut it, "url")) {
        Some(own) => *url = own,
        None => return json!({ "url": url, "error": text }).to_string(),
    }
    text.to_owned()
}

fn user(ask: &Ask<'_>, inputs: &[Input], told: &HashSet<&str>, url: &mut Value) -> Vec<Value> {
    let (mut steps, mut rest) = (Vec::new(), Vec::new());
    for input in inputs {
        match input {
            Input::Text(text) => rest.push(said(text)),
            Input::Developer(text) => rest.push(said(&as_aside(text))),
            Input::Image(image) => rest.push(ask.picture(image, shown, said)),
            Input::Result(result) => {
                let images = result.images.iter().map(|it| ask.picture(it, shown, said));
                if told.contains(&*result.call_id) {
                    rest.push(said(&format!("<tool_result>\n{}\n</tool_result>", result.text)));
                    rest.extend(images);
                    continue;
                }
                let step = json!({ "type": "function_result", "call_id": result.call_id, "name": plain(&result.name) });
                let step = steps.push_mut(step);
                let is_built_in = ask.native().is_some_and(|it| it.covers.contains(&result.name));
                let text =
                    if is_built_in { located(&result.text, url) } else { result.text.clone() };
                step["result"] = [said(&text)].into_iter().chain(images).collect();
                offer(step, "is_error", result.is_error.then_some(true));
            }
        }
    }
    if !rest.is_empty() {
        steps.push_mut(json!({ "type": "user_input" }))["content"] = rest.into();
    }
    steps
}

impl Protocol for Interactions {
    fn path(&self, base: &str, _: &str) -> String {
        let base = ["/v1beta", "/v1"].iter().find_map(|it| base.strip_suffix(it)).unwrap_or(base);
        format!("{base}/v1beta/interactions")
    }

    fn address(&self, request: &mut Request, _: &Ask<'_>, credential: &Credential) -> Result<()> {
        credential.secret.iter().try_for_each(|key| request.set_header("x-goog-api-key", key))
    }

    fn body(&self, ask: &Ask<'_>) -> Value {
        let (mut steps, mut told, mut url) = (Vec::new(), HashSet::new(), json!("about:blank"));
        for message in ask.prompt.messages {
            steps.extend(match message {
                Message::User(inputs) => user(ask, inputs, &told, &mut url),
                Message::Assistant(response) => model(ask, response, &mut told),
            });
        }
        let mut config = json!({});
        offer(&mut config, "thinking_level", ask.effort.map(|it| it.as_str()));
        offer(&mut config, "thinking_summaries", ask.effort.map(|_| "auto"));
        offer(&mut config, "max_output_tokens", ask.settings.max_output_tokens);
        let tool = |Tool { name, description, parameters }: &Tool| json!({ "type": "function", "name": name, "description": description, "parameters": parameters });
        let mut body = json!({ "model": ask.settings.model, "stream": true, "store": false, "system_instruction": ask.prompt.system, "generation_config": config });
        offer(&mut body, "tools", ask.tools(tool));
        body["input"] = steps.into();
        body
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::<Events>::default()
    }

    fn as_event(&self, reply: Value) -> Option<Value> {
        (reply["steps"].is_array() || reply["status"].is_string())
            .then(|| json!({ "event_type": "interaction.completed", "interaction": reply }))
    }
}

/// A step, and the pieces that have come for it since it started.
struct Step {
    start: Value,
    /// Its text, its arguments or its summary.
    more: String,
}

#[derive(Default)]
struct Events {
    steps: BTreeMap<u64, Step>,
    interaction: Value,
}

fn words(content: &Value) -> String {
    list(content).iter().map(|part| text(&part["text"])).collect()
}

impl Step {
    fn into_item(self) -> Option<Item> {
        let Self { start, more } = self;
        let part = match text(&start["type"]) {
            "model_output" => Part::text(words(&start["content"]) + &more),
            "function_call" => Part::ToolCall {
                call_id: text(&start["id"]).to_owned(),
                name: text(&start["name"]).to_owned(),
                arguments: if more.is_empty() {
                    helve_core::json::word(&start["arguments"]).into()
                } else {
                    more
                },
            },
            "thought" => {
                let (summary, mut raw) =
                    (words(&start["summary"]) + &more, json!({ "type": "thought" }));
                offer(&mut raw, "signature", start["signature"].as_str());
                offer(&mut raw, "summary", (!summary.is_empty()).then(|| [said(&summary)]));
                Part::thought(&summary, raw)
            }
            _ => return None,
        };
        Some(part.into())
    }
}

impl Reader for Events {
    fn read(&mut self, mut event: Value, say: &dyn Fn(&str)) -> Result<bool, Fault> {
        let at = count(&event["index"]);
        match text(&event["event_type"]) {
            "step.start" if event["step"].is_object() => {
                say(&words(&event["step"]["content"]));
                self.steps.insert(at, Step { start: event["step"].take(), more: String::new() });
            }
            "step.delta" => {
                let (delta, Some(step)) = (&event["delta"], self.steps.get_mut(&at)) else {
                    return Ok(false);
                };
                say(text(&delta["text"]));
                offer(&mut step.start, "signature", delta["signature"].as_str());
                step.more.extend(
                    [&delta["text"], &delta["arguments"], &delta["content"]["text"]].map(text),
                );
            }
            "interaction.completed" => {
                self.interaction = event["interaction"].take();
                return match (text(&self.interaction["status"]), self.interaction["errors"].get(0))
                {
                    ("failed" | "cancelled", Some(error)) => Err(Fault::of(error)),
                    (status @ ("failed" | "cancelled"), None) => {
                        Err(Fault::passing(status, "the service gave up on the response"))
                    }
                    _ => Ok(true),
                };
            }
            _ if !event["error"].is_null() => return Err(Fault::of(&event)),
            _ => {}
        }
        Ok(false)
    }

    fn finish(&mut self) -> Response {
        let Self { mut steps, interaction } = std::mem::take(self);
        if steps.is_empty() {
            let whole = |start: &Value| Step { start: start.clone(), more: String::new() };
            steps = (0..).zip(list(&interaction["steps"]).iter().map(whole)).collect();
        }
        let stop = match text(&interaction["status"]) {
            "" | "completed" | "requires_action" => Response::COMPLETE,
            "incomplete" => Response::TRUNCATED,
            other => other,
        };
        let usage = &interaction["usage"];
        let thoughts = count(&usage["total_thought_tokens"]);
        Response {
            id: text(&interaction["id"]).to_owned(),
            stop: stop.to_owned(),
            output: steps.into_values().filter_map(Step::into_item).collect(),
            usage: Usage {
                input_tokens: count(&usage["total_input_tokens"]),
                cached_input_tokens: count(&usage["total_cached_tokens"]),
                cache_write_input_tokens: 0,
                output_tokens: count(&usage["total_output_tokens"]).saturating_add(thoughts),
                reasoning_tokens: thoughts,
                raw: usage.clone(),
            },
            ..Response::default()
        }
    }
}
