//! A delivery spec, with the runs that it names read in as attempts.

use std::collections::BTreeMap;

use helve_core::{Code, Error, Object, Result, json, spelling};
use serde::Deserialize;
use serde_json::Value;

use super::gate::Gate;
use crate::runs::{Run, RunId, Runs};

const MAX_ATTEMPTS: usize = 1000;

helve_core::words! {
    enum Kind {
        Adapter = "adapter",
        Browser = "browser",
        Desktop = "desktop",
        Local = "local",
        Mcp = "mcp",
        Manual = "manual",
    }
}

/// A misspelt key here would leave a gate or a limit out, so none is let through.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Objective {
    pub(super) id: String,
    pub(super) goal: String,
    #[serde(default)]
    pub(super) evidence_gates: Vec<Gate>,
    #[serde(default)]
    pub(super) attempt_budget: Budget,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Budget {
    pub(super) max_attempts: Option<usize>,
    pub(super) max_attempts_per_strategy: Option<usize>,
}

/// One way to meet the objective.
#[derive(Debug, Deserialize)]
pub struct Strategy {
    /// Its name.
    pub id: String,
    #[serde(rename = "kind")]
    _kind: Kind,
    #[serde(rename = "label")]
    _label: String,
    pub(super) priority: f64,
    pub(super) enabled: Option<bool>,
    pub(super) command: Option<String>,
    /// Its operation's arguments.
    #[serde(default)]
    pub args: Object,
    pub(super) adapter_path: Option<String>,
    verify_command: Option<String>,
}

impl Strategy {
    /// The site and the command of its operation.
    pub fn operation(&self) -> Option<(&str, &str)> {
        let command = self.command.as_deref()?.trim();
        let (site, command) = command.split_once(' ').or_else(|| command.rsplit_once('.'))?;
        Some((site, command.trim()))
    }

    pub(super) fn verification(&self) -> Option<String> {
        self.verify_command.clone().or_else(|| {
            let (site, command) = self.operation()?;
            let args = Value::from(self.args.clone()).to_string();
            let args = (!self.args.is_empty()).then_some(["--args", &args]);
            shlex::try_join(
                ["helve", "repair", site, command].into_iter().chain(args.into_iter().flatten()),
            )
            .ok()
        })
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Summary {
    pub(super) status: String,
    pub(super) evidence_count: usize,
    pub(super) evidence_by_type: BTreeMap<String, usize>,
}

/// An error of helve's or of Uni-CLI's, whose codes are an open set.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Failure {
    pub(super) code: String,
    pub(super) adapter_path: Option<String>,
    pub(super) step: Option<i64>,
    pub(super) suggestion: Option<String>,
    pub(super) retryable: Option<bool>,
    outcome_ambiguous: bool,
}

/// One try at the objective.
#[derive(Debug, Deserialize)]
pub struct Attempt {
    pub(super) id: String,
    pub(super) ordinal: usize,
    pub(super) strategy_id: String,
    pub(super) run_id: String,
    pub(super) summary: Summary,
    /// Why it failed, or else the drift that it warned of.
    pub(super) error: Option<Failure>,
    /// Its result, if a run has that.
    #[serde(skip)]
    pub(super) data: Option<Value>,
    #[serde(skip)]
    writes: u64,
}

impl Attempt {
    /// Whether it changed something, or may have.
    pub fn may_have_written(&self) -> bool {
        self.writes > 0 || self.error.as_ref().is_some_and(|error| error.outcome_ambiguous)
    }
}

#[derive(Debug, Deserialize)]
struct Named {
    run_id: String,
    strategy_id: String,
    id: Option<String>,
    ordinal: Option<usize>,
}

/// An objective, the ways to meet it, and the attempts so far.
#[derive(Debug, Deserialize)]
pub struct Spec {
    pub(super) objective: Objective,
    pub(super) strategies: Vec<Strategy>,
    /// By their ordinals.
    #[serde(default)]
    pub(super) attempts: Vec<Attempt>,
    #[serde(default)]
    runs: Vec<Named>,
    /// The time to give in a trajectory.
    pub recorded_at: Option<String>,
}

impl Spec {
    /// Reads a spec. `name` is how messages refer to it.
    pub fn read(name: &str, text: &str, store: &Runs) -> Result<Self> {
        let invalid = |why: &dyn std::fmt::Display| {
            Error::invalid_input(format!("{name} is not a delivery spec: {why}"))
        };
        json::parse(text, name, Code::InvalidInput)?;
        let mut spec: Self = serde_json::from_str(text).map_err(|error| invalid(&error))?;
        let ids: Vec<_> = spec.strategies.iter().map(|it| it.id.as_str()).collect();
        let mut used = spec
            .runs
            .iter()
            .map(|it| &it.strategy_id)
            .chain(spec.attempts.iter().map(|it| &it.strategy_id));
        let complaint = if ids.is_empty() {
            Some("it has no strategy".to_owned())
        } else if spec.runs.len() + spec.attempts.len() + ids.len() > MAX_ATTEMPTS {
            Some(format!("it is over the limit of {MAX_ATTEMPTS} strategies and attempts"))
        } else if let Some((_, id)) =
            ids.iter().enumerate().find(|(at, id)| ids[..*at].contains(id))
        {
            Some(format!("two strategies are called `{id}`"))
        } else {
            let unknown = used.find(|id| !ids.contains(&id.as_str()));
            unknown.map(|id| {
                format!("no strategy is called `{id}`{}", spelling::hint(id, ids.iter().copied()))
            })
        };
        complaint.map_or(Ok(()), |why| Err(invalid(&why)))?;

        for attempt in &mut spec.attempts {
            let run = attempt.run_id.parse().ok().and_then(|id| store.open(&id).ok());
            attempt.data = run.and_then(|run| run.data().ok()?);
        }
        for Named { run_id, strategy_id, id, ordinal } in std::mem::take(&mut spec.runs) {
            let run = store.open(&run_id.parse::<RunId>().map_err(|why| invalid(&why))?)?;
            let attempt = spec.add(&run, &strategy_id)?;
            attempt.ordinal = ordinal.unwrap_or(attempt.ordinal);
            id.into_iter().for_each(|id| attempt.id = id);
        }
        spec.attempts.sort_by_key(|attempt| attempt.ordinal);
        Ok(spec)
    }

    /// The name of the objective.
    pub fn id(&self) -> &str {
        &self.objective.id
    }

    /// The latest attempt.
    pub fn latest(&self) -> Option<&Attempt> {
        self.attempts.last()
    }

    /// Adds a run as the latest attempt.
    pub fn add(&mut self, run: &Run, strategy_id: &str) -> Result<&mut Attempt> {
        let (summary, ending) = (run.summary(), run.ending().map(|event| &event.data));
        let strategy = self.strategies.iter().find(|it| it.id == strategy_id);
        let meant = strategy.and_then(Strategy::operation).map(|(site, it)| format!("{site}.{it}"));
        if let Some((meant, made)) = meant.zip(summary.command.as_str()).filter(|(a, b)| a != b) {
            let id = run.id.as_str();
            return Err(Error::invalid_input(format!(
                "the run `{id}` is of {made}, and its strategy is {meant}"
            )));
        }
        let ending = ending.unwrap_or(&Value::Null);
        let error =
            ending.get("error").or(ending.pointer("/envelope/error")).or(ending.get("drift"));
        let mut error =
            error.filter(|it| !it.is_null()).and_then(|it| Failure::deserialize(it).ok());
        if let Some(error) = error.as_mut().filter(|error| error.adapter_path.is_none()) {
            error.adapter_path = run.metadata()["adapter_path"].as_str().map(str::to_owned);
        }
        let ordinal =
            self.attempts.iter().map(|it| it.ordinal).max().unwrap_or(0).saturating_add(1);
        // A run that never ended may have done anything that its effect allows.
        let effect = run.event("permission.evaluated").map(|event| &event.data["effect"]);
        let is_cut_short = ending.is_null() && effect.is_some_and(|effect| effect != "read");
        Ok(self.attempts.push_mut(Attempt {
            id: format!("attempt-{}", self.attempts.len() + 1),
            ordinal,
            strategy_id: strategy_id.to_owned(),
            run_id: run.id.as_str().to_owned(),
            summary: Summary {
                status: summary.status.to_string(),
                evidence_count: summary.evidence_count,
                evidence_by_type: summary.evidence_by_type,
            },
            error,
            data: run.data()?,
            writes: ending["writes"].as_u64().unwrap_or(is_cut_short.into()),
        }))
    }
}
