//! AT-SPI's numbers for roles and states.

use super::Toolkit;
use crate::{State, States};

pub(super) const COMBO_BOX: u32 = 11;
pub(super) const PASSWORD: u32 = 40;
pub(super) const SCROLL_BAR: u32 = 48;
pub(super) const LABELLED_BY: u32 = 2;

/// A set of states.
#[derive(Clone, Copy)]
pub(super) struct Bits(pub(super) u64);

impl Bits {
    pub(super) const HORIZONTAL: u8 = 14;
    pub(super) const SELECTED: u8 = 23;
    pub(super) const VERTICAL: u8 = 29;
    const ACTIVE: u8 = 1;
    const CHECKED: u8 = 4;
    const DEFUNCT: u8 = 6;
    const EDITABLE: u8 = 7;
    const ENABLED: u8 = 8;
    const EXPANDABLE: u8 = 9;
    const EXPANDED: u8 = 10;
    const FOCUSED: u8 = 12;
    const ICONIFIED: u8 = 15;
    const MODAL: u8 = 16;
    const MULTI_LINE: u8 = 17;
    const PRESSED: u8 = 20;
    const SENSITIVE: u8 = 24;
    const SHOWING: u8 = 25;
    const VISIBLE: u8 = 30;
    const INDETERMINATE: u8 = 32;
    const REQUIRED: u8 = 33;
    const READ_ONLY: u8 = 43;

    pub(super) fn has(self, bit: u8) -> bool {
        self.0 >> bit & 1 == 1
    }

    pub(super) fn is_defunct(self) -> bool {
        self.has(Self::DEFUNCT)
    }

    /// Whether it would be seen if what it is in were open, and scrolled to it.
    pub(super) fn is_visible(self) -> bool {
        self.has(Self::VISIBLE)
    }

    /// GTK 4 leaves out what is hidden, and says of little else that it is showing.
    pub(super) fn is_showing(self, toolkit: Toolkit) -> bool {
        self.is_visible() && (self.has(Self::SHOWING) || toolkit == Toolkit::Gtk4)
    }

    /// helve's name for the role with this number.
    pub(super) fn role(self, number: u32) -> &'static str {
        match number {
            2 | 101 | 102 => "alert",
            7 => "checkbox",
            8 => "menuitemcheckbox",
            10 | 57 => "columnheader",
            COMBO_BOX => "combobox",
            9 | 16 | 19 | 22 | 23 | 69 => "window",
            26 | 27 => "image",
            1 | 29 | 73 | 81 | 116 => "text",
            31 | 98 => "list",
            32 => "listitem",
            33 | 41 => "menu",
            34 => "menubar",
            35 | 59 => "menuitem",
            37 => "tab",
            38 => "tablist",
            42 | 103 => "progressbar",
            43 | 62 | 129 => "button",
            44 => "radio",
            45 => "menuitemradio",
            47 | 58 => "rowheader",
            SCROLL_BAR => "scrollbar",
            49 => "scrollpane",
            50 => "separator",
            15 | 51 => "slider",
            52 => "spinbutton",
            54 => "status",
            55 => "table",
            56 => "cell",
            60 => "terminal",
            61 | 79 if self.has(Self::MULTI_LINE) => "textarea",
            PASSWORD | 61 | 79 => "input",
            63 => "toolbar",
            64 => "tooltip",
            65 | 66 => "tree",
            6 | 18 => "canvas",
            82 | 92..=96 => "document",
            83 => "heading",
            88 => "link",
            90 => "row",
            91 => "treeitem",
            130 => "switch",
            _ => "group",
        }
    }

    pub(super) fn states(self, role: &str, toolkit: Toolkit) -> States {
        let is_enabled = self.has(Self::SENSITIVE) || self.has(Self::ENABLED);
        let (is_field, is_window) =
            (matches!(role, "input" | "textarea"), matches!(role, "window" | "alert"));
        let is_on = self.has(Self::CHECKED);
        let all = [
            (if is_enabled { State::Enabled } else { State::Disabled }, true),
            (State::Focused, self.has(Self::FOCUSED)),
            (State::Readonly, is_field && (self.has(Self::READ_ONLY) || !self.has(Self::EDITABLE))),
            (State::Checked, is_on && role != "button"),
            (State::Pressed, role == "button" && (is_on || self.has(Self::PRESSED))),
            (State::Mixed, self.has(Self::INDETERMINATE)),
            (State::Selected, self.has(Self::SELECTED)),
            (State::Expanded, self.has(Self::EXPANDED)),
            (State::Collapsed, self.has(Self::EXPANDABLE) && !self.has(Self::EXPANDED)),
            (State::Required, self.has(Self::REQUIRED)),
            (State::Active, is_window && self.has(Self::ACTIVE)),
            (State::Modal, is_window && self.has(Self::MODAL)),
            (State::Minimized, self.has(Self::ICONIFIED)),
            (State::Offscreen, !self.is_showing(toolkit)),
        ];
        all.into_iter().filter_map(|(state, is_so)| is_so.then_some(state)).collect()
    }
}
