//! The built application, used by people, by curl, by the official MCP clients, by schemathesis
//! and by helve. `scripts/test` installs and builds them.

#![expect(clippy::unwrap_used, reason = "test code")]

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

const NOTES: &str = env!("CARGO_BIN_EXE_notes");
const TOOLS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target");

/// A database with one note, a token that may do anything, and a server.
struct Desk {
    dir: TempDir,
    token: String,
    url: String,
    server: Option<Child>,
}

impl Drop for Desk {
    fn drop(&mut self) {
        if let Some(server) = &mut self.server {
            let _ = server.kill().and_then(|()| server.wait());
        }
    }
}

fn text(bytes: &[u8]) -> &str {
    std::str::from_utf8(bytes).unwrap()
}

#[track_caller]
fn stdout(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(status.success(), "{command:?}\n{}\n{}", text(&stdout), text(&stderr));
    text(&stdout).trim().to_owned()
}

#[track_caller]
fn parsed(command: &mut Command) -> Value {
    serde_json::from_str(&stdout(command)).unwrap()
}

impl Desk {
    fn new() -> Self {
        let mut desk = Self {
            dir: TempDir::new().unwrap(),
            token: String::new(),
            url: String::new(),
            server: None,
        };
        desk.token =
            stdout(desk.command(NOTES).args(["token", "writer", "notes:write", "notes:delete"]));
        assert_eq!(desk.notes(&desk.token, "add --mode local --title Milk --body oat").0, 0);
        let server = desk
            .command(NOTES)
            .args(["serve", "127.0.0.1:0"])
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn();
        let output = desk.server.insert(server.unwrap()).stdout.take().unwrap();
        desk.url = BufReader::new(output).lines().next().unwrap().unwrap();
        desk
    }

    fn command(&self, program: impl AsRef<Path>) -> Command {
        let (mut command, dir) = (Command::new(program.as_ref()), self.dir.path());
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", dir);
        command.env("NOTES_DB", dir.join("notes.db")).env("NOTES_URL", &self.url).current_dir(dir);
        command
    }

    /// The exit status, the value or else the reason, and standard error.
    fn notes(&self, token: &str, line: &str) -> (i32, Value, String) {
        let output =
            self.command(NOTES).env("NOTES_TOKEN", token).args(line.split(' ')).output().unwrap();
        let (stdout, stderr) = (text(&output.stdout), text(&output.stderr));
        assert_eq!(stdout.lines().count(), 1, "{output:?}");
        assert!(!stdout.contains(&self.token) && !stderr.contains(&self.token), "{output:?}");
        let result = serde_json::from_str::<Value>(stdout).unwrap()["result"].take();
        (
            output.status.code().unwrap(),
            result.get("value").unwrap_or(&result["reason"]).clone(),
            stderr.to_owned(),
        )
    }

    fn titles(&self) -> Vec<String> {
        let notes = self.notes("", "list --mode local --order oldest").1;
        notes
            .as_array()
            .unwrap()
            .iter()
            .map(|note| note["title"].as_str().unwrap().to_owned())
            .collect()
    }

    fn helve(&self, args: &[&str]) -> Value {
        let mut helve = self.command(Path::new(NOTES).with_file_name("helve"));
        parsed(helve.env("NOTES_TOKEN", &self.token).args(["-f", "json"]).args(args))["data"].take()
    }
}

#[test]
fn the_command_line_in_local_mode() {
    let desk = Desk::new();
    let other = stdout(desk.command(NOTES).args(["token", "other", "notes:delete"]));
    let title = "'é');DROP/**/TABLE/**/notes;--";
    let (status, added, _) =
        desk.notes(&desk.token, &format!("add --mode local --title {title} --pinned true"));
    assert_eq!((status, &added["id"], &added["author"]), (0, &json!(2), &json!("writer")));
    assert_eq!(
        desk.notes("", "search --mode local --query OAT --max-items 5").1[0]["title"],
        "Milk"
    );

    for (token, line, status, reason, said) in [
        ("", "add --title x", 3, "unauthorized", "execution=unauthorized"),
        (&desk.token, "add --title=", 2, "invalid-input", "`title`"),
        (&other, "rm --id 1", 2, "invalid-input", "`id` is no note of yours"),
    ] {
        let ran = desk.notes(token, &format!("{line} --mode local"));
        assert!(
            (ran.0, &ran.1) == (status, &json!(reason)) && ran.2.contains(said),
            "{line}: {ran:?}"
        );
    }
    assert_eq!(
        desk.notes("", "delete --mode local --id 1"),
        desk.notes("", "nothing --mode local --id 1")
    );
    let help = |token: &str| stdout(desk.command(NOTES).env("NOTES_TOKEN", token).arg("--help"));
    assert!(help(&desk.token).contains("notes:delete@1") && !help("").contains("notes:delete@1"));

    assert_eq!(desk.titles(), [title, "Milk"]);
    assert_eq!(desk.notes(&desk.token, "delete --mode local --id 1").1["deleted"]["title"], "Milk");
    assert_eq!(desk.titles(), [title]);
    assert_eq!(
        std::fs::read_dir(desk.dir.path()).unwrap().count(),
        1,
        "only the database is written"
    );
}

#[test]
fn the_command_line_in_remote_mode() {
    let desk = Desk::new();
    let remote =
        |token: &str, line| desk.notes(token, &format!("{line} --mode remote --profile server"));
    assert_eq!(remote(&desk.token, "list --query milk").1[0]["body"], "oat");
    assert_eq!(remote(&desk.token, "get --id 1").1["title"], "Milk");
    assert_eq!(remote(&desk.token, "add --title x").1, "capability-unavailable");
    assert_eq!(remote(&desk.token, "delete --id 1").1, "capability-unavailable");
    assert!(remote("forged-token", "list").2.contains("HTTP 401"));
    assert_eq!(desk.titles(), ["Milk"]);
}

#[test]
fn a_handler_that_fails_prints_none_of_its_error() {
    let desk = Desk::new();
    std::fs::write(
        desk.dir.path().join("notes.db"),
        "no database, but long enough to be read as one",
    )
    .unwrap();
    let stderr = "target=local capability=notes:list@1\nexecution=handler-failed\n";
    assert_eq!(
        desk.notes("", "list --mode local"),
        (1, json!("handler-failed"), stderr.to_owned())
    );
}

#[test]
fn over_http() {
    let desk = Desk::new();
    let bearer = format!("authorization: Bearer {}", desk.token);
    let curl = |path: &str, args: &[&str]| {
        stdout(
            desk.command("curl")
                .args(["-s", "-H", &bearer])
                .args(args)
                .arg(desk.url.clone() + path),
        )
    };
    let invoke = |name, body| {
        curl(&format!("/agent-native/v1/capabilities/notes/{name}/v1/invoke"), &["--json", body])
    };
    assert_eq!(curl("/", &[]), "Notes");
    assert!(curl("/notes?q=oat&order=oldest", &[]).starts_with(r#"[{"id":1,"title":"Milk""#));
    assert!(invoke("get", r#"{"id":1}"#).contains(r#""body":"oat""#));
    assert_eq!(invoke("get", r#"{"id":2}"#), "null");
    assert!(
        invoke("add", r#"{"title":"x"}"#).contains("not_found")
            && invoke("delete", r#"{"id":1}"#).contains("not_found")
    );
    assert_eq!(desk.titles(), ["Milk"]);
}

#[test]
fn schemathesis_finds_no_fault() {
    let desk = Desk::new();
    let mut command = desk.command(format!("{TOOLS}/schemathesis/bin/schemathesis"));
    let document = format!("{}/agent-native/v1/openapi.json", desk.url);
    let report =
        stdout(command.args(["run", &document, "--checks", "all", "--seed", "1", "--no-color"]));
    assert!(report.contains("Tested: 2"), "{report}");
}

#[test]
fn the_official_mcp_clients_over_both_transports() {
    for (is_modern, is_http) in [(false, false), (false, true), (true, false), (true, true)] {
        let desk = Desk::new();
        let session = |token: &str| {
            let calls = json!([
                ["add_note", { "title": "Tea" }],
                ["delete_note", { "id": 1 }],
                ["list_notes", {}],
                ["list_notes", { "max_items": 0 }],
            ]);
            let url = is_http.then(|| format!("{}/mcp", desk.url));
            let plan = json!({ "isModern": is_modern, "url": url, "command": NOTES, "token": token, "calls": calls });
            let mut node = desk.command("node");
            node.current_dir(format!("{TOOLS}/js-tools")).args([
                "--input-type=module",
                "-e",
                include_str!("client.mjs"),
            ]);
            parsed(node.arg(plan.to_string()))
        };
        let failed = |seen: &Value| [0, 1, 2, 3].map(|at| seen["results"][at]["isError"] == true);

        let anonymous = session("");
        assert_eq!(anonymous["tools"], json!(["list_notes", "get_note"]));
        assert_eq!(
            (failed(&anonymous), desk.titles()),
            ([true, true, false, true], vec!["Milk".to_owned()])
        );

        let writer = session(&desk.token);
        assert_eq!(writer["tools"], json!(["list_notes", "get_note", "add_note", "delete_note"]));
        assert_eq!(
            (failed(&writer), desk.titles()),
            ([false, false, false, true], vec!["Tea".to_owned()])
        );
        assert_eq!(writer["results"][2]["structuredContent"]["result"][0]["author"], "writer");
        assert!(
            writer["results"][3]["content"][0]["text"].as_str().unwrap().contains("`max_items`")
        );
    }
}

#[test]
fn helve_finds_and_runs_its_capabilities() {
    let desk = Desk::new();
    let first_for = |request: &str| {
        let hit = desk.helve(&["search", request])[0].take();
        hit["command"].as_str().unwrap().to_owned()
    };
    let run = |command: String, flags: &[&str]| {
        desk.helve(&[&Vec::from_iter(command.split(' ')), flags].concat())
    };

    desk.helve(&["add", "openapi", "api", &format!("{}/agent-native/v1/openapi.json", desk.url)]);
    assert_eq!(
        run(first_for("list notes or search their text"), &["--q", "oat"])[0]["title"],
        "Milk"
    );
    assert_eq!(run(first_for("read one note by its number"), &["--id", "1"])["body"], "oat");

    let url = format!("{}/mcp", desk.url);
    desk.helve(&[
        "add",
        "mcp",
        "tools",
        "--url",
        &url,
        "--header",
        "Authorization: Bearer ${NOTES_TOKEN}",
    ]);
    run(first_for("write a new note"), &["--title", "Tea"]);
    run(first_for("delete one of my notes"), &["--id", "1"]);
    assert_eq!(desk.titles(), ["Tea"]);
}
