//! The start and the end of a stream of any length, in bounded memory.

use std::path::Path;

pub(super) struct Capture {
    /// The most characters that are shown.
    most: usize,
    /// All of it, until that is too much; then a part of the middle is gone.
    kept: Vec<u8>,
    pub(super) size: u64,
}

/// Each character and the bytes that it takes. Bytes that are no UTF-8 are U+FFFD.
fn characters(bytes: &[u8]) -> impl Iterator<Item = (char, usize)> {
    bytes.utf8_chunks().flat_map(|chunk| {
        let invalid = (!chunk.invalid().is_empty())
            .then_some((char::REPLACEMENT_CHARACTER, chunk.invalid().len()));
        chunk.valid().chars().map(|c| (c, c.len_utf8())).chain(invalid)
    })
}

impl Capture {
    pub(super) fn new(most: usize) -> Self {
        Self { most, kept: Vec::new(), size: 0 }
    }

    /// Enough bytes for either end, and for a character that is cut.
    fn end(&self) -> usize {
        4 * self.most + 4
    }

    pub(super) fn push(&mut self, bytes: &[u8]) {
        self.size += bytes.len() as u64;
        self.kept.extend_from_slice(bytes);
        if self.kept.len() > 4 * self.end() {
            self.kept.drain(self.end()..self.kept.len() - self.end());
        }
    }

    /// What the model is shown. `path` is where the whole is.
    pub(super) fn text(&self, path: &Path) -> String {
        if characters(&self.kept).nth(self.most).is_none() {
            return String::from_utf8_lossy(&self.kept).into();
        }
        let head: Vec<_> = characters(&self.kept).take(self.most / 2).collect();
        let tail: Vec<_> =
            characters(&self.kept[self.kept.len().saturating_sub(self.end())..]).collect();
        let tail = &tail[tail.len() - (self.most - head.len())..];
        let lost = self.size - head.iter().chain(tail).map(|(_, bytes)| *bytes as u64).sum::<u64>();
        let [head, tail] =
            [&head, tail].map(|part| part.iter().map(|(c, _)| c).collect::<String>());
        format!("{head}...{lost} bytes truncated; complete output in {}...{tail}", path.display())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::Capture;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..Default::default() })]

        #[test]
        fn the_ends_are_kept_however_the_stream_is_cut(text in "[aé斧🪓]{0,90}", most in 1..12_usize, size in 1..40_usize) {
            let (mut capture, all) = (Capture::new(most), Vec::from_iter(text.chars()));
            text.as_bytes().chunks(size).for_each(|piece| capture.push(piece));
            let expected = match all.len().checked_sub(most) {
                None | Some(0) => text.clone(),
                Some(surplus) => {
                    let [head, middle, tail] = [0..most / 2, most / 2..most / 2 + surplus, most / 2 + surplus..all.len()].map(|at| String::from_iter(&all[at]));
                    format!("{head}...{} bytes truncated; complete output in out...{tail}", middle.len())
                }
            };
            prop_assert_eq!(capture.text("out".as_ref()), expected);
        }
    }
}
