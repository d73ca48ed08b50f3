//! What a file says, or shows, that it needs of the machine. Doubt counts as no
//! need, since a false "cannot run" hides an operation that works.

use helve_core::{Auth, Client, Contract, Platform, Prerequisites, Result};

use crate::fields::{Fields, Reader};
use crate::node::Node;
use crate::step::{Action, Step};

/// Programs that only macOS has.
const MACOS_PROGRAMS: [&str; 2] = ["osascript", "system_profiler"];

/// Programs that may be there only to start those that `binary` and `executables` name.
const SHELLS: [&str; 3] = ["bash", "sh", "zsh"];

pub(crate) fn read(
    fields: &Fields<'_>,
    reader: &Reader,
    contract: &Contract,
    pipeline: &[Step],
) -> Result<Prerequisites> {
    let native = |key| fields.get(key).filter(|node| reader.is_native(node, key));
    // Uni-CLI's labels have no fixed form, so an odd one is passed over.
    let label = |key| fields.get(key).and_then(|node| node.text().ok());
    let mut needs = Prerequisites::default();

    let mut only_system = None;

    // A step inside a branch or with a fallback may never run.
    for step in pipeline {
        match step.actions.as_slice() {
            [Action::Exec(exec)] if exec.env.iter().all(|(name, _)| name != "PATH") => {
                needs.programs.extend(exec.command.as_literal().map(str::to_owned));
            }
            [Action::Desktop(step), ..] => only_system = only_system.or(step.platform),
            [Action::OAuth2(grant)] => {
                needs.client = Some(Client {
                    site: grant.site.as_deref().unwrap_or(contract.id.site()).to_owned(),
                    variables: grant.client_id_env.clone().zip(grant.client_secret_env.clone()),
                });
            }
            _ => {}
        }
    }
    if needs.programs.iter().any(|program| SHELLS.contains(&program.as_str())) {
        needs.programs.extend(label("binary"));
        needs.programs.extend(fields.or_default("executables", Node::texts)?);
    }
    needs.install = native("install").map(Node::text).transpose()?.or_else(|| label("autoInstall"));

    if let Some(node) = native("platforms") {
        needs.platforms = node.list()?.iter().map(Node::word).collect::<Result<_>>()?;
        needs.platforms_declared = true;
    } else if let Some(platform) = only_system {
        // No guess: the step would fail elsewhere, after those before it had run.
        (needs.platforms, needs.platforms_declared) = (vec![platform], true);
    } else if label("detect").is_some_and(|test| test.ends_with("Darwin") && !test.contains('!'))
        || needs.programs.iter().any(|program| MACOS_PROGRAMS.contains(&program.as_str()))
    {
        needs.platforms = vec![Platform::MacOs];
    }

    let listed = |node: &Node| Fields::of(node)?.or_default("environment", Node::texts);
    needs.variables = fields.or_default("availability", listed)?;
    if needs.variables.is_empty() && contract.auth == Auth::Environment {
        needs.variables = fields.or_default("env", Node::texts)?;
    }
    Ok(needs)
}
