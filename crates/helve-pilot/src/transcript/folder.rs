//! Where the transcripts of one working folder are kept, and finding one among them.

use std::path::{Path, PathBuf};

use helve_core::text::excerpt;
use helve_core::{Error, Result};
use helve_exec::Host;
use helve_sys::fs;

use super::{Transcript, now};

/// The longest name of a folder, which is less than any file system's limit.
const MAX_NAME_BYTES: usize = 240;

/// The transcripts that were begun in one working folder.
pub struct Folder {
    dir: PathBuf,
    working_dir: PathBuf,
}

impl Folder {
    /// That of the host's working folder, under `root` or the usual one.
    pub fn of(host: &Host, root: Option<&Path>) -> Self {
        let root = root
            .map(|root| host.working_dir.join(root))
            .or(host.setting_path("BROWSER_TRANSCRIPTS_PATH"));
        let name = host.working_dir.to_string_lossy();
        let name = name.trim_start_matches(['/', '\\']).replace(['/', '\\', ':'], "-");
        let name = &name[name.ceil_char_boundary(name.len().saturating_sub(MAX_NAME_BYTES))..];
        let dir = root
            .unwrap_or_else(|| host.home.path("browser/transcripts"))
            .join(format!("--{name}--"));
        Self { dir, working_dir: host.working_dir.clone() }
    }

    /// Every one, the last that was written first.
    pub fn all(&self) -> Vec<PathBuf> {
        let names = fs::names(&self.dir).unwrap_or_default().into_iter().rev();
        let mut all: Vec<_> =
            names.filter(|it| it.ends_with(".jsonl")).map(|it| self.dir.join(it)).collect();
        all.sort_by_cached_key(|path| std::cmp::Reverse(fs::modified(path)));
        all
    }

    /// When the one at `path` was begun, and its id, as its name has them.
    pub fn identity(path: &Path) -> (&str, &str) {
        let name = path.file_stem().and_then(|name| name.to_str()).unwrap_or_default();
        name.split_once('_').unwrap_or(("", name))
    }

    /// The one that a path, `latest` or the start of an id names.
    pub fn find(&self, word: &str) -> Result<PathBuf> {
        if word.contains(['/', '\\']) || word.ends_with(".jsonl") {
            return Ok(self.working_dir.join(word));
        }
        let mut found = self.all();
        match word {
            "latest" => found.truncate(1),
            _ => found.retain(|path| Self::identity(path).1.starts_with(word)),
        }
        let (word, ids) = (
            excerpt(word, 80),
            Vec::from_iter(found.iter().take(10).map(|it| Self::identity(it).1)),
        );
        match found.as_slice() {
            [only] => Ok(only.clone()),
            [] => Err(Error::invalid_input(format!("no transcript of this folder is `{word}`"))),
            _ => Err(Error::invalid_input(format!(
                "the transcript `{word}` is ambiguous: it matches {}",
                ids.join(", ")
            ))),
        }
    }

    /// Begins a new one.
    pub fn create(&self) -> Result<Transcript> {
        let id = helve_agent::new_id();
        let name = format!("{}_{id}.jsonl", now().replace([':', '.'], "-"));
        Transcript::open_as(&self.dir.join(name), &id, &self.working_dir)
    }
}
