//! Resuming a session, and compacting one.

use rustix::process::Signal;
use serde_json::json;

use super::Bench;
use super::endings::{FUGITIVES, await_fugitives, survivors};
use super::model::{Answer, Model, bash, refusal, text};
use crate::processes::Beside;
use crate::user::eventually;

const FILE: &str = ".helve/agent/sessions/s.session.jsonl";

#[test]
fn a_killed_run_leaves_nothing_and_resumes_without_running_its_tool_again() {
    for provider in ["openai", "anthropic"] {
        let bench = Bench::of(Model::saying(
            provider,
            vec![vec![bash("echo first")], vec![bash(&format!("{FUGITIVES}; wait"))]],
        ));
        let mut run = Beside::start(&mut bench.user.command("agent -C work --session s begin"));
        await_fugitives(&bench.user);
        bench.run("--json --session s again").fails("session_busy", 2, "another run holds");
        run.signal(Signal::KILL);
        assert_eq!(run.status(), None);
        eventually(|| survivors(&bench.user).is_empty().then_some(()));

        bench.user.write(
            FILE,
            bench.user.read(FILE).unwrap() + r#"{"type":"item","data":{"Item":{"Sequ"#,
        );
        let summary = bench.summary("--session s carry on", 0);
        let heard = bench.model.last();
        assert!(
            heard.results[0] == "first\n" && heard.results[1].contains("not run again"),
            "{heard:?}"
        );
        assert_eq!(
            (&heard.texts[1..], &summary["stats"]["tool_calls"]),
            (&["begin".to_owned(), "carry on".to_owned()][..], &json!(0))
        );
        assert_eq!(survivors(&bench.user), "");
        assert_eq!(bench.heard("--session s more").texts.len(), 4);
        assert_eq!(
            bench
                .user
                .shell("grep -l '\"interrupted\"' .helve/agent/runs/*/summary.json | wc -l")
                .text(),
            "1\n"
        );
    }
}

#[test]
fn a_session_goes_on_with_any_other_provider() {
    let bench = Bench::running("echo 0");
    bench.summary("--session s go", 0);
    for (provider, number) in ["anthropic", "gemini", "chat", "fireworks"].into_iter().zip(1..) {
        let model = Model::saying(provider, vec![vec![bash(&format!("echo {number}"))]]);
        bench.summary(&format!("--session s go {}", model.flags()), 0);
        assert_eq!(model.last().results, Vec::from_iter((0..=number).map(|it| format!("{it}\n"))));
    }
}

#[test]
fn a_damaged_session_is_refused_and_left_as_it_is() {
    let bench = Bench::running("true");
    bench.summary("--session s go", 0);
    let whole = bench.user.read(FILE).unwrap();
    for (old, new, words) in [
        ("\"Version\":2", "\"Version\":3", "line 1"),
        ("\"Sequence\":3", "\"Sequence\":4", "item 3 is missing"),
        ("\"Sequence\":2,", "", "line 3"),
    ] {
        let damaged = whole.replacen(old, new, 1) + "half";
        bench.user.write(FILE, &damaged);
        assert!(
            bench.summary("--session s go", 1)["stats"]["errors"][0]
                .as_str()
                .unwrap()
                .contains(words)
        );
        assert_eq!(bench.user.read(FILE).unwrap(), damaged);
    }
}

#[test]
fn a_full_context_is_compacted() {
    for flags in ["", "--context-window 120"] {
        let bench = Bench::of(Model::start("anthropic", |_, heard| {
            let said = heard.texts.concat() + &heard.results.concat();
            match () {
                () if said.len() > 9000 => Answer::Raw(refusal(
                    400,
                    "invalid_request_error",
                    "prompt is too long: 9001 tokens",
                )),
                () if heard.tools.is_empty() => vec![text("Ran it")].into(),
                () if said.contains("Ran it") => vec![text("Done")].into(),
                () => vec![bash("seq 1000")].into(),
            }
        }));
        let summary = bench.summary(&format!("--session s the task {flags}"), 0);
        assert_eq!(
            (&summary["answer"], &summary["stats"]["turns"]),
            (&json!("Done"), &json!(if flags.is_empty() { 4 } else { 2 }))
        );
        let (compacted, resumed) = (bench.model.last(), bench.heard("--session s next"));
        assert!(
            ["<user_messages>\nthe task", "<summary>\nRan it", "999\n1000"]
                .iter()
                .all(|it| compacted.texts[1].contains(it)),
            "{compacted:?}"
        );
        assert_eq!((&resumed.texts[1], resumed.results.len()), (&compacted.texts[1], 0));
        let failed = bench.summary(&"long ".repeat(2000), 1);
        assert!(failed["stats"]["failures"][0].as_str().unwrap().contains("too long"));
    }
}
