//! What came of a plan, as data and as text.

use helve_core::{Code, Error, Result};
use serde::Serialize;
use serde_json::Value;

use super::Status;

helve_core::words! {
    /// What is known of a step or a plan.
    pub enum Outcome {
        /// Its effect was seen.
        Worked = "worked",
        /// It was seen to have none.
        Didnt = "didnt",
        /// Anything else. The input may have taken effect.
        Unknown = "unknown",
    }
}

impl Outcome {
    /// A plan that was not seen to work is a failure, whose details are the report. `surface` is
    /// the word for what it ran on.
    pub fn conclude(self, report: Value, surface: &str) -> Result<Value> {
        let error = match self {
            Self::Worked => return Ok(report),
            Self::Didnt => Error::new(Code::ExpectationFailed, "the plan did not work"),
            Self::Unknown => {
                Error::new(Code::OutcomeAmbiguous, "it is unknown whether the plan worked")
            }
        };
        let advice = format!("Look at the {surface} before you repeat any of it.");
        Err(error.suggest(advice).with_details(report))
    }
}

helve_core::words! {
    /// Why the steps after one were not run.
    pub(super) enum Reason {
        StaleRef = "stale_ref",
        ExpectationFailed = "expectation_failed",
        ActionFailed = "action_failed",
        Navigation = "navigation",
        Dialog = "dialog",
        StepTimeout = "step_timeout",
        GlobalTimeout = "global_timeout",
        ControlFlow = "control_flow",
    }
}

/// An expectation's status, and what was seen before the input and at the end.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Evidence {
    pub(super) status: Status,
    pub(super) initial: String,
    #[serde(rename = "final")]
    pub(super) last: String,
}

#[derive(Debug, Serialize)]
pub(super) struct StepReport {
    #[serde(rename = "type")]
    pub(super) name: String,
    pub(super) outcome: Outcome,
    pub(super) detail: String,
    pub(super) expectation: Option<Evidence>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub(super) struct Stop {
    pub(super) step: usize,
    pub(super) reason: Reason,
}

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub(super) enum Successor {
    Seen { title: String, url: String },
    Unavailable { unavailable: String },
}

/// What came of a plan.
#[derive(Debug, Serialize)]
pub struct Report {
    /// The verdict.
    pub outcome: Outcome,
    pub(super) stopped_at: Option<Stop>,
    pub(super) steps: Vec<StepReport>,
    pub(super) expectation: Option<Evidence>,
    pub(super) successor: Successor,
    /// All of the above, then the diff and a snapshot, as lines.
    pub text: String,
}

impl Report {
    /// The lines that come before the diff.
    pub(super) fn summary(&self, label: &str) -> String {
        let evidence = |Evidence { initial, last, .. }: &Evidence| {
            format!("  initial: {initial}\n  final: {last}\n")
        };
        let mut text = format!("{label}: {}\n", self.outcome);
        if let Some(Stop { step, reason }) = self.stopped_at {
            text += &format!("stopped_at: {step} ({reason})\n");
        }
        for (index, StepReport { name, outcome, detail, expectation }) in
            self.steps.iter().enumerate()
        {
            text += &format!("step {index} {name}: {outcome} — {detail}");
            text += &expectation.as_ref().map_or("\n".to_owned(), |found| {
                format!("; expectation {}\n{}", found.status, evidence(found))
            });
        }
        if let Some(found) = &self.expectation {
            text += &format!("final expectation: {}\n{}", found.status, evidence(found));
        }
        text + &match &self.successor {
            Successor::Seen { title, url } => format!("successor: {title} ({url})"),
            Successor::Unavailable { unavailable } => {
                format!("successor unavailable: {unavailable}")
            }
        }
    }
}
