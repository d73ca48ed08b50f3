//! `wait`.

use std::time::Duration;

use async_trait::async_trait;
use helve_core::text::excerpt;
use helve_core::{Code, Error, Result};
use helve_exec::Cx;
use helve_ui::plan::{self, Expectation, Leaf, Surface};
use helve_ui::trail::Deed;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::{Spec, Task, Verb, count, flag, optional, send, switch};
use crate::options::Options;
use crate::page::Visit;

const USUAL_MS: u64 = 10_000;
const POLL: Duration = Duration::from_millis(50);

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Wait {
    pub(crate) ms: Option<u64>,
    pub(crate) text: Option<String>,
    pub(crate) selector: Option<String>,
    pub(crate) gone: bool,
    pub(crate) url: Option<String>,
    pub(crate) idle: bool,
    /// Whether a match of `selector` will do even if it is not shown.
    pub(crate) accepts_hidden: bool,
}

impl Wait {
    fn has_condition(&self) -> bool {
        self.text.is_some() || self.selector.is_some() || self.url.is_some() || self.idle
    }
}

#[async_trait]
impl Verb for Wait {
    const TEXT: Option<fn(&Value) -> String> = Some(|_| "ok".to_owned());

    fn spec() -> Spec {
        let params = vec![
            optional(count(
                "ms",
                "How long to pause; with a condition, how long to wait at most [default: 10000]",
                0..=3_600_000,
            )),
            flag("text", "Until this text is on the page"),
            flag("selector", "Until an element that matches this CSS is shown"),
            switch("gone", "Until that text or element is not there"),
            flag("url", "Until the address holds this"),
            switch("idle", "Until the page has made no request for half a second"),
        ];
        Spec::read(
            "Wait for the browser's page to show something, or to settle",
            &["wait until a spinner is gone"],
            params,
        )
    }

    async fn run(self, cx: &Cx, options: Options) -> Result<Value> {
        if !self.has_condition() && self.ms.is_none() {
            return Err(Error::invalid_input(
                "give a time in milliseconds, or --text, --selector, --url or --idle",
            ));
        }
        if self.gone && self.text.is_none() && self.selector.is_none() {
            return Err(Error::invalid_input("--gone goes with --text or --selector"));
        }
        send(cx, &options, &self).await
    }
}

#[async_trait]
impl Task for Wait {
    const NAME: &'static str = "wait";

    async fn perform(self, visit: &Visit) -> Result<Value> {
        let (page, began) = (visit.tab(None)?, Instant::now());
        let asked = Duration::from_millis(self.ms.unwrap_or(USUAL_MS));
        if !self.has_condition() {
            sleep(asked).await;
        }
        let limit = asked.min(visit.time_left());
        let left = || limit.saturating_sub(began.elapsed());
        let missed = |seen: &dyn std::fmt::Display| {
            Error::new(Code::NotFound, format!("after {limit:.1?}: {seen}"))
        };

        let text = self.text.map(|text| Leaf::Text { text, exists: !self.gone });
        let leaves: Vec<_> = self.url.map(Leaf::url_containing).into_iter().chain(text).collect();
        if !leaves.is_empty() {
            let expectation = Expectation::all(leaves);
            if let Some(seen) = plan::wait_for(&page, &expectation, limit).await? {
                return Err(missed(&seen));
            }
            page.verified(&expectation);
        }
        if let Some(selector) = &self.selector {
            let css = selector.strip_prefix("css=").unwrap_or(selector);
            while page.shows(css).await?.is_some_and(|is_shown| is_shown || self.accepts_hidden)
                == self.gone
            {
                if left().is_zero() {
                    let state = if self.gone {
                        "an element still matches"
                    } else {
                        "nothing shown matches"
                    };
                    return Err(missed(&format!("{state} `{}`", excerpt(selector, 200))));
                }
                sleep(POLL).await;
            }
            if !self.gone {
                page.note(Deed::WaitSelector { selector: css.to_owned() });
            }
        }
        if self.idle && !page.network_idle(left()).await {
            return Err(missed(&"the page is still making requests"));
        }
        Ok(json!({ "waited_ms": began.elapsed().as_millis() as u64 }))
    }
}
