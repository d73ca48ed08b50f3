//! One file for each command.

pub(crate) mod acp;
pub(crate) mod add;
pub(crate) mod agent;
pub(crate) mod agents;
pub(crate) mod alias;
pub(crate) mod approvals;
pub(crate) mod architecture;
pub(crate) mod auth;
pub(crate) mod browser;
pub(crate) mod completion;
pub(crate) mod delivery;
pub(crate) mod describe;
pub(crate) mod doctor;
pub(crate) mod eject;
pub(crate) mod ext;
pub(crate) mod health;
pub(crate) mod init;
pub(crate) mod learn;
pub(crate) mod lint;
pub(crate) mod list;
pub(crate) mod mcp;
pub(crate) mod plan;
pub(crate) mod policy;
pub(crate) mod repair;
pub(crate) mod result;
pub(crate) mod run;
pub(crate) mod runs;
pub(crate) mod search;
pub(crate) mod skills;
pub(crate) mod sources;
pub(crate) mod test;
pub(crate) mod usage;

use std::ffi::OsString;
use std::time::Instant;

use helve_core::{Envelope, OpId, Result};
use helve_sys::Environment;

use self::policy::Policy;
use self::run::Invocation;
use crate::app::App;
use crate::cli::{self, Command, Globals, Line, Stop};
use crate::manual;
use crate::render::{Outcome, View};

fn names_an_operation(app: &App, words: &[String]) -> bool {
    matches!(words, [site, command, ..] if OpId::new(site, command).is_some_and(|id| app.executor.has(&id)))
}

/// `help SITE [COMMAND]` as the line that gives that help. A program's name is not taken for a
/// site, since the program would be run.
fn as_help(words: &[OsString], env: &Environment) -> Option<Vec<OsString>> {
    let (_, topic) = words.split_first().filter(|(first, _)| *first == "help")?;
    let names =
        topic.iter().map(|word| word.to_str().map(String::from)).collect::<Option<Vec<_>>>()?;
    let app = App::new(env.clone(), Globals::default()).ok()?;
    let has_help = match &names[..] {
        [first, ..] if cli::command().find_subcommand(first).is_some() => false,
        [first] if first == agent::NAME || cli::ONE_WORD.contains(&first.as_str()) => true,
        [site] => !app.executor.catalog().site(site).is_empty(),
        [_, _] => names_an_operation(&app, &names),
        _ => false,
    };
    has_help.then(|| [topic, &["--help".into()]].concat())
}

/// Reads a command line. An operation of the user's keeps its name, where a command has come to have it too.
pub(crate) fn parse(words: &[OsString], env: &Environment) -> Result<Line, Stop> {
    if let Some(words) = as_help(words, env) {
        return cli::parse(&words);
    }
    let is_users = |app: App, words: &[String]| match cli::UNRESERVED.contains(&words[0].as_str()) {
        true => {
            ext::is_program(&app, &words[0]) || !app.executor.catalog().site(&words[0]).is_empty()
        }
        false => names_an_operation(&app, words),
    };
    let is_own = |line: &Line| match &line.command {
        Command::Operation(words) => {
            App::new(env.clone(), Globals::default()).is_ok_and(|app| is_users(app, words))
        }
        _ => false,
    };
    let may_be_users =
        |word: &OsString| cli::YIELDING.iter().chain(&cli::UNRESERVED).any(|name| word == name);
    let at = words.iter().position(may_be_users);
    let own = at.and_then(|at| cli::parse_as_operation(words, at)).filter(is_own);
    own.map_or_else(|| cli::parse(words), Ok)
}

/// Runs a command, and says how its outcome is to be shown.
pub(crate) fn dispatch(line: Line, env: Environment) -> Result<(Outcome, View), Stop> {
    let Line { name, globals, command } = line;
    let mut app = App::new(env, globals)?;
    match command {
        Command::Operation(words) if words[0] == helve_browser::SITE => {
            browser::dispatch(app, &words)
        }
        Command::Operation(words)
            if words[0] == agent::NAME && !names_an_operation(&app, &words) =>
        {
            agent::dispatch(app, &words)
        }
        Command::Operation(words) if learn::is_old_name(&app, &words[0]) => {
            learn::dispatch_old(app, &words)
        }
        Command::Operation(words) => {
            let before = app.globals.clone();
            let invocation = match Invocation::parse(&mut app, &words) {
                Err(_) if ext::is_meant(&app, &words[0]) => {
                    app.globals = before;
                    return ext::run(app, &words);
                }
                parsed => parsed?,
            };
            let name = invocation.operation.contract().id.to_string();
            let (outcome, view) = present(&app, &name, |app| invocation.run(app))?;
            Ok((if name == "compute.act" { as_report(outcome) } else { outcome }, view))
        }
        Command::Policy(Policy::Check { words }) => {
            let invocation = Invocation::parse(&mut app, &browser::arranged(words))?;
            present(&app, &name, |app| policy::check(app, invocation))
        }
        Command::Policy(Policy::Init) => present(&app, &name, policy::init),
        Command::Doctor(command) => {
            app.globals.json &= !command.owns_json(&app);
            present(&app, &name, |app| command.run(app))
        }
        Command::Search(command) => present(&app, &name, |app| command.run(app)),
        Command::Do(command) => present(&app, &name, |app| command.run(app)),
        Command::List(command) => present(&app, &name, |app| command.run(app)),
        Command::Describe(command) => present(&app, &name, |app| command.run(app)),
        Command::Result(command) => command.present(&app),
        Command::Mcp(command) => present(&app, &name, |app| command.run(app)),
        Command::Acp(command) => {
            app.globals.verbose |= command.debug;
            present(&app, &name, |app| command.run(app))
        }
        Command::Agents(command) => present(&app, &name, |app| command.run(app)),
        Command::Skills(command) => present(&app, &name, |app| command.run(app)),
        Command::Add(command) => present(&app, &name, |app| command.run(app)),
        Command::Sources(command) => present(&app, &name, |app| command.run(app)),
        Command::Ext(command) => command.dispatch(app),
        Command::Health(command) => present(&app, &name, |app| command.run(app)),
        Command::Init(command) => present(&app, &name, |app| command.run(app)),
        Command::Lint(command) => present(&app, &name, |app| command.run(app)),
        Command::Test(command) => present(&app, &name, |app| command.run(app)),
        Command::Learn(command) => present(&app, &name, |app| command.run(app)),
        Command::Eject(command) => present(&app, &name, |app| command.run(app)),
        Command::Repair(command) => command.dispatch(app),
        Command::Delivery(command) => present(&app, &name, |app| command.run(app)),
        Command::Auth(command) => present(&app, &name, |app| command.run(app)),
        Command::Approvals(command) => present(&app, &name, |app| command.run(app)),
        Command::Runs(command) => present(&app, &name, |app| command.run(app)),
        Command::Usage(command) => present(&app, &name, |app| command.run(app)),
        Command::Alias(command) => present(&app, &name, |app| command.run(app)),
        Command::Completion(command) => present(&app, &name, |app| command.run(app)),
        Command::Man => {
            present(&app, &name, |_| Ok(Outcome::Text(manual::page::man(&manual::entries()))))
        }
        Command::Architecture(command) => present(&app, &name, |app| command.run(app)),
    }
}

/// A plan's report is shown as the browser's is, whatever its outcome.
fn as_report(outcome: Outcome) -> Outcome {
    let Outcome::Envelope { envelope, .. } = &outcome else { return outcome };
    let report = envelope.result.as_ref().map_or_else(|error| error.details.as_ref(), Some);
    let text = report.and_then(|report| report["text"].as_str());
    match (text.map(|text| text.lines().map(str::to_owned).collect()), outcome) {
        (Some(lines), Outcome::Envelope { envelope, .. }) => Outcome::Report { envelope, lines },
        (_, outcome) => outcome,
    }
}

/// Checks the output flags, runs a command, and names and times its envelope.
pub(crate) fn present(
    app: &App,
    name: &str,
    command: impl FnOnce(&App) -> Result<Outcome>,
) -> Result<(Outcome, View), Stop> {
    let view = View::new(&app.globals, app.host())?;
    let began = Instant::now();
    let mut outcome =
        command(app).unwrap_or_else(|error| Outcome::of(Envelope::new(name, Err(error))));
    if let Outcome::Envelope { envelope, .. }
    | Outcome::Brief { envelope, .. }
    | Outcome::Report { envelope, .. } = &mut outcome
    {
        name.clone_into(&mut envelope.command);
        envelope.meta.duration_ms = u64::try_from(began.elapsed().as_millis()).unwrap_or(u64::MAX);
    }
    Ok((view.project(outcome), view))
}
