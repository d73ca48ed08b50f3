//! What is said to a model and by it. A response is stored as it is here, under the names that
//! uah-core's session files have.

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};

helve_core::words! {
    /// How hard a model thinks.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Effort {
        /// Not at all, or else as little as it can.
        Off = "off",
        /// Hardly.
        Minimal = "minimal",
        /// A little.
        Low = "low",
        /// More.
        Medium = "medium",
        /// The usual.
        #[default]
        High = "high",
        /// More than usual.
        ExtraHigh = "xhigh",
        /// The most.
        Max = "max",
    }
}

/// Reads null as the default, since Go writes an empty list so.
pub fn nullable<'de, D: Deserializer<'de>, T: Default + Deserialize<'de>>(
    from: D,
) -> Result<T, D::Error> {
    Option::deserialize(from).map(Option::unwrap_or_default)
}

/// Something that a model can call.
#[derive(Clone, Debug)]
pub struct Tool {
    /// Its name.
    pub name: String,
    /// What it does.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub parameters: Value,
}

/// Tools that a provider has built in, and its models are trained on.
#[derive(Clone, Debug, Default)]
pub struct Native {
    /// The tools of the prompt that it stands for.
    pub covers: Vec<String>,
    /// What goes into the request's list of tools in their place, if anything.
    pub declaration: Option<Value>,
    /// What goes into the request beside that list.
    pub fields: helve_core::Object,
    /// The beta that it needs. If that is refused, the tools are sent as functions.
    pub beta: Option<&'static str>,
}

/// A picture.
#[derive(Clone, Debug)]
pub struct Image {
    /// Its media type.
    pub mime: String,
    /// Its bytes, in base64.
    pub data: String,
}

impl Image {
    pub(crate) fn url(&self) -> String {
        format!("data:{};base64,{}", self.mime, self.data)
    }
}

/// The answer to a call.
#[derive(Clone, Debug, Default)]
pub struct ToolResult {
    /// The call.
    pub call_id: String,
    /// Its tool.
    pub name: String,
    /// What it gave, which is never empty.
    pub text: String,
    /// What it showed.
    pub images: Vec<Image>,
    /// Whether it failed.
    pub is_error: bool,
}

/// One thing that is said to a model.
#[derive(Clone, Debug)]
pub enum Input {
    /// By the user.
    Text(String),
    /// By the program that runs the model.
    Developer(String),
    /// A picture that answers no call.
    Image(Image),
    /// By a tool.
    Result(ToolResult),
}

/// One side's turn. The sides take turns, and the user's starts with one result for each call.
#[derive(Clone, Debug)]
pub enum Message {
    /// To the model.
    User(Vec<Input>),
    /// From it.
    Assistant(Box<Response>),
}

/// All that one request says.
#[derive(Clone, Copy, Debug)]
pub struct Prompt<'a> {
    /// The standing instructions.
    pub system: &'a str,
    /// What the model can call.
    pub tools: &'a [Tool],
    /// Those of them that its provider has built in.
    pub native: Option<&'a Native>,
    /// The conversation.
    pub messages: &'a [Message],
}

/// What an item of a response is.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(
    tag = "Type",
    content = "Data",
    rename_all = "snake_case",
    rename_all_fields = "PascalCase"
)]
pub enum Part {
    /// Text for the user.
    Message {
        /// Always `assistant`.
        #[serde(default)]
        role: String,
        /// The text.
        #[serde(default)]
        text: String,
        /// `commentary`, `final_answer` or nothing.
        #[serde(default)]
        phase: String,
        /// Whether the service gave no phase, and so is sent none.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        phase_inferred: bool,
    },
    /// A call of a tool.
    ToolCall {
        /// Names the call.
        #[serde(rename = "CallID")]
        call_id: String,
        /// The tool.
        name: String,
        /// JSON, unless the model erred.
        #[serde(default)]
        arguments: String,
    },
    /// Thought.
    Reasoning {
        /// What a person can read of it.
        #[serde(default, deserialize_with = "nullable")]
        summary: Vec<String>,
        /// The item as the service sent it.
        #[serde(default)]
        raw: Value,
    },
}

/// One item of a response.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Item {
    /// The service's name for it, if it has one.
    #[serde(rename = "ProviderID", default)]
    pub provider_id: String,
    /// What it is.
    #[serde(flatten)]
    pub part: Part,
    /// What the service wants back along with it.
    #[serde(rename = "Signature", default, skip_serializing_if = "Value::is_null")]
    pub signature: Value,
}

impl From<Part> for Item {
    fn from(part: Part) -> Self {
        Self { provider_id: String::new(), part, signature: Value::Null }
    }
}

impl Part {
    /// Text whose phase its service has not said.
    pub fn text(text: impl Into<String>) -> Self {
        Self::Message {
            role: "assistant".to_owned(),
            text: text.into(),
            phase: String::new(),
            phase_inferred: true,
        }
    }

    /// A thought, and what a person can read of it.
    pub fn thought(summary: &str, raw: Value) -> Self {
        Self::Reasoning {
            summary: Vec::from_iter((!summary.is_empty()).then(|| summary.to_owned())),
            raw,
        }
    }
}

/// A call's arguments as they go back to a service, which would refuse all but an object.
pub(crate) fn repaired(arguments: &str) -> Value {
    match arguments.parse() {
        Ok(object @ Value::Object(_)) => object,
        _ if arguments.trim().is_empty() => json!({}),
        _ => json!({ "invalid_arguments": arguments }),
    }
}

/// The tokens of one response.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Usage {
    /// All that were read, the next two included.
    pub input_tokens: u64,
    /// Those read from a cache.
    pub cached_input_tokens: u64,
    /// Those written to one.
    pub cache_write_input_tokens: u64,
    /// All that were written, the next included.
    pub output_tokens: u64,
    /// Those of thought.
    pub reasoning_tokens: u64,
    /// The service's own account.
    pub raw: Value,
}

/// Why a model gave no response.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Failure {
    /// The service's word for it.
    pub code: String,
    /// Its explanation.
    pub message: String,
}

fn known_items<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Item>, D::Error> {
    let all: Vec<Value> = nullable(from)?;
    Ok(all.into_iter().filter_map(|item| serde_json::from_value(item).ok()).collect())
}

/// A model's turn.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Response {
    /// The service's name for it.
    #[serde(rename = "ID")]
    pub id: String,
    /// [`Response::COMPLETE`], or what cut it short.
    pub stop: String,
    /// Its items, in order.
    #[serde(deserialize_with = "known_items")]
    pub output: Vec<Item>,
    /// What it cost.
    #[serde(deserialize_with = "nullable")]
    pub usage: Usage,
    /// Set if there is none.
    pub failure: Option<Failure>,
    /// The provider and model that alone can read its reasoning. uah-core records none.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub origin: String,
}

impl Response {
    /// The `stop` of one that the model finished.
    pub const COMPLETE: &str = "complete";

    /// The `stop` of one that was cut at its size limit.
    pub const TRUNCATED: &str = "max_output_tokens";

    /// The `stop` of one that the model declined.
    pub(crate) const REFUSED: &str = "refusal";

    /// The `phase` of an answer.
    pub const FINAL: &str = "final_answer";

    /// How the id starts of a call that its service gave none.
    pub const OWN_ID: &str = "helve_";

    /// The id, the tool and the arguments of each call.
    pub fn calls(&self) -> impl Iterator<Item = (&str, &str, &str)> {
        self.output.iter().filter_map(|item| match &item.part {
            Part::ToolCall { call_id, name, arguments } => {
                Some((&**call_id, &**name, &**arguments))
            }
            _ => None,
        })
    }

    /// All that it says to the user.
    pub fn text(&self) -> String {
        let texts = self.output.iter().filter_map(|item| match &item.part {
            Part::Message { text, .. } => Some(&**text),
            _ => None,
        });
        texts.collect::<Vec<_>>().join("\n\n")
    }

    /// Drops blank text, and tells an answer from commentary where the service has not.
    pub(crate) fn settle(&mut self) {
        self.output.retain(|item| !matches!(&item.part, Part::Message { text, .. } if text.trim().is_empty() && item.signature.is_null()));
        let is_final = self.stop == Self::COMPLETE && self.calls().next().is_none();
        for item in &mut self.output {
            if let Part::Message { phase, phase_inferred: true, .. } = &mut item.part {
                *phase = if is_final { Self::FINAL } else { "commentary" }.to_owned();
            }
        }
    }
}
