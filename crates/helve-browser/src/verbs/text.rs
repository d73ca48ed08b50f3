//! `text`, and a page's markup for those who read it themselves.

use async_trait::async_trait;
use futures_util::future::try_join;
use helve_core::{Error, Result};
use helve_exec::Cx;
use helve_ui::snapshot::{self, MAX_CHARS, TRAILER_CHARS};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Spec, Task, Verb, count, flag, send, string};
use crate::options::Options;
use crate::page::{Target, Visit};

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Text {
    #[serde(rename = "ref")]
    root: Option<Target>,
    offset: usize,
}

/// The part of `text` that is shown from character `offset` on, and where the next part starts.
fn part(text: &str, offset: usize) -> Option<(&str, Option<usize>)> {
    let start = text.char_indices().map(|(at, _)| at).chain([text.len()]).nth(offset)?;
    let rest = &text[start..];
    let Some((room, _)) = rest.char_indices().nth(MAX_CHARS - TRAILER_CHARS) else {
        return Some((rest, None));
    };
    let shown =
        &rest[..rest[..room].rfind('\n').filter(|end| *end > room / 2).map_or(room, |end| end + 1)];
    Some((shown, Some(offset + shown.chars().count())))
}

#[async_trait]
impl Verb for Text {
    const TEXT: Option<fn(&Value) -> String> =
        Some(|data| match (string(data, "text"), &data["next_offset"]) {
            (text, Value::Null) => text.to_owned(),
            (text, next) => {
                format!("{}\n{}", text.trim_end_matches('\n'), snapshot::trailer("text", next))
            }
        });

    fn spec() -> Spec {
        let params = vec![
            flag("ref", "Only this element's: a ref, or css=SELECTOR"),
            count("offset", "How many characters to skip, to read on after a cut", 0..=u32::MAX),
        ];
        Spec::read(
            "Print the visible text of the browser's page",
            &["read the page that is open"],
            params,
        )
    }

    async fn run(self, cx: &Cx, options: Options) -> Result<Value> {
        send(cx, &options, &self).await
    }
}

#[async_trait]
impl Task for Text {
    const NAME: &'static str = "text";

    async fn perform(self, visit: &Visit) -> Result<Value> {
        let page = visit.page()?;
        page.unfold().await?;
        let (all, has_frames): (String, bool) = match &self.root {
            Some(root) => {
                let element = page.element(root).await?;
                try_join(element.call("text", &[]), element.call("hasFrames", &[])).await?
            }
            None => try_join(page.call("text", &[]), page.call("hasFrames", &[])).await?,
        };
        if has_frames {
            visit.notice("the text of frames is left out; `snapshot` has it".to_owned());
        }
        // Masked first, so that the cut cannot fall inside a password.
        let all = visit.browser.state().redactor.text(&all);
        let too_far = || {
            Error::invalid_input(format!("the text has only {} characters", all.chars().count()))
        };
        let (text, next_offset) = part(&all, self.offset).ok_or_else(too_far)?;
        Ok(json!({ "text": text, "truncated": next_offset.is_some(), "next_offset": next_offset }))
    }
}

/// The top document as it now stands.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Markup {
    /// Whether its visible text will do.
    pub(crate) as_text: bool,
}

#[async_trait]
impl Task for Markup {
    const NAME: &'static str = "markup";

    async fn perform(self, visit: &Visit) -> Result<Value> {
        let page = visit.page()?;
        if self.as_text {
            page.unfold().await?;
            page.call("text", &[]).await
        } else {
            page.learn_passwords().await?;
            page.call("markup", &[]).await
        }
    }
}
