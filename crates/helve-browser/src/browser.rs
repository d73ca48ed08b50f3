//! One connected browser, and what its events have said of it.
//!
//! The state is behind a plain mutex that is never held across a wait. The task that
//! reads the connection changes it, and whoever waits for a change is then woken.

mod console;
mod downloads;
mod events;
mod network;
mod tab;

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::future::join_all;
use helve_core::text::excerpt;
use helve_core::{Code, Error, Result};
use helve_exec::Redactor;
use helve_exec::har::Observed;
use helve_exec::policy::{Fence, Locals};
use helve_net::Tollgate;
use helve_ui::Refs;
use helve_ui::trail::Step;
use serde_json::{Value, json};
use tokio::sync::{Notify, watch};
use tokio::time::timeout;

use self::console::Console;
use self::downloads::Downloads;
pub(crate) use self::network::Exchange;
use self::network::Network;
pub(crate) use self::tab::{Answer, Document, Owner, Tab};
use crate::cdp::{Cdp, Line, ROOT};
use crate::fault::{self, ANSWER_TIME};
use crate::provider::{Facts, Kind};
use crate::wire::Reply;

/// How many notices wait for the next reply.
const MAX_NOTICES: usize = 10;

/// The tabs that were opened for one caller, and that close when it leaves.
pub(crate) type Lent = Mutex<Vec<String>>;

/// What is fixed about a browser.
pub(crate) struct Setup {
    pub(crate) facts: Facts,
    /// Where downloads go, if the browser is on this machine.
    pub(crate) downloads: Option<PathBuf>,
    pub(crate) keeps_all_traffic: bool,
    /// Whether the replies that carry data are kept, for a later call to learn from.
    pub(crate) keeps_data: bool,
    pub(crate) tollgate: Option<Tollgate>,
}

pub(crate) struct Browser {
    pub(crate) cdp: Cdp,
    pub(crate) setup: Setup,
    fence: watch::Sender<Arc<Fence>>,
    state: Mutex<State>,
    changed: Notify,
}

#[derive(Default)]
pub(crate) struct State {
    /// In the order in which they opened.
    pub(crate) tabs: Vec<Tab>,
    pub(crate) active: Option<String>,
    /// The tab that each session of a page or a frame belongs to.
    sessions: HashMap<String, String>,
    /// Counts the tabs that have opened or closed.
    pub(crate) windows: u64,
    /// Counts documents, in every tab.
    documents: u64,
    /// Holds no refs. Each tab's table draws its numbers from it.
    numbering: Refs,
    /// How the next confirm or prompt is to be answered.
    pub(crate) next_answer: Option<Answer>,
    pub(crate) console: Console,
    pub(crate) network: Network,
    pub(crate) downloads: Downloads,
    pub(crate) redactor: Redactor,
    /// The latest steps that have worked, and how many have in all.
    pub(crate) trail: Vec<Step>,
    pub(crate) steps_taken: usize,
    /// How many `confirm` dialogs have been accepted.
    pub(crate) confirmed: usize,
    notices: Vec<String>,
    unsaid: usize,
    /// Whether every request is being held for the fence, and not just those of files.
    holds_all: bool,
    is_lost: bool,
}

impl State {
    pub(crate) fn tab(&mut self, id: &str) -> Result<&mut Tab> {
        let gone = if self.is_lost { fault::browser_gone } else { fault::tab_gone };
        self.tabs.iter_mut().find(|tab| tab.id == id).ok_or_else(gone)
    }

    /// The tab that a user's id stands for: the whole of one, or its start.
    pub(crate) fn find_tab(&self, id: &str) -> Result<&Tab> {
        let wanted = id.to_uppercase();
        let mut found =
            self.tabs.iter().filter(|tab| !id.is_empty() && tab.id.starts_with(&wanted));
        found.next().filter(|_| found.next().is_none()).ok_or_else(|| {
            Error::new(Code::NotFound, format!("no one tab has the id {}", excerpt(id, 80)))
                .suggest("List them with `tabs`.")
        })
    }

    /// The document that `frame` now shows, which is new if it has not been asked for before.
    pub(crate) fn document(
        &mut self,
        tab: &str,
        frame: &str,
        parent_session: Option<&str>,
    ) -> Result<&mut Document> {
        self.documents += 1;
        let serial = self.documents;
        Ok(self.tab(tab)?.document(frame, parent_session, serial))
    }

    /// Keeps something for the next reply to say.
    pub(crate) fn notice(&mut self, notice: String) {
        match self.notices.len() {
            _ if self.notices.contains(&notice) => {}
            ..MAX_NOTICES => self.notices.push(notice),
            _ => self.unsaid += 1,
        }
    }

    /// Masks the passwords in a reply.
    pub(crate) fn redact(&self, Reply { result, notices, traffic }: Reply) -> Reply {
        let mask = |mut data: Value| {
            // Masking a chance likeness in an image would only break it.
            let image = data.as_object_mut().and_then(|data| data.shift_remove("png"));
            self.redactor.value(&mut data);
            image.into_iter().for_each(|image| data["png"] = image);
            data
        };
        let mask_exchange = |mut observed: Observed| {
            let body = observed.body.as_mut().filter(|_| !observed.is_base64);
            let headers = observed
                .request_headers
                .iter_mut()
                .chain(&mut observed.headers)
                .map(|(_, value)| value);
            for text in
                headers.chain(body).chain(&mut observed.request_body).chain([&mut observed.url])
            {
                *text = self.redactor.text(text);
            }
            observed
        };
        Reply {
            result: result.map(mask).map_err(|error| self.redactor.error(error)),
            notices: notices.iter().map(|notice| self.redactor.text(notice)).collect(),
            traffic: traffic.into_iter().map(mask_exchange).collect(),
        }
    }
}

fn held_requests(holds_all: bool) -> Value {
    json!({ "patterns": [{ "urlPattern": if holds_all { "*" } else { "file:*" } }] })
}

fn auto_attach() -> Value {
    json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true })
}

impl Browser {
    pub(crate) async fn connect(
        line: Line,
        fence: watch::Sender<Arc<Fence>>,
        setup: Setup,
    ) -> Result<Arc<Self>> {
        let (cdp, pump) = Cdp::new();
        let browser =
            Arc::new(Self { cdp, setup, fence, state: Mutex::default(), changed: Notify::new() });
        let listening = Arc::clone(&browser);
        tokio::spawn(async move {
            pump.run(line, |event| listening.take(&event)).await;
            listening.state().is_lost = true;
            listening.changed.notify_waiters();
        });
        let holds_all = browser.needs_all_held(&browser.fence.borrow());
        browser.state().holds_all = holds_all;
        let cdp = &browser.cdp;
        let held = cdp.send::<Value>(ROOT, "Fetch.enable", held_requests(holds_all));
        cdp.post(
            ROOT,
            "Browser.setDownloadBehavior",
            Downloads::behaviour(browser.setup.downloads.as_deref()),
        );
        let attached = cdp.send::<Value>(ROOT, "Target.setAutoAttach", auto_attach());
        held.await.and(attached.await)?;
        // The person's own browser gets a tab only when there is something to show in it.
        if browser.state().tabs.is_empty() && browser.setup.facts.provider != Kind::Chrome {
            browser.open_tab().await?;
        }
        browser.take_notices();
        Ok(browser)
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits until `look` finds something in the state. An error of its ends the wait.
    pub(crate) async fn until<T>(
        &self,
        mut look: impl FnMut(&mut State) -> Result<Option<T>>,
    ) -> Result<T> {
        loop {
            let changed = self.changed.notified();
            {
                let mut state = self.state();
                match look(&mut state)? {
                    Some(found) => return Ok(found),
                    None if state.is_lost => return Err(fault::browser_gone()),
                    None => {}
                }
            }
            changed.await;
        }
    }

    /// Ends when the connection has.
    pub(crate) async fn lost(&self) {
        // Being lost is the only way out of this wait.
        let _ = self.until(|_| Ok(None::<()>)).await;
    }

    /// The tollgate sees every connection, but neither a method nor the cache.
    fn needs_all_held(&self, fence: &Fence) -> bool {
        fence.has_rules() || (self.setup.tollgate.is_none() && fence.locals() == Locals::None)
    }

    pub(crate) fn fence(&self) -> Arc<Fence> {
        Arc::clone(&self.fence.borrow())
    }

    /// Puts pages under another fence, until the next call brings its own.
    pub(crate) async fn set_fence(&self, fence: Arc<Fence>) -> Result<()> {
        let holds_all = self.needs_all_held(&fence);
        self.fence.send_replace(fence);
        if std::mem::replace(&mut self.state().holds_all, holds_all) == holds_all {
            return Ok(());
        }
        if self.setup.facts.provider != Kind::Local {
            for session in self.state().sessions.keys() {
                self.cdp.post(session, "Fetch.enable", held_requests(holds_all));
            }
        }
        self.cdp.send::<Value>(ROOT, "Fetch.enable", held_requests(holds_all)).await.map(drop)
    }

    /// Opens a blank tab, and gives its id.
    pub(crate) async fn open_tab(&self) -> Result<String> {
        let made: Value =
            self.cdp.send(ROOT, "Target.createTarget", json!({ "url": "about:blank" })).await?;
        let id = made["targetId"].as_str().unwrap_or_default();
        self.until(|state| Ok(state.tab(id).ok().map(|tab| tab.is_announced = true))).await?;
        Ok(id.to_owned())
    }

    pub(crate) async fn close_tab(&self, id: &str) -> Result<()> {
        self.state().tab(id)?.is_closing = true;
        self.cdp.send::<Value>(ROOT, "Target.closeTarget", json!({ "targetId": id })).await?;
        self.until(|state| Ok(state.tab(id).is_err().then_some(()))).await
    }

    pub(crate) async fn close_lent(&self, lent: &Lent) {
        let tabs = std::mem::take(&mut *lent.lock().unwrap_or_else(PoisonError::into_inner));
        // One that fails has gone already.
        let _ = timeout(ANSWER_TIME, join_all(tabs.iter().map(|tab| self.close_tab(tab)))).await;
    }

    /// What has happened since the last reply that no verb reports by itself.
    pub(crate) fn take_notices(&self) -> Vec<String> {
        let state = &mut *self.state();
        let mut opened = Vec::new();
        for tab in state.tabs.iter_mut().filter(|tab| !tab.is_announced) {
            tab.is_announced = true;
            opened.push(format!("a new tab opened; go to it with `tab {}`", tab.short_id()));
        }
        opened.into_iter().for_each(|notice| state.notice(notice));
        let more = Some(std::mem::take(&mut state.unsaid)).filter(|more| *more > 0);
        state
            .notices
            .drain(..)
            .chain(more.map(|more| format!("and {more} more such things")))
            .collect()
    }

    /// Has the browser hand over a reply's body, which it keeps only for a while.
    fn keep_body(self: &Arc<Self>, exchange: &Exchange) -> impl Future<Output = ()> + use<> {
        let params = json!({ "requestId": exchange.id });
        let asked = self.cdp.send::<Value>(&exchange.session, "Network.getResponseBody", params);
        let (browser, number) = (Arc::clone(self), exchange.number);
        async move {
            if let Ok(Ok(answer)) = timeout(ANSWER_TIME, asked).await {
                browser.state().network.keep_body(number, answer);
            }
        }
    }

    /// The exchanges with these numbers, of one tab or of all, with the bodies that can be had.
    pub(crate) async fn traffic(
        self: &Arc<Self>,
        numbers: RangeInclusive<u64>,
        tab: Option<&str>,
    ) -> Vec<Observed> {
        let is_wanted = |exchange: &&Exchange| numbers.contains(&exchange.number);
        let lacking: Vec<_> = (self.state().network.since(0, tab).filter(is_wanted))
            .filter(|exchange| exchange.has_body && exchange.observed.body.is_none())
            .map(|exchange| self.keep_body(exchange))
            .collect();
        join_all(lacking).await;
        self.state()
            .network
            .since(0, tab)
            .filter(is_wanted)
            .map(|exchange| exchange.observed.clone())
            .collect()
    }
}
