//! `tabs`, `tab`, `tab new` and `tab close`.

use std::sync::PoisonError;

use async_trait::async_trait;
use helve_core::text::excerpt;
use helve_core::{Effect, Result, json};
use helve_exec::Cx;
use helve_ui::snapshot::quoted;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::open::{parse_address, parse_place};
use super::{Spec, Task, Uses, Verb, flag, lines, needed, optional, send, send_as, string};
use crate::browser::Tab;
use crate::cdp::ROOT;
use crate::options::Options;
use crate::page::Visit;
use crate::page::navigate::Stage;

const MAX_URL_CHARS: usize = 2000;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct List {}

#[async_trait]
impl Verb for List {
    const TEXT: Option<fn(&Value) -> String> = Some(|data| {
        lines(data, |tab| {
            format!(
                "tab_id {}: {} ({})",
                string(tab, "tab_id"),
                quoted(string(tab, "title")),
                string(tab, "url")
            )
        })
    });

    fn spec() -> Spec {
        let spec = Spec::read(
            "List the browser's tabs and popups",
            &["which windows are open"],
            Vec::new(),
        );
        Spec { uses: Uses::Browser, columns: &["tab_id", "title", "url", "active"], ..spec }
    }

    async fn run(self, cx: &Cx, options: Options) -> Result<Value> {
        send(cx, &options, &self).await
    }
}

#[async_trait]
impl Task for List {
    const NAME: &'static str = "tabs";

    async fn perform(self, visit: &Visit) -> Result<Value> {
        // The browser knows the titles even of pages that are hung.
        let targets: Value = visit.browser.cdp.send(ROOT, "Target.getTargets", json!({})).await?;
        let state = visit.browser.state();
        let row = |tab: &Tab| {
            let info =
                json::rows(&targets["targetInfos"]).iter().find(|info| info["targetId"] == tab.id);
            let title = info
                .filter(|_| visit.fence.check_document(&tab.url).is_ok())
                .map_or("", |info| string(info, "title"));
            let url = excerpt(
                tab.destination.as_ref().filter(|_| tab.commits == 0).unwrap_or(&tab.url),
                MAX_URL_CHARS,
            );
            json!({ "tab_id": tab.short_id(), "title": title, "url": url, "active": state.active.as_ref() == Some(&tab.id) })
        };
        Ok(state.tabs.iter().map(row).collect())
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Switch {
    id: String,
}

#[async_trait]
impl Verb for Switch {
    const TEXT: Option<fn(&Value) -> String> =
        Some(|data| format!("ok switched to {}", string(data, "tab_id")));

    fn spec() -> Spec {
        let params = vec![needed(flag("id", "Its id, or the start of that"))];
        Spec {
            uses: Uses::Browser,
            ..Spec::read(
                "Switch to another of the browser's tabs",
                &["go to the popup window"],
                params,
            )
        }
    }

    async fn run(self, cx: &Cx, options: Options) -> Result<Value> {
        send(cx, &options, &self).await
    }
}

#[async_trait]
impl Task for Switch {
    const NAME: &'static str = "tab";
    const LEAVES_GAP: bool = true;

    async fn perform(self, visit: &Visit) -> Result<Value> {
        let page = visit.tab(Some(&self.id))?;
        page.activate();
        page.with(|tab| json!({ "tab_id": tab.short_id(), "url": tab.url }))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct New {
    url: Option<String>,
}

#[async_trait]
impl Verb for New {
    const TEXT: Option<fn(&Value) -> String> =
        Some(|data| format!("ok opened {}", string(data, "tab_id")));

    fn spec() -> Spec {
        let params = vec![optional(flag("url", "What to load in it"))];
        Spec {
            uses: Uses::Browser,
            ..Spec::read(
                "Open a new browser tab, and switch to it",
                &["load a second page beside this one"],
                params,
            )
        }
    }

    async fn run(mut self, cx: &Cx, options: Options) -> Result<Value> {
        let url = parse_place(cx, self.url.as_deref().unwrap_or("about:blank"))?;
        self.url = self.url.map(|_| url.to_string());
        send_as(cx, &options, &self, json!(self), Some(&url)).await
    }
}

#[async_trait]
impl Task for New {
    const NAME: &'static str = "tab-new";
    const LEAVES_GAP: bool = true;

    async fn perform(self, visit: &Visit) -> Result<Value> {
        let page = visit.tab(Some(&visit.browser.open_tab().await?))?;
        if let Some(url) = &self.url
            && let Err(error) = page.go_to(&parse_address(url)?, Stage::Load).await
        {
            return visit.browser.close_tab(&page.id).await.and(Err(error));
        }
        page.activate();
        page.with(|tab| json!({ "tab_id": tab.short_id(), "url": tab.url }))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Close {
    id: Option<String>,
}

#[async_trait]
impl Verb for Close {
    const TEXT: Option<fn(&Value) -> String> =
        Some(|data| format!("ok closed {}", string(data, "tab_id")));

    fn spec() -> Spec {
        let params = vec![optional(flag("id", "Its id [default: the active tab's]"))];
        // What a page had not saved is lost.
        Spec {
            effect: Effect::UnknownWrite,
            ..Spec::read("Close one of the browser's tabs", &["get rid of a popup window"], params)
        }
    }

    async fn run(self, cx: &Cx, options: Options) -> Result<Value> {
        send(cx, &options, &self).await
    }
}

#[async_trait]
impl Task for Close {
    const NAME: &'static str = "tab-close";
    const LEAVES_GAP: bool = true;

    async fn perform(self, visit: &Visit) -> Result<Value> {
        let page = visit.tab(self.id.as_deref())?;
        let data = page.with(|tab| json!({ "tab_id": tab.short_id() }))?;
        visit.browser.close_tab(&page.id).await.map(|()| data)
    }
}

/// Opens a tab that closes when its caller leaves, and gives its id.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Borrow {}

#[async_trait]
impl Task for Borrow {
    const NAME: &'static str = "tab-borrow";

    async fn perform(self, visit: &Visit) -> Result<Value> {
        let id = visit.browser.open_tab().await?;
        visit.lent.lock().unwrap_or_else(PoisonError::into_inner).push(id.clone());
        Ok(id.into())
    }
}
