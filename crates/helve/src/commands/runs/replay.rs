//! Making a recorded call again. It runs under today's policy: the approval that
//! the original had is not carried over.

use clap::Args;
use helve_core::{Error, Object, Result};
use helve_exec::policy::Profile;
use helve_exec::{Call, Operation};
use helve_record::compare::compare;
use helve_record::runs::{Run, RunId, Runs, hash_arguments};
use serde::Deserialize;
use serde_json::{Value, json};

use super::gate::Gates;
use crate::app::App;
use crate::commands::run::replaying;
use crate::render::Outcome;

#[derive(Debug, Args)]
pub(super) struct Replay {
    /// The run
    id: RunId,

    /// Answer from the run's own recorded traffic, with no network
    #[arg(long)]
    offline: bool,

    /// What to call the new run
    #[arg(long, value_name = "ID")]
    replay_run_id: Option<RunId>,

    #[command(flatten)]
    gates: Gates,
}

/// What a run keeps for its replay.
#[derive(Deserialize)]
struct Stored {
    site: String,
    cmd: String,
    args: Object,
    source: Option<String>,
    permission_profile: Option<Profile>,
    #[serde(default)]
    approved: bool,
    args_hash: String,
}

/// The stored call, and the sequence number of its event.
fn stored(run: &Run) -> Result<(Stored, u64)> {
    let event = run.event("tool.call.started");
    let stored = event.and_then(|event| {
        Some((Stored::deserialize(&event.secret["replay"]).ok()?, event.sequence))
    });
    stored.ok_or_else(|| Error::invalid_input("the run has no stored call"))
}

impl Stored {
    fn is_intact(&self) -> bool {
        hash_arguments(&self.args) == self.args_hash
    }

    /// Offline, a masked argument still matches the masked recording.
    fn operation(&self, app: &App, is_offline: bool) -> Result<Operation> {
        if !self.is_intact() && !is_offline {
            return Err(Error::invalid_input(
                "the run's arguments are not as they were: one was a secret and was masked, or the trace was edited",
            ));
        }
        app.executor.resolve(&self.site, &self.cmd)
    }

    fn summary(&self) -> Value {
        let mut keys: Vec<_> = self.args.keys().collect();
        keys.sort();
        json!({
            "command": format!("{}.{}", self.site, self.cmd),
            "args_hash": hash_arguments(&self.args),
            "argument_keys": keys,
            "source": self.source,
            "permission_profile": self.permission_profile,
        })
    }
}

pub(super) fn probe(app: &App, run: &Run) -> Value {
    let (stored, sequence) = match stored(run) {
        Ok(found) => found,
        Err(error) => {
            return json!({ "replayable": false, "reason": error.message, "original_summary": run.summary() });
        }
    };
    let obstacle = stored.operation(app, false).err();
    let mut probe = stored.summary();
    let more = [
        ("replayable", json!(obstacle.is_none())),
        ("offline", json!(run.traffic().is_some())),
        ("site", json!(stored.site)),
        ("cmd", json!(stored.cmd)),
        ("recorded_args_hash", json!(stored.args_hash)),
        ("args_hash_matches", json!(stored.is_intact())),
        ("approved", json!(stored.approved)),
        ("transport_surface", run.metadata()["transport_surface"].clone()),
        ("target_surface", run.metadata()["target_surface"].clone()),
        ("source_event_sequence", json!(sequence)),
        ("original_summary", json!(run.summary())),
    ];
    for (key, value) in
        more.into_iter().chain(obstacle.map(|error| ("reason", json!(error.message))))
    {
        probe[key] = value;
    }
    probe
}

impl Replay {
    pub(super) fn run(self, app: &App, store: &Runs) -> Result<Outcome> {
        let original = store.open(&self.id)?;
        let (stored, _) = stored(&original)?;
        let operation = stored.operation(app, self.offline)?;
        let mut caller = app.caller()?;
        if app.globals.permission_profile.is_none() {
            // The original's profile, unless the one in force now is stricter.
            caller.policy.profile =
                caller.policy.profile.max(stored.permission_profile.unwrap_or_default());
        }
        let mut summary = stored.summary();
        summary["permission_profile"] = json!(caller.policy.profile);
        summary["offline"] = self.offline.into();
        let mut call = Call::new(operation, stored.args);
        if self.offline {
            let har = original.traffic().ok_or_else(|| {
                Error::invalid_input("the run stored no traffic, so it cannot be replayed offline")
            })?;
            if call.operation.contract().reach.uses.contains(&helve_core::Dimension::Process) {
                return Err(Error::invalid_input(
                    "the operation runs a program, which no recording can stand in for",
                ));
            }
            call.transport = Some(replaying(&har)?);
        }
        if app.globals.dry_run {
            return Ok(Outcome::data(
                json!({ "original_run_id": self.id, "dry_run": true, "replay": summary }),
                &[],
            ));
        }

        let id = self.replay_run_id.unwrap_or_else(|| RunId::fresh("run-replay"));
        (call.run, call.args_source) = (Some((store.clone(), id.clone())), "replay");
        let envelope = super::recorded(app.call_all(vec![call], &caller)?.remove(0))?;
        let comparison = compare(&original, &store.open(&id)?)?;
        let result = super::brief(&envelope);
        let data = json!({ "original_run_id": self.id, "replay_run_id": id, "replay": summary, "result": result, "comparison": comparison });
        match envelope.result {
            Ok(_) => Ok(self.gates.apply(data, &comparison)),
            // A call that failed is no success, however faithfully it did so.
            Err(error) => Err(error.with_details(data)),
        }
    }
}
