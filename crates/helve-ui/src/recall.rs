//! What a description in words was found to mean, and whether it still surely does.
//!
//! A name that is still unique is not enough. "Delete Ann's row" must not come to mean the one
//! Delete button that is left, and "the first result" is another once the results change.

use serde::{Deserialize, Serialize};

use crate::find::{FILLER, words};
use crate::{Address, Handle, Node, Tree, address, snapshot};

/// Words that choose among several by their order, by their state or by comparing them.
const RELATIVE: &str = "above after before below beside bottom checked current eighth empty enabled fifth final first fourth \
    last least middle most ninth other second selected seventh sixth tenth third ticked top unchecked under unselected \
    unticked worst 第 最 首 末";

helve_core::words! {
    /// How much of the others of its role a description hangs on.
    enum Hold {
        /// None of its words is there to be seen, so it may mean their order.
        Order = "order",
        /// It compares them.
        Content = "content",
    }
}

/// What made an element the one that a description meant, beside its role and name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Grounds {
    /// The texts around it that have words of the description.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    anchors: Vec<String>,
    /// A checksum of all of its role.
    #[serde(skip_serializing_if = "Option::is_none")]
    rivals: Option<(Hold, String)>,
}

/// An element that a description stood for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Memo {
    #[serde(flatten)]
    address: Address,
    #[serde(flatten)]
    grounds: Grounds,
}

fn around(tree: &Tree, at: usize) -> impl Iterator<Item = &str> + Clone {
    address::surroundings(tree, at)
        .into_iter()
        .flat_map(|(group, _)| group)
        .map(|node| node.name.as_str())
}

fn is_relative(word: &str) -> bool {
    RELATIVE.split(' ').any(|it| it == word)
        || word.starts_with(|c: char| c.is_ascii_digit())
        || word.ends_with("est")
        || word.ends_with("most")
}

fn rivals(tree: &Tree, own: &Node, hold: Hold) -> String {
    let of_role = tree.nodes().iter().enumerate().filter(|(_, node)| node.role == own.role);
    let has_twin = of_role.clone().filter(|(_, node)| node.name == own.name).count() > 1;
    let told = |(at, node): (usize, &Node)| match hold {
        Hold::Order if !has_twin => format!("{}\n", node.name),
        _ => format!(
            "{}\n{}\n",
            snapshot::line(node, None::<&str>),
            Vec::from_iter(around(tree, at)).join("\n")
        ),
    };
    format!("{:016x}", helve_core::text::checksum(String::from_iter(of_role.map(told)).as_bytes()))
}

impl Grounds {
    /// Those on which `description` means the node at `at`.
    pub fn of(tree: &Tree, at: usize, description: &str) -> Self {
        let node = &tree.nodes()[at];
        let (own, mut rest) = (words(&node.name), words(description));
        rest.retain(|word| !FILLER.contains(&word.as_str()) && *word != node.role);
        let is_named = rest.extract_if(.., |word| own.contains(word)).count() > 0;
        let anchors =
            around(tree, at).filter(|text| words(text).iter().any(|word| rest.contains(word)));
        let anchors: Vec<_> = anchors.map(str::to_owned).collect();
        let hold = match rest.iter().any(|word| is_relative(word)) {
            true => Some(Hold::Content),
            false => (!is_named && anchors.is_empty()).then_some(Hold::Order),
        };
        Self { anchors, rivals: hold.map(|hold| (hold, rivals(tree, node, hold))) }
    }

    /// Whether they hold of the node at `at`.
    pub fn hold(&self, tree: &Tree, at: usize) -> bool {
        self.anchors.iter().all(|text| around(tree, at).any(|it| it == text))
            && self
                .rivals
                .as_ref()
                .is_none_or(|(hold, sum)| *sum == rivals(tree, &tree.nodes()[at], *hold))
    }
}

impl Memo {
    /// How to find again the element at `address`, unless only its place tells it from others.
    pub fn of(tree: &Tree, address: Address, description: &str) -> Option<Self> {
        let at = tree.position(address.find(tree).ok().filter(|_| address.nth.is_none())?)?;
        Some(Self { grounds: Grounds::of(tree, at, description), address })
    }

    /// The element, if it can be no other.
    pub fn find(&self, tree: &Tree) -> Option<Handle> {
        let handle = self.address.find(tree).ok().filter(|_| tree.is_whole)?;
        self.grounds.hold(tree, tree.position(handle)?).then_some(handle)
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
            ("result #1", "link A #1\nlink B", "link B\nlink A #5", None),
            ("le premier", "link A #1\nlink B", "link B\nlink A #5", None),
            ("save it", "button Save #1", "button Undo\nbutton Save #7", Some(7)),
            ("delete Ann", &ann, &row("Ann Lee", 1), None),
            ("either", "button Go #1\nbutton Go", "button Go #1\nbutton Go", None),
        ];
        for (description, before, after, found) in cases {
            assert_eq!(recalled(description, before, after), found, "{description}: {after}");
        }
    }
}
