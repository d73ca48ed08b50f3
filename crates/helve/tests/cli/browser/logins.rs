//! Logins that come from a browser: by signing in, from a session, and from the person's profile.

use serde_json::json;

use super::{Beside, Chromium, Desk};
use crate::user::{READ, Ran, User, eventually};

/// `shop me` asks over HTTP, and `shop page` from a page.
fn shop(user: User) -> Desk {
    let desk = Desk::of(user);
    let (url, head) = (&desk.server.url, "strategy: cookie\nauth_cookies: [sid]");
    desk.user.adapter(
        "shop/me",
        format!("{READ}{head}\npipeline: [{{ fetch: {{ url: '{url}/me' }} }}]"),
    );
    let steps = format!(
        "[{{ navigate: '{url}/plain.html' }}, {{ evaluate: fetch('/me').then(r => r.json()) }}]"
    );
    desk.user.adapter("shop/page", format!("{head}\npipeline: {steps}"));
    desk
}

#[track_caller]
fn is_stored(desk: &Desk, ran: &Ran, count: usize) {
    assert!(ran.status == Some(0) && !format!("{ran:?}").contains("secret-for-long"), "{ran:?}");
    for line in ["shop me", "shop page"] {
        assert_eq!(desk.user.call(line).column("cookies"), json!([count]));
    }
}

#[test]
fn a_person_signs_in_once_in_a_window() {
    let mut screen =
        Beside::start(User::new().program("Xvfb").args(["-displayfd", "1"]).current_dir("/"));
    let desk = shop(User::new().env("DISPLAY", &format!(":{}", screen.line_with(""))));
    desk.user.call("shop me").fails("auth_required", 77, "shop");
    // The page stands in for the person, and signs in after a while.
    let page = "%3Cscript%3EsetTimeout(()=%3Elocation=%22/login%22,2000)%3C/script%3E";
    let ran =
        desk.user.call(&format!("auth login shop --url '{}/html?is={page}'", desk.server.url));
    assert!(ran.stderr.contains("in the window that has opened"), "{ran:?}");
    is_stored(&desk, &ran, 2);

    let again = format!("auth login shop --url {}/plain.html --timeout 5", desk.server.url);
    let ran = desk.user.run(&again);
    assert_eq!(ran.status, Some(75));
    // On a busy machine the time may run out before the window has opened.
    let was_waiting = ran.stderr.contains("in the window that has opened");
    assert!(!was_waiting || ran.stderr.contains("5s, during the wait for a person"), "{ran:?}");
    let profile = desk.user.path(".helve/browser/profiles/site-shop");
    assert!(profile.is_dir());
    desk.user.call("auth remove shop").data();
    assert!(!profile.exists());
    shop(User::new()).user.call("auth login shop").fails("session_unavailable", 69, "no display");
}

#[test]
fn a_sessions_cookies_are_stored_for_a_site() {
    let desk = shop(User::new());
    desk.open("plain");
    let save = "cookies 127.0.0.1 --save-as shop -f json";
    desk.verb(save).fails("auth_required", 77, "has no cookie for 127.0.0.1");
    desk.ok("open URL/login");
    is_stored(&desk, &desk.verb(save), 2);
}

#[test]
fn cookies_are_read_from_the_persons_profile() {
    let desk = shop(User::new());
    desk.user.call("auth import shop").fails("auth_required", 77, "found no profile");
    let chromium = Chromium::start(&desk.user, &[&format!("{}/login", desk.server.url)]);
    let cookies = || Chromium::ask(&chromium.socket, "Storage.getCookies", json!({})).to_string();
    eventually(|| cookies().contains("sid").then_some(()));
    chromium.close();

    assert_eq!(desk.user.call("shop me --auth-retry").column("cookies"), json!([1]));
    desk.user.call("shop me").fails("auth_required", 77, "shop");
    is_stored(&desk, &desk.user.call("auth import shop --browser chromium"), 1);
}
