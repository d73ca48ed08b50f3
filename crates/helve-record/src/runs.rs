//! Run records. A run is a folder: `trace.jsonl` has its events, `result.json` its
//! rows and `traffic.har` its requests. The last event is written last, so a run
//! that says it ended is whole.

mod writer;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use helve_core::{Code, Error, Object, Result, json, spelling};
use helve_sys::fs;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

pub use self::writer::{Denial, Opening, Writer};
use crate::journal;

const TRACE: &str = "trace.jsonl";
const RESULT: &str = "result.json";
const TRAFFIC: &str = "traffic.har";
const SCHEMA_VERSION: &str = "1";
const MAX_RESULT_BYTES: u64 = 1 << 30;

/// The name of a run, which is safe as one path component.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct RunId(String);

impl RunId {
    /// A new id that starts with `prefix`, such as `run` or `run-replay`.
    pub fn fresh(prefix: &str) -> Self {
        Self(format!("{prefix}-{}", crate::new_id()))
    }

    /// Its text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for RunId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_valid = (1..=200).contains(&text.len())
            && !text.starts_with('.')
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
        let rule =
            "a run id has up to 200 letters, digits, `.`, `_` and `-`, and does not start with `.`";
        is_valid.then(|| Self(text.to_owned())).ok_or(rule)
    }
}

/// One line of a trace.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Event {
    schema_version: String,
    /// What happened, such as `run.started`.
    pub name: String,
    run_id: String,
    trace_id: String,
    /// Its place in the trace, from 1.
    pub sequence: u64,
    timestamp: String,
    visibility: String,
    /// What is true of the whole run.
    pub metadata: Value,
    /// What is particular to this event.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub data: Value,
    /// Shown only on request.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub internal: Value,
    /// Never shown: the arguments, for a replay.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub secret: Value,
}

impl Event {
    /// The event as it may be shown.
    #[must_use]
    pub fn shown(&self, with_internal: bool) -> Self {
        let internal = if with_internal { self.internal.clone() } else { Value::Null };
        let data = if self.visibility == "secret" { Value::Null } else { self.data.clone() };
        Self { data, internal, secret: Value::Null, ..self.clone() }
    }

    /// Whether it ends its run.
    pub fn is_last(&self) -> bool {
        matches!(self.name.as_str(), "run.completed" | "run.failed")
    }
}

/// `sha256:` and the digest of the arguments as compact JSON with sorted keys.
pub fn hash_arguments(args: &Object) -> String {
    let mut sorted = Value::Object(args.clone());
    sorted.sort_all_objects();
    format!("sha256:{:x}", Sha256::digest(sorted.to_string()))
}

/// The folder that runs are written to, and perhaps Uni-CLI's, which is only read.
#[derive(Clone, Debug)]
pub struct Runs {
    roots: Vec<PathBuf>,
}

impl Runs {
    /// The first of `roots` is the one written.
    pub fn new(roots: Vec<PathBuf>) -> Self {
        assert!(!roots.is_empty(), "a store needs a folder");
        Self { roots }
    }

    /// Where new runs go.
    pub fn root(&self) -> &Path {
        &self.roots[0]
    }

    fn ids(&self) -> Result<Vec<RunId>> {
        let mut ids = Vec::new();
        for root in self.roots.iter().filter(|root| root.exists()) {
            let names = fs::names(root)?.into_iter().filter(|name| root.join(name).is_dir());
            ids.extend(names.filter_map(|name| name.parse::<RunId>().ok()));
        }
        ids.sort();
        ids.dedup();
        Ok(ids)
    }

    /// Every run's summary, newest first.
    pub fn summaries(&self) -> Result<Vec<Summary>> {
        let summary = |id: RunId| match self.open(&id) {
            Ok(run) => run.summary(),
            Err(_) => Summary {
                status: Status::Unreadable,
                ..Run { id, dir: PathBuf::new(), events: Vec::new(), skipped: 0 }.summary()
            },
        };
        let mut summaries: Vec<_> = self.ids()?.into_iter().map(summary).collect();
        summaries.sort_by(|a, b| (&b.started_at, &b.run_id).cmp(&(&a.started_at, &a.run_id)));
        Ok(summaries)
    }

    /// Reads a run.
    pub fn open(&self, id: &RunId) -> Result<Run> {
        let Some(dir) = self.roots.iter().map(|root| root.join(&id.0)).find(|dir| dir.is_dir())
        else {
            let hint = spelling::hint(&id.0, self.ids()?.iter().map(RunId::as_str));
            return Err(Error::invalid_input(format!("there is no run `{}`{hint}", id.0))
                .suggest("See them with `helve runs list`. A call is recorded with --record."));
        };
        let lines = journal::read(&dir.join(TRACE))?;
        Ok(Run { id: id.clone(), dir, events: lines.items, skipped: lines.skipped })
    }
}

/// A run as it stood when it was read.
#[derive(Debug)]
pub struct Run {
    /// Its name.
    pub id: RunId,
    /// Its events, in order.
    pub events: Vec<Event>,
    dir: PathBuf,
    skipped: usize,
}

helve_core::words! {
    /// How far a run got.
    pub enum Status {
        /// It succeeded.
        Completed = "completed",
        /// It failed.
        Failed = "failed",
        /// It has not ended, or its process was killed.
        Running = "running",
        /// It has no events.
        Empty = "empty",
        /// None of its trace can be read.
        Unreadable = "unreadable",
    }
}

/// A run in brief.
#[derive(Debug, Serialize)]
pub struct Summary {
    /// Its name.
    pub run_id: RunId,
    /// Its operation, as `site.command`.
    pub command: Value,
    /// How far it got.
    pub status: Status,
    events: usize,
    pub(crate) evidence_count: usize,
    pub(crate) evidence_by_type: BTreeMap<String, usize>,
    started_at: Option<String>,
    finished_at: Option<String>,
    updated_at: Option<String>,
    duration_ms: Option<i128>,
    transport_surface: Value,
    target_surface: Value,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub(crate) error_code: Value,
    /// `browser_*`, when a browser took part.
    #[serde(flatten)]
    pub(crate) browser: Object,
}

impl Run {
    /// The last event called `name`.
    pub fn event(&self, name: &str) -> Option<&Event> {
        self.events.iter().rev().find(|event| event.name == name)
    }

    /// What is true of the whole run.
    pub fn metadata(&self) -> &Value {
        self.events.first().map_or(&Value::Null, |event| &event.metadata)
    }

    pub(crate) fn ending(&self) -> Option<&Event> {
        self.events.iter().rev().find(|event| event.is_last())
    }

    /// Whether it gave rows with a warning that a reply had changed shape.
    pub fn has_drifted(&self) -> bool {
        self.ending().is_some_and(|event| event.data.get("drift").is_some())
    }

    /// The data that it returned, if that was stored.
    pub fn data(&self) -> Result<Option<Value>> {
        let path = self.dir.join(RESULT);
        let Some(text) = fs::read_text_if_exists(&path, MAX_RESULT_BYTES)? else { return Ok(None) };
        let mut stored = json::parse(&text, &path.display().to_string(), Code::ConfigError)?;
        if stored["schema_version"] != SCHEMA_VERSION {
            return Err(Error::config(format!("{} needs a newer helve", path.display())));
        }
        Ok(stored.get_mut("data").map(Value::take))
    }

    /// Its HAR file, if one was stored.
    pub fn traffic(&self) -> Option<PathBuf> {
        Some(self.dir.join(TRAFFIC)).filter(|path| path.is_file())
    }

    /// It in brief.
    pub fn summary(&self) -> Summary {
        let (metadata, ending) = (self.metadata(), self.ending());
        let mut evidence_by_type = BTreeMap::new();
        for event in self.events.iter().filter(|event| event.name == "evidence.captured") {
            *evidence_by_type
                .entry(event.data["evidence_type"].as_str().unwrap_or("unknown").to_owned())
                .or_default() += 1;
        }
        let text = |event: Option<&Event>| event.map(|event| event.timestamp.clone());
        let time = |event: Option<&Event>| event?.timestamp.parse::<Timestamp>().ok();
        let lease = &metadata["browser_lease"];
        let target = ["kind", "target_id", "tab_id", "window_id"].map(|key| &lease["target"][key]);
        let names = [
            "browser_target_kind",
            "browser_target_id",
            "browser_tab_id",
            "browser_window_id",
            "browser_auth_state",
        ];
        let browser = names.into_iter().zip(target.into_iter().chain([&lease["auth"]["state"]]));
        Summary {
            run_id: self.id.clone(),
            command: metadata["command"].clone(),
            status: match ending.map(|event| event.name.as_str()) {
                Some("run.completed") => Status::Completed,
                Some(_) => Status::Failed,
                None if !self.events.is_empty() => Status::Running,
                // One line cut short is a writer that was killed, not damage.
                None if self.skipped > 1 => Status::Unreadable,
                None => Status::Empty,
            },
            events: self.events.len(),
            evidence_count: evidence_by_type.values().sum(),
            evidence_by_type,
            started_at: text(self.events.first()),
            finished_at: text(ending),
            updated_at: text(self.events.last()),
            duration_ms: time(ending)
                .zip(time(self.events.first()))
                .map(|(end, start)| end.duration_since(start).as_millis()),
            transport_surface: metadata["transport_surface"].clone(),
            target_surface: metadata["target_surface"].clone(),
            error_code: ending.map(|event| event.data["error"]["code"].clone()).unwrap_or_default(),
            browser: browser
                .filter(|(_, value)| !value.is_null())
                .map(|(name, value)| (name.to_owned(), value.clone()))
                .collect(),
        }
    }
}
