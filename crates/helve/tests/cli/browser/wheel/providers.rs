//! Each provider's model fills in one form with its own tools, and the page says what it got.

use serde_json::{Value, json};

use super::{BLUE, Desk, GREEN, RED, driven, saying, served, service};
use crate::agent::model::{Answer, Heard, KEY, Model, Say, call, refusal, text};
use crate::user::User;

const NAME: &str = "Inès 斧";

#[track_caller]
fn signs_up((desk, model): (Desk, Model), reference: &str) -> Vec<Heard> {
    desk.open("signup");
    assert_eq!(desk.ok(&format!("-m {reference} --print 'Sign me up'")), "Done");
    desk.heard(&[&format!("{NAME} true")]);
    let all = model.all();
    assert_eq!(all.len(), model.server.requests().len(), "a request was refused");
    assert!(all.iter().all(|heard| heard.images.len() <= 4));
    assert!(
        all.last().unwrap().results.iter().all(|it| !it.contains("Error")),
        "{:?}",
        model.last().results
    );
    all
}

fn by_functions(turn: usize, heard: &Heard) -> Vec<Say> {
    let click = |label| call("browser_click", json!({ "ref": heard.reference(label) }));
    match turn {
        0 => vec![call("browser_snapshot", json!({}))],
        1 => vec![
            call(
                "browser_fill",
                json!({ "ref": heard.reference("textbox \"Name\""), "value": NAME }),
            ),
            click("checkbox \"News\""),
        ],
        2 if heard.tools.contains(&"browser_act".to_owned()) => {
            let step = json!({ "type": "click", "ref": heard.reference("button \"Send\""), "expect": { "type": "title", "equals": "Sent" } });
            vec![call("browser_act", json!({ "steps": [step] }))]
        }
        2 => vec![
            click("button \"Send\""),
            call("browser_wait_for", json!({ "expect": { "type": "title", "equals": "Sent" } })),
        ],
        _ => vec![text("Done")],
    }
}

#[test]
fn six_providers_fill_in_a_form_with_functions() {
    let models = [
        ("openai", "gpt-5.6-sol"),
        ("meta", "meta:muse-spark-1.1"),
        ("xai", "grok-4.5"),
        ("moonshotai", "moonshot:kimi-k3"),
        ("anthropic", "claude-haiku-4-5"),
        ("chat", "chat:qwen3:8b"),
    ];
    for (provider, reference) in models {
        let all = signs_up(driven(provider, by_functions), reference);
        let browsing = all[0].tools.iter().filter(|it| it.starts_with("browser_")).count();
        assert_eq!(
            (browsing, all[0].tools.len() - browsing),
            (if provider == "moonshotai" { 17 } else { 18 }, 5),
            "{provider}"
        );
        assert!(
            all[0].images.is_empty() && reference.ends_with(all[0].body["model"].as_str().unwrap())
        );
        let outline = &all[1].results[0];
        assert!(
            outline.starts_with("<untrusted_page_data>\n") && outline.contains("Delete everything"),
            "{outline}"
        );
        assert_eq!(outline.matches("untrusted_page_data").count(), 2);
    }
}

fn by_browser(turn: usize, heard: &Heard) -> Vec<Say> {
    let act = |action: &str, mut input: Value| {
        input["action"] = action.into();
        call("browser", input)
    };
    let point = |colour| json!({ "type": "coordinate", "x": heard.seen(colour).0[0], "y": heard.seen(colour).0[1] });
    let element = |label| json!({ "type": "ref", "ref": heard.reference(label) });
    match turn {
        0 => {
            vec![act("read_page", json!({ "filter": "interactive" })), act("screenshot", json!({}))]
        }
        1 => vec![
            act("left_click", json!({ "target": point(RED) })),
            act("type", json!({ "text": "wrong" })),
            act("key", json!({ "text": "BackSpace", "repeat": 5 })),
            act("type", json!({ "text": NAME })),
            act("form_input", json!({ "target": element("checkbox \"News\""), "value": true })),
            act("left_click", json!({ "target": element("button \"Send\"") })),
        ],
        _ => vec![text("Done")],
    }
}

#[test]
fn anthropic_has_its_own_tool_or_else_the_same_as_a_function() {
    let all = signs_up(driven("anthropic", by_browser), "anthropic:claude-opus-5");
    assert_eq!(all[0].body["tools"][0]["type"], "browser_20260701");

    let model = service("anthropic", |number, heard| match heard.body["tools"][0].get("type") {
        Some(_) => Answer::Raw(refusal(
            400,
            "invalid_request_error",
            "Unexpected value(s) `browser-use-2026-07-01` for the `anthropic-beta` header",
        )),
        None => by_browser(number - 1, heard).into(),
    });
    let user = served(User::new(), "anthropic", &model)
        .env("ANTHROPIC_API_KEY", "loses")
        .env("ANTHROPIC_OAUTH_TOKEN", KEY);
    let desk = Desk::of(user.env("UAH_LLM_API_KEY", "is for another"));
    desk.open("signup");
    assert_eq!(desk.verb("-m claude-sonnet-5 --print 'Sign me up'").stdout, "Done\n");
    desk.heard(&[&format!("{NAME} true")]);
    assert_eq!(
        model.server.requests().pop().unwrap().header("anthropic-beta"),
        Some("oauth-2025-04-20")
    );
}

/// Works by sight alone, one action a turn.
fn by_sight(
    click: fn([u32; 2]) -> Say,
    write: Say,
    scroll: Say,
) -> impl Fn(usize, &Heard) -> Vec<Say> {
    move |turn, heard| {
        vec![match turn {
            0 => click(heard.grid(RED)),
            1 => write.clone(),
            2 => click(heard.grid(GREEN)),
            3 => scroll.clone(),
            4 => click(heard.grid(BLUE)),
            _ => text("Done"),
        }]
    }
}

#[test]
fn google_works_by_sight() {
    let click = |[x, y]: [u32; 2]| call("click", json!({ "x": x, "y": y, "intent": "Go on" }));
    let scroll = call(
        "scroll",
        json!({ "x": 500, "y": 500, "direction": "down", "magnitude_in_pixels": 900 }),
    );
    let all = signs_up(
        driven("google", by_sight(click, call("type", json!({ "text": NAME })), scroll)),
        "gemini:gemini-3.6-flash",
    );
    assert_eq!(Vec::from_iter(all.iter().map(|it| it.images.len())), [1, 2, 3, 4, 4, 4]);
    assert!(
        all[5].results[4].parse::<Value>().unwrap()["url"]
            .as_str()
            .unwrap()
            .ends_with("/signup.html")
    );
}

#[test]
fn tzafon_works_by_sight() {
    let click = |[x, y]: [u32; 2]| {
        call("computer", json!({ "type": "click", "x": x, "y": y, "button": "left" }))
    };
    let scroll = call(
        "computer",
        json!({ "type": "scroll", "x": 500, "y": 500, "scroll_x": 0, "scroll_y": 900 }),
    );
    let write = call("computer", json!({ "type": "type", "text": NAME }));
    signs_up(driven("tzafon", by_sight(click, write, scroll)), "tzafon.northstar-cua-fast");
}

#[test]
fn yutori_works_by_sight() {
    for model in ["yutori:n1.5-latest", "n1-latest"] {
        let click = |at: [u32; 2]| call("left_click", json!({ "coordinates": at }));
        let scroll =
            call("scroll", json!({ "coordinates": [500, 500], "direction": "down", "amount": 9 }));
        let all = signs_up(
            driven("yutori", by_sight(click, call("type", json!({ "text": NAME })), scroll)),
            model,
        );
        assert!(
            all[0].tools.contains(&"computer_screenshot".to_owned())
                && all[1].results[0].contains("\nCurrent URL: http")
        );
    }
}

#[test]
fn a_model_that_only_sees_can_drag_hold_keys_and_follow_a_popup() {
    let page = "<script src=/report.js></script><body style='height:99vh' \
        onmouseup='report(`up ${event.x} ${event.shiftKey}`)' onmousemove='event.buttons && event.x > 900 && (self.once ??= report(`dragging`))' \
        onkeydown='event.key == `p` && window.open(`/plain.html`)'>";
    let flagged = json!({ "x": 1, "y": 1, "safety_decision": { "decision": "require_confirmation", "explanation": "It buys" } });
    let (desk, model) = saying(
        "google",
        vec![
            vec![call(
                "drag_and_drop",
                json!({ "start_x": 100, "start_y": 100, "end_x": 500, "end_y": 100 }),
            )],
            vec![
                call("key_down", json!({ "key": "shift" })),
                call("click", json!({ "x": 250, "y": 100 })),
                call("key_up", json!({ "key": "Shift" })),
            ],
            vec![call("click", flagged), call("click", json!({ "x": 750, "y": 100 }))],
            vec![call("press_key", json!({ "key": "p" })), call("wait", json!({ "seconds": 0.5 }))],
        ],
    );
    desk.ok(&format!(
        "open 'URL/html?{}'",
        url::form_urlencoded::Serializer::new(String::new()).append_pair("is", page).finish()
    ));
    assert_eq!(desk.ok("-m gemini-3.6-flash -p 'Go on'"), "Done");
    desk.heard(&["dragging", "up 960 false", "up 480 true"]);
    let results = model.last().results;
    assert!(
        results[4].contains("It buys") && results[5].contains("a call before it failed"),
        "{results:?}"
    );
    assert!(
        results[7].contains("/plain.html") && desk.ok("url").ends_with("/plain.html"),
        "{results:?}"
    );
}

#[test]
fn models_are_listed_resolved_and_added_to() {
    let user = User::new();
    let listed = user.run("browser models -p gemini");
    let lines: Vec<Vec<_>> =
        listed.text().lines().map(|it| it.split_whitespace().take(3).collect()).collect();
    assert_eq!(
        (&lines[0], &lines[4]),
        (
            &vec!["REF", "PROVIDER", "MODEL"],
            &vec!["google:gemini-3.6-flash", "google", "gemini-3.6-flash"]
        )
    );
    assert_eq!(user.run("browser models moonshot --json").json()[0]["ref"], "moonshotai:kimi-k3");

    let mine = "\u{feff}version: 1\r\nmodels:\r\n  - { ref: 'chat:grok-4.5', base_url: 'http://127.0.0.1:1/v1', key_variable: MY_KEY }\r\n";
    user.write(".helve/models.yaml", mine);
    for (line, status, words) in [
        ("models -p opnai", 2, "openai"),
        ("click Save", 2, "Words go to a model"),
        ("do go", 2, "openai:gpt-5.6-sol needs a key: set OPENAI_API_KEY"),
        ("--print go -m claude-opus-5", 1, "set ANTHROPIC_OAUTH_TOKEN or ANTHROPIC_API_KEY"),
        ("click 'the button' -m chat:grok-4.5", 2, "set MY_KEY"),
        ("observe -m grok-4.5", 2, "ambiguous: it matches xai:grok-4.5, chat:grok-4.5"),
        (
            "observe -m claude-haiku",
            2,
            "anthropic:claude-haiku-4-5, anthropic:claude-haiku-4-5-20251001",
        ),
        ("observe -m openai:gpt-5.6-sl", 2, "did you mean `gpt-5.6-sol`"),
        ("observe -m chat:any", 2, "CHAT_BASE_URL"),
        ("observe --thinking hard", 2, "minimal"),
        ("do go --max-steps 0", 2, "max_steps"),
        ("--print", 2, "--print requires a prompt"),
        ("'open the news'", 2, "Give --print"),
        ("snapshto", 2, "snapshot"),
    ] {
        // A browser that started would be a failure of another kind.
        let ran = crate::user::Ran::from(
            user.command(&format!("browser {line}"))
                .env("HELVE_BROWSER_PATH", "/none")
                .output()
                .unwrap(),
        );
        assert!(
            ran.status == Some(status) && ran.stdout.is_empty() && ran.stderr.contains(words),
            "{line}: {ran:?}"
        );
    }
    assert_eq!(user.shell("find .helve/browser -type f").text(), "");

    for (entry, words) in [
        ("{ ref: lonely }", "provider:model"),
        ("{ ref: 'xai:a', tools: google }", "only google"),
        ("{ ref: 'xai:a', nme: A }", "nme"),
        ("{ ref: 'xai:a', key_variable: sk-1 }", "not the key"),
    ] {
        user.write(".helve/models.yaml", format!("version: 1\nmodels: [{entry}]"));
        user.call("browser models").fails("config_error", 2, words);
    }
}
