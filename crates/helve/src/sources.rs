//! Which sources there are, and which hides which.

use helve_adapter::Adapters;
use helve_core::Result;
use helve_exec::{Host, Source};
use helve_format::{Collection, EmbeddedFile};

use crate::builtin::Builtin;
use crate::registry::{self, Registered};

/// Names that a registered source cannot have.
pub(crate) const RESERVED_NAMES: [&str; 4] = [USER, UNICLI, BUNDLED, crate::builtin::NAME];

const USER: &str = "user";
const UNICLI: &str = "unicli";
const BUNDLED: &str = "bundled";

static BUNDLED_FILES: &[EmbeddedFile] = include!(concat!(env!("OUT_DIR"), "/bundled.rs"));
static BUNDLED_INDEX: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/bundled.index"));

pub(crate) fn added(Registered::Dir { name, path, granted }: Registered) -> Adapters {
    Adapters::added(Collection::on_disk(&name, path), granted)
}

/// Every tree of adapters: the user's own, added ones from the newest, then the bundled.
fn adapters(host: &Host) -> Result<Vec<Adapters>> {
    let own = [USER, UNICLI].into_iter().zip(host.home.readable("adapters"));
    let own = own.map(|(name, root)| Adapters::new(Collection::on_disk(name, root)));
    let added = registry::read(&host.home)?.into_iter().rev().map(added);
    let bundled =
        Adapters::compiled(Collection::embedded(BUNDLED, "adapters", BUNDLED_FILES), BUNDLED_INDEX);
    Ok(own.chain(added).chain(Some(bundled).filter(|_| !host.env.switch("NO_BUNDLED"))).collect())
}

pub(crate) fn collections(host: &Host) -> Result<Vec<Collection>> {
    Ok(adapters(host)?.into_iter().map(Adapters::into_collection).collect())
}

pub(crate) fn all(host: &Host) -> Result<Vec<Box<dyn Source>>> {
    let builtin: Box<dyn Source> = Box::new(Builtin { is_hidden: host.env.switch("NO_BUNDLED") });
    Ok(adapters(host)?.into_iter().map(|source| Box::new(source) as _).chain([builtin]).collect())
}
