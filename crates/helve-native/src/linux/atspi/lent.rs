//! A line for one action, which the application itself keeps open until that action is over.
//!
//! GTK 3 runs a dialog inside the call that opened it. If anything more arrives on that call's
//! line meanwhile, even its end, the next key press deadlocks the application. So the call carries
//! helve's own end of the line as a spare argument, which is closed when the call's message is freed.

#![expect(clippy::disallowed_types, reason = "zbus has no other way to lend its socket")]

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use async_trait::async_trait;
use tokio::net::UnixStream;
use tokio::net::unix::OwnedWriteHalf;
use zbus::connection::Builder;
use zbus::connection::socket::{BoxedSplit, WriteHalf};

/// Unlike the half in it, this does not shut the socket down when it is dropped.
#[derive(Debug)]
struct Unhurried(Option<OwnedWriteHalf>);

impl Drop for Unhurried {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(OwnedWriteHalf::forget);
    }
}

#[async_trait]
impl WriteHalf for Unhurried {
    async fn sendmsg(&mut self, bytes: &[u8], fds: &[BorrowedFd<'_>]) -> io::Result<usize> {
        self.0.as_mut().ok_or(io::ErrorKind::NotConnected)?.sendmsg(bytes, fds).await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }

    fn can_pass_unix_fd(&self) -> bool {
        true
    }
}

/// Such a line to an application's own address, and helve's end of it.
pub(super) async fn connect(address: &str) -> Option<(Builder<'static>, OwnedFd)> {
    let path = address.strip_prefix("unix:")?.split(',').find_map(|it| it.strip_prefix("path="))?;
    let stream = UnixStream::connect(path).await.ok()?;
    let end = stream.as_fd().try_clone_to_owned().ok()?;
    let (read, write) = stream.into_split();
    let socket = BoxedSplit::new(Box::new(read), Box::new(Unhurried(Some(write))));
    Some((Builder::socket(socket).p2p(), end))
}
