//! Telling, without reading it, whether a file or folder has changed.
//!
//! A stamp is a digest of a path's size, time of change and inode. Two equal ones mean no change.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use self::system::Folder;

/// The stamp of something that changed so recently that a further change could get the
/// same timestamp. It proves nothing, even if it is the same next time.
pub const UNSETTLED: u64 = 0;

/// The stamp of what is not there, or cannot be looked at.
const ABSENT: u64 = 2;

struct Status {
    size: u64,
    /// Since 1970. Where the system has it, this is the time that nobody can set back.
    changed: Duration,
    inode: u64,
}

impl Status {
    /// Odd, so that it is neither of the special stamps.
    fn digest(&self) -> u64 {
        let parts =
            [self.size, self.inode, self.changed.as_secs(), self.changed.subsec_nanos().into()];
        let mix =
            |sum: u64, part: u64| (sum ^ part).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
        parts.into_iter().fold(0, mix) | 1
    }
}

/// Stamps many paths under one folder.
#[derive(Debug)]
pub struct Stamper {
    root: Option<Folder>,
    path: PathBuf,
    now: Duration,
}

impl Stamper {
    /// Judges what has settled by the present time, so it is for one pass only.
    pub fn new(root: &Path) -> Self {
        let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        Self { root: Folder::open(root), path: PathBuf::new(), now }
    }

    fn status(&mut self, names: &[&str]) -> Option<Status> {
        self.path.clear();
        self.path.extend(names.iter().filter(|name| !name.is_empty()));
        self.root.as_ref()?.status(if names.is_empty() { Path::new(".") } else { &self.path })
    }

    /// The stamp of what `names` lead to from the folder, through any links. That of a
    /// folder changes when a name in it is added, removed or replaced.
    pub fn stamp(&mut self, names: &[&str]) -> u64 {
        let Some(status) = self.status(names) else { return ABSENT };
        let has_coarse_times = status.changed.subsec_nanos() == 0;
        let tick = Duration::from_millis(if has_coarse_times { 2000 } else { 20 });
        // A time far ahead is another machine's clock. One a little ahead is a change since `now`.
        let recent = self.now.saturating_sub(tick)..self.now + Duration::from_secs(60);
        if recent.contains(&status.changed) { UNSETTLED } else { status.digest() }
    }
}

/// A number that changes when the running program is replaced.
pub fn of_program() -> u64 {
    let status =
        |program: PathBuf| Folder::open(program.parent()?)?.status(program.file_name()?.as_ref());
    std::env::current_exe().ok().and_then(status).map_or(ABSENT, |status| status.digest())
}

/// Paths are looked up from the open folder, which spares the kernel a walk down to it for each.
#[cfg(unix)]
mod system {
    use std::os::fd::OwnedFd;

    use rustix::fs::{AtFlags, Mode, OFlags};

    use super::{Duration, Path, Status};

    #[derive(Debug)]
    pub(super) struct Folder(OwnedFd);

    impl Folder {
        pub(super) fn open(path: &Path) -> Option<Self> {
            let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
            rustix::fs::open(path, flags, Mode::empty()).ok().map(Self)
        }

        #[allow(clippy::unnecessary_cast, reason = "these fields' types differ between systems")]
        pub(super) fn status(&self, relative: &Path) -> Option<Status> {
            let stat = rustix::fs::statat(&self.0, relative, AtFlags::empty()).ok()?;
            let changed = Duration::new(stat.st_ctime.max(0) as u64, stat.st_ctime_nsec as u32);
            Some(Status { size: stat.st_size as u64, changed, inode: stat.st_ino as u64 })
        }
    }
}

#[cfg(not(unix))]
mod system {
    use super::{Path, PathBuf, Status, SystemTime};

    #[derive(Debug)]
    pub(super) struct Folder(PathBuf);

    impl Folder {
        pub(super) fn open(path: &Path) -> Option<Self> {
            Some(Self(path.to_owned()))
        }

        pub(super) fn status(&self, relative: &Path) -> Option<Status> {
            let metadata = std::fs::metadata(self.0.join(relative)).ok()?;
            let changed = metadata.modified().ok()?.duration_since(SystemTime::UNIX_EPOCH).ok()?;
            Some(Status { size: metadata.len(), changed, inode: 0 })
        }
    }
}
