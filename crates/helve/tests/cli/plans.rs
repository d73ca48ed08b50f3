//! `helve do`: a command that is ready to run, and never a run.

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::user::{READ, User};

fn plan(user: &User, intent: &str) -> Value {
    let mut command = user.command("do --json --");
    crate::user::Ran::from(command.arg(intent).output().unwrap()).data()
}

fn having(args: &str) -> User {
    let user = User::alone();
    let steps = "pipeline: [{ exec: { command: touch, args: [ran] } }]";
    user.adapter(
        "yard/fell",
        format!("{READ}description: Fell trees\nargs: {{ {args} }}\n{steps}"),
    );
    user
}

#[test]
fn the_bundled_operations_get_their_arguments() {
    let user = User::new();
    for (intent, invocation) in [
        ("top 5 hacker news stories", "hackernews top --limit 5"),
        ("show the last three git commits", "git log --limit 3"),
        ("git commits of the last 3 days", "git log"),
        (
            "git log of src/main.rs since 2024-05-01",
            "git log --path src/main.rs --since 2024-05-01",
        ),
        ("git diff --staged", "git diff --staged"),
        (
            "search hacker news for \"rust's async\" sorted by date",
            r"hackernews search 'rust'\''s async' --sort date",
        ),
        ("search wikipedia for ash trees", "wikipedia search 'ash trees'"),
        ("search for dark matter on arxiv, top 3", "arxiv search 'dark matter' --limit 3"),
        ("search wikipedia for an article", "wikipedia search <query>"),
        ("search arxiv for gpt 4 papers", "arxiv search 'gpt 4 papers'"),
        ("wikipedia summary of Alan Turing", "wikipedia summary 'Alan Turing'"),
        ("wikipedia search ash trees", "wikipedia search 'ash trees'"),
        ("在维基百科搜索人工智能", "wikipedia search 人工智能"),
        ("git log for src/", "git log --path src/"),
        ("hacker news item 8863", "hackernews item 8863"),
        (
            "download arxiv paper 1706.03762 to ./papers",
            "arxiv download 1706.03762 --output ./papers",
        ),
        ("hot posts in r/rust", "reddit hot --subreddit rust"),
        (
            "read https://example.com/a?b=1&c=2 as text",
            "extract 'https://example.com/a?b=1&c=2' --as text",
        ),
        ("read the pdf \"my report.pdf\"", "pdf read 'my report.pdf'"),
        ("在维基百科搜索《三体》前5条", "wikipedia search 三体 --limit 5"),
    ] {
        assert_eq!(
            plan(&user, intent)["match"]["invocation"],
            format!("helve {invocation}"),
            "{intent}"
        );
    }
}

#[test]
fn only_what_is_unambiguous_and_valid_is_filled() {
    let files = "input: { required: true }, output: { required: true }";
    let texts = "subject: { required: true }, body: { required: true }";
    let url = "url: { required: true }";
    for (args, intent, filled, missing, unused) in [
        (
            files,
            "fell a.mp4 into b.gif",
            json!({ "input": "a.mp4", "output": "b.gif" }),
            json!([]),
            json!([]),
        ),
        (
            files,
            "fell a.mp4 b.gif",
            json!({}),
            json!(["input", "output"]),
            json!(["a.mp4", "b.gif"]),
        ),
        (texts, "fell 'x'", json!({}), json!(["subject", "body"]), json!(["x"])),
        (
            texts,
            "fell body 'y', subject 'x'",
            json!({ "subject": "x", "body": "y" }),
            json!([]),
            json!([]),
        ),
        (
            url,
            "fell http://a.example or http://b.example",
            json!({}),
            json!(["url"]),
            json!(["http://a.example", "http://b.example"]),
        ),
        (
            "id: { required: true }",
            "fell http://a.example",
            json!({}),
            json!(["id"]),
            json!(["http://a.example"]),
        ),
        (
            "query: { required: true }",
            "fell trees of 2024",
            json!({}),
            json!(["query"]),
            json!(["2024"]),
        ),
        (
            "limit: { type: int, maximum: 9 }",
            "fell the top 50",
            json!({}),
            json!([]),
            json!(["50"]),
        ),
        ("max_chars: { type: int }", "fell the top 5", json!({}), json!([]), json!(["5"])),
        ("force: { type: bool }", "fell, but do not force", json!({}), json!([]), json!([])),
        (
            "to: { format: email }",
            "fell for a@b.example",
            json!({ "to": "a@b.example" }),
            json!([]),
            json!([]),
        ),
    ] {
        let found = plan(&having(args), intent)["match"].take();
        assert_eq!(
            (&found["args"], &found["missing"], &found["unused"]),
            (&filled, &missing, &unused),
            "{intent}"
        );
        assert_eq!(found["ready"], missing == json!([]) && unused == json!([]));
    }
}

#[test]
fn a_value_is_read_in_its_sentence() {
    let id = "id: { type: int, required: true }";
    let limit = "limit: { type: int }";
    let file = "file: { required: true }, force: { type: bool }";
    let languages = "from: { choices: [en, fr] }, to: { choices: [en, fr] }";
    for (args, intent, flags) in [
        (id, "fell tree 17", "--id 17"),
        (id, "fell 3 trees", "--id <int>"),
        (id, "fell the last 3", "--id <int>"),
        (id, "fell trees older than 30 days", "--id <int>"),
        (limit, "fell the top twenty", "--limit 20"),
        (limit, "fell the top twenty five", ""),
        (limit, "fell the first two hundred", ""),
        (limit, "fell trees from the last 2 seasons", ""),
        (limit, "fell trees but keep the last 5", ""),
        (file, "fell all except keep.txt", "--file <str>"),
        (file, "fell a.txt without --force", "--file a.txt"),
        (file, "fell ~bob/a.txt", "--file <str>"),
        (languages, "fell into fr", "--to fr"),
        (languages, "fell from en to fr", "--from en --to fr"),
        (languages, "fell in fr", ""),
        ("state: { choices: [open, closed] }", "fell closed trees", "--state closed"),
        (
            "since: {}, until: {}",
            "fell from 2024-01-01 to 2024-02-01",
            "--since 2024-01-01 --until 2024-02-01",
        ),
        ("to: { required: true }", "fell from me@a.example", "--to <str>"),
        (
            "pattern: { required: true }, dir: {}",
            "fell for 'a.txt' in src/",
            "--pattern a.txt --dir src/",
        ),
        ("text: { required: true }", r#"fell "a \"b\" c""#, r#"--text 'a "b" c'"#),
    ] {
        let found = plan(&having(args), intent)["match"].take();
        assert_eq!(found["invocation"], format!("helve yard fell {flags}").trim_end(), "{intent}");
    }
    let found = plan(&having(file), "fell a.txt --dry-run")["match"].take();
    assert_eq!((&found["unused"], &found["ready"]), (&json!(["--dry-run"]), &json!(false)));
}

#[test]
fn a_write_takes_no_loose_words_or_numbers() {
    let user = User::alone();
    let head =
        "description: Close a ticket\noperation_effect: destructive\npipeline: [{ set: {} }]";
    for (args, intent, missing) in [
        ("id: { type: int, required: true }", "close ticket 17", json!([])),
        ("id: { type: int, required: true }", "close ticket as a duplicate of 17", json!(["id"])),
        ("query: { required: true }", "close ticket for good", json!(["query"])),
    ] {
        user.adapter("desk/close", format!("{head}\nargs: {{ {args} }}"));
        assert_eq!(plan(&user, intent)["match"]["missing"], missing, "{intent}");
    }
}

#[test]
fn it_lists_what_is_missing_and_runs_nothing() {
    let user = having("tree: { required: true, description: Its kind }");
    let planned = plan(&user, "fell that tree");
    assert_eq!(planned["match"]["invocation"], "helve yard fell --tree <str>");
    assert_eq!(planned["candidates"][0]["args_schema"]["required"], json!(["tree"]));
    assert!(user.run("do fell that tree").text().contains("missing: `--tree <str>` Its kind"));

    let planned = plan(&user, "fell the 'oak'");
    assert_eq!(
        planned["delivery_spec_template"]["strategies"][0]["args"],
        json!({ "tree": "oak" })
    );
    assert_eq!((&planned["match"]["ready"], user.read("ran")), (&json!(true), None));
}

#[test]
fn a_path_from_the_home_folder_is_spelled_out() {
    let user = having("file: { required: true }");
    assert_eq!(plan(&user, "fell ~/a.txt")["match"]["args"]["file"], json!(user.path("a.txt")));
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(48))]

    #[test]
    fn a_shell_gives_the_operation_exactly_the_text(
        text in r#"([ -~木é\n\t\u{202e}]|--|--yes|\$\(touch ran\)|'|"){0,12}"#,
        shape in prop::sample::select(&[
            "text: { required: true }",
            "text: { required: true, positional: true }",
            "first: { positional: true, choices: [a] }, text: { required: true, positional: true }",
            "format: { required: true, positional: true }",
            "format: { required: true }",
        ][..]),
    ) {
        let user = having(shape);
        let name = if shape.contains("format") { "format" } else { "text" };
        let found = plan(&user, &format!("yard fell {name}=《{text}》"))["match"].take();
        let line = found["invocation"].as_str().unwrap().replacen("helve", "\"$HELVE\" --dry-run", 1);
        let ran: crate::user::Ran = user.program("sh").args(["-c", &line]).output().unwrap().into();
        prop_assert_eq!(ran.json()["args"].take(), json!({ name: text.replace("\\\"", "\"") }), "{}", line);
        prop_assert_eq!(user.read("ran"), None);
    }
}
