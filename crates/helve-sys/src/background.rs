//! Processes that may outlive the call that starts them. Each leads a group of its
//! own, so that Ctrl-C at a terminal does not reach it and the group can be ended whole.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use helve_core::{Error, Result, text};
use tokio::process::{Child, Command};

use crate::Environment;
use crate::ipc::Duplex;
use crate::process::{Program, gather_end};

/// A started process. Dropping this leaves it running.
#[derive(Debug)]
pub struct Background {
    child: Child,
    /// Its id, which is that of its group too.
    pub pid: u32,
    stderr: Option<tokio::task::JoinHandle<Vec<u8>>>,
}

/// The file of the running program.
pub fn own_program() -> Result<PathBuf> {
    std::env::current_exe()
        .map_err(|error| Error::internal(format!("cannot find helve's own program: {error}")))
}

/// Whether this process has the powers of root.
pub fn is_root() -> bool {
    #[cfg(unix)]
    return rustix::process::geteuid().is_root();
    #[cfg(not(unix))]
    return false;
}

fn command(file: &Path) -> Command {
    let mut command = Command::new(file);
    command.current_dir(std::env::temp_dir());
    #[cfg(unix)]
    #[expect(unsafe_code, reason = "the standard library cannot start a session")]
    // SAFETY: `setsid` is a plain system call, which is safe between fork and exec.
    unsafe {
        command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?));
    }
    #[cfg(windows)]
    {
        const DETACHED_PROCESS: u32 = 0x8;
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        command.creation_flags(DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP);
    }
    command
}

impl Background {
    fn spawn(mut command: Command, file: &Path) -> Result<Self> {
        let cannot = |error| Error::config(format!("cannot start {}: {error}", file.display()));
        let mut child = command.spawn().map_err(cannot)?;
        let stderr = child.stderr.take().map(|pipe| gather_end(Some(pipe)));
        Ok(Self { pid: child.id().expect("it has not been waited for"), child, stderr })
    }

    /// Starts this same program with one argument, connected by its standard input and output.
    pub fn own(argument: &str) -> Result<(Self, Duplex)> {
        let file = own_program()?;
        let mut command = command(&file);
        command.arg(argument).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = Self::spawn(command, &file)?;
        let pipes = process.child.stdout.take().zip(process.child.stdin.take());
        let (read, write) = pipes.expect("both were asked for as pipes");
        Ok((process, Duplex::new(read, write)))
    }

    /// Starts `file`. Where [`HAS_EXTRA_PIPES`], it is connected by its descriptors 3 and 4.
    /// A variable with no value is withheld from it.
    pub fn start(
        file: &Path,
        args: &[String],
        env: &[(&str, Option<&Path>)],
    ) -> Result<(Self, Option<Duplex>)> {
        let mut command = command(file);
        command.args(args).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
        for (name, value) in env {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        let pipes = extra_pipes(&mut command)
            .map_err(|error| Error::internal(format!("cannot make a pipe: {error}")))?;
        Ok((Self::spawn(command, file)?, pipes))
    }

    /// Starts `file` as `program` describes it, connected to nothing and without the `withheld` variables.
    pub fn detach(file: &Path, program: &Program, dir: &Path, withheld: &[&str]) -> Result<Self> {
        let mut command = command(file);
        command.args(&program.args).current_dir(dir);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        for name in withheld {
            command.env_remove(name);
        }
        command.envs(program.env.iter().map(|(name, value)| (name, value)));
        Self::spawn(command, file)
    }

    /// How it ended, if it has.
    pub fn status(&mut self) -> Option<std::process::ExitStatus> {
        self.child.try_wait().ok()?
    }

    /// Waits for it to end, and says whether it did within `limit`.
    pub async fn wait(&mut self, limit: Duration) -> bool {
        tokio::time::timeout(limit, self.child.wait()).await.is_ok()
    }

    /// The last thing that it wrote to standard error, once it has ended.
    pub async fn last_words(&mut self) -> Option<String> {
        let bytes = tokio::time::timeout(Duration::from_secs(1), self.stderr.take()?).await;
        let all = String::from_utf8_lossy(&bytes.ok()?.ok()?).into_owned();
        let lines: Vec<_> = all.lines().filter(|line| !line.trim().is_empty()).collect();
        Some(text::excerpt(&lines[lines.len().checked_sub(1)?.saturating_sub(2)..].join(" "), 600))
    }
}

/// Whether [`Background::start`] gives a connection on this system.
pub const HAS_EXTRA_PIPES: bool = cfg!(unix);

#[cfg(unix)]
fn extra_pipes(command: &mut Command) -> std::io::Result<Option<Duplex>> {
    use command_fds::{CommandFdExt, FdMapping};
    use tokio::net::unix::pipe::{Receiver, Sender};

    let ((its_input, write), (read, its_output)) = (std::io::pipe()?, std::io::pipe()?);
    let mappings = vec![
        FdMapping { parent_fd: its_input.into(), child_fd: 3 },
        FdMapping { parent_fd: its_output.into(), child_fd: 4 },
    ];
    command.fd_mappings(mappings).map_err(std::io::Error::other)?;
    Ok(Some(Duplex::new(
        Receiver::from_owned_fd(read.into())?,
        Sender::from_owned_fd(write.into())?,
    )))
}

#[cfg(not(unix))]
fn extra_pipes(_: &mut Command) -> std::io::Result<Option<Duplex>> {
    Ok(None)
}

/// Neither 0 nor 1, which would stand for other processes than its own.
#[cfg(unix)]
pub(crate) fn group_of(pid: u32) -> Option<rustix::process::Pid> {
    i32::try_from(pid).ok().filter(|pid| *pid > 1).and_then(rustix::process::Pid::from_raw)
}

#[cfg(unix)]
pub(crate) fn kill_group(pid: u32) {
    // This fails only if the group has just ended.
    let _ = group_of(pid)
        .map(|group| rustix::process::kill_process_group(group, rustix::process::Signal::KILL));
}

/// Kills the group that `pid` leads, if it has not ended by itself within `grace`.
pub async fn end_group(pid: u32, grace: Duration) {
    #[cfg(unix)]
    if let Some(group) = group_of(pid) {
        let ending = async {
            while rustix::process::test_kill_process_group(group).is_ok() {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        };
        if tokio::time::timeout(grace, ending).await.is_err() {
            kill_group(pid);
        }
    }
    #[cfg(windows)]
    {
        tokio::time::sleep(grace).await;
        // This fails only if the process has ended.
        let _ =
            Command::new("taskkill").args(["/F", "/T", "/PID", &pid.to_string()]).output().await;
    }
}

/// Runs the whole life of a background process, on one thread. Call it before anything has been opened.
pub fn live(life: impl AsyncFnOnce(Environment)) {
    close_inherited();
    if let Ok(runtime) = tokio::runtime::Builder::new_current_thread().enable_all().build() {
        runtime.block_on(life(Environment::capture()));
        // A read of standard input cannot be cancelled, and must not hold up the exit.
        runtime.shutdown_background();
    }
}

/// Closes what this process inherited beyond its standard streams, so that it keeps
/// nobody's pipe or lock open. Call it before anything has been opened.
pub(crate) fn close_inherited() {
    #[cfg(unix)]
    for descriptor in 3..1024 {
        #[expect(unsafe_code, reason = "nothing in Rust owns inherited descriptors")]
        // SAFETY: nothing has been opened yet, so no value owns any of these numbers.
        unsafe {
            libc::close(descriptor);
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[tokio::test]
    async fn last_words_are_the_last_however_much_came_before() {
        let script = "yes noise | head -n 50000 >&2; echo the cause >&2";
        let args = ["-c", script].map(String::from);
        let (mut process, _pipes) = Background::start("/bin/sh".as_ref(), &args, &[]).unwrap();
        assert!(process.wait(Duration::MAX).await);
        assert_eq!(process.last_words().await.unwrap(), "noise noise the cause");
    }
}
