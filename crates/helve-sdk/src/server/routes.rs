//! The routes of public reads. Whether the caller is shown one is settled before anything else
//! about a request, so that a hidden route answers as an unknown one does.

use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::extract::{FromRequestParts, NestedPath, Request, State};
use axum::http::header::{ALLOW, CONTENT_TYPE};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get};
use helve_core::text::{self, excerpt};
use helve_core::{Code, Object, json, spelling};
use helve_exec::Redactor;
use helve_serve::http::guard;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::refusal::{Refusal, json_response};
use super::{Server, openapi};
use crate::access::Surface;
use crate::registry::Entry;
use crate::{Definition, Failure, Target, app};

const DOCUMENT: &str = "/openapi.json";
const HEALTH: &str = "/health";

/// The paths under the base that are no capability's.
pub(super) const OWN: [&str; 2] = [DOCUMENT, HEALTH];

type Shared = State<Arc<Server>>;

pub(super) fn router<S: Clone + Send + Sync + 'static>(server: Arc<Server>) -> Router<S> {
    let base = &server.app.base_path;
    let health =
        json!({ "observation": { "checkId": "UAN-003.http-protocol", "status": "passed" } });
    let own = Router::new()
        .route(&format!("{base}{DOCUMENT}"), get(document))
        .route(
            &format!("{base}{HEALTH}"),
            get(async move || json_response(StatusCode::OK, &health)),
        )
        .route(&format!("{base}/capabilities/{{*rest}}"), any(unknown));
    let routed = server.app.registry.entries.iter().filter(|entry| entry.is_routed()).cloned();
    let all = routed.fold(own, |router, entry| {
        let path = entry.definition.path(base);
        router.route(
            &path,
            any(async move |State(server): Shared, request| invoke(&server, &entry, request).await),
        )
    });
    all.with_state(Arc::clone(&server))
}

async fn unknown(State(server): Shared, request: Parts) -> Response {
    server.caller(&request).await.err().unwrap_or(Refusal::NotFound).into()
}

async fn document(State(server): Shared, mut request: Parts) -> Result<Response, Response> {
    let caller = server.caller(&request).await?;
    let shown = server.app.shown(&caller, Surface::Http, Entry::is_routed).await;
    let prefix = NestedPath::from_request_parts(&mut request, &()).await.ok();
    let document = openapi::document(&server, &shown, prefix.as_ref().map(NestedPath::as_str));
    Ok(json_response(StatusCode::OK, &document))
}

async fn invoke(server: &Server, entry: &Entry, request: Request) -> Result<Response, Response> {
    let (parts, body) = request.into_parts();
    let caller = server.caller(&parts).await?;
    if !server.app.shows(entry, &caller, Surface::Http).await {
        return Err(Refusal::NotFound.into());
    }
    let refuse = |failure: Failure| {
        let detail = failure.detail.map(|detail| Redactor::of(&caller.secrets).text(&detail));
        Refusal::of(failure.reason).with(detail.as_deref())
    };
    let input = match (entry.definition.is_get(), &parts.method) {
        (true, &Method::GET | &Method::HEAD) => {
            let query = parts.uri.query().unwrap_or_default();
            if query.len() > server.request_limit {
                let why = format!(
                    "the query is over the limit of {}",
                    text::size(server.request_limit as u64)
                );
                return Err(Refusal::TooLarge.with(Some(&why)));
            }
            from_query(&entry.definition, query).map_err(refuse)?
        }
        (false, &Method::POST) => from_body(&parts, body, server.request_limit).await?,
        (is_get, _) => {
            let allowed = if is_get { "GET, HEAD" } else { "POST" };
            return Err((StatusCode::METHOD_NOT_ALLOWED, [(ALLOW, allowed)]).into_response());
        }
    };
    let request = app::Request::new(&caller, input);
    let output = server.app.run(entry, Target::Server, None, request).await.map_err(refuse)?;
    Ok(json_response(StatusCode::OK, &output))
}

async fn from_body(request: &Parts, body: Body, limit: usize) -> Result<Value, Response> {
    let bytes = guard::read_or(body, limit, Refusal::unread).await?;
    let kind =
        guard::header(&request.headers, CONTENT_TYPE).and_then(|kind| kind.split(';').next());
    let kind = kind.unwrap_or_default().trim().to_ascii_lowercase();
    if !bytes.is_empty() && kind != "application/json" && !kind.ends_with("+json") {
        return Err(Refusal::UnsupportedMediaType.into());
    }
    let text = std::str::from_utf8(&bytes).map_err(|_| Refusal::InvalidJson)?;
    json::parse(text.trim_start_matches('\u{feff}'), "it", Code::InvalidInput).map_err(|error| {
        Refusal::InvalidJson.with((error.code == Code::LimitExceeded).then_some(&error.message))
    })
}

fn from_query(definition: &Definition, query: &str) -> Result<Value, Failure> {
    let decode = |part: &str| {
        let part = part.replace('+', " ");
        let text = percent_decode_str(&part).decode_utf8().map(String::from);
        text.map_err(|_| Failure::invalid("the query is not UTF-8"))
    };
    let fields =
        || definition.input.fields().map(|field| (definition.parameter(field.name), field));
    // A query has no way to spell an empty list.
    let needed_lists = fields().filter(|(_, field)| field.is_list() && field.is_required);
    let mut input: Object =
        needed_lists.map(|(_, field)| (field.name.to_owned(), json!([]))).collect();
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let (name, word) = pair.split_once('=').unwrap_or((pair, ""));
        let (name, word) = (decode(name)?, decode(word)?);
        let Some((_, field)) = fields().find(|(parameter, _)| *parameter == name) else {
            let hint = spelling::hint(&name, fields().map(|(parameter, _)| parameter));
            return Err(Failure::invalid(format!(
                "`{}` is not a parameter{hint}",
                excerpt(&name, 80)
            )));
        };
        let value = field.in_query().expect("the registry has checked it").read(&word, &name)?;
        match input.get_mut(field.name) {
            Some(Value::Array(items)) => items.push(value),
            Some(_) => return Err(Failure::invalid(format!("`{name}` is given twice"))),
            None => {
                _ = input.insert(
                    field.name.to_owned(),
                    if field.is_list() { json!([value]) } else { value },
                )
            }
        }
    }
    Ok(input.into())
}
