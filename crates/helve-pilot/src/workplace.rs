//! The harness's state folder, for as long as one process needs it. The transcript is what lasts.

use std::path::{Path, PathBuf};
use std::time::Duration;

use helve_core::Result;
use helve_exec::Host;
use helve_sys::fs::{self, Lock};

const LOCK: &str = "lock";

pub(crate) struct Workplace {
    dir: PathBuf,
    _lock: Lock,
}

impl Workplace {
    /// A new one. Those that killed processes have left are removed.
    pub(crate) fn open(host: &Host) -> Result<Self> {
        let root = host.home.path("browser/work");
        for dir in fs::names(&root).unwrap_or_default().iter().map(|name| root.join(name)) {
            // One that has just been made may not be locked yet.
            let is_old = fs::age(&dir).is_some_and(|age| age > Duration::from_secs(60));
            if is_old && let Ok(Some(_lock)) = Lock::try_acquire(&dir.join(LOCK)) {
                drop(Self { dir, _lock });
            }
        }
        let dir = root.join(helve_sys::random_word());
        Ok(Self { _lock: Lock::acquire(&dir.join(LOCK))?, dir })
    }

    pub(crate) fn dir(&self) -> &Path {
        &self.dir
    }
}

impl Drop for Workplace {
    fn drop(&mut self) {
        // The next process tries again.
        let _ = fs::remove_tree(&self.dir);
    }
}
