//! Delivery: whether recorded attempts have met an objective, and what to try next.
//! All of it is a function of the spec and its attempts, in Uni-CLI's vocabulary.

mod gate;
mod spec;

use helve_core::{Code, words};
use serde::Serialize;
use serde_json::{Value, json};

use self::gate::Verdict;
pub use self::spec::{Attempt, Spec, Strategy};

words! {
    /// Where an objective stands.
    #[expect(missing_docs, reason = "`docs/runs.md` has the table")]
    pub enum Status {
        Ready = "ready",
        Delivered = "delivered",
        NeedsRetry = "needs_retry",
        NeedsRepair = "needs_repair",
        Blocked = "blocked",
        Exhausted = "exhausted",
        Inconclusive = "inconclusive",
    }
}

words! {
    /// What to do next.
    #[expect(missing_docs, reason = "`docs/runs.md` has the table")]
    pub enum Next {
        RunStrategy = "run_strategy",
        Stop = "stop",
        RetryStrategy = "retry_strategy",
        RepairAdapter = "repair_adapter",
        SwitchStrategy = "switch_strategy",
        RequestAuth = "request_auth",
        RequestPermission = "request_permission",
        InspectFailure = "inspect_failure",
    }
}

words! {
    enum Cause {
        AdapterDrift = "adapter_drift",
        OutputContractMismatch = "output_contract_mismatch",
        TransientUpstream = "transient_upstream",
        AuthRequired = "auth_required",
        PermissionDenied = "permission_denied",
        EvidenceGateFailed = "evidence_gate_failed",
        StrategyExhausted = "strategy_exhausted",
        UnknownFailure = "unknown_failure",
    }
}

impl Status {
    /// The same, as `verification_status` puts it.
    pub fn verification(self) -> &'static str {
        match self {
            Self::Delivered => "verified",
            Self::Blocked | Self::Exhausted => self.as_str(),
            Self::Ready | Self::NeedsRetry | Self::NeedsRepair | Self::Inconclusive => "active",
        }
    }
}

impl Cause {
    fn of(attempt: &Attempt) -> Self {
        let Some(error) = &attempt.error else { return Self::EvidenceGateFailed };
        match (error.code.parse(), error.code.as_str()) {
            (Ok(Code::PermissionDenied), _) => Self::PermissionDenied,
            (Ok(Code::AuthRequired | Code::ChallengeRequired), _) | (_, "not_authenticated") => {
                Self::AuthRequired
            }
            (Ok(Code::SelectorMiss), _) | (_, "stale_ref" | "ref_not_found" | "ambiguous") => {
                Self::AdapterDrift
            }
            (Ok(Code::InvalidInput | Code::ExpectationFailed | Code::ExpressionError), _)
            | (_, "schema_mismatch" | "shape_mismatch") => Self::OutputContractMismatch,
            (
                Ok(Code::NetworkError | Code::RateLimited | Code::UpstreamError | Code::ApiError),
                _,
            ) => Self::TransientUpstream,
            _ => Self::UnknownFailure,
        }
    }

    /// Its reason, and whose doing it is.
    fn told(self) -> (&'static str, &'static str) {
        match self {
            Self::AdapterDrift => {
                ("The service no longer answers as the adapter expects.", "product_defect")
            }
            Self::OutputContractMismatch => {
                ("The call or its result broke the operation's contract.", "product_defect")
            }
            Self::EvidenceGateFailed => ("The run did not pass every gate.", "product_defect"),
            Self::TransientUpstream => {
                ("The service or the network failed.", "upstream_or_environment")
            }
            Self::AuthRequired => ("The service wants a login.", "missing_context"),
            Self::PermissionDenied => ("The policy refused the call.", "user_or_policy_block"),
            Self::StrategyExhausted => ("No strategy is left that may be tried.", "inconclusive"),
            Self::UnknownFailure => {
                ("The run failed for a reason that has no remedy here.", "inconclusive")
            }
        }
    }
}

#[derive(Clone, Debug, Serialize)]
struct Diagnosis {
    code: Cause,
    reason: &'static str,
    repairable: bool,
    retryable: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    adapter_path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    step: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    suggestion: Option<String>,
}

impl Diagnosis {
    fn of(attempt: &Attempt) -> Self {
        let (code, error) = (Cause::of(attempt), attempt.error.clone().unwrap_or_default());
        let is_adapters = matches!(code, Cause::AdapterDrift | Cause::OutputContractMismatch);
        let is_usually_passing =
            matches!(code, Cause::EvidenceGateFailed | Cause::TransientUpstream);
        Self {
            code,
            reason: code.told().0,
            repairable: is_adapters && error.adapter_path.is_some(),
            retryable: error.retryable.unwrap_or(is_usually_passing) && !attempt.may_have_written(),
            adapter_path: error.adapter_path,
            step: error.step,
            suggestion: error.suggestion,
        }
    }
}

#[derive(Debug, Serialize)]
struct Hypothesis {
    id: String,
    diagnosis_code: Cause,
    action: Next,
    reason: String,
    strategy_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    verify_command: Option<String>,
}

/// The judgement of the latest attempt.
#[derive(Debug, Serialize)]
pub struct Assessment {
    objective_id: String,
    /// Where the objective stands.
    pub status: Status,
    /// What to do next.
    pub next_action: Next,
    gates: Vec<Verdict>,
    #[serde(skip_serializing_if = "Option::is_none")]
    current_attempt_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    current_strategy_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_strategy_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    diagnosis: Option<Diagnosis>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hypothesis: Option<Hypothesis>,
}

/// `value` without its keys that hold null.
fn stated(mut value: Value) -> Value {
    value.as_object_mut().into_iter().for_each(|object| object.retain(|_, it| !it.is_null()));
    value
}

impl Spec {
    /// The enabled strategies, in the order in which they are tried.
    fn in_order(&self) -> Vec<&Strategy> {
        let mut all: Vec<_> =
            self.strategies.iter().filter(|it| it.enabled != Some(false)).collect();
        all.sort_by(|a, b| a.priority.total_cmp(&b.priority).then(a.id.cmp(&b.id)));
        all
    }

    fn is_spent(&self, strategy: &str) -> bool {
        let used = self.attempts.iter().filter(|it| it.strategy_id == strategy).count();
        self.objective.attempt_budget.max_attempts_per_strategy.is_some_and(|most| used >= most)
    }

    /// What follows an attempt that did not pass, and with which strategy.
    fn recover<'a>(
        &'a self,
        attempt: &'a Attempt,
        diagnosis: &Diagnosis,
    ) -> (Status, Next, &'a str) {
        let own = attempt.strategy_id.as_str();
        let other = self.in_order().into_iter().find(|it| it.id != own && !self.is_spent(&it.id));
        // Another way of doing it would do it twice.
        let other = other.filter(|_| !attempt.may_have_written()).map(|it| it.id.as_str());
        let is_over = self
            .objective
            .attempt_budget
            .max_attempts
            .is_some_and(|most| self.attempts.len() >= most);
        match (diagnosis.code, other) {
            (Cause::PermissionDenied, _) => (Status::Blocked, Next::RequestPermission, own),
            (Cause::AuthRequired, _) => (Status::Blocked, Next::RequestAuth, own),
            _ if is_over => (Status::Exhausted, Next::InspectFailure, own),
            (_, Some(other)) if self.is_spent(own) => {
                (Status::NeedsRetry, Next::SwitchStrategy, other)
            }
            _ if diagnosis.repairable => (Status::NeedsRepair, Next::RepairAdapter, own),
            _ if diagnosis.retryable && !self.is_spent(own) => {
                (Status::NeedsRetry, Next::RetryStrategy, own)
            }
            (_, Some(other)) => (Status::NeedsRetry, Next::SwitchStrategy, other),
            (_, None) => (Status::Exhausted, Next::InspectFailure, own),
        }
    }

    /// Judges the latest attempt.
    pub fn assess(&self) -> Assessment {
        let latest = self.attempts.last();
        let mut assessment = Assessment {
            objective_id: self.objective.id.clone(),
            status: Status::Delivered,
            next_action: Next::Stop,
            gates: latest
                .map(|it| gate::judge(&self.objective.evidence_gates, it))
                .unwrap_or_default(),
            current_attempt_id: latest.map(|it| it.id.clone()),
            current_strategy_id: latest.map(|it| it.strategy_id.clone()),
            next_strategy_id: None,
            diagnosis: None,
            hypothesis: None,
        };
        let Some(attempt) = latest else {
            let next_strategy_id = self.in_order().first().map(|it| it.id.clone());
            let (status, next_action) = match next_strategy_id {
                Some(_) => (Status::Ready, Next::RunStrategy),
                None => (Status::Blocked, Next::InspectFailure),
            };
            return Assessment { status, next_action, next_strategy_id, ..assessment };
        };
        if assessment.gates.iter().all(|gate| gate.passed) {
            return assessment;
        }
        let mut diagnosis = Diagnosis::of(attempt);
        let (status, action, strategy_id) = self.recover(attempt, &diagnosis);
        if status == Status::Exhausted {
            let reason = match attempt.may_have_written() {
                true => "The attempt may have changed something, so it is not made again.",
                false => Cause::StrategyExhausted.told().0,
            };
            let code = Cause::StrategyExhausted;
            diagnosis =
                Diagnosis { code, reason, repairable: false, retryable: false, ..diagnosis };
        }
        let strategy = self.strategies.iter().find(|it| it.id == strategy_id);
        assessment.hypothesis = (status != Status::Blocked).then(|| Hypothesis {
            id: format!("{}:{}:{action}", attempt.id, diagnosis.code),
            diagnosis_code: diagnosis.code,
            action,
            reason: diagnosis.suggestion.clone().unwrap_or_else(|| diagnosis.reason.to_owned()),
            strategy_id: strategy_id.to_owned(),
            target: (diagnosis.adapter_path.clone().filter(|_| action != Next::SwitchStrategy))
                .or_else(|| strategy?.adapter_path.clone()),
            verify_command: strategy.and_then(Strategy::verification),
        });
        let next_strategy_id = (status == Status::NeedsRetry).then(|| strategy_id.to_owned());
        Assessment {
            status,
            next_action: action,
            next_strategy_id,
            diagnosis: Some(diagnosis),
            ..assessment
        }
    }

    /// The strategy that the next action concerns, while there is one to take.
    pub fn next_strategy(&self, assessment: &Assessment) -> Option<&Strategy> {
        let id =
            assessment.next_strategy_id.as_ref().or(assessment.current_strategy_id.as_ref())?;
        self.strategies
            .iter()
            .find(|it| it.id == *id && assessment.status.verification() == "active")
    }

    fn trial(&self, attempt: &Attempt, assessment: Option<&Assessment>) -> Value {
        let gates = gate::judge(&self.objective.evidence_gates, attempt);
        let failed: Vec<_> = gates.into_iter().filter(|it| !it.passed).map(|it| it.name).collect();
        let own = if failed.is_empty() { Status::Delivered } else { Status::Inconclusive };
        let status = assessment.map_or(own, |it| it.status);
        let cause = (!failed.is_empty()).then(|| Cause::of(attempt));
        let cause = assessment.and_then(|it| it.diagnosis.as_ref()).map(|it| it.code).or(cause);
        stated(json!({
            "id": attempt.id,
            "ordinal": attempt.ordinal,
            "run_id": attempt.run_id,
            "strategy_id": attempt.strategy_id,
            "status": status,
            "verification_status": status.verification(),
            "failed_gates": failed,
            "classification": cause.map_or("inconclusive", |cause| cause.told().1),
            "diagnosis_code": cause,
            "hypothesis": assessment.and_then(|it| it.hypothesis.as_ref()).map(|it| &it.reason),
        }))
    }

    /// Every attempt, the assessment, and the experiment that comes next.
    pub fn trajectory(&self, recorded_at: &str) -> Value {
        let assessment = self.assess();
        let trial = |(at, attempt)| {
            self.trial(attempt, Some(&assessment).filter(|_| at + 1 == self.attempts.len()))
        };
        let experiment = self.next_strategy(&assessment).map(|strategy| {
            let target = assessment.hypothesis.as_ref().and_then(|it| it.target.as_ref());
            stated(json!({
                "action": assessment.next_action,
                "strategy_id": strategy.id,
                "command": strategy.command,
                "target": target.or(strategy.adapter_path.as_ref()),
                "verify_command": strategy.verification(),
                "disproof": match assessment.next_action {
                    Next::RepairAdapter => "After the repair, a run fails as this one did.",
                    Next::RetryStrategy => "Another run fails the same gates.",
                    _ => "A run of this strategy does not pass the gates.",
                },
            }))
        });
        stated(json!({
            "schema_version": "1",
            "objective_id": self.objective.id,
            "goal": self.objective.goal,
            "recorded_at": recorded_at,
            "verification_status": assessment.status.verification(),
            "assessment": assessment,
            "trials": Value::from_iter(self.attempts.iter().enumerate().map(trial)),
            "next_experiment": experiment,
        }))
    }

    /// The adapter to repair, if that is the next action.
    pub fn repair_candidate(&self, assessment: &Assessment) -> Option<Value> {
        let diagnosis =
            assessment.diagnosis.as_ref().filter(|_| assessment.status == Status::NeedsRepair)?;
        let (strategy, hypothesis) =
            (self.next_strategy(assessment)?, assessment.hypothesis.as_ref()?);
        Some(stated(json!({
            "schema_version": "1",
            "objective_id": self.objective.id,
            "attempt_id": assessment.current_attempt_id,
            "strategy_id": strategy.id,
            "adapter_path": diagnosis.adapter_path,
            "verify_command": hypothesis.verify_command,
            "diagnosis_code": diagnosis.code,
            "reason": hypothesis.reason,
            "command": strategy.command,
            "step": diagnosis.step,
            "suggestion": diagnosis.suggestion,
        })))
    }
}
