//! A page for an operation that is not itself a verb, such as an adapter's.
//!
//! It opens with its first use, and closes with [`Window::close`] or when it is dropped.
//! Its requests count as the operation's own, under the operation's rules.

use std::time::Duration;

use helve_core::{Auth, Code, Error, Result};
use helve_exec::Cx;
use helve_exec::web::Url;
use helve_ui::snapshot::Filter;
use helve_ui::trail::Aim;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use crate::cookies::{self, site_profile};
use crate::link::{Link, Purpose};
use crate::options::Options;
use crate::page::Target;
use crate::provider::Kind;
use crate::verbs::Task;
use crate::verbs::click::{Click, Hover};
use crate::verbs::eval::Eval;
use crate::verbs::fill::Fill;
use crate::verbs::logs::{Body, Replies};
use crate::verbs::open::{Address, Open, parse_address};
use crate::verbs::press::{Press, Type};
use crate::verbs::scroll::Scroll;
use crate::verbs::snapshot::Snapshot;
use crate::verbs::tabs::Borrow;
use crate::verbs::text::Markup;
use crate::verbs::wait::Wait;

/// One page, for one call.
#[derive(Default)]
pub struct Window {
    link: Mutex<Option<Link>>,
}

/// A reply that a page's script has had.
#[derive(Debug, Deserialize)]
pub struct Reply {
    number: u64,
    /// What was asked for.
    pub url: String,
}

fn css(selector: &str) -> String {
    format!("css={selector}")
}

fn target(aim: Aim) -> Target {
    match aim {
        Aim::Named(address) => Target::Named(address),
        Aim::Selector(selector) => Target::Selector(selector),
    }
}

fn text(value: Value) -> String {
    serde_json::from_value(value).unwrap_or_default()
}

/// The browser for an operation: the session that a variable names, or else one with the site's login.
async fn open(cx: &Cx) -> Result<Link> {
    let (contract, host, purpose) = (cx.contract(), cx.host(), Purpose::Operation);
    let (mut options, profile) = (Options::default(), site_profile(contract.id.site()));
    let has_profile = options.kind(host)? == Kind::Local
        && contract.auth != Auth::Public
        && cookies::site_profile_dir(host, contract.id.site()).is_some();
    let (named, pairs) = (options.named(host)?, cx.cookies());
    if has_profile && named.is_none() {
        cx.admit_login()?;
    }
    let mut link = match &named {
        Some(name) => options.join_named(cx, name, purpose).await?,
        None if has_profile && pairs.is_empty() => {
            options.share_profile(cx, &profile, purpose).await?
        }
        None => {
            // Stored cookies go into a copy, where they cannot replace newer ones for good.
            (options.profile, options.profile_no_save_changes) =
                (has_profile.then_some(profile), true);
            options.start(cx, purpose).await?
        }
    };
    let is_anothers = named.is_some() || link.record.facts.provider.is_attached();
    if is_anothers || !link.is_new {
        link.tab = link.ask(cx, &Borrow {}).await?.as_str().map(str::to_owned);
        link.holds = true;
    }
    if !is_anothers && !pairs.is_empty() {
        link.ask(cx, &cookies::Set { host: contract.login.host.clone(), pairs }).await?;
    }
    Ok(link)
}

impl Window {
    async fn ask_at<T: Task>(&self, cx: &Cx, task: &T, url: Option<&Url>) -> Result<Value> {
        let mut slot = self.link.lock().await;
        // Looking at a page that the gate has let open needs no further leave.
        if T::SENDS_INPUT || url.is_some() || slot.is_none() {
            cx.drive(&json!({ "browser": T::NAME, "with": task }), url).await?;
        }
        let link = match &mut *slot {
            Some(link) => link,
            None => slot.insert(open(cx).await?),
        };
        link.ask(cx, task).await.map_err(|error| match error.code {
            Code::NotFound => error.recode(Code::SelectorMiss),
            _ => error,
        })
    }

    async fn ask<T: Task>(&self, cx: &Cx, task: &T) -> Result<Value> {
        self.ask_at(cx, task, None).await
    }

    /// Loads a page as far as `stage`, and gives the status that it answered with.
    pub async fn navigate(
        &self,
        cx: &Cx,
        address: &str,
        stage: Option<&str>,
    ) -> Result<Option<u16>> {
        let (url, stage) =
            (parse_address(address)?, stage.map(str::parse).transpose().map_err(Error::config)?);
        let data = self
            .ask_at(
                cx,
                &Open { url: url.to_string(), wait_until: stage.unwrap_or_default() },
                Some(&url),
            )
            .await?;
        Ok(data["status"].as_u64().and_then(|status| status.try_into().ok()))
    }

    /// Runs a script in the page, and gives its value.
    pub async fn evaluate(&self, cx: &Cx, script: String) -> Result<Value> {
        let max_chars = usize::try_from(cx.max_body_bytes()).ok();
        Ok(self.ask(cx, &Eval { script, max_chars }).await?["value"].take())
    }

    /// Clicks an element. Of a selector's matches, that is the first that is shown.
    pub async fn click(&self, cx: &Cx, aim: Aim) -> Result<()> {
        self.ask(cx, &Click { target: target(aim).into(), ..Click::default() }).await.map(drop)
    }

    /// Moves the pointer over an element.
    pub async fn hover(&self, cx: &Cx, aim: Aim) -> Result<()> {
        self.ask(cx, &Hover { target: target(aim) }).await.map(drop)
    }

    /// Clicks a point in the window.
    pub async fn click_at(&self, cx: &Cx, x: i32, y: i32) -> Result<()> {
        self.ask(cx, &Click { target: x.to_string(), y: Some(y), ..Click::default() })
            .await
            .map(drop)
    }

    /// Fills an element, or else types into whatever has the focus.
    pub async fn enter(&self, cx: &Cx, aim: Option<Aim>, text: String) -> Result<()> {
        match aim {
            Some(aim) => {
                self.ask(cx, &Fill { target: target(aim).into(), value: text }).await.map(drop)
            }
            None => self.ask(cx, &Type { text }).await.map(drop),
        }
    }

    /// Presses one chord.
    pub async fn press(&self, cx: &Cx, keys: Vec<String>) -> Result<()> {
        self.ask(cx, &Press { keys }).await.map(drop)
    }

    /// Scrolls in a direction, and says whether the page moved.
    pub async fn scroll(&self, cx: &Cx, direction: &str) -> Result<bool> {
        Ok(
            self.ask(cx, &Scroll { to: Some(direction.to_owned()), ..Scroll::default() }).await?["moved"]
                != 0,
        )
    }

    /// Scrolls a match into view.
    pub async fn reveal(&self, cx: &Cx, selector: &str) -> Result<()> {
        self.scroll(cx, &css(selector)).await.map(drop)
    }

    /// Waits for a match, shown or not. None within `limit` is `selector_miss`.
    pub async fn wait_for(&self, cx: &Cx, selector: &str, limit: Duration) -> Result<()> {
        let ms = u64::try_from(limit.as_millis()).ok();
        self.ask(
            cx,
            &Wait {
                ms,
                selector: Some(selector.to_owned()),
                accepts_hidden: true,
                ..Wait::default()
            },
        )
        .await
        .map(drop)
    }

    /// Waits until the page shows `text`, or with `gone` does not, and its address holds `url`.
    pub async fn wait_until(
        &self,
        cx: &Cx,
        (text, gone): (Option<String>, bool),
        url: Option<String>,
        ms: u64,
    ) -> Result<()> {
        self.ask(cx, &Wait { ms: Some(ms), text, gone, url, ..Wait::default() }).await.map(drop)
    }

    /// The page's outline.
    pub async fn snapshot(
        &self,
        cx: &Cx,
        only_controls: bool,
        depth: Option<usize>,
    ) -> Result<String> {
        let filter = if only_controls { Filter::Interactive } else { Filter::All };
        Ok(text(
            self.ask(cx, &Snapshot { filter, depth, ..Snapshot::default() }).await?["text"].take(),
        ))
    }

    /// The page's address.
    pub async fn url(&self, cx: &Cx) -> Result<String> {
        Ok(text(self.ask(cx, &Address {}).await?["url"].take()))
    }

    /// The page's visible text.
    pub async fn text(&self, cx: &Cx) -> Result<String> {
        self.ask(cx, &Markup { as_text: true }).await.map(text)
    }

    /// The page's HTML, as its scripts have left it.
    pub async fn markup(&self, cx: &Cx) -> Result<String> {
        self.ask(cx, &Markup { as_text: false }).await.map(text)
    }

    /// The replies that scripts have had since the moment `since`, and the present moment.
    pub async fn replies(&self, cx: &Cx, since: u64) -> Result<(Vec<Reply>, u64)> {
        let mut data = self.ask(cx, &Replies { since }).await?;
        Ok((
            serde_json::from_value(data["replies"].take()).unwrap_or_default(),
            data["next"].as_u64().unwrap_or(0),
        ))
    }

    /// A reply's body, unless the browser no longer has it.
    pub async fn body(&self, cx: &Cx, reply: &Reply) -> Result<Option<String>> {
        Ok(serde_json::from_value(self.ask(cx, &Body { number: reply.number }).await?)
            .unwrap_or_default())
    }

    /// Closes the page, and its browser if nothing else is using that.
    pub async fn close(&self, cx: &Cx) {
        if let Some(link) = self.link.lock().await.take() {
            link.leave(cx).await;
        }
    }
}
