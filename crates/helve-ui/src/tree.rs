//! Element trees, in document order, with what a reader would only see twice left out.

use std::ops::Range;

use helve_core::text::excerpt;

/// The role of plain text.
pub const TEXT: &str = "StaticText";

/// Longer text is cut into several nodes, so that any line fits a snapshot.
const MAX_TEXT_BYTES: usize = 4000;

/// How much of its text names an element that only its cursor gives away.
const MAX_DERIVED_NAME_CHARS: usize = 100;

/// Roles that `fill` looks for by name.
const FIELDS: &[&str] = &[
    "ColorWell",
    "Date",
    "DateTime",
    "InputTime",
    "checkbox",
    "combobox",
    "input",
    "listbox",
    "radio",
    "searchbox",
    "slider",
    "spinbutton",
    "switch",
    "textarea",
    "textbox",
];

const OTHER_CONTROLS: &[&str] = &[
    "DisclosureTriangle",
    "DisclosureTriangleGrouped",
    "button",
    "link",
    "menuitem",
    "menuitemcheckbox",
    "menuitemradio",
    "option",
    "tab",
    "treeitem",
];

/// Roles that get a ref when they have a name.
const CONTENT: &[&str] = &[
    "alertdialog",
    "article",
    "banner",
    "cell",
    "columnheader",
    "complementary",
    "contentinfo",
    "dialog",
    "figure",
    "form",
    "gridcell",
    "heading",
    "image",
    "listitem",
    "main",
    "navigation",
    "region",
    "row",
    "rowheader",
    "search",
    "table",
    "tabpanel",
];

/// How a back end knows an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Handle {
    /// The document or window. A ref never heals across two of them.
    pub scope: u64,
    /// The element within it.
    pub node: u64,
}

helve_core::words! {
    /// A state that has three values.
    pub enum Toggle {
        /// Set.
        On = "true",
        /// Not set.
        Off = "false",
        /// Partly set.
        Mixed = "mixed",
    }
}

impl From<bool> for Toggle {
    fn from(is_on: bool) -> Self {
        if is_on { Self::On } else { Self::Off }
    }
}

/// What an element says about itself, beside its name and value.
#[derive(Clone, Debug, Default)]
#[expect(missing_docs, reason = "each is the accessibility state of that name")]
pub struct States {
    pub checked: Option<Toggle>,
    pub pressed: Option<Toggle>,
    pub expanded: Option<Toggle>,
    pub selected: Option<bool>,
    pub disabled: bool,
    pub readonly: bool,
    pub required: bool,
    pub level: Option<u64>,
    /// It has no role of a control, but the cursor says that it can be clicked.
    pub pointer: bool,
    /// It has content that could not be read.
    pub unreadable: bool,
}

/// One element, or one run of text.
#[derive(Clone, Debug, Default)]
pub struct Node {
    /// Its role, in the back end's words.
    pub role: String,
    /// Its accessible name.
    pub name: String,
    /// Its value, as it may be shown.
    pub value: String,
    /// The real value of a password field. It is compared, and never shown.
    pub secret: Option<String>,
    /// Whether its value counts among the text that is shown, as an editor's or a display's does.
    pub is_value_text: bool,
    /// Its states.
    pub states: States,
    /// `None` for content that no element stands behind.
    pub handle: Option<Handle>,
    /// Whether it only groups its children, and has no line of its own.
    pub is_silent: bool,
    pub(crate) parent: Option<usize>,
    /// Where its descendants end.
    pub(crate) end: usize,
    /// For a run of text, the pieces that it was joined from.
    pub(crate) pieces: Vec<(Range<usize>, Handle)>,
}

impl Node {
    /// An element with no value or state.
    pub fn new(role: &str, name: &str, handle: Option<Handle>) -> Self {
        Self { role: role.to_owned(), name: name.trim().to_owned(), handle, ..Self::default() }
    }

    /// An element that only keeps its content apart from what is around it.
    pub fn group(handle: Option<Handle>) -> Self {
        Self { is_silent: true, ..Self::new("none", "", handle) }
    }

    /// Whether it takes a value.
    pub fn is_field(&self) -> bool {
        FIELDS.contains(&self.role.as_str())
    }

    /// Whether its role is one that takes input.
    pub fn is_control(&self) -> bool {
        self.is_field() || OTHER_CONTROLS.contains(&self.role.as_str())
    }

    /// Whether it takes input, by its role or by its cursor.
    pub fn is_interactive(&self) -> bool {
        self.is_control() || self.states.pointer
    }

    pub(crate) fn is_text(&self) -> bool {
        self.role == TEXT
    }

    pub(crate) fn deserves_ref(&self) -> bool {
        self.is_interactive()
            || self.role.starts_with("Iframe")
            || (!self.name.is_empty() && CONTENT.contains(&self.role.as_str()))
    }
}

/// Nodes in document order.
#[derive(Clone, Debug, Default)]
pub struct Tree {
    pub(crate) nodes: Vec<Node>,
    /// False if some part was not read, so that it proves nothing absent or unique.
    pub is_whole: bool,
}

impl Tree {
    /// Every node.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// How many ancestors each node has.
    pub fn depths(&self) -> Vec<usize> {
        self.nodes.iter().fold(Vec::new(), |mut depths, node| {
            depths.push(node.parent.map_or(0, |parent| depths[parent] + 1));
            depths
        })
    }

    /// Where the node with this handle is, or the run of text that holds it.
    pub fn position(&self, handle: Handle) -> Option<usize> {
        self.nodes.iter().position(|node| {
            node.handle == Some(handle) || node.pieces.iter().any(|(_, piece)| *piece == handle)
        })
    }
}

/// Makes a [`Tree`] from a walk over a back end's own.
#[derive(Debug, Default)]
pub struct Builder {
    nodes: Vec<Node>,
    open: Vec<usize>,
    run: String,
    pieces: Vec<(Range<usize>, Handle)>,
}

fn is_same_text<'a>(texts: impl Iterator<Item = &'a str>, name: &str) -> bool {
    let is_ink = |c: &char| !c.is_whitespace();
    texts.flat_map(str::chars).filter(is_ink).eq(name.chars().filter(is_ink))
}

impl Builder {
    /// Begins an element. What comes until its [`close`](Self::close) is inside it.
    pub fn open(&mut self, mut node: Node) {
        self.end_run();
        node.parent = self.open.last().copied();
        self.open.push(self.nodes.len());
        self.nodes.push(node);
    }

    /// Adds text, which joins any that came just before it.
    pub fn text(&mut self, text: &str, handle: Option<Handle>) {
        let text = if self.run.is_empty() { text.trim_start() } else { text };
        let start = self.run.len();
        self.run.push_str(text);
        if let Some(handle) = handle.filter(|_| !text.trim().is_empty()) {
            self.pieces.push((start..self.run.len(), handle));
        }
    }

    fn end_run(&mut self) {
        let (run, pieces) = (std::mem::take(&mut self.run), std::mem::take(&mut self.pieces));
        let (run, mut start) = (run.trim_end(), 0);
        while start < run.len() {
            let mut end = run.floor_char_boundary(start + MAX_TEXT_BYTES);
            if end < run.len() {
                end = run[start..end].rfind([' ', '\n']).map_or(end, |space| start + space + 1);
            }
            let within = |at: usize| at.clamp(start, end) - start;
            let pieces = pieces.iter().map(|(at, h)| (within(at.start)..within(at.end), *h));
            let pieces: Vec<_> = pieces.filter(|(at, _)| !at.is_empty()).collect();
            self.nodes.push(Node {
                role: TEXT.to_owned(),
                name: run[start..end].to_owned(),
                handle: pieces.first().map(|(_, handle)| *handle),
                parent: self.open.last().copied(),
                end: self.nodes.len() + 1,
                pieces,
                ..Node::default()
            });
            start = end;
        }
    }

    /// Ends the element that was last begun.
    pub fn close(&mut self) {
        self.end_run();
        let Some(at) = self.open.pop() else { return };
        let (node, inside) = self.nodes[at..].split_first_mut().expect("an open node is there");
        let shown = || inside.iter().filter(|node| !node.is_silent);
        let texts = || shown().map(|node| node.name.as_str());
        let is_all_text = shown().all(|node| node.is_text() && !node.states.pointer);
        let mut is_repeated = is_all_text
            && (is_same_text(texts(), &node.name) || is_same_text(texts(), &node.value));
        if node.states.pointer && node.name.is_empty() {
            node.name = excerpt(&texts().collect::<Vec<_>>().join(" "), MAX_DERIVED_NAME_CHARS);
            is_repeated = is_all_text && shown().count() == 1 && is_same_text(texts(), &node.name);
        }
        // A line of text is a paragraph already, and one line in a list is an item already.
        let adds_nothing = match node.role.as_str() {
            "paragraph" => is_all_text,
            "listitem" => shown().count() == 1,
            "image" => inside.is_empty(),
            _ => false,
        };
        node.is_silent |= adds_nothing && node.name.is_empty() && !node.states.pointer;
        if is_repeated {
            self.nodes.truncate(at + 1);
        } else {
            let repeats = |text: &&mut Node| {
                text.is_text() && text.parent == Some(at) && text.name == node.name
            };
            inside.iter_mut().filter(repeats).for_each(|text| text.is_silent = true);
        }
        self.nodes[at].end = self.nodes.len();
    }

    /// Closes whatever is still open.
    pub fn finish(mut self, is_whole: bool) -> Tree {
        self.end_run();
        while !self.open.is_empty() {
            self.close();
        }
        Tree { nodes: self.nodes, is_whole }
    }
}

/// A tree from lines such as `  button Save #3`, in which a `group` is silent.
#[cfg(test)]
pub(crate) fn sketch(outline: &str) -> Tree {
    let mut builder = Builder::default();
    for (number, line) in (1000..).zip(outline.lines()) {
        let body = line.trim_start();
        while builder.open.len() > (line.len() - body.len()) / 2 {
            builder.close();
        }
        let (body, node) =
            body.split_once(" #").map_or((body, number), |(body, id)| (body, id.parse().unwrap()));
        let (role, name) = body.split_once(' ').unwrap_or((body, ""));
        let handle = Some(Handle { scope: 1, node });
        match role {
            "text" => builder.text(name, handle),
            _ => builder.open(Node { is_silent: role == "group", ..Node::new(role, name, handle) }),
        }
    }
    builder.finish(true)
}
