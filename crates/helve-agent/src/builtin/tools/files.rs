//! `Read`, `Edit` and `Write`. The model sees UTF-8, and an edited file keeps its encoding, its
//! byte order mark, its line ends, its permissions and the links to it.

use std::path::Path;

use async_trait::async_trait;
use encoding_rs::{Encoding, UTF_8};
use helve_core::{Code, Effect, Error, Object, Param, ParamType, Result};
use helve_exec::arguments::typed;
use helve_exec::{Cx, Handler, Operation};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{contract, text};

const MAX_FILE_BYTES: u64 = 64 << 20;

/// The most bytes of one line, and of all, that a read shows.
const MAX_LINE_BYTES: usize = 4000;
const MAX_SHOWN_BYTES: usize = 60_000;

pub(super) fn path() -> Param {
    Param { verbatim: false, ..text("path", "Absolute, or from the workspace") }
}

/// A text file, and how it was saved.
struct Document {
    text: String,
    encoding: &'static Encoding,
    mark: Vec<u8>,
}

/// A stray byte does not put a file in another encoding.
fn is_mostly_utf8(bytes: &[u8]) -> bool {
    let balance = |chunk: std::str::Utf8Chunk<'_>| {
        chunk.valid().bytes().filter(|byte| *byte >= 0xc0).count() as i64
            - chunk.invalid().len() as i64
    };
    bytes.utf8_chunks().map(balance).sum::<i64>() >= 0
}

impl Document {
    fn decode(path: &Path, bytes: &[u8]) -> Result<Self> {
        let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or_else(|| {
            (if is_mostly_utf8(bytes) { UTF_8 } else { helve_core::text::encoding(bytes) }, 0)
        });
        let text = encoding.decode_without_bom_handling(&bytes[mark..]).0.into_owned();
        match text.contains('\0') {
            true => Err(Error::new(
                Code::UnsupportedContentType,
                format!("{} is not a text file", path.display()),
            )),
            false => Ok(Self { text, encoding, mark: bytes[..mark].to_vec() }),
        }
    }

    /// `None` if its encoding lacks a character.
    fn encode(&self) -> Option<Vec<u8>> {
        if !self.mark.is_empty() {
            return Some(helve_core::text::encode_like(&self.text, &self.mark));
        }
        let (bytes, _, is_lossy) = self.encoding.encode(&self.text);
        (!is_lossy).then(|| bytes.into_owned())
    }
}

pub(super) fn read() -> Operation {
    let number = |name, about, default: u32| Param {
        default: Some(default.into()),
        ..Param::new(name, ParamType::Int, about).within(1..=u32::MAX)
    };
    let params = vec![
        path(),
        number("offset", "The first line", 1),
        number("limit", "The most lines", 2000),
    ];
    Operation::new(
        contract("read", "Read a text file, with its lines numbered.", Effect::Read, params),
        Read,
    )
}

struct Read;

#[async_trait]
impl Handler for Read {
    async fn run(&self, cx: &Cx, args: Object) -> Result<Value> {
        #[derive(Deserialize)]
        struct Args {
            path: String,
            offset: f64,
            limit: f64,
        }

        let Args { path, offset, limit } = typed(args)?;
        let path = cx.path(&path);
        let Document { text, .. } =
            Document::decode(&path, &cx.read_file(&path, MAX_FILE_BYTES).await?)?;
        let (mut shown, mut next, total) = (String::new(), offset as usize, text.lines().count());
        for line in text.lines().skip(next - 1).take(limit as usize) {
            let end = line.floor_char_boundary(MAX_LINE_BYTES);
            shown += &format!(
                "{next}\t{}{}\n",
                &line[..end],
                if end < line.len() { "... (the line goes on)" } else { "" }
            );
            next += 1;
            if shown.len() > MAX_SHOWN_BYTES {
                break;
            }
        }
        if shown.is_empty() {
            shown = format!("(The file has {total} lines.)");
        } else if next <= total {
            shown += &format!("(The file has {total} lines. Read on with offset {next}.)");
        }
        Ok(json!({ "text": shown }))
    }
}

pub(super) fn edit() -> Operation {
    let params = vec![
        path(),
        text("old_text", "Exactly as it is, without line numbers. It must occur once"),
        text("new_text", ""),
        Param::new("replace_all", ParamType::Bool, "Replace every occurrence"),
    ];
    Operation::new(contract("edit", "Replace text in a file.", Effect::LocalFile, params), Edit)
}

struct Edit;

#[async_trait]
impl Handler for Edit {
    async fn run(&self, cx: &Cx, args: Object) -> Result<Value> {
        #[derive(Deserialize)]
        struct Args {
            path: String,
            old_text: String,
            new_text: String,
            #[serde(default)]
            replace_all: bool,
        }

        let Args { path, old_text, new_text, replace_all } = typed(args)?;
        let path = cx.path(&path);
        let bytes = cx.read_attachment(&path, MAX_FILE_BYTES)?;
        let mut document = Document::decode(&path, &bytes)?;
        let unchanged =
            |why: &str| Error::invalid_input(format!("{} is unchanged: {why}", path.display()));
        if document.encode().is_none_or(|again| again != bytes) {
            return Err(unchanged("it has bytes that are no text, which an edit would lose"));
        }
        let with_returns = |text: &str| text.replace("\r\n", "\n").replace('\n', "\r\n");
        let has_returns =
            document.text.contains("\r\n") && document.text.contains(&with_returns(&old_text));
        let (old, new) = if has_returns {
            (with_returns(&old_text), with_returns(&new_text))
        } else {
            (old_text, new_text)
        };
        let count = match document.text.matches(&old).count() {
            _ if old.is_empty() => return Err(unchanged("old_text is empty")),
            0 => return Err(unchanged("old_text is not in it")),
            count @ 2.. if !replace_all => {
                return Err(unchanged(&format!(
                    "old_text is in it {count} times; give more of it, or replace_all"
                )));
            }
            1 if document.text.find(&old) != document.text.rfind(&old) && !replace_all => {
                return Err(unchanged("old_text overlaps itself there; give more of it"));
            }
            count => count,
        };
        document.text = document.text.replace(&old, &new);
        let bytes = document.encode().ok_or_else(|| {
            unchanged(&format!("it is in {}, which cannot hold new_text", document.encoding.name()))
        })?;
        cx.rewrite_file(&path, &bytes).await?;
        Ok(json!({ "text": format!("Made {count} replacement(s) in {}.", path.display()) }))
    }
}

pub(super) fn write() -> Operation {
    Operation::new(
        contract(
            "write",
            "Create a file and its folders, or replace one.",
            Effect::LocalFile,
            vec![path(), text("content", "")],
        ),
        Write,
    )
}

struct Write;

#[async_trait]
impl Handler for Write {
    async fn run(&self, cx: &Cx, args: Object) -> Result<Value> {
        #[derive(Deserialize)]
        struct Args {
            path: String,
            content: String,
        }

        let Args { path, content } = typed(args)?;
        if path.ends_with('/') {
            return Err(Error::invalid_input(format!("{path} names a folder")));
        }
        let path = cx.path(&path);
        cx.rewrite_file(&path, content.as_bytes()).await?;
        Ok(json!({ "text": format!("Wrote {} bytes to {}.", content.len(), path.display()) }))
    }
}
