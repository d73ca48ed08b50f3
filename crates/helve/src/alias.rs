//! The program under another tool's name. An alias only chooses a command and defaults.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use helve_sys::Environment;

/// The names that the program also goes by.
pub(crate) const NAMES: [&str; 4] = ["unicli", "unicli-mcp", "cua", "uagent"];

/// The name under which its own commands are being typed.
pub(crate) fn name(env: &Environment) -> &'static str {
    if env.setting("MCP_DIALECT") == Some("unicli") { "unicli" } else { "helve" }
}

/// Makes `words` and `env` those of the command that `program` stands for.
pub(crate) fn apply(program: &OsStr, words: &mut Vec<OsString>, env: &mut Environment) {
    match Path::new(program).file_stem().and_then(OsStr::to_str) {
        Some("cua") => cua(words, env),
        Some("uagent") => uagent(words, env),
        Some(name @ ("unicli" | "unicli-mcp")) => {
            if name == "unicli-mcp" && !asks_version(words) {
                words.splice(..0, ["mcp".into(), "serve".into()]);
            }
            env.suggest("HELVE_MCP_DIALECT", "unicli".to_owned());
            env.suggest("HELVE_BROWSER_DIALECT", "unicli".to_owned());
        }
        _ => {}
    }
}

fn asks_version(words: &[OsString]) -> bool {
    words.first().is_some_and(|first| first == "--version" || first == "-V")
}

fn folder(env: &Environment, variable: &str, usual: &str) -> Option<PathBuf> {
    env.get(variable).map(PathBuf::from).or_else(|| Some(env.user_home()?.join(usual)))
}

fn uagent(words: &mut Vec<OsString>, env: &mut Environment) {
    words.insert(0, crate::commands::agent::NAME.into());
    env.suggest("HELVE_AGENT_DIALECT", "uagent".to_owned());
    env.suggest("HELVE_AGENT_SANDBOX", "off".to_owned());
    if let Some(state) = folder(env, "XDG_STATE_HOME", ".local/state") {
        env.suggest("HELVE_AGENT_STATE_DIR", state.join("uagent").display().to_string());
        env.suggest(
            "HELVE_AGENT_LEGACY_STATE_DIR",
            state.join("unreal-agent").display().to_string(),
        );
    }
}

fn cua(words: &mut Vec<OsString>, env: &mut Environment) {
    if !asks_version(words) {
        words.insert(0, helve_browser::SITE.into());
    }
    env.suggest("HELVE_BROWSER_DIALECT", "cua".to_owned());
    if env.get("KERNEL_API_KEY").is_some() {
        env.suggest("HELVE_BROWSER_PROVIDER", "kernel".to_owned());
    }
    if let Some(data) = folder(env, "XDG_DATA_HOME", ".local/share") {
        env.suggest(
            "HELVE_BROWSER_SESSIONS_PATH",
            data.join("cua/named-sessions").display().to_string(),
        );
        env.suggest(
            "HELVE_BROWSER_TRANSCRIPTS_PATH",
            data.join("cua/sessions").display().to_string(),
        );
    }
}
