//! How well each operation fits a query.
//!
//! A first pass scores every operation by what is cheap: the cosine of the two texts,
//! BM25F, and whether its site is named. A second asks of the best few how much of the
//! query each one covers, word by word, with near meanings counting in part.
//!
//! The weights and exponents were fitted to model-labelled requests that are kept apart from the sets
//! that `docs/search.md` reports on.

use std::cmp::Reverse;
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

/// The candidates that are put in order at first.
const FIRST_BATCH: usize = 256;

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
    terms: Vec<Listed<'a>>,
}

/// One query's view of the catalog.
pub(crate) struct Ranking<'a> {
    segments: &'a [Segment<'a>],
    asks: Vec<Ask<'a>>,
    signals: Vec<Vec<Signals>>,
    /// No operation covers all of a long request, so its scores are raised to compare with others.
    stretch: f32,
}

/// A term of a concept that some operation has.
struct Listed<'a> {
    sureness: f32,
    /// Inverse document frequency, scaled so that a term of one operation has 1.
    rarity: f32,
    /// One for each segment.
    postings: Vec<Postings<'a>>,
}

impl<'a> Listed<'a> {
    fn of(concept: &Concept, segments: &[Segment<'a>]) -> Result<Vec<Self>, Outdated> {
        let records = segments.iter().map(Segment::len).sum::<usize>() as f32 + UNSEEN_RECORDS;
        let mut all = Vec::new();
        for (term, &sureness) in &concept.terms {
            let postings = segments.iter().map(|segment| segment.postings(term));
            let postings = postings.collect::<Result<Vec<_>, _>>()?;
            let found = postings.iter().map(Postings::len).sum::<usize>() as f32;
            let rarity = ((records + 1.0) / (found + 0.5)).ln() / ((records + 1.0) / 1.5).ln();
            all.extend((found > 0.0).then_some(Self { sureness, rarity, postings }));
        }
        Ok(all)
    }
}

/// How near each word is to each concept, as far as it has been needed.
#[derive(Default)]
pub(crate) struct Nearness(HashMap<Word, Vec<f32>>);

/// An operation in the order of the first pass. Positive floats are in the order of their bits.
type Turn = (Reverse<u32>, Place);

impl<'a> Ranking<'a> {
    /// Makes the first pass.
    pub(crate) fn new(query: &Query, segments: &'a [Segment<'a>]) -> Result<Self, Outdated> {
        let mut signals: Vec<_> =
            segments.iter().map(|s| vec![Signals::default(); s.len()]).collect();
        let (mut asks, mut whole) = (Vec::new(), Sum::default());
        let total: f32 = query.concepts.iter().map(|concept| concept.weight).sum();
        // What each operation has got from the concept at hand, which counts once, by its best term.
        let mut gains = Vec::new();

        for concept in &query.concepts {
            let telling = concept.words.first().map_or(1.0, |(word, _)| word.weight());
            let (weight, terms) =
                (concept.weight * telling.powf(0.9), Listed::of(concept, segments)?);
            // That of its commonest sure term. What no operation mentions is rare.
            let sure = terms.iter().filter(|term| term.sureness >= SURE);
            let rare = sure.map(|term| term.rarity).fold(1.0, f32::min);
            let mut meaning = Sum::default();
            for (word, share) in &concept.words {
                meaning.add(word.vector(), share * word.weight());
            }
            whole.add_direction(&meaning, weight * rare.sqrt());

            for (at, signals) in signals.iter_mut().enumerate() {
                gains.clear();
                gains.resize(signals.len(), 0f32);
                for Listed { sureness, rarity, postings } in &terms {
                    for (record, frequency) in postings[at].iter() {
                        let gain = sureness * rarity * frequency / (frequency + SATURATION);
                        signals[record].lexical += (gain - gains[record]).max(0.0) * weight / total;
                        gains[record] = gains[record].max(gain);
                    }
                }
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
        Ok(Self { segments, asks, signals, stretch })
    }

    /// The operations that have anything to do with the query, the likeliest first.
    pub(crate) fn candidates(&self) -> impl Iterator<Item = Place> {
        // Few searches look past the first batch, and half of a large catalog may be candidates.
        let (mut last, mut size) = (None, FIRST_BATCH);
        let batches = std::iter::from_fn(move || {
            let batch = self.batch(last, size);
            (last, size) = (Some(*batch.last()?), size.saturating_mul(16));
            Some(batch)
        });
        batches.flatten().map(|(_, place)| place)
    }

    /// The first `size` candidates that come after `last`.
    fn batch(&self, last: Option<Turn>, size: usize) -> Vec<Turn> {
        let (mut best, mut bar) = (BinaryHeap::new(), MIN_PROMISE);
        for (segment, signals) in (0..).zip(&self.signals) {
            for (record, Signals { cosine, lexical, site }) in (0..).zip(signals) {
                let promise = cosine + lexical + 0.2 * site;
                let turn = (Reverse(promise.to_bits()), Place { segment, record });
                if promise > bar && Some(turn) > last {
                    best.push(turn);
                    if let Some((Reverse(worst), _)) =
                        (best.len() > size).then(|| best.pop()).flatten()
                    {
                        bar = f32::from_bits(worst);
                    }
                }
            }
        }
        best.into_sorted_vec()
    }

    /// An operation's final score. A full match has about 1.
    pub(crate) fn score(&self, place: Place, known: &mut Nearness) -> Result<f32, Outdated> {
        let (at, record) = (place.segment as usize, place.record as usize);
        let (segment, Signals { cosine, lexical, site }) =
            (&self.segments[at], self.signals[at][record]);

        let written = |ask: &Ask<'_>| {
            let found = ask.terms.iter().map(|Listed { sureness, postings, .. }| {
                sureness * (postings[at].frequency(record) / FULL_FREQUENCY).min(1.0)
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
                known.0.entry(word).or_insert_with(|| self.asks.iter().map(near).collect());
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
