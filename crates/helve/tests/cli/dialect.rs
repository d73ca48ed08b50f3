//! What `helve: 1` changes, and that files without it are left as they were.

use serde_json::json;

use crate::server::{Reply, Server};
use crate::user::{READ, Ran, User};

/// Runs `steps` on a reply of `body`, under the file's `head`.
fn run(head: &str, body: &'static str, steps: &str) -> Ran {
    let server = Server::start(move |_| Reply::new(200, body));
    User::with(&format!("{head}pipeline:\n  - fetch: {{ url: '{}' }}\n{steps}", server.url))
        .call("t op")
}

#[test]
fn one_hole_keeps_its_type_and_every_digit() {
    let body = r#"[{"id": 18446744073709551615, "ok": true, "l": [1]}, {"id": 9007199254740993}, {"id": 9007199254740992}]"#;
    let steps = "  - sort: { by: id }
  - map:
      id: ${{ item?.['id'] }}
      url: /i/${{ item.id }}
      more: { ok: '${{ item.ok }}', l: '${{ item.l }}', n: 5 }
      next: ${{ index + 1 }}";
    assert_eq!(
        run(READ, body, steps).data(),
        json!([
            { "id": 9007199254740992_u64, "url": "/i/9007199254740992", "more": { "n": 5 }, "next": 1 },
            { "id": 9007199254740993_u64, "url": "/i/9007199254740993", "more": { "n": 5 }, "next": 2 },
            { "id": u64::MAX, "url": "/i/18446744073709551615", "more": { "ok": true, "l": [1], "n": 5 }, "next": 3 },
        ])
    );
    assert_eq!(
        run("", body, steps).data()[2],
        json!({ "id": "18446744073709552000", "url": "/i/18446744073709552000", "more": "[object Object]", "next": "3" })
    );
}

#[test]
fn a_throw_is_an_error_only_with_helve_1() {
    let steps = "  - map:\n      name: ${{ item.owner.name.trim() }}";
    let error = run(READ, r#"[{"owner":null}]"#, steps).fails(
        "expression_error",
        1,
        "in `item.owner.name.trim()` on row 0",
    );
    assert_eq!(
        (&error["step"], &error["line"], &error["column"]),
        (&json!(1), &json!(6), &json!(13))
    );
    assert_eq!(run("", r#"[{"owner":null}]"#, steps).data(), json!([{ "name": "" }]));
}

#[test]
fn mistakes_in_the_file_are_errors_only_with_helve_1() {
    for (steps, words) in [
        ("  - sort: { by: n, oder: desc }", "unknown key `oder`; did you mean `order`?"),
        ("  - limit: 5\ncolums: [n]", "did you mean `columns`?"),
        ("  - limit: ${{ args.size }}", "`size` is not a declared argument"),
        ("  - set: { a: '${{ itme.n }}' }", "did you mean `item`?"),
        ("  - sort: { by: n, order: up }", "`up` is not one of asc, desc"),
        ("  - limit: 5\n    retry: 1", "only GET, HEAD and OPTIONS fetches are retried"),
        ("  - set: { a: '${{ item.n' }", "never closed"),
        ("  - filter: ${{ item.n }} > 0", "a condition is one expression"),
    ] {
        run(READ, r#"[{"n": 1}]"#, steps).fails("config_error", 78, words);
        assert_eq!(run("", r#"[{"n": 1}]"#, steps).data(), json!([{ "n": 1 }]), "{steps}");
    }
    run("helve: 1\n", "[]", "").fails("config_error", 78, "`operation_effect` is missing");
    run("helve: 2\n", "[]", "").fails("config_error", 78, "not a format that this version reads");
}

#[test]
fn absent_values_are_left_out_of_requests_and_lists_are_spread() {
    let server = Server::json(json!([]));
    let user = User::with(&format!(
        "{READ}args: {{ tags: {{ type: 'str[]' }}, page: {{ type: int }} }}
pipeline:
  - fetch:
      url: {}
      params: {{ tag: '${{{{ args.tags }}}}', page: '${{{{ args.page }}}}', empty: '' }}
      headers: {{ X-Page: '${{{{ args.page }}}}' }}",
        server.url
    ));
    user.call("t op --tags 'a b,c&d'").data();
    assert_eq!(server.targets(), ["/?tag=a+b&tag=c%26d&empty="]);
    assert_eq!(server.requests()[0].header("x-page"), None);
}

#[test]
fn expect_decides_what_success_is() {
    let body = r#"[{"id": 0, "status": "done"}, {"id": 1, "status": "failed", "why": ""}]"#;
    let expecting = |checks: &str| run(READ, body, &format!("expect: {{ {checks} }}"));
    assert_eq!(expecting("min_rows: 2, required: [id], check: data.length < 3").data()[1]["id"], 1);
    expecting("min_rows: 3").fails("selector_miss", 1, "at least 3 row(s), got 2");
    expecting("required: [why]").fails("selector_miss", 1, "row 0 has no `why`");
    expecting("each: item.status === 'done'").fails("expectation_failed", 1, "row 1 fails");
    expecting("each: item.id < 1, message: 'it ${{ item.status }}'").fails(
        "expectation_failed",
        1,
        "it failed",
    );
}

#[test]
fn a_miss_says_what_was_there() {
    run(READ, r#"{"data": {"posts": [], "next": 1}}"#, "  - select: data.items").fails(
        "selector_miss",
        1,
        "nothing is at `data.items`: `data` has the keys posts, next",
    );
}

#[test]
fn two_numbers_sort_as_numbers_and_any_other_pair_as_words() {
    let body = r#"[{"k": "Cedar"}, {"k": "10"}, {"k": "beech"}, {"k": 9}, {"k": "Álder"}, {}]"#;
    let sorted = run("", body, "  - sort: { by: k }\n  - map: { k: '${{ item.k }}' }").data();
    let keys: Vec<_> =
        sorted.as_array().unwrap().iter().map(|row| row["k"].as_str().unwrap()).collect();
    assert_eq!(keys, ["", "9", "10", "Álder", "beech", "Cedar"]);
    let versions = run(
        READ,
        r#"[{"k": "1.9.1"}, {"k": "2.0"}, {"k": "2.0.1"}]"#,
        "  - sort: { by: k, order: desc }",
    );
    assert_eq!(versions.data(), json!([{ "k": "2.0.1" }, { "k": "2.0" }, { "k": "1.9.1" }]));
}

#[test]
fn values_are_written_as_javascript_writes_them() {
    let body = r#"{"n": [1e20, 0.000005, 2.0], "s": "a\ufeff <b>c</b>\ufeff"}"#;
    let steps = "  - map: { n: '${{ item.n | json }}', s: '${{ item.s | strip_html }}', k: 1_000 }";
    assert_eq!(
        run("", body, steps).data(),
        json!([{ "n": "[100000000000000000000,0.000005,2]", "s": "a c", "k": "1_000" }])
    );
}

#[test]
fn a_body_is_what_its_content_type_says() {
    let server = Server::json(json!([]));
    let form = "application/x-www-form-urlencoded";
    for (head, label, body) in
        [(READ, form, "a=x+%26&b=1&b=2"), ("", "application/json", r#"{"a":"x &","b":[1,2]}"#)]
    {
        let options = format!(
            "method: POST, headers: {{ Content-Type: {form} }}, body: {{ a: x &, b: [1, 2] }}"
        );
        User::with(&format!(
            "{head}pipeline: [{{ fetch: {{ url: '{}', {options} }} }}]",
            server.url
        ))
        .call("t op")
        .data();
        let request = server.requests().pop().unwrap();
        assert_eq!((request.header("content-type"), request.body.as_str()), (Some(label), body));
    }
}

#[test]
fn a_check_can_name_its_error() {
    run(READ, "[]", "  - assert: { condition: data.length, code: not_found, message: gone }")
        .fails("not_found", 66, "gone");
    run(READ, "[]", "expect: { check: data.length, code: permission_denied }").fails(
        "config_error",
        78,
        "not one of",
    );
}

#[test]
fn a_page_that_is_no_feed_is_not_an_empty_feed() {
    let parsing = |body: &'static str| {
        let url = Server::start(move |_| Reply::new(200, body)).url;
        User::with(&format!(
            "{READ}pipeline: [{{ fetch_text: {{ url: '{url}' }} }}, {{ parse_rss: {{}} }}]"
        ))
        .call("t op")
    };
    assert_eq!(parsing("<rss><channel></channel></rss>").data(), json!([]));
    parsing("<html>Sign in</html>").fails("selector_miss", 1, "not an RSS or Atom feed");
}

#[test]
fn code_that_cannot_run_stops_a_write_before_it_is_sent() {
    let server = Server::json(json!([{}]));
    let steps =
        format!("  - fetch: {{ url: '{}', method: POST }}\n  - filter: item.a +", server.url);
    let user = User::with(&format!("helve: 1\noperation_effect: send_message\npipeline:\n{steps}"));
    user.call("t op").fails("expression_error", 1, "`item.a +` is not JavaScript");
    assert!(server.requests().is_empty());
}

#[test]
fn one_urls_download_is_never_taken_for_anothers() {
    let server = Server::start(|request| Reply::new(200, request.target.clone()));
    let step = format!("download: {{ url: '{}/get?id=${{{{ args.id }}}}' }}", server.url);
    let user = User::with(&format!(
        "helve: 1\noperation_effect: download_file\nargs: {{ id: {{}} }}\npipeline: [{{ {step} }}]"
    ));
    let saved = ["1", "2", "1"]
        .map(|id| user.call(&format!("t op --id {id}")).data()[0]["_download"]["status"].take());
    assert_eq!(saved, ["success", "success", "skipped"]);
}
