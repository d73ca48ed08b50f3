//! The person's own browser, through the unpacked extension and its native host.

use serde_json::json;

use super::{Chromium, Desk};
use crate::user::{User, eventually};

#[test]
fn the_extension_offers_only_tabs_that_were_opened_or_given() {
    let desk = Desk::of(User::new());
    let host =
        |line: &str| desk.user.call(&format!("browser native-host {line} --browser chromium"));
    assert_eq!(host("status").status, Some(1));
    desk.fails("tabs --provider chrome", 2, "native-host install");
    let installed = host("install").data();
    let folder = desk.user.run("browser native-host extension-path").text().trim_end().to_owned();
    assert_eq!(installed["extension_directory"], folder);

    let own = format!("{}/keys.html", desk.server.url);
    let chromium = Chromium::start(&desk.user, &[&format!("--load-extension={folder}"), &own]);
    eventually(|| (host("status").data()["connected"] == true).then_some(()));
    assert_eq!(desk.ok("tabs --provider chrome"), "");
    desk.open("frames");
    desk.ok("fill Card 4242");
    desk.click("Pay");
    desk.heard(&["pay 4242"]);
    assert_eq!(desk.ok("tabs").lines().count(), 1);
    let target = |kind: &str, end: &str| {
        let is_it = |target: &serde_json::Value| {
            target["type"] == kind && target["url"].as_str().unwrap().ends_with(end)
        };
        chromium.targets().into_iter().find(is_it).unwrap()["targetId"].as_str().unwrap().to_owned()
    };
    let tab = target("page", "keys.html");
    desk.fails(&format!("text --tab {tab}"), 1, "no one tab has the id");
    desk.fails("cookies 127.0.0.1 -f json", 1, "does not offer that");

    // What a click on the extension's button does.
    let worker = format!(
        "ws://127.0.0.1:{}/devtools/page/{}",
        chromium.port,
        target("service_worker", "/background.js")
    );
    let script = format!(
        "chrome.debugger.getTargets().then(all => toggle({{ id: all.find(one => one.id === '{tab}').tabId }}))"
    );
    let toggle = || {
        Chromium::ask(
            &worker,
            "Runtime.evaluate",
            json!({ "expression": script, "awaitPromise": true }),
        )
    };
    toggle();
    eventually(|| {
        desk.verb(&format!("snapshot --tab {tab}")).stdout.contains("Query").then_some(())
    });
    toggle();
    eventually(|| (desk.verb(&format!("text --tab {tab}")).status == Some(1)).then_some(()));

    desk.user.rules("allow", &[("deny", json!({ "resources": { "domains": ["localhost"] } }))]);
    let other = desk.server.url.replace("127.0.0.1", "localhost");
    desk.fails(&format!("open URL/redirect?to={other}/plain.html"), 77, "r1");
    assert_eq!(desk.ok("session stop"), "stopped t (detached from the browser)");
    assert_eq!(target("page", "keys.html"), tab);
    assert_eq!(host("uninstall").data()["registrations"][0]["state"], "missing");
}
