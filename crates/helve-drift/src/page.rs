//! The rows of an HTML page: how they were built, and which selectors find them today.

mod fields;
mod rows;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use dom_query::{Matcher, NodeRef, Selection};
use helve_extract::html::{Page, Part, Pick};
use serde::{Deserialize, Serialize};

use crate::heirs::Verdict;
use crate::shape::Samples;
use crate::{Basis, Kind};

/// How many rows are looked at.
const SAMPLED: usize = 20;

/// The most hooks that are kept of a page, or tried on one.
const MAX_HOOKS: usize = 1000;

/// Attributes whose values name an element's part, as a class does.
const NAMING: [&str; 4] = ["itemprop", "data-testid", "data-test", "data-role"];

/// What is kept of a page on which an adapter found rows. It holds none of the page's text.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Sketch {
    /// The selectors that the page offered outside the rows.
    outside: BTreeSet<String>,
    /// Those inside the rows.
    inside: BTreeSet<String>,
    tag: String,
    /// The paths of tags within a row.
    skeleton: BTreeSet<String>,
    /// By the name of the field.
    fields: BTreeMap<String, Spot>,
}

/// Where a field was, and what it held.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Spot {
    /// The tags from the row down, each with its place among its like.
    place: String,
    #[serde(rename = "is")]
    kinds: BTreeSet<Kind>,
    /// Whether some rows lacked it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    optional: bool,
    /// In a table, the checksum of its column's heading.
    #[serde(skip_serializing_if = "Option::is_none")]
    heading: Option<u32>,
    #[serde(skip)]
    samples: Samples,
}

/// A field of a row: its name, and what is taken.
pub type Field<'a> = (&'a str, Pick<'a>);

/// What came of looking for a selector's heir.
#[derive(Clone, Debug)]
pub enum Heir {
    /// This selector, and no other.
    Sure(String, Basis),
    /// Each of these fits. There may be none.
    Open(Vec<String>),
}

/// An element's tag.
pub fn tag(node: &NodeRef<'_>) -> String {
    node.node_name().map(|name| name.to_string()).unwrap_or_default()
}

fn is_word(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && word.len() <= 60
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

/// The selector of an element's id, unless that has a number in it, as the id of data does.
pub fn id_hook(node: &NodeRef<'_>) -> Option<String> {
    let id =
        node.attr("id").filter(|id| is_word(id) && !id.contains(|c: char| c.is_ascii_digit()))?;
    Some(format!("#{id}"))
}

/// The checksum of the heading above the cell of `row` that `node` is in.
fn heading(row: &NodeRef<'_>, node: NodeRef<'_>) -> Option<u32> {
    let up = || std::iter::successors(Some(node), NodeRef::parent);
    let column = row.element_children().iter().position(|cell| up().any(|it| it.id == cell.id))?;
    let table = up().find(|it| tag(it) == "table").filter(|_| tag(row) == "tr")?;
    let text = matches(table, "tr:first-child > th").get(column)?.text().to_lowercase();
    Some(crc32fast::hash(crate::names::words(&text).concat().as_bytes()))
}

/// The selectors that name an element by something other than its tag or place.
pub fn hooks(node: &NodeRef<'_>) -> Vec<String> {
    let classes = node.attr("class").unwrap_or_default();
    let classes =
        classes.split_whitespace().filter(|class| is_word(class)).map(|class| format!(".{class}"));
    let named = NAMING.iter().filter_map(|name| {
        node.attr(name).filter(|value| is_word(value)).map(|value| format!("[{name}={value}]"))
    });
    classes.chain(named).collect()
}

/// The elements under one, in the order of the page.
pub fn elements<'a>(under: &NodeRef<'a>) -> impl Iterator<Item = NodeRef<'a>> + use<'a> {
    under.descendants().into_iter().filter(NodeRef::is_element)
}

/// The tags from `row` down to `node`.
fn place(row: &NodeRef<'_>, node: NodeRef<'_>, is_numbered: bool) -> String {
    let up = std::iter::successors(Some(node), NodeRef::parent).take_while(|it| it.id != row.id);
    let name = |node: NodeRef<'_>| {
        let earlier =
            std::iter::successors(node.prev_element_sibling(), NodeRef::prev_element_sibling);
        let nth = is_numbered.then(|| earlier.filter(|it| tag(it) == tag(&node)).count() + 1);
        tag(&node) + &nth.map(|nth| format!(":nth-of-type({nth})")).unwrap_or_default()
    };
    let mut names: Vec<_> = up.map(name).collect();
    names.reverse();
    names.join(" > ")
}

fn skeleton(rows: &[NodeRef<'_>]) -> BTreeSet<String> {
    let paths = rows.iter().flat_map(|row| elements(row).take(100).map(|it| place(row, it, false)));
    paths.take(MAX_HOOKS).collect()
}

/// What `css` matches under an element. Blank text is that element, and a faulty selector nothing.
pub fn matches<'a>(under: NodeRef<'a>, css: &str) -> Vec<NodeRef<'a>> {
    match Matcher::new(css) {
        _ if css.trim().is_empty() => vec![under],
        Ok(matcher) => Selection::from(under).select_matcher(&matcher).nodes().to_vec(),
        Err(_) => Vec::new(),
    }
}

fn sampled_rows<'a>(page: &'a Page, from: &str) -> Vec<NodeRef<'a>> {
    matches(page.root(), from).into_iter().take(SAMPLED).collect()
}

/// The first match in each row that has one.
fn firsts<'a>(rows: &[NodeRef<'a>], css: &str) -> Vec<(NodeRef<'a>, NodeRef<'a>)> {
    rows.iter().filter_map(|row| Some((*row, *matches(*row, css).first()?))).collect()
}

impl Spot {
    /// `None` if nothing is there to take.
    fn of(rows: &[NodeRef<'_>], css: &str, part: Part<'_>) -> Option<Self> {
        let found = firsts(rows, css);
        let (row, node) = found.first()?;
        let mut spot = Self {
            place: place(row, *node, true),
            optional: found.len() < rows.len(),
            heading: heading(row, *node),
            ..Self::default()
        };
        for value in found.iter().filter_map(|(_, node)| part.of(node)).filter(|it| !it.is_empty())
        {
            let is_count = value.trim_start_matches(['$', '€', '£']).starts_with(char::is_numeric);
            spot.kinds.insert(match Kind::of_text(&value) {
                Kind::Text if is_count => Kind::Number,
                kind => kind,
            });
            spot.samples.add_text(&value);
        }
        (!spot.kinds.is_empty()).then_some(spot)
    }
}

impl Sketch {
    /// The sketch of the rows that `from` matches.
    pub fn of(page: &Page, from: &str, fields: &[Field<'_>]) -> Self {
        let all = matches(page.root(), from);
        let in_rows: HashSet<_> =
            all.iter().flat_map(|row| elements(row).chain([*row])).map(|it| it.id).collect();
        let outside = elements(&page.root()).filter(|it| !in_rows.contains(&it.id));
        let outside: BTreeSet<_> =
            outside.flat_map(|it| hooks(&it).into_iter().chain(id_hook(&it))).collect();
        let rows = &all[..all.len().min(SAMPLED)];
        let spot = |(name, pick): &Field<'_>| {
            Some(((*name).to_owned(), Spot::of(rows, pick.selector, pick.part)?))
        };
        Self {
            outside: outside.into_iter().take(MAX_HOOKS).collect(),
            inside: rows
                .iter()
                .flat_map(elements)
                .flat_map(|it| hooks(&it))
                .take(MAX_HOOKS)
                .collect(),
            tag: rows.first().map(tag).unwrap_or_default(),
            skeleton: skeleton(rows),
            fields: fields.iter().filter_map(spot).collect(),
        }
    }

    /// Adds what `other` knows of the fields.
    pub fn merge(&mut self, other: &Self) {
        for (name, spot) in &other.fields {
            let own = self.fields.entry(name.clone()).or_insert_with(|| spot.clone());
            own.optional |= spot.optional;
            own.samples.extend(&spot.samples);
        }
    }

    /// Whether the field was found in every row.
    pub fn always_has(&self, field: &str) -> bool {
        self.fields.get(field).is_some_and(|spot| !spot.optional)
    }
}

fn heir(verdict: Verdict, css: impl Fn(usize) -> String) -> Heir {
    match verdict {
        Verdict::Heir(at, basis) => Heir::Sure(css(at), basis),
        Verdict::Open(all) => Heir::Open(all.into_iter().map(css).collect()),
    }
}

/// The selectors that the rows of `from` offer, or else those that the page repeats.
pub fn offered(page: &Page, from: &str) -> Vec<String> {
    let rows = sampled_rows(page, from);
    let (under, least) = if rows.is_empty() { (vec![page.root()], 2) } else { (rows, 1) };
    let mut counts = BTreeMap::<String, usize>::new();
    for hook in under.iter().flat_map(elements).flat_map(|it| hooks(&it)) {
        *counts.entry(hook).or_default() += 1;
    }
    let mut all: Vec<_> = counts.into_iter().filter(|(_, count)| *count >= least).collect();
    all.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    all.into_iter().map(|(hook, _)| hook).collect()
}
