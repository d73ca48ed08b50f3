//! What a run prints as it goes: the model's text or cua's events on stdout, and with `-v` its
//! calls on stderr. It has a thread of its own, so that a slow reader holds up no limit.

use std::io::{self, Write};
use std::sync::{Arc, mpsc};

use helve_agent::{Ears, Entry, EventKind};
use helve_browser::Standing;
use helve_core::{Error, safe};
use helve_model::{Model, Response, ToolResult};
use helve_sys::output::Stream;
use serde_json::{Value, json};

/// What goes to stdout.
#[derive(Clone, Copy)]
pub(super) enum Mode {
    Nothing,
    Text,
    Events { has_deltas: bool, has_images: bool },
}

pub(super) enum News {
    Event(EventKind),
    Entry(Entry),
}

/// Ears whose news waits in a queue. The queue ends with the run.
pub(super) fn ears() -> (Ears, mpsc::Receiver<News>) {
    let (events, queue) = mpsc::channel();
    let entries = events.clone();
    let ears = Ears {
        sink: Box::new(move |event| drop(events.send(News::Event(event.kind.clone())))),
        listener: Arc::new(move |entry| drop(entries.send(News::Entry(entry)))),
        approver: None,
    };
    (ears, queue)
}

pub(super) struct Printer {
    mode: Mode,
    is_verbose: bool,
    turns: u64,
    is_mid_line: bool,
    /// Why stdout takes no more.
    pub(super) fault: Option<io::Error>,
}

impl Printer {
    pub(super) fn new(mode: Mode, is_verbose: bool) -> Self {
        Self { mode, is_verbose, turns: 0, is_mid_line: false, fault: None }
    }

    fn print(&mut self, text: &str) {
        self.fault = self.fault.take().or_else(|| Stream::Out.write_all(text.as_bytes()).err());
    }

    fn end_line(&mut self) {
        if std::mem::take(&mut self.is_mid_line) {
            self.print("\n");
        }
    }

    /// A line of `-v`, as cua writes it.
    pub(super) fn log(&self, line: &str) {
        if self.is_verbose {
            // A log that nobody reads is no reason to fail the run.
            let _ = writeln!(Stream::Err, "[cua] {}", safe::line(line));
        }
    }

    /// An event with those of `fields` that are not null.
    fn emit(&mut self, kind: &str, fields: Value) {
        if let (Mode::Events { .. }, Value::Object(fields)) = (self.mode, fields) {
            let ends = [
                ("type".to_owned(), json!(kind)),
                ("ts".to_owned(), json!(jiff::Timestamp::now().as_millisecond())),
            ];
            let event: Value =
                ends.into_iter().chain(fields).filter(|(_, it)| !it.is_null()).collect();
            let mut line = Vec::new();
            crate::render::json_line(&mut line, &event);
            self.print(&String::from_utf8_lossy(&line));
        }
    }

    pub(super) fn begin(&mut self, model: &Model, browser: &Standing) {
        self.log(&format!("browser session={}", browser.id));
        browser.live_url.iter().for_each(|url| self.log(&format!("live view={url}")));
        self.emit(
            "session_created",
            json!({ "schema_version": 1, "model": model.id, "provider": model.provider.name }),
        );
        let live_url = browser.live_url.as_deref().unwrap_or_default();
        self.emit("browser_created", json!({ "browser_session_id": browser.id, "live_url": live_url, "profile_id": browser.profile }));
    }

    fn end_turn(&mut self) {
        if self.turns > 0 {
            self.emit("turn_done", json!({ "turn": self.turns }));
        }
    }

    fn response(&mut self, response: &Response) {
        self.end_line();
        if let text = response.text()
            && !text.is_empty()
        {
            self.emit("assistant_text_done", json!({ "text": text }));
        }
        for (id, name, arguments) in response.calls() {
            let args = arguments.parse().unwrap_or(json!({}));
            self.log(&format!("tool {name} {args}"));
            self.emit("tool_call", json!({ "tool_name": name, "call_id": id, "args": args }));
        }
    }

    fn result(&mut self, ToolResult { call_id, name, text, images, is_error }: &ToolResult) {
        self.log(&format!("tool {name} {}", if *is_error { "failed" } else { "done" }));
        let pictures: Vec<_> = images.iter().map(|image| image.data.as_str()).collect();
        let bytes = Some(pictures.iter().map(|it| it.len()).sum::<usize>()).filter(|it| *it > 0);
        let pictures = bytes
            .filter(|_| matches!(self.mode, Mode::Events { has_images: true, .. }))
            .map(|_| pictures);
        let text = helve_pilot::unmarked(text);
        self.emit(
            "tool_result",
            json!({ "tool_name": name, "call_id": call_id, "ok": !is_error, "content_text": text, "screenshot_bytes": bytes, "screenshots_b64": pictures, "details": {} }),
        );
    }

    pub(super) fn show(&mut self, news: News) {
        let _turn = crate::prompt::SCREEN.blocking_lock();
        match (news, self.mode) {
            (News::Event(EventKind::TextDelta { text, .. }), Mode::Text) => {
                self.is_mid_line = !text.ends_with('\n');
                self.print(&safe::block(&text));
            }
            (
                News::Event(EventKind::TextDelta { text, .. }),
                Mode::Events { has_deltas: true, .. },
            ) => {
                self.emit("assistant_text_delta", json!({ "delta": text }));
            }
            (News::Event(EventKind::TurnStarted { .. }), _) => {
                self.end_turn();
                self.turns += 1;
            }
            (News::Event(EventKind::ModelRetry { message, .. }), _) => {
                self.end_line();
                crate::render::remark("warning", &format!("{message}; trying again"));
            }
            (News::Event(EventKind::PreflightWarning { message, .. }), _) => {
                crate::render::remark("warning", &message);
            }
            (News::Entry(Entry::User(text)), _) => {
                self.emit("user_message", json!({ "text": text }))
            }
            (News::Entry(Entry::Response(response)), _) => self.response(&response),
            (News::Entry(Entry::Result(result)), _) => self.result(&result),
            _ => {}
        }
    }

    /// Ends what is printed, given why the run failed if it did.
    pub(super) fn conclude(&mut self, failure: Option<&Error>) {
        self.end_line();
        match failure {
            Some(error) => self
                .emit("error", json!({ "code": "run_failed", "message": error.with_suggestion() })),
            None => {
                self.end_turn();
                self.emit("run_complete", json!({ "turns": self.turns }));
            }
        }
    }
}
