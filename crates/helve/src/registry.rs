//! `sources.json`: the sources that `helve add` registered, oldest first.

use std::path::{Path, PathBuf};

use helve_core::{Code, Error, OpId, Result, spelling, text};
use helve_import::pack::Remote;
use helve_sys::Home;
use helve_sys::fs::{self, Audience, Draft, Lock};
use serde::{Deserialize, Serialize};

const FILE: &str = "sources.json";
const VERSION: u32 = 1;
const MAX_BYTES: u64 = 1 << 20;

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    version: u32,
    sources: Vec<Registered>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Registered {
    pub(crate) name: String,
    #[serde(flatten)]
    pub(crate) kind: Kind,
    /// The variables that it may read without declaring them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) granted: Vec<String>,
}

/// All but a folder are kept by helve. A `revision` names one copy, which never changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase", deny_unknown_fields)]
pub(crate) enum Kind {
    /// A folder of `<site>/<command>.yaml` files, read where it is.
    Dir {
        path: PathBuf,
    },
    /// Such a folder from a repository.
    Git {
        remote: Remote,
        commit: String,
        revision: String,
    },
    Cli {
        revision: String,
    },
    Openapi {
        revision: String,
    },
    Mcp {
        revision: String,
    },
}

impl Kind {
    pub(crate) fn as_str(&self) -> &'static str {
        match self {
            Self::Dir { .. } => "dir",
            Self::Git { .. } => "git",
            Self::Cli { .. } => "cli",
            Self::Openapi { .. } => "openapi",
            Self::Mcp { .. } => "mcp",
        }
    }

    pub(crate) fn revision(&self) -> Option<&str> {
        match self {
            Self::Dir { .. } => None,
            Self::Git { revision, .. }
            | Self::Cli { revision }
            | Self::Openapi { revision }
            | Self::Mcp { revision } => Some(revision),
        }
    }
}

pub(crate) fn read(home: &Home) -> Result<Vec<Registered>> {
    read_list(&home.path(FILE))
}

/// Any file in this format.
pub(crate) fn read_list(path: &Path) -> Result<Vec<Registered>> {
    let Some(text) = fs::read_text_if_exists(path, MAX_BYTES)? else { return Ok(Vec::new()) };
    let refuse = |why: String| {
        Error::config(format!("{} cannot be used: {why}", path.display()))
            .suggest("Mend it, or delete it and add the sources again.")
    };
    let Stored { version, sources } =
        serde_json::from_str(&text).map_err(|error| refuse(error.to_string()))?;
    if version != VERSION {
        return Err(refuse(format!("version {version} needs a newer helve")));
    }
    // These two make the name of a folder that helve will one day delete.
    let kept = sources.iter().filter_map(|source| Some([&source.name, source.kind.revision()?]));
    if let Some(odd) = kept.flatten().find(|word| !OpId::is_name(word)) {
        return Err(refuse(format!("`{odd}`: {}", OpId::NAME_RULE)));
    }
    Ok(sources)
}

/// Where the source called `name` is among `sources`.
pub(crate) fn position(sources: &[Registered], name: &str) -> Result<usize> {
    sources.iter().position(|source| source.name == name).ok_or_else(|| {
        let hint = spelling::hint(name, sources.iter().map(|source| source.name.as_str()));
        Error::invalid_input(format!("no source is called `{name}`{hint}"))
    })
}

/// Changes the list under a lock, so that concurrent changes are all kept.
/// With `dry_run`, the change is worked out and not saved.
pub(crate) fn update<T>(
    home: &Home,
    dry_run: bool,
    change: impl FnOnce(&mut Vec<Registered>) -> Result<T>,
) -> Result<T> {
    let _lock = (!dry_run).then(|| Lock::acquire(&home.path("sources.lock"))).transpose()?;
    let mut sources = read(home)?;
    let changed = change(&mut sources)?;
    let text = file_text(sources)?;
    if !dry_run {
        Draft::remove_abandoned(&home.path(""));
        fs::write_durably(&home.path(FILE), text.as_bytes(), Audience::Owner)?;
    }
    Ok(changed)
}

/// Refuses a list that [`read`] would.
pub(crate) fn file_text(sources: Vec<Registered>) -> Result<String> {
    let text = serde_json::to_string_pretty(&Stored { version: VERSION, sources })
        .map_err(|error| Error::invalid_input(format!("the source cannot be stored: {error}")))?
        + "\n";
    if text.len() as u64 > MAX_BYTES {
        let message = format!("{FILE} would be over the size limit of {}", text::size(MAX_BYTES));
        return Err(Error::new(Code::LimitExceeded, message)
            .suggest("Make room with: helve sources remove NAME"));
    }
    Ok(text)
}
