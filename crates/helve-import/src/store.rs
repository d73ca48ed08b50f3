//! An imported source on disk. Its folder is written once, and replaced by another on an update.
//!
//! | File | Holds |
//! | --- | --- |
//! | `definition.json` | The format's version, and what the user said |
//! | `described.json` | The documents or tools that were fetched |
//! | `operations` | What this build derives from those two: a line for each command, sorted |
//!
//! A call finds its line by bisection, so it costs the same in a source of any size.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use helve_catalog::{Entry, Folder, Inventory, Listing};
use helve_core::{Contract, Error, Object, OpId, Result};
use helve_exec::{Operation, Source};
use helve_sys::fs::{self, Audience, Draft, Mapping};
use helve_sys::stamp;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;

use crate::{mcp, openapi, program};

const VERSION: u32 = 1;
const DEFINITION: &str = "definition.json";
const DESCRIBED: &str = "described.json";
const TABLE: &str = "operations";
const MAX_FILE_BYTES: u64 = 1 << 30;

/// What the user said of a source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Definition {
    /// A program.
    Cli(program::Wrapped),
    /// A described web API.
    Openapi(openapi::Api),
    /// An MCP server.
    Mcp(mcp::Server),
}

impl Definition {
    /// The word for what it is.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Cli(_) => program::KIND,
            Self::Openapi(_) => openapi::KIND,
            Self::Mcp(_) => mcp::KIND,
        }
    }

    /// Its program, file or address, without what might be a secret.
    pub fn origin(&self) -> String {
        match self {
            Self::Cli(program::Wrapped { command, .. })
            | Self::Mcp(mcp::Server { via: mcp::Via::Stdio(mcp::Local { command, .. }), .. }) => {
                command.clone()
            }
            Self::Openapi(openapi::Api { location: url, .. })
            | Self::Mcp(mcp::Server { via: mcp::Via::Http(mcp::Remote { url, .. }), .. }) => {
                openapi::shown(url)
            }
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    source: T,
}

/// A source that is ready to be stored.
pub struct Fetched {
    pub(crate) definition: Definition,
    pub(crate) described: Object,
    pub(crate) derived: Derived,
}

/// The operations that a description yields.
#[derive(Default)]
pub(crate) struct Derived {
    /// Each contract, with only the types of its arguments' shapes, and its line of the table.
    pub(crate) rows: Vec<(Contract, String)>,
    /// What was left out, and why.
    pub(crate) skipped: Vec<String>,
    pub(crate) warnings: Vec<String>,
}

/// A contract, and what its handler needs.
#[derive(Serialize, Deserialize)]
struct Row<C, D>(C, D);

impl Derived {
    pub(crate) fn row(mut contract: Contract, detail: &impl Serialize) -> (Contract, String) {
        let row = serde_json::to_string(&Row(&contract, detail)).expect("a contract is plain data");
        let line = format!("{}\t{row}\n", contract.id.command());
        // The shapes are nearly all of a large import's memory, and the line has them.
        let shapes = contract.params.iter_mut().filter_map(|param| param.shape.as_mut());
        shapes.for_each(|shape| *shape = json!({ "type": shape["type"] }));
        (contract, line)
    }

    /// The first line names the build, since another may derive other operations.
    fn table(&self) -> Vec<Cow<'_, str>> {
        let mut lines = Vec::from_iter(self.rows.iter().map(|(_, line)| Cow::from(line)));
        lines.sort_unstable();
        lines.insert(0, heading().into());
        lines
    }

    fn write_table(&self, dir: &Path) -> Result<()> {
        let mut draft = Draft::create(&dir.join(TABLE), Audience::Owner)?;
        self.table().iter().try_for_each(|line| draft.write(line.as_bytes()))?;
        draft.commit_durably()
    }
}

fn heading() -> String {
    format!("{:016x}\n", stamp::of_program())
}

/// What a person is told of a source.
pub struct Summary<'a> {
    /// Its operations.
    pub contracts: Vec<&'a Contract>,
    /// What was left out, and why.
    pub skipped: &'a [String],
    /// What will not work as it is.
    pub warnings: &'a [String],
}

impl Fetched {
    /// A source that has described itself with `described`.
    pub(crate) fn new(name: &str, definition: Definition, described: Object) -> Self {
        let derived = match &definition {
            Definition::Cli(wrapped) => Derived {
                rows: vec![Derived::row(wrapped.contract(name), &())],
                ..Derived::default()
            },
            Definition::Openapi(api) => api.derive(name, &described).0,
            Definition::Mcp(server) => server.derive(name, &described),
        };
        Self { definition, described, derived }
    }

    /// A source with nothing fetched: a program, or a server that wants a sign-in first.
    pub fn bare(name: &str, definition: Definition) -> Self {
        Self::new(name, definition, Object::new())
    }

    /// What the user said of it.
    pub fn definition(&self) -> &Definition {
        &self.definition
    }

    /// What it offers.
    pub fn summary(&self) -> Summary<'_> {
        let contracts = self.derived.rows.iter().map(|(contract, _)| contract).collect();
        Summary { contracts, skipped: &self.derived.skipped, warnings: &self.derived.warnings }
    }

    fn files(&self) -> Result<[(&'static str, Vec<u8>); 2]> {
        let definition = Versioned { version: VERSION, source: &self.definition };
        let unfit = |error| Error::invalid_input(format!("the source cannot be stored: {error}"));
        Ok([
            (DESCRIBED, serde_json::to_vec(&self.described).map_err(unfit)?),
            (DEFINITION, serde_json::to_vec_pretty(&definition).map_err(unfit)?),
        ])
    }

    /// Whether `dir` holds just this.
    pub fn is_stored_in(&self, dir: &Path) -> bool {
        let is_there = |(name, bytes): &(_, _)| {
            fs::read(&dir.join(name), MAX_FILE_BYTES).is_ok_and(|old| old == *bytes)
        };
        self.files().is_ok_and(|files| files.iter().all(is_there))
    }

    /// Writes it into a new folder.
    pub fn store(&self, dir: &Path) -> Result<()> {
        for (name, bytes) in self.files()? {
            fs::write_durably(&dir.join(name), &bytes, Audience::Owner)?;
        }
        self.derived.write_table(dir)
    }
}

/// The row of `command` among sorted lines.
fn find<'a>(mut lines: &'a [u8], command: &str) -> Option<&'a [u8]> {
    let key = format!("{command}\t");
    while !lines.is_empty() {
        let (before, _) = lines.split_at(lines.len() / 2);
        let (before, rest) =
            lines.split_at(before.iter().rposition(|&b| b == b'\n').map_or(0, |at| at + 1));
        let (line, after) = rest.split_at(rest.iter().position(|&b| b == b'\n')? + 1);
        match line.strip_prefix(key.as_bytes()) {
            Some(row) => return Some(row),
            None if line < key.as_bytes() => lines = after,
            None => lines = before,
        }
    }
    None
}

/// A stored source.
#[derive(Debug)]
pub struct Imported {
    name: String,
    site: String,
    dir: PathBuf,
    granted: Arc<[String]>,
}

impl Imported {
    /// The source `name`, whose operations are those of `site`. It reads nothing yet.
    pub fn new(name: &str, site: &str, dir: PathBuf, granted: &[String]) -> Self {
        Self { name: name.to_owned(), site: site.to_owned(), dir, granted: granted.into() }
    }

    fn damaged(&self, why: &dyn std::fmt::Display) -> Error {
        Error::config(format!("the source `{}` cannot be read: {why}", self.name))
            .suggest("Add it again, or drop it with `helve sources remove`.")
    }

    fn parse<'a, T: Deserialize<'a>>(&self, json: &'a [u8]) -> Result<T> {
        serde_json::from_slice(json).map_err(|error| self.damaged(&error))
    }

    fn read(&self, name: &str) -> Result<Vec<u8>> {
        fs::read(&self.dir.join(name), MAX_FILE_BYTES).map_err(|error| self.damaged(&error))
    }

    /// What the user said of it.
    pub fn definition(&self) -> Result<Definition> {
        let text = self.read(DEFINITION)?;
        match self.parse::<Versioned<&RawValue>>(&text)? {
            Versioned { version: VERSION, source } => self.parse(source.get().as_bytes()),
            Versioned { version, .. } => {
                Err(self.damaged(&format!("version {version} needs a newer helve")))
            }
        }
    }

    /// The table, with its heading. It is made again if another build made it.
    fn table(&self) -> Result<Box<dyn AsRef<[u8]>>> {
        let path = self.dir.join(TABLE);
        if let Some(table) =
            Mapping::open(&path).ok().filter(|t| t.as_ref().starts_with(heading().as_bytes()))
        {
            return Ok(Box::new(table));
        }
        let (definition, text) = (self.definition()?, self.read(DESCRIBED)?);
        // Each is parsed by itself, so that it may nest as deep as it did when it was fetched.
        let parts = self.parse::<BTreeMap<String, &RawValue>>(&text)?.into_iter();
        let described = parts.map(|(key, part)| Ok((key, self.parse(part.get().as_bytes())?)));
        let derived =
            Fetched::new(&self.name, definition, described.collect::<Result<_>>()?).derived;
        // In a read-only home it is made anew for each call.
        let _ = derived.write_table(&self.dir);
        Ok(Box::new(derived.table().concat()))
    }

    fn row<D: DeserializeOwned>(&self, row: &[u8]) -> Result<(Contract, D)> {
        self.parse(row).map(|Row(contract, detail)| (contract, detail))
    }

    fn operation(&self, row: &[u8]) -> Result<Operation> {
        Ok(match self.definition()? {
            Definition::Cli(wrapped) => {
                Operation::new(self.row::<IgnoredAny>(row)?.0, wrapped.clone())
            }
            Definition::Openapi(api) => {
                self.row(row).map(|(contract, endpoint)| api.operation(contract, endpoint))?
            }
            Definition::Mcp(server) => self
                .row(row)
                .map(|(contract, tool)| server.operation(contract, tool, &self.granted))?,
        })
    }

    /// Every contract.
    pub fn contracts(&self) -> Result<Vec<Contract>> {
        let table = self.table()?;
        let lines = (*table).as_ref().split(|&byte| byte == b'\n');
        let rows = lines.filter_map(|line| line.splitn(2, |&byte| byte == b'\t').nth(1));
        rows.map(|row| self.row::<IgnoredAny>(row).map(|(contract, _)| contract)).collect()
    }
}

impl Listing for Imported {
    fn inventory(&self) -> Inventory<'_> {
        Inventory::Folder(self)
    }
}

impl Folder for Imported {
    fn key(&self) -> String {
        format!("imported:{}", self.dir.display())
    }

    fn root(&self) -> &Path {
        &self.dir
    }

    fn sites(&self) -> Vec<String> {
        vec![self.site.clone()]
    }

    fn files(&self, _: &str) -> Vec<String> {
        Vec::new()
    }

    /// A damaged source lists nothing. `helve doctor` and its calls say why.
    fn entries(&self, _: &str) -> Vec<Entry> {
        self.contracts().unwrap_or_default().into_iter().map(Entry::from).collect()
    }
}

impl Source for Imported {
    fn load(&self, id: &OpId) -> Option<Result<Operation>> {
        // Programs share a site, and one that is damaged must not hide the others.
        let is_other_program = self.site == program::SITE && id.command() != self.name;
        if id.site() != self.site || is_other_program {
            return None;
        }
        let load = |table: Box<dyn AsRef<[u8]>>| {
            let lines =
                (*table).as_ref().splitn(2, |&byte| byte == b'\n').nth(1).unwrap_or_default();
            find(lines, id.command()).map(|row| self.operation(row)).transpose()
        };
        self.table().and_then(load).transpose()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::find;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn bisection_finds_what_is_there(
            rows in prop::collection::btree_map("[ab-]{1,3}", "[x\t]{0,40}", 0..30),
            command in "[ab-]{1,3}",
        ) {
            let lines: String = rows.iter().map(|(name, row)| format!("{name}\t{row}\n")).collect();
            let expected = rows.get(&command).map(|row| format!("{row}\n"));
            prop_assert_eq!(find(lines.as_bytes(), &command), expected.as_ref().map(String::as_bytes));
        }
    }
}
