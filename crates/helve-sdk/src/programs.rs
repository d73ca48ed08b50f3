//! Command-line programs, for an agent to find and run.
//!
//! ```
//! use helve_sdk::programs::{CliAdapter, CliRegistry, ShellCliAdapter};
//! use helve_sdk::{Capability, Risk};
//!
//! # #[tokio::main]
//! # async fn main() -> helve_sdk::Result<()> {
//! let git = ShellCliAdapter::new("git", "Version control").env("GIT_PAGER", "cat");
//! assert!(git.execute(&["--version".to_owned()]).await?.stdout.starts_with("git version"));
//!
//! let mut programs = CliRegistry::new();
//! programs.register(git.clone());
//! assert!(programs.describe().await[0].available);
//!
//! let capability = Capability::program("dev:git@1", git, Risk::Write, ["dev:git"]);
//! # Ok(())
//! # }
//! ```

mod shell;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

/// For implementing [`CliAdapter`].
pub use async_trait::async_trait;
use futures_util::future::join_all;
use helve_core::Code;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::shell::ShellCliAdapter;
use crate::app::containment;
use crate::{Capability, Failure, Fault, Reason, Result, Risk};

/// How long a check of availability may take.
const CHECK_TIME: Duration = Duration::from_secs(10);

/// Lets an adapter's own time limit come first, since its error names the program.
const MARGIN: Duration = Duration::from_secs(1);

/// One program. Implement this for one that needs its own login, or whose output needs work.
///
/// ```
/// use helve_sdk::programs::{CliAdapter, CliResult, async_trait};
///
/// struct Echo;
///
/// #[async_trait]
/// impl CliAdapter for Echo {
///     fn name(&self) -> &str {
///         "echo"
///     }
///     fn description(&self) -> &str {
///         "Print the arguments"
///     }
///     async fn is_available(&self) -> bool {
///         true
///     }
///     async fn execute(&self, args: &[String]) -> helve_sdk::Result<CliResult> {
///         Ok(CliResult::new(args.join(" "), "", 0))
///     }
/// }
/// ```
#[async_trait]
pub trait CliAdapter: Send + Sync + 'static {
    /// What it is called.
    fn name(&self) -> &str;

    /// What an agent is told of it.
    fn description(&self) -> &str;

    /// Whether it could be run now.
    async fn is_available(&self) -> bool;

    /// Runs it. A status other than 0 is a result; an error means that there is no status.
    async fn execute(&self, args: &[String]) -> Result<CliResult>;

    /// The time after which it gives up, if it does. A capability made of it is given as long.
    fn time_limit(&self) -> Option<Duration> {
        None
    }
}

/// The arguments of a program.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CliInput {
    /// Each is passed as it is: no shell reads them.
    #[serde(default)]
    pub args: Vec<String>,
}

/// What a program left.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CliResult {
    /// Its standard output, if that is UTF-8.
    pub stdout: String,
    /// Its standard output in base64, if that is not UTF-8.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stdout_base64: Option<String>,
    /// Its standard error.
    pub stderr: String,
    /// Its exit status: 128 and the number, for a signal.
    pub exit_code: i32,
}

impl CliResult {
    /// A result that is all text.
    pub fn new(stdout: impl Into<String>, stderr: impl Into<String>, exit_code: i32) -> Self {
        Self { stdout: stdout.into(), stdout_base64: None, stderr: stderr.into(), exit_code }
    }
}

/// A program, as [`CliRegistry::describe`] lists it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct CliDescription {
    /// What it is called.
    pub name: String,
    /// What it is for.
    pub description: String,
    /// Whether it could be run just now.
    pub available: bool,
}

/// Programs by name, in the order that they were first registered.
#[derive(Clone, Default)]
pub struct CliRegistry(Vec<Arc<dyn CliAdapter>>);

impl fmt::Debug for CliRegistry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.iter().map(|adapter| adapter.name())).finish()
    }
}

impl CliRegistry {
    /// An empty one.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a program, in the place of any of its name.
    pub fn register(&mut self, adapter: impl CliAdapter) {
        match self.0.iter_mut().find(|known| known.name() == adapter.name()) {
            Some(known) => *known = Arc::new(adapter),
            None => self.0.push(Arc::new(adapter)),
        }
    }

    /// Takes a program out.
    pub fn unregister(&mut self, name: &str) -> Option<Arc<dyn CliAdapter>> {
        self.0.iter().position(|known| known.name() == name).map(|at| self.0.remove(at))
    }

    /// The program called `name`.
    pub fn get(&self, name: &str) -> Option<Arc<dyn CliAdapter>> {
        self.0.iter().find(|known| known.name() == name).cloned()
    }

    /// Every program.
    pub fn list(&self) -> &[Arc<dyn CliAdapter>] {
        &self.0
    }

    /// Those that could be run now.
    pub async fn list_available(&self) -> Vec<Arc<dyn CliAdapter>> {
        let checked = self.0.iter().zip(self.describe().await);
        checked.filter(|(_, it)| it.available).map(|(adapter, _)| Arc::clone(adapter)).collect()
    }

    /// Every program, checked anew and all at once. A check that panics, or takes 10 seconds, has failed.
    pub async fn describe(&self) -> Vec<CliDescription> {
        join_all(self.0.iter().map(|adapter| async {
            let check =
                tokio::time::timeout(CHECK_TIME, containment::caught(adapter.is_available()));
            CliDescription {
                name: adapter.name().to_owned(),
                description: adapter.description().to_owned(),
                available: matches!(check.await, Ok(Ok(true))),
            }
        }))
        .await
    }
}

fn fault(error: crate::Error) -> Fault {
    Fault(match error.code {
        Code::InvalidInput => Failure::invalid(format!("`args`: {error}")),
        Code::NetworkError | Code::OutcomeAmbiguous => {
            Failure::untold(Reason::DeadlineExceeded, &error.message)
        }
        Code::ResponseTooLarge => Failure::told(Reason::HandlerFailed, &error.message),
        _ => Failure::untold(Reason::HandlerFailed, &error.message),
    })
}

impl Capability<CliInput, CliResult> {
    /// A program as a capability, whose input is `{"args": [...]}`. Its caller chooses the
    /// arguments, so it is never public.
    pub fn program<'a>(
        identity: &str,
        adapter: impl CliAdapter,
        risk: Risk,
        scopes: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let mut capability = Self::protected(identity, adapter.description(), risk, scopes);
        capability.terms.deadline = adapter.time_limit().map(|limit| limit.saturating_add(MARGIN));
        let adapter = Arc::new(adapter);
        capability.handler(move |CliInput { args }, _| {
            let adapter = Arc::clone(&adapter);
            async move {
                if !adapter.is_available().await {
                    let why = format!("the program `{}` is not available", adapter.name());
                    return Err(Fault::unavailable(why));
                }
                adapter.execute(&args).await.map_err(fault)
            }
        })
    }
}
