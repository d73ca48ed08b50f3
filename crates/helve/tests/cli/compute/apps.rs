//! An application of each toolkit, worked from start to finish.

use serde_json::json;

use super::bed::Bed;
use crate::browser::Chromium;
use crate::server::{Reply, Server};
use crate::user::eventually;

const WORDS: &str = "Déjà vu, Ångström, 你好世界";

/// Where the pointer is, and which window has the keyboard.
fn hands(bed: &Bed) -> String {
    bed.user.shell("xdotool getmouselocation getwindowfocus").text().to_owned()
}

#[test]
fn a_calculator_multiplies_behind_the_persons_back() {
    let bed = Bed::new();
    let pid = bed.launch("galculator");
    let apps = bed.ok("apps");
    assert_eq!((&apps["count"], &apps["apps"][0]["pid"]), (&json!(1), &pid), "{apps}");
    bed.launch("form");
    bed.ok("focus --app form");
    bed.user.shell("xdotool mousemove 3 4").text();
    let before = hands(&bed);

    for key in ["7", "*", "6", "="] {
        let button = bed.find(&format!("--app galculator --role button --name '{key}'"));
        let clicked = bed.ok(&format!("click {button}"));
        assert_eq!(clicked["via"], "accessibility", "{clicked}");
        assert_eq!(clicked["transport"], "desktop-atspi");
    }
    bed.shows("galculator", "value=\"42\"");
    let typed = bed.ok(&format!("type {} Ines", bed.find("--app form --role input --name Name")));
    assert_eq!((&typed["via"], &typed["verified"]), (&json!("accessibility"), &json!(true)));
    assert_eq!(hands(&bed), before);

    // Keys are real input, and go to the application that is named.
    bed.ok("press 9 --app galculator");
    bed.shows("galculator", "value=\"9\"");
    assert!(bed.snapshot("form").contains("value=\"Ines\""));
    assert_ne!(hands(&bed), before);
}

#[test]
fn one_plan_types_into_an_editor_and_a_dialog_saves_it() {
    let bed = Bed::new();
    bed.launch("mousepad");
    let page = bed.find("--app mousepad --role textarea");
    let holds = |value: &str| json!({ "type": "ref", "ref": page, "value": value });
    let (first, rest) = WORDS.split_once(' ').unwrap();
    let steps = json!([
        { "type": "fill", "ref": page, "value": first, "expect": holds(first) },
        { "type": "key", "text": "End space" },
        { "type": "type", "text": rest, "expect": holds(WORDS) },
        { "type": "key", "text": "ctrl+s" },
    ]);
    let dialog = json!({ "type": "role_name", "role": "window", "name": "Save As" });
    bed.user.write("plan.json", json!({ "steps": steps, "expect": dialog }).to_string());
    let ran = bed.user.run("compute act @plan.json --app mousepad");
    assert!(ran.text().starts_with("compute_act: worked"), "{ran:?}");

    let name = bed.find("--app mousepad --role input --name Name");
    bed.ok(&format!("type {name} {} --clear", bed.user.path("été.txt").display()));
    bed.ok("click --app mousepad --role button --name Save");
    bed.ok("wait --app mousepad --role window --name 'Save As' --state disappear");
    assert_eq!(eventually(|| bed.user.read("été.txt").filter(|it| !it.is_empty())), WORDS);
}

#[test]
fn text_is_seen_at_the_end_of_a_long_document() {
    let bed = Bed::new();
    bed.user.write("long.txt", "A line of the document.\n".repeat(400) + "The last");
    bed.launch("mousepad long.txt");
    bed.ok("wait --text 'The last'");
    bed.call("assert --text 'The last' --state disappear").fails("expectation_failed", 1, "still");
    assert!(bed.snapshot("mousepad").contains("…\""));
    let steps =
        json!([{ "type": "key", "text": "ctrl+End" }, { "type": "type", "text": " words" }]);
    let expect = json!({ "type": "text", "text": "The last words" });
    bed.user.write("plan.json", json!({ "steps": steps, "expect": expect }).to_string());
    let ran = bed.user.run("compute act @plan.json");
    assert!(ran.text().starts_with("compute_act: worked"), "{ran:?}");
}

#[test]
fn a_gtk_4_application_is_driven() {
    let bed = Bed::new();
    bed.launch("four");
    bed.ok(&format!("fill '{WORDS}' --app four --role input --name Name"));
    bed.ok("click --app four --role button --name Greet");
    let snapshot = bed.shows("four", &format!("Hello, {WORDS}"));
    assert!(!snapshot.contains("hunter2"), "{snapshot}");

    let agree = bed.find("--app four --role checkbox --name Agree");
    bed.call(&format!("assert --ref {agree} --state checked")).fails("expectation_failed", 1, "");
    bed.ok(&format!("click {agree}"));
    bed.ok(&format!("wait --ref {agree} --state checked"));
    bed.call("click --role button --name Off").fails("not_actionable", 1, "disabled");
    bed.call("fill x --role input --name Serial").fails("not_actionable", 1, "read-only");
}

#[test]
fn a_qt_application_is_driven() {
    let bed = Bed::new();
    // Without the flag, it is one process for all of the machine's desktops.
    bed.install("featherpad", "featherpad -s %U");
    let file = bed.user.write("note.txt", "old");
    bed.launch(&format!("featherpad {}", file.display()));
    bed.shows("featherpad", "value=\"old\"");
    let page = bed.find("--app featherpad --role textarea");
    assert_eq!(bed.ok(&format!("type {page} '{WORDS}' --clear"))["verified"], true);
    bed.ok("menu File Save --app featherpad");
    eventually(|| bed.user.read("note.txt").filter(|text| text.trim_end() == WORDS));

    bed.ok("menu Options Preferences");
    bed.shows("featherpad", "combobox \"North\"");
    bed.call("click --role listitem --name East").fails("not_actionable", 1, "out of view");
    bed.ok("fill West --role combobox --name North");
    bed.shows("featherpad", "combobox \"West\"");
}

#[test]
fn combo_boxes_and_a_dialog_that_runs_inside_its_click_are_worked() {
    let bed = Bed::new();
    bed.launch("awkward");
    assert_eq!(bed.ok("fill c --name Language")["target"]["value"], "c");
    bed.ok("fill needle --role combobox --name Search");
    bed.shows("awkward", "value=\"needle\"");
    bed.call("fill NaN --name Volume").fails("invalid_input", 2, "takes a number");
    assert_eq!(bed.ok("fill 4 --name Volume")["target"]["value"], "4");
    bed.call("click --name Save").fails("not_found", 66, "Don't Save");

    bed.ok("click --name Warn");
    bed.ok("wait --role button --name OK");
    bed.call("click --name Seize").fails("not_actionable", 1, "behind the dialog");
    // A key there deadlocks GTK 3 if the line of that click has been closed.
    bed.ok("press Escape");
    bed.ok("wait --role button --name OK --state disappear");
}

#[test]
fn a_chromium_window_is_driven_over_its_debugging_port() {
    const PAGE: &str = "<!doctype html><meta charset=utf-8><title>Greeter</title>\
        <label>Name <input id=who></label><label>Key <input type=password value=hunter22></label>\
        <button onclick='said.textContent = `Hello, ${who.value}`'>Greet</button>\
        <button disabled>Off</button><p id=said></p>";
    let server = Server::start(|_| Reply::new(200, PAGE).header("Content-Type", "text/html"));
    let bed = Bed::new();
    let chromium = Chromium::with_window(&bed.user, &[&format!("--app={}/", server.url)]);
    eventually(|| {
        (bed.user.shell("xdotool search --name Greeter").status == Some(0)).then_some(())
    });
    let attached = bed.ok(&format!("attach --port {}", chromium.port));
    let app = format!("'{}'", attached["app"].as_str().unwrap());

    bed.ok(&format!("type {} '{WORDS}'", bed.find(&format!("--app {app} --role input"))));
    let greet = bed.find(&format!("--app {app} --role button --name Greet"));
    let clicked = bed.ok(&format!("click {greet}"));
    assert!(clicked["transport"].as_str().unwrap().contains("cdp"), "{clicked}");
    let snapshot = bed.shows(&app, &format!("Hello, {WORDS}"));
    assert!(!snapshot.contains("hunter2"), "{snapshot}");
    assert_eq!(bed.ok("eval who.value")["value"], WORDS);
    bed.call("click --role button --name Off").fails("not_actionable", 1, "disabled");

    // A look that is given up leaves no answer behind for the next.
    for ms in [1, 5, 20, 60] {
        let step = json!({ "type": "wait", "timeout_ms": ms, "expect": { "type": "text", "text": "never" } });
        let ran =
            bed.user.run(&format!("compute act '{}'", json!({ "steps": [step], "poll_ms": 10 })));
        assert!(ran.stdout.contains("successor: Greeter"), "{ran:?}");
    }

    bed.ok("eval 'document.querySelector(`button`).remove()'");
    assert_eq!(bed.call(&format!("click {greet}")).status, Some(66));
}

#[test]
fn the_clipboard_is_shared_with_other_programs() {
    let bed = Bed::new();
    assert_eq!(bed.ok("clipboard-read")["text"], "");
    assert_eq!(bed.ok(&format!("clipboard-write '{WORDS}'"))["bytes"], WORDS.len());
    assert_eq!(bed.user.shell("xclip -selection clipboard -out").text(), WORDS);
    bed.user.shell("printf 'thé 茶' | xclip -selection clipboard >/dev/null 2>&1").text();
    eventually(|| (bed.ok("clipboard-read")["text"] == "thé 茶").then_some(()));
}

#[test]
fn a_list_of_5000_rows_is_shown_in_part_and_searched_in_full() {
    let bed = Bed::new();
    bed.launch("form");
    let snapshot = bed.shows("form", "\"row 0\"");
    assert!(snapshot.len() < 10_000 && !snapshot.contains("\"row 100\""), "{snapshot}");
    for format in ["tree", "json"] {
        assert!(bed.call(&format!("snapshot --format {format}")).text().len() < 50_000);
    }
    assert!(bed.call("find --role cell").text().len() < 100_000);

    let row = bed.find("--role cell --name 'row 4321'");
    bed.ok(&format!("click {row}"));
    bed.user
        .write("plan.json", json!({ "steps": [{ "type": "scroll_to", "ref": row }] }).to_string());
    let scrolled = bed.user.run("compute act @plan.json");
    assert!(format!("{scrolled:?}").contains("action dispatched"), "{scrolled:?}");
    let snapshot = bed.shows("form", "\"row 4321\"");
    let row = snapshot.lines().find(|line| line.contains("\"row 4321\"")).unwrap();
    assert!(row.contains("selected") && snapshot.len() < 10_000, "{snapshot}");
}
