//! A call's connection to a session. A request is sent once: if the connection breaks
//! after that, the call says that the outcome is unknown and does not try again.

use std::time::Duration;

use helve_core::{Code, Contract, Error, Result};
use helve_exec::Cx;
use helve_exec::policy::{Charter, Locals};
use helve_sys::background::{self, Background};
use helve_sys::fs;
use helve_sys::ipc::{self, Duplex};
use serde_json::{Value, json};
use tokio::time::timeout;

use crate::janitor::Janitor;
use crate::provider::kernel;
use crate::session::{Record, Slot};
use crate::verbs::{self, Task};
use crate::wire::{Call, Greeting, Launch, PROTOCOL, Reply, Request};
use crate::{daemon, fault};

/// How long a session's process may take to notice a caller.
const GREETING_TIME: Duration = Duration::from_secs(15);

/// The session gives up this much sooner than the call, so that its own account arrives.
const HEAD_START: Duration = Duration::from_millis(150);

/// Whose pages a link is for, which decides where they may go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// A verb's. Its pages' requests count as `browser open`, which may reach loopback.
    Verbs,
    /// Some other operation's, whose own requests they count as.
    Operation,
}

impl Purpose {
    pub(crate) fn charter(self, cx: &Cx) -> Charter {
        static OPEN: std::sync::LazyLock<Contract> = std::sync::LazyLock::new(verbs::opening);
        match self {
            Self::Verbs => cx.charter(&OPEN, Locals::Loopback),
            Self::Operation => cx.charter(cx.contract(), Locals::None),
        }
    }
}

/// What answers at a record's socket.
pub(crate) enum Found {
    Nothing,
    /// A process that takes connections and does not speak.
    Stuck,
    Session(Duplex, u32),
}

pub(crate) async fn knock(record: &Record) -> Found {
    let Some(mut line) = ipc::connect(&record.socket).await else { return Found::Nothing };
    match timeout(GREETING_TIME, line.reader.receive_json()).await {
        Ok(Some(Greeting { protocol })) => Found::Session(line, protocol),
        Ok(None) => Found::Nothing,
        Err(_) => Found::Stuck,
    }
}

pub(crate) struct Link {
    line: Duplex,
    purpose: Purpose,
    pub(crate) record: Record,
    /// The tab that calls are for, if not the active one.
    pub(crate) tab: Option<String>,
    pub(crate) accepts_dialog: bool,
    /// Whether the browser, or a tab, ends when this link does.
    pub(crate) holds: bool,
    /// Whether this link started the browser.
    pub(crate) is_new: bool,
}

impl Link {
    fn new(line: Duplex, record: Record, purpose: Purpose) -> Self {
        Self {
            line,
            purpose,
            record,
            tab: None,
            accepts_dialog: false,
            holds: false,
            is_new: false,
        }
    }

    /// Joins a session, if it is running.
    pub(crate) async fn join(record: &Record, purpose: Purpose) -> Result<Option<Self>> {
        let why = match knock(record).await {
            Found::Nothing => return Ok(None),
            Found::Session(line, PROTOCOL) => {
                return Ok(Some(Self::new(line, record.clone(), purpose)));
            }
            Found::Session(..) => "was started by another version of helve",
            Found::Stuck => &format!("does not answer within {GREETING_TIME:?}"),
        };
        let name = &record.name;
        Err(Error::new(Code::SessionUnavailable, format!("named session \"{name}\" {why}"))
            .suggest(format!("Run `helve browser session stop {name}`, and start it again.")))
    }

    /// Starts a session. Hold the lock of its slot, if it has one.
    pub(crate) async fn start(launch: &Launch, purpose: Purpose) -> Result<Self> {
        let (_process, mut line) = Background::own(daemon::ARGUMENT)?;
        let died =
            || Error::new(Code::SessionUnavailable, "the session's process died as it started");
        line.writer.send_json(launch).await;
        let record = line.reader.receive_json::<Result<Record>>().await.ok_or_else(died)??;
        line.reader.receive_json::<Greeting>().await.ok_or_else(died)?;
        Ok(Self {
            holds: launch.idle_seconds.is_none(),
            is_new: true,
            ..Self::new(line, record, purpose)
        })
    }

    /// Has the session do a task. The caller has passed the gate.
    pub(crate) async fn ask<T: Task>(&mut self, cx: &Cx, task: &T) -> Result<Value> {
        self.ask_by_name(cx, T::NAME, json!(task), T::SENDS_INPUT).await
    }

    pub(crate) async fn ask_by_name(
        &mut self,
        cx: &Cx,
        task: &str,
        args: Value,
        sends_input: bool,
    ) -> Result<Value> {
        let limit = cx.remaining().saturating_sub(HEAD_START);
        let call = Call {
            task: task.to_owned(),
            args,
            tab: self.tab.clone(),
            accepts_dialog: self.accepts_dialog,
            timeout_ms: u64::try_from(limit.as_millis()).unwrap_or(u64::MAX),
            charter: self.purpose.charter(cx),
            is_recorded: cx.is_recorded(),
        };
        let write = sends_input.then(|| cx.begin_opaque_act());
        self.line.writer.send_json(&Request::Call(call.into())).await;
        let reply = self.line.reader.receive_json::<Reply>().await.unwrap_or_else(|| {
            let broke =
                Error::new(Code::SessionUnavailable, "the session ended before it answered")
                    .suggest("Start it again.");
            Err(if sends_input { fault::after_input(broke) } else { broke }).into()
        });
        reply.notices.into_iter().for_each(|notice| cx.warn(notice));
        cx.witness(reply.traffic);
        if let Some(write) =
            write.filter(|_| !reply.result.as_ref().is_err_and(|error| error.outcome_ambiguous))
        {
            write.settle(reply.result.is_ok());
        }
        reply.result
    }

    /// Waits until whatever this link alone held is gone. Dropping it ends that too, later.
    pub(crate) async fn leave(mut self, cx: &Cx) {
        if !self.holds {
            return;
        }
        self.line.writer.send_json(&Request::Leave).await;
        let answer = timeout(cx.remaining() / 2, self.line.reader.receive_json::<Reply>()).await;
        if let Ok(Some(reply)) = answer {
            reply.warnings().into_iter().for_each(|warning| cx.warn(warning));
        }
    }
}

/// Removes what a session left if its janitor was killed with it.
pub(crate) fn sweep(record: &Record) -> Result<()> {
    let is_ours = record
        .scratch
        .file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"helve-"));
    if is_ours { fs::remove_tree(&record.scratch) } else { Ok(()) }
}

/// Ends a session in whatever state it is, and says whether its browser was still there.
pub(crate) async fn stop(cx: &Cx, slot: &Slot, record: &Record) -> Result<bool> {
    let mut was_there = false;
    match knock(record).await {
        Found::Session(mut line, _) => {
            line.writer.send_json(&Request::Stop).await;
            if let Some(Reply { result, notices, .. }) = line.reader.receive_json().await {
                notices.into_iter().for_each(|notice| cx.warn(notice));
                return result.map(|data| data["released"] != false);
            }
        }
        // It holds the socket, so the id is still its own. Its janitor does the rest.
        Found::Stuck => {
            background::end_group(record.pid, Duration::ZERO).await;
            was_there = true;
        }
        Found::Nothing => {}
    }
    if let Some(id) = &record.facts.kernel_session_id {
        let mut janitor = Janitor::hire()?;
        janitor.note(kernel::release(kernel::api(&cx.host().env)?, id)).await?;
        was_there |= janitor.finish().await.transpose()? == Some(true);
    }
    // Its janitor may be at the same work.
    let _ = sweep(record);
    fs::remove(&slot.path).map(|_| was_there)
}
