//! The transport that carries a call's requests over the network. Sockets are
//! opened here and nowhere else.

#![expect(clippy::disallowed_methods, clippy::disallowed_types, reason = "this crate owns sockets")]

mod listener;
mod live;
mod resolve;
mod tls;
mod tollgate;
mod websocket;

pub use listener::Listener;
pub use live::Live;
pub use resolve::is_loopback;
pub use tollgate::Tollgate;

/// Whether something on this machine takes connections at a port.
pub async fn is_listening(port: u16) -> bool {
    tokio::net::TcpStream::connect((std::net::Ipv4Addr::LOCALHOST, port)).await.is_ok()
}
