//! Notes in SQLite, with a command line, an HTTP API and MCP tools from one set of capabilities.
//!
//! | Variable | Holds |
//! | --- | --- |
//! | `NOTES_DB` | The database, `notes.db` unless set |
//! | `NOTES_TOKEN` | Who is calling, from `notes token` |
//! | `NOTES_URL` | The host of `--mode remote --profile server` |

#![expect(clippy::print_stdout, clippy::print_stderr, reason = "this is a program")]

mod capabilities;
mod store;

use std::env;
use std::error::Error;
use std::io::Write;
use std::process::ExitCode;

use axum::Router;
use axum::routing::get;
use helve_sdk::cli::{Cli, Profile};
use helve_sdk::server::Server;
use helve_sdk::{App, Caller};

use crate::store::Store;

const OWN_COMMANDS: &str = "
Running it:
  serve [ADDRESS]         HTTP and MCP [default: 127.0.0.1:8080]
  mcp                     MCP on the standard streams
  token NAME [SCOPE]...   Issue a token, for NOTES_TOKEN; the scopes are notes:write and notes:delete";

/// A server says why a call failed, which its caller is not told.
fn logging(app: App) -> App {
    app.on_failure(|failure| eprintln!("{failure:?}"))
}

async fn serve(app: App, store: Store, address: &str) -> Result<(), Box<dyn Error>> {
    let server = Server::new(logging(app)).bearer(move |token| {
        let store = store.clone();
        async move { Ok(store.bearer_of(&token)?) }
    });
    let site = Router::new().route("/", get(async || "Notes\n")).merge(server.router()?);
    let listener = tokio::net::TcpListener::bind(address).await?;
    println!("http://{}", listener.local_addr()?);
    Ok(axum::serve(listener, site).await?)
}

async fn run() -> Result<ExitCode, Box<dyn Error>> {
    let store = Store::at(env::var_os("NOTES_DB").unwrap_or("notes.db".into()));
    let app = capabilities::app(&store)?;
    let token = env::var("NOTES_TOKEN").unwrap_or_default();
    // Someone whose token cannot be looked up is nobody, who can still call a remote host.
    let caller = || {
        store.bearer_of(&token).ok().flatten().unwrap_or_else(Caller::anonymous).with_secret(&token)
    };

    let args = Vec::from_iter(env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned()));
    match Vec::from_iter(args.iter().map(String::as_str))[..] {
        ["serve"] => serve(app, store, "127.0.0.1:8080").await?,
        ["serve", address] => serve(app, store, address).await?,
        ["mcp"] => Server::new(logging(app)).serve_stdio(caller()).await?,
        ["token", name, ref scopes @ ..] if !name.starts_with('-') => {
            println!("{}", store.issue_token(name, scopes)?)
        }
        ref words => {
            let profile = Profile::new(env::var("NOTES_URL").unwrap_or_default(), &token);
            let status = Cli::new(app, caller()).profile("server", profile).main().await;
            if matches!(words, ["--help" | "-h"]) {
                // Its reader may have seen enough.
                let _ = writeln!(std::io::stdout(), "{OWN_COMMANDS}");
            }
            return Ok(status);
        }
    }
    Ok(ExitCode::SUCCESS)
}

#[tokio::main]
async fn main() -> ExitCode {
    run().await.unwrap_or_else(|error| {
        eprintln!("notes: {error}");
        ExitCode::FAILURE
    })
}
