//! Who may come in over HTTP, and the official conformance suite.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::messages::hello;
use crate::user::{Ran, User};

const POST: [&str; 4] =
    ["-H", "Content-Type: application/json", "-H", "Accept: application/json, text/event-stream"];

/// Each other scenario calls a tool, a prompt or a resource of the suite's own example server.
const SCENARIOS: [&str; 11] = [
    "server-initialize",
    "logging-set-level",
    "ping",
    "completion-complete",
    "tools-list",
    "server-sse-multiple-streams",
    "resources-list",
    "resources-subscribe",
    "resources-unsubscribe",
    "prompts-list",
    "dns-rebinding-protection",
];

fn opening() -> Value {
    json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello("2025-06-18") })
}

fn health(user: &User, url: &str) -> Value {
    serde_json::from_str(&user.curl(&format!("{url}/health"), &[]).1).unwrap()
}

/// The status of a good request to each route that acts, with `header`.
fn statuses(user: &User, url: &str, header: &str) -> [u16; 3] {
    let call = json!({ "call_id": "c", "name": "helve_list" });
    [("mcp", Some(opening())), ("v1/tools", None), ("v1/tools/call", Some(call))].map(
        |(path, body)| {
            let body = body.map(|body| body.to_string());
            let args = POST
                .into_iter()
                .chain(["-H", header])
                .chain(body.iter().flat_map(|body| ["-d", body]));
            user.curl(&format!("{url}/{path}"), &Vec::from_iter(args)).0
        },
    )
}

#[test]
fn the_conformance_suite_passes() {
    let user = User::new();
    for flags in ["", "--stateless"] {
        let server = user.listening(flags);
        let mut suite = user.node(include_str!("conformance.mjs"));
        let ran = Ran::from(
            suite.args(["server", "--url", &format!("{}/mcp", server.url)]).output().unwrap(),
        );
        let verdicts =
            ran.stdout.lines().filter_map(|line| line.strip_prefix("✓ ")?.split_once(": "));
        let passed = Vec::from_iter(
            verdicts.filter(|(_, tally)| !tally.starts_with('0')).map(|(name, _)| name),
        );
        assert_eq!(passed, SCENARIOS, "{flags}: {ran:?}");
    }
}

#[test]
fn a_strange_host_or_page_is_refused_on_every_route() {
    let user = User::new();
    let server = user.listening("--allowed-host tools.example");
    assert!(server.url.starts_with("http://127.0.0.1:"));
    for (header, status) in [
        ("Origin: http://localhost:3000", 200),
        ("Host: tools.example", 200),
        ("Host: rebound.example", 403),
        ("Origin: https://page.example", 403),
        ("Origin: null", 403),
    ] {
        assert_eq!(statuses(&user, &server.url, header), [status; 3], "{header}");
    }
    let health = health(&user, &server.url);
    assert_eq!((&health["status"], &health["sessions"]), (&json!("ok"), &json!(2)));
    let port = server.url.rsplit(':').next().unwrap();
    user.call(&format!("mcp serve --port {port}")).fails("config_error", 78, port);
}

#[test]
fn clients_that_come_at_once_take_the_places_of_the_idlest_and_no_more() {
    let user = User::new();
    let server = user.listening("");
    let (url, opening) = (format!("{}/mcp", server.url), opening().to_string());
    let post = |url: &str, args: &[&str]| user.curl(url, &[&POST[..], args].concat());
    let open = || {
        let (_, reply) = post(&url, &["--include", "-d", &opening]);
        reply.lines().find(|line| line.starts_with("mcp-session-id")).unwrap().to_owned()
    };
    let ping = |session: &str| {
        post(&url, &["-H", session, "-d", r#"{"jsonrpc":"2.0","id":2,"method":"ping"}"#]).0
    };
    let crowd = |size: usize| {
        let args = ["--parallel", "--parallel-immediate", "--no-progress-meter", "-d", &opening];
        let (_, replies) = post(&format!("{url}?[1-{size}]"), &args);
        assert_eq!(replies.matches("serverInfo").count(), size);
    };

    let (active, idle) = (open(), open());
    for _ in 0..5 {
        crowd(200);
        assert_eq!(ping(&active), 200);
    }
    assert_eq!(ping(&idle), 404);
    // An opening that is refused takes nobody's place.
    for wrong in [opening.replace("protocolVersion", "version"), opening.replace("2.0", "1.0")] {
        assert_eq!(post(&url, &["-d", &wrong]).0, 400);
    }
    assert_eq!(health(&user, &server.url)["sessions"], 256);
}

#[test]
fn a_token_guards_every_route_and_no_operation_can_read_it() {
    let user = User::new();
    user.call("mcp serve --host 0.0.0.0").fails("invalid_input", 2, "needs a bearer token");
    let server = user.listening("--auth");
    let token = user.read(".helve/serve/token").unwrap();
    assert_eq!(
        user.path(".helve/serve/token").metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );
    for (offered, status) in [(token.trim(), 200), (&token[1..40], 401), ("", 401)] {
        assert_eq!(
            statuses(&user, &server.url, &format!("Authorization: Bearer {offered}")),
            [status; 3]
        );
    }
    assert_eq!(user.curl(&format!("{}/health", server.url), &[]).0, 200);
    user.call("extract .helve/serve/token").fails("permission_denied", 77, "serve");

    let user = user.env("HELVE_MCP_TOKEN", "sixteen-letters!");
    let server = user.listening("");
    assert_eq!(statuses(&user, &server.url, "Authorization: bearer sixteen-letters!"), [200; 3]);
    assert_eq!(
        statuses(&user, &server.url, &format!("Authorization: Bearer {}", token.trim())),
        [401; 3]
    );
    user.env("HELVE_MCP_TOKEN", "short").call("mcp serve --port 0").fails(
        "config_error",
        78,
        "16 to 512",
    );
}

#[test]
fn the_official_client_signs_in_with_oauth() {
    let user = User::new();
    let server = user.listening("--auth");
    let token = user.read(".helve/serve/token").unwrap();
    let ran = Ran::from(
        user.node(include_str!("oauth.mjs"))
            .args([&format!("{}/mcp", server.url), token.trim()])
            .output()
            .unwrap(),
    );
    assert_eq!(
        ran.json(),
        json!({ "wrongToken": 403, "elsewhere": 400, "tools": 5, "secondUse": "invalid_grant" })
    );
}

#[test]
fn a_bad_body_gets_a_protocol_error_and_the_server_goes_on() {
    let user = User::new();
    user.write(
        "big",
        json!({ "jsonrpc": "2.0", "id": 1, "method": "x".repeat(2 << 20) }).to_string(),
    );
    for flags in ["", "--stateless"] {
        let server = user.listening(flags);
        let url = format!("{}/mcp", server.url);
        for (body, status, code) in [
            ("@big", 413, -32600),
            ("{nope", 400, -32700),
            ("[]", 400, -32600),
            (r#"{"id":1}"#, 400, -32600),
            (r#"{"jsonrpc":"2.0","id":1,"method":"initialize"}"#, 400, -32602),
        ] {
            let (given, reply) = user.curl(&url, &[&POST[..], &["--data-binary", body]].concat());
            assert_eq!(given, status, "{body}: {reply}");
            assert_eq!(
                serde_json::from_str::<Value>(&reply).unwrap()["error"]["code"],
                code,
                "{body}"
            );
        }
        assert_eq!(statuses(&user, &server.url, "X: y"), [200; 3]);
    }
}
