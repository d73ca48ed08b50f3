//! What each step does to the state.

mod browse;
mod control;
mod desktop;
mod download;
mod exec;
mod fetch;
mod oauth;
mod paginate;
mod shape;
mod sort;
mod text;
mod websocket;

use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use helve_core::json::rows;
use helve_core::{Error, Result};
use helve_format::step::{Action, Assert, Parse, Step};
use serde_json::Value;

use crate::run::{Retry, Run, State, into_rows};
use crate::scope::Scope;
use crate::value::Budget;

pub(crate) async fn perform(
    run: &Run<'_>,
    Step { inlet, .. }: &Step,
    action: &Action,
    retry: Retry,
    state: &mut State,
) -> Result<()> {
    if inlet.is_some() {
        // Nothing is asked for, or written, on the strength of blank rows.
        run.feed.refuse_blanks()?;
    }
    let (scope, feed, inlet) = (Scope::new(run, state), &run.feed, inlet.unwrap_or_default());
    state.data = match action {
        Action::Fetch(step) => fetch::json(scope, step, inlet, retry).await?,
        Action::FetchText(step) => fetch::text(scope, step, inlet, retry).await?,
        Action::Download(step) => feed.act(inlet, download::run(scope, step)).await?,
        Action::WebSocket(step) => {
            feed.admit(inlet, feed.act(inlet, websocket::run(scope, step)).await?)
        }
        Action::Exec(step) => {
            let data = feed.act(inlet, exec::run(scope, step)).await?;
            let is_own = step.parse == Parse::Lines || step.output_file.is_some();
            if is_own { data } else { feed.admit(inlet, data) }
        }
        Action::Map(fields) => shape::map(scope, fields).await?,
        Action::Parallel(step) => control::parallel(run, step, state).await?,
        Action::ParseRss(fields) => text::parse_rss(scope, fields)?,
        Action::SelectXml(step) => text::select_xml(scope, step)?,
        Action::Extract(step) => text::extract(scope, step, inlet)?,
        Action::HtmlToMd => text::html_to_md(scope)?,
        Action::SplitText(step) => text::split(scope, step)?,
        Action::Browse(step) => {
            let work = async { browse::run(scope, step).await.map(Value::from_iter) };
            let mut given = into_rows(feed.act(inlet, work).await?);
            let Some(data) = given.pop() else { return Ok(()) };
            browse::select(scope, step, feed.admit(inlet, data))?
        }
        Action::Desktop(step) => {
            let work = async { desktop::run(scope, step).await.map(Value::from_iter) };
            let Some(data) = into_rows(feed.act(inlet, work).await?).pop() else { return Ok(()) };
            data
        }

        // These work on the state in place.
        Action::Select(path) => return shape::select(run, path, state),
        Action::Filter(condition) => return shape::filter(run, condition, state).await,
        Action::Sort(step) => return sort::run(run, step, state),
        Action::Limit(count) => return shape::limit(run, count, state),
        Action::ToEntries(step) => return shape::to_entries(step, state),
        Action::Set(values) => return control::set(run, values, state),
        Action::Append(name) => return control::append(name, state),
        Action::If(step) => return control::branch(run, step, state).await,
        Action::Each(step) => return control::each(run, step, state).await,
        Action::OAuth2(step) => return oauth::run(run, step, inlet, state).await,
        Action::WriteTemp(step) => return exec::write_temp(run, step, inlet, state).await,
        Action::Assert(Assert { condition, message, code }) => {
            return scope.require(condition, message, *code, "the data");
        }
        Action::RateLimit(step) => return control::rate_limit(run, step).await,
        Action::Wait(ms) => {
            run.pause(Duration::from_millis(*ms), "that the adapter asks for").await;
            return Ok(());
        }
    };
    Ok(())
}

/// Runs `width` of the tasks at a time and gives their results in order. One
/// failure ends the rest. A slow task holds up no other.
async fn concurrently(
    tasks: Vec<impl Future<Output = Result<Value>>>,
    width: usize,
) -> Result<Vec<Value>> {
    let numbered: Vec<_> = tasks
        .into_iter()
        .enumerate()
        .map(|(at, task)| async move { Ok::<_, Error>((at, task.await?)) })
        .collect();
    let mut running = stream::iter(numbered).buffer_unordered(width);
    let (mut results, mut budget) = (Vec::new(), Budget::ROWS);
    while let Some((at, result)) = running.try_next().await? {
        budget.weigh(&result, 1)?;
        results.push((at, result));
    }
    results.sort_unstable_by_key(|(at, _)| *at);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}

/// Sets the value at a dotted path, making objects on the way.
fn set_path(root: &mut Value, path: &str, value: Value) {
    let slot = path.split('.').fold(root, |parent, key| {
        if !parent.is_object() {
            *parent = Value::Object(Default::default());
        }
        &mut parent[key]
    });
    *slot = value;
}
