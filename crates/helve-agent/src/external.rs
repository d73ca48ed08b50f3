//! A runner that is a program of its own, as uah-core-runner is.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use async_trait::async_trait;
use helve_core::{Error, Result};
use helve_exec::Program;
use helve_sys::fs::{self, Audience};
use helve_sys::output::Stream;
use serde_json::json;

use crate::harness::GRACE;
use crate::{Backend, EventKind, Job, Request, dotenv};

/// About the most bytes a second that a tool can write to a file.
const WRITE_RATE: f64 = 2e9;

/// Drives a program that speaks uah-core-runner's protocol.
#[derive(Clone, Debug)]
pub struct ExternalRunner {
    program: PathBuf,
}

impl ExternalRunner {
    /// `program` is a path, or a name on `PATH`.
    pub fn new(program: impl Into<PathBuf>) -> Self {
        Self { program: program.into() }
    }

    fn program(&self, job: &Job) -> Result<Program> {
        let (request, folders) = (job.request(), [job.state.sessions(), job.state.logs()]);
        let named = [
            ("-workspace", &request.workspace),
            ("-session-directory", &folders[0]),
            ("-log-directory", &folders[1]),
        ];
        // It fills each unset variable from the workspace's `.env`, so none of those is left unset.
        let own = job.provider.variables();
        let is_hidden =
            |name: &str| !own.contains(&name) && crate::credential_variables().any(|it| it == name);
        let unset = dotenv::names(&request.workspace).unwrap_or_default().into_iter();
        let blanks = unset
            .filter(|name| job.host.env.get(name).is_none() || is_hidden(name))
            .map(|name| (name, String::new()));
        let model = [
            ("PROVIDER", Some(&request.provider)),
            ("MODEL", request.model.as_ref()),
            ("BASE_URL", request.base_url.as_ref()),
        ];
        let model = model
            .map(|(name, value)| (format!("UAH_LLM_{name}"), value.cloned().unwrap_or_default()));
        let heartbeat = format!("{}ms", request.heartbeat.unwrap_or_default().as_millis());
        let heartbeat = (request.heartbeat != Some(Request::HEARTBEAT))
            .then(|| ["-tool-heartbeat-interval".to_owned(), heartbeat]);
        Ok(Program {
            name: self.program.clone().into(),
            args: named
                .iter()
                .flat_map(|(flag, path)| [(*flag).to_owned(), path.display().to_string()])
                .chain(heartbeat.into_iter().flatten())
                .collect(),
            env: job.variables.iter().cloned().chain(blanks).chain(model).collect(),
            stdin: format!("{}\n", json!(request.order())).into(),
            confinement: Some(job.confine(&own, &folders)?),
            ..Program::default()
        })
    }
}

fn tree_size(path: &Path) -> u64 {
    let within =
        || fs::names(path).unwrap_or_default().iter().map(|name| tree_size(&path.join(name))).sum();
    if path.is_symlink() { 0 } else { fs::size(path).unwrap_or_else(within) }
}

/// The runner writes its tools' output itself, so that is looked at more often as the limit nears.
struct Meter {
    dir: PathBuf,
    earlier: HashSet<String>,
    counted: u64,
}

impl Meter {
    fn new(dir: PathBuf) -> Self {
        Self { earlier: fs::names(&dir).unwrap_or_default().into_iter().collect(), dir, counted: 0 }
    }

    fn read(&mut self, job: &Job) -> Result<()> {
        let own = fs::names(&self.dir)
            .unwrap_or_default()
            .into_iter()
            .filter(|name| !self.earlier.contains(name));
        let size = own.map(|name| tree_size(&self.dir.join(name))).sum::<u64>().max(self.counted);
        job.spend_disk(size - std::mem::replace(&mut self.counted, size))
    }

    async fn watch(&mut self, job: &Job) -> ! {
        while let Some(left) = self.read(job).ok().and_then(|()| job.disk.left()) {
            tokio::time::sleep(Duration::from_secs_f64(
                (left as f64 / WRITE_RATE).clamp(0.002, 1.0),
            ))
            .await;
        }
        std::future::pending().await
    }
}

#[async_trait]
impl Backend for ExternalRunner {
    fn check(&self, _: &Request) -> Result<()> {
        Ok(())
    }

    async fn run(&self, job: &Job) -> Result<i32> {
        fs::create_dir(&job.state.logs(), Audience::Owner)?;
        let (program, mut meter) =
            (self.program(job)?, Meter::new(job.state.operations(job.session_id())));
        let here = std::env::current_dir().map_err(|error| Error::config(error.to_string()))?;
        let file = program.locate(job.host.env.get("PATH"), &here)?;
        let child = program.start(&here.join(file), &job.request().workspace, &[])?;
        let remote = child.remote();
        let stop = async {
            job.interrupted().await;
            remote.interrupt();
            tokio::time::sleep(GRACE / 2).await;
            remote.terminate();
            std::future::pending::<()>().await;
        };
        let sink = |stream, bytes: &[u8]| match stream {
            Stream::Out => job.output(bytes),
            Stream::Err => job.spend_disk(bytes.len() as u64).and_then(|()| job.log(bytes)),
        };
        let ended = tokio::select! {
            ended = child.stream(&sink) => ended,
            () = stop => unreachable!("it never ends"),
            never = meter.watch(job) => never,
        };
        // Past the limit, this is what the run has ended of.
        let _ = meter.read(job);
        Ok(ended.map(|status| status.code().unwrap_or(-1)).unwrap_or_else(|error| {
            job.announce(|_| EventKind::RunnerError { message: error.to_string() });
            -1
        }))
    }
}
