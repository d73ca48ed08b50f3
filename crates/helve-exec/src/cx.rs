//! A handler's only way out. Each method checks the real target against the
//! caller's policy before it acts, and notes any write so that a failure can say
//! whether something may have changed.

mod apps;
mod backend;
mod credentials;
mod files;
mod gate;
mod network;
mod programs;
mod servers;
mod token;
mod variables;
mod writes;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use helve_core::{Code, Contract, Error, Meta, Object, Pagination, Position, Result};
use helve_record::runs::Denial;
use helve_sys::fs::Scratch;
use serde_json::Value;

pub use self::credentials::ClientCredentials;
use self::credentials::Cookie;
use self::gate::Asked;
pub(crate) use self::gate::Preview;
pub use self::token::Issuer;
use self::writes::Ledger;
pub use self::writes::Write;
use crate::secrets::{MASK, Masker, Secrecy, Secrets, is_secret_name};
use crate::vault::Account;
use crate::web::Transport;
use crate::{Caller, Event, Host};

/// The longest that a handler computes before timers and signals get a turn.
const SLICE: Duration = Duration::from_millis(20);

/// The authority of one call.
pub struct Cx {
    grant: Grant,
    started: Instant,
    ledger: Ledger,
    asked: tokio::sync::Mutex<Asked>,
    state: Mutex<State>,
}

/// What the executor decided about a call.
pub(crate) struct Grant {
    pub(crate) host: Arc<Host>,
    pub(crate) contract: Arc<Contract>,
    pub(crate) caller: Caller,
    pub(crate) transport: Arc<dyn Transport>,
    pub(crate) working_dir: PathBuf,
    pub(crate) timeout: Duration,
    /// The arguments, as rules and records see them.
    pub(crate) args: Object,
    pub(crate) limit: u64,
    pub(crate) har: Option<PathBuf>,
    pub(crate) cookies: Option<Vec<(String, String)>>,
    pub(crate) granted_variables: Option<Arc<[String]>>,
    pub(crate) named_origins: Vec<url::Origin>,
    /// Whether a person must still approve the contract's effect.
    pub(crate) awaits_approval: bool,
    pub(crate) is_dry_run: bool,
    pub(crate) lends_stdin: bool,
}

#[derive(Default)]
struct State {
    meta: Meta,
    secrets: Secrets,
    /// Variables' values that the call has read, and that are not known to be secret.
    seen_values: Vec<String>,
    /// In the order that they were first set.
    jar: Vec<Cookie>,
    account: Account,
    preview: Option<Preview>,
    denial: Option<Denial>,
    step_name: String,
    /// Time spent waiting for a person, and since when if that is now.
    off_the_clock: (Duration, Option<Instant>),
    scratch: Option<Scratch>,
    step: Option<(i64, Position)>,
    /// What was last begun, for the message of a timeout.
    activity: String,
    /// When the handler last let others run, since the start.
    yielded: Duration,
}

impl Cx {
    pub(crate) fn new(grant: Grant) -> Self {
        let mut state = State::default();
        let named = grant.args.iter().filter(|(name, _)| is_secret_name(name));
        named
            .filter_map(|(_, value)| value.as_str())
            .for_each(|value| state.secrets.add(value, Secrecy::Suspected, None));
        Self {
            grant,
            started: Instant::now(),
            ledger: Ledger::default(),
            asked: Default::default(),
            state: state.into(),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The operation that is running.
    pub fn contract(&self) -> &Contract {
        &self.grant.contract
    }

    /// The most rows that the caller wants.
    pub fn limit(&self) -> u64 {
        self.grant.limit
    }

    /// The size limit of a body or document that is held in memory.
    pub fn max_body_bytes(&self) -> u64 {
        self.grant.host.max_body_bytes
    }

    /// The time until the call's deadline.
    pub fn remaining(&self) -> Duration {
        let (waited, since) = self.state().off_the_clock;
        let now = since.unwrap_or_else(Instant::now);
        self.grant.timeout.saturating_add(waited).saturating_sub(now - self.started)
    }

    /// Ends at the deadline, which moves while a person is being asked.
    pub(crate) async fn expiry(&self) {
        while !self.remaining().is_zero() {
            tokio::time::sleep(self.remaining()).await;
        }
    }

    /// Stops the call's clock until the guard is dropped.
    fn stop_clock(&self) -> impl Drop {
        struct Stopped<'a>(&'a Cx);

        impl Drop for Stopped<'_> {
            fn drop(&mut self) {
                let (waited, since) = &mut self.0.state().off_the_clock;
                *waited += since.take().map_or(Duration::ZERO, |since| since.elapsed());
            }
        }

        self.state().off_the_clock.1 = Some(Instant::now());
        Stopped(self)
    }

    /// Lets the deadline and cancellation take effect. Call it in loops that never wait.
    pub async fn checkpoint(&self) {
        let now = self.started.elapsed();
        let is_due = now.saturating_sub(self.state().yielded) > SLICE;
        if is_due {
            self.state().yielded = now;
            tokio::task::yield_now().await;
        }
    }

    /// Waits, unless the call is a replay or a dry run, in which there is nothing to wait for.
    pub async fn pause(&self, wait: Duration, why: &str) {
        if !self.is_make_believe() {
            self.begin(format!("a wait of {wait:?} {why}"));
            tokio::time::sleep(wait).await;
        }
    }

    /// Says which top-level step is running, so that any failure can name it.
    pub fn enter_step(&self, index: usize, name: &str, at: Position) {
        self.state().step = Some((i64::try_from(index).unwrap_or(i64::MAX), at));
        name.clone_into(&mut self.state().step_name);
        self.notify(Event::Step { index, total: self.contract().steps, name });
        self.begin(format!("step {index}: {name}"));
    }

    /// Writes a line to the verbose log.
    pub fn trace(&self, line: &str) {
        if self.grant.caller.observer.as_ref().is_some_and(|observer| observer.is_verbose()) {
            self.notify(Event::Trace(&self.masker(Secrecy::Suspected).message(line)));
        }
    }

    /// Tells the caller something in the envelope, without failing.
    pub fn warn(&self, warning: String) {
        let warnings = &mut self.state().meta.warnings;
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    /// Warns that the rows stand although a reply has changed shape.
    pub fn warn_of_drift(&self, drift: Error) {
        let drift = self.masker(Secrecy::Suspected).error(drift);
        let (path, at) = (self.contract().origin.path.as_deref(), drift.position);
        let place = path.zip(at).map(|(path, at)| format!("{path}:{}: ", at.line));
        self.warn(format!("{}{}", place.unwrap_or_default(), drift.with_suggestion()));
        self.state().meta.drift.push(drift);
    }

    /// Says in the envelope where a paged read stopped.
    pub fn set_pagination(&self, pagination: Pagination) {
        self.state().meta.pagination = Some(pagination);
    }

    /// The error of a call that ran out of time.
    pub fn timed_out(&self) -> Error {
        let mut message = format!("timed out at the call's time limit of {:?}", self.grant.timeout);
        match self.state().activity.as_str() {
            "" => {}
            activity => message = format!("{message}, during {activity}"),
        }
        Error::new(Code::NetworkError, message).suggest("Allow more time with --timeout.")
    }

    fn notify(&self, event: Event<'_>) {
        if let Some(observer) = &self.grant.caller.observer {
            observer.notice(event);
        }
    }

    fn begin(&self, activity: String) {
        self.trace(&activity);
        self.state().activity = activity;
    }

    /// Whether nothing real will be sent, so that no login is needed and no wait helps.
    pub fn is_make_believe(&self) -> bool {
        self.grant.is_dry_run || self.grant.transport.is_replay()
    }

    /// The file that the call is replayed from, if it is.
    pub fn recording_name(&self) -> Option<&str> {
        self.grant.transport.recording_name()
    }

    /// Adds to a failure where it happened and what may have been written by then.
    pub(crate) fn explain(&self, mut error: Error) -> Error {
        if let Some((step, at)) = self.state().step {
            error.step.get_or_insert(step);
            error.position.get_or_insert(at);
        }
        self.ledger.judge(error)
    }

    /// Masks the credentials in a value that is about to be stored.
    pub fn mask(&self, value: &mut Value) {
        self.masker(Secrecy::Known).value(value);
    }

    pub(crate) fn masker(&self, least: Secrecy) -> Masker {
        self.state().secrets.masker(least)
    }

    /// Masks the secrets in a result, and says so if that changed its data.
    pub(crate) fn redact(&self, result: Result<Value>) -> Result<Value> {
        let mut data = result.map_err(|error| self.masker(Secrecy::Suspected).error(error))?;
        if self.masker(Secrecy::Known).value(&mut data) {
            self.warn("a credential in the result was masked".to_owned());
        }
        Ok(data)
    }

    pub(crate) fn meta(&self) -> Meta {
        let mut meta = self.state().meta.clone();
        let cursor =
            meta.pagination.iter_mut().filter_map(|pagination| pagination.next_cursor.as_mut());
        for text in cursor.chain(&mut meta.warnings) {
            *text = self.masker(Secrecy::Known).message(text);
        }
        meta
    }

    /// The machine that the call runs on.
    pub fn host(&self) -> &Host {
        &self.grant.host
    }

    pub(crate) fn args(&self) -> &Object {
        &self.grant.args
    }

    /// The arguments that the caller gave, without any secret.
    pub fn masked_args(&self) -> Object {
        let (masker, mut args) = (self.masker(Secrecy::Suspected), self.grant.args.clone());
        for value in args.values_mut() {
            masker.value(value);
        }
        self.hide_private(&mut args);
        args
    }

    pub(crate) fn hide_private(&self, args: &mut Object) {
        let is_private =
            |name: &str| self.contract().param(name).is_some_and(|param| param.private);
        args.iter_mut()
            .filter(|(name, _)| is_private(name))
            .for_each(|(_, value)| *value = MASK.into());
    }

    pub(crate) fn denial(&self) -> Option<Denial> {
        self.state().denial.clone()
    }

    pub(crate) fn take_preview(&self) -> Option<Preview> {
        self.state().preview.take()
    }
}
