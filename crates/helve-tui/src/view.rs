//! One frame: the end of the log, and below it whatever has the keyboard.

use ratatui::Frame;
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use crate::app::{App, Modal, Spent, Work};
use crate::approval::Prompt;
use crate::editor::Editor;
use crate::picker::{self, Menu};
use crate::wrap::{fit, marked};

const SPINNER: [&str; 10] = ["⠋ ", "⠙ ", "⠹ ", "⠸ ", "⠼ ", "⠴ ", "⠦ ", "⠧ ", "⠇ ", "⠏ "];
/// The most rows of the prompt, and of a list.
const MAX_ROWS: usize = 10;

/// The rows below the log.
struct Pane {
    width: usize,
    /// The most rows of the prompt, and of a list.
    room: usize,
    rows: Vec<Line<'static>>,
    /// The cursor's row and column.
    cursor: Option<(usize, usize)>,
}

fn count(tokens: u64) -> String {
    match tokens {
        ..1000 => tokens.to_string(),
        1000..1_000_000 => format!("{:.1}k", tokens as f64 / 1e3),
        _ => format!("{:.2}M", tokens as f64 / 1e6),
    }
}

impl Pane {
    fn add(&mut self, row: impl Into<Line<'static>>) {
        self.rows.push(row.into());
    }

    fn rule(&mut self) {
        self.add("─".repeat(self.width).dim());
    }

    /// Parts that are joined by dots, on as many rows as they need.
    fn dotted<'a>(&mut self, parts: impl IntoIterator<Item = &'a str>) {
        let mut rows = Vec::<String>::new();
        for part in parts {
            match rows.last_mut().filter(|row| row.width() + 3 + part.width() <= self.width) {
                Some(row) => *row += &format!(" · {part}"),
                None => rows.push(format!("  {}", fit(part, self.width.saturating_sub(2)))),
            }
        }
        self.rows.extend(rows.into_iter().map(|row| row.dim().into()));
    }

    fn editor(&mut self, editor: &Editor, mark: Span<'static>, placeholder: &str, height: usize) {
        let (rows, (row, column)) = editor.window(self.width.saturating_sub(3), height);
        self.cursor = Some((self.rows.len() + row, 2 + column));
        let marks = std::iter::once(mark).chain(std::iter::repeat("  ".into()));
        for (row, mark) in rows.into_iter().zip(marks) {
            let text = if editor.text().is_empty() {
                fit(placeholder, self.width.saturating_sub(2)).dim()
            } else {
                row.into()
            };
            self.add(vec![mark, text]);
        }
    }

    fn work(&mut self, Work { since, label }: &Work) {
        let (frame, seconds) =
            ((since.elapsed().as_millis() / 80) as usize, since.elapsed().as_secs());
        let time = if seconds < 60 {
            format!("{seconds}s")
        } else {
            format!("{}m {:02}s", seconds / 60, seconds % 60)
        };
        self.add(vec![
            SPINNER[frame % SPINNER.len()].cyan(),
            (*label).bold(),
            format!(" ({time} · esc interrupts)").dim(),
        ]);
    }

    fn menu(&mut self, Menu { title, search, rows, keys }: Menu<'_>) {
        let place = if rows.len() > self.room {
            format!("  {}/{}", search.cursor + 1, rows.len())
        } else {
            String::new()
        };
        self.rule();
        self.add(vec!["  ".into(), title.bold(), place.dim()]);
        self.editor(&search.editor, "  ".into(), "Type to search", 1);
        self.rows.extend(picker::list(&rows, search.cursor, self.width, self.room));
        self.rows.extend(rows.is_empty().then(|| "  Nothing matches".yellow().into()));
        self.rule();
        self.dotted(keys.split(" · "));
    }

    fn approval(&mut self, prompt: &Prompt, has_more: bool) {
        self.rule();
        let rows = picker::list(&Prompt::rows(), prompt.cursor, self.width, MAX_ROWS);
        match prompt.is_listening() {
            true if has_more => self.add("  ↓ Page down for the rest of it".yellow().bold()),
            true => self.add("  Go ahead?".yellow().bold()),
            false => self.add("  Waiting for the keys to stop…".dim()),
        }
        self.rows.extend(
            rows.into_iter().map(|row| if prompt.is_listening() { row } else { row.dim() }),
        );
        self.rule();
    }

    fn status(&mut self, app: &App<'_>) {
        let (Spent { input, output, context }, model) = (&app.spent, &app.mind.model);
        let left = |window: u64| {
            format!(
                "{}% context left",
                100 - (context.saturating_mul(100) / window.max(1)).min(100)
            )
        };
        let parts = [
            Some(format!("{model} {}", app.mind.effort)),
            (*input > 0).then(|| format!("{} in, {} out", count(*input), count(*output))),
            model.context_window.filter(|_| *input > 0).map(left),
            Some(app.mind.disabled_tools.len())
                .filter(|off| *off > 0)
                .map(|off| format!("{off} tool{} off", if off == 1 { "" } else { "s" })),
            app.viewport.top.map(|_| "↓ more below".to_owned()),
        ];
        self.dotted(parts.iter().flatten().map(String::as_str));
    }

    fn prompt(&mut self, app: &App<'_>) {
        app.work.iter().for_each(|work| self.work(work));
        for text in app.queue.iter().rev().take(3).rev() {
            self.rows.extend(marked(
                "  ↳ ".dim(),
                &[fit(text, self.width.saturating_sub(4)).dim().italic()],
                self.width,
            ));
        }
        self.rule();
        self.editor(
            &app.editor,
            "› ".magenta().bold(),
            "Say what you want, or / for commands",
            self.room,
        );
        self.rule();
        match app.completions() {
            rows if rows.is_empty() => self.status(app),
            rows => self.rows.extend(picker::list(
                &rows,
                app.completion.unwrap_or(0),
                self.width,
                self.room,
            )),
        }
    }
}

pub(crate) fn draw(frame: &mut Frame<'_>, app: &mut App<'_>) {
    let area = frame.area();
    let (width, height) = (usize::from(area.width), usize::from(area.height));
    let room = (height.saturating_sub(8) * 2 / 3).clamp(1, MAX_ROWS);
    let mut pane = Pane { width, room, rows: Vec::new(), cursor: None };
    match &app.modal {
        Some(Modal::Models(picker)) => pane.menu(picker.menu()),
        Some(Modal::Tools(picker)) => pane.menu(picker.menu()),
        Some(Modal::Approval(prompt)) => pane.approval(prompt, app.viewport.top.is_some()),
        None => pane.prompt(app),
    }
    let question = app.viewport.question.take().map(|it| it.rows(width).len() + 1);
    let (rows, view) = (app.log.rows(width), &mut app.viewport);
    let all = rows.clone().count();
    (view.height, view.editor_width) =
        (height.saturating_sub(pane.rows.len()), width.saturating_sub(3));
    view.last_top = all.saturating_sub(view.height);
    if let Some(rows) = question {
        view.top = Some(all - rows);
    }
    view.top.take_if(|top| *top >= view.last_top);
    let shown = rows.skip(view.top.unwrap_or(view.last_top)).take(view.height);
    for (row, place) in shown.chain(&pane.rows).zip(area.rows()) {
        frame.render_widget(row, place);
    }
    let place = |(row, column)| {
        Some((u16::try_from(column).ok()?, u16::try_from(all.min(view.height) + row).ok()?))
    };
    if let Some(cursor) =
        pane.cursor.and_then(place).filter(|cursor| area.contains((*cursor).into()))
    {
        frame.set_cursor_position(cursor);
    }
}
