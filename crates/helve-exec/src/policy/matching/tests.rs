//! The matcher against a model: a plain restatement of the manual over a small
//! world, in which "covers" is a table instead of code.

use helve_core::{Contract, Reach};
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::json;

use super::*;

const HOSTS: &[&str] = &["a.test", "x.a.test", "xa.test", "10.0.0.7"];
const FILES: &[&str] = &["/none/a", "/none/a/b", "/none/ab"];

/// Each way that a rule can name things, and all that it then covers.
const DOMAINS: &[(&str, &[&str])] = &[
    ("a.test", &["a.test", "x.a.test"]),
    ("HTTPS://X.A.test.:8443", &["x.a.test"]),
    ("*.test", &["a.test", "x.a.test", "xa.test"]),
    ("10.0.0.0/8", &["10.0.0.7"]),
    ("::ffff:10.0.0.7", &["10.0.0.7"]),
    ("::ffff:10.0.0.0/104", &["10.0.0.7"]),
    ("::ffff:10.0.1.0/120", &[]),
    ("::/0", &[]),
];
const PATHS: &[(&str, &[&str])] =
    &[("/none/a", &["/none/a", "/none/a/b"]), ("/none/a/../ab/", &["/none/ab"])];

#[derive(Clone, Debug)]
struct ModelRule {
    allows: bool,
    site: Option<&'static str>,
    effect: Option<Effect>,
    network: Option<Access>,
    domains: Option<Vec<(&'static str, &'static [&'static str])>>,
    paths: Option<Vec<(&'static str, &'static [&'static str])>>,
    range: Option<(i64, i64)>,
    pattern: bool,
}

#[derive(Clone, Debug)]
struct ModelCall {
    site: &'static str,
    effect: Effect,
    declared_host: Option<&'static str>,
    value: Option<Value>,
    /// A host or a file.
    target: Option<&'static str>,
}

fn effects() -> impl Strategy<Value = Effect> {
    select(&[Effect::Read, Effect::Destructive][..])
}

prop_compose! {
    fn rules()(
        allows in any::<bool>(),
        site in weighted(0.3, select(&["one", "two"][..])),
        effect in weighted(0.3, effects()),
        network in weighted(0.2, select(&[Access::None, Access::Read, Access::Write][..])),
        domains in weighted(0.5, subsequence(DOMAINS, 1..3)),
        paths in weighted(0.3, subsequence(PATHS, 1..3)),
        range in weighted(0.2, (0..3i64, 3..6i64)),
        pattern in proptest::bool::weighted(0.1),
    ) -> ModelRule {
        ModelRule { allows, site, effect, network, domains, paths, range, pattern }
    }
}

prop_compose! {
    fn calls()(
        site in select(&["one", "two"][..]),
        effect in effects(),
        declared_host in weighted(0.6, select(HOSTS)),
        value in weighted(0.8, prop_oneof![(-1..7i64).prop_map(Value::from), select(&["3", "a3", "a"][..]).prop_map(Value::from)]),
        target in weighted(0.7, select([HOSTS, FILES].concat())),
    ) -> ModelCall {
        ModelCall { site, effect, declared_host, value, target }
    }
}

impl ModelRule {
    fn to_json(&self, id: usize) -> Value {
        let names = |list: &Option<Vec<(&str, &[&str])>>| {
            json!(list.as_ref().map(|l| l.iter().map(|n| n.0.to_owned()).collect::<Vec<_>>()))
        };
        let without_nulls = |value: Value| -> Value {
            let pairs = value.as_object().unwrap().clone().into_iter();
            pairs.filter(|(_, value)| !value.is_null() && *value != json!({})).collect()
        };
        let constraint = json!({ "min": self.range.map(|r| r.0), "max": self.range.map(|r| r.1), "pattern": self.pattern.then_some("\\d$") });
        let conditions = without_nulls(json!({
            "site": self.site,
            "effect": self.effect,
            "dimensions": without_nulls(json!({ "network": self.network })),
            "resources": without_nulls(json!({ "domains": names(&self.domains), "paths": names(&self.paths) })),
            "arguments": without_nulls(json!({ "n": without_nulls(constraint) })),
        }));
        json!({ "id": id.to_string(), "decision": if self.allows { "allow" } else { "deny" }, "match": conditions })
    }

    fn matches(&self, call: &ModelCall) -> bool {
        let names = |list: &Option<Vec<(&str, &[&str])>>, thing: Option<&str>| {
            list.as_ref().map(|list| {
                list.iter().any(|(_, covered)| thing.is_some_and(|thing| covered.contains(&thing)))
            })
        };
        let (host, file) =
            (call.target.filter(|t| HOSTS.contains(t)), call.target.filter(|t| FILES.contains(t)));
        let resources = match (self.allows, call.target) {
            (false, _) => {
                names(&self.domains, host.or(call.declared_host)) != Some(false)
                    && names(&self.paths, file) != Some(false)
            }
            (true, None) => {
                call.declared_host.is_none()
                    || names(&self.domains, call.declared_host) != Some(false)
            }
            (true, Some(_)) if self.domains.is_none() && self.paths.is_none() => true,
            (true, Some(_)) => {
                names(&self.domains, host) == Some(true) || names(&self.paths, file) == Some(true)
            }
        };
        let network = if call.effect == Effect::Read { Access::Read } else { Access::Write };
        let number = call.value.as_ref().and_then(Value::as_i64);
        resources
            && self.site.is_none_or(|site| site == call.site)
            && self.effect.is_none_or(|effect| effect == call.effect)
            && self.network.is_none_or(|access| access == network)
            && self.range.is_none_or(|(min, max)| number.is_some_and(|n| min <= n && n <= max))
            && (!self.pattern || [Some(json!("3")), Some(json!("a3"))].contains(&call.value))
    }
}

/// The id of the rule that denies, if one does.
fn model(files: &[(bool, Vec<ModelRule>)], call: &ModelCall) -> Option<String> {
    files.iter().find_map(|(denies_by_default, rules)| {
        let denial = rules
            .iter()
            .position(|rule| !rule.allows && rule.matches(call))
            .map(|at| at.to_string());
        denial.or((*denies_by_default && !rules.iter().any(|rule| rule.matches(call)))
            .then(|| DEFAULT_DENY.to_owned()))
    })
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(3000))]

    #[test]
    fn rules_decide_as_the_model_does(
        files in prop::collection::vec((any::<bool>(), prop::collection::vec(rules(), 0..4)), 1..3),
        call in calls(),
        is_yaml in any::<bool>(),
    ) {
        let file = |(denies_by_default, rules): &(bool, Vec<ModelRule>)| {
            let rules: Value = rules.iter().enumerate().map(|(id, rule)| rule.to_json(id)).collect();
            let text = json!({ "schema_version": "2", "default": if *denies_by_default { "deny" } else { "allow" }, "rules": rules });
            RuleFile::parse(&text.to_string(), is_yaml).unwrap()
        };
        let book = RuleBook { files: files.iter().map(file).collect(), user_home: None };

        let mut contract = Contract::new(OpId::new(call.site, "op").unwrap(), "", call.effect);
        contract.reach = Reach { uses: vec![Dimension::Network], domain: call.declared_host.map(String::from), ..Reach::default() };
        let args: Object = call.value.iter().map(|value| ("n".to_owned(), value.clone())).collect();
        let target = call.target.map(|name| Target {
            bucket: if HOSTS.contains(&name) { Bucket::Domains } else { Bucket::Paths },
            names: vec![name.to_owned()],
            access: Access::Read,
            is_incidental: false,
        });
        let subject = Subject { id: &contract.id, effect: call.effect, scope: &contract.scope(), args: Some(&args), target: target.as_ref() };
        let ruling = book.decide(&subject);
        prop_assert_eq!(ruling.id.filter(|_| ruling.decision == Decision::Deny), model(&files, &call));
    }
}

#[test]
fn a_mistaken_range_is_not_one_address() {
    assert_eq!(["10.0.0.0/33", "10.0.0/8", "10.0.0.0/8,"].map(is_domain), [false; 3]);
    let fine = ["10.0.0.0/8", "10.0.0.7/", "http://10.0.0.7/8", "a.test/8"];
    assert_eq!(fine.map(is_domain), [true; 4]);
}
