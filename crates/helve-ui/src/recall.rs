//! What a description in words was found to mean, and whether it still surely does.
//!
//! A name that is still unique is not enough. "Delete Ann's row" must not come to mean the one
//! Delete button that is left, and "the first result" is another once the results change.

use serde::{Deserialize, Serialize};

use crate::find::{FILLER, words};
use crate::{Address, Handle, Tree, address};

/// Words that choose among several by their order or by comparing them.
const RELATIVE: &[&str] = &[
    "above", "after", "before", "below", "beside", "bottom", "current", "eighth", "fifth", "final",
    "first", "fourth", "last", "least", "middle", "most", "ninth", "other", "second", "seventh",
    "sixth", "tenth", "third", "top", "under", "worst", "第", "最", "首", "末",
];

/// An element that a description stood for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Memo {
    #[serde(flatten)]
    address: Address,
    /// The description's words that were around the element, and not in its name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    anchors: Vec<String>,
    /// For a description that compares, a checksum of all of its role and of what was around them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    rivals: Option<String>,
}

fn words_around(tree: &Tree, at: usize) -> Vec<String> {
    let group = address::surroundings(tree, at).map(|(group, _)| group).unwrap_or_default();
    group.iter().flat_map(|node| words(&node.name)).collect()
}

fn is_relative(word: &str) -> bool {
    let is_ordinal = word.starts_with(|c: char| c.is_ascii_digit())
        && ["st", "nd", "rd", "th"].iter().any(|end| word.ends_with(end));
    RELATIVE.contains(&word) || is_ordinal || word.ends_with("est") || word.ends_with("most")
}

/// By FNV-1a, since it is stored, and the standard library's hash may change.
fn rivals(tree: &Tree, role: &str) -> String {
    let of_role = tree.nodes().iter().enumerate().filter(|(_, node)| node.role == role);
    let told =
        of_role.map(|(at, node)| format!("{}\n{}\n", node.name, words_around(tree, at).join(" ")));
    let step = |sum: u64, byte| (sum ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    format!("{:016x}", told.flat_map(String::into_bytes).fold(0xcbf2_9ce4_8422_2325, step))
}

impl Memo {
    /// How to find again the element at `address`, unless only its place tells it from others.
    pub fn of(tree: &Tree, address: Address, description: &str) -> Option<Self> {
        let at = tree.position(address.find(tree).ok().filter(|_| address.nth.is_none())?)?;
        let (own, around) = (words(&address.name), words_around(tree, at));
        let mut anchors = words(description);
        anchors.retain(|word| !own.contains(word) && !FILLER.contains(&word.as_str()));
        let compares = anchors.iter().any(|word| is_relative(word));
        anchors.retain(|word| around.contains(word));
        Some(Self { rivals: compares.then(|| rivals(tree, &address.role)), anchors, address })
    }

    /// The element, if it can be no other.
    pub fn find(&self, tree: &Tree) -> Option<Handle> {
        let handle = self.address.find(tree).ok().filter(|_| tree.is_whole)?;
        let around = words_around(tree, tree.position(handle)?);
        let is_same = self.anchors.iter().all(|word| around.contains(word))
            && self.rivals.as_ref().is_none_or(|sum| *sum == rivals(tree, &self.address.role));
        is_same.then_some(handle)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Refs;
    use crate::tree::sketch;

    /// What the description of node 1 in `before` finds in `after`.
    fn recalled(description: &str, before: &str, after: &str) -> Option<u64> {
        let (tree, mut refs) = (sketch(before), Refs::default());
        let at = tree.position(Handle { scope: 1, node: 1 }).unwrap();
        let reference = refs.minter(&tree).mint(at).unwrap();
        let memo = Memo::of(&tree, refs.address(reference).unwrap(), description)?;
        memo.find(&sketch(after)).map(|handle| handle.node)
    }

    #[test]
    fn a_description_is_reused_only_while_it_can_mean_nothing_else() {
        let row = |who: &str, node: u8| format!("row\n  text {who}\n  button Delete #{node}\n");
        let (ann, bob) = (row("Ann", 1), row("Bob", 2));
        let cases = [
            ("the green one", "button Save #1", "link Help\nbutton Save #7", Some(7)),
            ("the green one", "button Save #1", "button Save #7\nbutton Save #8", None),
            ("the green one", "button Save #1", "button Send #7", None),
            ("delete Ann", &format!("{ann}{bob}"), &format!("{bob}{ann}"), Some(1)),
            ("delete Ann", &format!("{ann}{bob}"), &bob, None),
            ("delete Ann", &ann, &bob, None),
            ("the first result", "link A #1\nlink B", "link A #5\nlink B", Some(5)),
            ("the first result", "link A #1\nlink B", "link B\nlink A #5", None),
            ("最便宜的", "link A #1\nlink B", "link C\nlink A #5\nlink B", None),
            (
                "first name",
                "textbox First name #1",
                "textbox Title\ntextbox First name #5",
                Some(5),
            ),
            ("either", "button Go #1\nbutton Go", "button Go #1\nbutton Go", None),
        ];
        for (description, before, after, found) in cases {
            assert_eq!(recalled(description, before, after), found, "{description}: {after}");
        }
    }
}
