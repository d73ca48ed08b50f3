//! Answering ACP prompts. One that names a command runs it, as a command line would. Any other
//! goes to the agent if there is a model, and else gets a plan.

mod model;
mod prompt;

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use helve_core::{Envelope, Error, OpId, Result};
use helve_serve::acp::{Assistant, Command, Response, Stage};
use helve_serve::{About, Image, Party};
use serde_json::Value;

pub(crate) use self::model::Model;
use super::{Station, blocking};
use crate::app::App;
use crate::cli::{self, Line, Stop};
use crate::commands::plan::Plan;
use crate::commands::run::{self, Invocation};
use crate::commands::{self, browser};
use crate::render::{Outcome, View};

const COMMANDS: &[Command] = &[
    Command { name: "run", description: "Run an operation", hint: "SITE COMMAND [ARGS]" },
    Command { name: "search", description: "Find operations by what they do", hint: "WORDS" },
    Command {
        name: "describe",
        description: "Show a site or an operation",
        hint: "SITE [COMMAND]",
    },
    Command { name: "list", description: "List operations", hint: "[--site PART]" },
    Command {
        name: "extract",
        description: "Read a page or a file as Markdown",
        hint: "URL or FILE",
    },
    Command {
        name: "result",
        description: "Read on in a result that was cut",
        hint: "HANDLE --cursor CURSOR",
    },
];

pub(crate) struct Prompts {
    pub(crate) station: Station,
    pub(crate) model: Option<Model>,
}

/// What a turn has to show, and how.
struct Shown {
    outcome: Outcome,
    view: View,
    images: Vec<Image>,
}

impl From<(Outcome, View)> for Shown {
    fn from((outcome, view): (Outcome, View)) -> Self {
        Self { outcome, view, images: Vec::new() }
    }
}

impl Shown {
    fn into_response(self, is_plan: bool) -> Response {
        let Self { outcome, view, images } = self;
        let (mut text, outcome) = view.into_text(outcome);
        let envelope = match outcome {
            Outcome::Bare(value) => Envelope::new("core.describe", Ok(value)),
            other => other
                .envelope()
                .cloned()
                .unwrap_or_else(|| Envelope::new("core.help", Ok(Value::Null))),
        };
        let candidates =
            envelope.result.iter().flat_map(|data| data["candidates"].as_array()).flatten();
        let plan: Vec<_> = candidates
            .filter_map(|candidate| Some(candidate["invocation"].as_str()?.to_owned()))
            .collect();
        if is_plan && !plan.is_empty() {
            text += "\nNothing has run. Send one of these commands to run it.\n";
        }
        Response { text, images, envelope, plan: is_plan.then_some(plan) }
    }
}

impl Prompts {
    /// Takes the prompt's own flags, which `app` holds, in after the server's. It has no say in the policy.
    fn adopt_flags(&self, app: &mut App) -> Result<()> {
        if let Some(flag) = app.globals.of_policy().or(app.globals.of_one_call()) {
            return Err(Error::invalid_input(format!("{flag} cannot be given in a prompt"))
                .suggest("The policy is set when `helve acp` starts, and approval is asked for when it is needed."));
        }
        app.globals = self.station.globals.clone().then(std::mem::take(&mut app.globals));
        Ok(())
    }

    fn invocation(&self, app: &mut App, words: Vec<String>) -> Result<Invocation, Stop> {
        let (words, flags) = (browser::arranged(words), app.globals.clone());
        let contract =
            words.get(1).and_then(|command| app.executor.resolve(&words[0], command).ok());
        let Some(contract) = contract.as_ref().map(helve_exec::Operation::contract) else {
            return Invocation::parse(app, &words);
        };
        let words = prompt::with_pairs_as_flags(contract, words);
        Invocation::parse(app, &words).or_else(|stop| {
            app.globals = flags;
            let words = prompt::with_rest_as_query(contract, &words);
            words.and_then(|words| Invocation::parse(app, &words).ok()).ok_or(stop)
        })
    }

    async fn operate(
        &self,
        app: &App,
        invocation: Invocation,
        party: &Party,
        stage: &Arc<dyn Stage>,
    ) -> Result<Shown> {
        let (view, contract) =
            (View::new(&app.globals, app.host())?, invocation.operation.contract().clone());
        if app.globals.dry_run {
            let (call, mut caller) =
                self.station.prepare(app, invocation.operation, invocation.args, party)?;
            // There is no tool call for its steps to belong to.
            caller.observer = None;
            let plan = app.executor.plan(call, &caller).await?;
            return Ok((run::planned(contract, party.surface, party.surface, plan), view).into());
        }
        stage.announce(&contract);
        let (envelope, images) =
            self.station.run(app, invocation.operation, invocation.args, party).await;
        let outcome =
            view.project(Outcome::Envelope { envelope, columns: contract.columns, status: 0 });
        Ok(Shown { outcome, view, images })
    }

    /// Does what the prompt names. `None` if it names nothing.
    async fn obey(
        &self,
        text: &str,
        app: &mut App,
        party: &Party,
        stage: &Arc<dyn Stage>,
    ) -> Result<Option<Shown>, Stop> {
        let is_command = |words: &[String]| match words {
            [first, ..] if cli::is_command(first) => true,
            [site, command, ..] => {
                OpId::new(site, command).is_some_and(|id| app.executor.has(&id))
                    || site == helve_browser::SITE
            }
            _ => false,
        };
        let Some(prompt::Named { words, is_certain, is_mention }) = prompt::named(text, is_command)
        else {
            return Ok(None);
        };
        // A model can tell what the other words say about it.
        let is_path = text.trim_start().starts_with('/') && !is_command(&words);
        if (is_mention || is_path) && self.model.is_some() {
            return Ok(None);
        }
        let line = match commands::parse(
            &Vec::from_iter(words.iter().map(OsString::from)),
            &app.host().env,
        ) {
            Err(_) if !is_certain => return Ok(None),
            line => line?,
        };
        let Line { name, globals, command } = line;
        app.globals = globals;
        if let cli::Command::Operation(words) = command {
            let invocation = match self.invocation(app, words) {
                Err(_) if !is_certain => return Ok(None),
                invocation => invocation?,
            };
            self.adopt_flags(app)?;
            // "Do not run it" and "run it" look alike from here, so the person settles any change.
            if is_mention && party.approver.is_some() {
                app.ask_before_any_change();
            }
            return Ok(Some(self.operate(app, invocation, party, stage).await?));
        }
        if !is_certain {
            return Ok(None);
        }
        self.adopt_flags(app)?;
        let shown = blocking(|| match command {
            cli::Command::Search(command) => commands::present(app, &name, |app| command.run(app)),
            cli::Command::Do(command) => commands::present(app, &name, |app| command.run(app)),
            cli::Command::List(command) => commands::present(app, &name, |app| command.run(app)),
            cli::Command::Describe(command) => {
                commands::present(app, &name, |app| command.run(app))
            }
            cli::Command::Result(command) => command.present(app),
            _ => Err(Error::invalid_input(format!(
                "`{}` is for a terminal, not for a prompt",
                words[0]
            ))
            .into()),
        });
        Ok(Some(shown?.into()))
    }

    async fn take_turn(
        &self,
        text: &str,
        working_dir: &Path,
        party: &Party,
        stage: &Arc<dyn Stage>,
    ) -> Result<Response, Stop> {
        let mut app = self.station.app_in(working_dir)?;
        if let Some(shown) = self.obey(text, &mut app, party, stage).await? {
            return Ok(shown.into_response(false));
        }
        if let Some(model) = &self.model {
            return Ok(model.answer(&self.station, text, working_dir, party, stage).await?);
        }
        app.globals = self.station.globals.clone();
        let planned =
            blocking(|| commands::present(&app, "core.do", |app| Plan::of(text).run(app)))?;
        Ok(Shown::from(planned).into_response(true))
    }
}

#[async_trait]
impl Assistant for Prompts {
    fn about(&self) -> About {
        let name = crate::alias::name(&self.station.host.env);
        About { name, version: env!("CARGO_PKG_VERSION"), instructions: String::new() }
    }

    fn commands(&self) -> &'static [Command] {
        COMMANDS
    }

    async fn answer(
        &self,
        text: &str,
        working_dir: &Path,
        party: Party,
        stage: &Arc<dyn Stage>,
    ) -> Response {
        let turn = self.take_turn(text, working_dir, &party, stage).await;
        turn.unwrap_or_else(|stop| {
            Shown::from((stop.into(), View::guess(&[""], &self.station.host.env)))
                .into_response(false)
        })
    }

    fn release(&self, session: &str) {
        self.station.browsers.release(session);
        self.model.iter().for_each(|model| model.release(session));
    }
}
