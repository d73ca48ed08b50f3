//! One source's index: its segments in one file, which is replaced whole by a rename.
//!
//! It is a cache. One that is damaged, or was written by another build, is made again.

use helve_core::Result;
use rkyv::{Archive, Serialize};

use crate::listing::Entry;
use crate::sealed::{self, Outdated};
use crate::segment::{self, Listed, Segment, SiteView};
use crate::watch::Watch;

/// Names the layout. The stamp of the program that wrote a file covers all else.
const MAGIC: &[u8] = b"helve-idx-2\n";

#[derive(Archive, Serialize)]
struct Extent {
    length: u64,
    /// Of the whole segment. It is checked before the segment is copied to a new file.
    checksum: u32,
}

/// What an index says of itself.
#[derive(Archive, Serialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Header {
    /// The stamp of the program that wrote it.
    pub(crate) writer: u64,
    /// The stamp of the source's folder.
    pub(crate) root: u64,
    /// The number of folders and files that it was made from.
    pub(crate) paths: u64,
}

#[derive(Archive, Serialize)]
struct Directory {
    header: Header,
    segments: Vec<Extent>,
}

/// A view of an index.
#[derive(Default)]
pub(crate) struct Index<'a> {
    pub(crate) header: Header,
    /// In the order of their sites' names.
    pub(crate) segments: Vec<Segment<'a>>,
    checksums: Vec<u32>,
}

impl<'a> Index<'a> {
    pub(crate) fn open(file: &'a [u8]) -> std::result::Result<Self, Outdated> {
        let mut rest = file.strip_prefix(MAGIC).ok_or(Outdated)?;
        let ArchivedDirectory { header, segments } = sealed::unseal(rest)?;
        let ArchivedHeader { writer, root, paths } = header;
        let header = Header { writer: writer.into(), root: root.into(), paths: paths.into() };
        let mut index = Self { header, ..Self::default() };
        for extent in segments.iter() {
            let length = usize::try_from(extent.length.to_native()).map_err(|_| Outdated)?;
            index.segments.push(Segment::open(rest.split_off(..length).ok_or(Outdated)?)?);
            index.checksums.push(extent.checksum.into());
        }
        Ok(index)
    }

    /// Whether every byte of a segment is as it was written.
    pub(crate) fn is_whole(&self, segment: usize) -> bool {
        crc32fast::hash(self.segments[segment].block()) == self.checksums[segment]
    }

    pub(crate) fn sites(&self) -> impl Iterator<Item = SiteView<'a>> {
        self.segments.iter().flat_map(Segment::sites)
    }

    pub(crate) fn site(&self, name: &str) -> Option<SiteView<'a>> {
        self.segments.iter().find_map(|segment| segment.site(name))
    }
}

/// Writes an index a segment at a time, so that a large one is never all in memory.
pub(crate) struct Writer<Sink> {
    sink: Sink,
    segments: Vec<Extent>,
}

impl<Sink: FnMut(&[u8]) -> Result<()>> Writer<Sink> {
    pub(crate) fn new(mut sink: Sink) -> Result<Self> {
        sink(MAGIC).map(|()| Self { sink, segments: Vec::new() })
    }

    pub(crate) fn add(&mut self, segment: &[u8]) -> Result<()> {
        self.segments
            .push(Extent { length: segment.len() as u64, checksum: crc32fast::hash(segment) });
        (self.sink)(segment)
    }

    pub(crate) fn finish(mut self, header: Header) -> Result<()> {
        (self.sink)(&sealed::seal(&Directory { header, segments: self.segments }))
    }
}

/// The bytes that `write` gives to its sink.
pub(crate) fn in_memory(
    write: impl FnOnce(&mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()>,
) -> Vec<u8> {
    let mut file = Vec::new();
    let mut sink = |bytes: &[u8]| {
        file.extend_from_slice(bytes);
        Ok(())
    };
    write(&mut sink).expect("only a sink can fail, and memory takes everything");
    file
}

/// Makes the index of a source whose operations are fixed.
pub fn compile(entries: Vec<Entry>) -> Vec<u8> {
    compile_as(Header::default(), entries)
}

pub(crate) fn compile_as(header: Header, mut entries: Vec<Entry>) -> Vec<u8> {
    entries.sort_by(|a, b| a.id.cmp(&b.id));
    let sites = entries.chunk_by(|a, b| a.id.site() == b.id.site());
    let sites: Vec<_> = sites
        .map(|entries| Listed { name: entries[0].id.site(), watch: Watch::default(), entries })
        .collect();
    in_memory(|sink| {
        let mut writer = Writer::new(sink)?;
        writer.add(&segment::build(&sites))?;
        writer.finish(header)
    })
}
