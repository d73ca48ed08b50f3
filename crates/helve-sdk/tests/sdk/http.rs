//! The routes and their document.

use axum::routing::get;
use axum::{Extension, Router};
use futures_util::future::join_all;
use helve_sdk::Caller;
use helve_sdk::access::{Attempt, Inquiry, Surface};
use helve_sdk::server::Server;
use serde_json::{Value, json};

use crate::shop::{Reply, Shop, TOKEN, registry, send};

const DOCUMENT: &str = "GET /agent-native/v1/openapi.json";

fn invoke(name: &str) -> String {
    format!("POST /agent-native/v1/capabilities/shop/{name}/invoke")
}

#[track_caller]
fn refused(reply: &Reply, status: u16, code: &str, said: &str) {
    assert_eq!((reply.status, &reply.body["error"]["code"]), (status, &json!(code)), "{reply:?}");
    assert!(reply.body["error"]["message"].as_str().unwrap().contains(said), "{reply:?}");
}

#[tokio::test]
async fn the_routes_mount_in_an_app_with_its_own_state_fallback_and_caller() {
    let site = Router::new()
        .route(
            "/",
            get(async |axum::extract::State(name): axum::extract::State<&'static str>| name),
        )
        .fallback(async || "the site's own")
        .merge(Shop::new().server().router().unwrap())
        .layer(Extension(Caller::authenticated("from middleware", [""; 0])))
        .with_state("home");
    assert_eq!(send(&site, "GET /", &[], "").await.body, "home");
    assert_eq!(send(&site, "GET /other", &[], "").await.body, "the site's own");
    let reply = send(&site, &invoke("whom/v1"), &[], "{}").await;
    assert_eq!((reply.status, &reply.body), (200, &json!("from middleware")));
    assert_eq!(reply.headers["content-type"], "application/json; charset=utf-8");
    let health = send(&site, "GET /agent-native/v1/health", &[], "").await.body;
    assert_eq!(
        health,
        json!({ "observation": { "checkId": "UAN-003.http-protocol", "status": "passed" } })
    );
}

#[tokio::test]
async fn each_bad_request_has_its_status() {
    let shop = Shop::new();
    let (router, tree) = (shop.server().router().unwrap(), invoke("tree/v2"));
    for body in [&b""[..], b"{", b"\"\xff\"", &[b'['; 200]] {
        refused(&send(&router, &tree, &[], body.to_vec()).await, 400, "invalid_json", "not JSON");
    }
    let padded = |bytes| format!("{:bytes$}", r#"{"value":1.0}"#);
    let suffixed = [("content-type", "Application/Shop+JSON; charset=utf-8")];
    assert_eq!(send(&router, &tree, &suffixed, padded(32 << 10)).await.body["value"], 1);
    refused(
        &send(&router, &tree, &[], padded((32 << 10) + 1)).await,
        413,
        "request_too_large",
        "32 KiB",
    );
    refused(
        &send(&router, &tree, &[("content-type", "text/plain")], "{}").await,
        415,
        "unsupported_media_type",
        "",
    );
    refused(
        &send(&router, &tree, &[], r#"{"value":256}"#).await,
        422,
        "invalid_input",
        "`value` is greater",
    );
    for (token, status, code) in [
        ("wrong", 401, "invalid_token"),
        ("broken", 503, "unavailable"),
        ("panic", 503, "unavailable"),
    ] {
        refused(
            &send(&router, &tree, &[("authorization", &format!("bearer {token}"))], "{}").await,
            status,
            code,
            "",
        );
    }
    assert!(shop.last_failure().cause.unwrap().contains("in the token service"));
    for (line, allowed) in
        [(tree.replace("POST", "GET"), "POST"), ("POST /goods".to_owned(), "GET, HEAD")]
    {
        let reply = send(&router, &line, &[], "").await;
        assert_eq!(
            (reply.status, reply.headers["allow"].to_str().unwrap(), &reply.body),
            (405, allowed, &json!(""))
        );
    }
}

#[tokio::test]
async fn only_a_token_that_has_proved_to_be_one_is_masked() {
    let unchecked = Server::new(Shop::new().app).router().unwrap();
    let found =
        send(&unchecked, "GET /goods?q=a", &[("authorization", "Bearer in_stock")], "").await;
    assert_eq!(found.body["in_stock"], false);

    let mut shop = Shop::new();
    shop.app = shop.app.discovery(async |_| Err(format!("no entry for {TOKEN}").into()));
    send(
        &shop.server().router().unwrap(),
        "GET /goods?q=a",
        &[("authorization", &format!("Bearer {TOKEN}"))],
        "",
    )
    .await;
    assert_eq!(
        shop.last_failure().cause.unwrap(),
        "the discovery callback failed: no entry for [redacted]"
    );
}

#[tokio::test]
async fn a_query_is_read_strictly() {
    let router = Shop::new().server().request_limit(200).router().unwrap();
    let found = send(&router, "GET /goods?q=a+b%2B&maxItems=2&tags=x&tags=1&size=large", &[], "")
        .await
        .body;
    assert_eq!(
        [&found["text"], &found["maxItems"], &found["tags"]],
        [&json!("a b+"), &json!(2), &json!(["x", "1"])]
    );
    for (query, said) in [
        ("q=a&q=b", "`q` is given twice"),
        ("text=a", "`text` is not a parameter"),
        ("q=a&maxItems=", "`maxItems` must be a whole number"),
        ("q=%ff", "not UTF-8"),
        ("", "`text` is required"),
    ] {
        refused(
            &send(&router, &format!("GET /goods?{query}"), &[], "").await,
            422,
            "invalid_input",
            said,
        );
    }
    refused(
        &send(&router, &format!("GET /goods?q={}", "a".repeat(199)), &[], "").await,
        413,
        "request_too_large",
        "200 bytes",
    );
}

#[tokio::test]
async fn what_is_protected_hidden_or_denied_answers_as_what_is_unknown() {
    let app = helve_sdk::App::new("shop", "1", registry(), async |it: Attempt| {
        Ok(it.definition.identity().name() != "whom")
    })
    .discovery(async |it: Inquiry| {
        Ok(it.definition.identity().name() != "tree" && it.surface == Surface::Http)
    });
    let router = Server::new(app).router().unwrap();
    let unknown = send(&router, &invoke("nothing/v1"), &[], "{}").await;
    refused(&unknown, 404, "not_found", "");
    for name in ["buy/v1", "close/v1", "price/v1", "find/v1", "tree/v2", "whom/v1", "stock/v2"] {
        assert_eq!(send(&router, &invoke(name), &[], "{}").await, unknown, "{name}");
    }
    assert_eq!(send(&router, &invoke("tree/v2").replace("POST", "PUT"), &[], "{").await, unknown);
    let document = send(&router, DOCUMENT, &[], "").await.body.to_string();
    assert!(
        document.contains("shop:stock@1")
            && !document.contains("tree")
            && !document.contains("buy")
    );
}

/// On a runtime with one thread, which a handler that blocks would stop.
#[tokio::test]
async fn the_server_goes_on_after_handlers_that_panic_hang_block_or_break_their_schema() {
    let (router, bearer) = (Shop::new().server().router().unwrap(), format!("Bearer {TOKEN}"));
    let stock = async |sku: &str| {
        send(
            &router,
            &invoke("stock/v1"),
            &[("authorization", &bearer)],
            json!({ "sku": sku }).to_string(),
        )
        .await
    };
    for (sku, status, code, said) in [
        ("panic", 500, "execution_failed", "The capability failed."),
        ("error", 500, "execution_failed", "The capability failed."),
        ("over", 500, "execution_failed", "The capability failed."),
        ("public", 500, "execution_failed", "sold out for [redacted]"),
        ("hang", 504, "deadline_exceeded", "300ms"),
        ("block", 504, "deadline_exceeded", "300ms"),
    ] {
        for reply in join_all([sku; 8].map(&stock)).await {
            refused(&reply, status, code, said);
        }
        assert_eq!(stock("fine").await.status, 200);
    }
    // More stuck handlers than one capability has room for.
    assert!(
        join_all((0..300).map(|_| stock("block"))).await.iter().all(|reply| reply.status == 504)
    );
    assert_eq!(send(&router, &invoke("whom/v1"), &[], "{}").await.status, 200);
}

#[tokio::test]
async fn the_document_describes_the_routes() {
    let router = Router::new().nest("/api", Shop::new().server().router().unwrap());
    let document = send(&router, &DOCUMENT.replace(' ', " /api"), &[], "").await.body;
    assert_eq!(document["openapi"], "3.1.0");
    assert_eq!(document["info"], json!({ "title": "shop", "version": "2.1.0" }));
    assert_eq!(document["servers"], json!([{ "url": "/api" }]));
    assert_eq!(document["paths"].as_object().unwrap().len(), 5);

    let find = &document["paths"]["/goods"]["get"];
    assert_eq!(
        [&find["operationId"], &find["x-agent-native-capability-id"]],
        ["invoke_4_shop_4_find_v1", "shop:find@1"]
    );
    let parameters = find["parameters"].as_array().unwrap();
    assert_eq!([&parameters[0]["name"], &parameters[0]["required"]], [&json!("q"), &json!(true)]);
    assert_eq!(
        parameters[1]["schema"],
        json!({ "type": "integer", "minimum": 0, "maximum": u32::MAX })
    );
    assert_eq!(
        [&parameters[6]["style"], &parameters[6]["explode"]],
        [&json!("form"), &json!(true)]
    );
    let statuses = |operation: &Value| {
        Vec::from_iter(operation["responses"].as_object().unwrap().keys().cloned()).join(" ")
    };
    assert_eq!(statuses(find), "200 401 404 413 422 500 503 504");

    // A recursive schema must still lead to itself, from where it now stands.
    let tree = &document["paths"]["/agent-native/v1/capabilities/shop/tree/v2/invoke"]["post"];
    assert_eq!(statuses(tree), "200 400 401 404 408 413 415 422 500 503 504");
    let mut schema = tree["requestBody"]["content"]["application/json"]["schema"].clone();
    schema["components"] = document["components"].clone();
    let is_valid = |leaf: u32| {
        jsonschema::is_valid(
            &schema,
            &json!({ "value": 1, "children": [{ "value": 1, "children": [{ "value": leaf }] }] }),
        )
    };
    assert!(is_valid(255) && !is_valid(256));
}
