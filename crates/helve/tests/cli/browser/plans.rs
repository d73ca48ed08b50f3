//! `act`: a plan has worked only if its evidence came after its input.

use serde_json::{Value, json};

use super::Desk;
use crate::user::{Ran, User};

fn act(desk: &Desk, plan: Value, flags: &str) -> Ran {
    desk.user.write("plan.json", plan.to_string());
    desk.verb(&format!("act @plan.json {flags}"))
}

#[track_caller]
fn ends(ran: &Ran, status: i32, start: &str) {
    assert!(ran.status == Some(status) && ran.stdout.starts_with(start), "{ran:?}");
}

fn text(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

#[test]
fn a_plan_has_one_of_three_outcomes() {
    let desk = Desk::at("shop");
    desk.ok("wait --text first");
    let (field, more) = (desk.refs("textbox \"Search\"").remove(0), desk.button("More"));
    let steps = json!([
        { "type": "fill", "ref": field, "value": "as" },
        { "type": "type", "text": "h" },
        { "type": "key", "text": "Enter" },
    ]);
    let expect = json!({ "type": "role_name", "role": "listitem", "exists": true });
    let worked = act(
        &desk,
        json!({ "steps": steps, "expect": { "all": [expect, { "type": "text", "text": "first", "exists": false }] } }),
        "",
    );
    ends(&worked, 0, "browser_act: worked\nstep 0 fill: unknown");
    assert!(
        worked.stdout.contains("final expectation: newly_verified")
            && worked.stdout.contains("\"ash\"")
    );

    let click =
        |expect| json!({ "type": "click", "ref": more, "expect": expect, "timeout_ms": 1500 });
    let never = json!({ "type": "fill", "ref": field, "value": "never" });
    let unknown = act(&desk, json!({ "steps": [click(text("More")), never] }), "");
    ends(&unknown, 1, "browser_act: unknown\nstopped_at: 0 (control_flow)");
    let didnt = act(&desk, json!({ "steps": [click(text("Sold out")), never] }), "");
    ends(&didnt, 1, "browser_act: didnt\nstopped_at: 0 (expectation_failed)");
    assert!(!desk.ok("snapshot").contains("never"));

    let stale = act(&desk, json!({ "steps": [{ "type": "click", "ref": "e999" }] }), "-f json");
    let error = stale.fails("expectation_failed", 1, "the plan did not work");
    assert_eq!(error["details"]["stopped_at"], json!({ "step": 0, "reason": "stale_ref" }));
}

#[test]
fn a_new_page_or_a_dialog_ends_a_plan() {
    let desk = Desk::at("dialogs");
    let click = |target: String| json!({ "type": "click", "ref": target });
    let plan = json!({ "steps": [click(desk.button("Delete")), click(desk.button("Warn"))] });
    ends(&act(&desk, plan, ""), 1, "browser_act: unknown\nstopped_at: 0 (dialog)");
    desk.heard(&["sure false"]);

    desk.ok_but("open URL/navigations.html", "beforeunload");
    let leave = |expect| json!({ "steps": [click(desk.link("Slow"))], "expect": expect });
    ends(&act(&desk, leave(text("Plain page")), ""), 1, "browser_act: unknown");
    desk.open("navigations");
    let ran = act(&desk, leave(json!({ "type": "url", "contains": "plain" })), "");
    ends(&ran, 0, "browser_act: worked\nstopped_at: 0 (navigation)");
    assert!(ran.stdout.contains("-> Plain\n") && ran.stdout.contains("button \"Press\" [e"));
}

#[test]
fn an_invalid_plan_starts_nothing() {
    let desk = Desk::of(User::new());
    let key = json!({ "type": "key", "text": "Enter" });
    let plans = [
        (json!({ "steps": [key, { "type": "click", "ref": "e1", "reff": 1 }] }), "reff"),
        (json!({ "steps": [key, { "type": "key", "text": "Entr" }] }), "Entr"),
        (json!({ "steps": vec![&key; 21] }), "20"),
        (json!({ "steps": [key], "expect": { "type": "txt" } }), "txt"),
    ];
    for (plan, words) in plans {
        let ran = act(&desk, plan, "");
        assert!(
            ran.status == Some(2) && ran.stdout.is_empty() && ran.stderr.contains(words),
            "{ran:?}"
        );
    }
    desk.fails("act '{\"steps\": ['", 2, "line 1");
    assert_eq!(desk.ok("session list"), "(no named sessions)");
}
