//! The HTTP server: `/mcp`, the OpenAI-compatible routes and `/health`, behind one set of checks.

mod endpoint;
pub mod guard;
mod oauth;
mod openai;
mod sessions;
mod token;

use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get, post};
use axum::{Json, Router, middleware};
use helve_net::Listener;
use helve_sys::signal::Interrupts;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use rmcp::model::ProtocolVersion;
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tokio_util::task::TaskTracker;

use self::endpoint::Endpoint;
pub use self::token::Token;
use crate::Server;

/// Further connections wait in the system's queue.
const MAX_CONNECTIONS: usize = 4096;

/// How long a connection may be idle. It is longer than proxies keep theirs by default, so
/// that they are the ones to close.
const IDLE_TIME: Duration = Duration::from_secs(75);

/// How long calls may go on once the server has been told to stop.
const GRACE: Duration = Duration::from_secs(10);

/// How long the last replies may take to leave.
const FLUSH_TIME: Duration = Duration::from_secs(1);

/// Who may come in, and what is remembered of them.
pub struct Settings {
    /// What every request must bear, if anything.
    pub token: Option<Token>,
    /// The names, beside loopback's, by which the server may be reached.
    pub allowed_hosts: Vec<String>,
    /// Whether it keeps no sessions, so that any replica can take any request.
    pub is_stateless: bool,
}

/// What the routes share.
struct Site {
    server: Arc<Server>,
    settings: Settings,
    is_loopback: bool,
    endpoint: Endpoint,
}

type Shared = State<Arc<Site>>;

async fn health(State(site): Shared) -> Json<Value> {
    Json(json!({
        "status": "ok",
        "transport": if site.settings.is_stateless { "streamable-http-stateless" } else { "streamable-http" },
        "version": site.server.toolbox.about().version,
        "sessions": site.endpoint.sessions.count().await,
        "protocolVersion": ProtocolVersion::KNOWN_VERSIONS.last(),
    }))
}

/// A refusal, in the form that the clients of `path` can read.
fn refusal(path: &str, status: StatusCode, message: &str) -> Response {
    let body = match path.starts_with("/v1/") {
        true => openai::failure(status, message),
        false => crate::lines::failure(&Value::Null, crate::lines::INVALID_REQUEST, message),
    };
    (status, Json(body)).into_response()
}

fn router(site: &Arc<Site>) -> Router {
    let guarded = Router::new()
        .route("/mcp", any(endpoint::handle))
        .route("/v1/tools", get(openai::tools))
        .route("/v1/tools/call", post(openai::call))
        .route_layer(middleware::from_fn_with_state(Arc::clone(site), guard::check_token));
    let open = if site.settings.token.is_some() { oauth::routes() } else { Router::new() };
    guarded
        .merge(open)
        .route("/health", get(health))
        .fallback(async |uri: axum::http::Uri| {
            refusal(
                uri.path(),
                StatusCode::NOT_FOUND,
                "the routes are /mcp, /v1/tools, /v1/tools/call and /health",
            )
        })
        .layer(middleware::from_fn_with_state(Arc::clone(site), guard::check_source))
        .with_state(Arc::clone(site))
}

/// Serves until a signal comes. Calls under way then get some time, which a second signal ends.
pub async fn serve(
    server: Arc<Server>,
    listener: Listener,
    settings: Settings,
    mut interrupts: Interrupts,
) {
    let endpoint = Endpoint::new(&server, settings.is_stateless);
    let is_loopback = listener.address.ip().is_loopback();
    let site = Arc::new(Site { server: Arc::clone(&server), settings, is_loopback, endpoint });
    let (router, connections) = (router(&site), TaskTracker::new());
    let room = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    let accept = async {
        while let Ok(place) = Arc::clone(&room).acquire_owned().await {
            let stream = TokioIo::new(listener.accept().await);
            let (service, closing) =
                (TowerToHyperService::new(router.clone()), server.closing.clone());
            connections.spawn(async move {
                let mut builder = http1::Builder::new();
                builder.timer(TokioTimer::new()).header_read_timeout(IDLE_TIME);
                let mut connection = std::pin::pin!(builder.serve_connection(stream, service));
                if closing.run_until_cancelled(connection.as_mut()).await.is_none() {
                    connection.as_mut().graceful_shutdown();
                    // A connection's failure is its client's to notice.
                    let _ = connection.await;
                }
                drop(place);
            });
        }
    };
    tokio::select! {
        () = accept => {}
        () = site.endpoint.sessions.look_after(&server) => {}
        () = server.tidy() => {}
        () = interrupts.next() => {}
    }
    drop(listener);
    server.wind_down(timeout(GRACE, interrupts.next())).await;
    connections.close();
    let _ = timeout(FLUSH_TIME, site.endpoint.close()).await;
    let _ = timeout(FLUSH_TIME, connections.wait()).await;
}
