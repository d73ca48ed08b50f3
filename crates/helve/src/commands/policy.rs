//! `helve policy`: try the permission rules, or start a file of them.

use clap::Subcommand;
use helve_core::{Error, Result};
use helve_sys::fs::{self, Audience};
use serde_json::json;

use super::run::Invocation;
use crate::app::App;
use crate::render::Outcome;

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub(crate) enum Policy {
    /// Say which rule decides a call, and why, without running it
    Check {
        /// The call, as it would be typed after `helve`
        #[arg(
            required = true,
            trailing_var_arg = true,
            allow_hyphen_values = true,
            value_name = "SITE COMMAND [ARGS]"
        )]
        words: Vec<String>,
    },
    /// Write a commented rules file to start from
    Init,
}

pub(super) fn check(app: &App, invocation: Invocation) -> Result<Outcome> {
    let command = invocation.operation.contract().id.to_string();
    let (call, warning) = invocation.into_call(app)?;
    let plan = app.plan(call)?;
    let data = json!({
        "command": command,
        "decision": plan.policy["enforcement"],
        "reason": match plan.policy["enforcement"].as_str() {
            Some("deny") => plan.ruling.explain(),
            _ => format!("{}; {}", plan.ruling.explain(), plan.policy["reason"].as_str().unwrap_or_default()),
        },
        "rule": plan.ruling.id,
        "rules_file": plan.ruling.file,
        "profile": plan.policy["profile"],
        "effect": plan.policy["effect"],
        "request": plan.first_act.as_ref().ok(),
    });
    let unreached = plan.first_act.err().map(|error| {
        format!("no real target was checked, since the call would fail first: {error}")
    });
    Ok(Outcome::data(data, &[]).warn(warning.into_iter().chain(unreached)))
}

pub(super) fn init(app: &App) -> Result<Outcome> {
    let path = app.host().home.path("permission-rules.yaml");
    let taken = ["json", "yaml", "yml"]
        .map(|extension| path.with_extension(extension))
        .into_iter()
        .find(|p| fs::may_exist(p));
    if let Some(taken) = taken {
        return Err(Error::invalid_input(format!("{} exists already", taken.display())));
    }
    if !app.globals.dry_run {
        fs::write_durably(&path, include_bytes!("policy/starter.yaml"), Audience::Owner)?;
    }
    let moved = app
        .host()
        .env
        .setting("PERMISSION_RULES_PATH")
        .map(|named| format!("this file is not read while the rules path is set to {named}"));
    Ok(Outcome::data(json!({ "path": path.display().to_string() }), &[])
        .warn(moved)
        .rehearsed(app.globals.dry_run))
}
