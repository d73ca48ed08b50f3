//! `helve agents`: what is known of coding agents, and instructions for one.

mod table;

use std::path::{Path, PathBuf};

use clap::Subcommand;
use helve_core::{Result, text};
use helve_sys::fs;
use jiff::Timestamp;
use serde_json::json;

use self::table::Agent;
use crate::app::App;
use crate::guide;
use crate::render::Outcome;

const MAX_FILE_BYTES: u64 = 16 << 20;

/// What helve writes into a file is between these, so that it can be replaced.
const MARKS: (&str, &str) = ("<!-- helve:begin -->", "<!-- helve:end -->");

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub(crate) enum Agents {
    /// List coding agents, and how each is driven; nothing is probed
    Matrix,
    /// Say how to drive one agent, and how to give it helve
    Recommend {
        /// Its name, such as codex or "Claude Code"
        #[arg(required = true)]
        name: Vec<String>,
    },
    /// Write instructions that teach an agent to use helve
    #[command(arg = without_lifetime())]
    Generate {
        /// An agent's name, or generic
        #[arg(long = "for", value_name = "AGENT", default_value = "generic")]
        agent: String,

        /// Put them in this file, such as AGENTS.md, and keep what else is there
        #[arg(short, long, alias = "out", value_name = "PATH")]
        output: Option<PathBuf>,
    },
}

/// Stands in the place of the global `--for`, so that a command can have one of its own.
fn without_lifetime() -> clap::Arg {
    clap::Arg::new("lifetime").long("approval-for").value_parser(crate::cli::duration).hide(true)
}

/// The file's text with `section` in the place of the last one that helve wrote, or else at the end.
fn merged(path: &Path, section: &str) -> Result<String> {
    let bytes = if path.exists() { fs::read(path, MAX_FILE_BYTES)? } else { Vec::new() };
    let old = std::str::from_utf8(&bytes).map_or_else(|_| text::decode(&bytes), Into::into);
    let line_end = if old.contains("\r\n") { "\r\n" } else { "\n" };
    let section = format!("{}\n{section}{}", MARKS.0, MARKS.1).replace('\n', line_end);
    let around = old
        .rsplit_once(MARKS.0)
        .and_then(|(before, rest)| Some((before, rest.split_once(MARKS.1)?.1)));
    Ok(match around {
        Some((before, after)) => [before, &section, after].concat(),
        None if old.is_empty() => section + line_end,
        None => {
            [&*old, if old.ends_with('\n') { "" } else { line_end }, line_end, &section, line_end]
                .concat()
        }
    })
}

fn generate(app: &App, name: &str, output: Option<PathBuf>) -> Result<Outcome> {
    let agent = (name != "generic").then(|| Agent::named(name)).transpose()?;
    let setup = agent
        .filter(Agent::speaks_mcp)
        .map(|agent| format!("\n## As tools\n\n{}\n", agent.install_hint()));
    let generated = guide::instructions() + &setup.unwrap_or_default();
    let save = |path: PathBuf| {
        super::skills::save(app, &path, &merged(&app.host().working_dir.join(&path), &generated)?)
    };
    let (path, sites) = (output.map(save).transpose()?, app.executor.catalog().sites());
    let data = json!({
        "platform": name,
        "sites": sites.len(),
        "commands": sites.iter().map(|site| site.commands.len()).sum::<usize>(),
        "version": env!("CARGO_PKG_VERSION"),
        "date": Timestamp::now().strftime("%F").to_string(),
        "output_path": path,
        "bytes": generated.len(),
        "generated": generated,
    });
    Ok(match path {
        None if !app.wants_data() => Outcome::Text(generated),
        _ => Outcome::data(data, &["platform", "output_path", "bytes"])
            .rehearsed(app.globals.dry_run),
    })
}

impl Agents {
    pub(crate) fn run(self, app: &App) -> Result<Outcome> {
        match self {
            Self::Matrix => {
                let columns =
                    ["id", "display_name", "primary_route", "protocols", "tier", "maturity"];
                Ok(Outcome::data(Agent::all().map(|agent| agent.row()).collect(), &columns))
            }
            Self::Recommend { name } => {
                Ok(Outcome::data(Agent::named(&name.join(" "))?.recommendation(), &[]))
            }
            Self::Generate { agent, output } => generate(app, &agent, output),
        }
    }
}
