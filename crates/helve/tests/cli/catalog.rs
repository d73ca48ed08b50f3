//! Sources, and the commands that list, describe and add to them.

use serde_json::json;

use crate::user::{READ, User, saying};

#[test]
fn an_override_hides_one_command_and_nothing_else() {
    let user = User::new();
    let says = || user.run("git log --pluck line").text().to_owned();
    user.write("pack/git/log.yaml", saying("pack"));
    assert_eq!(user.call("add dir pack").data()["operations"], 1);
    assert_eq!(says(), "pack\n");
    user.write(".unicli/adapters/git/log.yml", saying("unicli"));
    assert_eq!(says(), "unicli\n");
    user.adapter("git/log", saying("own"));
    assert_eq!(says(), "own\n");
    let listed = |user: &User| user.call("list --site git").column("command");
    assert_eq!(listed(&user), listed(&User::new()));
    let found = user.call("search git log").column("description");
    assert!(found[0] == "own" && !found.as_array().unwrap().contains(&json!("pack")), "{found}");

    let home = user.path("elsewhere");
    let moved = user.env("HELVE_HOME", home.to_str().unwrap());
    assert_eq!(moved.run("describe git log").json()["source"], "bundled");
}

#[test]
fn a_broken_adapter_disables_only_itself() {
    let user = User::alone();
    let path = user.adapter("t/bad", "description: x\npipeline:\n  - fetch:\n      url: [1]\n");
    user.adapter("t/worse", "a: 1\nb: [\n");
    user.adapter("t/good", saying("fine"));
    let error = user.call("t bad").fails(
        "config_error",
        78,
        &format!("{}:4:12: expected text", path.display()),
    );
    assert_eq!(
        (&error["adapter_path"], &error["line"], &error["column"]),
        (&json!(path), &json!(4), &json!(12))
    );
    user.call("t worse").fails("config_error", 78, "worse.yaml:2:4: invalid YAML");
    assert_eq!(user.call("t good").data(), json!([{ "line": "fine" }]));
    assert_eq!(user.call("list").column("auth"), json!(["[broken]", "", "[broken]"]));
    assert_eq!(user.call("search t").column("command"), json!(["t good"]));
    let unfound = user.call("search qzxv").fails("empty_result", 66, "");
    assert!(unfound["suggestion"].as_str().unwrap().contains("2 adapter(s) do not load"));
}

#[test]
fn files_work_as_people_save_them() {
    let text = "description: un café très serré\r\npipeline:\r\n  - exec:\r\n      command: cat\r\n      stdin: |\r\n        un café très serré\r\n";
    let latin1: Vec<u8> = text.chars().map(|c| c as u8).collect();
    let utf16: Vec<u8> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [format!("\u{feff}{text}").into_bytes(), latin1, utf16] {
        let user = User::alone();
        user.adapter("t/op", bytes);
        assert_eq!(user.run("t op --pluck line").text(), "un café très serré\n");
    }
}

#[test]
fn a_typo_suggests_the_nearest_name() {
    let user = User::new();
    let error =
        user.call("hakernews tpo").fails("invalid_input", 2, "did you mean `hackernews top`?");
    assert_eq!(error["alternatives"], json!(["hackernews.top"]));
    user.call("git stauts").fails("invalid_input", 2, "did you mean `git status`?");
    user.call("serach x").fails("invalid_input", 2, "did you mean `search`?");
    user.call("search x --limt 1").fails("invalid_input", 2, "did you mean `--limit`?");
    user.call("git").fails("invalid_input", 2, "needs a command");
    user.call("describe gti").fails("invalid_input", 64, "did you mean `git`?");
    user.call("../x y").fails("invalid_input", 2, "unknown site");
}

#[test]
fn bundled_and_built_in_operations_can_be_hidden() {
    assert_eq!(User::alone().call("list").data(), json!([]));
    User::alone().call("git log").fails("invalid_input", 2, "unknown site");
    assert_eq!(User::new().run("describe extract").json()["source"], "builtin");
}

#[test]
fn an_adapter_for_the_desktop_loads_without_a_display_and_says_so() {
    let user = User::with(
        "pipeline: [{ exec: { command: touch, args: [ran] } }, { launch_app: { app: Notes } }]",
    );
    user.call("t op").fails("service_unavailable", 69, "needs a display");
    assert_eq!(
        (user.read("ran"), user.run("describe t op").json()["needs"].take()),
        (None, json!(["desktop"]))
    );
}

#[test]
fn what_init_writes_passes_lint_and_runs() {
    let user = User::alone();
    user.call("init yard find").data();
    let unlisted = user.call("list --type brigde").json();
    assert!(unlisted["meta"]["warnings"][0].as_str().unwrap().contains("--type: "), "{unlisted}");
    assert!(
        user.call("init shed find --out 'my sites'").data()["next"].to_string().contains("add dir")
    );
    assert_eq!(user.call("add dir 'my sites' --dry-run").data()["name"], "my-sites");
    user.write("page.md", "a\n\nb\n");
    let plucked = user.run("extract page.md --pluck content");
    assert!(plucked.stderr.contains("line breaks in `content` became spaces"), "{plucked:?}");
    user.call("init yard say -t bridge").data();
    user.call("init yard say").fails("invalid_input", 2, "exists already");
    user.call("init list x").fails("invalid_input", 2, "cannot be a site");
    user.call("init yard other --dry-run").data();
    assert_eq!(user.run("lint").text(), "2 adapters: 2 passed, 0 failed, 0 warnings\n");
    assert_eq!(user.call("yard say -n").data(), json!([{ "line": "-n" }]));
}

#[test]
fn lint_takes_a_file_a_site_or_a_tree() {
    let user = User::alone();
    let broken = "pipeline:\n  - set: { a: '${{ 1 + }}' }";
    user.write("pack/t/old.yaml", broken);
    let new = user.write("pack/t/new.yaml", format!("{READ}{broken}"));
    user.write("pack/_skipped/x.yaml", "]");
    for path in ["pack", "pack/t"] {
        let ran = user.run(&format!("lint {path}"));
        assert_eq!(ran.status, Some(78));
        assert!(
            ran.stdout.contains(&format!("{}:4:15: error: `1 +` is not JavaScript", new.display())),
            "{ran:?}"
        );
        assert!(ran.stdout.ends_with("2 adapters: 1 passed, 1 failed, 1 warnings\n"), "{ran:?}");
    }
    assert_eq!(user.run("lint pack/t/old.yaml --json").data()["warnings"], 1);
}

#[test]
fn concurrent_additions_are_all_kept() {
    let user = User::alone();
    let adding = (0..8).map(|n| {
        user.write(&format!("p{n}/adapters/s{n}/op.yaml"), saying("x"));
        user.command(&format!("add dir p{n}/adapters")).spawn().unwrap()
    });
    adding
        .collect::<Vec<_>>()
        .into_iter()
        .for_each(|mut child| assert!(child.wait().unwrap().success()));
    user.call("add dir p0/adapters --name first").data();
    assert_eq!(user.call("list").json()["meta"]["count"], 8);
    user.call("sources remove first").data();
    assert_eq!(user.call("sources list").json()["meta"]["count"], 7);
    user.call("add dir nowhere").fails("invalid_input", 2, "is not a folder");
    user.write(".helve/sources.json", r#"{"version": 2, "sources": []}"#);
    user.call("list").fails("config_error", 78, "needs a newer helve");
}
