//! The tools that each kind of model gets, and what a call of one amounts to.

mod anthropic;
mod functions;
mod google;
mod tzafon;
mod yutori;

use helve_core::Result;
use helve_model::{Native, Tool, Vocabulary};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::act::{Act, Args, Point};

/// The most that a tool can do, by which it is withheld from a narrower task.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Reach {
    /// It looks, or it cannot be withheld.
    Looks,
    /// It points at an element.
    Points,
    /// It sets a field.
    Fills,
    #[default]
    Acts,
}

#[derive(Clone, Deserialize)]
pub(crate) struct Word {
    pub(crate) name: String,
    #[serde(default)]
    pub(crate) reach: Reach,
    about: String,
    #[serde(default)]
    required: Vec<String>,
    #[serde(default)]
    properties: helve_core::Object,
    /// Whether the model's provider has it built in.
    #[serde(default)]
    pub(crate) is_native: bool,
}

impl Word {
    /// Tools that a provider has built in, whose names are listed by their reach.
    fn built_in(lists: &[(Reach, &str)]) -> Vec<Self> {
        let word = |reach, name: &str| Self {
            name: name.to_owned(),
            reach,
            about: String::new(),
            required: Vec::new(),
            properties: Default::default(),
            is_native: true,
        };
        lists
            .iter()
            .flat_map(|(reach, names)| names.split(' ').map(|it| word(*reach, it)))
            .collect()
    }

    /// The words under the key `tools` of a YAML text.
    fn parse(text: &str) -> Vec<Self> {
        #[derive(Deserialize)]
        struct File {
            tools: Vec<Word>,
        }
        serde_saphyr::from_str::<File>(text).expect("a test reads every vocabulary").tools
    }

    pub(crate) fn tool(&self) -> Tool {
        let parameters: Value =
            json!({ "type": "object", "properties": self.properties, "required": self.required });
        Tool { name: self.name.clone(), description: self.about.clone(), parameters }
    }

    /// Refuses an argument that it lacks. A provider's own tool may gain some at any time.
    pub(crate) fn check(&self, args: Args<'_>) -> Result<()> {
        let known: Vec<_> = self.properties.keys().map(String::as_str).collect();
        let stray =
            args.object.keys().find(|key| !self.is_native && !known.contains(&key.as_str()));
        stray.map_or(Ok(()), |key| Err(crate::act::unknown("argument", key, &known)))
    }
}

/// One vocabulary.
pub(crate) trait Dialect: Sync {
    fn words(&self) -> Vec<Word>;

    /// What a call of one of its words amounts to.
    fn read(&self, name: &str, args: Args<'_>) -> Result<Vec<Act>>;

    /// How its provider is told of the built-in tools in `covers`, and of a screenshot's size.
    fn native(&self, covers: Vec<String>, _size: Point) -> Native {
        Native { covers, ..Native::default() }
    }

    /// Whether its models work by sight: they get a screenshot with each prompt and each result,
    /// and give points in thousandths of that.
    fn is_visual(&self) -> bool {
        false
    }

    /// Whether its provider cannot withhold some of its built-in tools and keep the others.
    fn is_indivisible(&self) -> bool {
        false
    }

    /// A result as its models expect one.
    fn report(&self, text: String, _url: &str, _has_failed: bool) -> String {
        text
    }
}

pub(crate) fn dialect(vocabulary: Vocabulary) -> &'static dyn Dialect {
    match vocabulary {
        Vocabulary::Functions => &functions::Functions { has_plans: true },
        Vocabulary::Primitives => &functions::Functions { has_plans: false },
        Vocabulary::Anthropic => &anthropic::Anthropic,
        Vocabulary::Google => &google::Google,
        Vocabulary::Tzafon => &tzafon::Tzafon,
        Vocabulary::Yutori => &yutori::Yutori { is_n1: false },
        Vocabulary::YutoriN1 => &yutori::Yutori { is_n1: true },
    }
}

#[cfg(test)]
mod tests;
