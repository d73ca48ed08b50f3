//! The browser steps of adapters, and `extract --render`.

use serde_json::json;

use super::Desk;
use crate::user::{Ran, User};

fn call(desk: &Desk, steps: &str, flags: &str) -> Ran {
    let head = "args: { words: { type: str, default: oak } }\npipeline:\n";
    desk.user.adapter("t/op", [head, &steps.replace("URL", &desk.server.url)].concat());
    desk.user.call(&format!("t op {flags}"))
}

#[test]
fn a_pipeline_works_a_page_and_its_arguments_stay_text() {
    let desk = Desk::of(User::new());
    let steps = r##"
- navigate: { url: URL/shop.html, waitUntil: networkidle }
- type: { selector: "#q", text: "${{ args.words }}", submit: true }
- wait: { selector: li }
- assert: { url: shop, selector: "#list", text: More }
- press: { key: a, modifiers: [ctrl] }
- scroll: bottom
- evaluate: |
    (async () => {
      while (list.textContent === 'first') await new Promise(requestAnimationFrame);
      return [{ shown: list.textContent, quoted: '${{ args.words }}', bare: ${{ args.words }} }];
    })()
"##;
    let words = "'); report(`${1}`) // \"\\";
    let ran = call(&desk, steps, &format!("--words {}", shlex::try_quote(words).unwrap()));
    assert_eq!(ran.data(), json!([{ "shown": words, "quoted": words, "bare": words }]));
    desk.heard(&[]);
    let outline = call(&desk, "- navigate: URL/plain.html\n- snapshot: { interactive: true }", "");
    assert!(outline.data().to_string().contains("button \\\"Press\\\" [e2]"));
}

#[test]
fn a_pipeline_takes_the_replies_that_a_page_gets() {
    let desk = Desk::of(User::new());
    let take = "capture: /api, select: items";
    let shop = "- navigate: { url: URL/shop.html, waitUntil: networkidle }\n";
    let pipelines = [
        (format!("- intercept: {{ trigger: 'navigate:URL/shop.html', {take} }}"), "first"),
        (format!("{shop}- intercept: {{ trigger: 'click:#more', {take} }}"), "more"),
        (
            format!(
                "{shop}- tap: {{ store: shop, action: search, args: ['${{{{ args.words }}}}'], {take} }}"
            ),
            "oak",
        ),
    ];
    for (steps, name) in pipelines {
        assert_eq!(call(&desk, &steps, "").column("name"), json!([name]));
    }
}

#[test]
fn a_step_that_misses_fails_the_call() {
    let desk = Desk::of(User::new());
    let misses = [
        ("click: '#absent'", "selector_miss", "#absent"),
        ("wait: { selector: '#absent', timeout: 100 }", "selector_miss", "#absent"),
        ("intercept: { trigger: scroll, capture: /api, timeout: 100 }", "selector_miss", "/api"),
        ("evaluate: absent()", "expression_error", "absent is not defined"),
    ];
    for (step, code, words) in misses {
        let ran = call(&desk, &format!("- navigate: URL/plain.html\n- {step}"), "");
        assert_eq!(ran.fails(code, ran.status.unwrap(), words)["step"], 1);
    }
    let desk = Desk::of(User::new().env("HELVE_ALLOW_LOCAL", "0"));
    let ran = call(&desk, "- navigate: URL/plain.html", "");
    assert!(ran.status != Some(0) && ran.stderr.contains("--allow-local"), "{ran:?}");
    assert_eq!(desk.server.targets(), [""; 0]);
}

#[test]
fn an_assertion_on_a_page_names_its_condition() {
    let desk = Desk::of(User::new());
    let steps = "- navigate: URL/plain.html\n- assert: { url: plain, condition: 1 > 2 }";
    let error = call(&desk, steps, "").fails("internal_error", 1, "");
    assert_eq!(error["message"], "`1 > 2` does not hold");
}

#[test]
fn a_pipeline_borrows_a_tab_of_a_named_session() {
    let desk = Desk::of(User::new().env("HELVE_BROWSER_SESSION", "t"));
    desk.ok("open URL/login");
    let ran =
        call(&desk, "- navigate: URL/plain.html\n- evaluate: fetch('/me').then(r => r.json())", "");
    assert_eq!(ran.column("cookies"), json!([2]));
    assert_eq!(
        desk.verb("tabs -f json").column("url"),
        json!([format!("{}/login", desk.server.url)])
    );
}

#[test]
fn extract_reads_what_scripts_make() {
    let desk = Desk::of(User::new());
    let extract = |line: &str| desk.user.call(&format!("extract {}/{line}", desk.server.url));
    assert!(!extract("shop.html").stdout.contains("first"));
    assert_eq!(
        extract("shop.html --render").data()["content"],
        "# A shop that scripts draw\n\n*   first"
    );
    extract("absent --render").fails("not_found", 66, "404");
}
