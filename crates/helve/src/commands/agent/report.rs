//! What a run prints: progress and a summary on stderr, and on stdout the answer, the summary
//! or the events.

use std::io::{self, Write};
use std::time::SystemTime;

use helve_agent::{Event, EventKind, Record, Sandbox, Stats, Status, Summary, ToolCall};
use helve_core::{safe, text};
use helve_sys::fs;
use helve_sys::output::Stream;

use crate::render::remark;

helve_core::words! {
    pub(super) enum Level {
        Debug = "debug",
        Info = "info",
        Warn = "warn",
        Error = "error",
    }
}

/// What goes to stdout.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Plain,
    Json,
    Stream,
}

pub(super) struct Reporter {
    pub(super) shows_progress: bool,
    pub(super) shows_reasoning: bool,
    mode: Mode,
    level: Level,
    is_external: bool,
    began: SystemTime,
    /// The text of this turn that has been shown as it came.
    streamed: String,
    is_mid_line: bool,
    /// Why stdout takes no more.
    fault: Option<io::Error>,
}

/// If stderr is closed, there is nowhere left to complain.
fn tell(text: &str) {
    let _ = Stream::Err.write_all(text.as_bytes());
}

fn time(ms: u64) -> String {
    match ms {
        ..1000 => format!("{ms}ms"),
        1000..60_000 => format!("{:.1}s", ms as f64 / 1000.0),
        _ => format!("{}m{:02}s", ms / 60_000, ms / 1000 % 60),
    }
}

fn pretty(summary: &Summary) -> String {
    serde_json::to_string_pretty(summary).unwrap_or_default() + "\n"
}

/// A summary for a person.
fn table(summary: &Summary) -> String {
    let Summary {
        status,
        run_id,
        session_id,
        provider,
        model,
        effort,
        wall_ms,
        stats,
        sandbox,
        ..
    } = summary;
    let Stats { turns, tool_calls, failed_tool_calls, max_parallel_tools, tokens, .. } = stats;
    let [wall, thinking, busy, both] =
        [*wall_ms, stats.model_ms, stats.tool_busy_ms, stats.tool_model_overlap_ms].map(time);
    let by_name: String =
        stats.tools_by_name.iter().map(|(name, count)| format!(", {name} {count}")).collect();
    let sandbox = sandbox.as_ref().map(|it| match it.landlock_abi {
        Some(version) => format!("{}, enforced by Landlock {version}", it.mode),
        None if it.mode == Sandbox::Off => it.mode.to_string(),
        None => format!("{}, not enforced on commands", it.mode),
    });
    let rows = [
        (
            "status",
            match (status, summary.runner_exit_code) {
                (Status::Error, -1) => format!("{status}: the runner was killed"),
                (Status::Error, code @ 2..) => format!("{status}: the runner exited {code}"),
                _ => status.to_string(),
            },
        ),
        (
            "model",
            if model.is_empty() {
                String::new()
            } else {
                format!("{provider} {model}, effort {effort}")
            },
        ),
        ("time", format!("{wall}: model {thinking}, tools {busy}, both at once {both}")),
        ("turns", turns.to_string()),
        (
            "tools",
            format!(
                "{tool_calls} called, {failed_tool_calls} failed, at most {max_parallel_tools} at once{by_name}"
            ),
        ),
        (
            "tokens",
            format!(
                "{} in ({} cached), {} out ({} reasoning)",
                tokens.input, tokens.cached_input, tokens.output, tokens.reasoning
            ),
        ),
        ("sandbox", sandbox.unwrap_or_default()),
        ("session", session_id.clone()),
        ("run", run_id.clone()),
    ];
    let failures = stats.failures.iter().filter(|failure| !stats.errors.contains(failure));
    let faults = failures.chain(&stats.errors).take(10).map(|message| ("error", message.clone()));
    let rows = rows.into_iter().chain(faults).filter(|(_, value)| !value.is_empty());
    rows.map(|(name, value)| format!("{name:<8} {}\n", safe::line(&value))).collect()
}

/// The exit status, given that of the run and how writing to stdout went.
fn exit_status(own: u8, fault: Option<io::Error>) -> u8 {
    match fault.filter(|error| error.kind() != io::ErrorKind::BrokenPipe) {
        Some(error) => {
            remark("error", &format!("cannot write the result: {error}"));
            1
        }
        None => own,
    }
}

/// Prints what `stats` gives, and gives its exit status.
pub(super) fn statistics(summary: &Summary, as_json: bool) -> u8 {
    exit_status(
        0,
        Stream::Out
            .write_all(if as_json { pretty(summary) } else { table(summary) }.as_bytes())
            .err(),
    )
}

impl Reporter {
    pub(super) fn new(mode: Mode, level: Level, is_external: bool) -> Self {
        let (began, streamed) = (SystemTime::now(), String::new());
        Self {
            shows_progress: false,
            shows_reasoning: false,
            mode,
            level,
            is_external,
            began,
            streamed,
            is_mid_line: false,
            fault: None,
        }
    }

    fn print(&mut self, text: &str) {
        self.fault = self.fault.take().or_else(|| Stream::Out.write_all(text.as_bytes()).err());
    }

    fn end_line(&mut self) {
        if std::mem::take(&mut self.is_mid_line) {
            tell("\n");
        }
    }

    fn log(&mut self, level: Level, message: &str) {
        if level >= self.level {
            self.end_line();
            remark(if level == Level::Warn { "warning" } else { level.as_str() }, message);
        }
    }

    /// Shows an event, and says whether anyone still reads the run's output.
    pub(super) fn show(&mut self, event: &Event) -> bool {
        let _turn = crate::prompt::SCREEN.blocking_lock();
        if self.mode == Mode::Stream {
            let mut event = event.clone();
            // With uagent's runner, the stream is uagent's, field for field.
            if let (EventKind::RunFinished { summary, .. }, true) =
                (&mut event.kind, self.is_external)
            {
                summary.sandbox = None;
            }
            self.print(&(serde_json::to_string(&event).unwrap_or_default() + "\n"));
        }
        match &event.kind {
            EventKind::PreflightWarning { message, .. } => self.log(Level::Warn, message),
            EventKind::ModelRetry { delay_ms, message, .. } => {
                self.log(Level::Warn, &format!("{message}; trying again in {}", time(*delay_ms)))
            }
            EventKind::RunnerError { message, .. } if self.mode == Mode::Stream => {
                self.log(Level::Error, message)
            }
            EventKind::TextDelta { .. } => {}
            _ if self.level == Level::Debug => self.log(
                Level::Debug,
                &text::excerpt(&serde_json::to_string(event).unwrap_or_default(), 500),
            ),
            _ => {}
        }
        if self.shows_progress {
            self.progress(&event.kind);
        }
        self.fault.is_none()
    }

    fn progress(&mut self, kind: &EventKind) {
        let called = |ToolCall { name, label, .. }: &ToolCall| format!("{name} {label}");
        let line = match kind {
            EventKind::TextDelta { text, .. } => {
                self.streamed += text;
                self.is_mid_line = !text.ends_with('\n');
                return tell(&safe::block(text));
            }
            EventKind::ModelRetry { .. } => return self.streamed.clear(),
            EventKind::AssistantMessage { text, .. } if !self.streamed.contains(text.as_str()) => {
                self.streamed += text;
                self.end_line();
                return tell(&format!("{}\n", safe::block(text)));
            }
            EventKind::RunStarted { provider, model, workspace, .. } => {
                format!("{provider} {model} in {workspace}")
            }
            EventKind::TurnStarted { turn, .. } => {
                self.streamed.clear();
                format!("turn {turn}")
            }
            EventKind::Compacted { .. } => "the conversation was compacted".to_owned(),
            EventKind::Reasoning { text, .. } if self.shows_reasoning => {
                format!("thinking: {text}")
            }
            EventKind::ToolCalled { tool, .. } => format!("> {}", called(tool)),
            EventKind::ToolFinished { tool, ok, detail, duration_ms, .. } => {
                format!(
                    "{} {}: {detail}, {}",
                    if *ok { "<" } else { "!" },
                    helve_agent::cut(&called(tool), 60),
                    time(*duration_ms)
                )
            }
            _ => return,
        };
        self.end_line();
        tell(&format!(
            "[{:>6.1}s] {}\n",
            self.began.elapsed().unwrap_or_default().as_secs_f64(),
            safe::line(&line)
        ));
    }

    /// Prints the end of a run, and gives its exit status.
    pub(super) fn conclude(mut self, summary: &Summary, record: &Record) -> u8 {
        self.end_line();
        let said = fs::read_text(&record.dir().join("stderr.log"), 16 << 20).unwrap_or_default();
        let level = if self.is_external && summary.status != Status::Error {
            Level::Info
        } else {
            Level::Warn
        };
        let last: Vec<_> =
            said.lines().rev().filter(|line| !line.trim().is_empty()).take(10).collect();
        last.iter().rev().for_each(|line| self.log(level, &text::excerpt(line, 500)));
        self.log(Level::Info, &format!("the run's record is in {}", record.dir().display()));
        let answer = format!("{}\n", summary.answer);
        let is_on_screen = Stream::Err.is_terminal() && self.streamed.contains(&summary.answer);
        match self.mode {
            Mode::Json => self.print(&pretty(summary)),
            Mode::Plain if !summary.answer.is_empty() && !Stream::Out.is_terminal() => {
                self.print(&answer)
            }
            Mode::Plain if !summary.answer.is_empty() && !is_on_screen => {
                self.print(&safe::block(&answer))
            }
            _ => {}
        }
        if self.mode != Mode::Stream {
            tell(&format!("\n{}", table(summary)));
        }
        exit_status(summary.status.exit_code(), self.fault)
    }
}
