//! `helve architecture audit`: what the catalog amounts to, counted from it now.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use clap::Subcommand;
use helve_core::{Backend, Contract, Dimension, Effect, Result};
use serde_json::{Value, json};

use crate::app::App;
use crate::render::Outcome;
use crate::{builtin, cli};

const CONTROL_STAGES: [&str; 9] = [
    "intent",
    "select",
    "govern",
    "act",
    "observe",
    "diagnose",
    "repair-or-reroute",
    "deliver",
    "expose",
];
const LIFECYCLE_STEPS: [&str; 6] = ["resolve", "validate", "authorize", "run", "redact", "record"];

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub(crate) enum Architecture {
    /// Count the catalog by source, effect, reach, evidence and readiness
    Audit,
}

fn tally<Keys: IntoIterator<Item = String>>(
    contracts: &[&Contract],
    keys: impl Fn(&Contract) -> Keys,
) -> Value {
    let mut counts = BTreeMap::<_, usize>::new();
    contracts
        .iter()
        .flat_map(|contract| keys(contract))
        .for_each(|key| *counts.entry(key).or_default() += 1);
    json!(counts)
}

impl Architecture {
    pub(crate) fn run(self, app: &App) -> Result<Outcome> {
        let entries = app.executor.catalog().entries(|_| true);
        let contracts: Vec<_> =
            entries.iter().filter_map(|entry| entry.contract.as_ref().ok()).collect();
        let count = |test: &dyn Fn(&Contract) -> bool| {
            contracts.iter().filter(|contract| test(contract)).count()
        };
        let sites: BTreeSet<_> = entries.iter().map(|entry| entry.id.site()).collect();
        let built_in = count(&|contract| contract.origin.source == builtin::NAME);
        let broken: Vec<_> = entries
            .iter()
            .filter(|entry| entry.contract.is_err())
            .map(|entry| entry.id.to_string())
            .collect();
        let paths =
            contracts.iter().filter_map(|contract| contract.origin.path.as_deref().map(Path::new));
        let missing: Vec<_> = paths.filter(|path| path.is_absolute() && !path.exists()).collect();
        let commands = cli::hiding();
        let unreachable: Vec<_> =
            sites.iter().filter(|site| commands.iter().any(|command| command == *site)).collect();
        let readiness = |contract: &Contract| match (&contract.quarantine, contract.needs.first()) {
            (Some(_), _) => ["quarantined".to_owned()],
            (_, Some(backend)) => [format!("needs_{backend}")],
            _ => ["ready".to_owned()],
        };
        let data = json!({
            "schema_version": "1",
            "total_sites": sites.len(),
            "total_commands": entries.len(),
            "adapter_commands": entries.len() - built_in,
            "core_commands": built_in,
            "local_computer_use_commands": count(&|c| c.needs.contains(&Backend::Desktop) || c.reach.uses.contains(&Dimension::Desktop)),
            "control_stages": CONTROL_STAGES,
            "lifecycle_steps": LIFECYCLE_STEPS,
            "capability_matrix": tally(&contracts, |contract| contract.scope().summary()),
            "workflow_readiness": tally(&contracts, readiness),
            "by_source": tally(&contracts, |contract| [contract.origin.source.clone()]),
            "by_effect": tally(&contracts, |contract| [contract.effect.to_string()]),
            "by_evidence": tally(&contracts, |contract| [contract.evidence.to_string()]),
            "undeclared_writes": count(&|contract| !contract.effect_declared && contract.effect != Effect::Read),
            "broken": broken,
            "missing_source_paths": missing,
            "non_product_identities": unreachable,
            "ready_for_full_rewrite": broken.is_empty() && missing.is_empty() && unreachable.is_empty(),
        });
        Ok(Outcome::data(data, &[]))
    }
}
