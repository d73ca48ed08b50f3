//! `helve init`: write a new adapter to start from.

use std::path::PathBuf;

use clap::Args;
use helve_core::{Error, Result};
use helve_sys::fs::{self, Audience};
use serde_json::json;

use crate::app::App;
use crate::overrides;
use crate::render::Outcome;

helve_core::words! {
    enum Kind {
        WebApi = "web-api",
        Bridge = "bridge",
    }
}

#[derive(Debug, Args)]
pub(crate) struct Init {
    /// The site it belongs to
    site: String,

    /// Its command
    command: String,

    /// web-api for an HTTP API, bridge for a local program
    #[arg(short = 't', long = "type", value_name = "TYPE", default_value = "web-api", hide_possible_values = true, value_parser = crate::cli::one_of::<Kind>(Kind::WORDS))]
    kind: Kind,

    /// The folder that holds the site folders [default: adapters in helve's home]
    #[arg(short, long, alias = "out", value_name = "DIR")]
    output: Option<PathBuf>,
}

impl Init {
    pub(crate) fn run(self, app: &App) -> Result<Outcome> {
        let Self { site, command, kind, output } = self;
        let id = overrides::new_id(&site, &command)?;
        let dir = overrides::site_dir(app.host(), output.as_ref(), &site);
        if let Some(taken) = overrides::existing(&dir, &command) {
            return Err(Error::invalid_input(format!("{} exists already", taken.display())));
        }
        let path = dir.join(format!("{command}.yaml"));
        let text = match kind {
            Kind::WebApi => include_str!("init/web-api.yaml"),
            Kind::Bridge => include_str!("init/bridge.yaml"),
        };
        if !app.globals.dry_run {
            fs::write(&path, text.as_bytes(), Audience::Anyone)?;
        }
        let check = match output {
            Some(_) => "register its folder with `helve add dir`, check it with `helve lint`",
            None => "check it with `helve lint`",
        };
        let next = format!("Edit the file, {check}, and run `helve {}`.", id.words());
        let data = json!({ "path": path.display().to_string(), "next": next });
        Ok(Outcome::data(data, &[]).rehearsed(app.globals.dry_run))
    }
}
