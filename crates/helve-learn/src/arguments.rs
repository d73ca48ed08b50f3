//! The arguments of an adapter that is being written.

use helve_core::{Object, Param};
use serde_json::Value;

use crate::rows::fresh_name;
use crate::yaml::Yaml;

#[derive(Debug)]
pub(crate) struct Argument {
    pub(crate) name: String,
    pub(crate) ty: &'static str,
    pub(crate) description: String,
    pub(crate) is_required: bool,
    pub(crate) default: Option<Value>,
    /// Whether it is a segment of a path, which `..` must not be.
    pub(crate) is_segment: bool,
    /// What the fixture gives for it.
    pub(crate) example: Option<Value>,
}

impl Argument {
    /// Text that must be given.
    pub(crate) fn text(name: &str, description: String) -> Self {
        Self {
            name: name.to_owned(),
            ty: "str",
            description,
            is_required: true,
            default: None,
            is_segment: false,
            example: None,
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Arguments(pub(crate) Vec<Argument>);

impl Arguments {
    /// Adds one under a name that is free, and gives the expression that reads it.
    pub(crate) fn add(&mut self, mut argument: Argument) -> String {
        let is_taken = |name: &str| {
            name == "limit"
                || Param::KEPT_FLAGS.contains(&&*name.replace('_', "-"))
                || self.0.iter().any(|it| it.name == name)
        };
        argument.name =
            fresh_name(&argument.name.replace(|c: char| !c.is_ascii(), " "), "value", is_taken);
        format!("args.{}", self.0.push_mut(argument).name)
    }

    pub(crate) fn examples(&self) -> Object {
        self.0.iter().filter_map(|it| Some((it.name.clone(), it.example.clone()?))).collect()
    }

    /// The `args` of the file. With `by_position`, that many of the required ones take bare words.
    pub(crate) fn to_yaml(&self, by_position: usize) -> Vec<(String, Yaml)> {
        let mut positions = 0..by_position;
        let declare = |it: &Argument| {
            let keys = [
                Some(("type", Yaml::text(it.ty))),
                it.is_required.then(|| ("required", Yaml::value(true))),
                (it.is_required && positions.next().is_some())
                    .then(|| ("positional", Yaml::value(true))),
                it.default.clone().map(|value| ("default", Yaml::value(value))),
                (it.is_segment && it.ty == "str").then(|| ("pattern", Yaml::text("[^.]"))),
                Some(("description", Yaml::text(&it.description))),
            ];
            (it.name.clone(), Yaml::map(keys.into_iter().flatten()).inline())
        };
        self.0.iter().map(declare).collect()
    }
}
