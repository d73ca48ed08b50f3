//! Refs: short names for elements that last from one call to the next.
//!
//! An element keeps its number, and no number is used twice. When an element is
//! replaced, its ref moves to the new one only if that cannot be another element:
//! it is the only one of its role and name, or the text around it is the same.

use std::collections::HashMap;
use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use helve_core::text::excerpt;
use helve_core::{Code, Error};
use serde::{Deserialize, Serialize};

use crate::{Address, Handle, Tree, address};

/// The refs that one table keeps. Those shown longest ago go first.
const KEPT: usize = 5000;

/// `e` and a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Ref(u64);

impl Ref {
    /// What to do when one is stale.
    pub const REMEDY: &str = "Take a snapshot, and use a fresh ref.";

    /// The error for a ref that no longer stands for anything.
    pub fn stale(self) -> Error {
        Error::new(Code::NotFound, format!("ref {self} is stale or not on the current page"))
            .suggest(Self::REMEDY)
    }
}

impl fmt::Display for Ref {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "e{}", self.0)
    }
}

impl FromStr for Ref {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        let digits = word.strip_prefix('@').unwrap_or(word).strip_prefix('e');
        let digits = digits.filter(|d| !d.is_empty() && d.bytes().all(|b| b.is_ascii_digit()));
        // A number too large to have been given out is merely stale.
        digits
            .map(|digits| Self(digits.parse().unwrap_or(u64::MAX)))
            .ok_or_else(|| format!("`{}` is not a ref, such as e12", excerpt(word, 80)))
    }
}

impl TryFrom<String> for Ref {
    type Error = String;

    fn try_from(word: String) -> Result<Self, String> {
        word.parse()
    }
}

impl From<Ref> for String {
    fn from(reference: Ref) -> Self {
        reference.to_string()
    }
}

/// What an element could be known by, if it were replaced.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Looks {
    /// Its scope, role and name.
    kind: u64,
    is_alone: bool,
    /// Its place among those of its role and name, from 1, if there are several.
    nth: Option<usize>,
    /// Whether none of those has the same text beside it.
    is_told_by_text: bool,
    /// The text around it, if no other of its kind has the same.
    surroundings: Option<u64>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Known {
    handle: Handle,
    looks: Looks,
    address: Address,
    first_shown: u64,
    last_shown: u64,
}

/// The refs of one tab or application. One that was stored needs [`Refs::resume`].
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Refs {
    #[serde(skip)]
    numbers: Arc<AtomicU64>,
    known: HashMap<Ref, Known>,
    #[serde(skip)]
    by_handle: HashMap<Handle, Ref>,
    /// Counts the trees that refs were given out for.
    clock: u64,
    #[serde(skip)]
    has_changed: bool,
}

fn hash(value: impl std::hash::Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// The names around the node at `at`, and the first of them.
fn surroundings(tree: &Tree, at: usize) -> Option<(u64, u64)> {
    let ((group, near), own) = (address::surroundings(tree, at)?, &tree.nodes()[at]);
    let names = group.iter().map(|n| &n.name).filter(|n| !n.is_empty() && **n != own.name);
    Some((names.fold(0, |sum, name| hash((sum, name))), hash(near.to_lowercase())))
}

fn looks(tree: &Tree) -> Vec<Looks> {
    // A ref heals within its document, but an address is looked for in all, whatever its case.
    let traits = |(at, node): (usize, &crate::Node)| {
        let (around, near) = (!node.is_silent).then(|| surroundings(tree, at)).flatten().unzip();
        let kind = hash((node.handle.map(|h| h.scope), &node.role, &node.name));
        let label = hash((node.is_silent, &node.role, node.name.to_lowercase()));
        ([kind, hash((kind, around)), label, hash((label, near))], around)
    };
    let raw: Vec<_> = tree.nodes().iter().enumerate().map(traits).collect();
    let mut counts = HashMap::<u64, u32>::new();
    raw.iter().flat_map(|(keys, _)| keys).for_each(|key| *counts.entry(*key).or_default() += 1);
    let mut counted = HashMap::<_, usize>::new();
    let looks = raw.iter().map(|&([kind, placed, label, told], around)| Looks {
        kind,
        is_alone: tree.is_whole && counts[&kind] == 1,
        surroundings: around.filter(|_| counts[&placed] == 1),
        nth: (counts[&label] > 1)
            .then(|| *counted.entry(label).and_modify(|n| *n += 1).or_insert(1)),
        is_told_by_text: counts[&told] == 1,
    });
    looks.collect()
}

impl Refs {
    /// An empty table whose numbers never collide with this one's.
    pub fn sibling(&self) -> Self {
        Self { numbers: Arc::clone(&self.numbers), ..Self::default() }
    }

    /// Readies a stored table, whose next ref is to have the number after `last`.
    pub fn resume(&mut self, last: u64) {
        let mut newest_first =
            Vec::from_iter(self.known.iter().map(|(it, known)| (known.handle, *it)));
        newest_first.sort_unstable_by_key(|(_, Ref(number))| std::cmp::Reverse(*number));
        self.by_handle = newest_first.into_iter().collect();
        self.numbers.store(last, Relaxed);
    }

    /// Whether it has changed since it was made, or read from storage.
    pub fn has_changed(&self) -> bool {
        self.has_changed
    }

    /// The highest number that has been given out.
    pub fn last_number(&self) -> u64 {
        self.numbers.load(Relaxed)
    }

    /// The element that a ref was last known to stand for.
    pub fn handle(&self, reference: Ref) -> Option<Handle> {
        self.known.get(&reference).map(|known| known.handle)
    }

    /// What a ref's element was when it was last shown.
    pub fn address(&self, reference: Ref) -> Option<Address> {
        self.known.get(&reference).map(|known| known.address.clone())
    }

    /// Makes the refs of a document or window stale for good.
    pub fn forget(&mut self, scope: u64) {
        self.retain(|known| known.handle.scope != scope);
    }

    fn retain(&mut self, keep: impl Fn(&Known) -> bool) {
        self.has_changed = true;
        self.known.retain(|_, known| keep(known));
        self.by_handle.retain(|_, reference| self.known.contains_key(reference));
    }

    /// Starts giving out refs for the nodes of `tree`.
    pub fn minter<'a>(&'a mut self, tree: &'a Tree) -> Minter<'a> {
        if self.known.len() > KEPT {
            let mut ages: Vec<_> = self.known.values().map(|known| known.last_shown).collect();
            let oldest_kept = *ages.select_nth_unstable(self.known.len() - KEPT).1;
            self.retain(|known| known.last_shown >= oldest_kept);
        }
        self.clock += 1;
        self.has_changed = true;
        Minter { looks: looks(tree), refs: self, tree }
    }

    /// Where a ref's element is in `tree`, or the one that has surely replaced it.
    pub fn locate(&mut self, reference: Ref, tree: &Tree) -> Option<usize> {
        let known = self.known.get(&reference)?;
        if let Some(at) = tree.position(known.handle) {
            return Some(at);
        }
        let is_heir = |now: &Looks| {
            let was = &known.looks;
            now.kind == was.kind
                && ((was.is_alone && now.is_alone)
                    || (was.surroundings.is_some() && now.surroundings == was.surroundings))
        };
        let at = looks(tree).iter().position(is_heir)?;
        let heir = tree.nodes()[at].handle?;
        let other = self.by_handle.get(&heir).and_then(|other| self.known.get(other));
        // The two were there at the same time, so one did not replace the other.
        if other.is_some_and(|other| other.first_shown <= known.last_shown) {
            return None;
        }
        self.has_changed = true;
        self.by_handle.remove(&known.handle);
        self.by_handle.entry(heir).or_insert(reference);
        self.known.get_mut(&reference)?.handle = heir;
        Some(at)
    }
}

/// Gives out refs for one tree.
pub struct Minter<'a> {
    refs: &'a mut Refs,
    pub(crate) tree: &'a Tree,
    looks: Vec<Looks>,
}

impl Minter<'_> {
    /// The ref of the node at `at`.
    pub fn mint(&mut self, at: usize) -> Option<Ref> {
        self.tree.nodes()[at].handle.map(|handle| self.mint_piece(at, handle))
    }

    /// The ref of one piece of the text at `at`.
    pub fn mint_piece(&mut self, at: usize, handle: Handle) -> Ref {
        let Refs { numbers, known, by_handle, clock, .. } = &mut *self.refs;
        let reference =
            *by_handle.entry(handle).or_insert_with(|| Ref(numbers.fetch_add(1, Relaxed) + 1));
        let looks = match self.tree.nodes()[at].handle == Some(handle) {
            true => self.looks[at],
            // Healing would land on the start of the text instead.
            false => Looks { is_alone: false, surroundings: None, ..self.looks[at] },
        };
        let first_shown = known.get(&reference).map_or(*clock, |known| known.first_shown);
        let node = &self.tree.nodes()[at];
        let piece =
            node.pieces.iter().find(|(_, own)| *own == handle).filter(|_| node.pieces.len() > 1);
        let near = looks
            .nth
            .filter(|_| looks.is_told_by_text)
            .and_then(|_| address::surroundings(self.tree, at));
        let address = Address {
            role: node.role.clone(),
            name: piece.map_or(&*node.name, |(at, _)| node.name[at.clone()].trim()).to_owned(),
            near: near.map(|(_, text)| text.to_owned()),
            nth: looks.nth.filter(|_| near.is_none()),
        };
        known.insert(reference, Known { handle, looks, address, first_shown, last_shown: *clock });
        reference
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tree::sketch;

    /// The element that the ref of `#1` in `before` stands for in `after`.
    fn heir(before: &str, after: &str) -> Option<u64> {
        let (before, after, mut refs) = (sketch(before), sketch(after), Refs::default());
        let mut minter = refs.minter(&before);
        let all: Vec<_> = (0..before.nodes.len()).map(|at| minter.mint(at).unwrap()).collect();
        let first = all[before.position(Handle { scope: 1, node: 1 }).unwrap()];
        refs.locate(first, &after).map(|at| after.nodes[at].handle.unwrap().node)
    }

    fn rows(rows: &[(&str, u64)]) -> String {
        let row = |(who, id): &(&str, u64)| {
            format!("group\n  text {who}\n  group\n    button Edit\n    button Remove #{id}\n")
        };
        rows.iter().map(row).collect()
    }

    #[test]
    fn the_only_one_of_its_kind_heals() {
        assert_eq!(heir("text 1 item\nbutton Pay #1", "text 2 items\nbutton Pay #2"), Some(2));
        assert_eq!(heir("button Pay #1", "button Pay #2\nbutton Pay #3"), None);
        assert_eq!(heir("button Pay #1", "link Pay #2"), None);
    }

    #[test]
    fn among_look_alikes_only_surroundings_count() {
        let before = rows(&[("Ada", 1), ("Bo", 2)]);
        assert_eq!(heir(&before, &rows(&[("Bo", 3), ("Ada", 4)])), Some(4));
        assert_eq!(heir(&before, &rows(&[("Cy", 3), ("Bo", 4)])), None);
        assert_eq!(heir(&before, &rows(&[("Bo", 4)])), None);
        assert_eq!(heir(&rows(&[("Ada", 1), ("Ada", 2)]), &rows(&[("Ada", 3)])), None);
    }

    #[test]
    fn a_look_changes_a_stored_table_only_if_a_ref_heals() {
        let (tree, mut refs) = (sketch("button Pay #1"), Refs::default());
        let pay = refs.minter(&tree).mint(0).unwrap();
        assert!(refs.has_changed());
        let mut stored: Refs = serde_json::from_value(serde_json::json!(refs)).unwrap();
        stored.resume(refs.last_number());
        assert_eq!(stored.locate(pay, &tree), Some(0));
        assert_eq!(stored.locate(pay, &sketch("link Home #2")), None);
        assert!(!stored.has_changed());
        assert_eq!(stored.locate(pay, &sketch("button Pay #3")), Some(0));
        assert!(stored.has_changed());
    }

    #[test]
    fn a_neighbour_that_takes_its_name_is_not_its_heir() {
        assert_eq!(heir("button Next #1\nbutton Last #2", "button Next #2"), None);
    }

    #[test]
    fn numbers_are_kept_never_reused_and_bounded() {
        let mut refs = Refs::default();
        let mint = |refs: &mut Refs, id| refs.minter(&sketch(&format!("button A #{id}"))).mint(0);
        assert_eq!([mint(&mut refs, 7), mint(&mut refs, 7)], [Some(Ref(1)); 2]);
        assert_eq!(mint(&mut refs.sibling(), 7), Some(Ref(2)));
        refs.forget(1);
        assert_eq!((refs.handle(Ref(1)), mint(&mut refs, 7)), (None, Some(Ref(3))));
        for round in 0..20 {
            let page: String =
                (0..1000).map(|n| format!("link A #{}\n", round * 1000 + n)).collect();
            let tree = sketch(&page);
            let mut minter = refs.minter(&tree);
            assert_eq!((0..1000).filter_map(|at| minter.mint(at)).count(), 1000);
        }
        assert_eq!((refs.known.len(), refs.by_handle.len()), (KEPT + 1000, KEPT + 1000));
    }
}
