//! Well-known programs, which need no `helve add`. One counts as installed if it is on `PATH`
//! under any of its names: nothing is run, since programs agree on no flag that is safe to try.

use helve_catalog::{Inventory, Listing};
use helve_core::{OpId, Result};
use helve_exec::{Operation, Source};

use crate::{SITE, Wrapped};

/// These programs, as a source.
#[derive(Debug)]
pub struct Known;

impl Known {
    /// The name of this source.
    pub const NAME: &str = "known";

    /// Each program and its name, sorted.
    pub fn all() -> impl Iterator<Item = (String, Wrapped)> {
        let table = csv::Reader::from_reader(&include_bytes!("known.csv")[..]);
        table.into_deserialize().map(|row| {
            let [name, binaries, tags, description, install]: [String; 5] =
                row.expect("the table is part of the program");
            let list = |field: &str| Vec::from_iter(field.split(' ').map(String::from));
            let mut other_names = list(&binaries);
            let command = other_names.remove(0);
            (
                name,
                Wrapped {
                    command,
                    other_names,
                    description,
                    tags: list(&tags),
                    install: Some(install),
                    ..Wrapped::default()
                },
            )
        })
    }

    /// The program called `name`.
    pub fn find(name: &str) -> Option<Wrapped> {
        Self::all().find(|(known, _)| known == name).map(|(_, program)| program)
    }
}

/// Most of them are not installed, and all they say of themselves is a line. So they stay out of
/// search, and `helve ext list` shows them.
impl Listing for Known {
    fn inventory(&self) -> Inventory<'_> {
        Inventory::Empty
    }
}

impl Source for Known {
    fn load(&self, id: &OpId) -> Option<Result<Operation>> {
        let program = (id.site() == SITE).then(|| Self::find(id.command()))??;
        let mut contract = program.contract(id.command());
        Self::NAME.clone_into(&mut contract.origin.source);
        Some(Ok(Operation::new(contract, program)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_is_sorted_and_whole() {
        let ids = Vec::from_iter(Known::all().map(|(name, program)| program.contract(&name).id));
        assert!(ids.len() >= 40 && ids.is_sorted_by(|a, b| a < b));
        assert!(Known::all().all(
            |(_, p)| !p.description.is_empty() && p.install.is_some_and(|hint| hint.len() > 8)
        ));
    }
}
