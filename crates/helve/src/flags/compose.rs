//! Writing an operation's command line, for a shell to read.

use clap::{Args, Command};
use helve_core::{Contract, Object, Param, ParamType, json};
use helve_import::program;
use serde_json::Value;

use crate::cli::Globals;
use crate::render::cell;

/// The command line that [`parse`](super::parse) reads as `args`, quoted for a POSIX shell. A required
/// argument that `args` lacks is shown as in the usage line.
pub(crate) fn line(contract: &Contract, args: &Object) -> String {
    let word = |param: &Param, value: &Value| match param.ty {
        ParamType::Json => cell(value).into_owned(),
        _ => Vec::from_iter(json::rows(value).iter().map(cell)).join(","),
    };
    let (mut line, mut flags) = (format!("helve {}", contract.id.words()), String::new());
    if program::is_program(contract) {
        let words = args.get(program::ARGS).map(json::rows).unwrap_or_default();
        return words.iter().fold(line, |line, word| format!("{line} {}", quoted(&cell(word))));
    }
    let mut has_gap = false;
    for param in &contract.params {
        match args.get(&param.name).map(|value| word(param, value)) {
            None if !param.is_lacking(args) => has_gap |= param.positional,
            None if param.positional => line += &format!(" {}", param.usage()),
            None => flags += &format!(" {}", param.usage()),
            Some(word) if param.positional && !has_gap && !word.starts_with('-') => {
                line += &format!(" {}", quoted(&word));
            }
            Some(word) if param.ty == ParamType::Bool && word == "true" && !param.positional => {
                flags += &format!(" --{}", param.flag());
            }
            Some(word) => {
                let is_global = param.positional && is_global(&param.flag());
                let prefix = if is_global { "arg-" } else { "" };
                let joint =
                    if word.starts_with('-') || param.ty == ParamType::Bool { '=' } else { ' ' };
                flags += &format!(
                    " {}{joint}{}",
                    quoted(&format!("--{prefix}{}", param.flag())),
                    quoted(&word)
                );
            }
        }
    }
    line + &flags
}

/// The start of an operation's command line, with some of helve's own flags where they are heard.
pub(crate) fn line_with(contract: &Contract, own: &str) -> String {
    let words = contract.id.words();
    if program::is_program(contract) {
        format!("helve {own} {words}")
    } else {
        format!("helve {words} {own}")
    }
}

fn is_global(long: &str) -> bool {
    let globals = Globals::augment_args(Command::new("helve"));
    long == "help" || globals.get_arguments().any(|arg| arg.get_long() == Some(long))
}

/// `word` as one word for any POSIX shell, interactive ones included.
pub(crate) fn quoted(word: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./:,@+".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}
