//! Deciding whether a call may run. Rules come first and outrank every approval;
//! then the profile says whether the effect needs one.

mod fence;
mod former;
mod matching;
mod rules;
mod target;

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use helve_core::{Access, Code, Contract, Dimension, Effect, Error, Object, Result, Risk};
use helve_record::approvals::{Approval, Approvals};
use serde_json::{Value, json};

pub(crate) use self::fence::Actor;
pub use self::fence::{Charter, Fence, Locals};
pub use self::matching::Ruling;
pub(crate) use self::matching::{Subject, covers_host};
pub(crate) use self::rules::Bucket;
pub use self::rules::{Decision, RuleBook};
pub(crate) use self::target::{Target, access_of};
use crate::Host;

helve_core::words! {
    /// How much runs without approval.
    #[derive(Default)]
    pub enum Profile {
        /// Everything.
        #[default]
        Open = "open",
        /// Everything but high-risk effects.
        Confirm = "confirm",
        /// Only reads.
        Locked = "locked",
    }
}

impl Profile {
    /// Whether `effect` needs approval.
    pub fn guards(self, effect: Effect) -> bool {
        match self {
            Self::Open => false,
            Self::Confirm => effect.risk() == Risk::High,
            Self::Locked => effect.risk() != Risk::Low,
        }
    }
}

/// For how long an approval is stored.
#[derive(Clone, Copy, Debug)]
pub enum Remember {
    /// Until it is revoked.
    Always,
    /// For this long.
    For(Duration),
}

/// What a caller may do. Outside this crate, the only way to get one is to load the user's rules.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Policy {
    /// Which effects need approval.
    pub profile: Profile,
    /// Whether the caller has approved in advance.
    pub approved: bool,
    /// Whether an approval given for this call is stored.
    pub remember: Option<Remember>,
    /// Whether loopback and private addresses may be contacted.
    pub allow_local: bool,
    /// How a caller who is refused for want of approval can get it.
    pub approval_hint: Cow<'static, str>,
    pub(crate) rules: Arc<RuleBook>,
    approvals: Approvals,
}

/// Where a call stands with approval.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Consent {
    NotNeeded,
    Given,
    Remembered,
    Missing,
}

/// What the policy makes of a call before it runs.
#[derive(Clone, Debug)]
pub(crate) struct Assessment {
    pub(crate) ruling: Ruling,
    pub(crate) consent: Consent,
}

const APPROVAL_HINT: &str =
    "Ask the person you work for. If they agree, repeat the call with --yes.";

/// What a write that declares nothing might really be. Steps cannot show these effects,
/// so without this a rule against publishing would stop no undeclared POST.
fn possible_effects(contract: &Contract) -> impl Iterator<Item = Effect> {
    use Effect::{
        AccountState, LocalApp, LocalFile, PublishContent, RemoteResource, RemoteTransform,
        SendMessage, ServiceState,
    };

    let is_in_doubt = contract.effect == Effect::UnknownWrite && !contract.effect_declared;
    let uses = |dimensions: [Dimension; 2]| {
        is_in_doubt && dimensions.iter().any(|d| contract.reach.uses.contains(d))
    };
    let remote =
        [PublishContent, SendMessage, AccountState, RemoteResource, RemoteTransform, ServiceState];
    let remote = uses([Dimension::Network, Dimension::Browser]).then_some(remote);
    let local = uses([Dimension::Process, Dimension::Desktop]).then_some([LocalFile, LocalApp]);
    remote.into_iter().flatten().chain(local.into_iter().flatten())
}

impl Policy {
    /// Reads the rules and the settings. Rules that cannot be read are an error, never no rules.
    pub fn load(host: &Host) -> Result<Self> {
        let profile = host.env.setting("PERMISSION_PROFILE").map_or(Ok(Profile::Open), str::parse);
        Ok(Self {
            profile: profile
                .map_err(|why| Error::invalid_input(format!("HELVE_PERMISSION_PROFILE: {why}")))?,
            approved: host.env.switch("APPROVE"),
            remember: None,
            allow_local: host.env.switch("ALLOW_LOCAL"),
            approval_hint: APPROVAL_HINT.into(),
            rules: Arc::new(RuleBook::load(host)?),
            approvals: host.approvals(),
        })
    }

    /// For an application that has a policy of its own.
    pub(crate) fn without_rules(host: &Host) -> Self {
        Self {
            profile: Profile::Open,
            approved: false,
            remember: None,
            allow_local: true,
            approval_hint: APPROVAL_HINT.into(),
            rules: Arc::new(RuleBook { files: Vec::new(), user_home: None }),
            approvals: host.approvals(),
        }
    }

    /// The rules in force.
    pub fn rules(&self) -> &RuleBook {
        &self.rules
    }

    /// The `operation_policy` of an operation, whatever its arguments.
    pub fn describe(&self, contract: &Contract) -> Result<Value> {
        Ok(self.report(contract, &self.assess(contract, None)?))
    }

    /// Refuses a file that a surface is about to use for a call, if a rule denies its path.
    pub fn check_file(&self, contract: &Contract, path: &Path, access: Access) -> Result<()> {
        let target = Target::file(path, access).incidental();
        let (id, effect, scope) = (&contract.id, contract.effect, &contract.scope());
        self.rules
            .decide(&Subject { id, effect, scope, args: None, target: Some(&target) })
            .enforce(&target.names[0])
    }

    pub(crate) fn assess(&self, contract: &Contract, args: Option<&Object>) -> Result<Assessment> {
        let judge = |effect| {
            self.rules.decide(&Subject {
                id: &contract.id,
                effect,
                scope: &contract.scope_as(effect),
                args,
                target: None,
            })
        };
        let mut ruling = judge(contract.effect);
        let mut doubts = possible_effects(contract).map(|effect| (effect, judge(effect)));
        if ruling.decision == Decision::Allow
            && let Some((effect, denial)) = doubts.find(|(_, ruling)| ruling.is_denial_by_rule())
        {
            let reason = format!(
                "{} (the adapter declares no operation_effect, and may be {effect})",
                denial.reason
            );
            ruling = Ruling { reason, ..denial };
        }
        let consent = match (self.profile.guards(contract.effect), self.approved) {
            (false, _) => Consent::NotNeeded,
            (true, true) => Consent::Given,
            (true, false) if self.remembers(contract)? => Consent::Remembered,
            (true, false) => Consent::Missing,
        };
        Ok(Assessment { ruling, consent })
    }

    fn approval(&self, contract: &Contract, effect: Effect) -> Approval {
        Approval::new(&contract.id, self.profile.as_str(), effect, contract.scope_as(effect))
    }

    /// Uni-CLI guessed effects from names. Its approval of an operation that declares
    /// none still holds, if the guess was at least as risky as what the steps show.
    fn remembers(&self, contract: &Contract) -> Result<bool> {
        Ok(self.approvals.active()?.iter().any(|stored| {
            let effect = stored.command.effect;
            let is_covering = effect == contract.effect
                || (!contract.effect_declared
                    && contract.effect != Effect::Destructive
                    && effect.risk() >= contract.effect.risk());
            is_covering
                && stored.command.command == contract.id.command()
                && stored.key == self.approval(contract, effect).key
        }))
    }

    /// Stores the approval that was just given, if the caller asked for that.
    pub(crate) fn keep_approval(&self, contract: &Contract) -> Result<()> {
        let lifetime = match self.remember {
            None => return Ok(()),
            Some(Remember::Always) => None,
            Some(Remember::For(lifetime)) => Some(lifetime),
        };
        self.approvals.remember(self.approval(contract, contract.effect).lasting(lifetime))
    }

    pub(crate) fn needs_approval(&self, contract: &Contract, effect: Effect) -> Error {
        let (id, profile) = (contract.id.words(), self.profile);
        let message = format!(
            "`{id}` has the effect {effect}, which needs approval under the {profile} profile"
        );
        Error::new(Code::PermissionDenied, message).suggest(&*self.approval_hint)
    }

    pub(crate) fn report(&self, contract: &Contract, assessment: &Assessment) -> Value {
        let Assessment { ruling, consent } = assessment;
        let (effect, scope, profile) = (contract.effect, contract.scope(), self.profile);
        let dimensions: Object = scope
            .dimensions
            .iter()
            .map(|(d, access)| (d.to_string(), json!({ "access": access })))
            .collect();
        let origin = if contract.effect_declared { "declared" } else { "derived" };
        let (enforcement, reason) = match (ruling.decision, consent) {
            (Decision::Deny, _) => ("deny", ruling.explain()),
            (_, Consent::NotNeeded) => {
                ("allow", format!("the {profile} profile runs the {origin} effect {effect}"))
            }
            (_, Consent::Given) => ("allow", "approved for this call".to_owned()),
            (_, Consent::Remembered) => ("allow", "approved earlier, and remembered".to_owned()),
            (_, Consent::Missing) => (
                "needs_approval",
                format!("the {profile} profile guards the {origin} effect {effect}"),
            ),
        };
        let is_denied = ruling.decision == Decision::Deny;
        let is_stored = *consent == Consent::Remembered;
        let mut report = json!({
            "profile": profile,
            "effect": effect,
            "risk": effect.risk(),
            "capability_scope": {
                "schema_version": "1",
                "dimensions": dimensions,
                "summary": scope.summary(),
                "resources": scope.resources,
                "resource_summary": scope.resources.summary(),
            },
            "approval_memory": {
                "schema_version": "1",
                "key": self.approval(contract, effect).key,
                "persistence": if is_stored { "persisted" } else { "not_persisted" },
                "profile": profile,
                "decision": match (is_stored, self.approved) {
                    (true, _) => "approved_by_memory",
                    (_, true) => "approved_for_invocation",
                    _ => "not_approved",
                },
                "scope": { "dimensions": scope.dimensions, "resources": scope.resources },
            },
            "approval_required": is_denied || *consent != Consent::NotNeeded,
            "approved": !is_denied && (is_stored || self.approved),
            "enforcement": enforcement,
            "reason": reason,
        });
        if is_denied {
            report["deny_rule"] = json!({ "id": ruling.id, "reason": ruling.reason });
            report["deny_reason"] = json!(ruling.reason);
        } else if *consent == Consent::Missing {
            report["approval_hint"] = json!(self.approval_hint);
        }
        report
    }
}
