//! An OpenAPI description, and after a NUL the document `other.yaml`, which it may refer to.

use std::collections::{BTreeMap, HashSet};

use helve_core::{Contract, Object};
use helve_exec::Source;
use helve_exec::web::Url;
use helve_import::openapi::Api;
use helve_import::{Imported, Settings};

use crate::machine::{self, MACHINE};

/// How many of its operations are taken as far as a request.
const PLANNED: usize = 3;

/// No two operations share a name, and no two arguments a name or a flag. Each operation loads
/// from the store, and its request goes to the host that its contract names.
pub fn check(input: &[u8]) {
    let Some((root, other)) = crate::halves(input) else { return };
    let api = Api {
        location: "http://api.test/root.yaml".parse().expect("it is a URL"),
        base_url: None,
        server_variables: BTreeMap::new(),
        headers: Settings::default(),
        token_variable: None,
        timeout_ms: None,
    };
    let errand = api.fetch("api");
    let pages = [("/root.yaml", root), ("/other.yaml", other)];
    let call = machine::call(errand.operation.clone(), Object::new(), &pages);
    crate::finish(MACHINE.executor.call(call, &MACHINE.caller));
    let Some(fetched) = errand.found() else { return };

    let contracts = fetched.summary().contracts;
    assert_distinct(contracts.iter().map(|contract| contract.id.to_string()));
    fetched.store(&MACHINE.path("api")).expect("it can be stored");
    let source = Imported::new("api", "api", MACHINE.path("api"), &[]);
    for (at, contract) in contracts.iter().enumerate() {
        assert_distinct(contract.params.iter().map(|param| param.name.clone()));
        assert_distinct(contract.params.iter().map(|param| param.flag()));
        let operation = source.load(&contract.id).expect("it is there").expect("it loads");
        if at < PLANNED {
            let call = machine::call(operation, examples(contract), &[]);
            let plan = crate::finish(MACHINE.executor.plan(call, &MACHINE.caller));
            let act = plan.and_then(|plan| plan.first_act).ok().flatten().unwrap_or_default();
            if let Some(url) = act["url"].as_str().and_then(|url| Url::parse(url).ok()) {
                assert_eq!(url.host_str(), contract.reach.domain.as_deref());
            }
        }
    }
}

fn assert_distinct(names: impl Iterator<Item = String>) {
    let mut seen = HashSet::new();
    names.for_each(|name| assert!(seen.insert(name.clone()), "`{name}` is given twice"));
}

fn examples(contract: &Contract) -> Object {
    let params = contract.params.iter().filter(|param| param.name != "body_file");
    params.map(|param| (param.name.clone(), param.example())).collect()
}
