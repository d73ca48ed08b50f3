//! The one error type. Its code is decided where the failure is seen; callers
//! only add the step, the file and a hint, and nobody parses a message.

use std::fmt;
use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize};

/// A result whose failure can go into an envelope as it is.
pub type Result<T, E = Error> = std::result::Result<T, E>;

crate::words! {
    /// Why a call failed. Scripts branch on these spellings.
    #[non_exhaustive]
    pub enum Code {
        /// A bad argument, flag or name.
        InvalidInput = "invalid_input",
        /// A search or projection left nothing.
        EmptyResult = "empty_result",
        /// HTTP 404, or a missing file.
        NotFound = "not_found",
        /// HTTP 401 or 403, or no stored login.
        AuthRequired = "auth_required",
        /// A bot check stood in for the page.
        ChallengeRequired = "challenge_required",
        /// The policy refused.
        PermissionDenied = "permission_denied",
        /// HTTP 402.
        QuotaExhausted = "quota_exhausted",
        /// HTTP 429.
        RateLimited = "rate_limited",
        /// A 4xx reply with no code of its own.
        ApiError = "api_error",
        /// The service or program failed.
        UpstreamError = "upstream_error",
        /// No connection, or no answer in time.
        NetworkError = "network_error",
        /// A write may or may not have happened.
        OutcomeAmbiguous = "operation_outcome_ambiguous",
        /// The operation needs a back end that is not there.
        ServiceUnavailable = "service_unavailable",
        /// A browser's session has ended, or could not be had.
        SessionUnavailable = "session_unavailable",
        /// Another run holds an agent's session.
        SessionBusy = "session_busy",
        /// A page does not answer.
        Unresponsive = "unresponsive",
        /// A broken adapter or setting, or a missing program.
        ConfigError = "config_error",
        /// An adapter names a step that does not exist.
        UnknownAction = "unknown_action",
        /// The adapter is switched off.
        Quarantined = "quarantined",
        /// The response no longer has the expected shape.
        SelectorMiss = "selector_miss",
        /// The result failed one of the adapter's `expect` conditions.
        ExpectationFailed = "expectation_failed",
        /// An element cannot take the input: it is covered, disabled, hidden or read-only.
        NotActionable = "not_actionable",
        /// An adapter's expression threw.
        ExpressionError = "expression_error",
        /// A body or a program's output passed its size limit.
        ResponseTooLarge = "response_too_large",
        /// Some other stated limit was passed.
        LimitExceeded = "limit_exceeded",
        /// A step that needs text was given something else.
        UnsupportedContentType = "unsupported_content_type",
        /// `extract` cannot read this kind of document.
        UnsupportedRepresentation = "unsupported_representation",
        /// The page is empty until its scripts run.
        DynamicContentRequired = "dynamic_content_required",
        /// The document is damaged or holds no text.
        InvalidContent = "invalid_content",
        /// A replayed call made a request that the recording lacks.
        ReplayMiss = "replay_miss",
        /// A local file could not be read or written.
        IoError = "io_error",
        /// The diagnostic log cannot be read.
        LocalLogUnavailable = "local_log_unavailable",
        /// The caller gave up.
        Cancelled = "cancelled",
        /// Anything else.
        InternalError = "internal_error",
        /// A ref was never given out, or is too old.
        RefExpired = "ref_expired",
        /// Several applications, windows or elements fit.
        TargetAmbiguous = "target_ambiguous",
        /// What was waited for did not come.
        Timeout = "timeout",
    }
}

impl Code {
    /// The process exit status, after `sysexits.h`.
    pub fn exit_code(self) -> u8 {
        match self {
            Self::InvalidInput | Self::SessionBusy => 2,
            Self::EmptyResult | Self::NotFound | Self::RefExpired | Self::TargetAmbiguous => 66,
            Self::UpstreamError | Self::ServiceUnavailable | Self::SessionUnavailable => 69,
            Self::RateLimited | Self::NetworkError | Self::Unresponsive | Self::Timeout => 75,
            Self::AuthRequired | Self::ChallengeRequired | Self::PermissionDenied => 77,
            Self::LocalLogUnavailable
            | Self::QuotaExhausted
            | Self::ConfigError
            | Self::UnknownAction
            | Self::Quarantined => 78,
            Self::Cancelled => 130,
            _ => 1,
        }
    }
}

/// A place in a text file, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    /// The line.
    pub line: u64,
    /// The column, in characters.
    pub column: u64,
}

impl Position {
    /// Where faults of the file as a whole are reported.
    pub const START: Self = Self { line: 1, column: 1 };
}

/// A failure, boxed so that `Result` stays small. It dereferences to [`ErrorDetail`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Error(Box<ErrorDetail>);

/// The `error` member of an envelope.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ErrorDetail {
    /// What kind of failure it is.
    pub code: Code,
    /// What happened.
    pub message: String,
    /// The adapter file at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub adapter_path: Option<String>,
    /// Where in that file.
    #[serde(flatten)]
    pub position: Option<Position>,
    /// The top-level step, from 0; -1 while credentials are loaded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<i64>,
    /// What to do next.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suggestion: Option<String>,
    /// Whether the same call is safe to repeat and may then succeed.
    pub retryable: bool,
    /// How long the service asked callers to wait.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_after_ms: Option<u64>,
    /// The HTTP status behind the failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub http_status: Option<u16>,
    /// Whether a write may have happened all the same.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub outcome_ambiguous: bool,
    /// The findings of a command that checks many things.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub details: Option<serde_json::Value>,
    /// Operations that may have been meant.
    pub alternatives: Vec<String>,
    /// The process exit status.
    pub exit_code: u8,
}

impl Error {
    /// An error with the exit status and retry advice usual for `code`.
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self(Box::new(ErrorDetail {
            code,
            message: message.into(),
            adapter_path: None,
            position: None,
            step: None,
            suggestion: None,
            retryable: matches!(code, Code::RateLimited | Code::NetworkError | Code::Timeout),
            retry_after_ms: None,
            http_status: None,
            outcome_ambiguous: code == Code::OutcomeAmbiguous,
            details: None,
            alternatives: Vec::new(),
            exit_code: code.exit_code(),
        }))
    }

    /// The caller's mistake.
    pub fn invalid_input(message: impl Into<String>) -> Self {
        Self::new(Code::InvalidInput, message)
    }

    /// A mistake in an adapter or a setting.
    pub fn config(message: impl Into<String>) -> Self {
        Self::new(Code::ConfigError, message)
    }

    /// A failure that no other code describes.
    pub fn internal(message: impl Into<String>) -> Self {
        Self::new(Code::InternalError, message)
    }

    /// Says what to do next.
    #[must_use]
    pub fn suggest(mut self, suggestion: impl Into<String>) -> Self {
        self.suggestion = Some(suggestion.into());
        self
    }

    /// Says where in the adapter it happened, unless a closer place is known.
    #[must_use]
    pub fn at(mut self, position: Position) -> Self {
        self.position.get_or_insert(position);
        self
    }

    /// Adds the findings of a command that checks many things.
    #[must_use]
    pub fn with_details(mut self, details: serde_json::Value) -> Self {
        self.details = Some(details);
        self
    }

    /// The message and the suggestion, for a report that has one line for each fault.
    pub fn with_suggestion(&self) -> String {
        let stop = if self.message.ends_with(['.', '?']) { "" } else { "." };
        self.suggestion
            .as_ref()
            .map_or_else(|| self.message.clone(), |next| format!("{self}{stop} {next}"))
    }

    /// The same failure under another code.
    #[must_use]
    pub fn recode(mut self, code: Code) -> Self {
        self.code = code;
        self.exit_code = code.exit_code();
        self
    }
}

impl Deref for Error {
    type Target = ErrorDetail;

    fn deref(&self) -> &ErrorDetail {
        &self.0
    }
}

impl DerefMut for Error {
    fn deref_mut(&mut self) -> &mut ErrorDetail {
        &mut self.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
