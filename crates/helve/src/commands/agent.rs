//! `helve agent`: run a model on a task, under guards.

pub(crate) mod flags;
mod interactive;
mod report;

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use clap::Parser;
use helve_agent::{Record, Request, Run, Summary};
use helve_core::{Envelope, Error, Result};
use helve_exec::Caller;
use helve_exec::policy::Profile;
use helve_sys::signal::Interrupts;

use self::flags::{Setup, go_duration};
use self::report::{Level, Mode, Reporter};
use crate::app::{self, App};
use crate::cli::{Stop, one_of};
use crate::input;
use crate::render::{Format, Outcome, View};
use crate::serving::{BrowserFlags, Station};

pub(crate) const NAME: &str = "agent";

const MAX_PROMPT_BYTES: u64 = 16 << 20;
/// The built-in runner's own tools that uagent's lacks.
const FILE_TOOLS: [&str; 3] = ["Read", "Edit", "Write"];

/// Run a model on a task, with a shell, files and helve's catalog as its tools.
#[derive(Debug, Parser)]
#[command(
    args_override_self = true,
    override_usage = "helve agent [OPTIONS] PROMPT...\n       helve agent -i [OPTIONS] [PROMPT...]\n       helve agent stats [--json] RUN",
    after_help = "The exit status is 0, or 1 for a failure, 2 for bad usage or a blocked run, 3 for the disk limit, 124 for the time limit and 130 for an interrupt."
)]
struct Agent {
    /// The task [default: standard input]
    prompt: Vec<String>,

    /// Hold a conversation in the terminal
    #[arg(short, long, conflicts_with_all = ["json", "stream", "quiet"])]
    interactive: bool,
    /// The folder that tools work in
    #[arg(short = 'C', long, value_name = "DIR", default_value = ".")]
    workspace: PathBuf,

    /// Create or resume this session [default: a new one]
    #[arg(long, value_name = "NAME")]
    session: Option<String>,

    /// Stop after this long, such as 1h30m; 0 for no limit [default: 30m; with -i, none]
    #[arg(short, long, value_name = "TIME", value_parser = go_duration)]
    timeout: Option<Duration>,

    /// Print the version
    #[arg(short, long)]
    version: bool,

    #[command(flatten)]
    setup: Setup,

    /// Show no progress
    #[arg(short, long, help_heading = "Output")]
    quiet: bool,

    /// Print the summary, with the answer, as JSON
    #[arg(long, help_heading = "Output")]
    json: bool,

    /// Print every event as a line of JSON
    #[arg(long, conflicts_with = "json", help_heading = "Output")]
    stream: bool,

    /// Add the model's reasoning to the progress
    #[arg(long, help_heading = "Output")]
    verbose: bool,

    /// debug, info, warn or error
    #[arg(long, value_name = "LEVEL", default_value = "warn", help_heading = "Output")]
    log_level: Level,

    /// What needs approval: open (nothing), confirm (high risk) or locked (all but reads)
    #[arg(long, value_name = "PROFILE", hide_possible_values = true, value_parser = one_of::<Profile>(Profile::WORDS), help_heading = "Policy")]
    permission_profile: Option<Profile>,

    /// Approve every call
    #[arg(long, help_heading = "Policy")]
    yes: bool,

    /// Let operations reach loopback and private addresses
    #[arg(long, help_heading = "Policy")]
    allow_local: bool,

    /// Keep each call of a tool as a run of `helve runs`
    #[arg(long, help_heading = "Policy")]
    record: bool,
}

pub(crate) fn command() -> clap::Command {
    <Agent as clap::CommandFactory>::command().name(NAME)
}

pub(crate) fn dispatch(mut app: App, words: &[String]) -> Result<(Outcome, View), Stop> {
    let mut agent = Agent::try_parse_from(words)?;
    if agent.version {
        return Err(Stop::Help(format!("{}\n", env!("CARGO_PKG_VERSION"))));
    }
    let globals = &mut app.globals;
    agent.json |= !agent.stream && (globals.json || globals.format == Some(Format::Json));
    (agent.timeout, agent.verbose) = (
        globals.timeout.take().or(agent.timeout),
        agent.verbose || std::mem::take(&mut globals.verbose),
    );
    globals.permission_profile = agent.permission_profile.or(globals.permission_profile);
    (globals.yes, globals.allow_local) =
        (globals.yes || agent.yes, globals.allow_local || agent.allow_local);
    (globals.record, globals.json) = (globals.record || agent.record, agent.json || agent.stream);
    let view = View::new(&app.globals, app.host())?;
    let is_literal = words.iter().any(|word| word == "--");
    let ended = match agent.prompt.as_slice() {
        [first, rest @ ..] if first == "stats" && rest.len() < 2 && !is_literal => {
            agent.stats(&app, rest.first())
        }
        _ if agent.interactive => interactive::run(&agent, &app),
        _ => agent.run(&app),
    };
    let outcome = ended.map(Outcome::Status).unwrap_or_else(|mut error| {
        error.exit_code = if error.exit_code == 2 { 2 } else { 1 };
        Outcome::of(Envelope::new("core.agent", Err(error)))
    });
    Ok((outcome, view))
}

/// The first request to stop is passed on, and a second kills the run.
async fn attend(run: &Run, mut interrupts: Interrupts) -> Result<Summary> {
    let stop = async {
        interrupts.next().await;
        run.interrupt();
        loop {
            interrupts.next().await;
            run.kill();
        }
    };
    tokio::select! {
        summary = run.wait() => summary,
        never = stop => never,
    }
}

impl Agent {
    fn mode(&self) -> Mode {
        match () {
            () if self.stream => Mode::Stream,
            () if self.json => Mode::Json,
            () => Mode::Plain,
        }
    }

    /// Standard input is read only if there is no other prompt, since it may never end.
    fn prompt(&self) -> Result<String> {
        match self.prompt.as_slice() {
            [] if std::io::stdin().is_terminal() => {
                return Err(Error::invalid_input("there is no prompt")
                    .suggest("Usage: helve agent [OPTIONS] PROMPT..."));
            }
            [] => {}
            [only] if only == "-" => {}
            words => return Ok(words.join(" ")),
        }
        let bytes = input::read_stdin("the prompt", MAX_PROMPT_BYTES, None)?;
        Ok(helve_core::text::decode(&bytes).trim().to_owned())
    }

    /// The request, and where and for whom its tools run.
    fn prepare(&self, app: &App, prompt: String) -> Result<(Request, Station, Caller)> {
        let mut request = self.setup.request(app.host(), prompt, &self.workspace)?;
        let usual = request.timeout.filter(|_| !self.interactive);
        (request.session_id, request.timeout) =
            (self.session.clone(), self.timeout.or(usual).filter(|it| !it.is_zero()));
        let (station, caller) =
            (Station::new(app, BrowserFlags::default(), false)?, flags::caller(app)?);
        // uagent's model has no other way to files or programs, so its users withhold Bash to
        // keep it from both.
        if app.host().env.setting("AGENT_DIALECT") == Some("uagent")
            && self.setup.runner(app.host()).is_none()
            && request.disallowed_tools.iter().any(|tool| tool == "Bash")
        {
            let caller = caller.clone();
            let catalog = station.runner(None, Arc::new(move |_| caller.clone()))?.toolset;
            let catalog = catalog.iter().flat_map(|toolset| toolset.tools()).map(|tool| tool.name);
            request
                .disallowed_tools
                .extend(FILE_TOOLS.map(str::to_owned).into_iter().chain(catalog));
        }
        Ok((request, station, caller))
    }

    fn run(&self, app: &App) -> Result<u8> {
        let (request, station, caller) = self.prepare(app, self.prompt()?)?;
        let harness = self
            .setup
            .harness(app.host(), station.runner(None, Arc::new(move |_| caller.clone()))?)?;
        let is_external = self.setup.runner(app.host()).is_some();
        let mut reporter = Reporter::new(self.mode(), self.log_level, is_external);
        (reporter.shows_progress, reporter.shows_reasoning) =
            (!self.quiet && !self.stream, self.verbose);
        flags::conceal_keys();
        app::serve(async {
            // Printing has a thread of its own, so that a reader who stops cannot hold up the limits.
            let (interrupts, (events, heard)) = (Interrupts::catch(), mpsc::channel());
            let run =
                Arc::new(harness.start(request, move |event| drop(events.send(event.clone())))?);
            let watched = Arc::clone(&run);
            let printer = tokio::task::spawn_blocking(move || {
                heard
                    .iter()
                    .filter(|event| !reporter.show(event))
                    .for_each(|_| watched.interrupt());
                reporter
            });
            let summary = attend(&run, interrupts).await;
            let reporter = printer.await.map_err(|error| Error::internal(error.to_string()))?;
            summary.map(|summary| reporter.conclude(&summary, run.record()))
        })?
    }

    fn stats(&self, app: &App, named: Option<&String>) -> Result<u8> {
        let named = named.map(Path::new).ok_or_else(|| {
            Error::invalid_input("no run is named").suggest("Usage: helve agent stats [--json] RUN, which is a run's id or folder, or a file of events")
        })?;
        let own = self.setup.state_dir(app.host()).join("runs").join(named);
        let summary =
            Record::at(if named.exists() || !own.is_dir() { named } else { &own }).recompute()?;
        Ok(report::statistics(&summary, self.json))
    }
}
