//! An application that goes past the library's limits when it is asked to, for `bench/limits.py`.
//!
//! `mcp serve` serves the standard streams, and `mcp serve --port 0` HTTP. Any other words are a
//! call. The variables are `IDENTITY` (that of `echo`), `REQUEST_LIMIT`, `REMOTE` (the profile `r`)
//! and `UNDECIDED`, with which authorization never answers.

#![expect(
    clippy::disallowed_methods,
    clippy::disallowed_types,
    clippy::print_stderr,
    reason = "an application has its own variables, sockets and streams"
)]

use std::env;
use std::error::Error;
use std::future::pending;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use helve_sdk::cli::{Cli, Profile};
use helve_sdk::server::Server;
use helve_sdk::{App, BuildError, Caller, Capability, Registry};
use serde_json::Value;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Amount {
    amount: u32,
}

static SLEEPERS: AtomicUsize = AtomicUsize::new(0);

fn registry() -> Result<Registry, BuildError> {
    let identity = env::var("IDENTITY").unwrap_or("t:echo@1".into());
    let echo = Capability::public_read(&identity, "Give the input back")
        .handler(async |input: Value, _| Ok(input));
    let text = Capability::public_read("t:text@1", "Give so many letters")
        .get("/text")
        .deadline(Duration::from_secs(60))
        .handler(async |Amount { amount }, _| Ok("x".repeat(amount as usize)));
    let sleep = Capability::public_read("t:sleep@1", "Sleep for seconds, and count the sleepers")
        .get("/sleep")
        .handler(async |Amount { amount }, _| {
            let sleepers = SLEEPERS.fetch_add(1, SeqCst) + 1;
            tokio::time::sleep(Duration::from_secs(amount.into())).await;
            SLEEPERS.fetch_sub(1, SeqCst);
            Ok(sleepers)
        });
    Registry::builder().with(echo.post("/echo")).with(text).with(sleep).build()
}

async fn run() -> Result<ExitCode, Box<dyn Error>> {
    let port =
        async |_| if env::var_os("UNDECIDED").is_some() { pending().await } else { Ok(true) };
    let app = App::new("limits", "1.0.0", registry()?, port)
        .on_failure(|failure| eprintln!("{}", failure.cause.as_deref().unwrap_or_default()));
    let mut server = Server::new(app.clone());
    if let Ok(bytes) = env::var("REQUEST_LIMIT") {
        server = server.request_limit(bytes.parse()?);
    }
    match &*Vec::from_iter(env::args().skip(1)).join(" ") {
        "mcp serve" => server.serve_stdio(Caller::anonymous()).await?,
        "mcp serve --port 0" => {
            let router = server.router()?;
            let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
            eprintln!("http://{}", listener.local_addr()?);
            axum::serve(listener, router).await?;
        }
        _ => {
            let remote = Profile::new(env::var("REMOTE").unwrap_or_default(), "a-token");
            return Ok(Cli::new(app, Caller::anonymous()).profile("r", remote).main().await);
        }
    }
    Ok(ExitCode::SUCCESS)
}

#[tokio::main]
async fn main() -> ExitCode {
    run().await.unwrap_or_else(|error| {
        eprintln!("{error}");
        ExitCode::FAILURE
    })
}
