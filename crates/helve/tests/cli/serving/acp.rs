//! `helve acp`, through the official client.

use serde_json::{Value, json};

use super::Peer;
use crate::processes::assert_ended;
use crate::server::Server;
use crate::user::{User, eventually};

/// An editor with one session open.
pub(crate) struct Editor {
    client: Peer,
    session: Value,
}

impl Editor {
    pub(crate) fn open(user: &User, folder: &str) -> Self {
        let settings = json!({ "stdio": user.launch("acp") });
        let mut client = Peer::start(user.node(include_str!("acp.mjs")).arg(settings.to_string()));
        assert_eq!(client.ask("initialize", json!({ "protocolVersion": 1 }))["protocolVersion"], 1);
        let session = client
            .ask("session/new", json!({ "cwd": user.path(folder), "mcpServers": [] }))["sessionId"]
            .take();
        Self { client, session }
    }

    fn begin(&mut self, text: &str) {
        self.client.send(
            "session/prompt",
            json!({ "sessionId": self.session, "prompt": [{ "type": "text", "text": text }] }),
        );
    }

    /// The updates of the turn that was begun, which must end for `reason`.
    #[track_caller]
    fn updates(&mut self, reason: &str) -> Vec<Value> {
        assert_eq!(self.client.next("result")["stopReason"], reason);
        self.client.take_heard("update")
    }

    /// What the person reads.
    #[track_caller]
    pub(crate) fn prompt(&mut self, text: &str) -> String {
        self.begin(text);
        self.updates("end_turn")
            .iter()
            .filter_map(|update| update["content"]["text"].as_str())
            .collect()
    }
}

fn of_kind<'a>(updates: &'a [Value], kind: &str) -> &'a Value {
    updates
        .iter()
        .rfind(|update| update["sessionUpdate"] == kind)
        .unwrap_or_else(|| panic!("no {kind}: {updates:?}"))
}

#[test]
fn a_prompt_that_writes_asks_permission() {
    let server = Server::json(json!([{ "id": 7 }]));
    let user = User::alone().with_post(&server);
    let mut editor = Editor::open(&user, "");
    for (kind, status, sent) in [("reject_once", "failed", 0), ("allow_once", "completed", 1)] {
        editor.begin("Please run `helve t post 'a $b #c'`.");
        let question = editor.client.next("question");
        assert!(
            question["toolCall"].to_string().contains("a $b #c") && server.requests().is_empty()
        );
        let option = question["options"]
            .as_array()
            .unwrap()
            .iter()
            .find(|option| option["kind"] == kind)
            .unwrap();
        editor.client.send(
            "answer",
            json!({ "outcome": { "outcome": "selected", "optionId": option["optionId"] } }),
        );
        let updates = editor.updates("end_turn");
        assert_eq!(
            of_kind(&updates, "tool_call")["toolCallId"],
            question["toolCall"]["toolCallId"]
        );
        assert_eq!(
            (&of_kind(&updates, "tool_call_update")["status"], server.requests().len()),
            (&json!(status), sent)
        );
    }
    assert_eq!(server.requests()[0].body, r#"{"text":"a $b #c"}"#);
    for flag in ["--yes", "--permission-profile open", "--allow-local"] {
        assert!(
            editor
                .prompt(&format!("helve t post x {flag}"))
                .contains("cannot be given in a prompt"),
            "{flag}"
        );
    }
    assert!(editor.prompt("helve approvals clear").contains("is for a terminal"));
}

#[test]
fn a_write_that_is_only_mentioned_is_asked_about_under_any_profile() {
    let server = Server::json((0..9000).map(|n| json!({ "number": n * 1000 })).collect());
    let user =
        User::fetching(&server.url).with_post(&server).env("HELVE_PERMISSION_PROFILE", "open");
    let mut editor = Editor::open(&user, "");
    editor.begin("What does `helve t post x` do?");
    editor.client.next("question");
    editor.client.send("answer", json!({ "outcome": { "outcome": "cancelled" } }));
    editor.updates("end_turn");
    assert!(server.requests().is_empty());
    for prompt in ["helve t post x -f csv", "Please run `helve t op -f csv`"] {
        assert!(editor.prompt(prompt).contains("truncated: Read on with: helve result"));
    }
}

#[test]
fn any_other_prompt_gets_a_plan_and_runs_nothing() {
    let server = Server::json(json!([]));
    let user = User::alone().with_post(&server);
    let mut editor = Editor::open(&user, "");
    editor.begin("I would like to publish a note");
    let updates = editor.updates("end_turn");
    assert!(
        of_kind(&updates, "plan")["entries"][0]["content"]
            .as_str()
            .unwrap()
            .starts_with("helve t post"),
        "{updates:?}"
    );
    assert_eq!(
        of_kind(&updates, "available_commands_update")["availableCommands"][0]["name"],
        "run"
    );
    assert!(
        editor.prompt("/search note").contains("t post")
            && editor.prompt("t post x --dry-run").contains("POST")
    );
    assert!(editor.prompt("").contains("invalid_input") && server.requests().is_empty());
}

#[test]
fn a_session_works_in_its_own_folder_until_it_is_closed() {
    let user = User::alone();
    user.write("project/note.md", "from the project");
    let mut editor = Editor::open(&user, "project");
    assert!(editor.prompt("/extract note.md").contains("from the project"));
    assert_eq!(
        editor.client.ask("session/list", json!({}))["sessions"][0]["sessionId"],
        editor.session
    );
    editor.client.ask("session/close", json!({ "sessionId": editor.session }));
    editor.begin("/extract note.md");
    assert_eq!(editor.client.next("error")["code"], -32602);
    editor.client.send("session/new", json!({ "cwd": "project", "mcpServers": [] }));
    assert_eq!(editor.client.next("error")["code"], -32602);
}

#[test]
fn a_turn_ends_when_it_is_cancelled_or_the_editor_vanishes() {
    let user = User::alone().with_slow();
    let mut editor = Editor::open(&user, "");
    editor.begin("t slow");
    eventually(|| user.read("pid"));
    editor.client.send("session/cancel", json!({ "sessionId": editor.session }));
    editor.updates("cancelled");
    assert_ended(&user);

    std::fs::remove_file(user.path("pid")).unwrap();
    editor.begin("t slow");
    eventually(|| user.read("pid"));
    editor.client.vanish();
    assert_ended(&user);
}

#[test]
fn a_bad_message_gets_an_error_and_the_agent_goes_on() {
    let user = User::alone();
    let mut helve = Peer::start(&mut user.command("acp"));
    let huge = json!({ "jsonrpc": "2.0", "id": 2, "method": "x".repeat(2 << 20) }).to_string();
    let unfit = r#"{"jsonrpc":"2.0","id":2,"method":"session/prompt","params":{}}"#;
    for (line, code) in [
        ("{nope", -32700),
        (&huge, -32600),
        (r#"{"id":2}"#, -32600),
        (r#"{"jsonrpc":"2.0","id":2,"method":"no"}"#, -32601),
        (unfit, -32602),
    ] {
        helve.ask("initialize", json!({ "protocolVersion": 1 }));
        helve.write(line);
        assert_eq!(helve.next("error")["code"], code);
    }
}

#[test]
fn with_a_model_plain_words_go_to_the_agent() {
    use crate::agent::Bench;
    use crate::agent::model::{bash, text};

    let turns = vec![
        vec![text("First"), bash("cat a.txt")],
        vec![text("It says hello")],
        vec![bash("touch started; sleep 300")],
    ];
    let Bench { user, model } = Bench::saying(turns);
    let user = user.env("HELVE_PERMISSION_PROFILE", "locked");
    let mut editor = Editor::open(&user, "work");
    let allow = |editor: &mut Editor, prompt| {
        editor.begin(prompt);
        let question = editor.client.next("question");
        editor
            .client
            .send("answer", json!({ "outcome": { "outcome": "selected", "optionId": "allow" } }));
        question["toolCall"]["toolCallId"].clone()
    };
    let asked_about = allow(&mut editor, "What is in the file? Do not run `helve git log`.");
    let updates = editor.updates("end_turn");
    let chunks = updates.iter().filter(|update| update["sessionUpdate"] == "agent_message_chunk");
    assert_eq!(
        chunks.map(|it| it["content"]["text"].as_str().unwrap()).collect::<String>(),
        "First\n\nIt says hello"
    );
    let (called, ended) = (of_kind(&updates, "tool_call"), of_kind(&updates, "tool_call_update"));
    assert_eq!(
        (&called["toolCallId"], &called["title"], &ended["status"]),
        (&asked_about, &json!("Bash cat a.txt"), &json!("completed"))
    );

    allow(&mut editor, "Now wait");
    eventually(|| user.read("work/started"));
    editor.client.send("session/cancel", json!({ "sessionId": editor.session }));
    assert_eq!(of_kind(&editor.updates("cancelled"), "tool_call_update")["status"], "failed");
    assert!(ended.to_string().contains("hello"));
    assert!(
        editor.prompt("/describe git").contains("log")
            && editor.prompt("/tmp/x is broken") == "Done"
    );
    assert_eq!((model.last().texts.len(), model.last().results[0].as_str()), (4, "hello\n"));
}
