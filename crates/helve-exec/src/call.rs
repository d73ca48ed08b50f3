//! What a surface hands to the executor: what to run, and on whose behalf.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use helve_core::{Contract, Effect, Object, Result, safe};
use helve_record::runs::{RunId, Runs};
use helve_sys::confinement::Confinement;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::policy::Policy;
use crate::web::Transport;
use crate::{Host, Operation};

/// One request to run an operation.
#[derive(Clone)]
#[non_exhaustive]
pub struct Call {
    /// What to run.
    pub operation: Operation,
    /// Its arguments, not yet checked.
    pub args: Object,
    /// Replaces the operation's own deadline.
    pub timeout: Option<Duration>,
    /// Stops the call.
    pub cancel: CancellationToken,
    /// Replaces the executor's transport, to replay traffic.
    pub transport: Option<Arc<dyn Transport>>,
    /// Replaces the host's working folder.
    pub working_dir: Option<PathBuf>,
    /// Where to save its traffic.
    pub har: Option<PathBuf>,
    /// Records it as this run, whether or not the caller records.
    pub run: Option<(Runs, RunId)>,
    /// Replaces the site's stored cookies.
    pub cookies: Option<Vec<(String, String)>>,
    /// Where its arguments came from, for the record.
    pub args_source: &'static str,
    /// Whether a program that it runs, and gives no input, reads this process's standard input.
    pub lends_stdin: bool,
}

impl Call {
    /// A call with the usual deadline, transport and folder.
    pub fn new(operation: Operation, args: Object) -> Self {
        let cancel = CancellationToken::new();
        Self {
            operation,
            args,
            timeout: None,
            cancel,
            transport: None,
            working_dir: None,
            har: None,
            run: None,
            cookies: None,
            args_source: "defaults",
            lends_stdin: false,
        }
    }
}

/// Who is calling. It comes from the surface, never from a call's arguments.
#[derive(Clone)]
#[non_exhaustive]
pub struct Caller {
    /// What they may do.
    pub policy: Policy,
    /// The surface that they came through, such as `cli`.
    pub surface: &'static str,
    /// Whether each of their calls is recorded as a run.
    pub records: bool,
    /// Who is told how calls are going.
    pub observer: Option<Arc<dyn Observer>>,
    /// Who is asked when a call needs approval. With nobody, such a call is refused.
    pub approver: Option<Arc<dyn Approver>>,
    /// What binds their programs and the files that they write, beside the policy.
    pub confinement: Option<Arc<Confinement>>,
}

impl Caller {
    /// A caller under the host's rules and settings, who watches nothing and can ask nobody.
    pub fn load(host: &Host, surface: &'static str) -> Result<Self> {
        let records = host.env.switch("RECORD_RUN");
        Ok(Self { records, ..Self::under(Policy::load(host)?, surface) })
    }

    pub(crate) fn under(policy: Policy, surface: &'static str) -> Self {
        Self { policy, surface, records: false, observer: None, approver: None, confinement: None }
    }
}

/// Puts a question to a person. A call's clock stands still meanwhile.
#[async_trait]
pub trait Approver: Send + Sync {
    /// Anything but a clear yes must be [`Answer::No`].
    async fn ask(&self, question: Question<'_>) -> Answer;
}

/// What a person is asked to approve.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Question<'a> {
    /// The operation.
    pub contract: &'a Contract,
    /// The effect that needs approval.
    pub effect: Effect,
    /// The exact request, program or file, with secrets masked.
    pub act: &'a Value,
}

/// The operation, and a line for each part of the act. A value that could pass for another
/// line is written as JSON.
impl fmt::Display for Question<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (id, effect) = (self.contract.id.words(), self.effect);
        write!(f, "`{id}` has the effect {effect}, and needs your approval for:")?;
        let parts = self.act.as_object().into_iter().flatten();
        parts.filter(|(_, value)| *value != "" && !value.is_null()).try_for_each(|(name, value)| {
            let plain = value.as_str().filter(|text| !text.contains(safe::is_unsafe));
            let text = plain.map_or_else(|| value.to_string(), str::to_owned);
            write!(f, "\n  {name:<9} {}", safe::line(&text))
        })
    }
}

/// A person's answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// This act may happen.
    Yes,
    /// So may the rest of this call.
    YesToAll,
    /// Nothing more of this call may.
    No,
}

/// Receives a call's progress. Libraries do not print; surfaces do, from these.
pub trait Observer: Send + Sync {
    /// Something happened.
    fn notice(&self, event: Event<'_>);

    /// Whether it wants [`Event::Trace`], which costs a search for secrets in each line.
    fn is_verbose(&self) -> bool;
}

/// A moment in a call.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A line for a verbose log.
    Trace(&'a str),
    /// A top-level step has begun.
    Step {
        /// Its place, from 0.
        index: usize,
        /// How many there are.
        total: usize,
        /// Its action.
        name: &'a str,
    },
    /// Something that a person must do for the call to go on.
    Instruction(&'a str),
    /// A download has advanced.
    Download {
        /// Where it is going.
        path: &'a Path,
        /// The bytes so far.
        received: u64,
        /// The bytes in all, if the server said.
        total: Option<u64>,
    },
}
