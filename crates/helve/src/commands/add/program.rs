//! `helve add cli`.

use std::path::PathBuf;

use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use helve_core::{Effect, Result};
use helve_import::program::{Known, Wrapped};
use helve_import::{Definition, Fetched, Setting, Settings};

use crate::app::App;
use crate::render::Outcome;

#[derive(Debug, Args)]
#[command(after_help = "--timeout sets the deadline of its calls [default: 30s]")]
pub(crate) struct Program {
    /// What to call it
    name: String,

    /// A name on PATH, or a path [default: NAME]
    #[arg(long, value_name = "PROGRAM", value_parser = NonEmptyStringValueParser::new())]
    command: Option<String>,

    /// What it is for, in the words that someone would search for
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,

    /// A variable to set. ${OTHER} in the value is read at each call
    #[arg(long, value_name = "NAME=VALUE", value_parser = super::variable)]
    env: Vec<(String, Setting)>,

    /// The folder to run it in [default: that of the call]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,

    /// The most that any call of it can change, such as read [default: unknown_write]
    #[arg(long, hide_possible_values = true, value_parser = crate::cli::one_of::<Effect>(Effect::WORDS))]
    effect: Option<Effect>,

    /// A word for `ext list --tag` and for search
    #[arg(long = "tag", value_name = "TAG", value_delimiter = ',')]
    tags: Vec<String>,

    /// How to get it, shown when it is missing
    #[arg(long, value_name = "TEXT")]
    install: Option<String>,

    /// Arguments that come before those of each call, after `--`
    #[arg(last = true)]
    args: Vec<String>,
}

impl Program {
    pub(super) fn add(self, app: &App) -> Result<Outcome> {
        let Self { name, command, description, env, cwd, effect, tags, install, args } = self;
        super::claim(app, &name, "cli")?;
        let command = super::command(command.as_ref().unwrap_or(&name), &app.host().working_dir);
        let known = Known::find(&command).unwrap_or_else(|| Wrapped {
            description: format!("Run the program {command}"),
            command,
            ..Wrapped::default()
        });
        let program = Wrapped {
            args,
            description: description.unwrap_or(known.description),
            tags: if tags.is_empty() { known.tags } else { tags },
            install: install.or(known.install),
            env: Settings(env),
            cwd: cwd.map(|dir| super::existing_folder(app, &dir)).transpose()?,
            timeout_ms: super::timeout_ms(app),
            effect,
            ..known
        };
        super::enabled(app, &name, &Fetched::bare(&name, Definition::Cli(program)))
    }
}
