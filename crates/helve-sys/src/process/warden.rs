//! A process that stands between this one and a program, so that nothing which the program
//! starts can outlive either.
//!
//! The warden adopts every orphan below it. When the program ends, or the leash closes as it does
//! however this process dies, it kills them all. It signals only children that it has not yet
//! waited for, whose ids nobody else can have been given. Only Linux lets it adopt; elsewhere it
//! ends the program's group.
//!
//! It is a fork that never runs another program, so it works in whatever links this crate, and
//! all of its code is plain system calls: no allocation, no lock and no panic.

#![expect(unsafe_code, reason = "the standard library cannot fork")]

use std::io::{self, Read, Write};
use std::mem::zeroed;
use std::net::Shutdown;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::time::Duration;

use libc::{c_int, pid_t};

use crate::confinement::Confinement;

/// How many milliseconds a process gets to die. One that is stuck in the kernel, or that belongs
/// to another user, is then abandoned.
const PATIENCE_MS: u32 = 5000;

/// This process's hold on a warden.
#[derive(Clone, Debug)]
pub(super) struct Leash(Arc<UnixStream>);

impl Leash {
    /// Has `command` start under a warden, and within `confinement`.
    pub(super) fn attach(
        command: &mut tokio::process::Command,
        confinement: Arc<Confinement>,
    ) -> io::Result<Self> {
        let (own, other) = UnixStream::pair()?;
        // SAFETY: between fork and exec, `split` and `enter` make only system calls.
        unsafe {
            command.pre_exec(move || split(other.as_raw_fd()).and_then(|()| confinement.enter()));
        }
        Ok(Self(Arc::new(own)))
    }

    /// Has the program sent a signal, if it is still there.
    pub(super) fn signal(&self, number: c_int) {
        let _ = (&*self.0).write_all(&[number as u8]);
    }

    /// Has everything killed, and waits until it is gone. That takes about a millisecond.
    pub(super) fn release(&self) {
        let patience = Duration::from_millis(PATIENCE_MS.into());
        // These fail only if the warden has ended already.
        let _ = (self.0.shutdown(Shutdown::Write), self.0.set_read_timeout(Some(patience)));
        let _ = (&*self.0).read_to_end(&mut Vec::new());
    }
}

/// Forks. The parent becomes the warden and never returns; the child goes on to be the program.
fn split(leash: RawFd) -> io::Result<()> {
    // SAFETY: these are system calls on this process, with pointers to live locals.
    unsafe {
        let (mut all, mut before) = (zeroed(), zeroed());
        libc::sigfillset(&raw mut all);
        libc::sigprocmask(libc::SIG_SETMASK, &raw const all, &raw mut before);
        // No signal to a group or from a terminal reaches it, and the program has no terminal to read.
        libc::setsid();
        #[cfg(target_os = "linux")]
        libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1);
        match libc::fork() {
            -1 => return Err(io::Error::last_os_error()),
            0 => {}
            program => {
                withdraw(leash);
                watch(program, all);
                exit_as(sweep(program));
            }
        }
        libc::setpgid(0, 0);
        #[cfg(target_os = "linux")]
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
        libc::sigprocmask(libc::SIG_SETMASK, &raw const before, null_mut());
    }
    Ok(())
}

/// Keeps only the leash, as descriptor 0, and hides the memory that it has inherited.
fn withdraw(leash: RawFd) {
    // SAFETY: the values that own these descriptors are never used or dropped in this process.
    unsafe {
        libc::dup2(leash, 0);
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        #[cfg(target_os = "linux")]
        {
            libc::prctl(libc::PR_SET_DUMPABLE, 0);
            // Under helve's name, `killall helve` would take the warden along.
            libc::prctl(libc::PR_SET_NAME, c"warden".as_ptr());
            if libc::syscall(libc::SYS_close_range, 1, u32::MAX, 0) == 0 {
                return;
            }
        }
        for descriptor in 1..libc::getdtablesize().min(1 << 16) {
            libc::close(descriptor);
        }
    }
}

/// A child that has ended, which is left to be waited for; 0 if none has; `None` if there is no such child.
fn peek(kind: libc::idtype_t, id: pid_t) -> Option<pid_t> {
    // SAFETY: all zeroes is a valid `siginfo_t`, and the call only fills it in.
    unsafe {
        let (mut info, flags) =
            (zeroed::<libc::siginfo_t>(), libc::WEXITED | libc::WNOHANG | libc::WNOWAIT);
        (libc::waitid(kind, id as libc::id_t, &raw mut info, flags) == 0).then(|| info.si_pid())
    }
}

/// Passes signals on and buries orphans, until the program ends or the leash closes.
fn watch(program: pid_t, mut blocked: libc::sigset_t) {
    extern "C" fn wake(_: c_int) {}

    // SAFETY: these are system calls with pointers to live locals, and the handler does nothing.
    unsafe {
        libc::signal(libc::SIGCHLD, wake as extern "C" fn(c_int) as libc::sighandler_t);
        libc::sigdelset(&raw mut blocked, libc::SIGCHLD);
        loop {
            match peek(libc::P_ALL, 0) {
                Some(0) => {}
                Some(orphan) if orphan != program => {
                    libc::waitpid(orphan, null_mut(), 0);
                    continue;
                }
                _ => return,
            }
            let (mut readable, mut number) = (zeroed::<libc::fd_set>(), 0_u8);
            libc::FD_SET(0, &raw mut readable);
            if libc::pselect(
                1,
                &raw mut readable,
                null_mut(),
                null_mut(),
                null(),
                &raw const blocked,
            ) > 0
            {
                if libc::read(0, (&raw mut number).cast(), 1) != 1 {
                    return;
                }
                libc::kill(program, number.into());
            }
        }
    }
}

/// Kills this process's children, as far as one read lists them, and says whether it could.
fn kill_children() -> bool {
    let mut list = [0_u8; 4096];
    // SAFETY: the path is a C string, and the read stays within `list`.
    let length = unsafe {
        let file = libc::open(c"/proc/thread-self/children".as_ptr(), libc::O_RDONLY);
        let length = libc::read(file, list.as_mut_ptr().cast(), list.len());
        libc::close(file);
        length
    };
    let ids = list
        .split_inclusive(|byte| *byte == b' ')
        .filter_map(|id| str::from_utf8(id.strip_suffix(b" ")?).ok()?.parse().ok());
    // A `/proc` of another namespace would give other ids.
    for child in ids.filter(|id| peek(libc::P_PID, *id).is_some()) {
        // SAFETY: it takes no pointer.
        unsafe { libc::kill(child, libc::SIGKILL) };
    }
    length >= 0
}

/// Kills one generation after another until none is left, and gives the program's status.
fn sweep(program: pid_t) -> c_int {
    let (mut own, mut rounds) = (None, 0);
    // SAFETY: these are system calls with pointers to live locals.
    unsafe {
        libc::kill(-program, libc::SIGKILL);
        libc::kill(program, libc::SIGKILL);
        while rounds < PATIENCE_MS {
            let mut status = 0;
            match libc::waitpid(-1, &raw mut status, libc::WNOHANG) {
                -1 => break,
                0 if !kill_children() && own.is_some() => break,
                0 => {
                    rounds += 1;
                    libc::poll(null_mut(), 0, 1);
                }
                child if child == program => own = Some(status),
                _ => {}
            }
        }
    }
    own.unwrap_or(libc::SIGKILL)
}

/// Ends as the program did.
fn exit_as(status: c_int) -> ! {
    // SAFETY: these are system calls on this process, with a pointer to a live local.
    unsafe {
        if libc::WIFSIGNALED(status) {
            let (number, mut only) = (libc::WTERMSIG(status), zeroed());
            libc::signal(number, libc::SIG_DFL);
            libc::sigaddset(&raw mut only, number);
            libc::sigprocmask(libc::SIG_UNBLOCK, &raw const only, null_mut());
            libc::kill(libc::getpid(), number);
        }
        libc::_exit(libc::WEXITSTATUS(status))
    }
}
