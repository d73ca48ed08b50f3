//! `evidence`: the state of a page at one moment, in the shape that Uni-CLI gives it.

use std::collections::BTreeMap;
use std::time::Duration;

use async_trait::async_trait;
use helve_core::text::excerpt;
use helve_core::{Param, Result};
use helve_exec::Cx;
use helve_ui::snapshot::{self, MAX_CHARS, View};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::time::{Instant, sleep};

use super::screenshot::{self, Screenshot};
use super::{Spec, Task, Verb, count, enter, flag, switch};
use crate::options::Options;
use crate::page::{Extent, Page, Visit};

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Evidence {
    render_aware: bool,
    stability_ms: u64,
    timeout_ms: u64,
    poll_ms: u64,
    no_screenshot: bool,
    #[serde(skip_serializing)]
    screenshot_dir: Option<String>,
}

fn sha256(bytes: impl AsRef<[u8]>) -> String {
    format!("sha256:{:x}", Sha256::digest(bytes))
}

#[async_trait]
impl Verb for Evidence {
    fn spec() -> Spec {
        let time = |name, about, usual: u32| Param {
            default: Some(usual.into()),
            ..count(name, about, 10..=60_000)
        };
        let params = vec![
            switch("render_aware", "Wait for the page to stop changing first"),
            time("stability_ms", "How long it must stay the same", 500),
            time("timeout_ms", "How long to wait for that", 3000),
            time("poll_ms", "How often to look", 100),
            switch("no_screenshot", "Take no screenshot"),
            flag("screenshot_dir", "Where the screenshot goes [default: helve's own folder]"),
        ];
        Spec::read(
            "Record the browser page's outline, console, traffic and screenshot",
            &["capture proof of a web page's state"],
            params,
        )
    }

    async fn run(self, cx: &Cx, options: Options) -> Result<Value> {
        let mut link = enter(cx, &options, json!(self), None).await?;
        let (result, record) = (link.ask(cx, &self).await, link.record.clone());
        link.leave(cx).await;
        let mut data = json!({
            "schema_version": "1",
            "evidence_type": "browser-operator",
            "action": "evidence",
            "workspace": record.name,
            "lease": null,
            "captured_at": helve_record::stamp(Timestamp::now()),
            "observed_since": Timestamp::from_millisecond(record.created_at).ok().map(helve_record::stamp),
            "capture_scope": { "console": "session", "dom": "current_snapshot", "network": "session", "screenshot": "current_viewport" },
            "screenshot": null,
        });
        let mut seen = result?;
        if seen["png"].is_string() {
            let dir = self
                .screenshot_dir
                .map_or_else(|| cx.host().home.path("browser/evidence"), |dir| cx.path(&dir));
            let (path, png) =
                (dir.join(format!("{}.png", helve_record::new_id())), screenshot::png(&seen)?);
            cx.write_file(&path, &png).await?;
            data["screenshot"] = json!({ "path": path.display().to_string(), "bytes": png.len(), "sha256": sha256(&png) });
        }
        let parts = seen.as_object_mut().map(std::mem::take).unwrap_or_default();
        parts.into_iter().filter(|(key, _)| key != "png").for_each(|(key, part)| data[key] = part);
        Ok(data)
    }
}

async fn outline(page: &Page<'_>) -> Result<snapshot::Page> {
    let tree = page.tree(Extent::Snapshot(View::default(), 0)).await?;
    page.with(|tab| {
        snapshot::Page::print(&mut tab.refs.minter(&tree), None, View::default(), 0, MAX_CHARS)
    })
}

fn tally(keys: impl Iterator<Item = String>) -> BTreeMap<String, usize> {
    keys.fold(BTreeMap::new(), |mut counts, key| {
        *counts.entry(key).or_default() += 1;
        counts
    })
}

impl Evidence {
    /// Waits until the outline has stayed the same for long enough, and says how that went.
    async fn await_calm(&self, page: &Page<'_>) -> Result<Value> {
        let [calm, limit, poll] =
            [self.stability_ms, self.timeout_ms, self.poll_ms].map(Duration::from_millis);
        let (mut last, began) = (outline(page).await?.lines, Instant::now());
        let (mut since, mut samples) = (began, 1);
        while since.elapsed() < calm && began.elapsed() < limit {
            sleep(poll).await;
            let now = outline(page).await?.lines;
            if now != last {
                (last, since) = (now, Instant::now());
            }
            samples += 1;
        }
        let reached = since.elapsed() >= calm;
        let reason = if reached { "stable" } else { "timeout" };
        Ok(
            json!({ "reached": reached, "reason": reason, "samples": samples, "stable_for_ms": since.elapsed().as_millis() as u64 }),
        )
    }
}

#[async_trait]
impl Task for Evidence {
    const NAME: &'static str = "evidence";

    async fn perform(self, visit: &Visit) -> Result<Value> {
        let (page, mut data) = (visit.page()?, json!({}));
        if self.render_aware {
            data["render_stability"] = self.await_calm(&page).await?;
        }
        let (title, outline): (String, _) = (page.call("title", &[]).await?, outline(&page).await?);
        let mut errors = Vec::from_iter(
            outline.next_offset.map(|line| format!("the outline is cut at line {line}")),
        );
        if !self.no_screenshot {
            match Screenshot::default().take(&page).await {
                Ok(png) => data["png"] = png,
                Err(error) => errors.push(format!("screenshot: {error}")),
            }
        }
        data["page"] = page.with(|tab| json!({ "url": tab.url, "title": title }))?;
        let state = visit.browser.state();
        let text = state.redactor.text(&outline.lines);
        let preview =
            text.lines().take(30).map(|line| excerpt(line, 200)).collect::<Vec<_>>().join("\n");
        data["dom"] = json!({ "format": "accessibility-tree", "chars": text.chars().count(), "ref_count": outline.refs, "sha256": sha256(&text), "preview": preview });
        let levels = tally(
            state
                .console
                .messages
                .iter()
                .filter(|said| said.tab == page.id)
                .map(|said| said.level.clone()),
        );
        let level = |name| levels.get(name).unwrap_or(&0);
        data["console"] = json!({ "count": levels.values().sum::<usize>(), "error_count": level("error"), "warn_count": level("warning") });
        let exchanges = || state.network.since(0, Some(&page.id));
        data["network"] = json!({
            "count": exchanges().count(),
            "total_bytes": exchanges().map(|exchange| exchange.bytes).sum::<u64>(),
            "status_counts": tally(exchanges().map(|exchange| exchange.observed.status.unwrap_or(0).to_string())),
            "method_counts": tally(exchanges().map(|exchange| exchange.observed.method.clone())),
        });
        (data["partial"], data["capture_errors"]) = ((!errors.is_empty()).into(), errors.into());
        Ok(data)
    }
}
