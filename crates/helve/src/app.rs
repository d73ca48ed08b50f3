//! What every command works with, put together once from flags and variables.

use std::sync::{Arc, OnceLock};

use futures_util::{StreamExt, stream};
use helve_core::{Envelope, Error, Result};
use helve_exec::policy::{Profile, Remember};
use helve_exec::{Call, Caller, Executor, Host, Plan};
use helve_net::Live;
use helve_sys::Environment;
use helve_sys::signal::Interrupts;
use tokio::runtime::Builder;

use crate::cli::Globals;
use crate::progress::Progress;
use crate::prompt::Terminal;
use crate::sources::{self, Audience};

/// How many lanes of calls are under way at once.
const LANES: usize = 8;

pub(crate) struct App {
    pub(crate) executor: Executor,
    pub(crate) globals: Globals,
    /// Read at its first use, which must come after the last change to `globals`.
    caller: OnceLock<Result<Caller>>,
}

fn host(env: Environment) -> Result<Host> {
    let working_dir = std::env::current_dir()
        .map_err(|error| Error::config(format!("the working folder is unusable: {error}")))?;
    Host::new(env, working_dir)
}

impl App {
    pub(crate) fn new(env: Environment, globals: Globals) -> Result<Self> {
        let host = host(env)?;
        let transport = Arc::new(Live::new(&host.env));
        Self::on(host, transport, globals, Audience::CommandLine)
    }

    /// Reads the list of sources afresh, as a server does for each call.
    pub(crate) fn on(
        host: Host,
        transport: Arc<Live>,
        globals: Globals,
        audience: Audience,
    ) -> Result<Self> {
        let sources = sources::all(&host, audience)?;
        Ok(Self {
            executor: Executor::new(host, sources, transport),
            globals,
            caller: OnceLock::new(),
        })
    }

    /// This command line, with the sources as they are now.
    pub(crate) fn afresh(&self) -> Result<Self> {
        Self::new(self.host().env.clone(), self.globals.clone())
    }

    pub(crate) fn host(&self) -> &Host {
        self.executor.host()
    }

    /// Whether a format has been asked for, by a command that would otherwise print a document.
    pub(crate) fn wants_data(&self) -> bool {
        self.globals.format.is_some()
            || self.globals.json
            || self.host().env.setting("OUTPUT").is_some()
    }

    /// The person or agent at this command line.
    pub(crate) fn caller(&self) -> Result<Caller> {
        self.caller.get_or_init(|| self.load_caller()).clone()
    }

    /// Has every call that is not a read need approval, whatever the flags and variables say.
    pub(crate) fn ask_before_any_change(&mut self) {
        self.change_caller(|caller| {
            (caller.policy.profile, caller.policy.approved) = (Profile::Locked, false);
        });
    }

    pub(crate) fn change_caller(&mut self, change: impl FnOnce(&mut Caller)) {
        let mut caller = self.caller();
        if let Ok(caller) = &mut caller {
            change(caller);
        }
        self.caller = caller.into();
    }

    fn load_caller(&self) -> Result<Caller> {
        let globals = &self.globals;
        if globals.lifetime.is_some() && !globals.remember_approval {
            return Err(Error::invalid_input("--for goes with --remember-approval"));
        }
        let mut caller = Caller::load(self.host(), "cli")?;
        let policy = &mut caller.policy;
        policy.profile = globals.permission_profile.unwrap_or(policy.profile);
        policy.approved |= globals.yes;
        policy.allow_local |= globals.allow_local;
        policy.remember = globals
            .remember_approval
            .then(|| globals.lifetime.map_or(Remember::Always, Remember::For));
        caller.records |= globals.record;
        caller.observer = Some(Arc::new(Progress::new(globals.verbose)));
        caller.approver = Terminal::is_present().then(|| Arc::new(Terminal) as _);
        Ok(caller)
    }

    pub(crate) fn plan(&self, mut call: Call) -> Result<Plan> {
        call.timeout = self.globals.timeout;
        block_on(self.executor.plan(call, &self.caller()?))?
    }

    pub(crate) fn call(&self, call: Call) -> Result<Envelope> {
        Ok(self.call_all(vec![call], &self.caller()?)?.remove(0))
    }

    /// Runs calls one after another.
    pub(crate) fn call_all(&self, calls: Vec<Call>, caller: &Caller) -> Result<Vec<Envelope>> {
        self.call_in_lanes(vec![calls], caller)
    }

    /// Runs several lanes at once, each in order, and gives each lane's envelopes as it ends.
    /// Ctrl-C ends the calls in progress and fails the rest.
    pub(crate) fn call_in_lanes(
        &self,
        lanes: Vec<Vec<Call>>,
        caller: &Caller,
    ) -> Result<Vec<Envelope>> {
        block_on(async {
            let mut interrupts = Interrupts::catch();
            let cancels: Vec<_> = lanes.iter().flatten().map(|call| call.cancel.clone()).collect();
            tokio::spawn(async move {
                interrupts.next().await;
                cancels.iter().for_each(|cancel| cancel.cancel());
            });
            let run = async |lane: Vec<Call>| {
                let mut envelopes = Vec::new();
                for mut call in lane {
                    call.timeout = self.globals.timeout.or(call.timeout);
                    envelopes.push(self.executor.call(call, caller).await);
                }
                envelopes
            };
            stream::iter(lanes).map(run).buffer_unordered(LANES).concat().await
        })
    }
}

/// Only calls need a runtime, so `search` and its kind never start one.
pub(crate) fn block_on<T>(work: impl Future<Output = T>) -> Result<T> {
    run_on(&mut Builder::new_current_thread(), work)
}

/// Runs a server. A call may compute for a while, so there are spare threads to hear of its cancellation.
pub(crate) fn serve<T>(work: impl Future<Output = T>) -> Result<T> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    // Handlers are written for the stack of a main thread.
    run_on(
        Builder::new_multi_thread()
            .worker_threads(cores.clamp(4, 8))
            .max_blocking_threads(32)
            .thread_stack_size(8 << 20),
        work,
    )
}

fn run_on<T>(builder: &mut Builder, work: impl Future<Output = T>) -> Result<T> {
    helve_sys::process::reaper::enable();
    let runtime = builder.enable_all().build();
    let runtime =
        runtime.map_err(|error| Error::internal(format!("cannot start a runtime: {error}")))?;
    let output = runtime.block_on(work);
    // A name lookup or a question that outlived its call must not hold up the exit.
    runtime.shutdown_background();
    Ok(output)
}
