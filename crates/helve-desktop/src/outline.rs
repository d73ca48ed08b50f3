//! Scenes as text, of bounded length:
//! `@e4 button "Save" value="…" 80x28@610,402 {enabled,focused} app=Notes`.

use helve_core::Result;
use helve_native::{Element, Rect, Window};
use helve_ui::Ref;
use helve_ui::snapshot::{MAX_CHARS, label, quoted};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::book::Book;
use crate::scene::{self, Scene};

/// What is set aside on each line for its ref, and at the end for the notice of a cut.
const REF_CHARS: usize = 24;
const NOTICE_CHARS: usize = 200;
const MAX_INDENT: usize = 40;

helve_core::words! {
    #[derive(Default)]
    pub(crate) enum Format {
        #[default]
        Compact = "compact",
        Tree = "tree",
        Json = "json",
    }
}

/// What is shown, and how.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Layout {
    pub(crate) format: Format,
    interactive_only: bool,
    max_depth: Option<usize>,
}

pub(crate) struct Outline {
    pub(crate) text: String,
    pub(crate) refs: usize,
    pub(crate) is_cut: bool,
}

#[derive(Clone, Copy)]
struct Row<'a> {
    /// Among the rows that are shown.
    level: usize,
    window: &'a Window,
    element: &'a Element,
}

pub(crate) fn is_control(element: &Element) -> bool {
    const ROLES: &[&str] = &[
        "button", "cell", "combobox", "link", "listitem", "slider", "tab", "terminal", "treeitem",
    ];
    element.takes_text()
        || element.toggles()
        || ROLES.contains(&element.role)
        || (element.role.starts_with("menu") && element.role != "menubar")
}

impl Layout {
    fn shows(self, element: &Element, parent: &Element) -> bool {
        let is_echo = element.role == "text" && element.name == parent.name;
        let says_something =
            !element.name.is_empty() || (!element.value.is_empty() && element.role != "scrollbar");
        match (self.interactive_only, self.format) {
            (_, Format::Compact) if element.role == "cell" && !says_something => false,
            _ if is_control(element) || element.unseen > 0 => true,
            (true, _) => false,
            (false, Format::Compact) => says_something && !is_echo,
            (false, _) => true,
        }
    }

    fn add_below<'a>(self, row: &Row<'a>, depth: usize, rows: &mut Vec<Row<'a>>) {
        for element in
            row.element.children.iter().filter(|_| self.max_depth.is_none_or(|most| depth < most))
        {
            let is_shown = self.shows(element, row.element);
            let child =
                Row { level: row.level + usize::from(is_shown), window: row.window, element };
            if is_shown {
                rows.push(child);
            }
            self.add_below(&child, depth + 1, rows);
        }
    }

    fn line(self, scene: &Scene, row: &Row<'_>, reference: Option<Ref>) -> String {
        let Element { role, name, value, bounds, states, unseen, .. } = row.element;
        let indent = if self.format == Format::Tree { row.level.min(MAX_INDENT) } else { 0 };
        let states = Vec::from_iter(states.iter().map(|state| state.as_str()));
        let parts = [
            reference.map(|it| format!("@{it}")),
            Some(label(role, name)),
            (!value.is_empty() && value != name).then(|| format!("value={}", quoted(value))),
            bounds.map(|Rect { x, y, w, h }| format!("{w}x{h}@{x},{y}")),
            (!states.is_empty()).then(|| format!("{{{}}}", states.join(","))),
            (*unseen > 0).then(|| format!("unseen={unseen}")),
            (row.level == 0).then(|| format!("window={}", row.window.label)),
            Some(format!("app={}", helve_core::text::excerpt(&scene.app.name, 80))),
        ];
        "  ".repeat(indent) + &parts.into_iter().flatten().collect::<Vec<_>>().join(" ") + "\n"
    }

    fn node(scene: &Scene, row: &Row<'_>, reference: Option<Ref>) -> Value {
        let mut node = match row.level {
            0 => scene.record((row.window, row.element), reference),
            _ => scene::describe(row.element, reference),
        };
        if row.element.unseen > 0 {
            node["unseen"] = row.element.unseen.into();
        }
        node["children"] = json!([]);
        node
    }

    /// Only what is printed gets a ref.
    pub(crate) fn print(self, book: &Book, scenes: &[Scene]) -> Result<Outline> {
        let mut outline = Outline { text: String::new(), refs: 0, is_cut: false };
        let (mut room, mut root) =
            (MAX_CHARS - NOTICE_CHARS, json!({ "role": "desktop", "children": [] }));
        for scene in scenes {
            let mut rows = Vec::new();
            for (window, element) in &scene.windows {
                let row = Row { level: 0, window, element };
                rows.push(row);
                self.add_below(&row, 0, &mut rows);
            }
            let fitting = rows.iter().take_while(|row| {
                let text = if self.format == Format::Json {
                    Self::node(scene, row, None).to_string()
                } else {
                    self.line(scene, row, None)
                };
                let refs = if row.level == 0 { 4 } else { 1 };
                room = room.saturating_sub(text.chars().count() + refs * REF_CHARS);
                room > 0
            });
            let shown = Vec::from_iter(fitting.map(|row| (row.window, row.element)));
            let refs = book.with(&scene.app, |page| scene.mint(&mut page.refs, &shown))?;
            outline.is_cut |= shown.len() < rows.len();
            outline.refs += refs.iter().flatten().count();
            for (row, reference) in rows.iter().zip(refs) {
                match self.format {
                    Format::Json => adopt(&mut root, row.level, Self::node(scene, row, reference)),
                    _ => outline.text += &self.line(scene, row, reference),
                }
            }
        }
        match self.format {
            Format::Json => outline.text = root.to_string(),
            _ if outline.is_cut => {
                outline.text += &format!(
                    "… cut at {MAX_CHARS} characters. Use find, --window-id, --interactive-only or --max-depth."
                )
            }
            _ => drop(outline.text.pop()),
        }
        Ok(outline)
    }
}

/// Adds `node` to the last of `parent`'s descendants that is `level` below it.
fn adopt(parent: &mut Value, level: usize, node: Value) {
    let Some(children) = parent["children"].as_array_mut() else { return };
    match children.last_mut().filter(|_| level > 0) {
        Some(last) => adopt(last, level - 1, node),
        None => children.push(node),
    }
}
