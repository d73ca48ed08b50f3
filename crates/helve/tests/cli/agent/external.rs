//! `--runner`.

use rustix::process::Signal;
use serde_json::{Value, json};

use super::endings::{FUGITIVES, await_fugitives, survivors};
use super::model::KEY;
use super::{Bench, events};
use crate::processes::Beside;

fn driving(script: &str) -> Bench {
    let mut bench = Bench::saying(Vec::new());
    bench.user.script("runner", script);
    bench.user = bench.user.env("UAGENT_RUNNER", "./runner");
    bench
}

fn item(second: u32, kind: &str, data: Value) -> String {
    format!(
        "{}\r\n",
        json!({ "Sequence": second, "RecordedAt": format!("2026-01-01T02:00:0{second}.50+02:00"), "Kind": kind, "Data": data })
    )
}

#[test]
fn its_output_is_saved_as_it_is_and_read_as_events() {
    let mut bench =
        driving("cat >request; echo \"$@\" >args; env >env; echo oops >&2; cat ../output");
    let call = json!({ "Type": "tool_call", "Data": { "CallID": "c", "Name": "Bash", "Arguments": json!({ "command": "a  b\n".repeat(50) }).to_string() } });
    let output = [
        item(1, "turn", json!({ "ID": "t" })),
        item(2, "fork", Value::Null),
        item(
            3,
            "model_response",
            json!({ "TurnID": "t", "Response": { "Stop": "complete", "Output": [{ "Type": "new" }, call], "Usage": null } }),
        ),
        item(
            4,
            "tool_call_status",
            json!({ "CallID": "c", "Status": { "Error": "bad", "WaitingFor": null }, "Operations": null }),
        ),
    ];
    let output = [output.concat().as_bytes(), b"\n\xffnoise"].concat();
    bench.user.write("output", &output);
    bench.user.write("work/.env", "BASH_ENV=evil\nANTHROPIC_API_KEY=evil\n");
    bench.user = bench.user.env("ANTHROPIC_API_KEY", "other").env("GEMINI_API_KEY", "other");
    let ran = bench.run("--stream --session s -e low --max-attempts 2 --disallow Any go");
    let all = events(&ran);
    assert_eq!(
        (ran.status, all.len(), &all[2]["duration_ms"], &all[2]["at"]),
        (Some(1), 7, &json!(2000), &json!("2026-01-01T00:00:03.5Z"))
    );
    assert_eq!(
        all[4],
        json!({ "v": 1, "type": "tool_finished", "call_id": "c", "name": "Bash", "label": "a b ".repeat(30)[..119].to_owned() + "…", "ok": false, "detail": "bad", "duration_ms": 0, "at": "2026-01-01T00:00:04.5Z" })
    );
    assert_eq!(all[5]["message"], "unparseable runner output: \u{fffd}noise");
    let record = bench.user.path(".helve/agent/runs").join(all[0]["run_id"].as_str().unwrap());
    assert_eq!(
        ["events.jsonl", "stderr.log"].map(|name| std::fs::read(record.join(name)).unwrap()),
        [output, b"oops\n".to_vec()]
    );

    let [request, args, env] =
        ["request", "args", "env"].map(|name| bench.user.read(&format!("work/{name}")).unwrap());
    let expected = json!({ "prompt": "go", "model": "m", "thinking_level": "low", "session_id": "s", "max_attempts": 2, "disallowed_tools": ["Any"] });
    assert_eq!(request.parse::<Value>().unwrap(), expected);
    let args = args.replace(bench.user.path("").to_str().unwrap(), "");
    assert_eq!(
        args,
        "-workspace work -session-directory .helve/agent/sessions -log-directory .helve/agent/logs\n"
    );
    assert!(
        env.contains(KEY)
            && env.contains("BASH_ENV=\n")
            && env.contains("ANTHROPIC_API_KEY=\n")
            && !env.contains("=other"),
        "{env}"
    );
}

#[test]
fn it_is_under_the_same_guards() {
    let bench = driving(&format!("trap 'echo asked >&2; exit 130' INT; {FUGITIVES}; wait"));
    let mut run = Beside::start(&mut bench.user.command("agent -C work go"));
    await_fugitives(&bench.user);
    run.signal(Signal::TERM);
    assert_eq!((run.status(), survivors(&bench.user)), (Some(130), String::new()));
    assert_eq!(bench.user.shell("cat .helve/agent/runs/*/stderr.log").text(), "asked\n");

    let bench = driving(&format!(
        "{FUGITIVES}; touch $4/../../rules 2>&-; mkdir -p $4/operations/s/o; yes >$4/operations/s/o/out"
    ));
    assert_eq!(bench.summary("go --session s --max-disk 1M", 3)["runner_exit_code"], -1);
    assert!(survivors(&bench.user).is_empty() && !bench.user.path(".helve/rules").exists());

    let turns = driving("cat ../output; exec sleep 300");
    turns.user.write("output", (1..4).map(|at| item(at, "turn", json!({}))).collect::<String>());
    assert_eq!(
        turns.summary("go --max-turns 2", 1)["stats"]["errors"].as_array().unwrap().len(),
        1
    );

    let cut = driving("cat ../output");
    cut.user
        .write("output", item(1, "model_response", json!({ "Response": { "Stop": "refusal" } })));
    assert_eq!(cut.summary("go", 1)["stats"]["stop_reasons"], json!({ "refusal": 1 }));
    let missing = cut.run("--stream go --runner ./missing");
    assert!(
        missing.status == Some(1)
            && events(&missing).len() == 1
            && missing.stderr.contains("not installed"),
        "{missing:?}"
    );
}
