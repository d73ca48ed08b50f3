//! `--print`, its events, transcripts and skills.

use serde_json::{Value, json};

use super::{Desk, driven, saying, served, service};
use crate::agent::model::{Answer, bash, call, refusal, stream, text};
use crate::processes::processes_with;
use crate::user::{Ran, User};

fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| line.parse().unwrap()).collect()
}

fn each(all: &[Value], pointer: &str) -> String {
    Vec::from_iter(all.iter().filter_map(|it| it.pointer(pointer)?.as_str())).join(" ")
}

fn transcript(ran: &Ran) -> String {
    ran.stderr.lines().find_map(|line| line.strip_prefix("[cua] session=")).unwrap().to_owned()
}

#[test]
fn a_run_has_a_browser_of_its_own_and_leaves_only_its_transcript() {
    let (_, model) = driven("openai", |_, heard| match heard.results.is_empty() {
        true => vec![
            text("Looking"),
            call("browser_navigate", json!({ "url": "data:text/html,Hello" })),
            call("browser_screenshot", json!({})),
            bash("echo key=$OPENAI_API_KEY"),
        ],
        false => vec![text("It greets")],
    });
    let user = served(User::new(), "openai", &model);
    let scratch = user.write("t/mine", "").with_file_name("");
    let user = user.env("TMPDIR", scratch.to_str().unwrap());
    assert_eq!(user.run("browser --print open it --no-session").text(), "Looking\nIt greets\n");
    assert_eq!(model.last().results[2], "key=\n");
    assert_eq!(user.shell("find .helve/browser -type f").text(), "");
    assert_eq!(user.shell("ls t").text(), "mine\n");
    assert_eq!(processes_with(user.path("t").to_str().unwrap()), [""; 0]);

    let ran =
        user.run("browser -v -p -o jsonl --jsonl-include-images --jsonl-include-deltas 'open it'");
    let events = lines(&ran.stdout);
    assert_eq!(
        each(&events, "/type").replace("assistant_text_", ""),
        "session_created browser_created user_message delta delta done tool_call tool_call tool_call tool_result tool_result tool_result \
         turn_done delta delta done turn_done run_complete"
    );
    assert!(
        events.iter().all(|it| it["ts"].is_u64())
            && events[0]["model"] == "gpt-5.6-sol"
            && events[17]["turns"] == 2
    );
    assert_eq!((&events[9]["content_text"], &events[9]["ok"]), (&json!("ok"), &json!(true)));
    assert_eq!(
        events[10]["screenshot_bytes"],
        events[10]["screenshots_b64"][0].as_str().unwrap().len()
    );

    let records = lines(&user.read(&transcript(&ran)).unwrap());
    assert_eq!(
        (&records[0]["version"], &records[1]["customType"], &records[1]["parentId"]),
        (&json!(3), &json!("cua-browser"), &Value::Null)
    );
    assert_eq!(
        each(&records, "/message/role"),
        "user assistant toolResult toolResult toolResult assistant"
    );
    assert!(records[1..].windows(2).all(|pair| pair[1]["parentId"] == pair[0]["id"]));
    let said = &records[3]["message"];
    assert_eq!(
        each(said["content"].as_array().unwrap(), "/type"),
        "thinking text toolCall toolCall toolCall"
    );
    assert_eq!(
        (&said["stopReason"], &said["usage"]["input"], &said["usage"]["cacheRead"]),
        (&json!("toolUse"), &json!(60), &json!(40))
    );
    assert_eq!(records[5]["message"]["content"][1]["mimeType"], "image/png");
}

#[test]
fn a_conversation_is_carried_on_by_any_model() {
    let (first, second) = (
        service("openai", |number, _| {
            if number == 0 {
                vec![call("browser_list_tabs", json!({}))]
            } else {
                vec![text("One tab")]
            }
            .into()
        }),
        service("google", |_, _| vec![text("Still one")].into()),
    );
    let desk = Desk::of(served(served(User::new(), "openai", &first), "google", &second));
    desk.open("plain");
    assert!(desk.record().get("transcript_path").is_none());
    let path = transcript(&desk.verb("-v --print 'count them'"));
    assert_eq!(desk.record()["transcript_path"], path);

    desk.ok("--print yes");
    assert!(
        first.last().results[0].contains("tab_id")
            && first.last().texts.contains(&"count them".to_owned())
    );
    desk.ok("--print 'and you' -m gemini-3.6-flash");
    assert_eq!(desk.ok("observe"), "Still one");
    assert!(second.last().texts.iter().any(|it| it.contains("tab_id")));

    let id = &path.rsplit_once('_').unwrap().1[..6];
    for (how, count) in
        [("-c", 5), (&*format!("--transcript {id}"), 6), ("--transcript latest", 7), ("-r", 8)]
    {
        assert_eq!(
            desk.user.shell(&format!("echo 1 | $HELVE browser {how} -p 'once more'")).stdout,
            "One tab\n"
        );
        assert_eq!(
            lines(&desk.user.read(&path).unwrap())
                .iter()
                .filter(|it| it["message"]["role"] == "user")
                .count(),
            count
        );
    }
    assert!(desk.user.run("browser --transcript zz -p 'go on'").stderr.contains("no transcript"));
}

#[test]
fn a_transcript_of_cuas_is_carried_on_whatever_it_lacks() {
    let (desk, model) = saying("anthropic", Vec::new());
    let message = |id: &str, parent: Value, message| {
        json!({ "type": "message", "id": id, "parentId": parent, "message": message }).to_string()
    };
    let calls = json!([{ "type": "thinking", "thinking": "Hm", "thinkingSignature": "x" }, { "type": "toolCall", "id": "c1|fc1", "name": "bash", "arguments": {} }, { "type": "toolCall", "id": "c2", "name": "read", "arguments": {} }]);
    let file = [
        json!({ "type": "session", "version": 3, "id": "old", "cwd": "/" }).to_string(),
        message("a", Value::Null, json!({ "role": "user", "content": "the task" })),
        message("x", json!("a"), json!({ "role": "user", "content": "a branch given up" })),
        message("b", json!("a"), json!({ "role": "assistant", "content": calls })),
        json!({ "type": "model_change", "id": "c", "parentId": "b" }).to_string(),
        message(
            "d",
            json!("c"),
            json!({ "role": "toolResult", "toolCallId": "c1|fc1", "toolName": "bash", "content": [{ "type": "text", "text": "listed" }] }),
        ),
        "{\"type\":\"message\",\"id\":\"cut".to_owned(),
    ];
    let old = format!("\u{feff}{}", file.join("\r\n"));
    let dir = format!(
        ".local/share/cua/sessions/--{}--",
        desk.user.path("").to_str().unwrap().trim_matches('/').replace('/', "-")
    );
    desk.user.write(&format!("{dir}/2026-01-01T00-00-00-000Z_old.jsonl"), &old);
    let ran = desk
        .user
        .shell("ln -s $HELVE cua; ./cua -m claude-opus-5 -ns --session old --print 'go on'");
    assert!(ran.stdout == "Done\n" && ran.stderr.contains("line 7"), "{ran:?}");
    let heard = model.last();
    assert_eq!(
        (&heard.texts[1..3], &*heard.results[0]),
        (&["the task".to_owned(), "go on".to_owned()][..], "listed")
    );
    assert!(heard.results[1].contains("the run ended before this call did"));
    assert!(desk.user.shell(&format!("cat {dir}/*")).stdout.starts_with(&format!("{old}\n{{")));

    desk.user.write("notes.jsonl", "{\"mine\": 1}");
    assert!(
        desk.user
            .run("browser -m claude-opus-5 --transcript notes.jsonl -p 'go on'")
            .stderr
            .contains("is not a transcript")
    );
    assert_eq!(desk.user.read("notes.jsonl").unwrap(), "{\"mine\": 1}");
}

#[test]
fn skills_are_offered_to_the_model_and_invoked_by_the_user() {
    let (desk, model) = saying("openai", Vec::new());
    desk.user.write(
        ".agents/skills/book/SKILL.md",
        "\u{feff}---\r\ndescription: Book a table\r\n---\r\nAsk for the window.\r\n",
    );
    desk.user.write(
        "mine.md",
        "---\nname: secret\ndescription: Mine\ndisable-model-invocation: true\n---\nWhisper.",
    );
    desk.open("plain");
    desk.ok("--skill mine.md --print '/skill:book for two'");
    let heard = model.last();
    assert!(
        heard.texts[0].contains("<name>book</name>")
            && !heard.texts[0].contains("secret")
            && heard.tools.contains(&"SkillUse".to_owned())
    );
    assert!(
        heard.texts[1].starts_with("<skill name=\"book\"")
            && heard.texts[1].ends_with("Ask for the window.\n</skill>\n\nfor two")
    );
    desk.ok("--skill mine.md --print /skill:secret");
    desk.fails("--no-skills --print /skill:book", 1, "no such skill");
    desk.fails("--skill gone --print 'go on'", 1, "no skill at");
}

#[test]
fn a_session_keeps_its_models_address_and_text_that_was_not_streamed_is_printed() {
    let without_deltas = |events: Vec<Value>| {
        stream(events.into_iter().filter(|it| it.get("delta").is_none()).collect())
    };
    let model = service("openai", move |_, _| Answer::Sends(vec![text("Whole")], without_deltas));
    let desk = Desk::at("plain");
    assert_eq!(
        desk.ok(&format!("-m ollama:any --base-url {}/v1 --print go", model.server.url)),
        "Whole"
    );
    assert_eq!(desk.ok("do '-20% off'"), "Whole");
}

#[test]
fn a_failed_run_exits_1() {
    let model = service("openai", |_, _| Answer::Raw(refusal(401, "invalid_api_key", "Wrong key")));
    let desk = Desk::of(served(User::new(), "openai", &model));
    desk.open("plain");
    assert_eq!(desk.fails("--print 'go on'", 1, "Wrong key").stdout, "");
    let last = lines(&desk.fails("--print 'go on' -o jsonl", 1, "Wrong key").stdout).pop().unwrap();
    assert_eq!((&last["type"], &last["code"]), (&json!("error"), &json!("run_failed")));
    assert!(desk.fails("observe", 2, "Wrong key").stdout.starts_with("error "));
}
