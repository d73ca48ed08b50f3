//! A conversation's file, in cua's format: a header, then one record to a line, each naming the
//! one before. It only grows, and one process has it at a time.

mod folder;
mod records;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use helve_agent::Entry;
use helve_browser::Standing;
use helve_core::{Code, Error, Result};
use helve_model::Model;
use helve_sys::fs::{self, Appender};
use jiff::Timestamp;
use serde_json::{Value, json};

pub use self::folder::Folder;

const VERSION: u64 = 3;
const MAX_FILE_BYTES: u64 = 1 << 30;

/// An open transcript.
pub struct Transcript {
    path: PathBuf,
    file: Appender,
    /// The id of the last record, or why no more are written.
    last: Mutex<Result<Value>>,
    /// The conversation that it held when it was opened.
    pub past: Vec<Entry>,
    /// What was wrong with it.
    pub warnings: Vec<String>,
}

fn now() -> String {
    format!("{:.3}", Timestamp::now())
}

/// The records that lead to the last. A file may hold branches that were given up.
fn lineage(records: &[Value]) -> Vec<&Value> {
    let places: HashMap<_, _> =
        records.iter().zip(0..).map(|(it, at)| (it["id"].as_str(), at)).collect();
    let earlier = |&at: &usize| {
        let parent = records[at].get("parentId").map(Value::as_str);
        let named = parent.flatten().and_then(|id| places.get(&Some(id)).copied());
        // A parent that is lost was on a damaged line.
        named.filter(|it| *it < at).or(at.checked_sub(1)).filter(|_| parent != Some(None))
    };
    let places: Vec<_> = std::iter::successors(records.len().checked_sub(1), earlier).collect();
    places.into_iter().rev().map(|at| &records[at]).collect()
}

impl Transcript {
    /// Opens one. If it is new, it gets `id`, and is said to be of `working_dir`.
    fn open_as(path: &Path, id: &str, working_dir: &Path) -> Result<Self> {
        let file = Appender::open(path)?;
        if !file.try_lock()? {
            return Err(Error::new(
                Code::SessionBusy,
                format!("another run is writing {}", path.display()),
            )
            .suggest("Wait for it to end, or give --no-session."));
        }
        let bytes = fs::read(path, MAX_FILE_BYTES)?;
        let invalid = |why: &str| {
            Error::invalid_input(format!("{} {why}", path.display()))
                .suggest("The file is unchanged.")
        };
        if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
            return Err(invalid("is in UTF-16, and can be added to only in UTF-8"));
        }
        let text = String::from_utf8_lossy(&bytes);
        let mut lines = text
            .trim_start_matches('\u{feff}')
            .lines()
            .zip(1..)
            .filter(|it| !it.0.trim().is_empty());
        let end = if bytes.last().is_none_or(|last| *last == b'\n') { "" } else { "\n" };
        let start = match lines.next().map(|(line, _)| line.parse::<Value>().unwrap_or_default()) {
            None => format!(
                "{}\n",
                json!({ "type": "session", "version": VERSION, "id": id, "timestamp": now(), "cwd": working_dir.to_string_lossy() })
            ),
            Some(header) if header["type"] != "session" => {
                return Err(invalid("is not a transcript"));
            }
            Some(header) if header["version"].as_u64() > Some(VERSION) => {
                return Err(invalid("is of a version that needs a newer helve"));
            }
            Some(_) => String::new(),
        };
        file.write(format!("{end}{start}").as_bytes())?;
        let (mut records, mut warnings) = (Vec::new(), Vec::new());
        for (line, number) in lines {
            match line.parse() {
                Ok(record @ Value::Object(_)) => records.push(records::without_pictures(record)),
                _ => warnings.push(format!(
                    "line {number} of {} is damaged, and is passed over",
                    path.display()
                )),
            }
        }
        let last = Mutex::new(Ok(records.last().map(|it| it["id"].clone()).unwrap_or_default()));
        Ok(Self {
            path: path.to_owned(),
            file,
            last,
            past: records::entries(&lineage(&records)),
            warnings,
        })
    }

    /// Opens one, and creates it if it is not there.
    pub fn open(path: &Path, working_dir: &Path) -> Result<Self> {
        Self::open_as(path, &helve_agent::new_id(), working_dir)
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Adds a record, given its id. After a failure, which [`Self::fault`] gives, none is added.
    fn append(&self, record: impl FnOnce(&str) -> Value) {
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        let Ok(parent) = &*last else { return };
        let id = &helve_sys::random_word()[..8];
        let mut record = record(id);
        (record["id"], record["parentId"], record["timestamp"]) =
            (id.into(), parent.clone(), now().into());
        *last = self.file.write(format!("{record}\n").as_bytes()).map(|()| id.into());
    }

    pub(crate) fn add(&self, entry: &Entry, model: &Model) {
        self.append(|id| records::of(entry, model, id));
    }

    pub(crate) fn add_browser(&self, standing: &Standing) {
        self.append(|_| records::of_browser(standing));
    }

    pub(crate) fn fault(&self) -> Option<Error> {
        self.last.lock().unwrap_or_else(PoisonError::into_inner).as_ref().err().cloned()
    }
}
