//! The vocabulary under `lexicon/`: stop words, padding, synonyms, site nicknames and Chinese.

use std::cmp::Ordering;

use crate::text::{self, is_unspaced};

/// The most words, or Chinese characters, in a key.
pub(crate) const MAX_KEY_UNITS: usize = 9;

/// Sorted lines of `key<TAB>words`, made by the build script.
pub(crate) struct Glossary(&'static str);

macro_rules! glossary {
    ($name:literal) => {
        Glossary(include_str!(concat!(env!("OUT_DIR"), "/", $name)))
    };
}

/// From stems joined by spaces, to the words that an operation would use.
pub(crate) static SYNONYMS: Glossary = glossary!("synonyms");
/// From words run together, to the slugs of sites.
pub(crate) static NICKNAMES: Glossary = glossary!("nicknames");
/// From simplified Chinese to English words. Filler has none.
pub(crate) static CHINESE: Glossary = glossary!("chinese");
static TRADITIONAL: Glossary = glossary!("traditional");
static PADDING: Glossary = glossary!("padding");
static STOP: Glossary = glossary!("stop");

impl Glossary {
    fn get(&self, key: &str) -> Option<&'static str> {
        let mut lines = self.0;
        while !lines.is_empty() {
            let before = &lines.as_bytes()[..lines.len() / 2];
            let start = before.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
            let (line, after) = lines[start..].split_once('\n')?;
            let (found, words) = line.split_once('\t')?;
            match key.cmp(found) {
                Ordering::Less => lines = &lines[..start],
                Ordering::Equal => return Some(words),
                Ordering::Greater => lines = after,
            }
        }
        None
    }

    /// The words for `key`, if it has any.
    pub(crate) fn words(&self, key: &str) -> Vec<&'static str> {
        self.get(key).unwrap_or_default().split_whitespace().collect()
    }
}

pub(crate) fn is_stop_word(word: &str) -> bool {
    STOP.get(word).is_some()
}

pub(crate) fn is_padding(word: &str) -> bool {
    PADDING.get(word).is_some()
}

/// The folded words of `text`. Chinese is cut into the longest terms that the lexicon
/// knows, and what lies between them stays in one piece.
pub(crate) fn words(text: &str) -> Vec<String> {
    let folded = text::fold(text);
    if !folded.contains(is_unspaced) {
        return text::units(&folded).map(str::to_owned).collect();
    }
    let units: Vec<_> =
        text::units(&folded).map(|unit| TRADITIONAL.get(unit).unwrap_or(unit)).collect();
    let is_term =
        |term: &String| !term.is_ascii() && CHINESE.get(term).or(NICKNAMES.get(term)).is_some();
    let (mut words, mut at, mut is_open) = (Vec::<String>::new(), 0, false);
    while let Some(&unit) = units.get(at) {
        let lengths = (1..=MAX_KEY_UNITS.min(units.len() - at)).rev();
        let term = lengths
            .map(|length| (length, units[at..at + length].concat()))
            .find(|(_, t)| is_term(t));
        let is_loose = term.is_none() && unit.starts_with(is_unspaced);
        let (length, word) = term.unwrap_or_else(|| (1, unit.to_owned()));
        match words.last_mut().filter(|_| is_open && is_loose) {
            Some(last) => last.push_str(&word),
            None => words.push(word),
        }
        (at, is_open) = (at + length, is_loose);
    }
    words
}

/// Whether a word says nothing of what is wanted.
pub(crate) fn is_filler(word: &str) -> bool {
    if word.is_ascii() { is_stop_word(word) } else { CHINESE.get(word) == Some("") }
}

/// Each two neighbouring characters, by which text with no spaces is matched.
pub(crate) fn pairs(word: &str) -> Vec<String> {
    word.chars().collect::<Vec<_>>().windows(2).map(String::from_iter).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_key_is_found_and_no_other() {
        for glossary in [&SYNONYMS, &NICKNAMES, &CHINESE, &TRADITIONAL, &PADDING, &STOP] {
            for (key, words) in glossary.0.lines().map(|line| line.split_once('\t').unwrap()) {
                assert_eq!(glossary.get(key), Some(words));
                assert_eq!(glossary.get(&format!("{key}~")), None);
            }
        }
    }

    #[test]
    fn text_is_folded_and_chinese_is_cut_into_terms() {
        assert_eq!(words("The Ｓtories, of ÉTÉ; Йод"), ["the", "stories", "of", "ete", "йод"]);
        assert_eq!(words("B站的熱門視頻 ゲーム"), ["b站", "的", "热门", "视频", "ゲーム"]);
    }
}
