//! `helve ext`: programs. Everything after a program's name is that program's to read, and
//! what it prints and its exit status are passed on as they are.

use clap::Subcommand;
use helve_core::{Error, OpId, Result, spelling};
use helve_import::Definition;
use helve_import::program::{self, Known, SITE};
use serde_json::json;

use super::run::Invocation;
use crate::app::App;
use crate::cli::Stop;
use crate::registry::{self, Kind};
use crate::render::{Outcome, View};

const APPROVAL_HINT: &str =
    "Ask the person you work for. If they agree, repeat the call as `helve --yes ext ...`.";

#[derive(Debug, Subcommand)]
#[command(defer = true)]
#[command(
    after_help = "`helve ext NAME [ARGS]` is short for `ext run`. helve's own flags go before NAME."
)]
pub(crate) enum Ext {
    /// List the added and the well-known programs
    List {
        /// Only those that are installed
        #[arg(long)]
        installed: bool,

        /// Only those with this tag
        #[arg(long)]
        tag: Option<String>,
    },
    /// Run one of them, with no shell in between
    Run {
        /// Its name, and its own arguments
        #[arg(required = true, trailing_var_arg = true, value_name = "NAME [ARGS]")]
        words: Vec<String>,
    },
    #[command(external_subcommand)]
    Named(Vec<String>),
}

impl Ext {
    pub(super) fn dispatch(self, app: App) -> Result<(Outcome, View), Stop> {
        match self {
            Self::List { installed, tag } => {
                super::present(&app, "ext.list", |app| list(app, installed, tag.as_deref()))
            }
            Self::Run { words } | Self::Named(words) => run(app, &words),
        }
    }
}

fn list(app: &App, only_installed: bool, tag: Option<&str>) -> Result<Outcome> {
    let host = app.host();
    let mut programs: std::collections::BTreeMap<_, _> =
        Known::all().filter(|_| !host.env.switch("NO_BUNDLED")).collect();
    for source in registry::read(&host.home)?
        .into_iter()
        .filter(|source| matches!(source.kind, Kind::Cli { .. }))
    {
        if let Some(Ok(Definition::Cli(program))) =
            source.open(host).into_imported().map(|one| one.definition())
        {
            programs.insert(source.name, program);
        }
    }
    let row = |(name, program): (&String, &program::Wrapped)| {
        let found = host.first_installed(program.names());
        let is_wanted = (found.is_some() || !only_installed)
            && tag.is_none_or(|tag| program.tags.iter().any(|own| own.eq_ignore_ascii_case(tag)));
        is_wanted.then(|| {
            json!({
                "name": name,
                "binary": found.unwrap_or(&program.command),
                "description": program.description,
                "installed": if found.is_some() { "yes" } else { "no" },
                "tags": program.tags.join(","),
                "install": program.install,
            })
        })
    };
    let columns = ["name", "binary", "description", "installed", "tags"];
    Ok(Outcome::data(programs.iter().filter_map(row).collect(), &columns))
}

/// Whether `word`, where a site belongs, can only mean a program.
pub(super) fn is_meant(app: &App, word: &str) -> bool {
    is_program(app, word) && app.executor.catalog().site(word).is_empty()
}

pub(super) fn is_program(app: &App, word: &str) -> bool {
    OpId::new(SITE, word).is_some_and(|id| app.executor.has(&id))
}

/// Runs `NAME ARGS`.
pub(super) fn run(mut app: App, words: &[String]) -> Result<(Outcome, View), Stop> {
    if !is_program(&app, &words[0]) {
        let name = helve_core::text::excerpt(&words[0], 80);
        let known = app.executor.catalog().site(SITE);
        let hint = spelling::hint(&name, known.iter().map(|entry| entry.id.command()));
        let error = Error::invalid_input(format!("no program is called `{name}`{hint}"));
        return Err(error
            .suggest(format!("See `helve ext list`, or run: helve add cli {name}"))
            .into());
    }
    let invocation = Invocation::parse(&mut app, &[&[SITE.to_owned()], words].concat())?;
    let contract = invocation.operation.contract();
    let (name, is_program) = (contract.id.to_string(), program::is_program(contract));
    app.change_caller(|caller| caller.policy.approval_hint = APPROVAL_HINT.into());
    let (outcome, view) = super::present(&app, &name, |app| {
        let outcome = invocation.run(app)?;
        let data = outcome
            .envelope()
            .and_then(|envelope| envelope.result.as_ref().ok())
            .filter(|_| is_program);
        let status = data.and_then(|data| data["exit_code"].as_i64()).unwrap_or(0);
        Ok(outcome.exiting(u8::try_from(status).unwrap_or(u8::MAX)))
    })?;
    let is_raw = is_program && view.is_unshaped() && app.globals.max_bytes.is_none();
    Ok((if is_raw { relayed(outcome) } else { outcome }, view))
}

fn relayed(outcome: Outcome) -> Outcome {
    let Outcome::Envelope { envelope, columns, status } = outcome else { return outcome };
    let streams = envelope
        .result
        .as_ref()
        .ok()
        .and_then(|data| program::stdout(data).zip(data["stderr"].as_str()));
    match streams.map(|(out, err)| (out, err.to_owned())) {
        Some((out, err)) => Outcome::Relayed { envelope, out, err, status },
        None => Outcome::Envelope { envelope, columns, status },
    }
}
