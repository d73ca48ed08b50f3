//! `helve alias`: links under the names of the tools that helve stands in for. Whatever had such
//! a name is kept, and comes back when the link is removed.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use helve_core::{Error, Result};
use helve_sys::background;
use helve_sys::fs::{self, Audience};
use helve_sys::process::Program;
use serde_json::{Value, json};

use crate::alias::NAMES;
use crate::app::App;
use crate::render::Outcome;

/// Added to the name of what a link has replaced.
const KEPT: &str = "before-helve";

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub(crate) enum Alias {
    /// Link unicli, unicli-mcp, cua and uagent to this program
    Install {
        #[command(flatten)]
        links: Links,

        /// Take a name that is in use, and keep what had it as NAME.before-helve
        #[arg(long)]
        force: bool,
    },
    /// Remove those links, and put back what they replaced
    Uninstall(Links),
}

#[derive(Debug, Args)]
pub(crate) struct Links {
    /// A folder on PATH, such as ~/.local/bin
    dir: PathBuf,

    /// Only these names
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = NAMES)]
    only: Vec<String>,
}

struct Link {
    name: &'static str,
    path: PathBuf,
    kept: PathBuf,
    /// Whether it leads to this program already.
    is_made: bool,
    /// Whether it leads to a helve that is elsewhere, or has moved.
    is_stale: bool,
}

impl Link {
    fn is_taken(&self) -> bool {
        !self.is_made && !self.is_stale && fs::may_exist(&self.path)
    }

    fn row(&self, status: &str) -> Value {
        json!({ "name": self.name, "path": self.path.display().to_string(), "status": status })
    }
}

impl Links {
    fn survey(&self, app: &App, own: &Path) -> Vec<Link> {
        let link = |name| {
            let path = app.host().working_dir.join(&self.dir).join(format!("{name}{EXE_SUFFIX}"));
            let target = fs::link_target(&path);
            Link {
                name,
                kept: path.with_added_extension(KEPT),
                is_made: target.is_some() && fs::resolve(&path) == own,
                is_stale: target
                    .is_some_and(|it| it.file_stem().is_some_and(|stem| stem == "helve")),
                path,
            }
        };
        let is_wanted = |name: &&str| self.only.is_empty() || self.only.iter().any(|it| it == name);
        NAMES.into_iter().filter(is_wanted).map(link).collect()
    }
}

/// Why typing a link's name would not run it, if it would not.
fn shadow(app: &App, link: &Link) -> Option<String> {
    let (host, program) = (app.host(), Program { name: link.name.into(), ..Program::default() });
    match program.locate(host.env.get("PATH"), &host.working_dir) {
        Ok(found) if fs::resolve(&found) == fs::resolve(&link.path) => None,
        Ok(found) => {
            Some(format!("`{}` still runs {}, which PATH finds first", link.name, found.display()))
        }
        Err(_) => Some(format!("{} is not on PATH", link.path.parent()?.display())),
    }
}

fn install(app: &App, links: &[Link], own: &Path, force: bool) -> Result<Outcome> {
    for link in links.iter().filter(|link| link.is_taken()) {
        let (path, advice) = match force {
            false => (
                &link.path,
                "Add --force to take its name and keep it aside, or choose names with --only.",
            ),
            true if fs::may_exist(&link.kept) => {
                (&link.kept, "Move it away: it is what an earlier link replaced.")
            }
            true => continue,
        };
        return Err(Error::invalid_input(format!(
            "{} exists already; nothing was changed",
            path.display()
        ))
        .suggest(advice));
    }
    let (mut rows, is_dry_run) = (Vec::new(), app.globals.dry_run);
    for link in links {
        let is_taken = link.is_taken();
        rows.push(link.row(if link.is_made {
            "unchanged"
        } else if is_taken {
            "replaced"
        } else {
            "linked"
        }));
        if link.is_made || is_dry_run {
            continue;
        }
        match is_taken {
            true => fs::rename(&link.path, &link.kept)?,
            false => _ = fs::remove(&link.path)?,
        }
        link.path.parent().map_or(Ok(()), |dir| fs::create_dir(dir, Audience::Anyone))?;
        fs::symlink(own, &link.path).inspect_err(|_| {
            // The failure to link is the one to report.
            let _ = is_taken.then(|| fs::rename(&link.kept, &link.path));
        })?;
    }
    let mut warnings =
        Vec::from_iter(links.iter().filter(|_| !is_dry_run).filter_map(|link| shadow(app, link)));
    warnings.dedup();
    Ok(Outcome::data(rows.into(), &[]).warn(warnings))
}

fn uninstall(app: &App, links: &[Link]) -> Result<Outcome> {
    let undo = |link: &Link| {
        let (is_ours, has_kept) = (link.is_made || link.is_stale, fs::may_exist(&link.kept));
        if is_ours && !app.globals.dry_run {
            match has_kept {
                true => fs::rename(&link.kept, &link.path)?,
                false => _ = fs::remove(&link.path)?,
            }
        }
        Ok(link.row(if !is_ours {
            "unchanged"
        } else if has_kept {
            "restored"
        } else {
            "removed"
        }))
    };
    Ok(Outcome::data(links.iter().map(undo).collect::<Result<_>>()?, &[]))
}

impl Alias {
    pub(crate) fn run(self, app: &App) -> Result<Outcome> {
        let own = fs::resolve(&background::own_program()?);
        let outcome = match self {
            Self::Install { links, force } => install(app, &links.survey(app, &own), &own, force),
            Self::Uninstall(links) => uninstall(app, &links.survey(app, &own)),
        };
        Ok(outcome?.rehearsed(app.globals.dry_run))
    }
}
