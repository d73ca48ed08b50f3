//! A conversation's entries as the records of a transcript, and back.
//!
//! An assistant's message also has the response as helve keeps it, under `helve`, so that its
//! signed reasoning can go back to the model. One that cua wrote goes back without.

use helve_agent::Entry;
use helve_browser::Standing;
use helve_core::json::{rows, word};
use helve_model::{Item, Model, Part, Response, ToolResult, Usage};
use jiff::Timestamp;
use serde_json::{Value, json};

fn said(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

fn block(Item { part, .. }: &Item) -> Value {
    match part {
        Part::Message { text, .. } => said(text),
        Part::Reasoning { summary, .. } => {
            json!({ "type": "thinking", "thinking": summary.join("\n\n") })
        }
        Part::ToolCall { call_id, name, arguments } => {
            let arguments: helve_core::Object = serde_json::from_str(arguments).unwrap_or_default();
            json!({ "type": "toolCall", "id": call_id, "name": name, "arguments": arguments })
        }
    }
}

/// cua's name for a provider's protocol.
fn api(provider: &str) -> &'static str {
    match provider {
        "anthropic" => "anthropic-messages",
        "google" => "google-cua-interactions",
        "meta" => "meta-responses",
        "xai" => "xai-cua-responses",
        "tzafon" => "tzafon-responses",
        "yutori" => "yutori-chat-completions",
        "moonshotai" | "chat" => "openai-completions",
        _ => "openai-cua-responses",
    }
}

fn assistant(response: &Response, model: &Model) -> Value {
    let Usage {
        input_tokens,
        cached_input_tokens,
        cache_write_input_tokens,
        output_tokens,
        reasoning_tokens,
        ..
    } = response.usage;
    let usage = json!({
        "input": input_tokens.saturating_sub(cached_input_tokens).saturating_sub(cache_write_input_tokens),
        "output": output_tokens,
        "cacheRead": cached_input_tokens,
        "cacheWrite": cache_write_input_tokens,
        "reasoning": reasoning_tokens,
        "totalTokens": input_tokens.saturating_add(output_tokens),
    });
    let reason = match (&*response.stop, response.calls().next()) {
        (Response::COMPLETE, None) => "stop",
        (Response::COMPLETE, Some(_)) => "toolUse",
        (Response::TRUNCATED, _) => "length",
        _ => "error",
    };
    let mut message = json!({
        "role": "assistant",
        "content": Value::from_iter(response.output.iter().map(block)),
        "api": api(model.provider.name),
        "provider": model.provider.name,
        "model": model.id,
        "usage": usage,
        "stopReason": reason,
        "responseId": response.id,
        "helve": Response { usage: Usage::default(), ..response.clone() },
    });
    response
        .failure
        .iter()
        .for_each(|failure| message["errorMessage"] = failure.message.as_str().into());
    message
}

/// The record of an entry, which is to have this id.
pub(super) fn of(entry: &Entry, model: &Model, id: &str) -> Value {
    let mut message = match entry {
        Entry::User(text) => json!({ "role": "user", "content": [said(text)] }),
        Entry::Response(response) => assistant(response, model),
        Entry::Result(ToolResult { call_id, name, text, images, is_error }) => {
            let images = images
                .iter()
                .map(|it| json!({ "type": "image", "data": it.data, "mimeType": it.mime }));
            let content: Value = [said(text)].into_iter().chain(images).collect();
            json!({ "role": "toolResult", "toolCallId": call_id, "toolName": name, "content": content, "details": {}, "isError": is_error })
        }
        Entry::Summary { text, tokens_before } => {
            return json!({ "type": "compaction", "summary": text, "firstKeptEntryId": id, "tokensBefore": tokens_before });
        }
    };
    message["timestamp"] = Timestamp::now().as_millisecond().into();
    json!({ "type": "message", "message": message })
}

pub(super) fn of_browser(Standing { id, live_url, profile, .. }: &Standing) -> Value {
    let mut data = json!({ "sessionId": id, "liveUrl": live_url, "profileId": profile, "createdAt": Timestamp::now().as_millisecond() });
    data.as_object_mut().into_iter().for_each(|data| data.retain(|_, value| !value.is_null()));
    json!({ "type": "custom", "customType": "cua-browser", "data": data })
}

/// Pictures are most of a transcript, and show pages that are gone.
pub(super) fn without_pictures(mut record: Value) -> Value {
    if let Some(Value::Array(blocks)) = record.pointer_mut("/message/content") {
        blocks.retain(|block| block["type"] != "image");
    }
    record
}

fn response(message: &Value) -> Response {
    let part = |block: &Value| match block["type"].as_str()? {
        "text" => Some(Part::text(word(&block["text"]))),
        "toolCall" => {
            let [id, name, arguments] =
                ["id", "name", "arguments"].map(|key| word(&block[key]).into_owned());
            // OpenAI's id of the item follows that of the call.
            Some(Part::ToolCall { call_id: call_id(&id), name, arguments })
        }
        _ => None,
    };
    serde_json::from_value(message["helve"].clone()).unwrap_or_else(|_| Response {
        stop: Response::COMPLETE.to_owned(),
        output: rows(&message["content"]).iter().filter_map(part).map(Item::from).collect(),
        origin: "cua".to_owned(),
        ..Response::default()
    })
}

fn call_id(id: &str) -> String {
    id.split('|').next().unwrap_or(id).to_owned()
}

fn entry(record: &Value) -> Option<Entry> {
    let message = Some(&record["message"]).filter(|_| record["type"] == "message")?;
    let texts =
        rows(&message["content"]).iter().filter_map(|it| it.as_str().or(it["text"].as_str()));
    let text = Some(Vec::from_iter(texts).join("\n")).filter(|text| !text.trim().is_empty());
    match message["role"].as_str()? {
        "user" => text.map(Entry::User),
        "assistant" => Some(Entry::Response(response(message).into())),
        "toolResult" => Some(Entry::Result(ToolResult {
            call_id: call_id(message["toolCallId"].as_str()?),
            name: word(&message["toolName"]).into(),
            text: text.unwrap_or_default(),
            images: Vec::new(),
            is_error: message["isError"] == true,
        })),
        _ => None,
    }
}

/// The conversation in these records. A summary of cua's stands for all but the last few before it.
pub(super) fn entries(records: &[&Value]) -> Vec<Entry> {
    let Some(at) = records.iter().rposition(|record| record["type"] == "compaction") else {
        return records.iter().copied().filter_map(entry).collect();
    };
    let kept = records[..at]
        .iter()
        .position(|it| it["id"] == records[at]["firstKeptEntryId"])
        .unwrap_or(at);
    let tokens_before = records[at]["tokensBefore"].as_u64().unwrap_or_default();
    let summary = Entry::Summary { text: word(&records[at]["summary"]).into(), tokens_before };
    let [before, after] =
        [&records[..kept], &records[kept..]].map(|part| part.iter().copied().filter_map(entry));
    before.chain([summary]).chain(after).collect()
}
