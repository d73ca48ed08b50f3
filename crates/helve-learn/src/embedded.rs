//! The values inside one parameter: in JSON, a query string, a GraphQL document or a filter.

use std::ops::Range;

use helve_drift::names::words;
use serde_json::Value;

use crate::yaml::{hole, literal};

/// Longer text than this, or text with more values, is taken as a whole.
const MAX_BYTES: usize = 32 << 10;
const MAX_PIECES: usize = 200;

/// How a value is written inside its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Spelling {
    /// A string or a whole number of JSON and GraphQL.
    Json,
    /// Between single quotes, which are doubled inside, as in OData and SQL.
    Quoted,
    /// After the `=` of a query string.
    Encoded,
}

#[derive(Debug)]
pub(crate) struct Piece {
    /// The word that comes before it.
    pub(crate) name: String,
    pub(crate) value: Value,
    place: Range<usize>,
    spelling: Spelling,
}

/// Some text, and the values in it.
#[derive(Debug)]
pub(crate) struct Embedding<'a> {
    text: &'a str,
    pub(crate) pieces: Vec<Piece>,
}

fn is_query_string(text: &str) -> bool {
    let is_name = |name: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.%[]".contains(c))
    };
    let is_pair = |pair: &str| {
        pair.split_once('=').is_some_and(|(name, value)| is_name(name) && !value.starts_with('='))
    };
    !text.contains([' ', '"', '\'']) && !text.ends_with('=') && text.split('&').all(is_pair)
}

fn pairs(text: &str) -> Vec<Piece> {
    let mut start = 0;
    let piece = |pair: &str| {
        let (name, value) = url::form_urlencoded::parse(pair.as_bytes()).next()?;
        let place = start + pair.find('=')? + 1..start + pair.len();
        start = place.end + 1;
        Some(Piece { name: name.into(), value: value.into(), place, spelling: Spelling::Encoded })
    };
    text.split('&').filter_map(piece).collect()
}

/// The value that `rest` starts with, and its length. `before` is the text ahead of it.
fn token(before: &str, rest: &str) -> Option<(Value, usize, Spelling)> {
    if let Some(inside) = rest.strip_prefix('\'') {
        let mut end = inside.find('\'')?;
        while inside[end..].starts_with("''") {
            end += 2 + inside[end + 2..].find('\'')?;
        }
        return Some((inside[..end].replace("''", "'").into(), end + 2, Spelling::Quoted));
    }
    let length = match rest.starts_with('"') {
        true => {
            let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
            strings.next()?.ok().map(|_| strings.byte_offset())?
        }
        false if before.trim_end().ends_with(':') => {
            let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
            Some(digits).filter(|it| rest[*it..].trim_start().starts_with([',', '}', ')']))?
        }
        false => return None,
    };
    Some((rest[..length].parse().ok()?, length, Spelling::Json))
}

fn literals(text: &str) -> Vec<Piece> {
    let (mut all, mut at) = (Vec::new(), 0);
    while let Some(next) = text[at..].chars().next() {
        let Some((value, length, spelling)) = token(&text[..at], &text[at..]) else {
            at += next.len_utf8();
            continue;
        };
        let place = at..at + length;
        let is_operator = |word: &&str| ["", "and", "eq", "like", "ne", "or"].contains(word);
        let mut ahead = text[..at].rsplit(|c: char| !c.is_alphanumeric() && c != '_');
        let name = ahead.find(|word| !is_operator(word)).unwrap_or_default().to_owned();
        at = place.end;
        if !text[at..].trim_start().starts_with(':') {
            all.push(Piece { name, value, place, spelling });
        }
    }
    all
}

impl<'a> Embedding<'a> {
    /// `None` for text that is one value, such as a phrase with an apostrophe or a quotation.
    pub(crate) fn of(text: &'a str) -> Option<Self> {
        let pieces = match () {
            () if text.len() > MAX_BYTES => return None,
            () if is_query_string(text) => pairs(text),
            () if text.contains(['{', '(', '=']) || words(text).contains(&"eq".to_owned()) => {
                literals(text)
            }
            () => return None,
        };
        (1..=MAX_PIECES).contains(&pieces.len()).then_some(Self { text, pieces })
    }

    /// What is around its values. Texts that differ in nothing else have the same.
    pub(crate) fn frame(&self) -> String {
        self.template(|_, _| Some(String::new()))
    }

    /// The text as a template. `read` gives the expression of each piece that is not to stay.
    pub(crate) fn template(&self, mut read: impl FnMut(usize, &Piece) -> Option<String>) -> String {
        let (mut all, mut done) = (String::new(), 0);
        for (at, piece) in self.pieces.iter().enumerate() {
            let Some(read) = read(at, piece) else { continue };
            all += &literal(&self.text[done..piece.place.start]);
            all += &match piece.spelling {
                Spelling::Json => hole(&format!("JSON.stringify({read})")),
                Spelling::Quoted => {
                    format!("'{}'", hole(&format!("{read}.replaceAll(\"'\", \"''\")")))
                }
                Spelling::Encoded => hole(&format!("{read} | urlencode")),
            };
            done = piece.place.end;
        }
        all + &literal(&self.text[done..])
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn values(text: &str) -> Value {
        let pieces = Embedding::of(text).map(|it| it.pieces).unwrap_or_default();
        pieces.into_iter().map(|it| (it.name, it.value)).collect()
    }

    #[test]
    fn values_are_found_under_their_names() {
        assert_eq!(values(r#"{"q":"a\"b","n": 20,"x":1.5}"#), json!({ "q": "a\"b", "n": 20 }));
        assert_eq!(values("query=a+b&page=0"), json!({ "query": "a b", "page": "0" }));
        assert_eq!(values("name eq 'O''Neil'"), json!({ "name": "O'Neil" }));
        assert_eq!(values(r#"{ find(term: "é") { id } }"#), json!({ "term": "é" }));
        for whole in ["it's Ada's", "\"ash tree\"", "YWJj==", "f(it's"] {
            assert_eq!(values(whole), json!({}), "{whole}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(8), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_text_is_read_back_from_each_spelling(text in "[a-z'\"\\\\{}:=&é ]{1,12}") {
            let encoded: String = url::form_urlencoded::byte_serialize(text.as_bytes()).collect();
            for written in [json!({ "q": text }).to_string(), format!("f(q,'{}')", text.replace('\'', "''")), format!("q={encoded}")] {
                prop_assert_eq!(values(&written), json!({ "q": text }));
            }
            // Whatever it is taken for, text that keeps all of its pieces stays as it was.
            prop_assert!(Embedding::of(&text).is_none_or(|it| it.template(|_, _| None) == text));
        }
    }
}
