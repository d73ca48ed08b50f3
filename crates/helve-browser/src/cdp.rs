//! A client of the Chrome DevTools Protocol, over any link that carries its messages.
//!
//! Commands leave in the order in which they are made. One task reads, and hands each
//! event on before it looks at the next message, so state is never behind a reply.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use helve_core::{Code, Error, Result};
use helve_exec::web::Socket;
use helve_sys::ipc::Duplex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

use crate::fault;

/// The session of the browser itself.
pub(crate) const ROOT: &str = "";

/// What carries the messages.
pub(crate) enum Line {
    Pipe(Duplex),
    Socket(Box<dyn Socket>),
}

/// Something that the browser reports unasked.
pub(crate) struct Event<'a> {
    pub(crate) session: &'a str,
    pub(crate) method: &'a str,
    params: &'a RawValue,
}

impl Event<'_> {
    /// Its parameters. They are parsed only for the events that matter.
    pub(crate) fn params(&self) -> Value {
        serde_json::from_str(self.params.get()).unwrap_or_default()
    }
}

#[derive(Deserialize)]
struct Message<'a> {
    id: Option<u64>,
    #[serde(rename = "sessionId", default)]
    session: &'a str,
    #[serde(default)]
    method: &'a str,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    result: Option<Box<RawValue>>,
    error: Option<Value>,
}

struct Waiter {
    session: String,
    method: &'static str,
    reply: oneshot::Sender<Result<Box<RawValue>>>,
}

#[derive(Default)]
struct Ledger {
    last_id: u64,
    waiters: HashMap<u64, Waiter>,
    is_closed: bool,
}

/// The sending side of a connection.
#[derive(Clone)]
pub(crate) struct Cdp {
    outbox: mpsc::UnboundedSender<String>,
    ledger: Arc<Mutex<Ledger>>,
}

/// The task that carries a connection's messages.
pub(crate) struct Pump {
    cdp: Cdp,
    outbox: mpsc::UnboundedReceiver<String>,
}

/// An object in a page, which the page may not free until this is dropped.
pub(crate) struct RemoteObject {
    cdp: Cdp,
    session: String,
    pub(crate) id: String,
}

impl Drop for RemoteObject {
    fn drop(&mut self) {
        self.cdp.post(&self.session, "Runtime.releaseObject", json!({ "objectId": self.id }));
    }
}

impl Cdp {
    pub(crate) fn new() -> (Self, Pump) {
        let (sender, outbox) = mpsc::unbounded_channel();
        let cdp = Self { outbox: sender, ledger: Arc::default() };
        (cdp.clone(), Pump { cdp, outbox })
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Sends a command whose answer does not matter.
    pub(crate) fn post(&self, session: &str, method: &str, params: Value) -> u64 {
        let mut ledger = self.ledger();
        ledger.last_id += 1;
        let mut message = json!({ "id": ledger.last_id, "method": method });
        message["params"] = params;
        if session != ROOT {
            message["sessionId"] = session.into();
        }
        // Without a pump the connection is closed, which a waiter is told of.
        let _ = self.outbox.send(message.to_string());
        ledger.last_id
    }

    /// Sends a command now. The future only waits for its answer, for as long as that takes.
    pub(crate) fn send<T: DeserializeOwned>(
        &self,
        session: &str,
        method: &'static str,
        params: Value,
    ) -> impl Future<Output = Result<T>> + use<T> {
        let (reply, answer) = oneshot::channel();
        // The runtime has one thread, so no answer can come between these two steps.
        let id = self.post(session, method, params);
        let mut ledger = self.ledger();
        if !ledger.is_closed {
            ledger.waiters.insert(id, Waiter { session: session.to_owned(), method, reply });
        }
        async move {
            let raw = answer.await.map_err(|_| fault::browser_gone())??;
            serde_json::from_str(raw.get()).map_err(|error| {
                Error::internal(format!("the browser's answer to {method} is unreadable: {error}"))
            })
        }
    }

    /// Asks for nothing, to see whether a page answers.
    pub(crate) fn ping(&self, session: &str) -> impl Future<Output = Result<Value>> + use<> {
        self.send(session, "Runtime.evaluate", json!({ "expression": "0" }))
    }

    /// Takes charge of an object that an answer has named.
    pub(crate) fn hold(&self, session: &str, id: &str) -> RemoteObject {
        RemoteObject { cdp: self.clone(), session: session.to_owned(), id: id.to_owned() }
    }

    /// Fails what was asked of a session that will never answer.
    pub(crate) fn abandon(&self, session: &str, error: &Error) {
        for (_, waiter) in self.ledger().waiters.extract_if(|_, waiter| waiter.session == session) {
            // Nobody may be waiting any more.
            let _ = waiter.reply.send(Err(error.clone()));
        }
    }

    fn take(&self, text: &str, on_event: &impl Fn(Event<'_>)) {
        // A page can cut a string anywhere.
        let mended = helve_core::json::mend_surrogates(text);
        let Ok(Message { id, session, method, params, result, error }) =
            serde_json::from_str(mended.as_deref().unwrap_or(text))
        else {
            return;
        };
        let Some(id) = id else {
            return params
                .into_iter()
                .for_each(|params| on_event(Event { session, method, params }));
        };
        if let Some(waiter) = self.ledger().waiters.remove(&id) {
            let why = error.as_ref().and_then(|error| error["message"].as_str());
            let refused = || fault::refused(waiter.method, why.unwrap_or("no reason given"));
            // Nobody may be waiting any more.
            let _ = waiter.reply.send(result.ok_or_else(refused));
        }
    }
}

impl Pump {
    /// Carries messages until the line breaks.
    pub(crate) async fn run(self, line: Line, on_event: impl Fn(Event<'_>)) {
        let Self { cdp, mut outbox } = self;
        let carried = match line {
            Line::Pipe(Duplex { mut reader, mut writer }) => {
                let reading = async {
                    while let Some(message) = reader.try_receive().await? {
                        cdp.take(&String::from_utf8_lossy(&message), &on_event);
                    }
                    Ok(())
                };
                let writing = async {
                    while let Some(message) = outbox.recv().await
                        && writer.send(message).await
                    {}
                };
                tokio::select! { read = reading => read, () = writing => Ok(()) }
            }
            Line::Socket(mut socket) => loop {
                let carried = tokio::select! {
                    message = socket.receive() => message.map(|text| cdp.take(&text, &on_event)),
                    Some(message) = outbox.recv() => socket.send(&message).await,
                };
                if carried.is_err() {
                    break carried;
                }
            },
        };
        let closed = Ledger { is_closed: true, ..Ledger::default() };
        let Ledger { waiters, .. } = std::mem::replace(&mut *cdp.ledger(), closed);
        if let Some(cause) = carried.err().filter(|error| error.code == Code::ResponseTooLarge) {
            for waiter in waiters.into_values() {
                // Nobody may be waiting any more.
                let _ = waiter.reply.send(Err(fault::cut_off(&cause)));
            }
        }
    }
}
