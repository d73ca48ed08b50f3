//! What a reply with status 200 comes to.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::server::{Reply, Server};
use crate::user::{READ, Ran, User};

pub(crate) const STEPS: &str = "  - select: results # Ranked.\n  - map:\n      title: ${{ item.title }}\n      url: ${{ item.html_url }}\n";

pub(crate) fn good() -> Value {
    json!({ "total": 2, "results": [
        { "id": 101, "title": "Ash handle", "html_url": "/p/1" },
        { "id": 102, "title": "Hickory handle", "html_url": "/p/2" },
    ] })
}

pub(crate) fn good_rows() -> Value {
    json!([{ "title": "Ash handle", "url": "/p/1" }, { "title": "Hickory handle", "url": "/p/2" }])
}

/// `good`, with each text in it replaced.
pub(crate) fn changed(pairs: &[(&str, &str)]) -> String {
    pairs.iter().fold(good().to_string(), |text, (old, new)| text.replace(old, new))
}

/// A user whose `t op` reads a service that can be made to say anything.
pub(crate) struct Site {
    pub(crate) user: User,
    pub(crate) server: Server,
    body: Arc<Mutex<String>>,
}

impl Site {
    /// `URL` in the adapter stands for the service.
    pub(crate) fn of(adapter: &str) -> Self {
        let body = Arc::new(Mutex::new(good().to_string()));
        let shared = Arc::clone(&body);
        let server = Server::start(move |_| Reply::new(200, shared.lock().unwrap().clone()));
        Self { user: User::with(&adapter.replace("URL", &server.url)), server, body }
    }

    pub(crate) fn new(head: &str, steps: &str) -> Self {
        Self::of(&format!("{head}pipeline:\n  - fetch: {{ url: URL }}\n{steps}"))
    }

    /// One whose `t op` has worked once.
    pub(crate) fn known(steps: &str) -> Self {
        let site = Self::new(READ, steps);
        site.user.call("t op").data();
        site
    }

    pub(crate) fn says(&self, body: impl ToString) -> &User {
        *self.body.lock().unwrap() = body.to_string();
        &self.user
    }

    pub(crate) fn op(&self, body: impl ToString) -> Ran {
        self.says(body).call("t op")
    }

    pub(crate) fn text(&self) -> String {
        self.user.read(".helve/adapters/t/op.yaml").unwrap()
    }
}

pub(crate) fn warnings(ran: &Ran) -> Vec<String> {
    serde_json::from_value(ran.json()["meta"]["warnings"].take()).unwrap_or_default()
}

#[test]
fn a_key_that_is_read_without_being_named_is_missed_too() {
    let site = Site::known(
        "  - select: results\n  - map:\n      all: ${{ Object.values(item).join() }}\n",
    );
    let nested = changed(&[
        ("\"id\":101", "\"more\":{\"id\":101}"),
        ("\"id\":102", "\"more\":{\"id\":102}"),
    ]);
    assert!(warnings(&site.op(nested))[0].contains("`results[].more.id`"));
    site.user.call("repair t op --apply").fails("selector_miss", 1, "no edit was found");
}

#[test]
fn four_replies_with_status_200_are_told_apart_in_both_dialects() {
    for (head, line) in [(READ, 7), ("", 5)] {
        let site = Site::new(head, STEPS);
        let error = site.op(changed(&[("title", "a"), ("html_url", "b")])).fails(
            "selector_miss",
            1,
            "no row has `title` or `html_url`",
        );
        assert_eq!(
            (&error["adapter_path"], &error["line"], &error["step"]),
            (&json!(site.user.path(".helve/adapters/t/op.yaml")), &json!(line), &json!(2))
        );
        assert_eq!(
            error["details"],
            json!({ "expected": ["title", "html_url"], "present": ["id", "a", "b"], "next": "helve repair t op --propose" })
        );
        assert_eq!(site.op(good()).data(), good_rows());
        assert_eq!(site.op(json!({ "results": [] })).data(), json!([]));
        site.op("<title>Sign in</title><form><input type=password></form>").fails(
            "auth_required",
            77,
            "sign-in page",
        );
        site.op("<h1>Just a moment</h1><script src=/cdn-cgi/challenge-platform/x></script>").fails(
            "challenge_required",
            77,
            "bot check",
        );
        site.op(json!({ "ok": false, "error": "no_such_shelf" })).fails(
            "api_error",
            1,
            "no_such_shelf",
        );
        site.op(json!({ "results": [], "error": "Please log in" })).fails(
            "auth_required",
            77,
            "log in",
        );
        site.op(json!({ "error": "Login required" })).fails("auth_required", 77, "Login required");
    }
}

#[test]
fn a_field_that_no_row_has_is_a_warning_and_a_null_is_not() {
    for head in [READ, ""] {
        let site = Site::new(head, &format!("{STEPS}      note: ${{{{ item?.note }}}}\n"));
        let told = warnings(&site.op(changed(&[("html_url", "zz")])));
        assert!(
            told.len() == 1
                && told[0].contains(
                    "no row has `html_url`; the keys there are id, title, zz. Run: helve repair"
                ),
            "{told:?}"
        );
        for harmless in [
            json!({ "results": [{ "title": null, "html_url": null }] }),
            json!({ "new": 1, "results": [{ "html_url": "/a" }, { "x": 1, "title": "b" }] }),
        ] {
            assert_eq!(warnings(&site.op(harmless)), [""; 0]);
        }
    }
}

#[test]
fn the_last_good_shape_finds_what_an_adapter_would_shrug_off() {
    let site = Site::known(
        "  - map: { rows: '${{ (item.results ?? []).map(one => ({ n: one.title ?? null })) }}' }\n  - select: 0.rows\n",
    );
    assert_eq!(site.op(json!({ "total": 0 })).data(), json!([]));
    site.user.write(".helve/shapes/t/op.json", "damaged");
    site.op(good()).data();
    site.op(changed(&[("results", "found")])).fails("selector_miss", 1, "`results` is now `found`");
    for _ in 0..2 {
        assert!(
            warnings(&site.op(changed(&[("title", "Title")])))[0]
                .contains("`results[].title` is now `results[].Title`")
        );
    }
    assert_eq!(warnings(&site.op(changed(&[("html_url", "htmlUrl")]))), [""; 0]);
}

#[test]
fn the_shape_holds_no_value_and_is_written_only_when_it_learns() {
    let site = Site::known(STEPS);
    let stored = || site.user.read(".helve/shapes/t/op.json").unwrap();
    assert!(
        stored().contains(r#""html_url":{"is":["url"]}"#) && !stored().contains("handle"),
        "{}",
        stored()
    );
    let written = || {
        std::fs::metadata(site.user.path(".helve/shapes/t/op.json")).unwrap().modified().unwrap()
    };
    let first = written();
    site.op(changed(&[("Ash", "Elm")])).data();
    site.op(json!({})).fails("selector_miss", 1, "results");
    assert_eq!(written(), first);

    let off = Site::new(READ, STEPS);
    off.user
        .shell("HELVE_NO_SHAPES=1 $HELVE t op --har t.har && $HELVE t op --replay t.har")
        .text();
    assert_eq!(off.user.read(".helve/shapes/t/op.json"), None);
}

#[test]
fn a_filter_and_a_nested_list_are_watched_too() {
    let site = Site::new(
        READ,
        "  - filter: item.state === 'open'\n  - map: { tags: '${{ item.tags.map(tag => tag.name) }}' }\n",
    );
    assert!(warnings(&site.op(json!([{ "status": "open" }])))[0].contains("no row has `state`"));
    site.user.write(".helve/shapes/t/op.json", "");
    site.op(json!([{ "state": "open", "tags": [{ "name": "a" }] }])).data();
    assert!(
        warnings(&site.op(json!([{ "state": "open", "tags": ["a"] }])))[0]
            .contains("`[].tags[].name`")
    );
}

#[test]
fn keys_that_are_data_come_and_go_freely() {
    let site = Site::new(
        READ,
        "  - to_entries: {}\n  - map: { coin: '${{ item.key }}', usd: '${{ item.value.usd }}' }\n",
    );
    for coin in ["ash", "elm", "oak"] {
        assert_eq!(warnings(&site.op(json!({ coin: { "usd": 1 } }))), [""; 0]);
    }
}

#[test]
fn a_write_fails_by_its_expect_and_is_sent_once() {
    let site = Site::of(
        "helve: 1\noperation_effect: send_message\npipeline:\n  - fetch: { url: URL, method: POST }\n  - map: { id: '${{ item.id }}', status: '${{ item.status }}' }\nexpect: { each: item.status === 'sent' }",
    );
    site.op(json!({ "id": 1, "status": "sent" })).data();
    site.op(json!({ "status": "failed" })).fails("expectation_failed", 1, "item.status === 'sent'");
    let error = site.op(json!({ "data": { "id": 2, "status": "sent" } })).fails(
        "selector_miss",
        1,
        "is now `data.",
    );
    assert!(
        error["suggestion"]
            .as_str()
            .unwrap()
            .starts_with("The write was sent, so do not repeat it.")
    );
    assert_eq!(site.server.requests().len(), 3);
}

#[test]
fn blank_rows_lead_to_no_further_request() {
    let site = Site::new(
        "",
        "  - select: results\n  - map: { id: '${{ item.key }}' }\n  - fetch: { url: 'URL/${{ item.id }}', method: DELETE }\n",
    );
    site.user.call("t op").fails("selector_miss", 1, "no row has `key`");
    assert_eq!(site.server.targets(), ["/"]);
}

pub(crate) const EXTRACT: &str = "helve: 1\noperation_effect: read\npipeline:\n  - fetch_text: { url: URL }\n  - extract:\n      from: li.result  # One for each hit.\n      fields:\n        title: { selector: a.title }\n        url: { selector: a.title, attribute: href }\n        price:\n          selector: '.price'\n";

pub(crate) fn shop(pairs: &[(&str, &str)]) -> String {
    let row = |(name, price)| {
        format!(
            "<li class=result><h3><a class=title href=/p/{price}>{name}</a></h3><b class=price>{price}.50</b><i class=stock>In stock</i></li>"
        )
    };
    let rows: String = [("Ash handle", 12), ("Hickory handle", 18)].map(row).concat();
    let page = format!(
        "<ul class=menu><li class=entry><a href=/>Home</a><li class=entry><a href=/help>Help</a></ul><ul id=all>{rows}</ul>"
    );
    pairs.iter().fold(page, |page, (old, new)| page.replace(old, new))
}

#[test]
fn a_page_with_no_rows_is_empty_unless_they_are_there_under_another_name() {
    let site = Site::of(EXTRACT);
    assert_eq!(site.op(shop(&[])).column("price"), json!(["12.50", "18.50"]));
    let empty = shop(&[]).split("<ul id").next().unwrap().to_owned()
        + "<p class=none>Nothing found. <a href=/>Try again</a>";
    assert_eq!(site.op(empty).data(), json!([]));
    site.op(shop(&[("=result", "=hit")])).fails("selector_miss", 1, "it may now be `.hit`");
    site.op(shop(&[("=title", "=a"), ("=price", "=b")])).fails(
        "selector_miss",
        1,
        "nothing in a row matches",
    );
    assert!(
        warnings(&site.op(shop(&[("=price", "=cost")])))[0]
            .contains("op.yaml:10: nothing in a row matches `.price`")
    );
    site.op("<div id=root></div>").fails("selector_miss", 1, "li.result");
    assert_eq!(
        site.op(shop(&[("=result", "=popular"), ("<ul id", "<p>No results</p><ul id")])).data(),
        json!([])
    );
    site.op("<h1>Log in</h1><input type=password>").fails("auth_required", 77, "sign-in page");
}
