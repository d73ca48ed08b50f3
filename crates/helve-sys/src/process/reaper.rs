//! Ends a process's programs and removes its temporary files and folders, if it is killed too suddenly to
//! do so itself, as agents kill their commands and clients their servers.
//!
//! A second process is told of each as it begins and ends. When its input closes, it clears up
//! those that have not ended. On Windows a job object ends the programs.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io::Write;
use std::path::Path;
use std::process::{ChildStdin, Command, Stdio};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::{background, fs};

const ARGUMENT: &str = "__reaper";

static IS_WANTED: AtomicBool = AtomicBool::new(false);
static INPUT: OnceLock<Option<ChildStdin>> = OnceLock::new();

/// Has the next program or temporary folder bring a reaper with it. The program's `main` must call
/// [`serve_if_reaper`].
pub fn enable() {
    IS_WANTED.store(cfg!(unix), Ordering::Relaxed);
}

fn start() -> Option<ChildStdin> {
    let mut command = Command::new(background::own_program().ok()?);
    command.arg(ARGUMENT).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command.spawn().ok()?.stdin
}

/// The reaper's input, if one is wanted. Ask for it before a program starts: the reaper takes
/// milliseconds to start, in which the program would go unwatched.
pub(crate) fn input() -> Option<&'static ChildStdin> {
    IS_WANTED.load(Ordering::Relaxed).then(|| INPUT.get_or_init(start))?.as_ref()
}

/// Keeps a group, a file or a folder on the reaper's list, until it is dropped.
#[derive(Debug)]
pub struct Watch {
    input: &'static ChildStdin,
    /// A group's number, or an absolute path.
    subject: String,
}

impl Watch {
    pub(super) fn new(input: &'static ChildStdin, subject: impl ToString) -> Self {
        let watch = Self { input, subject: subject.to_string() };
        watch.tell('+');
        watch
    }

    /// `None` for a path that cannot be told whole in one line of a short write.
    pub(crate) fn path(input: &'static ChildStdin, path: &Path) -> Option<Self> {
        let is_plain = |text: &&str| {
            text.starts_with('/') && text.len() < 500 && !text.contains(char::is_control)
        };
        path.to_str().filter(is_plain).map(|path| Self::new(input, path))
    }

    /// Has a file removed if this process is killed. `None` if there is no reaper to do so.
    pub fn file(path: &Path) -> Option<Self> {
        Self::path(input()?, path)
    }

    /// A short write to a pipe is never split. If it fails, programs still end in every other case.
    fn tell(&self, sign: char) {
        let _ = { self.input }.write_all(format!("{sign}{}\n", self.subject).as_bytes());
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.tell('-');
    }
}

/// Acts as the reaper, if that is what the program was started as, and says whether it was.
/// Call it before anything has been opened.
pub fn serve_if_reaper(first_argument: &OsStr) -> bool {
    if first_argument != ARGUMENT {
        return false;
    }
    background::close_inherited();
    let mut left = HashSet::new();
    for line in std::io::stdin().lines().map_while(Result::ok) {
        match line.split_at_checked(1) {
            Some(("+", subject)) => left.insert(subject.to_owned()),
            Some(("-", subject)) => left.remove(subject),
            _ => continue,
        };
    }
    #[cfg(unix)]
    left.iter().filter_map(|group| group.parse().ok()).for_each(background::kill_group);
    for path in left.iter().filter(|subject| subject.starts_with('/')).map(Path::new) {
        // There is nobody left to tell.
        let _ = fs::remove(path).map(drop).or_else(|_| fs::remove_tree(path));
    }
    true
}
