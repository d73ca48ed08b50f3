//! How well each operation fits a query.
//!
//! A first pass scores every operation by what is cheap: the cosine of the two texts,
//! BM25F, and whether its site is named. A second asks of the best few how much of the
//! query each one covers, word by word, with near meanings counting in part.
//!
//! The weights and exponents were fitted to model-labelled requests that are kept apart from the sets
//! that `docs/search.md` reports on.

use std::collections::{BinaryHeap, HashMap};

use crate::query::{Concept, Query, SURE};
use crate::sealed::Outdated;
use crate::segment::{Postings, Segment};
use crate::table::Word;
use crate::vector::{Probe, Sum};

/// BM25's `k1`.
const SATURATION: f32 = 0.6;

/// Counted as if they had none of the terms, so that in a catalog of a few operations a
/// word that all of them have still means something.
const UNSEEN_RECORDS: f32 = 20.0;

/// What the first pass must give an operation for it to be looked at again.
const MIN_PROMISE: f32 = 0.1;

/// Unrelated words come this near each other.
const CHANCE_COSINE: f32 = 0.15;

/// A term covers a concept in full from this frequency on. An argument's name has less.
const FULL_FREQUENCY: f32 = 0.65;

/// The most that repeating a word can stress it.
const MAX_STRESS: f32 = 1.3;

/// That of a word outside the table, which is rare, and gets nothing from the cosine.
const UNKNOWN_STRESS: f32 = 1.5;

/// The weights of a score's parts.
const COVERAGE: f32 = 0.34;
/// Coverage by the words that the operation's text stresses.
const STRESS: f32 = 0.2;
/// The share of the operation's text that the query asks for.
const RELEVANCE: f32 = 0.11;
const COSINE: f32 = 0.29;
const LEXICAL: f32 = 0.14;
const SITE: f32 = 0.08;
const COMMON_SITE: f32 = 0.025;
/// On a site that is named, the words that fit nothing may be what to search for.
const LEFTOVERS: f32 = 0.08;
const BOILERPLATE: f32 = 0.08;
/// More words cover more by chance.
const LENGTH: f32 = 0.035;

/// An operation, by its segment and its place there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    pub(crate) segment: u32,
    pub(crate) record: u32,
}

/// What the first pass finds of one operation, each from 0 to 1.
#[derive(Clone, Copy, Default)]
struct Signals {
    cosine: f32,
    lexical: f32,
    site: f32,
}

/// A concept, weighed against the catalog.
struct Ask<'a> {
    /// As in its [`Concept`].
    weight: f32,
    /// Its share of the query, by its meaning and rarity as well.
    share: f32,
    /// None if the word table knows none of its readings.
    meaning: Option<Probe>,
    /// For each segment, the postings of each of its terms, and how surely that stands for it.
    terms: Vec<Vec<(Postings<'a>, f32)>>,
}

/// One query's view of the catalog.
pub(crate) struct Ranking<'a> {
    segments: &'a [Segment<'a>],
    asks: Vec<Ask<'a>>,
    signals: Vec<Vec<Signals>>,
    /// No operation covers all of a long request, so its scores are raised to compare with others.
    stretch: f32,
    /// How near each word is to each concept, as far as it has been needed.
    nearness: HashMap<Word, Vec<f32>>,
}

/// Inverse document frequency, scaled so that a term of one operation has 1.
struct Rarity<'a> {
    segments: &'a [Segment<'a>],
    records: f32,
}

impl Rarity<'_> {
    fn of_term(&self, term: &str) -> Option<f32> {
        let found =
            self.segments.iter().map(|segment| segment.frequency(term)).sum::<usize>() as f32;
        let records = self.records + UNSEEN_RECORDS;
        (found > 0.0).then(|| ((records + 1.0) / (found + 0.5)).ln() / ((records + 1.0) / 1.5).ln())
    }

    /// That of its commonest sure term. What no operation mentions is rare.
    fn of_concept(&self, concept: &Concept) -> f32 {
        let sure = concept.terms.iter().filter(|(_, sureness)| **sureness >= SURE);
        sure.filter_map(|(term, _)| self.of_term(term)).fold(1.0, f32::min)
    }
}

impl<'a> Ranking<'a> {
    /// Makes the first pass.
    pub(crate) fn new(query: &Query, segments: &'a [Segment<'a>]) -> Result<Self, Outdated> {
        let rarity =
            Rarity { segments, records: segments.iter().map(Segment::len).sum::<usize>() as f32 };
        let mut signals: Vec<_> =
            segments.iter().map(|s| vec![Signals::default(); s.len()]).collect();
        let (mut asks, mut whole) = (Vec::new(), Sum::default());
        let total: f32 = query.concepts.iter().map(|concept| concept.weight).sum();
        // What each operation has got from the concept at hand, which counts once, by its best term.
        let mut gains = Vec::new();

        for concept in &query.concepts {
            let telling = concept.words.first().map_or(1.0, |(word, _)| word.weight());
            let (weight, rare) = (concept.weight * telling.powf(0.9), rarity.of_concept(concept));
            let mut meaning = Sum::default();
            for (word, share) in &concept.words {
                meaning.add(word.vector(), share * word.weight());
            }
            whole.add_direction(&meaning, weight * rare.sqrt());

            let listed = concept
                .terms
                .iter()
                .filter_map(|(term, sure)| Some((term, *sure, rarity.of_term(term)?)));
            let listed: Vec<_> = listed.collect();
            let mut terms = Vec::new();
            for (segment, signals) in segments.iter().zip(&mut signals) {
                gains.clear();
                gains.resize(segment.len(), 0f32);
                let mut found = Vec::new();
                for &(term, sureness, rarity) in &listed {
                    let postings = segment.postings(term)?;
                    for (record, frequency) in postings.iter() {
                        let gain = sureness * rarity * frequency / (frequency + SATURATION);
                        signals[record].lexical += (gain - gains[record]).max(0.0) * weight / total;
                        gains[record] = gains[record].max(gain);
                    }
                    found.push((postings, sureness));
                }
                terms.push(found);
            }
            let share = weight * rare.powf(0.8);
            let meaning = (!concept.words.is_empty()).then(|| meaning.probe());
            asks.push(Ask { weight: concept.weight, share, meaning, terms });
        }
        let shares: f32 = asks.iter().map(|ask| ask.share).sum();
        asks.iter_mut().for_each(|ask| ask.share /= shares);

        let whole = whole.probe();
        for (segment, signals) in segments.iter().zip(&mut signals) {
            for (term, sureness) in &query.sites {
                for (record, share) in segment.postings(term)?.iter() {
                    signals[record].site = (signals[record].site + share * sureness).min(1.0);
                }
            }
            for (signals, vector) in signals.iter_mut().zip(segment.vectors()?) {
                signals.cosine = whole.cosine(vector);
            }
        }
        let stretch = (total / 3.0).max(1.0).powf(0.42);
        Ok(Self { segments, asks, signals, stretch, nearness: HashMap::new() })
    }

    /// The operations that have anything to do with the query, the likeliest first.
    pub(crate) fn candidates(&self) -> impl Iterator<Item = Place> + use<> {
        let mut found = Vec::new();
        for (segment, signals) in (0..).zip(&self.signals) {
            for (record, Signals { cosine, lexical, site }) in (0..).zip(signals) {
                let promise = cosine + lexical + 0.2 * site;
                if promise > MIN_PROMISE {
                    // Positive floats are in the order of their bits.
                    found.push((promise.to_bits(), std::cmp::Reverse(Place { segment, record })));
                }
            }
        }
        let mut heap = BinaryHeap::from(found);
        std::iter::from_fn(move || heap.pop().map(|(_, place)| place.0))
    }

    /// An operation's final score. A full match has about 1.
    pub(crate) fn score(&mut self, place: Place) -> Result<f32, Outdated> {
        let (at, record) = (place.segment as usize, place.record as usize);
        let (segment, Signals { cosine, lexical, site }) =
            (&self.segments[at], self.signals[at][record]);

        let written = |ask: &Ask<'_>| {
            let found = ask.terms[at].iter().map(|(postings, sureness)| {
                sureness * (postings.frequency(record) / FULL_FREQUENCY).min(1.0)
            });
            found.fold(0.0, f32::max)
        };
        // For each concept: how well it is covered, and how well by a word that matters here.
        let mut covered: Vec<_> = self.asks.iter().map(|ask| (written(ask), 0f32)).collect();
        let (mut asked_weight, mut total_weight) = (0.0, f32::EPSILON);
        for (word, weight) in segment.words(record)? {
            let near = |ask: &Ask<'_>| {
                let cosine =
                    ask.meaning.as_ref().map_or(0.0, |meaning| meaning.cosine(word.vector()));
                let beyond_chance = cosine - CHANCE_COSINE;
                (beyond_chance / (1.0 - CHANCE_COSINE)).clamp(0.0, 1.0).powf(0.7)
            };
            let nearness =
                self.nearness.entry(word).or_insert_with(|| self.asks.iter().map(near).collect());
            let mut nearest = 0f32;
            for ((ask, (plain, stressed)), near) in self.asks.iter().zip(&mut covered).zip(nearness)
            {
                *plain = plain.max(*near);
                *stressed = stressed.max(*near * weight.min(MAX_STRESS));
                nearest = nearest.max(*near * ask.weight);
            }
            asked_weight += nearest * weight;
            total_weight += weight;
        }
        let (mut coverage, mut stress) = (0.0, 0.0);
        for (ask, (plain, stressed)) in self.asks.iter().zip(covered) {
            coverage += ask.share * plain;
            stress +=
                ask.share * if ask.meaning.is_some() { stressed } else { plain * UNKNOWN_STRESS };
        }

        let traits = segment.traits(record);
        let share = |holds: bool| f32::from(u8::from(holds));
        let fit = COSINE * cosine
            + COVERAGE * coverage
            + STRESS * stress
            + RELEVANCE * asked_weight / total_weight
            + LEXICAL * lexical
            + site * if traits.has_common_site { COMMON_SITE } else { SITE }
            + LEFTOVERS * share(traits.takes_query) * site * (1.0 - coverage)
            - BOILERPLATE * share(traits.is_boilerplate)
            - LENGTH * (f32::from(traits.length.max(4)) / 8.0).ln();
        Ok(fit * self.stretch)
    }
}
