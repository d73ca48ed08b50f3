//! Running a plan. Evidence counts only if it was not there before the input,
//! and no step runs after one whose ground has shifted.

use std::time::Duration;

use async_trait::async_trait;
use helve_core::text::excerpt;
use helve_core::{Code, Error, Result};
use tokio::time::{Instant, sleep, timeout_at};

use super::expectation::Finding;
use super::report::{Evidence, Reason, StepReport, Stop, Successor};
use super::{Action, Expectation, Observation, Outcome, Plan, Report, Status, Step};
use crate::diff::Diff;
use crate::snapshot::{MAX_CHARS, Page};
use crate::{Ref, Refs, Tree};

/// The usual time between two looks.
pub(super) const POLL: Duration = Duration::from_millis(50);

/// How long the first and the last look may take, beside the plan's own time.
const SURVEY_TIME: Duration = Duration::from_secs(20);

/// A page or an application, as a plan sees it.
#[async_trait]
pub trait Surface: Sync {
    /// The first word of a report.
    const LABEL: &str;

    /// Whether dialogs are windows, so that a step which proves its effect may open or close one.
    const HAS_DIALOG_WINDOWS: bool = false;

    /// Looks at it. An error that is `retryable` means that it was changing just then.
    async fn observe(&self, with_tree: bool) -> Result<Observation>;

    /// Sends one step's input. A stale ref is `not_found`.
    async fn perform(&self, action: &Action) -> Result<()>;

    /// Hears that an expectation has come to hold.
    fn verified(&self, _expectation: &Expectation) {}

    /// Lends its refs, unless it is gone.
    fn with_refs<T>(&self, work: impl FnOnce(&mut Refs) -> T) -> Option<T>;
}

fn judge(
    surface: &impl Surface,
    expectation: &Expectation,
    before: &Observation,
    now: &Observation,
) -> Finding {
    let locate = |target: Ref, tree: &Tree| surface.with_refs(|refs| refs.locate(target, tree))?;
    expectation.judge(before, now, locate)
}

/// Looks until `is_enough` says so or time is up, and gives the last thing seen.
async fn watch(
    surface: &impl Surface,
    with_tree: bool,
    (deadline, poll): (Instant, Duration),
    is_enough: impl Fn(&Observation) -> bool,
) -> Result<Observation> {
    let mut last = Err(Error::new(Code::NetworkError, "there was no time left to look"));
    let looking = async {
        loop {
            last = surface.observe(with_tree).await;
            if last.as_ref().map_or_else(|error| !error.retryable, &is_enough) {
                break;
            }
            sleep(poll).await;
        }
    };
    // Running out of time leaves `last` as the answer.
    let _ = timeout_at(deadline, looking).await;
    last
}

/// Waits until `expectation` holds. If it does not in time, gives what was seen instead.
pub async fn wait_for(
    surface: &impl Surface,
    expectation: &Expectation,
    limit: Duration,
) -> Result<Option<String>> {
    let deadline = Instant::now() + limit;
    // However short the wait, one look is finished.
    let is_over = |now: &Observation| {
        Instant::now() >= deadline || judge(surface, expectation, now, now).holds == Some(true)
    };
    let now =
        watch(surface, expectation.needs_tree(), (deadline + SURVEY_TIME, POLL), is_over).await?;
    let Finding { holds, seen } = judge(surface, expectation, &now, &now);
    Ok((holds != Some(true)).then_some(seen))
}

/// What `now` says of an expectation, given what was there `before` the input.
fn weigh(
    surface: &impl Surface,
    expectation: &Expectation,
    before: &Observation,
    now: Result<&Observation, &Error>,
) -> Evidence {
    let initial = judge(surface, expectation, before, before);
    let unknown = |seen| Finding { holds: None, seen };
    let last = match now {
        Err(error) => unknown(error.message.clone()),
        Ok(now) if now.document != before.document && !expectation.survives_navigation() => {
            unknown(
                "a new page has loaded, which only a url or title condition can verify".to_owned(),
            )
        }
        Ok(now) => judge(surface, expectation, before, now),
    };
    let status = match (initial.holds, last.holds) {
        (_, Some(false)) => Status::Failed,
        (Some(false), Some(true)) => Status::NewlyVerified,
        (Some(true), Some(true)) => Status::Preexisting,
        _ => Status::Unverifiable,
    };
    if status == Status::NewlyVerified {
        surface.verified(expectation);
    }
    Evidence { status, initial: initial.seen, last: last.seen }
}

/// Watches until an expectation holds or never can.
async fn settle(
    surface: &impl Surface,
    expectation: &Expectation,
    before: &Observation,
    pace: (Instant, Duration),
) -> Result<Observation> {
    let is_decided = |now: &Observation| {
        (now.document != before.document && !expectation.survives_navigation())
            || judge(surface, expectation, before, now).holds == Some(true)
    };
    watch(surface, expectation.needs_tree(), pace, is_decided).await
}

/// Runs one step, and says why no other may follow it.
async fn take_step<S: Surface>(
    surface: &S,
    step: &Step,
    known: Option<&Observation>,
    (plan_deadline, poll): (Instant, Duration),
) -> (StepReport, Option<Reason>) {
    let deadline =
        step.timeout.map_or(plan_deadline, |own| plan_deadline.min(Instant::now() + own));
    let late = if deadline == plan_deadline { Reason::GlobalTimeout } else { Reason::StepTimeout };
    let report = |outcome, detail: &str, expectation| StepReport {
        name: step.name.clone(),
        outcome,
        detail: detail.to_owned(),
        expectation,
    };
    let failure = |detail: &str, reason| (report(Outcome::Unknown, detail, None), Some(reason));

    let fresh;
    let before = match known {
        Some(known) => known,
        None => {
            let with_tree = step.expect.as_ref().is_some_and(Expectation::needs_tree);
            fresh = watch(surface, with_tree, (deadline, poll), |_| true).await;
            match &fresh {
                Ok(fresh) => fresh,
                Err(error) => {
                    let reason = if error.retryable { late } else { Reason::ControlFlow };
                    return failure(&format!("nothing was sent: {error}"), reason);
                }
            }
        }
    };
    let input = async {
        match step.action {
            Action::Wait { ms } => sleep(Duration::from_millis(ms)).await,
            ref action => surface.perform(action).await?,
        }
        Ok::<_, Error>(())
    };
    match timeout_at(deadline, input).await {
        Ok(Ok(())) => {}
        Err(_) => return failure("time ran out during the action", late),
        Ok(Err(error)) if error.code == Code::NotFound => {
            return (report(Outcome::Didnt, &error.message, None), Some(Reason::StaleRef));
        }
        Ok(Err(error)) => return failure(&error.message, Reason::ActionFailed),
    }

    let after = match &step.expect {
        Some(expectation) => settle(surface, expectation, before, (deadline, poll)).await,
        None => watch(surface, false, (deadline, poll), |_| true).await,
    };
    let evidence =
        step.expect.as_ref().map(|expect| weigh(surface, expect, before, after.as_ref()));
    let status = evidence.as_ref().map(|evidence| evidence.status);
    let is_foreseen = S::HAS_DIALOG_WINDOWS && status == Some(Status::NewlyVerified);
    let stop = match (&after, status) {
        (_, Some(Status::Failed)) => Some(Reason::ExpectationFailed),
        (Err(error), _) if error.retryable => Some(late),
        (Err(_), _) | (_, Some(Status::Preexisting)) => Some(Reason::ControlFlow),
        (Ok(after), _) if after.dialogs != before.dialogs => Some(Reason::Dialog),
        (Ok(after), _) if after.windows != before.windows && !is_foreseen => {
            Some(if S::HAS_DIALOG_WINDOWS { Reason::Dialog } else { Reason::ControlFlow })
        }
        (Ok(after), _) if after.document != before.document => Some(Reason::Navigation),
        (_, Some(Status::Unverifiable)) => Some(Reason::ControlFlow),
        _ => None,
    };
    let outcome = match status {
        Some(Status::NewlyVerified) => Outcome::Worked,
        Some(Status::Failed) => Outcome::Didnt,
        _ => Outcome::Unknown,
    };
    (report(outcome, "action dispatched", evidence), stop)
}

/// Runs a plan. An error means that no input was sent.
pub async fn run<S: Surface>(surface: &S, plan: &Plan) -> Result<Report> {
    let survey = || watch(surface, true, (Instant::now() + SURVEY_TIME, plan.poll), |_| true);
    let baseline = survey().await?;
    let pace = (Instant::now() + plan.timeout, plan.poll);
    let (mut steps, mut stopped_at) = (Vec::new(), None);
    for (index, step) in plan.steps.iter().enumerate() {
        let (report, stop) =
            take_step(surface, step, (index == 0).then_some(&baseline), pace).await;
        steps.push(report);
        stopped_at = stop.map(|reason| Stop { step: index, reason });
        if stop.is_some() {
            break;
        }
    }
    let is_move = |reason| {
        reason == Reason::Navigation || (S::HAS_DIALOG_WINDOWS && reason == Reason::Dialog)
    };
    let is_complete =
        stopped_at.is_none_or(|stop| is_move(stop.reason) && stop.step + 1 == plan.steps.len());
    if let Some(expectation) = plan.expect.as_ref().filter(|_| is_complete) {
        // Only the look below counts, so that a passing state proves nothing.
        let _ = settle(surface, expectation, &baseline, pace).await;
    }
    let is_late = Instant::now() >= pace.0;
    let last = survey().await;

    let mut expectation =
        plan.expect.as_ref().map(|expect| weigh(surface, expect, &baseline, last.as_ref()));
    // The steps that were to bring it about may not have run.
    if let Some(found) =
        expectation.as_mut().filter(|found| !is_complete && found.status == Status::Failed)
    {
        found.status = Status::Unverifiable;
    }
    let status = expectation.as_ref().map(|found| found.status);
    let is_proven = status.map_or_else(
        || steps.iter().all(|step| step.outcome == Outcome::Worked),
        |status| status == Status::NewlyVerified,
    );
    let outcome = match steps.iter().any(|step| step.outcome == Outcome::Didnt) {
        true => Outcome::Didnt,
        false if status == Some(Status::Failed) => Outcome::Didnt,
        false if is_complete && is_proven && !is_late => Outcome::Worked,
        false => Outcome::Unknown,
    };
    let short = |text: &str| excerpt(text, 500);
    let successor = match &last {
        Ok(last) => Successor::Seen { title: short(&last.title), url: short(&last.url) },
        Err(error) => Successor::Unavailable { unavailable: error.message.clone() },
    };
    let mut report =
        Report { outcome, stopped_at, steps, expectation, successor, text: String::new() };
    let mut text = report.summary(S::LABEL);
    if let Ok(last) = last {
        let places = [("url", &baseline.url, &last.url), ("title", &baseline.title, &last.title)];
        let moves = places.into_iter().filter(|(_, before, after)| before != after);
        let moves: Vec<_> = moves
            .map(|(what, before, after)| format!("{what}: {} -> {}", short(before), short(after)))
            .collect();
        text = text
            + "\n"
            + &Diff::of_trees(&baseline.tree, &last.tree, plan.successor).text(&moves)
            + "\n";
        let room = MAX_CHARS.saturating_sub(text.chars().count());
        let print = |refs: &mut Refs| {
            Page::print(&mut refs.minter(&last.tree), None, plan.successor, 0, room)
        };
        text.extend(surface.with_refs(print).map(|page| page.text()));
    }
    report.text = text;
    Ok(report)
}
