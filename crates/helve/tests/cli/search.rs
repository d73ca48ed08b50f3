//! `helve search`: what it finds, how it marks it, and how little it prints.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::user::{READ, User};

const NOTHING: &str = "pipeline: [{ set: {} }]\n";

fn described(user: &User, name: &str, description: &str, rest: &str) {
    let steps = if rest.contains("pipeline") { "" } else { NOTHING };
    user.adapter(name, format!("{READ}description: {description}\n{rest}\n{steps}"));
}

fn first(user: &User, query: &str) -> Value {
    user.call(&format!("search {}", shlex::try_quote(query).unwrap())).data()[0].take()
}

#[test]
fn the_bundled_operations_are_found_by_intent() {
    let user = User::new();
    for (query, command) in [
        ("find the Hacker News frontpage", "hackernews top"),
        ("git.log", "git log"),
        ("hn search", "hackernews search"),
        ("which files have I modified", "git status"),
        ("scholarly articles on black holes", "arxiv search"),
        ("read https://example.com/post", "extract"),
        ("维基百科搜索", "wikipedia search"),
    ] {
        assert_eq!(first(&user, query)["command"], command, "{query}");
    }
}

#[test]
fn each_kind_of_wording_finds_its_operation() {
    let user = User::alone();
    for (name, description) in [
        ("bilibili/hot", "Popular videos"),
        ("bilibili/comments", "Comments on a video"),
        ("youtube/hot", "Popular videos"),
        ("stackoverflow/search", "Search questions"),
        ("kubernetes/pods", "List the pods"),
        ("sky/forecast", "The weather for a city"),
        ("studio/resize", "Change the size of an image"),
        ("shop/listCustomerOrders", "Gives them all"),
        ("ledger/invoices", "查看发票"),
        ("port8080/open", "Gives a handle"),
        ("cafe/menu", "Crème brûlée and other dishes"),
    ] {
        described(&user, name, description, "");
    }
    described(&user, "zq/run", "Runs it", "examples: [water my tomatoes]");
    for (query, command) in [
        ("will it rain tomorrow", "sky forecast"),
        ("make a photograph smaller", "studio resize"),
        ("kubernetse", "kubernetes pods"),
        ("kuberne", "kubernetes pods"),
        ("ubernetes", "kubernetes pods"),
        ("stack overflow", "stackoverflow search"),
        ("weatherforecast", "sky forecast"),
        ("yt trending", "youtube hot"),
        ("b站热门视频", "bilibili hot"),
        ("B站的評論", "bilibili comments"),
        ("发票", "ledger invoices"),
        ("明天天气怎么样", "sky forecast"),
        ("orders of a customer", "shop listCustomerOrders"),
        ("list port8080", "port8080 open"),
        ("creme brulee", "cafe menu"),
        ("the tomato needs watering", "zq run"),
        ("shrink \"weather report.png\"", "studio resize"),
    ] {
        assert_eq!(first(&user, query)["command"], command, "{query}");
    }
}

#[test]
fn filters_narrow_the_results() {
    let user = User::alone();
    described(&user, "a/notes", "List notes", "category: office");
    described(&user, "b/notes", "List notes", "pipeline: [{ exec: { command: no-such-tool } }]");
    user.adapter(
        "c/notes",
        format!("description: Delete notes\noperation_effect: destructive\n{NOTHING}"),
    );
    let found = |flags: &str| user.call(&format!("search notes {flags}"));
    assert_eq!(found("--category Office").column("command"), json!(["a notes"]));
    assert_eq!(found("--effect read").column("command"), json!(["a notes", "b notes"]));
    assert_eq!(found("--effect write").column("command"), json!(["c notes"]));
    assert_eq!(found("--effect send-message,destructive").column("effect"), json!(["destructive"]));
    assert_eq!(found("--available --effect read").column("command"), json!(["a notes"]));
    found("--category news").fails("empty_result", 66, "within the filters");
    found("--effect raed").fails("invalid_input", 2, "did you mean `read`?");
}

#[test]
fn a_filter_finds_each_once_behind_hundreds_that_are_as_good() {
    let user = User::alone();
    for number in 0..600 {
        let category = if (250..262).contains(&number) || number == 599 { "office" } else { "dev" };
        described(
            &user,
            &format!("s{number:03}/notes"),
            "List notes",
            &format!("category: {category}"),
        );
    }
    let found = user.call("search notes --category office --limit 50").column("command");
    let mut found = Vec::from_iter(found.as_array().unwrap().iter().map(|it| it.as_str().unwrap()));
    found.sort_unstable();
    assert_eq!(
        found,
        Vec::from_iter((250..262).chain([599]).map(|number| format!("s{number} notes")))
    );
}

#[test]
fn what_cannot_run_is_marked_and_ranks_lower_until_it_is_fixed() {
    type Fix = fn(User) -> User;
    fn install(user: User) -> User {
        let tool = user.write("bin/no-such-tool", "#!/bin/sh\n");
        std::fs::set_permissions(tool, PermissionsExt::from_mode(0o700)).unwrap();
        let bin = user.path("bin");
        user.env("PATH", bin.to_str().unwrap())
    }
    fn store(user: User, file: &str, text: &str) -> User {
        user.write(&format!(".helve/{file}/qxa.json"), text);
        user
    }
    let oauth = "pipeline: [{ oauth2-token: { token_url: 'https://a.example', client_id_env: ID, client_secret_env: KEY } }]";
    let cases: [(&str, &str, &str, Fix); 7] = [
        (
            "install: brew install it\npipeline: [{ exec: { command: no-such-tool } }]",
            "`no-such-tool`",
            "brew install it",
            install,
        ),
        ("strategy: cookie", "login", "helve auth setup qxa", |user| {
            store(user, "cookies", r#"{"sid": "1"}"#)
        }),
        ("auth: { env: QA_TOKEN }", "token", "QA_TOKEN", |user| user.env("QA_TOKEN", "t")),
        ("auth: {}", "token", "helve auth setup qxa", |user| {
            store(user, "auth", r#"{"token": "t"}"#)
        }),
        ("availability: { environment: [QA_KEY] }", "credential", "Set QA_KEY", |user| {
            user.env("QA_KEY", "k")
        }),
        (oauth, "OAuth client", "ID and KEY", |user| user.env("ID", "i").env("KEY", "k")),
        ("quarantine: true", "quarantined", "Mend", |user| user.env("HELVE_FORCE_QUARANTINE", "1")),
    ];
    for (need, reason, fix, mend) in cases {
        let user = User::alone();
        described(&user, "qxa/convert", "Convert a video", need);
        described(&user, "qxz/convert", "Convert a video", "");
        let rows = user.call("search convert a video").data();
        assert_eq!(
            (&rows[0]["command"], &rows[0]["available"]),
            (&json!("qxz convert"), &json!(true))
        );
        let says = |field: &str, words| rows[1][field].as_str().unwrap().contains(words);
        assert!(
            rows[1]["available"] == false && says("reason", reason) && says("fix", fix),
            "{rows}"
        );
        assert!(user.run("search convert a video").text().contains(fix));
        assert_eq!(user.run("describe qxa convert").json()["fix"], rows[1]["fix"]);

        let mended = mend(user).call("search convert a video");
        assert_eq!(mended.column("available"), json!([true, true]), "{need}");
        assert_eq!(mended.column("command")[0], "qxa convert");
    }
}

#[test]
fn only_a_sure_need_marks_an_operation() {
    let user = User::alone();
    for need in [
        "auth: { optional: true }",
        "env: [MAY_BE_UNSET]",
        "platforms: [linux, macos]",
        "pipeline: [{ if: 'false', then: [{ exec: { command: no-such-tool } }] }]",
    ] {
        described(&user, "t/op", "Convert a video", need);
        assert_eq!(first(&user, "convert")["available"], true, "{need}");
    }
}

#[test]
fn another_system_s_operation_is_marked_and_refused_only_if_declared() {
    let user = User::alone();
    described(&user, "t/op", "Convert a video", "platforms: [windows]");
    assert_eq!(first(&user, "convert")["reason"], "needs windows");
    user.call("t op").fails("service_unavailable", 69, "`t op` needs windows");

    user.adapter(
        "t/op",
        format!("description: Convert\ndetect: test $(uname) = Darwin\n{NOTHING}"),
    );
    assert_eq!(first(&user, "convert")["available"], cfg!(target_os = "macos"));
    user.call("t op").data();
}

#[test]
fn a_site_that_a_command_hides_is_marked() {
    let user = User::alone();
    described(&user, "list/trees", "Count the trees", "");
    assert_eq!(first(&user, "count trees")["fix"], "Rename its site.");
}

#[test]
fn a_poor_match_is_weak_and_none_exits_66() {
    let user = User::new();
    assert_eq!(first(&user, "git commit history")["weak"], false);
    assert_eq!(first(&user, "send a fax")["weak"], true);
    assert!(user.run("search send a fax -n 1").text().contains("[weak;"));
    described(&user, "t/op", "Frobnicate a widget", "");
    assert_eq!(first(&user, "frobnicate")["weak"], false);
    for query in ["qzxv wvkj", "bake sourdough bread"] {
        user.call(&format!("search {query}")).fails("empty_result", 66, query);
    }
}

#[test]
fn odd_queries_get_a_clear_answer() {
    let user = User::new();
    for command in ["search", "do"] {
        let ask = |query: &str| user.call(&format!("{command} {query}"));
        ask("' '").fails("invalid_input", 2, "empty");
        ask("🪓🪵").fails("empty_result", 66, "has no words");
        ask("'^(.*)+$'").fails("empty_result", 66, "has no words");
        // No one word may be a megabyte, but ten may.
        ask(&format!("{} ", "x".repeat(100_000)).repeat(10)).fails(
            "invalid_input",
            2,
            "4096 characters",
        );
        for query in ["git", "\"", "(", "木"] {
            let status =
                ask(&shlex::try_quote(&query.repeat(4096 / query.chars().count())).unwrap()).status;
            assert!(matches!(status, Some(0 | 66)), "{query}");
        }
    }
    assert_eq!(first(&user, r"^git\s+(log)$")["command"], "git log");
}

#[test]
fn the_default_reply_is_small_and_enough_to_make_the_call() {
    let user = User::new();
    let reply = user.run("search search");
    assert!(reply.text().len() < 1500);
    for usage in user.call("search search").column("usage").as_array().unwrap() {
        assert!(reply.text().contains(usage.as_str().unwrap()), "{usage}");
    }

    let flags: String = (0..60).map(|n| format!("option{n}: {{}}, ")).collect();
    let args = format!("args: {{ {flags} id: {{ required: true }} }}\nstrategy: cookie");
    for site in 0..9 {
        described(
            &user,
            &format!("s{site}/carve"),
            &format!("\"Carve\\n\\e{}\"", "木".repeat(900)),
            &args,
        );
    }
    let reply = user.run("search carve");
    let lines: Vec<_> = reply.text().lines().filter(|line| line.contains("`helve s")).collect();
    assert!(reply.text().len() < 1500 && lines.len() > 1 && !reply.text().contains('\x1b'));
    assert!(reply.text().contains(&format!("count: {}\n", lines.len())));
    assert!(lines.iter().all(|line| line.contains("--id <str> [...]`")), "{lines:?}");

    assert_eq!(user.run("search carve -n 9").text().matches("[--option59 <str>]").count(), 9);
    assert_eq!(user.run("search carve -f md").text().matches("- **usage**: ").count(), 8);
}
