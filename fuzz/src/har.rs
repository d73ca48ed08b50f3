//! A HAR file, for a replay and for `helve learn`.

use std::collections::HashSet;
use std::net::IpAddr;

use helve_core::{Dimension, OpId, Result, json};
use helve_exec::AddressGuard;
use helve_exec::har::Replay;
use helve_exec::web::{Request, Transport};
use helve_format::Adapter;
use helve_learn::Traffic;
use serde_json::Value;

/// A replay has an entry for each request that it recorded. Each adapter that is learned loads
/// under a name of its own, and uses nothing but the network.
pub fn check(input: &[u8]) {
    if let Ok(text) = str::from_utf8(input)
        && let Ok(replay) = Replay::parse("a.har", text)
        && let Ok(file) = text.parse::<Value>()
    {
        crate::finish(async {
            for request in json::rows(&file["log"]["entries"]).iter().filter_map(request) {
                // This only looks for the entry, whatever its answer.
                let found = replay.connect(&request, &Offline).await;
                found.expect("a recorded request is found");
                drop(replay.send(&request, &Offline).await);
            }
        });
    }

    let Ok(traffic) = Traffic::read("a.har", input, &|_, _| None) else { return };
    let mut names = HashSet::new();
    for draft in helve_learn::learn("site", &traffic).drafts {
        let (id, text) = (OpId::new("site", &draft.command).expect("it has a name"), draft.text);
        assert!(names.insert(draft.command));
        let adapter = Adapter::alone(id, &text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        assert_eq!(adapter.contract.reach.uses, [Dimension::Network], "{text}");
    }
}

fn request(entry: &Value) -> Option<Request> {
    let (asked, posted) = (&entry["request"], &entry["request"]["postData"]);
    let (method, url) = (asked["method"].as_str()?, asked["url"].as_str()?);
    let mut request = Request::new(method.parse().ok()?, url.parse().ok()?);
    let mut form = url::form_urlencoded::Serializer::new(String::new());
    for pair in posted["params"].as_array().into_iter().flatten() {
        form.append_pair(pair["name"].as_str()?, &json::word(&pair["value"]));
    }
    let text = posted["text"].as_str().filter(|text| !text.is_empty());
    request.body = Some(text.map_or_else(|| form.finish(), str::to_owned).into());
    // serde also reads a list as a struct, which no browser writes.
    (!posted.is_array()).then_some(request)
}

struct Offline;

impl AddressGuard for Offline {
    fn check(&self, host: &str, _: IpAddr) -> Result<()> {
        panic!("a replay has looked up {host}")
    }
}
