//! The capabilities as MCP tools. The list is worked out for each request, and a tool that is
//! not on it cannot be called.

use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::{HOST, ORIGIN};
use axum::http::request::Parts;
use axum::response::Response;
use axum::routing::any;
use helve_core::Object;
use helve_serve::StdioSession;
use helve_serve::http::guard;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::Server;
use super::refusal::{Refusal, json_response};
use crate::access::Surface;
use crate::registry::Entry;
use crate::{Caller, Definition, Failure, Risk, Target, app};

/// A tool's arguments and its result are objects, so anything else goes in one of these fields.
const INPUT: &str = "input";
const RESULT: &str = "result";

/// Whoever is at the other end, for as long as they are.
#[derive(Clone)]
struct Client {
    caller: Caller,
    gone: CancellationToken,
}

struct Tools {
    server: Arc<Server>,
    /// Set on the standard streams. Over HTTP, each request brings its own.
    client: Option<Client>,
}

fn takes_an_object(definition: &Definition) -> bool {
    let schema = definition.input_schema();
    // Model APIs refuse these at the top of a tool's schema.
    schema["type"] == "object"
        && ["allOf", "anyOf", "oneOf"].iter().all(|it| schema.get(it).is_none())
}

fn tool(definition: &Definition) -> Tool {
    let object = |mut schema: Value| {
        Arc::new(schema.as_object_mut().map(std::mem::take).unwrap_or_default())
    };
    let wrapped = |field: &str, shape: &crate::schema::Shape| {
        let properties = json!({ field: shape.placed_at(&format!("/properties/{field}")) });
        json!({ "type": "object", "properties": properties, "required": [field], "additionalProperties": false })
    };
    let input = match takes_an_object(definition) {
        true => definition.input_schema().clone(),
        false => wrapped(INPUT, &definition.input),
    };
    let description = definition.description();
    let stop = if description.ends_with(['.', '!', '?']) { "" } else { "." };
    let mut tool = Tool::new(
        definition.tool_name(),
        format!("{description}{stop} The value is in `{RESULT}`."),
        object(input),
    );
    let risk = definition.risk();
    let hints = ToolAnnotations::new().read_only(risk == Risk::Read).idempotent(risk == Risk::Read);
    tool.annotations = Some(hints.destructive(risk == Risk::Destructive));
    tool.output_schema = Some(object(wrapped(RESULT, &definition.output)));
    tool
}

fn input(definition: &Definition, mut arguments: Object) -> Result<Value, Failure> {
    if takes_an_object(definition) {
        return Ok(arguments.into());
    }
    let input = arguments.swap_remove(INPUT).filter(|_| arguments.is_empty());
    input
        .ok_or_else(|| Failure::invalid(format!("`{INPUT}` is required, and is the only argument")))
}

fn result(output: Result<Value, Failure>) -> CallToolResult {
    match output {
        Ok(value) => CallToolResult::structured(json!({ RESULT: value })),
        Err(Failure { reason, detail, may_have_happened, .. }) => {
            let mut text = Refusal::of(reason).message(detail.as_deref());
            text.extend(may_have_happened.then(|| format!(" {}", Failure::MAY_HAVE_HAPPENED)));
            CallToolResult::error(vec![ContentBlock::text(text)])
        }
    }
}

impl Tools {
    fn client<'a>(
        &'a self,
        context: &'a RequestContext<RoleServer>,
    ) -> Result<&'a Client, ErrorData> {
        let brought = || context.extensions.get::<Parts>()?.extensions.get();
        self.client
            .as_ref()
            .or_else(brought)
            .ok_or_else(|| ErrorData::internal_error("the caller is unknown", None))
    }

    async fn listed(&self, caller: &Caller, name: Option<&str>) -> Vec<&Entry> {
        let usable = |entry: &Entry| {
            name.is_none_or(|name| entry.definition.tool_name() == name)
                && caller.holds(entry.definition.scopes())
                && entry.binding(Target::Server, None).is_ok()
        };
        self.server.app.shown(caller, Surface::Mcp, usable).await
    }
}

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        let app = &self.server.app;
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(&*app.name, &*app.version))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let listed = self.listed(&self.client(&context)?.caller, None).await;
        Ok(ListToolsResult::with_all_items(
            listed.iter().map(|entry| tool(&entry.definition)).collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Client { caller, gone } = self.client(&context)?;
        let cancel = gone.child_token();
        let call = async {
            let entry = self
                .listed(caller, Some(&request.name))
                .await
                .pop()
                .ok_or_else(Failure::unavailable)?;
            let input = input(&entry.definition, request.arguments.unwrap_or_default())?;
            let request = app::Request { caller, input, cancel: cancel.clone() };
            self.server.app.run(entry, Target::Server, None, request).await
        };
        Ok(result(app::cancelling(call, context.ct.cancelled(), &cancel).await).into())
    }
}

type Service = StreamableHttpService<Tools, NeverSessionManager>;

pub(super) fn router<S: Clone + Send + Sync + 'static>(server: Arc<Server>) -> Router<S> {
    // `handle` has checked the Host, the Origin and the size.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_max_request_body_bytes(usize::MAX)
        .with_legacy_session_mode(false)
        .with_json_response(true);
    let shared = Arc::clone(&server);
    let tools = move || Ok(Tools { server: Arc::clone(&shared), client: None });
    let service = Service::new(tools, Arc::default(), config);
    Router::new().route(&server.mcp_path, any(handle)).with_state(Arc::new((server, service)))
}

async fn handle(
    State(shared): State<Arc<(Arc<Server>, Service)>>,
    request: Request,
) -> Result<Response, Response> {
    let ((server, service), (mut parts, body)) = (&*shared, request.into_parts());
    // HTTP/2 has the host in the URI.
    let host = guard::header(&parts.headers, HOST).or(parts.uri.authority().map(|it| it.as_str()));
    let origin = guard::header(&parts.headers, ORIGIN);
    if let Some(why) =
        guard::objection(host.unwrap_or_default(), origin, &server.allowed_hosts, false)
    {
        let error = json!({ "code": "forbidden", "message": format!("{why}; `Server::allow_host` adds a name") });
        return Err(json_response(StatusCode::FORBIDDEN, &json!({ "error": error })));
    }
    let caller = server.caller(&parts).await?;
    let has_nothing_public = !server.app.registry.entries.iter().any(Entry::is_routed);
    if server.verify.is_some() && caller.subject().is_none() && has_nothing_public {
        return Err(Refusal::InvalidToken.into());
    }
    let body = guard::read_or(body, server.request_limit, Refusal::unread).await?;
    guard::spell_out_accept(&mut parts.headers);
    let gone = CancellationToken::new();
    let _ends_with_the_request = gone.clone().drop_guard();
    parts.extensions.insert(Client { caller, gone });
    Ok(service.handle(Request::from_parts(parts, Body::from(body))).await.map(Body::new))
}

pub(super) async fn serve_stdio(server: Arc<Server>, caller: Caller) {
    let gone = CancellationToken::new();
    let leaving = gone.clone().drop_guard();
    let client = Some(Client { caller, gone });
    let mut session =
        StdioSession::open(Tools { server: Arc::clone(&server), client }, server.request_limit);
    session.over().await;
    drop(leaving);
    session.close().await;
    server.app.settle().await;
}
