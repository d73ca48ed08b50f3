//! A request as the things that it asks for. Each of its words becomes one concept, with
//! every reading that the catalog, the lexicon and the word table allow.

use std::collections::{BTreeMap, BTreeSet};

use crate::document::SITE_MARK;
use crate::intent::{self, Kind, Piece};
use crate::lexicon::{self, CHINESE, MAX_KEY_UNITS, NICKNAMES, SYNONYMS};
use crate::segment::Segment;
use crate::table::{self, Word};
use crate::text::{self, is_unspaced};

/// Words of a request past this many, stop words aside, are not looked up.
const MAX_WORDS: usize = 64;

/// The most words that a synonym, or a compound in the catalog, is written as.
const MAX_PHRASE_WORDS: usize = 4;

/// A longer word is no typo, and a shorter one could be a typo of too many.
const TYPO_BYTES: std::ops::RangeInclusive<usize> = 4..=32;
const TWO_EDITS_FROM_BYTES: usize = 8;
const MAX_GUESSES: usize = 3;

/// What padding, and each kind of value, counts for beside a word of prose.
const PADDING: f32 = 0.4;
const QUOTED: f32 = 0.2;
const IDENTIFIER: f32 = 0.3;
const URL: f32 = 0.45;
const KIND: f32 = 0.6;
const HOST: f32 = 0.7;
const EXTENSION: f32 = 0.8;

/// How surely a reading stands for a word, beside the word itself.
const CORRECTION: f32 = 0.9;
const SYNONYM: f32 = 0.8;
const GUESS: f32 = 0.7;

/// From here on a reading is taken for what was meant, and can name a site.
pub(crate) const SURE: f32 = 0.85;

/// One thing that a request asks for.
#[derive(Debug, Default)]
pub(crate) struct Concept {
    /// How much it counts for, before its rarity and meaning are weighed.
    pub(crate) weight: f32,
    /// The terms that may stand for it, and how surely.
    pub(crate) terms: BTreeMap<String, f32>,
    /// The rows whose sum is its meaning. The first is the nearest to what was typed.
    pub(crate) words: Vec<(Word, f32)>,
}

/// An analysed request.
#[derive(Debug)]
pub(crate) struct Query {
    pub(crate) concepts: Vec<Concept>,
    /// The marked terms by which it names sites, and how surely.
    pub(crate) sites: BTreeMap<String, f32>,
}

impl Concept {
    /// Adds a reading, with one weight for matching its term and one for its meaning.
    fn read_as(&mut self, word: &str, lexical: f32, semantic: f32) {
        raise(&mut self.terms, text::stem(word), lexical);
        if let Some(word) = Word::of(word).filter(|_| semantic > 0.0) {
            self.mean(word, semantic);
        }
    }

    fn mean(&mut self, word: Word, weight: f32) {
        if self.words.iter().all(|(known, _)| *known != word) {
            self.words.push((word, weight));
        }
    }

    /// Adds the readings of a phrase that it is a word of.
    fn absorb(&mut self, phrase: &Self) {
        phrase
            .terms
            .iter()
            .for_each(|(term, sureness)| raise(&mut self.terms, term.clone(), *sureness));
        phrase.words.iter().for_each(|&(word, weight)| self.mean(word, weight));
    }

    /// Adds a reading of several words, which together mean as much as one would.
    fn read_as_all(&mut self, words: &[&str], lexical: f32, semantic: f32) {
        for word in words.iter().filter(|word| !lexicon::is_stop_word(word)) {
            self.read_as(word, lexical, semantic / (words.len() as f32).sqrt());
        }
    }
}

fn raise(weights: &mut BTreeMap<String, f32>, key: String, weight: f32) {
    let known = weights.entry(key).or_default();
    *known = known.max(weight);
}

/// The name in a URL's host: `example` in `https://www.example.com/`.
fn host_name(url: &str) -> Option<String> {
    let labels: Vec<_> = url.split(['/', '?', '#']).nth(2)?.rsplit('.').skip(1).collect();
    // The `co` of `co.uk` is a part of the ending.
    labels
        .into_iter()
        .find(|label| !["co", "com", "org", "ac", "gov"].contains(label))
        .map(text::fold)
}

/// The words of a request with their weights. A value counts for its kind, since `report.pdf`
/// asks for something that reads a PDF and not for a report.
fn weighted_words(request: &str, vocabulary: &Vocabulary<'_>) -> Vec<(String, f32)> {
    let mut texts: Vec<(String, f32)> = Vec::new();
    let mut add = |text: &str, weight: f32| match texts.last_mut() {
        // A Chinese term may span pieces.
        Some((last, same)) if *same == weight => last.extend([" ", text]),
        _ => texts.push((text.to_owned(), weight)),
    };
    for Piece { kind, text, .. } in intent::pieces(request) {
        match kind {
            Kind::Word | Kind::Number | Kind::Flag => add(text, 1.0),
            Kind::Quoted => add(text, QUOTED),
            Kind::Url => {
                add("url", URL);
                let site = host_name(text).filter(|name| vocabulary.has_site(name));
                add(&site.unwrap_or_default(), HOST);
            }
            Kind::Email => add("email", KIND),
            // `git.log` is an operation's name.
            Kind::Path if vocabulary.has_operation(text) => add(text, 1.0),
            Kind::Path => {
                add("file", KIND);
                add(intent::extension(text).unwrap_or_default(), EXTENSION);
            }
            Kind::Date => {}
            Kind::Identifier => match intent::sigil(text) {
                Some((noun, _)) => add(noun, KIND),
                None if vocabulary.has(&text::fold(text)) => add(text, 1.0),
                None => add(text, IDENTIFIER),
            },
        }
    }
    let words = |(text, weight): (String, f32)| {
        lexicon::words(&text).into_iter().map(move |word| (word, weight))
    };
    texts.into_iter().flat_map(words).collect()
}

impl Query {
    pub(crate) fn new(request: &str, catalog: &[Segment<'_>]) -> Self {
        let vocabulary = Vocabulary(catalog);
        let mut words = weighted_words(request, &vocabulary);
        let keeps_filler = words.iter().all(|(word, _)| lexicon::is_filler(word));
        let is_telling = |word: &str| keeps_filler || !lexicon::is_filler(word);
        let telling = words.iter().enumerate().filter(|(_, (word, _))| is_telling(word));
        words.truncate(telling.map(|(at, _)| at).nth(MAX_WORDS).unwrap_or(usize::MAX));
        let (words, weights): (Vec<_>, Vec<_>) = words.into_iter().unzip();

        let concept = |(word, weight): (&String, f32)| {
            let weight = if lexicon::is_padding(word) { weight * PADDING } else { weight };
            let mut concept = Concept { weight, ..Concept::default() };
            if is_telling(word) {
                vocabulary.read_word(word, &mut concept);
            }
            concept
        };
        let mut concepts: Vec<_> = words.iter().zip(weights).map(concept).collect();
        let stems: Vec<_> = words.iter().map(|word| text::stem(word)).collect();
        for start in 0..words.len() {
            for end in start + 2..=words.len().min(start + MAX_KEY_UNITS) {
                let phrase = vocabulary.read_phrase(&words[start..end], &stems[start..end]);
                if phrase.terms.is_empty() {
                    continue;
                }
                let mut members: Vec<_> =
                    (start..end).filter(|&at| is_telling(&words[at])).collect();
                members.extend(members.is_empty().then_some(start));
                members.into_iter().for_each(|at| concepts[at].absorb(&phrase));
            }
        }
        concepts.retain(|concept| !concept.terms.is_empty());

        let mut sites = BTreeMap::new();
        for Concept { weight, terms, .. } in &concepts {
            for (term, sureness) in terms.iter().filter(|(_, sureness)| **sureness >= SURE) {
                raise(&mut sites, format!("{SITE_MARK}{term}"), sureness * weight);
            }
        }
        Self { concepts, sites }
    }
}

/// The words that the catalog uses.
struct Vocabulary<'a>(&'a [Segment<'a>]);

impl Vocabulary<'_> {
    fn has_term(&self, term: &str) -> bool {
        self.0.iter().any(|segment| segment.has_term(term))
    }

    fn has(&self, word: &str) -> bool {
        self.has_term(&text::stem(word))
    }

    fn has_operation(&self, id: &str) -> bool {
        id.split_once('.').is_some_and(|(site, command)| {
            self.0.iter().any(|segment| segment.site(site).is_some_and(|site| site.has(command)))
        })
    }

    fn has_site(&self, name: &str) -> bool {
        let mut slugs = NICKNAMES.words(name).into_iter().chain([name]);
        slugs.any(|slug| {
            self.has_term(&format!("{SITE_MARK}{}", text::stem(&slug.replace('-', ""))))
        })
    }

    fn read_word(&self, word: &str, concept: &mut Concept) {
        if word.contains(is_unspaced) {
            let english = CHINESE.words(word);
            let is_term = !english.is_empty() || !NICKNAMES.words(word).is_empty();
            for pair in lexicon::pairs(word) {
                raise(&mut concept.terms, pair, if is_term { 0.5 } else { 1.0 });
            }
            raise(&mut concept.terms, word.to_owned(), 1.0);
            concept.read_as_all(&english, 1.0, 1.0);
            self.read_nickname(word, concept);
            return;
        }
        let (is_listed, is_english) = (self.has(word), Word::of(word).is_some());
        // A number or a letter that no operation has is an argument.
        if is_listed || (word.len() > 1 && !word.bytes().all(|byte| byte.is_ascii_digit())) {
            concept.read_as(word, 1.0, 1.0);
        }
        let synonyms = SYNONYMS.words(&text::stem(word));
        concept.read_as_all(&synonyms, SYNONYM, SYNONYM);
        if self.read_nickname(word, concept) || is_listed || !synonyms.is_empty() {
            return;
        }
        let corrections = if is_english { Vec::new() } else { self.corrections(word) };
        for (at, correction) in corrections.iter().enumerate() {
            concept.read_as(correction, CORRECTION, if at == 0 { 1.0 } else { 0.0 });
        }
        if !is_english && corrections.is_empty() {
            table::parts(word).iter().for_each(|part| concept.read_as(part, GUESS, 1.0));
            for completion in self.completions(word) {
                concept.read_as(completion, GUESS, 0.5);
            }
        }
    }

    /// Reads several words as a nickname, a compound or an idiom, if they are one.
    fn read_phrase(&self, words: &[String], stems: &[String]) -> Concept {
        let (joined, mut concept) = (words.concat(), Concept::default());
        self.read_nickname(&joined, &mut concept);
        if words.len() > MAX_PHRASE_WORDS {
            return concept;
        }
        // "list s" and "a bout" are no compounds.
        let is_compound = words[words.len() - 1].len() > 1
            && words[0] != "a"
            && !words.iter().all(|word| lexicon::is_stop_word(word))
            && text::stem(&joined) != stems[0];
        if is_compound && self.has(&joined) {
            concept.read_as(&joined, 1.0, 0.5);
        }
        concept.read_as_all(&SYNONYMS.words(&stems.join(" ")), 1.0, SYNONYM);
        concept
    }

    /// Says whether `name` stands for a site of the catalog.
    fn read_nickname(&self, name: &str, concept: &mut Concept) -> bool {
        let slugs = NICKNAMES.words(name).into_iter().map(|slug| slug.replace('-', ""));
        let known: Vec<_> = slugs.filter(|slug| self.has(slug)).collect();
        known.iter().for_each(|slug| concept.read_as(slug, 1.0, 1.0));
        !known.is_empty()
    }

    /// The words with one of these starts that `fits` accepts: sorted, and each once.
    fn spellings(&self, starts: &[&str], fits: impl Fn(&[u8]) -> bool) -> Vec<&str> {
        let all = self
            .0
            .iter()
            .flat_map(|segment| starts.iter().flat_map(|start| segment.spellings(start)));
        let found = BTreeSet::from_iter(all.filter(|word| fits(word)));
        found.into_iter().filter_map(|word| std::str::from_utf8(word).ok()).collect()
    }

    /// The catalog's nearest words. Only a long word may be wrong in its first letter, beyond
    /// a swap or a stray one, since short words are one edit from too many others.
    fn corrections(&self, word: &str) -> Vec<&str> {
        if !TYPO_BYTES.contains(&word.len()) || !word.bytes().all(|byte| byte.is_ascii_lowercase())
        {
            return Vec::new();
        }
        let allowed = if word.len() < TWO_EDITS_FROM_BYTES { 1 } else { 2 };
        // An edit changes the set of letters by two at most, which is far cheaper to count.
        let letters = |word: &[u8]| word.iter().fold(0u32, |set, byte| set | 1 << (byte % 32));
        let own = letters(word.as_bytes());
        let is_near = |other: &[u8]| {
            other.len().abs_diff(word.len()) <= allowed
                && (letters(other) ^ own).count_ones() as usize <= 2 * allowed
        };
        let starts: &[&str] = if allowed == 1 { &[&word[..1], &word[1..2]] } else { &[""] };
        let near = self.spellings(starts, is_near).into_iter();
        let edits = |other: &str| {
            strsim::osa_distance(word, other) + usize::from(allowed > 1 && word[..1] != other[..1])
        };
        let found: Vec<_> = near.map(|other| (edits(other), other)).collect();
        let fewest = found.iter().map(|(edits, _)| *edits).min().unwrap_or(0).min(allowed);
        likeliest(found.into_iter().filter(|(edits, _)| *edits == fewest).map(|(_, other)| other))
    }

    fn completions(&self, word: &str) -> Vec<&str> {
        if word.len() < 3 { Vec::new() } else { likeliest(self.spellings(&[word], |_| true)) }
    }
}

/// The commonest few of some guesses at a word.
fn likeliest<'a>(guesses: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let mut guesses = Vec::from_iter(guesses);
    guesses.sort_by_cached_key(|guess| (Word::of(guess).map_or(u16::MAX, Word::rank), guess.len()));
    guesses.truncate(MAX_GUESSES);
    guesses
}
