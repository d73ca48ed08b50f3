//! `helve add dir`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use clap::Args;
use helve_catalog::{Catalog, Entry, Listing};
use helve_core::text::numbered;
use helve_core::{Error, OpId, Result};
use helve_sys::fs::Scratch;
use serde_json::json;

use crate::app::App;
use crate::registry::{self, Kind, Registered};
use crate::render::Outcome;
use crate::sources::RESERVED_NAMES;

#[derive(Debug, Args)]
pub(crate) struct Folder {
    /// The folder that holds the site folders
    path: PathBuf,

    /// What to call the source [default: the folder's name]
    #[arg(long)]
    name: Option<String>,
}

impl Folder {
    pub(super) fn add(self, app: &App) -> Result<Outcome> {
        let path = super::existing_folder(app, &self.path)?;
        let added = registry::update(&app.host().home, app.globals.dry_run, |sources| {
            register(sources, &path, self.name)
        })?;

        // Reading the folder through its index makes that, so the first search is quick.
        let source = added.open(app.host()).into_source();
        let scratch = app.globals.dry_run.then(Scratch::create).transpose()?;
        let cache =
            scratch.as_ref().map_or_else(|| app.host().cache_dir(), |dir| dir.path().to_owned());
        let (mut operations, mut broken, mut variables) = (0, Vec::new(), BTreeSet::new());
        let digest =
            |entry: Entry| entry.contract.map(|c| c.login.variables).map_err(|e| e.to_string());
        for entry in Catalog::new([&*source as &dyn Listing], cache).map(|_| true, digest) {
            match entry {
                Ok(declared) => {
                    operations += 1;
                    variables.extend(declared);
                }
                Err(error) => broken.push(error),
            }
        }

        let data = json!({ "name": added.name, "kind": "dir", "path": path, "operations": operations, "broken": broken.len(), "declared_variables": variables });
        let mut warnings = Vec::from_iter(
            broken.first().map(|first| format!("{first} (see all with `helve lint`)")),
        );
        if operations + broken.len() == 0 {
            warnings.push("the folder holds no SITE/COMMAND.yaml files yet".to_owned());
        }
        Ok(Outcome::data(data, &[]).warn(warnings).rehearsed(app.globals.dry_run))
    }
}

/// Adds the folder, or renames it if it is there.
fn register(
    sources: &mut Vec<Registered>,
    path: &Path,
    name: Option<String>,
) -> Result<Registered> {
    let kind = Kind::Dir { path: path.to_owned() };
    let old = sources.iter().position(|source| source.kind == kind).map(|at| sources.remove(at));
    let (old_name, granted) = old.map(|old| (old.name, old.granted)).unzip();
    let is_free = |name: &str| {
        !RESERVED_NAMES.contains(&name) && sources.iter().all(|source| source.name != name)
    };
    let name = match name.or(old_name) {
        Some(name) if !OpId::is_name(&name) => {
            return Err(Error::invalid_input(format!("`{name}`: {}", OpId::NAME_RULE)));
        }
        Some(name) if !is_free(&name) => {
            return Err(Error::invalid_input(format!("a source is already called `{name}`")));
        }
        Some(name) => name,
        None => {
            let own = path.file_name().unwrap_or_default().to_string_lossy().replace(' ', "-");
            let stem = if OpId::is_name(&own) { &own } else { "dir" };
            numbered(stem).find(|name| is_free(name)).unwrap_or_default()
        }
    };
    Ok(sources.push_mut(Registered { name, kind, granted: granted.unwrap_or_default() }).clone())
}
