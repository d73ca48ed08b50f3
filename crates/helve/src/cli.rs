//! The fixed part of the command line. An operation's own flags come from its
//! contract, in `flags`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::error::{ContextKind, ErrorKind};
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use helve_core::{Envelope, Error};
use helve_exec::policy::Profile;
use helve_record::results::MIN_BUDGET;

use crate::commands::{
    acp, add, agents, approvals, architecture, auth, delivery, describe, doctor, eject, ext,
    health, init, learn, lint, list, mcp, plan, policy, repair, result, runs, search, skills,
    sources, test, usage,
};
use crate::render::Format;

const AFTER_HELP: &str = "\
Run an operation:
  helve SITE COMMAND [ARGS]   such as `helve git log --limit 5`; add --help for its flags
  helve extract URL|FILE      read a page, PDF, feed or file as Markdown
  helve browser VERB [ARGS]   drive a page in a browser; add --help for the verbs
  helve compute VERB [ARGS]   work a desktop app; add --help for the verbs

Have a model do it:
  helve agent PROMPT          run a model on a task, under guards; add --help for its flags
  helve agent -i              the same as a conversation, in the terminal
  helve browser \"PROMPT\"      a conversation in which it works a browser; --print for one answer";

/// Find and run operations on web APIs, browsers, desktop apps and local programs.
#[derive(Debug, Parser)]
#[command(name = "helve", bin_name = "helve", no_binary_name = true, after_help = AFTER_HELP, override_usage = "helve [OPTIONS] COMMAND\n       helve [OPTIONS] SITE COMMAND [ARGS]")]
struct Cli {
    /// Print the version
    #[arg(short = 'V', long)]
    version: bool,

    #[command(flatten)]
    globals: Globals,

    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Find operations by what they do
    Search(search::Search),
    /// Plan a call for an intent, without running it
    Do(plan::Plan),
    /// List operations
    List(list::List),
    /// Show the sites, one site's commands, or one operation's contract
    Describe(describe::Describe),
    /// Read on in a result that was cut, or filter it
    Result(result::Stored),
    /// Serve every operation over MCP, or add helve to a client
    #[command(subcommand)]
    Mcp(mcp::Mcp),
    /// Serve an editor over the Agent Client Protocol
    Acp(Box<acp::Acp>),
    /// Show how to reach coding agents, or write instructions for one
    #[command(subcommand)]
    Agents(agents::Agents),
    /// Write a skill, an llms.txt or a page of the catalog
    #[command(subcommand)]
    Skills(skills::Skills),
    /// Register a source of operations
    #[command(subcommand)]
    Add(add::Add),
    /// List, update or remove registered sources
    #[command(subcommand)]
    Sources(sources::Sources),
    /// List or run programs
    #[command(subcommand)]
    Ext(ext::Ext),
    /// Write a new adapter to start from
    Init(init::Init),
    /// Write adapters from recorded traffic, or from a browser session
    Learn(learn::Learn),
    /// Check adapter files without running them
    Lint(lint::Lint),
    /// Run adapters against their recorded traffic
    Test(test::Test),
    /// Run the adapters that only read against their live services
    Health(health::Health),
    /// Verify an operation, or mend an adapter whose service has changed
    Repair(repair::Repair),
    /// Copy an adapter into your own folder, to edit it
    Eject(eject::Eject),
    /// Judge recorded attempts at an objective, and make the next one
    Delivery(delivery::Delivery),
    /// Try the permission rules, or start a file of them
    #[command(subcommand)]
    Policy(policy::Policy),
    /// List or end remembered approvals
    Approvals(approvals::Approvals),
    /// Set up, check or remove a site's credentials
    #[command(subcommand)]
    Auth(auth::Auth),
    /// Inspect, replay and compare recorded calls
    Runs(runs::Runs),
    /// Report on past calls
    #[command(subcommand)]
    Usage(usage::Usage),
    /// Check this installation
    Doctor(doctor::Doctor),
    /// Report on the catalog
    #[command(subcommand)]
    Architecture(architecture::Architecture),
    #[command(external_subcommand)]
    Operation(Vec<String>),
}

/// Flags that are accepted anywhere on the line.
#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "Global options", args_override_self = true, about = None, long_about = None)]
pub(crate) struct Globals {
    /// json, jsonl, yaml, md, csv or compact [default: a table on a terminal, else md]
    #[arg(short, long, global = true)]
    pub(crate) format: Option<Format>,

    /// The same as -f json
    #[arg(long, global = true, hide = true)]
    pub(crate) json: bool,

    /// Keep only these fields
    #[arg(long, global = true, value_name = "A,B", value_delimiter = ',')]
    pub(crate) fields: Option<Vec<String>>,

    /// Keep what a JSONPath matches, such as '$[*].title'
    #[arg(long, global = true, value_name = "JSONPATH")]
    pub(crate) select: Option<String>,

    /// Print one field's bare values, one to a line
    #[arg(long, global = true, value_name = "FIELD")]
    pub(crate) pluck: Option<String>,

    /// As --pluck, with each value ended by NUL
    #[arg(long, global = true, value_name = "FIELD")]
    pub(crate) pluck0: Option<String>,

    /// Cut the output to this size, and keep the rest for `helve result`; 0 for no limit
    #[arg(long, global = true, value_name = "N", value_parser = budget)]
    pub(crate) max_bytes: Option<usize>,

    /// Exit 66 when there are no rows
    #[arg(long, global = true)]
    pub(crate) fail_empty: bool,

    /// Read arguments from a JSON object in a file, or on stdin for `-`
    #[arg(long, global = true, value_name = "PATH")]
    pub(crate) args_file: Option<PathBuf>,

    /// Check the arguments and the policy, print the plan and do nothing
    #[arg(long, global = true)]
    pub(crate) dry_run: bool,

    /// The deadline of a call: 30 (seconds), 500ms or 2m
    #[arg(long, global = true, value_name = "TIME", value_parser = duration)]
    pub(crate) timeout: Option<Duration>,

    /// What needs approval: open (nothing), confirm (high risk) or locked (all but reads)
    #[arg(long, global = true, value_name = "PROFILE")]
    pub(crate) permission_profile: Option<Profile>,

    /// Approve this call
    #[arg(long, global = true)]
    pub(crate) yes: bool,

    /// Store the approval that this call gets, for later calls of the same operation
    #[arg(long, global = true)]
    pub(crate) remember_approval: bool,

    /// How long a remembered approval lasts, such as 1h [default: until revoked]
    #[arg(long = "for", global = true, value_name = "TIME", value_parser = duration)]
    pub(crate) lifetime: Option<Duration>,

    /// Keep the call's events, rows and traffic as a run
    #[arg(long, global = true)]
    pub(crate) record: bool,

    /// Allow loopback and private addresses
    #[arg(long, global = true)]
    pub(crate) allow_local: bool,

    /// Save the call's HTTP traffic; for `learn`, the traffic to read
    #[arg(long, global = true, value_name = "FILE")]
    pub(crate) har: Option<PathBuf>,

    /// Answer from a HAR file instead of the network
    #[arg(long, global = true, value_name = "FILE")]
    pub(crate) replay: Option<PathBuf>,

    /// If a login is turned down, try once more with the cookies of your own browser
    #[arg(long, global = true)]
    pub(crate) auth_retry: bool,

    /// Log steps and requests to stderr
    #[arg(short, long, global = true)]
    pub(crate) verbose: bool,
}

impl Globals {
    /// These flags, with those given later on the line over them.
    pub(crate) fn then(self, later: Self) -> Self {
        Self {
            format: later.format.or(self.format),
            fields: later.fields.or(self.fields),
            select: later.select.or(self.select),
            pluck: later.pluck.or(self.pluck),
            pluck0: later.pluck0.or(self.pluck0),
            max_bytes: later.max_bytes.or(self.max_bytes),
            fail_empty: later.fail_empty || self.fail_empty,
            args_file: later.args_file.or(self.args_file),
            dry_run: later.dry_run || self.dry_run,
            timeout: later.timeout.or(self.timeout),
            permission_profile: later.permission_profile.or(self.permission_profile),
            yes: later.yes || self.yes,
            json: later.json || self.json,
            remember_approval: later.remember_approval || self.remember_approval,
            lifetime: later.lifetime.or(self.lifetime),
            record: later.record || self.record,
            allow_local: later.allow_local || self.allow_local,
            har: later.har.or(self.har),
            replay: later.replay.or(self.replay),
            auth_retry: later.auth_retry || self.auth_retry,
            verbose: later.verbose || self.verbose,
        }
    }

    /// The first of the given flags that is about a single call at a command line.
    pub(crate) fn of_one_call(&self) -> Option<&'static str> {
        first_given([
            ("--args-file", self.args_file.is_some()),
            ("--har", self.har.is_some()),
            ("--replay", self.replay.is_some()),
            ("--auth-retry", self.auth_retry),
        ])
    }

    /// The first of the given flags that has a say in what is allowed.
    pub(crate) fn of_policy(&self) -> Option<&'static str> {
        first_given([
            ("--yes", self.yes),
            ("--permission-profile", self.permission_profile.is_some()),
            ("--remember-approval", self.remember_approval),
            ("--for", self.lifetime.is_some()),
            ("--allow-local", self.allow_local),
        ])
    }
}

fn first_given(flags: impl IntoIterator<Item = (&'static str, bool)>) -> Option<&'static str> {
    flags.into_iter().find_map(|(flag, is_given)| is_given.then_some(flag))
}

fn budget(text: &str) -> Result<usize, String> {
    match text.parse::<u32>() {
        Ok(0) => Ok(usize::MAX),
        Ok(bytes) if bytes as usize >= MIN_BUDGET => Ok(bytes as usize),
        _ => Err(format!(
            "give a number of bytes from {MIN_BUDGET} to {}, or 0 for no limit",
            u32::MAX
        )),
    }
}

/// A number of seconds, or a number with a unit.
pub(crate) fn duration(text: &str) -> Result<Duration, String> {
    let units = [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0), ("d", 86_400.0), ("", 1.0)];
    let seconds = units
        .iter()
        .find_map(|(unit, scale)| Some(text.strip_suffix(unit)?.parse::<f64>().ok()? * scale));
    let seconds = seconds.filter(|seconds| *seconds > 0.0 && *seconds <= 366.0 * 86_400.0);
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| "give a time of up to a year, such as 30, 1.5s, 500ms or 2m".to_owned())
}

/// Why a command line leads to no command.
#[derive(Debug)]
pub(crate) enum Stop {
    Help(String),
    Failed(Box<Envelope>),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(Envelope::new("core.unknown", Err(error)).into())
    }
}

impl From<clap::Error> for Stop {
    fn from(error: clap::Error) -> Self {
        let rendered = error.render().to_string();
        if error.kind() == ErrorKind::DisplayHelp {
            return Self::Help(rendered);
        }
        let context = |kind| error.get(kind).map(ToString::to_string);
        let mut message = match error.kind() {
            ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
                "a subcommand is required".to_owned()
            }
            _ => {
                let complaint = rendered.split("\n\n").next().unwrap_or_default();
                helve_core::text::excerpt(complaint.trim_start_matches("error: "), 400)
            }
        };
        if let Some(near) =
            context(ContextKind::SuggestedArg).or_else(|| context(ContextKind::SuggestedSubcommand))
        {
            message += &format!("; did you mean `{near}`?");
        }
        let usage = rendered.lines().find(|line| line.starts_with("Usage:"));
        Error::invalid_input(message)
            .suggest(usage.unwrap_or("Add --help to see the flags."))
            .into()
    }
}

/// Operations that are typed without a site.
pub(crate) const ONE_WORD: &[&str] = &["extract"];

/// Commands whose names a site may have too. `SITE COMMAND` then means the operation, if there is one.
pub(crate) const YIELDING: [&str; 4] = ["delivery", "eject", "learn", "repair"];

/// The words after `ext` that name no program.
pub(crate) const EXT_VERBS: [&str; 3] = ["list", "run", "help"];

/// The first words that are helve's own.
pub(crate) fn commands() -> Vec<String> {
    let cli = Cli::command();
    cli.get_subcommands()
        .map(clap::Command::get_name)
        .chain(["help"])
        .chain(ONE_WORD.iter().copied())
        .map(String::from)
        .collect()
}

pub(crate) fn is_command(word: &str) -> bool {
    commands().iter().any(|command| command == word)
}

/// A command line that names a command.
pub(crate) struct Line {
    /// What its envelope is called: `group.verb`, or `core.verb`.
    pub(crate) name: String,
    pub(crate) globals: Globals,
    pub(crate) command: Command,
}

/// A line that starts with a site is all the operation's to read. Seeing that here spares
/// clap the work of copying the global flags into every command.
fn as_operation(cli: &clap::Command, words: &[OsString]) -> Option<Line> {
    let words: Vec<_> =
        words.iter().map(|word| word.to_str().map(String::from)).collect::<Option<_>>()?;
    let is_site = |word: &&String| {
        word.starts_with(char::is_alphanumeric)
            && *word != "help"
            && cli.find_subcommand(word).is_none()
    };
    let name = format!("core.{}", words.first().filter(is_site)?);
    Some(Line { name, globals: Globals::default(), command: Command::Operation(words) })
}

/// The line whose operation is named from `at` on, if only global flags come before that.
pub(crate) fn parse_as_operation(words: &[OsString], at: usize) -> Option<Line> {
    let flags = Globals::augment_args(clap::Command::new("helve").no_binary_name(true));
    let globals =
        Globals::from_arg_matches(&flags.try_get_matches_from(&words[..at]).ok()?).ok()?;
    Some(Line { globals, ..as_operation(&clap::Command::new("helve"), &words[at..])? })
}

pub(crate) fn parse(words: &[OsString]) -> Result<Line, Stop> {
    let cli = Cli::command();
    if let Some(line) = as_operation(&cli, words) {
        return Ok(line);
    }
    let matches = cli.try_get_matches_from(words)?;
    let name = matches.subcommand().map(|(first, rest)| match rest.subcommand_name() {
        Some(verb) => format!("{first}.{verb}"),
        None => format!("core.{first}"),
    });
    let Cli { version, globals, command } = Cli::from_arg_matches(&matches)?;
    match name.zip(command) {
        _ if version => Err(Stop::Help(format!("{}\n", env!("CARGO_PKG_VERSION")))),
        Some((name, command)) => Ok(Line { name, globals, command }),
        None => Err(Stop::Help(Cli::command().render_help().to_string())),
    }
}
