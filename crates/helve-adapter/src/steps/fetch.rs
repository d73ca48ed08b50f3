//! `fetch` and `fetch_text`.

use std::sync::Arc;

use helve_core::{Code, Error, Result};
use helve_exec::web::{self, Method, Reply, Request};
use helve_extract::charset::{self, Undeclared};
use helve_extract::{html, media};
use helve_format::step::Fetch;
use helve_format::template::Template;
use serde_json::Value;

use super::{concurrently, paginate};
use crate::run::{Retry, Run};
use crate::scope::Scope;
use crate::value::{self, Val};

const MAX_TEXT_BYTES: u64 = 5_000_000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Wanted {
    Json,
    Text,
}

/// A step's requests, with what is needed to send one and read its reply.
#[derive(Clone, Copy)]
pub(super) struct Fetcher<'a> {
    run: &'a Run<'a>,
    step: &'a Fetch,
    inlet: usize,
    retry: Retry,
    wanted: Wanted,
}

pub(super) async fn json<'a>(
    scope: Scope<'a>,
    step: &'a Fetch,
    inlet: usize,
    retry: Retry,
) -> Result<Value> {
    let fetcher = Fetcher { run: scope.run, step, inlet, retry, wanted: Wanted::Json };
    if let Some(plan) = &step.paginate {
        return paginate::run(
            scope,
            fetcher,
            fetcher.request(scope, &step.urls.candidates[0])?,
            plan,
        )
        .await;
    }
    let Some(rows) = scope.state.data.as_array() else {
        return fetcher.rotate(fetcher.requests(scope)?).await;
    };
    // All are built before any is sent, so a bad row stops a write before it starts.
    let mut tasks = Vec::with_capacity(rows.len());
    for (index, row) in rows.iter().enumerate() {
        let requests = fetcher.requests(scope.row(index, row))?;
        tasks.push(async move { Box::pin(fetcher.rotate(requests)).await });
        scope.run.cx.checkpoint().await;
    }
    concurrently(tasks, step.concurrency).await.map(Value::Array)
}

pub(super) async fn text<'a>(
    scope: Scope<'a>,
    step: &'a Fetch,
    inlet: usize,
    retry: Retry,
) -> Result<Value> {
    let fetcher = Fetcher { run: scope.run, step, inlet, retry, wanted: Wanted::Text };
    fetcher.rotate(fetcher.requests(scope)?).await
}

impl<'a> Fetcher<'a> {
    fn requests(&self, scope: Scope<'a>) -> Result<Vec<Request>> {
        self.step.urls.candidates.iter().map(|url| self.request(scope, url)).collect()
    }

    fn request(&self, scope: Scope<'a>, url: &'a Template) -> Result<Request> {
        let step = self.step;
        let method = scope.text(&step.method)?.to_ascii_uppercase();
        let method: Method = method
            .parse()
            .map_err(|_| Error::invalid_input(format!("`{method}` is not an HTTP method")))?;
        let mut request = Request::new(method, web::parse_url(&scope.text(url)?)?);
        request.may_write |= self.run.adapter.writes_by_get;
        for (name, tree) in &step.params {
            for value in scope.spread(scope.tree(tree)?) {
                request.url.query_pairs_mut().append_pair(name, &value);
            }
        }
        if self.wanted == Wanted::Json {
            request.set_header("accept", "application/json")?;
        }
        for (name, value) in scope.pairs(&step.headers)? {
            request.set_header(&name, &value)?;
        }
        let body =
            step.body.as_ref().filter(|_| !matches!(request.method, Method::GET | Method::HEAD));
        if let Some(body) = body.map(|body| scope.tree(body)).transpose()?.and_then(Val::into_json)
        {
            encode_body(scope, &mut request, body)?;
        }
        Ok(request)
    }

    /// The data of the first candidate whose reply lacks `rotate_on_field`, or else of the last.
    async fn rotate(self, candidates: Vec<Request>) -> Result<Value> {
        let mut data = Value::Null;
        for request in candidates {
            data = self.exchange(&request).await?.1;
            let has = |field: &String| match data.as_str() {
                Some(text) => text.parse::<Value>().is_ok_and(|parsed| parsed.get(field).is_some()),
                None => data.get(field).is_some(),
            };
            if !self.step.urls.on_field.as_ref().is_some_and(has) {
                break;
            }
        }
        Ok(data)
    }

    /// Gives a request's reply and the data in it.
    pub(super) async fn exchange(self, request: &Request) -> Result<(Arc<Reply>, Value)> {
        let Run { feed, cx, .. } = self.run;
        let reply = feed.reply(cx, request, self.send(request)).await?;
        let data = self.read(request, &reply)?;
        Ok((reply, feed.admit(self.inlet, data)))
    }

    /// Sends a request, again if need be.
    async fn send(mut self, request: &Request) -> Result<Reply> {
        let cx = self.run.cx;
        let limit = if self.wanted == Wanted::Text { MAX_TEXT_BYTES } else { cx.max_body_bytes() };
        let reply = loop {
            match cx.fetch(request.clone(), limit).await {
                Ok(reply) => break reply,
                Err(error)
                    if error.code == Code::ResponseTooLarge && self.wanted == Wanted::Json =>
                {
                    return Err(
                        error.suggest("Ask for less, or raise the limit with HELVE_MAX_BODY_MIB.")
                    );
                }
                Err(error) => self.retry.after(error, self.run).await?,
            }
        };
        if self.step.capture_cookies {
            cx.capture_cookies(&request.url, &reply);
        }
        Ok(reply)
    }

    fn read(&self, request: &Request, reply: &Reply) -> Result<Value> {
        let content_type = reply.content_type();
        if self.wanted == Wanted::Text {
            media::require_text(&reply.body, content_type)?;
        }
        let text = charset::decode(&reply.body, content_type, Undeclared::Utf8);
        if self.wanted == Wanted::Text || content_type.is_some_and(media::is_xml) {
            return Ok(text.into());
        }
        // Only a GET that says 200 owes a body.
        if text.is_empty() && (request.method != Method::GET || reply.status != web::StatusCode::OK)
        {
            return Ok(Value::Null);
        }
        let data = self.run.parse_json(&text, &format!("the reply to {}", request.label()));
        data.or_else(|error| html::refuse_stand_in(&text).and(Err(error)))
    }
}

/// Sends `body` as JSON, or in a `helve: 1` file as a form if the headers say that it is one.
fn encode_body(scope: Scope<'_>, request: &mut Request, body: Value) -> Result<()> {
    let labelled =
        request.headers.get(web::header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let is_form =
        labelled.is_some_and(|label| label.starts_with("application/x-www-form-urlencoded"));
    let text = match body {
        Value::Object(fields) if is_form && scope.run.is_strict() => {
            let mut form = url::form_urlencoded::Serializer::new(String::new());
            for (name, value) in fields {
                form.extend_pairs(
                    scope.spread(value.into()).into_iter().map(|value| (&name, value)),
                );
            }
            form.finish()
        }
        body => {
            if !labelled.is_some_and(|label| label.contains("json")) {
                request.set_header("content-type", "application/json")?;
            }
            value::stringify(&body)
        }
    };
    request.body = Some(text.into());
    Ok(())
}
