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
use std::ops::Range;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::ptr::{null, null_mut};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use libc::{c_int, pid_t};

use crate::confinement::Confinement;

/// How many milliseconds a process gets to die. One that is stuck in the kernel, or that belongs
/// to another user, is then abandoned.
const PATIENCE_MS: u32 = 5000;

/// What is sent down the leash to have the program's whole group asked to end. Any other byte is
/// a signal for the program alone.
const WIND_DOWN: u8 = 0;

const NAME: &std::ffi::CStr = c"warden";

/// Where the command line and the environment are that Linux shows of this process.
static SHOWN: LazyLock<Range<usize>> = LazyLock::new(|| {
    let stat = std::fs::read("/proc/self/stat").unwrap_or_default();
    // The third field follows the name, and the four that are wanted start with the 48th.
    let stat = String::from_utf8_lossy(&stat);
    let fields = stat.rsplit(") ").next().unwrap_or_default().split(' ').skip(48 - 3).take(4);
    match *fields.filter_map(|field| field.parse().ok()).collect::<Vec<_>>() {
        [start, arguments_end, variables_start, end] if arguments_end == variables_start => {
            start..end
        }
        _ => 0..0,
    }
});

/// This process's hold on a warden.
#[derive(Clone, Debug)]
pub(crate) struct Leash(Arc<UnixStream>);

impl Leash {
    /// Has `command` start under a warden, and within `confinement`.
    pub(super) fn attach(
        command: &mut tokio::process::Command,
        confinement: Arc<Confinement>,
    ) -> io::Result<Self> {
        let (own, other) = UnixStream::pair()?;
        let (own, shown) = (Arc::new(own), SHOWN.clone());
        confinement.hold(Arc::downgrade(&own));
        // SAFETY: between fork and exec, `split` and `enter` make only system calls.
        unsafe {
            command.pre_exec(move || {
                split(other.as_raw_fd(), shown.clone()).and_then(|()| confinement.enter())
            });
        }
        Ok(Self(own))
    }

    /// Has the program's group sent SIGTERM. What it has started then gets to end by itself, until the leash closes.
    pub(crate) fn wind_down(mut leash: &UnixStream) {
        let _ = leash.write_all(&[WIND_DOWN]);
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
fn split(leash: RawFd, shown: Range<usize>) -> io::Result<()> {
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
                withdraw(leash, shown);
                if watch(program, all) {
                    linger(program);
                }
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
fn withdraw(leash: RawFd, shown: Range<usize>) {
    // SAFETY: the values that own these descriptors are never used or dropped in this process, and
    // `shown` is a part of its own stack that it never reads.
    unsafe {
        // With helve's name or command line, it would be killed along with helve by `pkill`.
        if shown.len() > NAME.count_bytes() {
            let start = std::ptr::with_exposed_provenance_mut::<libc::c_char>(shown.start);
            start.write_bytes(0, shown.len());
            start.copy_from(NAME.as_ptr(), NAME.count_bytes());
        }
        libc::dup2(leash, 0);
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        #[cfg(target_os = "linux")]
        {
            libc::prctl(libc::PR_SET_DUMPABLE, 0);
            libc::prctl(libc::PR_SET_NAME, NAME.as_ptr());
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

/// Passes signals on and buries orphans, until the program ends or the leash closes. Says whether
/// it was asked to wind down.
fn watch(program: pid_t, mut blocked: libc::sigset_t) -> bool {
    extern "C" fn wake(_: c_int) {}

    let mut is_winding_down = false;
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
                _ => return is_winding_down,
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
                    return false;
                }
                is_winding_down |= number == WIND_DOWN;
                match number {
                    WIND_DOWN => libc::kill(-program, libc::SIGTERM),
                    _ => libc::kill(program, number.into()),
                };
            }
        }
    }
}

/// Asks the orphans outside the program's group to end too, and waits until no child is alive or the leash stirs.
fn linger(program: pid_t) {
    // SAFETY: it takes no pointer.
    signal_children(
        |child| if unsafe { libc::getpgid(child) } == program { 0 } else { libc::SIGTERM },
    );
    let mut leash = libc::pollfd { fd: 0, events: libc::POLLIN, revents: 0 };
    // SAFETY: the pointer is to a live local.
    let mut is_quiet = || unsafe { libc::poll(&raw mut leash, 1, 10) } == 0;
    while signal_children(|_| 0).is_some_and(|count| count > 0) && is_quiet() {}
}

/// Signals the children that are alive, as far as one read lists them, and counts them. `None` if
/// they cannot be listed.
fn signal_children(number: impl Fn(pid_t) -> c_int) -> Option<usize> {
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
    let alive = ids.filter(|id| peek(libc::P_PID, *id) == Some(0));
    // SAFETY: it takes no pointer.
    (length >= 0)
        .then(|| alive.filter(|child| unsafe { libc::kill(*child, number(*child)) } == 0).count())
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
                0 if signal_children(|_| libc::SIGKILL).is_none() && own.is_some() => break,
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
