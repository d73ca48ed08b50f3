//! All sources as one catalog. An earlier source hides a later one's operation of
//! the same name, and nothing else.

use std::hash::{DefaultHasher, Hasher};
use std::path::PathBuf;

use helve_core::{Auth, Contract, Obstacle};

use crate::layers::{self, Check, View};
use crate::listing::{Entry, Listing};
use crate::sealed::Outdated;
use crate::search::{self, Hit, Search};
use crate::segment::{Segment, SiteView};

/// Every source. Each question is answered from their indexes, brought up to date first.
pub struct Catalog<'a> {
    sources: Vec<&'a dyn Listing>,
    cache: PathBuf,
}

/// One site, in outline.
#[derive(Debug)]
#[non_exhaustive]
pub struct Site {
    /// Its name.
    pub name: String,
    /// Its commands, sorted.
    pub commands: Vec<String>,
    /// The kind and the login of the first of them that loads.
    pub labels: Option<(String, Auth)>,
}

/// The visible operations of one site, which the layers have in `parts`.
fn merge(parts: &[SiteView<'_>]) -> Result<Vec<Entry>, Outdated> {
    let mut entries: Vec<_> = parts.iter().flat_map(SiteView::entries).collect::<Result<_, _>>()?;
    entries.sort_by(|a, b| a.id.cmp(&b.id));
    entries.dedup_by(|a, b| a.id == b.id);
    Ok(entries)
}

/// What `each` makes of every site that has an operation, given its part in each layer.
fn by_site<'a, T>(views: &[View<'a>], each: impl FnMut(&[SiteView<'a>]) -> T) -> Vec<T> {
    let parts = views.iter().flat_map(|view| view.index.sites());
    let mut parts: Vec<_> = parts.filter(|part| part.commands().next().is_some()).collect();
    parts.sort_by_key(SiteView::name);
    parts.chunk_by(|a, b| a.name() == b.name()).map(each).collect()
}

fn outline(parts: &[SiteView<'_>]) -> Site {
    let mut commands: Vec<_> = parts.iter().flat_map(SiteView::commands).collect();
    commands.sort();
    commands.dedup();
    let labelled = parts.iter().filter_map(|part| Some((part.commands().next(), part.labels()?)));
    Site {
        name: parts[0].name().to_owned(),
        commands: commands.into_iter().map(str::to_owned).collect(),
        labels: labelled
            .min_by_key(|(first, _)| *first)
            .map(|(_, (kind, auth))| (kind.into(), auth)),
    }
}

impl<'a> Catalog<'a> {
    /// The indexes of sources that can change are kept in the folder `cache`.
    pub fn new(sources: impl IntoIterator<Item = &'a dyn Listing>, cache: PathBuf) -> Self {
        Self { sources: sources.into_iter().collect(), cache }
    }

    fn consult<T>(&self, check: Check<'_>, ask: impl Fn(&[View<'_>]) -> Result<T, Outdated>) -> T {
        layers::consult(&self.sources, &self.cache, check, ask)
    }

    /// Compares every file of every source with its index, and counts the operations.
    pub fn update(&self) -> usize {
        let count = |parts: &[SiteView<'_>]| outline(parts).commands.len();
        self.consult(Check::All, |views| Ok(by_site(views, count).into_iter().sum()))
    }

    /// A number that changes when an operation is added, removed or given another contract.
    pub fn revision(&self) -> u64 {
        self.revision_after(Check::Affordable)
    }

    /// That number as of the last question, for which no file is looked at.
    pub fn last_revision(&self) -> u64 {
        self.revision_after(Check::Nothing)
    }

    fn revision_after(&self, check: Check<'_>) -> u64 {
        self.consult(check, |views| {
            let mut hasher = DefaultHasher::new();
            let sites = views.iter().flat_map(|view| view.index.sites());
            sites.flat_map(|site| site.checksums()).for_each(|sum| hasher.write_u32(sum));
            Ok(hasher.finish())
        })
    }

    /// The number of operations that did not load, as of the last question.
    pub fn broken(&self) -> usize {
        self.consult(Check::Nothing, |views| {
            Ok(views.iter().flat_map(|view| &view.index.segments).map(Segment::broken).sum())
        })
    }

    /// Every site, sorted.
    pub fn sites(&self) -> Vec<Site> {
        self.consult(Check::Outline, |views| Ok(by_site(views, outline)))
    }

    /// The operations of one site, sorted.
    pub fn site(&self, name: &str) -> Vec<Entry> {
        self.some_sites(&[name])
    }

    /// The operations of these sites, each site's sorted. No other site's files are looked at.
    pub fn some_sites(&self, names: &[&str]) -> Vec<Entry> {
        let sites: Vec<Vec<Entry>> = self.consult(Check::Sites(names), |views| {
            let parts =
                |name| Vec::from_iter(views.iter().filter_map(|view| view.index.site(name)));
            names.iter().map(|name| merge(&parts(name))).collect()
        });
        sites.into_iter().flatten().collect()
    }

    /// The operations of the sites that `wanted` accepts, sorted by name.
    pub fn entries(&self, wanted: impl Fn(&str) -> bool) -> Vec<Entry> {
        self.map(wanted, |entry| entry)
    }

    /// As [`Catalog::entries`], keeping only what `digest` makes of each.
    pub fn map<T>(&self, wanted: impl Fn(&str) -> bool, digest: impl Fn(Entry) -> T) -> Vec<T> {
        let of_site = |parts: &[SiteView<'_>]| {
            let entries = if wanted(parts[0].name()) { merge(parts)? } else { Vec::new() };
            Ok(entries.into_iter().map(&digest).collect())
        };
        let sites: Vec<Vec<T>> =
            self.consult(Check::All, |views| by_site(views, of_site).into_iter().collect());
        sites.into_iter().flatten().collect()
    }

    /// The operations that best fit a request. `obstacle` says what keeps one from running.
    pub fn search(
        &self,
        search: &Search<'_>,
        obstacle: impl Fn(&Contract) -> Option<Obstacle>,
    ) -> Vec<Hit> {
        self.consult(Check::Affordable, |views| search::run(search, views, &obstacle))
    }
}
