//! Ctrl-C and its kin, turned into something that a call can wait for.

/// Catches requests to stop while it lives, so that child processes and
/// half-written files can be cleaned up first.
#[derive(Debug)]
pub struct Interrupts {
    #[cfg(unix)]
    signals: Vec<(i32, tokio::signal::unix::Signal)>,
}

#[cfg(unix)]
#[expect(unsafe_code, reason = "the standard library has no access to signal dispositions")]
pub(crate) mod unix {
    use std::task::Poll;

    use tokio::signal::unix::{SignalKind, signal};

    use super::Interrupts;

    /// Whether the parent asked for the signal to be ignored, as `nohup` does.
    fn is_ignored(number: i32) -> bool {
        // SAFETY: a null new action only queries, and `current` is a valid out-pointer
        // to a C struct for which all zeroes is a valid value.
        unsafe {
            let mut current: libc::sigaction = std::mem::zeroed();
            libc::sigaction(number, std::ptr::null(), &raw mut current) == 0
                && current.sa_sigaction == libc::SIG_IGN
        }
    }

    /// Undoes a parent's ignoring of SIGCHLD, under which no child could be waited for.
    pub(crate) fn heed_children() {
        if is_ignored(libc::SIGCHLD) {
            // SAFETY: restoring the default disposition involves no handler code.
            unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
        }
    }

    impl Interrupts {
        /// Starts catching. Call it inside a runtime, once per process.
        pub fn catch() -> Self {
            Self::of(&[libc::SIGINT, libc::SIGTERM, libc::SIGHUP])
        }

        /// The same with SIGQUIT, for a program that has a terminal to restore.
        pub fn catch_with_quit() -> Self {
            Self::of(&[libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT])
        }

        fn of(wanted: &[i32]) -> Self {
            let wanted = wanted.iter().copied();
            let listen = |number| Some((number, signal(SignalKind::from_raw(number)).ok()?));
            Self { signals: wanted.filter(|&n| !is_ignored(n)).filter_map(listen).collect() }
        }

        /// Waits for a request to stop.
        pub async fn next(&mut self) {
            std::future::poll_fn(|task| {
                let came = self.signals.iter_mut().any(|(_, s)| s.poll_recv(task).is_ready());
                if came { Poll::Ready(()) } else { Poll::Pending }
            })
            .await;
        }
    }

    impl Drop for Interrupts {
        /// Tokio never gives a signal back, which would leave Ctrl-C dead while
        /// output waits for a slow reader.
        fn drop(&mut self) {
            for (number, _) in &self.signals {
                // SAFETY: restoring the default disposition involves no handler code.
                unsafe { libc::signal(*number, libc::SIG_DFL) };
            }
        }
    }
}

#[cfg(not(unix))]
impl Interrupts {
    /// Starts catching. Call it inside a runtime, once per process.
    pub fn catch() -> Self {
        Self {}
    }

    /// The same, since there is no SIGQUIT here.
    pub fn catch_with_quit() -> Self {
        Self::catch()
    }

    /// Waits for a request to stop.
    pub async fn next(&mut self) {
        if tokio::signal::ctrl_c().await.is_err() {
            std::future::pending::<()>().await;
        }
    }
}
