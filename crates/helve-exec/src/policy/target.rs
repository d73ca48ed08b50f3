//! The real things that a call touches, under every name by which a rule could know them.

use std::path::Path;

use helve_core::{Access, Effect};
use helve_sys::fs;
use url::Url;

use super::Bucket;

/// A host, file, program or application that a call is about to touch.
#[derive(Debug)]
pub(crate) struct Target {
    pub(crate) bucket: Bucket,
    /// Every name that it goes by, the most telling first.
    pub(crate) names: Vec<String>,
    pub(crate) access: Access,
    /// Whether only deny rules apply, as to the address behind a name that was allowed.
    pub(crate) is_incidental: bool,
}

/// How far an act with this effect reaches into its target.
pub(crate) fn access_of(effect: Effect) -> Access {
    if effect.is_repeatable() { Access::Read } else { Access::Write }
}

impl Target {
    pub(crate) fn new(bucket: Bucket, names: Vec<String>, access: Access) -> Self {
        Self { bucket, names, access, is_incidental: false }
    }

    pub(crate) fn host(url: &Url, access: Access) -> Self {
        Self::new(Bucket::Domains, vec![url.host_str().unwrap_or_default().to_owned()], access)
    }

    /// Where the path leads. A write replaces a final link rather than following it, so it has both names.
    pub(crate) fn file(path: &Path, access: Access) -> Self {
        let in_place = fs::resolve_name(path).filter(|_| access == Access::Write);
        let names = std::iter::once(fs::resolve(path)).chain(in_place);
        Self::new(Bucket::Paths, names.map(|name| name.display().to_string()).collect(), access)
    }

    pub(crate) fn program(file: &Path, access: Access) -> Self {
        let names = [Some(file.as_os_str()), Some(fs::resolve(file).as_os_str()), file.file_name()]
            .map(|name| name.unwrap_or_default().display().to_string());
        Self::new(Bucket::Executables, names.into(), access)
    }

    /// Whether a file is at or under `place`, by any of its names.
    pub(crate) fn is_within(&self, place: &Path) -> bool {
        let place = fs::resolve(place);
        self.names.iter().any(|name| Path::new(name).starts_with(&place))
    }

    pub(crate) fn incidental(self) -> Self {
        Self { is_incidental: true, ..self }
    }
}
