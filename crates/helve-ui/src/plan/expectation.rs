//! Conditions on what a user interface shows, and whether they hold.
//!
//! A condition has three answers. What could not be read proves nothing absent.

use serde::Deserialize;
use serde_json::Value;

use crate::snapshot::quoted;
use crate::trail::Deed;
use crate::{Node, Ref, Toggle, Tree};

/// What a user interface showed at one moment.
#[derive(Clone, Debug, Default)]
pub struct Observation {
    /// Its elements. Empty and not whole if they were not asked for.
    pub tree: Tree,
    /// Its address, if it has one.
    pub url: String,
    /// Its title.
    pub title: String,
    /// Changes when its whole content is replaced, as by a navigation.
    pub document: u64,
    /// Counts the dialogs that nobody expected.
    pub dialogs: u64,
    /// Counts the tabs or windows that have opened or closed.
    pub windows: u64,
}

helve_core::words! {
    /// How an expectation ended.
    pub enum Status {
        /// It did not hold before the input, and held after it.
        NewlyVerified = "newly_verified",
        /// It held before the input too, which proves nothing.
        Preexisting = "preexisting",
        /// It did not come to hold.
        Failed = "failed",
        /// There is no telling.
        Unverifiable = "unverifiable",
    }
}

/// A test of a URL or a title. Every part that is given must hold.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Location {
    equals: Option<String>,
    contains: Option<String>,
    changed: Option<bool>,
}

/// One condition.
#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
#[expect(missing_docs, reason = "each is the condition or the key of that name")]
pub enum Leaf {
    Text {
        text: String,
        #[serde(default = "yes")]
        exists: bool,
    },
    RoleName {
        role: Option<String>,
        name: Option<String>,
        #[serde(default = "yes")]
        exists: bool,
    },
    Ref {
        #[serde(rename = "ref")]
        target: Ref,
        value: Option<String>,
        #[serde(default, deserialize_with = "toggle")]
        checked: Option<Toggle>,
        selected: Option<bool>,
        expanded: Option<bool>,
    },
    Url(Location),
    Title(Location),
}

fn yes() -> bool {
    true
}

fn toggle<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Toggle>, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::Bool(is_on) => Ok(Some(is_on.into())),
        mixed if mixed == "mixed" => Ok(Some(Toggle::Mixed)),
        _ => Err(serde::de::Error::custom("`checked` is true, false or \"mixed\"")),
    }
}

/// One condition, or a group of them.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Value")]
pub struct Expectation {
    leaves: Vec<Leaf>,
    needs_all: bool,
}

/// Whether an expectation holds, if that is known, and what was seen.
#[derive(Clone, Debug)]
pub(super) struct Finding {
    pub(super) holds: Option<bool>,
    pub(super) seen: String,
}

impl TryFrom<Value> for Expectation {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let group = ["all", "any"].into_iter().find_map(|key| Some((key, value.get(key)?)));
        let leaves = match group {
            None => std::slice::from_ref(&value),
            Some((key, _)) if value.as_object().is_some_and(|object| object.len() > 1) => {
                return Err(format!("`{key}` stands alone in its object"));
            }
            Some((_, Value::Array(leaves))) if (1..=20).contains(&leaves.len()) => leaves,
            Some((key, _)) => return Err(format!("`{key}` is a list of 1 to 20 conditions")),
        };
        let leaves = leaves.iter().map(Leaf::read).collect::<Result<_, _>>()?;
        Ok(Self { leaves, needs_all: group.is_none_or(|(key, _)| key == "all") })
    }
}

fn normal(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

impl Location {
    fn judge(&self, what: &str, before: &str, now: &str) -> Finding {
        let holds = self.equals.as_ref().is_none_or(|equal| now == equal)
            && self.contains.as_ref().is_none_or(|part| now.contains(part))
            && self.changed.is_none_or(|changed| changed == (before != now));
        Finding { holds: Some(holds), seen: format!("{what} is {}", quoted(now)) }
    }
}

impl Leaf {
    /// The URL holds `part`.
    pub fn url_containing(part: String) -> Self {
        Self::Url(Location { contains: Some(part), ..Location::default() })
    }

    fn read(value: &Value) -> Result<Self, String> {
        if value.get("all").or(value.get("any")).is_some() {
            return Err("a group holds conditions, not further groups".to_owned());
        }
        let leaf = Self::deserialize(value).map_err(|error| error.to_string())?;
        let lack = match &leaf {
            Self::Text { text, .. } if text.trim().is_empty() => "some text",
            Self::RoleName { role: None, name: None, .. } => "`role` or `name`",
            Self::Ref { value: None, checked: None, selected: None, expanded: None, .. } => {
                "`value`, `checked`, `selected` or `expanded`"
            }
            Self::Url(at) | Self::Title(at)
                if at.equals.is_none() && at.contains.is_none() && at.changed.is_none() =>
            {
                "`equals`, `contains` or `changed`"
            }
            _ => return Ok(leaf),
        };
        Err(format!("a {} condition needs {lack}", value["type"]))
    }

    fn is_location(&self) -> bool {
        matches!(self, Self::Url(_) | Self::Title(_))
    }

    fn judge(
        &self,
        before: &Observation,
        now: &Observation,
        locate: &mut impl FnMut(Ref, &Tree) -> Option<usize>,
    ) -> Finding {
        let nodes = now.tree.nodes();
        let presence = |what: &str, is_there: bool, exists: bool| match is_there {
            true => Finding { holds: Some(exists), seen: format!("{what} present") },
            false if now.tree.is_whole => {
                Finding { holds: Some(!exists), seen: format!("{what} absent") }
            }
            false => {
                Finding { holds: None, seen: format!("{what} not seen, but a part is unreadable") }
            }
        };
        match self {
            Self::Text { text, exists } => {
                let text = normal(text);
                // A sentence may run through a link, or through several lines.
                let lines = nodes
                    .iter()
                    .enumerate()
                    .filter(|(at, node)| node.end == at + 1 && !node.is_field());
                let prose: Vec<_> = lines.map(|(_, node)| node.name.as_str()).collect();
                let is_there = nodes.iter().any(|node| normal(&node.name).contains(&text))
                    || nodes.iter().any(|it| it.is_value_text && normal(&it.value).contains(&text))
                    || normal(&prose.join(" ")).contains(&text);
                presence("text", is_there, *exists)
            }
            Self::RoleName { role, name, exists } => {
                let is_it = |node: &Node| {
                    role.as_ref().is_none_or(|role| *role == node.role)
                        && name.as_ref().is_none_or(|name| *name == node.name)
                };
                presence("element", nodes.iter().any(is_it), *exists)
            }
            Self::Ref { target, value, checked, selected, expanded } => {
                let Some(node) = locate(*target, &now.tree).map(|at| &nodes[at]) else {
                    return Finding { holds: None, seen: format!("{target} is stale or hidden") };
                };
                let (states, real) = (&node.states, node.secret.as_ref().unwrap_or(&node.value));
                let holds = value.as_ref().is_none_or(|value| value == real)
                    && checked.is_none_or(|checked| states.checked == Some(checked))
                    && selected.is_none_or(|selected| states.selected.unwrap_or(false) == selected)
                    && expanded.is_none_or(|open| states.expanded == Some(open.into()));
                Finding { holds: Some(holds), seen: crate::snapshot::line(node, Some(target)) }
            }
            Self::Url(test) => test.judge("url", &before.url, &now.url),
            Self::Title(test) => test.judge("title", &before.title, &now.title),
        }
    }
}

impl Expectation {
    /// Holds when each of `leaves` does.
    pub fn all(leaves: Vec<Leaf>) -> Self {
        Self { leaves, needs_all: true }
    }

    /// What has been seen, once it holds, as far as a later visit can look for that.
    pub fn sights(&self) -> Vec<Deed> {
        let sight = |leaf: &Leaf| match leaf.clone() {
            Leaf::Text { text, exists }
            | Leaf::RoleName { name: Some(text), exists: exists @ true, .. } => {
                Some(Deed::WaitText { text, gone: !exists })
            }
            Leaf::Url(Location { equals, contains, .. }) => {
                contains.or(equals).map(|part| Deed::WaitUrl { part })
            }
            _ => None,
        };
        let is_each_sure = self.needs_all || self.leaves.len() == 1;
        self.leaves.iter().filter(|_| is_each_sure).filter_map(sight).collect()
    }

    pub(super) fn needs_tree(&self) -> bool {
        !self.leaves.iter().all(Leaf::is_location)
    }

    /// Anything is absent from a page that has been replaced, an error page included.
    /// So only a condition that speaks of where the page is can be verified across that.
    pub(super) fn survives_navigation(&self) -> bool {
        self.leaves.iter().any(Leaf::is_location)
    }

    pub(super) fn judge(
        &self,
        before: &Observation,
        now: &Observation,
        mut locate: impl FnMut(Ref, &Tree) -> Option<usize>,
    ) -> Finding {
        let findings: Vec<_> =
            self.leaves.iter().map(|leaf| leaf.judge(before, now, &mut locate)).collect();
        let has = |answer| findings.iter().any(|finding| finding.holds == answer);
        let holds = match has(Some(!self.needs_all)) {
            true => Some(!self.needs_all),
            false => (!has(None)).then_some(self.needs_all),
        };
        let seen: Vec<_> = findings.iter().map(|finding| finding.seen.as_str()).collect();
        Finding { holds, seen: helve_core::text::excerpt(&seen.join("; "), 400) }
    }
}
