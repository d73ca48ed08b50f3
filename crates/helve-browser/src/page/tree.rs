//! Chromium's accessibility nodes, made into an element tree.
//!
//! They see into closed shadow roots, but know nothing of cursors, of which boxes are
//! blocks, or of which fields are passwords. Those come from a capture of the DOM.

mod dom;

use std::collections::{HashMap, HashSet};

use helve_ui::{Builder, Handle, Node, TEXT, Toggle, Tree};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use self::dom::Facts;
pub(super) use self::dom::{Capture, Dom};
use super::observe::Reading;
use crate::browser::Document;

/// Unnamed, these only style the text in them.
const STYLES: &[&str] = &["code", "emphasis", "mark", "strong", "time"];

/// These only group, whatever name their content gives them.
const LAYOUT: &[&str] = &["LayoutTable", "LayoutTableCell", "LayoutTableRow", "MenuListPopup"];

/// The insides of these are the browser's own.
const PICKERS: &[&str] = &["ColorWell", "Date", "DateTime", "InputTime"];

fn number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<i64, D::Error> {
    <&str>::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
}

#[derive(Clone, Copy, Deserialize)]
struct Id(#[serde(deserialize_with = "number")] i64);

#[derive(Default, Deserialize)]
struct Valued<T> {
    #[serde(default)]
    value: T,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    value: Valued<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct AxNode {
    #[serde(rename = "nodeId", deserialize_with = "number")]
    pub(super) id: i64,
    ignored: bool,
    role: Valued<String>,
    name: Valued<String>,
    value: Valued<Value>,
    properties: Vec<Property>,
    #[serde(rename = "childIds")]
    children: Vec<Id>,
    #[serde(rename = "backendDOMNodeId")]
    dom_node: Option<u64>,
}

/// One document's nodes.
pub(super) struct Source {
    pub(super) document: Document,
    pub(super) root: Option<i64>,
    pub(super) nodes: HashMap<i64, AxNode>,
    /// If it is read piecemeal, the nodes whose children have been asked for.
    pub(super) expanded: Option<HashSet<i64>>,
}

/// Something that has not been read yet, in the source at this place.
pub(super) enum Want {
    Children(usize, i64),
    Frame(usize, u64),
}

impl AxNode {
    fn property(&self, name: &str) -> &Value {
        self.properties
            .iter()
            .find(|property| property.name == name)
            .map_or(&Value::Null, |found| &found.value.value)
    }

    /// Whether it is where editing begins, with no role to say so.
    fn is_bare_editor(&self) -> bool {
        matches!(self.role.value.as_str(), "article" | "generic" | "paragraph" | "region")
            && self.property("editable").is_string()
            && self.property("focusable") == true
    }

    fn element(&self, handle: Option<Handle>, facts: &Facts) -> Node {
        let role = match self.role.value.as_str() {
            _ if self.is_bare_editor() => "textbox",
            "" => "node",
            role => role,
        };
        let mut node = Node::new(role, &self.name.value, handle);
        let toggle = |name| match self.property(name) {
            Value::Bool(is_on) => Some(Toggle::from(*is_on)),
            word => word.as_str()?.parse().ok(),
        };
        let states = &mut node.states;
        (states.checked, states.pressed, states.expanded) =
            (toggle("checked"), toggle("pressed"), toggle("expanded"));
        [states.disabled, states.required] =
            ["disabled", "required"].map(|name| self.property(name) == true);
        states.readonly = self.property("readonly") == true && facts.value.is_some();
        states.selected = self.property("selected").as_bool();
        // Indentation shows how deep a list's item is.
        states.level = self.property("level").as_u64().filter(|_| role != "listitem");
        node.value = match (&self.value.value, &facts.value) {
            (_, Some(secret)) if facts.is_password => {
                "•".repeat(node.secret.insert(secret.clone()).chars().count())
            }
            (_, Some(value)) if PICKERS.contains(&role) || role == "spinbutton" => value.clone(),
            (Value::String(value), _) => value.clone(),
            (Value::Null, _) => String::new(),
            (value, _) => value.to_string(),
        };
        node.is_silent =
            LAYOUT.contains(&role) || (node.name.is_empty() && matches!(role, "generic" | "none"));
        if node.is_silent {
            node.name.clear();
        }
        node
    }
}

enum Step {
    /// A source, a node in it, and the outermost pointer element that already has a line.
    Enter(usize, i64, Option<u64>),
    Close,
}

/// The tree as far as it has been read, and up to `most` of the parts that come next.
pub(super) fn build(reading: &Reading, most: usize) -> (Tree, Vec<Want>) {
    let (mut builder, mut wants, mut is_whole) = (Builder::default(), Vec::new(), true);
    let mut steps = Vec::from_iter(reading.sources[0].root.map(|root| Step::Enter(0, root, None)));
    // What follows a gap is walked only to learn what else is wanted.
    let mut before_gap = None;
    while let Some(step) = steps.pop().filter(|_| wants.len() < most) {
        if !wants.is_empty() && before_gap.is_none() {
            before_gap = Some(std::mem::take(&mut builder));
        }
        let Step::Enter(at, id, mut claimed) = step else {
            builder.close();
            continue;
        };
        let source = &reading.sources[at];
        let Some(ax) = source.nodes.get(&id) else { continue };
        let handle = ax.dom_node.map(|node| Handle { scope: source.document.serial, node });
        let facts = reading.doms[&source.document.session].facts(ax.dom_node);
        let is_pointer = facts.pointer.is_some() && facts.pointer != claimed && !ax.ignored;
        let (role, name) = (ax.role.value.as_str(), &ax.name.value);

        let node = match role {
            _ if ax.ignored => facts.is_block.then(|| Node::group(handle)),
            "InlineTextBox" => continue,
            "ListMarker" if !name.contains(char::is_alphanumeric) => continue,
            TEXT if is_pointer && !name.trim().is_empty() => Some(Node::new(role, name, handle)),
            TEXT | "LineBreak" | "ListMarker" => {
                builder.text(name, handle.filter(|_| role == TEXT && !facts.is_generated));
                continue;
            }
            _ if STYLES.contains(&role) && name.is_empty() && !is_pointer && !facts.is_block => {
                None
            }
            _ => Some(ax.element(handle, facts)),
        };
        let has_insides = role != TEXT && !PICKERS.contains(&role) && facts.value.is_none();
        let frame = ax.dom_node.filter(|_| role.starts_with("Iframe") && !ax.ignored);
        let inner =
            frame.map(|node| reading.frames.get(&(at, node)).copied().ok_or(Want::Frame(at, node)));
        if let Some(mut node) = node {
            if is_pointer {
                claimed = facts.pointer;
                node.states.pointer = !node.is_control();
                node.is_silent = false;
            }
            node.states.unreadable = matches!(inner, Some(Ok(None)));
            is_whole &= !node.states.unreadable;
            builder.open(node);
            steps.push(Step::Close);
        }
        let is_unread = |expanded: &HashSet<i64>| {
            !expanded.contains(&id)
                && ax.children.iter().any(|Id(child)| !source.nodes.contains_key(child))
        };
        match inner {
            Some(Ok(inner)) => steps.extend(
                inner.and_then(|at| Some(Step::Enter(at, reading.sources[at].root?, None))),
            ),
            Some(Err(want)) => wants.push(want),
            None if !has_insides => {}
            None if source.expanded.as_ref().is_some_and(is_unread) => {
                wants.push(Want::Children(at, id))
            }
            None => steps
                .extend(ax.children.iter().rev().map(|Id(child)| Step::Enter(at, *child, claimed))),
        }
    }
    (before_gap.unwrap_or(builder).finish(is_whole && wants.is_empty()), wants)
}
