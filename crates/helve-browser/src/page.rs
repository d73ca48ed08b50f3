//! One call's view of a browser, and of one tab in it.

mod aim;
mod element;
mod fill;
mod guards;
mod keyboard;
mod locate;
pub(crate) mod navigate;
mod observe;
pub(crate) mod pointer;
mod script;
mod surface;
mod trail;
mod tree;
pub(crate) mod world;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use helve_core::{Code, Error, Result};
use helve_exec::har::Observed;
use helve_exec::policy::{Fence, Locals};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::OwnedMutexGuard;
use tokio::time::{Instant, timeout};

pub(crate) use self::aim::Point;
pub(crate) use self::element::{Element, Target};
pub(crate) use self::locate::{Viewport, changed_since_shown};
pub(crate) use self::observe::Extent;
use crate::browser::{Answer, Browser, Document, Lent, Tab};
use crate::fault::{self, ANSWER_TIME};
use crate::wire::Call;

/// One call, as the session's process serves it.
pub(crate) struct Visit {
    pub(crate) browser: Arc<Browser>,
    pub(crate) fence: Arc<Fence>,
    pub(crate) lent: Arc<Lent>,
    /// The tab that the caller named.
    pub(crate) tab: Option<String>,
    pub(crate) deadline: Instant,
    /// The first exchange that a recording of this call holds.
    pub(crate) first_recorded: AtomicU64,
    is_recorded: bool,
    accepts_dialog: bool,
    has_sent_input: AtomicBool,
    pressed_at: Mutex<Option<Point>>,
}

impl Visit {
    pub(crate) async fn begin(
        browser: &Arc<Browser>,
        call: &Call,
        lent: Arc<Lent>,
    ) -> Result<Self> {
        let mut charter = call.charter.clone();
        // A page that one call opened at a private address goes on working under the next.
        if charter.locals == Locals::Loopback {
            charter.locals = charter.locals.max(browser.fence().locals());
        }
        let fence = Arc::new(Fence::new(charter)?);
        browser.set_fence(Arc::clone(&fence)).await?;
        let network = &mut browser.state().network;
        network.recorders += usize::from(call.is_recorded);
        Ok(Self {
            browser: Arc::clone(browser),
            fence,
            lent,
            tab: call.tab.clone(),
            deadline: Instant::now() + Duration::from_millis(call.timeout_ms.min(u32::MAX.into())),
            first_recorded: network.next.into(),
            is_recorded: call.is_recorded,
            accepts_dialog: call.accepts_dialog,
            has_sent_input: AtomicBool::new(false),
            pressed_at: Mutex::default(),
        })
    }

    /// The time until a wait should give up, so that it can still say what it waited for.
    pub(crate) fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now() + Duration::from_millis(100))
    }

    /// Where in the window this call last pressed a button of the mouse.
    pub(crate) fn pressed_at(&self) -> Option<Point> {
        *self.pressed_at.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn notice(&self, notice: String) {
        self.browser.state().notice(notice);
    }

    /// The tab with this id, or else the one that the caller named, or else the active one.
    pub(crate) fn tab(&self, id: Option<&str>) -> Result<Page<'_>> {
        let state = self.browser.state();
        let id = id.or(self.tab.as_deref()).or(state.active.as_deref()).ok_or_else(|| {
            Error::new(Code::UpstreamError, "no tab is open").suggest("Load a page with `open`.")
        })?;
        let tab = state.find_tab(id)?;
        Ok(Page { visit: self, id: tab.id.clone(), session: tab.session.clone() })
    }

    /// The call's tab, if it is alive and the rules let the call at it.
    pub(crate) fn page(&self) -> Result<Page<'_>> {
        let page = self.tab(None)?;
        page.check_open().map(|()| page)
    }

    pub(crate) async fn traffic(&self) -> Vec<Observed> {
        let tab = self
            .tab
            .as_deref()
            .and_then(|id| Some(self.browser.state().find_tab(id).ok()?.id.clone()));
        self.browser.traffic(self.first_recorded.load(Relaxed)..=u64::MAX, tab.as_deref()).await
    }

    /// Adds to a failure that input had gone out before it, unless its cause is known.
    pub(crate) fn explain(&self, error: Error) -> Error {
        let is_loss = matches!(
            error.code,
            Code::NetworkError
                | Code::Unresponsive
                | Code::SessionUnavailable
                | Code::UpstreamError
                | Code::ApiError
        );
        if is_loss && self.has_sent_input.load(Relaxed) { fault::after_input(error) } else { error }
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        self.browser.state().network.recorders -= usize::from(self.is_recorded);
    }
}

/// One tab, for one call.
pub(crate) struct Page<'a> {
    pub(crate) visit: &'a Visit,
    pub(crate) id: String,
    pub(crate) session: String,
}

/// The sole right to send input to a tab.
pub(crate) struct Turn<'a> {
    page: &'a Page<'a>,
    _held: OwnedMutexGuard<()>,
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        // A tab that is gone asks no questions.
        let _ = self.page.with(|tab| tab.answer = None);
    }
}

impl<'a> Page<'a> {
    pub(crate) fn browser(&self) -> &'a Browser {
        &self.visit.browser
    }

    /// Looks at, or changes, what is known of the tab.
    pub(crate) fn with<T>(&self, work: impl FnOnce(&mut Tab) -> T) -> Result<T> {
        self.browser().state().tab(&self.id).map(work)
    }

    /// Waits until `look` finds something in the tab.
    pub(crate) async fn until<T>(&self, mut look: impl FnMut(&mut Tab) -> Option<T>) -> Result<T> {
        self.browser().until(|state| state.tab(&self.id).map(&mut look)).await
    }

    /// The top document.
    pub(crate) fn top(&self) -> Result<Document> {
        self.browser().state().document(&self.id, &self.id, None).cloned()
    }

    /// Sends a command that a healthy page answers at once.
    pub(crate) fn send_to<T: DeserializeOwned>(
        &self,
        session: &str,
        method: &'static str,
        params: Value,
    ) -> impl Future<Output = Result<T>> + use<'_, 'a, T> {
        self.promptly(self.browser().cdp.send(session, method, params))
    }

    pub(crate) fn promptly<T, F: Future<Output = Result<T>>>(
        &self,
        asked: F,
    ) -> impl Future<Output = Result<T>> + use<'_, 'a, T, F> {
        let limit = ANSWER_TIME.min(self.visit.time_left());
        async move { timeout(limit, asked).await.map_err(|_| self.silence(limit))? }
    }

    pub(crate) fn send(
        &self,
        method: &'static str,
        params: Value,
    ) -> impl Future<Output = Result<Value>> + use<'_, 'a> {
        self.send_to(&self.session, method, params)
    }

    /// As `send`, for a command that is input.
    pub(crate) fn input(
        &self,
        method: &'static str,
        params: Value,
    ) -> impl Future<Output = Result<Value>> + use<'_, 'a> {
        self.note_input();
        self.send(method, params)
    }

    pub(crate) fn note_input(&self) {
        self.visit.has_sent_input.store(true, Relaxed);
    }

    /// Why a command has gone unanswered.
    fn silence(&self, waited: Duration) -> Error {
        match self.with(|tab| tab.destination.clone()) {
            Ok(Some(url)) => navigate::still_waiting(&url),
            Ok(None) => fault::hung(waited),
            Err(gone) => gone,
        }
    }

    /// Refuses a page that the rules keep this call from.
    pub(crate) fn check_rules(&self) -> Result<()> {
        self.visit.fence.check_document(&self.with(|tab| tab.url.clone())?)
    }

    /// Fails unless the page is alive and open to this call.
    pub(crate) fn check_open(&self) -> Result<()> {
        if self.with(|tab| tab.is_crashed)? {
            return Err(fault::tab_crashed());
        }
        self.check_rules()
    }

    /// Fails unless the page answers. It tells a hung page from a command that may take long.
    pub(crate) async fn check_ready(&self) -> Result<()> {
        match self.promptly(self.browser().cdp.ping(&self.session)).await {
            Err(error) if error.code != Code::ApiError => Err(error),
            _ => self.check_open(),
        }
    }

    /// Waits until no other call is sending input to this tab.
    pub(crate) async fn turn(&'a self) -> Result<Turn<'a>> {
        let held = self.with(|tab| Arc::clone(&tab.turn))?.lock_owned().await;
        let answer = self.visit.accepts_dialog.then_some(Answer { accepts: true, text: None });
        self.with(|tab| tab.answer = answer)?;
        Ok(Turn { page: self, _held: held })
    }

    /// Makes this the tab that later calls mean.
    pub(crate) fn activate(&self) {
        self.browser().state().active = Some(self.id.clone());
        self.browser().cdp.post(&self.session, "Page.bringToFront", json!({}));
    }
}
