//! `/mcp`. The SDK speaks the protocol; this ties each call to its connection, and carries
//! the older revisions' questions and cancellations between stateless replicas.
//!
//! A stateless server still gives such a client a session id. No state stands behind it: it
//! tells that client from others, and says whether it can be asked.

use std::sync::Arc;

use axum::Json;
use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use rmcp::model::{ClientCapabilities, InitializeRequest, JsonRpcRequest, ServerJsonRpcMessage};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::sessions::{MAX_SESSIONS, Sessions};
use super::{Shared, guard, refusal};
use crate::Server;
use crate::mcp::approval::{self, Relay};
use crate::mcp::{Handler, Line, malformed};

const PATH: &str = "/mcp";
const SESSION: &str = "mcp-session-id";

/// Ends the id of a stateless client that can be asked.
const ASKABLE: &str = "-elicits";

type Service = StreamableHttpService<Handler, LocalSessionManager>;

pub(super) struct Endpoint {
    pub(super) sessions: Sessions,
    /// Answers a request that has no session with plain JSON if it can, so that a proxy can
    /// report a replica that has died.
    plain: Service,
    /// Always answers with a stream, to which a question can be added.
    streaming: Service,
    posts: TaskTracker,
    hang_up: CancellationToken,
}

impl Endpoint {
    pub(super) fn new(server: &Arc<Server>, is_stateless: bool) -> Self {
        let (sessions, hang_up) = (Sessions::new(), CancellationToken::new());
        let [plain, streaming] = [true, false].map(|is_plain| {
            // The guard has checked the Host, the Origin and the size.
            let config = StreamableHttpServerConfig::default()
                .disable_allowed_hosts()
                .with_max_request_body_bytes(usize::MAX)
                .with_sse_retry(None)
                .with_legacy_session_mode(!is_stateless)
                .with_json_response(is_plain)
                .with_cancellation_token(hang_up.clone());
            let server = Arc::clone(server);
            Service::new(
                move || Ok(Handler::new(Arc::clone(&server))),
                Arc::clone(&sessions.manager),
                config,
            )
        });
        Self { sessions, plain, streaming, posts: TaskTracker::new(), hang_up }
    }

    /// Lets the replies leave, and then ends the streams that clients keep open.
    pub(super) async fn close(&self) {
        let _hang_up = self.hang_up.clone().drop_guard();
        self.posts.close();
        self.posts.wait().await;
    }
}

/// Passes on a stateless client's answer or cancellation, if that is what `message` is.
fn forward(server: &Server, client: &str, message: &Value) -> Option<helve_core::Result<()>> {
    match message["method"].as_str() {
        Some("notifications/cancelled") => {
            Some(approval::cancellation(server, client, &message["params"]["requestId"]).post(&()))
        }
        None if message.get("result").or(message.get("error")).is_some() => {
            Some(Relay::deliver(server, message))
        }
        _ => None,
    }
}

fn stateless_id(initialize: &Value) -> HeaderValue {
    let capabilities = ClientCapabilities::deserialize(&initialize["params"]["capabilities"]);
    let mark = if capabilities.is_ok_and(|all| approval::is_possible(&all)) { ASKABLE } else { "" };
    HeaderValue::from_str(&(helve_sys::random_word() + mark)).expect("this is plain ASCII")
}

fn no_room() -> Response {
    let why = format!("the server is at its limit of {MAX_SESSIONS} sessions, and none is idle");
    refusal(PATH, StatusCode::SERVICE_UNAVAILABLE, &why)
}

/// `response` with `questions` among its events. `held` lives until it has been sent or dropped.
fn streamed(
    response: Response,
    mut questions: mpsc::Receiver<ServerJsonRpcMessage>,
    held: impl Send + 'static,
) -> Response {
    response.map(|body| {
        let mut events = body.into_data_stream();
        Body::from_stream(stream::poll_fn(move |task| {
            let _held = &held;
            match questions.poll_recv(task) {
                std::task::Poll::Ready(Some(question)) => {
                    Some(Ok(Bytes::from(format!("data: {}\n\n", json!(question))))).into()
                }
                _ => events.poll_next_unpin(task),
            }
        }))
    })
}

pub(super) async fn handle(State(site): Shared, request: Request) -> Result<Response, Response> {
    let (server, endpoint, is_stateless) =
        (&site.server, &site.endpoint, site.settings.is_stateless);
    let (mut parts, body) = request.into_parts();
    guard::spell_out_accept(&mut parts.headers);
    let is_post = parts.method == Method::POST;
    let post = is_post.then(|| endpoint.posts.token());
    let body = guard::read_body(PATH, body, server.limits.message_bytes).await?;
    let client = guard::header(&parts.headers, SESSION).map(str::to_owned);
    let is_wanted = is_stateless || client.is_none();
    let message: Value =
        is_wanted.then(|| serde_json::from_slice(&body).ok()).flatten().unwrap_or_default();
    if let Some(refusal) = malformed::opening(&message) {
        return Err((StatusCode::BAD_REQUEST, Json(refusal)).into_response());
    }
    // No session is ended for a request that will not open one.
    let is_opening = message["method"] == "initialize"
        && JsonRpcRequest::<InitializeRequest>::deserialize(&message).is_ok();

    let (mut visit, mut room) = (None, None);
    match (&client, is_stateless) {
        (Some(client), true) => {
            if let Some(posted) = forward(server, client, &message) {
                posted.map_err(|error| {
                    refusal(PATH, StatusCode::INTERNAL_SERVER_ERROR, &error.message)
                })?;
                return Ok(StatusCode::ACCEPTED.into_response());
            }
        }
        (Some(client), false) => {
            visit = Some(endpoint.sessions.visit(client, parts.method == Method::GET))
        }
        (None, false) if is_opening => {
            room = Some(endpoint.sessions.make_room().await.ok_or_else(no_room)?);
        }
        (None, _) => {}
    }

    let (sender, questions) = mpsc::channel(1);
    let may_ask = message["method"] == "tools/call"
        && client.as_ref().is_some_and(|id| id.ends_with(ASKABLE));
    let line = Line {
        client,
        is_stateless,
        relay: may_ask.then_some(Relay(sender)),
        gone: CancellationToken::new(),
    };
    let gone = line.gone.clone().drop_guard();
    parts.extensions.insert(line);
    let service = if may_ask { &endpoint.streaming } else { &endpoint.plain };
    let mut response =
        service.handle(Request::from_parts(parts, Body::from(body))).await.map(Body::new);
    if is_opening && is_stateless && response.status().is_success() {
        response.headers_mut().insert(SESSION, stateless_id(&message));
    } else if is_opening {
        visit =
            guard::header(response.headers(), SESSION).map(|id| endpoint.sessions.visit(id, false));
    }
    drop(room);
    let is_stream = guard::header(response.headers(), "content-type")
        .is_some_and(|kind| kind.starts_with("text/event-stream"));
    Ok(if is_stream { streamed(response, questions, (gone, visit, post)) } else { response })
}
