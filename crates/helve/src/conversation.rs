//! The models that a user can choose from, and how a conversation with one begins.

use helve_agent::Mind;
use helve_core::{Error, Result};
use helve_exec::Host;
use helve_model::Roster;
use helve_sys::Environment;
use helve_tui::Opening;

pub(crate) fn roster(host: &Host) -> Result<Roster> {
    Roster::load(&host.home.path("models.yaml"))
}

/// Keeps the key of every model from a tool that reads this process's environment. Call it
/// before the runtime starts.
pub(crate) fn conceal_keys(roster: &Roster) {
    crate::commands::agent::flags::conceal_keys();
    roster
        .models()
        .iter()
        .filter_map(|model| model.key_variable.as_deref())
        .for_each(Environment::erase);
}

/// Fails unless a conversation can be shown. `instead` says how to do without.
pub(crate) fn require_terminal(host: &Host, instead: &str) -> Result<()> {
    match helve_tui::is_present(&host.env) {
        true => Ok(()),
        false => Err(Error::invalid_input("a conversation needs a terminal").suggest(instead)),
    }
}

/// A path as a person writes it, from their home folder if it is in that.
pub(crate) fn short(host: &Host, path: &std::path::Path) -> String {
    match host.env.user_home().and_then(|home| path.strip_prefix(home).ok()) {
        Some(rest) => {
            std::path::Path::new("~").join(rest).components().as_path().display().to_string()
        }
        None => path.display().to_string(),
    }
}

/// The start of a conversation, with these words for its first prompt.
pub(crate) fn opening(host: &Host, title: &str, mind: Mind, words: &[String]) -> Opening {
    let prompt = Some(words.join(" ")).filter(|it| !it.trim().is_empty());
    Opening { prompt, history: Some(host.home.path("history.jsonl")), ..Opening::new(title, mind) }
}
