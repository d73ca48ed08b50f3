//! Finding the fields of a row whose selectors match nothing, or match another column.

use std::collections::HashSet;

use dom_query::NodeRef;
use helve_extract::html::{Page, Part};

use super::{
    Field, Heir, MAX_HOOKS, Sketch, Spot, elements, firsts, heading, heir, hooks, sampled_rows, tag,
};
use crate::heirs::{self, Fit};
use crate::names::{self, Likeness};
use crate::shape::Overlap;
use crate::{Basis, Kind};

/// What is true of all the fields that are looked for.
#[derive(Clone, Copy)]
struct Row {
    is_same_data: bool,
    /// Whether it has more new elements than it has lost, so that a place tells nothing.
    has_grown: bool,
}

impl Sketch {
    /// One selector for each element that is new to the rows, and that no kept field reads.
    fn field_selectors(&self, rows: &[NodeRef<'_>], kept: &[&Field<'_>]) -> Vec<String> {
        let new_hooks =
            |node: &NodeRef<'_>| hooks(node).into_iter().filter(|it| !self.inside.contains(it));
        let inner: Vec<_> = rows.iter().flat_map(|row| elements(row).take(100)).collect();
        let mut fresh: Vec<_> = inner.iter().flat_map(new_hooks).collect();
        for node in inner.iter().filter(|it| hooks(it).is_empty()) {
            let tag = tag(node);
            fresh.extend(
                node.parent().iter().flat_map(new_hooks).map(|hook| format!("{hook} > {tag}")),
            );
            let is_new = !self.skeleton.iter().any(|path| path.rsplit(' ').next() == Some(&tag));
            fresh.extend(is_new.then_some(tag));
        }
        let found = |css: &str| firsts(rows, css).iter().map(|(_, it)| it.id).collect::<Vec<_>>();
        let mut seen: HashSet<_> = kept.iter().map(|(_, pick)| found(pick.selector)).collect();
        let mut tried = HashSet::new();
        fresh.retain(|css| {
            tried.len() < MAX_HOOKS && tried.insert(css.clone()) && seen.insert(found(css))
        });
        fresh
    }

    /// For a field that goes by its column's number, the selector of the column that now has
    /// its heading, if another does.
    fn moved_column(&self, rows: &[NodeRef<'_>], (name, pick): &Field<'_>) -> Option<Heir> {
        let (wanted, row) = (self.fields.get(*name)?.heading?, rows.first()?);
        let (before, rest) = pick.selector.split_once(":nth-")?;
        let (kind, (_, after)) = (rest.split_once('(')?.0, rest.split_once(')')?);
        let today =
            firsts(&rows[..1], pick.selector).first().and_then(|(row, node)| heading(row, *node));
        (today != Some(wanted)).then_some(())?;
        let css = |number: usize| format!("{before}:nth-{kind}({number}){after}");
        let has_it = |css: &String| {
            firsts(&rows[..1], css).iter().any(|(row, node)| heading(row, *node) == Some(wanted))
        };
        (1..=row.element_children().len())
            .map(css)
            .find(has_it)
            .map(|css| Heir::Sure(css, Basis::Name))
    }

    /// Today's selector of each field that is no longer where it was in the rows of `from`.
    pub fn find_fields(
        &self,
        page: &Page,
        from: &str,
        fields: &[Field<'_>],
    ) -> Vec<(String, Heir)> {
        let rows = sampled_rows(page, from);
        let moved = fields
            .iter()
            .filter_map(|field| Some((field.0.to_owned(), self.moved_column(&rows, field)?)));
        let mut all: Vec<_> = moved.collect();
        let others = fields.iter().filter(|(name, _)| all.iter().all(|(moved, _)| moved != name));
        let (kept, lost): (Vec<&Field<'_>>, Vec<_>) =
            others.partition(|(_, pick)| !firsts(&rows, pick.selector).is_empty());
        let fresh = self.field_selectors(&rows, &kept);
        // Fields that share a selector share its heir.
        let mut wanted = lost.clone();
        wanted.sort_by_key(|(_, pick)| (pick.selector, !matches!(pick.part, Part::Attribute(_))));
        wanted.dedup_by_key(|(_, pick)| pick.selector);
        let is_unchanged = |(name, pick): &&Field<'_>| {
            let spots = self.fields.get(*name).zip(Spot::of(&rows, pick.selector, pick.part));
            spots.is_some_and(|(old, new)| old.samples.overlap(&new.samples) == Overlap::Telling)
        };
        let has_text = |css: &&String| {
            firsts(&rows, css).iter().any(|(_, node)| !node.immediate_text().trim().is_empty())
        };
        let gone = self.inside.iter().filter(|hook| firsts(&rows, hook).is_empty()).count();
        let row = Row {
            is_same_data: kept.iter().any(is_unchanged),
            has_grown: fresh.iter().filter(has_text).count() > gone.max(wanted.len()),
        };
        let fits = |field: &&Field<'_>| {
            let fit = |(at, css): (usize, &String)| {
                Some((at, self.fit(field, css, &Spot::of(&rows, css, field.1.part)?, row)?))
            };
            fresh.iter().enumerate().filter_map(fit).collect()
        };
        let verdicts = heirs::assign(wanted.iter().map(fits).collect());
        all.extend(lost.into_iter().filter_map(|(name, pick)| {
            let at = wanted.iter().position(|(_, other)| other.selector == pick.selector)?;
            Some(((*name).to_owned(), heir(verdicts[at].clone(), |at| fresh[at].clone())))
        }));
        all
    }

    fn fit(&self, (field, pick): &Field<'_>, css: &str, new: &Spot, row: Row) -> Option<Fit> {
        let last = pick.selector.rsplit([' ', '.', '>']).next().unwrap_or_default();
        let name =
            [*field, last].map(|old| names::likeness(&names::words(old), &names::words(css)));
        let name = name[0].max(name[1]);
        let Some(old) = self.fields.get(*field) else {
            let fit = Fit { name, has_values: false, has_structure: false, may_be_last: false };
            return (name > Likeness::Apart).then_some(fit);
        };
        let overlap = old.samples.overlap(&new.samples);
        let has_values = overlap == Overlap::Telling;
        let may_vary = name > Likeness::Apart && !old.kinds.contains(&Kind::Text);
        let is_refuted = row.is_same_data && overlap == Overlap::Nothing && !may_vary;
        // An element that holds the field's element has its text too, and is not it.
        let is_around = old.place.starts_with(&format!("{} >", new.place));
        // What only some rows have comes and goes, and so do other such things in its place.
        let is_by_chance = (old.optional || new.optional) && !has_values && name == Likeness::Apart;
        let has_structure = old.place == new.place && !row.has_grown;
        (!old.kinds.is_disjoint(&new.kinds) && !is_refuted && !is_around && !is_by_chance)
            .then_some(Fit { name, has_values, has_structure, may_be_last: true })
    }
}
