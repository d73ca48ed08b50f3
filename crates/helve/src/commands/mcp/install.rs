//! `helve mcp install` and `uninstall`: which file is a client's, and what goes into it.

use std::path::PathBuf;

use clap::Args;
use helve_core::{Error, Result, text};
use helve_exec::Host;
use helve_sys::background;
use helve_sys::fs::{self, Audience};
use serde_json::json;

use super::config::{self, Launch};
use crate::app::App;
use crate::cli::{self, Command, Stop};
use crate::render::Outcome;

/// Claude Code keeps its history in the same file.
pub(crate) const MAX_CONFIG_BYTES: u64 = 128 << 20;

const BOM: &str = "\u{feff}";

helve_core::words! {
    pub(crate) enum Client {
        ClaudeCode = "claude-code",
        Codex = "codex",
        Cursor = "cursor",
        GeminiCli = "gemini-cli",
    }
}

helve_core::words! {
    enum Scope {
        User = "user",
        Project = "project",
    }
}

#[derive(Debug, Args)]
pub(crate) struct Place {
    /// claude-code, codex, cursor or gemini-cli
    #[arg(hide_possible_values = true, value_parser = cli::Choice::new(Client::WORDS, Client::named))]
    client: Client,

    /// user, or project for the file in this folder
    #[arg(long, default_value = "user", hide_possible_values = true, value_parser = cli::one_of::<Scope>(Scope::WORDS))]
    scope: Scope,

    /// What the client calls the server
    #[arg(long, default_value = "helve", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    name: String,
}

#[derive(Debug, Args)]
pub(crate) struct Install {
    #[command(flatten)]
    place: Place,

    /// Flags for `helve mcp serve`, after `--`
    #[arg(last = true)]
    flags: Vec<String>,
}

impl Client {
    pub(crate) fn named(word: &str) -> std::result::Result<Self, String> {
        match word.to_lowercase().replace(' ', "-").as_str() {
            "claude" => Ok(Self::ClaudeCode),
            "gemini" => Ok(Self::GeminiCli),
            word => word.parse(),
        }
    }

    /// The file that holds the user's own servers.
    pub(crate) fn user_file(self, host: &Host) -> Result<PathBuf> {
        self.file(Scope::User, host)
    }

    /// The file that holds the servers of the project in the working folder.
    pub(crate) fn project_file(self, host: &Host) -> Result<PathBuf> {
        self.file(Scope::Project, host)
    }

    fn file(self, scope: Scope, host: &Host) -> Result<PathBuf> {
        let (in_project, in_home, variable, in_moved) = match self {
            Client::ClaudeCode => {
                (".mcp.json", ".claude.json", "CLAUDE_CONFIG_DIR", ".claude.json")
            }
            Client::Codex => {
                (".codex/config.toml", ".codex/config.toml", "CODEX_HOME", "config.toml")
            }
            Client::Cursor => (".cursor/mcp.json", ".cursor/mcp.json", "", ""),
            Client::GeminiCli => (
                ".gemini/settings.json",
                ".gemini/settings.json",
                "GEMINI_CLI_HOME",
                ".gemini/settings.json",
            ),
        };
        match (scope, host.env.get(variable), host.env.user_home()) {
            (Scope::Project, ..) => Ok(host.working_dir.join(in_project)),
            (Scope::User, Some(moved), _) => Ok(host.working_dir.join(moved).join(in_moved)),
            (Scope::User, None, Some(home)) => Ok(home.join(in_home)),
            (Scope::User, None, None) => {
                Err(Error::config("there is no home folder").suggest("Set HOME."))
            }
        }
    }
}

impl Place {
    /// Writes the server's entry, or with `None` removes it. The file is replaced in one step, or not at all.
    pub(super) fn change(&self, app: &App, mut launch: Option<Launch>) -> Result<Outcome> {
        let path = self.client.file(self.scope, app.host())?;
        let bytes = if path.exists() { fs::read(&path, MAX_CONFIG_BYTES)? } else { Vec::new() };
        let (old, bom) =
            (text::decode(&bytes), if bytes.starts_with(BOM.as_bytes()) { BOM } else { "" });
        let edit = if self.client == Client::Codex { config::edit_toml } else { config::edit_json };
        let new = edit(&old, &self.name, launch.as_mut()).map_err(|why| {
            Error::config(format!("{} cannot be changed: {why}", path.display()))
                .suggest("It is as it was. Mend it, and try again.")
        })?;
        let is_changed = new != old;
        if is_changed && !app.globals.dry_run {
            let audience =
                if self.scope == Scope::User { Audience::Owner } else { Audience::Anyone };
            fs::rewrite(&path, format!("{bom}{new}").as_bytes(), audience)?;
        }
        let mut data = json!({ "client": self.client, "path": path.display().to_string(), "name": self.name, "changed": is_changed });
        if let Some(Launch { command, args, .. }) = launch {
            (data["command"], data["args"]) = (json!(command), json!(args));
        }
        let is_recoded = is_changed && std::str::from_utf8(&bytes).is_err();
        let warning = is_recoded
            .then(|| "the file is now UTF-8, the only encoding that the client reads".to_owned());
        Ok(Outcome::data(data, &[]).warn(warning).rehearsed(app.globals.dry_run))
    }
}

impl Install {
    pub(super) fn run(self, app: &App) -> Result<Outcome> {
        let args: Vec<String> =
            config::SERVE.map(String::from).into_iter().chain(self.flags).collect();
        match cli::parse(&Vec::from_iter(args.iter().map(Into::into))).map(|line| line.command) {
            Ok(Command::Mcp(super::Mcp::Serve(serve))) if !serve.is_http() => {}
            Err(Stop::Failed(envelope)) => envelope.result.map(drop)?,
            _ => {
                return Err(Error::invalid_input(
                    "the flags after `--` must start a server on stdio",
                ));
            }
        }
        // A project's file is shared with people whose paths differ.
        let (host, is_shared) = (app.host(), self.place.scope == Scope::Project);
        let command = if is_shared {
            "helve".to_owned()
        } else {
            background::own_program()?.display().to_string()
        };
        let home =
            host.setting_path("HOME").filter(|_| !is_shared).map(|home| home.display().to_string());
        let dialect = host.env.setting("MCP_DIALECT").map(str::to_owned);
        let variables = [("HELVE_HOME", home), ("HELVE_MCP_DIALECT", dialect)];
        let env = variables.into_iter().filter_map(|(name, value)| Some((name, value?))).collect();
        let warning = app
            .globals
            .of_policy()
            .map(|flag| format!("{flag} was not stored; the server's flags go after `--`"));
        Ok(self.place.change(app, Some(Launch { command, args, env }))?.warn(warning))
    }
}
