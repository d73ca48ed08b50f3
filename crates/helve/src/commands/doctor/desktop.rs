//! `helve doctor compute`, in the shape that Uni-CLI gave it.

use helve_core::{Code, Envelope, Error, Result};
use helve_desktop::Check;
use serde_json::{Value, json};

use super::Health;
use crate::app::{App, block_on};
use crate::render::Outcome;

#[derive(Debug, clap::Args)]
pub(super) struct Desktop {
    /// Print the report as JSON; as unicli, with no envelope
    #[arg(long)]
    json: bool,
    /// Switch the desktop's accessibility on first
    #[arg(long)]
    install: bool,
    /// The vision model is checked anyway.
    #[arg(long, hide = true)]
    providers: bool,
}

fn health(check: &Check) -> Health {
    match (&check.found, check.is_essential) {
        (Ok(_), _) => Health::Ok,
        (Err(_), false) => Health::Warn,
        (Err(_), true) => Health::Fail,
    }
}

impl Desktop {
    pub(super) fn run(self, app: &App) -> Result<Outcome> {
        let checks =
            block_on(helve_desktop::checks(app.host(), self.install && !app.globals.dry_run))?;
        let row = |(transport, check): &(&str, Check)| {
            let (status, error) = (health(check), check.found.as_ref().err());
            let detail = check.found.as_ref().unwrap_or_else(|error| &error.message);
            json!({ "name": check.name, "transport": transport, "status": status, "ok": status != Health::Fail, "detail": detail, "remedy": error.and_then(|it| it.suggestion.as_ref()) })
        };
        let failed = Vec::from_iter(
            checks
                .iter()
                .filter(|(_, check)| health(check) == Health::Fail)
                .map(|(_, check)| check.name),
        );
        let data = json!({
            "status": if failed.is_empty() { "ok" } else { "issues" },
            "host": { "platform": std::env::consts::OS, "arch": std::env::consts::ARCH, "version": env!("CARGO_PKG_VERSION") },
            "checks": Value::from_iter(checks.iter().map(row)),
            "issueCount": failed.len(),
        });
        let line = |(_, check): &(&str, Check)| {
            format!(
                "{:<4}  {:<21}  {}",
                health(check).as_str(),
                check.name,
                check.found.clone().unwrap_or_else(|error| error.with_suggestion())
            )
        };
        let lines = if self.json {
            format!("{data:#}").lines().map(str::to_owned).collect()
        } else {
            checks.iter().map(line).collect()
        };
        let result = match failed.as_slice() {
            [] => Ok(data),
            _ => Err(Error::new(
                Code::ExpectationFailed,
                format!("the desktop lacks: {}", failed.join(", ")),
            )
            .with_details(data)),
        };
        Ok(Outcome::Report { envelope: Envelope::new("", result), lines })
    }
}
