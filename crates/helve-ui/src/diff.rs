//! What changed between two snapshots: the lines that came and went, wherever they stand.

use std::collections::HashMap;

use crate::Tree;
use crate::snapshot::{self, View};

const MAX_LINES: usize = 200;
const MAX_CHARS: usize = 20_000;

/// The difference between two lists of lines.
#[derive(Debug)]
pub struct Diff {
    /// How many lines came.
    pub added: usize,
    /// How many went.
    pub removed: usize,
    /// The first of them, each after `+` or `-`.
    lines: Vec<String>,
}

/// The lines of `lines` that `others` lacks, in order, each with how many times over.
fn surplus<'a>(lines: &[&'a str], others: &[&str]) -> Vec<(&'a str, usize)> {
    let mut counts = HashMap::<&str, usize>::new();
    lines.iter().for_each(|line| *counts.entry(line).or_default() += 1);
    for other in others {
        counts.entry(other).and_modify(|count| *count = count.saturating_sub(1));
    }
    let once = |line: &&'a str| Some((*line, counts.remove(line).filter(|count| *count > 0)?));
    lines.iter().filter_map(once).collect()
}

impl Diff {
    /// Compares two texts line by line. Indentation does not count.
    pub fn of_lines(before: &str, after: &str) -> Self {
        let [before, after] =
            [before, after].map(|text| text.lines().map(str::trim_start).collect::<Vec<_>>());
        let (came, went) = (surplus(&after, &before), surplus(&before, &after));
        let total = |lines: &[(&str, usize)]| lines.iter().map(|(_, count)| count).sum();
        let signed = came.iter().map(|line| ('+', line)).chain(went.iter().map(|line| ('-', line)));
        let mut chars = 0;
        let mut lines: Vec<_> = signed
            .map(|(sign, (line, count))| match count {
                1 => format!("{sign} {line}"),
                _ => format!("{sign} {line} ×{count}"),
            })
            .take(MAX_LINES)
            .take_while(|line| {
                chars += line.chars().count() + 3;
                chars <= MAX_CHARS
            })
            .collect();
        match came.len() + went.len() - lines.len() {
            0 => {}
            more => lines.push(format!("… and {more} more")),
        }
        Self { added: total(&came), removed: total(&went), lines }
    }

    /// Compares two trees. Refs play no part, so an element that was redrawn is no change.
    pub(crate) fn of_trees(before: &Tree, after: &Tree, view: View) -> Self {
        let [before, after] = [before, after].map(|tree| {
            let nodes = snapshot::outline(tree, None, view).map(|(at, _)| &tree.nodes()[at]);
            let lines = nodes.map(|n| snapshot::line(n, n.deserves_ref().then_some("ref")) + "\n");
            lines.collect::<String>()
        });
        Self::of_lines(&before, &after)
    }

    /// As it is shown, with `others` as further changes that come first.
    pub fn text(&self, others: &[String]) -> String {
        let head = match self.lines.is_empty() && others.is_empty() {
            true => "diff: unchanged".to_owned(),
            false => format!("diff: +{} -{}", self.added, self.removed),
        };
        others.iter().chain(&self.lines).fold(head, |text, line| text + "\n  " + line)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_lines_and_ignores_moves() {
        assert_eq!(Diff::of_lines("a\n  b", "b\na").text(&[]), "diff: unchanged");
        let diff = Diff::of_lines("a\nb\nc", "c\nc\nc\na\nd");
        assert_eq!(diff.text(&[]), "diff: +3 -1\n  + c ×2\n  + d\n  - b");
        let many: String = (0..250).map(|number| format!("{number}\n")).collect();
        assert!(Diff::of_lines("", &many).text(&[]).ends_with("+ 199\n  … and 50 more"));
    }
}
