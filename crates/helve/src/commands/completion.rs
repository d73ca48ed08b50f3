//! `helve completion`: a script for a shell, and the answers to that script. The script holds no
//! name, so it knows a site as soon as one is added.

mod candidates;

use std::ffi::OsString;

use clap::Args;
use helve_core::{Error, OpId, Result, safe};
use helve_sys::Environment;

use crate::app::App;
use crate::cli::{Globals, one_of};
use crate::render::Outcome;

/// The first word of the script's command line. It cannot be a site's name.
pub(crate) const QUESTION: &str = "__complete";

helve_core::words! {
    enum Shell {
        Bash = "bash",
        Zsh = "zsh",
        Fish = "fish",
    }
}

#[derive(Debug, Args)]
#[command(after_help = "\
To load it in every shell:
  bash  echo 'eval \"$(helve completion bash)\"' >>~/.bashrc
  zsh   echo 'eval \"$(helve completion zsh)\"' >>~/.zshrc     after compinit
  fish  helve completion fish >~/.config/fish/completions/helve.fish")]
pub(crate) struct Completion {
    /// bash, zsh or fish
    #[arg(hide_possible_values = true, value_parser = one_of::<Shell>(Shell::WORDS))]
    shell: Shell,

    /// The names that helve is run under, such as helve cua [default: helve; as unicli, unicli]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
}

impl Completion {
    pub(crate) fn run(mut self, app: &App) -> Result<Outcome> {
        if let Some(odd) = self.names.iter().find(|name| !OpId::is_name(name)) {
            return Err(Error::invalid_input(format!("`{odd}`: {}", OpId::NAME_RULE)));
        }
        if self.names.is_empty() {
            self.names.push(crate::alias::name(&app.host().env).to_owned());
        }
        let script = match self.shell {
            Shell::Bash => include_str!("completion/helve.bash"),
            Shell::Zsh => include_str!("completion/helve.zsh"),
            Shell::Fish => include_str!("completion/helve.fish"),
        };
        Ok(Outcome::Text(script.replace("__NAMES__", &self.names.join(" "))))
    }
}

/// A line for each way to finish the last of `words`, with a tab before what it means. With none,
/// the shell offers files. Nothing is run, and no failure is shown.
pub(crate) fn answer(words: &[OsString], env: Environment) -> Outcome {
    let words = Vec::from_iter(words.iter().map(|word| word.to_string_lossy().into_owned()));
    let found = words.split_last().zip(App::new(env, Globals::default()).ok());
    let found = found.map(|((partial, before), app)| candidates::find(&app, before, partial));
    // A shell puts what it is given on the command line, and another's description chose some of it.
    let is_plain =
        |word: &str| word.chars().all(|c| c.is_alphanumeric() || "-_.:/=,+@".contains(c));
    let lines = found.into_iter().flatten().filter(|(word, _)| is_plain(word));
    Outcome::Text(
        lines
            .map(|(word, about)| {
                format!("{word}\t{}\n", safe::line(&helve_core::text::excerpt(&about, 100)))
            })
            .collect(),
    )
}
