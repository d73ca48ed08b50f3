//! `add mcp`, with the protocol's reference servers and one made with its SDK.

use std::io::{BufRead, BufReader};

use serde_json::{Value, json};

use super::TOOLS;
use crate::processes::{Beside, processes_with};
use crate::serving::Way;
use crate::user::{Ran, User, eventually};

const SERVER: &str = include_str!("server.mjs");

/// A user whose warm servers end with the test.
pub(super) struct Keeper(pub(super) User);

impl std::ops::Deref for Keeper {
    type Target = User;

    fn deref(&self) -> &User {
        &self.0
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        self.run("sources stop");
    }
}

impl Keeper {
    /// Adds the test server as `s`. Its command line ends in the user's home.
    fn with_server(user: User, flags: &str) -> Self {
        let mut command = user.command(&format!(
            "-f json add mcp s --cwd {TOOLS} {flags} -- node --input-type=module --eval"
        ));
        Ran::from(command.arg(SERVER).arg(user.path("")).output().unwrap()).data();
        Self(user)
    }

    /// Adds a reference server, from a folder of the user's own so that its processes can be told.
    fn with_reference(name: &str, args: &str) -> Self {
        let user = User::alone();
        user.shell(&format!(
            "mkdir files; ln -s {TOOLS}/node_modules/.bin/mcp-server-{name} server"
        ))
        .text();
        user.call(&format!("add mcp {name} -- ./server {args}")).data();
        Self(user)
    }

    fn processes(&self) -> Vec<String> {
        processes_with(self.path("").to_str().unwrap())
    }

    fn events(&self, event: &str) -> usize {
        self.read("events").unwrap_or_default().matches(event).count()
    }

    #[track_caller]
    pub(super) fn said(&self, line: &str) -> Value {
        self.call(line).data()["text"].take()
    }
}

#[test]
fn a_tool_with_more_fields_than_are_read_gets_a_warning() {
    let user = Keeper(User::alone());
    let mut add = user
        .command(&format!("-f json add mcp s --cwd {TOOLS} -- node --input-type=module --eval"));
    let added = Ran::from(add.args([SERVER, "wide"]).output().unwrap()).json();
    assert_eq!(
        added["meta"]["warnings"],
        json!(["`wide` may lack arguments: a schema is read only up to 256 parts and 1024 fields"])
    );
}

#[test]
fn the_reference_servers_work_from_the_command_line_and_through_a_server() {
    let user = Keeper::with_reference("everything", "");
    assert_eq!(user.said("everything get-sum --a 1 --b 2.5"), "The sum of 1 and 2.5 is 3.5.");
    assert!(
        user.call("everything get-structured-content --location Chicago").data()["humidity"]
            .is_number()
    );
    user.call("everything get-sum --a one --b 2").fails("invalid_input", 2, "a number");
    let mut client = user.mcp(Way::Stdio, "--profile expanded");
    assert_eq!(
        client.tool("helve_everything_echo", json!({ "message": "007" }))["data"]["text"],
        "Echo: 007"
    );
    let result = client
        .ask("callTool", json!({ "name": "helve_everything_get-tiny-image", "arguments": {} }));
    assert_eq!(
        (&result["content"][1]["type"], &result["content"][1]["mimeType"]),
        (&json!("image"), &json!("image/png"))
    );

    let user = Keeper::with_reference("filesystem", "files");
    let file = user.path("files/a.txt").display().to_string();
    user.call(&format!("filesystem write-file --path {file} --content 'one two'")).data();
    user.call(&format!(
        r#"filesystem edit-file --path {file} --edits '{{"oldText":"two","newText":"斧"}}'"#
    ))
    .data();
    let read =
        user.mcp(Way::ModernHttp, "").run("filesystem read-text-file", json!({ "path": file }));
    assert_eq!(
        (&read["data"]["content"], user.read("files/a.txt")),
        (&json!("one 斧"), Some("one 斧".into()))
    );
    user.call("filesystem read-text-file --path /etc/passwd").fails(
        "api_error",
        1,
        "Access denied",
    );
}

#[test]
fn nothing_is_left_after_a_hundred_timeouts() {
    let user = Keeper::with_reference("everything", "");
    for n in 0..100 {
        let line = format!(
            "everything trigger-long-running-operation --duration 300 --timeout {}ms",
            5 + n
        );
        user.call(&line).fails("network_error", 75, "time limit");
    }
    assert_eq!(user.said("everything echo --message still"), "Echo: still");
    assert_eq!(user.processes().len(), 1);
    assert_eq!(user.call("sources stop").data(), json!({ "stopped": ["everything"] }));
    assert_eq!(user.processes(), [""; 0]);
}

#[test]
fn one_server_keeps_its_state_until_it_is_idle() {
    let user = Keeper::with_server(User::alone(), "--idle 3s");
    assert_eq!(user.call("search count visits").data()[0]["command"], "s count-visits");
    user.run("describe s").json();
    assert_eq!((user.events("started"), user.processes().len()), (1, 0));

    let counts =
        user.shell("for n in 1 2 3 4 5 6; do $HELVE s count-visits --pluck text & done | sort");
    assert_eq!((counts.text(), user.events("started")), ("1\n2\n3\n4\n5\n6\n", 2));
    assert_eq!(user.call("sources list").column("running"), json!([true]));
    eventually(|| user.processes().is_empty().then_some(()));
    assert_eq!(user.said("s count-visits"), "1");
    user.call("sources remove s").data();
    assert_eq!(user.processes(), [""; 0]);
}

#[test]
fn a_failure_a_crash_and_a_timeout_are_told_apart() {
    let user = Keeper::with_server(User::alone(), "");
    user.call("s fail").fails("api_error", 1, "out of paper");
    assert_eq!(
        user.call("s hang --timeout 1s").fails("network_error", 75, "1s")["outcome_ambiguous"],
        true
    );
    eventually(|| (user.events("cancelled") == 1).then_some(()));
    assert_eq!(
        user.call("s crash").fails("upstream_error", 69, "it ended")["outcome_ambiguous"],
        true
    );
    assert_eq!((user.said("s count-visits"), user.events("started")), (json!("1"), 3));
}

#[test]
fn a_server_that_does_not_start_is_not_added() {
    let user = User::alone();
    user.call("add mcp s -- sh -c 'echo no licence >&2; exit 9'").fails(
        "upstream_error",
        69,
        "no licence",
    );
    user.call("add mcp s -- absent-program").fails("config_error", 78, "absent-program");
    user.call("add mcp s --timeout 1s -- sh -c 'echo $$ >pid; exec sleep 300'").fails(
        "network_error",
        75,
        "1s",
    );
    crate::processes::assert_ended(&user);
    assert_eq!(user.source_names(), json!([]));
}

#[test]
fn only_the_user_can_say_that_a_tool_reads() {
    let locked =
        |flags| Keeper::with_server(User::alone().env("HELVE_PERMISSION_PROFILE", "locked"), flags);
    let user = locked("--yes");
    user.call("s count-visits").fails("permission_denied", 77, "unknown_write");
    assert_eq!(user.events("started"), 1);
    assert_eq!(locked("--yes --reads 'count*'").said("s count-visits"), "1");
}

#[test]
fn a_server_gets_only_the_variables_that_it_was_given() {
    let user = Keeper::with_server(
        User::alone().env("COLOUR", "red").env("OTHER_KEY", "blue"),
        "--env 'SHADE=dark ${COLOUR}'",
    );
    assert_eq!(
        ["SHADE", "OTHER_KEY"].map(|name| user.said(&format!("s variable --name {name}"))),
        ["dark red", "undefined"]
    );
    user.call("sources grant s OTHER_KEY").data();
    assert_ne!(user.said("s variable --name OTHER_KEY"), "undefined");
}

/// The test server as a service, and its endpoint.
pub(super) fn service(user: &User) -> (Beside, String) {
    let mut node = user.program("node");
    let mut process = Beside::loud(node.current_dir(TOOLS).args([
        "--input-type=module",
        "--eval",
        SERVER,
        "http",
    ]));
    let url = process.line_with("/mcp");
    (process, url)
}

/// Runs `line`, and visits the page that it names as a browser would.
pub(super) fn signing_in(user: &User, line: &str) -> Value {
    let mut child = user.command(&format!("-f json {line}")).spawn().unwrap();
    let mut said = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let first = said.next().unwrap();
    let page =
        first.split_once("open ").unwrap_or_else(|| panic!("{first}{}", String::from_iter(said))).1;
    assert_eq!(user.curl(page, &["--location"]).0, 200);
    Ran::from(child.wait_with_output().unwrap()).data()
}

#[test]
fn a_service_is_signed_in_to_by_oauth_or_given_a_token() {
    let user = Keeper(User::alone().env("HELVE_ALLOW_LOCAL", "0").env("KEY", "fixed-token"));
    let (_service, url) = service(&user);
    assert_eq!(signing_in(&user, &format!("add mcp s --url {url}"))["operations"], 5);
    assert_eq!(user.said("s count-visits"), "1");
    user.call("auth remove s").data();
    assert!(
        user.call("s count-visits")
            .fails("auth_required", 77, "401")
            .to_string()
            .contains("auth setup s")
    );
    signing_in(&user, "auth setup s");
    assert_eq!(user.said("s count-visits"), "2");

    user.call(&format!("add mcp keyed --url {url} --header 'Authorization: Bearer ${{KEY}}'"))
        .data();
    assert_eq!(user.said("keyed count-visits"), "3");
    assert_eq!(user.shell("grep -rl fixed-token .helve").stdout, "");
}

#[test]
fn helve_can_be_another_helves_server() {
    let (far, user) = (User::with(&crate::user::saying("hello")), User::alone());
    let server = far.listening("--profile expanded --site t");
    user.call(&format!("add mcp far --url {}/mcp", server.url)).data();
    assert!(user.call("far helve-t-op").data().to_string().contains("hello"));
}
