//! Telling whether an index still describes its source's files, without reading them.
//!
//! Looking at a file costs about 3 µs, so a lookup cannot look at 100,000. It looks at all
//! of a source that fits its allowance. Of a larger one it looks at the folders, which show
//! every file that was added, removed or replaced, and at a different run of files each time.

use std::hash::{BuildHasher, RandomState};
use std::path::Path;

use helve_sys::stamp::{Stamper, UNSETTLED};

use crate::index::Index;
use crate::sealed::Outdated;
use crate::segment::SiteView;

/// A site's folder and files at one moment.
#[derive(Clone, Debug, Default)]
pub(crate) struct Watch<Bytes> {
    pub(crate) folder: u64,
    /// For each file, its stamp in eight bytes, its name and a NUL.
    pub(crate) files: Bytes,
}

impl Watch<Vec<u8>> {
    /// Stamps a folder, and then the files that `list` finds in it. In that order, a change
    /// made meanwhile shows the next time.
    pub(crate) fn take(root: &Path, site: &str, list: impl FnOnce() -> Vec<String>) -> Self {
        let mut stamper = Stamper::new(root);
        let mut watch = Self { folder: stamper.stamp(&[site]), files: Vec::new() };
        for name in list() {
            watch.files.extend(stamper.stamp(&[site, &name]).to_le_bytes());
            watch.files.extend(name.bytes().chain([0]));
        }
        watch
    }

    /// Whether a site is sure to be as it was when it was indexed.
    pub(crate) fn matches(&self, site: SiteView<'_>) -> bool {
        site.watch().is_ok_and(|old| (old.folder, old.files) == (self.folder, &self.files))
            && self.folder != UNSETTLED
            && files(&self.files).all(|(_, stamp)| stamp != UNSETTLED)
    }

    /// The number of paths that it is about.
    pub(crate) fn paths(&self) -> usize {
        1 + files(&self.files).count()
    }
}

fn files(mut bytes: &[u8]) -> impl Iterator<Item = (&str, u64)> {
    std::iter::from_fn(move || {
        let (stamp, rest) = bytes.split_first_chunk()?;
        let end = rest.iter().position(|&byte| byte == 0)?;
        bytes = &rest[end + 1..];
        Some((std::str::from_utf8(&rest[..end]).ok()?, u64::from_le_bytes(*stamp)))
    })
}

/// The names that lead from a source's folder to a path, and the stamp that it should have.
type Item<'a> = ([&'a str; 2], u64);

/// Paths to look at.
#[derive(Default)]
pub(crate) struct Checklist<'a>(Vec<Item<'a>>);

/// As many of them as are worth handing to a thread.
pub(crate) struct Batch<'a>(&'a [Item<'a>]);

impl Batch<'_> {
    pub(crate) fn check(&self, root: &Path) -> Result<(), Outdated> {
        let mut stamper = Stamper::new(root);
        let holds = |(path, stamp): &Item<'_>| *stamp != UNSETTLED && stamper.stamp(path) == *stamp;
        self.0.iter().all(holds).then_some(()).ok_or(Outdated)
    }
}

impl<'a> Checklist<'a> {
    /// The folders of some sites, and their files: all, or those that one command is read from.
    pub(crate) fn of(
        sites: impl IntoIterator<Item = SiteView<'a>>,
        only: impl Fn(SiteView<'a>) -> Option<&'a str>,
    ) -> Result<Self, Outdated> {
        let mut list = Vec::new();
        for site in sites {
            let is_wanted = |name: &str, command| {
                name.starts_with('_')
                    || name.rsplit_once('.').is_some_and(|(stem, _)| stem == command)
            };
            let command = only(site);
            let files = files(site.watch()?.files)
                .filter(|(name, _)| command.is_none_or(|c| is_wanted(name, c)));
            list.push(([site.name(), ""], site.stamp()));
            list.extend(files.map(|(name, stamp)| ([site.name(), name], stamp)));
        }
        Ok(Self(list))
    }

    /// At most `allowance` paths of an index. Folders come first, but leave a quarter to files.
    pub(crate) fn sample(index: &Index<'a>, allowance: usize) -> Result<Self, Outdated> {
        let mut sites: Vec<_> = index.sites().collect();
        let dice = RandomState::new().hash_one(()) as usize;
        let first = dice.checked_rem(sites.len()).unwrap_or(0);
        sites.rotate_left(first);

        let folders = sites.iter().take(allowance * 3 / 4);
        let mut list = Self(folders.map(|site| ([site.name(), ""], site.stamp())).collect());
        for site in sites {
            let room = allowance - list.0.len();
            if room == 0 {
                break;
            }
            let mut own: Vec<_> = files(site.watch()?.files).collect();
            let first = (dice >> 16).checked_rem(own.len()).unwrap_or(0);
            own.rotate_left(first);
            list.0.extend(
                own.into_iter().take(room).map(|(name, stamp)| ([site.name(), name], stamp)),
            );
        }
        Ok(list)
    }

    pub(crate) fn batches(&self) -> impl Iterator<Item = Batch<'_>> {
        self.0.chunks(128).map(Batch)
    }
}
