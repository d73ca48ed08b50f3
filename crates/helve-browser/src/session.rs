//! Named sessions on disk. A record outlives a session that ended by itself, so that
//! the next call is told what happened instead of getting a blank browser.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use helve_core::text::excerpt;
use helve_core::{Code, Error, Result};
use helve_exec::Host;
use helve_sys::fs::{self, Audience, Lock};
use serde::{Deserialize, Serialize};

use crate::provider::{Facts, Kind};

const MAX_RECORD_BYTES: u64 = 1 << 20;

/// A session's name, which is safe as a file's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Name(String);

impl Name {
    /// The session that `browser start` starts.
    pub(crate) fn usual() -> Self {
        Self("default".to_owned())
    }

    pub(crate) fn made_up() -> Self {
        let id = helve_record::new_id().to_lowercase();
        Self(format!("s-{}", &id[id.len() - 6..]))
    }
}

impl FromStr for Name {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let is_plain = name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        if is_plain && (1..=63).contains(&name.len()) && !name.starts_with('-') {
            return Ok(Self(name.to_owned()));
        }
        Err(Error::invalid_input(format!(
            "invalid session name \"{}\": use 1 to 63 of a-z, 0-9 and -, and no - first",
            excerpt(name, 80)
        )))
    }
}

impl TryFrom<String> for Name {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        name.parse()
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// What is known of a session. cua's records are these, with no `version`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Record {
    pub(crate) version: u32,
    pub(crate) name: String,
    /// In milliseconds since 1970.
    pub(crate) created_at: i64,
    /// The id of its process.
    pub(crate) pid: u32,
    pub(crate) socket: String,
    /// Its temporary folder.
    pub(crate) scratch: PathBuf,
    /// Why it ended, if it did so by itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) ended: Option<String>,
    /// The file of the conversation that a model has had in it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) transcript_path: Option<PathBuf>,
    /// That model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) model_url: Option<String>,
    #[serde(flatten)]
    pub(crate) facts: Facts,
}

impl Record {
    pub(crate) const VERSION: u32 = 1;

    /// Whether cua wrote it, for a Kernel browser that no process of helve's has taken on yet.
    pub(crate) fn is_cuas(&self) -> bool {
        self.version == 0 && self.facts.kernel_session_id.is_some()
    }

    /// The error of a call to this session when nothing answers.
    pub(crate) fn dead(&self) -> Error {
        let (name, why) =
            (&self.name, self.ended.as_deref().unwrap_or("its background process has died"));
        let place = if self.facts.provider == Kind::Kernel { " on Kernel" } else { "" };
        let message = format!("named session \"{name}\" is no longer alive{place}: {why}");
        let Facts { provider, headed, profile, .. } = &self.facts;
        let flags = [
            match provider {
                Kind::Local => None,
                Kind::Cdp | Kind::WebDriver => Some(format!(" --{provider} URL")),
                Kind::Kernel | Kind::Chrome => Some(format!(" --provider {provider}")),
            },
            (*headed && *provider != Kind::Chrome).then(|| " --headed".to_owned()),
            profile.as_ref().map(|profile| format!(" --profile {profile}")),
        ];
        let flags: String = flags.into_iter().flatten().collect();
        Error::new(Code::SessionUnavailable, message).suggest(format!(
            "Its pages are gone. Start it again: helve browser session start {name}{flags}"
        ))
    }
}

/// Where one session's record goes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Slot {
    pub(crate) name: String,
    pub(crate) path: PathBuf,
}

fn sessions_dir(host: &Host) -> PathBuf {
    host.setting_path("BROWSER_SESSIONS_PATH").unwrap_or_else(|| host.home.path("browser/sessions"))
}

impl Slot {
    pub(crate) fn in_dir(dir: &Path, name: &str) -> Self {
        Self { name: name.to_owned(), path: dir.join(format!("{name}.json")) }
    }

    pub(crate) fn named(host: &Host, name: &Name) -> Self {
        Self::in_dir(&sessions_dir(host), &name.0)
    }

    /// The slot of every named session.
    pub(crate) fn all(host: &Host) -> Vec<Self> {
        let files = fs::names(&sessions_dir(host)).unwrap_or_default();
        let names = files.iter().filter_map(|file| file.strip_suffix(".json")?.parse().ok());
        names.map(|name| Self::named(host, &name)).collect()
    }

    pub(crate) fn read(&self) -> Result<Option<Record>> {
        let Some(text) = fs::read_text_if_exists(&self.path, MAX_RECORD_BYTES)? else {
            return Ok(None);
        };
        let mut record: Record = serde_json::from_str(&text).unwrap_or_else(|error| Record {
            ended: Some(format!("{} is damaged ({error})", self.path.display())),
            ..Record::default()
        });
        record.name.clone_from(&self.name);
        if record.is_cuas() {
            record.facts.provider = Kind::Kernel;
        }
        Ok(Some(record))
    }

    /// As `read`, with `not_found` for a session that there is no record of.
    pub(crate) fn require(&self) -> Result<Record> {
        self.read()?.ok_or_else(|| {
            Error::new(Code::NotFound, format!("no named session \"{}\"", self.name))
        })
    }

    pub(crate) fn write(&self, record: &Record) -> Result<()> {
        let text = serde_json::to_string_pretty(record)
            .map_err(|error| Error::internal(error.to_string()))?;
        fs::write(&self.path, (text + "\n").as_bytes(), Audience::Owner)
    }

    pub(crate) fn lock_file(&self) -> PathBuf {
        self.path.with_extension("lock")
    }

    /// Waits for the sole right to start or stop this session.
    pub(crate) async fn lock(&self) -> Result<Lock> {
        let path = self.lock_file();
        let waiting = tokio::task::spawn_blocking(move || Lock::acquire(&path));
        waiting.await.map_err(|error| Error::internal(error.to_string()))?
    }
}
