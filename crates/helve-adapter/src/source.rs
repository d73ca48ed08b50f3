//! A tree of adapter files as a source of operations.

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use helve_catalog::{Entry, Folder, Inventory, Listing};
use helve_core::{Object, OpId, Result};
use helve_exec::{Cx, Handler, Operation, Source};
use helve_format::{Adapter, Collection};
use serde_json::Value;

use crate::run::Job;
use crate::{Recording, drift};

/// The operations of one [`Collection`].
#[derive(Debug)]
pub struct Adapters {
    collection: Collection,
    compiled_index: Option<&'static [u8]>,
    granted_variables: Option<Arc<[String]>>,
}

impl Adapters {
    /// Files that can change at any time.
    pub fn new(collection: Collection) -> Self {
        Self { collection, compiled_index: None, granted_variables: None }
    }

    /// Files that someone else wrote, which get only the variables that they declare and `granted`.
    pub fn added(collection: Collection, granted: Vec<String>) -> Self {
        Self { granted_variables: Some(granted.into()), ..Self::new(collection) }
    }

    /// Its files.
    pub fn into_collection(self) -> Collection {
        self.collection
    }

    /// Files that were compiled in, with the index that was made from them.
    pub fn compiled(collection: Collection, index: &'static [u8]) -> Self {
        Self { compiled_index: Some(index), ..Self::new(collection) }
    }
}

impl Listing for Adapters {
    fn inventory(&self) -> Inventory<'_> {
        self.compiled_index.map_or(Inventory::Folder(self), Inventory::Compiled)
    }
}

impl Folder for Adapters {
    fn key(&self) -> String {
        format!("adapters:{}:{}", self.collection.name(), self.collection.root().display())
    }

    fn root(&self) -> &Path {
        self.collection.root()
    }

    fn sites(&self) -> Vec<String> {
        self.collection.sites()
    }

    fn files(&self, site: &str) -> Vec<String> {
        self.collection.site(site).definitions().map(str::to_owned).collect()
    }

    fn entries(&self, site: &str) -> Vec<Entry> {
        let entry = |(id, adapter): (_, Result<Adapter>)| Entry {
            id,
            contract: adapter.map(|a| a.contract),
        };
        self.collection.site(site).adapters().map(entry).collect()
    }
}

impl Source for Adapters {
    fn load(&self, id: &OpId) -> Option<Result<Operation>> {
        let adapter = self.collection.site(id.site()).load(id.command())?;
        let operation = adapter.map(|adapter| {
            let contract = adapter.contract.clone();
            Operation::new(contract, Pipeline { adapter, collection: self.collection.clone() })
        });
        Some(operation.map(|operation| {
            self.granted_variables.clone().into_iter().fold(operation, Operation::restricted)
        }))
    }
}

struct Pipeline {
    adapter: Adapter,
    collection: Collection,
}

#[async_trait]
impl Handler for Pipeline {
    async fn run(&self, cx: &Cx, args: Object) -> Result<Value> {
        let fixtures = || Recording::fixtures(&self.collection, &self.adapter.contract.id);
        drift::watch(Job::new(&self.adapter, cx, args), fixtures).await.map(Value::Array)
    }
}
