//! The fixed part of the command line. An operation's own flags come from its
//! contract, in `flags`.

mod choice;
mod globals;

use std::ffi::OsString;

use clap::error::{ContextKind, ErrorKind};
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use helve_core::{Envelope, Error};

pub(crate) use self::choice::{Choice, one_of};
pub(crate) use self::globals::{Globals, duration};
use crate::commands::{
    acp, add, agents, alias, approvals, architecture, auth, completion, delivery, describe, doctor,
    eject, ext, health, init, learn, lint, list, mcp, plan, policy, repair, result, runs, search,
    skills, sources, test, usage,
};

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
    /// Write a skill, an llms.txt, the command reference or a page of the catalog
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
    /// Stand in for unicli, cua and uagent
    #[command(subcommand)]
    Alias(alias::Alias),
    /// Print a shell's script for completions
    #[command(alias = "completions")]
    Completion(completion::Completion),
    /// Print the man page
    Man,
    /// Report on the catalog
    #[command(subcommand)]
    Architecture(architecture::Architecture),
    #[command(external_subcommand)]
    Operation(Vec<String>),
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

/// Commands whose names are free for a site or a program, which then has the name to itself.
pub(crate) const UNRESERVED: [&str; 4] = ["alias", "completion", "completions", "man"];

/// The words after `ext` that name no program.
pub(crate) const EXT_VERBS: [&str; 3] = ["list", "run", "help"];

/// The first words that are helve's own.
pub(crate) fn commands() -> Vec<String> {
    let cli = Cli::command();
    cli.get_subcommands()
        .map(clap::Command::get_name)
        .chain(["help"])
        .chain(ONE_WORD.iter().copied())
        .filter(|word| !UNRESERVED.contains(word))
        .map(String::from)
        .collect()
}

/// Those of them that keep a site of the same name from being run.
pub(crate) fn hiding() -> Vec<String> {
    let mut all = commands();
    all.retain(|word| !YIELDING.contains(&word.as_str()) && word != helve_import::program::SITE);
    all
}

pub(crate) fn command() -> clap::Command {
    Cli::command()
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

/// For a line that starts with a command, a parser of that one alone, which saves the same work.
fn narrowed(cli: clap::Command, words: &[OsString]) -> clap::Command {
    let Some(named) = words.first().and_then(|first| cli.find_subcommand(first)) else {
        return cli;
    };
    let root = clap::Command::new("helve").bin_name("helve").no_binary_name(true);
    root.args(cli.get_arguments()).groups(cli.get_groups()).subcommand(named.clone())
}

pub(crate) fn parse(words: &[OsString]) -> Result<Line, Stop> {
    let cli = Cli::command();
    if let Some(line) = as_operation(&cli, words) {
        return Ok(line);
    }
    let matches = narrowed(cli, words).try_get_matches_from(words)?;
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
