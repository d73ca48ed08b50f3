//! The static word table, which `scripts/word_table.py` makes and credits.
//!
//! The file is read where it lies in the binary. All numbers are little-endian:
//!
//! | Part | Holds |
//! |---|---|
//! | head | `helve-words-1\n`, and the number of rows as a `u16` |
//! | bounds | A `u32` for where each key starts, and one for where the last ends |
//! | keys | Sorted. Each is a word, or a stem followed by `*` |
//! | rows | A packed vector, a `u16` rank by frequency, and a `u8` weight in 128ths |

use crate::text;
use crate::vector::Packed;

static FILE: &[u8] = include_bytes!("../lexicon/words.bin");

const MAGIC: &[u8] = b"helve-words-1\n";
const ROW_BYTES: usize = size_of::<Packed>() + 3;

/// The parts of a compound must be at least this common, or this much if they are short.
const MAX_PART_RANK: u16 = 12_000;
const MAX_SHORT_PART_RANK: u16 = 3_000;
const MAX_COMPOUND_BYTES: usize = 40;

/// One row of the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Word(pub(crate) u16);

fn row_count() -> usize {
    u16::from_le_bytes([FILE[MAGIC.len()], FILE[MAGIC.len() + 1]]).into()
}

fn find(key: &str) -> Option<Word> {
    let (bounds, keys) = FILE[MAGIC.len() + 2..].split_at(4 * (row_count() + 1));
    let bound = |at: usize| u32::from_le_bytes(bounds.as_chunks().0[at]) as usize;
    let (mut low, mut high) = (0, row_count());
    while low < high {
        let middle = low.midpoint(high);
        match keys[bound(middle)..bound(middle + 1)].cmp(key.as_bytes()) {
            std::cmp::Ordering::Less => low = middle + 1,
            std::cmp::Ordering::Equal => return u16::try_from(middle).ok().map(Word),
            std::cmp::Ordering::Greater => high = middle,
        }
    }
    None
}

impl Word {
    /// The row of a folded word, or else of its stem.
    pub(crate) fn of(word: &str) -> Option<Self> {
        find(word).or_else(|| find(&(text::stem(word) + "*")))
    }

    fn row(self) -> &'static [u8; ROW_BYTES] {
        &FILE[FILE.len() - row_count() * ROW_BYTES..].as_chunks().0[usize::from(self.0)]
    }

    pub(crate) fn vector(self) -> &'static Packed {
        self.row().first_chunk().expect("a row starts with its vector")
    }

    /// Its place among English words by frequency, from 1.
    pub(crate) fn rank(self) -> u16 {
        let [.., low, high, _] = *self.row();
        u16::from_le_bytes([low, high])
    }

    /// How much it says about a text. The mean is 1.
    pub(crate) fn weight(self) -> f32 {
        let [.., weight] = *self.row();
        f32::from(weight) / 128.0
    }
}

/// The common words that `word` runs together, as in `frontpage`. Empty if it is no such word.
pub(crate) fn parts(word: &str) -> Vec<&str> {
    if !(6..=MAX_COMPOUND_BYTES).contains(&word.len())
        || !word.bytes().all(|b| b.is_ascii_lowercase())
    {
        return Vec::new();
    }
    // For each length, the likeliest way to make that much of the word: its cost and its last cut.
    let mut best: Vec<Option<(f32, usize)>> = vec![None; word.len() + 1];
    best[0] = Some((0.0, 0));
    for end in 3..=word.len() {
        let way = |start: usize| {
            let (cost, _) = best[start]?;
            let limit = if end - start == 3 { MAX_SHORT_PART_RANK } else { MAX_PART_RANK };
            let rank = Some(Word::of(&word[start..end])?.rank()).filter(|&rank| rank < limit)?;
            Some((cost + (f32::from(rank) + 100.0).ln() + 2.0, start))
        };
        best[end] = (0..=end - 3).filter_map(way).min_by(|a, b| a.0.total_cmp(&b.0));
    }
    let (mut parts, mut end) = (Vec::new(), word.len());
    while let Some((_, start)) = best[end].filter(|_| end > 0) {
        parts.insert(0, &word[start..end]);
        end = start;
    }
    // Any word can be cut into enough short ones.
    if parts.len() < 2 || parts.len() * 4 > word.len() + 1 { Vec::new() } else { parts }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vector::Sum;

    fn cosine(a: &str, b: &str) -> f32 {
        let mut sum = Sum::default();
        sum.add(Word::of(a).unwrap().vector(), 1.0);
        sum.probe().cosine(Word::of(b).unwrap().vector())
    }

    #[test]
    fn the_file_is_in_this_format_and_within_its_size() {
        assert!(FILE.starts_with(MAGIC) && FILE.len() <= 4_000_000);
    }

    #[test]
    fn near_meanings_are_near() {
        assert!(cosine("photographs", "picture") > 0.5 && cosine("film", "movies") > 0.5);
        assert!(cosine("photographs", "invoice") < 0.3);
        assert!((cosine("stories", "stories") - 1.0).abs() < 0.01);
        assert_eq!(Word::of("qzxv"), None);
    }

    #[test]
    fn compounds_come_apart() {
        assert_eq!(parts("weatherreport"), ["weather", "report"]);
        assert_eq!(parts("airqualitytool"), ["air", "quality", "tool"]);
        assert!(parts("qzxvqzxv").is_empty() && parts("weather").is_empty());
    }
}
