//! An operation's command line, derived from its contract. After the operation's
//! name, its own flag wins over a global one that is spelled the same.

mod compose;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use helve_core::{Contract, Object, Param, ParamType, json};
use helve_exec::arguments::{self, LIMIT};
use helve_import::program;
use serde_json::Value;

pub(crate) use self::compose::{line, line_with, quoted};
use crate::cli::{Choice, Globals, Stop};

/// What followed an operation's name.
pub(crate) struct Flags {
    pub(crate) globals: Globals,
    pub(crate) args: Object,
    /// Whether a lone `-` asked for arguments on standard input.
    pub(crate) wants_stdin: bool,
}

/// Takes the positional words of an operation, however many it has.
const POSITIONALS: &str = "positionals";

/// Splits the words after a site into global flags, and the command with its words.
pub(crate) fn after_site(words: &[String]) -> Result<(Globals, Vec<String>), Stop> {
    let command = Globals::augment_args(Command::new("helve"))
        .no_binary_name(true)
        .allow_external_subcommands(true)
        .external_subcommand_value_parser(clap::value_parser!(String));
    let matches = command.try_get_matches_from(words)?;
    let rest = matches.subcommand().map(|(name, rest)| {
        std::iter::once(name.to_owned())
            .chain(rest.get_many::<String>("").into_iter().flatten().cloned())
    });
    Ok((Globals::from_arg_matches(&matches)?, rest.into_iter().flatten().collect()))
}

pub(crate) fn parse(contract: &Contract, words: &[String]) -> Result<Flags, Stop> {
    if program::is_program(contract) {
        let args = Object::from_iter(
            (!words.is_empty()).then(|| (program::ARGS.to_owned(), words.into())),
        );
        return Ok(Flags { globals: Globals::default(), args, wants_stdin: false });
    }
    let implicit = contract.param(LIMIT).is_none().then(arguments::implicit_limit);
    let params: Vec<&Param> = contract.params.iter().chain(&implicit).collect();
    let matches = read(command(contract, &params), &params, words)?;

    let mut args = Object::new();
    for param in &params {
        if let Some(words) = matches.get_many::<String>(&id(param)) {
            let given = value(param, &Vec::from_iter(words.map(String::as_str)));
            let rival = contract.params.iter().find(|other| {
                other.name != param.name && other.field.as_ref() == Some(&param.name)
            });
            let given = given.map_err(|error| match rival {
                Some(field) => error.suggest(format!(
                    "The body's field `{}` is --{}.",
                    param.name,
                    field.flag()
                )),
                None => error,
            });
            args.insert(param.name.clone(), given?);
        }
    }
    let mut wants_stdin = false;
    let mut open =
        params.iter().filter(|p| p.positional && !matches.contains_id(&id(p))).peekable();
    for word in matches.get_many::<String>(POSITIONALS).into_iter().flatten() {
        let is_verbatim = open.peek().is_some_and(|param| param.variadic || param.private);
        if word == "-" && !is_verbatim && !words.iter().any(|word| word == "--") {
            wants_stdin = true;
            continue;
        }
        let word = word.trim_start_matches(SHIELD);
        if let Some(param) = open.peek().filter(|param| param.variadic) {
            let list = args.entry(&param.name).or_insert(Value::Array(Vec::new()));
            list.as_array_mut().into_iter().for_each(|list| list.push(word.into()));
            continue;
        }
        let param = open.next().ok_or_else(|| {
            // It may be the rest of a password.
            let word = helve_core::text::excerpt(
                if params.iter().any(|p| p.positional && p.private) { "..." } else { word },
                80,
            );
            helve_core::Error::invalid_input(format!(
                "unexpected argument `{word}`; quote text that has spaces"
            ))
            .suggest(contract.usage_hint())
        })?;
        args.insert(param.name.clone(), arguments::from_word(param, word)?);
    }
    Ok(Flags { globals: Globals::from_arg_matches(&matches)?, args, wants_stdin })
}

/// The value of a flag. Only that of a list can have been kept more than once.
fn value(param: &Param, words: &[&str]) -> helve_core::Result<Value> {
    match (param.ty, words) {
        (ParamType::Json, [_, _, ..]) => {
            words.iter().map(|word| arguments::item_from_word(param, word)).collect()
        }
        _ => arguments::from_word(param, &words.join(",")),
    }
}

/// Whether `word` is a global flag whose value is the next word.
pub(crate) fn global_takes_value(word: &str) -> bool {
    let is_it = |arg: &&Arg| {
        word.strip_prefix("--").is_some_and(|long| arg.get_long() == Some(long))
            || arg.get_short().is_some_and(|short| word == format!("-{short}"))
    };
    Globals::augment_args(Command::new("helve"))
        .get_arguments()
        .find(is_it)
        .is_some_and(|arg| arg.get_action().takes_values())
}

/// Put before a positional that starts with a dash. No real word can hold it.
const SHIELD: char = '\0';

/// Parses `words`. A word with one dash that is no flag, such as `-5`, is a positional.
fn read(
    mut command: Command,
    params: &[&Param],
    words: &[String],
) -> Result<ArgMatches, clap::Error> {
    command.build();
    let takes_value = |flag: &str| {
        let is_it = |arg: &&Arg| match flag.strip_prefix("--") {
            Some(long) => {
                arg.get_long() == Some(long)
                    || arg.get_all_aliases().is_some_and(|a| a.contains(&long))
            }
            None => arg.get_short().is_some_and(|short| flag == format!("-{short}")),
        };
        command.get_arguments().find(is_it).map(|arg| arg.get_action().takes_values())
    };
    let mut line = Vec::with_capacity(words.len());
    let mut words = words.iter().peekable();
    while let Some(word) = words.next() {
        let switch = params.iter().find(|p| {
            p.ty == ParamType::Bool
                && word.strip_prefix("--").is_some_and(|w| w == p.name || w == p.flag())
        });
        let value = match (switch, takes_value(word)) {
            // A boolean takes the next word only if that is meant for it.
            (Some(param), _) => words.next_if(|next| {
                arguments::boolean(next).is_some() || (param.lenient && !next.starts_with('-'))
            }),
            (None, Some(true)) => {
                words.next_if(|next| !next.starts_with("--") || takes_value(next).is_none())
            }
            _ => None,
        };
        let is_format = word
            .strip_prefix("-f")
            .is_some_and(|f| f.trim_start_matches('=').parse::<crate::render::Format>().is_ok());
        let is_stray_dash = word.len() > 1
            && word.starts_with('-')
            && !word.starts_with("--")
            && takes_value(word).is_none();
        line.push(match value {
            Some(value) => format!("{word}={value}"),
            None if is_stray_dash && !is_format && params.iter().any(|p| p.positional) => {
                format!("{SHIELD}{word}")
            }
            None => word.clone(),
        });
        if word == "--" {
            line.extend(words.by_ref().cloned());
        }
    }
    command.try_get_matches_from_mut(line)
}

/// Keeps the ids of an operation's flags apart from those of the global ones.
const OWN: &str = "arg:";

fn id(param: &Param) -> String {
    format!("{OWN}{}", param.name)
}

pub(crate) fn is_own(arg: &Arg) -> bool {
    arg.get_id().as_str().starts_with(OWN)
}

/// Takes any text, which the executor then checks.
pub(crate) fn text_among(choices: impl IntoIterator<Item = impl ToString>) -> Choice<String> {
    Choice::new(choices, |word| Ok(word.to_owned()))
}

/// What reads the words after an operation's name.
pub(crate) fn command_of(contract: &Contract) -> Command {
    command(contract, &Vec::from_iter(&contract.params))
}

fn command(contract: &Contract, params: &[&Param]) -> Command {
    let is_taken =
        |long: &str| params.iter().any(|param| !param.positional && param.flag() == long);
    let help = Arg::new("help").short('h').long("help").action(ArgAction::Help).help("Print help");
    let globals = Globals::augment_args(Command::new("helve")).arg(help).mut_args(|arg| match arg
        .get_long()
    {
        Some(long) if is_taken(long) && arg.get_short().is_some() => arg.long(None),
        Some(long) if is_taken(long) => {
            let spare = format!("helve-{long}");
            arg.long(spare)
        }
        _ => arg,
    });
    // A positional answers to its name as well, unless a global flag has it.
    let is_free =
        |param: &Param| globals.get_arguments().all(|arg| arg.get_long() != Some(&param.flag()));
    let flags: Vec<_> = params.iter().map(|param| flag(param, is_free(param), contract)).collect();

    let positionals = params.iter().filter(|param| param.positional);
    let width = positionals.clone().map(|param| param.usage().len()).max().unwrap_or(0);
    let listed: String =
        positionals.map(|p| format!("  {:width$}  {}\n", p.usage(), explain(p))).collect();
    let heading = if listed.is_empty() { "" } else { "\nArguments:\n" };
    globals
        .no_binary_name(true)
        .disable_help_flag(true)
        .about(format!("{} (effect: {})", contract.description, contract.effect))
        .override_usage(contract.usage())
        .before_help(format!("{heading}{listed}").trim_end().to_owned())
        .help_template(if listed.is_empty() {
            "{about}\n\n{usage-heading} {usage}\n\n{all-args}\n"
        } else {
            "{about}\n\n{usage-heading} {usage}\n{before-help}{all-args}\n"
        })
        .next_help_heading(None)
        .args(flags)
        .arg(Arg::new(POSITIONALS).action(ArgAction::Append).hide(true))
}

fn flag(param: &Param, is_free: bool, contract: &Contract) -> Arg {
    let long = if is_free { param.flag() } else { format!("arg-{}", param.flag()) };
    let mut arg = Arg::new(id(param))
        .long(long)
        .short(param.short)
        .value_name(param.ty.as_str())
        .hide_possible_values(true)
        .value_parser(text_among(param.rules.choices.iter().map(json::word)))
        .help(explain(param))
        .hide(param.positional || contract.param(&param.name).is_none());
    // Another's name may be anything, and a flag cannot.
    let is_flag = param.name.starts_with(char::is_alphanumeric)
        && !param.name.contains(['=', ' '])
        && !Param::KEPT_FLAGS.contains(&param.name.as_str());
    if param.flag() != param.name && is_free && is_flag {
        arg = arg.alias(param.name.clone());
    }
    match param.ty {
        ParamType::Bool => arg.num_args(0..=1).require_equals(true).default_missing_value("true"),
        ParamType::StrList => arg.action(ArgAction::Append),
        ParamType::Json if is_list(param) => arg.action(ArgAction::Append),
        _ => arg,
    }
}

fn is_list(param: &Param) -> bool {
    !param.reads_file
        && param.shape.as_ref().is_some_and(|shape| json::types(shape).contains(&"array"))
}

pub(crate) fn explain(param: &Param) -> String {
    let word = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let mut text = param.description.clone();
    let of_items = param.shape.as_ref().and_then(|shape| shape["items"]["enum"].as_array());
    for (how_many, choices) in [("one", Some(&param.rules.choices)), ("any", of_items)] {
        if let Some(choices) = choices.filter(|choices| !choices.is_empty()) {
            text += &format!(
                " [{how_many} of: {}]",
                Vec::from_iter(choices.iter().map(word)).join(", ")
            );
        }
    }
    if is_list(param) {
        text += " [a list]";
    }
    if param.reads_file {
        text += " [or @FILE, or @- for stdin]";
    }
    if let Some(default) = param.default.as_ref().map(word).filter(|default| !default.is_empty()) {
        text += &format!(" [default: {default}]");
    }
    text.trim().to_owned()
}
