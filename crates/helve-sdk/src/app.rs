//! A registry with the application's decisions on it, which every surface shares.

mod call;
pub(crate) mod containment;

use std::fmt;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::future::{BoxFuture, join_all};
use helve_exec::{Embedded, Redactor};
use serde_json::Value;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub(crate) use self::call::{MAX_OUTPUT_BYTES, Request, Step, cancelling, prepare};
use crate::access::{Attempt, Inquiry, Surface};
use crate::registry::{Entry, PATH_RULE, is_path};
use crate::{
    BuildError, Caller, Definition, Failure, Fault, Identity, Reason, Registry, Risk, Target,
};

const DEFAULT_DEADLINE: Duration = Duration::from_secs(10);
const DEFAULT_BASE_PATH: &str = "/agent-native/v1";

/// The callbacks that run at once. Others wait, within their deadline.
const MAX_CALLBACKS: usize = 1024;

/// How long cancelled handlers get to end their programs before the process may.
const CLEAN_UP_TIME: Duration = Duration::from_millis(500);

/// A question to the application.
pub(crate) type Callback<Q, A> =
    Arc<dyn Fn(Q) -> BoxFuture<'static, Result<A, Fault>> + Send + Sync>;

type Listener = Arc<dyn Fn(&Failure) + Send + Sync>;

/// Even the making of the future is put off, so that it happens where a panic is contained.
pub(crate) fn callback<Q: Send + 'static, A, F, Answer>(ask: F) -> Callback<Q, A>
where
    F: Fn(Q) -> Answer + Send + Sync + 'static,
    Answer: Future<Output = Result<A, Fault>> + Send + 'static,
{
    let ask = Arc::new(ask);
    Arc::new(move |question| {
        let ask = Arc::clone(&ask);
        Box::pin(async move { ask(question).await })
    })
}

/// An application, ready to be offered on any surface. It is cheap to clone.
///
/// ```
/// use helve_sdk::access::{self, Inquiry, Surface};
/// use helve_sdk::{App, Caller, Capability, Reason, Registry, Risk};
/// use serde_json::json;
///
/// # #[tokio::main]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let clear = Capability::protected("cache:clear@1", "Empty the cache", Risk::Destructive, ["admin"])
///     .handler(async |(), _| Ok(true));
/// let app = App::new("cache", "1.0.0", Registry::builder().with(clear).build()?, access::by_scopes)
///     .discovery(async |it: Inquiry| Ok(it.caller.holds(it.definition.scopes())))
///     .expose_destructive(Surface::Cli, "cache:clear@1")?
///     .on_failure(|failure| eprintln!("{failure:?}"));
///
/// let admin = Caller::authenticated("ops", ["admin"]);
/// assert_eq!(app.call("cache:clear@1", json!({}), &admin).await?, true);
/// let denied = app.call("cache:clear@1", json!({}), &Caller::anonymous()).await;
/// assert_eq!(denied.unwrap_err().reason, Reason::Unauthorized);
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
#[must_use]
pub struct App {
    pub(crate) name: Arc<str>,
    pub(crate) version: Arc<str>,
    pub(crate) registry: Registry,
    pub(crate) base_path: Arc<str>,
    pub(crate) deadline: Duration,
    authorize: Callback<Attempt, bool>,
    discover: Option<Callback<Inquiry, bool>>,
    exposed: Vec<(Surface, Identity)>,
    listener: Option<Listener>,
    executor: Arc<OnceLock<helve_core::Result<Embedded>>>,
    threads: TaskTracker,
    callbacks: Arc<Semaphore>,
}

impl fmt::Debug for App {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("App").field("name", &self.name).finish_non_exhaustive()
    }
}

impl App {
    /// An application with a name and a version to show, and an [authorization port](crate::access).
    pub fn new<F, Answer>(name: &str, version: &str, registry: Registry, authorize: F) -> Self
    where
        F: Fn(Attempt) -> Answer + Send + Sync + 'static,
        Answer: Future<Output = Result<bool, Fault>> + Send + 'static,
    {
        Self {
            name: name.into(),
            version: version.into(),
            registry,
            base_path: DEFAULT_BASE_PATH.into(),
            deadline: DEFAULT_DEADLINE,
            authorize: callback(authorize),
            discover: None,
            exposed: Vec::new(),
            listener: None,
            executor: Arc::default(),
            threads: TaskTracker::new(),
            callbacks: Semaphore::new(MAX_CALLBACKS).into(),
        }
    }

    /// Has `can_discover` decide who sees each capability, public reads included. Only `Ok(true)`
    /// shows one. Without this, public reads are shown and no others.
    pub fn discovery<F, Answer>(mut self, can_discover: F) -> Self
    where
        F: Fn(Inquiry) -> Answer + Send + Sync + 'static,
        Answer: Future<Output = Result<bool, Fault>> + Send + 'static,
    {
        self.discover = Some(callback(can_discover));
        self
    }

    /// Offers one destructive capability on one surface. Discovery and authorization still apply.
    pub fn expose_destructive(
        mut self,
        surface: Surface,
        identity: &str,
    ) -> Result<Self, BuildError> {
        let identity: Identity = identity.parse()?;
        let is_it = |it: &Definition| it.identity == identity && it.risk() == Risk::Destructive;
        let why = match surface {
            Surface::Http => "only public reads are served over HTTP",
            _ if !self.registry.definitions().any(is_it) => {
                "it is no destructive capability of this registry"
            }
            _ => {
                self.exposed.push((surface, identity));
                return Ok(self);
            }
        };
        Err(BuildError::InvalidOption(format!("{identity} cannot be exposed: {why}")))
    }

    /// Sets the time that a call or a callback may take, which is otherwise 10 seconds.
    pub fn deadline(mut self, deadline: Duration) -> Self {
        self.deadline = deadline;
        self
    }

    /// Moves the usual routes from `/agent-native/v1`, for the server and for remote calls alike.
    pub fn base_path(mut self, path: &str) -> Result<Self, BuildError> {
        if !is_path(path) {
            return Err(BuildError::InvalidOption(format!("`{path}` will not do: {PATH_RULE}")));
        }
        self.base_path = path.into();
        Ok(self)
    }

    /// Tells `listener` of each call or callback that fails, with its true reason and its cause, which no
    /// caller is told. This is the place to log.
    pub fn on_failure(mut self, listener: impl Fn(&Failure) + Send + Sync + 'static) -> Self {
        self.listener = Some(Arc::new(listener));
        self
    }

    /// Its capabilities.
    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    /// Runs a capability's local binding for the application's own code or tests. It is
    /// authorized and checked as any call is, but nothing is hidden.
    pub async fn call(&self, name: &str, input: Value, caller: &Caller) -> Result<Value, Failure> {
        let entry = self.registry.find(name).ok_or_else(Failure::unavailable)?;
        self.run(entry, Target::Local, None, Request::new(caller, input)).await
    }

    pub(crate) fn offers(&self, definition: &Definition, surface: Surface) -> bool {
        definition.risk() != Risk::Destructive
            || self.exposed.iter().any(|(on, id)| *on == surface && *id == definition.identity)
    }

    /// Whether `caller` is shown a capability.
    pub(crate) async fn shows(&self, entry: &Entry, caller: &Caller, surface: Surface) -> bool {
        let definition = &entry.definition;
        let Some(discover) = self.discover.as_ref().filter(|_| self.offers(definition, surface))
        else {
            return definition.is_public();
        };
        let inquiry =
            Inquiry { definition: Arc::clone(definition), caller: caller.clone(), surface };
        self.ask(discover, inquiry).await.unwrap_or_else(|cause| {
            self.report_callback("discovery", &cause, &caller.secrets, Some(definition));
            false
        })
    }

    /// Those of the capabilities that are `usable` and that `caller` is shown.
    pub(crate) async fn shown(
        &self,
        caller: &Caller,
        surface: Surface,
        usable: impl Fn(&Entry) -> bool,
    ) -> Vec<&Entry> {
        let usable = Vec::from_iter(self.registry.entries.iter().filter(|entry| usable(entry)));
        let answers = join_all(usable.iter().map(|entry| self.shows(entry, caller, surface))).await;
        usable
            .into_iter()
            .zip(answers)
            .filter_map(|(entry, is_shown)| is_shown.then_some(entry))
            .collect()
    }

    /// Whether `caller` may be told why a call was refused. With no discovery callback, one who
    /// has a capability's scopes knows of it, though help does not list it.
    pub(crate) async fn explains(&self, entry: &Entry, caller: &Caller) -> bool {
        match self.discover {
            Some(_) => self.shows(entry, caller, Surface::Cli).await,
            None => caller.holds(entry.definition.scopes()),
        }
    }

    /// A callback's answer within the deadline, or the cause of there being none.
    pub(crate) async fn ask<Q, A: Send + 'static>(
        &self,
        callback: &Callback<Q, A>,
        question: Q,
    ) -> Result<A, String> {
        let answer = async {
            let place = Arc::clone(&self.callbacks).acquire_owned().await;
            containment::apart(callback(question), CancellationToken::new(), place).await
        };
        let answer = tokio::time::timeout(self.deadline, answer).await;
        answer
            .map_err(|_| format!("it took more than {:?}", self.deadline))??
            .map_err(Fault::into_cause)
    }

    pub(crate) fn report_callback(
        &self,
        which: &str,
        cause: &str,
        secrets: &[String],
        about: Option<&Definition>,
    ) {
        let cause = format!("the {which} callback failed: {}", Redactor::of(secrets).text(cause));
        self.report(about, Failure::untold(Reason::AuthorizationError, cause));
    }

    /// Names the capability in a failure, and tells the listener of it.
    fn report(&self, about: Option<&Definition>, mut failure: Failure) -> Failure {
        failure.capability = about.map(|definition| definition.identity.clone());
        if let Some(listener) = &self.listener {
            // A listener that panics has nobody to be reported to.
            let _ = containment::quietly(|| listener(&failure));
        }
        failure
    }

    /// Gives the handlers that have been cancelled a moment to clean up.
    pub(crate) async fn settle(&self) {
        self.threads.close();
        let _ = tokio::time::timeout(CLEAN_UP_TIME, self.threads.wait()).await;
    }
}
