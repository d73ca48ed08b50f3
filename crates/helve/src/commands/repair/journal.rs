//! What each applied repair replaced, so that it can be put back byte for byte.
//! The journal is written before any file is, so a repair that is cut short reverts too.

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use helve_adapter::memory_path;
use helve_core::text::hex;
use helve_core::{Code, Error, OpId, Result};
use helve_exec::Host;
use helve_sys::fs::{self, Audience, Lock};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::app::App;
use crate::overrides::NewFile;
use crate::render::Outcome;

const VERSION: u32 = 1;
const MAX_BYTES: u64 = 512 << 20;

/// How many repairs of one operation can be undone.
const KEPT: usize = 10;

#[derive(Serialize, Deserialize)]
struct Journal {
    version: u32,
    /// Oldest first.
    repairs: Vec<Vec<Replaced>>,
}

#[derive(Serialize, Deserialize)]
struct Replaced {
    /// Within helve's home.
    path: PathBuf,
    /// In base64. `None` if there was no such file.
    before: Option<String>,
    /// The SHA-256 of what was written. `None` for a file that may change freely.
    after: Option<String>,
}

fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path, MAX_BYTES) {
        Err(error) if error.code == Code::NotFound => Ok(None),
        other => other.map(Some),
    }
}

fn digest(bytes: &[u8]) -> String {
    hex(&Sha256::digest(bytes))
}

/// One operation's journal, which no other process changes meanwhile.
struct Open {
    path: PathBuf,
    journal: Journal,
    _lock: Lock,
}

impl Open {
    fn new(host: &Host, id: &OpId) -> Result<Self> {
        let dir = host.home.path("repairs");
        let (lock, path) = (
            Lock::acquire(&dir.join(".lock"))?,
            dir.join(id.site()).join(format!("{}.json", id.command())),
        );
        let journal = match read(&path)? {
            Some(bytes) => {
                serde_json::from_slice(&bytes).ok().filter(|it: &Journal| it.version == VERSION)
            }
            None => Some(Journal { version: VERSION, repairs: Vec::new() }),
        };
        let unreadable =
            || Error::config(format!("{} is damaged, or needs a newer helve", path.display()));
        Ok(Self { journal: journal.ok_or_else(unreadable)?, path, _lock: lock })
    }

    fn save(&self) -> Result<()> {
        match self.journal.repairs.is_empty() {
            true => fs::remove(&self.path).map(drop),
            false => fs::write_durably(
                &self.path,
                json!(self.journal).to_string().as_bytes(),
                Audience::Owner,
            ),
        }
    }
}

/// Writes `files`, and forgets the operation's old shape.
pub(super) fn apply(host: &Host, id: &OpId, files: Vec<NewFile>) -> Result<()> {
    let (mut open, home, shape) = (Open::new(host, id)?, host.home.path(""), memory_path(host, id));
    let replaced = |(path, bytes): (&PathBuf, Option<&Vec<u8>>)| {
        Ok(Replaced {
            path: path.strip_prefix(&home).unwrap_or(path).to_owned(),
            before: read(path)?.map(|old| BASE64_STANDARD.encode(old)),
            after: bytes.map(|bytes| digest(bytes)),
        })
    };
    let all = files.iter().map(|(path, bytes)| (path, Some(bytes))).chain([(&shape, None)]);
    let repairs = &mut open.journal.repairs;
    repairs.push(all.map(replaced).collect::<Result<_>>()?);
    repairs.drain(..repairs.len().saturating_sub(KEPT));
    open.save()?;
    files.iter().try_for_each(|(path, bytes)| fs::rewrite(path, bytes, Audience::Owner))?;
    fs::remove(&shape).map(drop)
}

pub(super) fn revert(app: &App, id: &OpId) -> Result<Outcome> {
    let mut open = Open::new(app.host(), id)?;
    let last = open.journal.repairs.pop();
    let last = last.ok_or_else(|| {
        Error::invalid_input(format!("no repair of `{}` has been applied", id.words()))
    })?;
    let mut files = Vec::new();
    for Replaced { path, before, after } in last {
        let path = app.host().home.path(path);
        let before = before.map(|text| BASE64_STANDARD.decode(text)).transpose();
        let before =
            before.map_err(|_| Error::config(format!("{} is damaged", open.path.display())))?;
        let now = read(&path)?.filter(|now| Some(now) != before.as_ref());
        if now.zip(after.as_ref()).is_some_and(|(now, after)| digest(&now) != *after) {
            return Err(Error::invalid_input(format!(
                "{} has been edited since the repair",
                path.display()
            ))
            .suggest("Nothing was changed. Move the file away, and revert again."));
        }
        files.push((path, before, after.is_some()));
    }
    let named = |had_one: bool| -> Vec<_> {
        let written = files
            .iter()
            .filter(|(_, before, was_written)| *was_written && before.is_some() == had_one);
        written.map(|(path, ..)| path.display().to_string()).collect()
    };
    let data = json!({ "mode": "revert", "restored": named(true), "removed": named(false) });
    if !app.globals.dry_run {
        for (path, before, _) in &files {
            match before {
                Some(bytes) => fs::rewrite(path, bytes, Audience::Owner)?,
                None => drop(fs::remove(path)?),
            }
        }
        open.save()?;
    }
    Ok(Outcome::data(data, &[]).rehearsed(app.globals.dry_run))
}
