//! A session that a server keeps for one of its clients.
//!
//! A file beside the session's record marks it. Such a session leaves no record when it
//! ends, so the next verb starts it afresh.

use std::path::{Path, PathBuf};

use helve_core::Result;
use helve_exec::Host;
use helve_sys::fs::{self, Audience, Lock};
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
    path: PathBuf,
    _lock: Lock,
}

impl Lease {
    /// Claims the session called `name`, which need not have started. The name must be new.
    pub fn take(host: &Host, name: &str) -> Result<Self> {
        let path = Slot::named(host, &name.parse()?).mark(Tenure::Leased);
        let dir = path.parent().unwrap_or(&path);
        let _alone = Lock::acquire(&host.home.path("leases.lock"))?;
        Self::clear_unclaimed(dir);
        Lock::acquire(&path).map(|_lock| Self { path, _lock })
    }

    /// A session removes its own lease. This is for those whose server was killed before it began.
    fn clear_unclaimed(dir: &Path) {
        let leases =
            fs::names(dir).unwrap_or_default().into_iter().filter(|name| name.ends_with(".lease"));
        for lease in
            leases.map(|name| dir.join(name)).filter(|it| !it.with_extension("json").exists())
        {
            if let Ok(Some(_ended)) = Lock::try_acquire(&lease) {
                let _ = (fs::remove(&lease), fs::remove(&lease.with_extension("lock")));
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
        // An empty file that stays does no harm.
        let _ = fs::remove(&self.path);
    }
}

impl Slot {
    fn mark(&self, tenure: Tenure) -> PathBuf {
        self.path.with_extension(if tenure == Tenure::Leased { "lease" } else { "shared" })
    }

    pub(crate) fn tenure(&self) -> Option<Tenure> {
        [Tenure::Leased, Tenure::Shared].into_iter().find(|&tenure| self.mark(tenure).exists())
    }

    /// Waits for its lease to end.
    pub(crate) async fn lease_end(&self) {
        let path = self.mark(Tenure::Leased);
        let _ = tokio::task::spawn_blocking(move || Lock::acquire(&path)).await;
        // The name was made up for this one lease, so nobody can be waiting for these.
        let _ =
            (fs::remove(&self.mark(Tenure::Leased)), fs::remove(&self.path.with_extension("lock")));
    }
}
