//! A session that a server keeps for one of its clients.
//!
//! A file beside the session's record marks it. Such a session leaves no record when it
//! ends, so the next verb starts it afresh.

use std::path::{Path, PathBuf};

use helve_core::Result;
use helve_exec::Host;
use helve_sys::fs::{self, Audience, Lock};
use helve_sys::process::reaper::Watch;
use serde::{Deserialize, Serialize};

use crate::session::Slot;

/// On what terms a server keeps a session.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Tenure {
    /// It ends with the lock on its file, which even a killed server lets go of.
    Leased,
    /// Several servers use it, and it ends once it has been idle.
    Shared,
}

/// The claim on a session, which ends when this is dropped.
#[derive(Debug)]
pub struct Lease {
    slot: Slot,
    _watches: [Option<Watch>; 2],
    _lock: Lock,
}

impl Lease {
    /// Claims the session called `name`, which need not have started. The name must be new.
    pub fn take(host: &Host, name: &str) -> Result<Self> {
        let slot = Slot::named(host, &name.parse()?);
        let _watches = slot.lease_files().map(|path| Watch::file(&path));
        let _alone = Lock::acquire(&host.home.path("leases.lock"))?;
        slot.path.parent().into_iter().for_each(Self::clear_unclaimed);
        Lock::acquire(&slot.mark(Tenure::Leased)).map(|_lock| Self { slot, _watches, _lock })
    }

    /// For leases whose holder died together with its reaper, as when the machine went down.
    fn clear_unclaimed(dir: &Path) {
        let files = fs::names(dir).unwrap_or_default();
        let names = files.iter().filter_map(|file| file.strip_suffix(".lease"));
        for slot in names.map(|name| Slot::in_dir(dir, name)).filter(|slot| !slot.path.exists()) {
            if let Ok(Some(_ended)) = Lock::try_acquire(&slot.mark(Tenure::Leased)) {
                slot.vacate();
            }
        }
    }

    /// Marks a session as one that several servers share.
    pub fn share(host: &Host, name: &str) -> Result<()> {
        fs::write(&Slot::named(host, &name.parse()?).mark(Tenure::Shared), &[], Audience::Owner)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.slot.vacate();
    }
}

impl Slot {
    fn mark(&self, tenure: Tenure) -> PathBuf {
        self.path.with_extension(if tenure == Tenure::Leased { "lease" } else { "shared" })
    }

    pub(crate) fn tenure(&self) -> Option<Tenure> {
        [Tenure::Leased, Tenure::Shared].into_iter().find(|&tenure| self.mark(tenure).exists())
    }

    /// The lease comes last, since it is by that name that what is left gets found.
    fn lease_files(&self) -> [PathBuf; 2] {
        [self.lock_file(), self.mark(Tenure::Leased)]
    }

    /// The name was made up for one lease, so once that has ended nobody can be waiting for these.
    fn vacate(&self) {
        // An empty file that stays does no harm.
        self.lease_files().iter().for_each(|path| drop(fs::remove(path)));
    }

    /// Waits for its lease to end.
    pub(crate) async fn lease_end(&self) {
        let path = self.mark(Tenure::Leased);
        let _ = tokio::task::spawn_blocking(move || Lock::acquire(&path)).await;
        self.vacate();
    }
}
