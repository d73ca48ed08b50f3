//! `clipboard-read` and `clipboard-write`.

use async_trait::async_trait;
use helve_core::Result;
use helve_native::clipboard;
use helve_ui::snapshot::MAX_CHARS;
use serde::Deserialize;
use serde_json::{Value, json};

use super::params::{needed, secret};
use super::{SITE, Spec, Verb};
use crate::desk::Desk;

/// Rules know the clipboard as an application of this name.
const APP: &str = "clipboard";

pub(super) async fn write(desk: &Desk<'_>, text: &str) -> Result<()> {
    desk.cx
        .operate(&json!({ SITE: "clipboard-write", "bytes": text.len() }), &[APP.to_owned()], true)
        .await?;
    desk.native()?;
    desk.counted(clipboard::write(text), |()| true).await
}

#[derive(Deserialize)]
pub(super) struct Read {}

#[async_trait]
impl Verb for Read {
    fn spec() -> Spec {
        Spec::read("Give the text on the desktop's clipboard", "paste what was copied", [])
    }

    async fn run(self, desk: &Desk<'_>) -> Result<Value> {
        desk.cx.admit_app(&[APP.to_owned()])?;
        desk.native()?;
        let text = clipboard::read().await?;
        let end = text.char_indices().nth(MAX_CHARS).map(|(end, _)| end);
        Ok(
            json!({ "text": text[..end.unwrap_or(text.len())], "bytes": text.len(), "truncated": end.is_some() }),
        )
    }
}

#[derive(Deserialize)]
pub(super) struct Write {
    text: String,
}

#[async_trait]
impl Verb for Write {
    fn spec() -> Spec {
        Spec::write(
            "Put text on the desktop's clipboard",
            "copy text to the clipboard",
            [needed(secret("text", "What to put there"))],
        )
    }

    async fn run(self, desk: &Desk<'_>) -> Result<Value> {
        write(desk, &self.text).await.map(|()| json!({ "bytes": self.text.len() }))
    }
}
