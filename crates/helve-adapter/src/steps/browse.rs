//! The steps that work on the pipeline's page in a browser.

pub(super) mod splice;

use std::time::{Duration, Instant};

use helve_browser::{Address, Aim};
use helve_core::text::excerpt;
use helve_core::{Code, Error, Result};
use helve_format::step::{Browse, Capture, Element, Trigger};
use helve_format::template::Template;
use serde_json::{Value, json};

use crate::scope::Scope;

const POLL: Duration = Duration::from_millis(50);

/// How long further replies may take, when all that match are wanted.
const STRAGGLER_TIME: Duration = Duration::from_millis(500);

const CALL_STORE: &str = include_str!("browse/store.js");

/// Does a step, and gives the new data if it is one that has any.
pub(super) async fn run<'a>(scope: Scope<'a>, step: &'a Browse) -> Result<Option<Value>> {
    let (cx, window) = (scope.run.cx, &scope.run.window);
    let given = |template: &'a Option<Template>| {
        template.as_ref().map(|template| scope.text(template)).transpose()
    };
    let pause = |ms: u64| cx.pause(Duration::from_millis(ms), "for the page to settle");
    match step {
        Browse::Evaluate(script) => return evaluate(scope, script).await.map(Some),
        Browse::Intercept(trigger, capture) => {
            return intercept(scope, trigger, capture).await.map(Some);
        }
        Browse::Snapshot { interactive, max_depth } => {
            let depth = max_depth.and_then(|depth| depth.try_into().ok());
            return Ok(Some(window.snapshot(cx, *interactive, depth).await?.into()));
        }
        Browse::Navigate { url, settle_ms, wait_until } => {
            window.navigate(cx, &scope.text(url)?, *wait_until).await?;
            pause(*settle_ms).await;
        }
        Browse::Wait { selector, timeout_ms } => {
            window.wait_for(cx, &scope.text(selector)?, Duration::from_millis(*timeout_ms)).await?;
        }
        Browse::Scroll { direction, times, delay_ms, stops_at_end } => {
            for _ in 0..*times {
                if !window.scroll(cx, direction).await? && *stops_at_end {
                    break;
                }
                pause(*delay_ms).await;
            }
        }
        Browse::Reveal(selector) => window.reveal(cx, &scope.text(selector)?).await?,
        Browse::Until { text, gone, url, timeout_ms } => {
            window.wait_until(cx, (given(text)?, *gone), given(url)?, *timeout_ms).await?;
        }
        Browse::Click(element) => window.click(cx, aim(scope, element)?).await?,
        Browse::Hover(element) => window.hover(cx, aim(scope, element)?).await?,
        Browse::ClickAt(x, y) => window.click_at(cx, *x, *y).await?,
        Browse::Type { text, field, submit } => {
            window
                .enter(
                    cx,
                    field.as_ref().map(|field| aim(scope, field)).transpose()?,
                    scope.text(text)?,
                )
                .await?;
            if *submit {
                window.press(cx, vec!["Enter".to_owned()]).await?;
            }
        }
        Browse::Press(keys) => {
            window
                .press(cx, keys.iter().map(|key| scope.text(key)).collect::<Result<_>>()?)
                .await?;
        }
        Browse::Assert { url, selector, text, condition, message, code } => {
            let mut fault = page_fault(scope, given(url)?, given(selector)?, given(text)?).await?;
            if let Some(condition) = condition.as_ref().filter(|_| fault.is_none()) {
                fault = (!scope.holds(condition)?)
                    .then(|| format!("{} does not hold", condition.describe()));
            }
            if let Some(fault) = fault {
                let own = Some(scope.text(message)?).filter(|message| !message.is_empty());
                return Err(Error::new(*code, own.unwrap_or(fault)));
            }
        }
    }
    Ok(None)
}

fn aim<'a>(scope: Scope<'a>, element: &'a Element) -> Result<Aim> {
    Ok(match element {
        Element::Selector(css) => Aim::Selector(scope.text(css)?),
        Element::Named { role, name, near, nth } => Aim::Named(Address {
            role: role.clone(),
            name: scope.text(name)?,
            near: near.as_ref().map(|near| scope.text(near)).transpose()?,
            nth: nth.and_then(|nth| nth.try_into().ok()),
        }),
    })
}

/// The first of these that the page lacks.
async fn page_fault(
    scope: Scope<'_>,
    url: Option<String>,
    selector: Option<String>,
    text: Option<String>,
) -> Result<Option<String>> {
    let (cx, window) = (scope.run.cx, &scope.run.window);
    if let Some(part) = url
        && !window.url(cx).await?.contains(&part)
    {
        return Ok(Some(format!("the page's address lacks `{}`", excerpt(&part, 200))));
    }
    if let Some(selector) = selector {
        match window.wait_for(cx, &selector, Duration::ZERO).await {
            Err(error) if error.code == Code::SelectorMiss => {
                return Ok(Some(format!("nothing matches `{}`", excerpt(&selector, 200))));
            }
            found => found?,
        }
    }
    let Some(part) = text else { return Ok(None) };
    Ok((!window.text(cx).await?.contains(&part))
        .then(|| format!("the page's text lacks `{}`", excerpt(&part, 200))))
}

async fn evaluate<'a>(scope: Scope<'a>, script: &'a Template) -> Result<Value> {
    let mut value = scope.run.window.evaluate(scope.run.cx, splice::script(scope, script)?).await?;
    scope.run.adopt(&mut value);
    Ok(value)
}

async fn fire<'a>(scope: Scope<'a>, trigger: &'a Trigger) -> Result<()> {
    let (cx, window) = (scope.run.cx, &scope.run.window);
    match trigger {
        Trigger::Navigate(url) => {
            window.navigate(cx, scope.text(url)?.trim(), None).await.map(drop)
        }
        Trigger::Click(selector) => {
            window.click(cx, Aim::Selector(scope.text(selector)?.trim().to_owned())).await
        }
        Trigger::Evaluate(script) => evaluate(scope, script).await.map(drop),
        Trigger::Scroll => window.scroll(cx, "down").await.map(drop),
        Trigger::Store { framework, store, action, args } => {
            let args = args
                .as_ref()
                .map(|args| scope.tree(args).map(|args| args.into_json()))
                .transpose()?;
            let call = json!([
                framework,
                scope.text(store)?,
                scope.text(action)?,
                args.flatten().unwrap_or(json!([]))
            ]);
            window
                .evaluate(cx, format!("({CALL_STORE})(...{})", splice::literal(&call)))
                .await
                .map(drop)
        }
    }
}

async fn intercept<'a>(
    scope: Scope<'a>,
    trigger: &'a Trigger,
    capture: &'a Capture,
) -> Result<Value> {
    let (run, pattern) = (scope.run, scope.text(&capture.pattern)?);
    let (cx, window) = (run.cx, &run.window);
    let (_, since) = window.replies(cx, u64::MAX).await?;
    fire(scope, trigger).await?;

    let (deadline, mut patience) =
        (Instant::now() + Duration::from_millis(capture.timeout_ms), capture.all);
    let mut bodies = loop {
        let mut bodies = Vec::new();
        for reply in window.replies(cx, since).await?.0 {
            let is_match = if capture.is_regex {
                run.find(&reply.url, &pattern)?.is_some()
            } else {
                reply.url.contains(&pattern)
            };
            let Some(body) = (if is_match { window.body(cx, &reply).await? } else { None }) else {
                continue;
            };
            bodies.extend(
                run.parse_json(&body, "the reply").ok().or(capture.takes_text.then(|| body.into())),
            );
        }
        match bodies.is_empty() {
            true if Instant::now() > deadline => {
                let message = format!(
                    "no JSON reply from a URL with `{}` came within {} ms",
                    excerpt(&pattern, 200),
                    capture.timeout_ms
                );
                return Err(Error::new(Code::SelectorMiss, message)
                    .suggest("Check `capture`, and whether the site wants a login."));
            }
            true => tokio::time::sleep(POLL).await,
            false if std::mem::take(&mut patience) => tokio::time::sleep(STRAGGLER_TIME).await,
            false => break bodies,
        }
    };
    Ok(if capture.all { Value::Array(bodies) } else { bodies.pop().unwrap_or_default() })
}

/// The part of a step's data that its `select` names.
pub(super) fn select<'a>(scope: Scope<'a>, step: &'a Browse, mut data: Value) -> Result<Value> {
    let Browse::Intercept(_, Capture { select: Some(path), .. }) = step else { return Ok(data) };
    let path = scope.text(path)?;
    super::shape::take(&mut data, &path)
}
