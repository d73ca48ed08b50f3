//! The four protocols from the server's side. Each response costs 100 tokens in, 40 of them
//! cached, and 10 out. One that calls a tool starts with a thought, signed with the response's id.

use serde_json::{Value, json};

use super::model::{KEY, Say};
use crate::server::Request;

pub(crate) enum Entry {
    Text(String),
    Image(String),
    Said,
    Thought(String),
    Call(String),
    Result(String, String),
}

pub(crate) type Read = Result<Vec<Entry>, String>;

#[derive(Clone, Copy)]
pub(crate) struct Protocol {
    pub(crate) read: fn(&Request, &Value, &mut Vec<String>) -> Read,
    pub(crate) write: fn(&str, &[Say]) -> Vec<Value>,
}

pub(crate) fn protocol(provider: &str) -> Protocol {
    match provider {
        "chat" => Protocol { read: read_chat, write: write_chat },
        "anthropic" => Protocol { read: read_messages, write: write_messages },
        "gemini" => Protocol { read: read_gemini, write: write_gemini },
        _ => Protocol { read: read_responses, write: write_responses },
    }
}

macro_rules! require {
    ($condition:expr) => {
        if !$condition {
            return Err(format!("it is not so that {}", stringify!($condition)));
        }
    };
}
pub(crate) use require;

pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn word(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub(crate) fn has_only(object: &Value, keys: &str) -> bool {
    object.as_object().unwrap().keys().all(|key| keys.split(' ').any(|known| known == key))
}

pub(crate) fn is_object(arguments: &Value) -> bool {
    word(arguments).parse::<Value>().is_ok_and(|it| it.is_object())
}

pub(crate) fn data_of(url: &Value) -> Entry {
    Entry::Image(word(url).split_once(";base64,").unwrap().1.to_owned())
}

pub(crate) fn halves(text: &str) -> [&str; 2] {
    text.split_at(text.floor_char_boundary(text.len() / 2)).into()
}

fn has(says: &[Say], is: fn(&Say) -> bool) -> bool {
    says.iter().any(is)
}

fn calls(say: &Say) -> bool {
    matches!(say, Say::Call(..))
}

fn cuts(say: &Say) -> bool {
    matches!(say, Say::Cut)
}

fn read_responses(request: &Request, body: &Value, tools: &mut Vec<String>) -> Read {
    require!(request.target == "/v1/responses" && body["stream"] == true && body["store"] == false);
    require!(request.header("authorization").is_none_or(|it| it.starts_with("Bearer ")));
    require!(has_only(
        body,
        "model instructions input tools stream store include reasoning max_output_tokens prompt_cache_key cache_control"
    ));
    for tool in list(&body["tools"]) {
        require!(
            tool["type"] == "function"
                && tool["parameters"]["type"] == "object"
                && tool["strict"] == false
        );
        tools.push(word(&tool["name"]));
    }
    let part = |part: &Value| {
        if part["type"] == "input_image" {
            data_of(&part["image_url"])
        } else {
            Entry::Text(word(&part["text"]))
        }
    };
    let mut all = Vec::new();
    for item in list(&body["input"]) {
        match (item["type"].as_str(), &item["output"]) {
            (Some("message"), _) if item["role"] == "assistant" => {
                require!(
                    item["content"].is_string() != item["id"].is_string()
                        && item.get("phase").is_none()
                );
                all.push(Entry::Said);
            }
            (Some("message"), _) => all.extend(list(&item["content"]).iter().map(part)),
            (Some("reasoning"), _) => {
                require!(
                    item["summary"][0]["text"] == "Hmm" && item["encrypted_content"] == item["id"]
                );
                all.push(Entry::Thought(word(&item["id"])));
            }
            (Some("function_call"), _) => {
                require!(is_object(&item["arguments"]));
                all.push(Entry::Call(word(&item["call_id"])));
            }
            (Some("function_call_output"), Value::Array(parts)) => {
                all.push(Entry::Result(word(&item["call_id"]), word(&parts[0]["text"])));
                all.extend(parts[1..].iter().map(part));
            }
            (Some("function_call_output"), output) => {
                all.push(Entry::Result(word(&item["call_id"]), word(output)))
            }
            _ => return Err(format!("{item} is no item")),
        }
    }
    Ok(all)
}

fn write_responses(id: &str, says: &[Say]) -> Vec<Value> {
    let mut all = vec![json!({ "type": "response.created", "response": { "id": id } })];
    let done = |item| json!({ "type": "response.output_item.done", "item": item });
    if has(says, calls) {
        all.push(json!({ "type": "response.output_item.added", "item": { "type": "reasoning", "id": id, "encrypted_content": "part" } }));
        all.push(done(json!({ "type": "reasoning", "id": id, "summary": [{ "type": "summary_text", "text": "Hmm" }], "encrypted_content": id })));
    }
    for (at, say) in says.iter().enumerate() {
        match say {
            Say::Text(text) => {
                all.extend(halves(text).map(|delta| json!({ "type": "response.output_text.delta", "delta": delta })));
                all.push(done(json!({ "type": "message", "id": format!("msg_{id}{at}"), "role": "assistant", "content": [{ "type": "output_text", "text": text }] })));
            }
            Say::Call(name, arguments) => all.push(done(json!({ "type": "function_call", "status": "completed", "call_id": format!("{id}{at}"), "name": name, "arguments": arguments }))),
            Say::Cut => all.push(done(json!({ "type": "web_search_call" }))),
        }
    }
    let usage = json!({ "input_tokens": 100, "input_tokens_details": { "cached_tokens": 40 }, "output_tokens": 10, "output_tokens_details": { "reasoning_tokens": 3 } });
    let (kind, details) = if has(says, cuts) {
        ("response.incomplete", json!({ "reason": "max_output_tokens" }))
    } else {
        ("response.completed", Value::Null)
    };
    all.push(json!({ "type": kind, "response": { "id": id, "output": [], "usage": usage, "incomplete_details": details } }));
    all
}

fn read_chat(request: &Request, body: &Value, tools: &mut Vec<String>) -> Read {
    require!(
        request.target == "/v1/chat/completions"
            && request.header("authorization") == Some(&format!("Bearer {KEY}"))
    );
    require!(
        has_only(body, "model messages tools stream stream_options reasoning_effort max_tokens")
            && body["stream_options"]["include_usage"] == true
    );
    tools.extend(list(&body["tools"]).iter().map(|tool| word(&tool["function"]["name"])));
    let mut all = Vec::new();
    for message in list(&body["messages"]) {
        match (message["role"].as_str(), &message["content"]) {
            (Some("system" | "user"), Value::String(text)) => all.push(Entry::Text(text.clone())),
            (Some("user"), Value::Array(parts)) => {
                all.extend(parts.iter().map(|it| {
                    it.get("image_url").map_or_else(
                        || Entry::Text(word(&it["text"])),
                        |image| data_of(&image["url"]),
                    )
                }));
            }
            (Some("tool"), Value::String(text)) => {
                all.push(Entry::Result(word(&message["tool_call_id"]), text.clone()))
            }
            (Some("assistant"), _) => {
                all.extend(
                    message
                        .get("reasoning_content")
                        .filter(|it| *it != "")
                        .map(|it| Entry::Thought(word(it))),
                );
                all.push(Entry::Said);
                for call in list(&message["tool_calls"]) {
                    require!(
                        call["type"] == "function" && is_object(&call["function"]["arguments"])
                    );
                    all.push(Entry::Call(word(&call["id"])));
                }
            }
            _ => return Err(format!("{message} is no message")),
        }
    }
    Ok(all)
}

fn write_chat(id: &str, says: &[Say]) -> Vec<Value> {
    let chunk = |delta| json!({ "id": id, "choices": [{ "index": 0, "delta": delta, "finish_reason": null }], "usage": null });
    let mut all =
        Vec::from_iter(has(says, calls).then(|| chunk(json!({ "reasoning_content": id }))));
    for (at, say) in says.iter().enumerate() {
        match say {
            Say::Text(text) => {
                all.extend(halves(text).map(|piece| chunk(json!({ "content": piece }))))
            }
            Say::Call(name, arguments) => {
                all.push(chunk(json!({ "tool_calls": [{ "index": at, "id": format!("{id}{at}"), "function": { "name": name } }] })));
                all.extend(halves(arguments).map(|piece| chunk(json!({ "tool_calls": [{ "index": at, "function": { "arguments": piece } }] }))));
            }
            Say::Cut => {}
        }
    }
    let usage = json!({ "prompt_tokens": 100, "prompt_tokens_details": { "cached_tokens": 40 }, "completion_tokens": 10 });
    all.push(json!({ "choices": [{ "delta": {}, "finish_reason": if has(says, cuts) { "length" } else { "stop" } }] }));
    all.extend([json!({ "choices": [], "usage": usage }), json!("[DONE]")]);
    all
}

fn read_messages(request: &Request, body: &Value, tools: &mut Vec<String>) -> Read {
    require!(
        request.target == "/v1/messages"
            && request.header("x-api-key") == Some(KEY)
            && request.header("anthropic-version").is_some()
    );
    require!(
        has_only(body, "model messages system tools stream max_tokens thinking output_config")
            && body["max_tokens"].is_u64()
    );
    require!(
        request.body.matches("\"cache_control\"").count() <= 4
            && list(&body["tools"]).iter().all(|it| it["input_schema"].is_object())
    );
    tools.extend(list(&body["tools"]).iter().map(|tool| word(&tool["name"])));
    let mut all = vec![Entry::Text(word(&body["system"]))];
    for (message, role) in list(&body["messages"]).iter().zip(["user", "assistant"].iter().cycle())
    {
        require!(message["role"] == *role && !list(&message["content"]).is_empty());
        for block in list(&message["content"]) {
            let image = |block: &Value| Entry::Image(word(&block["source"]["data"]));
            match (*role, word(&block["type"]).as_str()) {
                (_, "text") if word(&block["text"]).trim().is_empty() => {
                    return Err("a text is empty".to_owned());
                }
                ("user", "text") => all.push(Entry::Text(word(&block["text"]))),
                ("user", "image") => all.push(image(block)),
                ("user", "tool_result") => {
                    all.push(Entry::Result(
                        word(&block["tool_use_id"]),
                        word(&block["content"][0]["text"]),
                    ));
                    all.extend(list(&block["content"])[1..].iter().map(image));
                }
                ("assistant", "text") => all.push(Entry::Said),
                ("assistant", "thinking")
                    if block["thinking"] == "Hmm" && has_only(block, "type thinking signature") =>
                {
                    all.push(Entry::Thought(word(&block["signature"])))
                }
                ("assistant", "tool_use") if block["input"].is_object() => {
                    all.push(Entry::Call(word(&block["id"])))
                }
                _ => return Err(format!("{block} is no block")),
            }
        }
    }
    Ok(all)
}

fn write_messages(id: &str, says: &[Say]) -> Vec<Value> {
    let usage = json!({ "input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 1 });
    let mut all = vec![
        json!({ "type": "message_start", "message": { "id": id, "usage": usage } }),
        json!({ "type": "ping" }),
    ];
    let mut block = |index: usize, start: Value, deltas: [Value; 2]| {
        all.push(json!({ "type": "content_block_start", "index": index, "content_block": start }));
        all.extend(
            deltas.map(
                |delta| json!({ "type": "content_block_delta", "index": index, "delta": delta }),
            ),
        );
        all.push(json!({ "type": "content_block_stop", "index": index }));
    };
    if has(says, calls) {
        let deltas = [
            json!({ "type": "thinking_delta", "thinking": "Hmm" }),
            json!({ "type": "signature_delta", "signature": id }),
        ];
        block(0, json!({ "type": "thinking", "thinking": "" }), deltas);
    }
    for (at, say) in (1..).zip(says) {
        match say {
            Say::Text(text) => block(
                at,
                json!({ "type": "text", "text": "" }),
                halves(text).map(|it| json!({ "type": "text_delta", "text": it })),
            ),
            Say::Call(name, arguments) => {
                let deltas = halves(arguments)
                    .map(|it| json!({ "type": "input_json_delta", "partial_json": it }));
                block(
                    at,
                    json!({ "type": "tool_use", "id": format!("{id}{at}"), "name": name, "input": {} }),
                    deltas,
                );
            }
            Say::Cut => {}
        }
    }
    let reason = if has(says, cuts) { "max_tokens" } else { "end_turn" };
    all.push(json!({ "type": "message_delta", "delta": { "stop_reason": reason }, "usage": { "output_tokens": 10, "input_tokens": null } }));
    all.push(json!({ "type": "message_stop" }));
    all
}

fn read_gemini(request: &Request, body: &Value, tools: &mut Vec<String>) -> Read {
    require!(
        request.target == "/v1beta/models/m:streamGenerateContent?alt=sse"
            && request.header("x-goog-api-key") == Some(KEY)
    );
    require!(has_only(body, "contents systemInstruction tools generationConfig"));
    tools.extend(
        list(&body["tools"][0]["functionDeclarations"]).iter().map(|tool| word(&tool["name"])),
    );
    let mut all = vec![Entry::Text(word(&body["systemInstruction"]["parts"][0]["text"]))];
    for content in list(&body["contents"]) {
        let results = list(&content["parts"])
            .iter()
            .filter(|it| it.get("functionResponse").is_some())
            .count();
        require!(
            !list(&content["parts"]).is_empty()
                && [0, list(&content["parts"]).len()].contains(&results)
        );
        let first_call =
            list(&content["parts"]).iter().find(|part| part.get("functionCall").is_some());
        require!(first_call.is_none_or(|part| part["thoughtSignature"].is_string()));
        for part in list(&content["parts"]) {
            let signature = part["thoughtSignature"]
                .as_str()
                .filter(|it| *it != "skip_thought_signature_validator");
            all.extend(signature.map(|it| Entry::Thought(it.to_owned())));
            all.push(
                match (
                    part.get("functionCall"),
                    part.get("functionResponse"),
                    part.get("inlineData"),
                ) {
                    (Some(call), ..) if call["args"].is_object() => Entry::Call(word(&call["id"])),
                    (_, Some(it), _) if it["name"].is_string() => Entry::Result(
                        word(&it["id"]),
                        word(&it["response"]["output"]) + &word(&it["response"]["error"]),
                    ),
                    (.., Some(image)) => Entry::Image(word(&image["data"])),
                    (None, None, None) if content["role"] == "user" => {
                        Entry::Text(word(&part["text"]))
                    }
                    (None, None, None) => Entry::Said,
                    _ => return Err(format!("{part} is no part")),
                },
            );
        }
    }
    Ok(all)
}

fn write_gemini(id: &str, says: &[Say]) -> Vec<Value> {
    let chunk = |part| json!({ "responseId": id, "candidates": [{ "content": { "role": "model", "parts": [part] } }] });
    let mut all =
        Vec::from_iter(has(says, calls).then(|| chunk(json!({ "text": "Hmm", "thought": true }))));
    for (at, say) in says.iter().enumerate() {
        match say {
            Say::Text(text) => {
                all.extend(halves(text).map(|piece| chunk(json!({ "text": piece }))))
            }
            Say::Call(name, arguments) => {
                let args = arguments.parse().unwrap_or(json!([]));
                let mut part = json!({ "functionCall": { "id": format!("{id}{at}"), "name": name, "args": args } });
                if !has(&says[..at], calls) {
                    part["thoughtSignature"] = id.into();
                }
                all.push(chunk(part));
            }
            Say::Cut => {}
        }
    }
    let usage = json!({ "promptTokenCount": 100, "cachedContentTokenCount": 40, "candidatesTokenCount": 7, "thoughtsTokenCount": 3 });
    let reason = if has(says, cuts) { "MAX_TOKENS" } else { "STOP" };
    all.push(json!({ "candidates": [{ "content": { "parts": [{ "text": "" }] }, "finishReason": reason }], "usageMetadata": usage }));
    all
}
