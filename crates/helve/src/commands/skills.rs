//! `helve skills`: documents for agents.

use std::path::{Path, PathBuf};

use clap::Subcommand;
use helve_core::Result;
use helve_sys::fs::{self, Audience};
use serde_json::json;

use crate::app::App;
use crate::render::Outcome;
use crate::{guide, manual};

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub(crate) enum Skills {
    /// Write helve/SKILL.md, which teaches an agent to use helve
    Export {
        /// The folder of skills, such as ~/.claude/skills
        #[arg(short, long, alias = "output", value_name = "DIR", default_value = "skills")]
        out: PathBuf,
    },
    /// Print an llms.txt of the installed operations
    Llms,
    /// Print a Markdown page of helve's own commands and flags; with a format, as data
    Reference,
    /// Print a Markdown page of the installed operations
    Catalog,
}

/// Writes a document, unless this is a dry run, and gives its absolute path.
pub(super) fn save(app: &App, path: &Path, text: &str) -> Result<String> {
    let path = app.host().working_dir.join(path);
    if !app.globals.dry_run {
        fs::rewrite(&path, text.as_bytes(), Audience::Anyone)?;
    }
    Ok(path.display().to_string())
}

impl Skills {
    pub(crate) fn run(self, app: &App) -> Result<Outcome> {
        match self {
            Self::Export { out } => {
                let skill = guide::skill();
                let path = save(app, &out.join("helve/SKILL.md"), &skill)?;
                Ok(Outcome::data(json!({ "path": path, "bytes": skill.len() }), &[])
                    .rehearsed(app.globals.dry_run))
            }
            Self::Llms => Ok(Outcome::Text(guide::llms(app))),
            Self::Reference if app.wants_data() => {
                Ok(Outcome::data(json!(manual::entries()), &["command", "about"]))
            }
            Self::Reference => Ok(Outcome::Text(manual::page::markdown(&manual::entries()))),
            Self::Catalog => Ok(Outcome::Text(guide::catalog(app))),
        }
    }
}
