use std::sync::Mutex;

use async_trait::async_trait;
use serde_json::json;

use super::*;
use crate::Refs;
use crate::tree::sketch;

/// Shows its first screen, and the next after each input.
struct Slides {
    screens: Vec<Observation>,
    inputs: Mutex<usize>,
    refs: Mutex<Refs>,
}

#[async_trait]
impl Surface for Slides {
    const LABEL: &str = "act";

    async fn observe(&self, _: bool) -> Result<Observation> {
        Ok(self.screens[*self.inputs.lock().unwrap()].clone())
    }

    async fn perform(&self, action: &Action) -> Result<()> {
        match action {
            Action::Hover { target } => return Err(target.stale()),
            Action::Type { .. } => return Err(Error::internal("nothing has the focus")),
            _ => *self.inputs.lock().unwrap() += 1,
        }
        Ok(())
    }

    fn with_refs<T>(&self, work: impl FnOnce(&mut Refs) -> T) -> Option<T> {
        Some(work(&mut self.refs.lock().unwrap()))
    }
}

fn showing(text: &str) -> Observation {
    Observation { tree: sketch(&format!("text {text}")), ..Observation::default() }
}

fn text(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

fn click(expect: Value) -> Value {
    json!({ "type": "click", "ref": "e1", "expect": expect })
}

async fn report(screens: &[Observation], plan: Value) -> (Report, usize) {
    let slides = Slides { screens: screens.to_vec(), inputs: 0.into(), refs: Mutex::default() };
    let report = run(&slides, &Plan::parse(&plan.to_string()).unwrap()).await.unwrap();
    (report, slides.inputs.into_inner().unwrap())
}

/// The outcome, the reason for a stop, and the number of inputs sent.
async fn verdict(screens: &[Observation], plan: Value) -> String {
    let (report, inputs) = report(screens, plan).await;
    let reason = report.stopped_at.map_or("-", |stop| stop.reason.as_str());
    format!("{} {reason} {inputs}", report.outcome)
}

#[tokio::test(start_paused = true)]
async fn a_report_gives_the_evidence() {
    let plan = json!({ "steps": [click(text("DONE  now"))], "expect": text("done") });
    let (report, _) = report(&[showing("Idle"), showing("Done now")], plan).await;
    let lines = [
        "act: worked",
        "step 0 click: worked — action dispatched; expectation newly_verified",
        "  initial: text absent",
        "  final: text present",
        "final expectation: newly_verified",
        "  initial: text absent",
        "  final: text present",
        "successor:  ()",
        "diff: +1 -1",
        "  + StaticText \"Done now\"",
        "  - StaticText \"Idle\"",
        "StaticText \"Done now\"",
    ];
    assert_eq!(report.text, lines.join("\n"));
}

#[tokio::test(start_paused = true)]
async fn only_new_evidence_is_proof() {
    let screens = [showing("a"), showing("a b"), showing("c")];
    let blind = json!({ "type": "click", "ref": "e1" });
    for (plan, wanted) in [
        (json!({ "steps": [click(text("b")), click(text("c"))] }), "worked - 2"),
        (json!({ "steps": [click(text("a")), blind] }), "unknown control_flow 1"),
        (json!({ "steps": [click(text("z")), blind] }), "didnt expectation_failed 1"),
        (json!({ "steps": [blind, click(text("c"))] }), "unknown - 2"),
        (json!({ "steps": [blind, blind], "expect": text("c") }), "worked - 2"),
        (json!({ "steps": [blind, blind], "expect": text("b") }), "didnt - 2"),
        (json!({ "steps": [click(json!({ "all": [text("a"), text("b")] }))] }), "worked - 1"),
        (
            json!({ "steps": [click(json!({ "any": [text("a"), text("b")] }))] }),
            "unknown control_flow 1",
        ),
        (json!({ "steps": [{ "type": "hover", "ref": "e1" }, blind] }), "didnt stale_ref 0"),
        (
            json!({ "steps": [{ "type": "type", "text": "x" }], "expect": text("b") }),
            "unknown action_failed 0",
        ),
        (
            json!({ "steps": [{ "type": "wait", "ms": 50, "timeout_ms": 9 }] }),
            "unknown step_timeout 0",
        ),
        (
            json!({ "steps": [{ "type": "wait", "ms": 50 }], "timeout_ms": 9 }),
            "unknown global_timeout 0",
        ),
    ] {
        assert_eq!(verdict(&screens, plan.clone()).await, wanted, "{plan}");
    }
}

#[tokio::test(start_paused = true)]
async fn shifting_ground_stops_a_plan() {
    let moved = Observation { document: 1, url: "/done".to_owned(), ..showing("b") };
    let mut unreadable = showing("b");
    unreadable.tree.is_whole = false;
    let url = json!({ "type": "url", "changed": true });
    let gone = json!({ "type": "text", "text": "a", "exists": false });
    for (after, steps, wanted) in [
        (moved.clone(), vec![click(url.clone())], "worked navigation 1"),
        (moved.clone(), vec![click(url), click(text("c"))], "unknown navigation 1"),
        (moved, vec![click(gone.clone())], "unknown navigation 1"),
        (unreadable, vec![click(gone)], "unknown control_flow 1"),
        (Observation { dialogs: 1, ..showing("b") }, vec![click(text("b"))], "unknown dialog 1"),
        (
            Observation { windows: 1, ..showing("b") },
            vec![click(text("b"))],
            "unknown control_flow 1",
        ),
    ] {
        assert_eq!(verdict(&[showing("a"), after], json!({ "steps": steps })).await, wanted);
    }
}

#[test]
fn a_fault_anywhere_is_named() {
    let step = |step: Value| json!({ "steps": [{ "type": "wait" }, step] });
    for (plan, words) in [
        (json!([]), "not an object"),
        (json!({ "steps": [] }), "0 steps"),
        (json!({ "steps": vec![json!({ "type": "wait" }); 21] }), "21 steps"),
        (json!({ "step": [] }), "did you mean `steps`"),
        (json!({ "steps": [{ "type": "wait" }], "poll_ms": 5 }), "`poll_ms` is 5"),
        (json!({ "steps": [{ "type": "wait" }], "successor": { "deep": 1 } }), "`deep`"),
        (step(json!({ "type": "tap" })), "step 1: unknown variant `tap`"),
        (step(json!({ "type": "click", "ref": "12" })), "not a ref"),
        (step(json!({ "type": "click", "ref": "e1", "force": true })), "`force`"),
        (step(json!({ "type": "click", "ref": "e1", "num_clicks": 4 })), "`num_clicks` is 4"),
        (step(json!({ "type": "wait", "ms": "1" })), "`ms` is \"1\""),
        (step(json!({ "type": "wait", "ms": 1.0, "timeout_ms": 0.5 })), "`timeout_ms` is 0.5"),
        (step(json!({ "type": "click", "ref": "e1", "modifiers": ["x"] })), "`x` is not one of"),
        (step(json!({ "type": "fill", "ref": "e1", "value": null })), "`value` is a string"),
        (step(json!({ "type": "key", "text": "Tab Retrun" })), "`Retrun` is not a key"),
        (step(click(json!({ "all": [] }))), "list of 1 to 20"),
        (step(click(json!({ "any": [{ "all": [text("a")] }] }))), "not further groups"),
        (step(click(json!({ "type": "url" }))), "needs `equals`"),
        (step(click(json!({ "type": "url", "changed": true, "x": 1 }))), "`x`"),
        (step(click(json!({ "type": "ref", "ref": "e1" }))), "needs `value`"),
    ] {
        let error = Plan::parse(&plan.to_string()).unwrap_err();
        assert!(error.code == Code::InvalidInput && error.message.contains(words), "{error}");
    }
}
