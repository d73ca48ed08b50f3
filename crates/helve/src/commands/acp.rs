//! `helve acp`: be an editor's agent.

use std::sync::Arc;

use clap::Args;
use helve_core::Result;

use super::agent::flags::{self, Setup};
use crate::app::{self, App};
use crate::render::Outcome;
use crate::serving::{BrowserFlags, MESSAGE_BYTES, Model, Prompts, Station};

#[derive(Debug, Args)]
pub(crate) struct Acp {
    /// The same as --verbose
    #[arg(long, hide = true)]
    pub(crate) debug: bool,

    #[command(flatten)]
    browser: BrowserFlags,

    #[command(flatten)]
    setup: Setup,
}

impl Acp {
    pub(crate) fn run(self, app: &App) -> Result<Outcome> {
        let model = self.setup.names_a_model(app.host()).then(|| Model::new(self.setup));
        model.is_some().then(flags::conceal_keys);
        let assistant =
            Arc::new(Prompts { station: Station::new(app, self.browser, false)?, model });
        app::serve(helve_serve::acp::serve(
            assistant,
            &app.host().working_dir,
            MESSAGE_BYTES as usize,
        ))?;
        Ok(Outcome::Text(String::new()))
    }
}
