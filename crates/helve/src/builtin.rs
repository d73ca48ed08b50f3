//! Operations written in Rust. They pass through the executor like any other.

mod extract;
pub(crate) mod pdf;

use helve_catalog::{Entry, Inventory, Listing};
use helve_core::{Contract, Effect, Evidence, OpId, Origin, Param, ParamType, Result};
use helve_exec::{Operation, Source};

pub(crate) const NAME: &str = "builtin";

const OPERATIONS: &[fn() -> Operation] = &[extract::operation, pdf::operation];

pub(crate) struct Builtin {
    /// Whether the catalog leaves these out. Those typed as one word, the browser's and the desktop's still run.
    pub(crate) is_hidden: bool,
}

pub(crate) fn operations() -> impl Iterator<Item = Operation> {
    OPERATIONS.iter().map(|operation| operation())
}

fn entries() -> Vec<Entry> {
    let all = operations().chain(helve_browser::operations()).chain(helve_desktop::operations());
    all.map(|operation| operation.contract().clone().into()).collect()
}

impl Listing for Builtin {
    fn inventory(&self) -> Inventory<'_> {
        if self.is_hidden { Inventory::Empty } else { Inventory::Fixed(entries) }
    }
}

impl Source for Builtin {
    fn load(&self, id: &OpId) -> Option<Result<Operation>> {
        if id.site() == helve_browser::SITE {
            return helve_browser::operation(id.command()).map(Ok);
        }
        if id.site() == helve_desktop::SITE {
            return helve_desktop::operation(id.command()).map(Ok);
        }
        let is_offered = !self.is_hidden || id.site() == OpId::CORE;
        operations().find(|operation| is_offered && operation.contract().id == *id).map(Ok)
    }
}

/// The contract of a built-in read.
fn contract(site: &str, command: &str, description: &str, examples: &[&str]) -> Contract {
    let id = OpId::new(site, command).expect("built-in operations have valid names");
    let mut contract = Contract::new(id, description, Effect::Read);
    contract.examples = examples.iter().map(|&example| example.to_owned()).collect();
    contract.kind = NAME.to_owned();
    contract.category = "documents".to_owned();
    contract.evidence = Evidence::Real;
    contract.origin = Origin { source: NAME.to_owned(), path: None };
    contract
}

fn positional(name: &str, description: &str) -> Param {
    Param { required: true, positional: true, ..Param::new(name, ParamType::Str, description) }
}

fn count(
    name: &str,
    description: &str,
    default: u32,
    range: std::ops::RangeInclusive<u32>,
) -> Param {
    let param = Param::new(name, ParamType::Int, description).within(range);
    Param { default: Some(default.into()), ..param }
}
