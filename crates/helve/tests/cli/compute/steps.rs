//! The desktop steps of adapters.

use serde_json::{Value, json};

use super::bed::Bed;
use crate::user::{Ran, User};

const STRICT: &str = "helve: 1\ndescription: Tries a step\n";

fn run(user: &User, steps: &str) -> Ran {
    user.adapter("t/op", format!("pipeline: [{steps}]"));
    user.call("t op")
}

fn calculator() -> Bed {
    let bed = Bed::new();
    bed.launch("galculator");
    bed
}

#[test]
fn an_adapter_works_a_calculator() {
    let bed = calculator();
    let adapter = r#"
args: { digit: { type: int, positional: true } }
pipeline:
  - focus_window: { processName: galculator }
  - compute_click: { app: galculator, name: "${{ args.digit }}" }
  - atspi_invoke: { app: galculator, name: [Produkt, "*"] }
  - atspi_find: { app: galculator, name: 6, first: true }
  - compute_click: { stable: "${{ data.ref }}" }
  - atspi_invoke: { app: galculator, name: "=" }
  - compute_wait: { app: galculator, text: 42, timeoutMs: "${{ 5 }}000" }
  - compute_snapshot: { app: galculator }
  - visual_wait: { ms: 1 }
"#;
    bed.user.adapter("calc/times", adapter);
    let data = bed.user.call("calc times 7").data().to_string();
    assert!(data.contains(r#"value=\"42\""#), "{data}");

    let steps =
        "compute_click: { app: galculator, name: Nowhere }, exec: { command: touch, args: [ran] }";
    run(&bed.user, steps).fails("not_found", 66, "Nowhere");
    assert_eq!(bed.user.read("ran"), None);
}

#[test]
fn steps_use_the_keyboard_the_clipboard_and_the_screen() {
    let bed = calculator();
    let typed =
        "visual_type: { app: galculator, text: 123 }, visual_key: { app: galculator, key: 4 }";
    run(&bed.user, typed).data();
    bed.shows("galculator", "value=\"1234\"");

    let copied = run(&bed.user, "clipboard_write: { text: 'é${{ 1 + 1 }}' }, clipboard_read: {}");
    assert!(copied.data().to_string().contains("é2"));
    run(&bed.user, "atspi_screenshot: { app: galculator, path: shot.png }").data();
    assert!(std::fs::read(bed.user.path("shot.png")).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn a_value_is_set_in_the_field_that_is_named_or_else_focused() {
    let bed = Bed::new();
    bed.launch("form");
    let field = bed.find("--app form --role input");
    let set = format!("atspi_set_value: {{ ref: '{field}', value: old }}");
    run(&bed.user, &format!("{set}, atspi_focus: {{ ref: '{field}' }}")).data();
    bed.shows("form", "value=\"old\"");
    run(&bed.user, "atspi_set_value: { app: form, value: 12 }").data();
    bed.shows("form", "value=\"12\"");
}

#[test]
fn a_step_of_another_system_stops_the_call() {
    let user = User::new();
    let touch = "exec: { command: touch, args: [ran] }";
    for (step, system) in [("applescript: { script: beep }", "macos"), ("uia_apps: {}", "windows")]
    {
        let needs = format!("needs {system}");
        run(&user, &format!("{touch}, {step}")).fails("service_unavailable", 69, &needs);
        assert_eq!(user.read("ran"), None);
    }
    let branch = |test| format!("{{ if: '{test}', then: [applescript: {{ script: beep }}] }}");
    run(&user, &branch("true")).fails("service_unavailable", 69, "this step needs macos");
    run(&user, &format!("{}, {touch}", branch("false"))).data();
    assert_eq!(user.read("ran").as_deref(), Some(""));
    let file = user.adapter("t/op", "pipeline: [ax_apps: {}]");
    let lint = user.run(&format!("lint {}", file.display()));
    assert!(lint.text().contains("`ax_apps` runs only on macos"));
}

#[test]
fn names_and_keys_are_checked() {
    let user = User::new();
    for (step, complaint) in [
        ("compute_clik: {}", "did you mean `compute_click`?"),
        ("compute_click: { nmae: OK }", "did you mean `name`?"),
        ("launch_app: {}", "`app` is missing"),
        ("clipboard_write: { text: a }", "the steps amount to `local_app`"),
    ] {
        user.adapter("t/op", format!("{STRICT}operation_effect: read\npipeline: [{step}]"));
        let error = user.call("t op").stderr;
        assert!(error.contains(complaint), "{error}");
    }
}

#[test]
fn the_effect_follows_from_the_steps() {
    let user = User::new().env("WAYLAND_DISPLAY", "none");
    for (steps, effect) in [
        ("compute_snapshot: {}, atspi_screenshot: {}, clipboard_read: {}", "read"),
        ("compute_screenshot: { path: a.png }", "local_file"),
        ("compute_find: {}, compute_click: { ref: e1 }", "local_app"),
        ("compute_evaluate: { script: '1' }", "unknown_write"),
    ] {
        user.adapter("t/op", format!("pipeline: [{steps}]"));
        let described: Value = user.run("describe t op").json();
        assert_eq!(
            (&described["operation_policy"]["effect"], &described["available"]),
            (&json!(effect), &json!(true))
        );
    }
}
