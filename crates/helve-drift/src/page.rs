//! The rows of an HTML page: how they were built, and which selectors find them today.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use dom_query::{Matcher, NodeId, NodeRef, Selection};
use helve_extract::html::{Page, Part, Pick};
use serde::{Deserialize, Serialize};

use crate::heirs::{self, Fit, Verdict};
use crate::names::{self, Likeness};
use crate::shape::{Overlap, Samples};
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

/// The selectors that name an element by something other than its tag or place.
pub fn hooks(node: &NodeRef<'_>) -> Vec<String> {
    let is_word = |word: &&str| {
        word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && word.len() <= 60
            && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
    };
    let classes = node.attr("class").unwrap_or_default();
    let classes = classes.split_whitespace().filter(is_word).map(|class| format!(".{class}"));
    let named = NAMING.iter().filter_map(|name| {
        node.attr(name).filter(|value| is_word(&&**value)).map(|value| format!("[{name}={value}]"))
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

fn matches<'a>(under: NodeRef<'a>, css: &str) -> Vec<NodeRef<'a>> {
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
    fn of(found: &[(NodeRef<'_>, NodeRef<'_>)], part: Part<'_>) -> Option<Self> {
        let (row, node) = found.first()?;
        let mut spot = Self { place: place(row, *node, true), ..Self::default() };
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
        let outside: BTreeSet<_> = outside.flat_map(|it| hooks(&it)).collect();
        let rows = &all[..all.len().min(SAMPLED)];
        let spot = |(name, pick): &Field<'_>| {
            Some(((*name).to_owned(), Spot::of(&firsts(rows, pick.selector), pick.part)?))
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
            own.samples.extend(&spot.samples);
        }
    }

    /// Whether the field was found in some row.
    pub fn has(&self, field: &str) -> bool {
        self.fields.contains_key(field)
    }

    /// The selector of today's rows, on a page where `from` matches nothing.
    pub fn find_rows(&self, page: &Page, from: &str, fields: &[Field<'_>]) -> Heir {
        let mut known = Samples::default();
        self.fields.values().for_each(|spot| known.extend(&spot.samples));
        let mut groups: Vec<(String, Vec<NodeRef<'_>>, Fit, usize)> = Vec::new();
        for (css, all) in self.row_selectors(page) {
            let rows = &all[..all.len().min(SAMPLED)];
            let holds = |(_, pick): &&Field<'_>| {
                let counts = rows.iter().map(|row| matches(*row, pick.selector).len());
                counts.filter(|count| *count == 1 || (*count > 1 && pick.all)).count() * 2
                    > rows.len()
            };
            let named = fields.iter().filter(|(_, pick)| pick.selector.contains(['.', '[']));
            let (kept, named) = (named.clone().filter(holds).count(), named.count());
            let built = skeleton(rows);
            let shared = built.intersection(&self.skeleton).count();
            let percent = (100 * shared).checked_div(built.union(&self.skeleton).count());
            let is_same_tag = rows.iter().all(|row| tag(row) == self.tag);
            let has_structure = (kept > 0 && kept * 2 >= named)
                || match percent {
                    Some(percent) => {
                        percent >= 60 && (all.len() > 1 || (is_same_tag && shared > 1))
                    }
                    None => is_same_tag && all.len() > 1,
                };
            let mut texts = Samples::default();
            let inner = rows.iter().flat_map(|row| elements(row).take(100).chain([*row]));
            inner.filter_map(|it| Part::Text.of(&it)).for_each(|text| texts.add_text(&text));
            let has_values = known.overlap(&texts) == Overlap::Telling;
            let name =
                names::likeness(&names::words(from), &names::words(&css)).min(Likeness::Near);
            if has_structure {
                let fit = Fit { name, has_values, has_structure, may_be_last: false };
                groups.push((css, all, fit, 100 * kept + percent.unwrap_or(0)));
            }
        }
        // Groups that lie in one another are the same rows, of which the likest stands for all.
        groups.sort_by_key(|(_, rows, fit, likeness)| {
            std::cmp::Reverse((*likeness, rows.len(), fit.name))
        });
        let mut taken: HashSet<NodeId> = HashSet::new();
        groups.retain(|(_, rows, ..)| {
            let inner: Vec<_> =
                rows.iter().flat_map(|row| elements(row).chain([*row])).map(|it| it.id).collect();
            let is_apart = !inner.iter().any(|id| taken.contains(id));
            taken.extend(inner.into_iter().filter(|_| is_apart));
            is_apart
        });
        let fits = groups.iter().map(|(_, _, fit, _)| *fit).enumerate().collect();
        heir(heirs::assign(vec![fits]).remove(0), |at| groups[at].0.clone())
    }

    /// Each selector that is new to the page, with its matches.
    fn row_selectors<'a>(&self, page: &'a Page) -> Vec<(String, Vec<NodeRef<'a>>)> {
        let new_hooks = |node: &NodeRef<'_>| {
            let is_new =
                |hook: &String| !self.outside.contains(hook) && !self.inside.contains(hook);
            hooks(node).into_iter().filter(is_new)
        };
        let mut selectors = BTreeSet::new();
        for node in elements(&page.root()) {
            selectors.extend(new_hooks(&node));
            if let Some(parent) = node.parent().filter(|_| hooks(&node).is_empty()) {
                selectors.extend(new_hooks(&parent).map(|hook| format!("{hook} > {}", tag(&node))));
            }
        }
        let groups =
            selectors.into_iter().take(MAX_HOOKS).map(|css| (matches(page.root(), &css), css));
        groups.filter(|(rows, _)| !rows.is_empty()).map(|(rows, css)| (css, rows)).collect()
    }

    /// Today's selector of each field that matches nothing in the rows of `from`.
    pub fn find_fields(
        &self,
        page: &Page,
        from: &str,
        fields: &[Field<'_>],
    ) -> Vec<(String, Heir)> {
        let rows = sampled_rows(page, from);
        let (kept, lost): (Vec<&Field<'_>>, Vec<_>) =
            fields.iter().partition(|(_, pick)| !firsts(&rows, pick.selector).is_empty());
        let is_same_data = kept.iter().any(|(name, pick)| {
            let today = Spot::of(&firsts(&rows, pick.selector), pick.part);
            let spots = self.fields.get(*name).zip(today);
            spots.is_some_and(|(old, new)| old.samples.overlap(&new.samples) == Overlap::Telling)
        });
        // One selector for each element, and none for an element that a field still reads.
        let first_of =
            |css: &str| firsts(&rows, css).iter().map(|(_, it)| it.id).collect::<Vec<_>>();
        let mut seen: HashSet<_> = kept.iter().map(|(_, pick)| first_of(pick.selector)).collect();
        let inner: Vec<_> = rows.iter().flat_map(|row| elements(row).take(100)).collect();
        let mut fresh: Vec<_> =
            inner.iter().flat_map(hooks).filter(|it| !self.inside.contains(it)).collect();
        let bare = inner.iter().filter(|it| hooks(it).is_empty()).map(|it| (it, tag(it)));
        fresh.extend(bare.flat_map(|(node, tag)| {
            let above = node.parent().map(|it| hooks(&it)).unwrap_or_default();
            let above = above.into_iter().filter(|hook| !self.inside.contains(hook));
            let is_new_tag =
                !self.skeleton.iter().any(|path| path.rsplit(' ').next() == Some(&tag));
            above
                .map(|hook| format!("{hook} > {tag}"))
                .chain(is_new_tag.then(|| tag.clone()))
                .collect::<Vec<_>>()
        }));
        let mut tried = HashSet::new();
        fresh.retain(|css| {
            tried.len() < MAX_HOOKS && tried.insert(css.clone()) && seen.insert(first_of(css))
        });

        // Fields that share a selector share its heir.
        let mut wanted = lost.clone();
        wanted.sort_by_key(|(_, pick)| (pick.selector, !matches!(pick.part, Part::Attribute(_))));
        wanted.dedup_by_key(|(_, pick)| pick.selector);
        let fits = |(name, pick): &&Field<'_>| {
            let fit = |(at, css): (usize, &String)| {
                let new = Spot::of(&firsts(&rows, css), pick.part)?;
                Some((at, self.fit(name, pick.selector, (css, &new), is_same_data)?))
            };
            fresh.iter().enumerate().filter_map(fit).collect()
        };
        let verdicts = heirs::assign(wanted.iter().map(fits).collect());
        let found = |(name, pick): &Field<'_>| {
            let at = wanted.iter().position(|(_, other)| other.selector == pick.selector)?;
            Some(((*name).to_owned(), heir(verdicts[at].clone(), |at| fresh[at].clone())))
        };
        lost.into_iter().filter_map(found).collect()
    }

    fn fit(
        &self,
        field: &str,
        selector: &str,
        (css, new): (&str, &Spot),
        is_same_data: bool,
    ) -> Option<Fit> {
        let last = selector.rsplit([' ', '.', '>']).next().unwrap_or_default();
        let name = [field, last].map(|old| names::likeness(&names::words(old), &names::words(css)));
        let name = name[0].max(name[1]);
        let Some(old) = self.fields.get(field) else {
            let fit = Fit { name, has_values: false, has_structure: false, may_be_last: false };
            return (name > Likeness::Apart).then_some(fit);
        };
        let overlap = old.samples.overlap(&new.samples);
        let is_same_kind = !old.kinds.is_disjoint(&new.kinds);
        let may_vary = name > Likeness::Apart && !old.kinds.contains(&Kind::Text);
        let is_refuted = is_same_data && overlap == Overlap::Nothing && !may_vary;
        // An element that holds the field's element has its text too, and is not it.
        let is_around = old.place.starts_with(&format!("{} >", new.place));
        let has_structure = old.place == new.place;
        let has_values = overlap == Overlap::Telling;
        (is_same_kind && !is_refuted && !is_around).then_some(Fit {
            name,
            has_values,
            has_structure,
            may_be_last: true,
        })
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
