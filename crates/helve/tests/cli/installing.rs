//! What comes with the binary: links under other names, completions in real shells, the man page.

use serde_json::json;

use crate::user::{READ, User};

fn statuses(user: &User, line: &str) -> serde_json::Value {
    user.call(&format!("alias {line}")).column("status")
}

#[test]
fn links_run_helve_under_each_name() {
    let user = User::new();
    assert_eq!(statuses(&user, "install new/bin --dry-run"), json!(vec!["linked"; 4]));
    assert!(!user.path("new").exists());
    let made = user.call("alias install new/bin");
    assert!(made.json()["meta"]["warnings"].to_string().contains("new/bin is not on PATH"));
    assert!(user.shell("new/bin/cua --help").text().contains("snapshot"));
    assert!(user.shell("new/bin/uagent --help").text().contains("--max-disk"));
    assert_eq!(user.shell("new/bin/unicli -f json list --site git").column("site")[0], "git");

    let report: serde_json::Value =
        serde_json::from_str(&user.shell("new/bin/unicli doctor compute --json").stdout).unwrap();
    assert_eq!(report["status"], "issues");

    let again = user.shell("PATH=$HOME/new/bin:$PATH; unicli -f json alias install new/bin");
    assert_eq!(
        (again.column("status"), &again.json()["meta"]["warnings"]),
        (json!(vec!["unchanged"; 4]), &json!(null))
    );
    assert_eq!(statuses(&user, "uninstall new/bin"), json!(vec!["removed"; 4]));
    assert_eq!(std::fs::read_dir(user.path("new/bin")).unwrap().count(), 0);
}

#[test]
fn what_has_a_name_is_never_lost() {
    let user = User::new();
    user.write("bin/cua", "the old tool");
    std::os::unix::fs::symlink("/moved/helve", user.path("bin/uagent")).unwrap();
    user.call("alias install bin").fails("invalid_input", 2, "bin/cua exists already");
    assert!(!user.path("bin/unicli").exists());
    assert_eq!(statuses(&user, "uninstall bin --only cua"), json!(["unchanged"]));

    assert_eq!(
        statuses(&user, "install bin --force --only cua,uagent"),
        json!(["replaced", "linked"])
    );
    assert_eq!(user.read("bin/cua.before-helve").unwrap(), "the old tool");
    assert_eq!(statuses(&user, "uninstall bin --only cua"), json!(["restored"]));
    assert_eq!(user.read("bin/cua").unwrap(), "the old tool");

    user.write("bin/cua.before-helve", "an older one");
    user.call("alias install bin --force").fails("invalid_input", 2, "cua.before-helve exists");
}

#[test]
fn a_site_or_a_program_keeps_a_name_that_a_command_has() {
    let user = User::alone();
    let echo =
        format!("{READ}pipeline:\n  - exec: {{ command: echo, args: [mine], parse: lines }}");
    for name in ["alias/install", "completion/bash", "man/page"] {
        user.adapter(name, &echo);
        assert_eq!(user.call(&name.replace('/', " ")).column("line"), json!(["mine"]));
    }
    assert_eq!(user.call("search page").data()[0]["available"], true);
    assert!(user.run("man --help").text().contains("page"));
    user.call("init man other").data();

    let user = User::alone();
    user.call("add cli man --command echo").data();
    assert_eq!(user.run("man ls").text(), "ls\n");
}

/// A user with a site of their own, whose author has put a command into one of its choices.
fn typist() -> User {
    let user = User::new();
    let args = "args:\n  size: { type: str, positional: true, choices: [small, large] }\n  color: { type: str, choices: [red, 'a:b', '$(touch ran)'] }\n";
    user.adapter("zebra/stripes", format!("{READ}{args}pipeline:\n  - exec: {{ command: echo }}"));
    user.write("zfile.txt", "");
    user.call("alias install bin").data();
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_helve"), user.path("bin/helve")).unwrap();
    user
}

#[test]
fn completions_know_sites_commands_flags_and_values() {
    let user = typist();
    user.call("add cli mine --command echo").data();
    for (line, wanted) in [
        ("helve zeb", "zebra"),
        ("helve sear", "search"),
        ("helve -f json zebra ''", "stripes"),
        ("helve zebra stripes --col", "--color"),
        ("helve zebra stripes --dry", "--dry-run"),
        ("helve zebra stripes --color ''", "a:b red"),
        ("helve zebra stripes --color=r", "--color=red"),
        ("helve zebra stripes --color red ''", "large small"),
        ("helve zebra stripes small ''", ""),
        ("helve policy check zebra str", "stripes"),
        ("helve describe zeb", "zebra"),
        ("helve describe zebra ''", "stripes"),
        ("helve list -f js", "json jsonl"),
        ("helve mcp install c", "claude-code codex cursor"),
        ("helve mcp serve --profile de", "default deferred"),
        ("helve sources remove ''", "mine"),
        ("helve ext min", "mine"),
        ("helve ext pand", "pandoc"),
        ("helve ext mine --", ""),
        ("helve extract --as ''", "html markdown text"),
        ("helve compute snap", "snapshot"),
        ("helve browser -s work obs", "observe"),
        ("helve browser session st", "start stop"),
        ("helve browser session start --head", "--headed"),
        ("helve agent --sandbox ''", "off read-only workspace"),
        ("cua snap", "snapshot"),
        ("uagent --max-di", "--max-disk"),
    ] {
        let (program, words) = line.split_once(' ').unwrap();
        let ran = user.shell(&format!("bin/{program} __complete {words}"));
        let found = Vec::from_iter(ran.text().lines().map(|line| line.split('\t').next().unwrap()));
        assert_eq!(found.join(" "), wanted, "{line}");
    }
}

#[test]
fn help_is_found_by_either_spelling_and_lists_nothing_empty() {
    let user = typist();
    for topic in ["", "search", "mcp serve", "agent", "browser", "extract", "git", "zebra stripes"]
    {
        let help = user.run(&format!("{topic} --help"));
        assert_eq!(user.run(&format!("help {topic}")).text(), help.text(), "{topic}");
        assert!(!help.text().contains("[possible values: ]"), "{topic}");
    }
    user.call("add cli touch").data();
    assert_eq!(user.run("help touch made").status, Some(2));
    assert!(!user.path("made").exists());
    assert_eq!(user.shell("bin/unicli-mcp --version").text(), user.run("--version").text());
}

#[test]
fn a_tab_completes_in_bash_zsh_and_fish() {
    let load = |shell| format!("eval \"$(helve completion {shell})\"");
    for (shell, set_up) in [
        ("bash --norc -i", load("bash")),
        ("zsh -f -i", format!("autoload compinit; compinit -u; {}", load("zsh"))),
        (
            "zsh -f -i",
            "helve completion zsh >_helve; fpath+=$PWD; autoload compinit; compinit -u".to_owned(),
        ),
        ("fish --no-config -i", "helve completion fish | source".to_owned()),
    ] {
        let user = typist();
        let typed = "helve zeb\tstri\tsm\t--color=r\t--args-file zf\t";
        let mut typing = user.program("python3");
        typing.env(
            "PATH",
            format!("{}:{}", user.path("bin").display(), std::env::var("PATH").unwrap()),
        );
        let ran = crate::user::Ran::from(
            typing.args(["-c", include_str!("typist.py"), shell, &set_up, typed]).output().unwrap(),
        );
        assert_eq!(
            ran.text(),
            "helve zebra stripes small --color=red --args-file zfile.txt\n",
            "{shell}"
        );
        assert!(!user.path("ran").exists());
    }
}

#[test]
fn the_man_page_renders_without_a_complaint() {
    let ran = User::new().shell("$HELVE man >helve.1 && mandoc -T lint -W error helve.1 && mandoc -T ascii helve.1 | sed 's/.\\x08//g'");
    for words in [
        "SYNOPSIS",
        "-f, --format FORMAT",
        "helve mcp serve",
        "helve browser snapshot",
        "EXIT STATUS",
    ] {
        assert!(ran.text().contains(words), "{words}");
    }
}
