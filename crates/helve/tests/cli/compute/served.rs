//! The desktop behind `helve mcp serve`.

use serde_json::{Value, json};

use super::bed::Bed;
use crate::serving::{Way, assert_fails};
use crate::user::User;

/// The picture is there once, as an image.
#[track_caller]
fn assert_shows_an_image(result: &Value) {
    assert_eq!(result["content"][1]["mimeType"], "image/png", "{result}");
    assert_eq!(result.to_string().matches("iVBORw0KGgo").count(), 1);
}

#[test]
fn a_client_works_a_calculator() {
    let bed = Bed::new();
    bed.launch("galculator");
    let mut client = bed.user.mcp(Way::Stdio, "--profile computer-use");
    let tools = client.tools();
    let health = bed.user.call("mcp health").data();
    assert_eq!(health["tools"]["computer-use"], tools.len());
    let capture = tools.iter().find(|tool| tool["name"] == "helve_compute_capture").unwrap();
    assert_eq!(capture["inputSchema"]["properties"].get("screenshot_path"), None);

    let seven = json!({ "app": "galculator", "name": "7" });
    assert_eq!(client.tool("helve_compute_click", seven)["ok"], true);
    bed.shows("galculator", "value=\"7\"");
    for name in ["helve_compute_screenshot", "helve_compute_capture"] {
        let call = json!({ "name": name, "arguments": { "app": "galculator" } });
        assert_shows_an_image(&client.ask("callTool", call));
    }
    for (tool, args) in [
        ("helve_compute_screenshot", json!({ "path": "a.png" })),
        ("helve_compute_capture", json!({ "screenshot_path": "a.png" })),
        ("helve_compute_capture", json!({ "save_reference": true })),
    ] {
        assert_fails(&client.tool(tool, args), "invalid_input", "only reads");
    }
    assert!(!bed.user.path("a.png").exists());
    let saved = bed.user.mcp(Way::Stdio, "").run("compute screenshot", json!({ "path": "a.png" }));
    assert!(bed.user.path("a.png").exists(), "{saved}");
}

#[test]
fn unicli_s_desktop_tools_work() {
    let bed = Bed::of(User::new().env("HELVE_MCP_DIALECT", "unicli"));
    bed.launch("galculator");
    let mut client = bed.user.mcp(Way::Stdio, "--profile computer-use");
    let tools = client.tools();
    let names =
        tools.iter().filter_map(|tool| tool["name"].as_str()?.strip_prefix("computer-use."));
    assert_eq!(names.filter(|name| !name.starts_with("browser_")).count(), 16);
    let mut call = |tool: &str, arguments: Value| {
        let call = json!({ "name": format!("computer-use.{tool}"), "arguments": arguments });
        let result = client.ask("callTool", call);
        assert_eq!(result["isError"], false, "{result}");
        result
    };
    let data = |mut result: Value| result["structuredContent"]["data"].take();
    let app = "galculator";

    assert_eq!(data(call("apps", json!({})))["count"], 1);
    let window = data(call("windows", json!({ "app": app })))["windows"][0]["windowId"].take();
    let look = json!({ "windowId": window, "interactiveOnly": true, "maxDepth": 64 });
    assert!(data(call("snapshot", look))["data"].as_str().unwrap().contains("\"7\""));
    let found = data(call("find", json!({ "app": app, "role": "toggle_button", "name": "7" })));
    call("click", json!({ "ref": found[0]["alias"], "overlay": false }));
    call("press", json!({ "app": app, "combo": "5", "focus": true }));
    call("wait", json!({ "app": app, "text": "75", "timeoutMs": 5000 }));
    call("assert", json!({ "ref": found[0]["alias"], "state": "enabled" }));
    assert_eq!(data(call("observe", json!({ "app": app, "goal": "7", "topK": 1 })))["count"], 1);
    assert_shows_an_image(&call("screenshot", json!({ "app": app })));
    let both = json!({ "app": app, "include": "snapshot,screenshot", "saveReference": false });
    assert_shows_an_image(&call("capture", both));
}
