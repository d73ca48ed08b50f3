//! `Bash`: a command in the user's shell, with its output going to files as it comes.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use helve_core::{Contract, Dimension, Effect, Error, Object, Param, ParamType, Result};
use helve_exec::arguments::typed;
use helve_exec::{Cx, Handler, Operation, Program};
use helve_sys::fs::Appender;
use helve_sys::output::Stream;
use helve_sys::process::exit_code;
use serde::Deserialize;
use serde_json::{Value, json};

use super::capture::Capture;
use crate::Job;
use crate::item::{State, Yield};
use crate::job::Allowance;

/// Linux passes no longer argument to a program.
const MAX_COMMAND_BYTES: usize = (128 << 10) - 1;

pub(super) fn contract() -> Contract {
    let about = "Run a shell command in the workspace. It has no input and no time limit. All that it starts ends when it does, \
        so run a server in the foreground of a call of its own, beside the calls that use it.";
    let length =
        Param::new("max_output_length", ParamType::Int, "The most characters of each stream")
            .within(1..=1_000_000);
    let params = vec![super::text("command", ""), Param { default: Some(40_000.into()), ..length }];
    let mut contract = super::contract("bash", about, Effect::UnknownWrite, params);
    // A rule against any effect that a program may have stops it.
    (contract.effect_declared, contract.reach.uses) = (false, vec![Dimension::Process]);
    contract
}

fn shell(job: &Job) -> &str {
    job.host
        .env
        .get("SHELL")
        .filter(|shell| Path::new(shell).is_absolute())
        .unwrap_or(if cfg!(unix) { "/bin/sh" } else { "sh" })
}

/// That of a call which is about to run, and keeps its files in `dir`.
pub(super) fn state(job: &Job, args: &Object, dir: &Path) -> State {
    let [out_path, err_path] = ["out", "err"].map(|name| dir.join(name).display().to_string());
    let input = json!({ "Command": args.get("command"), "Shell": shell(job), "Directory": job.request().workspace.to_string_lossy() });
    State { input, out_path, err_path, ..State::default() }
}

pub(super) fn operation(job: &Job, dir: &Path) -> Operation {
    let program =
        Program { name: shell(job).into(), env: job.variables.clone(), ..Program::default() };
    Operation::new(contract(), Bash { program, dir: dir.to_owned(), disk: Arc::clone(&job.disk) })
}

struct Bash {
    program: Program,
    dir: PathBuf,
    disk: Arc<Allowance>,
}

#[derive(Deserialize)]
struct Args {
    command: String,
    max_output_length: f64,
}

#[async_trait]
impl Handler for Bash {
    async fn run(&self, cx: &Cx, args: Object) -> Result<Value> {
        let Args { command, max_output_length } = typed(args)?;
        if command.contains('\0') || command.len() > MAX_COMMAND_BYTES {
            return Err(Error::invalid_input(
                "a command holds no NUL, and is shorter than 128 KiB",
            )
            .suggest("Put long text in a file with Write."));
        }
        let open = |name| {
            let path = self.dir.join(name);
            Appender::open(&path)
                .map(|file| (file, Mutex::new(Capture::new(max_output_length as usize)), path))
        };
        let streams = [open("out")?, open("err")?];
        let sink = |stream, bytes: &[u8]| {
            let (file, capture, _) = &streams[usize::from(stream == Stream::Err)];
            self.disk.spend(bytes.len() as u64)?;
            capture.lock().unwrap_or_else(PoisonError::into_inner).push(bytes);
            file.write(bytes)
        };
        let status = cx
            .spawn_streaming(
                Program { args: vec!["-c".to_owned(), command], ..self.program.clone() },
                &sink,
            )
            .await?;
        let [(out, out_size), (err, err_size)] = streams.map(|(_, capture, path)| {
            let capture = capture.into_inner().unwrap_or_else(PoisonError::into_inner);
            (capture.text(&path), capture.size)
        });
        Ok(json!(Yield {
            out,
            err,
            out_size,
            err_size,
            exit_code: Some(exit_code(status)),
            ..Yield::default()
        }))
    }
}
