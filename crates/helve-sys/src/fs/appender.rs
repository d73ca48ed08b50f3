//! A file that grows while others may read it.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use helve_core::Result;

use super::{create_parent, failure, lock, private};

/// A private file with one writer. Nothing is buffered, so what was written survives a kill.
#[derive(Debug)]
pub struct Appender {
    file: File,
    path: PathBuf,
}

impl Appender {
    /// Opens the file, creating it and its folder if need be.
    pub fn open(path: &Path) -> Result<Self> {
        create_parent(path)?;
        let file =
            private().append(true).create(true).open(path).map_err(failure("write", path))?;
        Ok(Self { file, path: path.to_owned() })
    }

    /// Takes an advisory lock on it until it is closed, and says whether that was free.
    pub fn try_lock(&self) -> Result<bool> {
        lock::try_lock(&self.file, &self.path)
    }

    /// Adds to its end.
    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        (&self.file).write_all(bytes).map_err(failure("write", &self.path))
    }

    /// Drops all but its first `length` bytes.
    pub fn truncate(&self, length: u64) -> Result<()> {
        // Windows lets no file be cut that was opened to append.
        let file = private().write(true).open(&self.path);
        file.and_then(|file| file.set_len(length)).map_err(failure("write", &self.path))
    }
}
