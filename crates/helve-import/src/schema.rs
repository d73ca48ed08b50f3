//! Arguments from other people's JSON Schemas.
//!
//! A schema is read only to make flags and to show a value's shape, so the walk is bounded and
//! no cycle can hold it up. The service stays the judge of what is valid.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use helve_core::json::word;
use helve_core::text::excerpt;
use helve_core::{Object, Param, ParamType, json};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

/// The levels of an argument's shape that are shown.
const MAX_DEPTH: usize = 3;

/// The nested schemas that are shown for all of an operation's arguments together.
const MAX_NODES: usize = 160;

/// The bytes of their descriptions. Many operations share a schema, and each holds its own copy.
const MAX_NESTED_TEXT: usize = 6 << 10;

/// The longest chain of references, or of `allOf`, `oneOf` and `anyOf`.
const MAX_HOPS: usize = 32;

/// The most that are taken from one list of a schema's parts. No further list is read once
/// there are so many in all.
const MAX_PARTS: usize = 256;

/// The most schemas that one is put together from: its parts, and those that they refer to.
const MAX_SCHEMAS: usize = 1024;

/// The most properties that are read of those together.
const MAX_PROPERTIES: usize = 1024;

const MAX_DESCRIPTION_CHARS: usize = 240;

/// Why an operation cannot be made.
pub(crate) type Fault = String;

/// A list's items. Anything else has none.
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// An object's members. Anything else has none.
pub(crate) fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// The first paragraph of a description, on one line.
pub(crate) fn brief(text: &Value) -> String {
    let text = text.as_str().unwrap_or_default().trim_start();
    let mut breaks = text.match_indices('\n').map(|(at, _)| at);
    let end = breaks.find(|&at| text[at..].starts_with("\n\n")).unwrap_or(text.len());
    excerpt(&text[..end], MAX_DESCRIPTION_CHARS)
}

/// A schema is asked for some twenty keywords and has a few, so a scan beats hashing each name.
fn keyword<'a>(schema: &'a Value, name: &str) -> Option<&'a Value> {
    match schema.as_object()? {
        few if few.len() <= 12 => few.iter().find(|(key, _)| *key == name).map(|(_, value)| value),
        many => many.get(name),
    }
}

/// As [`keyword`], with null for one that is missing.
fn at<'a>(schema: &'a Value, name: &str) -> &'a Value {
    keyword(schema, name).unwrap_or(&Value::Null)
}

/// Reads the schemas of one operation.
pub(crate) struct Schemas<'a> {
    root: &'a Value,
    /// Other documents by their URLs, which all references to them spell in full.
    others: Option<&'a Object>,
    /// The documents that were referred to and are not there.
    pub(crate) missing: RefCell<BTreeSet<String>>,
    /// Whether [`Schemas::fields`] has stopped at a limit.
    is_cut: Cell<bool>,
    nodes_left: Cell<usize>,
    text_left: Cell<usize>,
}

/// One property of an object.
pub(crate) struct Field<'a> {
    pub(crate) name: &'a str,
    pub(crate) is_required: bool,
    /// More than one, if the object is put together from several that each have it.
    schemas: Vec<&'a Value>,
}

/// A schema that another is put together from, and whether every value must satisfy it.
type Part<'a> = (&'a Value, bool);

impl<'a> Schemas<'a> {
    pub(crate) fn new(root: &'a Value, others: Option<&'a Object>) -> Self {
        let (nodes_left, text_left) = (Cell::new(MAX_NODES), Cell::new(MAX_NESTED_TEXT));
        Self {
            root,
            others,
            missing: RefCell::default(),
            is_cut: Cell::default(),
            nodes_left,
            text_left,
        }
    }

    fn target(&self, reference: &str) -> Result<&'a Value, Fault> {
        let (url, pointer) = reference.split_once('#').unwrap_or((reference, ""));
        let document =
            if url.is_empty() { Some(self.root) } else { self.others.and_then(|all| all.get(url)) };
        let document = document.ok_or_else(|| {
            self.missing.borrow_mut().insert(url.to_owned());
            format!("it refers to {}, which was not read", excerpt(url, 200))
        })?;
        let found = document.pointer(&percent_decode_str(pointer).decode_utf8_lossy());
        found.ok_or_else(|| format!("the reference `{}` leads nowhere", excerpt(reference, 200)))
    }

    /// What `node` refers to, or else `node`.
    pub(crate) fn resolve(&self, mut node: &'a Value) -> Result<&'a Value, Fault> {
        for _ in 0..=MAX_HOPS {
            let Some(reference) = at(node, "$ref").as_str() else { return Ok(node) };
            node = self.target(reference)?;
        }
        Err(format!("its references lead round in a circle, or number more than {MAX_HOPS}"))
    }

    /// `schema` and what it is put together from, each once, and whether that is all of it.
    fn parts(&self, schema: &'a Value) -> Result<(Vec<Part<'a>>, bool), Fault> {
        let mut parts = vec![(schema, true)];
        let (mut next, mut listed, mut is_whole) = (0, 0, true);
        while let Some(&(part, is_sure)) = parts.get(next) {
            if parts.len() >= MAX_SCHEMAS {
                return Ok((parts, false));
            }
            next += 1;
            let referred = at(part, "$ref").as_str().map(|to| self.target(to)).transpose()?;
            let sure = items(at(part, "allOf")).iter().map(|inner| (inner, is_sure));
            let optional = items(at(part, "oneOf")).iter().chain(items(at(part, "anyOf")));
            // "This or null" is how OpenAPI 3.1 says `nullable`.
            let is_only =
                is_sure && optional.clone().filter(|inner| !is_null(inner)).nth(1).is_none();
            let optional = optional.map(|inner| (inner, is_only && !is_null(inner)));
            let mut list = sure.chain(optional);
            let room = if listed < MAX_PARTS { MAX_PARTS } else { 0 };
            let taken = list.by_ref().take(room).inspect(|_| listed += 1);
            for (inner, is_sure) in referred.map(|it| (it, is_sure)).into_iter().chain(taken) {
                if !parts.iter().any(|(known, _)| std::ptr::eq(*known, inner)) {
                    parts.push((inner, is_sure));
                }
            }
            is_whole &= list.next().is_none();
        }
        Ok((parts, is_whole))
    }

    /// The properties that a value of `schema` may have, but for those that only a service writes.
    pub(crate) fn fields(&self, schema: &'a Value) -> Result<Vec<Field<'a>>, Fault> {
        let (parts, is_whole) = self.parts(schema)?;
        if !is_whole || properties(&parts).nth(MAX_PROPERTIES).is_some() {
            self.is_cut.set(true);
        }
        Ok(self.fields_of(&parts))
    }

    /// What to tell the user, if some of the fields of `command` may not have been read.
    pub(crate) fn warning(&self, command: &str) -> Option<String> {
        self.is_cut.get().then(|| {
            format!(
                "`{command}` may lack arguments: a schema is read only up to {MAX_PARTS} parts \
                 and {MAX_PROPERTIES} fields"
            )
        })
    }

    fn fields_of(&self, parts: &[Part<'a>]) -> Vec<Field<'a>> {
        let sure = parts.iter().filter(|(_, is_sure)| *is_sure);
        let required: BTreeSet<_> = sure
            .flat_map(|(part, _)| items(at(part, "required")))
            .filter_map(Value::as_str)
            .collect();
        let is_read_only = |schema: &'a Value| {
            at(schema, "readOnly") == true
                || self.resolve(schema).is_ok_and(|s| at(s, "readOnly") == true)
        };
        let mut fields: Vec<Field<'a>> = Vec::new();
        for (name, schema) in properties(parts).take(MAX_PROPERTIES) {
            match fields.iter_mut().find(|field| field.name == name) {
                Some(field) => field.schemas.push(schema),
                None => fields.push(Field {
                    name,
                    is_required: required.contains(name.as_str()),
                    schemas: vec![schema],
                }),
            }
        }
        fields.retain(|field| !field.schemas.iter().all(|schema| is_read_only(schema)));
        fields
    }

    /// `schema` as one that stands alone: no references, and its types named at the top.
    pub(crate) fn shape(&self, schema: &'a Value) -> Result<Value, Fault> {
        self.outline(&[schema], 0, true)
    }

    /// As [`Schemas::shape`], with nothing of what is inside a value.
    pub(crate) fn surface(&self, schema: &'a Value) -> Result<Value, Fault> {
        self.outline(&[schema], MAX_DEPTH, true)
    }

    pub(crate) fn shape_of(&self, field: &Field<'a>) -> Result<Value, Fault> {
        self.outline(&field.schemas, 0, true)
    }

    /// One schema that allows whatever any of `schemas` does.
    fn outline(
        &self,
        schemas: &[&'a Value],
        depth: usize,
        is_described: bool,
    ) -> Result<Value, Fault> {
        let mut parts = Vec::new();
        for schema in schemas {
            parts.extend(
                self.parts(schema)?
                    .0
                    .into_iter()
                    .map(|(part, is_sure)| (part, is_sure && schemas.len() == 1)),
            );
        }
        let mut shape = Object::new();
        let types = types_of(&parts);
        match types.as_slice() {
            [] => None,
            [only] => shape.insert("type".into(), json!(only)),
            _ => shape.insert("type".into(), json!(types)),
        };
        let described = parts.iter().filter(|_| is_described);
        let description =
            described.map(|(part, _)| brief(at(part, "description"))).find(|text| !text.is_empty());
        shape.extend(description.map(|text| ("description".into(), text.into())));
        let sure = |name: &str| {
            parts.iter().filter(|(_, is_sure)| *is_sure).find_map(|(part, _)| keyword(part, name))
        };
        let choices = sure("enum").filter(|list| !items(list).is_empty()).cloned();
        let choices = choices.or_else(|| sure("const").map(|only| json!([only])));
        shape.extend(choices.map(|choices| ("enum".into(), choices)));
        let kept = [
            ("format", Value::is_string as fn(&Value) -> bool),
            ("contentMediaType", Value::is_string),
            ("contentEncoding", Value::is_string),
            ("minimum", Value::is_number),
            ("maximum", Value::is_number),
            ("default", |value| !value.is_null()),
        ];
        for (name, is_valid) in kept {
            shape.extend(sure(name).filter(|v| is_valid(v)).map(|v| (name.into(), v.clone())));
        }
        if parts.iter().any(|(part, _)| at(part, "type") == "file") {
            shape.insert("format".into(), "binary".into());
        }
        if types.contains(&"array") {
            let item: Vec<_> = parts
                .iter()
                .map(|(part, _)| at(part, "items"))
                .filter(|item| item.is_object())
                .collect();
            // A command line needs the items' type, whatever else there is room for.
            let is_shown = depth == 0 || depth < MAX_DEPTH && self.spend(1);
            shape.insert(
                "items".into(),
                if is_shown { self.nested(&item, depth) } else { json!({}) },
            );
        }
        let fields = if depth < MAX_DEPTH { self.fields_of(&parts) } else { Vec::new() };
        if !fields.is_empty() && self.spend(fields.len()) {
            let required = fields.iter().filter(|field| field.is_required).map(|field| field.name);
            let required = Some(Vec::from_iter(required)).filter(|names| !names.is_empty());
            let properties =
                fields.iter().map(|field| (field.name, self.nested(&field.schemas, depth)));
            shape.insert("properties".into(), properties.collect());
            shape.extend(required.map(|names| ("required".into(), names.into())));
        }
        Ok(shape.into())
    }

    /// What is only shown may be unknown.
    fn nested(&self, schemas: &[&'a Value], depth: usize) -> Value {
        let shape = self.outline(schemas, depth + 1, self.text_left.get() > 0);
        let shape = shape.unwrap_or_else(|_| json!({}));
        let length = shape["description"].as_str().map_or(0, str::len);
        self.text_left.set(self.text_left.get().saturating_sub(length));
        shape
    }

    fn spend(&self, nodes: usize) -> bool {
        self.nodes_left.get().checked_sub(nodes).map(|left| self.nodes_left.set(left)).is_some()
    }
}

fn properties<'a>(parts: &[Part<'a>]) -> impl Iterator<Item = (&'a String, &'a Value)> {
    parts.iter().flat_map(|(part, _)| members(at(part, "properties")))
}

fn is_null(schema: &Value) -> bool {
    at(schema, "type") == "null"
}

/// The types that a schema's parts name or imply. None stands for all.
fn types_of(parts: &[Part<'_>]) -> Vec<&'static str> {
    const TYPES: [&str; 7] = ["string", "integer", "number", "boolean", "array", "object", "null"];
    let own = |part: &Value| {
        let named =
            json::types(part).into_iter().map(|name| if name == "file" { "string" } else { name });
        let mut types: Vec<_> =
            named.filter_map(|name| TYPES.into_iter().find(|known| *known == name)).collect();
        if types.is_empty() {
            types.extend(
                items(at(part, "enum")).iter().chain(keyword(part, "const")).map(json::type_name),
            );
            types.extend(
                keyword(part, "properties")
                    .map(|_| "object")
                    .or(keyword(part, "items").map(|_| "array")),
            );
        }
        types
    };
    let is_open = |part: &Value| {
        own(part).is_empty()
            && ["$ref", "allOf", "oneOf", "anyOf"].iter().all(|key| keyword(part, key).is_none())
    };
    let sure = parts
        .iter()
        .filter(|(_, is_sure)| *is_sure)
        .map(|(part, _)| own(part))
        .find(|types| !types.is_empty());
    let mut found = match sure {
        Some(types) => types,
        None if parts.iter().any(|(part, is_sure)| !is_sure && is_open(part)) => Vec::new(),
        None => parts.iter().flat_map(|(part, _)| own(part)).collect(),
    };
    let is_nullable = parts.iter().any(|(part, _)| {
        at(part, "nullable") == true || at(part, "x-nullable") == true || is_null(part)
    });
    found.extend((is_nullable && !found.is_empty()).then_some("null"));
    TYPES.into_iter().filter(|name| found.contains(name)).collect()
}

/// The argument called `name`, which the service calls `theirs`, and whose values have `shape`.
/// A default is the service's to apply, unless the service wants it sent.
pub(crate) fn param(name: String, theirs: &str, mut shape: Value, is_required: bool) -> Param {
    let mut types = json::types(&shape);
    let nullable = types.contains(&"null");
    types.retain(|name| *name != "null");
    let ty = match types.as_slice() {
        ["string"] => ParamType::Str,
        ["integer"] => ParamType::Int,
        ["number"] | ["integer", "number"] => ParamType::Float,
        ["boolean"] => ParamType::Bool,
        _ => ParamType::Json,
    };
    let mut take = |keyword| shape.as_object_mut().and_then(|shape| shape.shift_remove(keyword));
    let (description, default) = (take("description"), take("default"));
    let description = description.as_ref().and_then(Value::as_str).unwrap_or_default();
    let mut param =
        Param { name, ty, nullable, required: is_required, verbatim: true, ..Param::default() };
    description.clone_into(&mut param.description);
    let is_plain = theirs.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    if param.name != theirs || !is_plain {
        param.description += &format!(" [sent as `{}`]", excerpt(theirs, 80));
    }
    match default.filter(|default| json::admits(&shape, json::type_name(default))) {
        Some(default) if is_required => param.default = Some(default),
        Some(default) => {
            param.description += &format!(" [default: {}]", excerpt(&word(&default), 60))
        }
        None => {}
    }
    if ty == ParamType::Json {
        param.shape = Some(shape);
        return param;
    }
    let number = |keyword: &str| shape[keyword].as_number().cloned();
    (param.rules.minimum, param.rules.maximum) = (number("minimum"), number("maximum"));
    // Descriptions often list numbers among a string's choices, and the other way round.
    let fits = |choice: &Value| json::admits(&shape, json::type_name(choice));
    if items(&shape["enum"]).iter().all(fits) {
        param.rules.choices = items(&shape["enum"]).to_vec();
    }
    param.rules.format =
        shape["format"].as_str().filter(|_| ty == ParamType::Str).map(str::to_owned);
    param
}
