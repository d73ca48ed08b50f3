//! From a description's operations to contracts and endpoints. Swagger 2 and OpenAPI 3 differ
//! in where they keep things, so each question is asked of both here.

mod arguments;

use std::collections::BTreeSet;

use helve_core::json::word;
use helve_core::text::{excerpt, spaced};
use helve_core::{Auth, Contract, Dimension, Effect, Object, OpId, Placement, Token};
use helve_exec::vault::site_of;
use helve_extract::media;
use helve_sys::parallel;
use serde_json::Value;
use url::Url;

use self::arguments::Arguments;
use super::Api;
use super::endpoint::Endpoint;
use super::security::{self, Scheme};
use crate::names::Names;
use crate::schema::{Fault, Schemas, brief, items, members};
use crate::store::Derived;

/// Of a URL that has variables, as they are filled in.
const MAX_SERVER_BYTES: usize = 8192;

const METHODS: [(&str, Effect); 9] = [
    ("get", Effect::Read),
    ("head", Effect::Read),
    ("options", Effect::Read),
    ("trace", Effect::Read),
    ("query", Effect::Read),
    ("post", Effect::UnknownWrite),
    ("put", Effect::RemoteResource),
    ("patch", Effect::RemoteResource),
    ("delete", Effect::Destructive),
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Version {
    Swagger,
    OpenApi,
}

pub(super) fn version(root: &Value) -> Option<Version> {
    let is = |key: &str, major: &str| word(&root[key]).split('.').next() == Some(major);
    is("openapi", "3")
        .then_some(Version::OpenApi)
        .or(is("swagger", "2").then_some(Version::Swagger))
}

/// A whole description.
struct Description<'a> {
    api: &'a Api,
    name: &'a str,
    root: &'a Value,
    documents: &'a Object,
    is_swagger: bool,
    /// The host that the user's credentials are for.
    home: String,
}

/// One operation in it.
struct Declared<'a> {
    id: OpId,
    path: &'a str,
    method: &'static str,
    effect: Effect,
    item: &'a Value,
    operation: &'a Value,
}

/// Every part of a description that can name servers.
fn levels<'a>(root: &'a Value, declared: &[Declared<'a>]) -> impl Iterator<Item = &'a Value> {
    std::iter::once(root).chain(declared.iter().flat_map(|one| [one.item, one.operation]))
}

/// The operations, and the URLs of the documents that they refer to and that are not there.
pub(super) fn operations(api: &Api, name: &str, documents: &Object) -> (Derived, BTreeSet<String>) {
    let root = documents.get(api.location.as_str()).unwrap_or(&Value::Null);
    let is_swagger = version(root) == Some(Version::Swagger);
    let mut description =
        Description { api, name, root, documents, is_swagger, home: String::new() };
    let (mut derived, schemas) = (Derived::default(), description.schemas());
    let declared = description.declared(&schemas, &mut derived.skipped);
    let home =
        levels(root, &declared).filter_map(|level| description.server(&[level]).ok()?).next();
    description.home = home.as_ref().and_then(Url::host_str).unwrap_or_default().to_owned();

    let mut missing = schemas.missing.take();
    let read = parallel::map(&declared, |one| {
        let schemas = description.schemas();
        let row = description
            .operation(one, &schemas)
            .map(|(contract, endpoint)| Derived::row(contract, &endpoint));
        (row, schemas.missing.take(), schemas.warning(one.id.command()))
    });
    for (one, (row, wanted, warning)) in declared.iter().zip(read) {
        missing.extend(wanted);
        match row {
            Ok(row) => {
                derived.rows.push(row);
                derived.warnings.extend(warning);
            }
            Err(fault) => derived.skipped.push(format!(
                "skipped {} {}: {fault}",
                one.method.to_uppercase(),
                excerpt(one.path, 120)
            )),
        }
    }
    if derived.skipped.is_empty() || !derived.rows.is_empty() {
        derived.warnings.extend(description.doubts(home.as_ref(), &declared));
    }
    (derived, missing)
}

impl<'a> Description<'a> {
    fn schemas(&self) -> Schemas<'a> {
        Schemas::new(self.root, Some(self.documents))
    }

    fn declared(&self, schemas: &Schemas<'a>, skipped: &mut Vec<String>) -> Vec<Declared<'a>> {
        let (mut declared, mut names) = (Vec::new(), Names::default());
        let mut skip =
            |what: &str, fault| skipped.push(format!("skipped {}: {fault}", excerpt(what, 120)));
        let paths = schemas.resolve(&self.root["paths"]).unwrap_or_else(|fault| {
            skip("all paths", fault);
            &Value::Null
        });
        for (path, item) in members(paths).filter(|(path, _)| !path.starts_with("x-")) {
            let Ok(item) = schemas.resolve(item).map_err(|fault| skip(path, fault)) else {
                continue;
            };
            for (method, effect) in
                METHODS.into_iter().filter(|(method, _)| item.get(method).is_some())
            {
                let operation = match schemas.resolve(&item[method]) {
                    Ok(operation) if operation.is_object() => operation,
                    other => {
                        let fault = other.err().unwrap_or_else(|| "it is not an object".to_owned());
                        skip(&format!("{} {path}", method.to_uppercase()), fault);
                        continue;
                    }
                };
                let own = Some(word(&operation["operationId"]))
                    .filter(|id| id.contains(char::is_alphanumeric));
                let command =
                    names.command(&own.unwrap_or_else(|| format!("{method} {path}").into()));
                let id = OpId::new(self.name, &command).expect("both names have been made valid");
                declared.push(Declared { id, path, method, effect, item, operation });
            }
        }
        declared
    }

    /// What the user should know before the first call.
    fn doubts(&self, home: Option<&Url>, declared: &[Declared<'_>]) -> Vec<String> {
        let mut doubts = Vec::new();
        let is_named = |url: &Url| self.api.named().any(|named| named.origin() == url.origin());
        let is_local = |url: &Url| url.host().is_some_and(|host| helve_net::is_loopback(&host));
        doubts.extend(match home {
            _ if declared.is_empty() => Some("the description has no operations".to_owned()),
            None => Some("the description names no server; add it again with --base-url URL".to_owned()),
            Some(url) if is_local(url) && !is_named(url) => {
                Some(format!("its server is local, so calls need --allow-local, unless you add it with --base-url {url}"))
            }
            Some(_) => None,
        });
        let known: BTreeSet<_> = levels(self.root, declared)
            .flat_map(|level| members(&level["servers"][0]["variables"]))
            .map(|(name, _)| name)
            .collect();
        let unknown = self.api.server_variables.keys().filter(|name| !known.contains(name));
        doubts.extend(unknown.map(|name| format!("no server has the variable `{name}`")));
        doubts
    }

    /// The first server of the first of `levels` that has any.
    fn server(&self, levels: &[&Value]) -> Result<Option<Url>, Fault> {
        let Api { base_url, location, server_variables, .. } = self.api;
        let web_location = Some(location).filter(|location| location.scheme() != "file");
        if base_url.is_some() {
            return Ok(base_url.clone());
        }
        let mut url = "/".to_owned();
        if self.is_swagger {
            let schemes = levels
                .iter()
                .map(|level| items(&level["schemes"]))
                .find(|schemes| !schemes.is_empty());
            let scheme = match schemes {
                Some(schemes) if schemes.contains(&"https".into()) => "https",
                Some(_) => "http",
                None => web_location.map_or("https", Url::scheme),
            };
            let origin = self.root["host"].as_str().map(|host| format!("{scheme}://{host}"));
            url = format!(
                "{}/{}",
                origin.unwrap_or_default(),
                word(&self.root["basePath"]).trim_start_matches('/')
            );
        } else if let Some(server) = levels.iter().find_map(|level| level["servers"].get(0)) {
            url = word(&server["url"]).into_owned();
            for (name, variable) in members(&server["variables"]) {
                let allowed = Vec::from_iter(items(&variable["enum"]).iter().map(word));
                let value = match server_variables.get(name) {
                    Some(value) if allowed.is_empty() || allowed.contains(&value.into()) => {
                        value.into()
                    }
                    Some(value) => {
                        return Err(format!(
                            "the server variable `{name}` is `{value}`, not one of {}",
                            allowed.join(", ")
                        ));
                    }
                    None => word(&variable["default"]),
                };
                // A value may name later variables, each of which multiplies its size.
                let hole = format!("{{{name}}}");
                let holes = url.matches(&hole).count();
                let rest = url.len() - holes * hole.len();
                if rest.saturating_add(holes.saturating_mul(value.len())) > MAX_SERVER_BYTES {
                    return Err(format!("its server's URL is over {MAX_SERVER_BYTES} bytes"));
                }
                url = url.replace(&hole, &value);
            }
        }
        let parsed = Url::options().base_url(web_location).parse(&url).ok();
        Ok(parsed
            .filter(|parsed| matches!(parsed.scheme(), "http" | "https") && !url.contains('{')))
    }

    /// The alternatives that helve can serve.
    fn security(
        &self,
        required: &'a Value,
        server: Option<&Url>,
        schemas: &Schemas<'a>,
    ) -> Vec<Vec<Scheme>> {
        let defined = if self.is_swagger {
            &self.root["securityDefinitions"]
        } else {
            &self.root["components"]["securitySchemes"]
        };
        let scheme = |(name, scopes): (&String, &Value)| {
            let variable = security::variable(&format!("{} {name}", self.name));
            Scheme::read(variable, schemas.resolve(&defined[name]).ok()?, scopes, server)
        };
        let alternatives = items(required)
            .iter()
            .filter_map(|all| members(all).map(scheme).collect::<Option<Vec<_>>>());
        alternatives.filter(|all| !all.is_empty()).collect()
    }

    /// JSON if a success can be that, and else whatever it can be.
    fn accept(&self, operation: &'a Value) -> Option<String> {
        // What is only answered is no reason to fetch another document.
        let schemas = self.schemas();
        let successes =
            members(&operation["responses"]).filter(|(status, _)| status.starts_with('2'));
        let contents = successes.filter_map(|(_, response)| schemas.resolve(response).ok());
        let produced = items(operation.get("produces").unwrap_or(&self.root["produces"]))
            .iter()
            .filter_map(Value::as_str);
        let mut types: Vec<_> = contents
            .flat_map(|response| members(&response["content"]))
            .map(|(name, _)| name.as_str())
            .chain(produced)
            .collect();
        types.retain(|name| name.contains('/') && !name.contains(char::is_control));
        types.dedup();
        let json = types.iter().find(|name| media::is_json(name)).map(|&name| name.to_owned());
        json.or(Some(types.join(", ")).filter(|all| !all.is_empty()))
    }

    fn operation(
        &self,
        declared: &Declared<'a>,
        schemas: &Schemas<'a>,
    ) -> Result<(Contract, Endpoint), Fault> {
        let &Declared { ref id, path, method, effect, item, operation } = declared;
        let method = method.to_uppercase();
        let server = self.server(&[operation, item, self.root])?;
        let host = server.as_ref().and_then(Url::host_str).unwrap_or(&self.home).to_owned();
        let is_at_home = site_of(&host) == site_of(&self.home);
        let required = operation.get("security").unwrap_or(&self.root["security"]);
        let security =
            if is_at_home { self.security(required, server.as_ref(), schemas) } else { Vec::new() };
        // A fragment only tells two operations at one path apart.
        let path = format!("/{}", path.split('#').next().unwrap_or(path).trim_start_matches('/'));
        let Arguments { params, parameters, body, .. } =
            Arguments::read(self, declared, &path, &security, schemas)?;

        let said = [&operation["summary"], &operation["description"], &item["summary"]].map(brief);
        let said = said
            .into_iter()
            .find(|text| !text.is_empty())
            .unwrap_or_else(|| format!("{method} {path}"));
        let mark = if operation["deprecated"] == true { " (deprecated)" } else { "" };
        let mut contract = Contract::new(id.clone(), said + mark, effect);
        let tags = items(&operation["tags"]).iter().map(|tag| spaced(&word(tag)));
        contract.examples =
            vec![Vec::from_iter(tags.chain([format!("{method} {path}")])).join(" ")];
        (contract.kind, contract.params, contract.returns_any) =
            (super::KIND.to_owned(), params, true);
        contract.timeout_ms = self.api.timeout_ms.unwrap_or(contract.timeout_ms);
        contract.reach.uses = vec![Dimension::Network];
        contract.reach.domain = Some(host.clone()).filter(|host| !host.is_empty());
        self.name.clone_into(&mut contract.origin.source);

        // A description that says nothing of security may still take a token, as GitHub's does.
        let first = security.first().map(|all| all[0].placement.clone());
        let placement =
            first.or_else(|| (is_at_home && required.is_null()).then(Placement::bearer));
        let variable =
            self.api.token_variable.clone().unwrap_or_else(|| security::variable(self.name));
        let login = &mut contract.login;
        login.variables.extend(placement.as_ref().map(|_| variable.clone()));
        login.variables.extend(
            security
                .iter()
                .flatten()
                .flat_map(Scheme::variables)
                .chain(self.api.headers.variables()),
        );
        login.token = placement.map(|placement| Token {
            variable: Some(variable),
            placement,
            optional: true,
            device_flow: None,
        });
        login.host = host;
        contract.auth = if security.is_empty() { Auth::Public } else { Auth::Token };

        let accept = self.accept(operation);
        Ok((
            contract,
            Endpoint { method, server, path, parameters, body, accept, security, is_at_home },
        ))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The hosts of the operations, and what was skipped, when each of `count` variables
    /// stands for the next one twice.
    fn doubled(count: usize) -> (Vec<String>, Vec<String>) {
        let location = "https://a.test/api.json";
        let api = json!({ "location": location, "server_variables": {}, "headers": [] });
        let default =
            |left| if left == 0 { "a".to_owned() } else { format!("{{{}}}", left - 1).repeat(2) };
        let variable = |left: usize| (left.to_string(), json!({ "default": default(left) }));
        let variables: Value = (0..=count).rev().map(variable).collect();
        let root = json!({
            "openapi": "3.1.0",
            "servers": [{ "url": format!("https://{{{count}}}.test"), "variables": variables }],
            "paths": { "/a": { "get": {} } },
        });
        let documents = Object::from_iter([(location.to_owned(), root)]);
        let (derived, _) = operations(&serde_json::from_value(api).unwrap(), "api", &documents);
        (
            derived.rows.into_iter().map(|(contract, _)| contract.login.host).collect(),
            derived.skipped,
        )
    }

    #[test]
    fn server_variables_cannot_multiply_without_end() {
        assert_eq!(doubled(2).0, ["aaaa.test"]);
        assert_eq!(doubled(64).1, ["skipped GET /a: its server's URL is over 8192 bytes"]);
    }
}
