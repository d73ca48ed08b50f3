//! The index of some thousands of operations, from a run of whole sites. It is searched
//! where it is mapped, and opening it allocates nothing.

mod build;

use std::ops::Range;

use helve_core::{Auth, Effect};
use rkyv::{Archive, Serialize};

pub(crate) use self::build::{Listed, build};
use crate::listing::Entry;
use crate::sealed::{self, Outdated, Piece};
use crate::table::Word;
use crate::vector::Packed;
use crate::watch::Watch;

/// A frequency or a weight is stored in a byte, in this many steps to one.
const STEPS: f32 = 32.0;

/// A posting is a `u32` record and a frequency.
const POSTING_BYTES: usize = 5;

#[derive(Archive, Serialize, Clone, Copy, Default)]
struct Span {
    start: u32,
    end: u32,
}

impl ArchivedSpan {
    fn range(&self) -> Range<usize> {
        self.start.to_native() as usize..self.end.to_native() as usize
    }
}

#[derive(Archive, Serialize)]
struct Site {
    name: Span,
    records: Span,
    /// Of its first operation that loads. Empty if none does.
    kind: Span,
    auth: Span,
    /// The folder's stamp, and then the files with theirs.
    stamp: u64,
    files: Piece,
}

/// What ranking needs to know of an operation, beside its words.
#[derive(Archive, Serialize, Clone, Copy, Default)]
pub(crate) struct Traits {
    /// The number of its words.
    pub(crate) length: u8,
    pub(crate) takes_query: bool,
    pub(crate) has_common_site: bool,
    /// Whether many sites have the same operation in the same words.
    pub(crate) is_boilerplate: bool,
}

#[derive(Archive, Serialize, Default)]
struct Record {
    command: Span,
    category: Span,
    effect: u8,
    traits: Traits,
    words: Piece,
    /// The [`Entry`] as JSON, parsed only for operations that are shown.
    entry: Piece,
}

#[derive(Archive, Serialize)]
struct Term {
    text: Span,
    postings: Piece,
}

/// Sites, records, terms and spellings are each sorted by name.
#[derive(Archive, Serialize, Default)]
struct Root {
    sites: Vec<Site>,
    records: Vec<Record>,
    terms: Vec<Term>,
    /// The words as they are written, for correcting typos.
    spellings: Vec<Span>,
    /// One for each record.
    vectors: Piece,
    text: Vec<u8>,
    /// The number of records that do not load.
    broken: u32,
}

/// A view of one segment.
#[derive(Clone, Copy)]
pub(crate) struct Segment<'a> {
    root: &'a ArchivedRoot,
    block: &'a [u8],
}

/// A view of one of its sites.
#[derive(Clone, Copy)]
pub(crate) struct SiteView<'a> {
    segment: Segment<'a>,
    site: &'a ArchivedSite,
}

/// The records that have a term, in order, each with its frequency there.
#[derive(Clone, Copy)]
pub(crate) struct Postings<'a>(&'a [[u8; POSTING_BYTES]]);

fn posting(&[a, b, c, d, steps]: &[u8; POSTING_BYTES]) -> (usize, f32) {
    (u32::from_le_bytes([a, b, c, d]) as usize, f32::from(steps) / STEPS)
}

impl Postings<'_> {
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (usize, f32)> {
        self.0.iter().map(posting)
    }

    pub(crate) fn frequency(&self, record: usize) -> f32 {
        let found = self.0.binary_search_by_key(&record, |bytes| posting(bytes).0);
        found.map_or(0.0, |at| posting(&self.0[at]).1)
    }
}

impl<'a> Segment<'a> {
    pub(crate) fn open(block: &'a [u8]) -> Result<Self, Outdated> {
        Ok(Self { root: sealed::unseal(block)?, block })
    }

    /// All of it, as it is stored.
    pub(crate) fn block(&self) -> &'a [u8] {
        self.block
    }

    /// The number of its records.
    pub(crate) fn len(&self) -> usize {
        self.root.records.len()
    }

    pub(crate) fn broken(&self) -> usize {
        self.root.broken.to_native() as usize
    }

    fn bytes(&self, span: &ArchivedSpan) -> &'a [u8] {
        self.root.text.get(span.range()).unwrap_or_default()
    }

    fn text(&self, span: &ArchivedSpan) -> &'a str {
        std::str::from_utf8(self.bytes(span)).unwrap_or_default()
    }

    pub(crate) fn sites(&self) -> impl ExactSizeIterator<Item = SiteView<'a>> + use<'a> {
        let segment = *self;
        self.root.sites.iter().map(move |site| SiteView { segment, site })
    }

    pub(crate) fn site(&self, name: &str) -> Option<SiteView<'a>> {
        let found =
            self.root.sites.binary_search_by(|site| self.bytes(&site.name).cmp(name.as_bytes()));
        Some(SiteView { segment: *self, site: &self.root.sites[found.ok()?] })
    }

    pub(crate) fn site_of(&self, record: usize) -> SiteView<'a> {
        let at = self.root.sites.partition_point(|site| site.records.range().end <= record);
        SiteView { segment: *self, site: &self.root.sites[at] }
    }

    pub(crate) fn command(&self, record: usize) -> &'a str {
        self.text(&self.root.records[record].command)
    }

    pub(crate) fn category(&self, record: usize) -> &'a str {
        self.text(&self.root.records[record].category)
    }

    pub(crate) fn has_effect(&self, record: usize, effect: Effect) -> bool {
        self.root.records[record].effect == effect as u8
    }

    pub(crate) fn traits(&self, record: usize) -> &'a ArchivedTraits {
        &self.root.records[record].traits
    }

    /// A record's rows of the word table, each with its weight there.
    pub(crate) fn words(
        &self,
        record: usize,
    ) -> Result<impl Iterator<Item = (Word, f32)>, Outdated> {
        let bytes = self.root.records[record].words.read(self.block)?;
        let word = |&[low, high, steps]: &[u8; 3]| {
            (Word(u16::from_le_bytes([low, high])), f32::from(steps) / STEPS)
        };
        Ok(bytes.as_chunks().0.iter().map(word))
    }

    pub(crate) fn entry(&self, record: usize) -> Result<Entry, Outdated> {
        serde_json::from_slice(self.root.records[record].entry.read(self.block)?)
            .map_err(|_| Outdated)
    }

    pub(crate) fn vectors(&self) -> Result<&'a [Packed], Outdated> {
        Ok(self.root.vectors.read(self.block)?.as_chunks().0)
    }

    fn term(&self, term: &str) -> Option<&'a ArchivedTerm> {
        let found =
            self.root.terms.binary_search_by(|row| self.bytes(&row.text).cmp(term.as_bytes()));
        Some(&self.root.terms[found.ok()?])
    }

    pub(crate) fn has_term(&self, term: &str) -> bool {
        self.term(term).is_some()
    }

    pub(crate) fn postings(&self, term: &str) -> Result<Postings<'a>, Outdated> {
        let bytes = self.term(term).map_or(Ok(&[][..]), |term| term.postings.read(self.block))?;
        Ok(Postings(bytes.as_chunks().0))
    }

    /// Its words that begin with `start`.
    pub(crate) fn spellings(&self, start: &str) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let (segment, start) = (*self, start.as_bytes());
        let from = &self.root.spellings
            [self.root.spellings.partition_point(|word| self.bytes(word) < start)..];
        let count = from.partition_point(|word| self.bytes(word).starts_with(start));
        from[..count].iter().map(move |word| segment.bytes(word))
    }
}

impl<'a> SiteView<'a> {
    pub(crate) fn name(&self) -> &'a str {
        self.segment.text(&self.site.name)
    }

    pub(crate) fn commands(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let segment = self.segment;
        self.site.records.range().map(move |record| segment.command(record))
    }

    /// The kind and the login of its first operation that loads.
    pub(crate) fn labels(&self) -> Option<(&'a str, Auth)> {
        Some((self.segment.text(&self.site.kind), self.segment.text(&self.site.auth).parse().ok()?))
    }

    pub(crate) fn has(&self, command: &str) -> bool {
        let records = &self.segment.root.records[self.site.records.range()];
        records.binary_search_by(|record| self.segment.text(&record.command).cmp(command)).is_ok()
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = Result<Entry, Outdated>> + use<'a> {
        let segment = self.segment;
        self.site.records.range().map(move |record| segment.entry(record))
    }

    /// A checksum of each of its operations.
    pub(crate) fn checksums(&self) -> impl Iterator<Item = u32> + use<'a> {
        let records = &self.segment.root.records[self.site.records.range()];
        records.iter().map(|record| record.entry.checksum())
    }

    /// The stamp of its folder when it was read.
    pub(crate) fn stamp(&self) -> u64 {
        self.site.stamp.to_native()
    }

    /// The state of its folder and files when it was read.
    pub(crate) fn watch(&self) -> Result<Watch<&'a [u8]>, Outdated> {
        Ok(Watch { folder: self.stamp(), files: self.site.files.read(self.segment.block)? })
    }
}
