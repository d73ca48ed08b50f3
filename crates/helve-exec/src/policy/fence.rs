//! The rules, in a form that a back end in another process can apply.
//!
//! A page makes requests that no handler sees, between calls too. So each call hands
//! its browser the text of the rules, which is judged there by the same code.

use std::net::IpAddr;
use std::path::{Path, PathBuf};

use helve_core::{Access, Code, Contract, Effect, Error, Object, OpId, Result, Scope};
use serde::{Deserialize, Serialize};
use url::{Host, Url};

use super::rules::RuleFile;
use super::{Bucket, RuleBook, Subject, Target, access_of};
use crate::{AddressGuard, address};

/// Which addresses that are not on the public internet may be contacted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Locals {
    /// None.
    #[default]
    None,
    /// This machine's own.
    Loopback,
    /// Any.
    All,
}

/// An operation, as rules see it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Actor {
    id: OpId,
    effect: Effect,
    scope: Scope,
    args: Option<Object>,
}

impl Actor {
    pub(crate) fn new(contract: &Contract, args: Option<Object>) -> Self {
        Self { id: contract.id.clone(), effect: contract.effect, scope: contract.scope(), args }
    }
}

/// What a [`Fence`] is made from.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Charter {
    /// Each rules file and its text.
    pub(crate) files: Vec<(PathBuf, String)>,
    pub(crate) user_home: Option<PathBuf>,
    pub(crate) credential_stores: Vec<PathBuf>,
    /// The call, which acts on a page.
    pub(crate) caller: Actor,
    /// What a page's own requests count as.
    pub(crate) page: Actor,
    /// Which local addresses are open to it.
    pub locals: Locals,
}

/// Says where a browser may go.
#[derive(Debug)]
pub struct Fence {
    charter: Charter,
    rules: RuleBook,
}

impl Fence {
    /// Reads the rules in `charter`.
    pub fn new(charter: Charter) -> Result<Self> {
        let read = |(path, text): &(PathBuf, String)| RuleFile::from_text(path, text.clone());
        let files = charter.files.iter().map(read).collect::<Result<_, _>>();
        let files =
            files.map_err(|why| Error::config(format!("the rules cannot be used: {why}")))?;
        Ok(Self { rules: RuleBook { files, user_home: charter.user_home.clone() }, charter })
    }

    /// Whether there is any rules file.
    pub fn has_rules(&self) -> bool {
        !self.rules.is_empty()
    }

    /// Which local addresses are open.
    pub fn locals(&self) -> Locals {
        self.charter.locals
    }

    /// Refuses a request of a page: a navigation, a redirect, a frame or any other.
    pub fn check_request(&self, url: &Url, access: Access) -> Result<()> {
        self.check_url(&self.charter.page, url, access)?;
        let host = url.host_str().unwrap_or_default();
        match url.host() {
            Some(Host::Ipv4(address)) => self.check(host, address.into()),
            Some(Host::Ipv6(address)) => self.check(host, address.into()),
            Some(Host::Domain(name))
                if name.trim_end_matches('.').rsplit('.').next() == Some("localhost") =>
            {
                self.check_locality(host, IpAddr::from([127, 0, 0, 1]))
            }
            _ => Ok(()),
        }
    }

    /// Refuses a connection to `host`.
    pub fn check_host(&self, host: &str) -> Result<()> {
        self.enforce(
            &self.charter.page,
            &Target::new(Bucket::Domains, vec![host.to_owned()], Access::Read),
        )
    }

    /// Refuses to let the call look at, or act on, a document at `url`.
    pub fn check_document(&self, url: &str) -> Result<()> {
        let Ok(url) = Url::parse(url.trim_start_matches("blob:")) else { return Ok(()) };
        let Charter { caller, page, .. } = &self.charter;
        let access = access_of(caller.effect);
        self.check_url(page, &url, Access::Read).and_then(|()| self.check_url(caller, &url, access))
    }

    fn check_url(&self, actor: &Actor, url: &Url, access: Access) -> Result<()> {
        match (url.scheme(), url.to_file_path()) {
            ("file", Ok(path)) => self.check_file(actor, &path),
            ("http" | "https" | "ws" | "wss" | "file", _) => {
                self.enforce(actor, &Target::host(url, access))
            }
            _ => Ok(()),
        }
    }

    fn check_file(&self, actor: &Actor, path: &Path) -> Result<()> {
        let target = Target::file(path, Access::Read);
        if self.charter.credential_stores.iter().any(|store| target.is_within(store)) {
            let message = format!(
                "{} is in a credential store, which operations may not touch",
                path.display()
            );
            return Err(Error::new(Code::PermissionDenied, message));
        }
        self.enforce(actor, &target)
    }

    fn check_locality(&self, host: &str, address: IpAddr) -> Result<()> {
        match self.charter.locals {
            Locals::All => Ok(()),
            Locals::Loopback if address.to_canonical().is_loopback() => Ok(()),
            _ => address::require_global(host, address),
        }
    }

    fn enforce(&self, Actor { id, effect, scope, args }: &Actor, target: &Target) -> Result<()> {
        let subject =
            Subject { id, effect: *effect, scope, args: args.as_ref(), target: Some(target) };
        self.rules.decide(&subject).enforce(&target.names[0])
    }
}

impl AddressGuard for Fence {
    fn check(&self, host: &str, address: IpAddr) -> Result<()> {
        let target = Target::new(Bucket::Domains, vec![address.to_string()], Access::Read);
        self.enforce(&self.charter.page, &target.incidental())?;
        self.check_locality(host, address)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fence(locals: Locals, rules: &str) -> Fence {
        let actor = |command, effect| {
            Actor::new(&Contract::new(OpId::new("browser", command).unwrap(), "", effect), None)
        };
        let charter = Charter {
            files: vec![("rules.yaml".into(), format!("schema_version: '2'\n{rules}"))],
            user_home: None,
            credential_stores: vec!["/keys".into()],
            caller: actor("click", Effect::UnknownWrite),
            page: actor("open", Effect::Read),
            locals,
        };
        Fence::new(serde_json::from_value(serde_json::to_value(charter).unwrap()).unwrap()).unwrap()
    }

    fn reachable(fence: &Fence, urls: &str) -> Vec<bool> {
        urls.split(' ')
            .map(|url| fence.check_request(&url.parse().unwrap(), Access::Read).is_ok())
            .collect()
    }

    #[test]
    fn local_addresses_open_in_two_steps() {
        let urls = "http://11.0.0.1 http://a.localhost. ws://[::1] http://10.0.0.1 file:///keys/a";
        let under = |locals| reachable(&fence(locals, "default: allow\nrules: []"), urls);
        assert_eq!(under(Locals::None), [true, false, false, false, false]);
        assert_eq!(under(Locals::Loopback), [true, true, true, false, false]);
        assert_eq!(under(Locals::All), [true, true, true, true, false]);
    }

    #[test]
    fn a_rule_that_allows_one_verb_opens_no_host_to_the_page() {
        let rules = "default: deny\nrules:\n- {id: a, decision: allow, match: {command: click}}\n\
                     - {id: b, decision: allow, match: {resources: {domains: [a.test, bank.test]}}}\n\
                     - {id: c, decision: deny, match: {effect: unknown_write, resources: {domains: [bank.test]}}}";
        let fence = fence(Locals::All, rules);
        assert_eq!(
            reachable(&fence, "https://x.a.test https://b.test https://bank.test"),
            [true, false, true]
        );
        let documents =
            ["https://a.test", "blob:https://b.test/1", "https://bank.test", "about:blank"];
        assert_eq!(
            documents.map(|url| fence.check_document(url).is_ok()),
            [true, false, false, true]
        );
    }
}
