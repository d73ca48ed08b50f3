//! `cargo run -p helve-sdk --example add -- add --mode local --a 1 --b 2`

use std::process::ExitCode;

use helve_sdk::cli::Cli;
use helve_sdk::{App, BuildError, Caller, Capability, Context, Fault, Registry, access};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Terms {
    /// The first number.
    a: i32,
    /// The second number.
    b: i32,
}

async fn add(Terms { a, b }: Terms, _: Context) -> Result<i64, Fault> {
    Ok(i64::from(a) + i64::from(b))
}

#[tokio::main]
async fn main() -> Result<ExitCode, BuildError> {
    let add = Capability::public_read("demo:add@1", "Add two numbers").command("add").handler(add);
    let registry = Registry::builder().with(add).build()?;
    let app = App::new("demo", "1.0.0", registry, access::public_reads);
    Ok(Cli::new(app, Caller::anonymous()).main().await)
}
