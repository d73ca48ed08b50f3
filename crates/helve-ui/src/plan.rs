//! Plans: steps whose effect is checked, with three outcomes.
//!
//! A plan is read whole before any of it runs, so a mistake in it sends no input.

mod expectation;
mod report;
mod run;

use std::ops::RangeInclusive;
use std::time::Duration;

use helve_core::text::excerpt;
use helve_core::{Code, Error, Object, Result, json, spelling};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use self::expectation::{Expectation, Leaf, Observation, Status};
pub use self::report::{Outcome, Report};
pub use self::run::{Surface, run, wait_for};
use crate::Ref;
use crate::keys::Chord;
use crate::snapshot::View;

const MAX_STEPS: usize = 20;
const MAX_MS: u32 = 30_000;

/// The most times that a step repeats its keys.
const MAX_REPEAT: u8 = 100;

/// The description of an argument that takes a plan.
pub const USAGE: &str = r#"JSON, or @FILE: {"steps": [{"type": "click", "ref": "e3", "expect": {"type": "text", "text": "Saved"}}]}"#;

helve_core::words! {
    /// A mouse button.
    #[derive(Default)]
    pub enum Button {
        /// The main one.
        #[default]
        Left = "left",
        /// The one that opens a menu.
        Right = "right",
        /// The wheel.
        Middle = "middle",
    }
}

/// What a step does.
#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
#[expect(missing_docs, reason = "each is the step or the key of that name")]
pub enum Action {
    Click {
        #[serde(rename = "ref")]
        target: Ref,
        #[serde(default)]
        button: Button,
        #[serde(default = "one")]
        num_clicks: u8,
        #[serde(default)]
        modifiers: Vec<Chord>,
    },
    Hover {
        #[serde(rename = "ref")]
        target: Ref,
    },
    Fill {
        #[serde(rename = "ref")]
        target: Ref,
        #[serde(deserialize_with = "scalar")]
        value: String,
    },
    Type {
        text: String,
    },
    Key {
        #[serde(rename = "text", deserialize_with = "chords")]
        chords: Vec<Chord>,
        #[serde(default = "one", deserialize_with = "repeats")]
        repeat: usize,
    },
    ScrollTo {
        #[serde(rename = "ref")]
        target: Ref,
    },
    Wait {
        #[serde(default)]
        ms: u64,
    },
}

fn one<T: From<u8>>() -> T {
    T::from(1)
}

fn repeats<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<usize, D::Error> {
    Ok(i64::deserialize(deserializer)?.clamp(1, MAX_REPEAT.into()) as usize)
}

fn scalar<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::String(text) => Ok(text),
        value @ (Value::Number(_) | Value::Bool(_)) => Ok(value.to_string()),
        _ => Err(serde::de::Error::custom("`value` is a string, a number or a boolean")),
    }
}

fn chords<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<Chord>, D::Error> {
    let text = String::deserialize(deserializer)?;
    let words: Vec<_> = text.split_whitespace().collect();
    let words = if words.is_empty() { vec![text.as_str()] } else { words };
    words.into_iter().map(str::parse).collect::<Result<_, _>>().map_err(serde::de::Error::custom)
}

/// The bits of keys that are held during a click.
pub fn held(modifiers: &[Chord]) -> Result<u8, String> {
    modifiers.iter().flat_map(|chord| &chord.keys).try_fold(0, |bits, key| match key.modifier() {
        0 => Err(format!("`{}` is not one of alt, ctrl, meta and shift", key.key)),
        bit => Ok(bits | bit),
    })
}

#[derive(Clone, Debug)]
struct Step {
    /// Its `type`.
    name: String,
    action: Action,
    expect: Option<Expectation>,
    timeout: Option<Duration>,
}

/// A plan that has been checked.
#[derive(Clone, Debug)]
pub struct Plan {
    steps: Vec<Step>,
    expect: Option<Expectation>,
    timeout: Duration,
    poll: Duration,
    successor: View,
    /// The tab that it is for, if not the active one.
    pub tab_id: Option<String>,
}

fn take<T: DeserializeOwned>(object: &mut Object, key: &str) -> Result<Option<T>, String> {
    let value = object.shift_remove(key).map(serde_json::from_value).transpose();
    value.map_err(|error| format!("`{key}`: {error}"))
}

/// A whole number in `range`, which may be written `1.0`.
fn within(key: &str, value: &Value, range: RangeInclusive<u32>) -> Result<u32, String> {
    let number = value.as_f64().filter(|number| number.fract() == 0.0 && *number >= 0.0);
    number.map(|number| number as u32).filter(|number| range.contains(number)).ok_or_else(|| {
        let (least, most) = range.into_inner();
        format!("`{key}` is {}, not from {least} to {most}", excerpt(&value.to_string(), 40))
    })
}

fn take_ms(
    object: &mut Object,
    key: &str,
    range: RangeInclusive<u32>,
) -> Result<Option<Duration>, String> {
    let ms = object.shift_remove(key).map(|ms| within(key, &ms, range)).transpose()?;
    Ok(ms.map(|ms| Duration::from_millis(ms.into())))
}

impl Step {
    fn target(&self) -> Option<Ref> {
        match self.action {
            Action::Click { target, .. }
            | Action::Hover { target }
            | Action::Fill { target, .. }
            | Action::ScrollTo { target } => Some(target),
            _ => None,
        }
    }

    fn read(mut object: Object) -> Result<Self, String> {
        let expect = take(&mut object, "expect")?;
        let timeout = take_ms(&mut object, "timeout_ms", 1..=MAX_MS)?;
        let name = object.get("type").and_then(Value::as_str).unwrap_or_default().to_owned();
        for (key, range) in [("num_clicks", 1..=3), ("ms", 0..=MAX_MS)] {
            if let Some(value) = object.get_mut(key) {
                *value = within(key, value, range)?.into();
            }
        }
        let action = serde_json::from_value(object.into()).map_err(|error| error.to_string())?;
        if let Action::Click { modifiers, .. } = &action {
            held(modifiers)?;
        }
        Ok(Self { name, action, expect, timeout })
    }
}

impl Plan {
    /// Reads a plan from JSON. Any fault in it is `invalid_input`.
    pub fn parse(text: &str) -> Result<Self> {
        let value =
            json::parse(text.trim_start_matches('\u{feff}'), "the plan", Code::InvalidInput);
        Self::read(value.map_err(|error| error.recode(Code::InvalidInput))?)
            .map_err(|why| Error::invalid_input(format!("the plan is invalid: {why}")))
    }

    fn read(value: Value) -> Result<Self, String> {
        const KEYS: [&str; 6] = ["steps", "expect", "timeout_ms", "poll_ms", "successor", "tab_id"];
        let Value::Object(mut object) = value else {
            return Err(format!("it is {}, not an object with `steps`", json::kind(&value)));
        };
        if let Some(key) = object.keys().find(|key| !KEYS.contains(&key.as_str())) {
            return Err(format!("unknown key `{key}`{}", spelling::hint(key, KEYS)));
        }
        let steps: Vec<Object> = take(&mut object, "steps")?.unwrap_or_default();
        if !(1..=MAX_STEPS).contains(&steps.len()) {
            return Err(format!("it has {} steps, not from 1 to {MAX_STEPS}", steps.len()));
        }
        let steps = (steps.into_iter().enumerate())
            .map(|(index, step)| Step::read(step).map_err(|why| format!("step {index}: {why}")));
        Ok(Self {
            steps: steps.collect::<Result<_, _>>()?,
            expect: take(&mut object, "expect")?,
            timeout: take_ms(&mut object, "timeout_ms", 1..=MAX_MS)?
                .unwrap_or(Duration::from_millis(MAX_MS.into())),
            poll: take_ms(&mut object, "poll_ms", 10..=1000)?.unwrap_or(run::POLL),
            successor: take(&mut object, "successor")?.unwrap_or_default(),
            tab_id: take(&mut object, "tab_id")?,
        })
    }

    /// The first element that a step names.
    pub fn first_ref(&self) -> Option<Ref> {
        self.steps.iter().find_map(Step::target)
    }

    /// What it would do, without the text that it would enter, which may be a password.
    pub fn outline(&self) -> Vec<String> {
        let step = |step: &Step| {
            step.target().map_or(step.name.clone(), |it| format!("{} {it}", step.name))
        };
        self.steps.iter().map(step).collect()
    }
}

#[cfg(test)]
mod tests;
