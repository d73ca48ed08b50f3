//! `open` and `url`.

use std::path::Path;

use async_trait::async_trait;
use helve_core::text::excerpt;
use helve_core::{Error, Result};
use helve_exec::Cx;
use helve_exec::web::Url;
use helve_ui::trail::Deed;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Spec, Task, Uses, Verb, choice, flag, needed, send, send_as, string};
use crate::options::Options;
use crate::page::Visit;
use crate::page::navigate::Stage;

/// An address as a person gives it. One with no scheme is taken as HTTPS.
pub(crate) fn parse_address(text: &str) -> Result<Url> {
    let refuse = |why: &dyn std::fmt::Display| {
        Error::invalid_input(format!("`{}` cannot be opened: {why}", excerpt(text, 200)))
    };
    let text = text.trim();
    let is_scheme =
        |start: &str| start.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c));
    let has_scheme = text.split_once("://").is_some_and(|(start, _)| is_scheme(start))
        || text.starts_with("data:")
        || text == "about:blank";
    let url = Url::parse(&if has_scheme { text.to_owned() } else { format!("https://{text}") })
        .map_err(|error| refuse(&error))?;
    match url.scheme() {
        "http" | "https" | "file" | "data" => Ok(url),
        _ if text == "about:blank" => Ok(url),
        _ => Err(refuse(&"only http, https, file and data addresses can")),
    }
}

/// As [`parse_address`], for a command line, where it may also be the path of a page.
/// A password in it is masked from now on.
pub(super) fn parse_place(cx: &Cx, text: &str) -> Result<Url> {
    let path = cx.path(text);
    let is_path = Path::new(text).is_absolute()
        || ["./", "../", "~/"].iter().any(|start| text.starts_with(start))
        || (path.extension().is_some_and(|end| end == "html" || end == "htm")
            && cx.file_size(&path).is_some());
    let file = Url::from_file_path(path).ok().filter(|_| is_path);
    let url = file.map_or_else(|| parse_address(text), Ok)?;
    url.password().into_iter().for_each(|password| cx.keep_secret(password));
    Ok(url)
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Open {
    pub(crate) url: String,
    #[serde(default)]
    pub(crate) wait_until: Stage,
}

impl Open {
    /// How far along the tab's history it goes, if it names no address.
    fn steps(&self) -> Option<isize> {
        [("back", -1), ("reload", 0), ("forward", 1)]
            .into_iter()
            .find_map(|(word, steps)| (word == self.url).then_some(steps))
    }
}

#[async_trait]
impl Verb for Open {
    const TEXT: Option<fn(&Value) -> String> = Some(|_| "ok".to_owned());

    fn spec() -> Spec {
        let params = vec![
            needed(flag("url", "An address, a path, or back, forward or reload")),
            choice("wait_until", "How far the page must have come [default: load]", Stage::WORDS),
        ];
        let examples = &["go to a website in a browser", "navigate back", "reload the page"];
        Spec {
            uses: Uses::Input,
            ..Spec::read("Load a page in the browser, or go back or forward", examples, params)
        }
    }

    async fn run(mut self, cx: &Cx, options: Options) -> Result<Value> {
        let url = self.steps().is_none().then(|| parse_place(cx, &self.url)).transpose()?;
        if let Some(url) = &url {
            self.url = url.to_string();
        }
        send_as(cx, &options, &self, json!(self), url.as_ref()).await
    }
}

#[async_trait]
impl Task for Open {
    const NAME: &'static str = "open";

    async fn perform(self, visit: &Visit) -> Result<Value> {
        if visit.browser.state().tabs.is_empty() {
            visit.browser.open_tab().await?;
        }
        let page = visit.tab(None)?;
        let _turn = page.turn().await?;
        let status = match self.steps() {
            Some(steps) => page.walk(steps, self.wait_until).await?,
            None => page.go_to(&parse_address(&self.url)?, self.wait_until).await?,
        };
        let url = if self.steps().is_some() { page.with(|tab| tab.url.clone())? } else { self.url };
        page.note(Deed::Open { url });
        page.with(|tab| json!({ "url": tab.url, "status": status, "tab_id": tab.short_id() }))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Address {}

#[async_trait]
impl Verb for Address {
    const TEXT: Option<fn(&Value) -> String> = Some(|data| string(data, "url").to_owned());

    fn spec() -> Spec {
        Spec::read(
            "Print the address of the browser's current page",
            &["which page is open"],
            Vec::new(),
        )
    }

    async fn run(self, cx: &Cx, options: Options) -> Result<Value> {
        send(cx, &options, &self).await
    }
}

#[async_trait]
impl Task for Address {
    const NAME: &'static str = "url";

    async fn perform(self, visit: &Visit) -> Result<Value> {
        visit.tab(None)?.with(|tab| json!({ "url": tab.url }))
    }
}
