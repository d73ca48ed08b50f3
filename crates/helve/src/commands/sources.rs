//! `helve sources`: see and undo what `helve add` registered.

use clap::{Args, Subcommand};
use helve_core::{Error, Result, spelling};
use serde_json::{Value, json};

use crate::app::App;
use crate::registry::{self, Registered};
use crate::render::Outcome;

#[derive(Debug, Subcommand)]
pub(crate) enum Sources {
    /// List the registered sources. An earlier one hides a later one's operations
    List,
    /// Compare every file of every source with the search index now
    Update,
    /// Forget a source. Its files are left alone
    Remove {
        /// Its name
        name: String,
    },
    /// Let a source's adapters read environment variables that they do not declare
    Grant(Variables),
    /// Take such a grant back
    Withhold(Variables),
}

#[derive(Debug, Args)]
pub(crate) struct Variables {
    /// The source's name
    name: String,

    /// The variables' names
    #[arg(required = true, value_parser = variable_name)]
    variables: Vec<String>,
}

fn variable_name(text: &str) -> Result<String, &'static str> {
    let is_name = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    is_name.then(|| text.to_owned()).ok_or("a variable's name has only letters, digits and `_`")
}

fn row(Registered::Dir { name, path, granted }: &Registered) -> Value {
    json!({ "name": name, "kind": "dir", "exists": path.is_dir(), "path": path, "granted": granted })
}

impl Sources {
    pub(crate) fn run(self, app: &App) -> Result<Outcome> {
        let home = &app.host().home;
        if let Self::Update = self {
            return Ok(Outcome::data(
                json!({ "operations": app.executor.catalog().update() }),
                &[],
            ));
        }
        let (Self::Remove { name }
        | Self::Grant(Variables { name, .. })
        | Self::Withhold(Variables { name, .. })) = &self
        else {
            return Ok(Outcome::data(registry::read(home)?.iter().rev().map(row).collect(), &[]));
        };
        let changed = registry::update(home, app.globals.dry_run, |sources| {
            let at = sources.iter().position(|source| source.name() == name).ok_or_else(|| {
                let hint = spelling::hint(name, sources.iter().map(Registered::name));
                Error::invalid_input(format!("no source is called `{name}`{hint}"))
            })?;
            let (Self::Grant(Variables { variables, .. })
            | Self::Withhold(Variables { variables, .. })) = &self
            else {
                let removed = sources.remove(at);
                let shown = row(&removed);
                if !app.globals.dry_run {
                    helve_catalog::forget(&crate::sources::added(removed), &app.host().cache_dir());
                }
                return Ok(shown);
            };
            let Registered::Dir { granted, .. } = &mut sources[at];
            granted.retain(|variable| !variables.contains(variable));
            if matches!(self, Self::Grant(_)) {
                granted.extend_from_slice(variables);
            }
            Ok(row(&sources[at]))
        })?;
        Ok(Outcome::data(changed, &[]).rehearsed(app.globals.dry_run))
    }
}
