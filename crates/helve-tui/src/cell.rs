//! One thing in the conversation, and its rows.

use helve_agent::cut;
use helve_core::json::word;
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use serde_json::Value;

use crate::markdown;
use crate::wrap::{fit, marked};

/// How many lines are shown of a result, and rows of what the user has sent.
const RESULT_LINES: usize = 4;
const PROMPT_ROWS: usize = 20;

pub(crate) enum Cell {
    Banner {
        title: String,
        facts: Vec<(&'static str, String)>,
    },
    User(String),
    Text(String),
    Thought(String),
    Call(Call),
    /// What needs approval, in full.
    Question(String),
    Note(Tone, String),
}

#[derive(Clone, Copy)]
pub(crate) enum Tone {
    Plain,
    Warning,
    Error,
}

#[derive(Default)]
pub(crate) struct Call {
    pub(crate) id: String,
    name: String,
    arguments: String,
    /// Whether it has succeeded, once it has ended.
    pub(crate) ok: Option<bool>,
    pub(crate) millis: u64,
    result: Vec<String>,
    unshown: usize,
}

impl Call {
    pub(crate) fn new(id: &str, name: &str, arguments: &str) -> Self {
        let arguments = match arguments.parse() {
            Ok(Value::Object(all)) if all.len() == 1 && all.values().all(Value::is_string) => {
                all.values().map(word).collect()
            }
            Ok(Value::Object(all)) => {
                Vec::from_iter(all.iter().map(|(key, value)| format!("{key}={value}"))).join(" ")
            }
            _ => arguments.to_owned(),
        };
        Self {
            id: id.to_owned(),
            name: name.to_owned(),
            arguments: cut(&arguments, 240),
            ..Self::default()
        }
    }

    pub(crate) fn set_result(&mut self, text: &str) {
        let mut lines = text.lines().filter(|line| !line.trim().is_empty());
        self.result = lines.by_ref().take(RESULT_LINES).map(|line| fit(line, 600)).collect();
        self.unshown = lines.count();
    }

    fn rows(&self, width: usize) -> Vec<Line<'static>> {
        let mark = match self.ok {
            None => "◦ ".dim(),
            Some(true) => "✓ ".green(),
            Some(false) => "✗ ".red(),
        };
        let time = if self.millis < 1000 {
            String::new()
        } else {
            format!(" · {:.1}s", self.millis as f64 / 1000.0)
        };
        let head =
            [self.name.as_str().bold(), " ".into(), self.arguments.as_str().cyan(), time.dim()];
        let mut rows = marked(mark, &head, width);
        let more = (self.unshown > 0).then(|| format!("… {} more lines", self.unshown));
        for (at, line) in self.result.iter().chain(&more).enumerate() {
            let mark = if at == 0 { "  └ " } else { "    " }.dim();
            rows.extend(match self.ok == Some(false) && at == 0 {
                true => marked(mark, &[line.as_str().red()], width),
                false => vec![Line::from_iter([mark, fit(line, width.saturating_sub(4)).dim()])],
            });
        }
        rows
    }
}

fn banner(title: &str, facts: &[(&str, String)], width: usize) -> Vec<Line<'static>> {
    let (room, indent) =
        (width.saturating_sub(4).min(76), facts.iter().map(|it| it.0.len() + 2).max().unwrap_or(0));
    let version = concat!(" v", env!("CARGO_PKG_VERSION"));
    let head = [
        Line::from_iter([
            fit(title, room).bold(),
            fit(version, room.saturating_sub(title.len())).dim(),
        ]),
        Line::default(),
    ];
    let fact = |(label, value): &(&str, String)| {
        Line::from_iter([
            format!("{label:indent$}").dim(),
            fit(value, room.saturating_sub(indent)).into(),
        ])
    };
    let inner: Vec<_> = head.into_iter().chain(facts.iter().map(fact)).collect();
    let most = inner.iter().map(Line::width).max().unwrap_or(0);
    let edge = |left, right| Line::from(format!("{left}{}{right}", "─".repeat(most + 2))).dim();
    let boxed = |line: Line<'static>| {
        let end = format!("{} │", " ".repeat(most - line.width())).dim();
        Line::from_iter(["│ ".dim()].into_iter().chain(line.spans).chain([end]))
    };
    [edge('╭', '╮')]
        .into_iter()
        .chain(inner.into_iter().map(boxed))
        .chain([edge('╰', '╯')])
        .collect()
}

fn prose(mark: Span<'static>, text: &str, width: usize) -> Vec<Line<'static>> {
    let mut rows = markdown::rows(text, width.saturating_sub(2));
    let marks = std::iter::once(mark).chain(std::iter::repeat("  ".into()));
    rows.iter_mut().zip(marks).for_each(|(row, mark)| row.spans.insert(0, mark));
    rows
}

impl Cell {
    pub(crate) fn rows(&self, width: usize) -> Vec<Line<'static>> {
        match self {
            Self::Banner { title, facts } => banner(title, facts, width),
            Self::User(text) => {
                let mut rows = marked("› ".magenta().bold(), &[text.as_str().bold()], width);
                if let more @ 1.. = rows.len().saturating_sub(PROMPT_ROWS) {
                    rows.splice(PROMPT_ROWS.., [format!("  … {more} more lines").dim().into()]);
                }
                rows
            }
            Self::Text(text) => prose("• ".into(), text, width),
            Self::Thought(text) => {
                prose("• ".into(), text, width).into_iter().map(|row| row.dim().italic()).collect()
            }
            Self::Call(call) => call.rows(width),
            Self::Question(text) => marked("? ".yellow().bold(), &[text.into()], width),
            Self::Note(Tone::Plain, text) => marked("· ".dim(), &[text.as_str().dim()], width),
            Self::Note(Tone::Warning, text) => {
                marked("! ".yellow(), &[text.as_str().yellow()], width)
            }
            Self::Note(Tone::Error, text) => marked("■ ".red(), &[text.as_str().red()], width),
        }
    }
}
