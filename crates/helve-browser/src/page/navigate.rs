//! Going to an address, and waiting for what input has set off.
//!
//! Not every navigation loads: a download, a move within a document and a return to a
//! cached page each end in their own way. While one is pending its page answers nothing.

use std::time::Duration;

use helve_core::text::excerpt;
use helve_core::{Access, Code, Error, Result};
use helve_exec::web::{self, Url};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout};

use super::Page;
use crate::browser::{Document, State, Tab};

/// How long a page that has answered gets to finish loading.
const LOAD_TIME: Duration = Duration::from_secs(10);

/// How long a server gets to answer.
const SERVER_TIME: Duration = Duration::from_secs(30);

/// How long the browser gets to begin what a page has asked for.
const START_TIME: Duration = Duration::from_millis(300);

/// How long the browser gets to say what became of a navigation that has stopped.
const SEQUEL_TIME: Duration = Duration::from_secs(2);

/// How long a verb waits to say where a download went.
const DOWNLOAD_TIME: Duration = Duration::from_secs(2);

/// Chromium frees the pages that a tab has left when it is idle, which a driven one seldom is.
const PAGES_PER_SWEEP: u64 = 16;

const QUIET_TIME: Duration = Duration::from_millis(500);

helve_core::words! {
    /// How far a page must have come.
    #[derive(Default)]
    pub(crate) enum Stage {
        #[default]
        Load = "load",
        DomContentLoaded = "domcontentloaded",
        NetworkIdle = "networkidle",
        Commit = "commit",
    }
}

/// Where a tab stood before something was done to it.
pub(crate) struct Mark {
    /// The top document, and the one that input goes to, each with its departures so far.
    documents: [(u64, u64); 2],
    commits: u64,
    moves: u64,
    loads: u64,
    exchange: u64,
    pub(crate) download: u64,
}

impl Mark {
    fn has_left(tab: &mut Tab, (serial, departures): (u64, u64)) -> bool {
        tab.current(serial).is_none_or(|now| now.departures != departures)
    }
}

fn shown(url: &str) -> String {
    web::parse_url(url).map_or_else(|_| excerpt(url, 200), |url| web::display_url(&url))
}

pub(super) fn still_waiting(url: &str) -> Error {
    Error::new(Code::Unresponsive, format!("the tab is still waiting for {} to answer", shown(url)))
        .suggest("Try again later, or load another page with `open`.")
}

impl Page<'_> {
    /// Notes where things stand, before input to `document`.
    pub(crate) fn mark(&self, document: &Document) -> Result<Mark> {
        let serials = [self.top()?.serial, document.serial];
        let state = &mut *self.browser().state();
        let (exchange, download) = (state.network.next, state.downloads.next);
        let tab = state.tab(&self.id)?;
        tab.refusal = None;
        let documents =
            serials.map(|serial| (serial, tab.current(serial).map_or(0, |now| now.departures)));
        Ok(Mark {
            documents,
            commits: tab.commits,
            moves: tab.moves,
            loads: tab.loads,
            exchange,
            download,
        })
    }

    /// Waits for an answer that never comes if the page has closed or set out for another.
    pub(crate) async fn unless_gone<T>(
        &self,
        mark: &Mark,
        asked: impl Future<Output = Result<T>>,
    ) -> Result<Option<T>> {
        let has_left = |tab: &mut Tab| {
            !tab.is_crashed && mark.documents.iter().any(|was| Mark::has_left(tab, *was))
        };
        let leaving = async {
            // A tab that has closed has left too.
            let _ = self.until(|tab| has_left(tab).then_some(())).await;
            // A move within the document answers all the same.
            sleep(Duration::from_millis(50)).await;
        };
        let mut leaving = std::pin::pin!(leaving);
        let error = tokio::select! {
            biased;
            answer = asked => match answer {
                Err(error) if matches!(error.code, Code::ApiError | Code::UpstreamError) => error,
                answer => return answer.map(Some),
            },
            () = &mut leaving => return Ok(None),
        };
        // The news that it has left may come after the refusal that this caused.
        timeout(START_TIME, leaving).await.map(|()| None).map_err(|_| error)
    }

    /// Lets the page react to input that no guard was watching, and waits for what that sets off.
    pub(crate) async fn react(&self, mark: &Mark) -> Result<()> {
        if let Ok(top) = self.top() {
            self.unless_gone(mark, self.call_in::<bool>(&top, "disarm", &[])).await?;
        }
        self.settle(mark).await
    }

    /// Waits for a navigation or a download that input has begun. The input stands, however those end.
    pub(crate) async fn settle(&self, mark: &Mark) -> Result<()> {
        if self.with(|tab| Mark::has_left(tab, mark.documents[0])).unwrap_or(false) {
            let started = self.until(|tab| {
                (tab.loads != mark.loads || tab.commits != mark.commits).then_some(())
            });
            if timeout(START_TIME, started).await.is_ok() {
                let loaded = self.arrive_at(mark, Stage::Load).await;
                let problem = loaded
                    .and_then(|()| self.check_arrival(mark))
                    .err()
                    .filter(|_| self.with(|_| ()).is_ok());
                problem.into_iter().for_each(|error| self.visit.notice(error.to_string()));
                // An answer with content that leaves the page as it was is a file.
                let has_stayed = self.with(|tab| tab.moves == mark.moves && !tab.is_loading);
                if has_stayed.unwrap_or(false)
                    && matches!(self.last_document(mark), Some((_, Some(200), _)))
                {
                    self.expect_download(mark).await;
                }
            }
        }
        self.await_download(mark).await;
        Ok(())
    }

    async fn expect_download(&self, mark: &Mark) {
        let has_begun =
            |state: &mut State| Ok((state.downloads.next != mark.download).then_some(()));
        // Some browsers say nothing more of it.
        let _ = timeout(SEQUEL_TIME, self.browser().until(has_begun)).await;
    }

    async fn await_download(&self, mark: &Mark) {
        let look = |state: &mut State| state.downloads.get(mark.download).cloned();
        let Some(begun) = look(&mut self.browser().state()).filter(|download| !download.is_awaited)
        else {
            return;
        };
        let ended = self.browser().until(|state| Ok(look(state).and_then(|download| download.end)));
        if timeout(DOWNLOAD_TIME, ended).await.is_err() {
            self.visit.notice(format!(
                "{} is still downloading; a later call will say where it went",
                begun.name
            ));
        }
    }

    /// Waits until the page has come as far as `stage`. One that is slow to load is usable all the same.
    async fn arrive_at(&self, mark: &Mark, stage: Stage) -> Result<()> {
        let has_come = |tab: &mut Tab| {
            let is_new = tab.commits != mark.commits;
            !tab.is_loading
                || (is_new
                    && (stage == Stage::Commit
                        || (stage == Stage::DomContentLoaded && tab.has_dom)))
        };
        let limit = LOAD_TIME.min(self.visit.time_left());
        match timeout(limit, self.until(|tab| has_come(tab).then_some(()))).await {
            Ok(arrived) => arrived?,
            Err(_) => match self.with(|tab| tab.destination.clone())? {
                Some(url) => return Err(still_waiting(&url)),
                None => self.visit.notice(format!("the page is still loading after {limit:.0?}")),
            },
        }
        if stage == Stage::NetworkIdle && !self.network_idle(LOAD_TIME / 2).await {
            self.visit.notice("the page is still making requests".to_owned());
        }
        Ok(())
    }

    /// Waits until the tab has had no request for a while, and says whether that came within `limit`.
    pub(crate) async fn network_idle(&self, limit: Duration) -> bool {
        let deadline = Instant::now() + limit.min(self.visit.time_left());
        let is_busy = || {
            let state = self.browser().state();
            let exchanges = state.network.since(0, Some(&self.id)).rev();
            // What an earlier document asked for may never be seen to end.
            let own = exchanges.scan(false, |is_past, exchange| {
                (!std::mem::replace(is_past, exchange.is_page())).then_some(exchange)
            });
            own.filter(|exchange| exchange.kind != "EventSource")
                .any(|exchange| exchange.ended.is_none_or(|ended| ended.elapsed() < QUIET_TIME))
        };
        while is_busy() && Instant::now() < deadline {
            sleep(QUIET_TIME / 10).await;
        }
        !is_busy()
    }

    /// The address, the status and the failure of the last request for a top document since `mark`.
    fn last_document(&self, mark: &Mark) -> Option<(String, Option<u16>, Option<Error>)> {
        let state = self.browser().state();
        let mut exchanges = state.network.since(mark.exchange, Some(&self.id));
        let last = exchanges.rfind(|exchange| exchange.is_page())?;
        Some((last.observed.url.clone(), last.observed.status, last.error.clone()))
    }

    fn failure(&self, mark: &Mark, url: &str, said: &str) -> Error {
        let (url, status, cause) = self.last_document(mark).unwrap_or((url.to_owned(), None, None));
        let mut error = cause.unwrap_or_else(|| Error::new(Code::NetworkError, said));
        let answered = status
            .filter(|status| *status != 200)
            .map(|status| format!("it answered HTTP {status}, with nothing to show"));
        if error.message.contains("ERR_SSL_PROTOCOL_ERROR") {
            error =
                error.suggest("If the server speaks plain HTTP, start the address with http://.");
        }
        error.message =
            format!("cannot open {}: {}", shown(&url), answered.as_ref().unwrap_or(&error.message));
        error.http_status = status;
        error
    }

    /// Fails if the tab was kept from where it set out for, or shows an error page instead.
    fn check_arrival(&self, mark: &Mark) -> Result<()> {
        let has_moved = |tab: &Tab| tab.is_unreachable && tab.commits != mark.commits;
        match self.with(|tab| (tab.refusal.take(), has_moved(tab).then(|| tab.url.clone())))? {
            (Some(refusal), _) => return Err(refusal),
            (None, Some(url)) => {
                return Err(self.failure(mark, &url, "the browser shows an error page"));
            }
            (None, None) => {}
        }
        if let Some((url, Some(status @ 400..), _)) = self.last_document(mark) {
            self.visit.notice(format!("{} answered HTTP {status}", shown(&url)));
        }
        Ok(())
    }

    /// Frees a page that is stuck in a script, so that it can be left.
    async fn wake(&self) {
        let cdp = &self.browser().cdp;
        let is_pending =
            self.with(|tab| tab.destination.is_some() || tab.is_crashed).unwrap_or(true);
        let answer = cdp.ping(&self.session);
        if !is_pending && timeout(Duration::from_secs(2), answer).await.is_err() {
            cdp.post(&self.session, "Runtime.terminateExecution", json!({}));
        }
    }

    /// Waits for a server, and stops the tab from waiting on if it does not answer.
    async fn await_server<T>(
        &self,
        url: &str,
        answer: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let limit = SERVER_TIME.min(self.visit.time_left());
        timeout(limit, answer).await.map_err(|_| {
            self.browser().cdp.post(&self.session, "Page.stopLoading", json!({}));
            Error::new(
                Code::NetworkError,
                format!("cannot open {}: it did not answer within {limit:.0?}", shown(url)),
            )
        })?
    }

    /// Goes to `url`, and gives the status that it answered with, if it has one.
    pub(crate) async fn go_to(&self, url: &Url, stage: Stage) -> Result<Option<u16>> {
        self.visit.fence.check_request(url, Access::Read)?;
        self.wake().await;
        let mark = self.mark(&self.top()?)?;
        if mark.commits % PAGES_PER_SWEEP == PAGES_PER_SWEEP - 1 {
            self.browser().cdp.post(&self.session, "HeapProfiler.collectGarbage", json!({}));
        }
        let asked = self.browser().cdp.send::<Value>(
            &self.session,
            "Page.navigate",
            json!({ "url": url.as_str() }),
        );
        let answer = self.await_server(url.as_str(), asked).await?;
        if answer["isDownload"] == true {
            self.expect_download(&mark).await;
            self.visit
                .notice("that address is a download, so the tab stays where it was".to_owned());
            self.await_download(&mark).await;
            return Ok(None);
        }
        if let Some(said) = answer["errorText"].as_str().filter(|said| !said.is_empty()) {
            self.arrive_at(&mark, Stage::Load).await?;
            return Err(self
                .with(|tab| tab.refusal.take())?
                .unwrap_or_else(|| self.failure(&mark, url.as_str(), said)));
        }
        // The browser has accepted the new page. Loading that stops before that page shows is an
        // earlier one's, such as the blank page of a new tab, so it gets a page's whole time.
        self.complete(&mark, url.as_str(), stage, LOAD_TIME).await
    }

    /// `grace` is how long the new page may take to show once loading has stopped.
    async fn complete(
        &self,
        mark: &Mark,
        url: &str,
        stage: Stage,
        grace: Duration,
    ) -> Result<Option<u16>> {
        let has_ended =
            |tab: &mut Tab| tab.moves != mark.moves || (tab.loads != mark.loads && !tab.is_loading);
        self.await_server(url, self.until(|tab| has_ended(tab).then_some(()))).await?;
        // A cached page of another site is announced only after its loading has stopped.
        let is_decided = |tab: &mut Tab| tab.moves != mark.moves || tab.refusal.is_some();
        let grace = grace.min(self.visit.time_left());
        let _ = timeout(grace, self.until(|tab| is_decided(tab).then_some(()))).await;
        self.arrive_at(mark, stage).await?;
        self.check_arrival(mark)?;
        if self.with(|tab| tab.moves == mark.moves && tab.url != url)? {
            return Err(self.failure(mark, url, "the navigation was cancelled"));
        }
        self.check_rules().map(|()| self.last_document(mark).and_then(|(_, status, _)| status))
    }

    /// Goes back or forward by `steps`, or loads the page again for none.
    pub(crate) async fn walk(&self, steps: isize, stage: Stage) -> Result<Option<u16>> {
        self.wake().await;
        let history = self.send("Page.getNavigationHistory", json!({})).await?;
        let index = history["currentIndex"]
            .as_u64()
            .and_then(|now| usize::try_from(now).ok()?.checked_add_signed(steps));
        // The blank page that a tab starts with is nowhere to go back to.
        let is_real = |(index, entry): &(usize, &Value)| {
            *index > 0 || steps == 0 || entry["url"] != "about:blank"
        };
        let Some((_, entry)) =
            index.and_then(|index| Some((index, history["entries"].get(index)?))).filter(is_real)
        else {
            let way = if steps < 0 { "back" } else { "forward" };
            return Err(Error::new(
                Code::NotActionable,
                format!("there is no page to go {way} to"),
            ));
        };
        let url = entry["url"].as_str().unwrap_or_default();
        self.visit.fence.check_document(url)?;
        let mark = self.mark(&self.top()?)?;
        let asked = match steps {
            0 => self.send("Page.reload", json!({})),
            _ => self.send("Page.navigateToHistoryEntry", json!({ "entryId": entry["id"] })),
        };
        self.unless_gone(&mark, asked).await?;
        self.complete(&mark, url, stage, SEQUEL_TIME).await
    }
}
