//! The conversation's state, and what a run's news does to it. It touches no terminal.

mod input;

use std::collections::VecDeque;
use std::time::Instant;

use helve_agent::{Entry, Errand, EventKind, Mind, Skills, Summary, Tokens};
use helve_core::{Code, Error, Result};
use helve_model::{Model, Roster};

use crate::approval::Prompt;
use crate::cell::{Cell, Tone};
use crate::commands::{self, Command};
use crate::editor::Editor;
use crate::history::History;
use crate::log::Log;
use crate::picker::{ModelPicker, ToolPicker};
use crate::{News, Opening, Partner};

/// What the loop is to do.
pub(crate) enum Order {
    Start(Errand),
    Interrupt,
    Repaint,
    Quit,
}

/// What has the keyboard in the place of the prompt.
pub(crate) enum Modal {
    Models(ModelPicker),
    Tools(ToolPicker),
    Approval(Prompt),
}

pub(crate) struct Work {
    pub(crate) since: Instant,
    pub(crate) label: &'static str,
}

#[derive(Default)]
pub(crate) struct Spent {
    pub(crate) input: u64,
    pub(crate) output: u64,
    /// The size of the conversation, by the last response.
    pub(crate) context: u64,
}

/// What the last frame showed, which keys move within.
#[derive(Default)]
pub(crate) struct Viewport {
    /// The first row of the log that is shown, unless it follows the end.
    pub(crate) top: Option<usize>,
    /// What has just been asked, which is to be shown from its start.
    pub(crate) question: Option<Cell>,
    pub(crate) last_top: usize,
    pub(crate) height: usize,
    pub(crate) editor_width: usize,
}

pub(crate) struct App<'a> {
    partner: &'a dyn Partner,
    roster: Roster,
    skills: Skills,
    history: History,
    orders: VecDeque<Order>,
    /// Warnings that each run would give again.
    warned: Vec<String>,
    pub(crate) mind: Mind,
    pub(crate) log: Log,
    pub(crate) editor: Editor,
    pub(crate) modal: Option<Modal>,
    /// The cursor among the completions, unless they have been dismissed.
    pub(crate) completion: Option<usize>,
    pub(crate) work: Option<Work>,
    /// What was sent during a run, to be sent after it.
    pub(crate) queue: VecDeque<String>,
    pub(crate) spent: Spent,
    pub(crate) viewport: Viewport,
}

impl<'a> App<'a> {
    pub(crate) fn new(partner: &'a dyn Partner, opening: Opening) -> Self {
        let Opening { title, facts, warnings, mind, roster, skills, past, prompt, history } =
            opening;
        let mut log = Log::default();
        log.add(Cell::Banner { title, facts });
        past.into_iter().for_each(|entry| log.recall(entry, partner));
        log.end_run();
        warnings
            .iter()
            .chain(&skills.complaints)
            .for_each(|warning| log.note(Tone::Warning, warning));
        let mut app = Self {
            history: History::load(history),
            orders: VecDeque::new(),
            warned: Vec::new(),
            editor: Editor::default(),
            modal: None,
            completion: Some(0),
            work: None,
            queue: VecDeque::new(),
            spent: Spent::default(),
            viewport: Viewport::default(),
            partner,
            roster,
            skills,
            mind,
            log,
        };
        prompt.into_iter().for_each(|prompt| app.submit(prompt));
        app
    }

    pub(crate) fn next_order(&mut self) -> Option<Order> {
        self.orders.pop_front()
    }

    pub(crate) fn has_orders(&self) -> bool {
        !self.orders.is_empty()
    }

    fn complain(&mut self, error: &Error) {
        self.log.note(Tone::Error, error.with_suggestion());
    }

    fn spend(&mut self, usage: &Tokens) {
        self.spent.input = self.spent.input.saturating_add(usage.input);
        self.spent.output = self.spent.output.saturating_add(usage.output);
    }

    pub(crate) fn hear(&mut self, news: News) {
        let event = match news {
            News::Event(event) => event.kind,
            News::Entry(Entry::Result(result)) => {
                return self.log.set_result(&result, self.partner);
            }
            News::Entry(_) => return,
            News::Question(request) => {
                self.log.add(Cell::Question(request.text.clone()));
                self.viewport.question = Some(Cell::Question(request.text.clone()));
                self.modal = Some(Modal::Approval(Prompt::new(request)));
                return;
            }
        };
        self.log.follow(&event);
        match event {
            EventKind::ModelResponded { usage, .. } if usage.input > 0 => {
                self.spend(&usage);
                self.spent.context = usage.input.saturating_add(usage.output);
            }
            EventKind::Compacted { usage, .. } => {
                self.spend(&usage);
                self.spent.context = usage.output;
            }
            EventKind::PreflightWarning { message, .. } if !self.warned.contains(&message) => {
                self.log.note(Tone::Warning, self.warned.push_mut(message).clone());
            }
            _ => {}
        }
    }

    /// Ends a run. What was queued behind one that failed goes back to the editor.
    pub(crate) fn conclude(&mut self, ended: Result<Summary>) {
        (self.work, self.modal) = (None, None);
        self.log.end_run();
        match ended.map_or_else(Some, |summary| summary.failure()) {
            None => {
                while self.work.is_none()
                    && let Some(text) = self.queue.pop_front()
                {
                    self.submit(text);
                }
                return;
            }
            Some(error) if error.code == Code::Cancelled => {
                self.log.note(Tone::Warning, "Interrupted.")
            }
            Some(error) => self.complain(&error),
        }
        let queued = Vec::from(std::mem::take(&mut self.queue));
        self.hand_back(queued.join("\n"));
    }

    /// Puts text into the editor, ahead of what is being written there.
    fn hand_back(&mut self, text: String) {
        if !text.is_empty() {
            let draft = self.editor.set(String::new());
            self.editor.set(if draft.is_empty() { text } else { format!("{text}\n{draft}") });
        }
    }

    fn start(&mut self, errand: Errand, label: &'static str) {
        self.work = Some(Work { since: Instant::now(), label });
        self.orders.push_back(Order::Start(errand));
    }

    /// Makes `mind` the one in use if it will do, and says whether it would.
    fn adopt(&mut self, mind: Mind, announcement: String) -> bool {
        let checked = self.partner.check(&mind);
        match &checked {
            Ok(()) => {
                self.mind = mind;
                self.log.note(Tone::Plain, announcement);
            }
            Err(error) => self.complain(error),
        }
        checked.is_ok()
    }

    fn adopt_model(&mut self, model: Model) {
        let reset =
            if self.mind.disabled_tools.is_empty() { "" } else { ", with all of its tools" };
        let announcement = format!("The model is now {model}{reset}.");
        self.adopt(
            Mind { model, effort: self.mind.effort, disabled_tools: Vec::new() },
            announcement,
        );
    }

    fn adopt_tools(&mut self, disabled_tools: Vec<String>) -> bool {
        let all = self.partner.tools(&self.mind.model);
        let on = all.iter().filter(|tool| !disabled_tools.contains(&tool.name)).count();
        self.adopt(
            Mind { disabled_tools, ..self.mind.clone() },
            format!("The model has {on} of its {} tools.", all.len()),
        )
    }

    fn obey(&mut self, text: &str) -> Result<()> {
        match Command::read(text).map_err(Error::invalid_input)? {
            Command::Help => self.log.note(Tone::Plain, commands::KEYS),
            Command::Quit => self.orders.push_back(Order::Quit),
            Command::Thinking("") => {
                self.log.note(Tone::Plain, format!("Thinking is {}.", self.mind.effort))
            }
            Command::Thinking(level) => {
                self.mind.effort = level
                    .to_lowercase()
                    .parse()
                    .map_err(|why| Error::invalid_input(format!("the level: {why}")))?;
                self.log.note(
                    Tone::Plain,
                    format!("Thinking is {} from the next prompt on.", self.mind.effort),
                );
            }
            Command::Prompt if self.work.is_some() => self.queue.push_back(text.to_owned()),
            Command::Prompt => {
                let prompt = self.skills.expand(text)?;
                self.log.add(Cell::User(text.to_owned()));
                self.start(Errand::Prompt(prompt), "Working");
            }
            _ if self.work.is_some() => self
                .log
                .note(Tone::Warning, format!("{text} must wait until the model has finished.")),
            Command::Compact => self.start(Errand::Compact, "Compacting"),
            Command::Tools => {
                let picker = ToolPicker::new(
                    self.partner.tools(&self.mind.model),
                    &self.mind.disabled_tools,
                );
                self.modal = Some(Modal::Tools(picker));
            }
            Command::Model(word) => {
                match (!word.is_empty()).then(|| self.roster.resolve(word)) {
                    Some(Ok(model)) => {
                        self.adopt_model(model);
                        return Ok(());
                    }
                    Some(Err(error)) => self.log.note(Tone::Error, error.to_string()),
                    None => {}
                }
                self.modal =
                    Some(Modal::Models(ModelPicker::new(&self.roster, &self.mind.model, word)));
            }
        }
        Ok(())
    }

    /// Sends a prompt or runs a command. One that is refused stays in the editor.
    fn submit(&mut self, text: String) {
        self.viewport.top = None;
        match self.obey(text.trim()) {
            Ok(()) => self.history.record(text.trim()),
            Err(error) => {
                self.complain(&error);
                self.hand_back(text);
                self.completion = None;
            }
        }
    }
}
