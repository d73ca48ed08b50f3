//! `helve mcp`: serve the catalog, check that it can be served, and tell clients of it.

mod config;
mod install;
mod serve;

use clap::Subcommand;
use helve_core::Result;
use serde_json::{Value, json};

pub(crate) use self::install::{Client, MAX_CONFIG_BYTES};
use crate::app::App;
use crate::render::Outcome;
use crate::serving::Profile;

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub(crate) enum Mcp {
    /// Offer every operation to MCP clients, on stdio or over HTTP
    Serve(Box<serve::Serve>),
    /// Check that the rules and the catalog load, and count each profile's tools
    Health,
    /// Add helve to a client's configuration
    Install(install::Install),
    /// Take helve out of a client's configuration
    Uninstall(install::Place),
}

fn health(app: &App) -> Result<Outcome> {
    app.caller()?;
    let catalog = app.executor.catalog();
    let loads = catalog.map(|_| true, |entry| entry.contract.is_ok());
    let commands = loads.iter().filter(|&&loads| loads).count();
    let broken = loads.len() - commands;
    let profiles = Profile::WORDS.iter().filter_map(|word| word.parse::<Profile>().ok());
    let data = json!({
        "status": if broken == 0 { "ok" } else { "degraded" },
        "adapters": catalog.sites().len(),
        "commands": commands,
        "broken": broken,
        "tools": Value::from_iter(profiles.map(|profile| (profile.as_str(), profile.size(commands)))),
        "version": env!("CARGO_PKG_VERSION"),
    });
    let warning = (broken > 0)
        .then(|| format!("{broken} adapter(s) do not load, and have no tool: see `helve lint`"));
    Ok(Outcome::data(data, &[]).warn(warning))
}

impl Mcp {
    pub(crate) fn run(self, app: &App) -> Result<Outcome> {
        match self {
            Self::Serve(serve) => serve.run(app),
            Self::Health => health(app),
            Self::Install(install) => install.run(app),
            Self::Uninstall(place) => place.change(app, None),
        }
    }
}
