//! Checksummed pieces of an index. A search reads a small part of a large index, so each
//! part carries its own checksum and is checked when it is read.

use rkyv::api::high::{HighSerializer, HighValidator};
use rkyv::bytecheck::CheckBytes;
use rkyv::rancor::Failure;
use rkyv::ser::allocator::ArenaHandle;
use rkyv::util::AlignedVec;
use rkyv::{Archive, Portable, Serialize};

/// An index is damaged, or behind its source. Either way it is made again.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outdated;

/// Some bytes of a block, and their checksum.
#[derive(Archive, Serialize, Clone, Copy, Debug, Default)]
pub(crate) struct Piece {
    start: u32,
    length: u32,
    checksum: u32,
}

/// An offset or a count within one segment.
pub(crate) fn narrow(number: usize) -> u32 {
    u32::try_from(number).expect("a segment is far smaller than 4 GiB")
}

impl Piece {
    /// Adds `bytes` to `block`.
    pub(crate) fn append(block: &mut Vec<u8>, bytes: &[u8]) -> Self {
        let start = narrow(block.len());
        block.extend_from_slice(bytes);
        Self { start, length: narrow(bytes.len()), checksum: crc32fast::hash(bytes) }
    }
}

impl ArchivedPiece {
    fn len(&self) -> usize {
        self.length.to_native() as usize
    }

    pub(crate) fn checksum(&self) -> u32 {
        self.checksum.to_native()
    }

    pub(crate) fn read<'a>(&self, block: &'a [u8]) -> Result<&'a [u8], Outdated> {
        let rest = block.get(self.start.to_native() as usize..).ok_or(Outdated)?;
        rest.get(..self.len())
            .filter(|bytes| self.checksum == crc32fast::hash(bytes))
            .ok_or(Outdated)
    }
}

/// What ends a block: the archive that describes it, then that one's length and checksum.
pub(crate) fn seal(
    root: &impl for<'a> Serialize<HighSerializer<AlignedVec, ArenaHandle<'a>, Failure>>,
) -> Vec<u8> {
    let archive = rkyv::to_bytes(root).expect("plain vectors always serialize");
    let trailer = [narrow(archive.len()), crc32fast::hash(&archive)].map(u32::to_le_bytes);
    [&archive[..], trailer.as_flattened()].concat()
}

/// The archive at the end of `block`.
pub(crate) fn unseal<T>(block: &[u8]) -> Result<&T, Outdated>
where
    T: Portable + for<'a> CheckBytes<HighValidator<'a, Failure>>,
{
    let (rest, checksum) = block.split_last_chunk().ok_or(Outdated)?;
    let (rest, length) = rest.split_last_chunk().ok_or(Outdated)?;
    let start = rest.len().checked_sub(u32::from_le_bytes(*length) as usize).ok_or(Outdated)?;
    if crc32fast::hash(&rest[start..]) != u32::from_le_bytes(*checksum) {
        return Err(Outdated);
    }
    rkyv::access::<T, Failure>(&rest[start..]).map_err(|_| Outdated)
}
