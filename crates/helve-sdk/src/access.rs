//! Who is calling, and the two questions that an application answers about them: may they run a
//! capability, and may they see it.
//!
//! An authorization port is an async function of an [`Attempt`]. It is asked about every call,
//! public reads too. Only `Ok(true)` lets one run.
//!
//! ```
//! use helve_sdk::Fault;
//! use helve_sdk::access::Attempt;
//!
//! /// Those with the scopes, and only on their own account.
//! async fn own_account(attempt: Attempt) -> Result<bool, Fault> {
//!     let (caller, definition) = (&attempt.caller, &attempt.definition);
//!     let is_own = attempt.input["account"].as_str() == caller.subject();
//!     Ok(definition.is_public() || (caller.holds(definition.scopes()) && is_own))
//! }
//! ```

use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use crate::{Definition, Fault};

/// Who is calling. It comes from the application, never from arguments or input.
#[derive(Clone, PartialEq, Eq)]
pub struct Caller {
    subject: Option<String>,
    scopes: Vec<String>,
    pub(crate) secrets: Vec<String>,
}

/// It shows no secret.
impl fmt::Debug for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Caller")
            .field("subject", &self.subject)
            .field("scopes", &self.scopes)
            .finish_non_exhaustive()
    }
}

impl Caller {
    /// Nobody in particular, who has no scope.
    pub fn anonymous() -> Self {
        Self { subject: None, scopes: Vec::new(), secrets: Vec::new() }
    }

    /// Someone whom the application has identified.
    pub fn authenticated(
        subject: impl Into<String>,
        scopes: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        Self {
            subject: Some(subject.into()),
            scopes: scopes.into_iter().map(Into::into).collect(),
            secrets: Vec::new(),
        }
    }

    /// Has `secret`, such as their token, masked in the results and failures of their calls. One
    /// of fewer than six characters could be any text, and is left.
    #[must_use]
    pub fn with_secret(mut self, secret: impl Into<String>) -> Self {
        self.secrets.push(secret.into());
        self
    }

    /// Who they are, unless they are anonymous.
    pub fn subject(&self) -> Option<&str> {
        self.subject.as_deref()
    }

    /// What they have been granted.
    pub fn scopes(&self) -> &[String] {
        &self.scopes
    }

    /// Whether they have every one of `scopes`.
    pub fn holds(&self, scopes: &[impl AsRef<str>]) -> bool {
        scopes.iter().all(|scope| self.scopes.iter().any(|own| own == scope.as_ref()))
    }
}

helve_core::words! {
    /// A way in which capabilities are offered.
    #[non_exhaustive]
    pub enum Surface {
        /// The command line.
        Cli = "cli",
        /// The routes and the OpenAPI document, which have public reads only.
        Http = "http",
        /// MCP, over HTTP or the standard streams.
        Mcp = "mcp",
    }
}

/// What an authorization port is asked about.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Attempt {
    /// The capability.
    pub definition: Arc<Definition>,
    /// Who would run it.
    pub caller: Caller,
    /// Its input, checked, with the defaults that its schema states for top-level fields.
    pub input: Value,
}

/// What a [discovery callback](crate::App::discovery) is asked about.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Inquiry {
    /// The capability.
    pub definition: Arc<Definition>,
    /// Who would see it.
    pub caller: Caller,
    /// Where.
    pub surface: Surface,
}

/// A port that allows public reads and nothing else.
pub async fn public_reads(attempt: Attempt) -> Result<bool, Fault> {
    Ok(attempt.definition.is_public())
}

/// A port that allows public reads, and any other capability to a caller with all its scopes.
pub async fn by_scopes(attempt: Attempt) -> Result<bool, Fault> {
    Ok(attempt.caller.holds(attempt.definition.scopes()))
}
