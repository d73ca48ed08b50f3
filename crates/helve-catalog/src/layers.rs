//! Putting a question to the sources' indexes, and making sure that they were current.
//!
//! They nearly always are, so the question is answered while other threads compare the
//! files. If they differ, the answer is dropped and asked for again.

use std::path::Path;

use helve_sys::parallel;
use helve_sys::stamp::{self, UNSETTLED};

use crate::index::Index;
use crate::listing::{Entry, Inventory, Listing};
use crate::sealed::Outdated;
use crate::store::{self, Bytes, Store};
use crate::watch::Checklist;

/// The paths that a quick lookup may look at: in sources that are checked whole, and then
/// in all the sources that did not fit.
const WHOLE_PATHS: u64 = 5000;
const SAMPLED_PATHS: usize = 3000;

/// Indexes this large take longer to open than a thread takes to start.
const SHARED_FROM_BYTES: usize = 20 << 20;

/// An index can be found wanting when it is opened, checked and asked: three rounds.
const ROUNDS_WITH_CACHE: usize = 3;

/// How much of the sources is compared with their indexes.
#[derive(Clone, Copy)]
pub(crate) enum Check<'a> {
    All,
    /// As much as a quick lookup can afford.
    Affordable,
    /// Less still: which commands there are, and the first of each site.
    Outline,
    Sites(&'a [&'a str]),
    /// No file, because another question has just looked.
    Nothing,
}

/// How a source's index is made anew.
enum Upkeep<'a> {
    /// It came with the program.
    None,
    Fixed(fn() -> Vec<Entry>),
    Folder(Store<'a>),
}

/// One source's index, and what is known of it.
struct Layer<'a> {
    bytes: Bytes,
    upkeep: Upkeep<'a>,
    /// Whether it was brought up to date for this question.
    is_fresh: bool,
}

/// A layer, open.
pub(crate) struct View<'a> {
    pub(crate) index: Index<'a>,
    /// The source's folder, unless the index is known to be up to date with it.
    pub(crate) unsure_of: Option<&'a Path>,
}

impl<'a> Layer<'a> {
    fn open(source: &'a dyn Listing, cache: &'a Path) -> Option<Self> {
        let (bytes, upkeep): (Bytes, _) = match source.inventory() {
            Inventory::Compiled(bytes) => (Box::new(bytes), Upkeep::None),
            Inventory::Fixed(entries) => (store::open_fixed(cache), Upkeep::Fixed(entries)),
            Inventory::Empty => return None,
            Inventory::Folder(folder) if !folder.root().is_dir() => return None,
            Inventory::Folder(folder) => {
                let store = Store::new(folder, cache);
                let stored = store.open().map(|file| Box::new(file) as Bytes);
                (stored.unwrap_or_else(|| Box::new([])), Upkeep::Folder(store))
            }
        };
        Some(Self { bytes, is_fresh: matches!(upkeep, Upkeep::None), upkeep })
    }

    fn view(&self, writer: u64) -> Result<View<'_>, Outdated> {
        let index = Index::open(self.bytes.as_ref().as_ref())?;
        let unsure = match &self.upkeep {
            Upkeep::Folder(store) if !self.is_fresh => Some(store),
            _ => None,
        };
        let header = index.header;
        let has_moved =
            |store: &Store<'_>| header.root == UNSETTLED || header.root != store.root_stamp();
        if (!self.is_fresh && header.writer != writer) || unsure.is_some_and(has_moved) {
            return Err(Outdated);
        }
        Ok(View { index, unsure_of: unsure.map(|store| store.folder.root()) })
    }
}

/// What to look at in each layer.
fn checklists<'a>(views: &[View<'a>], check: Check<'_>) -> Vec<Result<Checklist<'a>, Outdated>> {
    let mut allowance = WHOLE_PATHS;
    let fits = |view: &View<'_>| {
        let left = allowance.checked_sub(view.index.header.paths);
        view.unsure_of.is_none() || left.inspect(|left| allowance = *left).is_some()
    };
    let fits: Vec<_> = views.iter().map(fits).collect();
    let sample = SAMPLED_PATHS / fits.iter().filter(|fits| !**fits).count().max(1);
    let list = |(View { index, unsure_of }, fits): (&View<'a>, bool)| match check {
        _ if unsure_of.is_none() => Ok(Checklist::default()),
        Check::Nothing => Ok(Checklist::default()),
        Check::Sites(names) => {
            Checklist::of(names.iter().filter_map(|name| index.site(name)), |_| None)
        }
        Check::Affordable | Check::Outline if !fits => Checklist::sample(index, sample),
        Check::Outline => Checklist::of(index.sites(), |site| site.commands().next()),
        Check::Affordable | Check::All => Checklist::of(index.sites(), |_| None),
    };
    views.iter().zip(fits).map(list).collect()
}

/// Every value, or else the places of those that are outdated.
fn all<T>(results: Vec<Result<T, Outdated>>) -> Result<Vec<T>, Vec<usize>> {
    let outdated: Vec<_> = (0..results.len()).filter(|&at| results[at].is_err()).collect();
    if outdated.is_empty() { Ok(results.into_iter().flatten().collect()) } else { Err(outdated) }
}

/// The answer, or the layers that may have made it wrong.
fn attempt<T>(
    layers: &[Layer<'_>],
    check: Check<'_>,
    ask: impl FnOnce(&[View<'_>]) -> Result<T, Outdated>,
) -> Result<T, Vec<usize>> {
    let writer = stamp::of_program();
    let size: usize = layers.iter().map(|layer| layer.bytes.as_ref().as_ref().len()).sum();
    let views = all(match size < SHARED_FROM_BYTES {
        true => layers.iter().map(|layer| layer.view(writer)).collect(),
        false => parallel::map(layers, |layer| layer.view(writer)),
    })?;
    let lists = all(checklists(&views, check))?;
    let mut jobs = Vec::new();
    for (layer, (view, list)) in views.iter().zip(&lists).enumerate() {
        jobs.extend(list.batches().filter_map(|batch| Some((layer, view.unsure_of?, batch))));
    }
    let (answer, outdated) = parallel::map_beside(
        || ask(&views),
        &jobs,
        |(layer, root, batch)| batch.check(root).err().map(|Outdated| *layer),
    );
    let outdated: Vec<_> = outdated.into_iter().flatten().collect();
    if !outdated.is_empty() {
        return Err(outdated);
    }
    answer.map_err(|Outdated| Vec::from_iter(0..layers.len()))
}

/// Asks, with newer indexes each time, until none is found outdated.
pub(crate) fn consult<T>(
    sources: &[&dyn Listing],
    cache: &Path,
    check: Check<'_>,
    ask: impl Fn(&[View<'_>]) -> Result<T, Outdated>,
) -> T {
    let mut layers: Vec<_> = sources.iter().filter_map(|s| Layer::open(*s, cache)).collect();
    for round in 0..=ROUNDS_WITH_CACHE {
        let outdated = match attempt(&layers, check, &ask) {
            Ok(answer) => return answer,
            Err(outdated) => outdated,
        };
        for (at, layer) in layers.iter_mut().enumerate() {
            let (is_last, is_outdated) = (round == ROUNDS_WITH_CACHE, outdated.contains(&at));
            layer.bytes = match &layer.upkeep {
                // The disk gives back something other than was written.
                Upkeep::Folder(store) if is_last => store.in_memory(),
                Upkeep::Folder(store) if is_outdated => {
                    // The old mapping's pages are given back before the new ones are read.
                    layer.bytes = Box::new([]);
                    store.update()
                }
                Upkeep::Fixed(entries) if !layer.is_fresh && (is_outdated || is_last) => {
                    store::update_fixed(cache, entries())
                }
                _ => continue,
            };
            layer.is_fresh = true;
        }
    }
    attempt(&layers, check, &ask).expect("an index that was just made in memory is whole and fresh")
}
