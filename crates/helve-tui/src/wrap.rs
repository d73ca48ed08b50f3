//! Fitting text to a width, in a terminal's columns. No control character comes out of here.

use helve_core::safe;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

/// Text as it can be shown.
pub(crate) fn shown(text: &str) -> String {
    safe::block(text).replace('\t', "    ")
}

/// Where each row starts, given the graphemes of one line. A row ends after a space or at a wide
/// character if it can, and a space may hang over its end.
pub(crate) fn breaks<'a>(graphemes: impl Iterator<Item = &'a str>, width: usize) -> Vec<usize> {
    let (mut starts, mut used, mut chance) = (vec![0], 0, None);
    for (at, grapheme) in graphemes.enumerate() {
        let own = grapheme.width();
        if own > 1 && used > 0 {
            chance = Some((at, used));
        }
        while used + own > width && used > 0 && (grapheme != " " || used > width) {
            let (start, before) = chance.take().unwrap_or((at, used));
            starts.push(start);
            used -= before;
        }
        used += own;
        if grapheme == " " || own > 1 {
            chance = Some((at + 1, used));
        }
    }
    starts
}

/// Rows of `spans`, whose line breaks are kept, the first after `lead` and the others after `hang`.
pub(crate) fn wrap(
    spans: &[Span<'_>],
    width: usize,
    lead: &[Span<'static>],
    hang: &[Span<'static>],
) -> Vec<Line<'static>> {
    let texts: Vec<_> = spans.iter().map(|span| (shown(&span.content), span.style)).collect();
    let all: Vec<(&str, Style)> = texts
        .iter()
        .flat_map(|(text, style)| text.graphemes(true).map(|it| (it, *style)))
        .collect();
    let room = width.saturating_sub(lead.iter().map(Span::width).sum()).max(2);
    let mut rows = Vec::new();
    for line in all.split(|(grapheme, _)| *grapheme == "\n") {
        let starts = breaks(line.iter().map(|it| it.0), room);
        for (start, end) in starts.iter().zip(starts[1..].iter().chain([&line.len()])) {
            let mut row = &line[*start..*end];
            while let [rest @ .., (" ", _)] = row {
                row = rest;
            }
            let pieces = row.chunk_by(|a, b| a.1 == b.1);
            let pieces = pieces.map(|piece| {
                Span::styled(String::from_iter(piece.iter().map(|it| it.0)), piece[0].1)
            });
            let margin = if rows.is_empty() { lead } else { hang };
            rows.push(Line::from_iter(margin.iter().cloned().chain(pieces)));
        }
    }
    rows
}

/// The same, after a mark that the other rows are indented past.
pub(crate) fn marked(mark: Span<'static>, spans: &[Span<'_>], width: usize) -> Vec<Line<'static>> {
    let hang = " ".repeat(mark.width());
    wrap(spans, width, &[mark], &[hang.into()])
}

/// `text` on one row, with an ellipsis if it is cut.
pub(crate) fn fit(text: &str, width: usize) -> String {
    let text = shown(&safe::line(&text[..text.floor_char_boundary(16 * width + 16)]));
    if text.width() <= width {
        return text;
    }
    let mut used = 0;
    let fits = |grapheme: &&str| {
        used += grapheme.width();
        used < width
    };
    text.graphemes(true).take_while(fits).chain((width > 0).then_some("…")).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn rows_fit_and_lose_nothing(text in "(a|word|斧柄|e\u{301}|👩‍🔧| |\n|\t|\x1b){0,40}", width in 4..30_usize) {
            let rows = marked("> ".into(), &[text.as_str().into()], width);
            prop_assert!(rows.iter().all(|row| row.width() <= width));
            let ink = |text: &str| text.replace([' ', '\n', '>'], "");
            prop_assert_eq!(ink(&String::from_iter(rows.iter().map(Line::to_string))), ink(&shown(&text)));
            prop_assert!(fit(&text, width).width() <= width && !fit(&text, width).contains(char::is_control));
        }
    }
}
