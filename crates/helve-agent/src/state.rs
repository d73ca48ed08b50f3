//! The state folder.
//!
//! ```text
//! runs/RUN/{request.json,events.jsonl,stderr.log,summary.json}    logs/TIME.jsonl
//! sessions/ID.session.jsonl    sessions/ID.lock    sessions/operations/ID/OP/{out,err}
//! ```

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use helve_core::text::numbered;
use helve_core::{Code, Error, Result};
use helve_sys::fs::{self, Audience, Lock};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::request::check_session_id;
use crate::stats::Tally;
use crate::translate::{Translator, UNPARSEABLE};
use crate::{Event, EventKind, Request, Status, Summary};

/// The size limit of a session, or of any file of a record, that is read.
pub(crate) const MAX_FILE_BYTES: u64 = 1 << 30;

/// The most runs of one second that get a log.
const MAX_STARTS: usize = 1000;

const STAMP: &str = "%Y%m%d-%H%M%S";

/// A session that nobody else can run until this is dropped.
#[derive(Debug)]
pub struct SessionLock {
    _lock: Lock,
}

#[derive(Clone, Debug)]
pub(crate) struct StateDir(pub(crate) PathBuf);

/// What of a session's id goes into the ids of its runs.
fn short(session: &str) -> &str {
    let is_word = |(first, rest): &(&str, &str)| {
        !rest.is_empty() && !first.bytes().all(|it| it.is_ascii_hexdigit())
    };
    let rest = session.split_once('-').filter(is_word).map_or(session, |it| it.1);
    &rest[..rest.len().min(8)]
}

impl StateDir {
    pub(crate) fn sessions(&self) -> PathBuf {
        self.0.join("sessions")
    }

    pub(crate) fn logs(&self) -> PathBuf {
        self.0.join("logs")
    }

    /// Gives a record's events a name among the logs. A run goes on without one.
    pub(crate) fn log(&self, record: &Record) {
        let _ = fs::create_dir(&self.logs(), Audience::Owner);
        let stamp = Timestamp::now().strftime(STAMP).to_string();
        for path in numbered(&stamp).take(MAX_STARTS).map(|name| self.logs().join(name + ".jsonl"))
        {
            if fs::link(&record.events, &path).is_ok() || !fs::may_exist(&path) {
                break;
            }
        }
    }

    pub(crate) fn operations(&self, session: &str) -> PathBuf {
        self.sessions().join("operations").join(session)
    }

    pub(crate) fn lock(&self, session: &str) -> Result<SessionLock> {
        check_session_id(session)?;
        let lock = Lock::try_acquire(&self.sessions().join(format!("{session}.lock")))?;
        lock.map(|lock| SessionLock { _lock: lock }).ok_or_else(|| {
            Error::new(Code::SessionBusy, format!("another run holds the session `{session}`"))
                .suggest("Wait for it to end, or name another session.")
        })
    }

    /// The oldest first.
    pub(crate) fn records(&self) -> Result<Vec<Record>> {
        let runs = self.0.join("runs");
        let names = if fs::may_exist(&runs) { fs::names(&runs)? } else { Vec::new() };
        Ok(names
            .iter()
            .map(|name| Record::at(runs.join(name)))
            .filter(|it| it.events.is_file())
            .collect())
    }

    /// Ends the records that killed runs of a session have left. Hold its lock.
    pub(crate) fn close_abandoned(&self, session: &str) {
        let runs = self.0.join("runs");
        let names = fs::names(&runs)
            .unwrap_or_default()
            .into_iter()
            .filter(|name| name.contains(short(session)));
        for record in names.map(|name| Record::at(runs.join(name))) {
            let is_open = record
                .summary()
                .is_ok_and(|it| it.session_id == session && it.status == Status::Running);
            if let Some(Ok(summary)) = is_open.then(|| record.recompute()) {
                let (status, wall_ms) = (Status::Interrupted, summary.stats.event_span_ms);
                // An old record that stays open is no reason to refuse a new run.
                let _ = record.write(
                    "summary.json",
                    &Summary { status, wall_ms, runner_exit_code: -1, ..summary },
                );
            }
        }
    }

    /// An empty record under a free id.
    pub(crate) fn new_record(&self, session: &str) -> Result<Record> {
        let usual = format!(
            "{}-{}",
            Timestamp::now().to_zoned_datetime(TimeZone::system()).strftime(STAMP),
            short(session)
        );
        for id in numbered(&usual) {
            let dir = self.0.join("runs").join(id);
            if fs::claim_dir(&dir)? {
                return Ok(Record::at(dir));
            }
        }
        unreachable!("some number is free")
    }
}

/// What a run has left on disk, as helve or uagent wrote it.
#[derive(Clone, Debug)]
pub struct Record {
    dir: PathBuf,
    pub(crate) events: PathBuf,
}

impl Record {
    /// The record in a run's folder; or the events in a file, with whatever lies beside it.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        match path.parent().filter(|_| !path.is_dir()) {
            Some(dir) => Self { dir: dir.to_owned(), events: path.clone() },
            None => Self { events: path.join("events.jsonl"), dir: path },
        }
    }

    /// Its folder, which has the run's id for a name.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    fn read<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let path = self.dir.join(name);
        serde_json::from_str(&fs::read_text(&path, MAX_FILE_BYTES)?).map_err(|error| {
            Error::new(Code::InvalidContent, format!("{} is damaged: {error}", path.display()))
        })
    }

    pub(crate) fn write(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let text = serde_json::to_string_pretty(value)
            .map_err(|error| Error::internal(error.to_string()))?;
        fs::write(&self.dir.join(name), (text + "\n").as_bytes(), Audience::Owner)
    }

    /// Its summary, as it was stored.
    pub fn summary(&self) -> Result<Summary> {
        match self.read::<Summary>("summary.json")? {
            summary if summary.v <= crate::VERSION => Ok(summary),
            Summary { v, .. } => Err(Error::config(format!(
                "{} is of version {v}, which needs a newer helve",
                self.dir.display()
            ))),
        }
    }

    /// What the runner was asked. The limits and the base URL are not stored, and have their defaults.
    pub fn request(&self) -> Result<Request> {
        let Summary { provider, workspace, sandbox, .. } = self.summary()?;
        let sandbox = sandbox.unwrap_or_default().mode;
        Ok(Request {
            provider,
            sandbox,
            ..Request::of(self.read("request.json")?, workspace.into())
        })
    }

    /// The events that its runner's output gives.
    pub fn events(&self) -> Result<Vec<Event>> {
        let (bytes, mut translator) =
            (fs::read(&self.events, MAX_FILE_BYTES)?, Translator::default());
        // A killed runner may have cut a character in two, which is no sign of another encoding.
        let is_wide = bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff");
        let text = if is_wide {
            helve_core::text::decode(&bytes)
        } else {
            String::from_utf8_lossy(&bytes)
        };
        Ok(text
            .lines()
            .flat_map(|line| translator.read(line.as_bytes(), SystemTime::now()))
            .collect())
    }

    /// Its summary, with the statistics and the answer worked out again from its events.
    pub fn recompute(&self) -> Result<Summary> {
        let events = self.events()?;
        let tally = Tally::of(&events);
        let (stats, answer) = (tally.stats(None), tally.answer().to_owned());
        let is_noise = |event: &Event| matches!(&event.kind, EventKind::RunnerError { message } if message.starts_with(UNPARSEABLE));
        let rest = match self.events.ends_with("events.jsonl")
            && self.dir.join("summary.json").exists()
        {
            false if events.iter().all(is_noise) => {
                let message = format!("{} holds no output of a runner", self.events.display());
                return Err(Error::new(Code::InvalidContent, message)
                    .suggest("Give a run's folder, or its events.jsonl."));
            }
            true => self.summary()?,
            false => {
                let started_at = events.first().map_or(SystemTime::UNIX_EPOCH, |first| first.at);
                Summary {
                    status: stats.status(0),
                    wall_ms: stats.event_span_ms,
                    started_at,
                    ..Summary::default()
                }
            }
        };
        Ok(Summary { stats, answer, ..rest })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_that_start_together_each_have_a_log() {
        let scratch = fs::Scratch::create().unwrap();
        let state = StateDir(scratch.path().to_owned());
        for text in ["a", "b", "c"] {
            let record = state.new_record("docs").unwrap();
            fs::write(&record.events, text.as_bytes(), Audience::Owner).unwrap();
            state.log(&record);
        }
        let read = |name: &String| fs::read_text(&state.logs().join(name), 9).unwrap();
        let mut texts = Vec::from_iter(fs::names(&state.logs()).unwrap().iter().map(read));
        texts.sort();
        assert_eq!(texts, ["a", "b", "c"]);
    }

    #[test]
    fn a_run_is_named_for_the_telling_part_of_its_session() {
        let sessions = ["252a5eac-40b2", "fix-252a5eac-40b2", "cafe-1", "docs", "docs-"];
        assert_eq!(sessions.map(short), ["252a5eac", "252a5eac", "cafe-1", "docs", "docs-"]);
    }
}
