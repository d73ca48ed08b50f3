//! Talking to another process of the same user: over a Unix socket, or a named pipe on Windows.

use std::path::Path;

use helve_core::{Code, Error, Result, text};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};

/// The longest message.
const MAX_MESSAGE_BYTES: u64 = 512 << 20;

/// The receiving half of a connection.
pub struct Reader(pub BufReader<Box<dyn AsyncRead + Send + Sync + Unpin>>);

/// The sending half of a connection.
pub struct Writer(pub Box<dyn AsyncWrite + Send + Sync + Unpin>);

/// A connection whose messages each end with a NUL, as those of Chromium's debugging pipe do.
pub struct Duplex {
    /// What comes in.
    pub reader: Reader,
    /// What goes out.
    pub writer: Writer,
}

impl Duplex {
    pub(crate) fn new(
        read: impl AsyncRead + Send + Sync + Unpin + 'static,
        write: impl AsyncWrite + Send + Sync + Unpin + 'static,
    ) -> Self {
        let reader = Reader(BufReader::with_capacity(64 << 10, Box::new(read)));
        Self { reader, writer: Writer(Box::new(write)) }
    }

    /// This process's standard input and output.
    pub fn standard() -> Self {
        Self::new(tokio::io::stdin(), tokio::io::stdout())
    }
}

impl Reader {
    /// The next message, or `None` once no whole one can come. Dropped early, it loses a part.
    pub async fn receive(&mut self) -> Option<Vec<u8>> {
        self.try_receive().await.ok()?
    }

    /// The same, but a message that is too long is an error.
    pub async fn try_receive(&mut self) -> Result<Option<Vec<u8>>> {
        let (mut message, mut within) = (Vec::new(), (&mut self.0).take(MAX_MESSAGE_BYTES));
        let is_whole = within.read_until(0, &mut message).await.is_ok() && message.pop() == Some(0);
        if !is_whole && within.limit() == 0 {
            let why = format!("a message is over the limit of {}", text::size(MAX_MESSAGE_BYTES));
            return Err(Error::new(Code::ResponseTooLarge, why));
        }
        Ok(is_whole.then_some(message))
    }

    /// The next message as JSON, unless the connection has ended or speaks otherwise.
    pub async fn receive_json<T: DeserializeOwned>(&mut self) -> Option<T> {
        serde_json::from_slice(&self.receive().await?).ok()
    }

    /// Ends when the other side hangs up. It reads nothing.
    pub async fn closed(&mut self) {
        if self.0.fill_buf().await.is_ok_and(|waiting| !waiting.is_empty()) {
            std::future::pending().await
        }
    }
}

impl Writer {
    /// Sends a message that holds no NUL, and says whether all of it went out.
    pub async fn send(&mut self, message: impl Into<Vec<u8>>) -> bool {
        let mut message = message.into();
        message.push(0);
        self.0.write_all(&message).await.is_ok() && self.0.flush().await.is_ok()
    }

    /// Sends a message as JSON, and says whether it went out.
    pub async fn send_json(&mut self, message: &impl Serialize) -> bool {
        match serde_json::to_vec(message) {
            Ok(bytes) => self.send(bytes).await,
            Err(_) => false,
        }
    }
}

fn failure(address: &str) -> impl Fn(std::io::Error) -> Error {
    move |error| Error::new(Code::IoError, format!("cannot listen at {address}: {error}"))
}

/// Accepts connections from its owner's processes.
#[derive(Debug)]
pub struct Listener {
    #[cfg(unix)]
    inner: tokio::net::UnixListener,
    #[cfg(windows)]
    inner: tokio::net::windows::named_pipe::NamedPipeServer,
    address: String,
}

impl Listener {
    /// What [`connect`] takes.
    pub fn address(&self) -> &str {
        &self.address
    }
}

#[cfg(unix)]
mod platform {
    use std::os::unix::fs::PermissionsExt;

    use tokio::net::{UnixListener, UnixStream};

    use super::{Duplex, Listener, Path, Result, failure};

    /// Both sides check, so that a folder that someone else has made anew gains them nothing.
    fn with_owner(stream: UnixStream) -> Option<Duplex> {
        let is_owner = stream.peer_cred().ok()?.uid() == rustix::process::geteuid().as_raw();
        let (read, write) = stream.into_split();
        is_owner.then(|| Duplex::new(read, write))
    }

    impl Listener {
        /// Listens in `dir`, which only its owner may enter.
        pub fn bind(dir: &Path) -> Result<Self> {
            let address = dir.join("socket").display().to_string();
            let inner = UnixListener::bind(&address).map_err(failure(&address))?;
            std::fs::set_permissions(&address, PermissionsExt::from_mode(0o600))
                .map_err(failure(&address))?;
            Ok(Self { inner, address })
        }

        /// The next connection, or `None` for one that was turned away.
        pub async fn accept(&mut self) -> Option<Duplex> {
            with_owner(self.inner.accept().await.ok()?.0)
        }
    }

    /// Connects to a listener, if one is there.
    pub async fn connect(address: &str) -> Option<Duplex> {
        with_owner(UnixStream::connect(address).await.ok()?)
    }
}

#[cfg(windows)]
mod platform {
    use tokio::net::windows::named_pipe::{ClientOptions, ServerOptions};

    use super::{Duplex, Listener, Path, Result, failure};

    const PIPE_BUSY: i32 = 231;

    impl Listener {
        /// Listens under a name made from that of `dir`. By default only its owner and
        /// administrators may write to a pipe.
        pub fn bind(dir: &Path) -> Result<Self> {
            let address = format!(r"\\.\pipe\{}", dir.file_name().unwrap_or_default().display());
            let inner = ServerOptions::new().first_pipe_instance(true).create(&address);
            Ok(Self { inner: inner.map_err(failure(&address))?, address })
        }

        /// The next connection, or `None` for one that failed.
        pub async fn accept(&mut self) -> Option<Duplex> {
            self.inner.connect().await.ok()?;
            let next = ServerOptions::new().create(&self.address).ok()?;
            let (read, write) = tokio::io::split(std::mem::replace(&mut self.inner, next));
            Some(Duplex::new(read, write))
        }
    }

    /// Connects to a listener, if one is there.
    pub async fn connect(address: &str) -> Option<Duplex> {
        loop {
            match ClientOptions::new().open(address) {
                Err(error) if error.raw_os_error() == Some(PIPE_BUSY) => {
                    tokio::time::sleep(std::time::Duration::from_millis(5)).await;
                }
                pipe => {
                    let (read, write) = tokio::io::split(pipe.ok()?);
                    return Some(Duplex::new(read, write));
                }
            }
        }
    }
}

pub use platform::connect;
