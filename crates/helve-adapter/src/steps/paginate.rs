//! `paginate`: reading pages until the caller has as many rows as asked for.
//!
//! It always ends. A page that was already requested, a page that repeats an
//! earlier one, and `max_pages` each stop it, with a warning.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

use helve_core::{Error, Pagination, Result, json};
use helve_exec::Cx;
use helve_exec::web::{self, Reply, Request};
use helve_format::step::{PageBy, Paginate};
use helve_format::template::path_keys;
use serde_json::Value;

use super::fetch::Fetcher;
use super::{set_path, shape};
use crate::drift;
use crate::scope::Scope;
use crate::value::{self, Budget};

pub(super) async fn run<'a>(
    scope: Scope<'a>,
    fetcher: Fetcher<'a>,
    mut request: Request,
    plan: &'a Paginate,
) -> Result<Value> {
    let (cx, caller) = (scope.run.cx, scope.run.caller());
    let warn = |warning: String| caller.into_iter().for_each(|cx| cx.warn(warning.clone()));
    let limit = usize::try_from(scope.run.limit).unwrap_or(usize::MAX);
    let mut position = plan.start;
    if matches!(plan.by, PageBy::Page | PageBy::Offset) {
        turn_to(&mut request, plan, position.into())?;
    }
    let hasher = RandomState::new();
    let (mut asked, mut seen) = (HashSet::new(), HashSet::new());
    let (mut rows, mut budget) = (Vec::new(), Budget::ROWS);
    let mut cursor = None;

    let has_more = loop {
        if rows.len() >= limit {
            break true;
        }
        if asked.len() as u64 >= plan.max_pages {
            warn(format!(
                "stopped at the limit of {} pages (max_pages); more rows may remain",
                plan.max_pages
            ));
            break true;
        }
        if !asked.insert((request.url.clone(), request.body.clone())) {
            warn("stopped paging: the service repeated a cursor".to_owned());
            cursor = None;
            break true;
        }
        let (reply, mut body) = fetcher.exchange(&request).await?;
        let next = next_page(plan, &reply, &body);
        let is_last = plan
            .has_more
            .as_ref()
            .is_some_and(|path| !at(&body, path).is_some_and(value::is_truthy));
        let page = match shape::take(&mut body, &plan.rows)? {
            Value::Array(page) => page,
            other => {
                let message = format!(
                    "a page's rows at `{}` are {}, not a list",
                    plan.rows,
                    json::kind(&other)
                );
                return Err(drift::miss(message, [&plan.rows], drift::keys(&other)));
            }
        };
        let page = match plan.columns.as_ref().filter(|_| !page.is_empty()) {
            Some(path) => named(page, &shape::take(&mut body, path)?),
            None => page,
        };
        let count = page.len() as u64;
        if count > 0 && !seen.insert(hasher.hash_one(&page)) {
            warn("stopped paging: the service repeated a page".to_owned());
            cursor = None;
            break true;
        }
        let mut verdicts = match &plan.keep {
            Some(condition) => shape::judge(scope, condition, &page).await?.into_iter(),
            None => Vec::new().into_iter(),
        };
        for row in page.into_iter().filter(|_| verdicts.next() != Some(false)) {
            budget.weigh(&row, 1)?;
            rows.push(row);
        }

        if is_last || plan.size.is_some_and(|size| count < size) {
            break false;
        }
        // An empty page ends counting, but a cursor may lead past one.
        match (plan.by, next) {
            (PageBy::Page | PageBy::Offset, _) if count > 0 => {
                position = position.saturating_add(if plan.by == PageBy::Page { 1 } else { count });
                turn_to(&mut request, plan, position.into())?;
            }
            (PageBy::Cursor, Some(next)) => {
                cursor = Some(value::to_text(&next).into_owned());
                turn_to(&mut request, plan, next)?;
            }
            (PageBy::Link, Some(next)) => follow(cx, &mut request, &reply, &value::to_text(&next))?,
            _ => break false,
        }
    };
    // After a cut inside a page, the next cursor would skip the rest of that page.
    let was_cut = rows.len() > limit;
    rows.truncate(limit);
    if let Some(cx) = caller {
        cx.set_pagination(Pagination {
            next_cursor: cursor.filter(|_| has_more && !was_cut),
            has_more: has_more || was_cut,
        });
    }
    Ok(rows.into())
}

/// Each row that is a list of values, as an object.
fn named(page: Vec<Value>, columns: &Value) -> Vec<Value> {
    let names = || json::rows(columns).iter().map(value::to_text);
    let row =
        |row| if let Value::Array(values) = row { names().zip(values).collect() } else { row };
    page.into_iter().map(row).collect()
}

/// The value at `path`, in which `-1` is the last item of a list.
fn at<'a>(body: &'a Value, path: &str) -> Option<&'a Value> {
    path_keys(path).into_iter().try_fold(body, |value, key| match (value, key) {
        (Value::Array(items), "-1") => items.last(),
        _ => json::child(value, key),
    })
}

/// The cursor or URL that a reply gives for the page after it.
fn next_page(plan: &Paginate, reply: &Reply, body: &Value) -> Option<Value> {
    match &plan.next {
        Some(path) => {
            at(body, path).filter(|next| next.is_number() || value::is_truthy(next)).cloned()
        }
        None => reply.next_link().map(Value::from),
    }
}

/// Sets the paging parameter, in the place of any that the request has.
fn turn_to(request: &mut Request, plan: &Paginate, page: Value) -> Result<()> {
    if plan.in_body {
        let body = request.body.as_ref().and_then(|body| serde_json::from_slice(body).ok());
        let mut body = body.ok_or_else(|| {
            Error::config("`in: body` needs a `body`, and a method that sends one")
        })?;
        set_path(&mut body, &plan.param, page);
        request.body = Some(body.to_string().into());
        return Ok(());
    }
    request.set_query(&plan.param, &value::to_text(&page));
    Ok(())
}

fn follow(cx: &Cx, request: &mut Request, reply: &Reply, link: &str) -> Result<()> {
    let target = web::parse_url(reply.url.join(link).as_ref().map_or(link, |url| url.as_str()))?;
    if target.origin() != request.url.origin() {
        cx.leave_origin(request);
    }
    request.url = target;
    Ok(())
}
