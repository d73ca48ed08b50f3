//! Noticing that a reply has changed shape.
//!
//! Some of that shows in one call alone: a path that leads nowhere, or a field that no row
//! has. The rest shows against the last good shape. A change there counts only if putting it
//! right, on the call's own tape, gives another result.

pub(crate) mod absence;
pub(crate) mod baseline;
pub(crate) mod changes;
pub(crate) mod selectors;
mod stand_in;

use helve_core::text::excerpt;
use helve_core::{Code, Error, Position, Result, json};
use helve_exec::Cx;
use serde_json::{Value, json};

use self::baseline::{Baseline, Memory, Recording};
use self::changes::Changes;
pub(crate) use self::stand_in::refuse_stand_in;
use crate::feed::{Feed, Tape};
use crate::run::{Job, Pass};

/// A call with more bytes of replies than this is not held to its last good shape.
const TAPE_BYTES: usize = 4 << 20;

/// The most keys that a message lists.
const LISTED: usize = 30;

/// Something that an adapter reads, and that is not where it was.
#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub(crate) at: Option<Position>,
    pub(crate) step: Option<usize>,
    pub(crate) message: String,
    pub(crate) expected: Vec<String>,
    pub(crate) present: Vec<String>,
    /// Where it is, or may be, now.
    pub(crate) candidates: Vec<String>,
}

impl Finding {
    pub(crate) fn error(&self) -> Error {
        let mut error = miss(self.message.clone(), &self.expected, self.present.clone());
        (error.position, error.step) = (self.at, self.step.and_then(|step| step.try_into().ok()));
        self.add_candidates(&mut error);
        error
    }

    pub(crate) fn line(&self) -> Option<u64> {
        self.at.map(|at| at.line)
    }

    fn add_candidates(&self, error: &mut Error) {
        if let Some(details) = error.details.as_mut().filter(|_| !self.candidates.is_empty()) {
            details["candidates"] = json!(self.candidates);
        }
    }
}

/// The error of paths or selectors that find nothing.
pub(crate) fn miss(
    message: String,
    expected: impl IntoIterator<Item = impl AsRef<str>>,
    mut present: Vec<String>,
) -> Error {
    let expected: Value = expected.into_iter().map(|path| path.as_ref().to_owned()).collect();
    present.truncate(LISTED);
    Error::new(Code::SelectorMiss, message)
        .with_details(json!({ "expected": expected, "present": present }))
}

/// The keys of an object, or of a list's first.
pub(crate) fn keys(value: &Value) -> Vec<String> {
    let object = json::rows(value).first().and_then(Value::as_object);
    object.into_iter().flatten().take(LISTED).map(|(key, _)| excerpt(key, 60)).collect()
}

pub(crate) fn listed(keys: &[String]) -> String {
    match keys {
        [] => "(none)".to_owned(),
        _ => excerpt(&keys[..keys.len().min(LISTED)].join(", "), 400),
    }
}

/// Each name in backticks, parted by `joint`.
pub(crate) fn quoted(names: &[String], joint: &str) -> String {
    names.iter().take(LISTED).map(|name| format!("`{name}`")).collect::<Vec<_>>().join(joint)
}

/// The command that looks into this call's drift.
pub(crate) fn repair_command(cx: &Cx) -> String {
    let (start, args) = (format!("helve repair {}", cx.contract().id.words()), cx.masked_args());
    let replayed = cx.recording_name().and_then(|name| shlex::try_quote(name).ok());
    let start = replayed.into_iter().fold(start, |start, file| format!("{start} --replay {file}"));
    // The arguments of a write come from its recording.
    if !cx.contract().effect.is_repeatable() && !cx.is_make_believe() {
        return format!("{start} --propose");
    }
    let text = Some(Value::from(args).to_string()).filter(|text| text != "{}");
    let word =
        text.as_deref().map(|text| shlex::try_quote(text).ok().filter(|_| text.len() <= 300));
    match word {
        None => format!("{start} --propose"),
        Some(Some(word)) if !word.contains("[redacted]") => {
            format!("{start} --propose --args {word}")
        }
        Some(_) => format!("{start} --propose --args-file ARGUMENTS.json"),
    }
}

/// Adds what to do next.
pub(crate) fn advise(cx: &Cx, mut error: Error) -> Error {
    let contract = cx.contract();
    match error.code {
        _ if error.suggestion.is_some() => error,
        Code::AuthRequired => error.suggest(cx.login_hint()),
        Code::SelectorMiss => {
            let command = repair_command(cx);
            let mut advice = match cx.writes() {
                0 => format!("Run: {command}"),
                _ => format!(
                    "The write was sent, so do not repeat it. If it was made with --record, run: {command}"
                ),
            };
            if contract.origin.source == "bundled" {
                advice += &format!(
                    " (or, to edit the file yourself: helve eject {})",
                    contract.id.words()
                );
            }
            error.details.iter_mut().for_each(|details| details["next"] = command.as_str().into());
            error.suggest(advice)
        }
        _ => error,
    }
}

/// Whether a failure could come from reading the wrong part of a reply.
pub(crate) fn may_be_drift(error: &Error) -> bool {
    use Code::*;
    matches!(error.http_status, None | Some(400 | 404 | 422))
        && matches!(
            error.code,
            SelectorMiss
                | ExpressionError
                | ExpectationFailed
                | NotFound
                | ApiError
                | UpstreamError
                | InvalidInput
                | InternalError
                | ReplayMiss
        )
}

/// Runs a call, and holds its replies to their last good shape. `fixtures` stand in for
/// that shape until there is one, and in a replay.
pub(crate) async fn watch(
    job: Job<'_>,
    fixtures: impl Fn() -> Vec<Recording>,
) -> Result<Vec<Value>> {
    let (cx, tape) = (job.cx, Tape::new(TAPE_BYTES));
    let Pass { result, seen } = job.run(Feed::live(&tape)).await;
    let is_watched = !(seen.shapes.is_empty() && seen.pages.is_empty())
        && result.as_ref().err().is_none_or(may_be_drift)
        && !cx.host().env.switch("NO_SHAPES");
    let mut changes = Changes::default();
    if is_watched {
        let memory = Memory::read(&job);
        let is_familiar = !cx.is_make_believe() && result.is_ok() && memory.covers(&seen);
        if !is_familiar {
            let mut known = memory.baseline().filter(|_| !cx.is_make_believe());
            if known.is_none() {
                known = Baseline::of_recordings(&job, &fixtures()).await.or(memory.baseline());
            }
            if let Some(known) = &known {
                changes = Changes::find(&job, &tape, known, &seen, &result).await;
            }
            if result.is_ok() && !changes.is_lasting && !cx.is_make_believe() {
                // A shape that cannot be kept costs a later warning, never this result.
                let _ = memory.keep(&seen);
            }
        }
    }
    conclude(cx, result, seen.absences, changes).map_err(|error| advise(cx, error))
}

fn conclude(
    cx: &Cx,
    result: Result<Vec<Value>>,
    mut absences: Vec<Finding>,
    Changes { findings, remarks, hides_rows, explains_failure, .. }: Changes,
) -> Result<Vec<Value>> {
    let first = findings.first();
    let warn =
        |it: &Finding| cx.warn_of_drift(it.error().suggest(format!("Run: {}", repair_command(cx))));
    match (result, first) {
        (Ok(_), Some(finding)) if hides_rows => Err(finding.error()),
        (Ok(rows), _) => {
            absences.retain(|absence| findings.iter().all(|it| it.line() != absence.line()));
            findings.iter().chain(&absences).for_each(warn);
            for remark in remarks {
                cx.warn(format!("{}. The adapter can do without it", remark.message));
            }
            Ok(rows)
        }
        (Err(mut error), _) if error.code == Code::SelectorMiss && error.details.is_some() => {
            if let Some(finding) = first.filter(|finding| !finding.candidates.is_empty()) {
                let (old, new) =
                    (quoted(&finding.expected, ", "), quoted(&finding.candidates, " or "));
                error.message += &format!("; {old} may now be {new}");
                finding.add_candidates(&mut error);
            }
            Err(error)
        }
        (Err(_), Some(finding)) if explains_failure => Err(finding.error()),
        // `expect` knows the column that is blank, and the absence knows why.
        (Err(error), _) if error.code == Code::SelectorMiss && !absences.is_empty() => {
            let mut drift = absences[0].error();
            drift.message = format!("{error}: {drift}");
            Err(drift)
        }
        (Err(error), _) => {
            findings.iter().for_each(warn);
            Err(error)
        }
    }
}
