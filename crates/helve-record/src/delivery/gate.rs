//! What an attempt must show: of its run, and of its result.

use helve_core::json::{self, rows};
use helve_core::text::excerpt;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use serde_json_path::JsonPath;

use super::Attempt;

#[derive(Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Gate {
    RunCompleted {},
    MinEvidenceCount { min: usize },
    RequiredEvidenceType { evidence_type: String, min: Option<usize> },
    MinRows { min: usize },
    RequiredFields { fields: Vec<String> },
    ResultMatches { path: JsonPath, equals: Option<Value>, contains: Option<String> },
}

#[derive(Debug, Serialize)]
pub(super) struct Verdict {
    pub(super) name: String,
    kind: &'static str,
    pub(super) passed: bool,
    expected: Value,
    actual: Value,
}

fn verdict(kind: &'static str, passed: bool, expected: Value, actual: Value) -> Verdict {
    Verdict { name: kind.to_owned(), kind, passed, expected, actual }
}

fn at_least(kind: &'static str, min: usize, actual: usize) -> Verdict {
    verdict(kind, actual >= min, min.into(), actual.into())
}

impl Gate {
    fn judge(&self, Attempt { summary, data, .. }: &Attempt) -> Verdict {
        let all = data.as_ref().filter(|data| !data.is_null()).map(rows).unwrap_or_default();
        match self {
            Self::RunCompleted {} => verdict(
                "run_completed",
                summary.status == "completed",
                json!("completed"),
                json!(summary.status),
            ),
            Self::MinEvidenceCount { min } => {
                at_least("min_evidence_count", *min, summary.evidence_count)
            }
            Self::RequiredEvidenceType { evidence_type, min } => {
                let count = summary.evidence_by_type.get(evidence_type).copied().unwrap_or(0);
                let name = format!("evidence_type:{evidence_type}");
                Verdict { name, ..at_least("required_evidence_type", min.unwrap_or(1), count) }
            }
            Self::MinRows { min } => at_least("min_rows", *min, all.len()),
            Self::RequiredFields { fields } => {
                let is_blank = |field: &&String| {
                    all.iter().any(|row| json::word(&row[field.as_str()]).is_empty())
                };
                let blank: Vec<_> = fields.iter().filter(is_blank).map(String::as_str).collect();
                let actual = match (all.len(), blank.as_slice()) {
                    (0, _) => "no rows".to_owned(),
                    (_, []) => fields.join(", "),
                    (_, blank) => format!("some row lacks {}", blank.join(", ")),
                };
                verdict(
                    "required_fields",
                    !all.is_empty() && blank.is_empty(),
                    fields.join(", ").into(),
                    actual.into(),
                )
            }
            Self::ResultMatches { path, equals, contains } => {
                let found = data.as_ref().map(|data| path.query(data).all()).unwrap_or_default();
                let fits = |value: &&Value| {
                    equals.as_ref().map_or(!value.is_null(), |wanted| json::same(wanted, value))
                        && contains.as_ref().is_none_or(|part| json::word(value).contains(part))
                };
                let part = contains.as_ref().map(|part| format!("text with {part}").into());
                let expected = equals.clone().or(part).unwrap_or_else(|| "a value".into());
                let passed = found.iter().any(fits);
                let shown = found.iter().copied().find(fits).or(found.first().copied());
                let actual = shown.map_or("nothing".into(), |value| match value {
                    Value::Number(_) | Value::Bool(_) => value.clone(),
                    _ => excerpt(&json::word(value), 200).into(),
                });
                Verdict {
                    name: format!("result:{path}"),
                    ..verdict("result_matches", passed, expected, actual)
                }
            }
        }
    }
}

/// The verdicts of `gates`. Whatever they are, a run that failed or drifted has not delivered.
pub(super) fn judge(gates: &[Gate], attempt: &Attempt) -> Vec<Verdict> {
    let mut verdicts: Vec<_> = gates.iter().map(|gate| gate.judge(attempt)).collect();
    let ending = Gate::RunCompleted {}.judge(attempt);
    let has_drifted =
        ending.passed && attempt.error.as_ref().is_some_and(|it| it.code == "selector_miss");
    if verdicts.is_empty() || (!ending.passed && verdicts.iter().all(|it| it.passed)) {
        verdicts.push(ending);
    }
    verdicts.extend(
        has_drifted.then(|| verdict("no_drift", false, json!("no warning"), json!("drift"))),
    );
    verdicts
}
