//! Earlier prompts. Their file has one to a line, as `{"v": 1, "text": ...}`.

use std::path::PathBuf;

use helve_sys::fs::{self, Audience, Durability};
use serde_json::{Value, json};

const VERSION: u32 = 1;
/// How many are kept, once there are twice as many.
const KEPT: usize = 500;
/// A longer prompt is not written down.
const MAX_PROMPT_BYTES: usize = 16 << 10;

#[derive(Default)]
pub(crate) struct History {
    file: Option<PathBuf>,
    prompts: Vec<String>,
    /// Which is being shown, and what was being written before.
    shown: Option<(usize, String)>,
}

impl History {
    /// It is a convenience, so what cannot be read or written is done without.
    pub(crate) fn load(file: Option<PathBuf>) -> Self {
        let text =
            file.as_ref().and_then(|file| fs::read_text(file, 128 << 20).ok()).unwrap_or_default();
        let lines: Vec<_> = text.lines().collect();
        let kept = &lines[lines.len().saturating_sub(KEPT)..];
        if let Some(file) = file.as_ref().filter(|_| lines.len() > 2 * KEPT) {
            let _ = fs::write(file, (kept.join("\n") + "\n").as_bytes(), Audience::Owner);
        }
        let prompt = |line: &&str| {
            let line = line.parse::<Value>().ok().filter(|it| it["v"] == VERSION)?;
            line["text"].as_str().map(str::to_owned)
        };
        Self { file, prompts: kept.iter().filter_map(prompt).collect(), shown: None }
    }

    /// Keeps text for as long as the conversation lasts, and says whether it is new.
    pub(crate) fn keep(&mut self, text: &str) -> bool {
        self.shown = None;
        let is_new = self.prompts.last().is_none_or(|last| last != text);
        self.prompts.extend(is_new.then(|| text.to_owned()));
        is_new
    }

    /// Keeps a prompt for good.
    pub(crate) fn record(&mut self, text: &str) {
        if self.keep(text)
            && text.len() <= MAX_PROMPT_BYTES
            && let Some(file) = &self.file
        {
            let line = format!("{}\n", json!({ "v": VERSION, "text": text }));
            let _ = fs::append_lines(file, line.as_bytes(), Durability::Buffered);
        }
    }

    pub(crate) fn is_browsing(&self, text: &str) -> bool {
        self.shown.as_ref().is_some_and(|(at, _)| self.prompts[*at] == text)
    }

    /// The prompt before or after the one that is shown. After the last comes `draft` again.
    pub(crate) fn step(&mut self, by: isize, draft: &str) -> Option<String> {
        let now = self.shown.as_ref().map_or(self.prompts.len(), |(at, _)| *at);
        let next = now.checked_add_signed(by)?;
        let Some(prompt) = self.prompts.get(next) else {
            return self.shown.take().map(|(_, draft)| draft);
        };
        self.shown.get_or_insert_with(|| (next, draft.to_owned())).0 = next;
        Some(prompt.clone())
    }
}
