//! Writing a capability. Its types are erased here, so that a registry can hold many.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::definition::{Route, Terms};
use crate::{Caller, Failure, Fault, Identity, Reason, Risk, schema};

helve_core::words! {
    /// Where a binding runs.
    #[non_exhaustive]
    pub enum Target {
        /// In the command line's own process, and for [`App::call`](crate::App::call).
        Local = "local",
        /// Behind HTTP and MCP.
        Server = "server",
    }
}

/// What a handler knows of its call.
#[derive(Clone, Debug)]
pub struct Context {
    pub(crate) identity: Identity,
    pub(crate) target: Target,
    pub(crate) caller: Caller,
    pub(crate) over: CancellationToken,
}

impl Context {
    /// The capability that was called.
    pub fn identity(&self) -> &Identity {
        &self.identity
    }

    /// Where it runs.
    pub fn target(&self) -> Target {
        self.target
    }

    /// Who called. The authorization port has let them.
    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    /// Whether the call has run out of time, or its caller has gone. A handler that waits is
    /// then dropped; one that computes or blocks should look at this.
    pub fn is_cancelled(&self) -> bool {
        self.over.is_cancelled()
    }

    /// Waits until the call is over, however it ends.
    pub async fn cancelled(&self) {
        self.over.cancelled().await;
    }
}

/// A handler that has been given its input.
pub(crate) type Work =
    Box<dyn FnOnce(Context) -> BoxFuture<'static, Result<Value, Failure>> + Send>;

type Prepare = dyn Fn(&Value) -> Result<Work, Failure> + Send + Sync;

#[derive(Clone)]
pub(crate) struct Binding {
    /// `None` for that of [`Capability::handler`], which is named by its capability's identity.
    pub(crate) id: Option<String>,
    pub(crate) targets: Vec<Target>,
    pub(crate) prepare: Arc<Prepare>,
}

impl Binding {
    /// What it is chosen by, in a capability that is called `identity`.
    pub(crate) fn name(&self, identity: &impl ToString) -> String {
        self.id.clone().unwrap_or_else(|| identity.to_string())
    }
}

impl fmt::Debug for Binding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Binding").field("id", &self.id).finish_non_exhaustive()
    }
}

/// Something that an application can do, from input `I` to output `O`. Their schemas give the
/// flags, the route and the tool, and doc comments on their fields are shown with each. `()` is
/// no input. Mistakes are reported when the [`Registry`](crate::Registry) is built.
///
/// ```
/// use helve_sdk::{Capability, Risk};
///
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Greeting {
///     /// Whom to greet.
///     #[schemars(length(min = 1, max = 80))]
///     name: String,
/// }
///
/// let greet = Capability::protected("chat:greet@1", "Greet someone", Risk::Write, ["chat:write"])
///     .command("greet")
///     .alias("hello")
///     .handler(async |greeting: Greeting, _| Ok(format!("Hello, {}", greeting.name)));
/// ```
#[must_use = "a capability does nothing until it is in a registry"]
#[derive(Debug)]
pub struct Capability<I, O> {
    pub(crate) identity: String,
    pub(crate) terms: Terms,
    pub(crate) bindings: Vec<Binding>,
    types: PhantomData<fn(I) -> O>,
}

impl<I, O> Capability<I, O>
where
    I: DeserializeOwned + JsonSchema + Send + 'static,
    O: Serialize + JsonSchema + 'static,
{
    /// One that changes nothing, and needs no scope. Only such a one is served over plain HTTP.
    pub fn public_read(identity: &str, description: &str) -> Self {
        Self::new(identity, description, Risk::Read, None)
    }

    /// One for callers with `scopes`, such as `notes:write`. It is the authorization port that
    /// compares them.
    pub fn protected<'a>(
        identity: &str,
        description: &str,
        risk: Risk,
        scopes: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        Self::new(identity, description, risk, Some(scopes.into_iter().map(String::from).collect()))
    }

    fn new(identity: &str, description: &str, risk: Risk, scopes: Option<Vec<String>>) -> Self {
        let terms = Terms {
            description: description.trim().to_owned(),
            risk,
            scopes,
            command: None,
            aliases: Vec::new(),
            route: None,
            parameters: Vec::new(),
            tool: None,
            deadline: None,
        };
        Self { identity: identity.to_owned(), terms, bindings: Vec::new(), types: PhantomData }
    }

    /// Gives it code for every target.
    ///
    /// Each call has a thread of its own inside the application's runtime, so a handler may
    /// block. It sees no task-local value of its caller's.
    pub fn handler<F, Done>(self, handler: F) -> Self
    where
        F: Fn(I, Context) -> Done + Send + Sync + 'static,
        Done: Future<Output = Result<O, Fault>> + Send + 'static,
    {
        self.bind(None, vec![Target::Local, Target::Server], handler)
    }

    /// Gives it code for some targets, under an `id` that is unique in the registry. A server
    /// needs exactly one binding; among local ones, `--binding-id` chooses.
    pub fn binding<F, Done>(self, id: &str, targets: &[Target], handler: F) -> Self
    where
        F: Fn(I, Context) -> Done + Send + Sync + 'static,
        Done: Future<Output = Result<O, Fault>> + Send + 'static,
    {
        self.bind(Some(id.to_owned()), targets.to_vec(), handler)
    }

    fn bind<F, Done>(mut self, id: Option<String>, targets: Vec<Target>, handler: F) -> Self
    where
        F: Fn(I, Context) -> Done + Send + Sync + 'static,
        Done: Future<Output = Result<O, Fault>> + Send + 'static,
    {
        let handler = Arc::new(handler);
        let prepare = move |input: &Value| {
            let (input, handler) = (schema::typed(input)?, Arc::clone(&handler));
            let work: Work = Box::new(move |context| {
                Box::pin(async move {
                    let output = handler(input, context).await.map_err(|fault| fault.0)?;
                    serde_json::to_value(output).map_err(|error| {
                        Failure::untold(Reason::ResultSerializationFailed, error.to_string())
                    })
                })
            });
            Ok(work)
        };
        self.bindings.push(Binding { id, targets, prepare: Arc::new(prepare) });
        self
    }

    /// Names it on the command line, where its identity works too.
    pub fn command(mut self, command: &str) -> Self {
        self.terms.command = Some(command.to_owned());
        self
    }

    /// Adds another name for its command.
    pub fn alias(mut self, alias: &str) -> Self {
        self.terms.aliases.push(alias.to_owned());
        self
    }

    /// Serves it at `GET path` instead of the usual route. Its fields, which must be scalars or
    /// lists of them, are the query's parameters.
    pub fn get(mut self, path: &str) -> Self {
        self.terms.route = Some(Route { path: path.to_owned(), is_get: true });
        self
    }

    /// Serves it at `POST path` instead of the usual route.
    pub fn post(mut self, path: &str) -> Self {
        self.terms.route = Some(Route { path: path.to_owned(), is_get: false });
        self
    }

    /// Gives `field` another name in the query of a [`get`](Self::get) route.
    pub fn parameter(mut self, field: &str, name: &str) -> Self {
        self.terms.parameters.push((field.to_owned(), name.to_owned()));
        self
    }

    /// Names its MCP tool, which is otherwise named as `demo:add@1` is `cap_4_demo_3_add_v1`.
    pub fn tool(mut self, name: &str) -> Self {
        self.terms.tool = Some(name.to_owned());
        self
    }

    /// Gives it a deadline in the place of the [application's](crate::App::deadline).
    pub fn deadline(mut self, deadline: Duration) -> Self {
        self.terms.deadline = Some(deadline);
        self
    }
}
