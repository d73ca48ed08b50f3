//! Applications, windows and elements, in the terms of no system.

use helve_ui::Address;
use helve_ui::trail::Aim;
use serde::{Deserialize, Serialize};

use crate::Point;

/// A running application.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct App {
    /// Its back end's name for it, which no later application has.
    pub id: String,
    /// What it calls itself.
    pub name: String,
    /// The name of its program.
    pub program: String,
    /// Its process.
    pub pid: u32,
    /// Whether it shows no elements, and can be worked only by sight.
    #[serde(default)]
    pub is_opaque: bool,
}

/// A part of the screen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "they are its corner and its size")]
pub struct Rect {
    pub x: i32,
    pub y: i32,
    pub w: i32,
    pub h: i32,
}

impl Rect {
    /// Its middle.
    pub fn middle(self) -> Point {
        [self.x + self.w / 2, self.y + self.h / 2]
    }

    /// What it shares with another, if anything.
    pub fn within(self, other: Self) -> Option<Self> {
        let (x, y) = (self.x.max(other.x), self.y.max(other.y));
        let w =
            (self.x.saturating_add(self.w)).min(other.x.saturating_add(other.w)).saturating_sub(x);
        let h =
            (self.y.saturating_add(self.h)).min(other.y.saturating_add(other.h)).saturating_sub(y);
        (w > 0 && h > 0).then_some(Self { x, y, w, h })
    }

    /// Whether a point is in it.
    pub fn holds(self, [x, y]: Point) -> bool {
        self.within(Self { x, y, w: 1, h: 1 }).is_some()
    }
}

helve_core::words! {
    /// What may be true of an element.
    #[expect(missing_docs, reason = "each is the accessibility state of that name")]
    pub enum State {
        Enabled = "enabled",
        Disabled = "disabled",
        Focused = "focused",
        Readonly = "readonly",
        Checked = "checked",
        Mixed = "mixed",
        Pressed = "pressed",
        Selected = "selected",
        Expanded = "expanded",
        Collapsed = "collapsed",
        Required = "required",
        Password = "password",
        Active = "active",
        Modal = "modal",
        Minimized = "minimized",
        Offscreen = "offscreen",
    }
}

/// Those that are.
pub type States = std::collections::BTreeSet<State>;

/// An application's window.
#[derive(Clone, Debug, Default)]
pub struct Window {
    /// The id of its element.
    pub id: String,
    /// What the user calls it: the system's own number for it, where there is one.
    pub label: String,
    /// Its title.
    pub title: String,
    /// Where it is.
    pub bounds: Option<Rect>,
    /// Whether it is active, modal or minimized.
    pub states: States,
}

/// One element, and what was read below it.
#[derive(Clone, Debug, Default)]
pub struct Element {
    /// Its back end's name for it.
    pub id: String,
    /// A role such as `button`, `input`, `textarea`, `text` or `group`.
    pub role: &'static str,
    /// Its name.
    pub name: String,
    /// Its text or its number. A password's is a dot for each character.
    pub value: String,
    /// Where it is.
    pub bounds: Option<Rect>,
    /// Its states.
    pub states: States,
    /// What is in it.
    pub children: Vec<Element>,
    /// How many more rows it has, which are out of view.
    pub unseen: usize,
    /// Whether a part of it that may be in view could not be read.
    pub is_cut: bool,
    /// Whether it has too many rows for those out of view to have been searched.
    pub is_unsearched: bool,
}

impl Element {
    /// Whether it is in this state.
    pub fn is(&self, state: State) -> bool {
        self.states.contains(&state)
    }

    /// Whether its role is one that holds text of the user's.
    pub fn takes_text(&self) -> bool {
        matches!(self.role, "input" | "textarea" | "spinbutton")
    }

    /// Whether its role is one that is on or off.
    pub fn toggles(&self) -> bool {
        matches!(self.role, "checkbox" | "radio" | "switch")
    }

    /// Hides its value if it is a password's field, or is named like one.
    pub fn concealed(mut self) -> Self {
        let named = || Aim::Named(Address { name: self.name.clone(), ..Address::default() });
        if self.is(State::Password) || (self.role == "input" && named().is_private()) {
            self.value = "•".repeat(self.value.chars().count());
            self.states.insert(State::Password);
        }
        self
    }

    /// It and all that is in it, in order.
    pub fn all(&self) -> impl Iterator<Item = &Self> {
        let mut stack = vec![self];
        std::iter::from_fn(move || {
            stack.pop().inspect(|next| stack.extend(next.children.iter().rev()))
        })
    }
}
