//! The less usual ways in which services take their questions and give their answers.

use serde_json::{Value, json};

use super::{answered, har};
use crate::server::{Reply, Request, Server};
use crate::user::User;

const KEY: &str = "Zk3mQ9vLx27TbR5nWp84Yc";

fn rows(word: &str, range: std::ops::Range<usize>) -> Value {
    range.take_while(|n| *n < 7).map(|n| json!({ "id": format!("n{n}"), "name": word })).collect()
}

/// Seven rows for any word, two to a page where there are pages.
fn service(request: &Request) -> Reply {
    let given = |name| request.query(name).unwrap_or_default();
    let number = |name, usual| given(name).parse::<usize>().unwrap_or(usual);
    let (word, page) = (given("q"), |from: usize| from..from + 2);
    let body: Value = request.body.parse().unwrap_or_default();
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    Reply::json(&match request.path() {
        "/api/zero" => rows(&word, page(2 * number("page", 0))),
        "/api/one" => rows(&word, page(number("start", 1) - 1)),
        "/api/range" => rows(&word, number("_start", 0)..number("_end", 0)),
        "/api/keyset" => {
            let after = given("starting_after").trim_start_matches('n').parse::<usize>();
            json!({ "data": rows(&word, page(after.map_or(0, |n| n + 1))) })
        }
        "/api/promoted" => json!({ "items": rows("ad", 0..7), "found": rows(&word, 0..2) }),
        "/api/keyed" => {
            json!({ "n1": { "name": word, "size": 1 }, "n2": { "name": word, "size": 2 } })
        }
        "/api/inside" => rows(&text(&given("input").parse::<Value>().unwrap()["json"]["q"]), 0..7),
        "/api/odata" => {
            let filter = given("$filter");
            let inner = filter.strip_prefix("contains(name,'").unwrap().strip_suffix("')").unwrap();
            assert!(!inner.replace("''", "").contains('\''));
            rows(&inner.replace("''", "'"), 0..7)
        }
        "/api/algolia" => {
            let inner =
                Request { target: format!("/?{}", text(&body["params"])), ..request.clone() };
            json!({ "hits": rows(&inner.query("query").unwrap(), 0..7) })
        }
        "/graphql" => {
            let document = text(&body["query"]);
            let literal =
                document.strip_prefix("{ literal(term: ").unwrap().strip_suffix(") { id name } }");
            json!({ "data": { "literal": rows(&text(&literal.unwrap().parse().unwrap()), 0..7) } })
        }
        "/api/failing" if word == "fail" => {
            json!({ "data": [], "errors": [{ "message": "shard down" }] })
        }
        "/api/failing" => json!({ "data": rows(&word, 0..2) }),
        "/api/shared" => {
            json!([{ "id": 1, "link": format!("/f?token=unseen{KEY}"), "note": format!("use sk_live_{KEY}x") }])
        }
        _ => rows(&word, 0..2),
    })
}

fn get(server: &Server, target: &str) -> Value {
    answered(service, server, target, &[], None)
}

#[test]
fn every_row_is_reached_however_pages_are_counted() {
    let (user, server) = (User::alone(), Server::start(service));
    let targets = [
        "zero?q=a",
        "zero?q=a&page=1",
        "one?q=a&start=1",
        "one?q=a&start=3",
        "range?q=a&_start=0&_end=2",
        "range?q=a&_start=2&_end=4",
        "keyset?q=a",
        "keyset?q=a&starting_after=n1",
    ];
    user.write("a.har", har(targets.map(|it| get(&server, &format!("/api/{it}")))));
    user.call("learn shop --har a.har").data();
    for command in ["zero", "one", "range", "keyset"] {
        assert_eq!(
            user.call(&format!("shop {command} b --limit 9")).data(),
            rows("b", 0..7),
            "{command}"
        );
    }
}

#[test]
fn a_value_inside_a_parameter_is_the_argument_and_stays_text() {
    let (user, server) = (User::alone(), Server::start(service));
    let asked = |word: &str| {
        let post = |path, body| answered(service, &server, path, &[], Some(body));
        [
            get(&server, &format!("/api/inside?input=%7B%22json%22:%7B%22q%22:%22{word}%22%7D%7D")),
            get(&server, &format!("/api/odata?$filter=contains(name,%27{word}%27)")),
            post("/api/algolia", json!({ "params": format!("query={word}&facets=x") })),
            post(
                "/graphql",
                json!({ "query": format!("{{ literal(term: \"{word}\") {{ id name }} }}") }),
            ),
        ]
    };
    user.write("a.har", har(["ash", "oak"].into_iter().flat_map(asked)));
    assert_eq!(user.call("learn shop --har a.har").data().as_array().unwrap().len(), 4);
    for command in ["inside", "odata", "algolia", "literal"] {
        let found = user.call(&format!(r#"shop {command} "O'Neil \"}}\\&é""#)).data();
        assert_eq!(found, rows("O'Neil \"}\\&é", 0..7), "{command}");
    }
}

#[test]
fn the_rows_are_those_that_answer_the_question() {
    let (user, server) = (User::alone(), Server::start(service));
    let polls = (0..2100).map(|n| format!("poll?since={n}"));
    let targets = [
        "promoted?q=ash",
        "promoted?q=oak",
        "keyed?q=ash",
        "failing?q=ash",
        "cart/remove?q=ash",
        "tags/ash?q=ash",
        "tags/oak?q=oak",
    ];
    let all = polls.chain(targets.map(str::to_owned));
    user.write("a.har", har(all.map(|it| get(&server, &format!("/api/{it}")))));
    user.call("learn shop --har a.har").data();
    assert_eq!(user.call("shop promoted elm").data(), rows("elm", 0..2));
    assert_eq!(
        user.call("shop keyed elm --limit 1").data(),
        json!([{ "key": "n1", "name": "elm", "size": 1 }])
    );
    user.call("shop failing fail").fails("api_error", 1, "shard down");
    user.call("shop tags elm").data();
    assert_eq!(server.targets().last().unwrap(), "/api/tags/elm?q=elm");
    let text = user.read(".helve/adapters/shop/remove.yaml").unwrap();
    assert!(text.contains("operation_effect: unknown_write") && !text.contains("retry"), "{text}");
}

#[test]
fn a_credential_is_known_by_its_looks() {
    let (user, server) = (User::alone(), Server::start(service));
    let page = format!(
        "<body data-user='{KEY}6'><!-- {KEY}7 --><nav><table class=m><tr><th>A<th>B<tr><td>1<td>2<tr><td>3<td>4</table></nav>
        <p>Your key: {KEY}8<form><table id=result_list><thead><tr><th><input><th>Name<th>Size</thead>
        <tr><td><input><th>Ash<td>3</table></form>"
    );
    let mut admin = get(&server, "/admin");
    admin["response"]["content"] = json!({ "mimeType": "text/html", "text": page });
    let headers =
        [("X-Client-Ticket", &*format!("{KEY}1")), ("X-Build", "4f2a9c41d7e84f2a9c41d7e8")];
    user.write(
        "a.har",
        har([
            answered(service, &server, "/api/ticketed?q=a", &headers, None),
            get(&server, &format!("/api/java;jsessionid={KEY}2?q=a")),
            get(&server, &format!("/feed/{KEY}3/posts?q=a")),
            get(&server, &format!("/api/nested?q=a&ctx=%7B%22accessToken%22:%22{KEY}4%22%7D")),
            get(&server, "/api/nonce?q=a&_wpnonce=5d8c7b6a5f"),
            get(&server, "/api/shared"),
            admin,
        ]),
    );
    let said = user.call("learn shop --har a.har").text().to_owned()
        + user.shell("cat .helve/adapters/shop/*").text();
    assert!(
        !said.contains(KEY) && !said.contains("5d8c7b6a5f") && said.contains("4f2a9c41d7e8"),
        "{said}"
    );
    assert_eq!(user.call("test shop").data()["passed"], 7);
    assert_eq!(
        user.call("shop admin --replay .helve/adapters/shop/admin.har").data(),
        json!([{ "name": "Ash", "size": "3" }])
    );
}
