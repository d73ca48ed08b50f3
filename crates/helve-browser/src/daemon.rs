//! A session's background process: it owns one browser, and serves calls until it is
//! stopped, is idle for too long, loses its last caller, or loses the browser.
//!
//! A call's work is dropped when its caller hangs up or its time is over, so no input
//! is sent for a call that has already been reported as failed.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures_util::FutureExt;
use helve_core::{Code, Error, Result};
use helve_exec::har::Observed;
use helve_exec::policy::Fence;
use helve_net::{Live, Tollgate};
use helve_sys::Environment;
use helve_sys::fs::{self, Audience, Scratch};
use helve_sys::ipc::{Duplex, Listener};
use helve_sys::signal::Interrupts;
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::browser::{Browser, Setup};
use crate::janitor::{Chore, Janitor};
use crate::lease::Tenure;
use crate::page::Visit;
use crate::provider::local::Running;
use crate::provider::{Provider, Site};
use crate::session::Record;
use crate::verbs;
use crate::wire::{Call, Greeting, Launch, PROTOCOL, Reply, Request};

/// The argument that makes the program a session's process.
pub(crate) const ARGUMENT: &str = "__browser-session";

/// How long a browser that has been provided may take to answer.
const READY_TIME: Duration = Duration::from_secs(45);

struct Session {
    browser: Arc<Browser>,
    running: Option<Running>,
    listener: Option<Listener>,
    record: Record,
}

/// How a connection ended. Those who wait for an answer give their connection back.
enum Parting {
    HungUp,
    Leave(Duplex),
    Stop(Duplex),
}

impl Session {
    async fn start(
        launch: &Launch,
        env: &Environment,
        scratch: &Scratch,
        janitor: &mut Janitor,
        is_unwanted: &AtomicBool,
    ) -> Result<Self> {
        janitor.note(Chore::RemoveDir(scratch.path().to_owned())).await?;
        let fence = watch::Sender::new(Arc::new(Fence::new(launch.charter.clone())?));
        let tollgate = match &launch.provider {
            Provider::Local(local) if local.proxy.is_none() && !Live::new(env).has_proxy() => {
                Some(Tollgate::start(fence.subscribe()).await?)
            }
            _ => None,
        };
        let site = Site { env, scratch: scratch.path(), janitor, tollgate: tollgate.as_ref() };
        let mut provided = launch.provider.provide(site).await?;
        let setup = Setup {
            facts: provided.facts.clone(),
            downloads: provided.is_here.then(|| launch.downloads.clone()),
            keeps_all_traffic: launch.har.is_some(),
            keeps_data: launch.idle_seconds.is_some(),
            tollgate,
        };
        let ready = timeout(READY_TIME, Browser::connect(provided.line, fence, setup)).await;
        let browser = match (ready, &mut provided.running) {
            (Ok(Ok(browser)), _) => browser,
            (ready, Some(running)) => {
                return Err(running.failure(ready.is_err().then_some(READY_TIME)).await);
            }
            (Ok(Err(error)), None) => return Err(error),
            (Err(_), None) => {
                let message = format!("the browser did not answer within {READY_TIME:?}");
                return Err(Error::new(Code::SessionUnavailable, message));
            }
        };
        if let Some(running) = &provided.running {
            running.restore(&browser.cdp).await?;
        }
        let listener = launch.slot.as_ref().map(|_| Listener::bind(scratch.path())).transpose()?;
        let earlier = launch.slot.as_ref().and_then(|slot| slot.read().ok()?);
        let Record { transcript_path, model, .. } =
            earlier.filter(Record::is_cuas).unwrap_or_default();
        let record = Record {
            version: Record::VERSION,
            name: launch.slot.as_ref().map(|slot| slot.name.clone()).unwrap_or_default(),
            created_at: Timestamp::now().as_millisecond(),
            pid: std::process::id(),
            socket: listener.as_ref().map_or("", Listener::address).to_owned(),
            scratch: scratch.path().to_owned(),
            ended: None,
            transcript_path,
            model,
            model_url: None,
            facts: provided.facts,
        };
        // The lock on the name was the starter's, so by now another session may have the name.
        if is_unwanted.load(Ordering::Relaxed) {
            return Err(Error::new(Code::Cancelled, "the call that wanted the session has ended"));
        }
        launch.slot.iter().try_for_each(|slot| slot.write(&record))?;
        Ok(Self { browser, running: provided.running, listener, record })
    }

    /// Serves until the end. Gives the caller that waits for that, or else why it came.
    async fn serve(&mut self, first: Duplex, launch: &Launch) -> Result<Option<Duplex>, String> {
        let idle_seconds = launch.idle_seconds;
        let mut lease_end = std::pin::pin!(async {
            match launch.slot.as_ref().filter(|_| launch.tenure == Some(Tenure::Leased)) {
                Some(slot) => slot.lease_end().await,
                None => std::future::pending().await,
            }
        });
        let (mut callers, mut interrupts) = (JoinSet::new(), Interrupts::catch());
        callers.spawn(converse(Arc::clone(&self.browser), first));
        let ending = loop {
            let idle_time = Duration::from_secs(idle_seconds.unwrap_or(0));
            let arrival = async {
                match &mut self.listener {
                    Some(listener) => listener.accept().await,
                    None => std::future::pending().await,
                }
            };
            tokio::select! {
                biased;
                () = self.browser.lost() => break Err("its browser has died".to_owned()),
                () = interrupts.next() => break Err("it was ended by a signal".to_owned()),
                () = &mut lease_end => break Ok(None),
                Some(parting) = callers.join_next() => match parting.unwrap_or(Parting::HungUp) {
                    Parting::Stop(caller) => break Ok(Some(caller)),
                    Parting::Leave(caller) if idle_seconds.is_none() && callers.is_empty() => break Ok(Some(caller)),
                    Parting::Leave(mut caller) => drop(caller.writer.send_json(&Reply::from(Ok(Value::Null))).await),
                    Parting::HungUp => {}
                },
                caller = arrival => match caller {
                    Some(caller) => drop(callers.spawn(converse(Arc::clone(&self.browser), caller))),
                    None => sleep(Duration::from_millis(10)).await,
                },
                () = sleep(idle_time), if callers.is_empty() => {
                    break idle_seconds.map_or(Ok(None), |_| Err(format!("it was idle for {idle_time:?}")));
                }
            }
        };
        if ending.is_err() {
            // Calls in progress are failing too, and each is about to say why.
            let _ = timeout(Duration::from_millis(200), callers.join_all()).await;
        }
        ending
    }

    /// Saves what is to be kept, and says what could not be.
    async fn save(&mut self, launch: &Launch) -> Vec<String> {
        let mut failures = Vec::new();
        if let Some(path) = &launch.har {
            let traffic = self.browser.traffic(0..=u64::MAX, None).await;
            let har = Observed::to_har(traffic, &self.browser.state().redactor);
            failures.extend(fs::write(path, har.as_bytes(), Audience::Owner).err());
        }
        if let Some(running) = &mut self.running {
            failures.extend(running.save(&self.browser.cdp).await.err());
        }
        failures.iter().map(ToString::to_string).collect()
    }
}

/// A provider's own failures all come to this for the caller: there is no browser.
async fn fail_to_start(mut starter: Duplex, error: Error) {
    let error = match error.code {
        Code::InvalidInput | Code::ConfigError | Code::AuthRequired => error,
        _ => error.recode(Code::SessionUnavailable),
    };
    starter.writer.send_json(&Err::<Record, _>(error)).await;
}

/// The process's whole life.
pub(crate) async fn serve(env: &Environment) {
    let mut first = Duplex::standard();
    let Some(launch) = first.reader.receive_json::<Launch>().await else { return };
    let (scratch, mut janitor) =
        match Scratch::for_sockets().and_then(|dir| Ok((dir, Janitor::hire()?))) {
            Ok(both) => both,
            Err(error) => return fail_to_start(first, error).await,
        };
    // A start is never cut short, since a provider could be left with a browser that nobody ends.
    let is_unwanted = AtomicBool::new(false);
    let watch_starter = async {
        first.reader.closed().await;
        is_unwanted.store(true, Ordering::Relaxed);
        std::future::pending().await
    };
    let started = tokio::select! {
        biased;
        never = watch_starter => never,
        started = Session::start(&launch, env, &scratch, &mut janitor, &is_unwanted) => started,
    };
    let mut session = match started {
        Ok(session) => session,
        Err(error) => {
            janitor.finish().await;
            return fail_to_start(first, error).await;
        }
    };
    first.writer.send_json(&Ok::<_, Error>(&session.record)).await;

    let ending = session.serve(first, &launch).await;
    // The record is settled while the socket still answers, so that no successor has begun.
    let is_missed = launch.idle_seconds.is_some() && launch.tenure.is_none();
    if let Some(slot) = &launch.slot
        && let Ok(Some(record)) = slot.read()
        && record.pid == session.record.pid
    {
        // If this fails, the next call still finds that nothing answers.
        let _ = match ending.as_ref().err().filter(|_| is_missed).cloned() {
            None => fs::remove(&slot.path).map(drop),
            ended => slot.write(&Record { ended, ..record }),
        };
    }
    drop(session.listener.take());
    let notices = session.save(&launch).await;
    let released = janitor.finish().await;
    if let Some(running) = session.running {
        running.reap().await;
    }
    if let Ok(Some(mut caller)) = ending {
        let result = released.transpose().map(|was_there| json!({ "released": was_there }));
        caller.writer.send_json(&Reply { notices, ..result.into() }).await;
    }
}

async fn converse(browser: Arc<Browser>, mut caller: Duplex) -> Parting {
    caller.writer.send_json(&Greeting { protocol: PROTOCOL }).await;
    let lent = Arc::default();
    let last = loop {
        let Some(message) = caller.reader.receive().await else { break None };
        let reply = match serde_json::from_slice(&message) {
            Ok(Request::Call(call)) => tokio::select! {
                reply = answer(&browser, *call, Arc::clone(&lent)) => reply,
                () = caller.reader.closed() => break None,
            },
            Ok(last) => break Some(last),
            Err(error) => Reply::from(Err(verbs::other_version(&error))),
        };
        caller.writer.send_json(&reply).await;
    };
    browser.close_lent(&lent).await;
    match last {
        Some(Request::Stop) => Parting::Stop(caller),
        Some(_) => Parting::Leave(caller),
        None => Parting::HungUp,
    }
}

async fn answer(browser: &Arc<Browser>, call: Call, lent: Arc<crate::browser::Lent>) -> Reply {
    let (limit, is_recorded) = (Duration::from_millis(call.timeout_ms), call.is_recorded);
    let visit = match Visit::begin(browser, &call, lent).await {
        Ok(visit) => visit,
        Err(error) => return Err(error).into(),
    };
    let work = AssertUnwindSafe(verbs::perform(&visit, &call.task, call.args)).catch_unwind();
    let result = match timeout(limit, work).await {
        Ok(Ok(result)) => result,
        Ok(Err(_)) => Err(Error::internal("the verb panicked")),
        Err(_) => Err(Error::new(
            Code::NetworkError,
            format!("`{}` did not finish within the call's time limit", call.task),
        )
        .suggest("Allow more time with --timeout.")),
    };
    let traffic = if is_recorded { visit.traffic().await } else { Vec::new() };
    let notices = browser.take_notices();
    let result = result.map_err(|error| visit.explain(error));
    browser.state().redact(Reply { result, notices, traffic })
}
