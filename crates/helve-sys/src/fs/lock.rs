//! Locks on files.

use std::fs::{File, TryLockError};
use std::path::Path;

use helve_core::Result;

use super::{create_parent, failure, private};

/// An exclusive advisory lock, held until dropped. The lock file is never deleted.
#[derive(Debug)]
pub struct Lock {
    file: File,
}

/// Locks the `file` that is at `path`, and says whether it was free.
pub(super) fn try_lock(file: &File, path: &Path) -> Result<bool> {
    match file.try_lock() {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(failure("lock", path)(error)),
    }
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
        Ok(try_lock(&file, path)?.then(|| Self { file }))
    }

    fn open(path: &Path) -> Result<File> {
        create_parent(path)?;
        private().create(true).append(true).open(path).map_err(failure("lock", path))
    }
}

impl Drop for Lock {
    /// Closing it is not enough while a child that has just been forked has it open too.
    fn drop(&mut self) {
        let _ = self.file.unlock();
    }
}
