//! The ways in which a browser fails. Each has its own code and its own next step.

use std::time::Duration;

use helve_core::{Code, Error};

/// How long a page may take to answer before it counts as hung.
pub(crate) const ANSWER_TIME: Duration = Duration::from_secs(10);

pub(crate) fn browser_gone() -> Error {
    Error::new(Code::SessionUnavailable, "the browser has died, or its connection has broken")
        .suggest("Start the session again.")
}

pub(crate) fn cut_off(cause: &Error) -> Error {
    let message = format!("the connection to the browser has ended: {}", cause.message);
    Error::new(Code::SessionUnavailable, message)
        .suggest("Start the session again, and ask for less.")
}

pub(crate) fn tab_gone() -> Error {
    Error::new(Code::UpstreamError, "the tab was closed").suggest("List the others with `tabs`.")
}

pub(crate) fn tab_crashed() -> Error {
    Error::new(Code::UpstreamError, "the tab has crashed")
        .suggest("Load a page into it with `open`.")
}

pub(crate) fn hung(waited: Duration) -> Error {
    let message = format!("the page is hung: it has not answered for {waited:.0?}");
    Error::new(Code::Unresponsive, message)
        .suggest("Wait for it, load a page over it with `open`, or close it with `tab close`.")
}

/// The page changed under a command. Looking again is safe.
pub(crate) fn changed(message: String) -> Error {
    let mut error = Error::new(Code::ApiError, message);
    error.retryable = true;
    error
}

/// The browser turned a command down, most often because what it named had just gone.
pub(crate) fn refused(method: &str, why: &str) -> Error {
    changed(format!("the browser refused {method}: {why}"))
}

/// Marks a failure that came after input had been sent.
pub(crate) fn after_input(mut error: Error) -> Error {
    error.outcome_ambiguous = true;
    error.retryable = false;
    error
}
