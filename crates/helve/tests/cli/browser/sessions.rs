//! Sessions and their processes: one browser each, and nothing left however they end.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::path::Path;

use rustix::process::Signal;
use serde_json::{Value, json};

use super::{Desk, processes_with, signal};
use crate::processes::{Beside, assert_ended};
use crate::user::{Ran, User, eventually};

/// Waits until a session has neither a process nor a file.
#[track_caller]
fn nothing_is_left(record: &Value) {
    let scratch = record["scratch"].as_str().unwrap();
    let is_running = |pid: &Value| {
        let status = std::fs::read_to_string(format!("/proc/{pid}/stat"));
        status.is_ok_and(|status| !status.contains(") Z "))
    };
    eventually(|| {
        let is_left = is_running(&record["pid"]) || !processes_with(scratch).is_empty();
        (!is_left && !Path::new(scratch).exists()).then_some(())
    });
}

#[test]
fn a_named_session_is_started_listed_and_stopped() {
    let desk = Desk::of(User::new());
    let run = |line: &str| desk.user.run(&format!("browser session {line}"));
    assert_eq!(run("list").text(), "(no named sessions)\n");
    assert!(run("start t").text().starts_with("name=t\nmetadata="));
    let refusals = [("start t", "already exists"), ("start T", "invalid session name")];
    for (line, words) in refusals {
        let ran = run(line);
        assert!(ran.status == Some(2) && ran.stderr.starts_with("error: "), "{ran:?}");
        assert!(ran.stderr.contains(words), "{ran:?}");
    }
    assert!(run("list").text().starts_with("NAME\tKERNEL_ID\tAGE\tLIVE_URL\nt\t-\t"));
    desk.fails("url --headed", 2, "is running with no window");

    let record = desk.record();
    let mode = |path: &str| std::fs::metadata(path).unwrap().permissions().mode() & 0o777;
    let file = desk.user.path(".helve/browser/sessions/t.json");
    let paths = [record["socket"].as_str(), record["scratch"].as_str(), file.to_str()];
    assert_eq!(paths.map(|path| mode(path.unwrap())), [0o600, 0o700, 0o600]);
    assert_eq!(run("stop t").text(), "stopped t (browser closed)\n");
    assert!(!Path::new(record["scratch"].as_str().unwrap()).exists() && !file.exists());
    nothing_is_left(&record);
    assert!(run("stop t").stderr.contains("no named session \"t\""));
}

#[test]
fn a_kill_of_either_process_leaves_nothing_and_is_told() {
    for (victim, why) in
        [("pid", "background process has died"), ("browser_pid", "browser has died")]
    {
        let desk = Desk::at("plain");
        let record = desk.record();
        assert!(!processes_with(record["scratch"].as_str().unwrap()).is_empty());
        signal(&record[victim], Signal::KILL);
        nothing_is_left(&record);
        for line in ["url", "open URL/plain.html"] {
            assert!(desk.fails(line, 2, why).stderr.contains("session start t"));
        }
        desk.ok("session start");
        desk.open("plain");
    }
}

#[test]
fn a_killed_call_takes_its_own_browser_with_it() {
    let desk = Desk::of(User::new());
    let marker = format!("--made-for={}", desk.server.url);
    let mut call = desk.user.command("browser wait 60000");
    let mut call = call.env("HELVE_BROWSER_ARGS", &marker).spawn().unwrap();
    let line = eventually(|| processes_with(&marker).pop());
    let profile = line.split("--user-data-dir=").nth(1).unwrap().split(' ').next().unwrap();
    eventually(|| Path::new(profile).exists().then_some(()));
    call.kill().unwrap();
    call.wait().unwrap();
    nothing_is_left(&json!({ "scratch": Path::new(profile).parent(), "pid": call.id() }));
}

#[test]
fn eight_first_calls_share_one_browser() {
    let desk = Desk::of(User::new());
    let marker = format!("--made-for={}", desk.server.url);
    let line = format!("browser -s t tab new {}/plain.html", desk.server.url);
    let start = |_| desk.user.command(&line).env("HELVE_BROWSER_ARGS", &marker).spawn().unwrap();
    for call in [(); 8].map(start) {
        assert!(Ran::from(call.wait_with_output().unwrap()).text().starts_with("ok opened "));
    }
    let browsers = processes_with(&marker);
    assert_eq!(browsers.iter().filter(|line| !line.contains("--type=")).count(), 1);
    assert_eq!(desk.ok("tabs").matches("\"Plain\"").count(), 8);
}

#[test]
fn an_idle_session_ends_and_says_so() {
    let desk = Desk::of(User::new());
    let record = desk.verb("session start --browser-timeout 1 -f json").data();
    nothing_is_left(&record);
    desk.fails("url", 2, "is no longer alive: it was idle for 1s");
    assert!(desk.ok("session list").ends_with("(ended)"));
    let doctor = desk.user.call("browser doctor --repair").data();
    assert_eq!((&doctor["status"], &doctor["sessions"]), (&"ready".into(), &json!([])));
}

#[test]
fn input_is_not_repeated_after_a_broken_connection() {
    let desk = Desk::at("plain");
    let (record, button) = (desk.record(), desk.button("Press"));
    desk.ok(
        "eval \"onclick = () => { for (const end = Date.now() + 9000; Date.now() < end;); }; 0\"",
    );
    let click = desk.user.command(&format!("browser -s t click {button} -f json")).spawn().unwrap();
    desk.heard(&["pressed"]);
    signal(&record["pid"], Signal::KILL);
    let ran = Ran::from(click.wait_with_output().unwrap());
    let error = ran.fails("session_unavailable", 2, "the session ended before it answered");
    assert_eq!([&error["retryable"], &error["outcome_ambiguous"]], [false, true]);
    nothing_is_left(&record);
    desk.heard(&["pressed"]);
}

#[test]
fn a_hung_page_is_named_and_can_be_left() {
    let desk = Desk::at("plain");
    desk.ok("eval 'void setTimeout(() => { for (;;); }, 200)'");
    let hung =
        eventually(|| Some(desk.verb("text --timeout 2")).filter(|ran| ran.status != Some(0)));
    assert!(
        hung.status == Some(2) && hung.stdout.starts_with("error the page is hung"),
        "{hung:?}"
    );
    assert!(hung.stdout.contains("`open`") && desk.ok("tabs").contains("\"Plain\""));
    desk.open("keys");
    assert!(desk.ok("snapshot").contains("Query"));
}

#[test]
fn a_crashed_tab_is_named_and_can_be_loaded_again() {
    let desk = Desk::at("plain");
    let scratch = desk.record()["scratch"].take();
    let listing = desk.user.shell(&format!("pgrep -f -- '--type=rendere[r].*'{scratch}"));
    listing.text().lines().for_each(|pid| signal(&pid.parse().unwrap(), Signal::KILL));
    desk.fails("snapshot", 2, "error the tab has crashed");
    desk.open("plain");
    desk.click("Press");
    desk.heard(&["pressed"]);
}

#[test]
fn a_browser_that_is_missing_or_broken_is_named() {
    let user = User::new().env("HELVE_BROWSER_PATH", "/no/such/browser");
    let ran = user.run("browser open about:blank");
    assert_eq!((ran.status, ran.stdout.as_str()), (Some(69), ""));
    assert!(ran.stderr.starts_with("error: no browser is installed at"), "{ran:?}");
    let doctor = user.call("browser doctor");
    assert!(doctor.status == Some(1) && doctor.stdout.contains("Install Chromium"), "{doctor:?}");

    let broken = user.write("broken", "#!/bin/sh\necho 'libnss3.so is missing' >&2\n");
    std::fs::set_permissions(&broken, PermissionsExt::from_mode(0o700)).unwrap();
    let user = user.env("HELVE_BROWSER_PATH", broken.to_str().unwrap());
    let ran = user.call("browser -s t url");
    ran.fails("session_unavailable", 2, "did not start: libnss3.so is missing");
    assert_eq!(user.run("browser session list").text(), "(no named sessions)\n");
}

#[test]
fn a_start_that_is_killed_leaves_no_session_behind() {
    let user = User::new();
    let script = "#!/bin/sh\ncd \"${0%/*}\"\necho $$ >pid\nfor _ in $(seq 300); do [ -e go ] || sleep 0.1; done\nexec chromium \"$@\"\n";
    let slow = user.write("slow", script);
    std::fs::set_permissions(&slow, PermissionsExt::from_mode(0o700)).unwrap();
    let mut start =
        Beside::start(user.command("browser session start t").env("HELVE_BROWSER_PATH", slow));
    eventually(|| user.read("pid").filter(|pid| pid.ends_with('\n')));
    start.signal(Signal::KILL);
    assert_eq!(start.status(), None);
    user.write("go", "");
    assert_ended(&user);
    assert_eq!(user.run("browser session list").text(), "(no named sessions)\n");
}

#[test]
fn a_session_outlives_the_file_that_it_was_started_from() {
    let desk = Desk::of(User::new());
    let url = format!("{}/plain.html", desk.server.url);
    desk.user.shell(&format!("cp $HELVE old && ./old browser -s t open {url} && rm old")).text();
    let record = desk.record();
    assert_eq!(desk.ok("url"), url);
    desk.ok("session stop");
    nothing_is_left(&record);
}

#[test]
fn a_session_of_another_protocol_gets_no_input_and_can_be_stopped() {
    let desk = Desk::of(User::new());
    let listener = UnixListener::bind(desk.user.path("socket")).unwrap();
    let record = json!({ "version": 2, "socket": desk.user.path("socket"), "novelty": 1 });
    desk.user.write(".helve/browser/sessions/t.json", record.to_string());
    let session = std::thread::spawn(move || {
        let converse = |_| {
            let (mut line, _) = listener.accept().unwrap();
            line.write_all(b"{\"protocol\": 2}\0").unwrap();
            let request = BufReader::new(&line).split(0).next().map(Result::unwrap);
            let _ = line.write_all(b"{\"result\": {\"Ok\": null}}\0");
            request.map(|request| String::from_utf8(request).unwrap())
        };
        [(); 2].map(converse)
    });
    desk.fails("press Enter", 2, "was started by another version of helve");
    assert_eq!(desk.ok("session stop"), "stopped t (browser closed)");
    assert_eq!(session.join().unwrap(), [None, Some("\"stop\"".to_owned())]);
}

#[test]
fn a_profile_keeps_a_login_unless_told_not_to() {
    let desk = Desk::of(User::new());
    desk.ok("open URL/login --profile work");
    let other = desk.user.run("browser url --profile work");
    assert!(other.status == Some(2) && other.stderr.contains("is in use"), "{other:?}");
    desk.ok("eval 'localStorage.seen = 1'");
    desk.ok("session stop");
    for flags in ["--profile-no-save-changes", ""] {
        desk.ok(&format!("open URL/me --profile work {flags}"));
        assert_eq!(desk.ok("eval \"fetch('/me').then(r => r.text())\""), r#"[{"cookies":2}]"#);
        assert_eq!(desk.ok("eval localStorage.seen++"), "1");
        desk.ok("session stop");
    }
    desk.ok_but("open URL/me", "answered HTTP 401");
    desk.fails("url --profile work", 2, "another profile");
}

#[test]
fn a_call_with_no_session_has_its_own_browser_or_the_started_one() {
    let desk = Desk::of(User::new());
    let run = |line: &str| desk.user.run(&format!("browser {line}"));
    let open = format!("open {}/plain.html", desk.server.url);
    assert_eq!(run(&open).text(), "ok\n");
    let blank = run("url");
    assert!(blank.stdout == "about:blank\n" && blank.stderr.contains("-s NAME"), "{blank:?}");
    assert_eq!(run("status -f json").data()["running"], false);
    run("start -f json").data();
    run(&open).text();
    let (url, status, stop) = (run("url"), run("status -f json"), run("stop"));
    assert!(url.text().ends_with("/plain.html\n") && status.data()["running"] == true);
    assert_eq!(stop.text(), "stopped default (browser closed)\n");
}
