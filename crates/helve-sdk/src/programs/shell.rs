//! Any program, run by the code behind `helve add cli`.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use async_trait::async_trait;
use helve_core::{Effect, Error, Object};
use helve_exec::{Call, Embedded, Operation};
use helve_net::Live;
use helve_program::{ARGS, Setting, Wrapped};

use super::{CliAdapter, CliResult};
use crate::Result;

/// A program on `PATH`, or at a path. No shell is involved, whatever the name suggests.
///
/// Its standard input is closed. All that it starts ends with it, at its time limit, or when the
/// future is dropped. More than 10 MiB of standard output is an error, and of a long standard
/// error the last 64 KiB or more are kept. The values of variables that are named like
/// credentials are masked in both.
#[derive(Clone)]
#[must_use]
pub struct ShellCliAdapter {
    name: String,
    program: Wrapped,
}

/// It shows no variable's value.
impl fmt::Debug for ShellCliAdapter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ShellCliAdapter").field("name", &self.name).finish_non_exhaustive()
    }
}

impl ShellCliAdapter {
    /// One that is named after `command`, runs in the current folder, and has 30 seconds.
    pub fn new(command: &str, description: &str) -> Self {
        let program = Wrapped {
            command: command.to_owned(),
            description: description.to_owned(),
            effect: Some(Effect::UnknownWrite),
            ..Wrapped::default()
        };
        Self { name: command.to_owned(), program }
    }

    /// Gives it another name.
    pub fn named(mut self, name: &str) -> Self {
        name.clone_into(&mut self.name);
        self
    }

    /// Adds arguments that come before those of each call.
    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.program.args.extend(args.into_iter().map(Into::into));
        self
    }

    /// Sets a variable, on top of those that it inherits.
    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.program.env.0.push((name.to_owned(), Setting::literal(value)));
        self
    }

    /// Sets the folder that it runs in.
    pub fn cwd(mut self, dir: impl Into<PathBuf>) -> Self {
        self.program.cwd = Some(dir.into());
        self
    }

    /// Sets its time limit.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.program.timeout_ms = Some(u64::try_from(limit.as_millis()).unwrap_or(u64::MAX));
        self
    }
}

#[async_trait]
impl CliAdapter for ShellCliAdapter {
    fn name(&self) -> &str {
        &self.name
    }

    fn description(&self) -> &str {
        &self.program.description
    }

    /// Whether its file is there and can be executed. Nothing is run, since programs agree on
    /// no flag that is safe to try.
    async fn is_available(&self) -> bool {
        Embedded::new(Live::new).is_ok_and(|executor| self.program.is_installed(executor.host()))
    }

    async fn execute(&self, args: &[String]) -> Result<CliResult> {
        let operation = Operation::new(self.program.contract("program"), self.program.clone());
        let call = Call::new(operation, Object::from_iter([(ARGS.to_owned(), args.into())]));
        let data = Embedded::new(Live::new)?.call(call).await.result?;
        serde_json::from_value(data).map_err(|error| Error::internal(error.to_string()))
    }

    fn time_limit(&self) -> Option<Duration> {
        Some(Duration::from_millis(self.program.timeout_ms.unwrap_or(Wrapped::DEFAULT_TIMEOUT_MS)))
    }
}
