//! What the index keeps of an operation's text.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use helve_core::text::spaced;
use helve_core::{Contract, OpId};

use crate::lexicon::{self, CHINESE};
use crate::table::{self, Word};
use crate::text::{self, is_unspaced};
use crate::vector::{Packed, Sum};

/// Starts a term that says how much of a site's name a word is.
pub(crate) const SITE_MARK: char = '@';

/// The most words of one field that are read.
const MAX_FIELD_WORDS: usize = 256;

/// BM25's `b` for running text, and the length that it takes as usual. That is fixed,
/// so that an operation scores the same in any source.
const LENGTH_PENALTY: f32 = 0.25;
const USUAL_WORDS: f32 = 8.0;

/// A word's weight, when it is only a part of a compound or a translation.
const PART: f32 = 0.6;
const TRANSLATION: f32 = 0.6;

/// A site that is called by words as common as this is often not meant by them.
const COMMON_RANK: u16 = 8_000;

/// The names of an argument that takes any words to search for.
const QUERY_ARGUMENTS: [&str; 5] = ["query", "q", "keyword", "keywords", "term"];

/// How much a field's words count for, in BM25F and in the vector.
#[derive(Clone, Copy)]
struct Field {
    lexical: f32,
    semantic: f32,
    is_prose: bool,
}

const SITE: Field = Field { lexical: 3.0, semantic: 0.7, is_prose: false };
const COMMAND: Field = Field { lexical: 2.0, semantic: 1.0, is_prose: false };
const DESCRIPTION: Field = Field { lexical: 1.0, semantic: 1.0, is_prose: true };
const EXAMPLE: Field = Field { lexical: 1.0, semantic: 0.5, is_prose: true };
const ARGUMENTS: Field = Field { lexical: 0.3, semantic: 0.3, is_prose: false };

/// One operation, analysed.
#[derive(Debug)]
pub(crate) struct Document {
    /// Each term's frequency, weighted by field.
    pub(crate) terms: BTreeMap<Rc<str>, f32>,
    /// Its rows of the word table, each with its weight in `vector`.
    pub(crate) words: BTreeMap<Word, f32>,
    pub(crate) vector: Packed,
    /// How many of `words` it would have without its examples.
    pub(crate) length: usize,
    pub(crate) takes_query: bool,
    pub(crate) has_common_site: bool,
}

/// One way to read a word.
struct Reading {
    term: Rc<str>,
    word: Option<Word>,
    weight: f32,
}

/// Analyses operations, and remembers the words that it has met.
#[derive(Default)]
pub(crate) struct Analyst {
    readings: HashMap<String, Rc<[Reading]>>,
}

fn readings(word: &str) -> Vec<Reading> {
    let english = |word: &str, weight| Reading {
        term: text::stem(word).into(),
        word: Word::of(word),
        weight,
    };
    if word.contains(is_unspaced) {
        let whole = (word.chars().count() != 2).then(|| word.to_owned());
        let terms = lexicon::pairs(word).into_iter().chain(whole);
        let terms = terms.map(|term| Reading { term: term.into(), word: None, weight: 1.0 });
        return terms
            .chain(CHINESE.words(word).iter().map(|word| english(word, TRANSLATION)))
            .collect();
    }
    let own = english(word, 1.0);
    let parts = if own.word.is_none() { table::parts(word) } else { Vec::new() };
    std::iter::once(own).chain(parts.iter().map(|part| english(part, PART))).collect()
}

/// The words of `text` that say something, or all of them if none does.
fn telling_words(text: &str) -> Vec<String> {
    let mut words = lexicon::words(text);
    if !words.iter().all(|word| lexicon::is_filler(word)) {
        words.retain(|word| !lexicon::is_filler(word));
    }
    words.truncate(MAX_FIELD_WORDS);
    words
}

impl Analyst {
    /// Every word that it has met, as it was spelled.
    pub(crate) fn spellings(&self) -> impl Iterator<Item = &str> {
        self.readings.keys().map(String::as_str)
    }

    fn read(&mut self, word: &str) -> Rc<[Reading]> {
        if !self.readings.contains_key(word) {
            self.readings.insert(word.to_owned(), readings(word).into());
        }
        Rc::clone(&self.readings[word])
    }

    pub(crate) fn analyse(&mut self, contract: &Contract) -> Document {
        let Contract { id, description, examples, params, .. } = contract;
        // `helve extract` has no site to be named by.
        let site = if id.site() == OpId::CORE { "" } else { id.site() };
        let arguments: Vec<_> = params.iter().map(|param| spaced(&param.name)).collect();
        let own = [
            (SITE, telling_words(&spaced(site))),
            (COMMAND, telling_words(&spaced(id.command()))),
            (DESCRIPTION, telling_words(description)),
            (ARGUMENTS, telling_words(&arguments.join(" "))),
        ];
        let mut terms = self.site_terms(site, &own[0].1);
        let has_common_site = own[0]
            .1
            .iter()
            .all(|word| self.read(word)[0].word.is_some_and(|word| word.rank() < COMMON_RANK));

        let mut words = BTreeMap::new();
        let mut add = |field: Field, text: &[String]| {
            let stretch = if field.is_prose { text.len() as f32 / USUAL_WORDS } else { 1.0 };
            let frequency = field.lexical / (1.0 - LENGTH_PENALTY + LENGTH_PENALTY * stretch);
            for word in text {
                for Reading { term, word, weight } in self.read(word).iter() {
                    *terms.entry(Rc::clone(term)).or_default() += frequency * weight;
                    if let Some(word) = *word {
                        *words.entry(word).or_default() += word.weight() * field.semantic * weight;
                    }
                }
            }
            words.len()
        };
        let length = own.iter().map(|(field, text)| add(*field, text)).max().unwrap_or(0);
        for example in examples {
            add(EXAMPLE, &telling_words(example));
        }
        let mut sum = Sum::default();
        words.iter().for_each(|(word, weight)| sum.add(word.vector(), *weight));
        let takes_query = id.command() == "search"
            || params.iter().any(|param| QUERY_ARGUMENTS.contains(&param.name.as_str()));
        Document { terms, words, vector: sum.pack(), length, takes_query, has_common_site }
    }

    /// A site is named by its slug run together, or in part by each of its words: by
    /// `discord` more than by `app`.
    fn site_terms(&mut self, site: &str, words: &[String]) -> BTreeMap<Rc<str>, f32> {
        let rarity =
            |reading: &Reading| f32::from(reading.word.map_or(u16::MAX, Word::rank)).sqrt();
        let parts: Vec<_> = words.iter().map(|word| self.read(word)).collect();
        let total: f32 = parts.iter().map(|part| rarity(&part[0])).sum();
        let marked = |term: &str| Rc::from(format!("{SITE_MARK}{term}"));
        let mut terms: BTreeMap<_, _> =
            parts.iter().map(|part| (marked(&part[0].term), rarity(&part[0]) / total)).collect();
        let slug: String = text::units(&text::fold(site)).collect();
        if words.len() > 1 || words.first().is_some_and(|word| *word != slug) {
            let joined = Rc::clone(&self.read(&slug)[0].term);
            terms.extend([(marked(&joined), 1.0), (joined, SITE.lexical)]);
        }
        terms
    }
}
