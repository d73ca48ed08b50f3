//! The flags that verbs share, and shorthands for their own.

use helve_core::Param;
pub(super) use helve_exec::shorthand::{count, flag, needed, optional, switch, words};

use crate::outline::Format;

/// Text for an application, which may be a password.
pub(super) fn secret(name: &str, description: &str) -> Param {
    let mut param = Param { private: true, verbatim: true, ..flag(name, description) };
    param.rules.max_length = Some(1 << 20);
    param
}

pub(super) fn app() -> Param {
    flag(
        "app",
        "An app's name or pid, or part of a window's title [default: the app last worked on]",
    )
}

pub(super) fn place() -> [Param; 2] {
    [app(), flag("window_id", "One window, by the id that `windows` gives")]
}

pub(super) fn reference() -> Param {
    flag("ref", "A ref such as @e7")
}

/// What names an element in the place of a ref.
pub(super) fn description() -> impl Iterator<Item = Param> {
    [
        flag("role", "Its role, such as button, input or menuitem"),
        flag("name", "Its name. A part of it will do to look, but not to act"),
    ]
    .into_iter()
    .chain(place())
}

pub(super) fn manner() -> [Param; 3] {
    [
        switch("focus", "Bring its window to the front first"),
        switch("background", "Fail rather than use the pointer or the keyboard"),
        Param { ambient: true, ..switch("overlay", "Ignored") },
    ]
}

pub(super) fn layout() -> [Param; 3] {
    [
        flag("format", "How the elements are written [default: compact]").one_of(Format::WORDS),
        switch("interactive_only", "Only what takes input"),
        count("max_depth", "The most levels below a window", 0..=64),
    ]
}

pub(super) fn stroke() -> [Param; 2] {
    [
        flag("button", "Which button [default: left]").one_of(helve_ui::plan::Button::WORDS),
        count("count", "2 for a double click", 1..=3),
    ]
}
