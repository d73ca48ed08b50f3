//! The clipboard's text. On X11 that lasts only while its owner runs, so a process of helve's stays
//! to own it until something else is copied.

use std::ffi::OsStr;

use arboard::Clipboard;
use helve_core::{Code, Error, Result};
use helve_sys::background::{self, Background};
use helve_sys::ipc::Duplex;

use crate::{PATIENCE, blocking, unavailable};

/// The argument that makes the program the clipboard's owner.
const ARGUMENT: &str = "__clipboard";

fn failure(error: arboard::Error) -> Error {
    unavailable(
        format!("the clipboard cannot be used: {error}"),
        "It needs a desktop, which on Linux is X11 or XWayland.",
    )
}

/// Its text, which is empty if it holds none.
pub async fn read() -> Result<String> {
    let text = || match Clipboard::new().and_then(|mut it| it.get_text()) {
        Err(arboard::Error::ContentNotAvailable) => Ok(String::new()),
        text => text.map_err(failure),
    };
    blocking("the clipboard's owner", PATIENCE, text).await
}

/// Replaces what it holds, and checks that it has taken the text.
pub async fn write(text: &str) -> Result<()> {
    let (_owner, mut line) = Background::own(ARGUMENT)?;
    line.writer.send_json(&text).await;
    line.reader
        .receive_json::<Result<()>>()
        .await
        .unwrap_or_else(|| Err(Error::internal("the clipboard's owner has died")))?;
    let deadline = tokio::time::Instant::now() + PATIENCE;
    while read().await? != text {
        if tokio::time::Instant::now() > deadline {
            return Err(Error::new(Code::ExpectationFailed, "the clipboard did not keep the text"));
        }
        tokio::time::sleep(std::time::Duration::from_millis(10)).await;
    }
    Ok(())
}

/// Waits until the X server has gone, which the clipboard's library does not notice.
async fn end_of_display() {
    #[cfg(target_os = "linux")]
    if let Ok((display, _)) = x11rb::connect(None) {
        use x11rb::connection::Connection;
        let _ =
            tokio::task::spawn_blocking(move || while display.wait_for_event().is_ok() {}).await;
        return;
    }
    std::future::pending().await
}

/// Owns the clipboard, if that is what the program was started for, and says whether it was.
pub fn serve_if_owner(first_argument: &OsStr) -> bool {
    if first_argument != ARGUMENT {
        return false;
    }
    background::live(async |_| {
        let mut line = Duplex::standard();
        let Some(text) = line.reader.receive_json::<String>().await else { return };
        let clipboard = Clipboard::new().map_err(failure);
        line.writer.send_json(&clipboard.as_ref().map(drop)).await;
        let Ok(mut clipboard) = clipboard else { return };
        let owning = tokio::task::spawn_blocking(move || {
            let setting = clipboard.set();
            #[cfg(target_os = "linux")]
            let setting = arboard::SetExtLinux::wait(setting);
            // The writer reads it back, and so learns of a failure.
            let _ = setting.text(text);
        });
        tokio::select! { _ = owning => {}, () = end_of_display() => {} }
    });
    true
}
