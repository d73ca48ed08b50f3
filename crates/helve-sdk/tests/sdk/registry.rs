//! The mistakes that are found when an application is put together.

use helve_sdk::access::{self, Surface};
use helve_sdk::server::Server;
use helve_sdk::{App, Caller, Capability, Identity, Reason, Registry, Risk, Target};
use proptest::prelude::*;
use serde_json::json;

use crate::shop::Shop;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Pair {
    a: u8,
    b: u8,
}

fn read(identity: &str) -> Capability<Pair, u8> {
    Capability::public_read(identity, "Compare").handler(async |Pair { a, b }, _| Ok(a.max(b)))
}

fn write<const N: usize>(scopes: [&str; N]) -> Capability<Pair, u8> {
    Capability::protected("a:b@1", "Set", Risk::Write, scopes).handler(async |_, _| Ok(0))
}

#[test]
fn each_mistake_is_named() {
    let bound = |identity, id| read(identity).binding(id, &[Target::Local], async |_, _| Ok(0));
    for (capabilities, said) in [
        (vec![read("a:b")], "invalid-definition: `a:b` is not an identity"),
        (vec![read("a:b..c@1")], "is not an identity"),
        (vec![read(&format!("a:{}@1", "b".repeat(65)))], "is not an identity"),
        (vec![Capability::public_read("a:b@1", " ")], "a:b@1: its description is empty"),
        (
            vec![Capability::public_read("a:b@1", "Read")],
            "invalid-binding: a:b@1: it has no handler",
        ),
        (vec![write([])], "has no scope"),
        (vec![write(["Admin"])], "the scope `Admin`"),
        (vec![write(["a"]).post("/set")], "only public reads are served"),
        (vec![read("a:b@1").command("a.b")], "the command `a.b`"),
        (vec![read("a:b@1").alias("b")], "an alias, and no command"),
        (vec![read("a:b@1").tool("a.b")], "the tool name `a.b`"),
        (vec![read("a:b@1").get("/a/{b}")], "`/a/{b}` will not do"),
        (vec![read("a:b@1").get("/a/../b")], "will not do"),
        (vec![read("a:b@1").parameter("a", "x")], "has no GET route"),
        (vec![read("a:b@1").get("/a").parameter("c", "x")], "no field `c`"),
        (vec![read("a:b@1").get("/a").parameter("a", "b")], "empty or taken"),
        (vec![read("a:b@1").binding("x", &[], async |_, _| Ok(0))], "has no target"),
        (vec![read("a:b@1"), read("a:b@1")], "duplicate-definition: a:b@1"),
        (
            vec![bound("a:b@1", "x"), bound("a:b@2", "x")],
            "invalid-binding: a:b@2: the binding id `x` is taken by a:b@1",
        ),
        (
            vec![read("a:b@1").command("x"), read("a:c@1").command("y").alias("x")],
            "surface-collision: a:c@1: the command `x`",
        ),
        (vec![read("a:b@1").get("/x"), read("a:c@1").post("/x")], "the path /x is taken"),
        (vec![read("a:b@1"), read("a:c@1").tool("cap_1_a_1_b_v1")], "the tool name"),
    ] {
        let built =
            capabilities.into_iter().fold(Registry::builder(), |all, one| all.with(one)).build();
        let error = built.err().map(|error| error.to_string()).unwrap_or_default();
        assert!(error.contains(said), "`{error}` lacks `{said}`");
    }
}

#[test]
fn a_query_cannot_hold_a_map() {
    let map = Capability::public_read("a:b@1", "Count").get("/a");
    let map = map.handler(async |map: std::collections::HashMap<String, u8>, _| Ok(map.len()));
    assert!(
        Registry::builder().with(map).build().unwrap_err().to_string().contains("fixed fields")
    );
}

#[test]
fn options_are_checked_before_anything_is_served() {
    let app = || Shop::new().app;
    assert!(app().expose_destructive(Surface::Cli, "shop:close@2").is_err());
    assert!(app().expose_destructive(Surface::Cli, "shop:buy@1").is_err());
    assert!(app().expose_destructive(Surface::Http, "shop:close@1").is_err());
    assert!(app().base_path("/v1/").is_err());
    let refusal = |server: Server| server.router::<()>().unwrap_err().to_string();
    assert!(refusal(Server::new(app()).request_limit((1 << 20) + 1)).contains("1 MiB"));
    assert!(refusal(Server::new(app()).mcp_path("/goods")).contains("/goods is served twice"));
    let health =
        Registry::builder().with(read("a:b@1").get("/agent-native/v1/health")).build().unwrap();
    assert!(
        refusal(Server::new(App::new("a", "1", health, access::public_reads)))
            .contains("served twice")
    );
}

#[tokio::test]
async fn a_rule_of_the_rust_type_and_a_result_that_is_not_json_fail_cleanly() {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Peer {
        address: std::net::SocketAddr,
    }
    let by_pair =
        async |peer: Peer, _| Ok(std::collections::HashMap::from([((1, peer.address.port()), 1)]));
    let registry =
        Registry::builder().with(Capability::public_read("a:b@1", "Map").handler(by_pair)).build();
    let app = App::new("a", "1", registry.unwrap(), access::public_reads);
    let call = async |address| {
        app.call("a:b@1", json!({ "address": address }), &Caller::anonymous()).await.unwrap_err()
    };
    assert_eq!(
        call("nowhere").await.to_string(),
        "invalid-input: `address`: invalid socket address syntax"
    );
    assert_eq!(call("127.0.0.1:1").await.reason, Reason::ResultSerializationFailed);
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn tool_names_fit_model_apis_and_differ(
        identities in prop::collection::btree_set("a{1,40}([.-]a){0,2}:(a{1,40}|a)([.-]a){0,2}@[1-9]", 1..8),
    ) {
        for text in &identities {
            prop_assert_eq!(&text.parse::<Identity>().unwrap().to_string(), text);
        }
        // A name that is unfit or taken would be refused.
        let registry = identities.iter().fold(Registry::builder(), |all, id| all.with(read(id))).build();
        prop_assert!(registry.unwrap().definitions().all(|it| it.tool_name().len() <= 64 && !it.tool_name().contains('.')));
    }
}
