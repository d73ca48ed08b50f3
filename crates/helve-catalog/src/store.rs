//! Keeping the index of a folder in the cache, and bringing it up to date.
//!
//! Only the sites that changed are read again, and only their segments are rebuilt.
//! Readers take no lock: they see the old file or the new one.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use helve_core::Result;
use helve_sys::fs::{self, Audience, Draft, Lock, Mapping};
use helve_sys::parallel;
use helve_sys::stamp::{self, Stamper};

use crate::index::{self, Header, Index, Writer};
use crate::listing::{Entry, Folder};
use crate::segment::{self, Listed};
use crate::watch::Watch;

/// The most paths in a segment, unless one site has more. An edit costs the rebuilding of
/// one segment, and a search pays a little for each.
const SEGMENT_PATHS: usize = 4096;

/// Linux caches a file in pieces as large as the writes were, and maps a whole piece for one
/// byte of it. Small writes halve the memory of a search in a large index.
const WRITE_BYTES: usize = 64 << 10;

pub(crate) type Bytes = Box<dyn AsRef<[u8]> + Sync>;

/// A site as it is now.
type Site = (String, Watch<Vec<u8>>);

/// Where the index of the program's own operations is.
const FIXED_FILE: &str = "builtin";

/// That index as it is stored, however old or damaged.
pub(crate) fn open_fixed(cache: &Path) -> Bytes {
    Mapping::open(&cache.join(FIXED_FILE))
        .map_or_else(|_| Box::new([]) as Bytes, |file| Box::new(file))
}

pub(crate) fn update_fixed(cache: &Path, entries: Vec<Entry>) -> Bytes {
    let bytes =
        index::compile_as(Header { writer: stamp::of_program(), ..Header::default() }, entries);
    // In a read-only home it is made anew for each question.
    let _ = Lock::acquire(&cache.join("index.lock"))
        .and_then(|_lock| fs::write(&cache.join(FIXED_FILE), &bytes, Audience::Owner));
    Box::new(bytes)
}

/// The index of one folder.
pub(crate) struct Store<'a> {
    pub(crate) folder: &'a dyn Folder,
    cache: &'a Path,
}

impl<'a> Store<'a> {
    pub(crate) fn new(folder: &'a dyn Folder, cache: &'a Path) -> Self {
        Self { folder, cache }
    }

    pub(crate) fn path(&self) -> PathBuf {
        let mut key = DefaultHasher::new();
        self.folder.key().hash(&mut key);
        self.cache.join(format!("{:016x}.index", key.finish()))
    }

    /// What is stored, however old or damaged.
    pub(crate) fn open(&self) -> Option<Mapping> {
        Mapping::open(&self.path()).ok()
    }

    pub(crate) fn root_stamp(&self) -> u64 {
        Stamper::new(self.folder.root()).stamp(&[])
    }

    /// An index of the folder as it is now.
    pub(crate) fn update(&self) -> Bytes {
        // Those who wait here find the work done. In a read-only home there is nothing to share.
        let lock = Lock::acquire(&self.cache.join("index.lock"));
        if lock.is_ok() {
            Draft::remove_abandoned(self.cache);
        }
        let (header, sites) = self.survey();
        let stored = self.open();
        let old = stored.as_ref().and_then(|file| Index::open(file.as_ref()).ok());
        // Another build may derive other contracts from the same files.
        let old = old.filter(|old| old.header.writer == header.writer).unwrap_or_default();
        let release = || stored.iter().for_each(Mapping::release);
        let runs = divide(&sites, &old, release);

        let is_same = old.header == header && runs.iter().all(|run| matches!(run, Run::Kept(_)));
        let write = |sink: &mut dyn FnMut(&[u8]) -> Result<()>| {
            let mut writer = Writer::new(sink)?;
            for run in &runs {
                match run {
                    Run::Kept(segment) => writer.add(segment)?,
                    Run::Changed(sites) => writer.add(&self.build(sites, &old))?,
                }
                release();
            }
            writer.finish(header)
        };
        let save = || {
            if !is_same {
                let mut draft = Draft::create(&self.path(), Audience::Owner)?;
                write(&mut |bytes| {
                    bytes.chunks(WRITE_BYTES).try_for_each(|part| draft.write(part))
                })?;
                draft.commit()?;
                // The source may have been removed meanwhile, and its index with it.
                if !self.folder.root().is_dir() {
                    forget(self.folder, self.cache);
                }
            }
            Mapping::open(&self.path())
        };
        save().map_or_else(|_| Box::new(index::in_memory(write)) as Bytes, |file| Box::new(file))
    }

    /// An index that owes nothing to the cache.
    pub(crate) fn in_memory(&self) -> Bytes {
        let (header, sites) = self.survey();
        Box::new(index::in_memory(|sink| {
            let mut writer = Writer::new(sink)?;
            split(&sites)
                .try_for_each(|sites| writer.add(&self.build(sites, &Index::default())))?;
            writer.finish(header)
        }))
    }

    fn survey(&self) -> (Header, Vec<Site>) {
        let (folder, root) = (self.folder, self.root_stamp());
        let take =
            |site: &String| (site.clone(), Watch::take(folder.root(), site, || folder.files(site)));
        let sites = parallel::map(&folder.sites(), take);
        let paths = sites.iter().map(|(_, watch)| watch.paths() as u64).sum();
        (Header { writer: stamp::of_program(), root, paths }, sites)
    }

    fn build(&self, sites: &[Site], old: &Index<'_>) -> Vec<u8> {
        let folder = self.folder;
        let read = |(name, watch): &Site| {
            let kept = old.site(name).filter(|site| watch.matches(*site));
            let kept =
                kept.and_then(|site| site.entries().collect::<std::result::Result<_, _>>().ok());
            kept.unwrap_or_else(|| folder.entries(name))
        };
        let entries = parallel::map(sites, read);
        let sites = sites.iter().zip(&entries).map(|((name, Watch { folder, files }), entries)| {
            Listed { name, watch: Watch { folder: *folder, files }, entries }
        });
        segment::build(&Vec::from_iter(sites))
    }
}

/// One segment of the next index.
enum Run<'a> {
    Kept(&'a [u8]),
    Changed(&'a [Site]),
}

/// Shares the sites out along the old segments' bounds, and keeps each segment that is
/// whole and whose sites are as they were.
fn divide<'a>(mut sites: &'a [Site], old: &Index<'a>, release: impl Fn()) -> Vec<Run<'a>> {
    let mut runs = Vec::new();
    for (at, segment) in old.segments.iter().enumerate() {
        let next = old.segments.get(at + 1).and_then(|next| next.sites().next());
        let count =
            sites.partition_point(|(name, _)| next.is_none_or(|next| name.as_str() < next.name()));
        let own;
        (own, sites) = sites.split_at(count);
        let is_same = segment.sites().len() == own.len()
            && segment
                .sites()
                .zip(own)
                .all(|(site, (name, watch))| site.name() == name && watch.matches(site));
        if is_same && old.is_whole(at) {
            runs.push(Run::Kept(segment.block()));
        } else {
            runs.extend(split(own).map(Run::Changed));
        }
        release();
    }
    runs.extend(split(sites).map(Run::Changed));
    runs
}

/// Cuts sites into as few runs as fit in segments, of about one size.
fn split(sites: &[Site]) -> impl Iterator<Item = &[Site]> {
    let total: usize = sites.iter().map(|(_, watch)| watch.paths()).sum();
    let size = total.div_ceil(total.div_ceil(SEGMENT_PATHS).max(1));
    let mut taken = 0;
    sites.split_inclusive(move |(_, watch)| {
        taken += watch.paths();
        let is_full = taken >= size;
        taken %= size;
        is_full
    })
}

/// Deletes the index of a folder that is no longer a source.
pub fn forget(folder: &dyn Folder, cache: &Path) {
    // One that stays only takes up room.
    let _ = fs::remove(&Store::new(folder, cache).path());
}
