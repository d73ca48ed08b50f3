//! The copies that helve keeps. A new one is written whole before the registry names it, and
//! the old one goes only after that, so a failure at any point leaves a source that works.

use std::path::Path;

use helve_core::{Error, OpId, Result};
use helve_exec::Host;
use helve_import::pack::{Checkout, Remote};
use helve_import::{Definition, Fetched, mcp};
use helve_sys::fs::{self, Audience, Lock};

use super::{Opened, RESERVED_NAMES};
use crate::registry::{self, Kind, Registered};
use crate::{app, cli};

/// Lists the sources that a change is about, while it is under way.
const PENDING: &str = "sources.pending.json";

/// Refuses a name that a source of this kind cannot have, and gives the source that it would replace.
pub(crate) fn claim(sources: &[Registered], name: &str, kind: &str) -> Result<Option<Registered>> {
    if !OpId::is_name(name) {
        return Err(Error::invalid_input(format!("`{name}`: {}", OpId::NAME_RULE)));
    }
    let is_helves = match kind {
        "cli" => cli::EXT_VERBS.contains(&name),
        "openapi" | "mcp" => {
            cli::is_command(name) || [helve_browser::SITE, OpId::CORE].contains(&name)
        }
        _ => false,
    };
    if is_helves || RESERVED_NAMES.contains(&name) {
        return Err(Error::invalid_input(format!(
            "`{name}` is a name of helve's own; choose another"
        )));
    }
    match sources.iter().find(|source| source.name == name) {
        Some(old) if old.kind.as_str() != kind => {
            Err(Error::invalid_input(format!("a source is already called `{name}`"))
                .suggest(format!("Choose another name, or run: helve sources remove {name}")))
        }
        old => Ok(old.cloned()),
    }
}

/// Discards those of the pending sources that are not registered.
fn settle(host: &Host) -> Result<()> {
    let (path, registered) = (host.home.path(PENDING), registry::read(&host.home)?);
    let is_kept = |one: &Registered| {
        registered.iter().any(|it| (&it.name, &it.kind) == (&one.name, &one.kind))
    };
    let discarded = registry::read_list(&path)?
        .iter()
        .filter(|one| !is_kept(one))
        .try_for_each(|one| discard(host, one));
    // A copy that cannot be removed only takes up room, and must not hold up the next change.
    fs::remove(&path).and(discarded)
}

/// Has `change` replace or remove the source called `name`. Whichever copy is then not registered
/// goes: now, or at the next change if this process is killed.
fn changing<T>(
    host: &Host,
    name: &str,
    new: Option<&Registered>,
    change: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let _alone = Lock::acquire(&host.home.path("sources.pending.lock"))?;
    settle(host)?;
    let old = registry::read(&host.home)?.into_iter().filter(|source| source.name == name);
    let pending = registry::file_text(old.chain(new.cloned()).collect())?;
    fs::write_durably(&host.home.path(PENDING), pending.as_bytes(), Audience::Owner)?;
    let (changed, settled) = (change(), settle(host));
    changed.and_then(|changed| settled.map(|()| changed))
}

fn replace(
    host: &Host,
    name: &str,
    kind: Kind,
    write: impl FnOnce(&Path) -> Result<()>,
) -> Result<()> {
    let new = Registered { name: name.to_owned(), kind, granted: Vec::new() };
    let register = |sources: &mut Vec<Registered>| {
        match claim(sources, name, new.kind.as_str())? {
            None => sources.push(new.clone()),
            Some(Registered { granted, .. }) => {
                let at = registry::position(sources, name)?;
                sources[at] = Registered { granted, ..new.clone() };
            }
        }
        Ok(())
    };
    changing(host, name, Some(&new), || {
        write(&new.dir(host))?;
        registry::update(&host.home, false, register)
    })
}

/// Forgets a source, and removes all that helve has of it.
pub(crate) fn remove(host: &Host, name: &str) -> Result<()> {
    let forget = |sources: &mut Vec<Registered>| {
        registry::position(sources, name).map(|at| drop(sources.remove(at)))
    };
    changing(host, name, None, || registry::update(&host.home, false, forget))
}

pub(crate) fn import(host: &Host, name: &str, fetched: &Fetched) -> Result<()> {
    let revision = helve_record::new_id();
    let kind = match fetched.definition() {
        Definition::Cli(_) => Kind::Cli { revision },
        Definition::Openapi(_) => Kind::Openapi { revision },
        Definition::Mcp(_) => Kind::Mcp { revision },
    };
    replace(host, name, kind, |dir| fetched.store(dir))
}

pub(crate) fn pack(host: &Host, name: &str, remote: Remote, checkout: &Checkout) -> Result<()> {
    let kind =
        Kind::Git { remote, commit: checkout.commit.clone(), revision: helve_record::new_id() };
    replace(host, name, kind, |dir| checkout.store(dir))
}

/// Ends a source's warm servers, and says whether it had any.
pub(crate) fn stop(host: &Host, source: &Registered) -> Result<bool> {
    match source.kind {
        Kind::Mcp { .. } => app::block_on(mcp::stop(host, &source.name)),
        _ => Ok(false),
    }
}

/// Removes all that helve has of a source that is no longer registered.
fn discard(host: &Host, source: &Registered) -> Result<()> {
    stop(host, source)?;
    // The copy goes first, so that nobody can index it again.
    let copy = source.kind.revision().map(|_| source.dir(host)).filter(|copy| copy.exists());
    let removed = copy.map_or(Ok(()), |copy| fs::remove_tree(&copy));
    match source.open(host) {
        Opened::Adapters(folder) => helve_catalog::forget(&folder, &host.cache_dir()),
        Opened::Imported(folder) => helve_catalog::forget(&folder, &host.cache_dir()),
    }
    removed
}
