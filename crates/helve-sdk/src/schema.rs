//! The schemas of input and output. What is published is what is checked, so a value that a
//! schema admits is one that its Rust type can hold.

mod complaint;
pub(crate) mod fields;
mod generate;

use helve_core::text::excerpt;
use jsonschema::Validator;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::Failure;

/// Whole numbers below this are exact as floats.
const MAX_EXACT: f64 = (1u64 << 53) as f64;

/// A schema, compiled.
#[derive(Debug)]
pub(crate) struct Shape {
    pub(crate) schema: Value,
    validator: Validator,
    /// Whether it stands for `()`, which callers write `{}`.
    is_unit: bool,
}

/// JSON has one kind of number, and serde takes no `1.0` for an integer.
fn make_whole(value: &mut Value) {
    match value {
        Value::Number(number) if number.is_f64() => {
            let whole = number.as_f64().filter(|n| n.fract() == 0.0 && n.abs() < MAX_EXACT);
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
    pub(crate) fn input<T: JsonSchema>() -> Result<Self, String> {
        let (schema, is_unit) = generate::input::<T>();
        Self::compile(schema, is_unit)
    }

    pub(crate) fn output<T: JsonSchema>() -> Result<Self, String> {
        Self::compile(generate::output::<T>(), false)
    }

    fn compile(schema: Value, is_unit: bool) -> Result<Self, String> {
        let options = jsonschema::draft202012::options().should_validate_formats(true);
        let validator = options.build(&schema).map_err(|error| error.to_string())?;
        Ok(Self { schema, validator, is_unit })
    }

    /// Input, checked, as serde is to read it.
    pub(crate) fn admit(&self, mut input: Value) -> Result<Value, Failure> {
        make_whole(&mut input);
        self.check(&input, "the input").map_err(Failure::invalid)?;
        Ok(if self.is_unit { Value::Null } else { input })
    }

    /// For the authorization port alone. A default may be computed, and the schema has one sample.
    pub(crate) fn with_defaults(&self, mut input: Value) -> Value {
        for field in self.fields() {
            let default = field.schema.get("default").filter(|it| !it.is_null());
            if let Some((given, default)) = input.as_object_mut().zip(default) {
                given.entry(field.name).or_insert_with(|| default.clone());
            }
        }
        input
    }

    /// The schema, for the place `pointer` in a larger document. That of a recursive type refers
    /// to itself.
    #[cfg(feature = "server")]
    pub(crate) fn placed_at(&self, pointer: &str) -> Value {
        use schemars::Schema;
        use schemars::transform::{RecursiveTransform, Transform};

        let mut schema = Schema::try_from(self.schema.clone()).expect("it has been compiled");
        let mut relocate = RecursiveTransform(|schema: &mut Schema| {
            if let Some(Value::String(target)) = schema.get_mut("$ref")
                && target.starts_with('#')
            {
                target.insert_str(1, pointer);
            }
        });
        relocate.transform(&mut schema);
        schema.to_value()
    }
}
