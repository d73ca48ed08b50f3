//! Which rule decides. In each file any matching deny wins, then any matching
//! allow, then the default.
//!
//! A call is judged first by what its contract says, and again at each real host,
//! file and program. An allow rule that names any of those three kinds covers a real
//! target only if it names that target: a contract's claim never vouches for it.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::net::IpAddr;
use std::path::{Path, PathBuf};

use helve_core::{Access, Code, Dimension, Effect, Error, Object, OpId, Scope, json};
use helve_sys::fs;
use ipnet::IpNet;
use serde::Serialize;
use serde_json::{Number, Value};
use url::{Host, Url};

use super::rules::{Bucket, Conditions, Constraint, Decision, Rule, RuleBook, RuleFile};
use super::{Target, former};

const DEFAULT_DENY: &str = "policy-default-deny";

/// What is being judged.
pub(crate) struct Subject<'a> {
    pub(crate) id: &'a OpId,
    pub(crate) effect: Effect,
    pub(crate) scope: &'a Scope,
    /// `None` when no particular call is meant.
    pub(crate) args: Option<&'a Object>,
    pub(crate) target: Option<&'a Target>,
}

/// The verdict of the rules, and where it comes from.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Ruling {
    /// The verdict.
    pub decision: Decision,
    /// The rule that gave it. An allow that no rule gave has none.
    pub id: Option<String>,
    /// That rule's reason, or what happened instead.
    pub reason: String,
    /// The file that it is in.
    pub file: Option<String>,
}

impl Ruling {
    /// One sentence, without its subject.
    pub fn explain(&self) -> String {
        match (&self.id, self.decision) {
            (Some(id), Decision::Deny) => format!("denied by the rule `{id}`: {}", self.reason),
            (Some(id), Decision::Allow) => format!("allowed by the rule `{id}`: {}", self.reason),
            (None, _) => self.reason.clone(),
        }
    }

    /// Whether a deny rule gave it, as opposed to a default.
    pub(super) fn is_denial_by_rule(&self) -> bool {
        self.decision == Decision::Deny && self.id.as_deref() != Some(DEFAULT_DENY)
    }

    /// The error, if it is a denial of `what`.
    pub(crate) fn enforce(&self, what: &str) -> Result<(), Error> {
        if self.decision == Decision::Allow {
            return Ok(());
        }
        Err(Error::new(Code::PermissionDenied, format!("{what} is {}", self.explain()))
            .suggest("No flag or approval overrides a rule. If the call is needed, ask the person who set it."))
    }
}

impl Bucket {
    /// The dimension of a kind whose real members are checked as a call runs.
    pub(crate) fn dimension(self) -> Option<Dimension> {
        match self {
            Self::Domains => Some(Dimension::Network),
            Self::Paths => Some(Dimension::File),
            Self::Executables => Some(Dimension::Process),
            Self::Apps | Self::Accounts => None,
        }
    }

    fn of_prefix(prefix: &str) -> Option<Self> {
        match prefix {
            "domain" => Some(Self::Domains),
            "path" => Some(Self::Paths),
            "process" => Some(Self::Executables),
            "app" => Some(Self::Apps),
            "account" => Some(Self::Accounts),
            _ => None,
        }
    }
}

impl Subject<'_> {
    fn declared(&self, bucket: Bucket) -> &[String] {
        let resources = &self.scope.resources;
        match bucket {
            Bucket::Domains => &resources.domains,
            Bucket::Paths => &resources.paths,
            Bucket::Executables => &resources.executables,
            Bucket::Apps => &resources.apps,
            Bucket::Accounts => &resources.accounts,
        }
    }

    /// Whether the real members of a kind are checked as the call runs. An adapter's contract names
    /// its application, but the desktop's own verbs are for any.
    fn checks(&self, bucket: Bucket) -> bool {
        bucket.dimension().is_some() || (bucket == Bucket::Apps && self.id.site() == OpId::DESKTOP)
    }

    fn access(&self, dimension: Dimension) -> Access {
        let real = self.target.filter(|target| target.bucket.dimension() == Some(dimension));
        self.scope.dimensions[&dimension].max(real.map_or(Access::None, |target| target.access))
    }

    /// Whether the subject has a member of `bucket` that `is_named` accepts.
    /// `None` when, for this allow rule, the bucket has no bearing on the target.
    fn has(
        &self,
        bucket: Bucket,
        decision: Decision,
        is_named: impl Fn(&str) -> bool,
    ) -> Option<bool> {
        let is_checked_later = decision == Decision::Allow && self.checks(bucket);
        match self.target {
            // A file is allowed only if it is so under each of its names.
            Some(target)
                if target.bucket == bucket && is_checked_later && bucket == Bucket::Paths =>
            {
                Some(target.names.iter().all(|name| is_named(name)))
            }
            Some(target) if target.bucket == bucket => {
                Some(target.names.iter().any(|name| is_named(name)))
            }
            Some(_) if is_checked_later => None,
            // A contract knows no real paths, and may know no host or program.
            None if is_checked_later
                && (matches!(bucket, Bucket::Paths | Bucket::Apps)
                    || self.declared(bucket).is_empty()) =>
            {
                Some(true)
            }
            _ => Some(self.declared(bucket).iter().any(|name| is_named(name))),
        }
    }
}

impl RuleBook {
    pub(crate) fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub(crate) fn decide(&self, subject: &Subject<'_>) -> Ruling {
        let rulings = self.files.iter().map(|file| self.decide_by(file, subject));
        rulings
            .min_by_key(|ruling| (ruling.decision == Decision::Allow, ruling.id.is_none()))
            .unwrap_or_else(|| Ruling {
                decision: Decision::Allow,
                id: None,
                reason: "there is no rules file".to_owned(),
                file: None,
            })
    }

    fn decide_by(&self, file: &RuleFile, subject: &Subject<'_>) -> Ruling {
        let first = |decision| {
            file.rules.iter().find(|rule| rule.decision == decision && self.matches(rule, subject))
        };
        let is_incidental = subject.target.is_some_and(|target| target.is_incidental);
        let (decision, id, reason) = match first(Decision::Deny).or_else(|| first(Decision::Allow))
        {
            Some(rule) => (
                rule.decision,
                Some(rule.id.as_str()),
                rule.reason.as_deref().unwrap_or("it gives no reason"),
            ),
            None if file.default == Some(Decision::Deny) && !is_incidental => (
                Decision::Deny,
                Some(DEFAULT_DENY),
                "no allow rule matches, and the default is to deny",
            ),
            None => (Decision::Allow, None, "no rule matches, and the default is to allow"),
        };
        Ruling {
            decision,
            id: id.map(str::to_owned),
            reason: reason.to_owned(),
            file: Some(file.path.display().to_string()),
        }
    }

    fn matches<'s>(&self, rule: &Rule, subject: &Subject<'s>) -> bool {
        let (wanted, decision) = (&rule.conditions, rule.decision);
        let argument = |args: &'s Object, name: &str| {
            let renamed =
                || former::argument(subject.id, name).filter(|_| decision == Decision::Deny);
            args.get(name).or_else(|| args.get(renamed()?))
        };
        let arguments_hold = || match subject.args {
            Some(args) => wanted
                .arguments
                .iter()
                .flatten()
                .all(|(name, c)| argument(args, name).is_some_and(|v| c.holds(v))),
            None => wanted.arguments.is_none() || decision == Decision::Allow,
        };
        let resources_hold = || {
            let has = |(&bucket, names): (&Bucket, &Vec<String>)| {
                subject.has(bucket, decision, |actual| {
                    names.iter().any(|name| self.covers(bucket, name.trim(), actual))
                })
            };
            let names_real_things = wanted.resources.keys().any(|bucket| subject.checks(*bucket));
            let is_about_the_target = decision == Decision::Deny
                || !names_real_things
                || subject
                    .target
                    .is_none_or(|target| wanted.resources.contains_key(&target.bucket));
            is_about_the_target && wanted.resources.iter().all(|entry| has(entry) != Some(false))
        };
        let is_in_summary = |entry: &String| {
            let named = entry
                .trim()
                .split_once(':')
                .and_then(|(prefix, name)| Some((Bucket::of_prefix(prefix)?, name)));
            named.is_some_and(|(bucket, name)| {
                subject.has(bucket, decision, |actual| actual.eq_ignore_ascii_case(name))
                    == Some(true)
            })
        };
        names(wanted, decision, subject.id)
            && wanted.effect.is_none_or(|effect| effect == subject.effect)
            && wanted
                .dimensions
                .iter()
                .all(|(&dimension, &access)| subject.access(dimension) == access)
            && arguments_hold()
            && wanted
                .resource_summary
                .as_ref()
                .is_none_or(|entries| entries.iter().any(is_in_summary))
            && resources_hold()
    }

    /// Whether a rule's `name` covers the thing called `actual`.
    fn covers(&self, bucket: Bucket, name: &str, actual: &str) -> bool {
        match bucket {
            Bucket::Domains => covers_host(name, actual),
            Bucket::Paths if actual.starts_with("arg:") => name.eq_ignore_ascii_case(actual),
            Bucket::Paths => Path::new(actual).starts_with(self.real_path(name)),
            Bucket::Executables if name.contains(['/', '\\']) => {
                Path::new(actual) == self.real_path(name)
            }
            Bucket::Executables => {
                Path::new(actual).file_name().is_some_and(|file| file.eq_ignore_ascii_case(name))
            }
            Bucket::Apps | Bucket::Accounts => name.eq_ignore_ascii_case(actual),
        }
    }

    fn real_path(&self, name: &str) -> PathBuf {
        let path = match (Path::new(name).strip_prefix("~"), &self.user_home) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => std::path::absolute(name).unwrap_or_else(|_| name.into()),
        };
        fs::resolve(&path)
    }
}

/// Whether a rule's `site` and `command` are those of `id`.
fn names(wanted: &Conditions, decision: Decision, id: &OpId) -> bool {
    let are = |(site, command): (&str, &str)| {
        // Envelopes spell it `site.command`, and a deny in that spelling must not be idle.
        let is_command = |name: &String| {
            name == command
                || name.strip_prefix(site).and_then(|it| it.strip_prefix('.')) == Some(command)
        };
        wanted.site.as_ref().is_none_or(|name| name == site)
            && wanted.command.as_ref().is_none_or(is_command)
    };
    are((id.site(), id.command())) || decision == Decision::Deny && former::names(id).any(are)
}

/// A host in its one spelling.
enum Place<'a> {
    Address(IpAddr),
    /// Lower-case ASCII, with no port or final dot.
    Name(Cow<'a, str>),
}

fn canonical(host: &str) -> Option<Place<'_>> {
    if let Ok(address) = host.parse::<IpAddr>() {
        return Some(Place::Address(address.to_canonical()));
    }
    let bare = host
        .split_once("://")
        .map_or(host, |(_, rest)| rest)
        .trim_start_matches("*.")
        .trim_start_matches('.');
    let is_plain = bare.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.'));
    if is_plain && bare.rsplit('.').next().is_some_and(|top| top.starts_with(char::is_alphabetic)) {
        return Some(Place::Name(bare.into()));
    }
    match Url::parse(&format!("http://{bare}")).ok()?.host()? {
        Host::Domain(name) => {
            (!name.contains('*')).then(|| Place::Name(name.trim_end_matches('.').to_owned().into()))
        }
        Host::Ipv4(address) => Some(Place::Address(address.into())),
        Host::Ipv6(address) => Some(Place::Address(address.to_canonical())),
    }
}

pub(super) fn is_domain(name: &str) -> bool {
    let name = name.trim();
    // A range with a mistake in it would otherwise pass for the URL of one address.
    let is_range = name.split_once('/').is_some_and(|(_, bits)| bits.starts_with(char::is_numeric));
    name.parse::<IpNet>().is_ok()
        || canonical(name).is_some_and(|place| !is_range || matches!(place, Place::Name(_)))
}

/// A domain covers its subdomains, and a range its addresses.
pub(crate) fn covers_host(domain: &str, host: &str) -> bool {
    if domain.contains('/')
        && let Ok(range) = domain.parse::<IpNet>()
    {
        let Some(Place::Address(address)) = canonical(host) else { return false };
        return match (range, address) {
            // Only a range within `::ffff:0:0/96` is meant for IPv4.
            (IpNet::V6(range), IpAddr::V4(address)) if range.prefix_len() >= 96 => {
                range.contains(&address.to_ipv6_mapped())
            }
            _ => range.contains(&address),
        };
    }
    match canonical(domain).zip(canonical(host)) {
        Some((Place::Address(wanted), Place::Address(address))) => wanted == address,
        Some((Place::Name(domain), Place::Name(host))) => {
            host.strip_suffix(&*domain).is_some_and(|sub| sub.is_empty() || sub.ends_with('.'))
        }
        _ => false,
    }
}

/// Whole numbers are compared exactly, however large.
fn order(a: &Number, b: &Number) -> Option<Ordering> {
    a.as_i128()
        .zip(b.as_i128())
        .map(|(a, b)| a.cmp(&b))
        .or_else(|| a.as_f64().partial_cmp(&b.as_f64()))
}

impl Constraint {
    /// A value of the wrong type fails.
    fn holds(&self, value: &Value) -> bool {
        let against = |bound| value.as_number().and_then(|number| order(number, bound));
        self.min.as_ref().is_none_or(|min| against(min).is_some_and(Ordering::is_ge))
            && self.max.as_ref().is_none_or(|max| against(max).is_some_and(Ordering::is_le))
            && self
                .max_length
                .is_none_or(|most| value.as_str().is_some_and(|text| text.chars().count() <= most))
            && self
                .pattern
                .as_ref()
                .is_none_or(|pattern| value.as_str().is_some_and(|text| pattern.is_match(text)))
            && self
                .allowed
                .as_ref()
                .is_none_or(|values| values.iter().any(|allowed| json::same(allowed, value)))
    }
}

#[cfg(test)]
mod tests;
