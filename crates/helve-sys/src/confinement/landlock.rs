//! Walls that the kernel enforces. Landlock can only allow a whole tree, so a protected place
//! inside a writable one is mounted read-only. Where that is not possible, all that is beside it
//! is allowed instead, and the folders above it take no new file.

#![expect(unsafe_code, reason = "the crate's own way in allocates, which a forked child must not")]

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};

use landlock::{ABI, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, path_beneath_rules};

use super::Walls;
use super::mounts::Mounts;
use crate::fs::Scratch;

/// What programs open for writing that is no file.
const DEVICES: [&str; 8] = [
    "/dev/full",
    "/dev/null",
    "/dev/ptmx",
    "/dev/pts",
    "/dev/random",
    "/dev/tty",
    "/dev/urandom",
    "/dev/zero",
];

pub(super) fn abi() -> Option<u32> {
    const VERSION: libc::c_uint = 1;
    // SAFETY: with this flag the call reads no memory, and only gives a number.
    let version = unsafe {
        libc::syscall(libc::SYS_landlock_create_ruleset, std::ptr::null::<u8>(), 0_usize, VERSION)
    };
    u32::try_from(version).ok()
}

#[derive(Debug)]
pub(super) struct Jail {
    ruleset: OwnedFd,
    mounts: Option<Mounts>,
    scratch: Option<Scratch>,
    pub(super) is_cramped: bool,
}

/// The largest trees at or under `path` that hold nothing protected.
fn around(path: PathBuf, protected: &[PathBuf]) -> Vec<PathBuf> {
    if !protected.iter().any(|it| it.starts_with(&path)) {
        return vec![path];
    }
    let entries =
        std::fs::read_dir(&path).into_iter().flatten().flatten().map(|entry| entry.path());
    let open = entries.filter(|entry| !entry.is_symlink() && !protected.contains(entry));
    open.flat_map(|entry| around(entry, protected)).collect()
}

impl Jail {
    /// `None` if the kernel has no Landlock.
    pub(super) fn build(walls: &Walls) -> Option<Self> {
        let mounts = (!walls.protected.is_empty()).then(|| Mounts::plan(walls)).flatten();
        let exposed = if mounts.is_some() { &[] } else { walls.protected.as_slice() };
        let is_temp_shut =
            exposed.iter().any(|it| it.starts_with(crate::fs::resolve(&std::env::temp_dir())));
        let scratch = is_temp_shut.then(Scratch::create).and_then(Result::ok);
        let trees = walls.writable.iter().flat_map(|root| around(root.clone(), exposed));
        // The third version is the first that covers all ways of changing a file's content.
        let writes = AccessFs::from_write(ABI::V3);
        let rules = path_beneath_rules(trees.chain(DEVICES.map(PathBuf::from)), writes);
        let ruleset =
            Ruleset::default().handle_access(writes).ok()?.create().ok()?.add_rules(rules).ok()?;
        Some(Self {
            ruleset: Option::from(ruleset)?,
            is_cramped: !exposed.is_empty(),
            mounts,
            scratch,
        })
    }

    pub(super) fn temporary_dir(&self) -> Option<&Path> {
        self.scratch.as_ref().map(Scratch::path)
    }

    pub(super) fn enter(&self) -> io::Result<()> {
        self.mounts.iter().try_for_each(Mounts::enter)?;
        rustix::thread::set_no_new_privs(true)?;
        // SAFETY: it takes a descriptor that is open, and no pointer.
        match unsafe {
            libc::syscall(libc::SYS_landlock_restrict_self, self.ruleset.as_raw_fd(), 0)
        } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}
