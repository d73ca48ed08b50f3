//! One run of a pipeline: its state, and the order in which steps, fallbacks and
//! retries happen.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;
use helve_browser::Window;
use helve_core::{Code, Error, Object, Result, json};
use helve_exec::Cx;
use helve_format::step::Step;
use helve_format::template::{Script, Template};
use helve_format::{Adapter, Dialect};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::feed::{Feed, Seen};
use crate::script::{Engine, Failure, Inputs};
use crate::value::{self, Budget, Val};
use crate::{expect, steps};

/// What stays the same throughout a run.
pub(crate) struct Run<'a> {
    pub(crate) adapter: &'a Adapter,
    pub(crate) cx: &'a Cx,
    pub(crate) args: Value,
    /// The most rows that are wanted.
    pub(crate) limit: u64,
    pub(crate) began: Timestamp,
    pub(crate) feed: Feed<'a>,
    /// For each `rate_limit` bucket, when it will be full again.
    pub(crate) buckets: Mutex<HashMap<String, Instant>>,
    /// Opened by the first step that needs it.
    pub(crate) window: Window,
    /// Started by the first expression that needs it.
    engine: Mutex<Option<Engine>>,
    is_expanding_exec_args: AtomicBool,
    /// The top-level step that is running.
    step: AtomicUsize,
}

/// What steps change.
#[derive(Clone, Debug)]
pub(crate) struct State {
    pub(crate) data: Value,
    /// An object.
    pub(crate) vars: Value,
    /// An object of paths.
    pub(crate) temp: Value,
    /// What each variable that was set or appended to may still grow by.
    pub(crate) room: HashMap<String, Budget>,
}

/// An adapter and its arguments, which can be run any number of times.
#[derive(Clone)]
pub(crate) struct Job<'a> {
    pub(crate) adapter: &'a Adapter,
    pub(crate) cx: &'a Cx,
    pub(crate) args: Object,
    pub(crate) limit: u64,
    pub(crate) began: Timestamp,
}

/// What came of one run.
pub(crate) struct Pass {
    pub(crate) result: Result<Vec<Value>>,
    pub(crate) seen: Seen,
}

impl<'a> Job<'a> {
    pub(crate) fn new(adapter: &'a Adapter, cx: &'a Cx, args: Object) -> Self {
        Self { adapter, cx, args, limit: cx.limit(), began: Timestamp::now() }
    }

    /// The same call of another version of the adapter.
    pub(crate) fn of<'b>(&self, adapter: &'b Adapter) -> Job<'b>
    where
        'a: 'b,
    {
        Job { adapter, ..self.clone() }
    }

    pub(crate) async fn run(&self, feed: Feed<'_>) -> Pass {
        let Self { adapter, cx, mut args, limit, began } = self.clone();
        if adapter.dialect == Dialect::Strict {
            args.entry(helve_exec::arguments::LIMIT).or_insert(limit.into());
        }
        let run = Run {
            adapter,
            cx,
            args: args.into(),
            limit,
            began,
            feed,
            buckets: Mutex::default(),
            window: Window::default(),
            engine: Mutex::default(),
            is_expanding_exec_args: AtomicBool::default(),
            step: AtomicUsize::default(),
        };
        let result = Box::pin(run.whole()).await;
        Pass { result, seen: run.feed.into_seen() }
    }
}

/// A list is its rows, null is none, and any other value is one.
pub(crate) fn into_rows(data: Value) -> Vec<Value> {
    match data {
        Value::Array(rows) => rows,
        Value::Null => Vec::new(),
        one => vec![one],
    }
}

/// How often, and after what wait, a read is tried again.
#[derive(Clone, Copy, Default)]
pub(crate) struct Retry {
    left: u64,
    backoff: Duration,
}

impl Retry {
    /// Waits before another attempt, or gives `error` back if there is to be none.
    pub(crate) async fn after(&mut self, error: Error, run: &Run<'_>) -> Result<()> {
        let wait = self.backoff.max(Duration::from_millis(error.retry_after_ms.unwrap_or(0)));
        if self.left == 0 || !error.retryable || wait >= run.cx.remaining() {
            return Err(error);
        }
        run.pause(wait, &format!("to retry after: {error}")).await;
        *self = Self { left: self.left - 1, backoff: self.backoff.saturating_mul(2) };
        Ok(())
    }
}

impl Run<'_> {
    pub(crate) fn is_strict(&self) -> bool {
        self.adapter.dialect == Dialect::Strict
    }

    pub(crate) fn top_step(&self) -> usize {
        self.step.load(Relaxed)
    }

    /// The call, if this run is the one that it is told about.
    pub(crate) fn caller(&self) -> Option<&Cx> {
        self.feed.is_live().then_some(self.cx)
    }

    pub(crate) async fn pause(&self, wait: Duration, why: &str) {
        if let Some(cx) = self.caller() {
            cx.pause(wait, why).await;
        }
    }

    /// Code that cannot run must fail before a write, not after it.
    fn check_scripts(&self) -> Result<()> {
        self.adapter.scripts.iter().try_for_each(|(at, script)| {
            let complain = |why| {
                let message = format!("`{}` is not JavaScript: {why}", script.code);
                Error::new(Code::ExpressionError, message).at(*at)
            };
            self.engine(|engine| engine.check(&script.code))?.map(drop).map_err(complain)
        })
    }

    async fn whole(&self) -> Result<Vec<Value>> {
        let Adapter { contract, pipeline, expect, .. } = self.adapter;
        if self.is_strict() && !contract.effect.is_repeatable() {
            self.check_scripts()?;
        }
        let mut state =
            State { data: Value::Null, vars: json!({}), temp: json!({}), room: HashMap::new() };
        let steps = async {
            for (index, step) in pipeline.iter().enumerate() {
                self.step.store(index, Relaxed);
                self.caller().inspect(|cx| cx.enter_step(index, &step.name, step.at));
                self.step(step, &mut state).await?;
            }
            Ok::<_, Error>(())
        };
        let mut result = steps.await;
        self.window.close(self.cx).await;
        state.data = into_rows(state.data).into();
        if let (Ok(()), Some(expect)) = (&result, expect) {
            result = expect::check(self, expect, &state).await.map_err(|error| error.at(expect.at));
        }
        // Blank rows wait until now, since the adapter's own checks may know what they mean.
        let knows_better = |error: &Error| match error.code {
            Code::SelectorMiss | Code::ExpressionError | Code::InternalError => false,
            Code::ExpectationFailed => !contract.effect.is_repeatable(),
            _ => true,
        };
        if !result.as_ref().is_err_and(knows_better) {
            self.feed.refuse_blanks()?;
        }
        result.map(|()| into_rows(state.data))
    }

    /// Boxed, because steps hold steps.
    pub(crate) fn steps<'a>(
        &'a self,
        steps: &'a [Step],
        state: &'a mut State,
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            for step in steps {
                self.step(step, state).await?;
            }
            Ok(())
        })
    }

    async fn step(&self, step: &Step, state: &mut State) -> Result<()> {
        self.cx.checkpoint().await;
        let left = if self.adapter.writes_by_get { 0 } else { step.retries };
        let retry = Retry { left, backoff: Duration::from_millis(step.backoff_ms) };
        let result = match step.actions.as_slice() {
            // Alone, each request retries for itself, so a fan-out repeats only what failed.
            [action] => steps::perform(self, step, action, retry, state).await,
            _ => self.chain(step, retry, state).await,
        };
        result.map_err(|error| error.at(step.at))
    }

    /// Tries each action in turn on a copy of the state. The last error wins.
    async fn chain(&self, step: &Step, mut retry: Retry, state: &mut State) -> Result<()> {
        let (actions, writes) = (&step.actions, self.cx.writes());
        let mut at = 0;
        loop {
            let mut copy = state.clone();
            let attempt = steps::perform(self, step, &actions[at], Retry::default(), &mut copy);
            let Err(error) = attempt.await else {
                *state = copy;
                return Ok(());
            };
            // A fallback must neither send a write again nor go round a refusal.
            if self.cx.writes() != writes || error.code == Code::PermissionDenied {
                return Err(error);
            }
            at = (at + 1) % actions.len();
            match at {
                0 => retry.after(error, self).await?,
                _ => self.cx.trace(&format!("falling back after: {error}")),
            }
        }
    }

    pub(crate) fn engine<T>(&self, work: impl FnOnce(&mut Engine) -> T) -> Result<T> {
        let mut slot = self.engine.lock().unwrap_or_else(PoisonError::into_inner);
        match &mut *slot {
            Some(engine) => Ok(work(engine)),
            None => Ok(work(slot.insert(Engine::start()?))),
        }
    }

    /// The file's `execArgs`, expanded. Within one of them, `execArgs` is undefined.
    pub(crate) fn exec_args<'a>(
        &'a self,
        expand: impl Fn(&'a Template) -> Result<String>,
    ) -> Result<Val<'static>> {
        if self.is_expanding_exec_args.swap(true, Relaxed) {
            return Ok(Val::Undefined);
        }
        let args: Result<Value> = self.adapter.exec_args.iter().map(expand).collect();
        self.is_expanding_exec_args.store(false, Relaxed);
        args.map(Val::from)
    }

    /// Gives a value from outside the data model of the adapter's dialect.
    pub(crate) fn adopt(&self, value: &mut Value) {
        if !self.is_strict() {
            value::as_javascript(value);
        }
    }

    pub(crate) fn parse_json(&self, text: &str, what: &str) -> Result<Value> {
        let mut value = json::parse(text, what, Code::InternalError)?;
        self.adopt(&mut value);
        Ok(value)
    }

    /// Replaces what a JavaScript regular expression matches.
    pub(crate) fn replace(
        &self,
        text: &str,
        pattern: &str,
        flags: &str,
        with: &str,
    ) -> Result<String> {
        static REPLACE: LazyLock<Script> =
            LazyLock::new(|| Script::new("item[0].replace(new RegExp(item[1], item[2]), item[3])"));
        self.with_regex(&REPLACE, pattern, &json!([text, pattern, flags, with])).map(Val::into_text)
    }

    /// The first group of a JavaScript regular expression's match, or else the match.
    pub(crate) fn find(&self, text: &str, pattern: &str) -> Result<Option<String>> {
        static FIND: LazyLock<Script> = LazyLock::new(|| {
            Script::new("((found) => found?.[1] ?? found?.[0])(item[0].match(item[1]))")
        });
        let found = self.with_regex(&FIND, pattern, &json!([text, pattern]))?;
        Ok((!found.is_absent()).then(|| found.into_text()))
    }

    /// Patterns run in the engine, which has their syntax and can stop one that runs away.
    fn with_regex(&self, script: &Script, pattern: &str, item: &Value) -> Result<Val<'static>> {
        let inputs = Inputs::of(item);
        self.engine(|engine| engine.run(script, &inputs))?.map_err(|failure| match failure {
            Failure::Threw(complaint) => {
                Error::internal(format!("the pattern `{pattern}` is invalid: {complaint}"))
            }
            Failure::Fatal(error) => error,
        })
    }
}
