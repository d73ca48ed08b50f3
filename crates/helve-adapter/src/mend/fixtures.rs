//! Bringing fixtures into the new shape, so that they go on testing a repaired adapter.

use std::sync::{Mutex, PoisonError};

use helve_core::json;
use helve_drift::Move;
use helve_format::Adapter;
use serde_json::Value;

use crate::drift::baseline::Recording;
use crate::feed::Feed;
use crate::run::Job;

/// The rows or the error's code, and each reply with its inlet.
type Replayed = (Result<Vec<Value>, helve_core::Code>, Vec<(usize, Value)>);

async fn replay(job: &Job<'_>, fixture: &Recording) -> Option<Replayed> {
    let ((replay, job), replies) = (fixture.open(job)?, Mutex::new(Vec::new()));
    let note = |inlet, data: &mut Value| {
        replies.lock().unwrap_or_else(PoisonError::into_inner).push((inlet, data.clone()));
    };
    let result = job.run(Feed::recorded(&replay).through(&note)).await.result;
    Some((result.map_err(|error| error.code), replies.into_inner().ok()?))
}

fn moved(
    fixture: &Recording,
    replies: &[(usize, Value)],
    moves: &[(usize, Move)],
) -> Option<Recording> {
    let mut har: Value = fixture.text.parse().ok()?;
    for entry in har["log"]["entries"].as_array_mut()? {
        let Some(text) = entry.pointer_mut("/response/content/text") else { continue };
        let Some(mut body) = text.as_str().and_then(|text| text.parse::<Value>().ok()) else {
            continue;
        };
        if let Some((inlet, _)) = replies.iter().find(|(_, reply)| json::same(reply, &body)) {
            moves.iter().rev().filter(|(at, _)| at == inlet).for_each(|(_, it)| it.redo(&mut body));
            *text = body.to_string().into();
        }
    }
    Some(Recording { name: fixture.name.clone(), text: format!("{har:#}\n").into() })
}

/// Each fixture that `mended` takes otherwise than `job`'s adapter did, with its new text
/// if there is one that it takes the same way.
pub(super) async fn revise(
    job: &Job<'_>,
    mended: &Adapter,
    fixtures: &[Recording],
    moves: &[(usize, Move)],
) -> Vec<(String, Option<String>)> {
    let mut revised = Vec::new();
    for fixture in fixtures {
        let Some((before, replies)) = replay(job, fixture).await else { continue };
        let holds = async |fixture: &Recording| {
            replay(&job.of(mended), fixture).await.is_some_and(|(after, _)| after == before)
        };
        let new = moved(fixture, &replies, moves);
        match &new {
            Some(new) if holds(new).await => {
                // One that the moves leave alone keeps its layout.
                if !holds(fixture).await
                    || new.text.parse::<Value>().ok() != fixture.text.parse().ok()
                {
                    revised.push((fixture.name.clone(), Some(new.text.to_string())));
                }
            }
            _ if holds(fixture).await => {}
            _ => revised.push((fixture.name.clone(), None)),
        }
    }
    revised
}
