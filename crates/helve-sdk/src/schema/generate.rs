//! From a Rust type to the schema that is published.

use helve_core::{Object, json};
use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, ReplaceBoolSchemas};
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

/// Keywords that list schemas for the same value.
const COMBINERS: [&str; 3] = ["allOf", "anyOf", "oneOf"];

/// Keywords by which a schema has a say on properties that it does not name.
const OPENERS: [&str; 4] =
    ["$ref", "additionalProperties", "patternProperties", "unevaluatedProperties"];

/// schemars gives the range of a wide number only as a format, which validators ignore or warn of.
fn bound_number(schema: &mut Schema) {
    let Some(format) = schema.get("format").and_then(Value::as_str).map(str::to_owned) else {
        return;
    };
    let range = match format.as_str() {
        "int8" | "int16" | "uint8" | "uint16" => None,
        "int32" => Some([json!(i32::MIN), json!(i32::MAX)]),
        "uint32" => Some([json!(0), json!(u32::MAX)]),
        // JSON is read with 64 bits.
        "int" | "int64" | "int128" => Some([json!(i64::MIN), json!(i64::MAX)]),
        "uint" | "uint64" | "uint128" => Some([json!(0), json!(u64::MAX)]),
        "float" => Some([json!(f32::MIN), json!(f32::MAX)]),
        _ => return,
    };
    let keywords = schema.ensure_object();
    for (keyword, bound) in ["minimum", "maximum"].into_iter().zip(range.into_iter().flatten()) {
        keywords.entry(keyword).or_insert(bound);
    }
    if !["int32", "int64", "float"].contains(&format.as_str()) {
        keywords.shift_remove("format");
    }
}

fn schema_of<T: JsonSchema>(settings: SchemaSettings) -> Value {
    // Some MCP clients refuse a whole list of tools for one schema that is `true`.
    let mut as_objects = ReplaceBoolSchemas::default();
    as_objects.skip_additional_properties = true;
    let settings = settings
        .with(|it| (it.inline_subschemas, it.meta_schema) = (true, None))
        .with_transform(RecursiveTransform(bound_number))
        .with_transform(as_objects);
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    // It is the name of a Rust type.
    schema.ensure_object().shift_remove("title");
    schema.to_value()
}

fn branches(schema: &Value) -> impl Iterator<Item = &Value> {
    COMBINERS.iter().filter_map(|keyword| schema[keyword].as_array()).flatten()
}

/// Whether every property that it means to admit is named in it.
fn names_all(schema: &Value) -> bool {
    let is_open = OPENERS.iter().any(|keyword| schema.get(keyword).is_some_and(|it| *it != false));
    let is_described = schema.get("type").is_some() || branches(schema).next().is_some();
    !is_open && is_described && branches(schema).all(names_all)
}

fn has_objects(schema: &Value) -> bool {
    json::types(schema).contains(&"object") || branches(schema).any(has_objects)
}

/// serde would drop a misspelled field without a word, and take an alias that the authorization
/// port does not know of. So a struct admits only the fields that its schema names.
fn close(schema: &mut Value) {
    close_within(schema);
    if has_objects(schema) && names_all(schema) {
        let is_plain = branches(schema).next().is_none();
        schema[if is_plain { "additionalProperties" } else { "unevaluatedProperties" }] =
            false.into();
    }
}

/// A branch stays open itself, since the schema around it may name more properties.
fn close_within(schema: &mut Value) {
    for (keyword, value) in schema.as_object_mut().into_iter().flatten() {
        match (keyword.as_str(), value) {
            ("properties", Value::Object(fields)) => fields.values_mut().for_each(close),
            ("prefixItems", Value::Array(items)) => items.iter_mut().for_each(close),
            ("items" | "additionalProperties", inner) => close(inner),
            (keyword, Value::Array(all)) if COMBINERS.contains(&keyword) => {
                all.iter_mut().for_each(close_within)
            }
            _ => {}
        }
    }
}

/// The schema, and whether it stands for `()`.
pub(super) fn input<T: JsonSchema>() -> (Value, bool) {
    let mut schema = schema_of::<T>(SchemaSettings::draft2020_12().for_deserialize());
    let is_unit = schema["type"] == "null";
    if is_unit {
        schema["type"] = "object".into();
    }
    close(&mut schema);
    if schema["additionalProperties"] == false && schema.get("properties").is_none() {
        schema["properties"] = Object::new().into();
    }
    (schema, is_unit)
}

pub(super) fn output<T: JsonSchema>() -> Value {
    schema_of::<T>(SchemaSettings::draft2020_12().for_serialize())
}
