//! What may come next on a command line.

use clap::{Arg, Command};
use helve_core::json;
use helve_import::program;

use crate::app::App;
use crate::commands::browser::GROUPS;
use crate::manual::{self, Argument};
use crate::{flags, registry};

/// Words, each with what it means.
type Found = Vec<(String, String)>;

/// How far a line has been read.
struct Place {
    command: Command,
    /// The words that led to `command`.
    path: Vec<String>,
    /// The words since then that are no flag, nor a flag's value.
    positionals: Vec<String>,
    /// The start of a verb that is being typed as two words, with its hyphen.
    group: String,
}

fn flag<'a>(command: &'a Command, word: &str) -> Option<&'a Arg> {
    command.get_arguments().find(|arg| Argument::of(arg).flags.iter().any(|flag| flag == word))
}

fn plain(words: impl IntoIterator<Item = String>) -> Found {
    words.into_iter().map(|word| (word, String::new())).collect()
}

fn sites(app: &App) -> Found {
    app.executor
        .catalog()
        .sites()
        .into_iter()
        .map(|site| (site.name, site.commands.join(", ")))
        .collect()
}

fn operations(app: &App, site: &str) -> Found {
    let entries = app.executor.catalog().site(site).into_iter();
    let listed = entries.filter_map(|entry| {
        Some((entry.id.command().to_owned(), entry.contract.ok()?.description))
    });
    let known = (site == program::SITE).then(program::Known::all).into_iter().flatten();
    listed.chain(known.map(|(name, program)| (name, program.description))).collect()
}

impl Place {
    fn is_at(&self, path: &[&str]) -> bool {
        self.path == path
    }

    /// The site, where the next word names one of its operations.
    fn site(&self) -> Option<&str> {
        match (&self.path[..], &self.positionals[..]) {
            ([], [site]) => Some(site),
            ([site], [])
                if [program::SITE, helve_browser::SITE, helve_desktop::SITE].contains(&&**site) =>
            {
                Some(site)
            }
            _ if self.is_at(&["ext", "run"]) && self.positionals.is_empty() => Some(program::SITE),
            _ => None,
        }
    }

    /// Takes a word that is no flag. Says whether helve reads those that follow it.
    fn advance(&mut self, app: &App, word: &str) -> bool {
        if self.is_at(&[helve_browser::SITE]) && GROUPS.contains(&word) {
            self.group = format!("{word}-");
            return true;
        }
        let word = &*(std::mem::take(&mut self.group) + word);
        let operation = match self.site() {
            None if self.path.is_empty() && crate::cli::ONE_WORD.contains(&word) => {
                Some(helve_core::OpId::CORE)
            }
            site => site,
        };
        let operation = operation.and_then(|site| app.executor.resolve(site, word).ok());
        let inner = self.command.find_subcommand(word).filter(|_| self.positionals.is_empty());
        self.command = match (&operation, inner) {
            (Some(operation), _) if program::is_program(operation.contract()) => return false,
            (Some(operation), _) => {
                let contract = operation.contract();
                let positionals =
                    contract.params.iter().filter(|param| param.positional).map(|param| {
                        let choices = param.rules.choices.iter().map(json::word);
                        Arg::new(format!("at:{}", param.name))
                            .value_parser(flags::text_among(choices))
                    });
                let own = flags::command_of(contract);
                Command::new("helve")
                    .args(own.get_arguments().filter(|arg| !arg.is_positional()).cloned())
                    .args(positionals)
            }
            (None, Some(_)) if self.is_at(&["policy"]) && word == "check" => {
                *self = Self::start();
                return true;
            }
            (None, Some(inner)) => inner.clone(),
            (None, None) => {
                self.positionals.push(word.to_owned());
                return true;
            }
        };
        self.path.append(&mut self.positionals);
        self.path.push(word.to_owned());
        true
    }

    /// The flag `word`, if the next word is its value. A verb's flags may come before the verb.
    fn awaited(&self, word: &str) -> Option<Arg> {
        let of_a_verb = || self.command.get_subcommands().find_map(|verb| flag(verb, word));
        let own = flag(&self.command, word).or_else(|| self.site().and_then(|_| of_a_verb()));
        match own {
            Some(arg) => Argument::of(arg).value.map(|_| arg.clone()),
            None => flags::global_takes_value(word).then(|| Arg::new("global")),
        }
    }

    fn start() -> Self {
        Self {
            command: manual::tree(),
            path: Vec::new(),
            positionals: Vec::new(),
            group: String::new(),
        }
    }

    fn values(&self, app: &App, arg: &Arg) -> Found {
        let is_of_sources = self.path.first().is_some_and(|first| first == "sources");
        match arg.get_id().as_str() {
            "site" => sites(app),
            "command" if arg.is_positional() => {
                self.positionals.first().map_or_else(Vec::new, |site| operations(app, site))
            }
            "name" if is_of_sources => {
                let sources = registry::read(&app.host().home).unwrap_or_default().into_iter();
                sources.map(|source| (source.name, source.kind.as_str().to_owned())).collect()
            }
            _ => plain(Argument::of(arg).choices),
        }
    }

    fn flags(&self) -> Found {
        let shown = self.command.get_arguments().filter(|arg| !arg.is_hide_set()).map(Argument::of);
        shown.filter_map(|it| Some((it.flags.into_iter().next()?, it.about))).collect()
    }

    fn words(&self, app: &App) -> Found {
        let inner = self.command.get_subcommands().filter(|_| self.positionals.is_empty());
        let about =
            |inner: &Command| inner.get_about().map(ToString::to_string).unwrap_or_default();
        let inner = inner.map(|inner| (inner.get_name().to_owned(), about(inner)));
        let others = match (self.site(), self.command.get_positionals().nth(self.positionals.len()))
        {
            (Some(site), _) => operations(app, site),
            (None, _) if self.path.is_empty() && self.positionals.is_empty() => sites(app),
            (None, Some(arg)) => self.values(app, arg),
            (None, None) => Vec::new(),
        };
        let rest =
            |(word, about): (String, _)| Some((word.strip_prefix(&self.group)?.to_owned(), about));
        inner.chain(others).filter_map(rest).collect()
    }
}

/// The ways to finish `partial`, after the words `before`.
pub(super) fn find(app: &App, before: &[String], partial: &str) -> Found {
    let (mut place, mut awaited) = (Place::start(), None);
    for word in before {
        if awaited.take().is_some() {
            continue;
        }
        if word.starts_with('-') && word != "--" {
            awaited = place.awaited(word);
        } else if word == "--" || !place.advance(app, word) {
            return Vec::new();
        }
    }
    let mut found = match (awaited, partial.split_once('=')) {
        (Some(arg), _) => place.values(app, &arg),
        (None, Some((name, _))) if name.starts_with("--") => {
            let values =
                flag(&place.command, name).map(|arg| place.values(app, arg)).unwrap_or_default();
            values.into_iter().map(|(word, about)| (format!("{name}={word}"), about)).collect()
        }
        _ if partial.starts_with('-') => place.flags(),
        _ => place.words(app),
    };
    found.retain(|(word, _)| word.starts_with(partial) && word != helve_core::OpId::CORE);
    found.sort_by(|a, b| a.0.cmp(&b.0));
    found.dedup_by(|a, b| a.0 == b.0);
    found
}
