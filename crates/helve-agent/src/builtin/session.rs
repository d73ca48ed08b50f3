//! A session's file, in uah-core's version 2. It only grows, and an item is in it before anything
//! is done about that item, so a run can be killed at any moment.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::SystemTime;

use helve_core::{Code, Error, Result};
use helve_sys::fs::{self, Appender};
use serde_json::{Value, json};

use super::past::{self, Entry};
use super::refusal;
use super::transcript::Transcript;
use crate::Job;
use crate::item::{Item, Line, Operation, State};
use crate::state::MAX_FILE_BYTES;

const VERSION: u64 = 2;

pub(super) const LOST: &str = "the run ended before this call did. It was not run again, and may have done some or all of its work";

pub(super) struct Session<'a> {
    job: &'a Job,
    file: Appender,
    sequence: AtomicU64,
}

/// The item in a line that follows the header, if it has one. `sequence` is the last that was seen.
fn read(mut line: Value, sequence: &mut u64) -> Result<Option<Item>, String> {
    let (mut item, operations) = match (line["type"].as_str(), &line["data"]["Item"]["Data"]) {
        (Some("operation"), _) => return Ok(None),
        (Some("item"), Value::Object(_)) => {
            (line["data"]["Item"].take(), line["data"]["Operations"].take())
        }
        _ => return Err("it is no session item".to_owned()),
    };
    *sequence += 1;
    if item["Sequence"] != *sequence {
        return Err(format!("item {sequence} is missing"));
    }
    if operations.is_array() {
        item["Data"]["Operations"] = operations;
    }
    Ok(Line::read(item).map_err(|error| error.to_string())?.map(|line| line.item))
}

impl<'a> Session<'a> {
    /// Creates or resumes the job's session. A call that an earlier run left unfinished has failed.
    pub(super) fn open(
        job: &'a Job,
        past: &[Entry],
        kept_images: Option<usize>,
    ) -> Result<(Self, Transcript)> {
        let path = job.sessions_dir().join(format!("{}.session.jsonl", job.session_id()));
        let (file, bytes) = (Appender::open(&path)?, fs::read(&path, MAX_FILE_BYTES)?);
        let whole = bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
        let (mut transcript, mut sequence) =
            (Transcript::new(job.state.operations(job.session_id()), kept_images), 0);
        for (line, number) in bytes[..whole].split_inclusive(|byte| *byte == b'\n').zip(1..) {
            let item = serde_json::from_slice::<Value>(line)
                .map_err(|error| error.to_string())
                .and_then(|line| match &line["data"]["Version"] {
                    _ if number > 1 => read(line, &mut sequence),
                    version if line["type"] == "session" && *version == VERSION => Ok(None),
                    _ => Err(format!("it is not the start of a session of version {VERSION}")),
                });
            let damaged = |why| {
                Error::new(
                    Code::InvalidContent,
                    format!("cannot resume {}, for its line {number}: {why}", path.display()),
                )
                .suggest("The file is unchanged. Mend it, or name another session.")
            };
            item.map_err(damaged)?.into_iter().for_each(|item| transcript.apply(item));
        }
        if whole < bytes.len() {
            file.truncate(whole as u64)?;
        }
        if whole == 0 {
            let session =
                json!({ "ID": job.session_id(), "CreatedAt": jiff::Timestamp::now().to_string() });
            file.write(
                format!(
                    "{}\n",
                    json!({ "type": "session", "data": { "Version": VERSION, "Session": session } })
                )
                .as_bytes(),
            )?;
        }
        let session = Self { job, file, sequence: sequence.into() };
        if sequence == 0 {
            for item in past::items(past) {
                transcript.apply(session.store(item)?.0);
            }
        }
        // These belong to that run, so they are no part of this one's output.
        for call_id in transcript.unfinished() {
            let (item, _) =
                session.store(refusal(&transcript.turn_id, &call_id, LOST.to_owned()))?;
            transcript.apply(item);
        }
        Ok((session, transcript))
    }

    fn store(&self, item: Item) -> Result<(Item, String)> {
        let line = Line {
            sequence: self.sequence.fetch_add(1, Relaxed) + 1,
            recorded_at: SystemTime::now(),
            item,
        };
        let text =
            serde_json::to_string(&line).map_err(|error| Error::internal(error.to_string()))?;
        self.file
            .write(format!("{{\"type\":\"item\",\"data\":{{\"Item\":{text}}}}}\n").as_bytes())?;
        Ok((line.item, text))
    }

    /// Stores what a call gave that ended along with the run, for the next run alone.
    pub(super) fn keep_last_words(&self, mut status: Item) {
        if let Item::ToolCallStatus { operations, .. } = &mut status
            && let [Operation { kind, state: State { result: Some(_), terminal_error, .. }, .. }] =
                &mut **operations
        {
            if kind == Operation::SHELL {
                "the run was stopped, and this command with it".clone_into(terminal_error);
            }
            // Without this the call counts as lost, which is true enough.
            let _ = self.store(status);
        }
    }

    /// Stores an item and reports it, and gives it back.
    pub(super) fn record(&self, item: Item) -> Result<Item> {
        let (item, text) = self.store(item)?;
        self.job.output((text + "\n").as_bytes()).map(|()| item)
    }
}
