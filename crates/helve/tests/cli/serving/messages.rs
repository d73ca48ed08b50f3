//! MCP on stdio, byte by byte: what no official client would send.

use serde_json::{Value, json};

use super::{Peer, running};
use crate::user::{READ, User, eventually, saying};

pub(super) fn hello(version: &str) -> Value {
    json!({ "protocolVersion": version, "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } })
}

pub(super) fn greeted(user: &User, flags: &str) -> Peer {
    let mut helve = Peer::start(&mut user.command(&format!("mcp serve {flags}")));
    helve.ask("initialize", hello("2025-06-18"));
    helve.write(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#);
    helve
}

#[test]
fn the_version_is_negotiated_and_the_list_is_small() {
    let user = User::new();
    for (asked, given) in [
        ("2024-11-05", None),
        ("2025-03-26", None),
        ("2025-06-18", None),
        ("2025-11-25", None),
        ("1999-01-01", Some("2025-11-25")),
    ] {
        let mut helve = Peer::start(&mut user.command("mcp serve"));
        assert_eq!(
            helve.ask("initialize", hello(asked))["protocolVersion"],
            given.unwrap_or(asked)
        );
        helve.send("tools/list", json!({}));
        let size = helve.until(&["result"]).to_string().len();
        assert!(size < 3000, "{size}");
    }
}

#[test]
fn a_subscriber_hears_that_its_document_has_changed() {
    let user = User::with(&saying("one"));
    let mut helve = greeted(&user, "");
    let document = json!({ "uri": "helve://catalog/t" });
    helve.ask("resources/subscribe", document.clone());
    user.adapter("t/new", saying("two"));
    let heard = helve.until(&["method"]);
    assert_eq!(
        (&heard["method"], &heard["params"]),
        (&json!("notifications/resources/updated"), &document)
    );
}

#[test]
fn a_client_has_a_hundred_subscriptions_and_may_renew_them() {
    let user = User::new();
    let document = |number: u32| json!({ "uri": format!("helve://catalog/s{number}") });
    // The second also tells its client of changes to the tools, which is no subscription.
    for flags in ["", "--profile expanded"] {
        let mut helve = greeted(&user, flags);
        for number in (0..100).chain([7]) {
            assert_eq!(helve.ask("resources/subscribe", document(number)), json!({}));
        }
        helve.send("resources/subscribe", document(100));
        assert_eq!(helve.next("error")["code"], -32602, "{flags}");
        helve.ask("resources/unsubscribe", document(7));
        helve.send("resources/subscribe", json!({ "uri": "u".repeat(2049) }));
        assert_eq!(helve.next("error")["message"], "a subscription's URI may have 2048 bytes");
        assert_eq!(helve.ask("resources/subscribe", document(100)), json!({}));
    }
}

#[test]
fn wrong_params_are_named_and_not_taken_for_an_unknown_method() {
    let user = User::new();
    let mut helve = Peer::start(&mut user.command("mcp serve"));
    for (method, field) in [
        ("initialize", "protocolVersion"),
        ("completion/complete", "ref"),
        ("logging/setLevel", "level"),
        ("prompts/get", "name"),
        ("resources/read", "uri"),
        ("resources/subscribe", "uri"),
        ("resources/unsubscribe", "uri"),
        ("subscriptions/listen", "notifications"),
    ] {
        helve.send(method, json!({}));
        let message = format!("invalid parameters for {method}: missing field `{field}`");
        assert_eq!(helve.next("error"), json!({ "code": -32602, "message": message }));
        if method == "initialize" {
            helve.ask(method, hello("2025-06-18"));
        }
    }
}

#[test]
fn a_bad_message_gets_an_error_and_the_server_goes_on() {
    let huge = json!({ "jsonrpc": "2.0", "method": "ping", "params": { "x": "x".repeat(3 << 20) }, "id": 9 }).to_string();
    let deep =
        format!(r#"{{"jsonrpc":"2.0","id":9,"method":"ping","params":{}}}"#, "[".repeat(5000));
    let bad: [(&[u8], i32, Value); 9] = [
        (b"{nope", -32700, Value::Null),
        (b"\xff\xfe", -32700, Value::Null),
        (deep.as_bytes(), -32700, Value::Null),
        (b"[]", -32600, Value::Null),
        (br#"{"id":9}"#, -32600, json!(9)),
        (br#"{"jsonrpc":"2.0","id":{},"method":"ping"}"#, -32600, Value::Null),
        (huge.as_bytes(), -32600, json!(9)),
        (br#"{"jsonrpc":"2.0","id":9,"method":"no/such"}"#, -32601, json!(9)),
        (
            br#"{"jsonrpc":"2.0","id":9,"method":"tools/call","params":{"name":5}}"#,
            -32602,
            json!(9),
        ),
    ];
    let user = User::new();
    let mut helve = greeted(&user, "");
    for (line, code, id) in &bad {
        helve.write(line);
        let reply = helve.until(&["error", "result"]);
        assert_eq!((&reply["error"]["code"], &reply["id"]), (&json!(code), id), "{reply}");
        helve.write("\u{feff}{\"jsonrpc\":\"2.0\",\"id\":\"x\",\"method\":\"ping\"}\r\n");
        assert_eq!(helve.next("result"), json!({}));
    }

    let mut early = Peer::start(&mut user.command("mcp serve"));
    early.write(r#"{"jsonrpc":"2.0","id":5,"result":{}}"#);
    early.write(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#);
    for (line, ..) in &bad {
        early.write(line);
        early.next("error");
    }
    early.send("tools/list", json!({}));
    early.next("error");
    assert_eq!(early.ask("initialize", hello("2025-06-18"))["serverInfo"]["name"], "helve");
}

#[test]
fn a_piped_script_is_answered_and_stdout_holds_only_protocol() {
    let user = User::with(&format!(
        "{READ}pipeline: [{{ exec: {{ command: sh, args: [-c, 'cat; echo out; echo err >&2'] }} }}]"
    ));
    let call = json!({ "name": "helve_run", "arguments": running("t op", json!({})) });
    let script = [("initialize", hello("2025-11-25")), ("tools/call", call)].into_iter().zip(1..);
    let script: String = script
        .map(|((method, params), id)| {
            format!(
                "{}\n",
                json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params })
            )
        })
        .collect();
    let ran = user.call_with_stdin("mcp serve -v", script.as_bytes());
    let replies: Vec<Value> =
        ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!((ran.status, replies.len()), (Some(0), 2), "{ran:?}");
    assert_eq!(replies[1]["result"]["structuredContent"]["data"], json!([{ "line": "out" }]));
    assert!(ran.stderr.contains("exec"), "{ran:?}");
}

#[test]
fn past_its_limit_the_server_refuses_at_once() {
    let user = User::with(&saying("hi")).with_slow();
    let mut helve = greeted(&user, "--max-calls 1");
    for id in 0..17 {
        let params = json!({ "name": "helve_run", "arguments": running("t slow", json!({})) });
        helve.write(
            json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params })
                .to_string(),
        );
    }
    assert!(helve.next("error")["message"].as_str().unwrap().contains("limit of 16 calls"));
    eventually(|| user.read("pid"));
    user.write("go", "");
    for _ in 0..16 {
        assert_eq!(helve.envelope()["ok"], true);
    }
}

#[test]
fn flags_that_no_server_can_honour_are_refused() {
    let user = User::new();
    for (flags, words) in [
        ("--transport stdio --auth", "are for --transport http"),
        ("--site git", "--profile deferred or expanded"),
        ("--dry-run", "for one call"),
        ("--profile huge", "computer-use"),
        ("--max-bytes 10", "1000"),
    ] {
        user.call(&format!("mcp serve {flags}")).fails("invalid_input", 2, words);
    }
}
