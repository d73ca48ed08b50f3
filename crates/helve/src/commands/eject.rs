//! `helve eject`: copy an adapter into the user's own folder, where it can be edited.

use clap::Args;
use helve_core::{Error, Result};
use helve_sys::fs::{self, Audience};
use serde_json::json;

use crate::app::App;
use crate::overrides::Located;
use crate::render::Outcome;

#[derive(Debug, Args)]
pub(crate) struct Eject {
    /// Its site
    site: String,

    /// Its command
    command: String,
}

impl Eject {
    pub(crate) fn run(self, app: &App) -> Result<Outcome> {
        let located = Located::find(app, &app.executor.resolve(&self.site, &self.command)?)?;
        let (contract, path) = (&located.adapter.contract, located.path.display().to_string());
        if located.is_own() {
            return Err(Error::invalid_input(format!("{path} exists already"))
                .suggest("Edit it, or remove it to go back to the adapter that it hides."));
        }
        let mut files: Vec<_> = located.fixture_copies().collect();
        let fixtures: Vec<_> = files.iter().map(|(path, _)| path.display().to_string()).collect();
        files.push((located.path.clone(), located.adapter.portable_text()?.into()));
        if !app.globals.dry_run {
            files.iter().try_for_each(|(path, bytes)| fs::write(path, bytes, Audience::Anyone))?;
        }
        let next = format!(
            "Edit the file, and check it with `helve repair {}`. It hides the original, and any update of that, until it is removed.",
            contract.id.words()
        );
        let data = json!({ "path": path, "from": contract.origin.source, "fixtures": fixtures, "next": next });
        let warning =
            "as your own adapter it sees every environment variable, which it did not before";
        Ok(Outcome::data(data, &[])
            .warn(located.would_gain_variables.then(|| warning.to_owned()))
            .rehearsed(app.globals.dry_run))
    }
}
