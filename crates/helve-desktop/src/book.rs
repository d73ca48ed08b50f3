//! What is kept between calls: each application's refs, and which application was last worked on.
//!
//! These are caches. A file that cannot be read only makes its refs stale, and no number is used twice.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use helve_core::text::checksum;
use helve_core::{Code, Error, Result};
use helve_exec::Host;
use helve_native::App;
use helve_sys::fs::{self, Audience, Lock};
use helve_ui::{Ref, Refs};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::sight::Sighting;

const VERSION: u32 = 1;
const MAX_FILE_BYTES: u64 = 64 << 20;
const LIFETIME: Duration = Duration::from_secs(3600);

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    content: T,
}

/// What a file holds, if this version wrote it.
pub(crate) fn load<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let file: Versioned<T> = serde_json::from_slice(&fs::read(path, MAX_FILE_BYTES).ok()?).ok()?;
    (file.version == VERSION).then_some(file.content)
}

pub(crate) fn save(path: &Path, content: &impl Serialize) -> Result<()> {
    let bytes = serde_json::to_vec(&Versioned { version: VERSION, content });
    fs::write(path, &bytes.map_err(|error| Error::internal(error.to_string()))?, Audience::Owner)
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct State {
    last_number: u64,
    last_app: Option<App>,
}

/// One application's refs.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Page {
    pub(crate) app: App,
    pub(crate) refs: Refs,
    /// Those that stand for a part of a picture.
    pub(crate) sightings: HashMap<Ref, Sighting>,
}

pub(crate) struct Book {
    dir: PathBuf,
    lifetime: Duration,
}

impl Book {
    pub(crate) fn open(host: &Host) -> Result<Self> {
        let ms = host.env.setting("COMPUTE_REF_TTL_MS").map(str::parse).transpose();
        let ms = ms.map_err(|_| Error::config("HELVE_COMPUTE_REF_TTL_MS is not a whole number"))?;
        Ok(Self {
            dir: host.home.path("compute"),
            lifetime: ms.map_or(LIFETIME, Duration::from_millis),
        })
    }

    fn is_fresh(&self, path: &Path) -> bool {
        fs::age(path).is_none_or(|age| age <= self.lifetime)
    }

    fn state(&self) -> Option<State> {
        load(&self.dir.join("state.json"))
    }

    /// Changes the state, and whatever else `work` does, while no other call can.
    fn update<T>(&self, work: impl FnOnce(&mut State) -> Result<T>) -> Result<T> {
        let _lock = Lock::acquire(&self.dir.join("lock"))?;
        let before = self.state();
        if before.is_none() {
            // The numbers start again.
            fs::remove_older(&self.dir.join("refs"), Duration::ZERO);
        }
        let mut state = before.clone().unwrap_or_default();
        let result = work(&mut state)?;
        if before.as_ref() != Some(&state) {
            save(&self.dir.join("state.json"), &state)?;
        }
        Ok(result)
    }

    pub(crate) fn last_app(&self) -> Option<App> {
        self.state()?.last_app
    }

    pub(crate) fn note_app(&self, app: &App) -> Result<()> {
        self.update(|state| {
            state.last_app = Some(app.clone());
            Ok(())
        })
    }

    /// Lends an application's page, and keeps it if its refs have changed.
    pub(crate) fn with<T>(&self, app: &App, work: impl FnOnce(&mut Page) -> T) -> Result<T> {
        let (dir, key) =
            (self.dir.join("refs"), checksum(format!("{} {}", app.id, app.pid).as_bytes()));
        let path = dir.join(format!("{key:016x}.json"));
        self.update(|state| {
            fs::remove_older(&dir, self.lifetime);
            let mut page =
                load(&path).unwrap_or_else(|| Page { app: app.clone(), ..Page::default() });
            page.refs.resume(state.last_number);
            let result = work(&mut page);
            if !page.refs.has_changed() {
                return Ok(result);
            }
            page.sightings.retain(|reference, _| page.refs.handle(*reference).is_some());
            state.last_number = page.refs.last_number();
            save(&path, &page).map(|()| result)
        })
    }

    /// The page that has a ref.
    pub(crate) fn page_of(&self, reference: Ref) -> Result<Page> {
        let dir = self.dir.join("refs");
        let mut paths =
            Vec::from_iter(fs::names(&dir).unwrap_or_default().iter().map(|name| dir.join(name)));
        paths.retain(|path| self.is_fresh(path));
        paths.sort_by_cached_key(|path| {
            std::cmp::Reverse(fs::modified(path).unwrap_or(SystemTime::UNIX_EPOCH))
        });
        let mut pages = paths.iter().filter_map(|path| load::<Page>(path));
        pages.find(|page| page.refs.handle(reference).is_some()).ok_or_else(|| {
            Error::new(Code::RefExpired, format!("ref @{reference} is unknown, or has expired"))
                .suggest(Ref::REMEDY)
        })
    }
}
