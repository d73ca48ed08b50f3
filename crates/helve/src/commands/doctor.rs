//! `helve doctor`: check this installation, and say what would mend each fault.
//! It sends nothing, and changes nothing but the catalog's cache.

mod desktop;

use std::path::Path;

use helve_core::{Envelope, Error, Result};
use helve_exec::policy::Policy;
use helve_record::runs::Status;
use helve_sys::fs::{Audience, Draft};
use serde::Serialize;
use serde_json::json;

use crate::app::App;
use crate::registry::{self, Registered};
use crate::render::Outcome;

helve_core::words! {
    enum Health {
        Ok = "ok",
        Warn = "warn",
        Fail = "fail",
    }
}

/// What a check found. An error is a failure.
type Finding = Result<(Health, String)>;
type Probe = fn(&App) -> Finding;

const CHECKS: &[(&str, Probe)] = &[
    ("home", |app| writable(&app.host().home.path(""))),
    ("rules", rules),
    ("sources", sources),
    ("adapters", adapters),
    ("credentials", credentials),
    ("approvals", |app| fine(format!("{} in force", app.host().approvals().active()?.len()))),
    ("runs", runs),
    ("log", |app| {
        app.host().log().map_or_else(|| fine("switched off".to_owned()), |log| writable(&log.dir))
    }),
];

#[derive(Serialize)]
struct Check {
    name: &'static str,
    status: Health,
    detail: String,
}

#[derive(Debug, clap::Args)]
pub(crate) struct Doctor {
    #[command(subcommand)]
    part: Option<Part>,
}

#[derive(Debug, clap::Subcommand)]
enum Part {
    /// Check what desktop apps need
    Compute(desktop::Desktop),
}

impl Doctor {
    /// Whether `--json` is its own flag, for a report with no envelope, and not also the global one.
    pub(super) fn owns_json(&self, app: &App) -> bool {
        self.part.is_some() && crate::alias::name(&app.host().env) == "unicli"
    }

    pub(super) fn run(self, app: &App) -> Result<Outcome> {
        match self.part {
            None => run(app),
            Some(Part::Compute(desktop)) => desktop.run(app),
        }
    }
}

fn run(app: &App) -> Result<Outcome> {
    let check = |&(name, probe): &(_, Probe)| {
        let (status, detail) =
            probe(app).unwrap_or_else(|error| (Health::Fail, error.with_suggestion()));
        Check { name, status, detail }
    };
    let checks: Vec<_> = CHECKS.iter().map(check).collect();
    let lines = checks
        .iter()
        .map(|check| format!("{:<4}  {:<11}  {}", check.status.as_str(), check.name, check.detail))
        .collect();
    let status = checks.iter().map(|check| check.status).max();
    let data = json!({ "status": status, "version": env!("CARGO_PKG_VERSION"), "checks": checks });
    let result = match checks.iter().find(|check| check.status == Health::Fail) {
        None => Ok(data),
        Some(Check { name, detail, .. }) => {
            Err(Error::config(format!("{name}: {detail}")).with_details(data))
        }
    };
    Ok(Outcome::Report { envelope: Envelope::new("", result), lines })
}

fn fine(detail: String) -> Finding {
    Ok((Health::Ok, detail))
}

/// `detail` if `faults` is empty, and else a warning that lists the first few and `remedy`.
fn unless(faults: &[String], remedy: &str, detail: String) -> Finding {
    match faults.len() {
        0 => fine(detail),
        count => Ok((
            Health::Warn,
            format!("{count} {remedy}: {}", helve_core::text::excerpt(&faults.join(", "), 200)),
        )),
    }
}

/// Writes a little to the folder, or to the nearest one above it that exists.
fn writable(dir: &Path) -> Finding {
    let existing = dir.ancestors().find(|dir| dir.exists()).unwrap_or(dir);
    Draft::create(&existing.join(".helve-doctor"), Audience::Owner)?.write(&[0; 4096])?;
    fine(format!("{} can be written", dir.display()))
}

fn rules(app: &App) -> Finding {
    let policy = Policy::load(app.host())?;
    let files: Vec<_> = policy
        .rules()
        .files()
        .map(|(path, count)| format!("{count} in {}", path.display()))
        .collect();
    let files = if files.is_empty() {
        "no rules file (see `helve policy init`)".to_owned()
    } else {
        files.join(", ")
    };
    fine(format!("{files}; the profile is {}", policy.profile))
}

fn sources(app: &App) -> Finding {
    let sources = registry::read(&app.host().home)?;
    let is_lost = |source: &&Registered| match source.open(app.host()).into_imported() {
        Some(imported) => imported.definition().and_then(|_| imported.contracts()).is_err(),
        None => !source.dir(app.host()).is_dir(),
    };
    let lost: Vec<_> = sources.iter().filter(is_lost).map(|source| source.name.clone()).collect();
    unless(
        &lost,
        "folder(s) are gone or damaged; add them again, or use `helve sources remove`",
        format!("{} added", sources.len()),
    )
}

fn adapters(app: &App) -> Finding {
    let entries = app.executor.catalog().entries(|_| true);
    let broken: Vec<_> = entries
        .iter()
        .filter(|entry| entry.contract.is_err())
        .map(|entry| entry.id.words())
        .collect();
    unless(&broken, "do not load; see `helve lint`", format!("{} operations", entries.len()))
}

fn credentials(app: &App) -> Finding {
    let sites = app.host().vault().sites();
    let faulty: Vec<_> = sites
        .iter()
        .filter(|site| super::auth::listed(app, site)["status"] != "ok")
        .cloned()
        .collect();
    unless(
        &faulty,
        "site(s) need attention; see `helve auth list`",
        format!("stored for {} site(s)", sites.len()),
    )
}

fn runs(app: &App) -> Finding {
    let summaries = app.host().runs().summaries()?;
    let unreadable = summaries.iter().filter(|summary| summary.status == Status::Unreadable);
    let unreadable: Vec<_> = unreadable.map(|summary| summary.run_id.as_str().to_owned()).collect();
    unless(&unreadable, "cannot be read", format!("{} recorded", summaries.len()))
}
