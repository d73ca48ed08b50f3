//! The background process that keeps one server warm. It serves calls until it is idle for too
//! long, is stopped, or loses the server. The server ends with it, even if it is killed.
//!
//! A connection carries `Hello`, the server's readiness, a request and its result. So a caller
//! sends no request until it is sure to be heard.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use helve_core::{Code, Error, Result};
use helve_sys::background;
use helve_sys::fs::{self, Audience, Lock, Scratch};
use helve_sys::ipc::{Duplex, Listener};
use helve_sys::process::{Program, reaper};
use helve_sys::signal::Interrupts;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::session::{Handshake, Session, unanswered};

pub(super) const ARGUMENT: &str = "__mcp-host";

/// Raised when a message comes to mean something else. A caller then starts a host of its own.
pub(super) const PROTOCOL: u32 = 1;

/// A server may have to be downloaded first.
const STARTING_TIME: Duration = Duration::from_secs(5 * 60);

/// How long a server gets to end by itself once its input is closed.
const ENDING_TIME: Duration = Duration::from_secs(1);

/// How often to look whether the server is still there.
const PULSE: Duration = Duration::from_secs(1);

/// What a new host is told.
#[derive(Serialize, Deserialize)]
pub(super) struct Launch {
    pub(super) name: String,
    pub(super) file: PathBuf,
    pub(super) args: Vec<String>,
    pub(super) env: Vec<(String, String)>,
    pub(super) dir: Option<PathBuf>,
    pub(super) withheld: Vec<String>,
    pub(super) idle_ms: u64,
    pub(super) handshake: Handshake,
    /// The file that is to hold its address.
    pub(super) record: PathBuf,
}

/// The lock that is held by the host whose address is in `record`.
pub(super) fn lock_of(record: &Path) -> PathBuf {
    record.with_extension("lock")
}

/// What a caller says first. These must stay as they are for good.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Hello {
    Call,
    Stop,
}

/// Empty while the server starts.
type Readiness = Option<Result<Arc<Session>>>;

/// A connection that waits for the host's end.
enum Waiting {
    ToSeeItStop(Duplex),
    /// Its request was lost with the server.
    ToHearWhy(Duplex),
}

/// Acts as a host, if that is what the program was started as, and says whether it was.
/// Call it before anything has been opened.
pub fn serve_if_host(first_argument: &OsStr) -> bool {
    if first_argument != ARGUMENT {
        return false;
    }
    reaper::enable();
    background::live(async |_| {
        let mut first = Duplex::standard();
        let Some(launch) = first.reader.receive_json::<Launch>().await else { return };
        match take_office(&launch) {
            Ok(Some((lock, folder, listener))) => {
                let waiting = serve(&launch, first, listener).await;
                drop((lock, folder, waiting));
            }
            Ok(None) => {}
            Err(error) => drop(first.writer.send_json(&Err::<(), _>(error)).await),
        }
    });
    true
}

/// `None` if another host has it.
fn take_office(launch: &Launch) -> Result<Option<(Lock, Scratch, Listener)>> {
    let Some(lock) = Lock::try_acquire(&lock_of(&launch.record))? else { return Ok(None) };
    let folder = Scratch::for_sockets()?;
    let listener = Listener::bind(folder.path())?;
    fs::write(&launch.record, listener.address().as_bytes(), Audience::Owner)?;
    Ok(Some((lock, folder, listener)))
}

/// Gives the connections that are to be closed last of all.
async fn serve(launch: &Launch, first: Duplex, mut listener: Listener) -> Vec<Duplex> {
    let Launch { name, file, args, env, dir, withheld, idle_ms, handshake, .. } = launch;
    let program = Program {
        name: name.into(),
        args: args.clone(),
        env: env.clone(),
        dir: dir.clone(),
        ..Program::default()
    };
    let withheld: Vec<_> = withheld.iter().map(String::as_str).collect();
    let mut start =
        Box::pin(timeout(STARTING_TIME, Session::start(program, file, &withheld, *handshake)));
    let (readiness, idle_time) = (watch::Sender::new(None), Duration::from_millis(*idle_ms));
    let mut callers = FuturesUnordered::from_iter([converse(first, readiness.subscribe())]);
    let (mut partner, mut waiting, mut interrupts) = (None, Vec::new(), Interrupts::catch());
    let mut last_use = Instant::now();
    let is_lost = || match &*readiness.borrow() {
        Some(ready) => !ready.as_ref().is_ok_and(|session: &Arc<Session>| !session.is_over()),
        None => false,
    };
    while waiting.is_empty() && !is_lost() {
        tokio::select! {
            started = &mut start, if partner.is_none() => {
                let late = || Error::new(Code::UpstreamError, format!("the server did not start within {STARTING_TIME:?}"));
                let session = started.unwrap_or_else(|_| Err(late())).map(|(session, program)| {
                    partner = Some(program);
                    Arc::new(session)
                });
                readiness.send_replace(Some(session));
            }
            Some(parting) = callers.next() => {
                waiting.extend(parting);
                last_use = Instant::now();
            }
            caller = listener.accept() => match caller {
                Some(caller) => callers.push(converse(caller, readiness.subscribe())),
                None => sleep(Duration::from_millis(10)).await,
            },
            () = sleep_until(last_use + idle_time), if callers.is_empty() => break,
            () = interrupts.next() => break,
            () = sleep(PULSE) => {}
        }
    }
    // If this fails, the next caller still finds that nothing answers.
    let _ = fs::remove(&launch.record);
    drop((listener, start));
    if is_lost() {
        // The calls in progress are failing too.
        let _ = timeout(ENDING_TIME, async {
            while let Some(parting) = callers.next().await {
                waiting.extend(parting);
            }
        })
        .await;
    }
    drop(callers);
    if let Some(session) =
        readiness.send_replace(None).and_then(Result::ok).and_then(Arc::into_inner)
    {
        session.close().await;
    }
    let ending = match partner {
        Some(partner) => partner.part(ENDING_TIME).await,
        None => String::new(),
    };
    let mut last = Vec::new();
    for connection in waiting {
        match connection {
            Waiting::ToSeeItStop(line) => last.push(line),
            Waiting::ToHearWhy(mut line) => drop(
                line.writer
                    .send_json(&Err::<Value, _>(unanswered(&format!("it ended ({ending})"))))
                    .await,
            ),
        }
    }
    last
}

async fn converse(
    mut caller: Duplex,
    mut readiness: watch::Receiver<Readiness>,
) -> Option<Waiting> {
    if let Hello::Stop = caller.reader.receive_json().await? {
        return Some(Waiting::ToSeeItStop(caller));
    }
    let ready = tokio::select! {
        ready = readiness.wait_for(Option::is_some) => ready.ok()?.clone()?,
        () = caller.reader.closed() => return None,
    };
    if ready.as_ref().is_ok_and(|session| session.is_over()) {
        return None;
    }
    caller.writer.send_json(&ready.as_ref().map(drop)).await;
    let (session, request) = (ready.ok()?, caller.reader.receive_json().await?);
    let result = tokio::select! {
        result = session.call(request) => result,
        () = caller.reader.closed() => return None,
    };
    if result.as_ref().is_err_and(|error| error.code == Code::UpstreamError) && session.is_over() {
        return Some(Waiting::ToHearWhy(caller));
    }
    caller.writer.send_json(&result).await;
    None
}
