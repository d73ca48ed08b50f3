//! A request in plain words, split into prose and the values written inside it.
//!
//! Ranking reads the prose and takes each value for its kind only; planning takes the
//! values for arguments. A value is always a slice of the request, never a rewording.

use crate::lexicon::is_stop_word;
use crate::text::is_unspaced;

/// What a piece of a request is, judged by how it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An ordinary word, or a run of Chinese.
    Word,
    /// Text in quotation marks.
    Quoted,
    /// `https://example.com/a`.
    Url,
    /// `./a`, `~/a` or `a.pdf`.
    Path,
    /// `a@example.com`.
    Email,
    /// `2024-05-01`.
    Date,
    /// `12` or `0.5`.
    Number,
    /// `1706.03762`, `CVE-2021-44228`, `owner/repo`, `@name` or `#12`.
    Identifier,
    /// `--name`, without its dashes. `name=value` gives one too, and then the value.
    Flag,
}

/// One word or value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece<'a> {
    /// What it is.
    pub kind: Kind,
    /// As written, without quotation marks or the punctuation around it.
    pub text: &'a str,
    /// Where that starts in the request, in bytes.
    pub at: usize,
    /// Whether it is in quotation marks, as a URL or a path may be too.
    pub is_quoted: bool,
}

const QUOTES: [(char, char); 7] =
    [('"', '"'), ('\'', '\''), ('`', '`'), ('“', '”'), ('‘', '’'), ('「', '」'), ('《', '》')];

/// Endings that make `a.b` a file. Any other may as well be a host, or `node.js`.
const EXTENSIONS: &[&str] = &[
    "7z", "aac", "avi", "avif", "blend", "bmp", "bz2", "c", "cfg", "conf", "cpp", "css", "csv",
    "db", "doc", "docx", "drawio", "dwg", "dxf", "eps", "epub", "fbx", "flac", "flv", "gif", "glb",
    "gltf", "go", "gz", "h", "har", "heic", "htm", "html", "ico", "ini", "ipynb", "java", "jpeg",
    "jpg", "json", "jsonl", "lock", "log", "m4a", "md", "mid", "mkv", "mov", "mp3", "mp4", "obj",
    "odt", "ogg", "opus", "parquet", "pdf", "ply", "png", "ppt", "pptx", "psd", "py", "rar", "rb",
    "rs", "rst", "rtf", "sh", "sql", "sqlite", "srt", "step", "stl", "svg", "tar", "tex", "tgz",
    "tif", "tiff", "toml", "ts", "tsv", "tsx", "txt", "vtt", "wav", "webm", "webp", "xcf", "xls",
    "xlsx", "xml", "xz", "yaml", "yml", "zip",
];

/// The pieces of `request`, in order.
pub fn pieces(request: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let mut rest = request;
    while let Some(start) = rest.find(|c| !is_break(c)) {
        rest = &rest[start..];
        let at = request.len() - rest.len();
        let is_value = pieces.last().is_some_and(|last: &Piece<'_>| last.kind == Kind::Flag);
        let length = if let Some((text, length)) = quotation(rest) {
            let kind = Some(classify(text)).filter(|kind| is_never_prose(*kind, text));
            let opening = rest.chars().next().map_or(0, char::len_utf8);
            pieces.push(Piece {
                kind: kind.unwrap_or(Kind::Quoted),
                text,
                at: at + opening,
                is_quoted: true,
            });
            length
        } else if let Some((name, length)) = flag(rest) {
            pieces.push(Piece {
                kind: Kind::Flag,
                text: name,
                at: at + rest.find(name).unwrap_or(0),
                is_quoted: false,
            });
            length
        } else {
            let token = token(rest, &request[..at]);
            let text = if is_value && token == "." { token } else { trim(token) };
            if !text.is_empty() {
                let at = at + token.find(text).unwrap_or(0);
                pieces.push(Piece { kind: classify(text), text, at, is_quoted: false });
            }
            token.len()
        };
        rest = &rest[length..];
    }
    pieces
}

/// What an identifier's first mark says that it is, and the rest of it: `@ada` is the user `ada`.
pub fn sigil(identifier: &str) -> Option<(&'static str, &str)> {
    let marks = [
        ("@", "user"),
        ("u/", "user"),
        ("#", "channel"),
        ("r/", "subreddit"),
        ("/r/", "subreddit"),
    ];
    let (noun, name) =
        marks.iter().find_map(|(mark, noun)| Some((*noun, identifier.strip_prefix(mark)?)))?;
    let noun = if name.bytes().all(|byte| byte.is_ascii_digit()) { "number" } else { noun };
    // `@scope/name` is whole as it is.
    (!name.is_empty() && !name.contains('/')).then_some((noun, name))
}

/// A path's ending, in lower case, if it is a known one.
pub(crate) fn extension(path: &str) -> Option<&'static str> {
    let ending = path.rsplit_once('.')?.1.to_ascii_lowercase();
    EXTENSIONS.binary_search(&ending.as_str()).ok().map(|at| EXTENSIONS[at])
}

fn is_break(c: char) -> bool {
    c.is_whitespace() || "，。；：！？、（）".contains(c)
}

/// In quotation marks, a sentence that happens to end in a file's name is still text.
fn is_never_prose(kind: Kind, text: &str) -> bool {
    match kind {
        Kind::Path => is_rooted(text) || text.split_whitespace().count() <= 3,
        Kind::Url | Kind::Email | Kind::Date => !text.contains(char::is_whitespace),
        _ => false,
    }
}

/// The text inside the quotation that `rest` opens with, and the whole one's length.
fn quotation(rest: &str) -> Option<(&str, usize)> {
    let (inside, close) = QUOTES.iter().find_map(|&(o, c)| Some((rest.strip_prefix(o)?, c)))?;
    // A mark with a letter after it is an apostrophe.
    let ends_word = |end: &usize| {
        !inside[end + close.len_utf8()..].starts_with(|c: char| c.is_ascii_alphanumeric())
    };
    let mut ends = inside.match_indices(close).map(|(end, _)| end).filter(ends_word);
    // A Windows folder ends in what looks like an escape.
    let end = ends.clone().find(|&end| !inside[..end].ends_with('\\')).or(ends.next())?;
    Some((&inside[..end], rest.len() - inside.len() + end + close.len_utf8()))
}

/// The name in `--name`, `--name=` or `name=`, and the length of that.
fn flag(rest: &str) -> Option<(&str, usize)> {
    let named = rest.strip_prefix("--").unwrap_or(rest);
    let is_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
    let (name, after) = named.split_at(named.find(|c| !is_name(c)).unwrap_or(named.len()));
    let after_sign = after.strip_prefix('=').filter(|value| value.starts_with(|c| !is_break(c)));
    let has_dashes = named.len() < rest.len() && !after.starts_with(|c| !is_break(c));
    let after = after_sign.or(has_dashes.then_some(after))?;
    name.starts_with(|c: char| c.is_ascii_alphabetic()).then(|| (name, rest.len() - after.len()))
}

/// The start of `rest` that is one word or value. Chinese has no spaces, so there a value
/// begins and ends where the script changes.
fn token<'a>(rest: &'a str, before: &str) -> &'a str {
    let token = rest.split(is_break).next().unwrap_or(rest);
    let starts_chinese = token.starts_with(is_unspaced);
    if !before.ends_with(is_unspaced) && !starts_chinese {
        return token;
    }
    let opens_quote = |c| QUOTES.iter().any(|(open, _)| *open == c);
    let is_end = |c| is_unspaced(c) != starts_chinese || opens_quote(c);
    let end = token.char_indices().skip(1).find(|(_, c)| is_end(*c));
    match end.map(|(end, _)| token.split_at(end)) {
        // In 报告.pdf the Chinese is the file's name, if a space sets that apart from the request.
        Some((_, after)) if starts_chinese && after.starts_with('.') && before.ends_with(' ') => {
            token
        }
        Some((start, _)) => start,
        None => token,
    }
}

/// A token without the punctuation of the sentence around it.
fn trim(token: &str) -> &str {
    let mut text = token.trim_start_matches(['(', '[', '<']);
    loop {
        let is_unopened = |open, close| {
            text.ends_with(close) && text.matches(close).count() > text.matches(open).count()
        };
        let is_stray = text.ends_with([',', ';', ':', '!', '?'])
            || (text.ends_with('.') && !text.ends_with("/.") && !text.ends_with("/.."))
            || is_unopened('(', ')')
            || is_unopened('[', ']')
            || is_unopened('<', '>');
        if !is_stray {
            return text;
        }
        text = &text[..text.len() - 1];
    }
}

fn is_rooted(text: &str) -> bool {
    let has_drive =
        matches!(text.as_bytes(), [letter, b':', b'\\' | b'/', ..] if letter.is_ascii_alphabetic());
    has_drive
        || ["./", "../", "~/", ".\\", "..\\"].iter().any(|root| text.starts_with(root))
        || (text.len() > 1 && text.starts_with('/') && !text.starts_with("/r/"))
}

/// `a.pdf`, `src/`, `.gitignore` or `$DIR/a`, but not a bare ending such as `.pdf`.
fn is_relative_path(text: &str) -> bool {
    match text.strip_prefix('.') {
        Some(name) if !name.contains(['.', '/']) => {
            extension(text).is_none()
                && name.len() > 2
                && name.bytes().all(|b| b.is_ascii_lowercase())
        }
        _ => {
            extension(text).is_some()
                || (text.len() > 1 && text.ends_with('/'))
                || (text.starts_with(['$', '~']) && text.contains('/'))
        }
    }
}

fn classify(text: &str) -> Kind {
    let are_digits = |text: &str| !text.is_empty() && text.bytes().all(|b| b.is_ascii_digit());
    let is_scheme =
        |scheme: &str| !scheme.is_empty() && scheme.bytes().all(|b| b.is_ascii_alphabetic());
    let is_date = text.len() == 10
        && text.split('-').filter(|part| are_digits(part)).map(str::len).eq([4, 2, 2]);
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    let unsigned = text.strip_prefix('-').unwrap_or(text);

    if text.split_once("://").is_some_and(|(scheme, rest)| is_scheme(scheme) && !rest.is_empty()) {
        Kind::Url
    } else if is_rooted(text) {
        Kind::Path
    } else if text.split_once('@').is_some_and(|(user, host)| {
        !user.is_empty()
            && host.contains('.')
            && !host.contains(['@', ':', '/'])
            && host.ends_with(char::is_alphabetic)
    }) {
        Kind::Email
    } else if is_relative_path(text) {
        Kind::Path
    } else if is_date {
        Kind::Date
    } else if unsigned.splitn(2, '.').all(are_digits) {
        // An arXiv number reads as a decimal.
        let is_paper = text.find('.') == Some(4) && digits >= 8;
        if is_paper { Kind::Identifier } else { Kind::Number }
    } else if text.len() > 1
        && text.is_ascii()
        && !text.split('/').all(is_stop_word)
        && (text.starts_with(['@', '#']) || text.trim_matches('/').contains('/') || digits >= 4)
    {
        Kind::Identifier
    } else {
        Kind::Word
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Kind::*;
    use super::*;

    fn values(request: &str) -> Vec<(Kind, &str)> {
        let values = pieces(request).into_iter().filter(|piece| piece.kind != Word);
        values.map(|piece| (piece.kind, piece.text)).collect()
    }

    #[test]
    fn extensions_are_sorted() {
        assert!(EXTENSIONS.is_sorted());
    }

    #[test]
    fn values_lose_only_the_sentence_around_them() {
        let cases: &[(&str, &[(Kind, &str)])] = &[
            ("read (https://a.example/x_(y)?a=b&c).", &[(Url, "https://a.example/x_(y)?a=b&c")]),
            ("turn a.MP4 into ~/b, please", &[(Path, "a.MP4"), (Path, "~/b")]),
            ("open \"my notes.txt\"", &[(Path, "my notes.txt")]),
            ("say \"I have just sent report.pdf\"", &[(Quoted, "I have just sent report.pdf")]),
            ("what's in the users' 'don't stop' list", &[(Quoted, "don't stop")]),
            ("src/ and/or .gitignore as .pdf", &[(Path, "src/"), (Path, ".gitignore")]),
            (r#"say "a \"b\" c" in "C:\d\""#, &[(Quoted, r#"a \"b\" c"#), (Path, r"C:\d\")]),
            ("删除文件报告.pdf", &[]),
            ("is node.js on example.com \"open", &[]),
            ("mail a@b.example on 2024-05-01", &[(Email, "a@b.example"), (Date, "2024-05-01")]),
            (
                "top 5 of 1706.03762 and r/rust",
                &[(Number, "5"), (Identifier, "1706.03762"), (Identifier, "r/rust")],
            ),
            ("--sort date q='a b'", &[(Flag, "sort"), (Flag, "q"), (Quoted, "a b")]),
            (
                "下载https://a.example/v的前5条《三体》",
                &[(Url, "https://a.example/v"), (Number, "5"), (Quoted, "三体")],
            ),
            (
                "读 https://a.example/木柄 和 报告.pdf",
                &[(Url, "https://a.example/木柄"), (Path, "报告.pdf")],
            ),
        ];
        for (request, expected) in cases {
            assert_eq!(values(request), *expected, "{request}");
        }
    }

    proptest! {
        #[test]
        fn pieces_are_slices_in_order(request in "([ \"'“”《》，=().:/@a1木-]|--|://|\\PC){0,40}") {
            let mut end = 0;
            for Piece { text, at, .. } in pieces(&request) {
                prop_assert!(at >= end);
                end = at + text.len();
                prop_assert_eq!(&request[at..end], text);
            }
        }
    }
}
