//! What each key does.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, MouseEventKind};
use helve_core::text::size;
use helve_exec::Answer;

use super::{App, Modal, Order};
use crate::cell::Tone;
use crate::picker::{Row, Verdict, around, control};
use crate::{commands, editor};

impl App<'_> {
    pub(crate) fn take(&mut self, input: Event) {
        match input {
            Event::Key(key) if key.kind != KeyEventKind::Release => self.press(key),
            Event::Paste(text) => self.paste(&text),
            Event::Mouse(mouse) if mouse.kind == MouseEventKind::ScrollUp => self.scroll(-3),
            Event::Mouse(mouse) if mouse.kind == MouseEventKind::ScrollDown => self.scroll(3),
            _ => {}
        }
    }

    fn scroll(&mut self, by: isize) {
        let view = &mut self.viewport;
        view.top = Some(view.top.unwrap_or(view.last_top).saturating_add_signed(by))
            .filter(|top| *top < view.last_top);
    }

    fn paste(&mut self, text: &str) {
        match &mut self.modal {
            Some(Modal::Models(picker)) => picker.search.paste(text),
            Some(Modal::Tools(picker)) => picker.search.paste(text),
            _ if self.editor.insert(text) => self.completion = Some(0),
            _ => self.log.note(
                Tone::Error,
                format!("that would pass a prompt's limit of {}", size(editor::MAX_BYTES as u64)),
            ),
        }
    }

    fn press(&mut self, key: KeyEvent) {
        let page = self.viewport.height.saturating_sub(2).max(1).cast_signed();
        match (key.code, control(key)) {
            (KeyCode::PageUp, _) => self.scroll(-page),
            (KeyCode::PageDown, _) => self.scroll(page),
            (_, Some('l')) => self.orders.push_back(Order::Repaint),
            _ => match self.modal.take() {
                Some(modal) => self.modal = self.press_in(modal, key),
                None => self.compose(key),
            },
        }
    }

    /// Gives the modal back if it stays open.
    fn press_in(&mut self, mut modal: Modal, key: KeyEvent) -> Option<Modal> {
        let stays = match &mut modal {
            Modal::Models(picker) => match picker.press(key) {
                Verdict::Chosen(model) => {
                    self.adopt_model(model);
                    false
                }
                verdict => matches!(verdict, Verdict::Open),
            },
            Modal::Tools(picker) => match picker.press(key) {
                Verdict::Chosen(disabled) => !self.adopt_tools(disabled),
                verdict => matches!(verdict, Verdict::Open),
            },
            Modal::Approval(_) if control(key) == Some('c') => {
                self.interrupt();
                false
            }
            Modal::Approval(prompt) if !prompt.is_listening() && key.code != KeyCode::Esc => {
                prompt.stir();
                self.compose(key);
                true
            }
            Modal::Approval(prompt) => {
                let Some(answer) = prompt.press(key) else {
                    // Whoever writes on has not seen the question.
                    if let KeyCode::Char(_) = key.code {
                        prompt.stir();
                        self.compose(key);
                    }
                    return Some(modal);
                };
                self.viewport.top = None;
                self.log
                    .note(Tone::Plain, if answer == Answer::No { "Refused." } else { "Approved." });
                if let Modal::Approval(prompt) = modal {
                    prompt.answer(answer);
                }
                return None;
            }
        };
        stays.then_some(modal)
    }

    fn interrupt(&mut self) {
        self.work.iter_mut().for_each(|work| work.label = "Stopping");
        self.orders.push_back(Order::Interrupt);
    }

    /// What the prompt may be completed to.
    pub(crate) fn completions(&self) -> Vec<Row> {
        match self.completion.is_some() && !self.history.is_browsing(self.editor.text()) {
            true => commands::completions(self.editor.text(), &self.skills),
            false => Vec::new(),
        }
    }

    fn compose(&mut self, key: KeyEvent) {
        let (rows, cursor) = (self.completions(), self.completion.unwrap_or(0));
        let (is_empty, by) =
            (self.editor.text().is_empty(), if key.code == KeyCode::Up { -1 } else { 1 });
        let is_plain = key.modifiers.is_empty();
        match (key.code, control(key), rows.get(cursor)) {
            (KeyCode::Up | KeyCode::Down, _, Some(_)) => {
                return self.completion = Some(around(cursor, by, rows.len()));
            }
            (KeyCode::Esc, _, Some(_)) => return self.completion = None,
            (KeyCode::Tab, _, Some(row)) => {
                drop(self.editor.set(format!("{} ", row.label.trim_end())))
            }
            (KeyCode::Enter, _, Some(row)) if is_plain && row.label.ends_with(' ') => {
                drop(self.editor.set(row.label.clone()))
            }
            (KeyCode::Enter, _, row) if is_plain => {
                let typed = self.editor.set(String::new());
                let text = row.map_or(typed, |row| row.label.clone());
                self.completion = Some(0);
                return Some(text)
                    .filter(|it| !it.trim().is_empty())
                    .into_iter()
                    .for_each(|it| self.submit(it));
            }
            (KeyCode::Esc, ..) | (_, Some('c'), _) if self.work.is_some() => self.interrupt(),
            (_, Some('d'), _) if is_empty && self.work.is_some() => self.interrupt(),
            (_, Some('c' | 'd'), _) if is_empty => self.orders.push_back(Order::Quit),
            (_, Some('c'), _) => drop(self.history.keep(&self.editor.set(String::new()))),
            (KeyCode::Up | KeyCode::Down, ..) => {
                if !self.editor.step(by, self.viewport.editor_width)
                    && let Some(prompt) = self.history.step(by, self.editor.text())
                {
                    self.editor.set(prompt);
                }
            }
            _ => self.editor.press(key),
        }
        self.completion = Some(0);
    }
}
