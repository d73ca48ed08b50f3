//! `click`, `type`, `observe` and `do`.

use serde_json::json;

use super::{Desk, GREEN, RED, driven, saying};
use crate::agent::model::{call, text};

impl Desk {
    fn show(&self, html: &str) {
        let query = url::form_urlencoded::Serializer::new(String::new())
            .append_pair("is", &format!("<script src=/report.js></script>{html}"))
            .finish();
        self.ok(&format!("open 'URL/html?{query}'"));
    }
}

fn button(name: &str, says: &str) -> String {
    format!(
        "<button onclick='report(`{says}`)' style='position:absolute;left:100px;width:100px;height:40px'>{name}</button>"
    )
}

#[test]
fn a_description_is_asked_about_once_while_it_is_sure() {
    let (desk, model) = driven("openai", |_, heard| match heard.results.len() {
        0 => vec![call("browser_click", json!({ "ref": "e9999" }))],
        1 => vec![call("browser_click", json!({ "rf": "e1" }))],
        _ => vec![call("browser_click", json!({ "ref": heard.reference("button \"Save\"") })); 2],
    });
    desk.show(&button("Save", "one"));
    assert_eq!(desk.ok("click 'the one that keeps it'"), "ok clicked (150, 28)");
    let heard = model.last();
    assert!(
        heard.results[0].contains("e9999 is stale")
            && heard.results[1].contains("did you mean `ref`"),
        "{:?}",
        heard.results
    );
    assert!(heard.tools.iter().all(|it| it.starts_with("browser_")
        && !["browser_navigate", "browser_evaluate", "browser_fill"].contains(&&**it)));

    desk.show(&format!("<h1>New</h1><a href=x>Help</a>{}", button("Save", "two")));
    let again = desk.verb("-f json click the one that keeps it").data();
    assert_eq!(
        (&again["remembered"], &again["element"], model.all().len()),
        (&json!(true), &json!("button \"Save\""), 3)
    );

    desk.show(&format!("<button>Save</button><br>{}", button("Save", "three")));
    desk.ok("click 'the one that keeps it'");
    assert_eq!(model.all().len(), 6);
    desk.show(&button("Save", "four"));
    desk.ok("click 'the one that keeps it'");
    desk.ok("click 'the one that keeps it' --fresh --count 2");
    assert_eq!(model.all().len(), 12);
    desk.heard(&["one", "two", "three", "four", "four", "four"]);
}

#[test]
fn a_described_click_is_ok_only_if_it_landed() {
    let (desk, model) = driven("openai", |_, heard| {
        match heard.texts[1].split_once(": ").unwrap().1.lines().next().unwrap() {
            "a unicorn" => vec![text("NOT_FOUND: There is none.")],
            "a lie" => vec![text("I clicked it.")],
            "by point" if heard.results.is_empty() => {
                vec![call("browser_click", json!({ "x": 150, "y": 28 }))]
            }
            "by point" => vec![text(&format!("NOT_FOUND: {}", heard.results[0]))],
            "for ever" => vec![call("browser_text", json!({}))],
            _ => vec![call("browser_click", json!({ "ref": heard.reference("button \"Pay\"") }))],
        }
    });
    desk.show(&format!(
        "{}<div id=veil style='position:fixed;inset:0'></div>",
        button("Pay", "paid")
    ));
    assert!(
        desk.fails("click 'to pay'", 2, "is covered by <div#veil>").stdout.starts_with("error ")
    );
    desk.fails("click 'by point'", 1, "on no control, but on <div#veil>");
    assert_eq!(desk.fails("click 'a unicorn'", 1, "").stdout, "not_found There is none.\n");
    desk.fails("click 'a lie'", 1, "chose no element");
    let before = model.all().len();
    desk.fails("click 'for ever' --max-steps 2", 2, "had not finished after 2 steps");
    assert_eq!(model.all().len(), before + 2);
    desk.show(&button("Pay", "paid").replace("<button", "<button disabled"));
    desk.fails("click 'by point'", 2, "is disabled");
    desk.heard(&[]);
}

#[test]
fn a_point_becomes_its_control_in_any_frame() {
    let (desk, model) = driven("google", |_, heard| {
        let [x, y] = heard.grid(if heard.texts[1].contains("field") { RED } else { GREEN });
        vec![call("click", json!({ "x": x, "y": y })), call("type", json!({ "text": "not this" }))]
    });
    desk.show("<div style='height:900px'></div><iframe id=f width=1800 height=900 style='margin:30px'></iframe><script>f.src = otherSite(`signup.html`)</script>");
    desk.ok("scroll down 700");
    desk.ok("wait --text News");
    assert_eq!(desk.ok("-m gemini-3.6-flash type 'who I am' 'my secret'"), "ok typed");
    for _ in 0..3 {
        assert!(desk.ok("click 'the newsletter box'").starts_with("ok clicked ("));
    }
    desk.ok(&format!("click {}", desk.button("Send")));
    desk.heard(&["my secret true"]);
    assert_eq!(model.all().len(), 2);
    assert!(!model.server.requests()[0].body.contains("my secret"));
    assert!(
        model.last().body["tools"][0]["excluded_predefined_functions"]
            .as_array()
            .unwrap()
            .contains(&json!("navigate"))
    );
}

#[test]
fn observing_changes_nothing_and_doing_is_bounded_by_steps_and_rules() {
    let act = |input| call("browser", input);
    let script = act(json!({ "action": "javascript_exec", "text": "report(`ran`)" }));
    let (desk, model) = saying(
        "anthropic",
        vec![
            vec![script.clone()],
            vec![text("A lone button.")],
            vec![script.clone(), act(json!({ "action": "type", "text": "x" }))],
            vec![act(
                json!({ "action": "left_click_drag", "from": { "x": 150, "y": 28 }, "target": { "x": 151, "y": 28 } }),
            )],
            vec![text("I may not.")],
            vec![script],
        ],
    );
    desk.show(&button("Pay", "paid"));
    assert_eq!(desk.ok("-m claude-opus-5 observe what is here"), "A lone button.");
    let heard = model.last();
    assert!(
        heard.results[0].contains("only to look")
            && heard.tools == ["browser"]
            && heard.texts[2].contains("button \"Pay\""),
        "{heard:?}"
    );

    let deny = |command| ("deny", json!({ "site": "browser", "command": command }));
    desk.user.rules("allow", &[deny("eval"), deny("click")]);
    assert_eq!(desk.ok("do pay"), "I may not.");
    let results = model.last().results;
    assert!(
        results[1].contains("denie")
            && results[2].contains("before it failed")
            && results[3].contains("denie"),
        "{results:?}"
    );
    desk.heard(&[]);

    desk.user.rules("allow", &[]);
    desk.fails("do pay --max-steps 1", 2, "had not finished after 1 step");
    desk.heard(&["ran"]);
}

#[test]
fn what_changes_while_the_model_thinks_is_not_clicked() {
    for (provider, reference) in [("openai", "gpt-5.5"), ("google", "gemini-3.6-flash")] {
        let (desk, _) = driven(provider, move |_, heard| {
            if let Some(result) = heard.results.first() {
                let reason = result.rfind("has changed").unwrap_or(0);
                return vec![text(&format!("NOT_FOUND: {}", &result[reason..]))];
            }
            std::thread::sleep(std::time::Duration::from_millis(3500));
            match provider {
                "openai" => vec![call(
                    "browser_click",
                    json!({ "ref": heard.reference("button \"Delete\"") }),
                )],
                _ => vec![call("click", json!({ "x": 78, "y": 26 }))],
            }
        });
        let change = if provider == "openai" {
            "who.textContent = `Bob`"
        } else {
            "document.body.prepend(spare)"
        };
        let spare = button("Delete", "another")
            .replace("<button", "<button id=spare")
            .replace("absolute", "relative;display:block");
        desk.show(&format!(
            "<li><span id=who>Ann</span> {}</li><div style=margin-top:90px>{spare}</div>",
            button("Delete", "deleted").replace("left:100px", "left:400px")
        ));
        desk.ok(&format!("eval 'void setTimeout(() => {change}, 2500)'"));
        desk.fails(
            &format!("-m {reference} click 'delete Ann'"),
            1,
            "has changed there since it was shown",
        );
        desk.heard(&[]);
    }
}

#[test]
fn a_point_on_an_overlay_is_refused_and_a_tab_behind_another_is_seen() {
    let (desk, _) = driven("google", |_, heard| match heard.results.first() {
        None => vec![call("click", json!({ "x": 78, "y": 26 }))],
        Some(result) => vec![text(&format!("NOT_FOUND: {result}"))],
    });
    for overlay in [
        "<div style='position:fixed;inset:0;display:grid;place-items:center'>Wait</div>",
        "<canvas style='position:fixed;left:0'></canvas>",
    ] {
        desk.show(&format!("{}{overlay}", button("Go", "went")));
        desk.fails("-m gemini-3.6-flash click 'to go'", 1, "on no control");
    }
    desk.show("<a target=_blank href=/plain.html>Open</a>");
    desk.verb("click css=a");
    (0..5).for_each(|_| drop(desk.ok("screenshot --timeout 20")));
}
