//! One run, as its back end has it: what was asked, where output goes, and when to stop.

use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::SystemTime;

use helve_core::text::size;
use helve_core::{Code, Error, Result};
use helve_exec::Host;
use helve_model::Provider;
use helve_sys::confinement::Confinement;
use helve_sys::fs::Appender;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::state::StateDir;
use crate::stats::Tally;
use crate::translate::Translator;
use crate::{Enforcement, Event, EventKind, Message, Record, Request, Status, sandbox};

const MAX_LINE_BYTES: usize = 256 << 20;

pub(crate) type Sink = Box<dyn FnMut(&Event) + Send>;

/// How a run is stopped. The first cause stands.
#[derive(Debug, Default)]
pub(crate) struct Brake {
    pub(crate) cause: OnceLock<Status>,
    pub(crate) asked: CancellationToken,
    pub(crate) forced: CancellationToken,
}

impl Brake {
    pub(crate) fn ask(&self, cause: Status) {
        self.cause.get_or_init(|| cause);
        self.asked.cancel();
    }

    pub(crate) fn force(&self, cause: Status) {
        self.cause.get_or_init(|| cause);
        self.forced.cancel();
    }
}

/// How much tools may write. Past it, the run is killed.
#[derive(Debug)]
pub(crate) struct Allowance {
    limit: Option<u64>,
    used: AtomicU64,
    brake: Arc<Brake>,
}

impl Allowance {
    pub(crate) fn spend(&self, bytes: u64) -> Result<()> {
        let used = self.used.fetch_add(bytes, Relaxed).saturating_add(bytes);
        let Some(limit) = self.limit.filter(|limit| used > *limit) else { return Ok(()) };
        self.brake.force(Status::DiskLimit);
        Err(Error::new(
            Code::LimitExceeded,
            format!("tool output has passed the disk limit of {}", size(limit)),
        ))
    }

    pub(crate) fn left(&self) -> Option<u64> {
        Some(self.limit?.saturating_sub(self.used.load(Relaxed)))
    }
}

pub(crate) struct Reporter {
    pub(crate) tally: Tally,
    translator: Translator,
    /// The start of a line whose end has not come.
    partial: Vec<u8>,
    sink: Sink,
}

impl Reporter {
    pub(crate) fn publish(&mut self, event: &Event) {
        self.tally.add(event);
        // The panic has been reported, and must not cost the run its record.
        let _ = std::panic::catch_unwind(AssertUnwindSafe(|| (self.sink)(event)));
    }
}

/// What a [`Backend`](crate::Backend) works with.
pub struct Job {
    request: Request,
    pub(crate) provider: &'static Provider,
    pub(crate) state: StateDir,
    pub(crate) record: Record,
    pub(crate) host: Host,
    /// What the harness has added to the environment.
    pub(crate) variables: Vec<(String, String)>,
    pub(crate) brake: Arc<Brake>,
    pub(crate) enforcement: OnceLock<Enforcement>,
    events: Appender,
    stderr: Appender,
    reporter: Mutex<Reporter>,
    inbox: tokio::sync::Mutex<mpsc::UnboundedReceiver<Message>>,
    pub(crate) disk: Arc<Allowance>,
}

impl Job {
    pub(crate) fn new(
        request: Request,
        (state, record): (StateDir, Record),
        (host, variables): (Host, Vec<(String, String)>),
        inbox: mpsc::UnboundedReceiver<Message>,
        sink: Sink,
    ) -> Result<Self> {
        let reporter = Reporter {
            tally: Tally::default(),
            translator: Translator::default(),
            partial: Vec::new(),
            sink,
        };
        let brake = Arc::<Brake>::default();
        Ok(Self {
            provider: Provider::named(&request.provider)?,
            events: Appender::open(&record.events)?,
            stderr: Appender::open(&record.dir().join("stderr.log"))?,
            disk: Allowance {
                limit: request.max_disk,
                used: AtomicU64::new(0),
                brake: Arc::clone(&brake),
            }
            .into(),
            brake,
            enforcement: OnceLock::new(),
            reporter: reporter.into(),
            inbox: inbox.into(),
            request,
            state,
            record,
            host,
            variables,
        })
    }

    /// What was asked, with its session and model filled in and its workspace made absolute.
    pub fn request(&self) -> &Request {
        &self.request
    }

    /// Its session, whose lock is held.
    pub fn session_id(&self) -> &str {
        self.request.session_id.as_deref().unwrap_or_default()
    }

    /// The folder in which sessions are kept.
    pub fn sessions_dir(&self) -> PathBuf {
        self.state.sessions()
    }

    /// Takes the runner's output, in pieces of any size: session items, one to a line. It is
    /// saved byte for byte, and each whole line becomes events.
    pub fn output(&self, bytes: &[u8]) -> Result<()> {
        self.events.write(bytes)?;
        let mut reporter = self.reporter();
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            reporter.partial.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                self.end_line(&mut reporter);
            }
        }
        match reporter.partial.len() > MAX_LINE_BYTES {
            true => Err(Error::new(
                Code::LimitExceeded,
                format!(
                    "a line of the runner's is over the limit of {}",
                    size(MAX_LINE_BYTES as u64)
                ),
            )),
            false => Ok(()),
        }
    }

    /// Adds to the run's `stderr.log`.
    pub fn log(&self, bytes: &[u8]) -> Result<()> {
        self.stderr.write(bytes)
    }

    /// Counts bytes of tool output that are about to be written. Past the disk limit, this fails
    /// and the run is killed.
    pub fn spend_disk(&self, bytes: u64) -> Result<()> {
        self.disk.spend(bytes)
    }

    /// Ends when the run is asked to stop. The back end then has ten seconds to return, and is
    /// dropped after that.
    pub async fn interrupted(&self) {
        self.brake.asked.cancelled().await;
    }

    /// The next message that is sent while the run goes on.
    pub async fn next_message(&self) -> Message {
        match self.inbox.lock().await.recv().await {
            Some(message) => message,
            None => std::future::pending().await,
        }
    }

    pub(crate) fn reporter(&self) -> MutexGuard<'_, Reporter> {
        self.reporter.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Publishes an event that is not among the runner's output, given the turn that it is in.
    pub(crate) fn announce(&self, kind: impl FnOnce(u64) -> EventKind) {
        let mut reporter = self.reporter();
        let event = Event::new(SystemTime::now(), kind(reporter.translator.turn));
        reporter.publish(&event);
    }

    pub(crate) fn end_line(&self, reporter: &mut Reporter) {
        let line = std::mem::take(&mut reporter.partial);
        for event in reporter.translator.read(&line, SystemTime::now()) {
            let is_turn = matches!(event.kind, EventKind::TurnStarted { .. })
                && !self.brake.asked.is_cancelled();
            let excess = is_turn.then(|| self.spent_budget(&reporter.tally)).flatten();
            reporter.publish(&event);
            if let Some(message) = excess {
                reporter.publish(&Event::new(event.at, EventKind::RunnerError { message }));
                self.brake.ask(Status::Error);
            }
        }
    }

    /// Why no more turns may start, if that is so.
    pub(crate) fn spent_budget(&self, Tally { counts, .. }: &Tally) -> Option<String> {
        let tokens = counts.tokens.input.saturating_add(counts.tokens.output);
        let budgets = [
            ("turns", counts.turns, self.request.max_turns),
            ("tokens", tokens, self.request.max_tokens),
        ];
        budgets.into_iter().find_map(|(what, spent, most)| {
            most.filter(|most| spent >= *most).map(|most| format!("the budget of {most} {what} (--max-{what}) is spent, and the model has not finished"))
        })
    }

    /// What binds the run's programs. They get no provider's credential but those in `kept`,
    /// and may write in `also` whatever the sandbox.
    pub(crate) fn confine(&self, kept: &[&str], also: &[PathBuf]) -> Result<Arc<Confinement>> {
        let hidden =
            Provider::all_variables().filter(|name| !kept.contains(name)).map(str::to_owned);
        let confinement = Confinement::new(
            hidden.collect(),
            sandbox::walls(&self.request, &self.host, &self.state.0, also),
        );
        self.enforcement.get_or_init(|| sandbox::enforcement(self.request.sandbox, &confinement));
        if confinement.walls().is_some()
            && Confinement::landlock_abi().is_some()
            && !confinement.is_enforced()
        {
            return Err(Error::config("the sandbox could not be set up")
                .suggest("--sandbox off does without."));
        }
        if confinement.is_cramped() {
            let message = "some of helve's own files are in a writable folder and cannot be mounted read-only, so commands can make no new file in the folders above them";
            self.announce(|_| EventKind::PreflightWarning {
                code: "sandbox_cramped".to_owned(),
                message: message.to_owned(),
            });
        }
        Ok(confinement.into())
    }
}
