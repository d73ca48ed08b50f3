//! The browser behind `helve mcp serve`.

use serde_json::{Value, json};

use super::Desk;
use crate::processes::processes_with;
use crate::serving::{Way, assert_fails, running};
use crate::user::{User, eventually};

const PNG: &str = "iVBORw0KGgo";

fn desk() -> (Desk, Value) {
    let user = User::new();
    let temp = user.path("").display().to_string();
    let desk = Desk::of(user.env("TMPDIR", &temp));
    let page = json!({ "url": format!("{}/html?is=<button onclick=this.textContent='Done'>Go</button>", desk.server.url) });
    (desk, page)
}

/// The client checks each result against the tool's output schema.
#[test]
fn a_client_has_a_browser_of_its_own_until_it_vanishes() {
    for way in [Way::Stdio, Way::Sessions] {
        let (desk, page) = desk();
        let mut client = desk.user.mcp(way, "--profile computer-use");
        assert_eq!(
            client
                .tools()
                .iter()
                .filter(|tool| tool["name"].to_string().contains("browser"))
                .count(),
            23
        );
        assert_eq!(client.tool("helve_browser_open", page)["ok"], true);
        assert!(client.tool("helve_browser_snapshot", json!({})).to_string().contains("e1"));
        assert_eq!(client.tool("helve_browser_click", json!({ "target": "e1" }))["ok"], true);
        assert!(client.tool("helve_browser_text", json!({}))["data"].to_string().contains("Done"));
        let shot = client.ask("callTool", json!({ "name": "helve_browser_screenshot" }));
        assert_eq!(
            (&shot["content"][1]["type"], &shot["content"][1]["mimeType"]),
            (&json!("image"), &json!("image/png"))
        );
        assert_eq!(shot.to_string().matches(PNG).count(), 1);
        let saved = client.tool("helve_browser_screenshot", json!({ "out": "notes.txt" }));
        assert_fails(&saved, "invalid_input", "only reads");
        assert_fails(
            &client.tool("helve_browser_url", json!({ "cdp": "1" })),
            "invalid_input",
            "fixed when the server starts",
        );

        let is_running = || {
            !processes_with(&desk.user.path("").display().to_string())
                .iter()
                .all(|line| !line.contains("chromium"))
        };
        assert!(is_running());
        client.vanish();
        eventually(|| (!is_running()).then_some(()));
    }
}

#[test]
fn a_client_whose_browser_never_started_leaves_no_file() {
    for way in [Way::Stdio, Way::Sessions] {
        let user = User::new().env("HELVE_BROWSER_PATH", "/bin/false");
        let mut client = user.mcp(way, "--profile computer-use");
        assert_eq!(client.tool("helve_browser_url", json!({}))["ok"], false);
        let files = || user.path(".helve/browser/sessions").read_dir().unwrap().count();
        assert_eq!(files(), 2);
        client.vanish();
        eventually(|| (files() == 0).then_some(()));
    }
}

#[test]
fn a_lease_that_a_killed_server_left_is_cleared_by_the_next() {
    let (desk, page) = desk();
    let left = desk.user.write(".helve/browser/sessions/mcp-gone.lease", "");
    let mut client = desk.user.mcp(Way::Stdio, "--profile computer-use");
    assert_eq!(client.tool("helve_browser_open", page)["ok"], true);
    assert!(!left.exists());
}

#[test]
fn a_function_calls_output_holds_the_image() {
    let (desk, mut page) = desk();
    let server = desk.user.listening("");
    let call = |verb: &str, args: Value| {
        let item = json!({ "call_id": "c", "name": "helve_run", "arguments": running(verb, args).to_string() });
        server.function_call(&desk.user, &item).1["output"].take()
    };
    page["session"] = "t".into();
    call("browser open", page);
    let output = call("browser screenshot", json!({ "session": "t" }));
    assert!(
        output[1]["image_url"]
            .as_str()
            .unwrap()
            .starts_with(&format!("data:image/png;base64,{PNG}"))
    );
    assert_eq!(desk.ok("text"), "Go");
}

#[test]
fn unicli_s_browser_tools_work() {
    let (desk, page) = desk();
    let user = User::new().env("HELVE_MCP_DIALECT", "unicli");
    let mut client = user.mcp(Way::Stdio, "--profile computer-use");
    client.tools();
    let mut call = |tool: &str, arguments: Value| {
        let result = client.ask(
            "callTool",
            json!({ "name": format!("computer-use.browser_{tool}"), "arguments": arguments }),
        );
        assert_eq!(result["isError"], false, "{result}");
        result.to_string()
    };
    call("navigate", page);
    assert!(call("state", json!({ "max_refs": 9, "max_depth": 9 })).contains("Go"));
    call("click", json!({ "ref": "e1" }));
    call("press", json!({ "key": "a", "modifiers": ["ctrl"] }));
    call("scroll", json!({ "direction": "down" }));
    assert!(
        call("state", json!({})).contains("Done")
            && call("screenshot", json!({ "format": "png" })).contains(PNG)
    );
    drop(desk);
}
