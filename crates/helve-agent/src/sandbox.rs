//! Where a run's tools may write.

use std::path::{Path, PathBuf};

use helve_exec::Host;
use helve_sys::confinement::{Confinement, Walls};
use helve_sys::fs::{self, Audience};

use crate::{Enforcement, Request, Sandbox};

/// `also` are folders that the back end itself must write.
pub(crate) fn walls(
    request: &Request,
    host: &Host,
    state: &Path,
    also: &[PathBuf],
) -> Option<Walls> {
    let temporary = ["/tmp", "/var/tmp", "/dev/shm"]
        .map(PathBuf::from)
        .into_iter()
        .chain([std::env::temp_dir()]);
    let mut writable: Vec<_> = match request.sandbox {
        Sandbox::Off => return None,
        Sandbox::ReadOnly => Vec::new(),
        Sandbox::Workspace => temporary.chain([request.workspace.clone()]).collect(),
    };
    writable.extend_from_slice(&request.writable);
    let (homes, unguarded) = (host.home.readable(""), Walls::new(&writable, &[]));
    // Otherwise a tool could make one, and put approvals in it. One that cannot be made is still protected.
    let runs = host.runs().root().to_owned();
    homes
        .iter()
        .chain(host.setting_path("RUN_ROOT").map(|_| &runs))
        .filter(|home| unguarded.permit(home))
        .for_each(|home| drop(fs::create_dir(home, Audience::Owner)));
    writable.extend_from_slice(also);
    Some(Walls::new(&writable, &[homes, host.governing(), vec![state.to_owned()]].concat()))
}

pub(crate) fn enforcement(mode: Sandbox, confinement: &Confinement) -> Enforcement {
    let shown = |paths: &[PathBuf]| paths.iter().map(|path| path.display().to_string()).collect();
    let (writable, protected) = confinement
        .walls()
        .map(|it| (shown(it.writable()), shown(it.protected())))
        .unwrap_or_default();
    let enforced = confinement.is_enforced();
    Enforcement {
        mode,
        enforced,
        landlock_abi: enforced.then(Confinement::landlock_abi).flatten(),
        writable,
        protected,
    }
}
