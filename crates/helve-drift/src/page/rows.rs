//! Finding the rows of a page on which their selector matches nothing.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

use dom_query::NodeRef;
use helve_extract::html::{Page, Part};

use super::{
    Field, Heir, MAX_HOOKS, SAMPLED, Sketch, elements, heir, hooks, id_hook, matches, skeleton, tag,
};
use crate::heirs::{self, Fit};
use crate::names::{self, Likeness};
use crate::shape::{Overlap, Samples};

/// The fewest hooks around the rows by which a page can be recognised.
const LEAST_LANDMARKS: usize = 3;

/// The matches of one selector, which may be the rows.
struct Group<'a> {
    css: String,
    rows: Vec<NodeRef<'a>>,
    fit: Fit,
    /// How many of the fields each row seems to have, and how alike the rows are built.
    merit: (usize, usize),
}

fn with_inner<'a>(rows: &[NodeRef<'a>]) -> impl Iterator<Item = NodeRef<'a>> {
    rows.iter().flat_map(|row| elements(row).take(100).chain([*row]))
}

/// `from` with each class or id that the page has lost replaced by `hook`.
fn respelled(from: &str, hook: &str, offered: &BTreeSet<String>) -> Option<String> {
    let is_word = |c: char| c.is_alphanumeric() || "_-".contains(c);
    let tokens = from.match_indices(['.', '#']).map(|(at, _)| {
        &from[at..from[at + 1..].find(|c| !is_word(c)).map_or(from.len(), |end| at + 1 + end)]
    });
    let lost: Vec<_> = tokens.filter(|token| !offered.contains(*token)).collect();
    let [lost] = lost.as_slice() else { return None };
    (*lost != from.trim() && !from.trim().ends_with(lost)).then(|| from.replacen(lost, hook, 1))
}

impl Sketch {
    /// Whether the page has none of what stood around the rows, and so is another page.
    pub fn is_foreign(&self, page: &Page) -> bool {
        let is_known = |node: NodeRef<'_>| {
            hooks(&node).iter().chain(&id_hook(&node)).any(|hook| self.outside.contains(hook))
        };
        self.outside.len() >= LEAST_LANDMARKS && !elements(&page.root()).any(is_known)
    }

    /// Each selector that is new to the page. Those most like `from` come first.
    fn row_selectors(&self, page: &Page, from: &str) -> Vec<String> {
        let is_new = |hook: &String| !self.outside.contains(hook) && !self.inside.contains(hook);
        let (mut offered, mut own) = (BTreeSet::new(), BTreeSet::new());
        for node in elements(&page.root()) {
            let named = hooks(&node);
            if let Some(parent) = node.parent().filter(|_| named.is_empty()) {
                let above = hooks(&parent).into_iter().chain(id_hook(&parent)).filter(is_new);
                own.extend(above.map(|hook| format!("{hook} > {}", tag(&node))));
            }
            own.extend(named.iter().filter(|hook| is_new(hook)).cloned());
            offered.extend(named.into_iter().chain(id_hook(&node)));
        }
        let alike = offered
            .iter()
            .filter(|hook| is_new(hook))
            .filter_map(|hook| respelled(from, hook, &offered));
        alike.chain(own).take(MAX_HOOKS).collect()
    }

    fn group<'a>(
        &self,
        css: String,
        all: Vec<NodeRef<'a>>,
        from: &str,
        fields: &[Field<'_>],
    ) -> Option<Group<'a>> {
        let rows = all.get(..all.len().min(SAMPLED)).filter(|rows| !rows.is_empty())?;
        let is_once_in_most = |counts: Vec<usize>, may_repeat: bool| {
            counts.iter().filter(|count| **count == 1 || (**count > 1 && may_repeat)).count() * 2
                > rows.len()
        };
        // A field is in the rows by its selector, or by a class that has its words.
        let is_held = |(_, pick): &&Field<'_>| {
            let own = names::words(pick.selector.rsplit(['.', '[']).next().unwrap_or_default());
            let is_like = |node: &NodeRef<'_>| {
                hooks(node)
                    .iter()
                    .any(|it| names::likeness(&own, &names::words(it)) >= Likeness::Near)
            };
            let found = rows.iter().map(|row| matches(*row, pick.selector).len()).collect();
            let liked = || rows.iter().map(|row| elements(row).filter(is_like).count()).collect();
            is_once_in_most(found, pick.all) || is_once_in_most(liked(), pick.all)
        };
        let named = fields.iter().filter(|(_, pick)| pick.selector.contains(['.', '[']));
        let (held, named) = (named.clone().filter(is_held).count(), named.count());
        let built = skeleton(rows);
        let shared = built.intersection(&self.skeleton).count();
        let percent = (100 * shared).checked_div(built.union(&self.skeleton).count());
        let is_same_tag = rows.iter().all(|row| tag(row) == self.tag);
        let has_structure = (held > 0 && held * 2 >= named)
            || percent.map_or(is_same_tag && all.len() > 1, |percent| {
                percent >= 60 && (all.len() > 1 || (is_same_tag && shared > 1))
            });

        let texts = |rows: &[NodeRef<'_>]| {
            let mut texts = Samples::default();
            with_inner(rows)
                .filter_map(|it| Part::Text.of(&it))
                .for_each(|text| texts.add_text(&text));
            texts
        };
        let (together, each): (_, Vec<_>) = (texts(rows), rows.chunks(1).map(texts).collect());
        let valued = self.fields.values().filter(|spot| {
            spot.samples.overlap(&together) == Overlap::Telling
                && each.iter().all(|row| spot.samples.shared(row) < 2)
        });
        let valued = valued.count();
        let has_values = valued >= self.fields.len().div_ceil(2).max(1);
        let name = names::likeness(&names::words(from), &names::words(&css)).min(Likeness::Near);
        let fit = Fit { name, has_values, has_structure, may_be_last: false };
        (has_structure || has_values).then_some(Group {
            css,
            rows: all,
            fit,
            merit: (held.max(valued), percent.unwrap_or(0)),
        })
    }

    /// The selector of today's rows, on a page where `from` matches nothing.
    pub fn find_rows(&self, page: &Page, from: &str, fields: &[Field<'_>]) -> Heir {
        let group = |css: String| {
            let all = matches(page.root(), &css);
            self.group(css, all, from, fields)
        };
        let mut groups: Vec<_> =
            self.row_selectors(page, from).into_iter().filter_map(group).collect();
        // Groups that lie in one another are the same rows, of which the likest stands for all.
        groups.sort_by_key(|it| Reverse((it.merit, it.rows.len(), it.fit.name)));
        let mut taken = HashSet::new();
        groups.retain(|group| {
            let inner: Vec<_> = group
                .rows
                .iter()
                .flat_map(|row| elements(row).chain([*row]))
                .map(|it| it.id)
                .collect();
            let is_apart = !inner.iter().any(|id| taken.contains(id));
            taken.extend(inner.into_iter().filter(|_| is_apart));
            is_apart
        });
        let fits = groups.iter().map(|group| group.fit).enumerate().collect();
        heir(heirs::assign(vec![fits]).remove(0), |at| groups[at].css.clone())
    }
}
