//! `learn`, from HAR files in the forms that browsers save.

mod datasette;
mod habits;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::server::{Reply, Request, Server};
use crate::user::User;

const TOKEN: &str = "tok-5f2a9c41d7e8";
const SESSION: &str = "s3ss10n-77aa19bc";
const CSRF: &str = "csrf-9d8c7b6a5f";

fn hits(word: &str, from: usize) -> Value {
    let hit = |n| json!({ "id": n, "displayName": format!("{word} {n}"), "owner": { "login": "ada" }, "tags": [{ "name": "x" }] });
    (from..(from + 2).min(5)).map(hit).collect()
}

/// A service with five hits for any word, two to a page, in every style of paging.
fn service(request: &Request) -> Reply {
    let body: Value = request.body.parse().unwrap_or_default();
    let word = request
        .query("q")
        .or(body["variables"]["term"].as_str().map(str::to_owned))
        .unwrap_or_default();
    let number = |name| request.query(name).and_then(|text| text.parse::<usize>().ok());
    let after = |cursor: Option<&str>| cursor.map_or(0, |cursor| cursor.len());
    let cursor = |from: usize| (from + 2 < 5).then(|| "c".repeat(from + 2));
    let has = |name, part: &str| request.header(name).is_some_and(|value| value.contains(part));
    Reply::json(&match request.path() {
        "/api/pages" => {
            json!({ "facets": [{ "a": 1, "b": 2 }], "data": { "items": hits(&word, 2 * number("page").unwrap_or(1) - 2) } })
        }
        "/api/offsets" => hits(&word, number("skip").unwrap_or(0)),
        "/api/cursors" => {
            let from = after(request.query("pageToken").as_deref());
            json!({ "hits": hits(&word, from), "meta": { "nextPageToken": cursor(from) } })
        }
        "/graphql" => {
            let from = after(body["variables"]["after"].as_str());
            let edges: Value = hits(&word, from)
                .as_array()
                .unwrap()
                .iter()
                .map(|it| json!({ "node": it }))
                .collect();
            json!({ "data": { "find": { "edges": edges, "pageInfo": { "endCursor": cursor(from), "hasNextPage": from < 3 } } } })
        }
        "/api/bearer" if has("authorization", &format!("Bearer {TOKEN}")) => hits(&word, 0),
        "/api/keyed" if request.query("api_key").as_deref() == Some(TOKEN) => {
            json!({ "self": format!("/x?api_key={TOKEN}"), "rows": hits(&word, 0) })
        }
        "/api/mine" if has("cookie", SESSION) && has("x-csrf-token", CSRF) => {
            json!({ "refresh_token": "unseen-secret", "echo": SESSION, "rows": hits(&word, 0) })
        }
        path if path.starts_with("/api/users/") => {
            json!({ "id": 1, "name": path[11..], "repos": hits("r", 0) })
        }
        _ => return Reply::new(401, "Who?"),
    })
}

fn entry(server: &Server, target: &str, headers: &[(&str, &str)], body: Option<Value>) -> Value {
    answered(service, server, target, headers, body)
}

/// A request as Chrome saves it, with the reply that `service` gives.
fn answered(
    service: fn(&Request) -> Reply,
    server: &Server,
    target: &str,
    headers: &[(&str, &str)],
    body: Option<Value>,
) -> Value {
    let (method, body) =
        (if body.is_some() { "POST" } else { "GET" }, body.map(|it| it.to_string()));
    let own = [
        (":authority", "shop"),
        ("sec-fetch-mode", "cors"),
        ("user-agent", "Chrome"),
        ("accept", "*/*"),
    ];
    let headers: Vec<_> = own
        .iter()
        .chain(headers)
        .map(|(name, value)| (name.to_string(), value.to_string()))
        .collect();
    let request = Request {
        method: method.into(),
        target: target.into(),
        headers: headers.clone(),
        body: body.clone().unwrap_or_default(),
    };
    let Reply::Whole { status, body: reply, .. } = service(&request) else { unreachable!() };
    let headers: Value =
        headers.iter().map(|(name, value)| json!({ "name": name, "value": value })).collect();
    let mut entry = json!({
        "_resourceType": "fetch",
        "request": { "method": method, "url": format!("{}{target}", server.url), "headers": headers, "cookies": [] },
        "response": { "status": status, "headers": [], "content": { "mimeType": "application/json", "text": String::from_utf8(reply).unwrap() } },
    });
    body.into_iter().for_each(|text| {
        entry["request"]["postData"] = json!({ "mimeType": "application/json", "text": text })
    });
    entry
}

fn har(entries: impl IntoIterator<Item = Value>) -> String {
    json!({ "log": { "version": "1.2", "creator": { "name": "WebInspector" }, "entries": Value::from_iter(entries) } }).to_string()
}

#[test]
fn arguments_rows_and_each_style_of_paging_are_inferred() {
    let (user, server) = (User::alone(), Server::start(service));
    let gets = [
        "/api/pages?q=ash&page=1&_=1767225600123",
        "/api/pages?q=ash&page=2&_=1767225600456",
        "/api/offsets?q=ash&skip=0&lang=en",
        "/api/offsets?q=oak&skip=2&lang=en",
        "/api/cursors?q=ash",
        "/api/cursors?q=ash&pageToken=cc",
        "/api/users/ada",
        "/api/users/bo",
        "/analytics/collect?q=1",
    ];
    let query = |after: Value| json!({ "operationName": "FindTools", "query": "query FindTools($term: String) { find { id } }", "variables": { "term": "ash", "after": after } });
    let posts =
        [query(Value::Null), query("cc".into()), json!({ "query": "mutation { find { id } }" })];
    let entries = gets.map(|target| entry(&server, target, &[], None)).into_iter();
    user.write(
        "a.har",
        har(entries.chain(posts.map(|body| entry(&server, "/graphql", &[], Some(body))))),
    );
    let envelope = user.call("learn shop --har a.har").json();
    assert_eq!(
        envelope["meta"]["warnings"],
        json!(["skipped POST /graphql: it looks like a write"])
    );
    assert_eq!((server.requests().len(), &user.call("test shop").data()["passed"]), (0, &json!(5)));
    assert!(user.run("lint").text().ends_with("0 failed, 0 warnings\n"));
    for command in ["pages", "offsets", "cursors", "find-tools"] {
        let rows =
            user.call(&format!("shop {command} 'elm & ${{{{ env.HOME }}}}' --limit 9")).data();
        assert_eq!(rows.as_array().unwrap().len(), 5, "{command}");
        assert_eq!(
            rows[4],
            json!({ "id": 4, "display_name": "elm & ${{ env.HOME }} 4", "owner_login": "ada", "tags": ["x"] })
        );
    }
    assert!(
        server
            .targets()
            .iter()
            .all(|it| !it.contains("_=") && it.contains("offsets") == it.contains("lang=en"))
    );
    assert_eq!(user.call("shop user c/d").column("name"), json!(["c%2Fd"]));
    user.call("shop user ..").fails("invalid_input", 2, "user");
    user.call("learn shop --har a.har").fails("invalid_input", 2, "exists already");
    assert_eq!(
        user.call("learn shop pages --har a.har --force").column("command"),
        json!(["shop pages"])
    );
}

#[test]
fn credentials_become_references_and_are_written_nowhere() {
    let (user, server) = (User::alone(), Server::start(service));
    let cookie = format!("_ga=GA1.2.345678; sessionid={SESSION}; csrftoken={CSRF}");
    user.write(
        "a.har",
        har([
            entry(
                &server,
                "/api/bearer?q=a",
                &[("Authorization", &format!("Bearer {TOKEN}")), ("Cookie", "_ga=1")],
                None,
            ),
            entry(&server, &format!("/api/keyed?q=a&api_key={TOKEN}"), &[], None),
            entry(&server, "/api/mine?q=a", &[("Cookie", &cookie), ("X-CSRF-Token", CSRF)], None),
        ]),
    );
    let said = user.call("learn shop --har a.har").text().to_owned()
        + user.shell("cat .helve/adapters/shop/*").text();
    assert!(
        [TOKEN, SESSION, CSRF, "GA1.2", "unseen-secret"]
            .iter()
            .all(|secret| !said.contains(secret)),
        "{said}"
    );
    assert_eq!(user.call("test shop").data()["passed"], 3);
    for command in ["bearer", "keyed", "mine"] {
        user.call(&format!("shop {command} b")).fails("auth_required", 77, "shop");
    }
    user.write(
        ".helve/cookies/shop.json",
        json!({ "sessionid": SESSION, "csrftoken": CSRF }).to_string(),
    );
    let user = user.env("SHOP_TOKEN", TOKEN);
    for command in ["bearer", "keyed", "mine"] {
        assert_eq!(
            user.call(&format!("shop {command} b")).column("display_name"),
            json!(["b 0", "b 1"])
        );
    }
    assert_eq!(user.call("test shop").data()["passed"], 3);
}

#[test]
fn firefoxs_form_of_a_har_is_read_however_it_was_saved() {
    let (user, server) =
        (User::alone(), Server::start(|request| Reply::json(&hits(&request.body, 0))));
    let content = json!({ "mimeType": "application/json; charset=utf-8", "encoding": "base64", "text": BASE64_STANDARD.encode(hits("é", 0).to_string()) });
    let form = json!({ "mimeType": "application/x-www-form-urlencoded", "params": [{ "name": "term", "value": "é" }, { "name": "v", "value": "${{ env.HOME }}" }], "text": "" });
    let text = har([
        json!({ "request": { "method": "POST", "url": format!("{}/find", server.url), "postData": form }, "response": { "status": 304, "content": content } }),
        json!({ "request": { "method": "GET", "url": "data:,x" }, "response": { "status": 0, "content": {} } }),
        json!({ "request": { "method": "GET", "url": "https://a.example/" } }),
    ]);
    let utf16: Vec<u8> =
        [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    for bytes in [format!("\u{feff}{text}\r\n").into_bytes(), utf16] {
        user.write("a.har", bytes);
        assert_eq!(
            user.call("learn shop --har a.har --force").column("effect"),
            json!(["unknown_write"])
        );
        assert_eq!(
            user.call("shop find x").column("display_name")[0],
            "term=x&v=%24%7B%7B+env.HOME+%7D%7D 0"
        );
    }
}

#[test]
fn a_har_that_teaches_nothing_gets_a_clear_answer() {
    let (user, server) = (User::alone(), Server::start(service));
    let whole = har([entry(&server, "/api/offsets?q=斧", &[], None)]);
    let cut = &whole.as_bytes()[..whole.find('斧').unwrap() + 1];
    let bodiless = whole.replace("\"text\"", "\"comment\"");
    let guarded = whole.replace("\"text\":\"", "\"text\":\")]}',");
    let cases: [(&[u8], _, _); 7] = [
        (cut, "invalid_input", "it is cut short"),
        (b"", "invalid_input", "it is empty"),
        (b"{\"entries\": []}", "invalid_input", "missing field `log`"),
        (b"PK\x03\x04", "invalid_input", "zip archive"),
        (br#"{"log": {"entries": []}}"#, "empty_result", "none of the 0 request(s)"),
        (bodiless.as_bytes(), "empty_result", "1 saved without the reply"),
        (guarded.as_bytes(), "empty_result", "1 with a reply that is not plain JSON"),
    ];
    for (bytes, code, words) in cases {
        user.write("a.har", bytes);
        user.call("learn shop --har a.har").fails(
            code,
            if code == "empty_result" { 66 } else { 2 },
            words,
        );
    }
    std::fs::File::create(user.path("a.har")).unwrap().set_len(257 << 20).unwrap();
    user.call("learn shop --har a.har").fails("invalid_input", 2, "size limit of 256 MiB");
    user.call("learn shop").fails("invalid_input", 2, "give one source");
    assert!(!user.path(".helve/adapters").exists());
}
