//! Input without end gets an error that names the limit.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::server::{Reply, Server};
use crate::user::{READ, User};

/// A body that goes on for as long as the client reads, up to far past any limit here.
fn endless() -> Server {
    Server::start(|_| {
        Reply::Raw(Box::new(|wire| {
            let head = wire.write_all(b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\n\r\n[");
            let _ = head.and_then(|()| (0..8192).try_for_each(|_| wire.write_all(&[b' '; 65536])));
        }))
    })
}

#[test]
fn an_endless_body() {
    let url = endless().url;
    User::fetching(&url).call("t op").fails("response_too_large", 1, "limit of 128 MiB");
    User::new().call(&format!("extract {url}")).fails("response_too_large", 1, "limit of 128 MiB");
    let text = User::with(&format!("pipeline: [{{ fetch_text: {{ url: '{url}' }} }}]"));
    text.call("t op").fails("response_too_large", 1, "limit of 5000000 bytes");

    let head = "helve: 1\noperation_effect: download_file\n";
    let user = User::with(&format!(
        "{head}pipeline: [{{ download: {{ url: '{url}', dir: out, max_bytes: 1048576 }} }}]"
    ));
    user.call("t op").fails("response_too_large", 1, "limit of 1 MiB");
    assert_eq!(std::fs::read_dir(user.path("out")).unwrap().count(), 0);
}

#[test]
fn a_body_that_never_comes() {
    let user = User::fetching(&Server::start(|_| Reply::stall("HTTP/1.1 200 OK\r\n\r\n[")).url);
    let error = user.call("t op --timeout 300ms").fails(
        "network_error",
        75,
        "time limit of 300ms, during GET",
    );
    assert_eq!((&error["retryable"], &error["step"]), (&true.into(), &0.into()));
}

#[test]
fn a_compression_bomb() {
    let mut bomb = GzEncoder::new(Vec::new(), Compression::fast());
    bomb.write_all(&vec![b' '; 3 << 20]).unwrap();
    let bomb = bomb.finish().unwrap();
    let server =
        Server::start(move |_| Reply::new(200, bomb.clone()).header("Content-Encoding", "gzip"));
    let user = User::fetching(&server.url).env("HELVE_MAX_BODY_MIB", "2");
    user.call("t op").fails("response_too_large", 1, "limit of 2 MiB");
}

#[test]
fn deep_json() {
    let deep = "[".repeat(10_000) + &"]".repeat(10_000);
    let arguments = format!("{{\"a\": {deep}}}");
    let user = User::fetching(&Server::start(move |_| Reply::new(200, deep.clone())).url);
    user.call("t op").fails("limit_exceeded", 1, "limit of 127 levels");
    user.call_with_stdin("t op -", arguments.as_bytes()).fails(
        "invalid_input",
        2,
        "limit of 127 levels",
    );
}

#[test]
fn oversized_yaml() {
    let level = |n: u32| format!("l{n}: &l{n} [{}]\n", vec![format!("*l{}", n - 1); 9].join(", "));
    let bomb = format!(
        "l0: &l0 [x]\n{}pipeline: [{{ set: {{}} }}]",
        (1..12).map(level).collect::<String>()
    );
    let deep = format!("a: {}{}", "[".repeat(10_000), "]".repeat(10_000));
    for (text, words) in
        [(bomb, "limit"), (deep, "limit"), ("#".repeat(300_000), "limit of 256 KiB")]
    {
        User::with(&text).call("t op").fails("config_error", 78, words);
    }
}

#[test]
fn oversized_labels_of_a_site() {
    let user = User::with("pipeline: [set: {}]");
    user.write(".helve/adapters/t/_site.json", " ".repeat(300_000) + "{}");
    user.call("t op").fails("config_error", 78, "limit of 256 KiB");
}

#[test]
fn more_replies_than_a_repair_keeps_are_asked_for_once() {
    let server = Server::start(|_| Reply::new(200, vec![b'a'; 4_999_000]));
    let steps = format!("  - fetch_text: {{ url: '{}' }}\n", server.url).repeat(54);
    let user = User::with(&format!("{READ}pipeline:\n{steps}  - select: gone\n"));
    user.call("repair t op --propose").fails("limit_exceeded", 1, "256 MiB");
    assert_eq!(server.requests().len(), 54);
}

#[test]
fn a_sign_in_that_nobody_finishes() {
    let server = Server::start(|request| {
        let own = format!("http://{}", request.header("host").unwrap());
        match request.path() {
            "/.well-known/oauth-authorization-server" => Reply::json(&json!({
                "issuer": own, "authorization_endpoint": own, "token_endpoint": own,
                "code_challenge_methods_supported": ["S256"],
            })),
            _ => Reply::new(401, "").header("WWW-Authenticate", "Bearer"),
        }
    });
    let line = format!("--timeout 3 add mcp m --url {}/mcp --client-id c", server.url);
    let ran = User::alone().call(&line);
    assert!(ran.stderr.contains("limit of 3s, during the wait for a person"), "{ran:?}");
}

#[test]
fn runaway_javascript_in_either_dialect() {
    for (head, code) in
        [("", "while (true) {}"), (READ, "(() => { for (;;) try { while (true); } catch {} })()")]
    {
        let user = User::with(&format!("{head}pipeline:\n  - set:\n      a: ${{{{ {code} }}}}"));
        user.call("t op").fails("limit_exceeded", 1, "time limit of 1s");
    }
}

#[test]
fn a_loop_that_feeds_itself() {
    let user =
        User::with("pipeline: [{ each: { max: 999, do: [{ set: { a: ['${{ vars.a }}'] } }] } }]");
    user.call("t op").fails("limit_exceeded", 1, "limit of 127 levels");
}

#[test]
fn appended_rows_count_together_until_the_list_is_set_anew() {
    let gather = |last: &str| {
        let adapter = "pipeline:
  - set: { text: '${{ `x`.repeat(1 << 22) }}' }
  - each:
      max: 65
      do:
        - exec: { command: echo, args: ['[1]'], parse: json }
        - map: { text: '${{ vars.text }}' }
        - append: all
        - ";
        User::with(&format!("{READ}{adapter}{last}\n  - map: {{ n: 1 }}")).call("t op")
    };
    gather("set: {}").fails("limit_exceeded", 1, "limit of 256 MiB");
    assert_eq!(gather("set: { all: [] }").data(), json!([{ "n": 1 }]));
}

#[test]
fn a_source_that_would_not_fit() {
    let user = User::alone();
    user.write("one/site/op.yaml", "pipeline: [set: {}]");
    user.write("two/place/op.yaml", "pipeline: [set: {}]");
    user.call("add dir one").data();
    let text = user.read(".helve/sources.json").unwrap();
    let mut stored: Value = text.parse().unwrap();
    stored["sources"][0]["granted"] = json!(["A".repeat((1 << 20) - text.len() - 60)]);
    user.write(".helve/sources.json", stored.to_string());
    for line in ["add dir two --dry-run", "add dir two"] {
        user.call(line).fails("limit_exceeded", 1, "limit of 1 MiB");
    }
    assert_eq!(user.call("sources list").column("name"), json!(["one"]));
}

#[test]
fn text_for_an_application() {
    let arguments = json!({ "text": "x".repeat((1 << 20) + 1) }).to_string();
    let user = User::new();
    user.write("a.json", arguments);
    user.call("compute clipboard-write --args-file a.json").fails(
        "invalid_input",
        2,
        "at most 1048576",
    );
}

#[test]
fn the_deadline_holds_while_nothing_waits() {
    let user = User::with(
        "pipeline: [{ each: { max: 100000, do: [{ each: { max: 100000, do: [{ set: {} }] } }] } }]",
    );
    user.call("t op --timeout 200ms").fails("network_error", 75, "time limit of 200ms");
}
