//! What each verb prints, and the files that it reads and writes.

use serde_json::{Value, json};

use super::Desk;

#[test]
fn the_verbs_print_cuas_lines_or_the_envelope() {
    let desk = Desk::at("plain");
    let url = format!("{}/plain.html", desk.server.url);
    assert_eq!(desk.ok("url"), url);
    assert_eq!(
        desk.ok("snapshot --filter interactive"),
        "textbox \"Name\" [e1]\nbutton \"Press\" [e2]"
    );
    assert_eq!(desk.ok("find 'press button'"), "button \"Press\" [e2]");
    assert_eq!(desk.ok("text"), "Plain page\nName  Press");
    assert!(desk.ok("tabs").ends_with(&format!(": \"Plain\" ({url})")));
    assert_eq!(desk.ok("fill e1 on"), "ok filled e1");
    desk.fails("find zebra", 1, "not_found no elements matched \"zebra\"");
    desk.fails("fill zebra x", 1, "not_found no fillable element matched \"zebra\"");
    desk.fails("click e99", 1, "not_found ref e99 is stale");
    desk.fails("open http://127.0.0.1:1/", 2, "error cannot open");
    assert!(desk.fails("clik e2", 2, "click").stderr.starts_with("error: "));
    desk.verb("click e99 -f json").fails("not_found", 1, "is stale");
    let envelope = desk.verb(&format!("open {url} -f json")).json();
    assert_eq!(
        (&envelope["command"], &envelope["data"]["url"]),
        (&"browser.open".into(), &url.into())
    );
}

#[test]
fn a_plan_takes_no_address_for_a_browsers_setting() {
    let ran = super::User::new().call("do 'take a screenshot of http://127.0.0.1:1'");
    let is_apt = ran.stdout.contains("helve browser screenshot") && !ran.stdout.contains("--proxy");
    assert!(is_apt, "{ran:?}");
}

#[test]
fn a_password_in_an_address_is_masked() {
    for verb in ["open", "tab new", "download"] {
        let line = format!("browser {verb} http://me:hunter2@127.0.0.1:1/ --dry-run");
        let ran = super::User::new().run(&line);
        let plan = ran.text();
        assert!(plan.contains("me:[redacted]@") && !plan.contains("hunter2"), "{plan}");
    }
}

#[test]
fn the_gate_is_shown_the_act_and_not_the_file_that_it_takes() {
    let user = super::User::new();
    user.write("title.js", "document.title");
    user.write("plan.json", r#"{"steps": [{"type": "click", "ref": "e3"}]}"#);
    let shown =
        |line: &str| user.call(&format!("browser {line} --dry-run")).json()["request"].to_string();
    for (line, part) in [
        ("eval @title.js", "document.title"),
        ("act @plan.json", "click e3"),
        ("upload e7 title.js", "e7"),
    ] {
        assert!(shown(line).contains(part), "{}", shown(line));
    }
    for site in ["browser", "compute"] {
        user.call(&format!("{site} act @absent.json")).fails("invalid_input", 2, "absent.json");
    }
}

#[test]
fn a_path_is_opened_as_a_file() {
    let desk = Desk::of(super::User::new());
    let path = desk.user.write("site/a #1.html", "<p>On disk");
    for verb in ["open", "tab new"] {
        for place in ["site/a #1.html", "./site/a #1.html", path.to_str().unwrap()] {
            desk.ok("open about:blank");
            desk.ok(&format!("{verb} '{place}'"));
            assert_eq!(desk.ok("text"), "On disk");
        }
    }
    desk.fails("open ./absent.html", 2, "ERR_FILE_NOT_FOUND");
}

#[test]
fn a_snapshot_shows_a_part_or_what_has_changed() {
    let desk = Desk::at("plain");
    let (field, button) = (desk.refs("textbox \"Name\"").remove(0), desk.button("Press"));
    assert_eq!(desk.ok("snapshot --diff"), "diff: unchanged");
    desk.ok("fill Name Ines");
    let diff = desk.ok("snapshot --diff");
    assert!(diff.starts_with("diff: +1 -1") && diff.contains("value=\"Ines\""), "{diff}");
    assert!(diff.contains(&field) && !diff.contains("Press"), "{diff}");
    assert_eq!(
        desk.ok(&format!("snapshot --ref {button}")),
        format!("button \"Press\" [{button}]")
    );
    assert_eq!(desk.ok("text --ref css=h1"), "Plain page");
    desk.fails("snapshot --offset 500", 2, "no more than 500 lines");
}

#[test]
fn hover_scroll_and_wait_bring_things_out() {
    let desk = Desk::at("menu");
    desk.fails("wait 100 --text 'Sign out'", 1, "not_found after");
    desk.ok(&format!("hover {}", desk.button("Account")));
    desk.ok(&format!("click {}", desk.link("Sign out")));
    desk.ok("wait --url '#out' --selector 'nav a' --idle");
    assert!(desk.ok("scroll down 500").starts_with("ok scrolled to 500 of "));
    desk.ok("wait --text 'More rows'");
    desk.ok("scroll top");
    assert!(desk.ok("scroll up").starts_with("ok already at 0 of "));
    desk.fails("wait 100 --selector nav --gone", 1, "an element still matches");
    desk.fails("wait --selector 'a['", 2, "a[");
    desk.heard(&["out"]);
}

#[test]
fn a_script_gives_its_value_or_its_exception() {
    let desk = Desk::at("plain");
    assert_eq!(desk.ok("eval 'await Promise.resolve({ a: [1, null] })'"), r#"{"a":[1,null]}"#);
    desk.user.write("title.js", b"\xEF\xBB\xBFconst a = 1;\r\ndocument.title + a");
    assert_eq!([desk.ok("eval @title.js"), desk.ok("eval @title.js")], ["Plain1"; 2]);
    desk.fails("eval 'missing.thing'", 2, "missing is not defined");
    desk.fails("eval \"'x'.repeat(60000)\"", 2, "over the limit of 50000");
    desk.fails("eval 'new Promise(() => {})' --timeout 1", 2, "the script did not finish");
    assert_eq!(desk.ok("eval 6*7"), "42");
}

#[test]
fn tabs_are_opened_switched_and_closed() {
    let desk = Desk::at("plain");
    let first = desk.verb("tabs -f json").column("tab_id")[0].as_str().unwrap().to_owned();
    let second = desk.ok("tab new URL/keys.html").replace("ok opened ", "");
    assert!(desk.ok("url").ends_with("keys.html"));
    assert!(desk.ok(&format!("text --tab {first}")).starts_with("Plain page"));
    assert_eq!(desk.ok(&format!("tab {first}")), format!("ok switched to {first}"));
    assert_eq!(desk.ok("tab close"), format!("ok closed {first}"));
    desk.fails(&format!("tab {first}"), 1, "no one tab has the id");
    assert_eq!(desk.ok("tab close"), format!("ok closed {second}"));
    desk.fails("text", 2, "no tab is open");
    desk.open("plain");
}

#[test]
fn files_go_up_and_come_down() {
    let desk = Desk::at("files");
    desk.user.write("a b.txt", "one");
    desk.user.write("ü.json", "2");
    let field = desk.button("Receipt");
    desk.fails(&format!("upload {field} 'a b.txt' ü.json"), 2, "takes one file");
    desk.fails(&format!("upload {field} absent"), 2, "absent");
    desk.ok(&format!("upload {field} 'a b.txt'"));
    desk.ok(&format!("upload {} ü.json 'a b.txt'", desk.button("Attach")));
    desk.heard(&["a b.txt text/plain one", "a b.txt text/plain one", "ü.json application/json 2"]);

    let download = |line: String| desk.ok(&format!("download {line}"));
    let paths = [desk.link("Export"), desk.link("Export"), desk.button("Make")].map(download);
    assert_eq!(
        paths.each_ref().map(|path| desk.user.read(path).unwrap()),
        ["a,b\n", "a,b\n", "made"]
    );
    let folder = desk.user.path(".helve/browser/downloads/t");
    assert!(paths.iter().all(|path| std::path::Path::new(path).parent() == Some(&folder)));
    assert_ne!(paths[0], paths[1]);
    desk.ok_but("download URL/rows.csv --out kept/", "");
    desk.fails("download URL/plain.html", 2, "is a page");
    assert_eq!(desk.user.read("kept/rows.csv").unwrap(), "a,b\n");
}

#[test]
fn a_screenshot_is_of_the_window_the_page_or_an_element() {
    let desk = Desk::at("menu");
    let size =
        |png: &[u8]| [16, 20].map(|at| u32::from_be_bytes(png[at..at + 4].try_into().unwrap()));
    let saved =
        |flags: &str| size(&std::fs::read(desk.ok(&format!("screenshot {flags}"))).unwrap());
    assert_eq!(saved(""), [1920, 1080]);
    assert!(saved("--full-page --out all.png")[1] > 3000);
    assert_eq!(saved("--ref css=div --out part.png"), [1904, 3000]);
    let misnamed = desk.verb("screenshot --out shot.jpg").stderr;
    assert!(misnamed.contains("a PNG, though its name ends in .jpg"), "{misnamed}");
    let piped = desk.user.command("browser -s t screenshot --out -").output().unwrap().stdout;
    assert!(piped.starts_with(b"\x89PNG") && piped.ends_with(b"IEND\xAEB`\x82"));
}

#[test]
fn the_console_and_the_traffic_are_kept() {
    let desk = Desk::of(crate::user::User::new());
    desk.ok("session start --har all.har");
    desk.open("menu");
    desk.ok("wait --idle");
    let console = desk.ok("console");
    assert!(console.contains("warning: low on {ink: 2}"), "{console}");
    let errors = desk.ok("console --errors --clear");
    assert!(errors.contains("undefinedFunction is not defined") && !errors.contains("low on"));
    assert_eq!(desk.ok("console"), "");
    assert!(desk.ok("network --filter missing").contains("/missing 404 Fetch"));
    let evidence = desk.verb("evidence --render-aware -f json").data();
    assert_eq!(evidence["network"]["status_counts"]["404"], 1);
    assert_eq!(evidence["render_stability"]["reached"], true);
    assert!(desk.user.path(evidence["screenshot"]["path"].as_str().unwrap()).is_file());

    desk.ok("open URL/api?q=ash --har one.har");
    desk.ok("session stop");
    let bodies = |file: &str| -> Vec<Value> {
        let mut har: Value = desk.user.read(file).unwrap().parse().unwrap();
        let entries = har["log"]["entries"].as_array_mut().unwrap();
        entries.iter_mut().map(|entry| entry["response"]["content"]["text"].take()).collect()
    };
    let reply = json!(r#"{"items":[{"name":"ash"}]}"#);
    assert_eq!(bodies("one.har")[0], reply);
    assert!(
        bodies("all.har").contains(&reply) && bodies("all.har")[0].to_string().contains("Hover")
    );
}
