//! Every command and flag, as the parsers have them. The reference, the man page and completions
//! are made from this, so none can fall behind.

pub(crate) mod page;

use clap::{Arg, Command};
use helve_core::{Contract, OpId};
use serde::Serialize;

use crate::commands::{agent, browser};
use crate::{builtin, cli, flags};

/// An operation as a command, with no global flag.
fn verb(contract: &Contract) -> Command {
    let own = flags::command_of(contract);
    let positionals = contract.params.iter().filter(|param| param.positional);
    let positionals = positionals
        .map(|param| Arg::new(&param.name).value_name(&param.name).help(flags::explain(param)));
    Command::new(contract.id.command().to_owned())
        .about(&contract.description)
        .override_usage(contract.usage())
        .args(positionals)
        .args(own.get_arguments().filter(|arg| flags::is_own(arg)).cloned())
}

/// helve's own commands, with the verbs of the browser and the desktop among them.
pub(crate) fn tree() -> Command {
    let contracts = |all: &mut dyn Iterator<Item = helve_exec::Operation>| {
        Vec::from_iter(all.map(|operation| operation.contract().clone()))
    };
    let pages = contracts(&mut helve_browser::operations());
    // `click` is also a verb with no model.
    let is_new = |contract: &Contract| pages.iter().all(|known| known.id != contract.id);
    let with_a_model = Vec::from_iter(browser::contracts().filter(is_new));
    let group = |name, about, verbs: &[Contract]| {
        Command::new(name).about(about).subcommands(verbs.iter().map(verb))
    };
    let mut one_word = contracts(&mut builtin::operations());
    one_word.retain(|contract| contract.id.site() == OpId::CORE);
    let others = one_word.iter().map(verb).chain([
        group(helve_browser::SITE, "Drive a page in a browser", &[pages, with_a_model].concat()),
        group(
            helve_desktop::SITE,
            "Work a desktop app",
            &contracts(&mut helve_desktop::operations()),
        ),
        agent::command(),
    ]);
    // Each is built apart, or it would be given the global flags, some of whose names it has.
    let built = |mut command: Command| {
        command = command.disable_help_subcommand(true);
        command.build();
        command
    };
    built(cli::command()).subcommands(others.map(built))
}

/// A flag or a positional argument.
#[derive(PartialEq, Serialize)]
pub(crate) struct Argument {
    /// Each spelling of a flag, the usual long one first. A positional has none.
    pub(crate) flags: Vec<String>,
    /// What stands for its value, if it takes one.
    pub(crate) value: Option<String>,
    pub(crate) about: String,
    pub(crate) required: bool,
    pub(crate) choices: Vec<String>,
    pub(crate) default: Option<String>,
    /// Whether it is kept for older scripts, and left out of help.
    pub(crate) hidden: bool,
}

/// A command.
#[derive(Serialize)]
pub(crate) struct Entry {
    /// The words that run it.
    pub(crate) command: String,
    pub(crate) aliases: Vec<String>,
    pub(crate) about: String,
    pub(crate) usage: Vec<String>,
    /// Without those that it has from the command above it.
    pub(crate) arguments: Vec<Argument>,
    pub(crate) has_subcommands: bool,
}

impl Argument {
    pub(crate) fn of(arg: &Arg) -> Self {
        let longs = arg.get_long().into_iter().chain(arg.get_all_aliases().unwrap_or_default());
        let shorts =
            arg.get_short().into_iter().chain(arg.get_all_short_aliases().unwrap_or_default());
        let takes_value = arg.get_action().takes_values() && !arg.is_require_equals_set();
        let value =
            arg.get_value_names().and_then(<[_]>::first).map_or(arg.get_id().as_str(), |name| name);
        let default = arg.get_default_values().first().filter(|_| takes_value);
        Self {
            flags: longs
                .map(|long| format!("--{long}"))
                .chain(shorts.map(|short| format!("-{short}")))
                .collect(),
            value: takes_value.then(|| value.to_owned()),
            about: arg.get_help().map(ToString::to_string).unwrap_or_default(),
            required: arg.is_required_set(),
            choices: arg
                .get_possible_values()
                .iter()
                .filter(|_| takes_value)
                .map(|it| it.get_name().to_owned())
                .collect(),
            default: default.map(|word| word.to_string_lossy().into_owned()),
            hidden: arg.is_hide_set(),
        }
    }
}

fn collect(command: &Command, words: &str, above: Option<&Command>, all: &mut Vec<Entry>) {
    let is_inherited = |arg: &Arg| {
        let is_above =
            above.is_some_and(|above| above.get_arguments().any(|it| it.get_id() == arg.get_id()));
        arg.get_id() == "help" || (arg.is_global_set() && is_above)
    };
    let usage = command.clone().render_usage().to_string();
    all.push(Entry {
        command: words.to_owned(),
        aliases: command.get_all_aliases().map(String::from).collect(),
        about: command.get_about().map(ToString::to_string).unwrap_or_default(),
        usage: usage
            .trim_start_matches("Usage:")
            .lines()
            .map(|line| line.trim().to_owned())
            .collect(),
        arguments: command
            .get_arguments()
            .filter(|arg| !is_inherited(arg))
            .map(Argument::of)
            .collect(),
        has_subcommands: command.has_subcommands(),
    });
    for inner in command.get_subcommands() {
        collect(inner, &format!("{words} {}", inner.get_name()), Some(command), all);
    }
}

/// Every command, each before those under it.
pub(crate) fn entries() -> Vec<Entry> {
    let mut all = Vec::new();
    collect(&tree(), "helve", None, &mut all);
    all
}
