//! The text of a range of PDF pages.
//!
//! The decoder's panics are caught, but a hostile file can still make it loop,
//! recurse or allocate without bound. Call [`pages`] in a process that can be killed.

mod form;
mod layout;

use std::panic::{self, AssertUnwindSafe};

use helve_core::{Code, Error, Result};
use pdf_extract::{Document, Object, ObjectId, dictionary};
use serde::{Deserialize, Serialize};

use self::layout::Layout;

/// Consecutive pages of one file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pages {
    /// How many pages the whole file has.
    pub total: u32,
    /// The number of the first page in `texts`, from 1.
    pub first: u32,
    /// The title in the file's metadata.
    pub title: Option<String>,
    /// One text per page, then its filled form fields. A note stands for what
    /// could not be decoded.
    pub texts: Vec<String>,
}

/// Decodes pages `first` to `last`, counted from 1, or to the end if that is sooner.
pub fn pages(bytes: &[u8], first: u32, last: u32) -> Result<Pages> {
    let (mut document, ids) = contained(|| open(bytes)).unwrap_or_else(|| Err(damaged()))?;
    let total = u32::try_from(ids.len()).unwrap_or(u32::MAX);
    if first == 0 || first > last.min(total) {
        let message = format!("there are no pages {first} to {last}: the page count is {total}");
        return Err(Error::invalid_input(message));
    }
    let decoded: Vec<_> = (first..=last.min(total))
        .map(|page| text(&mut document, page, ids[page as usize - 1]))
        .collect();
    if decoded.iter().all(Option::is_none) {
        return Err(invalid("none of the requested pages of the PDF could be decoded"));
    }
    let texts = decoded
        .into_iter()
        .zip(first..)
        .map(|(text, page)| text.unwrap_or_else(|| format!("[page {page} could not be decoded]")))
        .collect();
    Ok(Pages { total, first, title: contained(|| title(&document)).flatten(), texts })
}

/// The document and its pages.
fn open(bytes: &[u8]) -> Result<(Document, Vec<ObjectId>)> {
    // Loading already tries the empty password, as a viewer does.
    let document = Document::load_mem(bytes)
        .map_err(|error| invalid(format!("the PDF cannot be read: {error}")))?;
    if document.is_encrypted() {
        return Err(invalid("the PDF is encrypted and needs a password"));
    }
    let ids: Vec<_> = document.page_iter().collect();
    if ids.is_empty() { Err(damaged()) } else { Ok((document, ids)) }
}

/// Makes `page` the document's only one, since the decoder lists them all to find each.
/// What it inherits still comes from its own `Parent`.
fn single_out(document: &mut Document, page: ObjectId) -> Option<()> {
    let tree = document.add_object(dictionary! { "Kids" => vec![Object::from(page)] });
    document.catalog_mut().ok()?.set("Pages", tree);
    Some(())
}

/// `None` if decoding failed before anything was read.
fn text(document: &mut Document, page: u32, id: ObjectId) -> Option<String> {
    contained(|| single_out(document, id)).flatten()?;
    let mut layout = Layout::default();
    let outcome = contained(|| pdf_extract::output_doc_page(document, &mut layout, 1));
    let fields = contained(|| form::filled(document, id)).unwrap_or_default().join("\n");
    let mut blocks = [layout.text, String::new(), fields].map(|mut text| {
        text.retain(|character| !character.is_control() || character.is_whitespace());
        text.trim().lines().map(str::trim_end).collect::<Vec<_>>().join("\n")
    });
    if !matches!(outcome, Some(Ok(()))) {
        if blocks.iter().all(String::is_empty) {
            return None;
        }
        blocks[1] = format!("[the rest of page {page} could not be decoded]");
    }
    Some(blocks.into_iter().filter(|block| !block.is_empty()).collect::<Vec<_>>().join("\n\n"))
}

fn title(document: &Document) -> Option<String> {
    let info = document.get_dict_in_dict(&document.trailer, b"Info").ok()?;
    form::text(info.get_deref(b"Title", document).ok()?)
}

/// `None` if `work` panicked. The decoder only reads the document, so it cannot leave it broken.
fn contained<T>(work: impl FnOnce() -> T) -> Option<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).ok()
}

fn damaged() -> Error {
    invalid("the PDF is damaged: no pages were found in it")
}

fn invalid(message: impl Into<String>) -> Error {
    Error::new(Code::InvalidContent, message)
}

#[cfg(test)]
mod tests {
    use pdf_extract::{Dictionary, EncryptionState, EncryptionVersion, Permissions, Stream};

    use super::*;

    /// Three pages, of which the second names a font that does not exist.
    fn file(password: Option<&str>) -> Vec<u8> {
        let scripts = [("F", "Ash"), ("Missing", "Elm"), ("F", "Oak")]
            .map(|(font, word)| format!("BT /{font} 12 Tf 10 50 Td ({word}) Tj ET"));
        build(&scripts, &[], password)
    }

    /// The text of one page that draws `script` and has `fields`.
    fn page(script: &str, fields: &[Dictionary]) -> String {
        let bytes = build(&[format!("BT /F 10 Tf {script} ET")], fields, None);
        pages(&bytes, 1, 1).unwrap().texts.remove(0)
    }

    fn build(scripts: &[String], fields: &[Dictionary], password: Option<&str>) -> Vec<u8> {
        let mut document = Document::with_version("1.5");
        let tree = document.new_object_id();
        let fields: Vec<Object> =
            fields.iter().map(|field| document.add_object(field.clone()).into()).collect();
        let mut kids = Vec::new();
        for script in scripts {
            let contents = document.add_object(Stream::new(dictionary! {}, script.clone().into()));
            let page = dictionary! {
                "Type" => "Page", "Parent" => tree, "Contents" => contents,
                "Annots" => fields.clone(),
            };
            kids.push(Object::from(document.add_object(page)));
        }
        let font = dictionary! { "Type" => "Font", "Subtype" => "Type1", "BaseFont" => "Courier" };
        let pages = dictionary! {
            "Type" => "Pages", "Count" => kids.len() as i64, "Kids" => kids,
            "MediaBox" => [0, 0, 99, 99].map(Object::from).to_vec(),
            "Resources" => dictionary! { "Font" => dictionary! { "F" => font } },
        };
        document.set_object(tree, pages);
        let root = document.add_object(dictionary! { "Type" => "Catalog", "Pages" => tree });
        let info = document.add_object(dictionary! { "Title" => Object::string_literal("Woods") });
        document.trailer.set("Root", root);
        document.trailer.set("Info", info);
        document.trailer.set("ID", vec![Object::string_literal("id"); 2]);
        if let Some(user_password) = password {
            let state = EncryptionState::try_from(EncryptionVersion::V1 {
                document: &document,
                owner_password: "owner",
                user_password,
                permissions: Permissions::all(),
            });
            document.encrypt(&state.unwrap()).unwrap();
        }
        let mut bytes = Vec::new();
        document.save_to(&mut bytes).unwrap();
        bytes
    }

    #[test]
    fn a_failing_page_is_noted_and_the_rest_are_read() {
        let texts = ["Ash", "[page 2 could not be decoded]", "Oak"].map(String::from).to_vec();
        let expected = Pages { total: 3, first: 1, title: Some("Woods".into()), texts };
        assert_eq!(pages(&file(None), 1, u32::MAX).unwrap(), expected);
        assert_eq!(pages(&file(None), 2, 2).unwrap_err().code, Code::InvalidContent);
    }

    #[test]
    fn text_before_a_failure_is_kept() {
        let text = page("(Invoice) Tj /Missing 10 Tf (Elm) Tj", &[]);
        assert_eq!(text, "Invoice\n\n[the rest of page 1 could not be decoded]");
    }

    #[test]
    fn distant_runs_keep_their_columns() {
        let table = "(Part) Tj 100 0 Td (Size) Tj 100 0 Td (Count) Tj
            -200 -12 Td (Bolt) Tj 200 0 Td (5) Tj -100 -12 Td [(M) 20 (8) -300 (fine)] TJ";
        assert_eq!(page(table, &[]), "Part\tSize\tCount\nBolt\t\t5\n\tM8 fine");
        assert_eq!(page("100 0 Td (42) Tj -100 0 Td (Total) Tj", &[]), "42\tTotal");
        let turned = "(42) Tj 0 1 -1 0 300 0 Tm [(Rot) 10 (ated) -300 (text)] TJ";
        assert_eq!(page(turned, &[]), "42\n\nRotated text");
    }

    #[test]
    fn filled_fields_follow_the_text() {
        let field = |name: &str, value: &str, flags: i64| {
            let [name, value] = [name, value].map(Object::string_literal);
            dictionary! { "FT" => "Tx", "T" => name, "V" => value, "Ff" => flags }
        };
        let fields = [
            field("Name", "Ann", 0),
            field("Blank", "", 0),
            field("Password", "secret", 1 << 13),
            dictionary! { "Parent" => field("Street", "1 Elm\rYork", 0) },
        ];
        assert_eq!(page("(Order) Tj", &fields), "Order\n\nName: Ann\nStreet: 1 Elm York");
    }

    #[test]
    fn a_range_outside_the_file_names_the_page_count() {
        let error = pages(&file(None), 4, 20).unwrap_err();
        assert_eq!(error.message, "there are no pages 4 to 20: the page count is 3");
        assert_eq!(pages(&file(None), 3, 1).unwrap_err().code, Code::InvalidInput);
    }

    #[test]
    fn only_a_real_password_or_damage_stops_reading() {
        assert_eq!(pages(&file(Some("")), 3, 3).unwrap().texts, ["Oak"]);
        let locked = pages(&file(Some("secret")), 1, 1).unwrap_err();
        assert_eq!(locked.message, "the PDF is encrypted and needs a password");
        assert_eq!(pages(&file(None)[..200], 1, 1).unwrap_err().code, Code::InvalidContent);
    }
}
