//! The Model Context Protocol, in every revision that the SDK knows, over any transport.

#![expect(deprecated, reason = "clients before 2026-07-28 set a log level and subscribe")]

pub(crate) mod approval;
mod call;
pub(crate) mod changes;
pub(crate) mod malformed;
mod report;
mod rounds;
pub(crate) mod stdio;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use helve_core::{Code, Effect, Error};
use rmcp::model::{
    self, CallToolRequestParams, CallToolResponse, CompleteRequestParams, CompleteResult,
    CompletionInfo, CustomRequest, CustomResult, ErrorCode, GetPromptRequestParams,
    GetPromptResponse, GetPromptResult, Implementation, ListPromptsResult,
    ListResourceTemplatesResult, ListResourcesResult, ListToolsResult, LoggingLevel,
    PaginatedRequestParams, PromptMessage, ReadResourceRequestParams, ReadResourceResponse,
    ReadResourceResult, Reference, Resource, ResourceContents, ResourceTemplate,
    ResourceUpdatedNotificationParam, Role, ServerCapabilities, ServerConfig,
    SetLevelRequestParams, SubscribeRequestParams, SubscriptionFilter, ToolAnnotations,
    UnsubscribeRequestParams,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};
use tokio_util::task::AbortOnDropHandle;

pub(crate) use self::call::Line;
use crate::{Document, Server, Tool, lock};

type Context = RequestContext<RoleServer>;

const MARKDOWN: &str = "text/markdown";

/// The documents that one client may subscribe to.
const MAX_SUBSCRIPTIONS: usize = 100;

/// The URI of one, which is kept for as long as the session is.
const MAX_URI_BYTES: usize = 2048;

/// The code of a call that was refused because the server is busy.
const BUSY: ErrorCode = ErrorCode(-32000);

/// Serves one session, or one request that has none.
pub(crate) struct Handler {
    server: Arc<Server>,
    log_level: Mutex<Option<LoggingLevel>>,
    /// The task that tells the client of changes to the tools.
    tools_listener: OnceLock<AbortOnDropHandle<()>>,
    /// Those that tell it of changes to a document, by its URI.
    subscriptions: Mutex<HashMap<String, AbortOnDropHandle<()>>>,
}

fn protocol_error(error: Error) -> ErrorData {
    let code = match error.code {
        Code::InvalidInput => ErrorCode::INVALID_PARAMS,
        Code::NotFound => ErrorCode::RESOURCE_NOT_FOUND,
        Code::RateLimited => BUSY,
        _ => ErrorCode::INTERNAL_ERROR,
    };
    ErrorData::new(code, error.with_suggestion(), None)
}

fn annotations(tool: &Tool) -> ToolAnnotations {
    let hints = ToolAnnotations::new().open_world(tool.is_open_world);
    match tool.effect {
        Effect::Read => hints.read_only(true),
        // These add something new, and change nothing that is there.
        Effect::SendMessage | Effect::PublishContent | Effect::RemoteTransform => {
            hints.read_only(false).destructive(false)
        }
        effect => hints.read_only(false).destructive(true).idempotent(effect.is_repeatable()),
    }
}

fn definition(tool: Tool) -> model::Tool {
    let schema = |mut schema: Value| {
        Arc::new(schema.as_object_mut().map(std::mem::take).unwrap_or_default())
    };
    let hints = annotations(&tool);
    let mut defined = model::Tool::new(tool.name, tool.description, schema(tool.input));
    (defined.output_schema, defined.annotations) = (tool.output.map(schema), Some(hints));
    defined
}

impl Handler {
    pub(crate) fn new(server: Arc<Server>) -> Self {
        Self {
            server,
            log_level: Mutex::default(),
            tools_listener: OnceLock::new(),
            subscriptions: Mutex::default(),
        }
    }

    fn documents(&self, are_templates: bool) -> impl Iterator<Item = Document> {
        let all = self.server.toolbox.documents().into_iter();
        all.filter(move |document| document.uri.contains('{') == are_templates)
    }

    /// Tells a client with a session of each change to the catalog, as one to the document at
    /// `uri` or else to the tools.
    fn listener(&self, uri: Option<String>, peer: rmcp::Peer<RoleServer>) -> AbortOnDropHandle<()> {
        let mut changes = self.server.changes.subscribe();
        AbortOnDropHandle::new(tokio::spawn(async move {
            while changes.changed().await.is_ok() {
                // A client that is not listening just now will list again when it is.
                let _ = match &uri {
                    Some(uri) => {
                        peer.notify_resource_updated(ResourceUpdatedNotificationParam::new(uri))
                            .await
                    }
                    None => peer.notify_tool_list_changed().await,
                };
            }
        }))
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let about = self.server.toolbox.about();
        let capabilities = ServerCapabilities::builder()
            .enable_completions()
            .enable_logging()
            .enable_prompts()
            .enable_resources()
            .enable_resources_subscribe()
            .enable_tools()
            .enable_tool_list_changed();
        ServerConfig::new(capabilities.build())
            .with_server_info(Implementation::new(about.name, about.version))
            .with_instructions(about.instructions)
    }

    async fn list_tools(
        &self,
        request: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        if self.server.toolbox.lists_catalog() {
            // A change from here on must not be missed.
            self.server.changes.watch().await;
        }
        let cursor = request.and_then(|request| request.cursor);
        let page = self.server.consult(move |toolbox| toolbox.tools(cursor.as_deref())).await;
        let page = page.map_err(protocol_error)?;
        let tools =
            ListToolsResult::with_all_items(page.tools.into_iter().map(definition).collect());
        Ok(ListToolsResult { next_cursor: page.next, ..tools })
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let log_level = context.meta.log_level().or(*lock(&self.log_level));
        call::answer(&self.server, request, &context, log_level).await.map_err(protocol_error)
    }

    async fn on_custom_request(
        &self,
        CustomRequest { method, params, .. }: CustomRequest,
        _: Context,
    ) -> Result<CustomResult, ErrorData> {
        Err(match malformed::fault(&method, params.as_ref()) {
            Some(why) => ErrorData::invalid_params(why, None),
            None => ErrorData::new(ErrorCode::METHOD_NOT_FOUND, method, None),
        })
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        if self.server.toolbox.lists_catalog() {
            self.tools_listener.get_or_init(|| self.listener(None, context.peer));
            self.server.changes.watch().await;
        }
    }

    async fn subscribe(
        &self,
        request: SubscribeRequestParams,
        context: Context,
    ) -> Result<(), ErrorData> {
        if request.uri.len() > MAX_URI_BYTES {
            let message = format!("a subscription's URI may have {MAX_URI_BYTES} bytes");
            return Err(ErrorData::invalid_params(message, None));
        }
        {
            let mut all = lock(&self.subscriptions);
            if all.len() >= MAX_SUBSCRIPTIONS && !all.contains_key(&request.uri) {
                let message = format!("a session may have {MAX_SUBSCRIPTIONS} subscriptions");
                return Err(ErrorData::invalid_params(message, None));
            }
            all.entry(request.uri)
                .or_insert_with_key(|uri| self.listener(Some(uri.clone()), context.peer));
        }
        self.server.changes.watch().await;
        Ok(())
    }

    async fn unsubscribe(
        &self,
        request: UnsubscribeRequestParams,
        _: Context,
    ) -> Result<(), ErrorData> {
        lock(&self.subscriptions).remove(&request.uri);
        Ok(())
    }

    fn accepted_subscription_filter(
        &self,
        requested: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        Some(requested.clone())
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let (accepted, sink) = (context.accepted(), context.sink());
        let wants_tools =
            accepted.tools_list_changed == Some(true) && self.server.toolbox.lists_catalog();
        let uris = accepted.resource_subscriptions.as_deref().unwrap_or_default();
        let mut changes = self.server.changes.subscribe();
        let tell = async {
            if wants_tools || !uris.is_empty() {
                self.server.changes.watch().await;
            }
            // A send fails only once the subscription has ended, which ends this too.
            while changes.changed().await.is_ok() {
                if wants_tools {
                    let _ = sink.notify_tool_list_changed().await;
                }
                for uri in uris {
                    let _ = sink.notify_resource_updated(uri).await;
                }
            }
        };
        tokio::select! {
            () = tell => {}
            () = context.cancelled() => {}
            () = self.server.closing.cancelled() => {}
        }
        Ok(())
    }

    async fn set_level(&self, request: SetLevelRequestParams, _: Context) -> Result<(), ErrorData> {
        *lock(&self.log_level) = Some(request.level);
        Ok(())
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListPromptsResult, ErrorData> {
        let prompts = self.server.toolbox.prompts().into_iter();
        let prompts =
            prompts.map(|prompt| model::Prompt::new(prompt.name, Some(prompt.description), None));
        Ok(ListPromptsResult::with_all_items(prompts.collect()))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: Context,
    ) -> Result<GetPromptResponse, ErrorData> {
        let prompt =
            self.server.toolbox.prompts().into_iter().find(|prompt| prompt.name == request.name);
        let prompt =
            prompt.ok_or_else(|| ErrorData::invalid_params("there is no such prompt", None))?;
        let result = GetPromptResult::new(vec![PromptMessage::new_text(Role::User, prompt.text)]);
        Ok(result.with_description(prompt.description).into())
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListResourcesResult, ErrorData> {
        let resource = |Document { uri, name, description }| {
            Resource::new(uri, name).with_description(description).with_mime_type(MARKDOWN)
        };
        Ok(ListResourcesResult::with_all_items(self.documents(false).map(resource).collect()))
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        let template = |Document { uri, name, description }| {
            ResourceTemplate::new(uri, name).with_description(description).with_mime_type(MARKDOWN)
        };
        Ok(ListResourceTemplatesResult::with_all_items(
            self.documents(true).map(template).collect(),
        ))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let uri = request.uri.clone();
        match self.server.consult(move |toolbox| toolbox.read(&uri)).await {
            Ok(text) => Ok(ReadResourceResult::new(vec![
                ResourceContents::text(text, request.uri).with_mime_type(MARKDOWN),
            ])
            .into()),
            Err(error) => Err(ErrorData {
                data: Some(json!({ "uri": request.uri })),
                ..protocol_error(error)
            }),
        }
    }

    async fn complete(
        &self,
        request: CompleteRequestParams,
        _: Context,
    ) -> Result<CompleteResult, ErrorData> {
        let Reference::Resource(template) = request.r#ref else {
            return Ok(CompleteResult::default());
        };
        let choices = self.server.consult(move |toolbox| toolbox.choices(&template.uri)).await;
        let mut values = choices.map_err(protocol_error)?;
        values.retain(|value| value.starts_with(&request.argument.value));
        let total = values.len();
        values.truncate(CompletionInfo::MAX_VALUES);
        let has_more = values.len() < total;
        CompletionInfo::with_pagination(values, total.try_into().ok(), has_more)
            .map(CompleteResult::new)
            .map_err(|why| ErrorData::internal_error(why, None))
    }
}
