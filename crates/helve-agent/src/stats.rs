//! The statistics of a run, which are a function of its events and of nothing else.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::{Duration, SystemTime};

use helve_model::Response;
use serde::{Deserialize, Serialize};

use crate::{Event, EventKind, Tokens, ToolCall, millis};

/// What a run spent, and on what. Times are added at full precision, and then rounded down.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Stats {
    /// From the first of the session's events to the last.
    pub event_span_ms: u64,
    /// The time in which the model was being asked.
    pub model_ms: u64,
    /// The time in which any tool ran.
    pub tool_busy_ms: u64,
    /// The time in which both were so.
    pub tool_model_overlap_ms: u64,
    /// The most tools that ran at once.
    pub max_parallel_tools: u64,
    /// How many turns started.
    pub turns: u64,
    /// How many were answered.
    pub model_responses: u64,
    /// How many messages came from the user.
    pub user_messages: u64,
    /// How many calls the model made.
    pub tool_calls: u64,
    /// How many of each tool.
    #[serde(deserialize_with = "helve_model::nullable")]
    pub tools_by_name: BTreeMap<String, u64>,
    /// How many failed.
    pub failed_tool_calls: u64,
    /// The tokens of all responses.
    pub tokens: Tokens,
    /// Whether the model gave an answer, and not only commentary.
    pub final_answer: bool,
    /// How many responses each reason cut short.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub stop_reasons: BTreeMap<String, u64>,
    /// Why the model gave no response.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub failures: Vec<String>,
    /// The runner's errors.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<String>,
    /// What the checks before the run found.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

impl Stats {
    /// The statistics of `events`. What is still under way ends with the last of them.
    pub fn of<'a>(events: impl IntoIterator<Item = &'a Event>) -> Self {
        Tally::of(events).stats(None)
    }
}

/// A start, and an end if there has been one.
type Interval = (SystemTime, Option<SystemTime>);

/// Takes events one at a time.
#[derive(Default)]
pub(crate) struct Tally {
    /// Those that need no more than counting.
    pub(crate) counts: Stats,
    /// How the last response stopped.
    pub(crate) last_stop: String,
    span: Option<(SystemTime, SystemTime)>,
    finished: Option<SystemTime>,
    turns: HashMap<u64, Interval>,
    operations: HashMap<String, Interval>,
    calls: HashSet<String>,
    failed: HashSet<String>,
    last_text: String,
    final_text: String,
}

impl Tally {
    pub(crate) fn of<'a>(events: impl IntoIterator<Item = &'a Event>) -> Self {
        let mut tally = Self::default();
        events.into_iter().for_each(|event| tally.add(event));
        tally
    }

    fn call(&mut self, ToolCall { call_id, name, .. }: &ToolCall) {
        if self.calls.insert(call_id.clone()) {
            self.counts.tool_calls += 1;
            *self
                .counts
                .tools_by_name
                .entry(if name.is_empty() { "?" } else { name }.to_owned())
                .or_default() += 1;
        }
    }

    pub(crate) fn add(&mut self, &Event { at, ref kind, .. }: &Event) {
        let counts = &mut self.counts;
        match kind {
            EventKind::RunStarted { .. }
            | EventKind::TextDelta { .. }
            | EventKind::ModelRetry { .. } => return,
            EventKind::RunFinished { .. } => return self.finished = Some(at),
            EventKind::PreflightWarning { message, .. } => {
                return counts.warnings.push(message.clone());
            }
            EventKind::RunnerError { message } => return counts.errors.push(message.clone()),
            EventKind::DeveloperMessage { .. }
            | EventKind::ControlInput { .. }
            | EventKind::Reasoning { .. } => {}
            EventKind::UserMessage { .. } => counts.user_messages += 1,
            EventKind::Compacted { usage, .. } => counts.tokens.add(*usage),
            EventKind::TurnStarted { turn, .. } => {
                counts.turns += 1;
                self.turns.insert(*turn, (at, None));
            }
            EventKind::ModelResponded { turn, usage, stop, failure, .. } => {
                counts.model_responses += 1;
                counts.tokens.add(*usage);
                counts.failures.extend((!failure.is_empty()).then(|| failure.clone()));
                if !stop.is_empty() && stop != Response::COMPLETE {
                    *counts.stop_reasons.entry(stop.clone()).or_default() += 1;
                }
                self.last_stop.clone_from(stop);
                self.turns.entry(*turn).and_modify(|interval| interval.1 = Some(at));
            }
            EventKind::AssistantMessage { text, is_final, .. } => {
                counts.final_answer |= *is_final && !text.is_empty();
                is_final.then(|| self.final_text.clone_from(text));
                (!text.is_empty()).then(|| self.last_text.clone_from(text));
            }
            EventKind::ToolCalled { tool, .. } => self.call(tool),
            EventKind::ToolStarted { tool } => {
                self.call(tool);
                self.operations.insert(tool.op_id.clone(), (at, None));
            }
            EventKind::ToolFinished { tool, ok, .. } => {
                counts.failed_tool_calls +=
                    u64::from(!ok && self.failed.insert(tool.call_id.clone()));
                self.call(tool);
                self.operations
                    .entry(tool.op_id.clone())
                    .and_modify(|interval| interval.1 = Some(at));
            }
        }
        self.span = Some(self.span.map_or((at, at), |(first, last)| (first.min(at), last.max(at))));
    }

    /// The last answer, or else the last thing that the model said.
    pub(crate) fn answer(&self) -> &str {
        if self.final_text.is_empty() { &self.last_text } else { &self.final_text }
    }

    /// `end` is when the run ended, if no event has said so.
    pub(crate) fn stats(&self, end: Option<SystemTime>) -> Stats {
        let (mut stats, Some((first, last))) = (self.counts.clone(), self.span) else {
            return self.counts.clone();
        };
        let end = end.or(self.finished).unwrap_or(last);
        let edges = |is_tool: bool| {
            move |&(start, stop): &Interval| {
                [(start, 1_i64, is_tool), (stop.unwrap_or(end).max(start), -1, is_tool)]
            }
        };
        let mut all: Vec<_> = self
            .turns
            .values()
            .flat_map(edges(false))
            .chain(self.operations.values().flat_map(edges(true)))
            .collect();
        // At one time, ends come before starts.
        all.sort_unstable();
        let (mut turns, mut tools, mut before, mut spent) = (0, 0, first, [Duration::ZERO; 3]);
        for (at, change, is_tool) in all {
            let passed = at.duration_since(std::mem::replace(&mut before, at)).unwrap_or_default();
            let were_busy = [turns > 0, tools > 0, turns > 0 && tools > 0];
            spent.iter_mut().zip(were_busy).filter(|it| it.1).for_each(|(sum, _)| *sum += passed);
            *if is_tool { &mut tools } else { &mut turns } += change;
            stats.max_parallel_tools = stats.max_parallel_tools.max(tools.try_into().unwrap_or(0));
        }
        [stats.model_ms, stats.tool_busy_ms, stats.tool_model_overlap_ms] = spent.map(millis);
        stats.event_span_ms = millis(last.duration_since(first).unwrap_or_default());
        stats
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..Default::default() })]

        #[test]
        fn times_are_those_of_a_count_by_the_millisecond(all in prop::collection::vec((any::<bool>(), 0..30_u64, 0..10_u64), 1..8)) {
            let event = |ms, kind| Event::new(SystemTime::UNIX_EPOCH + Duration::from_millis(ms), kind);
            let mut events = Vec::new();
            for (turn, &(is_tool, start, length)) in (0..).zip(&all) {
                let (tool, none) = (ToolCall { op_id: format!("{turn}"), ..ToolCall::default() }, String::new);
                let (began, ended) = match is_tool {
                    true => (EventKind::ToolStarted { tool: tool.clone() }, EventKind::ToolFinished { tool, ok: true, detail: none(), duration_ms: 0 }),
                    false => (EventKind::TurnStarted { turn, turn_id: none() }, EventKind::ModelResponded { turn, turn_id: none(), duration_ms: 0, usage: Tokens::default(), stop: none(), failure: none() }),
                };
                events.extend([event(start, began), event(start + length, ended)]);
            }
            let open = |is_tool, ms| all.iter().filter(|it| it.0 == is_tool && (it.1..it.1 + it.2).contains(&ms)).count() as u64;
            let count = |holds: &dyn Fn(u64) -> bool| (0..40).filter(|ms| holds(*ms)).count() as u64;
            let stats = Stats::of(&events);
            prop_assert_eq!(stats.model_ms, count(&|ms| open(false, ms) > 0));
            prop_assert_eq!(stats.tool_busy_ms, count(&|ms| open(true, ms) > 0));
            prop_assert_eq!(stats.tool_model_overlap_ms, count(&|ms| open(true, ms) > 0 && open(false, ms) > 0));
            prop_assert_eq!(Some(stats.max_parallel_tools), (0..40).map(|ms| open(true, ms)).max());
        }
    }
}
