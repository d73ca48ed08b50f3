//! Yutori's navigators: Chat Completions, answered whole, with the instructions after the task.

use serde_json::Value;

use super::{Ask, Chat, Protocol, Reader, as_aside, list, offer, said, withdraw};

pub(crate) struct Yutori;

impl Protocol for Yutori {
    fn path(&self, base: &str, model: &str) -> String {
        Chat.path(base, model)
    }

    fn body(&self, ask: &Ask<'_>) -> Value {
        let mut body = Chat.body(ask);
        body["stream"] = false.into();
        withdraw(&mut body, "stream_options");
        let limit = withdraw(&mut body, "max_tokens");
        offer(&mut body, "max_completion_tokens", limit);
        // These models have a system prompt of their own, which another would replace.
        let mut messages = list(&body["messages"])[1..].to_vec();
        let (first, instructions) = (&mut messages[0]["content"], as_aside(ask.prompt.system));
        match first {
            Value::Array(parts) => parts.insert(1, said(&instructions)),
            Value::String(task) => *task += &format!("\n\n{instructions}"),
            _ => {}
        }
        // They look at the last message, to which a tool that is not the browser's has added no picture.
        let parts = messages.iter().flat_map(|message| list(&message["content"]));
        let picture = parts.rev().find(|part| part["type"] == "image_url").cloned();
        if let Some(Value::Array(parts)) = messages.last_mut().map(|last| &mut last["content"]) {
            let is_bare = parts.iter().all(|part| part["type"] != "image_url");
            parts.extend(picture.filter(|_| is_bare));
        }
        body["messages"] = messages.into();
        body
    }

    fn reader(&self) -> Box<dyn Reader> {
        Chat.reader()
    }

    fn as_event(&self, reply: Value) -> Option<Value> {
        Chat.as_event(reply)
    }
}
