//! Ends a process's programs and removes its temporary files and folders, if it is killed too suddenly to
//! do so itself, as agents kill their commands and clients their servers.
//!
//! A second process is told of each as it begins and ends. When its input closes, it clears up
//! those that have not ended. On Windows a job object ends the programs.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fmt::Display;
use std::io::{Cursor, Write};
use std::path::Path;
use std::process::{ChildStdin, Command, Stdio};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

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
    /// Its key on that list.
    ticket: u64,
}

impl Watch {
    /// One whose subject is yet to be named.
    pub(super) fn new(input: &'static ChildStdin) -> Self {
        static TICKETS: AtomicU64 = AtomicU64::new(0);
        Self { input, ticket: TICKETS.fetch_add(1, Ordering::Relaxed) }
    }

    /// `None` for a path that cannot be told whole in one line of a short write.
    pub(crate) fn path(input: &'static ChildStdin, path: &Path) -> Option<Self> {
        let is_plain = |text: &&str| {
            text.starts_with('/') && text.len() < 480 && !text.contains(char::is_control)
        };
        let (path, watch) = (path.to_str().filter(is_plain)?, Self::new(input));
        watch.name(path);
        Some(watch)
    }

    /// Has a file removed if this process is killed. `None` if there is no reaper to do so.
    pub fn file(path: &Path) -> Option<Self> {
        Self::path(input()?, path)
    }

    /// `subject` is a group's number, or an absolute path.
    pub(super) fn name(&self, subject: impl Display) {
        tell(self.input, self.ticket, subject);
    }

    /// Has the program in `file` name its group before it runs, since this process may be killed
    /// before it gets to do so. Until then the program keeps the reaper's input open.
    #[cfg(unix)]
    pub(super) fn be_named_by(&self, command: &mut tokio::process::Command, file: &Path) {
        // A command with a hook hands what the system cannot run to a shell, where it should fail.
        const STARTS: [&[u8]; 4] = [b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"];
        let mut start = [0; 4];
        let _ = std::fs::File::open(file)
            .and_then(|mut file| std::io::Read::read(&mut file, &mut start));
        if !STARTS.iter().any(|known| start.starts_with(known)) {
            return;
        }
        let Self { input, ticket } = *self;
        #[expect(unsafe_code, reason = "the hook runs between fork and exec")]
        // SAFETY: `signal`, `getpid` and `write` are async-signal-safe, and `tell` neither
        // allocates nor locks.
        unsafe {
            command.pre_exec(move || {
                // A reaper that has been killed must not take the program with it.
                let usual = libc::signal(libc::SIGPIPE, libc::SIG_IGN);
                tell(input, ticket, std::process::id());
                libc::signal(libc::SIGPIPE, usual);
                Ok(())
            });
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.name("");
    }
}

/// A short write to a pipe is never split. If it fails, programs still end in every other case.
fn tell(mut input: &ChildStdin, ticket: u64, subject: impl Display) {
    let mut line = Cursor::new([0; 512]);
    let _ = writeln!(line, "{ticket} {subject}")
        .and_then(|()| input.write_all(&line.get_ref()[..line.position() as usize]));
}

/// Acts as the reaper, if that is what the program was started as, and says whether it was.
/// Call it before anything has been opened.
pub fn serve_if_reaper(first_argument: &OsStr) -> bool {
    if first_argument != ARGUMENT {
        return false;
    }
    background::close_inherited();
    let mut left = HashMap::new();
    for line in std::io::stdin().lines().map_while(Result::ok) {
        match line.split_once(' ') {
            Some((ticket, "")) => left.remove(ticket),
            Some((ticket, subject)) => left.insert(ticket.to_owned(), subject.to_owned()),
            None => continue,
        };
    }
    #[cfg(unix)]
    left.values().filter_map(|group| group.parse().ok()).for_each(background::kill_group);
    for path in left.values().filter(|subject| subject.starts_with('/')).map(Path::new) {
        // There is nobody left to tell.
        let _ = fs::remove(path).map(drop).or_else(|_| fs::remove_tree(path));
    }
    true
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::{BufRead, BufReader};

    use super::*;

    #[test]
    fn a_program_names_itself_and_outlives_a_dead_reaper() {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let _inside = runtime.enter();
        let mut echo =
            Command::new("cat").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let watch = Watch::new(Box::leak(Box::new(echo.stdin.take().unwrap())));
        let run = || {
            let mut command = tokio::process::Command::new("/bin/sh");
            watch.be_named_by(command.args(["-c", ":"]), Path::new("/bin/sh"));
            let mut child = command.spawn().unwrap();
            (child.id().unwrap(), runtime.block_on(child.wait()).unwrap())
        };
        let (id, _) = run();
        watch.name("after");
        let heard = BufReader::new(echo.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        assert_eq!(heard, format!("{} {id}", watch.ticket));

        echo.kill().and_then(|()| echo.wait()).unwrap();
        assert!(run().1.success());
    }
}
