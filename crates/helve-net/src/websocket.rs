//! WebSockets, opened by an HTTP upgrade so that the address guard, TLS and
//! proxies apply to them as to any request.

use async_trait::async_trait;
use futures_util::{SinkExt, StreamExt};
use helve_core::{Code, Error, Result, text};
use helve_exec::AddressGuard;
use helve_exec::web::{self, Request, Socket, StatusCode, header};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::error::CapacityError;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};
use tokio_tungstenite::tungstenite::{self, Message};

use crate::Live;
use crate::live::failure;

struct Open(WebSocketStream<reqwest::Upgraded>);

pub(crate) async fn open(
    live: &Live,
    request: &Request,
    guard: &dyn AddressGuard,
) -> Result<Box<dyn Socket>> {
    let mut upgrade = request.clone();
    let scheme = if matches!(request.url.scheme(), "wss" | "https") { "https" } else { "http" };
    upgrade
        .url
        .set_scheme(scheme)
        .map_err(|()| Error::invalid_input("a WebSocket needs a ws or wss URL"))?;
    let key = generate_key();
    upgrade.set_header("connection", "Upgrade")?;
    upgrade.set_header("upgrade", "websocket")?;
    upgrade.set_header("sec-websocket-version", "13")?;
    upgrade.set_header("sec-websocket-key", &key)?;

    let response = live.dispatch(&upgrade, true, guard).await?;
    if response.status() != StatusCode::SWITCHING_PROTOCOLS {
        return Err(web::status_error(
            request,
            response.status(),
            response.headers(),
            b"no WebSocket upgrade",
        ));
    }
    let accept = response.headers().get(header::SEC_WEBSOCKET_ACCEPT);
    if accept.is_none_or(|accept| *accept != derive_accept_key(key.as_bytes())) {
        return Err(Error::internal(format!(
            "{} gave a wrong WebSocket handshake",
            request.label()
        )));
    }
    let stream = response.upgrade().await.map_err(|error| failure(&request.label(), error))?;
    let limit = Some(live.max_message_bytes);
    let config = WebSocketConfig::default().max_message_size(limit).max_frame_size(limit);
    Ok(Box::new(Open(WebSocketStream::from_raw_socket(stream, Role::Client, Some(config)).await)))
}

fn broken(error: tungstenite::Error) -> Error {
    if let tungstenite::Error::Capacity(CapacityError::MessageTooLong { max_size, .. }) = error {
        let limit = text::size(max_size as u64);
        return Error::new(
            Code::ResponseTooLarge,
            format!("a WebSocket message is over the size limit of {limit}"),
        );
    }
    Error::new(Code::NetworkError, format!("the WebSocket broke: {error}"))
}

#[async_trait]
impl Socket for Open {
    async fn send(&mut self, text: &str) -> Result<()> {
        self.0.send(Message::text(text)).await.map_err(broken)
    }

    async fn receive(&mut self) -> Result<String> {
        loop {
            let reason = match self.0.next().await.transpose().map_err(broken)? {
                Some(Message::Text(text)) => return Ok(text.as_str().to_owned()),
                Some(Message::Binary(bytes)) => {
                    return Ok(String::from_utf8_lossy(&bytes).into_owned());
                }
                Some(Message::Close(Some(frame))) => format!(": {frame}"),
                Some(Message::Close(None)) | None => String::new(),
                Some(_) => continue,
            };
            return Err(Error::new(
                Code::NetworkError,
                format!("the WebSocket closed before it answered{reason}"),
            ));
        }
    }
}
