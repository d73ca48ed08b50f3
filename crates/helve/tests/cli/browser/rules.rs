//! Rules about domains hold for all that a page does. `localhost` stands for the forbidden site.

use serde_json::json;

use super::{Chromium, Desk};
use crate::user::{User, eventually};

fn forbid_localhost(user: &User) {
    user.rules("allow", &[("deny", json!({ "resources": { "domains": ["localhost"] } }))]);
}

fn forbidden_requests(desk: &Desk) -> Vec<String> {
    let mut requests = desk.server.requests();
    requests.retain(|request| request.header("host").unwrap().starts_with("localhost"));
    requests.into_iter().map(|request| request.target).collect()
}

/// Each way that `leaks.html` has of reaching the other site.
const WAYS: [&str; 9] =
    ["beacon", "fetch", "frame", "image", "inner", "popup", "redirect", "socket", "worker"];

fn leak(desk: &Desk, flags: &str) -> Vec<&'static str> {
    desk.ok(&format!("open URL/leaks.html {flags}"));
    desk.ok_but("click css=button", "");
    desk.heard(&["tried"]);
    let requests = forbidden_requests(desk);
    WAYS.into_iter().filter(|way| requests.iter().any(|target| target.ends_with(way))).collect()
}

#[test]
fn no_request_of_a_page_gets_past_the_rules() {
    assert_eq!(leak(&Desk::of(User::new()), ""), WAYS);
    let desk = Desk::of(User::new());
    forbid_localhost(&desk.user);
    assert_eq!((leak(&desk, ""), forbidden_requests(&desk)), (vec![], vec![]));
}

#[test]
fn an_attached_browser_is_held_to_them_but_for_its_sockets() {
    let desk = Desk::of(User::new());
    forbid_localhost(&desk.user);
    let chromium = Chromium::start(&desk.user, &["about:blank"]);
    assert_eq!(leak(&desk, &format!("--cdp {}", chromium.port)), ["socket"]);
}

#[test]
fn a_forbidden_address_is_refused_however_it_is_reached() {
    let desk = Desk::at("plain");
    let other = desk.server.url.replace("127.0.0.1", "localhost");
    forbid_localhost(&desk.user);
    for line in ["open", "tab new", "download"].map(|verb| format!("{verb} {other}/plain.html")) {
        desk.fails(&line, 77, "r1");
    }
    desk.fails(&format!("open URL/redirect?to={other}/plain.html"), 77, "r1");
    desk.ok(&format!("eval \"document.body.innerHTML = '<a href={other}/>Out</a>'\""));
    desk.ok_but("click css=a", "r1");
    assert_eq!(desk.ok("url"), format!("{}/plain.html", desk.server.url));
    assert_eq!(forbidden_requests(&desk), [""; 0]);
}

#[test]
fn a_new_rule_binds_a_page_that_is_already_open() {
    let desk = Desk::at("plain");
    desk.ok(&format!("open {}/plain.html", desk.server.url.replace("127.0.0.1", "localhost")));
    let button = desk.button("Press");
    desk.ok("eval \"void setInterval(fetch, 50, '/empty')\"");
    eventually(|| forbidden_requests(&desk).contains(&"/empty".to_owned()).then_some(()));
    forbid_localhost(&desk.user);
    for line in ["snapshot", "text", "screenshot", "console", "eval 1", &format!("click {button}")]
    {
        desk.fails(line, 77, "r1");
    }
    desk.heard(&[]);
    let count = forbidden_requests(&desk).len();
    desk.heard(&[]);
    assert_eq!(forbidden_requests(&desk).len(), count);
    desk.ok_but("open back", "");
    desk.fails("open forward", 77, "r1");
}

#[test]
fn rules_tell_looking_from_acting_and_guard_files() {
    let desk = Desk::at("files");
    let secret = desk.user.write("secret/key.txt", "hunter2");
    let vault = desk.user.write(".helve/cookies/shop.json", "{}");
    desk.user.rules("allow", &[("deny", json!({ "resources": { "paths": ["~/secret"] } }))]);
    desk.fails("upload css=input secret/key.txt", 77, "r1");
    desk.fails("screenshot --out secret/shot.png", 77, "r1");
    desk.fails(&format!("open file://{}", secret.display()), 77, "r1");
    desk.fails(&format!("open file://{}", vault.display()), 77, "credential store");
    desk.user.rules("allow", &[("deny", json!({ "effect": "unknown_write" }))]);
    desk.fails(&format!("click {}", desk.button("Attach")), 77, "r1");
    desk.heard(&[]);
}
