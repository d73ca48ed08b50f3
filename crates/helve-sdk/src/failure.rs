//! How a call fails. What a caller may be told is kept apart from what only the application may.

use std::fmt;

use crate::Identity;

helve_core::words! {
    /// Why a call failed. Scripts branch on these spellings.
    #[non_exhaustive]
    pub enum Reason {
        /// A bad flag, bad JSON, or input that is off its schema or that the handler turned down.
        InvalidInput = "invalid-input",
        /// The authorization port said no.
        Unauthorized = "unauthorized",
        /// The authorization port failed.
        AuthorizationError = "authorization-error",
        /// The capability is unknown, hidden, or not offered in this way.
        CapabilityUnavailable = "capability-unavailable",
        /// It has no binding to run, or the remote host cannot run it just now.
        BindingUnavailable = "binding-unavailable",
        /// It has several, and none was chosen.
        BindingAmbiguous = "binding-ambiguous",
        /// It ran out of time, or was cancelled.
        DeadlineExceeded = "deadline-exceeded",
        /// The handler returned an error, or panicked.
        HandlerFailed = "handler-failed",
        /// The result is off its schema, or over the size limit.
        InvalidOutput = "invalid-output",
        /// The result cannot be written as JSON.
        ResultSerializationFailed = "result-serialization-failed",
        /// The command line names no capability.
        CapabilityIdentityRequired = "capability-identity-required",
        /// What it names is neither a command nor an identity.
        InvalidCapabilityIdentity = "invalid-capability-identity",
        /// It has no `--mode`.
        ExecutionModeRequired = "execution-mode-required",
        /// It has `--mode remote` and no `--profile`.
        CredentialProfileRequired = "credential-profile-required",
        /// The profile is unknown, or its token is blank or unfit for a header.
        CredentialProfileUnavailable = "credential-profile-unavailable",
        /// The profile's URL cannot be read.
        InvalidProfileUrl = "invalid-profile-url",
        /// It holds a user name, or is neither HTTPS nor loopback.
        InsecureProfileUrl = "insecure-profile-url",
        /// The remote host answered 400.
        InvalidJson = "invalid-json",
        /// It answered 404.
        CapabilityMissing = "capability-missing",
        /// It answered 413.
        RequestTooLarge = "request-too-large",
        /// It answered 415.
        UnsupportedContentType = "unsupported-content-type",
        /// It answered with a failure that has no reason of its own.
        RemoteExecutionFailed = "remote-execution-failed",
        /// It could not be reached, or did not answer with JSON.
        RemoteUnavailable = "remote-unavailable",
    }
}

impl Reason {
    /// The exit status of the command line: 2 for bad input, 3 for a denial, and 1 for the rest.
    pub fn exit_code(self) -> u8 {
        match self {
            Self::InvalidInput
            | Self::CapabilityIdentityRequired
            | Self::InvalidCapabilityIdentity
            | Self::ExecutionModeRequired
            | Self::CredentialProfileRequired => 2,
            Self::Unauthorized => 3,
            _ => 1,
        }
    }
}

/// A call that failed. Every token that the library knows of is masked in it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Failure {
    /// Why.
    pub reason: Reason,
    /// What was called. A token that could not be checked has none.
    pub capability: Option<Identity>,
    /// What the caller is told, such as which field is wrong.
    pub detail: Option<String>,
    /// What only the application is told: an error's text, or where a panic was.
    pub cause: Option<String>,
    /// Whether a write was begun, so that the change may have happened all the same.
    pub may_have_happened: bool,
    /// Whether it got past the authorization port.
    pub(crate) was_allowed: bool,
}

impl Failure {
    pub(crate) const MAY_HAVE_HAPPENED: &str =
        "The change may have happened: check before you repeat it.";

    pub(crate) fn new(reason: Reason) -> Self {
        Self {
            reason,
            capability: None,
            detail: None,
            cause: None,
            may_have_happened: false,
            was_allowed: false,
        }
    }

    pub(crate) fn told(reason: Reason, detail: impl Into<String>) -> Self {
        Self { detail: Some(detail.into()), ..Self::new(reason) }
    }

    pub(crate) fn untold(reason: Reason, cause: impl Into<String>) -> Self {
        Self { cause: Some(cause.into()), ..Self::new(reason) }
    }

    pub(crate) fn invalid(detail: impl Into<String>) -> Self {
        Self::told(Reason::InvalidInput, detail)
    }

    /// The one answer for a name that is unknown, and for one that is hidden.
    pub(crate) fn unavailable() -> Self {
        Self::told(Reason::CapabilityUnavailable, UNAVAILABLE)
    }
}

pub(crate) const UNAVAILABLE: &str = "Capability is unavailable or not visible.";

/// The reason and the detail, and never the cause.
impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.reason)?;
        self.detail.iter().try_for_each(|detail| write!(f, ": {detail}"))
    }
}

impl std::error::Error for Failure {}

/// The error of a handler or a callback. `?` makes one of any error, whose text then reaches
/// [`App::on_failure`](crate::App::on_failure) and no caller.
///
/// ```
/// use helve_sdk::{Context, Fault};
///
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Span {
///     from: u32,
///     to: u32,
/// }
///
/// async fn length(span: Span, _: Context) -> Result<u8, Fault> {
///     let length = span.to.checked_sub(span.from);
///     let length = length.ok_or_else(|| Fault::invalid_input("to", "must not be less than `from`"))?;
///     Ok(u8::try_from(length)?)
/// }
/// ```
#[derive(Debug)]
pub struct Fault(pub(crate) Failure);

impl Fault {
    /// The input is wrong in a way that its schema cannot say, and nothing was changed.
    pub fn invalid_input(field: &str, complaint: impl fmt::Display) -> Self {
        Self(Failure::invalid(format!("`{field}` {complaint}")))
    }

    /// A failure whose `message` the caller is told.
    pub fn public(message: impl Into<String>) -> Self {
        Self(Failure::told(Reason::HandlerFailed, message))
    }

    /// The caller may not do this after all, and nothing was changed. It is reported as a no from
    /// the authorization port is.
    pub fn denied() -> Self {
        Self(Failure::new(Reason::Unauthorized))
    }

    /// It cannot be done just now, and nothing was changed. The caller is told `message`.
    pub fn unavailable(message: impl Into<String>) -> Self {
        Self(Failure::told(Reason::BindingUnavailable, message))
    }

    /// Its text, for a callback, none of whose errors a caller is told.
    pub(crate) fn into_cause(self) -> String {
        self.0.cause.or(self.0.detail).unwrap_or_default()
    }
}

/// The reason, and the text whether or not a caller may be told it.
impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0)?;
        self.0.cause.iter().try_for_each(|cause| write!(f, ": {cause}"))
    }
}

impl<E: Into<Box<dyn std::error::Error + Send + Sync>>> From<E> for Fault {
    fn from(error: E) -> Self {
        let error = error.into();
        let chain = std::iter::successors(Some(&*error as &dyn std::error::Error), |e| e.source());
        let texts: Vec<_> = chain.map(ToString::to_string).collect();
        Self(Failure::untold(Reason::HandlerFailed, texts.join(": ")))
    }
}
