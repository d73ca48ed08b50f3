//! `delivery`.

use serde_json::{Value, json};

use crate::drift::{STEPS, Site, changed};
use crate::user::{READ, User};

fn spec(gates: Value, strategies: &[&str]) -> Value {
    let strategy = |(id, priority): (&&str, usize)| json!({ "id": id, "kind": "adapter", "label": id, "priority": priority, "command": "t.op", "args": { "q": "ash" } });
    json!({
        "objective": { "id": "o", "goal": "g", "evidence_gates": gates, "attempt_budget": { "max_attempts": 3, "max_attempts_per_strategy": 2 } },
        "strategies": Value::from_iter(strategies.iter().zip(0..).map(strategy)),
        "runs": [],
    })
}

/// Makes the next attempt, adds it to the spec, and gives the status and the next action.
#[track_caller]
fn attempt(user: &User, spec: &mut Value) -> (String, Value) {
    user.write("spec.json", spec.to_string());
    let ran = user.call("delivery run spec.json");
    let data = &ran.stdout.parse::<Value>().expect(&ran.stderr)["data"];
    assert_eq!(data["result"]["exit_code"], ran.status.unwrap());
    spec["runs"]
        .as_array_mut()
        .unwrap()
        .push(json!({ "run_id": data["run_id"], "strategy_id": data["strategy_id"] }));
    user.write("spec.json", spec.to_string());
    let assessment = user.call("delivery assess spec.json").data()["assessment"].take();
    assert_eq!(data["trajectory"]["assessment"], assessment);
    (format!("{} {}", assessment["status"], assessment["next_action"]).replace('"', ""), assessment)
}

fn site(head: &str) -> Site {
    Site::of(&format!(
        "{head}args: {{ q: {{ required: true, positional: true }} }}\npipeline:\n  - fetch: {{ url: 'URL/${{{{ args.q }}}}' }}\n{STEPS}"
    ))
}

#[test]
fn gates_on_the_result_lead_through_retries_to_the_end_of_the_budget() {
    let site = site(READ);
    let gates = json!([{ "kind": "min_rows", "min": 1 }, { "kind": "result_matches", "path": "$[*].title", "contains": "Elm" }]);
    let mut spec = spec(gates, &["a", "b"]);
    let (next, assessment) = attempt(site.says(json!({ "results": [] })), &mut spec);
    assert_eq!(
        (&*next, &assessment["gates"][0]["actual"]),
        ("needs_retry retry_strategy", &json!(0))
    );
    let (next, assessment) = attempt(site.says(changed(&[])), &mut spec);
    assert_eq!(
        (&*next, &assessment["gates"][1]["actual"]),
        ("needs_retry switch_strategy", &json!("Ash handle"))
    );
    assert_eq!(attempt(&site.user, &mut spec.clone()).0, "exhausted inspect_failure");
    site.user.call("delivery run spec.json").fails("invalid_input", 2, "exhausted");
    assert_eq!(attempt(site.says(changed(&[("Hickory", "Elm")])), &mut spec).0, "delivered stop");
    assert_eq!(site.server.targets(), ["/ash"; 4]);
    let trajectory =
        site.user.call("delivery trajectory spec.json --recorded-at 2026-01-02").data();
    assert_eq!(
        (&trajectory["verification_status"], &trajectory["recorded_at"]),
        (&json!("verified"), &json!("2026-01-02"))
    );
    assert_eq!(trajectory["trials"][0]["failed_gates"], json!(["min_rows", "result:$[*].title"]));
}

#[test]
fn drift_asks_for_a_repair_even_when_rows_came() {
    let (site, mut spec) = (site(READ), spec(json!([]), &["a"]));
    let user = site.says(changed(&[("html_url", "htmlUrl")]));
    assert_eq!(attempt(user, &mut spec).0, "needs_repair repair_adapter");
    let candidate = &user.call("delivery repair-candidate spec.json").data()["candidate"];
    assert_eq!(candidate["adapter_path"], json!(user.path(".helve/adapters/t/op.yaml")));
    let verify = candidate["verify_command"].as_str().unwrap().strip_prefix("helve ").unwrap();
    user.call(&format!("{verify} --apply")).data();
    assert_eq!(attempt(user, &mut spec).0, "delivered stop");
    assert_eq!(user.call("delivery repair-candidate spec.json").data()["candidate"], Value::Null);
}

#[test]
fn a_login_blocks_and_a_write_is_not_made_twice() {
    let reader = site(READ);
    assert_eq!(
        attempt(reader.says("<input type=password>"), &mut spec(json!([]), &["a"])).0,
        "blocked request_auth"
    );
    let writer = site("helve: 1\noperation_effect: send_message\n");
    let gates = json!([{ "kind": "required_fields", "fields": ["receipt"] }]);
    assert_eq!(attempt(&writer.user, &mut spec(gates, &["a", "b"])).0, "exhausted inspect_failure");
}

#[test]
fn the_template_of_do_is_ready_and_a_bad_spec_is_refused() {
    let user = User::new();
    let template =
        user.call("do top 3 stories on hacker news").data()["delivery_spec_template"].take();
    user.write("spec.json", format!("\u{feff}{template}"));
    assert_eq!(user.call("delivery assess spec.json").data()["assessment"]["status"], "ready");
    let mut inline = spec(json!([{ "kind": "min_evidence_count", "min": 1 }]), &["a"]);
    inline["attempts"] = json!([{ "id": "x", "ordinal": 1, "strategy_id": "a", "run_id": "r", "summary": { "status": "failed", "evidence_count": 1 }, "error": { "code": "stale_ref", "message": "", "adapter_path": "a.yaml" } }]);
    user.write("spec.json", inline.to_string());
    assert_eq!(
        user.call("delivery assess spec.json").data()["assessment"]["diagnosis"]["code"],
        "adapter_drift"
    );
    for (text, words) in [
        (
            spec(json!([{ "kind": "min_row", "min": 1 }]), &["a"]).to_string(),
            "unknown variant `min_row`",
        ),
        (
            spec(json!([]), &["a"]).to_string().replace("evidence_gates", "gates"),
            "unknown field `gates`",
        ),
        (spec(json!([]), &["a", "a"]).to_string(), "two strategies"),
        (spec(json!([]), &[]).to_string(), "no strategy"),
        ("{".to_owned(), "not JSON"),
    ] {
        user.write("spec.json", text);
        user.call("delivery assess spec.json").fails("invalid_input", 2, words);
    }
}
