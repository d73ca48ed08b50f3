//! Lists to choose from with the keyboard.

mod models;
mod tools;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

pub(crate) use self::models::ModelPicker;
pub(crate) use self::tools::ToolPicker;
use crate::editor::Editor;
use crate::wrap::fit;

#[derive(Default)]
pub(crate) struct Row {
    pub(crate) mark: Span<'static>,
    pub(crate) label: String,
    pub(crate) about: String,
}

/// How a key has left a picker.
pub(crate) enum Verdict<T> {
    Open,
    Cancelled,
    Chosen(T),
}

/// A picker as it is drawn.
pub(crate) struct Menu<'a> {
    pub(crate) title: String,
    pub(crate) search: &'a Search,
    pub(crate) rows: Vec<Row>,
    pub(crate) keys: &'static str,
}

/// The words that narrow a list, and the cursor in what is left.
#[derive(Default)]
pub(crate) struct Search {
    pub(crate) editor: Editor,
    pub(crate) cursor: usize,
}

/// The place `by` rows on from `cursor` in a list of `count`, round its ends.
pub(crate) fn around(cursor: usize, by: isize, count: usize) -> usize {
    (cursor.cast_signed() + by).rem_euclid(count.max(1).cast_signed()).cast_unsigned()
}

/// The letter of a key that is pressed with Ctrl.
pub(crate) fn control(key: KeyEvent) -> Option<char> {
    key.code.as_char().filter(|_| key.modifiers == KeyModifiers::CONTROL)
}

impl Search {
    pub(crate) fn paste(&mut self, text: &str) {
        self.editor.insert(&helve_agent::cut(text, 200));
        self.cursor = 0;
    }

    /// Moves among `count` rows, or edits the words.
    fn press(&mut self, key: KeyEvent, count: usize) {
        match key.code {
            KeyCode::Up => self.cursor = around(self.cursor, -1, count),
            KeyCode::Down => self.cursor = around(self.cursor, 1, count),
            _ if control(key) == Some('j') => {}
            _ => {
                let before = self.editor.text().len();
                self.editor.press(key);
                self.cursor *= usize::from(self.editor.text().len() == before);
            }
        }
    }
}

/// At most `height` of the rows, around the one at `cursor`.
pub(crate) fn list(rows: &[Row], cursor: usize, width: usize, height: usize) -> Vec<Line<'static>> {
    let first = cursor.saturating_sub(height / 2).min(rows.len().saturating_sub(height));
    let column = rows.iter().map(|row| row.label.width() + 2).max().unwrap_or(0);
    let line = |(at, row): (usize, &Row)| {
        let (pointer, style) =
            if at == cursor { ("› ", Style::new().cyan().bold()) } else { ("  ", Style::new()) };
        let room = width.saturating_sub(2 + row.mark.width());
        let label = fit(&row.label, room);
        let about = Some(room.saturating_sub(column))
            .filter(|left| *left > 5)
            .map_or(String::new(), |left| {
                " ".repeat(column.saturating_sub(label.width())) + &fit(&row.about, left)
            });
        Line::from_iter([
            Span::styled(pointer, style),
            row.mark.clone(),
            Span::styled(label, style),
            about.dim(),
        ])
    };
    rows.iter().enumerate().skip(first).take(height).map(line).collect()
}
