//! Calls over D-Bus, many at once. zbus would show each reply to every caller that is waiting, so
//! replies are handed out here.

use std::collections::{HashMap, HashSet};
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::StreamExt;
use helve_core::{Code, Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::{Semaphore, oneshot};
use tokio::task::AbortHandle;
use tokio::time::timeout;
use zbus::message::Type;
use zbus::zvariant::{DynamicType, OwnedObjectPath, OwnedValue, Value};
use zbus::{Connection, Message, MessageStream, connection, zvariant};

use crate::{PATIENCE, Rect, gone, hung};

/// How many calls may await their replies.
const WINDOW: usize = 256;
const PROPERTIES: &str = "org.freedesktop.DBus.Properties";

#[derive(Default)]
struct Waiting {
    callers: Mutex<HashMap<NonZeroU32, oneshot::Sender<Message>>>,
    replies: AtomicU64,
}

impl Waiting {
    fn callers(&self) -> MutexGuard<'_, HashMap<NonZeroU32, oneshot::Sender<Message>>> {
        self.callers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) struct Bus {
    connection: Connection,
    waiting: Arc<Waiting>,
    room: Semaphore,
    /// Those who have left a call unanswered, for whom no other waits.
    silent: Mutex<HashSet<String>>,
    reader: AbortHandle,
}

impl Drop for Bus {
    fn drop(&mut self) {
        self.reader.abort();
    }
}

fn refused(why: impl std::fmt::Display) -> Error {
    Error::new(Code::ApiError, why.to_string())
}

impl Bus {
    /// `is_direct` says that an application is at the other end, and no bus.
    pub(super) async fn open(address: &str, is_direct: bool) -> Result<Self> {
        // Other transports would reach a host, or run a program.
        let address = address
            .split(';')
            .find(|it| it.starts_with("unix:"))
            .ok_or_else(|| refused("its address is no socket"))?;
        let builder = connection::Builder::address(address).map_err(refused)?;
        Self::over(if is_direct { builder.p2p() } else { builder }).await
    }

    pub(super) async fn over(builder: connection::Builder<'_>) -> Result<Self> {
        let builder = builder.max_queued(4 * WINDOW);
        let connection = timeout(PATIENCE, builder.build())
            .await
            .map_err(|_| hung("D-Bus", PATIENCE))?
            .map_err(refused)?;
        let (mut stream, waiting) = (MessageStream::from(&connection), Arc::<Waiting>::default());
        let shared = Arc::clone(&waiting);
        let reader = tokio::spawn(async move {
            while let Some(Ok(message)) = stream.next().await {
                let Some(serial) = message.header().reply_serial() else { continue };
                shared.replies.fetch_add(1, Relaxed);
                if let Some(caller) = shared.callers().remove(&serial) {
                    // It may have given up.
                    let _ = caller.send(message);
                }
            }
            shared.callers().clear();
        });
        Ok(Self {
            connection,
            waiting,
            room: Semaphore::new(WINDOW),
            silent: Mutex::default(),
            reader: reader.abort_handle(),
        })
    }

    fn silent(&self) -> MutexGuard<'_, HashSet<String>> {
        self.silent.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Fails if the owner of `name` has left a call unanswered.
    pub(super) fn check_alive(&self, name: &str, who: &str) -> Result<()> {
        if self.silent().contains(name) { Err(hung(who, PATIENCE)) } else { Ok(()) }
    }

    /// A slow peer is waited for as long as it answers anything.
    async fn ask(&self, call: &Message, name: &str, who: &str) -> Result<Message> {
        let _room = self.room.acquire().await;
        self.check_alive(name, who)?;
        let (caller, reply) = oneshot::channel();
        self.waiting.callers().insert(call.primary_header().serial_num(), caller);
        let mut exchange = std::pin::pin!(async {
            self.connection.send(call).await.ok()?;
            reply.await.ok()
        });
        loop {
            let before = self.waiting.replies.load(Relaxed);
            match timeout(PATIENCE / 2, &mut exchange).await {
                Ok(reply) => return reply.ok_or_else(|| gone(who)),
                Err(_) if self.waiting.replies.load(Relaxed) != before => {}
                Err(_) => match timeout(PATIENCE / 2, &mut exchange).await {
                    Ok(reply) => return reply.ok_or_else(|| gone(who)),
                    Err(_) => break,
                },
            }
        }
        self.silent().insert(name.to_owned());
        Err(hung(who, PATIENCE))
    }
}

/// Something that answers calls. An interface with no dot in its name is one of AT-SPI's.
#[derive(Clone, Copy)]
pub(super) struct Object<'a> {
    pub(super) bus: &'a Bus,
    pub(super) name: &'a str,
    pub(super) path: &'a str,
    /// What a person calls its owner.
    pub(super) label: &'a str,
}

fn in_full(interface: &str) -> String {
    if interface.contains('.') {
        interface.to_owned()
    } else {
        format!("org.a11y.atspi.{interface}")
    }
}

impl Object<'_> {
    /// What it does not have to offer is `api_error`.
    pub(super) async fn call<T: DeserializeOwned + zvariant::Type>(
        self,
        interface: &str,
        method: &str,
        args: &(impl Serialize + DynamicType + Sync),
    ) -> Result<T> {
        let interface = in_full(interface);
        let call = Message::method_call(self.path, method)
            .and_then(|it| it.destination(self.name)?.interface(interface.as_str())?.build(args))
            .map_err(refused)?;
        let reply = self.bus.ask(&call, self.name, self.label).await?;
        if reply.message_type() != Type::Error {
            return reply.body().deserialize().map_err(refused);
        }
        match reply.header().error_name().and_then(|name| name.rsplit('.').next()) {
            Some("ServiceUnknown" | "NoReply" | "NameHasNoOwner") => Err(gone(self.label)),
            name => Err(refused(format!(
                "{} refused {method}: {}",
                self.label,
                name.unwrap_or_default()
            ))),
        }
    }

    pub(super) async fn get<T: TryFrom<OwnedValue>>(
        self,
        interface: &str,
        property: &str,
    ) -> Result<T> {
        let value: OwnedValue =
            self.call(PROPERTIES, "Get", &(in_full(interface), property)).await?;
        value.try_into().map_err(|_| refused(format!("{property} is of another type")))
    }

    pub(super) async fn set(self, interface: &str, property: &str, value: Value<'_>) -> Result<()> {
        self.call(PROPERTIES, "Set", &(in_full(interface), property, value)).await
    }

    pub(super) async fn name(self) -> Result<String> {
        self.get("Accessible", "Name").await
    }

    /// The owner and the path of each.
    pub(super) async fn children(self) -> Result<Vec<(String, String)>> {
        let all: Vec<(String, OwnedObjectPath)> =
            self.call("Accessible", "GetChildren", &()).await?;
        Ok(all.into_iter().map(|(name, path)| (name, path.to_string())).collect())
    }

    /// The path that a call gives, unless that stands for none.
    pub(super) async fn reach(
        self,
        interface: &str,
        method: &str,
        args: &(impl Serialize + DynamicType + Sync),
    ) -> Option<String> {
        let (_, path): (String, OwnedObjectPath) = self.call(interface, method, args).await.ok()?;
        Some(path.to_string()).filter(|path| !path.ends_with("/null"))
    }

    pub(super) async fn parent(self) -> Option<String> {
        let (_, path): (String, OwnedObjectPath) = self.get("Accessible", "Parent").await.ok()?;
        Some(path.to_string()).filter(|path| !path.ends_with("/null") && !path.ends_with("/root"))
    }

    pub(super) async fn state_bits(self) -> Result<u64> {
        let words: Vec<u32> = self.call("Accessible", "GetState", &()).await?;
        Ok(words.iter().take(2).rev().fold(0, |bits, word| bits << 32 | u64::from(*word)))
    }

    pub(super) async fn role(self) -> Result<u32> {
        self.call("Accessible", "GetRole", &()).await
    }

    /// Where its toolkit says that it is.
    pub(super) async fn bounds(self) -> Option<Rect> {
        let (x, y, w, h) = self.call("Component", "GetExtents", &0_u32).await.ok()?;
        Some(Rect { x, y, w, h }).filter(|_| {
            w > 0 && h > 0 && [x, y, w, h].iter().all(|it: &i32| it.unsigned_abs() < 1 << 24)
        })
    }
}
