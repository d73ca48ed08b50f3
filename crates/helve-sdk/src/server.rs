//! The HTTP routes, their OpenAPI document, and MCP.
//!
//! | Route | Gives |
//! | --- | --- |
//! | `POST BASE/capabilities/NAMESPACE/NAME/vMAJOR/invoke`, or a capability's own | The bare result of a public read |
//! | `GET BASE/openapi.json` | Those routes, in OpenAPI 3.1 |
//! | `GET BASE/health` | That the server is up |
//! | `POST /mcp` | Stateless MCP, with each tool that its caller is shown |
//!
//! `BASE` is [`/agent-native/v1`](App::base_path). The caller is the [`Caller`] that the
//! application's own middleware has put among a request's extensions, or else the one that
//! [`Server::bearer`] finds, or else anonymous.

mod mcp;
mod openapi;
mod refusal;
mod routes;

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use axum::Router;
use axum::http::request::Parts;
use helve_core::text;
use helve_serve::http::guard;

use self::refusal::Refusal;
use crate::app::{Callback, callback};
use crate::registry::{PATH_RULE, is_path};
use crate::{App, BuildError, Caller, Fault};

const DEFAULT_REQUEST_BYTES: usize = 32 << 10;
const MAX_REQUEST_BYTES: usize = 1 << 20;

/// An application's routes and tools.
///
/// ```no_run
/// use axum::{Router, routing::get};
/// use helve_sdk::server::Server;
/// use helve_sdk::{App, Caller};
///
/// # async fn look_up(token: &str) -> std::io::Result<Option<String>> { Ok(None) }
/// # async fn example(app: App) -> Result<(), Box<dyn std::error::Error>> {
/// let capabilities = Server::new(app)
///     .bearer(async |token: String| {
///         let user = look_up(&token).await?;
///         Ok(user.map(|user| Caller::authenticated(user, ["notes:write"])))
///     })
///     .allow_host("notes.example.com")
///     .router()?;
/// let site = Router::new().route("/", get(async || "Notes")).merge(capabilities);
/// axum::serve(tokio::net::TcpListener::bind("127.0.0.1:8080").await?, site).await?;
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
#[must_use]
pub struct Server {
    app: App,
    verify: Option<Callback<String, Option<Caller>>>,
    request_limit: usize,
    mcp_path: String,
    allowed_hosts: Vec<String>,
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("app", &self.app).finish_non_exhaustive()
    }
}

impl Server {
    /// A server for `app`.
    pub fn new(app: App) -> Self {
        Self {
            app,
            verify: None,
            request_limit: DEFAULT_REQUEST_BYTES,
            mcp_path: "/mcp".to_owned(),
            allowed_hosts: Vec::new(),
        }
    }

    /// Has `verify` say whose a request's bearer token is. `None` is answered 401, and an error 503.
    pub fn bearer<F, Answer>(mut self, verify: F) -> Self
    where
        F: Fn(String) -> Answer + Send + Sync + 'static,
        Answer: Future<Output = Result<Option<Caller>, Fault>> + Send + 'static,
    {
        self.verify = Some(callback(verify));
        self
    }

    /// Sets the size limit of a body, a query or a message: 32 KiB unless set, and 1 MiB at most.
    pub fn request_limit(mut self, bytes: usize) -> Self {
        self.request_limit = bytes;
        self
    }

    /// Moves MCP from `/mcp`.
    pub fn mcp_path(mut self, path: &str) -> Self {
        path.clone_into(&mut self.mcp_path);
        self
    }

    /// Adds a name, without a port, by which MCP may be reached, and whose pages may call it.
    /// Otherwise it answers only to `localhost` and to addresses, so that no page can reach it by
    /// rebinding a name of its own.
    pub fn allow_host(mut self, name: &str) -> Self {
        self.allowed_hosts.push(name.to_owned());
        self
    }

    /// The routes, the document and MCP. The router has no fallback and needs no state, so it
    /// can be merged into any other, or nested.
    pub fn router<S: Clone + Send + Sync + 'static>(&self) -> Result<Router<S>, BuildError> {
        Ok(self.http_router()?.merge(self.mcp_router()?))
    }

    /// The routes and the document alone.
    pub fn http_router<S: Clone + Send + Sync + 'static>(&self) -> Result<Router<S>, BuildError> {
        self.checked().map(routes::router)
    }

    /// MCP alone.
    pub fn mcp_router<S: Clone + Send + Sync + 'static>(&self) -> Result<Router<S>, BuildError> {
        self.checked().map(mcp::router)
    }

    /// Serves MCP on the standard streams, for `caller`, until the client goes. Nothing else in
    /// the process may then use standard input or output.
    pub async fn serve_stdio(&self, caller: Caller) -> Result<(), BuildError> {
        mcp::serve_stdio(self.checked()?, caller).await;
        Ok(())
    }

    fn checked(&self) -> Result<Arc<Self>, BuildError> {
        let Self { app, mcp_path, .. } = self;
        if !(1..=MAX_REQUEST_BYTES).contains(&self.request_limit) {
            let most = text::size(MAX_REQUEST_BYTES as u64);
            return Err(BuildError::InvalidOption(format!(
                "the request limit must be from 1 byte to {most}"
            )));
        }
        if !is_path(mcp_path) {
            return Err(BuildError::InvalidOption(format!(
                "`{mcp_path}` will not do: {PATH_RULE}"
            )));
        }
        let own = routes::OWN.map(|path| format!("{}{path}", app.base_path));
        let routed = app.registry.entries.iter().filter(|entry| entry.is_routed());
        let routed = routed.map(|entry| entry.definition.path(&app.base_path));
        let mut taken = HashSet::new();
        match own
            .into_iter()
            .chain([mcp_path.clone()])
            .chain(routed)
            .find(|it| !taken.insert(it.clone()))
        {
            Some(path) => {
                Err(BuildError::SurfaceCollision(format!("the path {path} is served twice")))
            }
            None => Ok(Arc::new(self.clone())),
        }
    }

    /// Who has made a request. A token counts as a secret only once it has proved to be one.
    async fn caller(&self, request: &Parts) -> Result<Caller, Refusal> {
        let token = guard::bearer(&request.headers).map(String::from);
        let caller = match (request.extensions.get::<Caller>(), &self.verify, &token) {
            (Some(caller), ..) => caller.clone(),
            (None, Some(verify), Some(token)) => {
                let found = self.app.ask(verify, token.clone()).await.map_err(|cause| {
                    self.app.report_callback("bearer", &cause, std::slice::from_ref(token), None);
                    Refusal::Unavailable
                });
                found?.ok_or(Refusal::InvalidToken)?
            }
            _ => Caller::anonymous(),
        };
        let proved = token.filter(|_| caller.subject().is_some());
        Ok(proved.into_iter().fold(caller, Caller::with_secret))
    }
}
