//! Bytes to text, and text to a length fit for a message.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;

/// Decodes a file that declares no charset: by its byte order mark, as UTF-8 if
/// it is valid, and otherwise as a browser would guess.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    match std::str::from_utf8(bytes) {
        Ok(text) => Cow::Borrowed(text.strip_prefix('\u{feff}').unwrap_or(text)),
        Err(_) => encoding(bytes).decode(bytes).0,
    }
}

/// The encoding that [`decode`] takes a file to have.
pub fn encoding(bytes: &[u8]) -> &'static Encoding {
    if let Some((encoding, _)) = Encoding::for_bom(bytes) {
        return encoding;
    }
    if std::str::from_utf8(bytes).is_ok() {
        return encoding_rs::UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    detector.guess(None, Utf8Detection::Allow)
}

/// Encodes `text` with the byte order mark that `original` starts with, or else as plain UTF-8.
pub fn encode_like(text: &str, original: &[u8]) -> Vec<u8> {
    let units = "\u{feff}".encode_utf16().chain(text.encode_utf16());
    match original {
        [0xef, 0xbb, 0xbf, ..] => format!("\u{feff}{text}").into(),
        [0xff, 0xfe, ..] => units.flat_map(u16::to_le_bytes).collect(),
        [0xfe, 0xff, ..] => units.flat_map(u16::to_be_bytes).collect(),
        _ => text.into(),
    }
}

/// A name, and then those to try if it is taken: `name-2`, `name-3` and so on, without end.
pub fn numbered(name: &str) -> impl Iterator<Item = String> {
    std::iter::once(name.to_owned()).chain((2..).map(move |number| format!("{name}-{number}")))
}

/// The first `max_chars` characters on one line, with `...` if more followed.
pub fn excerpt(text: &str, max_chars: usize) -> String {
    let is_printable = || text.bytes().fold(true, |all, byte| all & matches!(byte, b' '..=b'~'));
    if text.len() <= max_chars && is_printable() && !text.contains("  ") {
        return text.trim().to_owned();
    }
    let mut chars =
        text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let mut start: String = chars.by_ref().take(max_chars).collect();
    if chars.next().is_some() {
        start.push_str("...");
    }
    start
}

/// A name with a space before each hump: `listPullRequests` as `list Pull Requests`.
pub fn spaced(name: &str) -> String {
    let chars: Vec<char> = name.chars().collect();
    let humps = chars.chunk_by(|a, b| !(a.is_lowercase() && b.is_uppercase()));
    humps.map(String::from_iter).collect::<Vec<_>>().join(" ")
}

/// Bytes as lower-case hexadecimal.
pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The end of what a program said, on one line. The cut falls between words, so that it
/// cannot leave half of a secret unmasked.
pub fn last_words(said: &[u8]) -> String {
    const KEPT: usize = 600;
    let said = String::from_utf8_lossy(said);
    let end = said.len().checked_sub(KEPT).map_or(&*said, |cut| {
        said[said.ceil_char_boundary(cut)..].trim_start_matches(|c: char| !c.is_whitespace())
    });
    excerpt(end, KEPT)
}

/// A size as limits are documented: `256 KiB`, `10 MiB`, or plain bytes.
pub fn size(bytes: u64) -> String {
    [(30, "GiB"), (20, "MiB"), (10, "KiB")]
        .into_iter()
        .find(|(shift, _)| bytes > 0 && bytes.trailing_zeros() >= *shift)
        .map_or_else(
            || format!("{bytes} bytes"),
            |(shift, unit)| format!("{} {unit}", bytes >> shift),
        )
}

/// A checksum that may be stored, as the standard library's hash may not: FNV-1a.
pub fn checksum(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, |sum, byte| {
        (sum ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decodes_files_as_people_save_them() {
        assert_eq!(decode(b"\xef\xbb\xbfcaf\xc3\xa9"), "café");
        assert_eq!(decode(b"\xff\xfec\0a\0f\0\xe9\0"), "café");
        assert_eq!(decode(b"un caf\xe9 tr\xe8s fort"), "un café très fort");
    }

    #[test]
    fn encodes_by_the_mark_of_the_original() {
        assert_eq!(encode_like("é", b"a"), b"\xc3\xa9");
        assert_eq!(encode_like("é", b"\xef\xbb\xbfa"), b"\xef\xbb\xbf\xc3\xa9");
        assert_eq!(encode_like("é", b"\xff\xfea\0"), b"\xff\xfe\xe9\0");
        assert_eq!(encode_like("é", b"\xfe\xff\0a"), b"\xfe\xff\0\xe9");
    }

    #[test]
    fn excerpts_are_one_short_line() {
        assert_eq!(excerpt(" a\n  b ", 3), "a b");
        assert_eq!(excerpt("斧头的木柄", 2), "斧头...");
        let plain = [" a b ", "a  b", "a\tb", "a\u{a0}b"].map(|text| excerpt(text, 9));
        assert_eq!(plain, ["a b"; 4]);
        assert_eq!(excerpt("a b c", 4), "a b ...");
    }
}
