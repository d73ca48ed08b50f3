//! Files that pages hand over. Each gets its own name only once it is whole, and
//! never replaces another.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use helve_core::{Code, Error, Result, text::size};
use helve_sys::fs::{self, Audience};
use serde_json::{Value, json};

use super::Browser;
use super::events::text;
use crate::cdp::ROOT;

/// An older one is forgotten, once it has ended and has been reported.
const KEPT: u64 = 100;
const MAX_BYTES: u64 = 10 << 30;

#[derive(Clone)]
pub(crate) struct Download {
    pub(crate) number: u64,
    guid: String,
    /// The name that the page gave it, without any folder.
    pub(crate) name: String,
    bytes: u64,
    /// Where it is, once it has ended.
    pub(crate) end: Option<Result<PathBuf>>,
    /// Whether a verb is waiting to report it.
    pub(crate) is_awaited: bool,
}

#[derive(Default)]
pub(crate) struct Downloads {
    latest: VecDeque<Download>,
    /// The number of the next one.
    pub(crate) next: u64,
    /// Whether a verb is waiting to report the next one.
    pub(crate) awaits_next: bool,
}

/// Moves a finished download to the first free spelling of its name.
fn keep(dir: &Path, download: &Download) -> Result<PathBuf> {
    let from = dir.join(&download.guid);
    let name = Path::new(&download.name);
    let numbered = (2..).map(|number| {
        let stem = format!("{}-{number}", name.file_stem().unwrap_or_default().display());
        PathBuf::from(stem).with_added_extension(name.extension().unwrap_or_default())
    });
    let mut places = std::iter::once(name.to_owned()).chain(numbered).map(|name| dir.join(name));
    let to = places.find(|place| !fs::may_exist(place)).expect("the numbers do not end");
    fs::relocate(&from, &to).map(|()| to)
}

impl Downloads {
    pub(super) fn behaviour(dir: Option<&Path>) -> Value {
        match dir {
            Some(dir) => {
                json!({ "behavior": "allowAndName", "downloadPath": dir.display().to_string(), "eventsEnabled": true })
            }
            None => json!({ "behavior": "default", "eventsEnabled": true }),
        }
    }

    pub(crate) fn get(&mut self, number: u64) -> Option<&mut Download> {
        self.latest.iter_mut().find(|download| download.number == number)
    }

    fn begin(&mut self, guid: &str, name: &str) {
        let name = Path::new(name).file_name();
        let name = name.map_or("download".to_owned(), |name| name.display().to_string());
        let is_awaited = std::mem::take(&mut self.awaits_next);
        self.latest.push_front(Download {
            number: self.next,
            guid: guid.to_owned(),
            name,
            bytes: 0,
            end: None,
            is_awaited,
        });
        self.latest.retain(|it| it.number + KEPT > self.next || it.end.is_none() || it.is_awaited);
        self.next += 1;
    }

    /// Notes an event, and gives what is to be said of it.
    pub(super) fn take(&mut self, browser: &Browser, name: &str, params: &Value) -> Option<String> {
        let (guid, dir) = (text(&params["guid"]), browser.setup.downloads.as_deref());
        if name == "downloadWillBegin" {
            // The browser would make it too, but for anyone to read.
            let _ = dir.map(|dir| fs::create_dir(dir, Audience::Owner));
            self.begin(guid, text(&params["suggestedFilename"]));
            return None;
        }
        let download = self
            .latest
            .iter_mut()
            .find(|download| download.guid == guid && download.end.is_none())?;
        download.bytes = params["receivedBytes"].as_f64().unwrap_or_default() as u64;
        let failure = |code, what: &str| {
            Error::new(code, format!("the download of {} {what}", download.name))
        };
        let end = match (text(&params["state"]), dir) {
            ("completed", Some(dir)) if dir.join(guid).exists() => keep(dir, download),
            ("completed", _) => Err(failure(Code::IoError, "is on the browser's own machine")),
            ("canceled", _) => Err(failure(Code::NetworkError, "failed")),
            _ if download.bytes > MAX_BYTES => {
                browser.cdp.post(ROOT, "Browser.cancelDownload", json!({ "guid": guid }));
                Err(failure(
                    Code::LimitExceeded,
                    &format!("is over the size limit of {}", size(MAX_BYTES)),
                ))
            }
            _ => return None,
        };
        let notice = end
            .as_ref()
            .map_or_else(ToString::to_string, |path| format!("downloaded {}", path.display()));
        download.end = Some(end);
        (!download.is_awaited).then_some(notice)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_has_ended_and_been_reported_is_forgotten() {
        let mut downloads = Downloads::default();
        for number in 0..200 {
            downloads.awaits_next = number == 1;
            downloads.begin(&number.to_string(), "a.zip");
            downloads.get(number).unwrap().end = (number != 0).then(|| Ok(PathBuf::new()));
        }
        let kept = (0..200).filter(|number| downloads.get(*number).is_some());
        assert!(kept.eq((0..2).chain(100..200)));
    }
}
