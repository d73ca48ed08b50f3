//! Browsers that something else runs: at a CDP address, behind chromedriver, and on Kernel.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use rustix::process::Signal;
use serde_json::{Value, json};

use super::{Beside, Chromium, Desk, processes_with, signal};
use crate::server::{Reply, Request, Server};
use crate::user::{Ran, User, eventually};

/// Fills and clicks through two frames of other sites.
fn pay(desk: &Desk) {
    desk.open("frames");
    desk.ok("fill Card 4242");
    desk.click("Pay");
    desk.heard(&["pay 4242"]);
}

#[test]
fn a_browser_at_a_cdp_address_is_used_and_left_running() {
    let desk = Desk::of(User::new());
    let chromium = Chromium::start(&desk.user, &[&format!("{}/plain.html", desk.server.url)]);
    for address in
        [&chromium.port, &format!("http://127.0.0.1:{}", chromium.port), &chromium.socket]
    {
        let wait = desk.user.run(&format!("browser wait --text 'Plain page' --cdp {address}"));
        assert_eq!(wait.text(), "ok\n");
    }
    let once = desk.user.run(&format!("browser snapshot --cdp {}", chromium.port));
    assert!(once.stderr.contains("refs end with this call"), "{once:?}");
    desk.ok(&format!("session start --cdp {}", chromium.socket));
    assert!(!desk.record().to_string().contains("/devtools/"));
    pay(&desk);
    assert_eq!(desk.ok("session stop"), "stopped t (detached from the browser)");
    assert!(chromium.targets().iter().any(|target| target["url"].to_string().contains("frames")));

    desk.ok(&format!("url --cdp {}", chromium.port));
    drop(chromium);
    eventually(|| (desk.record()["alive"] == false).then_some(()));
    assert!(desk.fails("url", 2, "its browser has died").stderr.contains("start t --cdp URL"));
    let ran = desk.user.call(&format!("browser url --cdp {}", desk.server.url));
    ran.fails("session_unavailable", 2, "404");
    let doctor = User::new().env("HELVE_BROWSER_CDP", &desk.server.url).call("browser doctor");
    assert!(doctor.status == Some(1) && doctor.stdout.contains("404"), "{doctor:?}");
}

#[test]
fn a_webdriver_endpoint_lends_a_browser_and_gets_it_back() {
    let desk = Desk::of(User::new());
    // It picks a port that is free for IPv6, and gives up if that is taken for IPv4.
    let start = |_| {
        let mut driver = desk.user.program("chromedriver");
        let mut driver = Beside::start(driver.arg("--port=0").env("TMPDIR", desk.user.path("")));
        driver.find_line("started successfully on port").map(|line| (driver, line))
    };
    let (_driver, line) = (0..3).find_map(start).unwrap();
    let port = line.trim_end_matches('.').rsplit(' ').next().unwrap();
    let home = desk.user.path("").display().to_string();
    for is_killed in [false, true] {
        desk.ok(&format!("session start --webdriver http://127.0.0.1:{port}"));
        assert!(!processes_with(&home).is_empty());
        if is_killed {
            signal(&desk.record()["pid"], Signal::KILL);
        } else {
            pay(&desk);
            assert_eq!(desk.ok("session stop"), "stopped t (browser closed)");
        }
        eventually(|| processes_with(&home).is_empty().then_some(()));
    }
}

const KEY: &str = "sk-kernel-secret";

/// Kernel's API as its SDK describes it, with one browser to lend.
fn kernel(socket: String) -> Server {
    let (is_lent, creations) = (AtomicBool::new(false), AtomicUsize::new(0));
    let refusal =
        |status, code| Reply::new(status, json!({ "code": code, "message": code }).to_string());
    let is_valid = |body: &Value| {
        body.as_object().unwrap().iter().all(|(key, value)| match key.as_str() {
            "stealth" | "headless" => value.is_boolean(),
            "timeout_seconds" => value.as_u64().is_some_and(|time| (10..=259_200).contains(&time)),
            "profile" => value["id"] == "prof1" && value["save_changes"].is_boolean(),
            "proxy_id" => value == "prox1",
            _ => false,
        })
    };
    Server::start(move |request: &Request| {
        let browser = json!({ "session_id": "k1234567890", "cdp_ws_url": socket, "browser_live_view_url": "https://live.example/k1", "created_at": "2031-01-01T00:00:00Z" });
        let body = request.body.parse().unwrap_or(Value::Null);
        let is_json = request.header("content-type") == Some("application/json");
        match (request.method.as_str(), request.path()) {
            _ if request.header("authorization") != Some(&format!("Bearer {KEY}")) => {
                refusal(401, "unauthorized")
            }
            ("POST", _) if !is_json => refusal(400, "not_json"),
            ("POST", "/browsers") if !is_valid(&body) => refusal(400, "invalid_body"),
            ("POST", "/browsers") if body["timeout_seconds"] == 500 => {
                refusal(500, "internal_error")
            }
            ("POST", "/browsers") if creations.fetch_add(1, SeqCst) == 0 => {
                refusal(429, "rate_limited").header("retry-after-ms", "10")
            }
            ("POST", "/browsers") if !is_lent.swap(true, SeqCst) => Reply::json(&browser),
            ("GET", "/browsers/k1234567890") if is_lent.load(SeqCst) => Reply::json(&browser),
            ("DELETE", "/browsers/k1234567890") if is_lent.swap(false, SeqCst) => {
                Reply::new(204, "")
            }
            ("POST", "/profiles") if body == json!({ "name": "work" }) => {
                Reply::json(&json!({ "id": "prof1" }))
            }
            ("GET", "/proxies") => Reply::json(
                &json!([{ "id": "prox1", "name": "eu" }, { "id": "a", "name": "us" }, { "id": "b", "name": "us" }]),
            ),
            _ => refusal(404, "not_found"),
        }
    })
}

fn calls(kernel: &Server) -> Vec<String> {
    kernel
        .requests()
        .iter()
        .map(|request| format!("{} {}", request.method, request.target))
        .collect()
}

fn customer(socket: impl FnOnce(&User) -> String) -> (Desk, Server) {
    let user = User::new();
    let kernel = kernel(socket(&user));
    (Desk::of(user.env("KERNEL_API_KEY", KEY).env("KERNEL_BASE_URL", &kernel.url)), kernel)
}

#[test]
fn kernel_lends_a_browser_with_a_profile_and_a_proxy() {
    let chromium = std::cell::OnceCell::new();
    let (desk, kernel) = customer(|user| {
        chromium.get_or_init(|| Chromium::start(user, &["about:blank"])).socket.clone()
    });
    let started = desk
        .ok("session start --provider kernel --profile work --profile-no-save-changes --proxy eu");
    assert!(
        started.starts_with(
            "name=t\nkernel_session_id=k1234567890\nlive_url=https://live.example/k1\n"
        )
    );
    let body = json!({ "stealth": true, "timeout_seconds": 300, "proxy_id": "prox1", "profile": { "id": "prof1", "save_changes": false } });
    assert_eq!(kernel.requests().pop().unwrap().body.parse::<Value>().unwrap(), body);
    assert!(desk.ok("session list").contains("t\tk1234567…\t"));
    pay(&desk);
    assert_eq!(desk.user.shell(&format!("grep -rl -e {KEY} -e /devtools/ .helve")).stdout, "");
    assert_eq!(desk.ok("session stop"), "stopped t (kernel browser deleted)");
    let expected = "GET /proxies/eu, GET /proxies, GET /profiles/work, POST /profiles, \
        POST /browsers, POST /browsers, DELETE /browsers/k1234567890";
    assert_eq!(calls(&kernel).join(", "), expected);

    desk.ok("session start --provider kernel");
    signal(&desk.record()["pid"], Signal::KILL);
    eventually(|| calls(&kernel).pop().filter(|call| call.starts_with("DELETE")));
    desk.fails("url", 2, "is no longer alive on Kernel");
    assert_eq!(desk.ok("session stop"), "stopped t (kernel browser was already gone)");
}

#[test]
fn kernels_failures_are_named_and_leave_no_browser() {
    let (desk, kernel) = customer(|_| "ws://127.0.0.1:1/secret-path".to_owned());
    let fails =
        |flags: &str, words| desk.fails(&format!("url --provider kernel {flags}"), 2, words);
    fails("--proxy us", "2 proxies named \"us\"");
    fails("--proxy moon", "no proxy \"moon\"");
    fails("--profile abcdefghijklmnopqrstuvwx", "no profile with the id");
    fails("--browser-timeout 500", "internal_error");
    assert_eq!(calls(&kernel).iter().filter(|call| call.starts_with("POST")).count(), 1);
    assert!(!fails("", "127.0.0.1:1").stderr.contains("secret-path"));
    assert_eq!(calls(&kernel).pop().unwrap(), "DELETE /browsers/k1234567890");
    for (key, words) in [("", "KERNEL_API_KEY is not set"), ("wrong", "401")] {
        let mut command = desk.user.command("browser url --provider kernel -f json");
        Ran::from(command.env("KERNEL_API_KEY", key).output().unwrap()).fails(
            "auth_required",
            2,
            words,
        );
    }
}

#[test]
fn under_the_name_cua_a_key_picks_kernel_and_cuas_sessions_go_on() {
    let chromium = std::cell::OnceCell::new();
    let (desk, kernel) = customer(|user| {
        chromium.get_or_init(|| Chromium::start(user, &["about:blank"])).socket.clone()
    });
    let cua = |line: &str| desk.user.shell(&format!("ln -sf $HELVE cua && ./cua {line}"));
    assert_eq!(cua(&format!("open {}/plain.html", desk.server.url)).text(), "ok\n");
    assert_eq!(calls(&kernel).pop().unwrap(), "DELETE /browsers/k1234567890");

    let record = json!({ "name": "old", "kernel_session_id": "k1234567890", "created_at": 1 });
    desk.user.write(".local/share/cua/named-sessions/old.json", record.to_string());
    let gone = cua("-s old url");
    assert!(
        gone.status == Some(2) && gone.stderr.contains("no longer alive on Kernel"),
        "{gone:?}"
    );
    desk.ok("session start --provider kernel");
    assert!(cua("-s old url").stdout.ends_with("/plain.html\n"));
    assert_eq!(cua("session stop old").text(), "stopped old (kernel browser deleted)\n");
}
