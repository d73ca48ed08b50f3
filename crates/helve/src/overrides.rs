//! An adapter wherever it lives, and the user's own copy of it, which hides it.

use std::path::PathBuf;

use helve_adapter::Recording;
use helve_core::{Error, OpId, Result};
use helve_exec::{Host, Operation};
use helve_format::Adapter;

use crate::app::App;
use crate::{cli, sources};

/// A file that is to be written.
pub(crate) type NewFile = (PathBuf, Vec<u8>);

/// The name of an operation that the user is about to make.
pub(crate) fn new_id(site: &str, command: &str) -> Result<OpId> {
    if cli::is_command(site) {
        return Err(Error::invalid_input(format!(
            "`{site}` is a command of helve, so it cannot be a site"
        )));
    }
    OpId::new(site, command)
        .ok_or_else(|| Error::invalid_input(format!("`{site} {command}`: {}", OpId::NAME_RULE)))
}

/// The folder of a site's files: under `output`, or else among the user's own adapters.
pub(crate) fn site_dir(host: &Host, output: Option<&PathBuf>, site: &str) -> PathBuf {
    output.map_or_else(|| host.home.path("adapters"), |dir| host.working_dir.join(dir)).join(site)
}

/// The adapter file of `command` that is in `dir`, if there is one.
pub(crate) fn existing(dir: &std::path::Path, command: &str) -> Option<PathBuf> {
    ["yaml", "yml"]
        .map(|end| dir.join(format!("{command}.{end}")))
        .into_iter()
        .find(|path| path.exists())
}

/// The adapter behind an operation.
pub(crate) struct Located {
    pub(crate) adapter: Adapter,
    /// From every source. Of two with one name, the earlier source's.
    pub(crate) fixtures: Vec<Recording>,
    /// The user's folder for its site.
    pub(crate) dir: PathBuf,
    /// Where the user's own copy is, or would be.
    pub(crate) path: PathBuf,
    /// Whether a copy would see variables that it does not.
    pub(crate) would_gain_variables: bool,
}

impl Located {
    pub(crate) fn find(app: &App, operation: &Operation) -> Result<Self> {
        let (contract, all) = (operation.contract(), sources::collections(app.host())?);
        let (id, own) = (&contract.id, all.iter().find(|it| it.name() == contract.origin.source));
        let adapter =
            own.and_then(|it| it.site(id.site()).load(id.command())).ok_or_else(|| {
                let error = Error::invalid_input(format!("`{}` has no adapter file", id.words()));
                error.suggest(
                    "An imported operation follows its source through `helve sources update`.",
                )
            })??;
        let mut fixtures: Vec<Recording> = Vec::new();
        for fixture in all.iter().flat_map(|collection| Recording::fixtures(collection, id)) {
            if fixtures.iter().all(|known| known.name != fixture.name) {
                fixtures.push(fixture);
            }
        }
        let dir = site_dir(app.host(), None, id.site());
        let path = existing(&dir, id.command())
            .unwrap_or_else(|| dir.join(format!("{}.yaml", id.command())));
        Ok(Self {
            would_gain_variables: operation.is_restricted() && adapter.may_read_variables,
            adapter,
            fixtures,
            dir,
            path,
        })
    }

    pub(crate) fn is_own(&self) -> bool {
        self.path.exists()
    }

    /// The fixtures that the user's folder lacks.
    pub(crate) fn fixture_copies(&self) -> impl Iterator<Item = NewFile> {
        let copies =
            self.fixtures.iter().map(|it| (self.dir.join(&it.name), it.text.as_bytes().to_vec()));
        copies.filter(|(path, _)| !path.exists())
    }
}
