//! Chat Completions, as many servers speak it.

use helve_core::json::word;
use serde_json::{Value, json};

use super::{
    Ask, Protocol, Reader, as_aside, caption, count, list, offer, plain, said, spelled, spoken,
    text, unless_empty, withdraw,
};
use crate::{Fault, Image, Input, Item, Message, Part, Response, Tool, Usage};

/// Where servers put reasoning. It goes back under the name that it came by.
const THOUGHTS: [&str; 2] = ["reasoning_content", "reasoning"];

pub(crate) struct Chat;

fn shown(image: &Image) -> Value {
    json!({ "type": "image_url", "image_url": { "url": image.url() } })
}

/// A result mostly takes only text, and some templates want the roles to take turns, so all else is one message.
fn user(ask: &Ask<'_>, inputs: &[Input], all: &mut Vec<Value>) {
    let mut parts = Vec::new();
    for input in inputs {
        match input {
            Input::Text(text) => parts.push(said(text)),
            Input::Developer(text) => parts.push(said(&as_aside(text))),
            Input::Image(image) => parts.push(ask.picture(image, shown, said)),
            Input::Result(result) if ask.settings.provider.habits.shows_results => {
                let content = ask.parts(result, shown, said);
                all.push(
                    json!({ "role": "tool", "tool_call_id": result.call_id, "content": content }),
                );
            }
            Input::Result(result) => {
                all.push(json!({ "role": "tool", "tool_call_id": result.call_id, "content": result.text }));
                parts.extend(
                    result
                        .images
                        .iter()
                        .flat_map(|it| [said(&caption(result)), ask.picture(it, shown, said)]),
                );
            }
        }
    }
    let texts: Option<Vec<_>> = parts.iter().map(|part| part["text"].as_str()).collect();
    let content = texts.map(|texts| texts.join("\n\n").into());
    all.extend(
        (!parts.is_empty())
            .then(|| json!({ "role": "user", "content": content.unwrap_or(Value::Array(parts)) })),
    );
}

fn assistant(ask: &Ask<'_>, response: &Response) -> Value {
    let (mut message, mut calls) =
        (json!({ "role": "assistant", "content": response.text() }), Vec::new());
    for Item { part, signature, .. } in &response.output {
        match part {
            Part::ToolCall { call_id, name, arguments } => {
                let call = json!({ "id": call_id, "type": "function", "function": { "name": plain(name), "arguments": spelled(arguments) } });
                offer(
                    calls.push_mut(call),
                    "extra_content",
                    (ask.owns(response) && signature.is_object()).then(|| signature.clone()),
                );
            }
            Part::Reasoning { raw, .. } if ask.surely_owns(response) => {
                raw.as_object()
                    .into_iter()
                    .flatten()
                    .for_each(|(key, it)| message[key] = it.clone());
            }
            _ => {}
        }
    }
    offer(&mut message, "tool_calls", unless_empty(calls));
    message
}

impl Protocol for Chat {
    fn path(&self, base: &str, _: &str) -> String {
        format!("{base}/chat/completions")
    }

    fn body(&self, ask: &Ask<'_>) -> Value {
        let mut all = vec![json!({ "role": "system", "content": ask.prompt.system })];
        for message in ask.prompt.messages {
            match message {
                Message::User(inputs) => user(ask, inputs, &mut all),
                Message::Assistant(response) => all.push(assistant(ask, response)),
            }
        }
        // A server that wants reasoning back wants the key even where there was none.
        if all.iter().any(|message| message.get(THOUGHTS[0]).is_some()) {
            let bare = all
                .iter_mut()
                .filter(|it| it["role"] == "assistant" && it.get(THOUGHTS[0]).is_none());
            bare.for_each(|message| message[THOUGHTS[0]] = "".into());
        }
        let tool = |Tool { name, description, parameters }: &Tool| json!({ "type": "function", "function": { "name": name, "description": description, "parameters": parameters } });
        let mut body = json!({ "model": ask.settings.model, "stream": true, "stream_options": { "include_usage": true } });
        offer(&mut body, "reasoning_effort", ask.effort.map(spoken));
        offer(&mut body, "parallel_tool_calls", ask.is_serial().then_some(false));
        offer(
            &mut body,
            if ask.concessions.renames_limit { "max_completion_tokens" } else { "max_tokens" },
            ask.settings.max_output_tokens,
        );
        offer(&mut body, "tools", ask.tools(tool));
        body["messages"] = all.into();
        body
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::<Chunks>::default()
    }

    fn as_event(&self, mut reply: Value) -> Option<Value> {
        let choice = reply.pointer_mut("/choices/0")?;
        let mut message = withdraw(choice, "message")?;
        let calls = message.get_mut("tool_calls").and_then(Value::as_array_mut);
        for (index, call) in
            calls.into_iter().flatten().filter_map(Value::as_object_mut).enumerate()
        {
            call.insert("index".to_owned(), index.into());
        }
        choice["delta"] = message;
        Some(reply)
    }
}

#[derive(Default)]
struct Call {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
    extra: Value,
}

#[derive(Default)]
struct Chunks {
    id: String,
    text: String,
    thoughts: [Option<String>; 2],
    details: Vec<Value>,
    calls: Vec<Call>,
    is_refused: bool,
    finish_reason: String,
    usage: Value,
}

impl Chunks {
    /// The pieces of one detail are signed as a whole.
    fn add_to_details(&mut self, piece: &Value) {
        let is_it = |last: &&mut Value| {
            last.is_object()
                && ["type", "index"].iter().all(|key| last[key] == piece[key])
                && piece.get("data").is_none()
        };
        let Some(last) = self.details.last_mut().filter(is_it) else {
            return self.details.push(piece.clone());
        };
        for (key, value) in
            piece.as_object().into_iter().flatten().filter(|(_, it)| !it.is_null() && *it != "")
        {
            match (key.as_str(), &mut last[key]) {
                ("text" | "summary", Value::String(so_far)) => *so_far += text(value),
                (_, kept) => *kept = value.clone(),
            }
        }
    }

    /// Some servers give every call the index 0, or none, so a new id starts a new call too, as does a name after whole arguments.
    fn add_to_call(&mut self, piece: &Value) {
        let (index, id) = (piece["index"].as_u64(), text(&piece["id"]));
        let is_it = |call: &Call| {
            let is_next = id.is_empty()
                && piece["function"]["name"].as_str().is_some_and(|it| !it.is_empty())
                && call.arguments.ends_with('}')
                && call.arguments.parse::<Value>().is_ok();
            call.index == index
                && !is_next
                && (id.is_empty() || call.id.is_empty() || call.id == id)
        };
        let call = match self.calls.iter().rposition(is_it) {
            Some(at) => &mut self.calls[at],
            None => self.calls.push_mut(Call { index, ..Call::default() }),
        };
        if call.id.is_empty() {
            id.clone_into(&mut call.id);
        }
        call.name += Some(text(&piece["function"]["name"]))
            .filter(|name| *name != call.name)
            .unwrap_or_default();
        call.arguments += &word(&piece["function"]["arguments"]);
        piece.get("extra_content").into_iter().for_each(|extra| call.extra = extra.clone());
    }
}

impl Reader for Chunks {
    fn read(&mut self, mut chunk: Value, say: &dyn Fn(&str)) -> Result<bool, Fault> {
        if !chunk["error"].is_null() {
            return Err(Fault::of(&chunk));
        }
        let choice = &chunk["choices"][0];
        let delta = &choice["delta"];
        let parts = list(&delta["content"]).iter().map(|part| text(&part["text"]));
        for piece in parts.chain([text(&delta["content"]), text(&delta["refusal"])]) {
            say(piece);
            self.text += piece;
        }
        self.is_refused |= !text(&delta["refusal"]).is_empty();
        for (thought, key) in self.thoughts.iter_mut().zip(THOUGHTS) {
            delta[key]
                .as_str()
                .into_iter()
                .for_each(|piece| *thought.get_or_insert_default() += piece);
        }
        list(&delta["reasoning_details"]).iter().for_each(|piece| self.add_to_details(piece));
        list(&delta["tool_calls"]).iter().for_each(|piece| self.add_to_call(piece));
        for (kept, given) in
            [(&mut self.id, &chunk["id"]), (&mut self.finish_reason, &choice["finish_reason"])]
        {
            *kept += if kept.is_empty() { text(given) } else { "" };
        }
        match self.finish_reason.as_str() {
            "error" => return Err(Fault::of(choice)),
            reason @ ("abort" | "insufficient_system_resource" | "network_error") => {
                return Err(Fault::passing(reason, "the server gave up on the response"));
            }
            _ => {}
        }
        if chunk["usage"].is_object() {
            self.usage = chunk["usage"].take();
        }
        Ok(false)
    }

    fn is_ended_by_done(&self) -> bool {
        true
    }

    fn has_stopped(&self) -> bool {
        !self.finish_reason.is_empty()
    }

    fn finish(&mut self) -> Response {
        let Self { id, text, thoughts, details, calls, is_refused, finish_reason, usage } =
            std::mem::take(self);
        let stop = match finish_reason.as_str() {
            _ if is_refused => Response::REFUSED,
            "length" | "max_tokens" | "model_length" => Response::TRUNCATED,
            reason @ ("content_filter" | "sensitive") => reason,
            _ => Response::COMPLETE,
        };
        let given = THOUGHTS
            .into_iter()
            .zip(&thoughts)
            .filter_map(|(key, thought)| Some((key, thought.as_ref()?)));
        let mut raw: Value = given.clone().map(|(key, thought)| (key, thought.as_str())).collect();
        offer(&mut raw, "reasoning_details", unless_empty(details));
        let thought = (raw != json!({}))
            .then(|| Part::thought(given.map(|it| &**it.1).next().unwrap_or_default(), raw));
        let call = |Call { id, name, arguments, extra, .. }| Item {
            signature: extra,
            ..Part::ToolCall { call_id: id, name, arguments }.into()
        };
        Response {
            id,
            stop: stop.to_owned(),
            output: thought
                .into_iter()
                .chain([Part::text(text)])
                .map(Item::from)
                .chain(calls.into_iter().map(call))
                .collect(),
            usage: Usage {
                input_tokens: count(&usage["prompt_tokens"]),
                cached_input_tokens: count(&usage["prompt_tokens_details"]["cached_tokens"]),
                cache_write_input_tokens: count(
                    &usage["prompt_tokens_details"]["cache_write_tokens"],
                ),
                output_tokens: count(&usage["completion_tokens"]),
                reasoning_tokens: count(&usage["completion_tokens_details"]["reasoning_tokens"]),
                raw: usage,
            },
            ..Response::default()
        }
    }
}
