//! The wire protocols. Each writes a conversation as a request, and reads events as a response.
//! Events and items of a kind that one does not know are passed over.

mod chat;
mod gemini;
mod interactions;
mod messages;
mod responses;
mod tzafon;
mod yutori;

use helve_core::Result;
use helve_exec::web::Request;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

pub(crate) use self::chat::Chat;
pub(crate) use self::gemini::Gemini;
pub(crate) use self::interactions::Interactions;
pub(crate) use self::messages::Messages;
pub(crate) use self::responses::Responses;
pub(crate) use self::tzafon::Tzafon;
pub(crate) use self::yutori::Yutori;
use crate::concessions::Concessions;
use crate::conversation::repaired;
use crate::{
    Credential, Effort, Fault, Image, Native, Prompt, Response, Settings, Tool, ToolResult,
};

/// What stands for a picture, to a model that takes none.
const UNSEEN: &str = "[an image, which this model cannot see]";

/// One request, before it is written.
pub(crate) struct Ask<'a> {
    pub(crate) settings: &'a Settings,
    pub(crate) prompt: Prompt<'a>,
    pub(crate) origin: &'a str,
    pub(crate) cache_key: &'a str,
    pub(crate) effort: Option<Effort>,
    pub(crate) concessions: &'a Concessions,
}

impl Ask<'_> {
    /// Whether the model that is asked can read a response's reasoning.
    fn owns(&self, response: &Response) -> bool {
        (response.origin.is_empty() || response.origin == self.origin)
            && !self.concessions.disowned.contains(&response.id)
    }

    /// The same, where a response that names no origin counts as another model's.
    fn surely_owns(&self, response: &Response) -> bool {
        self.owns(response) && !response.origin.is_empty()
    }

    /// The provider's own tools, unless it has turned those down.
    fn native(&self) -> Option<&Native> {
        self.prompt.native.filter(|_| !self.concessions.omits_beta)
    }

    /// The request's list of tools, with each function as `function` writes it.
    fn tools(&self, function: fn(&Tool) -> Value) -> Option<Vec<Value>> {
        let native = self.native();
        let is_function = |tool: &&Tool| native.is_none_or(|it| !it.covers.contains(&tool.name));
        let functions = self.prompt.tools.iter().filter(is_function).map(function);
        unless_empty(native.and_then(|it| it.declaration.clone()).into_iter().chain(functions))
    }

    /// Whether the request must say that calls are to come one at a time.
    fn is_serial(&self) -> bool {
        self.settings.provider.habits.is_serial && !self.prompt.tools.is_empty()
    }

    /// A picture as `shown` writes it, or else a remark as `said` does.
    fn picture(&self, image: &Image, shown: fn(&Image) -> Value, said: fn(&str) -> Value) -> Value {
        if self.concessions.omits_images { said(UNSEEN) } else { shown(image) }
    }

    /// A result's text, and then its pictures.
    fn parts(
        &self,
        result: &ToolResult,
        shown: fn(&Image) -> Value,
        said: fn(&str) -> Value,
    ) -> Value {
        let images = result.images.iter().map(|image| self.picture(image, shown, said));
        [said(&result.text)].into_iter().chain(images).collect()
    }
}

pub(crate) trait Protocol: Sync {
    /// The path of a request, given that of the base URL.
    fn path(&self, base: &str, model: &str) -> String;

    /// Adds the credential, and whatever else goes outside the body.
    fn address(
        &self,
        request: &mut Request,
        _ask: &Ask<'_>,
        credential: &Credential,
    ) -> Result<()> {
        bear(request, credential)
    }

    fn body(&self, ask: &Ask<'_>) -> Value;

    fn reader(&self) -> Box<dyn Reader>;

    /// The one event that stands for a reply which has come whole, if that is a response.
    fn as_event(&self, _reply: Value) -> Option<Value> {
        None
    }
}

/// Gathers one response.
pub(crate) trait Reader: Send {
    /// Takes an event, and says whether that was the last. New text goes to `say`.
    fn read(&mut self, event: Value, say: &dyn Fn(&str)) -> Result<bool, Fault>;

    /// Whether the model has finished, though the last event has not come.
    fn has_stopped(&self) -> bool {
        false
    }

    /// Whether `[DONE]` is its last event.
    fn is_ended_by_done(&self) -> bool {
        false
    }

    fn finish(&mut self) -> Response;
}

fn bear(request: &mut Request, credential: &Credential) -> Result<()> {
    credential
        .secret
        .iter()
        .try_for_each(|key| request.set_header("authorization", &format!("Bearer {key}")))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A name or an id in the characters that every service takes, whatever a model or another service made of it.
fn plain(name: &str) -> String {
    let plain =
        name.chars().take(64).map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' });
    plain.chain(name.is_empty().then_some('_')).collect()
}

/// A piece of text, as most protocols write one.
fn said(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

/// A developer's message, where a protocol has no role for one.
fn as_aside(text: &str) -> String {
    format!("<developer>\n{text}\n</developer>")
}

/// What goes ahead of a result's pictures, where they cannot be in the result.
fn caption(result: &ToolResult) -> String {
    format!("The image of the call {}:", result.call_id)
}

/// An effort as OpenAI's protocols spell it.
fn spoken(effort: Effort) -> &'static str {
    if effort == Effort::Off { "none" } else { effort.as_str() }
}

/// Takes a key out of an object.
fn withdraw(object: &mut Value, key: &str) -> Option<Value> {
    object.as_object_mut()?.shift_remove(key)
}

/// Sets `key` if there is a value for it.
fn offer(object: &mut Value, key: &str, value: Option<impl Into<Value>>) {
    value.into_iter().for_each(|value| object[key] = value.into());
}

fn unless_empty(items: impl IntoIterator<Item = Value>) -> Option<Vec<Value>> {
    Some(Vec::from_iter(items)).filter(|all| !all.is_empty())
}

/// A call's arguments as text: as the model wrote them, unless they are no object.
fn spelled(arguments: &str) -> String {
    let is_object = arguments.trim_start().starts_with('{')
        && serde_json::from_str::<IgnoredAny>(arguments).is_ok();
    if is_object { arguments.to_owned() } else { repaired(arguments).to_string() }
}
