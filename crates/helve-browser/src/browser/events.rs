//! What the browser's events do to the state. Nothing here waits: a dialog or a held
//! request blocks its page, and with it any command that a verb is waiting for.

use std::sync::Arc;

use helve_core::text::excerpt;
use helve_core::{Access, Code, Error};
use helve_exec::web::{self, Url};
use helve_ui::snapshot::quoted;
use serde_json::{Value, json};

use super::{Browser, State, Tab, auto_attach, held_requests};
use crate::cdp::Event;
use crate::fault;
use crate::page::world;
use crate::provider::Kind;

/// The size of a hidden browser's pages.
const VIEWPORT: (u32, u32) = (1920, 1080);

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

impl Browser {
    pub(super) fn take(self: &Arc<Self>, event: &Event<'_>) {
        let state = &mut *self.state();
        let tab = state.sessions.get(event.session).cloned();
        match (event.method.split_once('.').unwrap_or_default(), tab) {
            (("Target", "attachedToTarget"), parent) => {
                self.attached(state, parent, &event.params())
            }
            (("Target", "detachedFromTarget"), _) => {
                self.detached(state, text(&event.params()["sessionId"]))
            }
            (("Fetch", "requestPaused"), _) => {
                self.judge_request(state, event.session, &event.params())
            }
            (("Browser", name), _) => {
                let notice = state.downloads.take(self, name, &event.params());
                notice.into_iter().for_each(|notice| state.notice(notice));
            }
            (("Page", "javascriptDialogOpening"), Some(tab)) => {
                self.answer_dialog(state, &tab, event)
            }
            (("Page" | "Inspector", name), Some(tab)) => {
                if let Ok(tab) = state.tab(&tab) {
                    self.page_event(tab, name, event);
                }
            }
            (("Network", name), Some(tab)) => self.network_event(state, &tab, name, event),
            (("Runtime" | "Log", name), Some(tab)) => state.console.take(&tab, name, event),
            _ => return,
        }
        self.changed.notify_waiters();
    }

    /// A new target waits until it has been set up, so nothing that it does goes unseen.
    fn attached(&self, state: &mut State, parent: Option<String>, params: &Value) {
        let (session, info) = (text(&params["sessionId"]), &params["targetInfo"]);
        let (id, url) = (text(&info["targetId"]), text(&info["url"]));
        let post = |method, params| self.cdp.post(session, method, params);
        let is_tab =
            info["type"] == "page" && info["subtype"].is_null() && !url.starts_with("devtools:");
        let tab = match parent.and_then(|parent| state.tab(&parent).ok()) {
            Some(tab) if info["type"] == "iframe" => {
                tab.end_documents(|document| document.frame == id);
                tab.remote_frames.insert(id.to_owned(), session.to_owned());
                tab.id.clone()
            }
            None if is_tab => {
                let url = if url.is_empty() { "about:blank" } else { url }.to_owned();
                let (id, session, refs) =
                    (id.to_owned(), session.to_owned(), state.numbering.sibling());
                state.active.get_or_insert(id.clone());
                state.tabs.push(Tab {
                    id: id.clone(),
                    session,
                    url,
                    refs,
                    has_dom: true,
                    ..Tab::default()
                });
                state.windows += 1;
                id
            }
            _ => {
                post("Runtime.runIfWaitingForDebugger", json!({}));
                return;
            }
        };
        state.sessions.insert(session.to_owned(), tab);

        for domain in ["Page.enable", "Runtime.enable", "Log.enable", "Inspector.enable"] {
            post(domain, json!({}));
        }
        post(
            "Network.enable",
            json!({ "maxTotalBufferSize": 64 << 20, "maxResourceBufferSize": 16 << 20, "maxPostDataSize": 64 << 10 }),
        );
        post(
            "Page.addScriptToEvaluateOnNewDocument",
            json!({ "source": world::SOURCE, "worldName": world::NAME }),
        );
        post("Target.setAutoAttach", auto_attach());
        let facts = &self.setup.facts;
        // The browser's own hold does not reach a page that was there before this session.
        if facts.provider != Kind::Local {
            post("Fetch.enable", held_requests(state.holds_all));
        }
        if is_tab {
            // A tab that is not in front then keeps drawing, and keeps its focus.
            post("Emulation.setFocusEmulationEnabled", json!({ "enabled": true }));
        }
        if is_tab && !facts.headed && matches!(facts.provider, Kind::Local | Kind::WebDriver) {
            let (width, height) = VIEWPORT;
            post(
                "Emulation.setDeviceMetricsOverride",
                json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false }),
            );
        }
        post("Runtime.runIfWaitingForDebugger", json!({}));
    }

    fn detached(&self, state: &mut State, session: &str) {
        let Some(id) = state.sessions.remove(session) else { return };
        let Ok(tab) = state.tab(&id) else { return };
        if tab.session != session {
            tab.remote_frames.retain(|_, remote| remote != session);
            tab.end_documents(|document| document.session == session);
            return self.cdp.abandon(session, &fault::changed("a frame was removed".to_owned()));
        }
        let notice = (!tab.is_closing).then(|| format!("tab {} has closed", tab.short_id()));
        let frames = state.sessions.extract_if(|_, tab| *tab == id).map(|(session, _)| session);
        frames
            .chain([session.to_owned()])
            .for_each(|session| self.cdp.abandon(&session, &fault::tab_gone()));
        state.tabs.retain(|tab| tab.id != id);
        state.windows += 1;
        if state.active.as_ref() == Some(&id) {
            state.active = state.tabs.first().map(|tab| tab.id.clone());
            let heir =
                state.tabs.first().map(|tab| format!("; {} is now the active one", tab.short_id()));
            notice
                .into_iter()
                .for_each(|notice| state.notice(notice + heir.as_deref().unwrap_or_default()));
        }
    }

    fn page_event(&self, tab: &mut Tab, name: &str, event: &Event<'_>) {
        let params = event.params();
        let frame =
            params["frameId"].as_str().or(params["frame"]["id"].as_str()).unwrap_or_default();
        let (is_top, is_own) = (frame == tab.id, event.session == tab.session);
        let departs = name == "frameStartedLoading"
            || (name == "frameRequestedNavigation" && params["disposition"] == "currentTab");
        if let Some(document) = tab.documents.get_mut(frame).filter(|_| departs) {
            document.departures += 1;
        }
        match name {
            "frameStartedNavigating" if is_top => {
                tab.destination = Some(text(&params["url"]).to_owned())
            }
            "frameStartedLoading" if is_top => (tab.is_loading, tab.loads) = (true, tab.loads + 1),
            "frameStoppedLoading" if is_top => (tab.is_loading, tab.destination) = (false, None),
            "domContentEventFired" if is_own => tab.has_dom = true,
            "navigatedWithinDocument" if is_top => {
                (tab.url, tab.moves, tab.destination) =
                    (text(&params["url"]).to_owned(), tab.moves + 1, None);
            }
            "frameNavigated" if is_top => {
                let frame = &params["frame"];
                let unreachable = frame["unreachableUrl"].as_str();
                tab.is_unreachable = unreachable.is_some();
                tab.url = unreachable.map_or_else(
                    || [&frame["url"], &frame["urlFragment"]].map(text).concat(),
                    str::to_owned,
                );
                // A page that comes back from the cache is whole, and sends no further event.
                tab.has_dom = params["type"] == "BackForwardCacheRestore";
                (tab.is_loading, tab.is_crashed, tab.destination) = (!tab.has_dom, false, None);
                (tab.commits, tab.moves) = (tab.commits + 1, tab.moves + 1);
                tab.end_documents(|_| true);
                if std::mem::take(&mut tab.keeps_tree) {
                    self.cdp.post(&tab.session, "Accessibility.disable", json!({}));
                }
            }
            // A frame that moves to another process is detached from this one only.
            "frameDetached" => tab.end_documents(|document| {
                document.frame == frame && document.session == event.session
            }),
            "frameNavigated" => tab.end_documents(|document| document.frame == frame),
            "fileChooserOpened" => tab.chooser = params["backendNodeId"].as_u64(),
            "targetCrashed" => {
                tab.is_crashed |= is_own;
                tab.end_documents(|document| document.session == event.session);
                self.cdp.abandon(event.session, &fault::tab_crashed());
            }
            _ => {}
        }
    }

    /// Nothing is confirmed unless a caller has asked for that.
    fn answer_dialog(&self, state: &mut State, tab: &str, event: &Event<'_>) {
        let params = event.params();
        let kind = text(&params["type"]);
        let is_question = matches!(kind, "confirm" | "prompt");
        let standing = if is_question { state.next_answer.take() } else { None };
        let Ok(tab) = state.tab(tab) else { return };
        let answer = standing.or_else(|| tab.answer.clone());
        tab.dialogs += u64::from(answer.is_none());
        let accepts = !is_question || answer.as_ref().is_some_and(|answer| answer.accepts);
        let reply = answer
            .as_ref()
            .and_then(|answer| answer.text.as_deref())
            .unwrap_or(text(&params["defaultPrompt"]));
        self.cdp.post(
            event.session,
            "Page.handleJavaScriptDialog",
            json!({ "accept": accepts, "promptText": reply }),
        );
        state.confirmed += usize::from(accepts && kind == "confirm");
        let fate = match (accepts, answer) {
            (true, _) => "accepted",
            (false, Some(_)) => "dismissed",
            (false, None) => "dismissed; a verb with --accept-dialog accepts one",
        };
        state.notice(format!(
            "the {kind} dialog {} was {fate}",
            quoted(&excerpt(text(&params["message"]), 300))
        ));
    }

    fn judge_request(&self, state: &mut State, session: &str, params: &Value) {
        let (request, id) = (&params["request"], &params["requestId"]);
        let access = match text(&request["method"]) {
            "GET" | "HEAD" | "OPTIONS" => Access::Read,
            _ => Access::Write,
        };
        let url = Url::parse(text(&request["url"])).map_err(|error| {
            Error::new(Code::PermissionDenied, format!("a URL is unreadable: {error}"))
        });
        let Err(error) = url.and_then(|url| self.fence().check_request(&url, access)) else {
            self.cdp.post(session, "Fetch.continueRequest", json!({ "requestId": id }));
            return;
        };
        // An aborted navigation leaves the page that was there, where any other failure replaces it.
        let is_document = params["resourceType"] == "Document";
        let reason = if is_document { "Aborted" } else { "BlockedByClient" };
        self.cdp.post(
            session,
            "Fetch.failRequest",
            json!({ "requestId": id, "errorReason": reason }),
        );
        match state.tab(text(&params["frameId"])) {
            Ok(tab) if is_document && tab.is_announced => tab.refusal = Some(error),
            _ => state.notice(format!("a page's request was blocked: {error}")),
        }
    }

    fn network_event(
        self: &Arc<Self>,
        state: &mut State,
        tab: &str,
        name: &str,
        event: &Event<'_>,
    ) {
        let keeps_bodies = self.setup.keeps_all_traffic || state.network.recorders > 0;
        let has_room = self.setup.keeps_data && state.network.has_room_for_data();
        let Some(exchange) = state.network.take(tab, name, event, self.setup.keeps_all_traffic)
        else {
            return;
        };
        if exchange.has_body && (keeps_bodies || (has_room && exchange.may_carry_data())) {
            tokio::spawn(self.keep_body(exchange));
        }
        // The browser knows only that its proxy said no.
        let is_proxys =
            exchange.error.as_ref().is_some_and(|error| error.message.contains("ERR_SOCKS"));
        let host = || web::parse_url(&exchange.observed.url).ok()?.host_str().map(str::to_owned);
        let cause = self
            .setup
            .tollgate
            .as_ref()
            .filter(|_| is_proxys)
            .and_then(|gate| gate.failure(&host()?));
        if let Some(cause) = cause {
            let is_said_by_its_verb = exchange.is_page();
            exchange.error = Some(cause.clone());
            if cause.code != Code::NetworkError && !is_said_by_its_verb {
                state.notice(format!("a page's request was blocked: {}", cause.with_suggestion()));
            }
        }
    }
}
