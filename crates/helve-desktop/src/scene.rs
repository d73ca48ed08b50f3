//! What an application's windows showed at one moment.

use std::collections::HashMap;

use helve_core::text::checksum;
use helve_native::{App, Element, State, Window};
use helve_ui::snapshot::shortened;
use helve_ui::{Builder, Handle, Node, Ref, Refs, Toggle, Tree};
use serde_json::{Value, json};

pub(crate) struct Scene {
    pub(crate) app: App,
    pub(crate) transport: &'static str,
    pub(crate) windows: Vec<(Window, Element)>,
}

/// An element, and its window.
pub(crate) type Placed<'a> = (&'a Window, &'a Element);

pub(crate) fn scope(window: &Window) -> u64 {
    checksum(window.id.as_bytes())
}

/// Toolkits use one element for another row, or another command. So one with a new name is another
/// element, unless to show its name is all that it does.
pub(crate) fn handle((window, element): Placed<'_>) -> Handle {
    let Element { id, role, name, .. } = element;
    let name = if matches!(*role, "text" | "status" | "window" | "combobox") { "" } else { name };
    Handle { scope: scope(window), node: checksum(format!("{id}\0{role}\0{name}").as_bytes()) }
}

/// The window that keys would go to.
pub(crate) fn front<'a>(windows: impl Iterator<Item = &'a Window>) -> Option<&'a Window> {
    let lacks = |window: &Window, state| !window.states.contains(&state);
    windows.min_by_key(|it| {
        (
            lacks(it, State::Modal),
            lacks(it, State::Active),
            it.title.is_empty(),
            !lacks(it, State::Minimized),
        )
    })
}

fn add(builder: &mut Builder, window: &Window, element: &Element) {
    let mut node = Node::new(element.role, &element.name, Some(handle((window, element))));
    node.value.clone_from(&element.value);
    node.is_value_text = !element.is(State::Password);
    node.is_silent =
        matches!(element.role, "group" | "separator" | "scrollpane") && element.name.is_empty();
    let (states, is) = (&mut node.states, |state| element.is(state));
    let is_checkable =
        element.toggles() || matches!(element.role, "menuitemcheckbox" | "menuitemradio");
    let checked = if is(State::Mixed) { Toggle::Mixed } else { is(State::Checked).into() };
    states.checked = (is_checkable || is(State::Checked)).then_some(checked);
    states.pressed = is(State::Pressed).then_some(Toggle::On);
    states.expanded =
        (is(State::Expanded) || is(State::Collapsed)).then(|| is(State::Expanded).into());
    states.selected = Some(is(State::Selected));
    [states.disabled, states.readonly, states.required] =
        [State::Disabled, State::Readonly, State::Required].map(is);
    states.unreadable = element.is_cut;
    builder.open(node);
    element.children.iter().for_each(|child| add(builder, window, child));
    builder.close();
}

impl Scene {
    /// Every element, in order.
    pub(crate) fn all(&self) -> impl Iterator<Item = Placed<'_>> {
        self.windows
            .iter()
            .flat_map(|(window, root)| root.all().map(move |element| (window, element)))
    }

    /// Whether nothing that is in view went unread.
    pub(crate) fn is_whole(&self) -> bool {
        !self.all().any(|(_, element)| element.is_cut)
    }

    pub(crate) fn tree(&self) -> Tree {
        let mut builder = Builder::default();
        self.windows.iter().for_each(|(window, root)| add(&mut builder, window, root));
        builder.finish(self.is_whole())
    }

    pub(crate) fn by_handle(&self, wanted: Handle) -> Option<Placed<'_>> {
        self.all().find(|placed| handle(*placed) == wanted)
    }

    /// The ref of each of these. An empty group has none.
    pub(crate) fn mint(&self, refs: &mut Refs, shown: &[Placed<'_>]) -> Vec<Option<Ref>> {
        let tree = self.tree();
        let places: HashMap<_, _> =
            tree.nodes().iter().enumerate().map(|(at, node)| (node.handle, at)).collect();
        let mut minter = refs.minter(&tree);
        shown.iter().map(|placed| minter.mint(*places.get(&Some(handle(*placed)))?)).collect()
    }

    /// An element as results give it.
    pub(crate) fn record(&self, (window, element): Placed<'_>, reference: Option<Ref>) -> Value {
        let mut record = describe(element, reference);
        if let Some(alias) = record.get("ref").cloned() {
            (record["alias"], record["stable"]) = (alias.clone(), alias);
        }
        record["app"] = self.app.name.clone().into();
        record["pid"] = self.app.pid.into();
        record["windowId"] = window.label.clone().into();
        record["transport"] = self.transport.into();
        record
    }
}

/// What an element is, without where it is from.
pub(crate) fn describe(element: &Element, reference: Option<Ref>) -> Value {
    let fields = [
        ("ref", json!(reference.map(|it| format!("@{it}")))),
        ("role", json!(element.role)),
        ("name", json!(shortened(&element.name))),
        (
            "value",
            json!(
                (element.takes_text() || !element.value.is_empty())
                    .then(|| shortened(&element.value))
            ),
        ),
        ("bounds", json!(element.bounds)),
        ("states", json!(element.states)),
    ];
    fields.into_iter().filter(|(_, value)| !value.is_null()).collect()
}
