//! `repair` and `eject`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde_json::{Value, json};

use crate::drift::{EXTRACT, STEPS, Site, changed, good, good_rows, shop, warnings};
use crate::server::{Reply, Server};
use crate::user::{READ, User};

/// The lines that a proposal adds.
#[track_caller]
fn added(user: &User, flags: &str) -> Vec<String> {
    let data = user.call(&format!("repair t op {flags}")).data();
    let lines = data["diff"].as_str().unwrap().lines().filter(|line| !line.starts_with("+++"));
    lines.filter_map(|line| line.strip_prefix('+')).map(|line| line.trim().to_owned()).collect()
}

#[test]
fn verification_looks_at_the_rows_and_edits_nothing() {
    let site = Site::new(
        "quarantine: true\nquarantineReason: moved on 2026-03-04\nargs: { q: { required: true, positional: true } }\n",
        STEPS,
    );
    let (user, before) = (&site.user, site.text());
    user.call("repair t op").fails("invalid_input", 2, "needs the arguments");
    user.call("repair t op --timeout 301 -- a").fails("invalid_input", 2, "1 to 300");
    assert_eq!(user.call("repair t op --dry-run -- a").data()["mode"], "verification-plan");
    assert_eq!(site.server.requests().len(), 0);
    let envelope = user.call(r#"repair t op --target-args '["a b"]'"#).json();
    assert_eq!(
        (&envelope["command"], &envelope["data"]["verified"]),
        (&json!("repair.verify"), &json!(true))
    );
    assert_eq!(
        envelope["data"]["oracle"],
        json!({ "command": "helve t op 'a b'", "exit_code": 0, "envelope_ok": true })
    );
    assert_eq!(envelope["data"]["evidence"]["sample"], good_rows());
    let error = site.says(changed(&[("title", "Title")])).call("repair t op -- a").fails(
        "selector_miss",
        1,
        "not verified",
    );
    assert_eq!(error["suggestion"], r#"Run: helve repair t op --propose --args '{"q":"a"}'"#);
    site.says("<input type=password>").call("repair t op -- a").fails(
        "auth_required",
        77,
        "sign-in",
    );
    assert_eq!(site.text(), before);
    let listed = &user.call("repair --quarantined").data()["adapters"][0];
    assert_eq!(
        (&listed["quarantined_since"], &listed["next_action"]),
        (&json!("2026-03-04"), &json!("helve repair t op"))
    );
}

#[test]
fn a_repair_that_runs_out_of_rounds_says_so() {
    // Each break hides the next, since a reply names the request after it.
    let onward = "  - select: nextPage\n  - fetch: { url: 'URL/${{ data.page }}' }\n";
    for breaks in [7, 8] {
        let site = Site::new(READ, &onward.repeat(breaks));
        site.op(json!({ "nextPage": { "page": 1 } })).data();
        let ran = site.says(json!({ "next_page": { "page": 1 } })).call("repair t op --propose");
        match breaks {
            7 => assert_eq!(ran.data()["diff"].as_str().unwrap().matches("next_page").count(), 7),
            _ => drop(ran.fails("selector_miss", 1, "its limit of 8 rounds")),
        }
    }
}

#[test]
fn each_kind_of_change_is_repaired_with_one_request_and_reverted() {
    let cases: [(String, &[&str]); 7] = [
        (json!({ "page": good() }).to_string(), &["- select: page.results # Ranked."]),
        (good()["results"].to_string(), &["- select: \"\" # Ranked."]),
        (changed(&[("results", "matches")]), &["- select: matches # Ranked."]),
        (changed(&[("html_url", "html-url")]), &["url: ${{ item['html-url'] }}"]),
        (
            changed(&[("title", "headline"), ("html_url", "link")]),
            &["title: ${{ item.headline }}", "url: ${{ item.link }}"],
        ),
        (
            changed(&[("\"title\":", "\"text\":{\"title\":"), ("handle\"", "handle\"}")]),
            &["title: ${{ item.text.title }}"],
        ),
        (
            changed(&[("{\"id\"", "{\"node\":{\"id\""), ("\"}", "\"}}")]),
            &["title: ${{ item.node.title }}", "url: ${{ item.node.html_url }}"],
        ),
    ];
    for (body, lines) in cases {
        let site = Site::known(STEPS);
        let (user, before) = (site.says(&body), site.text());
        assert_eq!(added(user, "--propose"), lines, "{body}");
        assert_eq!((site.text(), site.server.requests().len()), (before.clone(), 2));
        assert_eq!(added(user, "--apply"), lines);
        let ran = user.call("t op");
        assert_eq!((ran.data(), warnings(&ran)), (good_rows(), vec![]));
        assert_eq!(user.call("repair t op --propose").data()["drifted"], false);
        user.call("repair t op --revert").data();
        assert_eq!(
            (site.text(), added(user, "--propose")),
            (before, lines.iter().map(|it| it.to_string()).collect())
        );
        user.call("repair t op --revert").fails("invalid_input", 2, "no repair");
    }
}

#[test]
fn only_the_places_that_read_what_moved_are_edited() {
    let steps = "  - map:\n      name: ${{ item.nick ?? item.name }}\n      team: ${{ item.team?.name }}\n      tags: ${{ item.tags.map(tag => tag.name) }}\n  - sort: { by: name }\n";
    let site = Site::new(READ, steps);
    site.op(json!([{ "nick": "a", "name": "b", "team": null, "tags": [{ "name": "c" }] }])).data();
    let user =
        site.says(json!([{ "nick": "a", "Name": "b", "team": null, "tags": [{ "name": "c" }] }]));
    assert_eq!(added(user, "--propose"), ["name: ${{ item.nick ?? item.Name }}"]);
    let user = site
        .says(json!([{ "nick": "a", "name": "b", "team": null, "tags": [{ "tagName": "c" }] }]));
    assert_eq!(added(user, "--propose"), ["tags: ${{ item.tags.map(tag => tag.tagName) }}"]);
}

#[test]
fn an_adapter_that_never_worked_is_repaired_from_its_own_paths() {
    let site = Site::new("", STEPS);
    let user =
        site.says(json!({ "data": changed(&[("html_url", "htmlUrl")]).parse::<Value>().unwrap() }));
    assert_eq!(
        added(user, "--apply"),
        ["- select: data.results # Ranked.", "url: ${{ item.htmlUrl }}"]
    );
    assert_eq!(user.call("t op").data(), good_rows());
}

#[test]
fn of_two_candidates_neither_is_applied_until_one_is_chosen() {
    let site = Site::known(STEPS);
    let (user, before) =
        (site.says(changed(&[("\"title\"", "\"badge\":\"New\",\"heading\"")])), site.text());
    for flag in ["--propose", "--apply"] {
        let error = user.call(&format!("repair t op {flag}")).fails(
            "selector_miss",
            1,
            "no repair is sure",
        );
        assert_eq!(
            error["details"]["unresolved"][0]["candidates"],
            json!(["results[].heading", "results[].badge"])
        );
    }
    user.call("repair t op --apply --choose title=heading").fails("invalid_input", 2, "--choose");
    assert_eq!(site.text(), before);
    assert_eq!(
        added(user, "--apply --choose 'results[].title=results[].heading'"),
        ["title: ${{ item.heading }}"]
    );
}

#[test]
fn the_values_of_a_run_tell_an_heir_from_a_newcomer() {
    let site = Site::new(READ, STEPS);
    site.user.call("t op --record").data();
    let user = site.says(changed(&[("\"title\"", "\"name\":\"Sponsored\",\"zz\"")]));
    assert_eq!(added(user, "--propose"), ["title: ${{ item.zz }}"]);
    let user = site.says(changed(&[("results", "hits"), ("title", "name"), ("handle", "advert")]));
    user.call("repair t op --apply").fails("selector_miss", 1, "no longer has `results[].title`");
    assert_eq!(added(user, "--apply --partial"), ["- select: hits # Ranked."]);
}

#[test]
fn a_repair_follows_a_call_past_where_it_broke() {
    let has_changed = Arc::new(AtomicBool::new(false));
    let flag = Arc::clone(&has_changed);
    let server = Server::start(move |request| {
        let body = match (request.path(), request.query("after")) {
            ("/list", None) => json!({ "rows": [{ "item_id": 11 }], "next_page": "b" }),
            ("/list", Some(_)) => json!({ "rows": [{ "item_id": 12 }], "next_page": null }),
            (path, _) => json!({ "full_name": format!("Item {path}") }),
        };
        let text = body.to_string();
        Reply::new(
            200,
            if flag.load(Relaxed) {
                text.replace("_i", "I").replace("_p", "P").replace("_n", "N")
            } else {
                text
            },
        )
    });
    let url = &server.url;
    let user = User::with(&format!(
        "{READ}pipeline:\n  - fetch:\n      url: {url}/list\n      paginate: {{ by: cursor, rows: rows, next: next_page, param: after }}\n  - fetch: {{ url: '{url}/${{{{ item.item_id }}}}' }}\n  - map: {{ name: '${{{{ item.full_name }}}}' }}"
    ));
    let rows = user.call("t op").data();
    has_changed.store(true, Relaxed);
    assert_eq!(user.call("repair t op --apply").data()["changes"].as_array().unwrap().len(), 3);
    assert_eq!(user.call("t op").data(), rows);
}

#[test]
fn a_write_is_repaired_from_its_recording_and_never_sent_again() {
    let site = Site::of(
        "helve: 1\noperation_effect: send_message\nargs: { to: {} }\npipeline:\n  - fetch: { url: URL, method: POST, body: { to: '${{ args.to }}' } }\n  - map: { id: '${{ item.message_id }}' }",
    );
    site.op(json!({ "message_id": 71 })).data();
    let user = site.says(json!({ "messageId": 72 }));
    for flags in ["", "--propose", "--apply --yes"] {
        user.call(&format!("repair t op {flags}")).fails(
            "invalid_input",
            2,
            "never repeats a write",
        );
    }
    let failed: Value = user.call("t op --to ada --record").stderr.parse().unwrap();
    assert!(warnings(&user.call("repair t op --propose"))[0].contains("latest run"));
    let run = format!("--run {}", failed["meta"]["run_id"].as_str().unwrap());
    assert_eq!(added(user, &format!("--apply {run}")), ["- map: { id: '${{ item.messageId }}' }"]);
    assert_eq!(
        user.call(&format!("repair t op {run}")).data()["evidence"]["sample"],
        json!([{ "id": 72 }])
    );
    assert_eq!(site.server.requests().len(), 2);
}

#[test]
fn changed_selectors_are_repaired_and_the_fixture_follows() {
    let site = Site::of(EXTRACT);
    let rows = site.says(shop(&[])).call("t op --har .helve/adapters/t/op.har").data();
    let user =
        site.says(shop(&[("=result", "=card"), ("=title", "=css-1x2"), ("=price", "=amount")]));
    assert_eq!(
        added(user, "--apply"),
        [
            "from: .card  # One for each hit.",
            "title: { selector: .css-1x2 }",
            "url: { selector: .css-1x2, attribute: href }",
            "selector: \".amount\""
        ]
    );
    assert_eq!(
        (user.call("t op").data(), &user.call("test t").data()["passed"]),
        (rows, &json!(1))
    );
    let twice = shop(&[
        ("=result", "=card"),
        ("=title", "=css-1x2"),
        ("<b class=price>", "<b class=was>9.00</b><b class=now>"),
    ]);
    assert_eq!(added(site.says(twice), "--propose"), ["selector: \".now\""]);
}

#[test]
fn a_redesign_a_new_id_and_a_new_column_are_repaired() {
    let redesign = [
        ("li class=result", "div class=card"),
        ("</li", "</div"),
        ("=title", "=card__title"),
        ("h3", "header"),
        ("b class=price", "p class=card__price"),
        ("</b", "</p"),
    ];
    let site = Site::of(EXTRACT);
    let rows = site.op(shop(&[])).data();
    site.says(shop(&redesign)).call("repair t op --apply").data();
    assert_eq!(site.user.call("t op").data(), rows);

    let site = Site::of(&format!(
        "{READ}pipeline:\n  - fetch_text: {{ url: URL }}\n  - extract:\n      from: 'table#all tbody tr'\n      fields:\n        wood: {{ selector: 'td:nth-child(2)' }}"
    ));
    let table = |id, (head, cell)| {
        format!(
            "<table id={id}><thead><tr><th>Tool{head}<th>Wood<tbody><tr><td>Axe{cell}<td>Ash<tr><td>Maul{cell}<td>Elm</table>"
        )
    };
    let rows = site.op(table("all", ("", ""))).data();
    assert!(
        warnings(&site.op(table("all", ("<th>Maker", "<td>Acme"))))[0].contains("another column")
    );
    let user = site.says(table("tools", ("<th>Maker", "<td>Acme")));
    assert_eq!(
        added(user, "--apply"),
        ["from: \"table#tools tbody tr\"", "wood: { selector: \"td:nth-child(3)\" }"]
    );
    assert_eq!(user.call("t op").data(), rows);
}

#[test]
fn a_file_keeps_its_form_and_an_edit_is_never_lost() {
    let site = Site::known(STEPS);
    let saved = format!("\u{feff}# Für später\r\n{}", site.text().replace('\n', "\r\n"));
    site.user.adapter("t/op", &saved);
    let user = site.says(changed(&[("results", "hits")]));
    user.call("repair t op --apply --dry-run").data();
    assert_eq!(site.text(), saved);
    user.call("repair t op --apply").data();
    assert_eq!(site.text(), saved.replace("results", "hits"));
    user.adapter("t/op", site.text() + "# Mine\r\n");
    user.call("repair t op --revert").fails("invalid_input", 2, "has been edited");
    assert!(site.text().ends_with("# Mine\r\n"));
}

#[test]
fn a_bundled_adapter_is_repaired_or_ejected_as_an_override() {
    let (user, original) = (User::new(), include_str!("../../../../adapters/github/issues.yaml"));
    user.write(
        "today.har",
        include_str!("../../../../adapters/github/issues.har").replace("html_url", "web"),
    );
    let call = "github issues cli/cli --replay today.har";
    let error = user.call(call).fails("selector_miss", 1, "`[].html_url` is now `[].web`");
    assert!(error["suggestion"].as_str().unwrap().contains("helve eject github issues"));
    user.call("repair github issues --apply --replay today.har").data();
    let own = || user.read(".helve/adapters/github/issues.yaml");
    assert_eq!(own().unwrap(), original.replace("item.html_url", "item.web"));
    assert_eq!(user.call(call).column("url")[1], "https://github.com/cli/cli/issues/9");
    assert_eq!(user.call("test github issues").data()["passed"], 1);
    user.call("eject github issues").fails("invalid_input", 2, "exists already");
    user.call("repair github issues --revert").data();
    assert_eq!(own(), None);
    user.call("eject github issues").data();
    assert_eq!(own().unwrap(), original);
    user.call("eject browser click").fails("invalid_input", 2, "no adapter file");
}

#[test]
fn a_copy_keeps_what_it_inherited_and_gains_no_variable_unasked() {
    let site = Site::new(READ, STEPS);
    let steps =
        format!("pipeline:\n  - fetch: {{ url: '${{{{ base }}}}/${{{{ env.PART }}}}' }}\n{STEPS}");
    let user = site.says(json!({ "data": good() }));
    user.write("pack/p/op.yaml", steps);
    user.write("pack/p/_site.json", json!({ "base": site.server.url }).to_string());
    user.call("add dir pack").data();
    user.call("repair p op --apply").fails("invalid_input", 2, "every environment variable");
    assert!(warnings(&user.call("eject p op"))[0].contains("every environment variable"));
    user.call("repair p op --apply").data();
    assert_eq!(user.call("p op").data(), good_rows());
}
