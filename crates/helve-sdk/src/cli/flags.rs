//! The flag of each field. Help prints what is worked out here, so every flag that it shows works.

use heck::ToKebabCase;
use helve_core::text::excerpt;
use helve_core::{Object, spelling};
use serde_json::Value;

use super::line::BUILT_IN;
use crate::schema::fields::{Field, Scalar};
use crate::{Definition, Failure};

pub(super) struct Flag<'a> {
    pub(super) field: Field<'a>,
    /// Without its dashes.
    pub(super) name: String,
    /// `None` for a field that only `--input-json` can set.
    pub(super) scalar: Option<Scalar<'a>>,
}

/// What two spellings of one flag have in common.
fn essence(name: &str) -> String {
    name.to_lowercase().replace(['-', '_'], "")
}

pub(super) fn of(definition: &Definition) -> Vec<Flag<'_>> {
    let mut flags: Vec<Flag<'_>> = Vec::new();
    for field in definition.input.fields() {
        let mut name = field.name.to_kebab_case();
        while name.is_empty()
            || BUILT_IN.contains(&&*name)
            || flags.iter().any(|it| it.name == name)
        {
            name = format!("arg-{name}");
        }
        flags.push(Flag { field, name, scalar: Scalar::of(field.schema) });
    }
    flags
}

/// The input that these flags and their values make.
pub(super) fn input(definition: &Definition, given: &[(String, String)]) -> Result<Value, Failure> {
    let (flags, mut input) = (of(definition), Object::new());
    for (name, word) in given {
        let loose = || {
            let mut alike = flags.iter().filter(|flag| essence(&flag.name) == essence(name));
            alike.next().filter(|_| alike.next().is_none())
        };
        let exact = flags.iter().find(|flag| flag.name == *name);
        let Some(flag) =
            exact.or_else(|| flags.iter().find(|flag| flag.field.name == name)).or_else(loose)
        else {
            let known = flags.iter().map(|flag| flag.name.as_str()).chain(BUILT_IN);
            let hint =
                spelling::nearest(name, known).map(|near| format!("; did you mean `--{near}`?"));
            let hint = hint.or((!definition.input.is_all_fields())
                .then(|| "; this input needs --input-json".to_owned()));
            let name = excerpt(name, 80);
            return Err(Failure::invalid(format!(
                "unknown flag `--{name}`{}",
                hint.unwrap_or_default()
            )));
        };
        let subject = format!("--{}", flag.name);
        let scalar = flag.scalar.as_ref().ok_or_else(|| {
            Failure::invalid(format!(
                "`{}` has no flag: give the input with --input-json",
                flag.field.name
            ))
        })?;
        if input.insert(flag.field.name.to_owned(), scalar.read(word, &subject)?).is_some() {
            return Err(Failure::invalid(format!("`{subject}` is given twice")));
        }
    }
    Ok(input.into())
}
