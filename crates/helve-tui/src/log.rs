//! The conversation so far, as a run's events shape it. A cell is laid out again only when it or
//! the width has changed.

use helve_agent::{Entry, EventKind};
use helve_model::{Part, ToolResult};
use ratatui::text::Line;

use crate::Partner;
use crate::cell::{Call, Cell, Tone};

#[derive(Default)]
pub(crate) struct Log {
    cells: Vec<(Cell, Option<Vec<Line<'static>>>)>,
    width: usize,
    /// The cell of this turn's text, which has come piece by piece.
    streamed: Option<usize>,
}

impl Log {
    pub(crate) fn add(&mut self, cell: Cell) {
        self.cells.push((cell, None));
    }

    pub(crate) fn note(&mut self, tone: Tone, text: impl Into<String>) {
        self.add(Cell::Note(tone, text.into()));
    }

    fn change_calls(
        &mut self,
        is_it: impl Fn(&Call) -> bool,
        most: usize,
        change: impl Fn(&mut Call),
    ) {
        let calls = self.cells.iter_mut().rev().filter_map(|(cell, rows)| match cell {
            Cell::Call(call) if is_it(call) => Some((call, rows)),
            _ => None,
        });
        for (call, rows) in calls.take(most) {
            change(call);
            *rows = None;
        }
    }

    fn stream(&mut self, piece: &str) {
        match self.streamed.map(|at| &mut self.cells[at]) {
            Some((Cell::Text(text), rows)) => {
                *text += piece;
                *rows = None;
            }
            _ => {
                self.streamed = Some(self.cells.len());
                self.add(Cell::Text(piece.to_owned()));
            }
        }
    }

    pub(crate) fn follow(&mut self, event: &EventKind) {
        match event {
            EventKind::TurnStarted { .. } => self.streamed = None,
            EventKind::TextDelta { text, .. } => self.stream(text),
            EventKind::AssistantMessage { text, .. } if self.streamed.is_none() => {
                self.add(Cell::Text(text.clone()))
            }
            EventKind::Reasoning { text, .. } => {
                let at = self
                    .streamed
                    .as_mut()
                    .map_or(self.cells.len(), |at| std::mem::replace(at, *at + 1));
                self.cells.insert(at, (Cell::Thought(text.clone()), None));
            }
            EventKind::ModelRetry { message, delay_ms, .. } => {
                self.streamed.take().map(|void| self.cells.remove(void));
                self.note(
                    Tone::Warning,
                    format!("{message}; trying again in {}s", delay_ms.div_ceil(1000)),
                );
            }
            EventKind::Compacted { .. } => {
                self.streamed.take().map(|void| self.cells.remove(void));
                self.note(Tone::Plain, "The conversation was compacted.");
            }
            EventKind::ToolCalled { tool, arguments, .. } => {
                self.add(Cell::Call(Call::new(&tool.call_id, &tool.name, arguments)))
            }
            EventKind::ToolFinished { tool, ok, detail, duration_ms, .. } => self.change_calls(
                |call| call.id == tool.call_id,
                1,
                |call| {
                    (call.ok, call.millis) = (Some(*ok), *duration_ms);
                    call.set_result(detail);
                },
            ),
            _ => {}
        }
    }

    pub(crate) fn set_result(&mut self, result: &ToolResult, partner: &dyn Partner) {
        self.change_calls(
            |call| call.id == result.call_id,
            1,
            |call| {
                call.ok = Some(!result.is_error);
                call.set_result(&partner.readable(&result.text));
            },
        );
    }

    /// Marks the calls that a run has left without a result.
    pub(crate) fn end_run(&mut self) {
        self.change_calls(
            |call| call.ok.is_none(),
            usize::MAX,
            |call| {
                call.ok = Some(false);
                call.set_result("Stopped. It may have done some or all of its work.");
            },
        );
    }

    /// Shows a part of an earlier conversation.
    pub(crate) fn recall(&mut self, entry: Entry, partner: &dyn Partner) {
        match entry {
            Entry::User(text) => self.add(Cell::User(text)),
            Entry::Result(result) => self.set_result(&result, partner),
            Entry::Summary { .. } => self.note(Tone::Plain, "The conversation was compacted."),
            Entry::Response(response) => {
                response.output.into_iter().for_each(|item| match item.part {
                    Part::Message { text, .. } => self.add(Cell::Text(text)),
                    Part::ToolCall { call_id, name, arguments } => {
                        self.add(Cell::Call(Call::new(&call_id, &name, &arguments)))
                    }
                    Part::Reasoning { .. } => {}
                })
            }
        }
    }

    /// Every row, with an empty one after each cell.
    pub(crate) fn rows(&mut self, width: usize) -> impl Iterator<Item = &Line<'static>> + Clone {
        let is_stale = std::mem::replace(&mut self.width, width) != width;
        for (cell, rows) in self.cells.iter_mut().filter(|(_, rows)| is_stale || rows.is_none()) {
            let rows = rows.insert(cell.rows(width));
            rows.extend((!rows.is_empty()).then(Line::default));
        }
        self.cells.iter().flat_map(|(_, rows)| rows.iter().flatten())
    }
}
