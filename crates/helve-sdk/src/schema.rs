//! The schemas of input and output. What is published is what is checked, so a value that a
//! schema admits is one that its Rust type can hold.

pub(crate) mod fields;

use helve_core::text::excerpt;
use helve_core::{Object, json, spelling};
use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::paths::LocationSegment;
use jsonschema::{ValidationError, Validator};
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::Failure;

/// The faults of one value that are reported.
const MAX_COMPLAINTS: usize = 5;

/// Whole numbers up to this are exact as floats.
const MAX_EXACT: f64 = (1u64 << 53) as f64;

/// Keywords by which a schema has properties beside its own.
const EXTENDERS: [&str; 7] = [
    "$ref",
    "additionalProperties",
    "allOf",
    "anyOf",
    "oneOf",
    "patternProperties",
    "unevaluatedProperties",
];

/// A schema, compiled.
#[derive(Debug)]
pub(crate) struct Shape {
    pub(crate) schema: Value,
    validator: Validator,
    /// Whether it stands for `()`, which callers write `{}`.
    is_unit: bool,
}

/// schemars gives the range of a wide integer only as a format, which validators ignore.
fn bound_integer(schema: &mut Schema) {
    let (least, most) = match schema.get("format").and_then(Value::as_str) {
        Some("int32") => (json!(i32::MIN), json!(i32::MAX)),
        Some("uint32") => (json!(0), json!(u32::MAX)),
        Some("int" | "int64") => (json!(i64::MIN), json!(i64::MAX)),
        Some("uint" | "uint64") => (json!(0), json!(u64::MAX)),
        _ => return,
    };
    let keywords = schema.ensure_object();
    keywords.entry("minimum").or_insert(least);
    keywords.entry("maximum").or_insert(most);
}

fn generate<T: JsonSchema>(settings: SchemaSettings) -> Object {
    let settings = settings.with(|it| (it.inline_subschemas, it.meta_schema) = (true, None));
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    let keywords = schema.ensure_object();
    // It is the name of a Rust type.
    keywords.shift_remove("title");
    std::mem::take(keywords)
}

/// JSON has one kind of number, and serde takes no `1.0` for an integer.
fn make_whole(value: &mut Value) {
    match value {
        Value::Number(number) if number.is_f64() => {
            let whole = number.as_f64().filter(|n| n.fract() == 0.0 && n.abs() <= MAX_EXACT);
            *number = whole.map_or_else(|| number.clone(), |whole| (whole as i64).into());
        }
        Value::Array(items) => items.iter_mut().for_each(make_whole),
        Value::Object(object) => object.values_mut().for_each(make_whole),
        _ => {}
    }
}

/// Checked input as its Rust type, which may have rules of its own.
pub(crate) fn typed<T: DeserializeOwned>(input: &Value) -> Result<T, Failure> {
    serde_path_to_error::deserialize(input).map_err(|error| {
        let subject = match error.path().iter().next() {
            Some(_) => format!("`{}`", excerpt(&error.path().to_string(), 120)),
            None => "the input".to_owned(),
        };
        Failure::invalid(format!("{subject}: {}", excerpt(&error.inner().to_string(), 300)))
    })
}

impl Shape {
    /// A misspelled field would be dropped without a word, so a plain struct admits no others.
    pub(crate) fn input<T: JsonSchema>() -> Result<Self, String> {
        let settings = SchemaSettings::draft2020_12().for_deserialize();
        let mut keywords =
            generate::<T>(settings.with_transform(RecursiveTransform(bound_integer)));
        let is_unit = keywords.get("type").is_some_and(|ty| ty == "null");
        if is_unit {
            keywords.insert("type".into(), "object".into());
        }
        let is_plain = !EXTENDERS.iter().any(|keyword| keywords.contains_key(*keyword));
        if is_plain && keywords.get("type").is_some_and(|ty| ty == "object") {
            keywords.entry("properties").or_insert(json!({}));
            keywords.insert("additionalProperties".into(), false.into());
        }
        Self::compile(keywords.into(), is_unit)
    }

    pub(crate) fn output<T: JsonSchema>() -> Result<Self, String> {
        Self::compile(generate::<T>(SchemaSettings::draft2020_12().for_serialize()).into(), false)
    }

    fn compile(schema: Value, is_unit: bool) -> Result<Self, String> {
        let options = jsonschema::draft202012::options().should_validate_formats(true);
        let validator = options.build(&schema).map_err(|error| error.to_string())?;
        Ok(Self { schema, validator, is_unit })
    }

    /// Says where `value` is off the schema. No part of it is quoted but the names of its fields.
    pub(crate) fn check(&self, value: &Value, whole: &str) -> Result<(), String> {
        if self.validator.is_valid(value) {
            return Ok(());
        }
        let errors = self.validator.iter_errors(value).take(MAX_COMPLAINTS);
        Err(Vec::from_iter(errors.map(|error| self.complaint(&error, whole))).join("; "))
    }

    fn complaint(&self, error: &ValidationError<'_>, whole: &str) -> String {
        let path = error.instance_path().segments().fold(String::new(), |path, step| match step {
            LocationSegment::Property(name) => format!("{path}.{name}"),
            LocationSegment::Index(index) => format!("{path}[{index}]"),
        });
        let quoted = |path: &str| format!("`{}`", excerpt(path.trim_start_matches('.'), 120));
        let subject = if path.is_empty() { whole.to_owned() } else { quoted(&path) };
        match error.kind() {
            Kind::Required { property } => {
                format!("{} is required", quoted(&format!("{path}.{}", json::word(property))))
            }
            Kind::AdditionalProperties { unexpected } if !unexpected.is_empty() => {
                let known = self.fields().filter(|_| path.is_empty()).map(|field| field.name);
                let hint = spelling::hint(&unexpected[0], known);
                format!("{} is not a field{hint}", quoted(&format!("{path}.{}", unexpected[0])))
            }
            Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
                let location = error.schema_path().as_str();
                let parent = location.rsplit_once('/').and_then(|(at, _)| self.schema.pointer(at));
                let choices = parent.map(fields::choices).unwrap_or_default();
                if !choices.is_empty() {
                    return format!("{subject} must be one of {}", fields::listed(&choices, ", "));
                }
                // The alternative that the value came closest to fitting.
                let depth = |error: &&ValidationError<'_>| error.instance_path().segments().count();
                let closest = context.iter().rev().filter_map(|errors| {
                    let deepest = errors.iter().max_by_key(depth)?;
                    Some(((std::cmp::Reverse(errors.len()), depth(&deepest)), deepest))
                });
                match closest.max_by_key(|(closeness, _)| *closeness) {
                    Some((_, error)) => self.complaint(error, whole),
                    None => error.masked_with(subject).to_string(),
                }
            }
            _ => error.masked_with(subject).to_string(),
        }
    }

    /// Input as the authorization port and the handler get it: checked, with its defaults.
    pub(crate) fn admit(&self, mut input: Value) -> Result<Value, Failure> {
        make_whole(&mut input);
        self.check(&input, "the input").map_err(Failure::invalid)?;
        if let Value::Object(given) = &mut input {
            for field in self.fields() {
                if let Some(default) = field.schema.get("default").filter(|it| !it.is_null()) {
                    given.entry(field.name).or_insert_with(|| default.clone());
                }
            }
        }
        Ok(if self.is_unit { Value::Null } else { input })
    }

    /// The schema, for the place `pointer` in a larger document. That of a recursive type refers
    /// to itself.
    #[cfg(feature = "server")]
    pub(crate) fn placed_at(&self, pointer: &str) -> Value {
        let mut schema = Schema::try_from(self.schema.clone()).expect("it has been compiled");
        let mut relocate = RecursiveTransform(|schema: &mut Schema| {
            if let Some(Value::String(target)) = schema.get_mut("$ref")
                && target.starts_with('#')
            {
                target.insert_str(1, pointer);
            }
        });
        schemars::transform::Transform::transform(&mut relocate, &mut schema);
        schema.to_value()
    }
}
