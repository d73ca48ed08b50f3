//! What cannot be done is refused, with the reason, and nothing is done in its place.

use rustix::process::Signal;
use serde_json::json;

use super::bed::{Bed, Screen};
use crate::processes::{Beside, signal};
use crate::user::User;

fn with_form() -> Bed {
    let bed = Bed::new();
    bed.launch("form");
    bed
}

/// Checks that the form's buttons have had these presses and no others, by making one more.
#[track_caller]
fn pressed(bed: &Bed, buttons: &[&str]) {
    bed.ok("click --app form --role button --name Go");
    bed.shows("form", &format!("\"{}\"", [&["Pressed:"], buttons, &["Go"]].concat().join(" ")));
}

#[track_caller]
fn is_unavailable(user: &User, line: &str, lack: &str, remedy: &str) {
    let error = user.call(&format!("compute {line}")).fails("service_unavailable", 69, lack);
    assert!(error["suggestion"].as_str().unwrap().contains(remedy), "{error}");
}

#[test]
fn a_missing_desktop_is_named_with_its_remedy() {
    let user = User::new();
    for line in ["apps", "snapshot", "screenshot", "press Enter", "launch galculator"] {
        is_unavailable(&user, line, "display", "DISPLAY");
    }
    user.call("compute clipboard-read").fails("service_unavailable", 69, "");
    assert_eq!(user.run("doctor compute").status, Some(1));

    let screen = Screen::start();
    let user = user.env("DISPLAY", &screen.display);
    is_unavailable(&user, "snapshot", "accessibility", "at-spi2-core");
    let doctor = user.run("doctor compute");
    assert!(doctor.status == Some(1) && doctor.stdout.contains("at-spi2-core"), "{doctor:?}");

    // A bus that lets nobody in.
    let address = format!("unix:path={}", user.path("bus").display());
    let policy = "<policy context='default'><deny user='*'/></policy>";
    user.write("bus.conf", format!("<busconfig><listen>{address}</listen>{policy}</busconfig>"));
    let flags = ["--config-file=bus.conf", "--print-address"];
    let mut bus = Beside::start(user.program("dbus-daemon").args(flags));
    bus.line_with("unix:");
    let user = user.env("AT_SPI_BUS_ADDRESS", &address).env("DBUS_SESSION_BUS_ADDRESS", &address);
    is_unavailable(&user, "snapshot", "accessibility", "D-Bus session");

    assert_eq!(Bed::new().user.run("doctor compute").status, Some(0));
}

#[test]
fn a_hung_application_times_out_and_holds_up_no_other() {
    let bed = Bed::new();
    let form = bed.launch("form");
    bed.launch("galculator");
    let go = bed.find("--app form --role button --name Go");
    signal(&form, Signal::STOP);
    bed.call("snapshot --app form").fails("unresponsive", 75, "form");
    bed.call(&format!("click {go}")).fails("unresponsive", 75, "form");
    assert!(bed.snapshot("galculator").contains("button \"7\""));
    assert_eq!(bed.ok("apps")["count"], 2);

    signal(&form, Signal::CONT);
    assert_eq!(bed.find("--app form --role button --name Go"), go);
    pressed(&bed, &[]);
}

#[test]
fn what_a_person_could_not_work_is_refused() {
    let bed = with_form();
    let (off, serial) = (bed.find("--role button --name Off"), bed.find("--name Serial"));
    for flag in ["", "--focus"] {
        bed.call(&format!("click {off} {flag}")).fails("not_actionable", 1, "disabled");
        bed.call(&format!("type {serial} x {flag}")).fails("not_actionable", 1, "read-only");
    }
    assert!(bed.snapshot("form").contains("value=\"fixed\""));
    bed.call("click --role button").fails("target_ambiguous", 66, "");
    bed.call("click --role button --name Absent").fails("not_found", 66, "Absent");
    bed.call("snapshot --app absent").fails("not_found", 66, "absent");
    bed.call("launch absent").fails("not_found", 66, "absent");
    bed.call("wait --text Absent --timeout 300").fails("timeout", 75, "Absent");

    // The field keeps three characters.
    bed.call("fill abcdef --role input --name Code").fails("expectation_failed", 1, "abc");

    let go = bed.find("--role button --name Go");
    bed.ok("click --role button --name Ask");
    bed.ok("wait --role button --name Dismiss");
    bed.call(&format!("click {go}")).fails("not_actionable", 1, "Question");
    bed.ok("click --role button --name Dismiss");
    bed.ok("wait --role button --name Dismiss --state disappear");
    pressed(&bed, &["Ask", "Dismiss"]);
}

#[test]
fn a_ref_never_comes_to_mean_another_element() {
    let bed = Bed::new();
    let form = bed.launch("form");
    bed.call("click @e999").fails("ref_expired", 66, "e999");
    let (vanish, go) = (bed.find("--name Vanish"), bed.find("--role button --name Go"));
    bed.ok(&format!("click {vanish}"));
    bed.shows("form", "Successor");
    bed.call(&format!("click {vanish}")).fails("not_found", 66, "stale");

    // A window closes, and one just like it opens.
    let open = || {
        bed.ok("click --role button --name More");
        bed.ok("wait --role button --name Dismiss");
        bed.find("--role button --name Dismiss")
    };
    let dismiss = open();
    bed.ok(&format!("click {dismiss}"));
    bed.ok("wait --role button --name Dismiss --state disappear");
    bed.call(&format!("click {dismiss}")).fails("not_found", 66, "stale");
    assert_ne!(open(), dismiss);
    bed.call(&format!("click {dismiss}")).fails("not_found", 66, "stale");
    assert_eq!(bed.find("--role button --name Go"), go);
    pressed(&bed, &["Vanish", "More", "Dismiss", "More"]);

    // So does the whole application.
    signal(&form, Signal::KILL);
    bed.launch("form");
    assert_ne!(bed.find("--app form --role button --name Go"), go);
    assert_eq!(bed.call(&format!("click {go}")).status, Some(66));
    pressed(&bed, &[]);
}

#[test]
fn a_password_is_never_shown() {
    let bed = with_form();
    bed.launch("four");
    let field = bed.find("--app form --name Password");
    let fill = json!({ "type": "fill", "ref": field, "value": "hunter24" });
    bed.user.write("plan.json", json!({ "steps": [fill] }).to_string());
    let reads = ["snapshot", "snapshot --format json", "find --role input", "observe password"];
    for app in ["form", "four"] {
        for line in reads.iter().chain(&["capture --include snapshot"]) {
            let ran = bed.call(&format!("{line} --app {app}"));
            assert!(ran.text().contains("Password") && !ran.stdout.contains("hunter2"), "{ran:?}");
        }
        // Nor can it be guessed at.
        bed.call(&format!("find --text hunter --first --app {app}")).fails("not_found", 66, "");
    }
    let typed = bed.call(&format!("type {field} hunter25 --clear"));
    assert!(!typed.text().contains("hunter2"), "{typed:?}");
    let ran = bed.user.run("compute act @plan.json --app form");
    assert!(
        ran.stdout.starts_with("compute_act") && !format!("{ran:?}").contains("hunter2"),
        "{ran:?}"
    );
    assert_eq!(bed.user.shell("grep -rl hunter2 .helve run").stdout, "");
}

#[test]
fn rules_are_judged_at_the_real_application() {
    let bed = Bed::new();
    let form = bed.launch("form");
    bed.launch("galculator");
    let go = bed.find("--app form --role button --name Go");
    bed.user.write("plan.json", json!({ "steps": [{ "type": "click", "ref": go }] }).to_string());
    let apps = json!({ "resources": { "apps": ["form", "clipboard"] } });
    bed.user.rules("allow", &[("deny", apps)]);
    let (by_ref, by_pid) = (format!("click {go}"), format!("snapshot --app {form}"));
    for line in [
        &by_ref,
        &by_pid,
        "press Enter --app form",
        "screenshot --app form",
        "act @plan.json --app form",
        "launch form",
        "clipboard-read",
        "clipboard-write x",
    ] {
        bed.call(line).fails("permission_denied", 77, "r1");
    }
    // To say that a title fits would tell of the title.
    bed.call("snapshot --app orm").fails("not_found", 66, "orm");
    // A ref does not borrow the rights of the application that is named beside it.
    assert_ne!(bed.call("act @plan.json --app galculator").status, Some(0));
    for listing in ["apps", "windows"] {
        let shown = bed.ok(listing).to_string().to_lowercase();
        assert!(shown.contains("galculator") && !shown.contains("\"form"), "{shown}");
    }
    bed.ok("click --app galculator --role button --name 7");

    bed.user.rules("allow", &[]);
    pressed(&bed, &[]);
}

#[test]
fn no_key_is_sent_while_another_application_has_the_keyboard() {
    let bed = with_form();
    bed.launch("awkward");
    bed.ok("click --app awkward --name Seize");
    bed.shows("awkward", "Seized");
    for line in ["press Return", "input text --text abc"] {
        bed.call(&format!("{line} --app form")).fails("not_actionable", 1, "has taken all input");
    }
}
