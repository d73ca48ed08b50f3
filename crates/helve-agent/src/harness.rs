//! The guards around a run, whatever its back end.

use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use async_trait::async_trait;
use futures_util::FutureExt;
use helve_core::{Error, Result};
use helve_exec::Host;
use helve_model::{Provider, Response};
use helve_sys::Environment;
use serde_json::json;
use tokio::sync::{mpsc, watch};

use crate::job::Brake;
use crate::state::StateDir;
use crate::{
    Builtin, Enforcement, Event, EventKind, Finding, Job, Message, Record, Request, Sandbox,
    SessionLock, Status, Summary, millis, preflight,
};

/// How long a back end gets to stop after it has been asked.
pub(crate) const GRACE: Duration = Duration::from_secs(10);

/// What runs the agent.
#[async_trait]
pub trait Backend: Send + Sync + 'static {
    /// Refuses a request that it cannot serve, before anything is recorded. Unless it is replaced,
    /// it refuses [`Sandbox::ReadOnly`], which the harness cannot enforce on another's tools.
    fn check(&self, request: &Request) -> Result<()> {
        match request.sandbox {
            Sandbox::ReadOnly => {
                Err(Error::invalid_input("this back end has no read-only sandbox"))
            }
            _ => Ok(()),
        }
    }

    /// Runs the agent until it is idle, and gives an exit status: 0, 1 after a failure, or 130
    /// after an interrupt. An error means that it could not start. A kill drops this future.
    async fn run(&self, job: &Job) -> Result<i32>;
}

/// Runs requests, and keeps their sessions and records in one folder. It may run several sessions
/// at once.
#[derive(Clone)]
pub struct Harness {
    state: StateDir,
    backend: Arc<dyn Backend>,
    env: Environment,
    variables: Vec<(String, String)>,
}

fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).map_or_else(|_| path.to_owned(), |path| path.components().collect())
}

impl Harness {
    /// One with the built-in runner, which takes keys and helve's rules from this process's environment.
    pub fn new(state_dir: impl AsRef<Path>) -> Self {
        Self {
            state: StateDir(absolute(state_dir.as_ref())),
            backend: Arc::new(Builtin::default()),
            env: Environment::capture(),
            variables: Vec::new(),
        }
    }

    /// The state folder of `helve agent`: `agent` in helve's home.
    pub fn default_state_dir() -> Result<PathBuf> {
        Ok(helve_sys::Home::locate(&Environment::capture(), &absolute(".".as_ref()))?.path("agent"))
    }

    /// The same, with another back end.
    #[must_use]
    pub fn with_backend(self, backend: impl Backend) -> Self {
        Self { backend: Arc::new(backend), ..self }
    }

    /// The same, as if the environment had this variable, such as a provider's key or `SHELL`.
    #[must_use]
    pub fn with_variable(mut self, name: &str, value: &str) -> Self {
        self.env.set(name, value.to_owned());
        self.variables.push((name.to_owned(), value.to_owned()));
        self
    }

    /// A valid request with its defaults filled in, and what the checks find.
    fn admit(&self, mut request: Request) -> Result<(Request, Vec<Finding>)> {
        request.validate()?;
        self.backend.check(&request)?;
        let provider = Provider::named(&request.provider)?;
        request.model =
            request.model.filter(|it| !it.is_empty()).or(provider.default_model.map(str::to_owned));
        request.workspace = absolute(&request.workspace);
        request.writable.iter_mut().for_each(|dir| *dir = absolute(dir));
        request.session_id.get_or_insert_with(crate::new_id);
        let findings = preflight::check(&request, provider, &self.state.0, &self.env);
        Ok((request, findings))
    }

    /// Checks a request, and runs nothing. An error means that the request itself is invalid.
    pub fn preflight(&self, request: &Request) -> Result<Vec<Finding>> {
        self.admit(request.clone()).map(|(_, findings)| findings)
    }

    /// Takes the lock that every run of a session takes.
    pub fn lock_session(&self, session_id: &str) -> Result<SessionLock> {
        self.state.lock(session_id)
    }

    /// The record of every run, the oldest first.
    pub fn runs(&self) -> Result<Vec<Record>> {
        self.state.records()
    }

    /// The summary of every run that has ended, the oldest first. One that is damaged is left out.
    pub fn history(&self) -> Result<Vec<Summary>> {
        let mut all: Vec<_> =
            self.runs()?.iter().filter_map(|record| record.summary().ok()).collect();
        all.retain(|summary| summary.status != Status::Running);
        all.sort_by_key(|summary| summary.started_at);
        Ok(all)
    }

    /// Runs a request to its end, as [`Harness::start`] and [`Run::wait`] do.
    pub async fn run(
        &self,
        request: Request,
        sink: impl FnMut(&Event) + Send + 'static,
    ) -> Result<Summary> {
        self.start(request, sink)?.wait().await
    }

    /// Starts a run on the Tokio runtime that this is called in. `sink` gets each event in order,
    /// and holds the run up for as long as it takes. An invalid request, a finding that blocks
    /// and a session that is held are errors, and leave no record.
    pub fn start(
        &self,
        request: Request,
        sink: impl FnMut(&Event) + Send + 'static,
    ) -> Result<Run> {
        let runtime = tokio::runtime::Handle::try_current()
            .map_err(|error| Error::internal(error.to_string()))?;
        let (request, findings) = self.admit(request)?;
        let blocking: Vec<_> =
            findings.iter().filter(|it| it.blocks).map(|it| &*it.message).collect();
        if !blocking.is_empty() {
            return Err(Error::invalid_input(blocking.join("; "))
                .with_details(json!({ "findings": findings })));
        }
        // helve's home may be relative to this process's folder, which the workspace is not.
        let mut host = Host::new(self.env.clone(), absolute(".".as_ref()))?;
        host.working_dir.clone_from(&request.workspace);
        let session_id = request.session_id.clone().unwrap_or_default();
        let lock = self.state.lock(&session_id)?;
        self.state.close_abandoned(&session_id);
        let record = self.state.new_record(&session_id)?;
        let summary = Summary {
            run_id: record.dir().file_name().unwrap_or_default().display().to_string(),
            session_id,
            provider: request.provider.clone(),
            model: request.model.clone().unwrap_or_default(),
            effort: request.effort.to_string(),
            workspace: request.workspace.display().to_string(),
            started_at: SystemTime::now(),
            ..Summary::default()
        };
        record.write("request.json", &request.order())?;
        record.write("summary.json", &summary)?;

        let ((outbox, inbox), (done, outcome)) = (mpsc::unbounded_channel(), watch::channel(None));
        let job = Job::new(
            request,
            (self.state.clone(), record.clone()),
            (host, self.variables.clone()),
            inbox,
            Box::new(sink),
        )?;
        let (run, backend) = (
            Run { record, brake: Arc::clone(&job.brake), outbox, outcome },
            Arc::clone(&self.backend),
        );
        runtime.spawn(async move {
            let result = supervise(&*backend, &job, summary, findings, lock).await;
            drop(job);
            done.send_replace(Some(result));
        });
        Ok(run)
    }
}

/// Ends when the back end has had all the time that it gets.
async fn deadline(job: &Job) {
    let expiry = async {
        tokio::time::sleep(job.request().timeout.unwrap_or(Duration::MAX)).await;
        job.brake.ask(Status::Timeout);
    };
    job.brake.asked.run_until_cancelled(expiry).await;
    tokio::time::sleep(GRACE).await;
}

async fn supervise(
    backend: &dyn Backend,
    job: &Job,
    mut summary: Summary,
    findings: Vec<Finding>,
    lock: SessionLock,
) -> Result<Summary> {
    let (began, Summary { run_id, session_id, provider, model, effort, workspace, .. }) =
        (Instant::now(), summary.clone());
    job.announce(|_| EventKind::RunStarted {
        run_id,
        session_id,
        provider,
        model,
        effort,
        workspace,
    });
    for Finding { code, message, .. } in findings {
        job.announce(|_| EventKind::PreflightWarning { code: code.to_owned(), message });
    }
    let fail = |message| job.announce(|_| EventKind::RunnerError { message });
    // Losing this race drops the back end, which waits until its programs are gone.
    let ended = tokio::select! {
        biased;
        () = job.brake.forced.cancelled() => Ok(-1),
        () = deadline(job) => Ok(-1),
        ended = AssertUnwindSafe(backend.run(job)).catch_unwind() => ended.unwrap_or_else(|_| {
            fail("the back end panicked".to_owned());
            Ok(1)
        }),
    };
    job.end_line(&mut job.reporter());
    let (cause, last_stop) =
        (job.brake.cause.get().copied(), job.reporter().tally.last_stop.clone());
    if cause.is_none()
        && !last_stop.is_empty()
        && last_stop != Response::COMPLETE
        && job.reporter().tally.counts.errors.is_empty()
    {
        fail(cut_short(&last_stop));
    }

    let (mut reporter, end) = (job.reporter(), SystemTime::now());
    (summary.stats, summary.answer) =
        (reporter.tally.stats(Some(end)), reporter.tally.answer().to_owned());
    summary.stats.errors.extend(ended.as_ref().err().map(Error::with_suggestion));
    summary.runner_exit_code = *ended.as_ref().unwrap_or(&-1);
    summary.status = cause.unwrap_or(summary.stats.status(summary.runner_exit_code));
    summary.wall_ms = millis(began.elapsed());
    let unconfined = || Enforcement { mode: job.request().sandbox, ..Enforcement::default() };
    summary.sandbox = Some(job.enforcement.get().cloned().unwrap_or_else(unconfined));
    if let Err(error) = job.record.write("summary.json", &summary) {
        summary.stats.errors.push(error.to_string());
        summary.status = cause.unwrap_or(Status::Error);
    }
    // Whoever hears that the run has finished can start the next.
    drop(lock);
    ended?;
    reporter.publish(&Event::new(end, EventKind::RunFinished { summary: summary.clone().into() }));
    Ok(summary)
}

/// The error of a response that stopped for this reason.
pub(crate) fn cut_short(stop: &str) -> String {
    format!("the model's answer was cut short: {stop}")
}

/// A run that has started. Dropping this kills it.
#[derive(Debug)]
#[must_use = "dropping a run kills it"]
pub struct Run {
    record: Record,
    brake: Arc<Brake>,
    outbox: mpsc::UnboundedSender<Message>,
    outcome: watch::Receiver<Option<Result<Summary>>>,
}

impl Run {
    /// Its record, which grows as it runs.
    pub fn record(&self) -> &Record {
        &self.record
    }

    /// Asks it to stop. It is killed if it has not in ten seconds.
    pub fn interrupt(&self) {
        self.brake.ask(Status::Interrupted);
    }

    /// Stops it at once.
    pub fn kill(&self) {
        self.brake.force(Status::Interrupted);
    }

    /// Says more to the model. The user's message abandons a response that is under way. Only an
    /// event with its id confirms delivery, since the run may end first; an external runner takes none.
    pub fn send(&self, message: Message) -> Result<()> {
        message.validate()?;
        self.outbox.send(message).map_err(|_| Error::invalid_input("the run has ended"))
    }

    /// Whether it has ended.
    pub fn is_done(&self) -> bool {
        self.outcome.borrow().is_some() || self.outcome.has_changed().is_err()
    }

    /// Waits until it has ended and all that it started is gone. A run that fails gives a summary
    /// too: an error means that its back end could not start.
    pub async fn wait(&self) -> Result<Summary> {
        let outcome =
            self.outcome.clone().wait_for(Option::is_some).await.ok().and_then(|it| it.clone());
        outcome.unwrap_or_else(|| {
            Err(Error::internal("the run's task has panicked, or its runtime has ended"))
        })
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        self.kill();
    }
}
