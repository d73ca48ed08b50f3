//! Rust types that are awkward as schemas, flags or queries.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};

use helve_sdk::cli::{Cli, Profile};
use helve_sdk::{App, Caller, Capability, Registry, access};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::shop::run;

fn app<T: DeserializeOwned + Serialize + JsonSchema + Send + 'static>(route: Option<&str>) -> App {
    let echo = Capability::public_read("t:echo@1", "Echo")
        .command("echo")
        .handler(async |it: T, _| Ok(it));
    let registry = Registry::builder().with(route.into_iter().fold(echo, Capability::get)).build();
    App::new("t", "1", registry.unwrap(), access::public_reads)
}

async fn echo(app: &App, input: Value) -> Result<Value, String> {
    app.call("echo", input, &Caller::anonymous()).await.map_err(|failure| failure.detail.unwrap())
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Figure {
    Dot,
    Rect { w: u8, h: u8 },
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Owner {
    #[serde(alias = "acct")]
    account: Option<String>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Drawing {
    #[serde(flatten)]
    figure: Figure,
    owner: Option<Owner>,
    #[serde(default)]
    labels: BTreeMap<String, Value>,
    #[serde(default)]
    extra: Value,
    scale: Option<f32>,
}

#[tokio::test]
async fn enums_and_nested_structs_admit_only_their_fields_and_name_what_is_wrong() {
    let app = app::<Drawing>(None);
    let whole = json!({ "kind": "rect", "w": 1, "h": 2, "owner": { "account": "a" }, "labels": { "any": { "b": 1 } }, "extra": { "c": 1 }, "scale": 0.5 });
    assert_eq!(echo(&app, whole.clone()).await, Ok(whole));
    for (input, said) in [
        (json!({ "kind": "rect", "w": 1 }), "`h` is required"),
        (json!({ "kind": "tri" }), "`kind` must be one of dot, rect"),
        (json!({}), "`kind` is required"),
        (json!({ "kind": "dot", "sclae": 1 }), "`sclae` is not a field; did you mean `scale`?"),
        (json!({ "kind": "dot", "owner": { "acct": "theirs" } }), "`owner.acct` is not a field"),
        (json!({ "kind": "dot", "scale": 1e39 }), "`scale` is greater than the maximum"),
    ] {
        let refusal = echo(&app, input).await.unwrap_err();
        assert!(refusal.starts_with(said) && !refusal.contains("; `"), "{refusal}");
    }
    let definition = app.registry().definitions().next().unwrap();
    assert!(definition.output_schema()["properties"]["extra"].is_object());

    let cli = Cli::new(app.clone(), Caller::anonymous());
    assert!(run(&cli, "echo --help").await.stdout.contains(r#""const":"rect""#));
    run(&cli, "echo --mode local --kind dot").await.fails(
        2,
        "invalid-input",
        "this input needs --input-json",
    );
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Odd {
    #[serde(default = "next")]
    serial: u32,
    max_items: Option<u64>,
    #[serde(rename = "maxItems")]
    other: Option<u8>,
    colors: Option<Vec<String>>,
    #[serde(default = "ten")]
    limit: Option<u8>,
}

fn next() -> u32 {
    static LAST: AtomicU32 = AtomicU32::new(0);
    LAST.fetch_add(1, Ordering::Relaxed)
}

fn ten() -> Option<u8> {
    Some(10)
}

#[tokio::test]
async fn a_value_is_never_changed_on_its_way() {
    let app = app::<Odd>(Some("/echo"));
    assert_ne!(
        echo(&app, json!({})).await.unwrap()["serial"],
        echo(&app, json!({})).await.unwrap()["serial"]
    );

    let cli = Cli::new(app, Caller::anonymous())
        .profile("p", Profile::new("http://127.0.0.1:0", "token"));
    let set = run(&cli, "echo --mode local --maxItems 1 --max_items 2").await.value();
    assert_eq!([&set["maxItems"], &set["max_items"]], [1, 2]);
    run(&cli, "echo --mode local --max-items 9007199254740993.0").await.fails(
        2,
        "invalid-input",
        "`max_items`",
    );
    for input in [r#"{"colors":[]}"#, r#"{"limit":null}"#] {
        run(&cli, &format!("echo --mode remote --profile p --input-json {input}")).await.fails(
            2,
            "invalid-input",
            "cannot say",
        );
    }
}
