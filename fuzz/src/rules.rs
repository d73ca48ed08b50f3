//! A rules file, and after a NUL a URL to judge by it. Nothing is contacted.

use std::sync::LazyLock;

use helve_core::{Access, Contract, Dimension, Effect, OpId};
use helve_exec::policy::Fence;
use serde_json::{Value, json};
use url::Url;

const URLS: [&str; 3] = ["https://x.a.test/", "http://10.0.0.7/", "file:///none/a/b"];

/// A verdict depends neither on the order of the rules, nor on whether JSON is read as YAML, nor
/// on how a host is spelled. A rule that denies a host does so whatever else is in the file.
pub fn check(input: &[u8]) {
    let Some((text, url)) = crate::halves(input) else { return };
    let urls: Vec<Url> = URLS.into_iter().chain([url]).filter_map(|url| url.parse().ok()).collect();
    let verdicts = |fence: &Fence| Vec::from_iter(urls.iter().map(|url| verdict(fence, url)));

    let as_yaml = fence("rules.yaml", text).map(|fence| {
        for (usual, odd) in [(0, "wss://X.A.Test.:8/"), (1, "http://[::ffff:a00:7]/")] {
            let odd = odd.parse().expect("it is a URL");
            assert_eq!(verdict(&fence, &odd), verdict(&fence, &urls[usual]), "{odd}");
        }
        verdicts(&fence)
    });

    let Some(as_json) = fence("rules.json", text).as_ref().map(verdicts) else { return };
    assert!(as_yaml.is_none_or(|as_yaml| as_yaml == as_json));
    let Ok(mut file @ Value::Object(_)) = text.parse() else { return };
    let Some(rules) = file["rules"].as_array_mut() else { return };
    rules.reverse();
    assert_eq!(fence("rules.json", &file.to_string()).as_ref().map(verdicts), Some(as_json));

    let Some(url) = urls.iter().rfind(|url| matches!(url.scheme(), "http" | "https")) else {
        return;
    };
    let named = json!({ "resources": { "domains": [url.host_str()] } });
    let rule = json!({ "id": "the last", "decision": "deny", "match": named });
    file["rules"].as_array_mut().into_iter().for_each(|rules| rules.push(rule.clone()));
    if let Some(fence) = fence("rules.json", &file.to_string()) {
        assert_eq!(verdict(&fence, url), [false; 3], "{url}");
    }
}

/// Whether a page may read from `url` and write to it, and whether a call may act on it.
fn verdict(fence: &Fence, url: &Url) -> [bool; 3] {
    let request = |access| fence.check_request(url, access).is_ok();
    [request(Access::Read), request(Access::Write), fence.check_document(url.as_str()).is_ok()]
}

fn fence(name: &str, text: &str) -> Option<Fence> {
    static ACTORS: LazyLock<[Value; 2]> =
        LazyLock::new(|| [actor("click", Effect::UnknownWrite), actor("open", Effect::Read)]);
    let charter = json!({
        "files": [[name, text]],
        "user_home": "/none",
        "credential_stores": [],
        "caller": ACTORS[0],
        "page": ACTORS[1],
        "locals": "all",
    });
    Fence::new(serde_json::from_value(charter).expect("it is a charter")).ok()
}

fn actor(command: &str, effect: Effect) -> Value {
    let id = OpId::new("browser", command).expect("these are names");
    let mut contract = Contract::new(id, "", effect);
    contract.reach.uses = vec![Dimension::Network, Dimension::Browser, Dimension::Process];
    contract.reach.domain = Some("a.test".to_owned());
    contract.reach.executables = vec!["sh".to_owned()];
    let args = json!({ "limit": 20, "ratio": 0.5, "query": "ash 斧", "tags": ["a"] });
    json!({ "id": contract.id, "effect": effect, "scope": contract.scope(), "args": args })
}
