//! A view of the files, for one program, in which protected places are read-only.

#![expect(unsafe_code, reason = "it runs between fork and exec")]

use std::ffi::{CStr, CString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::ptr::null;

use super::Walls;

const CAP_SYS_ADMIN: libc::c_int = 21;

#[derive(Clone, Debug)]
pub(super) struct Mounts {
    /// What to mount on itself, the outermost first. A mount point cannot be renamed, so no
    /// folder above a protected place can be swapped for another.
    pinned: Vec<CString>,
    read_only: Vec<CString>,
    /// The files that keep a user who is not root the same user in a namespace of their own.
    identity: Vec<(&'static CStr, String)>,
}

fn checked(result: impl Into<i64>) -> io::Result<()> {
    if result.into() < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

impl Mounts {
    /// `None` unless a trial shows that this system allows it.
    pub(super) fn plan(walls: &Walls) -> Option<Self> {
        let is_movable = |path: &&Path| path.parent().is_some_and(|parent| walls.holds(parent));
        let above =
            walls.protected.iter().flat_map(|path| path.ancestors().skip(1)).filter(is_movable);
        let inside = walls
            .writable
            .iter()
            .filter(|root| walls.protected.iter().any(|it| root.starts_with(it)));
        let mut pinned: Vec<_> =
            above.chain(inside.chain(&walls.protected).map(AsRef::as_ref)).collect();
        pinned.sort();
        pinned.dedup();
        let name = |path: &Path| CString::new(path.as_os_str().as_bytes()).ok();
        let (user, group) =
            (rustix::process::geteuid().as_raw(), rustix::process::getegid().as_raw());
        let identity = [
            (c"/proc/self/setgroups", "deny".to_owned()),
            (c"/proc/self/uid_map", format!("{user} {user} 1")),
            (c"/proc/self/gid_map", format!("{group} {group} 1")),
        ];
        let mounts = Self {
            pinned: pinned.into_iter().map(name).collect::<Option<_>>()?,
            read_only: walls.protected.iter().map(|path| name(path)).collect::<Option<_>>()?,
            identity: identity.into_iter().filter(|_| user != 0).collect(),
        };
        let (mut trial, tried) = (Command::new("/bin/sh"), mounts.clone());
        // SAFETY: `enter` makes only system calls.
        unsafe { trial.args(["-c", ":"]).current_dir("/").pre_exec(move || tried.enter()) };
        trial.status().is_ok().then_some(mounts)
    }

    pub(super) fn enter(&self) -> io::Result<()> {
        let own_user = if self.identity.is_empty() { 0 } else { libc::CLONE_NEWUSER };
        // The four numbers of `mount_attr`, of which the first is what to set.
        let (read_only, mut here) =
            ([libc::MOUNT_ATTR_RDONLY, 0, 0, 0], [0; libc::PATH_MAX as usize]);
        // SAFETY: these are system calls, with C strings and buffers that outlive them.
        unsafe {
            checked(libc::unshare(libc::CLONE_NEWNS | own_user))?;
            for (file, text) in &self.identity {
                let file = libc::open(file.as_ptr(), libc::O_WRONLY | libc::O_CLOEXEC);
                checked(libc::write(file, text.as_ptr().cast(), text.len()) as i64)?;
            }
            checked(libc::mount(
                null(),
                c"/".as_ptr(),
                null(),
                libc::MS_REC | libc::MS_SLAVE,
                null(),
            ))?;
            for path in &self.pinned {
                checked(libc::mount(
                    path.as_ptr(),
                    path.as_ptr(),
                    null(),
                    libc::MS_BIND | libc::MS_REC,
                    null(),
                ))?;
            }
            for path in &self.read_only {
                checked(libc::syscall(
                    libc::SYS_mount_setattr,
                    libc::AT_FDCWD,
                    path.as_ptr(),
                    0,
                    read_only.as_ptr(),
                    size_of_val(&read_only),
                ))?;
            }
            // The working folder is still in the old view, and so is all that is reached from it.
            libc::getcwd(here.as_mut_ptr(), here.len());
            checked(libc::chdir(here.as_ptr()))?;
            // Landlock does not keep root from making a mount writable again.
            checked(libc::prctl(libc::PR_CAPBSET_DROP, CAP_SYS_ADMIN))
        }
    }
}
