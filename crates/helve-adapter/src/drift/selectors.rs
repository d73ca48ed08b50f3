//! CSS selectors of `extract` that match nothing.

use helve_core::{Position, Result};
use helve_drift::Basis;
use helve_drift::page::{self, Field, Heir, Sketch};
use helve_extract::html::{self, Page, Part, Pick};
use helve_format::Adapter;
use helve_format::step::{self, Action, Extract, FieldType};

use super::{Finding, listed, quoted};
use crate::run::Run;

/// What an `extract` step found on its page.
pub(crate) struct Sighting {
    /// Set if there were rows.
    pub(crate) sketch: Option<Sketch>,
    from: String,
    step: usize,
    /// The page, if something was not on it or may have been in another column.
    doubtful: Option<String>,
}

/// A selector that matches nothing, and what does now.
pub(crate) struct Swap {
    /// Where the step is.
    pub(crate) at: Position,
    /// `None` for the selector of the rows.
    pub(crate) field: Option<String>,
    pub(crate) heir: Heir,
    pub(crate) finding: Finding,
}

pub(crate) fn fields<'a>(step: &'a Extract) -> Vec<Field<'a>> {
    let part = |field: &'a step::Field| match field.ty {
        FieldType::Text | FieldType::Number => Part::Text,
        FieldType::Html => Part::Html,
        FieldType::Attribute => Part::Attribute(&field.attribute),
    };
    let pick =
        |it: &'a step::Field| Pick { selector: &it.selector, part: part(it), all: it.multiple };
    step.fields.iter().map(|field| (field.name.as_str(), pick(field))).collect()
}

/// A field's selector, or else the attribute of the row that it takes.
fn describe(field: &step::Field) -> String {
    match field.selector.trim() {
        "" => format!("[{}]", field.attribute),
        css => css.to_owned(),
    }
}

fn finding(
    at: Option<Position>,
    step: usize,
    what: &str,
    expected: Vec<String>,
    present: Vec<String>,
) -> Finding {
    let message = format!(
        "nothing {what} matches {}; the classes there are {}",
        quoted(&expected, " or "),
        listed(&present)
    );
    Finding { at, step: Some(step), message, expected, present, candidates: Vec::new() }
}

/// Notes what a page lacks. It fails if that is a sign-in page, or lacks rows that it must have.
pub(crate) fn check(
    run: &Run<'_>,
    step: &Extract,
    inlet: usize,
    (text, page, from): (&str, &Page, &str),
    rows: &[Vec<Vec<Option<String>>>],
) -> Result<()> {
    let is_blank =
        |(at, _): &(usize, _)| rows.iter().all(|row| row[*at].iter().all(Option::is_none));
    let blank: Vec<_> = step.fields.iter().enumerate().filter(is_blank).map(|(_, it)| it).collect();
    let is_total = blank.len() == step.fields.len();
    if is_total {
        html::refuse_stand_in(text)?;
    }
    let (sketch, top) =
        ((!rows.is_empty()).then(|| Sketch::of(page, from, &fields(step))), run.top_step());
    let is_numbered = step.fields.iter().any(|field| field.selector.contains(":nth-"));
    let is_truly_empty = rows.is_empty() && html::says_nothing_found(text);
    let doubtful = ((is_numbered || !blank.is_empty()) && !is_truly_empty).then(|| text.to_owned());
    let sighting = Sighting { sketch, from: from.to_owned(), step: top, doubtful };
    // Of several pages, the first tells most: the last may well be empty.
    run.feed.seen().pages.entry(inlet).or_insert(sighting);

    let present = || page::offered(page, from);
    if rows.is_empty() {
        let missed = || finding(None, top, "on the page", vec![from.to_owned()], present()).error();
        return if step.required { Err(missed()) } else { Ok(()) };
    }
    let wanted = blank.iter().filter(|field| is_total || !field.multiple);
    let wanted: Vec<_> = wanted.collect();
    for group in wanted.chunks(if is_total { wanted.len().max(1) } else { 1 }) {
        let is_there = |field: &step::Field| {
            let at = step.fields.iter().position(|it| it.name == field.name).unwrap_or_default();
            !field.selector.is_empty() && rows.iter().any(|row| !row[at].is_empty())
        };
        let lacking = |field: &&&step::Field| match is_there(field) {
            true => format!("{}[{}]", field.selector, field.attribute),
            false => describe(field),
        };
        let expected = group.iter().map(lacking).collect();
        run.feed.note_absence(
            finding(Some(group[0].at), top, "in a row", expected, present()),
            is_total,
        );
    }
    Ok(())
}

impl Sighting {
    /// What has become of the selectors that match nothing, as far as `known` tells.
    pub(crate) fn swaps(&self, adapter: &Adapter, inlet: usize, known: &Sketch) -> Vec<Swap> {
        let mut found = None;
        step::walk(&adapter.pipeline, &mut |step, action| {
            if let (Action::Extract(extract), true) = (action, step.inlet == Some(inlet)) {
                found.get_or_insert((step.at, extract));
            }
        });
        let page = self.doubtful.as_deref().and_then(|text| Page::parse(text).ok());
        let Some(((at, step), page)) = found.zip(page) else { return Vec::new() };
        let swap = |field: Option<&step::Field>, heir: Heir| {
            let (place, what, old) = match field {
                Some(field) => (field.at, "in a row", describe(field)),
                None => (at, "on the page", self.from.clone()),
            };
            let mut finding =
                finding(Some(place), self.step, what, vec![old], page::offered(&page, &self.from));
            finding.candidates = match &heir {
                Heir::Sure(css, _) => vec![css.clone()],
                Heir::Open(all) => all.clone(),
            };
            if field.is_some_and(|field| field.selector.contains(":nth-"))
                && matches!(heir, Heir::Sure(_, Basis::Name))
            {
                finding.message =
                    format!("{} is in another column than it was", quoted(&finding.expected, ""));
            }
            if !finding.candidates.is_empty() {
                finding.message +=
                    &format!("; it may now be {}", quoted(&finding.candidates, " or "));
            }
            Swap { at, field: field.map(|field| field.name.clone()), heir, finding }
        };
        if self.sketch.is_none() {
            let rows = swap(None, known.find_rows(&page, &self.from, &fields(step)));
            let is_another =
                known.is_foreign(&page) || self.doubtful.as_deref().is_some_and(html::is_shell);
            return Vec::from_iter(
                (is_another || !rows.finding.candidates.is_empty()).then_some(rows),
            );
        }
        let heirs = known.find_fields(&page, &self.from, &fields(step)).into_iter();
        let swaps =
            heirs.map(|(name, heir)| swap(step.fields.iter().find(|it| it.name == name), heir));
        let is_news = |swap: &Swap| {
            !swap.finding.candidates.is_empty()
                || swap.field.as_ref().is_some_and(|name| known.always_has(name))
        };
        swaps.filter(is_news).collect()
    }
}
