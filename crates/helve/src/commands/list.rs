//! `helve list`: every operation, sorted.

use std::collections::BTreeSet;

use clap::Args;
use helve_catalog::Entry;
use helve_core::{Auth, Contract, Result, spelling};
use serde_json::{Value, json};

use crate::app::App;
use crate::render::Outcome;

#[derive(Debug, Args, serde::Deserialize)]
pub(crate) struct List {
    /// Only sites whose name contains this
    #[arg(long)]
    site: Option<String>,

    /// Only this category
    #[arg(long)]
    category: Option<String>,

    /// Only this type, such as web-api or bridge
    #[arg(long = "type", value_name = "TYPE")]
    #[serde(rename = "type")]
    kind: Option<String>,
}

/// What stands between a caller and the operation.
fn marks(contract: &Contract) -> String {
    let auth = (contract.auth != Auth::Public).then(|| "[auth]".to_owned());
    let quarantined = contract.quarantine.as_ref().map(|_| "[quarantined]".to_owned());
    auth.into_iter().chain(quarantined).collect::<Vec<_>>().join(" ")
}

impl List {
    pub(crate) fn rows(&self, app: &App) -> Vec<Value> {
        let is = |wanted: &Option<String>, actual: &str| {
            wanted.as_ref().is_none_or(|w| w.eq_ignore_ascii_case(actual))
        };
        let row = |Entry { id, contract }| {
            let (description, category, kind, auth) = match contract {
                Ok(contract) => (
                    contract.description.clone(),
                    contract.category.clone(),
                    contract.kind.clone(),
                    marks(&contract),
                ),
                Err(error) => {
                    (error.to_string(), String::new(), String::new(), "[broken]".to_owned())
                }
            };
            (is(&self.category, &category) && is(&self.kind, &kind)).then(|| {
                json!({
                    "site": id.site(),
                    "command": id.command(),
                    "description": description,
                    "category": category,
                    "type": kind,
                    "auth": auth,
                })
            })
        };
        let entries = app
            .executor
            .catalog()
            .entries(|site| self.site.as_ref().is_none_or(|part| site.contains(part)));
        entries.into_iter().filter_map(row).collect()
    }

    pub(crate) fn run(self, app: &App) -> Result<Outcome> {
        let columns = ["site", "command", "description", "category", "type", "auth"];
        let rows = self.rows(app);
        let filters = [("category", &self.category), ("type", &self.kind)];
        let filters = filters.into_iter().filter(|_| rows.is_empty());
        let doubts =
            filters.filter_map(|(column, wanted)| Self::doubt(app, column, wanted.as_ref()?));
        let doubts = Vec::from_iter(doubts);
        Ok(Outcome::data(rows.into(), &columns).warn(doubts))
    }

    /// Says what there is, if no operation has `wanted` in a column.
    fn doubt(app: &App, column: &str, wanted: &str) -> Option<String> {
        let all = Self { site: None, category: None, kind: None }.rows(app);
        let known = all.iter().filter_map(|row| row[column].as_str()).filter(|it| !it.is_empty());
        let known = Vec::from_iter(BTreeSet::from_iter(known));
        (!known.iter().any(|it| it.eq_ignore_ascii_case(wanted)))
            .then(|| format!("--{column}: {}", spelling::not_one_of(wanted, &known)))
    }
}
