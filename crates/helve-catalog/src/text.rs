//! Text to words, the same way for operations, queries and the lexicon.
//! The build script shares this file, so it uses nothing else of the crate.

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Whether `c` is of a script that is written without spaces.
pub(crate) fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

/// `text` in lower case and in plain forms, with no accents on Latin letters.
pub(crate) fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let mut is_latin = false;
    let unaccented = text.nfkd().filter(|&c| {
        is_latin = c.is_ascii_alphabetic() || (is_latin && is_combining_mark(c));
        !(is_latin && is_combining_mark(c))
    });
    unaccented.nfc().flat_map(char::to_lowercase).collect()
}

/// Each word of folded text. In a script without spaces, each character is one.
pub(crate) fn units(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = &text[text.find(char::is_alphanumeric)?..];
        let first = text.chars().next()?;
        let is_end = |c: char| is_unspaced(c) || !c.is_alphanumeric();
        let length = if is_unspaced(first) {
            first.len_utf8()
        } else {
            text.find(is_end).unwrap_or(text.len())
        };
        let unit;
        (unit, text) = text.split_at(length);
        Some(unit)
    })
}

pub(crate) fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}
