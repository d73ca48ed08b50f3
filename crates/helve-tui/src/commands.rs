//! The words after `/`, and completing them.

use helve_agent::{Effort, Skills};

use crate::fuzzy;
use crate::picker::Row;

const COMMANDS: [(&str, &str); 6] = [
    ("/model", "choose the model"),
    ("/tools", "choose the tools that it may call"),
    ("/thinking ", "set how hard it thinks"),
    ("/compact", "replace the conversation by a summary"),
    ("/help", "show the keys"),
    ("/quit", "leave"),
];

pub(crate) const KEYS: &str = "enter sends; ctrl+j, alt+enter or shift+enter starts a new line\n\
    ↑ and ↓ go through earlier prompts; tab completes after /\n\
    page up, page down and the wheel scroll; shift and a drag selects\n\
    esc or ctrl+c interrupts, and a second kills\n\
    ctrl+c clears the prompt, or else leaves, as ctrl+d does";

/// What the user has sent.
pub(crate) enum Command<'a> {
    Model(&'a str),
    Tools,
    Thinking(&'a str),
    Compact,
    Help,
    Quit,
    /// Words for the model, which may start with a path or a skill.
    Prompt,
}

impl<'a> Command<'a> {
    pub(crate) fn read(text: &'a str) -> Result<Self, String> {
        let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let is_name = |name: &str| !name.is_empty() && name.chars().all(char::is_alphabetic);
        Ok(match (word, rest.trim()) {
            ("/model", rest) => Self::Model(rest),
            ("/thinking", rest) => Self::Thinking(rest),
            ("/tools", "") => Self::Tools,
            ("/compact", "") => Self::Compact,
            ("/help", "") => Self::Help,
            ("/quit" | "/exit", "") => Self::Quit,
            _ if COMMANDS.iter().any(|it| it.0 == word) => {
                return Err(format!("{word} takes nothing after it"));
            }
            _ if word.strip_prefix('/').is_some_and(is_name) => {
                let hint = helve_core::spelling::hint(word, COMMANDS.map(|it| it.0.trim_end()));
                return Err(format!("there is no command {word}{hint}"));
            }
            _ => Self::Prompt,
        })
    }
}

/// What `text` may be the start of. A completion that ends with a space needs more words.
pub(crate) fn completions(text: &str, skills: &Skills) -> Vec<Row> {
    let row = |label: String, about: &str| Row { label, about: about.to_owned(), ..Row::default() };
    if let Some(start) = text.strip_prefix("/thinking ") {
        let levels = Effort::WORDS.iter().filter(|level| level.starts_with(start));
        return levels.map(|level| row(format!("/thinking {level}"), "")).collect();
    }
    let Some(start) =
        text.strip_prefix('/').filter(|it| !it.contains(|c: char| c.is_whitespace() || c == '/'))
    else {
        return Vec::new();
    };
    let own = COMMANDS.iter().map(|(name, about)| row((*name).to_owned(), about));
    let skills = skills.usable.iter().map(|it| row(format!("/skill:{}", it.name), &it.description));
    let mut rows = fuzzy::narrow(own.chain(skills), start, |row| vec![row.label[1..].to_owned()]);
    rows.sort_by_key(|row| row.label.trim_end() != text);
    rows
}
