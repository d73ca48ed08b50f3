//! How alike two names of a field are.

use helve_core::text::spaced;

/// On each line, words that services use for the same thing.
const SYNONYMS: &str = include_str!("synonyms.txt");

/// Words of fields that come and go without anything having been renamed.
const PASSING: &[&str] = &[
    "ads",
    "before",
    "code",
    "detail",
    "err",
    "error",
    "errors",
    "fault",
    "message",
    "msg",
    "popular",
    "prev",
    "previous",
    "reason",
    "related",
    "sponsored",
    "status",
    "suggested",
    "suggestions",
    "warning",
    "warnings",
];

/// Words that make a number mean something else.
const UNITS: &[&str] = &[
    "bytes", "cents", "days", "hours", "kb", "km", "mb", "micros", "millis", "minor", "minutes",
    "ms", "pct", "percent", "sec", "seconds", "usd",
];

/// Keys that only wrap a record, and say nothing of what it is.
const WRAPPERS: &[&str] = &[
    "_source",
    "attributes",
    "data",
    "fields",
    "node",
    "payload",
    "properties",
    "response",
    "result",
];

/// Whether a key only wraps a record.
pub fn is_wrapper(key: &str) -> bool {
    WRAPPERS.contains(&key)
}

/// How alike two names are. The greater is the more alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Likeness {
    Apart,
    /// They have words of like meaning.
    Akin,
    /// One has all the words of the other.
    Near,
    /// They are the same, but the new one is in an object that may give it another meaning.
    Nested,
    /// They differ only in case and separators.
    Same,
    /// The same is true of the whole of their paths.
    Exact,
}

/// The words of a name, in lower case: `htmlURL` and `html_url` both give `html` and `url`.
pub fn words(name: &str) -> Vec<String> {
    let name = spaced(name).to_lowercase();
    name.split(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty()).map(Into::into).collect()
}

/// Whether the word is the other, or is short for it.
fn is_form_of(a: &str, b: &str) -> bool {
    a == b || (a.len().min(b.len()) > 2 && (a.starts_with(b) || b.starts_with(a)))
}

fn is_akin(a: &str, b: &str) -> bool {
    let has = |line: &str, word| line.split(' ').any(|listed| listed == word);
    let abbreviates = |short: &str, long: &str| {
        let mut letters = long.chars();
        short.len() > 2
            && short[..1].eq(&long[..1])
            && short.chars().all(|c| letters.any(|it| it == c))
    };
    let is_ascii = a.is_ascii() && b.is_ascii();
    is_form_of(a, b)
        || (is_ascii && a.len().min(b.len()) <= 3 && (abbreviates(a, b) || abbreviates(b, a)))
        || SYNONYMS.lines().any(|line| has(line, a) && has(line, b))
}

pub(crate) fn likeness(a: &[String], b: &[String]) -> Likeness {
    let (fewer, more) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    let covers = |alike: fn(&str, &str) -> bool| {
        fewer.iter().all(|word| more.iter().any(|other| alike(word, other)))
    };
    match () {
        () if fewer.is_empty() => Likeness::Apart,
        () if a.concat() == b.concat() => Likeness::Same,
        () if covers(is_form_of) => Likeness::Near,
        () if covers(is_akin) => Likeness::Akin,
        () => Likeness::Apart,
    }
}

/// Whether `new` names what only an error or another page brings, and `old` does not.
pub(crate) fn is_passing(old: &[String], new: &[String]) -> bool {
    new.iter().any(|word| PASSING.contains(&word.as_str()) && !old.contains(word))
}

/// Whether only one of the two names a unit.
pub(crate) fn changes_unit(a: &[String], b: &[String]) -> bool {
    let has_own = |own: &[String], other: &[String]| {
        own.iter().any(|word| UNITS.contains(&word.as_str()) && !other.contains(word))
    };
    has_own(a, b) || has_own(b, a)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_graded() {
        let grade = |a, b| likeness(&words(a), &words(b));
        assert_eq!(grade("html_url", "htmlURL"), Likeness::Same);
        assert_eq!(grade("username", "user-name"), Likeness::Same);
        assert_eq!(grade("desc", "short_description"), Likeness::Near);
        assert_eq!(grade("created_at", "publishedAt"), Likeness::Akin);
        assert_eq!(grade("created_at", "updated_at"), Likeness::Apart);
        assert_eq!(grade("next_cursor", "prev_cursor"), Likeness::Akin);
        assert!(is_passing(&words("next_cursor"), &words("prev_cursor")));
    }
}
