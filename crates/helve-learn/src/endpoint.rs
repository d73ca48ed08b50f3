//! Grouping requests into endpoints: those that ask the same question with other values.

use serde_json::Value;

use crate::embedded::Embedding;
use crate::har::{Body, Data, Exchange};
use crate::listing::Listing;
use crate::rows::{self, Layout, Place};

/// The most requests of one endpoint that are compared.
const MAX_SAMPLES: usize = 100;

/// The most endpoints that are told apart.
const MAX_ENDPOINTS: usize = 300;

/// How the records of a reply are read.
#[derive(Clone, Debug)]
pub(crate) enum Reading {
    Json(Place),
    Html(Listing),
}

/// Requests that one adapter can make, in the order in which they were made.
#[derive(Debug)]
pub(crate) struct Endpoint<'a> {
    pub(crate) reading: Reading,
    pub(crate) samples: Vec<&'a Exchange>,
    /// The first of them that had records.
    pub(crate) model: &'a Exchange,
}

impl Exchange {
    pub(crate) fn segments(&self) -> Vec<&str> {
        self.url.path()[1..].split('/').collect()
    }

    pub(crate) fn json(&self) -> &Value {
        if let Data::Json(value) = &self.data { value } else { &Value::Null }
    }

    /// The document of a GraphQL request, or else the name of one that is kept on the server.
    pub(crate) fn graphql(&self) -> Option<String> {
        let sent = |name: &str| match &self.body {
            Body::Json(body) => body[name].as_str().map(str::to_owned),
            _ => self.url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into()),
        };
        let is_document = |text: &String| {
            let text = text.trim();
            text.ends_with('}')
                && ["{", "query", "mutation", "subscription", "fragment", "#"]
                    .iter()
                    .any(|start| text.starts_with(start))
        };
        sent("query").filter(is_document).or_else(|| sent("operationName"))
    }

    fn reading(&self) -> Option<Reading> {
        match &self.data {
            Data::Json(reply) => rows::find(reply).map(Reading::Json),
            Data::Html(page) => Listing::find(page).map(Reading::Html),
        }
    }
}

/// A segment of a path without its extension, and that extension with its dot.
pub(crate) fn stem(segment: &str) -> (&str, &str) {
    let end = [".json", ".html", ".htm", ".php"].into_iter().find(|end| segment.ends_with(end));
    segment.split_at(segment.len() - end.map_or(0, str::len))
}

/// Whether a segment is a number or a hash, and so stands for one thing of many.
pub(crate) fn is_id(segment: &str) -> bool {
    let (stem, _) = stem(segment);
    let digits = stem.bytes().filter(u8::is_ascii_digit).count();
    (digits > 0 && digits == stem.len())
        || (stem.len() >= 16
            && digits >= 3
            && stem.bytes().all(|it| it.is_ascii_hexdigit() || it == b'-'))
}

/// Whether a segment says nothing of what its path gives.
pub(crate) fn is_routing(segment: &str) -> bool {
    let is_version =
        segment.strip_prefix('v').is_some_and(|it| it.starts_with(|c: char| c.is_ascii_digit()));
    is_version || ["ajax", "api", "graphql", "index", "json", "rest"].contains(&segment)
}

/// What a GraphQL request asks, apart from the values that are written into it.
fn question(exchange: &Exchange) -> Option<String> {
    exchange.graphql().map(|text| Embedding::of(&text).map(|it| it.frame()).unwrap_or(text))
}

/// In how many segments that are not ids two requests differ, if they are alike in all else.
fn distance(a: &Exchange, b: &Exchange) -> Option<usize> {
    let (own, other) = (a.segments(), b.segments());
    let is_alike = (&a.method, a.url.origin(), own.len())
        == (&b.method, b.url.origin(), other.len())
        && std::mem::discriminant(&a.data) == std::mem::discriminant(&b.data)
        && own.iter().zip(&other).all(|(a, b)| stem(a).1 == stem(b).1)
        && question(a) == question(b);
    let differ = |at: &usize| own[*at] != other[*at] && !(is_id(own[*at]) && is_id(other[*at]));
    let places: Vec<_> = is_alike.then(|| (0..own.len()).filter(differ).collect())?;
    // What follows `/api` or `/v2` is a kind of thing, and not one of them.
    places.iter().all(|at| *at == 0 || !is_routing(own[at - 1])).then_some(places.len())
}

impl Endpoint<'_> {
    /// Whether `exchange`, whose records are read by `reading`, gives what this gives.
    fn takes(&self, exchange: &Exchange, reading: &Reading) -> bool {
        let Some(distance) = distance(self.model, exchange) else { return false };
        let has_same_keys = |place: &Place| {
            let keys = |it: &Exchange| -> Vec<String> {
                let first = place.records(it.json()).into_iter().next().unwrap_or_default();
                first.as_object().into_iter().flatten().map(|(key, _)| key.clone()).collect()
            };
            let (own, other) = (keys(self.model), keys(exchange));
            own.iter().filter(|key| other.contains(key)).count() * 5
                >= own.len().max(other.len()) * 4
        };
        let is_near = distance <= 2 && distance < exchange.segments().len();
        match (&self.reading, reading) {
            (Reading::Json(own), Reading::Json(other)) => {
                match own == other {
                    true => distance == 0 || (is_near && has_same_keys(own)),
                    // Which of two lists is the longer changes from reply to reply.
                    false => distance == 0 && rows::lists(exchange.json()).0.contains(own),
                }
            }
            (Reading::Html(own), Reading::Html(other)) => {
                own.is_like(other) && (distance == 0 || is_near)
            }
            _ => false,
        }
    }

    /// Whether `exchange` is this endpoint's answer that there is nothing.
    fn takes_empty(&self, exchange: &Exchange) -> bool {
        distance(self.model, exchange) == Some(0)
            && match &self.reading {
                Reading::Json(place) => rows::at(exchange.json(), &place.path)
                    .is_some_and(|it| it.as_array().is_some_and(Vec::is_empty)),
                Reading::Html(_) => true,
            }
    }

    /// Leaves a list that is the same in every reply for one that answers what was asked.
    fn follow_answers(&mut self) {
        let varies = |place: &Place| {
            let own = rows::at(self.model.json(), &place.path);
            self.samples.iter().any(|it| rows::at(it.json(), &place.path) != own)
        };
        if matches!(&self.reading, Reading::Json(place) if self.is_list() && !varies(place))
            && let Some(place) = rows::lists(self.model.json()).0.into_iter().find(varies)
        {
            self.reading = Reading::Json(place);
        }
    }

    /// The records of all of its JSON replies.
    pub(crate) fn records(&self) -> Vec<Value> {
        let Reading::Json(place) = &self.reading else { return Vec::new() };
        self.samples.iter().take(20).flat_map(|it| place.records(it.json())).collect()
    }

    pub(crate) fn is_list(&self) -> bool {
        !matches!(self.reading, Reading::Json(Place { layout: Layout::Single, .. }))
    }
}

pub(crate) fn endpoints(exchanges: &[Exchange]) -> Vec<Endpoint<'_>> {
    let (mut all, mut empty) = (Vec::<Endpoint<'_>>::new(), Vec::new());
    for exchange in exchanges {
        let Some(reading) = exchange.reading() else {
            empty.push(exchange);
            continue;
        };
        match all.iter().position(|it| it.takes(exchange, &reading)) {
            Some(at) => all[at].samples.push(exchange),
            None if all.len() < MAX_ENDPOINTS => {
                all.push(Endpoint { reading, samples: vec![exchange], model: exchange })
            }
            None => {}
        }
    }
    for exchange in empty {
        all.iter_mut()
            .find(|it| it.takes_empty(exchange))
            .into_iter()
            .for_each(|it| it.samples.push(exchange));
    }
    for endpoint in &mut all {
        endpoint.samples.truncate(MAX_SAMPLES);
        // They all lie in one list, so their addresses are in its order.
        endpoint.samples.sort_by_key(|it| std::ptr::from_ref(*it));
        endpoint.follow_answers();
    }
    all
}
