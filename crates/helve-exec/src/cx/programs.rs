//! Local programs.

use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::Duration;

use helve_core::{Access, Code, Error, Result};
use helve_sys::process::{Child, Sink};

use super::Cx;
use super::gate::Act;
use crate::host::absolute;
use crate::policy::Target;
use crate::readiness::install_hint;
use crate::{Output, Program};

impl Cx {
    /// Runs a program to its end, or for `timeout`, in the working folder.
    /// A non-zero exit is not an error here.
    pub async fn spawn(&self, program: Program, timeout: Duration) -> Result<Output> {
        let name = program.name.display().to_string();
        let child = self.start(program).await?;
        let write = self.begin_opaque_act();
        let output = tokio::time::timeout(timeout, child.finish()).await.map_err(|_| {
            Error::new(
                Code::NetworkError,
                format!("`{name}` timed out at its time limit of {timeout:?}"),
            )
        })??;
        write.settle(output.status.success());
        Ok(output)
    }

    /// As [`Cx::spawn`], with no time limit of its own. Its output goes to `sink`, unmasked.
    pub async fn spawn_streaming(&self, program: Program, sink: &Sink<'_>) -> Result<ExitStatus> {
        let child = self.start(program).await?;
        let write = self.begin_opaque_act();
        child.stream(sink).await.inspect(|status| write.settle(status.success()))
    }

    async fn start(&self, mut program: Program) -> Result<Child> {
        let (file, withheld) = self.equip(&program)?;
        self.gate(Act::Run(&program, &file)).await?;
        self.begin(format!("the program `{}`", program.name.display()));
        program.confinement.clone_from(&self.grant.caller.confinement);
        let start = if self.grant.lends_stdin { Program::start_inheriting } else { Program::start };
        start(program, &file, &self.grant.working_dir, &withheld)
    }

    /// Finds a program's file and the variables that it must not inherit, and checks its arguments.
    pub(super) fn equip(&self, program: &Program) -> Result<(PathBuf, Vec<&str>)> {
        let env = &self.grant.host.env;
        let withheld = self.withheld();
        let inherited = env.iter().filter(|(name, _)| !withheld.contains(name));
        inherited.for_each(|(name, value)| self.expose_if_secret(name, value));
        let file = program.locate(env.get("PATH"), &self.grant.working_dir).map_err(|error| {
            error.suggest(install_hint(self.contract(), &program.name.to_string_lossy()))
        })?;
        let values = program.args.iter().map(|arg| match arg.split_once('=') {
            Some((option, value)) if option.starts_with('-') => value,
            _ => arg,
        });
        self.check_paths(values, program.dir.as_deref(), Access::Read)?;
        Ok((file, withheld))
    }

    /// What a program does with its arguments cannot be known, but one that plainly
    /// names a protected or denied path is refused.
    pub(super) fn check_paths<'a>(
        &self,
        values: impl Iterator<Item = &'a str>,
        dir: Option<&Path>,
        access: Access,
    ) -> Result<()> {
        let dir = dir.unwrap_or(&self.grant.working_dir);
        let plausible =
            values.filter(|value| !value.is_empty() && value.len() < 4096 && !value.contains('\n'));
        let mut paths = plausible
            .map(|value| (value, absolute(value, &self.grant.host.env, dir)))
            .filter(|(value, path)| value.contains('/') || path.exists());
        paths.try_for_each(|(_, path)| {
            self.refuse_protected(&path, access)?;
            self.check_target(&Target::file(&path, Access::None).incidental())
        })
    }

    /// Runs this same program with `args` and `input`, for work that can crash or
    /// run away on a hostile file. It ends with the call at the latest.
    pub async fn isolate(&self, args: Vec<String>, input: Vec<u8>) -> Result<Output> {
        let own = helve_sys::background::own_program()?;
        let stdout_limit = self.max_body_bytes();
        let worker = Program {
            name: "helve".into(),
            args,
            stdin: input,
            stdout_limit,
            ..Program::default()
        };
        worker.start(&own, &self.grant.working_dir, &[])?.finish().await
    }
}
