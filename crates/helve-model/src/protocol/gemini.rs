//! Gemini's `streamGenerateContent`.

use helve_core::Result;
use helve_exec::web::Request;
use serde_json::{Value, json};

use super::{
    Ask, Protocol, Reader, as_aside, caption, count, list, offer, plain, text, unless_empty,
};
use crate::conversation::repaired;
use crate::{Credential, Fault, Image, Input, Item, Message, Part, Response, Tool, Usage};

const SIGNATURE: &str = "thoughtSignature";

/// What the service takes for the signature of a call that another model made.
const UNSIGNED: &str = "skip_thought_signature_validator";

pub(crate) struct Gemini;

fn said(text: &str) -> Value {
    json!({ "text": text })
}

fn shown(image: &Image) -> Value {
    json!({ "inlineData": { "mimeType": image.mime, "data": image.data } })
}

/// A call or its result, with the id only if the service gave that.
fn named(id: &str, name: &str, key: &str, value: Value) -> Value {
    let mut named: Value = [("name", plain(name).into()), (key, value)].into_iter().collect();
    offer(&mut named, "id", (!id.starts_with(Response::OWN_ID)).then_some(id));
    named
}

/// The results, and all else. The service refuses the two in one content.
fn user(ask: &Ask<'_>, inputs: &[Input]) -> [Vec<Value>; 2] {
    let (mut results, mut rest) = (Vec::new(), Vec::new());
    for input in inputs {
        match input {
            Input::Text(text) => rest.push(said(text)),
            Input::Developer(text) => rest.push(said(&as_aside(text))),
            Input::Image(image) => rest.push(ask.picture(image, shown, said)),
            Input::Result(result) => {
                let response =
                    json!({ if result.is_error { "error" } else { "output" }: result.text });
                results.push(json!({ "functionResponse": named(&result.call_id, &result.name, "response", response) }));
                rest.extend(
                    result
                        .images
                        .iter()
                        .flat_map(|it| [said(&caption(result)), ask.picture(it, shown, said)]),
                );
            }
        }
    }
    [results, rest]
}

fn model(ask: &Ask<'_>, response: &Response) -> Vec<Value> {
    let is_own = ask.surely_owns(response);
    let part = |Item { part, signature, .. }: &Item| {
        let mut signature = signature.as_str().filter(|_| is_own);
        let mut part = match part {
            Part::Message { text, .. } => {
                (!text.is_empty() || signature.is_some()).then(|| said(text))?
            }
            Part::Reasoning { summary, .. } => {
                signature.map(|_| json!({ "text": summary.concat(), "thought": true }))?
            }
            Part::ToolCall { call_id, name, arguments } => {
                signature = signature.or((!is_own).then_some(UNSIGNED));
                json!({ "functionCall": named(call_id, name, "args", repaired(arguments)) })
            }
        };
        offer(&mut part, SIGNATURE, signature);
        Some(part)
    };
    response.output.iter().filter_map(part).collect()
}

impl Protocol for Gemini {
    fn path(&self, base: &str, model: &str) -> String {
        let model: String =
            url::form_urlencoded::byte_serialize(model.trim_start_matches("models/").as_bytes())
                .collect();
        format!(
            "{}/models/{model}:streamGenerateContent",
            if base.is_empty() { "/v1beta" } else { base }
        )
    }

    fn address(&self, request: &mut Request, _: &Ask<'_>, credential: &Credential) -> Result<()> {
        request.set_query("alt", "sse");
        credential.secret.iter().try_for_each(|key| request.set_header("x-goog-api-key", key))
    }

    fn body(&self, ask: &Ask<'_>) -> Value {
        let contents = |message: &Message| {
            let (role, all) = match message {
                Message::User(inputs) => ("user", user(ask, inputs)),
                Message::Assistant(response) => ("model", [model(ask, response), Vec::new()]),
            };
            let content = move |parts| {
                Value::from_iter([("role", role.into()), ("parts", Value::Array(parts))])
            };
            all.into_iter().filter_map(unless_empty).map(content)
        };
        let tool = |Tool { name, description, parameters }: &Tool| json!({ "name": name, "description": description, "parametersJsonSchema": parameters });
        let mut config = json!({});
        offer(
            &mut config,
            "thinkingConfig",
            ask.effort.map(|it| json!({ "thinkingLevel": it, "includeThoughts": true })),
        );
        offer(&mut config, "maxOutputTokens", ask.settings.max_output_tokens);
        let mut body = json!({ "systemInstruction": { "parts": [said(ask.prompt.system)] }, "generationConfig": config });
        offer(
            &mut body,
            "tools",
            unless_empty(ask.prompt.tools.iter().map(tool))
                .map(|all| json!([{ "functionDeclarations": all }])),
        );
        body["contents"] = ask.prompt.messages.iter().flat_map(contents).collect();
        body
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::<Chunks>::default()
    }
}

#[derive(Default)]
struct Chunks(Response);

impl Chunks {
    /// Text runs on from the part before, until a signature closes it.
    fn add(&mut self, part: &Value, say: &dyn Fn(&str)) {
        let (piece, is_thought, signature) =
            (text(&part["text"]), part["thought"] == true, part[SIGNATURE].clone());
        let open = self
            .0
            .output
            .last_mut()
            .filter(|last| last.signature.is_null() && part["text"].is_string());
        say(if is_thought { "" } else { piece });
        let new = match (open, part.get("functionCall")) {
            (_, Some(call)) => {
                let arguments = call.get("args").map_or("{}".to_owned(), Value::to_string);
                Part::ToolCall {
                    call_id: text(&call["id"]).to_owned(),
                    name: text(&call["name"]).to_owned(),
                    arguments,
                }
            }
            (Some(Item { part: Part::Message { text, .. }, signature: kept, .. }), _)
                if !is_thought =>
            {
                *text += piece;
                return *kept = signature;
            }
            _ if is_thought => Part::thought(piece, Value::Null),
            _ => Part::text(piece),
        };
        self.0.output.push(Item { signature, ..new.into() });
    }
}

impl Reader for Chunks {
    fn read(&mut self, chunk: Value, say: &dyn Fn(&str)) -> Result<bool, Fault> {
        if !chunk["error"].is_null() {
            return Err(Fault::of(&chunk));
        }
        let (candidate, usage) = (&chunk["candidates"][0], &chunk["usageMetadata"]);
        list(&candidate["content"]["parts"]).iter().for_each(|part| self.add(part, say));
        chunk["responseId"].as_str().into_iter().for_each(|id| id.clone_into(&mut self.0.id));
        if usage.is_object() {
            let thoughts = count(&usage["thoughtsTokenCount"]);
            self.0.usage = Usage {
                input_tokens: count(&usage["promptTokenCount"]),
                cached_input_tokens: count(&usage["cachedContentTokenCount"]),
                cache_write_input_tokens: 0,
                output_tokens: count(&usage["candidatesTokenCount"]).saturating_add(thoughts),
                reasoning_tokens: thoughts,
                raw: usage.clone(),
            };
        }
        self.0.stop = match candidate["finishReason"]
            .as_str()
            .or(chunk["promptFeedback"]["blockReason"].as_str())
        {
            None | Some("" | "FINISH_REASON_UNSPECIFIED") => return Ok(false),
            Some(
                reason
                @ ("MALFORMED_FUNCTION_CALL" | "MALFORMED_RESPONSE" | "UNEXPECTED_TOOL_CALL"),
            ) => {
                return Err(Fault::passing(
                    &reason.to_lowercase(),
                    text(&candidate["finishMessage"]),
                ));
            }
            Some("STOP") => Response::COMPLETE.to_owned(),
            Some("MAX_TOKENS") => Response::TRUNCATED.to_owned(),
            Some(other) => other.to_lowercase(),
        };
        Ok(true)
    }

    fn finish(&mut self) -> Response {
        std::mem::take(&mut self.0)
    }
}
