//! `helve sources`: see, renew and undo what `helve add` registered.

mod update;

use clap::{Args, Subcommand};
use helve_core::{Envelope, Error, Result};
use helve_exec::Host;
use helve_import::{Setting, mcp};
use serde_json::{Value, json};

use crate::app::App;
use crate::registry::{self, Kind, Registered};
use crate::render::Outcome;
use crate::sources::keep;

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub(crate) enum Sources {
    /// List the registered sources. An earlier one hides a later one's operations
    List,
    /// Fetch sources again, and compare every file with the search index
    Update {
        /// Only this source [default: all]
        name: Option<String>,
    },
    /// Forget a source, and delete helve's copy of it. Your own files are left alone
    Remove {
        /// Its name
        name: String,
    },
    /// End MCP servers that are being kept warm
    Stop {
        /// Only this source's [default: all]
        name: Option<String>,
    },
    /// Let a source read environment variables that it does not declare
    Grant(Variables),
    /// Take such a grant back
    Withhold(Variables),
}

#[derive(Debug, Args)]
pub(crate) struct Variables {
    /// The source's name
    name: String,

    /// The variables' names
    #[arg(required = true, value_parser = variable_name)]
    variables: Vec<String>,
}

pub(super) fn variable_name(text: &str) -> Result<String, &'static str> {
    Setting::is_variable(text)
        .then(|| text.to_owned())
        .ok_or("a variable's name has only letters, digits and `_`")
}

fn row(host: &Host, source: &Registered) -> Value {
    let (Registered { name, kind, granted }, path) = (source, source.dir(host));
    let mut row = json!({ "name": name, "kind": kind.as_str(), "exists": path.is_dir(), "path": path, "granted": granted });
    if let Some(imported) = source.open(host).into_imported() {
        row["origin"] = json!(imported.definition().ok().map(|definition| definition.origin()));
    }
    match kind {
        Kind::Git { remote, commit, .. } => {
            (row["origin"], row["ref"], row["commit"]) =
                (json!(remote.url), json!(remote.reference), json!(commit));
        }
        Kind::Mcp { .. } => row["running"] = mcp::is_running(host, name).into(),
        _ => {}
    }
    row
}

/// The source called `name`, or all from the newest.
fn chosen(host: &Host, name: Option<&str>) -> Result<Vec<Registered>> {
    let mut sources = registry::read(&host.home)?;
    match name {
        Some(name) => sources = vec![sources.remove(registry::position(&sources, name)?)],
        None => sources.reverse(),
    }
    Ok(sources)
}

/// The outcome of work on several sources: for each, the start of its row and the rest of it.
/// If any has failed, that is the outcome, and the rows are its details.
pub(super) fn tally(
    results: Vec<(Value, Result<Value>)>,
    data: impl FnOnce(Vec<Value>) -> Value,
) -> Outcome {
    let (mut rows, mut failures) = (Vec::new(), Vec::<Error>::new());
    for (mut row, result) in results {
        let rest = result.unwrap_or_else(|mut error| {
            let rest = json!({ "status": "failed", "message": error.with_suggestion(), "wants": error.details });
            error.message = format!("{}: {}", crate::render::cell(&row["name"]), error.message);
            failures.push(error);
            rest
        });
        let known = rest.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
        known.for_each(|(key, value)| row[key] = value.clone());
        rows.push(row);
    }
    let line = |row: &Value| {
        let [status, name, message] =
            ["status", "name", "message"].map(|key| crate::render::cell(&row[key]));
        format!("{status:<9}  {name}  {message}").trim_end().to_owned()
    };
    let (lines, data) = (rows.iter().map(line).collect(), data(rows));
    match failures.into_iter().next() {
        None => Outcome::data(data, &[]),
        Some(first) => {
            Outcome::Report { envelope: Envelope::new("", Err(first.with_details(data))), lines }
        }
    }
}

impl Variables {
    fn change(self, app: &App, is_granted: bool) -> Result<Value> {
        let source = registry::update(&app.host().home, app.globals.dry_run, |sources| {
            let at = registry::position(sources, &self.name)?;
            sources[at].granted.retain(|variable| !self.variables.contains(variable));
            sources[at].granted.extend(self.variables.into_iter().filter(|_| is_granted));
            Ok(sources[at].clone())
        })?;
        if !app.globals.dry_run {
            keep::stop(app.host(), &source)?;
        }
        Ok(row(app.host(), &source))
    }
}

impl Sources {
    pub(crate) fn run(self, app: &App) -> Result<Outcome> {
        let (host, is_dry_run) = (app.host(), app.globals.dry_run);
        let changed = match self {
            Self::List => {
                let rows = chosen(host, None)?.iter().map(|source| row(host, source)).collect();
                return Ok(Outcome::data(rows, &[]));
            }
            Self::Update { name } => return update::run(app, &chosen(host, name.as_deref())?),
            Self::Remove { name } => {
                let removed = chosen(host, Some(&name))?.remove(0);
                let mut shown = row(host, &removed);
                shown["removed"] = true.into();
                if !is_dry_run {
                    keep::remove(host, &name)?;
                    shown["exists"] = removed.dir(host).is_dir().into();
                    if let Some(running) = shown.get_mut("running") {
                        *running = false.into();
                    }
                }
                shown
            }
            Self::Stop { name } => {
                let mut stopped = Vec::new();
                for source in chosen(host, name.as_deref())? {
                    let was_running = if is_dry_run {
                        mcp::is_running(host, &source.name)
                    } else {
                        keep::stop(host, &source)?
                    };
                    stopped.extend(was_running.then_some(source.name));
                }
                json!({ "stopped": stopped })
            }
            Self::Grant(variables) => variables.change(app, true)?,
            Self::Withhold(variables) => variables.change(app, false)?,
        };
        Ok(Outcome::data(changed, &[]).rehearsed(is_dry_run))
    }
}
