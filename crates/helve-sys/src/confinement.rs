//! What binds the programs of a caller that is not trusted with the whole machine: the variables
//! that they do not get, and where they may write. Such a program also has a warden, so that
//! nothing it starts outlives it.

#[cfg(target_os = "linux")]
mod landlock;
#[cfg(target_os = "linux")]
mod mounts;

#[cfg(unix)]
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
#[cfg(unix)]
use std::sync::{Mutex, PoisonError, Weak};

use crate::fs;

/// Where files may be written. The longest path that holds a file decides.
#[derive(Clone, Debug)]
pub struct Walls {
    writable: Vec<PathBuf>,
    protected: Vec<PathBuf>,
}

impl Walls {
    /// Allows what is under `writable`, but for what is under `protected`.
    pub fn new(writable: &[PathBuf], protected: &[PathBuf]) -> Self {
        let real = |paths: &[PathBuf]| {
            let mut paths: Vec<_> = paths.iter().map(|path| fs::resolve(path)).collect();
            paths.sort();
            paths.dedup();
            paths
        };
        let mut walls = Self { writable: real(writable), protected: Vec::new() };
        for path in real(protected) {
            // Those that come first hold the others, and one outside all that is writable is safe as it is.
            if walls.holds(&path) {
                walls.writable.retain(|root| *root != path);
                walls.protected.push(path);
            }
        }
        walls.writable.retain(|root| root.exists());
        walls
    }

    fn holds(&self, real: &Path) -> bool {
        let depth = |all: &[PathBuf]| {
            all.iter().filter(|it| real.starts_with(it)).map(|it| it.as_os_str().len()).max()
        };
        depth(&self.writable) > depth(&self.protected)
    }

    /// Whether a file may be written: both where its name is, and where that leads.
    pub fn permit(&self, path: &Path) -> bool {
        self.holds(&fs::resolve(path)) && fs::resolve_name(path).is_none_or(|it| self.holds(&it))
    }

    /// The folders that may be written.
    pub fn writable(&self) -> &[PathBuf] {
        &self.writable
    }

    /// The places within those that may not.
    pub fn protected(&self) -> &[PathBuf] {
        &self.protected
    }
}

/// The bounds of one caller's programs.
#[derive(Debug)]
pub struct Confinement {
    pub(crate) hidden: Vec<String>,
    walls: Option<Walls>,
    #[cfg(target_os = "linux")]
    jail: Option<landlock::Jail>,
    /// Those of the programs that are running.
    #[cfg(unix)]
    leashes: Mutex<Vec<Weak<UnixStream>>>,
}

impl Confinement {
    /// Withholds the variables named in `hidden`, and puts up `walls` as far as the system can.
    pub fn new(hidden: Vec<String>, walls: Option<Walls>) -> Self {
        #[cfg(unix)]
        crate::signal::unix::heed_children();
        Self {
            #[cfg(target_os = "linux")]
            jail: walls.as_ref().and_then(landlock::Jail::build),
            #[cfg(unix)]
            leashes: Mutex::default(),
            hidden,
            walls,
        }
    }

    /// The version of the kernel's Landlock, if it has that.
    pub fn landlock_abi() -> Option<u32> {
        #[cfg(target_os = "linux")]
        return landlock::abi();
        #[cfg(not(target_os = "linux"))]
        return None;
    }

    /// Where its caller may write, if that is limited.
    pub fn walls(&self) -> Option<&Walls> {
        self.walls.as_ref()
    }

    /// Whether the kernel holds programs to the walls.
    pub fn is_enforced(&self) -> bool {
        #[cfg(target_os = "linux")]
        return self.jail.is_some();
        #[cfg(not(target_os = "linux"))]
        return false;
    }

    /// Whether programs can make no new file in the folders above a protected place.
    pub fn is_cramped(&self) -> bool {
        #[cfg(target_os = "linux")]
        return self.jail.as_ref().is_some_and(|jail| jail.is_cramped);
        #[cfg(not(target_os = "linux"))]
        return false;
    }

    /// Asks each of its programs to end, with all in its group, so that they can tidy up.
    pub fn wind_down(&self) {
        #[cfg(unix)]
        for leash in self
            .leashes
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .iter()
            .filter_map(Weak::upgrade)
        {
            crate::process::warden::Leash::wind_down(&leash);
        }
    }

    #[cfg(unix)]
    pub(crate) fn hold(&self, leash: Weak<UnixStream>) {
        let mut all = self.leashes.lock().unwrap_or_else(PoisonError::into_inner);
        all.retain(|leash| leash.strong_count() > 0);
        all.push(leash);
    }

    /// The folder for temporary files, if it cannot be the usual one.
    pub(crate) fn temporary_dir(&self) -> Option<&Path> {
        #[cfg(target_os = "linux")]
        return self.jail.as_ref()?.temporary_dir();
        #[cfg(not(target_os = "linux"))]
        return None;
    }

    /// Confines this process for good. It is safe to call between fork and exec.
    #[cfg(unix)]
    pub(crate) fn enter(&self) -> std::io::Result<()> {
        #[cfg(target_os = "linux")]
        return self.jail.as_ref().map_or(Ok(()), landlock::Jail::enter);
        #[cfg(not(target_os = "linux"))]
        return Ok(());
    }
}
