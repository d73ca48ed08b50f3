//! Providers, and what can go wrong between helve and one.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};

use super::model::{Answer, KEY, Model, Say, bash, call, refusal, stream, text};
use super::{Bench, events};
use crate::server::Reply;

const PROTOCOLS: [&str; 4] = ["openai", "chat", "anthropic", "gemini"];
const HEAD: &str =
    "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n";

fn spelled(event: &Value) -> String {
    event.as_str().map_or_else(|| format!("{event:#}"), str::to_owned)
}

/// With all that the standard allows, a byte at a time, and with the socket left open.
fn oddly(events: Vec<Value>) -> Reply {
    let odd = |event| {
        let data: String = spelled(event).lines().map(|line| format!("data:{line}\r\n")).collect();
        format!(": keep\r\n\r\nevent: odd\rdata: {{\"type\":\"odd\"}}\r\rid: 1\nnoise\n{data}\r\n")
    };
    let all = HEAD.to_owned() + &events.iter().map(odd).collect::<String>();
    Reply::Raw(Box::new(move |wire| {
        let _ =
            all.bytes().try_for_each(|byte| wire.write_all(&[byte]).and_then(|()| wire.flush()));
        drop(wire.read(&mut [0]));
    }))
}

#[test]
fn a_tool_loop_keeps_to_each_protocol_however_its_stream_is_sent() {
    for (provider, send) in
        PROTOCOLS.into_iter().flat_map(|it| [(it, stream as fn(_) -> _), (it, oddly)])
    {
        let bench = Bench::of(Model::start(provider, move |number, _| {
            let first = vec![
                text("Let me see"),
                bash("echo 斧; echo oh >&2; exit 3"),
                call("ViewImage", json!({ "path": "a.png" })),
            ];
            let second = vec![
                Say::Call("Bash", "{\"command\": \"ech".to_owned()),
                call("Nothing", json!({})),
            ];
            Answer::Sends([first, second, vec![text("Ash é"), text(" 斧")]][number].clone(), send)
        }));
        image::RgbImage::new(2, 2).save(bench.user.path("work/a.png")).unwrap();
        let summary = bench.summary("go --max-attempts 1", 0);
        let (stats, heard) = (&summary["stats"], bench.model.last());
        let answer = if provider == "openai" { "Ash é\n\n 斧" } else { "Ash é 斧" };
        assert_eq!(
            (&summary["answer"], &stats["final_answer"], &stats["failed_tool_calls"]),
            (&json!(answer), &json!(true), &json!(3)),
            "{provider}"
        );
        assert_eq!(
            ["input", "cached_input", "output"].map(|key| stats["tokens"][key].clone()),
            [300, 120, 30]
        );
        assert_eq!(heard.results[..2], ["斧\n\nStderr:\noh\n\nExit code: 3", "image/png, 2x2"]);
        assert!(
            heard.results[2].contains("not a JSON object")
                && heard.results[3].contains("no such tool")
                && heard.images.len() == 1
        );
    }
}

#[test]
fn an_unknown_model_or_a_truncated_answer_exits_1_in_every_mode() {
    for provider in PROTOCOLS {
        let bench = Bench::of(Model::start(provider, |_, _| {
            vec![text("Half"), bash("touch made"), Say::Cut].into()
        }));
        for mode in ["", "-q", "--json", "--stream"] {
            for (flags, words) in [
                ("-m x", "model_not_found: HTTP 404: no such model"),
                ("", "cut short: max_output_tokens"),
            ] {
                let ran = bench.run(&format!("go {mode} {flags}"));
                assert!(ran.status == Some(1) && ran.stderr.contains(words), "{provider} {ran:?}");
            }
        }
        assert!(bench.model.server.requests().len() == 8 && !bench.user.path("work/made").exists());
    }
}

#[test]
fn a_model_that_says_nothing_is_asked_once_more() {
    let saying = |last| Bench::saying(vec![vec![text("Looking"), bash("true")], Vec::new(), last]);
    assert_eq!(saying(vec![text("Found")]).summary("go", 0)["answer"], "Found");
    assert_eq!(
        saying(Vec::new()).summary("go", 1)["stats"]["errors"],
        json!(["the model's answer is empty"])
    );
}

#[test]
fn reasoning_that_no_longer_holds_is_left_out() {
    let bench = Bench::of(Model::start("anthropic", |number, heard| match number {
        0 => vec![text("Looking"), bash("true")].into(),
        2.. if heard.body.to_string().contains("signature") => Answer::Raw(refusal(
            400,
            "invalid_request_error",
            "Invalid `signature` in `thinking` block",
        )),
        _ => vec![text("Done")].into(),
    }));
    bench.summary("--session s go", 0);
    // This server, unlike the service, then insists on the reasoning that it has refused.
    bench.run("--session s again --sandbox off");
    let sent: Value = bench.model.server.requests().pop().unwrap().body.parse().unwrap();
    assert_eq!(sent["messages"][1]["content"][0], json!({ "type": "text", "text": "Looking" }));
}

#[test]
fn pieces_of_a_chat_are_put_together_as_servers_cut_them() {
    let chunk = |delta| json!({ "choices": [{ "delta": delta }] });
    let detail = move |text, signature: Value| {
        chunk(
            json!({ "reasoning_details": [{ "type": "t", "index": 0, "text": text, "signature": signature }] }),
        )
    };
    let unnamed = move |word| {
        chunk(
            json!({ "tool_calls": [{ "index": 0, "function": { "name": "Bash", "arguments": json!({ "command": format!("echo {word}") }).to_string() } }] }),
        )
    };
    let bench = Bench::of(Model::start("chat", move |number, _| match number {
        0 => Answer::Raw(stream(vec![
            detail("a", Value::Null),
            detail("b", json!("s")),
            unnamed("x"),
            unnamed("y"),
            json!("[DONE]"),
        ])),
        1 => Answer::Raw(stream(vec![
            json!({ "choices": [{ "delta": { "content": "Hal" }, "finish_reason": "abort" }] }),
        ])),
        _ => Answer::Raw(stream(vec![
            chunk(json!({ "content": [{ "type": "text", "text": "Whole" }] })),
            json!("[DONE]"),
        ])),
    }));
    assert_eq!(bench.summary("go", 0)["answer"], "Whole");
    let heard = bench.model.last();
    assert_eq!(heard.results, ["x\n", "y\n"]);
    assert_eq!(
        heard.body["messages"][2]["reasoning_details"],
        json!([{ "type": "t", "index": 0, "text": "ab", "signature": "s" }])
    );
}

#[test]
fn what_may_pass_is_tried_again() {
    let bench = Bench::of(Model::start("openai", |number, _| match number {
        0 => Answer::Raw(
            refusal(429, "rate_limit_exceeded", &format!("slow down, {KEY}"))
                .header("Retry-After", "0"),
        ),
        1 => Answer::Raw(stream(vec![
            json!({ "type": "error", "code": "rate_limit_exceeded", "message": "Try again in 20ms" }),
        ])),
        2 => Answer::Raw(Reply::new(503, "<h1>Busy</h1>").header("retry-after-ms", "30")),
        _ => vec![text("Whole")].into(),
    }));
    let ran = bench.run("go --stream");
    let retries = events(&ran).into_iter().filter(|event| event["type"] == "model_retry");
    assert_eq!(Value::from_iter(retries.map(|it| it["delay_ms"].clone())), json!([0, 20, 30]));
    assert!(
        ran.status == Some(0)
            && ran.stderr.contains("slow down")
            && !(ran.stdout + &ran.stderr).contains(KEY)
    );

    let failures: [fn() -> Answer; 2] = [
        || Answer::Raw(Reply::stall(HEAD)),
        || Answer::Sends(vec![text("Lost")], |mut events| stream(events.drain(..3).collect())),
    ];
    for fail in failures {
        let bench = Bench::of(Model::start("openai", move |number, _| {
            if number < 2 { fail() } else { vec![text("Whole")].into() }
        }));
        assert_eq!(
            bench.summary("go --idle-timeout 1s --max-attempts 1", 1)["stats"]["failures"]
                .as_array()
                .unwrap()
                .len(),
            1
        );
        assert_eq!(bench.summary("go --idle-timeout 1s", 0)["answer"], "Whole");
    }
    let spent = Bench::of(Model::start("openai", |_, _| {
        Answer::Raw(refusal(429, "insufficient_quota", "pay"))
    }));
    assert_eq!(
        spent.summary("go", 1)["stats"]["failures"],
        json!(["insufficient_quota: HTTP 429: pay"])
    );
    assert_eq!(spent.model.all().len(), 1);
}

#[test]
fn what_a_model_turns_down_is_left_out() {
    let bench = Bench::of(Model::start("chat", |_, heard| match () {
        () if heard.body.get("reasoning_effort").is_some() => {
            Answer::Raw(refusal(400, "bad", "Unsupported parameter: 'reasoning_effort'"))
        }
        () if !heard.images.is_empty() => {
            Answer::Raw(refusal(400, "bad", "Output of tool call should be text"))
        }
        () if heard.results.is_empty() => {
            vec![call("ViewImage", json!({ "path": "a.png" }))].into()
        }
        () => vec![text("Done")].into(),
    }));
    image::RgbImage::new(2, 2).save(bench.user.path("work/a.png")).unwrap();
    assert!(bench.heard("go").texts[2].contains("cannot see"));
}

#[test]
fn a_codex_login_is_checked_and_only_read() {
    let bench = Bench::of(Model::saying("openai-codex", Vec::new()));
    let login = |seconds: i64, account: &str| {
        let claims = json!({ "exp": jiff::Timestamp::now().as_second() + seconds, "https://api.openai.com/auth": { "chatgpt_account_id": "acct" } });
        let token = format!("h.{}.s", BASE64_URL_SAFE_NO_PAD.encode(claims.to_string()));
        let file = json!({ "auth_mode": "chatgpt", "tokens": { "access_token": token, "account_id": account } }).to_string();
        bench.user.write(".codex/auth.json", &file);
        (token, file)
    };
    let blocked = |flags: &str, words| {
        bench.run(&format!("--json go {flags}")).fails("invalid_input", 2, words)["details"]["findings"][0]["code"].clone()
    };
    assert_eq!(blocked("", "codex login"), "auth_missing");
    login(-5, "acct");
    assert_eq!(blocked("", "has expired"), "auth_expired");
    login(9000, "other");
    blocked("", "another account");
    let (token, file) = login(600, "acct");
    blocked("--base-url https://elsewhere.example", "only to its own service");
    assert!(
        bench.summary("go --max-output-tokens 99", 0)["stats"]["warnings"][0]
            .as_str()
            .unwrap()
            .contains("expires in 9 minutes")
    );
    let (sent, body) = (bench.model.server.requests().remove(0), bench.model.last().body);
    assert_eq!(
        (sent.header("authorization"), sent.header("chatgpt-account-id")),
        (Some(&*format!("Bearer {token}")), Some("acct"))
    );
    assert!(
        sent.header("session-id") == body["prompt_cache_key"].as_str()
            && body.get("max_output_tokens").is_none()
            && body["instructions"].is_string()
    );
    assert_eq!(bench.user.shell("chmod 644 .codex/auth.json; cat .codex/*").text(), file);
    blocked("", "chmod 600");
}

#[test]
fn each_provider_takes_its_own_key() {
    let keys = [
        ("openai", "OPENAI"),
        ("openrouter", "OPENROUTER"),
        ("fireworks", "FIREWORKS"),
        ("anthropic", "ANTHROPIC"),
        ("gemini", "GOOGLE"),
    ];
    for (provider, name) in keys.into_iter().chain([("ollama", "")]) {
        let bench = Bench::of(Model::saying(provider, Vec::new()));
        let run = |set: &str| {
            bench
                .user
                .shell(&format!("env -u UAH_LLM_API_KEY {set} $HELVE agent -C work go"))
                .status
        };
        assert_eq!(
            (run(""), run(&format!("{name}_API_KEY={KEY}"))),
            (Some(if name.is_empty() { 0 } else { 2 }), Some(0)),
            "{provider}"
        );
        let sent = bench.model.server.requests().pop().unwrap();
        assert_eq!(sent.headers.iter().any(|(_, value)| value.contains(KEY)), !name.is_empty());
        assert_eq!(sent.header("x-session-id").is_some(), provider == "openrouter");
    }
}
