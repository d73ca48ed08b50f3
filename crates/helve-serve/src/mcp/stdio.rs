//! MCP on standard input and output.

use std::io;
use std::sync::Arc;

use helve_sys::signal::Interrupts;
use rmcp::model::{ClientJsonRpcMessage, JsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::{RoleServer, ServerHandler, ServiceExt};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::{Handler, malformed};
use crate::Server;
use crate::lines::{self, INVALID_REQUEST, Lines, Outlet};

struct Stdio {
    incoming: mpsc::Receiver<Value>,
    outlet: Outlet,
    /// Until then a response is a stray, on which the SDK would hang up.
    has_asked: bool,
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.has_asked |= matches!(message, JsonRpcMessage::Request(_));
        let outlet = self.outlet.clone();
        async move {
            let is_read = outlet.send(serde_json::to_string(&message)?).await;
            is_read.then_some(()).ok_or_else(|| io::ErrorKind::BrokenPipe.into())
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            let value = self.incoming.recv().await?;
            if let Some(refusal) = malformed::opening(&value) {
                self.answer(refusal);
                continue;
            }
            match ClientJsonRpcMessage::deserialize(&value) {
                Ok(JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_)) if !self.has_asked => {}
                // With an id that no request may have, the SDK takes one for a notification.
                Ok(JsonRpcMessage::Notification(_)) if value.get("id").is_some() => {
                    self.refuse(&value)
                }
                Ok(message) => return Some(message),
                Err(_) => self.refuse(&value),
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stdio {
    fn refuse(&self, message: &Value) {
        let why = r#"this is no JSON-RPC message: it needs "jsonrpc": "2.0", a method, params that are an object, and for a request an id that is a string or a whole number"#;
        self.answer(lines::failure(&message["id"], INVALID_REQUEST, why));
    }

    /// It is sent by a task of its own, since `receive` may be dropped at any time.
    fn answer(&self, refusal: Value) {
        let outlet = self.outlet.clone();
        tokio::spawn(async move { outlet.send(refusal.to_string()).await });
    }
}

/// The client at the other end of the standard streams, and the task that answers it.
#[derive(Debug)]
pub struct Session {
    task: JoinHandle<()>,
    outlet: Outlet,
    ended: CancellationToken,
}

impl Session {
    /// Has `handler` answer messages of up to `limit` bytes.
    pub fn open(handler: impl ServerHandler, limit: usize) -> Self {
        let Lines { incoming, outlet, ended } = Lines::open(limit);
        let transport = Stdio { incoming, outlet: outlet.clone(), has_asked: false };
        let task = tokio::spawn(async move {
            if let Ok(running) = handler.serve(transport).await {
                let _ = running.waiting().await;
            }
        });
        Self { task, outlet, ended }
    }

    /// Waits until the client has gone, and calls should be cancelled.
    pub async fn over(&mut self) {
        tokio::select! {
            _ = &mut self.task => {}
            () = lines::departure(&self.ended) => {}
        }
    }

    /// Passes on how the cancelled calls ended.
    pub async fn close(self) {
        if self.ended.is_cancelled() && !self.task.is_finished() {
            let _ = tokio::time::timeout(lines::FLUSH_TIME, self.task).await;
        }
        self.outlet.flush().await;
    }
}

/// Serves the client at the other end of the standard streams, until it goes.
pub async fn serve(server: Arc<Server>) {
    let mut interrupts = Interrupts::catch();
    let mut session = Session::open(Handler::new(Arc::clone(&server)), server.limits.message_bytes);
    tokio::select! {
        () = session.over() => {}
        () = server.tidy() => {}
        () = interrupts.next() => {}
    }
    server.wind_down(async {}).await;
    session.close().await;
}
