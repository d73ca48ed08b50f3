//! The tools, message by message. `examples/notes` has the official clients' tests.

use axum::Router;
use helve_sdk::access::{self, Surface};
use helve_sdk::server::Server;
use helve_sdk::{App, Caller, Capability, Registry, Risk};
use serde_json::{Value, json};

use crate::shop::{Shop, TOKEN, send};

fn message(method: &str, params: Value) -> String {
    json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string()
}

async fn ask(router: &Router, is_owner: bool, method: &str, params: Value) -> Value {
    let bearer = format!("Bearer {TOKEN}");
    let headers = Vec::from_iter(is_owner.then_some(("authorization", bearer.as_str())));
    let mut reply = send(router, "POST /mcp", &headers, message(method, params)).await;
    assert!(reply.body["result"].is_object(), "{reply:?}");
    reply.body["result"].take()
}

async fn call(router: &Router, is_owner: bool, name: &str, arguments: Value) -> Value {
    ask(router, is_owner, "tools/call", json!({ "name": name, "arguments": arguments })).await
}

async fn names(router: &Router, is_owner: bool) -> String {
    let listed = ask(router, is_owner, "tools/list", json!({})).await;
    Vec::from_iter(
        listed["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap()),
    )
    .join(" ")
}

const PUBLIC: &str = "cap_4_shop_4_find_v1 cap_4_shop_4_tree_v2 cap_4_shop_9_text_size_v1 cap_4_shop_4_whom_v1 cap_4_shop_5_stock_v1";

#[tokio::test]
async fn a_protected_tool_needs_scopes_discovery_and_exposure() {
    for (shop, more) in [
        (Shop::new(), ""),
        (Shop::open(Surface::Cli), " buy"),
        (Shop::open(Surface::Mcp), " buy close"),
    ] {
        let router = shop.server().router().unwrap();
        assert_eq!(names(&router, false).await, PUBLIC);
        assert_eq!(names(&router, true).await, format!("{PUBLIC}{more}"));
        let unknown = call(&router, false, "nothing", json!({})).await;
        assert_eq!(
            [&unknown["isError"], &unknown["content"][0]["text"]],
            [&json!(true), &json!("The capability was not found.")]
        );
        for (name, arguments) in [("buy", json!({ "sku": "a" })), ("close", json!({}))] {
            assert_eq!(call(&router, false, name, json!({ "bad": 1 })).await, unknown);
            assert_eq!(call(&router, true, name, arguments).await == unknown, !more.contains(name));
        }
    }
}

#[tokio::test]
async fn a_result_fits_the_schema_of_its_tool() {
    let router = Shop::open(Surface::Mcp).server().router().unwrap();
    let tools = ask(&router, true, "tools/list", json!({})).await["tools"].take();
    let tree = json!({ "value": 1, "children": [{ "value": 2, "children": [], "parent": null }], "parent": null });
    for (at, arguments, wanted) in [
        (1, tree.clone(), tree),
        (2, json!({ "input": "abc" }), json!(3)),
        (6, json!({}), json!("closed")),
    ] {
        let (tool, wanted) = (&tools[at], json!({ "result": wanted }));
        assert!(
            tool["inputSchema"]["type"] == "object"
                && jsonschema::is_valid(&tool["inputSchema"], &arguments)
        );
        let reply = call(&router, true, tool["name"].as_str().unwrap(), arguments).await;
        assert_eq!(
            [&reply["structuredContent"], &reply["content"][0]["text"]],
            [&wanted, &json!(wanted.to_string())]
        );
        assert!(jsonschema::is_valid(&tool["outputSchema"], &wanted), "{tool}");
    }
    for (at, reads, destroys) in [(0, true, false), (5, false, false), (6, false, true)] {
        assert_eq!(
            tools[at]["annotations"],
            json!({ "readOnlyHint": reads, "destructiveHint": destroys, "idempotentHint": reads })
        );
    }
}

#[tokio::test]
async fn a_failure_says_what_a_model_can_act_on() {
    let router = Shop::open(Surface::Mcp).server().router().unwrap();
    let warning = "The change may have happened: check before you repeat it.";
    for (name, arguments, said) in [
        (
            "buy",
            json!({ "sku": 1 }),
            "The input is invalid: `sku` is not of type \"string\".".to_owned(),
        ),
        ("buy", json!({ "sku": "panic" }), format!("The capability failed. {warning}")),
        (
            "buy",
            json!({ "sku": "block" }),
            format!("The capability ran out of time: it took more than 300ms. {warning}"),
        ),
        ("cap_4_shop_5_stock_v1", json!({ "sku": "over" }), "The capability failed.".to_owned()),
    ] {
        let reply = call(&router, true, name, arguments).await;
        assert_eq!([&reply["isError"], &reply["content"][0]["text"]], [&json!(true), &json!(said)]);
    }
    assert_eq!(call(&router, true, "buy", json!({ "sku": "a" })).await["isError"], false);
}

#[tokio::test]
async fn strange_hosts_pages_sizes_and_tokens_are_turned_away() {
    let router = Shop::new().server().allow_host("shop.example").router().unwrap();
    let list = || message("tools/list", json!({}));
    for (header, status) in [
        (("host", "shop.example:8443"), 200),
        (("host", "rebound.example"), 403),
        (("origin", "https://other.example"), 403),
        (("authorization", "Bearer wrong"), 401),
    ] {
        assert_eq!(
            send(&router, "POST /mcp", &[header], list()).await.status,
            status,
            "{header:?}"
        );
    }
    assert_eq!(send(&router, "POST /mcp", &[], format!("{:40000}", list())).await.status, 413);

    let secret =
        Capability::protected("a:b@1", "Read", Risk::Read, ["a"]).handler(async |(), _| Ok(1));
    let app =
        App::new("a", "1", Registry::builder().with(secret).build().unwrap(), access::by_scopes);
    let router = Server::new(app)
        .bearer(async |_| Ok(Some(Caller::authenticated("a", ["a"]))))
        .router()
        .unwrap();
    let reply = send(&router, "POST /mcp", &[], list()).await;
    assert_eq!(
        (reply.status, reply.headers["www-authenticate"].to_str().unwrap()),
        (401, "Bearer")
    );
}
