//! What descriptions have been found to mean, as a file for each on each page.
//!
//! It is a cache: a file that is missing, damaged or of another version costs one model call.

use std::path::PathBuf;
use std::time::Duration;

use helve_browser::Memo;
use helve_core::text::hex;
use helve_exec::Host;
use helve_exec::web::Url;
use helve_sys::fs::{self, Audience};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

const VERSION: u32 = 1;
/// How long one lasts after its last use.
const LIFETIME: Duration = Duration::from_secs(30 * 86_400);

pub(crate) struct Memory(PathBuf);

/// An address without what changes from visit to visit. A fragment may be an application's route.
fn page(address: &str) -> String {
    let Some(mut url) = Url::parse(address).ok().filter(|url| !url.cannot_be_a_base()) else {
        return address.to_owned();
    };
    let route = url
        .fragment()
        .filter(|it| it.starts_with(['/', '!']))
        .and_then(|it| it.split('?').next())
        .map(str::to_owned);
    url.set_query(None);
    url.set_fragment(route.as_deref());
    url.into()
}

impl Memory {
    /// That of a description, for one verb on the page at `url`.
    pub(crate) fn of(host: &Host, verb: &str, url: &str, description: &str) -> Self {
        let words = Vec::from_iter(description.split_whitespace());
        let key = Sha256::digest(json!([verb, page(url), words]).to_string());
        Self(host.home.path("browser/descriptions").join(format!("{}.json", hex(&key[..16]))))
    }

    pub(crate) fn read(&self) -> Option<Memo> {
        let mut file: Value = fs::read_text(&self.0, 1 << 20).ok()?.parse().ok()?;
        (file["version"] == VERSION).then(|| serde_json::from_value(file["memo"].take()).ok())?
    }

    /// Keeps a memo, or forgets the one that there was.
    pub(crate) fn write(&self, memo: Option<Memo>) {
        self.0.parent().into_iter().for_each(|dir| drop(fs::remove_older(dir, LIFETIME)));
        let file = |memo| format!("{}\n", json!({ "version": VERSION, "memo": memo }));
        let _ = match memo {
            Some(memo) => fs::write(&self.0, file(memo).as_bytes(), Audience::Owner),
            None => fs::remove(&self.0).map(drop),
        };
    }
}
