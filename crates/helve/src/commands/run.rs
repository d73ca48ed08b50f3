//! `helve SITE COMMAND`: run one operation.

use std::path::Path;
use std::sync::Arc;

use helve_core::{Access, Code, Contract, Envelope, Error, Object, OpId, Result, spelling};
use helve_exec::har::Replay;
use helve_exec::web::Transport;
use helve_exec::{Call, Operation, Plan};
use helve_sys::fs;
use serde_json::json;

use crate::app::App;
use crate::cli::{self, Globals, Stop};
use crate::flags::{self, Flags};
use crate::input;
use crate::registry;
use crate::render::Outcome;

/// Uni-CLI's commands that helve does without, and what to use in their place.
const DROPPED: &[(&[&str], &str)] = &[
    (
        &["scholar", "patent", "social"],
        "Find each site's own operations with `helve search WORDS`.",
    ),
    (
        &["plugin", "hub"],
        "Register YAML adapters with `helve add dir PATH` or `helve add git URL`.",
    ),
    (
        &["research", "eval", "test-gen", "dev"],
        "Check adapters with `helve lint` and `helve test`.",
    ),
    (&["operate"], "The page verbs are under `helve browser`."),
    (&["schema"], "`helve describe SITE COMMAND` has an operation's schema."),
    (&["status"], "`helve doctor` checks this installation."),
    (&["adapter"], "See `helve sources`, `helve lint` and `helve eject`."),
    (&["synthesize"], "`helve learn SITE --url URL` explores and writes in one step."),
    (&["migrate", "import"], "Older adapter files load as they are."),
];

/// An operation, and the arguments that the command line gave it.
pub(crate) struct Invocation {
    pub(crate) operation: Operation,
    pub(crate) args: Object,
    wants_stdin: bool,
}

impl Invocation {
    /// Reads `SITE COMMAND ARGS`. Global flags among those words are taken into `app`.
    pub(crate) fn parse(app: &mut App, words: &[String]) -> Result<Self, Stop> {
        let (site, rest) = split(app, words)?;
        let Some((command, rest)) = rest.split_first() else {
            site_help(app, site)?;
            let mut error = app.executor.unknown(site, None);
            error.message = format!("`{site}` needs a command");
            return Err(error.into());
        };
        let operation =
            app.executor.resolve(site, command).map_err(|error| match error.adapter_path {
                Some(_) => {
                    Stop::Failed(Envelope::new(format!("{site}.{command}"), Err(error)).into())
                }
                None => explain_unknown(app, error, site).into(),
            })?;
        let Flags { globals, args, wants_stdin } = flags::parse(operation.contract(), rest)
            .map_err(|mut stop| {
                if let Stop::Failed(envelope) = &mut stop {
                    envelope.command = operation.contract().id.to_string();
                }
                stop
            })?;
        app.globals = std::mem::take(&mut app.globals).then(globals);
        Ok(Self { operation, args, wants_stdin })
    }

    /// The call, with its arguments from every channel, and any warning about those.
    pub(super) fn into_call(self, app: &App) -> Result<(Call, Option<String>)> {
        let Globals { har, replay, args_file, .. } = &app.globals;
        for (file, access) in
            [(har, Access::Write), (replay, Access::Read), (args_file, Access::Read)]
        {
            if let Some(file) = file {
                app.caller()?.policy.check_file(
                    self.operation.contract(),
                    &app.host().working_dir.join(file),
                    access,
                )?;
            }
        }
        let args = input::with_files(app, self.operation.contract(), self.args)?;
        let input = input::merge(self.operation.contract(), args, self.wants_stdin, &app.globals)?;
        let mut call = Call::new(self.operation, input.args);
        call.args_source = input.source;
        call.lends_stdin = helve_import::program::is_program(call.operation.contract());
        call.transport = app.globals.replay.as_deref().map(replaying).transpose()?;
        call.har.clone_from(&app.globals.har);
        Ok((call, input.warning))
    }

    pub(super) fn run(self, app: &App) -> Result<Outcome> {
        let (call, warning) = self.into_call(app)?;
        if app.globals.dry_run {
            return dry_run(app, call);
        }
        let (columns, source) = (call.operation.contract().columns.clone(), call.args_source);
        let reads_json = !call.lends_stdin;
        let again = app.globals.auth_retry.then(|| call.clone());
        let mut envelope = app.call(call)?;
        if let Some(call) = again {
            envelope = super::auth::retry(app, call, envelope)?;
        }
        Ok(Outcome::Envelope { envelope, columns, status: 0 }
            .warn(warning.or_else(|| reads_json.then(|| input::arrived_late(source))?)))
    }
}

/// The transport that answers from a HAR file.
pub(super) fn replaying(har: &Path) -> Result<Arc<dyn Transport>> {
    let text =
        fs::read_text(har, Replay::MAX_BYTES).map_err(|error| error.recode(Code::InvalidInput))?;
    Ok(Arc::new(Replay::parse(&har.display().to_string(), &text)?))
}

/// The site, and the words from the command on. Global flags between the two are taken in.
fn split<'a>(app: &mut App, words: &'a [String]) -> Result<(&'a str, Vec<String>), Stop> {
    let Some((site, rest)) =
        words.split_first().filter(|(first, _)| !cli::ONE_WORD.contains(&first.as_str()))
    else {
        return Ok((OpId::CORE, words.to_vec()));
    };
    if rest.first().is_none_or(|word| !word.starts_with('-')) {
        return Ok((site, rest.to_vec()));
    }
    let (globals, rest) = flags::after_site(rest).or_else(|stop| {
        let help = site_help(app, site)?;
        Err(if matches!(stop, Stop::Help(_)) { Stop::Help(help) } else { stop })
    })?;
    app.globals = std::mem::take(&mut app.globals).then(globals);
    Ok((site, rest))
}

/// Adds what else an unknown first word may have been meant as.
fn explain_unknown(app: &App, mut error: Error, word: &str) -> Error {
    let is_operation = |(site, command): &(&str, &str)| app.executor.resolve(site, command).is_ok();
    let sources = registry::read(&app.host().home).unwrap_or_default();
    if let Some((site, command)) = word.rsplit_once(['.', ' ']).filter(is_operation) {
        return Error::invalid_input(format!(
            "a site and its command are two words; did you mean `{site} {command}`?"
        ));
    }
    let is_site = || !app.executor.catalog().site(word).is_empty();
    let dropped = DROPPED.iter().find(|(words, _)| words.contains(&word) && !is_site());
    if let Some((_, instead)) = dropped {
        error = Error::invalid_input(format!("unknown site or command `{word}`")).suggest(*instead);
    } else if super::ext::is_program(app, word) {
        error = error.suggest(format!("To run the program itself: helve ext {word} ARGS"));
    } else if let Some(gone) = sources.iter().find(|source| !source.dir(app.host()).is_dir()) {
        let (name, dir) = (&gone.name, gone.dir(app.host()));
        error =
            error.suggest(format!("The folder of the source `{name}` is gone: {}", dir.display()));
    } else if error.alternatives.is_empty() {
        error.message += &spelling::hint(word, cli::commands().iter().map(String::as_str));
    }
    error
}

fn site_help(app: &App, site: &str) -> Result<String> {
    let entries = app.executor.catalog().site(site);
    let width = entries.iter().map(|entry| entry.id.command().len()).max();
    let width =
        width.ok_or_else(|| explain_unknown(app, app.executor.unknown(site, None), site))?;
    let line = |entry: &helve_catalog::Entry| {
        let about =
            entry.contract.as_ref().map_or("(broken; see `helve lint`)", |c| &c.description);
        format!("  {:width$}  {about}\n", entry.id.command())
    };
    Ok(format!(
        "Usage: helve {site} <COMMAND>\n\nCommands:\n{}",
        entries.iter().map(line).collect::<String>()
    ))
}

pub(super) fn dry_run(app: &App, call: Call) -> Result<Outcome> {
    let (contract, args_source) = (call.operation.contract().clone(), call.args_source);
    Ok(planned(contract, args_source, "cli", app.plan(call)?))
}

/// What a dry run shows.
pub(crate) fn planned(contract: Contract, args_source: &str, via: &str, plan: Plan) -> Outcome {
    let Contract { id, kind, auth, surface, steps, origin, .. } = contract;
    let mut shown = json!({
        "command": id.to_string(),
        "adapter_type": kind,
        "strategy": auth,
        "args": plan.args,
        "args_source": args_source,
        "request": plan.first_act.as_ref().ok(),
        "operation_policy": plan.policy,
        "trace_id": plan.trace_id,
        "surface": via,
        "target_surface": surface,
        "pipeline_steps": steps,
        "adapter_path": origin.path,
    });
    if let Err(error) = plan.first_act {
        shown["would_fail"] = json!(error);
    }
    Outcome::Bare(shown)
}
