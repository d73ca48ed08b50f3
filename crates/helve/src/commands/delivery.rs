//! `helve delivery`: judge recorded attempts at an objective, and make the next one.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use helve_core::{Code, Error, Result};
use helve_exec::Call;
use helve_record::delivery::{Next, Spec};
use helve_record::runs::{RunId, Runs};
use helve_sys::fs;
use serde_json::json;

use crate::app::App;
use crate::render::Outcome;

const MAX_SPEC_BYTES: u64 = 16 << 20;

#[derive(Debug, Args)]
pub(crate) struct Delivery {
    #[command(subcommand)]
    verb: Verb,

    /// Use the runs in this folder instead of the usual ones
    #[arg(long, global = true, value_name = "PATH")]
    root: Option<PathBuf>,

    /// The time to give in a trajectory [default: the spec's, or else now]
    #[arg(long, global = true, value_name = "TIME")]
    recorded_at: Option<String>,
}

#[derive(Debug, Args)]
#[command(about = None, long_about = None)]
struct File {
    /// A JSON file, such as the `delivery_spec_template` of `helve do`
    spec: PathBuf,
}

#[derive(Debug, Subcommand)]
enum Verb {
    /// Say whether the latest attempt delivered, and what to do next
    Assess(File),
    /// Make the next attempt, and record it
    Run {
        #[command(flatten)]
        file: File,

        /// What to call the run
        #[arg(long, value_name = "ID")]
        run_id: Option<RunId>,
    },
    /// Show every attempt, and the next experiment
    Trajectory(File),
    /// Name the adapter to repair, if one has drifted
    RepairCandidate(File),
}

impl Delivery {
    pub(crate) fn run(self, app: &App) -> Result<Outcome> {
        if let Some(flag) = app.globals.of_one_call() {
            return Err(Error::invalid_input(format!(
                "{flag} does not go with `delivery`, whose spec and runs decide each call"
            )));
        }
        let store = self.root.map_or_else(|| app.host().runs(), |root| Runs::new(vec![root]));
        let (Verb::Assess(file)
        | Verb::Run { file, .. }
        | Verb::Trajectory(file)
        | Verb::RepairCandidate(file)) = &self.verb;
        let text = fs::read_text(&file.spec, MAX_SPEC_BYTES)
            .map_err(|error| error.recode(Code::InvalidInput))?;
        let spec = Spec::read(&file.spec.display().to_string(), &text, &store)?;
        let time = self.recorded_at.or(spec.recorded_at.clone());
        let time = time.unwrap_or_else(|| helve_record::stamp(jiff::Timestamp::now()));
        let assessment = spec.assess();
        let data = match self.verb {
            Verb::Run { run_id, .. } => return attempt(app, spec, (store, run_id), &time),
            Verb::Assess(_) => json!({ "assessment": assessment }),
            Verb::Trajectory(_) => spec.trajectory(&time),
            Verb::RepairCandidate(_) => json!({
                "objective_id": spec.id(),
                "verification_status": assessment.status.verification(),
                "assessment_status": assessment.status,
                "candidate": spec.repair_candidate(&assessment),
            }),
        };
        Ok(Outcome::data(data, &[]))
    }
}

fn attempt(
    app: &App,
    mut spec: Spec,
    (store, id): (Runs, Option<RunId>),
    time: &str,
) -> Result<Outcome> {
    let assessment = spec.assess();
    let (status, action) = (assessment.status, assessment.next_action);
    // After a repair, the way to know is to try again. A write is not tried twice.
    let has_written =
        action == Next::RepairAdapter && spec.latest().is_some_and(|it| it.may_have_written());
    let strategy = spec.next_strategy(&assessment).filter(|_| !has_written).ok_or_else(|| {
        Error::invalid_input(format!(
            "there is nothing to run: the objective is {status}, and the next action is {action}"
        ))
        .suggest("See why with `helve delivery assess`.")
    })?;
    let (site, command) = strategy.operation().ok_or_else(|| {
        Error::invalid_input(format!(
            "the strategy `{}` has no `command` such as site.command",
            strategy.id
        ))
    })?;
    let (mut call, strategy) = (
        Call::new(app.executor.resolve(site, command)?, strategy.args.clone()),
        strategy.id.clone(),
    );
    call.args_source = "file";
    if app.globals.dry_run {
        return super::run::dry_run(app, call);
    }
    let id = id.unwrap_or_else(|| RunId::fresh("run-delivery"));
    call.run = Some((store.clone(), id.clone()));
    let envelope = super::runs::recorded(app.call(call)?)?;
    spec.add(&store.open(&id)?, &strategy)?;
    let data = json!({
        "objective_id": spec.id(),
        "run_id": id,
        "strategy_id": strategy,
        "next_action": action,
        "result": super::runs::brief(&envelope),
        "trajectory": spec.trajectory(time),
    });
    Ok(Outcome::data(data, &[]).exiting(envelope.exit_code()))
}
