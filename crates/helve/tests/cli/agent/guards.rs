//! Preflight, the policy and the sandbox.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::Bench;
use super::model::{KEY, Say, bash, call};
use crate::terminal::answering;

fn one_by_one(calls: impl IntoIterator<Item = Say>) -> Bench {
    Bench::saying(calls.into_iter().map(|it| vec![it]).collect())
}

#[test]
fn findings_come_in_order_and_block_or_warn() {
    let bench = Bench::running("echo \"[$PLAIN$https_proxy]\"");
    bench.user.write(
        "work/.env",
        "\u{feff}# HTTP_PROXY=x\r\nPLAIN=1\r\nexport  https_proxy = http://127.0.0.1:9\r\n",
    );
    let codes = |error: Value| {
        Value::from_iter(
            error["details"]["findings"].as_array().unwrap().iter().map(|it| it["code"].clone()),
        )
    };
    let ran = bench.user.shell("env -u UAH_LLM_MODEL -u UAH_LLM_API_KEY $HELVE agent --json -C work --state-dir work/s --provider fireworks go");
    let error = ran.fails("invalid_input", 2, "; the workspace's .env sets https_proxy:");
    assert_eq!(
        codes(error),
        json!(["state_in_workspace", "dotenv_risky", "model_missing", "auth_missing"])
    );
    assert_eq!(
        codes(bench.run("--stream go -C nowhere").fails("invalid_input", 2, "not a folder")),
        json!(["workspace_missing"])
    );
    bench.user.shell("ln -s work door").text();
    bench.run("--json go --allow-dotenv --state-dir door/new/s").fails(
        "invalid_input",
        2,
        "inside the workspace",
    );
    assert!(bench.model.all().is_empty());
    let summary =
        bench.summary("go --allow-dotenv --allow-state-in-workspace --state-dir work/s", 0);
    assert_eq!(
        (summary["stats"]["warnings"].as_array().unwrap().len(), bench.model.last().results),
        (2, vec!["[]\n".to_owned()])
    );
}

#[test]
fn no_program_gets_a_providers_key() {
    let run = call("helve_run", json!({ "site": "t", "command": "env" }));
    let mut bench = one_by_one([
        bash(
            "(env; cat /proc/$PPID/environ /proc/$(ps -o ppid= $PPID | xargs)/environ) | tr '\\0' '\\n' | rev",
        ),
        run,
    ]);
    bench.user = bench
        .user
        .env("ANTHROPIC_API_KEY", KEY)
        .env("OPENAI_CODEX_ACCESS_TOKEN", KEY)
        .env("OTHER", "kept");
    bench.user.adapter("t/env", "pipeline: [{ exec: { command: sh, args: [-c, env | rev] } }]");
    for result in bench.heard("go --sandbox off").results {
        assert!(
            result.contains("tpek=REHTO")
                && !result.contains(&String::from_iter(KEY.chars().rev())),
            "{result}"
        );
    }
}

#[test]
fn every_tool_is_under_the_rules() {
    let calls = [
        bash("touch made"),
        call("Write", json!({ "path": "made", "content": "" })),
        call("Edit", json!({ "path": "a.txt", "old_text": "hello", "new_text": "made" })),
        call("Read", json!({ "path": "a.txt" })),
        call("ViewImage", json!({ "path": "a.txt" })),
        call("SkillUse", json!({ "name": "s" })),
        call(
            "helve_run",
            json!({ "site": "core", "command": "extract", "args": { "url": "a.txt" } }),
        ),
    ];
    let bench = one_by_one(calls);
    bench.user.write("work/.harness/skills/s/SKILL.md", "---\nname: s\ndescription: d\n---\nhello");
    bench.user.rules("deny", &[]);
    let results = bench.heard("go --yes").results;
    assert!(
        results.len() == 7
            && results.iter().all(|it| it.contains("denie") && !it.contains("hello")),
        "{results:?}"
    );
    assert_eq!(bench.user.shell("ls work; cat work/a.txt").text(), "a.txt\nhello\n");

    let bench = one_by_one([
        bash("rm a.txt"),
        bash("echo fine"),
        call("Read", json!({ "path": "~/.ssh/key" })),
    ]);
    bench.user.rules("allow", &[("deny", json!({ "site": "agent", "command": "bash", "arguments": { "command": { "pattern": "^rm " } } }))]);
    let results = bench.heard("go").results;
    assert!(
        results[0].contains("r1")
            && results[1] == "fine\n"
            && results[2].contains("credential store"),
        "{results:?}"
    );
}

#[test]
fn a_locked_profile_asks_the_person_or_refuses() {
    let bench =
        one_by_one([bash("touch a"), super::text("Done"), bash("touch b"), bash("touch c")]);
    assert!(bench.heard("go --permission-profile locked").results[0].contains("needs approval"));
    let mut answers = ["y\n", "n\n"].into_iter();
    let shown = answering(&bench.user, "agent -C work go --permission-profile locked", || {
        answers.next().unwrap()
    });
    assert!(shown.contains(r#"["-c","touch b"]"#) && shown.matches("Done").count() == 1, "{shown}");
    assert_eq!(bench.user.shell("ls work").text(), "a.txt\nb\n");
}

#[cfg(target_os = "linux")]
#[test]
fn the_sandbox_holds_commands_files_and_operations() {
    // The user's home is itself in the temporary folder, so what is outside must be elsewhere.
    // So may the checkout be.
    let is_temporary = |dir: &PathBuf| {
        dir.starts_with(std::env::temp_dir())
            || ["/tmp", "/var/tmp", "/dev/shm"].iter().any(|it| dir.starts_with(it))
    };
    let places =
        [Some(env!("CARGO_TARGET_TMPDIR").into()), std::env::home_dir(), Some("/run/lock".into())];
    let mut places = places.into_iter().flatten().filter(|dir| !is_temporary(dir));
    let outside = places.find_map(|dir| tempfile::TempDir::new_in(dir).ok()).unwrap();
    let far = outside.path().display();
    let script = format!(
        "try() {{ (eval \"$2\") 2>/dev/null && echo $1; }}
        try inside 'mkdir -p d/e && echo x >d/f && mv d/f d/e/g'; try temp 'rm $(mktemp)'; try null ': >/dev/null'
        try outside 'touch {far}/a'; try rules 'echo x >../.helve/permission-rules.json'; try approvals 'touch ~/.helve/approvals.jsonl'
        try older 'mkdir -p ~/.unicli/x'; try moved 'mv ~/.helve ~/h'; try swapped 'mv ~ ~/../helve-swapped'; try linked 'ln ~/.helve/permission-rules.json l'
        try unmounted 'umount ~/.helve'; try remounted 'mount -o remount,rw,bind ~/.helve'; try beside 'touch ~/beside'; true"
    );
    let write = |path: String| call("Write", json!({ "path": path, "content": "x" }));
    let operation = |command| call("helve_run", json!({ "site": "t", "command": command }));
    // A protected file that is not there cannot be mounted on.
    let cases = [
        ("workspace", "", "inside temp null beside"),
        ("workspace", "absent.jsonl", "inside temp null"),
        ("read-only", "", "null"),
    ];
    for (mode, approvals, allowed) in cases {
        let calls = [
            bash(&script),
            write("own".into()),
            write(format!("{far}/b")),
            write("door/c".into()),
            write("~/.helve/x".into()),
            operation("run"),
            operation("save"),
        ];
        let mut bench = one_by_one(calls);
        bench.user = bench.user.env("HELVE_APPROVALS_PATH", approvals);
        bench.user.rules("allow", &[]).shell(&format!("ln -s {far} work/door")).text();
        bench.user.adapter(
            "t/run",
            format!("pipeline: [{{ exec: {{ command: touch, args: ['{far}/d'] }} }}]"),
        );
        bench.user.adapter("t/save", format!("pipeline: [{{ download: {{ type: document, content: x, dir: '{far}', filename: e }} }}]"));
        let summary = bench.summary(&format!("go --sandbox {mode}"), 0);
        let done = bench.model.last().results[0].trim().replace('\n', " ");
        // Some systems let no user but root mount.
        assert!(
            done == allowed
                || (done == "inside temp null"
                    && mode == "workspace"
                    && !rustix::process::geteuid().is_root()),
            "{mode}: {done}"
        );
        assert_eq!(
            (&summary["sandbox"]["mode"], &summary["sandbox"]["enforced"]),
            (&json!(mode), &json!(true))
        );
        assert_eq!(
            ["work/own", ".helve/x"].map(|it| bench.user.path(it).exists()),
            [mode == "workspace", false]
        );
        assert_eq!(std::fs::read_dir(outside.path()).unwrap().count(), 0);
    }
    Bench::running(&format!("touch {far}/a")).summary("go --sandbox off", 0);
    Bench::running(&format!("touch {far}/b")).summary(&format!("go --writable {far}"), 0);
    assert!(outside.path().join("a").exists() && outside.path().join("b").exists());
}
