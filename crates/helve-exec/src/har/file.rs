//! A recording's text, which is never longer than a replay reads.

use helve_core::Meter;
use serde_json::{Value, json};

use super::{Fixture, Replay};

/// The `comment` in the place of a body.
pub(super) const LEFT_OUT: &str = "too large to record";

/// A HAR file.
pub(crate) struct File {
    pub(crate) text: String,
    /// False if something was left out for its size.
    pub(crate) is_whole: bool,
}

impl File {
    pub(super) fn new(entries: Vec<Value>, fixture: Option<&Fixture>) -> Self {
        Self::within(Replay::MAX_BYTES as usize, entries, fixture)
    }

    fn within(limit: usize, entries: Vec<Value>, fixture: Option<&Fixture>) -> Self {
        let has_all = entries.iter().all(|entry| entry["response"]["content"]["comment"].is_null());
        let creator = json!({ "name": "helve", "version": env!("CARGO_PKG_VERSION") });
        let mut har = json!({ "log": { "version": "1.2", "creator": creator } });
        har["log"]["entries"] = entries.into();
        if let Some(fixture) = fixture {
            har["log"]["_helve"] = json!(fixture);
        }
        let fits = excess(&har, limit) == 0;
        if !fits {
            shorten(&mut har, limit);
        }
        Self { text: format!("{har:#}\n"), is_whole: has_all && fits }
    }
}

/// By how many bytes the file would pass `limit`.
fn excess(har: &Value, limit: usize) -> usize {
    let size = Meter::within(usize::MAX, |meter| Ok(serde_json::to_writer_pretty(meter, har)?));
    (size.expect("a value always serializes") + "\n".len()).saturating_sub(limit)
}

/// Leaves out the expected result, which a replay does not need; then the bodies of the last
/// replies; and then the last entries.
fn shorten(har: &mut Value, limit: usize) {
    if let Some(Value::Object(fixture)) = har["log"].get_mut("_helve") {
        fixture.shift_remove("data");
    }
    let mut excess = excess(har, limit);
    let Value::Array(entries) = &mut har["log"]["entries"] else { return };
    let note_size = Meter::json(&json!({ "comment": LEFT_OUT }));
    for entry in entries.iter_mut().rev() {
        let content = &mut entry["response"]["content"];
        let saved = content.get("text").map_or(0, Meter::json).saturating_sub(note_size);
        if let Some(content) = content.as_object_mut().filter(|_| excess > 0 && saved > 0) {
            content.retain(|key, _| key != "text" && key != "encoding");
            content.insert("comment".into(), LEFT_OUT.into());
            excess = excess.saturating_sub(saved);
        }
    }
    while let Some(entry) = entries.pop_if(|_| excess > 0) {
        excess = excess.saturating_sub(Meter::json(&entry));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether the file has its result, and whether each of its entries has its body.
    fn kept(limit: usize) -> (bool, Vec<bool>) {
        let text = "\"".repeat(1000);
        let entry = json!({ "request": text, "response": { "content": { "text": text } } });
        let fixture = serde_json::from_value(json!({ "version": 1, "data": text })).unwrap();
        let file = File::within(limit, vec![entry; 2], Some(&fixture));
        assert!(file.text.len() <= limit);
        let log = &file.text.parse::<Value>().unwrap()["log"];
        let has_data = log["_helve"]["data"].is_string();
        assert_eq!(file.is_whole, has_data);
        let has_body = |entry: &Value| entry["response"]["content"]["text"].is_string();
        (has_data, log["entries"].as_array().unwrap().iter().map(has_body).collect())
    }

    #[test]
    fn what_a_replay_needs_least_goes_first() {
        assert_eq!(kept(11_000), (true, vec![true, true]));
        assert_eq!(kept(9000), (false, vec![true, true]));
        assert_eq!(kept(7000), (false, vec![true, false]));
        assert_eq!(kept(3000), (false, vec![false]));
    }
}
