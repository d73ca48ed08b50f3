//! What an operation's replies looked like when it worked: its stored shape, its fixtures
//! and its recorded runs.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::PathBuf;

use helve_core::{Error, OpId, Result};
use helve_drift::Shape;
use helve_drift::page::Sketch;
use helve_exec::har::Replay;
use helve_exec::{Host, arguments};
use helve_format::Collection;
use helve_sys::fs::{self, Audience};
use serde::{Deserialize, Serialize};

use crate::feed::{Feed, Seen};
use crate::run::Job;

const VERSION: u32 = 1;
const MAX_FILE_BYTES: u64 = 4 << 20;

/// A recording that is larger than this is no baseline.
const MAX_RECORDING_BYTES: usize = 16 << 20;

/// A HAR file of a call.
#[derive(Clone, Debug)]
pub struct Recording {
    /// Its file's name.
    pub name: String,
    /// The file.
    pub text: Cow<'static, str>,
}

impl Recording {
    /// The fixtures that `collection` has for an operation.
    pub fn fixtures(collection: &Collection, id: &OpId) -> Vec<Self> {
        let folder = collection.site(id.site());
        let read = |name: &str| {
            Some(Self { name: name.to_owned(), text: folder.read_fixture(name).ok()? })
        };
        folder.fixtures(id.command()).filter_map(read).collect()
    }

    /// Its traffic, and its call as `job`'s adapter would make it.
    pub(crate) fn open<'a>(&self, job: &Job<'a>) -> Option<(Replay, Job<'a>)> {
        (self.text.len() <= MAX_RECORDING_BYTES).then_some(())?;
        let replay = Replay::parse(&self.name, &self.text).ok()?;
        let given = replay.fixture().map(|fixture| fixture.args.clone()).unwrap_or_default();
        let stated = given.get(arguments::LIMIT).cloned();
        let args = job.cx.host().check_arguments(&job.adapter.contract, given).ok()?;
        let limit = args.get(arguments::LIMIT).or(stated.as_ref()).and_then(|limit| limit.as_u64());
        Some((
            replay,
            Job { args, limit: limit.unwrap_or(arguments::DEFAULT_LIMIT), ..job.clone() },
        ))
    }
}

/// By inlet, the shape of its replies and the sketch of its page.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Baseline {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) replies: BTreeMap<usize, Shape>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) pages: BTreeMap<usize, Sketch>,
    /// Whether it comes from real calls. A fixture may show only a part of a real reply.
    #[serde(skip)]
    pub(crate) is_remembered: bool,
}

impl Baseline {
    pub(crate) fn of(seen: &Seen) -> Self {
        let pages = seen.pages.iter().filter_map(|(inlet, it)| Some((*inlet, it.sketch.clone()?)));
        let mut replies = seen.shapes.clone();
        replies.retain(|_, shape| !shape.is_oversized());
        Self { replies, pages: pages.collect(), is_remembered: false }
    }

    /// What the adapter sees in a recording, if it still works on it.
    pub(crate) async fn of_recording(job: &Job<'_>, recording: &Recording) -> Option<Self> {
        let (replay, job) = recording.open(job)?;
        replay.fixture().is_none_or(|fixture| fixture.error.is_none()).then_some(())?;
        let pass = job.run(Feed::recorded(&replay)).await;
        pass.result.is_ok().then(|| Self::of(&pass.seen))
    }

    pub(crate) async fn of_recordings(job: &Job<'_>, recordings: &[Recording]) -> Option<Self> {
        let mut all: Option<Self> = None;
        for recording in recordings {
            if let Some(one) = Self::of_recording(job, recording).await {
                all.get_or_insert_default().merge(&one);
            }
        }
        all
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.is_remembered |= other.is_remembered;
        for (inlet, shape) in &other.replies {
            self.replies.entry(*inlet).or_default().merge(shape);
        }
        for (inlet, sketch) in &other.pages {
            self.pages.entry(*inlet).or_insert_with(|| sketch.clone()).merge(sketch);
        }
    }
}

/// Where an operation's last good shape is kept.
pub fn memory_path(host: &Host, id: &OpId) -> PathBuf {
    host.home.path("shapes").join(id.site()).join(format!("{}.json", id.command()))
}

#[derive(Serialize, Deserialize)]
struct File {
    version: u32,
    /// The checksum of the adapter that it is of.
    adapter: u32,
    shape: Baseline,
}

/// An operation's stored shape. One that cannot be read is as none.
pub(crate) struct Memory {
    path: PathBuf,
    adapter: u32,
    text: String,
}

impl Memory {
    pub(crate) fn read(job: &Job<'_>) -> Self {
        let path = memory_path(job.cx.host(), &job.adapter.contract.id);
        let text = fs::read_text(&path, MAX_FILE_BYTES).unwrap_or_default();
        Self { path, adapter: crc32fast::hash(job.adapter.text.as_bytes()), text }
    }

    fn file(&self) -> Option<File> {
        serde_json::from_str(&self.text).ok().filter(|file: &File| file.version == VERSION)
    }

    /// What is stored, even if the adapter has been edited since.
    pub(crate) fn baseline(&self) -> Option<Baseline> {
        self.file().map(|file| Baseline { is_remembered: true, ..file.shape })
    }

    fn own(&self) -> Option<Baseline> {
        self.file().filter(|file| file.adapter == self.adapter).map(|file| file.shape)
    }

    /// Whether `seen` holds nothing that is not stored. It is so for nearly every call.
    pub(crate) fn covers(&self, seen: &Seen) -> bool {
        let Some(mut own) = self.own().filter(|_| seen.pages.is_empty()) else { return false };
        seen.shapes
            .iter()
            .all(|(inlet, shape)| !own.replies.entry(*inlet).or_default().merge(shape))
    }

    /// Adds the replies of a call that went well.
    pub(crate) fn keep(&self, seen: &Seen) -> Result<()> {
        let (mut shape, today) = (self.own().unwrap_or_default(), Baseline::of(seen));
        // A page is known by how it was last, with its fields from any time.
        let pages = std::mem::replace(&mut shape.pages, today.pages.clone());
        shape.merge(&Baseline { pages, ..today.clone() });
        if shape.replies.values().any(Shape::is_oversized) {
            shape = today;
        }
        let file = File { version: VERSION, adapter: self.adapter, shape };
        let text =
            serde_json::to_string(&file).map_err(|error| Error::internal(error.to_string()))?;
        let is_newer = serde_json::from_str::<serde_json::Value>(&self.text)
            .is_ok_and(|stored| stored["version"].as_u64() > Some(VERSION.into()));
        if text == self.text || is_newer {
            return Ok(());
        }
        fs::write(&self.path, text.as_bytes(), Audience::Owner)
    }
}
