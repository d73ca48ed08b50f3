//! What a model can ask of a page, in the terms of no provider, and reading that from a call.

use helve_browser::Spot;
use helve_core::text::excerpt;
use helve_core::{Error, Object, Result, spelling};
use serde_json::{Value, json};

/// In the window's pixels.
pub(crate) type Point = [f64; 2];

/// The longest that a model may pause or hold a key.
const MAX_SECONDS: f64 = 30.0;
/// How far one notch of the wheel scrolls.
const NOTCH: f64 = 100.0;

#[derive(Debug, PartialEq)]
pub(crate) enum Act {
    /// A verb, and its arguments.
    Verb(&'static str, Value),
    Click {
        spot: Spot,
        button: String,
        count: u64,
        modifiers: Vec<String>,
    },
    Hover(Spot),
    Fill {
        spot: Spot,
        value: String,
    },
    Type(String),
    /// Chords with spaces between them, and how often all are pressed.
    Press(String, u64),
    Hold {
        chord: String,
        is_down: bool,
    },
    Button {
        at: Point,
        is_down: bool,
    },
    Drag(Vec<Point>),
    Wheel {
        at: Point,
        by: Point,
    },
    Pause {
        seconds: f64,
    },
    /// A screenshot, of the window or between two corners.
    Look(Option<[f64; 4]>),
    Await {
        expect: Value,
        ms: u64,
    },
}

impl Act {
    pub(crate) fn open(url: &str) -> Self {
        Self::Verb("open", json!({ "url": url }))
    }

    pub(crate) fn press(chords: &str) -> Self {
        Self::Press(chords.to_owned(), 1)
    }

    /// The click that is called `name`, such as `double_click`, if there is one.
    pub(crate) fn click(
        name: &str,
        spot: impl FnOnce() -> Result<Spot>,
        modifiers: Vec<String>,
    ) -> Option<Result<Self>> {
        let (button, count) = match name {
            "click" | "left_click" => ("left", 1),
            "double_click" => ("left", 2),
            "triple_click" => ("left", 3),
            "right_click" => ("right", 1),
            "middle_click" => ("middle", 1),
            _ => return None,
        };
        Some(spot().map(|spot| Self::Click { spot, button: button.to_owned(), count, modifiers }))
    }

    /// Whether it leaves the page's data and address as they are.
    pub(crate) fn only_looks(&self) -> bool {
        match self {
            Self::Verb(name, _) => ["snapshot", "text", "find", "scroll", "tabs"].contains(name),
            Self::Hover(_)
            | Self::Wheel { .. }
            | Self::Pause { .. }
            | Self::Look(_)
            | Self::Await { .. } => true,
            _ => false,
        }
    }
}

/// A call's arguments, or an object among them. Every getter's error names the argument.
#[derive(Clone, Copy)]
pub(crate) struct Args<'a> {
    pub(crate) object: &'a Object,
    /// The window's size.
    pub(crate) window: Point,
    /// Whether points are in thousandths of that, and not in pixels.
    pub(crate) is_on_grid: bool,
}

fn as_number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|it| it.is_finite())
}

pub(crate) fn unknown(what: &str, word: &str, known: &[&str]) -> Error {
    Error::invalid_input(format!("the {what}: {}", spelling::not_one_of(word, known)))
}

impl<'a> Args<'a> {
    pub(crate) fn get(&self, key: &str) -> Option<&'a Value> {
        self.object.get(key).filter(|value| !value.is_null())
    }

    /// The first of these keys that is there, or else the first.
    pub(crate) fn either<'k>(&self, keys: &[&'k str]) -> &'k str {
        keys.iter().find(|key| self.get(key).is_some()).unwrap_or(&keys[0])
    }

    fn read<T>(
        &self,
        key: &str,
        wanted: &str,
        read: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Result<T> {
        let value =
            self.get(key).ok_or_else(|| Error::invalid_input(format!("`{key}` is missing")))?;
        read(value).ok_or_else(|| {
            Error::invalid_input(format!(
                "`{key}` must be {wanted}, not {}",
                excerpt(&value.to_string(), 80)
            ))
        })
    }

    /// Text, which a number or a boolean may stand for.
    pub(crate) fn text(&self, key: &str) -> Result<String> {
        let is_plain = |value: &Value| !value.is_array() && !value.is_object();
        self.read(key, "text", |value| {
            is_plain(value).then(|| helve_core::json::word(value).into())
        })
    }

    pub(crate) fn number_or(&self, key: &str, usual: f64) -> Result<f64> {
        self.get(key).map_or(Ok(usual), |_| self.read(key, "a number", as_number))
    }

    pub(crate) fn count(&self, key: &str, usual: u32, most: u32) -> Result<u64> {
        let fits = |it: &f64| it.fract() == 0.0 && (1.0..=most.into()).contains(it);
        let read =
            |_| self.read(key, &format!("from 1 to {most}"), |it| as_number(it).filter(fits));
        self.get(key).map_or(Ok(usual.into()), read).map(|it| it as u64)
    }

    pub(crate) fn switch(&self, key: &str, usual: bool) -> Result<bool> {
        self.get(key).map_or(Ok(usual), |_| self.read(key, "true or false", Value::as_bool))
    }

    pub(crate) fn pause(&self, key: &str, usual: f64) -> Result<Act> {
        Ok(Act::Pause { seconds: self.number_or(key, usual)?.clamp(0.0, MAX_SECONDS) })
    }

    /// A key that is held for a time.
    pub(crate) fn held(&self, key: &str) -> Result<Vec<Act>> {
        let hold = |is_down| self.text(key).map(|chord| Act::Hold { chord, is_down });
        Ok(vec![hold(true)?, self.pause("duration", 1.0)?, hold(false)?])
    }

    /// Names of keys, as a list or joined by `+`.
    pub(crate) fn keys(&self, key: &str) -> Result<Vec<String>> {
        let names = |value: &Value| match value {
            Value::String(text) if text.len() < 2 || text.ends_with('+') => {
                Some(vec![text.clone()])
            }
            Value::String(text) => serde_json::from_str(text)
                .ok()
                .or(Some(text.split('+').map(|it| it.trim().to_owned()).collect())),
            list => serde_json::from_value(list.clone()).ok(),
        };
        let mut names =
            self.get(key).map_or(Ok(Vec::new()), |_| self.read(key, "names of keys", names))?;
        names.retain(|name| !name.is_empty());
        Ok(names)
    }

    pub(crate) fn inner(&self, key: &str) -> Result<Self> {
        Ok(Self { object: self.read(key, "an object", Value::as_object)?, ..*self })
    }

    pub(crate) fn inners(&self, key: &str) -> Result<Vec<Self>> {
        let inner = |it: &'a Value| Some(Self { object: it.as_object()?, ..*self });
        self.read(key, "a list of objects", |it| it.as_array()?.iter().map(inner).collect())
    }

    fn in_window(&self, point: Point) -> Result<Point> {
        match (self.is_on_grid, point) {
            (false, _) => Ok(point),
            (true, [0.0..=1000.0, 0.0..=1000.0]) => Ok([0, 1].map(|axis| {
                (point[axis] * self.window[axis] / 1000.0).floor().min(self.window[axis] - 1.0)
            })),
            (true, [x, y]) => Err(Error::invalid_input(format!("({x}, {y}) is outside 0 to 1000"))),
        }
    }

    pub(crate) fn point(&self, x: &str, y: &str) -> Result<Point> {
        self.in_window([self.read(x, "a number", as_number)?, self.read(y, "a number", as_number)?])
    }

    /// The point in `x` and `y`.
    pub(crate) fn at(&self) -> Result<Point> {
        self.point("x", "y")
    }

    /// The same, or the middle of the window.
    pub(crate) fn at_or_middle(&self) -> Result<Point> {
        self.get("x").map_or(Ok(self.window.map(|side| side / 2.0)), |_| self.at())
    }

    pub(crate) fn numbers<const N: usize>(&self, key: &str) -> Result<[f64; N]> {
        let read = |it: &Value| {
            it.as_array()?.iter().map(as_number).collect::<Option<Vec<_>>>()?.try_into().ok()
        };
        self.read(key, &format!("a list of {N} numbers"), read)
    }

    pub(crate) fn pair(&self, key: &str) -> Result<Point> {
        self.in_window(self.numbers(key)?)
    }

    /// The element in `ref`.
    pub(crate) fn element(&self) -> Result<Spot> {
        let word = self.text("ref")?;
        let reference = word.trim_matches(['[', ']']).parse().map_err(|why: String| {
            Error::invalid_input(why).suggest("Use a ref that the page's outline shows.")
        })?;
        Ok(Spot::Ref(reference))
    }

    /// The element in `ref`, or else the point in `x` and `y`.
    pub(crate) fn spot(&self) -> Result<Spot> {
        match self.get("ref").filter(|it| *it != "").is_some() || self.get("x").is_none() {
            true => self.element(),
            false => self.at().map(Spot::Point),
        }
    }

    /// A turn of the wheel by `pixels`, in the direction that `key` names.
    pub(crate) fn wheel(&self, at: Point, key: &str, pixels: f64) -> Result<Act> {
        let by = match &*self.text(key)? {
            "down" => [0.0, pixels],
            "up" => [0.0, -pixels],
            "right" => [pixels, 0.0],
            "left" => [-pixels, 0.0],
            other => return Err(unknown("direction", other, &["up", "down", "left", "right"])),
        };
        Ok(Act::Wheel { at, by })
    }

    /// The pixels of the notches that `key` counts.
    pub(crate) fn notches(&self, key: &str) -> Result<f64> {
        Ok(self.number_or(key, 3.0)? * NOTCH)
    }

    /// A verb, with those of these arguments that are given, under its own names for them.
    pub(crate) fn verb(&self, verb: &'static str, names: &[(&str, &str)]) -> Act {
        let given = names
            .iter()
            .filter_map(|(key, own)| Some((*own, self.get(key).filter(|it| *it != "")?.clone())));
        Act::Verb(verb, given.collect())
    }

    /// A verb, with one argument that must be given as text.
    pub(crate) fn verb_with(&self, verb: &'static str, key: &str, own: &str) -> Result<Act> {
        Ok(Act::Verb(verb, json!({ own: self.text(key)? })))
    }
}
