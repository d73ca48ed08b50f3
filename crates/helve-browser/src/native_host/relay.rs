//! The native host: it carries CDP between sessions and the extension, which decides
//! which tabs a session may have. It lives as long as the extension keeps it.

use std::collections::HashMap;

use helve_core::Result;
use helve_exec::Host;
use helve_sys::Environment;
use helve_sys::fs::Scratch;
use helve_sys::ipc::{Duplex, Listener, Reader};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::mpsc::{self, UnboundedSender};

use crate::janitor::{Chore, Janitor};
use crate::session::Record;

/// A browser takes no message over 1 MB from its host, and JSON can make text six times as long.
const PIECE_BYTES: usize = 150_000;

/// What the extension says to a session.
#[derive(Deserialize)]
struct Outgoing {
    client: u64,
    message: Box<RawValue>,
}

enum Traffic {
    FromExtension(Outgoing),
    FromClient(Value),
    ClientLeft(u64),
    ExtensionLeft,
}

/// Native messages are JSON, each after its length in the machine's own byte order.
async fn read_native(reader: &mut Reader) -> Option<Vec<u8>> {
    let mut length = [0; 4];
    reader.0.read_exact(&mut length).await.ok()?;
    let mut message = vec![0; usize::try_from(u32::from_ne_bytes(length)).ok()?];
    reader.0.read_exact(&mut message).await.ok().map(|_| message)
}

async fn listen_to_extension(mut reader: Reader, traffic: UnboundedSender<Traffic>) -> Option<()> {
    while let Some(message) = read_native(&mut reader).await {
        if let Ok(outgoing) = serde_json::from_slice(&message) {
            traffic.send(Traffic::FromExtension(outgoing)).ok()?;
        }
    }
    traffic.send(Traffic::ExtensionLeft).ok()
}

async fn listen_to_client(
    client: u64,
    mut reader: Reader,
    traffic: UnboundedSender<Traffic>,
) -> Option<()> {
    while let Some(message) = reader.receive().await {
        let text = String::from_utf8_lossy(&message);
        let mut rest = &*text;
        while !rest.is_empty() {
            let piece;
            (piece, rest) = rest.split_at(rest.floor_char_boundary(PIECE_BYTES));
            traffic
                .send(Traffic::FromClient(
                    json!({ "client": client, "piece": piece, "more": !rest.is_empty() }),
                ))
                .ok()?;
        }
    }
    traffic.send(Traffic::ClientLeft(client)).ok()
}

/// The host's whole life. A record that it leaves behind names a socket where nothing answers.
pub(crate) async fn serve(env: Environment) -> Result<()> {
    let (host, scratch, mut janitor) =
        (Host::new(env, "/".into())?, Scratch::for_sockets()?, Janitor::hire()?);
    // A browser that exits may simply kill its hosts.
    janitor.note(Chore::RemoveDir(scratch.path().to_owned())).await?;
    let mut listener = Listener::bind(scratch.path())?;
    let socket = listener.address().to_owned();
    super::slot(&host).write(&Record {
        version: Record::VERSION,
        pid: std::process::id(),
        socket,
        ..Record::default()
    })?;

    let (Duplex { reader, writer: mut extension }, (sender, mut traffic)) =
        (Duplex::standard(), mpsc::unbounded_channel());
    tokio::spawn(listen_to_extension(reader, sender.clone()));
    let (mut clients, mut last_client) = (HashMap::new(), 0);
    loop {
        let next = tokio::select! {
            Some(next) = traffic.recv() => next,
            arrival = listener.accept() => {
                if let Some(Duplex { reader, writer }) = arrival {
                    last_client += 1;
                    clients.insert(last_client, writer);
                    tokio::spawn(listen_to_client(last_client, reader, sender.clone()));
                }
                continue;
            }
        };
        let message = match next {
            Traffic::ExtensionLeft => return Ok(()),
            Traffic::FromExtension(Outgoing { client, message }) => {
                if let Some(writer) = clients.get_mut(&client) {
                    writer.send(message.get()).await;
                }
                continue;
            }
            Traffic::FromClient(message) => message,
            Traffic::ClientLeft(client) => {
                clients.remove(&client);
                json!({ "client": client, "left": true })
            }
        };
        let text = message.to_string();
        let length = u32::try_from(text.len()).expect("a piece is small").to_ne_bytes();
        // If the extension has gone, its reader is about to say so.
        let _ = extension.0.write_all(&[&length, text.as_bytes()].concat()).await;
        let _ = extension.0.flush().await;
    }
}
