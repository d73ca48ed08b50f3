//! The adapters that ship in the binary.

use serde_json::json;

use crate::user::User;

/// A user in a repository with two commits.
fn committer() -> User {
    let user = User::new();
    user.write(".gitconfig", "[user]\nname = tester\nemail = tester@example.com\n[color]\nui = always\n[core]\npager = false");
    let script = "git init -q repo && cd repo && seq 3 >'old 斧' && git add . && git commit -qm '=first | one' \
                  && echo a >b && git add . && git commit -qm second";
    user.shell(script).text();
    user
}

#[test]
fn all_pass_lint_and_their_fixtures() {
    let user = User::new();
    assert!(user.run("lint").text().ends_with("0 failed, 0 warnings\n"));
    assert_eq!(user.call("test").data()["failed"], 0);
    let listed = user.call("list").data();
    for row in listed.as_array().unwrap() {
        let (site, command) = (row["site"].as_str().unwrap(), row["command"].as_str().unwrap());
        let described = user.run(&format!("describe {site} {command}")).json();
        assert!(
            described["evidence"] != "none" && described["examples"][0].is_string(),
            "{site} {command}"
        );
    }
}

#[test]
fn git_log_lists_and_filters_commits() {
    let user = committer();
    assert_eq!(
        user.run("git log --repo repo --fields author,subject -f compact").text(),
        "tester|second\ntester|=first / one\n"
    );
    assert_eq!(
        user.run("git log --repo repo --path 'old 斧' --pluck subject").text(),
        "=first | one\n"
    );
    assert_eq!(user.call("git log --repo repo --grep absent").data(), json!([]));
    user.call("git log").fails("upstream_error", 69, "not a git repository");
}

#[test]
fn git_status_and_diff_name_every_change() {
    let user = committer();
    user.shell("cd repo && git mv 'old 斧' new && echo c >>b && touch 'two\nlines'").text();
    assert_eq!(
        user.call("git status --repo repo --fields path").data(),
        json!([{ "path": "b" }, { "path": "new" }, { "path": "two\nlines" }])
    );
    let unstaged = user.call("git diff --repo repo").data();
    assert_eq!(
        (&unstaged[0]["path"], &unstaged[0]["additions"], unstaged.get(1)),
        (&json!("b"), &json!(1), None)
    );
    assert!(unstaged[0]["patch"].as_str().unwrap().trim_end().ends_with(" a\n+c"));
    assert_eq!(
        user.call("git diff --staged --repo repo --fields path,from").data(),
        json!([{ "path": "new", "from": "old 斧" }])
    );
}

#[test]
fn a_value_never_becomes_an_option_of_git() {
    let user = committer();
    for line in [
        "log --repo repo -- --output=x",
        "diff --repo repo -- --output=x",
        "log --repo repo --path=--output=x",
        "diff --repo repo --path=--output=x",
    ] {
        user.call(&format!("git {line}"));
        assert_eq!(user.read("repo/x"), None, "{line}");
    }
}
