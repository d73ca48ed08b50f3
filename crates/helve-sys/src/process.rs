//! Child processes. No shell is involved, output is bounded, and a child's whole
//! process group ends with it or when the future that runs it is dropped.

pub mod reaper;
#[cfg(target_os = "linux")]
mod strays;
#[cfg(unix)]
pub(crate) mod warden;

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;

use helve_core::{Code, Error, Result, text};
use process_wrap::tokio::{ChildWrapper, CommandWrap, KillOnDrop};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::task::JoinHandle;

use crate::confinement::Confinement;
use crate::output::Stream;

/// The end of standard error is what explains a failure; this much of it is kept.
const STDERR_KEPT: usize = 64 << 10;

/// How long output may trail the child, when a process outside its group holds the pipe.
const DRAIN_TIME: Duration = Duration::from_millis(250);

/// A program to run.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// A name on `PATH`, or a path.
    pub name: OsString,
    /// Each is passed as one argument.
    pub args: Vec<String>,
    /// Added to the inherited environment.
    pub env: Vec<(String, String)>,
    /// Where it runs, if not in the call's working folder.
    pub dir: Option<PathBuf>,
    /// Written to its standard input, which is then closed.
    pub stdin: Vec<u8>,
    /// The most that it may print.
    pub stdout_limit: u64,
    /// What binds it. With one, nothing that it starts outlives it or this process.
    pub confinement: Option<Arc<Confinement>>,
}

/// What a program left.
#[derive(Debug)]
pub struct Output {
    /// How it ended.
    pub status: ExitStatus,
    /// All of its standard output.
    pub stdout: Vec<u8>,
    /// The end of its standard error.
    pub stderr: Vec<u8>,
    /// Whether more came before that.
    pub has_lost_stderr: bool,
}

/// A status as a shell gives it: 128 and the number, for a signal.
pub fn exit_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(1)
}

impl Output {
    /// Its status, as [`exit_code`] gives it.
    pub fn exit_code(&self) -> i32 {
        exit_code(self.status)
    }

    /// What explains a failure.
    pub fn last_words(&self) -> String {
        text::last_words(if self.stderr.is_empty() { &self.stdout } else { &self.stderr })
    }
}

/// A started program that is talked to over its standard input and output.
#[derive(Debug)]
pub struct Partner {
    child: Child,
    stderr: JoinHandle<Vec<u8>>,
}

impl Partner {
    /// Gives it `grace` to end by itself, ends it, and tells how it went and what it last said.
    pub async fn part(mut self, grace: Duration) -> String {
        let status = tokio::time::timeout(grace, self.child.wait()).await;
        if status.is_err() {
            self.child.cut_short();
            let _ = tokio::time::timeout(DRAIN_TIME, self.child.wait()).await;
        }
        let said = tokio::time::timeout(DRAIN_TIME, self.stderr).await;
        let said = said.ok().and_then(Result::ok).map(|said| text::last_words(&said));
        let status = status.ok().and_then(Result::ok).map(|status| status.to_string());
        Vec::from_iter(status.into_iter().chain(said.filter(|said| !said.is_empty()))).join(": ")
    }
}

/// A started program.
#[derive(Debug)]
pub struct Child {
    process: Box<dyn ChildWrapper>,
    program: Program,
    has_ended: bool,
    watch: Option<reaper::Watch>,
    remote: Remote,
}

/// Asks a confined program to stop. Windows has no way to ask.
#[derive(Clone, Debug, Default)]
pub struct Remote {
    #[cfg(unix)]
    leash: Option<warden::Leash>,
}

impl Remote {
    /// Sends it SIGINT.
    pub fn interrupt(&self) {
        #[cfg(unix)]
        self.leash.iter().for_each(|leash| leash.signal(libc::SIGINT));
    }

    /// Sends it SIGTERM.
    pub fn terminate(&self) {
        #[cfg(unix)]
        self.leash.iter().for_each(|leash| leash.signal(libc::SIGTERM));
    }

    fn has_warden(&self) -> bool {
        #[cfg(unix)]
        return self.leash.is_some();
        #[cfg(not(unix))]
        return false;
    }
}

/// Takes a program's output as it comes. An error ends the program.
pub type Sink<'a> = dyn Fn(Stream, &[u8]) -> Result<()> + Sync + 'a;

impl Program {
    /// The file that its name stands for, given the `PATH` that it would inherit.
    pub fn locate(&self, inherited_path: Option<&str>, dir: &Path) -> Result<PathBuf> {
        let own_path =
            self.env.iter().rev().find(|(name, _)| name == "PATH").map(|(_, path)| path.as_str());
        let dir = self.dir.as_deref().unwrap_or(dir);
        which::which_in(&self.name, own_path.or(inherited_path), dir).map_err(|_| {
            let is_path = Path::new(&self.name).components().count() > 1;
            let is_there = is_path && dir.join(&self.name).exists();
            let fault = if is_there { "is not an executable file" } else { "is not installed" };
            Error::config(format!("the program `{}` {fault}", self.name.display()))
        })
    }

    /// Starts `file` as this program, in `dir`, without the variables named in `withheld`.
    pub fn start(self, file: &Path, dir: &Path, withheld: &[&str]) -> Result<Child> {
        let stdin = if self.stdin.is_empty() { Stdio::null() } else { Stdio::piped() };
        self.spawn(file, dir, withheld, stdin)
    }

    /// As [`Program::start`], reading this process's standard input if it has none of its own.
    pub fn start_inheriting(self, file: &Path, dir: &Path, withheld: &[&str]) -> Result<Child> {
        // Outside the terminal's foreground group, a read of it would stop the program.
        if !self.stdin.is_empty() || io::stdin().is_terminal() {
            return self.start(file, dir, withheld);
        }
        self.spawn(file, dir, withheld, Stdio::inherit())
    }

    /// As [`Program::start`], with its output and input left to the caller.
    pub fn converse(
        self,
        file: &Path,
        dir: &Path,
        withheld: &[&str],
    ) -> Result<(Partner, ChildStdout, ChildStdin)> {
        let mut child = self.spawn(file, dir, withheld, Stdio::piped())?;
        let pipes = child.process.stdout().take().zip(child.process.stdin().take());
        let (output, input) = pipes.expect("both were asked for as pipes");
        let stderr = gather_end(child.process.stderr().take());
        Ok((Partner { child, stderr }, output, input))
    }

    fn spawn(self, file: &Path, dir: &Path, withheld: &[&str], stdin: Stdio) -> Result<Child> {
        let dir = self.dir.as_deref().unwrap_or(dir);
        let mut command = CommandWrap::with_new(file, |command| {
            for name in withheld {
                command.env_remove(name);
            }
            command.args(&self.args).envs(self.env.iter().cloned()).current_dir(dir);
            command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());
        });
        #[cfg_attr(not(unix), expect(unused_mut, reason = "only Unix has a warden"))]
        let (name, mut remote) = (self.name.display(), Remote::default());
        let cannot_start = |error| Error::config(format!("cannot start `{name}`: {error}"));
        if let Some(confinement) = &self.confinement {
            let command = command.command_mut();
            let is_blank =
                |name| self.env.iter().rfind(|it| it.0 == name).is_some_and(|it| it.1.is_empty());
            for name in confinement.hidden.iter().filter(|name| !is_blank(name.as_str())) {
                command.env_remove(name);
            }
            command.envs(confinement.temporary_dir().map(|dir| ("TMPDIR", dir)));
            #[cfg(unix)]
            {
                let leash = warden::Leash::attach(command, Arc::clone(confinement));
                remote.leash = Some(leash.map_err(cannot_start)?);
            }
        }
        if !remote.has_warden() {
            command.wrap(KillOnDrop);
            #[cfg(unix)]
            command.wrap(process_wrap::tokio::ProcessGroup::leader());
            #[cfg(windows)]
            command.wrap(process_wrap::tokio::JobObject);
        }

        let watch = (!remote.has_warden()).then(reaper::input).flatten().map(reaper::Watch::new);
        #[cfg(unix)]
        watch.iter().for_each(|watch| watch.be_named_by(command.command_mut(), file));
        match command.spawn() {
            Ok(process) => {
                watch.iter().zip(process.id()).for_each(|(watch, id)| watch.name(id));
                Ok(Child { process, program: self, has_ended: false, watch, remote })
            }
            Err(_) if !dir.is_dir() => Err(Error::config(format!(
                "cannot start `{name}`: its folder {} is gone",
                dir.display()
            ))),
            Err(error) if error.kind() == io::ErrorKind::NotFound && file.exists() => {
                Err(Error::config(format!("cannot start `{name}`: its interpreter is missing"))
                    .suggest("Check its `#!` line, and that its lines end with LF, not CRLF."))
            }
            Err(error) => Err(cannot_start(error)),
        }
    }
}

impl Child {
    /// Feeds the program, and waits for it to end.
    pub async fn finish(mut self) -> Result<Output> {
        let (name, limit) = (self.name(), self.program.stdout_limit);
        let (stdout_pipe, stderr_pipe) =
            (self.process.stdout().take(), self.process.stderr().take());
        let (mut stdout, mut stderr) = (Vec::new(), (Vec::new(), false));
        let collect = async {
            if let Some(pipe) = stdout_pipe {
                pipe.take(limit + 1).read_to_end(&mut stdout).await.map_err(lost_track(&name))?;
            }
            if stdout.len() as u64 <= limit {
                return Ok(());
            }
            let message = format!("`{name}` printed more than the limit of {}", text::size(limit));
            Err(Error::new(Code::ResponseTooLarge, message))
        };
        let explain = async { keep_end(stderr_pipe, &mut stderr).await.map_err(lost_track(&name)) };
        let status = self.attend(async { tokio::try_join!(collect, explain).map(drop) }).await?;
        let (stderr, has_lost_stderr) = stderr;
        Ok(Output { status, stdout, stderr, has_lost_stderr })
    }

    /// What can ask it to stop.
    pub fn remote(&self) -> Remote {
        self.remote.clone()
    }

    /// As [`Child::finish`], with its output given to `sink` and none kept.
    pub async fn stream(mut self, sink: &Sink<'_>) -> Result<ExitStatus> {
        let name = self.name();
        let pipes = (self.process.stdout().take(), self.process.stderr().take());
        let output = async {
            tokio::try_join!(
                pump(&name, pipes.0, Stream::Out, sink),
                pump(&name, pipes.1, Stream::Err, sink)
            )
            .map(drop)
        };
        self.attend(output).await
    }

    fn name(&self) -> String {
        self.program.name.display().to_string()
    }

    /// Feeds the program while `output` reads it, until it has ended.
    async fn attend(&mut self, output: impl Future<Output = Result<()>>) -> Result<ExitStatus> {
        let (pipe, input) = (self.process.stdin().take(), std::mem::take(&mut self.program.stdin));
        let feed = async {
            if let Some(mut pipe) = pipe {
                // A program is free not to read its input.
                let _ = pipe.write_all(&input).await;
            }
            Ok(())
        };
        let mut pipes = std::pin::pin!(async { tokio::try_join!(feed, output) });
        let status = tokio::select! {
            drained = &mut pipes => {
                drained?;
                self.wait().await
            }
            status = self.wait() => {
                if let Ok(drained) = tokio::time::timeout(DRAIN_TIME, pipes).await {
                    drained?;
                }
                status
            }
        };
        status.map_err(lost_track(&self.name()))
    }

    /// Waits for the program itself, then ends whatever it left running.
    async fn wait(&mut self) -> io::Result<ExitStatus> {
        let status = self.process.inner_mut().wait().await;
        self.end_group();
        status
    }

    /// Ends a program that is still running, and the descendants that have left its group too.
    fn cut_short(&mut self) {
        #[cfg(unix)]
        if let Some(leash) = &self.remote.leash {
            return leash.release();
        }
        #[cfg(target_os = "linux")]
        if let Some(group) = self.process.id().filter(|_| !self.has_ended) {
            strays::kill(group);
        }
        self.end_group();
    }

    /// Once only: after the group is empty its id can be given to another.
    fn end_group(&mut self) {
        if !std::mem::replace(&mut self.has_ended, true) && !self.remote.has_warden() {
            // This fails when the group is already empty.
            let _ = self.process.start_kill();
            self.watch = None;
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.cut_short();
    }
}

fn lost_track(name: &str) -> impl Fn(io::Error) -> Error {
    move |error| Error::new(Code::IoError, format!("lost track of `{name}`: {error}"))
}

async fn pump(
    name: &str,
    pipe: Option<impl AsyncRead + Unpin>,
    stream: Stream,
    sink: &Sink<'_>,
) -> Result<()> {
    let (Some(mut pipe), mut bytes) = (pipe, Vec::with_capacity(32 << 10)) else { return Ok(()) };
    while pipe.read_buf(&mut bytes).await.map_err(lost_track(name))? > 0 {
        sink(stream, &bytes)?;
        bytes.clear();
    }
    Ok(())
}

/// Keeps the end of what comes, and notes whether any was dropped.
async fn keep_end(
    pipe: Option<impl AsyncRead + Unpin>,
    (kept, has_lost): &mut (Vec<u8>, bool),
) -> io::Result<()> {
    let Some(mut pipe) = pipe else { return Ok(()) };
    while pipe.read_buf(kept).await? > 0 {
        if kept.len() > 2 * STDERR_KEPT {
            kept.drain(..kept.len() - STDERR_KEPT);
            *has_lost = true;
        }
    }
    Ok(())
}

/// Starts a task that gives the end of a program's standard error, once that has closed.
pub(crate) fn gather_end(pipe: Option<ChildStderr>) -> JoinHandle<Vec<u8>> {
    tokio::spawn(async move {
        let mut kept = (Vec::new(), false);
        // Whatever cannot be read is only an explanation lost.
        let _ = keep_end(pipe, &mut kept).await;
        kept.0
    })
}

/// Caps this process's heap, where the system can. For workers that parse hostile files.
pub fn limit_own_memory(bytes: u64) {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, setrlimit};
        // Failure means that a lower limit is already in force.
        let _ = setrlimit(Resource::Data, Rlimit { current: Some(bytes), maximum: Some(bytes) });
        let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    }
    #[cfg(not(unix))]
    let _ = bytes;
}

/// Gives freed memory back to the system, which glibc would keep for as long as the process lives.
pub fn release_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code, reason = "the allocator has no safe way to ask for this")]
    // SAFETY: it may be called from any thread, and touches only memory that is free.
    unsafe {
        libc::malloc_trim(0);
    }
}
