//! A tool for each operation, a page at a time.

use std::collections::HashMap;

use helve_core::{Contract, Error, OpId, Result, Surface};
use helve_exec::arguments::{self, LIMIT};
use helve_serve::{Page, Tool, names};
use serde_json::{Value, json};

use super::dialect::Dialect;
use super::{Profile, Tools};
use crate::app::App;
use crate::serving::{blocking, browser};

/// The one argument of a deferred tool.
pub(super) const WRAPPER: &str = "_args";

const PAGE_TOOLS: usize = 250;

pub(super) fn bad_cursor() -> Error {
    Error::invalid_input("this cursor did not come from this list of tools")
}

/// Without `$schema`, which names the protocol's default and which some clients cannot resolve.
pub(super) fn input_schema(contract: &Contract) -> Value {
    let mut schema = contract.input_schema();
    if let Some(keywords) = schema.as_object_mut() {
        keywords.retain(|keyword, value| keyword != "$schema" && *value != json!([]));
    }
    schema
}

/// An operation as a tool called `name`, with its own arguments.
pub(super) fn expanded(name: String, contract: &Contract, dialect: Dialect) -> Tool {
    let mut contract = browser::offered(contract);
    contract.params.retain(|param| !browser::saves_a_file(&contract.id, &param.name));
    if contract.param(LIMIT).is_none() && !contract.returns_object && !contract.returns_any {
        contract.params.push(arguments::implicit_limit());
    }
    let description = Some(contract.description.clone()).filter(|text| !text.trim().is_empty());
    Tool {
        name,
        description: description.unwrap_or_else(|| contract.id.words()),
        input: input_schema(&contract),
        output: Some(dialect.output_schema(Some(contract.output_schema()))),
        effect: contract.effect,
        is_open_world: contract.surface == Surface::Web || !contract.reach.uses.is_empty(),
    }
}

impl Tools {
    /// Every operation that has a tool, in order, and what names its tool. Under Uni-CLI's names,
    /// an operation keeps its old one if that fits and is its alone.
    fn offered(&self, app: &App) -> (Vec<OpId>, impl Fn(&OpId) -> String + use<>) {
        let (sites, dialect) = (app.executor.catalog().sites(), self.dialect);
        let ids = sites.iter().flat_map(|site| {
            site.commands.iter().filter_map(|command| OpId::new(&site.name, command))
        });
        let mut ids: Vec<_> = ids.collect();
        let mut claims = HashMap::<_, usize>::new();
        for id in ids.iter().filter(|_| dialect == Dialect::Unicli) {
            *claims.entry(names::unicli(id)).or_default() += 1;
        }
        ids.retain(|id| self.offers(id));
        let name = move |id: &OpId| match dialect {
            Dialect::Helve => names::of(dialect.as_str(), id),
            Dialect::Unicli => Some(names::unicli(id))
                .filter(|old| claims[old] == 1 && names::fits(old))
                .unwrap_or_else(|| names::hashed(dialect.as_str(), id)),
        };
        (ids, name)
    }

    fn offers(&self, id: &OpId) -> bool {
        self.sites.is_empty() || self.sites.iter().any(|site| site == id.site())
    }

    /// Most names can be read back without a look at the catalog. An old one may have rivals there.
    pub(super) fn operation_named(&self, app: &App, name: &str) -> Option<OpId> {
        let (prefix, is_old) = (self.dialect.as_str(), self.dialect == Dialect::Unicli);
        let is_plain = |id: &OpId| self.offers(id) && !(is_old && id.command().contains('_'));
        names::read(prefix, name).filter(|id| is_plain(id) && app.executor.has(id)).or_else(|| {
            let (ids, listed) = blocking(|| self.offered(app));
            let mut fitting = ids.into_iter().filter(|id| {
                listed(id) == name
                    || is_old && (names::unicli(id) == name || names::hashed(prefix, id) == name)
            });
            fitting.next().filter(|_| fitting.next().is_none())
        })
    }

    /// A cursor is the last operation of the page before, so it holds while the catalog changes.
    pub(super) fn page(&self, app: &App, cursor: Option<&str>) -> Result<Page> {
        let after = cursor.map(|cursor| {
            cursor
                .split_once('/')
                .and_then(|(site, command)| OpId::new(site, command))
                .ok_or_else(bad_cursor)
        });
        let (after, (all, name)) = (after.transpose()?, self.offered(app));
        let rest = &all[all.partition_point(|id| Some(id) <= after.as_ref())..];
        let (page, later) = rest.split_at(rest.len().min(PAGE_TOOLS));
        let mut sites = Vec::from_iter(page.iter().map(OpId::site));
        sites.dedup();
        let tool = |entry: helve_catalog::Entry| {
            page.binary_search(&entry.id).ok()?;
            Some(self.generated(name(&entry.id), &entry.contract.ok()?))
        };
        let tools =
            app.executor.catalog().some_sites(&sites).into_iter().filter_map(tool).collect();
        let last = page.last().filter(|_| !later.is_empty());
        Ok(Page { tools, next: last.map(|id| format!("{}/{}", id.site(), id.command())) })
    }

    fn generated(&self, name: String, contract: &Contract) -> Tool {
        let tool = expanded(name, contract, self.dialect);
        if self.profile == Profile::Expanded {
            return tool;
        }
        let names = super::general::signature(contract);
        let wrapper = json!({ "type": "object", "description": if names.is_empty() { "None" } else { &names } });
        Tool {
            input: json!({ "type": "object", "properties": { WRAPPER: wrapper } }),
            output: None,
            ..tool
        }
    }
}
