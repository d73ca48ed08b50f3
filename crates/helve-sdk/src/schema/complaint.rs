//! Saying where a value is off its schema. No part of it is quoted but the names of its fields.

use std::cmp::Reverse;

use helve_core::text::excerpt;
use helve_core::{json, spelling};
use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::paths::LocationSegment;
use serde_json::Value;

use super::{Shape, fields};

/// The faults of one value that are reported.
const MAX_COMPLAINTS: usize = 5;

fn path_of(error: &ValidationError<'_>) -> String {
    error.instance_path().segments().fold(String::new(), |path, step| match step {
        LocationSegment::Property(name) => format!("{path}.{name}"),
        LocationSegment::Index(index) => format!("{path}[{index}]"),
    })
}

fn quoted(path: &str) -> String {
    format!("`{}`", excerpt(path.trim_start_matches('.'), 120))
}

/// The place and the wanted value of the tag that rules an alternative out, if one does.
fn wrong_tag<'a>(errors: &'a [ValidationError<'_>]) -> Option<(String, &'a Value)> {
    errors.iter().find_map(|error| match error.kind() {
        Kind::Constant { expected_value } => Some((path_of(error), &**expected_value)),
        _ => None,
    })
}

impl Shape {
    /// `whole` is what the value as a whole is called.
    pub(crate) fn check(&self, value: &Value, whole: &str) -> Result<(), String> {
        if self.validator.is_valid(value) {
            return Ok(());
        }
        let errors = Vec::from_iter(self.validator.iter_errors(value).take(MAX_COMPLAINTS));
        // When no alternative fits, none of their fields has been seen.
        let is_echo = |error: &ValidationError<'_>| {
            matches!(error.kind(), Kind::UnevaluatedProperties { .. })
        };
        let told = errors.iter().filter(|error| !is_echo(error) || errors.iter().all(is_echo));
        Err(Vec::from_iter(told.map(|error| self.complaint(error, whole))).join("; "))
    }

    fn complaint(&self, error: &ValidationError<'_>, whole: &str) -> String {
        let path = path_of(error);
        let subject = if path.is_empty() { whole.to_owned() } else { quoted(&path) };
        let own = match error.kind() {
            Kind::Required { property } => {
                Some(format!("{} is required", quoted(&format!("{path}.{}", json::word(property)))))
            }
            Kind::AdditionalProperties { unexpected }
            | Kind::UnevaluatedProperties { unexpected } => unexpected.first().map(|name| {
                let known = self.fields().filter(|_| path.is_empty()).map(|field| field.name);
                format!(
                    "{} is not a field{}",
                    quoted(&format!("{path}.{name}")),
                    spelling::hint(name, known)
                )
            }),
            Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
                let location = error.schema_path().as_str().rsplit_once('/');
                let choices =
                    location.and_then(|(at, _)| self.schema.pointer(at)).map(fields::choices);
                match choices.filter(|choices| !choices.is_empty()) {
                    Some(choices) => {
                        Some(format!("{subject} must be one of {}", fields::listed(&choices, ", ")))
                    }
                    None => self.closest(context, whole),
                }
            }
            _ => None,
        };
        own.unwrap_or_else(|| error.masked_with(subject).to_string())
    }

    /// What is wrong by the alternative that the value came closest to fitting.
    fn closest(
        &self,
        alternatives: &[Vec<ValidationError<'static>>],
        whole: &str,
    ) -> Option<String> {
        let depth = |error: &&ValidationError<'_>| error.instance_path().segments().count();
        let possible = alternatives.iter().rev().filter(|errors| wrong_tag(errors).is_none());
        let ranked = possible
            .filter_map(|errors| Some((errors.len(), errors.iter().rev().max_by_key(depth)?)));
        if let Some((_, error)) =
            ranked.max_by_key(|(count, error)| (depth(error), Reverse(*count)))
        {
            return Some(self.complaint(error, whole));
        }
        let (places, tags): (Vec<_>, Vec<_>) =
            alternatives.iter().filter_map(|errors| wrong_tag(errors)).unzip();
        Some(format!("{} must be one of {}", quoted(places.first()?), fields::listed(&tags, ", ")))
    }
}
