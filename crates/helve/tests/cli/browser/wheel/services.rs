//! What each provider of a browsing model asks of a request, beyond its protocol.

use serde_json::{Value, json};

use crate::agent::model::{KEY, Say};
use crate::agent::wire::{
    self, Entry, Protocol, Read, data_of, halves, has_only, is_object, list, require, word,
};
use crate::server::Request;

pub(super) fn protocol(provider: &str) -> Protocol {
    let usual = |name| wire::protocol(name);
    match provider {
        "meta" => Protocol { read: read_meta, ..usual("openai") },
        "xai" => Protocol { read: read_xai, ..usual("openai") },
        "moonshotai" => Protocol { read: read_moonshot, ..usual("chat") },
        "anthropic" => Protocol { read: read_anthropic, ..usual("anthropic") },
        "google" => Protocol { read: read_google, write: write_google },
        "tzafon" => Protocol { read: read_tzafon, write: write_tzafon },
        "yutori" => Protocol { read: read_yutori, write: write_yutori },
        _ => usual(provider),
    }
}

fn is_borne(request: &Request) -> bool {
    request.header("authorization") == Some(&format!("Bearer {KEY}"))
}

/// Reads a request that must ask for one call at a time, at one of these efforts.
fn serial(
    like: &str,
    efforts: &str,
    request: &Request,
    body: &Value,
    tools: &mut Vec<String>,
) -> Read {
    let (mut body, effort) =
        (body.clone(), word(body.get("reasoning_effort").unwrap_or(&body["reasoning"]["effort"])));
    require!(is_borne(request) && efforts.split(' ').any(|it| it == effort));
    require!(body.as_object_mut().unwrap().remove("parallel_tool_calls") == Some(false.into()));
    (wire::protocol(like).read)(request, &body, tools)
}

fn read_meta(request: &Request, body: &Value, tools: &mut Vec<String>) -> Read {
    require!(body.get("include").is_none());
    serial("openai", "minimal low medium high xhigh", request, body, tools)
}

fn read_xai(request: &Request, body: &Value, tools: &mut Vec<String>) -> Read {
    require!(list(&body["input"]).iter().all(|it| it["role"] != "developer"));
    serial("openai", "low medium high", request, body, tools)
}

fn read_moonshot(request: &Request, body: &Value, tools: &mut Vec<String>) -> Read {
    require!(
        body["tools"].to_string().len() < 15_000
            && !body["tools"].to_string().contains("browser_act")
    );
    serial("chat", "low high max", request, body, tools)
}

fn read_anthropic(request: &Request, body: &Value, tools: &mut Vec<String>) -> Read {
    let (mut request, mut body) = (request.clone(), body.clone());
    let betas = request.header("anthropic-beta").unwrap_or_default().to_owned();
    if is_borne(&request) {
        require!(betas.contains("oauth-2025-04-20") && request.header("x-api-key").is_none());
        request.headers.push(("x-api-key".to_owned(), KEY.to_owned()));
    }
    let is_old = word(&body["model"]).contains("-4-5");
    require!(if is_old {
        body["thinking"]["budget_tokens"].as_u64() >= Some(1024)
    } else {
        body["thinking"]["type"] == "adaptive"
    });
    for tool in body["tools"].as_array_mut().into_iter().flatten() {
        if tool.get("type").is_some() {
            require!(
                *tool
                    == json!({ "type": "browser_20260701", "name": "browser", "enable_javascript_exec": true })
            );
            require!(betas.split(',').any(|it| it == "browser-use-2026-07-01") && !is_old);
            tool["input_schema"] = json!({ "type": "object" });
        }
        require!(has_only(&tool["input_schema"], "type properties required additionalProperties"));
    }
    (wire::protocol("anthropic").read)(&request, &body, tools)
}

fn read_google(request: &Request, body: &Value, tools: &mut Vec<String>) -> Read {
    require!(
        request.target == "/v1beta/interactions" && request.header("x-goog-api-key") == Some(KEY)
    );
    require!(
        has_only(body, "model input system_instruction tools generation_config store stream")
            && body["store"] == false
    );
    require!(has_only(
        &body["generation_config"],
        "thinking_level thinking_summaries max_output_tokens"
    ));
    for tool in list(&body["tools"]) {
        match tool["type"].as_str() {
            Some("function") => require!(has_only(tool, "type name description parameters")),
            _ => require!(
                tool["type"] == "computer_use"
                    && tool["environment"] == "browser"
                    && has_only(tool, "type environment excluded_predefined_functions")
            ),
        }
        tools.push(word(tool.get("name").unwrap_or(&tool["type"])));
    }
    let content = |part: &Value| match part["mime_type"] == "image/png" && part["type"] == "image" {
        true => Entry::Image(word(&part["data"])),
        false => Entry::Text(word(&part["text"])),
    };
    let mut all = vec![Entry::Text(word(&body["system_instruction"]))];
    for step in list(&body["input"]) {
        match &*word(&step["type"]) {
            "user_input" => all.extend(list(&step["content"]).iter().map(content)),
            "model_output" => all.push(Entry::Said),
            "thought" if step["summary"][0]["text"] == "Hmm" => {
                all.push(Entry::Thought(word(&step["signature"])))
            }
            "function_call"
                if step["arguments"].is_object() && word(&step["id"]).starts_with("google") =>
            {
                all.push(Entry::Call(word(&step["id"])))
            }
            "function_result" => {
                let text = word(&step["result"][0]["text"]);
                require!(
                    tools.contains(&word(&step["name"]))
                        || text.parse::<Value>().is_ok_and(|it| it["url"].is_string())
                );
                all.push(Entry::Result(word(&step["call_id"]), text));
                all.extend(list(&step["result"])[1..].iter().map(content));
            }
            _ => return Err(format!("{step} is no step")),
        }
    }
    Ok(all)
}

fn write_google(id: &str, says: &[Say]) -> Vec<Value> {
    let mut all = vec![json!({ "event_type": "interaction.created", "interaction": { "id": id } })];
    let thought = [
        json!({ "type": "thought_summary", "content": { "type": "text", "text": "Hmm" } }),
        json!({ "type": "thought_signature", "signature": id }),
    ];
    let step = |(at, say): (usize, &Say)| match say {
        Say::Call(name, arguments) => (
            json!({ "type": "function_call", "id": format!("{id}{at}"), "name": name, "arguments": {} }),
            halves(arguments).map(|it| json!({ "type": "arguments_delta", "arguments": it })),
        ),
        Say::Text(text) => (
            json!({ "type": "model_output" }),
            halves(text).map(|it| json!({ "type": "text", "text": it })),
        ),
        Say::Cut => unreachable!(),
    };
    for (index, (start, deltas)) in [(json!({ "type": "thought" }), thought)]
        .into_iter()
        .chain(says.iter().enumerate().map(step))
        .enumerate()
    {
        all.push(json!({ "event_type": "step.start", "index": index, "step": start }));
        all.extend(
            deltas
                .map(|delta| json!({ "event_type": "step.delta", "index": index, "delta": delta })),
        );
        all.push(json!({ "event_type": "step.stop", "index": index }));
    }
    let usage = json!({ "total_input_tokens": 100, "total_cached_tokens": 40, "total_output_tokens": 7, "total_thought_tokens": 3 });
    all.push(json!({ "event_type": "interaction.completed", "interaction": { "id": id, "status": "completed", "usage": usage } }));
    all
}

fn read_tzafon(request: &Request, body: &Value, tools: &mut Vec<String>) -> Read {
    require!(request.target == "/v1/responses" && is_borne(request) && body["stream"] == false);
    require!(has_only(body, "model input instructions tools stream store"));
    require!(
        body["tools"][0]
            == json!({ "type": "computer_use", "display_width": 1280, "display_height": 720, "environment": "browser" })
    );
    require!(
        list(&body["tools"])[1..].iter().all(|it| has_only(it, "type name description parameters"))
    );
    tools.extend(
        list(&body["tools"]).iter().map(|tool| word(tool.get("name").unwrap_or(&tool["type"]))),
    );
    let part =
        |it: &Value| it.get("image_url").map_or_else(|| Entry::Text(word(&it["text"])), data_of);
    let mut all = vec![Entry::Text(word(&body["instructions"]))];
    for item in list(&body["input"]) {
        match &*word(&item["type"]) {
            "message" if item["role"] == "user" => {
                all.extend(list(&item["content"]).iter().map(part))
            }
            "message" if item["role"] == "assistant" => all.push(Entry::Said),
            "computer_call" if item["action"]["type"].is_string() => {
                all.push(Entry::Call(word(&item["call_id"])))
            }
            "computer_call_output" if item["output"]["type"] == "computer_screenshot" => {
                all.push(Entry::Result(word(&item["call_id"]), String::new()));
                all.extend(
                    Some(data_of(&item["output"]["image_url"]))
                        .filter(|it| matches!(it, Entry::Image(data) if data.len() > 100)),
                );
            }
            _ => return Err(format!("{item} is no item")),
        }
    }
    Ok(all)
}

fn write_tzafon(id: &str, says: &[Say]) -> Vec<Value> {
    let item = |(at, say): (usize, &Say)| {
        let action = match say {
            Say::Call(_, action) => action.parse().unwrap(),
            Say::Text(text) => json!({ "type": "terminate", "status": "success", "result": text }),
            Say::Cut => unreachable!(),
        };
        json!({ "type": "computer_call", "id": "cu", "call_id": format!("call-{id}{at}"), "action": action, "pending_safety_checks": [], "status": "completed" })
    };
    vec![
        json!({ "id": id, "status": "completed", "output": Value::from_iter(says.iter().enumerate().map(item)), "usage": { "input_tokens": 100, "output_tokens": 10 } }),
    ]
}

fn read_yutori(request: &Request, body: &Value, tools: &mut Vec<String>) -> Read {
    require!(
        request.target == "/v1/chat/completions" && is_borne(request) && body["stream"] == false
    );
    match word(&body["model"]).starts_with("n1.5") {
        true => require!(
            has_only(body, "model messages tools stream tool_set disable_tools")
                && body["tool_set"] == "browser_tools_core-20260403"
        ),
        false => require!(has_only(body, "model messages tools stream")),
    }
    tools.extend(list(&body["tools"]).iter().map(|tool| word(&tool["function"]["name"])));
    require!(!tools.contains(&"left_click".to_owned()));
    require!(list(&body["messages"]).last().unwrap().to_string().contains("image_url"));
    let part = |it: &Value| {
        it.get("image_url").map_or_else(|| Entry::Text(word(&it["text"])), |it| data_of(&it["url"]))
    };
    let mut all = Vec::new();
    for message in list(&body["messages"]) {
        match (&*word(&message["role"]), &message["content"]) {
            ("user", Value::String(text)) => all.push(Entry::Text(text.clone())),
            ("user", parts) => all.extend(list(parts).iter().map(part)),
            ("tool", Value::Array(parts)) => {
                all.push(Entry::Result(word(&message["tool_call_id"]), word(&parts[0]["text"])));
                all.extend(parts[1..].iter().map(part));
            }
            ("assistant", _) => {
                require!(
                    list(&message["tool_calls"])
                        .iter()
                        .all(|it| is_object(&it["function"]["arguments"]))
                );
                all.extend(
                    list(&message["tool_calls"]).iter().map(|it| Entry::Call(word(&it["id"]))),
                );
            }
            _ => return Err(format!("{message} is no message")),
        }
    }
    Ok(all)
}

fn write_yutori(id: &str, says: &[Say]) -> Vec<Value> {
    let mut message = json!({ "role": "assistant", "content": null, "tool_calls": [] });
    for (at, say) in says.iter().enumerate() {
        match say {
            Say::Call(name, arguments) => message["tool_calls"].as_array_mut().unwrap().push(
                json!({ "id": format!("call-{id}{at}"), "type": "function", "function": { "name": name, "arguments": arguments } }),
            ),
            Say::Text(text) => message["content"] = text.as_str().into(),
            Say::Cut => unreachable!(),
        }
    }
    vec![
        json!({ "id": id, "choices": [{ "index": 0, "message": message, "finish_reason": "stop" }], "usage": { "prompt_tokens": 100, "completion_tokens": 10 } }),
    ]
}
