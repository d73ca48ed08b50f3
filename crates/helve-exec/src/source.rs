//! Where operations come from.

use std::sync::Arc;

use async_trait::async_trait;
use helve_catalog::Listing;
use helve_core::{Contract, Object, OpId, Result};
use serde_json::Value;

use crate::Cx;
use crate::web::Url;

/// A supply of operations: it lists their contracts, and loads one on demand.
pub trait Source: Listing {
    /// The operation called `id`, or `None` if this source has none.
    /// An error means that it has one, which is broken.
    fn load(&self, id: &OpId) -> Option<Result<Operation>>;
}

/// The code behind an operation.
#[async_trait]
pub trait Handler: Send + Sync {
    /// Runs it. `args` have been checked against the contract, with defaults filled in.
    async fn run(&self, cx: &Cx, args: Object) -> Result<Value>;
}

/// A loaded operation. Only an executor can run it.
#[derive(Clone)]
pub struct Operation {
    pub(crate) contract: Arc<Contract>,
    pub(crate) handler: Arc<dyn Handler>,
    /// Set for an operation that may read only these variables, and those it declares.
    pub(crate) granted_variables: Option<Arc<[String]>>,
    /// The origins that the user named for it, which may have local addresses.
    pub(crate) named_origins: Vec<url::Origin>,
}

impl Operation {
    /// Pairs a contract with its code.
    pub fn new(contract: Contract, handler: impl Handler + 'static) -> Self {
        Self {
            contract: Arc::new(contract),
            handler: Arc::new(handler),
            granted_variables: None,
            named_origins: Vec::new(),
        }
    }

    /// Withholds the environment, but for `granted` and what the contract declares.
    #[must_use]
    pub fn restricted(self, granted: Arc<[String]>) -> Self {
        Self { granted_variables: Some(granted), ..self }
    }

    /// Lets it reach the origins of these URLs even if they are local. They must be the user's own words.
    #[must_use]
    pub fn trusting<'a>(self, named: impl IntoIterator<Item = &'a Url>) -> Self {
        Self { named_origins: named.into_iter().map(Url::origin).collect(), ..self }
    }

    /// The same operation, under the same restrictions, done by other code.
    #[must_use]
    pub fn handled_by(self, handler: impl Handler + 'static) -> Self {
        Self { handler: Arc::new(handler), ..self }
    }

    /// Lets it run although it is quarantined.
    #[must_use]
    pub fn on_trial(mut self) -> Self {
        Arc::make_mut(&mut self.contract).quarantine = None;
        self
    }

    /// Whether the environment is withheld from it.
    pub fn is_restricted(&self) -> bool {
        self.granted_variables.is_some()
    }

    /// What it promises.
    pub fn contract(&self) -> &Contract {
        &self.contract
    }
}
