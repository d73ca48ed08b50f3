//! Naming an element by its role and name, which outlast the page that it is on.

use std::fmt;

use helve_core::{Code, Error, Result};
use serde::{Deserialize, Serialize};

use crate::snapshot::{label, quoted};
use crate::{Handle, Node, Tree};

/// Surroundings with more nodes than this are a page, not a row.
const MAX_SURROUNDINGS: usize = 60;

/// How many others of its role are named when an element is not found.
const SHOWN: usize = 10;

/// An element, as a person would point it out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Address {
    /// Its role.
    pub role: String,
    /// Its name.
    pub name: String,
    /// The text beside it, which tells it from others of that role and name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub near: Option<String>,
    /// Its place among them, from 1, where no text does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nth: Option<usize>,
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&label(&self.role, &self.name))?;
        self.near.iter().try_for_each(|near| write!(f, " near {}", quoted(near)))?;
        self.nth.iter().try_for_each(|nth| write!(f, " number {nth}"))
    }
}

/// The smallest group that has more to say than the node at `at` does, and the first thing
/// that it says.
pub(crate) fn surroundings(tree: &Tree, at: usize) -> Option<(&[Node], &str)> {
    let (nodes, own) = (tree.nodes(), &tree.nodes()[at]);
    let is_telling = |node: &&Node| {
        (!node.is_control() || node.role == "link")
            && !node.name.is_empty()
            && node.name != own.name
    };
    std::iter::successors(own.parent, |&above| nodes[above].parent)
        .map(|above| &nodes[above..nodes[above].end])
        .take_while(|group| group.len() <= MAX_SURROUNDINGS)
        .find_map(|group| Some((group, group.iter().find(is_telling)?.name.as_str())))
}

fn is_same(a: &str, b: &str) -> bool {
    a == b || a.to_lowercase().split_whitespace().eq(b.to_lowercase().split_whitespace())
}

impl Address {
    /// The node's handle, or that of the piece of its text which has this name.
    fn handle_in(&self, node: &Node) -> Option<Handle> {
        let piece = node.pieces.iter().find(|(at, _)| is_same(&node.name[at.clone()], &self.name));
        piece.map(|(_, handle)| *handle).or(node.handle.filter(|_| is_same(&node.name, &self.name)))
    }

    /// The one element of `tree` that it names. None, or several, is `not_found`.
    pub fn find(&self, tree: &Tree) -> Result<Handle> {
        let nodes = tree.nodes().iter().enumerate();
        let of_role =
            nodes.filter(|(_, node)| !node.is_silent && node.role.eq_ignore_ascii_case(&self.role));
        let is_near = |(at, _): &(usize, _)| {
            self.near.as_ref().is_none_or(|near| {
                surroundings(tree, *at).is_some_and(|(_, text)| is_same(text, near))
            })
        };
        let found: Vec<_> =
            of_role.clone().filter(is_near).filter_map(|(_, node)| self.handle_in(node)).collect();
        let message =
            match (found.as_slice(), self.nth.and_then(|nth| found.get(nth.checked_sub(1)?))) {
                (_, Some(handle)) => return Ok(*handle),
                ([only], _) if self.nth.is_none() => return Ok(*only),
                ([_, _, ..], _) if self.nth.is_none() => {
                    format!("{} elements are {self}", found.len())
                }
                _ => {
                    let others: Vec<_> = of_role
                        .take(SHOWN)
                        .map(|(_, node)| label(&node.role, &node.name))
                        .collect();
                    match others.as_slice() {
                        [] => format!("the page has no {self}"),
                        _ => format!("the page has no {self}; it has {}", others.join(", ")),
                    }
                }
            };
        Err(Error::new(Code::NotFound, message))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Refs;
    use crate::tree::sketch;

    fn row(who: &str, id: u64) -> String {
        format!("group\n  text {who}\n  button Remove #{id}\n")
    }

    /// What the address of `#1` in `before` finds in `after`.
    fn found(before: &str, after: &str) -> std::result::Result<u64, String> {
        let (before, mut refs) = (sketch(before), Refs::default());
        let at = before.position(Handle { scope: 1, node: 1 }).unwrap();
        let reference = refs.minter(&before).mint(at).unwrap();
        let found = refs.address(reference).unwrap().find(&sketch(after));
        found.map(|handle| handle.node).map_err(|error| error.message.clone())
    }

    #[test]
    fn an_address_finds_its_element_or_none() {
        assert_eq!(found("button Pay #1", "link Pay #2\nbutton PAY #3"), Ok(3));
        assert_eq!(
            found("button Pay #1", "button Pay #2\nbutton Pay #3").unwrap_err(),
            "2 elements are button \"Pay\""
        );
        assert_eq!(found("button PAY #2\nbutton Pay #1", "button PAY #3\nbutton Pay #4"), Ok(4));
        let rows = row("Ada", 1) + &row("Bo", 2);
        assert_eq!(found(&rows, &(row("Bo", 3) + &row("Ada", 4))), Ok(4));
        assert!(
            found(&rows, &row("Bo", 3))
                .unwrap_err()
                .starts_with("the page has no button \"Remove\" near \"Ada\"")
        );
        assert_eq!(
            found(&(row("Ada", 2) + &row("Ada", 1)), &(row("Ada", 3) + &row("Ada", 4))),
            Ok(4)
        );
    }
}
