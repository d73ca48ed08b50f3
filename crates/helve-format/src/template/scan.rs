//! Just enough of JavaScript's lexical grammar to tell punctuation that belongs to
//! an expression from the same characters inside its strings, regexes and comments.

use std::cell::Cell;

/// Counts the searches in one text that found no end. Each may read all the rest of it, so
/// after a few no more are made, and the time stays linear however broken the text is.
#[derive(Default)]
pub(super) struct Misses(Cell<u8>);

impl Misses {
    const MAX: u8 = 32;

    fn search(&self, find: impl FnOnce() -> Option<usize>) -> Option<usize> {
        let found = (self.0.get() < Self::MAX).then(find)?;
        self.0.set(self.0.get() + u8::from(found.is_none()));
        found
    }
}

/// Yields the offset, byte and bracket depth of each byte that is code.
/// A bracket has the depth outside it.
fn code(source: &str, misses: &Misses) -> impl Iterator<Item = (usize, u8, usize)> {
    let bytes = source.as_bytes();
    let (mut at, mut depth) = (0, 0usize);
    std::iter::from_fn(move || {
        loop {
            let byte = *bytes.get(at)?;
            let skipped = match (byte, bytes.get(at + 1)) {
                (b'\'' | b'"' | b'`', _) => misses.search(|| string_end(bytes, at)),
                (b'/', Some(b'/')) => misses.search(|| source[at..].find('\n')).map(|end| at + end),
                (b'/', Some(b'*')) => {
                    misses.search(|| source[at + 2..].find("*/")).map(|end| at + end + 4)
                }
                (b'/', _) if expects_operand(&source[..at]) => {
                    misses.search(|| regex_end(bytes, at))
                }
                _ => None,
            };
            if let Some(end) = skipped {
                at = end;
                continue;
            }
            at += 1;
            depth = depth.saturating_sub(usize::from(matches!(byte, b')' | b']' | b'}')));
            let outside = depth;
            depth += usize::from(matches!(byte, b'(' | b'[' | b'{'));
            return Some((at - 1, byte, outside));
        }
    })
}

/// The offset just past the string that opens at `start`.
pub(super) fn string_end(bytes: &[u8], start: usize) -> Option<usize> {
    let mut at = start + 1;
    while *bytes.get(at)? != bytes[start] {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    Some(at + 1)
}

fn regex_end(bytes: &[u8], start: usize) -> Option<usize> {
    let (mut at, mut in_class) = (start + 1, false);
    loop {
        match *bytes.get(at)? {
            b'\\' => at += 1,
            b'[' => in_class = true,
            b']' => in_class = false,
            b'/' if !in_class => return Some(at + 1),
            b'\n' => return None,
            _ => {}
        }
        at += 1;
    }
}

/// Whether a `/` after this text opens a regex instead of dividing.
fn expects_operand(before: &str) -> bool {
    let before = before.trim_end();
    before.is_empty()
        || before.ends_with("return")
        || before.ends_with(['(', ',', '=', ':', '[', '!', '&', '|', '?', '{', ';', '>', '<', '*'])
}

/// Where the `}}` that closes a hole starts, given the text after its `${{`.
pub(super) fn hole_end(inside: &str, misses: &Misses) -> Option<usize> {
    let mut braces = 0usize;
    let is_end = |&(at, byte, _): &(usize, u8, usize)| match byte {
        b'{' => {
            braces += 1;
            false
        }
        b'}' if braces > 0 => {
            braces -= 1;
            false
        }
        _ => inside.as_bytes()[at..].starts_with(b"}}"),
    };
    let closing = misses.search(|| code(inside, misses).find(is_end).map(|(at, ..)| at));
    // A broken expression still ends somewhere, and then fails on its own.
    closing.or_else(|| inside.find("}}"))
}

/// Where the first `}` is that `text` did not itself open.
pub(crate) fn closing(text: &str) -> Option<usize> {
    let (mut open, misses) = (0usize, Misses::default());
    let closing = code(text, &misses).find(|(_, byte, _)| {
        open += usize::from(*byte == b'{');
        *byte == b'}' && open.checked_sub(1).map(|left| open = left).is_none()
    });
    closing.map(|(at, ..)| at)
}

/// Splits at each lone `separator` outside all brackets. A doubled one is an operator.
pub(super) fn split(source: &str, separator: u8) -> Vec<&str> {
    let (bytes, misses) = (source.as_bytes(), Misses::default());
    let is_lone =
        |at: usize| bytes.get(at + 1) != Some(&separator) && bytes[..at].last() != Some(&separator);
    let cuts = code(source, &misses)
        .filter(|&(at, byte, depth)| byte == separator && depth == 0 && is_lone(at));
    let mut start = 0;
    let ends = cuts.map(|(at, ..)| at).chain([source.len()]);
    ends.map(|end| source[std::mem::replace(&mut start, end + 1)..end].trim()).collect()
}
