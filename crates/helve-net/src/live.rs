//! The real network.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use futures_util::stream;
use helve_core::{Code, Error, Result};
use helve_exec::AddressGuard;
use helve_exec::web::{Request, Response, Socket, Transport, Url};
use helve_sys::Environment;
use hyper_util::client::proxy::matcher::Matcher;
use reqwest::{Client, Proxy, redirect};

use crate::resolve::{self, Pins};
use crate::{tls, websocket};

pub(crate) const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

/// Behind a proxy there may be no name server, and waiting long for one is wasted.
const PROXIED_LOOKUP_TIMEOUT: Duration = Duration::from_secs(2);

/// Sends requests over the network. It builds nothing until the first one.
#[derive(Debug)]
pub struct Live {
    http_proxy: Option<String>,
    https_proxy: Option<String>,
    no_proxy: String,
    /// The size limit of a WebSocket message.
    pub max_message_bytes: usize,
    pins: Arc<Pins>,
    clients: Mutex<HashMap<Route, Client>>,
}

/// What sets one client apart from another.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Route {
    proxy: Option<String>,
    /// A WebSocket upgrade needs HTTP/1.1.
    is_upgrade: bool,
}

impl Live {
    /// A transport that honours the proxy variables in `env`.
    pub fn new(env: &Environment) -> Self {
        let variable =
            |name: &str| env.get(name).or(env.get(&name.to_uppercase())).map(str::to_owned);
        Self {
            http_proxy: variable("http_proxy").or_else(|| variable("all_proxy")),
            https_proxy: variable("https_proxy").or_else(|| variable("all_proxy")),
            no_proxy: variable("no_proxy").unwrap_or_default(),
            max_message_bytes: 16 << 20,
            pins: Arc::default(),
            clients: Mutex::default(),
        }
    }

    /// Whether the variables name a proxy.
    pub fn has_proxy(&self) -> bool {
        self.http_proxy.is_some() || self.https_proxy.is_some()
    }

    fn proxy_for(&self, url: &Url) -> Option<String> {
        let proxy =
            if url.scheme() == "https" { &self.https_proxy } else { &self.http_proxy }.as_ref()?;
        let origin = url.origin().ascii_serialization().parse().ok()?;
        // Only `no_proxy` is being asked about, so that a malformed proxy is an error, not a bypass.
        let matcher = Matcher::builder().all("http://proxy.invalid").no(&self.no_proxy).build();
        (!resolve::is_loopback(&url.host()?) && matcher.intercept(&origin).is_some())
            .then(|| proxy.clone())
    }

    async fn check_addresses(
        &self,
        url: &Url,
        is_proxied: bool,
        guard: &dyn AddressGuard,
    ) -> Result<()> {
        let host = url.host().ok_or_else(|| Error::invalid_input("the URL has no host"))?;
        let lookup = self.pins.addresses(&host);
        let addresses = if is_proxied {
            // A name that only the proxy can resolve is the proxy's to judge.
            tokio::time::timeout(PROXIED_LOOKUP_TIMEOUT, lookup)
                .await
                .ok()
                .and_then(Result::ok)
                .unwrap_or_default()
        } else {
            lookup.await.map_err(|error| {
                Error::new(Code::NetworkError, format!("cannot resolve {host}: {error}"))
            })?
        };
        addresses.into_iter().try_for_each(|address| guard.check(&host.to_string(), address))
    }

    fn client(&self, route: Route) -> Result<Client> {
        let mut clients = self.clients.lock().unwrap_or_else(PoisonError::into_inner);
        let vacancy = match clients.entry(route) {
            Entry::Occupied(known) => return Ok(known.get().clone()),
            Entry::Vacant(vacancy) => vacancy,
        };
        let route = vacancy.key();
        let protocols: &[&[u8]] =
            if route.is_upgrade { &[b"http/1.1"] } else { &[b"h2", b"http/1.1"] };
        let tls = tls::config(protocols)
            .map_err(|error| Error::internal(format!("cannot set up TLS: {error}")))?;
        let builder = Client::builder()
            .tls_backend_preconfigured(tls)
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .http1_title_case_headers();
        let builder = match &route.proxy {
            Some(proxy) => builder.proxy(Proxy::all(proxy).map_err(|_| {
                Error::config("http_proxy, https_proxy or all_proxy does not hold a proxy's URL")
            })?),
            None => builder.no_proxy().dns_resolver(Arc::clone(&self.pins)),
        };
        let client = builder.build().map_err(|error| Error::internal(root_cause(&error)))?;
        Ok(vacancy.insert(client).clone())
    }

    /// Sends one request, once its addresses have passed the guard.
    pub(crate) async fn dispatch(
        &self,
        request: &Request,
        is_upgrade: bool,
        guard: &dyn AddressGuard,
    ) -> Result<reqwest::Response> {
        if !matches!(request.url.scheme(), "http" | "https") {
            return Err(Error::invalid_input(format!(
                "{} needs an http or https URL",
                request.label()
            )));
        }
        let proxy = self.proxy_for(&request.url);
        self.check_addresses(&request.url, proxy.is_some(), guard).await?;
        let client = self.client(Route { proxy, is_upgrade })?;
        let mut builder = client
            .request(request.method.clone(), request.url.clone())
            .headers(request.headers.clone());
        match &request.body {
            Some(body) => builder = builder.body(body.clone()),
            // Some servers answer 411 to a bodiless write that does not say so.
            None if !request.method.is_safe() => builder = builder.header("content-length", 0),
            None => {}
        }
        builder.send().await.map_err(|error| failure(&request.label(), error))
    }
}

#[async_trait]
impl Transport for Live {
    async fn send(&self, request: &Request, guard: &dyn AddressGuard) -> Result<Response> {
        let mut response = self.dispatch(request, false, guard).await?;
        let (status, headers) = (response.status(), std::mem::take(response.headers_mut()));
        let body =
            stream::try_unfold((response, request.label()), async |(mut response, label)| {
                let chunk = response.chunk().await.map_err(|error| failure(&label, error))?;
                Ok(chunk.map(|chunk| (chunk, (response, label))))
            });
        Ok(Response { status, headers, body: Box::pin(body) })
    }

    async fn connect(
        &self,
        request: &Request,
        guard: &dyn AddressGuard,
    ) -> Result<Box<dyn Socket>> {
        websocket::open(self, request, guard).await
    }
}

pub(crate) fn failure(label: &str, error: reqwest::Error) -> Error {
    if error.is_builder() {
        return Error::invalid_input(format!(
            "{label} cannot be sent: {}",
            root_cause(&error.without_url())
        ));
    }
    let was_sent = !error.is_connect();
    let cause = match error.is_connect() && error.is_timeout() {
        true => format!("no connection was made within the time limit of {CONNECT_TIMEOUT:?}"),
        false => root_cause(&error.without_url()),
    };
    let mut failure = Error::new(Code::NetworkError, format!("{label} failed: {cause}"));
    failure.outcome_ambiguous = was_sent;
    failure
}

/// The innermost cause, which is the one that says what happened.
fn root_cause(error: &reqwest::Error) -> String {
    let chain =
        std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    chain.last().map(ToString::to_string).unwrap_or_default()
}
