//! From a ranking to results: filters, hidden operations, and what cannot run here.

use helve_core::{Contract, Effect, Obstacle};

use crate::layers::View;
use crate::query::Query;
use crate::rank::{Nearness, Place, Ranking};
use crate::sealed::Outdated;
use crate::segment::Segment;
use crate::watch::Checklist;

/// How many operations get the second pass, beyond those asked for.
const SHORTLIST: usize = 120;

/// Unless something scores this much, there is no match.
const MATCH: f32 = 0.25;
/// What scores less is not shown even then.
const FLOOR: f32 = 0.18;
/// What scores less is more often wrong than right.
const WEAK: f32 = 0.5;

/// What an operation keeps of its score if it cannot run here.
const UNAVAILABLE: f32 = 0.9;

/// What to look for.
#[derive(Clone, Debug, Default)]
pub struct Search<'a> {
    /// What is wanted, in plain words.
    pub request: &'a str,
    /// The most results.
    pub limit: usize,
    /// Only this category, in any case.
    pub category: Option<&'a str>,
    /// Only these effects, unless there are none.
    pub effects: &'a [Effect],
    /// Only operations that can run here.
    pub only_available: bool,
}

/// A search result.
#[derive(Debug)]
#[non_exhaustive]
pub struct Hit {
    /// The operation.
    pub contract: Contract,
    /// Higher is better, and a full match has about 1.
    pub score: f32,
    /// Whether it is only the nearest thing, and may well not do what is wanted.
    pub is_weak: bool,
    /// What keeps it from running here.
    pub obstacle: Option<Obstacle>,
}

pub(crate) fn run(
    search: &Search<'_>,
    views: &[View<'_>],
    obstacle: &impl Fn(&Contract) -> Option<Obstacle>,
) -> Result<Vec<Hit>, Outdated> {
    let of_view = |(layer, view): (usize, &View<'_>)| vec![layer; view.index.segments.len()];
    let layers: Vec<usize> = views.iter().enumerate().flat_map(of_view).collect();
    let segments: Vec<Segment<'_>> =
        views.iter().flat_map(|view| view.index.segments.iter().copied()).collect();
    let locate = |place: Place| {
        (layers[place.segment as usize], &segments[place.segment as usize], place.record as usize)
    };
    let is_wanted = |place: &Place| {
        let (layer, segment, record) = locate(*place);
        let hides = |view: &View<'_>| {
            let site = view.index.site(segment.site_of(record).name());
            site.is_some_and(|site| site.has(segment.command(record)))
        };
        search
            .category
            .is_none_or(|category| category.eq_ignore_ascii_case(segment.category(record)))
            && (search.effects.is_empty()
                || search.effects.iter().any(|&e| segment.has_effect(record, e)))
            && !views[..layer].iter().any(hides)
    };
    let contract = |place: Place| {
        let (_, segment, record) = locate(place);
        segment.entry(record).map(|entry| entry.contract.ok())
    };

    let ranking = Ranking::new(&Query::new(search.request, &segments), &segments)?;
    let mut nearness = Nearness::default();
    let (mut shortlist, mut room) = (Vec::new(), search.limit + SHORTLIST);
    for place in ranking.candidates().filter(is_wanted) {
        let score = ranking.score(place, &mut nearness)?;
        if score >= FLOOR {
            if search.only_available && contract(place)?.is_none_or(|c| obstacle(&c).is_some()) {
                continue;
            }
            shortlist.push((score, place));
        }
        room -= 1;
        if room == 0 {
            break;
        }
    }
    shortlist.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    if shortlist.first().is_none_or(|(best, _)| *best < MATCH) {
        return Ok(Vec::new());
    }

    // An obstacle only lowers a score, so this can stop at the first that is too low as it is.
    let mut hits: Vec<(Hit, Place)> = Vec::new();
    for (fit, place) in shortlist {
        if hits.len() == search.limit && hits.last().is_none_or(|(last, _)| last.score >= fit) {
            break;
        }
        let Some(contract) = contract(place)? else { continue };
        let obstacle = obstacle(&contract);
        let score = if obstacle.is_some() { fit * UNAVAILABLE } else { fit };
        let at = hits.partition_point(|(hit, _)| hit.score >= score);
        hits.insert(at, (Hit { contract, score, is_weak: fit < WEAK, obstacle }, place));
        hits.truncate(search.limit);
    }

    // However large its source, what is shown is as its file has it now.
    for (_, place) in &hits {
        let (layer, segment, record) = locate(*place);
        let Some(root) = views[layer].unsure_of else { continue };
        let list = Checklist::of([segment.site_of(record)], |_| Some(segment.command(record)))?;
        list.batches().try_for_each(|batch| batch.check(root))?;
    }
    Ok(hits.into_iter().map(|(hit, _)| hit).collect())
}
