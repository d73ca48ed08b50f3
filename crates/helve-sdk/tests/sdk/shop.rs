//! An application with a capability of each kind, well and badly behaved.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::http::{HeaderMap, Request};
use helve_sdk::access::{self, Surface};
use helve_sdk::cli::{Cli, Streams};
use helve_sdk::server::Server;
use helve_sdk::{App, Caller, Capability, Context, Failure, Fault, Registry, Risk, Target};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tower::ServiceExt;

pub(crate) const TOKEN: &str = "tok-3f9a1c77e2b4";

#[derive(Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Size {
    /// A documented variant makes the schema a `oneOf`.
    Small,
    Large,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Query {
    /// What to look for.
    #[schemars(length(min = 1))]
    text: String,
    #[serde(rename = "maxItems")]
    max_items: Option<u32>,
    min_price: Option<f64>,
    #[serde(default)]
    in_stock: bool,
    size: Option<Size>,
    mode: Option<String>,
    #[serde(default)]
    tags: Vec<String>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Tree {
    value: u8,
    #[serde(default)]
    children: Vec<Tree>,
    parent: Option<Address>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Address {
    zip: u16,
}

#[derive(Deserialize, JsonSchema)]
struct Item {
    sku: String,
}

#[derive(Serialize, JsonSchema)]
struct Percent {
    #[schemars(range(max = 100))]
    value: u8,
    ratio: f64,
}

async fn misbehave(Item { sku }: Item, context: Context) -> Result<Percent, Fault> {
    match sku.as_str() {
        "panic" => panic!("with {TOKEN}"),
        "hang" => std::future::pending().await,
        "block" => {
            while !context.is_cancelled() {
                std::thread::sleep(Duration::from_millis(5));
            }
            std::thread::sleep(Duration::from_secs(5));
        }
        "over" => return Ok(Percent { value: 101, ratio: 1.0 }),
        "nan" => return Ok(Percent { value: 1, ratio: f64::NAN }),
        "error" => {
            return Err(format!("the database password is hunter2, and the token {TOKEN}").into());
        }
        "public" => return Err(Fault::public(format!("sold out for {TOKEN}"))),
        "refuse" => return Err(Fault::invalid_input("sku", "is discontinued")),
        _ => {}
    }
    Ok(Percent { value: 50, ratio: 0.5 })
}

pub(crate) struct Shop {
    pub(crate) app: App,
    /// What `on_failure` has been told.
    pub(crate) failures: Arc<Mutex<Vec<Failure>>>,
}

pub(crate) fn registry() -> Registry {
    let brief = Duration::from_millis(300);
    let whom = async |(), context: Context| Ok(context.caller().subject().map(String::from));
    Registry::builder()
        .with(
            Capability::public_read("shop:find@1", "Find goods")
                .command("find")
                .alias("search")
                .get("/goods")
                .parameter("text", "q")
                .handler(async |query: Query, _| Ok(query)),
        )
        .with(
            Capability::public_read("shop:tree@2", "Echo a tree")
                .handler(async |tree: Tree, _| Ok(tree)),
        )
        .with(
            Capability::public_read("shop:text.size@1", "Count")
                .handler(async |text: String, _| Ok(text.len())),
        )
        .with(Capability::public_read("shop:whom@1", "Say who calls").command("whom").handler(whom))
        .with(
            Capability::public_read("shop:stock@1", "Misbehave")
                .command("stock")
                .deadline(brief)
                .handler(misbehave),
        )
        .with(
            Capability::protected("shop:buy@1", "Buy", Risk::Write, ["buy"])
                .command("buy")
                .tool("buy")
                .deadline(brief)
                .handler(misbehave),
        )
        .with(
            Capability::protected(
                "shop:close@1",
                "Close the shop",
                Risk::Destructive,
                ["buy", "own"],
            )
            .command("close")
            .tool("close")
            .handler(async |(), _| Ok("closed")),
        )
        .with(
            Capability::public_read("shop:price@1", "Price")
                .command("price")
                .binding("cached", &[Target::Local], async |(), _| Ok(1))
                .binding("live", &[Target::Local], async |(), _| Ok(2)),
        )
        .build()
        .unwrap()
}

pub(crate) fn owner() -> Caller {
    Caller::authenticated("owner", ["buy", "own"])
}

impl Shop {
    pub(crate) fn new() -> Self {
        let failures = Arc::<Mutex<Vec<_>>>::default();
        let kept = Arc::clone(&failures);
        let app = App::new("shop", "2.1.0", registry(), access::by_scopes)
            .on_failure(move |failure| kept.lock().unwrap().push(failure.clone()));
        Self { app, failures }
    }

    /// One that shows everything that it offers to everyone, and offers `close` on `surface`.
    pub(crate) fn open(surface: Surface) -> Self {
        let Self { app, failures } = Self::new();
        let app =
            app.discovery(async |_| Ok(true)).expose_destructive(surface, "shop:close@1").unwrap();
        Self { app, failures }
    }

    pub(crate) fn cli(&self, caller: Caller) -> Cli {
        Cli::new(self.app.clone(), caller)
    }

    pub(crate) fn server(&self) -> Server {
        Server::new(self.app.clone()).bearer(async |token: String| match token.as_str() {
            TOKEN => Ok(Some(owner())),
            "broken" => Err("the token service is down".into()),
            "panic" => panic!("in the token service"),
            _ => Ok(None),
        })
    }

    pub(crate) fn last_failure(&self) -> Failure {
        self.failures.lock().unwrap().pop().unwrap()
    }
}

#[derive(Debug, PartialEq)]
pub(crate) struct Run {
    pub(crate) status: u8,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

pub(crate) async fn run_with(cli: &Cli, args: &[&str], stdin: &[u8]) -> Run {
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let status = cli.run(args, Streams { stdin, stdout: &mut stdout, stderr: &mut stderr }).await;
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(!stdout.contains(TOKEN) && !stderr.contains(TOKEN), "{stdout}{stderr}");
    Run { status, stdout, stderr }
}

pub(crate) async fn run(cli: &Cli, line: &str) -> Run {
    run_with(cli, &Vec::from_iter(line.split(' ')), b"").await
}

impl Run {
    fn result(&self) -> Value {
        assert_eq!(self.stdout.matches('\n').count(), 1, "{self:?}");
        serde_json::from_str::<Value>(&self.stdout).unwrap()["result"].take()
    }

    pub(crate) fn value(&self) -> Value {
        assert_eq!(self.status, 0, "{self:?}");
        self.result()["value"].take()
    }

    #[track_caller]
    pub(crate) fn fails(&self, status: u8, reason: &str, said: &str) {
        assert_eq!(
            (self.status, self.result()),
            (status, json!({ "kind": "failure", "reason": reason })),
            "{self:?}"
        );
        assert!(self.stderr.contains(said), "{self:?} lacks {said}");
    }
}

#[derive(Debug, PartialEq)]
pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Value,
}

/// `line` is a method and a path. A later header replaces an earlier one.
pub(crate) async fn send(
    router: &Router,
    line: &str,
    headers: &[(&'static str, &str)],
    body: impl Into<Body>,
) -> Reply {
    let (method, uri) = line.split_once(' ').unwrap();
    let mut request = Request::builder().method(method).uri(uri).body(body.into()).unwrap();
    for (name, value) in
        [("host", "localhost"), ("content-type", "application/json")].iter().chain(headers)
    {
        request.headers_mut().insert(*name, value.parse().unwrap());
    }
    let (parts, body) = router.clone().oneshot(request).await.unwrap().into_parts();
    let body =
        String::from_utf8(axum::body::to_bytes(body, usize::MAX).await.unwrap().into()).unwrap();
    assert!(!body.contains(TOKEN) && !body.contains("hunter2"), "{body}");
    Reply {
        status: parts.status.as_u16(),
        headers: parts.headers,
        body: serde_json::from_str(&body).unwrap_or(body.into()),
    }
}
