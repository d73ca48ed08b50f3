//! One call, as an operation of the executor, which keeps its deadline, counts its write and
//! masks its tokens. The steps within: input, authorization, the handler, output.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use async_trait::async_trait;
use helve_core::{Code, Contract, Effect, Error, Meter, Object, OpId, Param, ParamType, text};
use helve_exec::{Call, Cx, Embedded, Handler, Operation};
use helve_net::Live;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{App, containment};
use crate::access::Attempt;
use crate::capability::{Binding, Work};
use crate::registry::Entry;
use crate::{Caller, Context, Definition, Failure, Reason, Risk, Target};

/// The size of a result, as JSON.
pub(crate) const MAX_OUTPUT_BYTES: usize = 64 << 20;

/// The one argument of every such operation.
const INPUT: &str = "input";

/// What a surface knows of a call.
pub(crate) struct Request<'a> {
    pub(crate) caller: &'a Caller,
    pub(crate) input: Value,
    pub(crate) cancel: CancellationToken,
}

impl<'a> Request<'a> {
    pub(crate) fn new(caller: &'a Caller, input: Value) -> Self {
        Self { caller, input, cancel: CancellationToken::new() }
    }
}

/// Runs `call` to its end, and sets `cancel` if `unwanted` ends first. A call that is cancelled
/// can say whether it may have written, and one that is dropped cannot.
pub(crate) async fn cancelling<T>(
    call: impl Future<Output = T>,
    unwanted: impl Future,
    cancel: &CancellationToken,
) -> T {
    let watch = async {
        unwanted.await;
        cancel.cancel();
        std::future::pending().await
    };
    tokio::select! {
        biased;
        never = watch => never,
        output = call => output,
    }
}

/// What turns input into a result: a binding, or a request to another host.
#[async_trait]
pub(crate) trait Step: Send + Sync + 'static {
    async fn run(&self, cx: &Cx, input: Value) -> Result<Value, Failure>;
}

struct Job<S> {
    step: S,
    secrets: Vec<String>,
}

impl Definition {
    fn check_output(&self, output: &Value) -> Result<(), String> {
        let too_large =
            || format!("the result is over the limit of {}", text::size(MAX_OUTPUT_BYTES as u64));
        Meter::json_within(MAX_OUTPUT_BYTES, output).ok_or_else(too_large)?;
        self.output.check(output, "the result")
    }

    fn contract(&self, deadline: Duration) -> Contract {
        let id = OpId::new(self.identity.namespace(), self.identity.name());
        let effect = match self.risk() {
            Risk::Read => Effect::Read,
            Risk::Write => Effect::UnknownWrite,
            Risk::Destructive => Effect::Destructive,
        };
        let mut contract = Contract::new(id.expect("a slug is a name"), self.description(), effect);
        contract.params.push(Param { nullable: true, ..Param::new(INPUT, ParamType::Json, "") });
        contract.timeout_ms = u64::try_from(deadline.as_millis()).unwrap_or(u64::MAX);
        contract
    }
}

#[async_trait]
impl<S: Step> Handler for Job<S> {
    async fn run(&self, cx: &Cx, mut args: Object) -> helve_core::Result<Value> {
        self.secrets.iter().for_each(|secret| cx.keep_secret(secret));
        let output = self.step.run(cx, args.swap_remove(INPUT).unwrap_or_default()).await;
        // Its words are masked as any error's are. Its reason must come through as it is.
        output.map_err(|Failure { reason, detail, cause, .. }| {
            let reason = Reason::WORDS.iter().position(|word| *word == reason.as_str());
            Error::internal("").with_details(json!([reason, detail, cause]))
        })
    }
}

fn failure(mut error: Error, deadline: Duration) -> Failure {
    let own = error.details.take().and_then(|details| {
        let (reason, detail, cause): (usize, _, _) = serde_json::from_value(details).ok()?;
        Some(Failure { detail, cause, ..Failure::new(Reason::WORDS.get(reason)?.parse().ok()?) })
    });
    own.unwrap_or_else(|| match error.code {
        Code::NetworkError | Code::OutcomeAmbiguous => {
            Failure::told(Reason::DeadlineExceeded, format!("it took more than {deadline:?}"))
        }
        Code::Cancelled => Failure::told(Reason::DeadlineExceeded, "it was cancelled"),
        _ => Failure::untold(Reason::HandlerFailed, &error.message),
    })
}

/// Checks input against its schema and its Rust type, and gives it with the handler that holds it.
pub(crate) fn prepare(
    definition: &Definition,
    binding: &Binding,
    input: Value,
) -> Result<(Value, Work), Failure> {
    let input = definition.input.admit(input)?;
    let work = containment::quietly(|| (binding.prepare)(&input));
    Ok((input, work.map_err(|cause| Failure::untold(Reason::HandlerFailed, cause))??))
}

struct Local {
    app: App,
    entry: Entry,
    binding: Binding,
    target: Target,
    caller: Caller,
    was_allowed: Arc<AtomicBool>,
}

#[async_trait]
impl Step for Local {
    async fn run(&self, cx: &Cx, input: Value) -> Result<Value, Failure> {
        let Self { app, entry, caller, .. } = self;
        let (input, work) = prepare(&entry.definition, &self.binding, input)?;
        let input = entry.definition.input.with_defaults(input);

        let attempt =
            Attempt { definition: Arc::clone(&entry.definition), caller: caller.clone(), input };
        match app.ask(&app.authorize, attempt).await {
            Ok(true) => self.was_allowed.store(true, Relaxed),
            Ok(false) => return Err(Failure::new(Reason::Unauthorized)),
            Err(cause) => return Err(Failure::untold(Reason::AuthorizationError, cause)),
        }

        let place = Arc::clone(&entry.room).acquire_owned().await;
        let over = CancellationToken::new();
        let context = Context {
            identity: entry.definition.identity.clone(),
            target: self.target,
            caller: caller.clone(),
            over: over.clone(),
        };
        let write = cx.begin_opaque_act();
        let output = containment::apart(work(context), over, (place, app.threads.token())).await;
        let output = output.map_err(|cause| Failure::untold(Reason::HandlerFailed, cause))?;
        let is_refusal = |failure: &Failure| {
            matches!(
                failure.reason,
                Reason::InvalidInput | Reason::Unauthorized | Reason::BindingUnavailable
            )
        };
        write.settle(!output.as_ref().is_err_and(is_refusal));
        output
    }
}

impl App {
    /// Runs the binding for `target`.
    pub(crate) async fn run(
        &self,
        entry: &Entry,
        target: Target,
        binding_id: Option<&str>,
        request: Request<'_>,
    ) -> Result<Value, Failure> {
        let definition = &entry.definition;
        let binding =
            entry.binding(target, binding_id).map_err(|it| self.report(Some(definition), it))?;
        let was_allowed = Arc::new(AtomicBool::new(false));
        let step = Local {
            app: self.clone(),
            entry: entry.clone(),
            binding: binding.clone(),
            target,
            caller: request.caller.clone(),
            was_allowed: Arc::clone(&was_allowed),
        };
        let deadline = definition.terms.deadline.unwrap_or(self.deadline);
        let output = self.execute(definition, step, request, deadline).await;
        output.map_err(|failure| Failure { was_allowed: was_allowed.load(Relaxed), ..failure })
    }

    /// Runs `step` on the executor, and checks its result.
    pub(crate) async fn execute(
        &self,
        definition: &Definition,
        step: impl Step,
        Request { caller, input, cancel }: Request<'_>,
        deadline: Duration,
    ) -> Result<Value, Failure> {
        let job = Job { step, secrets: caller.secrets.clone() };
        let operation = Operation::new(definition.contract(deadline), job);
        let mut call = Call::new(operation, Object::from_iter([(INPUT.to_owned(), input)]));
        call.cancel = cancel;
        let (result, writes) = match self.executor.get_or_init(|| Embedded::new(Live::new)) {
            Ok(executor) => {
                let envelope = executor.call(call).await;
                (envelope.result, envelope.meta.writes)
            }
            Err(error) => (Err(error.clone()), 0),
        };
        // It is checked as the caller gets it, since masking may have changed it.
        let checked = result.map_err(|error| failure(error, deadline)).and_then(|output| {
            definition
                .check_output(&output)
                .map_err(|why| Failure::untold(Reason::InvalidOutput, why))?;
            Ok(output)
        });
        checked.map_err(|failure| {
            self.report(Some(definition), Failure { may_have_happened: writes > 0, ..failure })
        })
    }
}
