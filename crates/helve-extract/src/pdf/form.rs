//! The values of form fields, which are not among what a page draws.

use pdf_extract::{Dictionary, Document, Object, ObjectId};

use crate::one_line;

/// How many levels a field inherits from. A damaged file may have a cycle.
const MAX_ANCESTORS: usize = 32;

/// The field flag of a text that a viewer masks.
const PASSWORD: i64 = 1 << 13;

/// A `name: value` line for each filled text or choice field on `page`.
pub(super) fn filled(document: &Document, page: ObjectId) -> Vec<String> {
    let widgets = document.get_page_annotations(page).unwrap_or_default();
    widgets.into_iter().filter_map(|widget| line(document, widget)).collect()
}

fn line(document: &Document, widget: &Dictionary) -> Option<String> {
    let inherited = |key: &[u8]| {
        std::iter::successors(Some(widget), |field| {
            document.get_dict_in_dict(field, b"Parent").ok()
        })
        .take(MAX_ANCESTORS)
        .find_map(|field| field.get_deref(key, document).ok())
    };
    let flags = inherited(b"Ff").and_then(|flags| flags.as_i64().ok()).unwrap_or(0);
    if !matches!(inherited(b"FT")?.as_name().ok()?, b"Tx" | b"Ch") || flags & PASSWORD != 0 {
        return None;
    }
    let value = text(inherited(b"V")?)?;
    let name = inherited(b"TU").and_then(text).or_else(|| text(inherited(b"T")?));
    Some(format!("{}: {value}", name.as_deref().unwrap_or("Field").trim_end_matches(':')))
}

/// A text string on one line, unless it is blank.
pub(super) fn text(string: &Object) -> Option<String> {
    let mut bytes = string.as_str().ok()?.to_vec();
    // The decoder drops the line breaks of the one-byte encoding.
    if !bytes.starts_with(b"\xFE\xFF") {
        bytes.iter_mut().filter(|byte| byte.is_ascii_whitespace()).for_each(|byte| *byte = b' ');
    }
    let text = pdf_extract::decode_text_string(&Object::string_literal(bytes)).ok()?;
    Some(one_line(&text)).filter(|text| !text.is_empty())
}
