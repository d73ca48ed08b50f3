//! Steps that direct the pipeline or keep variables.

use std::sync::PoisonError;
use std::time::{Duration, Instant};

use helve_core::{Code, Error, Result};
use helve_format::step::{Each, If, Merge, Parallel, RateLimit};
use helve_format::template::Tree;
use serde_json::Value;

use super::{concurrently, rows};
use crate::run::{Run, State, into_rows};
use crate::scope::Scope;
use crate::value::Budget;

const DEFAULT_PASSES: u64 = 100;
const MAX_PASSES: u64 = 100_000;
const PARALLEL_WIDTH: usize = 5;

pub(super) fn set(run: &Run<'_>, values: &[(String, Tree)], state: &mut State) -> Result<()> {
    let scope = Scope::new(run, state);
    let values = values.iter().map(|(name, tree)| {
        // A loop can feed a variable back into itself.
        let mut room = Budget::VALUE;
        Ok((name, scope.build(tree, 0, &mut room)?, room))
    });
    for (name, value, room) in values.collect::<Result<Vec<_>>>()? {
        state.room.insert(name.clone(), room);
        match value {
            Some(value) => state.vars[name] = value,
            None => drop(state.vars.as_object_mut().and_then(|vars| vars.shift_remove(name))),
        }
    }
    Ok(())
}

pub(super) fn append(name: &str, state: &mut State) -> Result<()> {
    let added = if state.data.is_null() { &[] } else { rows(&state.data) };
    let room = state.room.entry(name.to_owned()).or_insert(Budget::VALUE);
    added.iter().try_for_each(|row| room.weigh(row, 1))?;
    let mut list = into_rows(state.vars[name].take());
    list.extend_from_slice(added);
    state.vars[name] = list.into();
    Ok(())
}

pub(super) async fn branch(run: &Run<'_>, step: &If, state: &mut State) -> Result<()> {
    let holds = Scope::new(run, state).holds(&step.condition)?;
    run.steps(if holds { &step.then } else { &step.otherwise }, state).await
}

pub(super) async fn each(run: &Run<'_>, step: &Each, state: &mut State) -> Result<()> {
    let passes = Scope::new(run, state).count(&step.max, DEFAULT_PASSES)?;
    if passes > MAX_PASSES {
        return Err(Error::new(
            Code::LimitExceeded,
            format!("`max` is over the limit of {MAX_PASSES} passes"),
        ));
    }
    for _ in 0..passes {
        state.data = Value::Null;
        run.steps(&step.steps, state).await?;
        run.cx.checkpoint().await;
        if let Some(until) = &step.until
            && Scope::new(run, state).holds(until)?
        {
            break;
        }
    }
    Ok(())
}

pub(super) async fn parallel(run: &Run<'_>, step: &Parallel, state: &State) -> Result<Value> {
    let branches = step.steps.chunks(1).map(|branch| async move {
        let mut copy = state.clone();
        run.steps(branch, &mut copy).await?;
        Ok(copy.data)
    });
    let results = concurrently(branches.collect(), PARALLEL_WIDTH).await?;
    Ok(match step.merge {
        Merge::Concat => results.iter().flat_map(rows).cloned().collect(),
        Merge::Object => {
            results.into_iter().enumerate().map(|(at, data)| (at.to_string(), data)).collect()
        }
        Merge::Zip => {
            let tuple = |at| {
                results.iter().map(|data| rows(data).get(at).cloned().unwrap_or_default()).collect()
            };
            (0..results.first().map_or(0, |first| rows(first).len()))
                .map::<Value, _>(tuple)
                .collect()
        }
    })
}

/// A token bucket, kept as the one moment at which it will be full again.
pub(super) async fn rate_limit(run: &Run<'_>, step: &RateLimit) -> Result<()> {
    const MINUTE: Duration = Duration::from_secs(60);
    let now = Instant::now();
    let wait = {
        let mut buckets = run.buckets.lock().unwrap_or_else(PoisonError::into_inner);
        let full_at = buckets.entry(step.domain.clone()).or_insert(now);
        *full_at = (*full_at).max(now) + MINUTE / u32::try_from(step.rpm).unwrap_or(u32::MAX);
        full_at.saturating_duration_since(now + MINUTE)
    };
    if !wait.is_zero() {
        run.pause(wait, "for the rate limit").await;
    }
    Ok(())
}
