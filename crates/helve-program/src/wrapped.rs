//! A command-line program as one operation, `ext NAME`, that takes the program's own arguments.

use std::path::PathBuf;
use std::time::Duration;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use helve_core::{
    Contract, Dimension, Effect, Error, Object, OpId, Param, ParamType, Result, Surface,
};
use helve_exec::{Cx, Handler, Host, Program, arguments};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Setting, Settings};

/// The site of all such operations.
pub const SITE: &str = "ext";

/// The argument that holds a program's own.
pub const ARGS: &str = "args";

/// The kind of their contracts.
pub const KIND: &str = "cli";

const MAX_OUTPUT_BYTES: u64 = 10 << 20;

/// A program, and how it is run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Wrapped {
    /// A name on `PATH`, or a path.
    pub command: String,
    /// What it is called where it has another name.
    pub other_names: Vec<String>,
    /// Arguments that come before a call's own.
    pub args: Vec<String>,
    /// What it is for.
    pub description: String,
    /// Words to find it by.
    pub tags: Vec<String>,
    /// How to get it.
    pub install: Option<String>,
    /// Set on top of the inherited variables.
    pub env: Settings,
    /// Where it runs, if not in the call's working folder.
    pub cwd: Option<PathBuf>,
    /// Its deadline, if not the usual one.
    pub timeout_ms: Option<u64>,
    /// The most that it can change, if the user has said.
    pub effect: Option<Effect>,
}

impl Wrapped {
    /// Its deadline, unless it has its own.
    pub const DEFAULT_TIMEOUT_MS: u64 = 30_000;

    /// Every name that it may be installed under.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.command).chain(&self.other_names)
    }

    /// Whether it is found, on its own `PATH` if it has one. Nothing is run.
    pub fn is_installed(&self, host: &Host) -> bool {
        let filled = |(name, setting): &(String, Setting)| {
            Some((name.clone(), setting.fill(|name| Ok(host.env.get(name))).ok()?))
        };
        self.names().any(|name| {
            let env = self.env.0.iter().filter_map(filled).collect();
            let program =
                Program { name: name.into(), env, dir: self.cwd.clone(), ..Program::default() };
            program.locate(host.env.get("PATH"), &host.working_dir).is_ok()
        })
    }

    /// Its contract as `ext NAME`. `name` must be one that an operation can have.
    pub fn contract(&self, name: &str) -> Contract {
        let id = OpId::new(SITE, name).expect("a source's name has been checked");
        let mut contract =
            Contract::new(id, &self.description, self.effect.unwrap_or(Effect::UnknownWrite));
        let verbatim =
            |name, ty, description| Param { verbatim: true, ..Param::new(name, ty, description) };
        let input = |name, description| Param {
            private: true,
            ambient: true,
            ..verbatim(name, ParamType::Str, description)
        };
        contract.params = vec![
            Param {
                positional: true,
                variadic: true,
                ..verbatim(ARGS, ParamType::StrList, "The program's arguments")
            },
            input("stdin", "Text for its standard input"),
            input("stdin_base64", "Bytes for its standard input"),
        ];
        contract.effect_declared = self.effect.is_some();
        contract.examples.extend(Some(self.tags.join(" ")).filter(|tags| !tags.is_empty()));
        contract.columns = ["stdout", "stderr", "exit_code"].map(String::from).into();
        contract.returns_object = true;
        (contract.kind, contract.category, contract.surface) =
            (KIND.into(), "programs".into(), Surface::System);
        contract.reach.uses = vec![Dimension::Process];
        contract.reach.executables = vec![self.command.clone()];
        contract.login.variables = self.env.variables().collect();
        let needs = &mut contract.prerequisites;
        // A program that is given its own PATH is looked for only when it runs.
        needs.programs.extend(Some(self.command.clone()).filter(|_| !self.env.has("PATH")));
        (needs.other_names, needs.install) = (self.other_names.clone(), self.install.clone());
        contract.timeout_ms = self.timeout_ms.unwrap_or(Self::DEFAULT_TIMEOUT_MS);
        name.clone_into(&mut contract.origin.source);
        contract
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Input {
    args: Vec<String>,
    stdin: String,
    stdin_base64: Option<String>,
}

#[async_trait]
impl Handler for Wrapped {
    async fn run(&self, cx: &Cx, args: Object) -> Result<Value> {
        let Input { args, stdin, stdin_base64 } = arguments::typed(args)?;
        if args.iter().any(|arg| arg.contains('\0')) {
            return Err(Error::invalid_input("a program's argument cannot hold U+0000"));
        }
        let stdin = match stdin_base64 {
            None => stdin.into_bytes(),
            Some(_) if !stdin.is_empty() => {
                return Err(Error::invalid_input("give `stdin` or `stdin_base64`, not both"));
            }
            Some(encoded) => BASE64_STANDARD.decode(encoded).map_err(|error| {
                Error::invalid_input(format!("`stdin_base64` is not base64: {error}"))
            })?,
        };
        let program = Program {
            confinement: None,
            name: cx.host().first_installed(self.names()).unwrap_or(&self.command).into(),
            args: self.args.iter().cloned().chain(args).collect(),
            env: self.env.read(cx)?,
            dir: self.cwd.clone(),
            stdin,
            stdout_limit: MAX_OUTPUT_BYTES,
        };
        // The call's own deadline ends it.
        let output = cx.spawn(program, Duration::MAX).await?;
        if output.has_lost_stderr {
            cx.warn("only the end of its standard error was kept".to_owned());
        }
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        let mut data =
            json!({ "stdout": stdout, "stderr": stderr, "exit_code": output.exit_code() });
        if stdout.as_bytes() != output.stdout {
            (data["stdout"], data["stdout_base64"]) =
                ("".into(), BASE64_STANDARD.encode(&output.stdout).into());
        }
        Ok(data)
    }
}

/// Whether `contract` is that of a program, and not of an adapter that shares their site.
pub fn is_program(contract: &Contract) -> bool {
    contract.id.site() == SITE && contract.kind == KIND && contract.origin.path.is_none()
}

/// What a program printed, from its result. `None` if masking has spoiled bytes that were not text.
pub fn stdout(data: &Value) -> Option<Vec<u8>> {
    match data["stdout_base64"].as_str() {
        Some(encoded) => BASE64_STANDARD.decode(encoded).ok(),
        None => data["stdout"].as_str().map(Vec::from),
    }
}
