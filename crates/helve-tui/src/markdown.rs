//! A model's Markdown as styled rows. Text that is still arriving is drawn as far as it goes.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};

use crate::wrap::wrap;

/// What a list item or a quotation puts before its first row, and before the others.
struct Margin {
    lead: Option<Span<'static>>,
    hang: Span<'static>,
}

#[derive(Default)]
struct Writer {
    width: usize,
    rows: Vec<Line<'static>>,
    /// The text of the block that is open.
    spans: Vec<Span<'static>>,
    styles: Vec<Style>,
    margins: Vec<Margin>,
    /// The next number of each list that is open, if it has numbers.
    lists: Vec<Option<u64>>,
    links: Vec<String>,
    table: Vec<Vec<Line<'static>>>,
    wants_gap: bool,
}

impl Writer {
    fn style(&self) -> Style {
        self.styles.last().copied().unwrap_or_default()
    }

    fn write(&mut self, text: &str, style: Style) {
        self.spans.push(Span::styled(text.to_owned(), self.style().patch(style)));
    }

    fn end_block(&mut self) {
        if self.spans.is_empty() {
            return;
        }
        if std::mem::take(&mut self.wants_gap) && !self.rows.is_empty() {
            self.rows.push(Line::default());
        }
        // Margins stop growing where they would leave no room for the text.
        let shown = self.margins.iter_mut().take(self.width / 8);
        let (lead, hang): (Vec<_>, Vec<_>) =
            shown.map(|it| (it.lead.take().unwrap_or(it.hang.clone()), it.hang.clone())).unzip();
        self.rows.extend(wrap(&std::mem::take(&mut self.spans), self.width, &lead, &hang));
    }

    /// In columns if they fit, and else each row as running text.
    fn end_table(&mut self) {
        let table = std::mem::take(&mut self.table);
        let width = |column| table.iter().filter_map(|row| row.get(column)).map(Line::width).max();
        let widths: Vec<_> = (0..).map_while(width).collect();
        let fits = widths.iter().map(|it| it + 2).sum::<usize>() <= self.width;
        for row in table {
            for (at, (cell, width)) in row.into_iter().zip(&widths).enumerate() {
                let padding = " ".repeat(if fits { width + 2 - cell.width() } else { 0 });
                self.spans.extend((at > 0 && !fits).then(|| " · ".dim()));
                self.spans.extend(cell.spans.into_iter().chain([padding.into()]));
            }
            self.end_block();
        }
    }

    fn open(&mut self, tag: Tag<'_>) {
        if !matches!(
            tag,
            Tag::Emphasis | Tag::Strong | Tag::Strikethrough | Tag::Link { .. } | Tag::Image { .. }
        ) {
            self.end_block();
        }
        let style = self.style();
        self.styles.push(match tag {
            Tag::Heading { .. } | Tag::Strong | Tag::TableHead => style.bold(),
            Tag::Emphasis => style.italic(),
            Tag::Strikethrough => style.crossed_out(),
            Tag::CodeBlock(_) => style.cyan(),
            Tag::Link { .. } | Tag::Image { .. } => style.underlined(),
            _ => style,
        });
        match tag {
            Tag::List(first) => self.lists.push(first),
            Tag::Item => {
                let number = self
                    .lists
                    .last_mut()
                    .and_then(Option::as_mut)
                    .map(|it| std::mem::replace(it, *it + 1));
                let lead = number.map_or("- ".to_owned(), |number| format!("{number}. "));
                self.margins
                    .push(Margin { hang: " ".repeat(lead.len()).into(), lead: Some(lead.dim()) });
            }
            Tag::BlockQuote(_) => self.margins.push(Margin { lead: None, hang: "│ ".dim() }),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.links.push(dest_url.into_string())
            }
            Tag::TableHead | Tag::TableRow => self.table.push(Vec::new()),
            _ => {}
        }
    }

    fn close(&mut self, tag: TagEnd) {
        self.styles.pop();
        match tag {
            TagEnd::Emphasis
            | TagEnd::Strong
            | TagEnd::Strikethrough
            | TagEnd::TableHead
            | TagEnd::TableRow => {}
            TagEnd::Link | TagEnd::Image => {
                let url = self
                    .links
                    .pop()
                    .filter(|url| self.spans.last().is_none_or(|it| it.content != *url));
                url.into_iter()
                    .for_each(|url| self.write(&format!(" ({url})"), Style::new().dim()));
            }
            TagEnd::TableCell => {
                let cell = Line::from(std::mem::take(&mut self.spans));
                self.table.last_mut().into_iter().for_each(|row| row.push(cell.clone()));
            }
            _ => {
                if let Some(last) = self.spans.last_mut() {
                    last.content = last.content.trim_end_matches('\n').to_owned().into();
                }
                self.end_block();
                match tag {
                    TagEnd::Table => self.end_table(),
                    TagEnd::List(_) => drop(self.lists.pop()),
                    TagEnd::Item | TagEnd::BlockQuote(_) => drop(self.margins.pop()),
                    _ => {}
                }
                self.wants_gap |= self.lists.is_empty() || tag == TagEnd::Paragraph;
            }
        }
    }
}

/// The rows of `text`, in `width` columns.
pub(crate) fn rows(text: &str, width: usize) -> Vec<Line<'static>> {
    let mut writer = Writer { width, ..Writer::default() };
    for event in Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH) {
        match event {
            Event::Start(tag) => writer.open(tag),
            Event::End(tag) => writer.close(tag),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                writer.write(&text, Style::new())
            }
            Event::Code(code) => writer.write(&code, Style::new().cyan()),
            Event::SoftBreak | Event::HardBreak => writer.write("\n", Style::new()),
            Event::Rule => {
                writer.write(&"─".repeat(width.min(20)), Style::new().dim());
                writer.end_block();
                writer.wants_gap = true;
            }
            _ => {}
        }
    }
    writer.end_block();
    writer.rows
}

#[cfg(test)]
mod tests {
    #[test]
    fn blocks_keep_their_shape() {
        let text = "# Done\nSee [it](http://a.test), `x`.\n\n9. one two three four five six\n   - inner\n10. b\n\n> q\n\n```\na\n  b\n```\n| A | 斧 |\n|-|-|\n| long | c |";
        let rows: Vec<_> = super::rows(text, 24).iter().map(ToString::to_string).collect();
        assert_eq!(
            rows.join("\n"),
            "Done\n\nSee it (http://a.test),\nx.\n\n9. one two three four\n   five six\n   - inner\n10. b\n\n│ q\n\na\n  b\n\nA     斧\nlong  c"
        );
    }
}
