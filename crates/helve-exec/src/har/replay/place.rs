//! The entries of one method and path, grouped so that a request is compared with few.
//!
//! Any two requests that match have the same digest, so a group has all the candidates, in
//! their order. What a mask may stand in is left out of the digest.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use serde_json::Value;

use super::{Asked, Entry, Posted, Query, same_query};
use crate::secrets::MASK;

pub(super) struct Place {
    entries: Vec<(Query, Entry)>,
    digester: Digester,
    groups: HashMap<u64, Group>,
}

#[derive(Default)]
struct Group {
    /// Positions among the entries.
    members: Vec<usize>,
    /// How many of the first members have all answered.
    used: AtomicUsize,
}

struct Digester {
    hasher: RandomState,
    /// The parameters that have a mask in some entry.
    masked: HashSet<String>,
    reads_bodies: bool,
}

impl Digester {
    fn digest(&self, query: &Query, body: &str) -> u64 {
        let query: Vec<_> = query.iter().filter(|(name, _)| !self.masked.contains(name)).collect();
        self.hasher.hash_one((query, self.reads_bodies.then(|| canonical(body))))
    }
}

/// One spelling for all the bodies that are the same JSON.
fn canonical(body: &str) -> String {
    fn level(value: &mut Value) {
        match value {
            // The sum has no negative zero.
            Value::Number(number) => *value = number.as_f64().map(|float| float + 0.0).into(),
            Value::Array(items) => items.iter_mut().for_each(level),
            Value::Object(object) => {
                object.sort_keys();
                object.values_mut().for_each(level);
            }
            _ => {}
        }
    }
    let Ok(mut value) = body.parse() else { return body.to_owned() };
    level(&mut value);
    value.to_string()
}

/// A request's body, unless it has a mask or was recorded as a form's fields.
fn exact_body(request: &Asked) -> Option<&str> {
    match &request.post_data {
        Some(Posted { text: Some(text), .. }) if text.contains(MASK) => None,
        Some(Posted { text: Some(text), .. }) if !text.is_empty() => Some(text),
        Some(Posted { params: Some(_), .. }) => None,
        _ => Some(""),
    }
}

impl Place {
    pub(super) fn new(entries: Vec<(Query, Entry)>) -> Self {
        let pairs = entries.iter().flat_map(|(query, _)| query);
        let masked = pairs.filter(|(_, value)| value.contains(MASK)).map(|(name, _)| name.clone());
        let digester = Digester {
            hasher: RandomState::new(),
            masked: masked.collect(),
            reads_bodies: entries.iter().all(|(_, entry)| exact_body(&entry.request).is_some()),
        };
        let mut groups: HashMap<_, Group> = HashMap::new();
        for (at, (query, entry)) in entries.iter().enumerate() {
            let digest = digester.digest(query, exact_body(&entry.request).unwrap_or_default());
            groups.entry(digest).or_default().members.push(at);
        }
        Self { entries, digester, groups }
    }

    pub(super) fn first_url(&self) -> Option<&str> {
        self.entries.first().map(|(_, entry)| entry.request.url.as_str())
    }

    /// The first entry that matches and has not answered, or else the last that matches.
    pub(super) fn take(&self, query: &Query, body: &str) -> Option<&Entry> {
        let group = self.groups.get(&self.digester.digest(query, body))?;
        let from = |start: usize| group.members[start..].iter().map(|&at| &self.entries[at]);
        let is_alike = |(recorded, entry): &&(Query, Entry)| {
            same_query(recorded, query) && entry.request.has_body(body)
        };
        let mut used = group.used.load(Relaxed);
        used += from(used).take_while(|(_, entry)| entry.was_used.load(Relaxed)).count();
        group.used.store(used, Relaxed);
        let next =
            from(used).filter(is_alike).find(|(_, entry)| !entry.was_used.swap(true, Relaxed));
        next.or_else(|| from(0).rfind(is_alike)).map(|(_, entry)| entry)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::har::replay::sorted_pairs;

    /// The positions of the entries that answer each request. Both are a query and a body.
    fn answers(recorded: &[(&str, &str)], sent: &[(&str, &str)]) -> Vec<Option<i32>> {
        let entry = |((query, body), at): (&(&str, &str), i32)| {
            let request = json!({ "method": "POST", "url": "", "postData": { "text": body } });
            let entry = json!({ "request": request, "response": { "status": at } });
            (sorted_pairs(query), serde_json::from_value(entry).unwrap())
        };
        let place = Place::new(recorded.iter().zip(0..).map(entry).collect());
        let answer = |(query, body): &(&str, &str)| place.take(&sorted_pairs(query), body);
        sent.iter().map(|sent| Some(answer(sent)?.response.status)).collect()
    }

    #[test]
    fn masked_and_exact_queries_answer_in_their_order() {
        let masked = format!("id=1&key={MASK}");
        let recorded =
            [("id=1&key=a", ""), ("id=2&key=a", ""), (masked.as_str(), ""), ("id=1&key=a", "")];
        let (one, other) = (("key=a&id=1", ""), ("id=2&key=b", ""));
        assert_eq!(
            answers(&recorded, &[one, one, one, one, ("id=1&key=b", ""), other]),
            [Some(0), Some(2), Some(3), Some(3), Some(2), None]
        );
    }

    #[test]
    fn bodies_match_as_values_or_through_a_mask() {
        let (plain, sent) =
            (("", r#"{"a":1,"b":[0]}"#), [("", r#"{"b":[-0.0], "a":1.0}"#), ("", "k=v")]);
        assert_eq!(answers(&[("", "k"), plain], &sent), [Some(1), None]);
        assert_eq!(answers(&[("", &format!("k={MASK}")), plain], &sent), [Some(1), Some(0)]);
    }
}
