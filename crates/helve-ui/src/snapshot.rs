//! A tree as text: `role "name" [e4] [state, state]`, indented by two spaces for
//! each ancestor that has a line. Output is bounded, and cut at the end of a line.

use std::fmt::{Display, Write};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Minter, Node, Toggle, Tree};

/// The most characters in a snapshot, or in any other text that a page can make long.
pub const MAX_CHARS: usize = 50_000;

/// The most characters of one name or value.
const MAX_QUOTED_CHARS: usize = 4000;

/// The room that [`trailer`] needs.
pub const TRAILER_CHARS: usize = 100;

/// Indentation stops growing here.
const MAX_INDENT: usize = 40;

helve_core::words! {
    /// Which nodes get a line.
    #[derive(Default)]
    pub enum Filter {
        /// All that have something to say.
        #[default]
        All = "all",
        /// Those that take input.
        Interactive = "interactive",
    }
}

/// Which part of a tree is shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct View {
    /// Which nodes.
    pub filter: Filter,
    /// The most levels below the first.
    pub depth: Option<usize>,
}

/// A snapshot.
#[derive(Debug)]
pub struct Page {
    /// Its lines.
    pub lines: String,
    /// How many of them have a ref.
    pub refs: usize,
    /// The number of lines to skip for the next page, if this one was cut.
    pub next_offset: Option<usize>,
}

/// A name or a value, cut if it is very long.
pub fn shortened(text: &str) -> String {
    match text.char_indices().nth(MAX_QUOTED_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// The same, as a JSON string.
pub fn quoted(text: &str) -> String {
    Value::from(shortened(text)).to_string()
}

/// `role "name"`, or the role alone.
pub fn label(role: &str, name: &str) -> String {
    if name.is_empty() { role.to_owned() } else { format!("{role} {}", quoted(name)) }
}

/// A node's line, without its indentation.
pub(crate) fn line(node: &Node, reference: Option<impl Display>) -> String {
    let states = &node.states;
    let toggles =
        [("checked", states.checked), ("pressed", states.pressed), ("expanded", states.expanded)];
    let toggles = toggles.into_iter().filter_map(|(name, toggle)| match toggle? {
        Toggle::On => Some(name.to_owned()),
        other => Some(format!("{name}={other}")),
    });
    let flags = [
        ("disabled", states.disabled),
        ("readonly", states.readonly),
        ("selected", states.selected == Some(true)),
        ("required", states.required),
        ("cursor:pointer", states.pointer),
        ("unreadable", states.unreadable),
    ];
    let has_value = !node.value.is_empty() && node.value != node.name;
    let states: Vec<_> = toggles
        .chain(flags.into_iter().filter(|(_, is_set)| *is_set).map(|(name, _)| name.to_owned()))
        .chain(states.level.map(|level| format!("level={level}")))
        .chain(has_value.then(|| format!("value={}", quoted(&node.value))))
        .collect();

    let mut line = label(&node.role, &node.name);
    if let Some(reference) = reference {
        write!(line, " [{reference}]").expect("a string takes any text");
    }
    if !states.is_empty() {
        write!(line, " [{}]", states.join(", ")).expect("a string takes any text");
    }
    line
}

/// The place and the level of each node that gets a line, from the node at `root` down.
pub(crate) fn outline(
    tree: &Tree,
    root: Option<usize>,
    view: View,
) -> impl Iterator<Item = (usize, usize)> {
    let nodes = tree.nodes();
    let mut ends: Vec<usize> = Vec::new();
    let shown = root.map_or(0..nodes.len(), |root| root..nodes[root].end).filter(move |&at| {
        !nodes[at].is_silent && (view.filter == Filter::All || nodes[at].is_interactive())
    });
    let levelled = shown.map(move |at| {
        while ends.pop_if(|end| *end <= at).is_some() {}
        ends.push(nodes[at].end);
        (at, ends.len() - 1)
    });
    levelled.filter(move |(_, level)| view.depth.is_none_or(|depth| *level <= depth))
}

/// Whether a tree that has only been read so far already fills the page at `offset`.
pub fn overflows(tree: &Tree, view: View, offset: usize) -> bool {
    // What is read last may yet change, as when an element turns out to repeat its text.
    let mut room = Some(MAX_CHARS + MAX_QUOTED_CHARS);
    outline(tree, None, view).skip(offset).any(|(at, level)| {
        let node = &tree.nodes()[at];
        let line = line(node, node.handle.filter(|_| node.deserves_ref()).map(|_| "e1"));
        room = room
            .and_then(|room| room.checked_sub(2 * level.min(MAX_INDENT) + line.chars().count()));
        room.is_none()
    })
}

impl Page {
    /// The lines from `offset` on that fit in `max_chars`, of the tree or of the node at `root`.
    pub fn print(
        minter: &mut Minter<'_>,
        root: Option<usize>,
        view: View,
        offset: usize,
        max_chars: usize,
    ) -> Self {
        let tree = minter.tree;
        let (mut lines, mut refs, mut room) =
            (String::new(), 0, max_chars.saturating_sub(TRAILER_CHARS));
        for (number, (at, level)) in outline(tree, root, view).enumerate().skip(offset) {
            let node = &tree.nodes()[at];
            let reference = node.deserves_ref().then(|| minter.mint(at)).flatten();
            let line = "  ".repeat(level.min(MAX_INDENT)) + &line(node, reference) + "\n";
            match room.checked_sub(line.chars().count()) {
                Some(left) => room = left,
                None => return Self { lines, refs, next_offset: Some(number) },
            }
            lines += &line;
            refs += usize::from(reference.is_some());
        }
        Self { lines, refs, next_offset: None }
    }

    /// As it is shown, with no line break at the end.
    pub fn text(&self) -> String {
        match self.next_offset {
            None if self.lines.is_empty() => "(empty accessibility tree)".to_owned(),
            None => self.lines.trim_end().to_owned(),
            Some(next) => self.lines.clone() + &trailer("snapshot", next),
        }
    }
}

/// The two lines that end text which was cut, where `verb --offset` gives the rest.
pub fn trailer(verb: &str, next_offset: impl Display) -> String {
    format!("… for more: {verb} --offset {next_offset}\n… truncated at {MAX_CHARS} characters.")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::Refs;
    use crate::tree::sketch;

    fn print(tree: &Tree, view: View, offset: usize) -> Page {
        Page::print(&mut Refs::default().minter(tree), None, view, offset, MAX_CHARS)
    }

    #[test]
    fn nothing_is_said_twice() {
        let tree = sketch(
            "main\n  paragraph\n    text Use \n    text cargo\n  group\n    text apart\n  \
             paragraph\n    text See\n    link the \"book\"\n      text the \"book\"",
        );
        let all = "main\n  StaticText \"Use cargo\"\n  StaticText \"apart\"\n  paragraph\n    \
                   StaticText \"See\"\n    link \"the \\\"book\\\"\" [e1]";
        assert_eq!(print(&tree, View::default(), 0).text(), all);
        let controls = View { filter: Filter::Interactive, depth: None };
        assert_eq!(print(&tree, controls, 0).text(), "link \"the \\\"book\\\"\" [e1]");
        assert_eq!(print(&tree, View { depth: Some(0), ..View::default() }, 0).text(), "main");
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 24, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn pages_are_bounded_and_lose_no_text(
            texts in prop::collection::vec(("[a-c 東\"\u{1}]{1,12}", 1..3000_usize), 1..12),
        ) {
            let texts: Vec<_> = texts.iter().map(|(text, times)| text.repeat(*times)).collect();
            let tree = sketch(&texts.iter().map(|t| format!("group\n  text {t}\n")).collect::<String>());
            let (mut read, mut offset) = (String::new(), Some(0));
            while let Some(from) = offset {
                let page = print(&tree, View::default(), from);
                prop_assert!(page.text().chars().count() <= MAX_CHARS);
                prop_assert!(page.next_offset.is_some() || !overflows(&tree, View::default(), from));
                for line in page.lines.lines() {
                    read += &serde_json::from_str::<String>(&line["StaticText ".len()..]).unwrap();
                }
                offset = page.next_offset;
            }
            prop_assert_eq!(read.replace(' ', ""), texts.concat().replace(' ', ""));
        }
    }
}
