//! Changing an input so that the JSON in it stays JSON. Most changes to its bytes would only
//! test `serde_json`'s refusals.

use serde_json::{Value, json};

/// libFuzzer's own mutation: given a buffer, the size in use and the most, it gives the new size.
type MutateBytes = fn(&mut [u8], usize, usize) -> usize;

/// The entries of a dictionary whose escapes JSON also has.
pub fn words(dictionary: &str) -> Vec<String> {
    dictionary.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

/// Makes one change, which depends only on the seed.
pub struct Mutator<'a> {
    state: u64,
    words: &'a [String],
    bytes: MutateBytes,
}

fn nodes(value: &Value) -> Vec<&Value> {
    let inner: Vec<_> = match value {
        Value::Array(items) => items.iter().flat_map(nodes).collect(),
        Value::Object(members) => members.values().flat_map(nodes).collect(),
        _ => Vec::new(),
    };
    [vec![value], inner].concat()
}

/// The node that is `at` in the order of [`nodes`].
fn node<'a>(value: &'a mut Value, at: &mut usize) -> Option<&'a mut Value> {
    let Some(left) = at.checked_sub(1) else { return Some(value) };
    *at = left;
    match value {
        Value::Array(items) => items.iter_mut().find_map(|item| node(item, at)),
        Value::Object(members) => members.values_mut().find_map(|member| node(member, at)),
        _ => None,
    }
}

impl<'a> Mutator<'a> {
    /// One that takes new keys and values from `words`.
    pub fn new(seed: u32, words: &'a [String], bytes: MutateBytes) -> Self {
        Self { state: seed.into(), words, bytes }
    }

    /// Changes `data[..size]`, and gives its new size, which is at most `most`.
    pub fn mutate(mut self, data: &mut [u8], size: usize, most: usize) -> usize {
        let text = str::from_utf8(&data[..size]).ok().filter(|_| self.below(4) > 0);
        match text.and_then(|text| self.json_in(text)).filter(|new| new.len() <= most) {
            Some(new) => {
                data[..new.len()].copy_from_slice(new.as_bytes());
                new.len()
            }
            None => (self.bytes)(data, size, most),
        }
    }

    fn below(&mut self, count: usize) -> usize {
        self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.state >> 33) as usize % count
    }

    fn word(&mut self) -> String {
        self.words[self.below(self.words.len())].clone()
    }

    /// `text` with a change to JSON that is all of it, of a half of it, or of an event in it.
    fn json_in(&mut self, text: &str) -> Option<String> {
        let pieces: Vec<_> = text.split('\0').flat_map(|half| half.split("data:")).collect();
        let piece = pieces[self.below(pieces.len())].trim();
        let mut root: Value = piece.parse().ok()?;
        let all = nodes(&root);
        let (donor, mut at) = (all[self.below(all.len())].clone(), self.below(all.len()));
        self.change(node(&mut root, &mut at)?, donor);
        Some(text.replacen(piece, &root.to_string(), 1))
    }

    fn change(&mut self, value: &mut Value, donor: Value) {
        let new = match self.below(8) {
            0 | 1 => donor,
            2 => json!([null, true, false, 0, 1, -1, 0.5, u64::MAX, 1e300, "", [], {}])
                [self.below(12)]
            .take(),
            3 => json!([value]),
            4 => json!({ self.word(): value }),
            _ => {
                let word = self.word();
                word.parse().unwrap_or(Value::String(word))
            }
        };
        match (self.below(5), value) {
            (0, value) => *value = new,
            (1, Value::Array(items)) if !items.is_empty() => {
                items.remove(self.below(items.len()));
            }
            (2, Value::Array(items)) => items.extend(items.last().cloned()),
            (_, Value::Array(items)) => items.push(new),
            (way @ (1 | 2), Value::Object(members)) if !members.is_empty() => {
                let key = members.keys().nth(self.below(members.len())).cloned();
                let key = key.unwrap_or_default();
                let moved = members.shift_remove(&key).filter(|_| way == 2);
                members.extend(moved.map(|member| (self.text(&key), member)));
            }
            (_, Value::Object(members)) => drop(members.insert(self.word(), new)),
            (2.., Value::String(text)) => *text = self.text(text),
            (_, value) => *value = new,
        }
    }

    /// A string may hold JSON itself, as a recorded body does.
    fn text(&mut self, text: &str) -> String {
        let inner = text.starts_with(['{', '[']).then(|| self.json_in(text)).flatten();
        inner.unwrap_or_else(|| {
            let mut buffer = [text.as_bytes(), &[0; 32]].concat();
            let size = (self.bytes)(&mut buffer, text.len(), text.len() + 32);
            String::from_utf8_lossy(&buffer[..size]).into_owned()
        })
    }
}
