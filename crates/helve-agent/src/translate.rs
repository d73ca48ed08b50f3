//! A runner's lines as events.

use std::collections::{HashMap, HashSet};
use std::time::SystemTime;

use helve_core::json::word;
use helve_model::{Part, Response};
use serde_json::Value;

use crate::item::{Item, Line, Operation};
use crate::{Event, EventKind, Tokens, ToolCall, millis};

pub(crate) const UNPARSEABLE: &str = "unparseable runner output: ";

/// `text` on one line of at most `most` characters.
pub fn cut(text: &str, most: usize) -> String {
    let words = text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let start: Vec<_> = words.take(most + 1).collect();
    if start.len() > most {
        start[..most - 1].iter().chain(&['…']).collect()
    } else {
        start.iter().collect()
    }
}

/// A call's command, or else its arguments.
pub(crate) fn label(name: &str, arguments: &str) -> String {
    let parsed = (name == "Bash").then(|| arguments.parse::<Value>().ok()).flatten();
    cut(parsed.as_ref().and_then(|it| it["command"].as_str()).unwrap_or(arguments), 120)
}

fn between(start: SystemTime, end: SystemTime) -> u64 {
    millis(end.duration_since(start).unwrap_or_default())
}

#[derive(Default)]
pub(crate) struct Translator {
    /// How many have started.
    pub(crate) turn: u64,
    turns: HashMap<String, (u64, SystemTime)>,
    calls: HashMap<String, ToolCall>,
    began: HashMap<String, SystemTime>,
    /// Operations, and calls that were refused.
    ended: HashSet<String>,
}

impl Translator {
    /// The events of one line. `now` is the time of one that states none.
    pub(crate) fn read(&mut self, line: &[u8], now: SystemTime) -> Vec<Event> {
        let text = String::from_utf8_lossy(line);
        let error = |message| vec![Event::new(now, EventKind::RunnerError { message })];
        let read = match text.trim_start_matches('\u{feff}').parse::<Value>() {
            _ if text.trim().is_empty() => Ok(None),
            Ok(value) if value["type"] == "error" => return error(word(&value["message"]).into()),
            value => value.and_then(Line::read),
        };
        match read {
            Ok(None) => Vec::new(),
            Ok(Some(Line { recorded_at: at, item, .. })) => {
                self.kinds(item, at).into_iter().map(|kind| Event::new(at, kind)).collect()
            }
            Err(_) => error(format!("{UNPARSEABLE}{}", cut(&text, 200))),
        }
    }

    fn kinds(&mut self, item: Item, at: SystemTime) -> Vec<EventKind> {
        match item {
            Item::Input { id, kind, payload } => Vec::from_iter(match kind.as_str() {
                "external" => Some(EventKind::UserMessage { id, text: word(&payload).into() }),
                "developer" => {
                    Some(EventKind::DeveloperMessage { id, text: word(&payload).into() })
                }
                "control" => Some(EventKind::ControlInput {
                    id,
                    mode: word(&payload["Mode"]).into(),
                    effort: word(&payload["Parameters"]["ReasoningEffort"]).into(),
                    reason: word(&payload["Reason"]).into(),
                }),
                _ => None,
            }),
            Item::Turn { id, .. } => {
                self.turn += 1;
                self.turns.insert(id.clone(), (self.turn, at));
                vec![EventKind::TurnStarted { turn: self.turn, turn_id: id }]
            }
            Item::Compaction { usage, .. } => {
                vec![EventKind::Compacted { turn: self.turn, usage: Tokens::of(&usage) }]
            }
            Item::ModelResponse { turn_id, response } => self.response(turn_id, response, at),
            Item::ToolCallStatus { call_id, status, operations, .. } => {
                let unknown = || ToolCall { call_id: call_id.clone(), ..ToolCall::default() };
                let call = self.calls.get(&call_id).cloned().unwrap_or_else(unknown);
                let mut all: Vec<_> =
                    operations.iter().flat_map(|it| self.operation(&call, it, at)).collect();
                if !status.error.is_empty() && operations.is_empty() && self.ended.insert(call_id) {
                    all.push(EventKind::ToolFinished {
                        tool: call,
                        ok: false,
                        detail: cut(&status.error, 160),
                        duration_ms: 0,
                    });
                }
                all
            }
        }
    }

    fn response(&mut self, turn_id: String, response: Response, at: SystemTime) -> Vec<EventKind> {
        let (turn, began) = self.turns.remove(&turn_id).unwrap_or((self.turn, at));
        let mut all = vec![EventKind::ModelResponded {
            turn,
            turn_id,
            duration_ms: between(began, at),
            usage: Tokens::of(&response.usage),
            stop: response.stop,
            failure: response
                .failure
                .map(|it| format!("{}: {}", it.code, it.message))
                .unwrap_or_default(),
        }];
        // Where a service does not tell its texts apart, they are one.
        let is_piece = |part: &Part| matches!(part, Part::Message { phase_inferred: true, .. });
        let (mut pieces, mut whole) =
            (response.output.iter().filter(|it| is_piece(&it.part)).count(), String::new());
        for mut item in response.output {
            if let Part::Message { text, phase_inferred: true, .. } = &mut item.part {
                whole += if whole.is_empty() || item.provider_id.is_empty() { "" } else { "\n\n" };
                (whole, pieces) = (whole + text, pieces - 1);
                if pieces > 0 || whole.is_empty() {
                    continue;
                }
                *text = std::mem::take(&mut whole);
            }
            match item.part {
                Part::Reasoning { summary, .. } => {
                    all.extend(summary.into_iter().map(|text| EventKind::Reasoning { turn, text }))
                }
                Part::Message { text, phase, .. } => all.push(EventKind::AssistantMessage {
                    turn,
                    text,
                    is_final: phase == Response::FINAL,
                }),
                Part::ToolCall { call_id, name, arguments } => {
                    let tool = ToolCall {
                        call_id: call_id.clone(),
                        label: label(&name, &arguments),
                        name,
                        ..ToolCall::default()
                    };
                    self.calls.insert(call_id, tool.clone());
                    all.push(EventKind::ToolCalled { tool, arguments });
                }
            }
        }
        all
    }

    fn operation(
        &mut self,
        call: &ToolCall,
        operation: &Operation,
        at: SystemTime,
    ) -> Vec<EventKind> {
        let Operation { id, kind, state, status, .. } = operation;
        let tool = ToolCall {
            op_id: id.clone(),
            op_type: kind.clone(),
            out_path: state.out_path.clone(),
            err_path: state.err_path.clone(),
            ..call.clone()
        };
        let mut all = Vec::from_iter(
            (!self.began.contains_key(id)).then(|| EventKind::ToolStarted { tool: tool.clone() }),
        );
        let began = *self.began.entry(id.clone()).or_insert(at);
        if operation.has_ended() && self.ended.insert(id.clone()) {
            let detail = match operation.exit_code() {
                Some(code) => format!("exit {code}"),
                None if state.terminal_error.is_empty() => status.clone(),
                None => cut(&state.terminal_error, 120),
            };
            all.push(EventKind::ToolFinished {
                tool,
                ok: operation.is_ok(),
                detail,
                duration_ms: between(began, at),
            });
        }
        all
    }
}
