//! Locks on files.

use std::fs::{self, File};
use std::path::Path;

use helve_core::Result;

use super::{Audience, create_dir, failure, private};

/// An exclusive advisory lock, held until dropped. The lock file is never deleted.
#[derive(Debug)]
pub struct Lock {
    file: File,
}

impl Lock {
    /// Waits for the lock at `path`.
    pub fn acquire(path: &Path) -> Result<Self> {
        let file = Self::open(path)?;
        file.lock().map(|()| Self { file }).map_err(failure("lock", path))
    }

    /// Takes the lock at `path`, unless someone holds it.
    pub fn try_acquire(path: &Path) -> Result<Option<Self>> {
        let file = Self::open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self { file })),
            Err(fs::TryLockError::WouldBlock) => Ok(None),
            Err(fs::TryLockError::Error(error)) => Err(failure("lock", path)(error)),
        }
    }

    fn open(path: &Path) -> Result<File> {
        create_dir(path.parent().unwrap_or(Path::new(".")), Audience::Owner)?;
        private().create(true).append(true).open(path).map_err(failure("lock", path))
    }
}

impl Drop for Lock {
    /// Closing it is not enough while a child that has just been forked has it open too.
    fn drop(&mut self) {
        let _ = self.file.unlock();
    }
}
