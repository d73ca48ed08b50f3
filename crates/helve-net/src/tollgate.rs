//! A SOCKS5 proxy on loopback, through which a local browser makes every connection.
//!
//! A browser reports most of its requests, but not its WebSockets, and never the address
//! that a name stood for. Here each is checked, and the address that was checked is used.

use std::collections::VecDeque;
use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex, PoisonError};

use futures_util::FutureExt;
use futures_util::future::select_ok;
use helve_core::{Code, Error, Result};
use helve_exec::AddressGuard;
use helve_exec::policy::Fence;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::time::{Duration, sleep, timeout};
use url::Host;

use crate::live::CONNECT_TIMEOUT;
use crate::resolve::Pins;

/// How many failed connections are remembered.
const FAILURES_KEPT: usize = 32;

/// The head start of each of a name's addresses over the next.
const STAGGER: Duration = Duration::from_millis(100);

const SOCKS_VERSION: u8 = 5;
const SUCCEEDED: u8 = 0;
const HOST_UNREACHABLE: u8 = 4;

/// The proxy. It runs until its runtime ends.
#[derive(Clone, Debug)]
pub struct Tollgate {
    port: u16,
    fence: watch::Receiver<Arc<Fence>>,
    failures: Arc<Mutex<VecDeque<(String, Error)>>>,
}

/// Reads a greeting and a CONNECT request, and gives the host and the port.
async fn handshake(client: &mut TcpStream) -> io::Result<(String, u16)> {
    let unsupported = || io::Error::from(io::ErrorKind::Unsupported);
    let counted = async |client: &mut TcpStream| {
        let mut bytes = vec![0; client.read_u8().await?.into()];
        client.read_exact(&mut bytes).await.map(|_| bytes)
    };
    if client.read_u8().await? != SOCKS_VERSION {
        return Err(unsupported());
    }
    counted(client).await?;
    client.write_all(&[SOCKS_VERSION, 0]).await?;
    // Chromium gives every host as a name, even one that is an address.
    if client.read_u32().await?.to_be_bytes() != [SOCKS_VERSION, 1, 0, 3] {
        return Err(unsupported());
    }
    let host = String::from_utf8(counted(client).await?).map_err(|_| unsupported())?;
    Ok((host, client.read_u16().await?))
}

async fn connect(fence: &Fence, name: &str, port: u16) -> Result<(TcpStream, IpAddr)> {
    let failure = |what: &str, error: &dyn std::fmt::Display| {
        Error::new(Code::NetworkError, format!("cannot {what} {name}: {error}"))
    };
    fence.check_host(name)?;
    let host = name.parse().map_or(Host::Domain(name), Host::Ipv4);
    let host = name.parse().map_or(host, Host::Ipv6);
    let addresses = Pins::default().addresses(&host).await.map_err(|e| failure("resolve", &e))?;
    addresses.iter().try_for_each(|address| fence.check(name, *address))?;
    if addresses.is_empty() {
        return Err(failure("resolve", &"it has no address"));
    }
    let attempts = addresses.into_iter().zip(0..).map(|(address, turn)| {
        async move {
            if turn > 0 {
                sleep(STAGGER * turn).await;
            }
            TcpStream::connect(SocketAddr::new(address, port)).await.map(|server| (server, address))
        }
        .boxed()
    });
    let connected = timeout(CONNECT_TIMEOUT, select_ok(attempts)).await;
    let connected = connected.map_err(|_| {
        failure("connect to", &format!("there was no answer within {CONNECT_TIMEOUT:?}"))
    })?;
    connected.map(|(first, _)| first).map_err(|error| failure("connect to", &error))
}

impl Tollgate {
    /// Starts it. When `fence` changes, connections that the new one refuses are cut.
    pub async fn start(fence: watch::Receiver<Arc<Fence>>) -> Result<Self> {
        let cannot =
            |error| Error::new(Code::IoError, format!("cannot listen on loopback: {error}"));
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(cannot)?;
        let port = listener.local_addr().map_err(cannot)?.port();
        let gate = Self { port, fence, failures: Arc::default() };
        let serving = gate.clone();
        tokio::spawn(async move {
            loop {
                match listener.accept().await {
                    Ok((client, _)) => drop(tokio::spawn(serving.clone().carry(client))),
                    // Out of descriptors, until some connection ends.
                    Err(_) => sleep(STAGGER).await,
                }
            }
        });
        Ok(gate)
    }

    /// Its port on 127.0.0.1.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// Why the last connection to `host` failed. The browser is only told that it did.
    pub fn failure(&self, host: &str) -> Option<Error> {
        let failures = self.failures.lock().unwrap_or_else(PoisonError::into_inner);
        let host = host.trim_matches(['[', ']']);
        failures.iter().find(|(failed, _)| failed == host).map(|(_, error)| error.clone())
    }

    async fn carry(mut self, mut client: TcpStream) -> io::Result<()> {
        client.set_nodelay(true)?;
        let (host, port) = timeout(CONNECT_TIMEOUT, handshake(&mut client)).await??;
        let fence = Arc::clone(&self.fence.borrow_and_update());
        let reply = |status| [SOCKS_VERSION, status, 0, 1, 0, 0, 0, 0, 0, 0];
        let (mut server, address) = match connect(&fence, &host, port).await {
            Ok(connected) => connected,
            Err(error) => {
                {
                    let mut failures = self.failures.lock().unwrap_or_else(PoisonError::into_inner);
                    failures.push_front((host, error));
                    failures.truncate(FAILURES_KEPT);
                }
                return client.write_all(&reply(HOST_UNREACHABLE)).await;
            }
        };
        server.set_nodelay(true)?;
        client.write_all(&reply(SUCCEEDED)).await?;
        let is_refused = |fence: &Arc<Fence>| {
            fence.check_host(&host).and_then(|()| fence.check(&host, address)).is_err()
        };
        tokio::select! {
            copied = tokio::io::copy_bidirectional_with_sizes(&mut client, &mut server, 32 << 10, 32 << 10) => copied.map(drop),
            _ = self.fence.wait_for(is_refused) => Ok(()),
        }
    }
}
