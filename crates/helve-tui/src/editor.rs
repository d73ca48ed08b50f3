//! The text that the user is writing, on any number of lines.

use std::ops::Range;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::wrap::breaks;

/// The size limit of a prompt.
pub(crate) const MAX_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(crate) struct Editor {
    text: String,
    /// In bytes, between two graphemes.
    cursor: usize,
    /// What was last cut.
    killed: String,
}

/// A grapheme as the editor shows it, where a tab or a control takes one column.
fn visible(grapheme: &str) -> &str {
    match grapheme {
        "\t" => "→",
        _ if grapheme.contains(helve_core::safe::is_unsafe) => "�",
        _ => grapheme,
    }
}

impl Editor {
    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// Replaces the text, and gives what it was.
    pub(crate) fn set(&mut self, text: String) -> String {
        self.cursor = text.len();
        std::mem::replace(&mut self.text, text)
    }

    /// Says whether there was room.
    pub(crate) fn insert(&mut self, text: &str) -> bool {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let fits = self.text.len() + text.len() <= MAX_BYTES;
        if fits {
            self.text.insert_str(self.cursor, &text);
            self.cursor += text.len();
        }
        fits
    }

    fn before(&self) -> usize {
        self.text[..self.cursor].grapheme_indices(true).next_back().map_or(0, |(at, _)| at)
    }

    fn after(&self) -> usize {
        self.cursor + self.text[self.cursor..].graphemes(true).next().map_or(0, str::len)
    }

    fn word_before(&self) -> usize {
        self.text[..self.cursor].trim_end().trim_end_matches(|c: char| !c.is_whitespace()).len()
    }

    fn word_after(&self) -> usize {
        self.text.len()
            - self.text[self.cursor..]
                .trim_start()
                .trim_start_matches(|c: char| !c.is_whitespace())
                .len()
    }

    fn line_start(&self) -> usize {
        self.text[..self.cursor].rfind('\n').map_or(0, |at| at + 1)
    }

    fn line_end(&self) -> usize {
        self.text[self.cursor..].find('\n').map_or(self.text.len(), |at| self.cursor + at)
    }

    fn cut_to(&mut self, end: usize) -> String {
        let range = self.cursor.min(end)..self.cursor.max(end);
        self.cursor = range.start;
        self.text.drain(range).collect()
    }

    /// Takes the keys of a shell's line editor.
    pub(crate) fn press(&mut self, KeyEvent { code, modifiers, .. }: KeyEvent) {
        use KeyCode::{Backspace, Char, Delete, End, Enter, Home, Left, Right};
        let [ctrl, alt] =
            [KeyModifiers::CONTROL, KeyModifiers::ALT].map(|it| modifiers.contains(it));
        match (code, ctrl, alt) {
            (Enter, ..) | (Char('j'), true, false) => drop(self.insert("\n")),
            (Left, true, _) | (Left | Char('b'), false, true) => self.cursor = self.word_before(),
            (Right, true, _) | (Right | Char('f'), false, true) => self.cursor = self.word_after(),
            (Left, ..) | (Char('b'), true, false) => self.cursor = self.before(),
            (Right, ..) | (Char('f'), true, false) => self.cursor = self.after(),
            (Home, ..) | (Char('a'), true, false) => self.cursor = self.line_start(),
            (End, ..) | (Char('e'), true, false) => self.cursor = self.line_end(),
            (Backspace, false, false) | (Char('h'), true, false) => {
                drop(self.cut_to(self.before()))
            }
            (Delete, ..) | (Char('d'), true, false) => drop(self.cut_to(self.after())),
            (Backspace, ..) | (Char('w'), true, false) => {
                self.killed = self.cut_to(self.word_before())
            }
            (Char('u'), true, false) => self.killed = self.cut_to(self.line_start()),
            (Char('k'), true, false) => {
                self.killed = self.cut_to(self.line_end().max(self.after()))
            }
            (Char('y'), true, false) => drop(self.insert(&self.killed.clone())),
            // AltGr comes as both.
            (Char(c), ..) if ctrl == alt => drop(self.insert(c.encode_utf8(&mut [0; 4]))),
            _ => {}
        }
    }

    /// The bytes of each row.
    fn layout(&self, width: usize) -> Vec<Range<usize>> {
        let (mut rows, mut offset) = (Vec::new(), 0);
        for line in self.text.split('\n') {
            let (places, graphemes): (Vec<_>, Vec<_>) = line.grapheme_indices(true).unzip();
            let starts = breaks(graphemes.into_iter().map(visible), width.max(2));
            let starts = starts.into_iter().map(|at| places.get(at).copied().unwrap_or(0));
            let edges: Vec<_> = starts.chain([line.len()]).map(|at| offset + at).collect();
            rows.extend(edges.array_windows().map(|[start, end]| *start..*end));
            offset += line.len() + 1;
        }
        rows
    }

    fn shown(&self, range: Range<usize>) -> String {
        self.text[range].graphemes(true).map(visible).collect()
    }

    /// The cursor's row and column.
    fn place(&self, rows: &[Range<usize>]) -> (usize, usize) {
        let row = rows.iter().rposition(|row| row.start <= self.cursor).unwrap_or(0);
        (row, self.shown(rows[row].start..self.cursor).width())
    }

    /// Moves the cursor up or down, and says whether there was a row to move to.
    pub(crate) fn step(&mut self, by: isize, width: usize) -> bool {
        let rows = self.layout(width);
        let (row, column) = self.place(&rows);
        let Some(target) = row.checked_add_signed(by).and_then(|row| rows.get(row)) else {
            return false;
        };
        let mut used = 0;
        let is_past = |(_, grapheme): &(usize, &str)| {
            used += visible(grapheme).width();
            used > column
        };
        let past = self.text[target.clone()].grapheme_indices(true).find(is_past);
        self.cursor = past.map_or(target.end, |(at, _)| target.start + at);
        if rows.iter().any(|row| row.start == self.cursor && row != target) {
            self.cursor = self.before();
        }
        true
    }

    /// At most `height` rows around the cursor, and its row and column among them.
    pub(crate) fn window(&self, width: usize, height: usize) -> (Vec<String>, (usize, usize)) {
        let rows = self.layout(width);
        let (row, column) = self.place(&rows);
        let first = (row + 1).saturating_sub(height);
        (
            rows.into_iter().skip(first).take(height).map(|it| self.shown(it)).collect(),
            (row - first, column),
        )
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn the_cursor_stays_in_view(text in "(ab|斧|e\u{301}| |\n|\t){0,30}", keys in "[abefhdwuky^v]{0,20}", width in 2..12_usize) {
            let mut editor = Editor::default();
            editor.insert(&text);
            for key in keys.chars() {
                match key {
                    '^' | 'v' => drop(editor.step(if key == 'v' { 1 } else { -1 }, width)),
                    _ => editor.press(KeyEvent::new(KeyCode::Char(key), KeyModifiers::CONTROL)),
                }
                let (rows, (row, column)) = editor.window(width, 3);
                prop_assert!(rows.len() <= 3 && column <= rows[row].width() && column <= width + 1);
            }
        }
    }
}
