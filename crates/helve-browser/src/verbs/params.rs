//! The flags that verbs share, and shorthands for their own.

use helve_core::Param;
pub(super) use helve_exec::shorthand::{count, flag, needed, optional, switch, words};

use super::Uses;

pub(super) fn shared_params(uses: Uses) -> Vec<Param> {
    let session = flag("session", "A named session, which keeps its pages between calls");
    let groups = [
        (Uses::Input, vec![switch("accept_dialog", "Accept a confirm or prompt that this raises")]),
        (Uses::Session, vec![Param { short: Some('s'), ..session }]),
        (Uses::Tab, vec![flag("tab", "A tab's id, if not the active one")]),
        (Uses::Browser, launch_params()),
    ];
    let params = groups.into_iter().filter(|(least, _)| uses >= *least).flat_map(|(_, all)| all);
    params.map(|param| Param { ambient: param.name != "session", ..param }).collect()
}

/// The flags of every verb that sends input, which say where that goes.
pub fn session_params() -> Vec<Param> {
    shared_params(Uses::Input)
}

/// The flags that say how a browser is started.
fn launch_params() -> Vec<Param> {
    vec![
        flag("provider", "local, kernel, or chrome for the person's own"),
        Param { private: true, ..flag("cdp", "Attach at this CDP address") },
        Param { private: true, ..flag("webdriver", "Borrow from this WebDriver endpoint") },
        switch("headed", "Show the window"),
        flag("profile", "Keep logins under this name"),
        switch("profile_no_save_changes", "Leave the profile as it was"),
        flag("proxy", "A proxy's URL, or its name on Kernel"),
        count("browser_timeout", "Idle seconds until the session ends", 1..=259_200),
    ]
}

/// Whether the argument called `name` says how a browser is started.
pub fn is_launch_param(name: &str) -> bool {
    launch_params().iter().any(|param| param.name == name)
}

/// Whether a flag that verbs share takes a value, or `None` if there is no such flag.
pub fn flag_takes_value(word: &str) -> Option<bool> {
    Param::flag_takes_value(&session_params(), word)
}

pub(super) fn choice(name: &str, description: &str, words: &[&str]) -> Param {
    flag(name, description).one_of(words)
}

pub(super) fn target() -> Param {
    flag("target", "A ref such as e12, or css=SELECTOR")
}
