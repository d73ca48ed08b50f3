//! `console` and `network`, and the replies that an adapter listens for.

use std::sync::atomic::Ordering::Relaxed;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use helve_core::text::excerpt;
use helve_core::{Param, Result};
use helve_exec::Cx;
use helve_ui::snapshot::MAX_CHARS;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Spec, Task, Verb, count, flag, lines, send, string, switch};
use crate::browser::Exchange;
use crate::options::Options;
use crate::page::Visit;

fn shared_params(own: Param) -> Vec<Param> {
    let limit = Param {
        default: Some(100.into()),
        ..count("limit", "How many of the latest to show", 1..=1000)
    };
    vec![own, limit, switch("clear", "Forget them once they are shown")]
}

/// The last of `rows` that fit both limits.
fn latest(visit: &Visit, mut rows: Vec<Value>, limit: usize) -> Value {
    let mut room = Some(MAX_CHARS);
    let fitting = rows.iter().rev().take(limit).take_while(|row| {
        room = room.and_then(|room| room.checked_sub(row.to_string().len()));
        room.is_some()
    });
    let first = rows.len() - fitting.count();
    if first > 0 {
        visit.notice(format!("{first} earlier ones are not shown"));
    }
    rows.split_off(first).into()
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Console {
    #[serde(default)]
    errors: bool,
    limit: usize,
    #[serde(default)]
    clear: bool,
}

#[async_trait]
impl Verb for Console {
    const TEXT: Option<fn(&Value) -> String> = Some(|data| {
        lines(data, |row| format!("{}: {}", string(row, "level"), string(row, "text")))
    });

    fn spec() -> Spec {
        let params = shared_params(switch("errors", "Only errors"));
        let spec = Spec::read(
            "Show the console messages and errors of the browser's page",
            &["debug JavaScript errors on a web page"],
            params,
        );
        Spec { columns: &["level", "text"], ..spec }
    }

    async fn run(self, cx: &Cx, options: Options) -> Result<Value> {
        send(cx, &options, &self).await
    }
}

#[async_trait]
impl Task for Console {
    const NAME: &'static str = "console";

    async fn perform(self, visit: &Visit) -> Result<Value> {
        let page = visit.page()?;
        page.learn_passwords().await?;
        let rows = {
            let messages = &mut visit.browser.state().console.messages;
            let wanted = messages.iter().filter(|message| {
                message.tab == page.id && (!self.errors || message.level == "error")
            });
            let rows = wanted.map(|message| json!(message)).collect();
            messages.retain(|message| !self.clear || message.tab != page.id);
            rows
        };
        Ok(latest(visit, rows, self.limit))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Network {
    #[serde(default)]
    filter: String,
    limit: usize,
    #[serde(default)]
    clear: bool,
}

#[async_trait]
impl Verb for Network {
    const TEXT: Option<fn(&Value) -> String> = Some(|data| {
        lines(data, |row| {
            let start = format!("{} {}", string(row, "method"), string(row, "url"));
            match (&row["status"], row["error"].as_str()) {
                (Value::Null, Some(error)) => format!("{start} failed: {error}"),
                (Value::Null, None) => format!("{start} pending"),
                (status, _) => format!(
                    "{start} {status} {} {} B {} ms",
                    string(row, "type"),
                    row["bytes"],
                    row["ms"]
                ),
            }
        })
    });

    fn spec() -> Spec {
        let params = shared_params(flag("filter", "Only those whose address holds this"));
        let about = "Show the requests that the browser's page has made; --har saves them";
        let spec = Spec::read(about, &["see the XHR traffic of a web page"], params);
        Spec { columns: &["method", "url", "status", "type", "bytes", "ms", "error"], ..spec }
    }

    async fn run(self, cx: &Cx, options: Options) -> Result<Value> {
        send(cx, &options, &self).await
    }
}

#[async_trait]
impl Task for Network {
    const NAME: &'static str = "network";

    async fn perform(self, visit: &Visit) -> Result<Value> {
        let page = visit.tab(None)?;
        page.check_rules()?;
        let row = |Exchange { observed, kind, bytes, error, .. }: &Exchange| {
            let (url, error) =
                (excerpt(&observed.url, 500), error.as_ref().map(|error| &error.message));
            json!({ "method": observed.method, "url": url, "status": observed.status, "type": kind, "bytes": bytes, "ms": observed.took_ms, "error": error })
        };
        let rows = {
            let network = &mut visit.browser.state().network;
            let first = network.first_shown(&page.id, self.clear);
            visit.first_recorded.store(first, Relaxed);
            network
                .since(first, Some(&page.id))
                .filter(|exchange| exchange.observed.url.contains(&self.filter))
                .map(row)
                .collect()
        };
        Ok(latest(visit, rows, self.limit))
    }
}

/// The replies that a page's scripts have had in full, from exchange `since` on.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Replies {
    pub(crate) since: u64,
}

#[async_trait]
impl Task for Replies {
    const NAME: &'static str = "replies";

    async fn perform(self, visit: &Visit) -> Result<Value> {
        let page = visit.tab(None)?;
        let network = &visit.browser.state().network;
        let replies = network
            .since(self.since, Some(&page.id))
            .filter(|found| found.has_body && matches!(&*found.kind, "Fetch" | "XHR"));
        let replies: Vec<_> = replies
            .map(|found| json!({ "number": found.number, "url": found.observed.url }))
            .collect();
        Ok(json!({ "next": network.next, "replies": replies }))
    }
}

/// The body of one reply, as text.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Body {
    pub(crate) number: u64,
}

#[async_trait]
impl Task for Body {
    const NAME: &'static str = "reply-body";

    async fn perform(self, visit: &Visit) -> Result<Value> {
        let found =
            visit.browser.traffic(self.number..=self.number, None).await.pop().unwrap_or_default();
        let decode = |body: String| match found.is_base64 {
            true => helve_core::text::decode(&BASE64_STANDARD.decode(body).unwrap_or_default())
                .into_owned(),
            false => body,
        };
        Ok(found.body.map(decode).into())
    }
}
