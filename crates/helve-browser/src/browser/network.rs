//! The latest requests of a session's pages.

use std::collections::{HashMap, VecDeque};

use helve_core::text::excerpt;
use helve_core::{Code, Error};
use helve_exec::har::Observed;
use serde_json::Value;
use tokio::time::Instant;

use super::events::text;
use crate::cdp::Event;

/// How many are kept.
const KEPT: usize = 1000;

/// How many are kept for a session that records them all.
const KEPT_FOR_HAR: usize = 50_000;

const MAX_BODIES_BYTES: usize = 128 << 20;

/// The largest reply, as sent, that a session keeps unasked, and the total at which it stops.
const MAX_DATA_BYTES: u64 = 1 << 20;
const MAX_ALL_DATA_BYTES: usize = 16 << 20;

/// One hop of a request.
pub(crate) struct Exchange {
    /// Its place among all of the session's.
    pub(crate) number: u64,
    pub(super) id: String,
    pub(super) session: String,
    pub(crate) tab: String,
    frame: String,
    /// What it is for, such as `Document` or `Fetch`.
    pub(crate) kind: String,
    pub(crate) observed: Observed,
    /// As sent over the wire.
    pub(crate) bytes: u64,
    pub(crate) error: Option<Error>,
    pub(crate) ended: Option<Instant>,
    pub(crate) has_body: bool,
    /// On the browser's clock, in seconds.
    began: f64,
}

#[derive(Default)]
pub(crate) struct Network {
    exchanges: VecDeque<Exchange>,
    /// The number of the next one.
    pub(crate) next: u64,
    /// How many calls in progress want bodies kept.
    pub(crate) recorders: usize,
    body_bytes: usize,
    /// By tab, where its log was last cleared.
    cleared: HashMap<String, u64>,
    /// The names of the cookies of requests, which may be told before the requests are.
    cookies: VecDeque<(String, String)>,
}

fn pairs(headers: &Value) -> Vec<(String, String)> {
    headers
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, value)| (name.clone(), text(value).to_owned()))
        .collect()
}

impl Exchange {
    /// Whether it is for its tab's top document.
    pub(crate) fn is_page(&self) -> bool {
        self.frame == self.tab && self.kind == "Document"
    }

    pub(super) fn may_carry_data(&self) -> bool {
        (self.is_page() || matches!(&*self.kind, "Fetch" | "XHR")) && self.bytes <= MAX_DATA_BYTES
    }

    fn answer(&mut self, response: &Value) {
        self.observed.status =
            response["status"].as_u64().and_then(|status| status.try_into().ok());
        self.observed.headers = pairs(&response["headers"]);
    }

    fn end(&mut self, params: &Value) {
        let seconds = params["timestamp"].as_f64().map_or(0.0, |now| now - self.began);
        self.observed.took_ms = (seconds * 1000.0) as u64;
        self.ended = Some(Instant::now());
    }
}

impl Network {
    pub(crate) fn since(
        &self,
        first: u64,
        tab: Option<&str>,
    ) -> impl DoubleEndedIterator<Item = &Exchange> {
        self.exchanges.iter().filter(move |exchange| {
            exchange.number >= first && tab.is_none_or(|tab| exchange.tab == tab)
        })
    }

    /// The first exchange that a tab's log shows. With `clears`, its next showing starts after this one.
    pub(crate) fn first_shown(&mut self, tab: &str, clears: bool) -> u64 {
        let first = self.cleared.get(tab).copied().unwrap_or(0);
        if clears {
            self.cleared.insert(tab.to_owned(), self.next);
        }
        first
    }

    pub(super) fn keep_body(&mut self, number: u64, mut answer: Value) {
        let Some(exchange) = self.exchanges.iter_mut().rfind(|exchange| exchange.number == number)
        else {
            return;
        };
        if let Value::String(body) = answer["body"].take()
            && exchange.observed.body.is_none()
            && self.body_bytes + body.len() <= MAX_BODIES_BYTES
        {
            self.body_bytes += body.len();
            exchange.observed.body = Some(body);
            exchange.observed.is_base64 = answer["base64Encoded"] == true;
        }
    }

    pub(super) fn has_room_for_data(&self) -> bool {
        self.body_bytes < MAX_ALL_DATA_BYTES
    }

    /// Notes which cookies a request carries, and none of their values.
    fn note_cookies(&mut self, params: &Value) {
        let headers = pairs(&params["headers"]);
        let sent = headers.iter().filter(|(name, _)| name.eq_ignore_ascii_case("cookie"));
        let names =
            sent.flat_map(|(_, all)| all.split(';')).filter_map(|it| it.trim().split_once('='));
        let names: Vec<_> = names.map(|(name, _)| format!("{name}=")).collect();
        if !names.is_empty() {
            self.cookies.truncate(KEPT);
            self.cookies.push_front((text(&params["requestId"]).to_owned(), names.join("; ")));
        }
    }

    fn latest(&mut self, params: &Value) -> Option<&mut Exchange> {
        let id = text(&params["requestId"]);
        self.exchanges.iter_mut().rfind(|exchange| exchange.id == id)
    }

    /// Notes an event, and gives the exchange that it has ended, if it has ended one.
    pub(super) fn take(
        &mut self,
        tab: &str,
        name: &str,
        event: &Event<'_>,
        keeps_all: bool,
    ) -> Option<&mut Exchange> {
        if name == "requestWillBeSentExtraInfo" {
            self.note_cookies(&event.params());
        }
        ["requestWillBeSent", "responseReceived", "loadingFinished", "loadingFailed"]
            .contains(&name)
            .then_some(())?;
        let params = event.params();
        if name == "requestWillBeSent" {
            self.begin(tab, event.session, &params, if keeps_all { KEPT_FOR_HAR } else { KEPT });
            return None;
        }
        let id = text(&params["requestId"]);
        let told = self.cookies.iter().position(|(other, _)| other == id);
        let cookies = told.and_then(|at| self.cookies.remove(at));
        let exchange = self.latest(&params)?;
        exchange
            .observed
            .request_headers
            .extend(cookies.map(|(_, names)| ("Cookie".to_owned(), names)));
        // The request for a frame ends in the process that the frame has moved to.
        event.session.clone_into(&mut exchange.session);
        match name {
            "responseReceived" => exchange.answer(&params["response"]),
            "loadingFailed" => {
                exchange.error = Some(Error::new(Code::NetworkError, text(&params["errorText"])))
            }
            _ => {
                (exchange.has_body, exchange.bytes) =
                    (true, params["encodedDataLength"].as_f64()? as u64)
            }
        }
        (name != "responseReceived").then(|| {
            exchange.end(&params);
            exchange
        })
    }

    fn begin(&mut self, tab: &str, session: &str, params: &Value, kept: usize) {
        let request = &params["request"];
        if let Some(response) = params.get("redirectResponse")
            && let Some(hop) = self.latest(params)
        {
            hop.answer(response);
            hop.end(params);
        }
        if text(&request["url"]).starts_with("data:") {
            return;
        }
        if self.exchanges.len() == kept {
            let oldest = self.exchanges.pop_front().and_then(|oldest| oldest.observed.body);
            self.body_bytes -= oldest.map_or(0, |body| body.len());
        }
        let observed = Observed {
            method: text(&request["method"]).to_owned(),
            url: excerpt(text(&request["url"]), 16 << 10),
            request_headers: pairs(&request["headers"]),
            request_body: request["postData"].as_str().map(str::to_owned),
            began_ms: (params["wallTime"].as_f64().unwrap_or_default() * 1000.0) as i64,
            ..Observed::default()
        };
        self.exchanges.push_back(Exchange {
            number: self.next,
            id: text(&params["requestId"]).to_owned(),
            session: session.to_owned(),
            tab: tab.to_owned(),
            frame: text(&params["frameId"]).to_owned(),
            kind: text(&params["type"]).to_owned(),
            observed,
            bytes: 0,
            error: None,
            ended: None,
            has_body: false,
            began: params["timestamp"].as_f64().unwrap_or_default(),
        });
        self.next += 1;
    }
}
