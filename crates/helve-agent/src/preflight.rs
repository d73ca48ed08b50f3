//! What is checked before a run, in its one order.

use std::path::Path;
use std::time::{Duration, SystemTime};

use helve_core::text::excerpt;
use helve_model::Provider;
use helve_sys::confinement::Confinement;
use helve_sys::{Environment, fs};
use serde::Serialize;

use crate::{Request, Sandbox, dotenv};

/// A login that ends sooner than this may end during the run.
const SOON: Duration = Duration::from_secs(3600);

/// Something that is wrong, or may go wrong.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// `workspace_missing`, `state_in_workspace`, `dotenv_risky`, `model_missing`, `auth_missing`,
    /// `auth_expired`, `auth_expiring` or `sandbox_unavailable`.
    pub code: &'static str,
    /// What was found.
    pub message: String,
    /// Whether the run cannot start.
    pub blocks: bool,
}

pub(crate) fn check(
    request: &Request,
    provider: &Provider,
    state: &Path,
    env: &Environment,
) -> Vec<Finding> {
    let (workspace, mut all) = (&request.workspace, Vec::new());
    let mut found = |code, blocks, message| all.push(Finding { code, message, blocks });
    if !workspace.is_dir() {
        found(
            "workspace_missing",
            true,
            format!("the workspace {} is not a folder", workspace.display()),
        );
        return all;
    }
    let way_out = |is_allowed: bool, advice: &'static str| if is_allowed { "" } else { advice };
    if fs::resolve(state).starts_with(fs::resolve(workspace)) {
        let advice = way_out(
            request.allow_state_in_workspace,
            ": give another --state-dir, or --allow-state-in-workspace",
        );
        let message = format!(
            "the state folder {} is inside the workspace, where the agent's searches would read it{advice}",
            state.display()
        );
        found("state_in_workspace", !request.allow_state_in_workspace, message);
    }
    let risk = dotenv::names(workspace).map_or_else(
        |error| Some(format!("the workspace's .env cannot be checked ({error})")),
        |mut names| {
            names.retain(|name| dotenv::is_risky(name));
            (!names.is_empty())
                .then(|| format!("the workspace's .env sets {}", excerpt(&names.join(", "), 300)))
        },
    );
    if let Some(risk) = risk {
        let advice = way_out(request.allow_dotenv, ": change that, or give --allow-dotenv");
        found("dotenv_risky", !request.allow_dotenv, format!("{risk}{advice}"));
    }
    if request.model.is_none() {
        found(
            "model_missing",
            true,
            format!("{} has no default model: give --model", provider.name),
        );
    }
    match provider
        .credential(env)
        .map(|it| it.expires.map(|at| at.duration_since(SystemTime::now())))
    {
        Err(why) => found("auth_missing", true, why),
        Ok(Some(Err(_))) => {
            found("auth_expired", true, "the Codex token has expired: run `codex login`".to_owned())
        }
        Ok(Some(Ok(left))) if left < SOON => found(
            "auth_expiring",
            false,
            format!(
                "the Codex token expires in {} minutes, and helve does not refresh it",
                left.as_secs() / 60
            ),
        ),
        Ok(_) => {}
    }
    if request.sandbox != Sandbox::Off && Confinement::landlock_abi().is_none() {
        let message = "this system has no Landlock, so commands cannot be confined; --sandbox off does without";
        found("sandbox_unavailable", request.sandbox == Sandbox::ReadOnly, message.to_owned());
    }
    all
}
