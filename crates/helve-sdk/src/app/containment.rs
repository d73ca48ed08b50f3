//! Running an application's code so that it can only fail its own call.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::task::Poll;

use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

/// That of a main thread, which is what a handler was likely first run on.
const STACK_BYTES: usize = 8 << 20;

thread_local! {
    /// Set while contained code runs. It takes the account of a panic.
    static ACCOUNT: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// The usual hook would print a panic's message, which may hold a token, before it could be
/// masked. This one leaves every other panic to the hook that was there.
fn install_hook() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            let keep = |kept: &RefCell<Option<String>>| {
                kept.borrow_mut().as_mut().map(|account| *account = info.to_string())
            };
            if ACCOUNT.try_with(keep).ok().flatten().is_none() {
                earlier(info);
            }
        }));
    });
}

/// What `work` gives, or an account of its panic.
pub(crate) fn quietly<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    // A panic that aborts can be reported by nothing else.
    if cfg!(panic = "unwind") {
        install_hook();
    }
    let outer = ACCOUNT.replace(Some("panicked".to_owned()));
    // Nothing of the library's is left half changed, and what is the application's has its locks.
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    let account = ACCOUNT.replace(outer);
    result.map_err(|_| account.unwrap_or_default())
}

/// As [`quietly`], for a future.
pub(crate) async fn caught<T>(work: impl Future<Output = T>) -> Result<T, String> {
    let mut work = std::pin::pin!(work);
    std::future::poll_fn(|task| match quietly(|| work.as_mut().poll(task)) {
        Ok(poll) => poll.map(Ok),
        Err(account) => Poll::Ready(Err(account)),
    })
    .await
}

/// Runs `work` on a thread of its own, so that even code that never yields cannot hold up a
/// deadline, another call or the exit. Dropping this future sets `over`, upon which `work` is dropped, and `held` after it.
pub(super) async fn apart<T: Send + 'static>(
    work: impl Future<Output = T> + Send + 'static,
    over: CancellationToken,
    held: impl Send + 'static,
) -> Result<T, String> {
    let _ends_with_this = over.clone().drop_guard();
    let (runtime, (done, outcome)) = (Handle::current(), oneshot::channel());
    let thread = std::thread::Builder::new().name("capability".to_owned()).stack_size(STACK_BYTES);
    let started = thread.spawn(move || {
        let result = quietly(|| runtime.block_on(over.run_until_cancelled(work)));
        drop(held);
        // Nobody waits for a call that is over.
        let _ = result.transpose().map(|result| done.send(result));
    });
    started.map_err(|error| format!("no thread could be started: {error}"))?;
    outcome.await.unwrap_or_else(|_| Err("it was cancelled".to_owned()))
}
