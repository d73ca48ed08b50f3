//! Telling, without reading it, whether a file or folder has changed.
//!
//! A stamp is a digest of a path's size, times and inode. Two equal ones mean no change.

use std::fs::{self, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// The stamp of something that changed so recently that a further change could get the
/// same timestamp. It proves nothing, even if it is the same next time.
pub const UNSETTLED: u64 = 0;

/// The stamp of what is not there, or cannot be looked at.
const ABSENT: u64 = 2;

/// Stamps many paths under one folder.
#[derive(Debug)]
pub struct Stamper<'a> {
    root: &'a Path,
    path: PathBuf,
    now: Duration,
}

impl<'a> Stamper<'a> {
    /// Judges what has settled by the present time, so it is for one pass only.
    pub fn new(root: &'a Path) -> Self {
        let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        Self { root, path: PathBuf::new(), now }
    }

    /// The stamp of what `names` lead to from the folder, through any links. That of a
    /// folder changes when a name in it is added, removed or replaced.
    pub fn stamp(&mut self, names: &[&str]) -> u64 {
        self.root.clone_into(&mut self.path);
        self.path.extend(names.iter().filter(|name| !name.is_empty()));
        let Ok(metadata) = fs::metadata(&self.path) else { return ABSENT };
        let (changed, _) = change(&metadata);
        let has_coarse_times = changed.subsec_nanos() == 0;
        let tick = Duration::from_millis(if has_coarse_times { 2000 } else { 20 });
        // A time far ahead is another machine's clock. One a little ahead is a change since `now`.
        let is_recent = changed + tick >= self.now && changed < self.now + Duration::from_secs(60);
        if is_recent { UNSETTLED } else { digest(&metadata) }
    }
}

/// A number that changes when the running program is replaced.
pub fn of_program() -> u64 {
    std::env::current_exe().and_then(fs::metadata).map_or(ABSENT, |program| digest(&program))
}

fn digest(metadata: &Metadata) -> u64 {
    let mut hasher = DefaultHasher::new();
    (metadata.len(), metadata.modified().ok(), change(metadata)).hash(&mut hasher);
    hasher.finish() | 1
}

/// When the file last changed, which nobody can set back, and its inode.
#[cfg(unix)]
fn change(metadata: &Metadata) -> (Duration, u64) {
    use std::os::unix::fs::MetadataExt;
    let nanos = metadata.ctime_nsec().try_into().unwrap_or(0);
    (Duration::new(metadata.ctime().unsigned_abs(), nanos), metadata.ino())
}

#[cfg(not(unix))]
fn change(metadata: &Metadata) -> (Duration, u64) {
    let modified = metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
    (modified.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default(), 0)
}
