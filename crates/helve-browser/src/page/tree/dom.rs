//! What a capture of one process's DOM says of each node.

use std::collections::HashMap;

use helve_exec::Redactor;
use serde::Deserialize;
use serde_json::{Value, json};

/// Places in the capture's table of strings. A negative one is no string.
type Text = i64;

/// A value that few nodes have.
#[derive(Default, Deserialize)]
struct Rare {
    index: Vec<usize>,
    value: Vec<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Nodes {
    parent_index: Vec<i64>,
    node_name: Vec<Text>,
    backend_node_id: Vec<u64>,
    attributes: Vec<Vec<Text>>,
    input_value: Rare,
    text_value: Rare,
    pseudo_type: Rare,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Layout {
    node_index: Vec<usize>,
    styles: Vec<Vec<Text>>,
}

#[derive(Deserialize)]
struct Captured {
    #[serde(rename = "documentURL")]
    url: Text,
    #[serde(rename = "frameId")]
    frame: Text,
    nodes: Nodes,
    layout: Layout,
}

/// The answer to [`Dom::request`].
#[derive(Deserialize)]
pub(in crate::page) struct Capture {
    documents: Vec<Captured>,
    strings: Vec<String>,
}

#[derive(Clone, Default)]
pub(super) struct Facts {
    /// The outermost element of the unbroken line of ancestors that show a pointer cursor.
    pub(super) pointer: Option<u64>,
    pub(super) is_block: bool,
    /// Whether a style sheet made it.
    pub(super) is_generated: bool,
    /// Set for an `input` or a `textarea`.
    pub(super) value: Option<String>,
    pub(super) is_password: bool,
}

pub(in crate::page) struct Dom {
    facts: HashMap<u64, Facts>,
    nothing: Facts,
    /// Each frame's address.
    pub(in crate::page) urls: HashMap<String, String>,
}

impl Dom {
    pub(in crate::page) fn request() -> Value {
        json!({ "computedStyles": ["cursor", "display"] })
    }

    pub(super) fn facts(&self, node: Option<u64>) -> &Facts {
        node.and_then(|node| self.facts.get(&node)).unwrap_or(&self.nothing)
    }

    /// Tells `redactor` of its passwords, and takes any field that holds a known one for a
    /// password's: a "show" button only changes a field's type.
    pub(in crate::page) fn share_passwords(&mut self, redactor: &mut Redactor) {
        for Facts { value, is_password, .. } in self.facts.values_mut() {
            match value {
                Some(value) if *is_password => redactor.learn(value),
                Some(value) => *is_password = redactor.knows(value),
                None => {}
            }
        }
    }
}

impl From<Capture> for Dom {
    fn from(Capture { documents, strings }: Capture) -> Self {
        let text = |at: Option<&Text>| {
            at.and_then(|at| strings.get(usize::try_from(*at).ok()?)).map_or("", String::as_str)
        };
        let mut dom =
            Self { facts: HashMap::new(), nothing: Facts::default(), urls: HashMap::new() };
        for Captured { url, frame, nodes, layout } in &documents {
            dom.urls.insert(text(Some(frame)).to_owned(), text(Some(url)).to_owned());
            let styles: HashMap<_, _> = layout.node_index.iter().zip(&layout.styles).collect();
            let mut all: Vec<Facts> = Vec::with_capacity(nodes.backend_node_id.len());
            for (at, (id, parent)) in
                nodes.backend_node_id.iter().zip(&nodes.parent_index).enumerate()
            {
                let inherited =
                    usize::try_from(*parent).ok().and_then(|parent| all.get(parent)?.pointer);
                let (name, style) = (text(nodes.node_name.get(at)), |n| {
                    text(styles.get(&at).and_then(|all| all.get::<usize>(n)))
                });
                // A page that is one big button has none.
                let is_page = matches!(name, "HTML" | "BODY");
                let pointer = match style(0) {
                    "" => inherited,
                    "pointer" if is_page => Some(0),
                    "pointer" => inherited.or(Some(*id)),
                    _ => None,
                };
                let is_block = name != "#text" && !matches!(style(1), "" | "inline");
                all.push(Facts { pointer, is_block, ..Facts::default() });
            }
            for (at, value) in [&nodes.input_value, &nodes.text_value]
                .into_iter()
                .flat_map(|rare| rare.index.iter().zip(&rare.value))
            {
                let mut attributes =
                    nodes.attributes.get(*at).into_iter().flat_map(|pairs| pairs.chunks(2));
                let is_password = attributes.any(|pair| {
                    text(pair.first()) == "type"
                        && text(pair.get(1)).eq_ignore_ascii_case("password")
                });
                if let Some(facts) = all.get_mut(*at) {
                    (facts.value, facts.is_password) =
                        (Some(text(Some(value)).to_owned()), is_password);
                }
            }
            for at in &nodes.pseudo_type.index {
                all.get_mut(*at).into_iter().for_each(|facts| facts.is_generated = true);
            }
            let real = all
                .into_iter()
                .map(|facts| Facts { pointer: facts.pointer.filter(|root| *root != 0), ..facts });
            dom.facts.extend(nodes.backend_node_id.iter().copied().zip(real));
        }
        dom
    }
}
