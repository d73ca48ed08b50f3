//! The options of steps that parse text.

use helve_core::{Position, Result};

use super::Options;
use crate::fields::Fields;
use crate::node::{Node, Pair};
use crate::template::Template;

/// The `fields` of `parse_rss`: each key and the element that fills it.
pub(super) fn feed_fields(options: &Options<'_, '_>) -> Result<Vec<(String, String)>> {
    let field = |pair: &Pair| Ok((pair.key.clone(), pair.value.text()?));
    options
        .map(|fields| fields.or_default("fields", |node| node.pairs()?.iter().map(field).collect()))
}

/// `select-xml`.
#[derive(Clone, Debug)]
pub struct SelectXml {
    /// What to select.
    pub xpath: Template,
    /// Whether one match is given bare instead of in a list.
    pub unwrap_single: bool,
}

impl SelectXml {
    pub(super) fn read(options: &Options<'_, '_>) -> Result<Self> {
        options.map(|fields| {
            fields.allow(&["namespaces"]);
            Ok(Self {
                xpath: fields.required("xpath", |node| options.reader.template(node))?,
                unwrap_single: fields.or_default("unwrap_single", Node::flag)?,
            })
        })
    }
}

helve_core::words! {
    /// What an `extract` field takes from its element.
    #[derive(Default)]
    pub enum FieldType {
        /// Its text.
        #[default]
        Text = "text",
        /// One attribute.
        Attribute = "attribute",
        /// Its inner HTML.
        Html = "html",
        /// The number in its text.
        Number = "number",
    }
}

/// One field of an `extract` row.
#[derive(Clone, Debug)]
pub struct Field {
    /// The key in the row.
    pub name: String,
    /// Where it is written.
    pub at: Position,
    /// A CSS selector among the row's descendants. Empty for the row itself.
    pub selector: String,
    /// What to take.
    pub ty: FieldType,
    /// The attribute, for that type.
    pub attribute: String,
    /// A regular expression that picks from the text.
    pub pattern: Option<String>,
    /// Whether to give a list of all matches.
    pub multiple: bool,
}

impl Field {
    fn read(Pair { key, at, .. }: &Pair, fields: &Fields<'_>) -> Result<Self> {
        let attribute = fields.optional("attribute", Node::text)?;
        let ty = fields.or_default("type", Node::word)?;
        Ok(Self {
            name: key.clone(),
            at: *at,
            selector: fields.or_default("selector", Node::text)?,
            ty: if attribute.is_some() { FieldType::Attribute } else { ty },
            attribute: attribute.unwrap_or_else(|| "href".to_owned()),
            pattern: fields.optional("pattern", Node::text)?,
            multiple: fields.or_default("multiple", Node::flag)?,
        })
    }
}

/// `extract`.
#[derive(Clone, Debug)]
pub struct Extract {
    /// The CSS selector of a row.
    pub from: Template,
    /// What each row holds.
    pub fields: Vec<Field>,
    /// Whether finding no row is an error.
    pub required: bool,
    /// Matches a page that truly has no rows.
    pub empty_selector: Option<String>,
    /// Matches a bot check.
    pub challenge_selector: Option<String>,
    /// What to do about one.
    pub challenge_suggestion: Option<String>,
}

impl Extract {
    pub(super) fn read(options: &Options<'_, '_>) -> Result<Self> {
        let reader = options.reader;
        let field = |pair: &Pair| reader.map(&pair.value, |fields| Field::read(pair, fields));
        options.map(|fields| {
            Ok(Self {
                from: fields.required("from", |node| reader.template(node))?,
                fields: fields
                    .required("fields", |node| node.pairs()?.iter().map(field).collect())?,
                required: fields.or_default("required", Node::flag)?,
                empty_selector: fields.optional("empty_selector", Node::text)?,
                challenge_selector: fields.optional("challenge_selector", Node::text)?,
                challenge_suggestion: fields.optional("challenge_suggestion", Node::text)?,
            })
        })
    }
}

/// `split_text`.
#[derive(Clone, Debug)]
pub struct SplitText {
    /// Whether the data is already a list of records.
    pub per_item: bool,
    /// A regular expression removed from the start of the text.
    pub strip_prefix: Option<String>,
    /// One removed from its end.
    pub strip_suffix: Option<String>,
    /// One removed throughout each record, with `per_item`.
    pub strip_each: Option<String>,
    /// What separates records.
    pub record_separator: Option<String>,
    /// What separates a record's fields.
    pub field_separator: Option<String>,
    /// The fields' names.
    pub columns: Vec<String>,
    /// Whether to percent-decode.
    pub decode_uri: bool,
}

impl SplitText {
    pub(super) fn read(options: &Options<'_, '_>) -> Result<Self> {
        options.map(|fields| {
            let text = |key| fields.optional(key, Node::text).map(|t| t.filter(|t| !t.is_empty()));
            Ok(Self {
                per_item: options.choice(fields, "mode", &["whole", "per_item"])?
                    == Some("per_item"),
                strip_prefix: text("strip_prefix")?,
                strip_suffix: text("strip_suffix")?,
                strip_each: text("strip_each")?,
                record_separator: text("record_separator")?,
                field_separator: text("field_separator")?,
                columns: fields.or_default("columns", Node::texts)?,
                decode_uri: options.choice(fields, "decode", &["none", "uri"])? == Some("uri"),
            })
        })
    }
}
