//! The options of steps that reshape data or direct the pipeline.

use helve_core::{Code, Result};

use super::{Action, Browse, Options, Step};
use crate::node::{Node, Shape};
use crate::template::{Condition, Template};

pub(super) fn filter(options: &Options<'_, '_>) -> Result<Condition> {
    let condition = |node| options.reader.condition(node);
    match options.node.shape {
        Shape::Map(_) => options.map(|fields| fields.required("where", condition)),
        _ => condition(options.node),
    }
}

/// A pause needs no browser; waiting for something on a page does.
pub(super) fn wait(options: &Options<'_, '_>) -> Result<Action> {
    let pause = match &options.node.shape {
        Shape::Map(pairs) => match pairs.as_slice() {
            [pair] if matches!(pair.key.as_str(), "ms" | "time") => &pair.value,
            _ => return super::browser::wait(options),
        },
        _ => options.node,
    };
    pause.count().map(Action::Wait)
}

/// `sort`.
#[derive(Clone, Debug)]
pub struct Sort {
    /// The key to sort on.
    pub by: Template,
    /// Whether the greatest comes first.
    pub descending: bool,
}

impl Sort {
    pub(super) fn read(options: &Options<'_, '_>) -> Result<Self> {
        options.map(|fields| {
            Ok(Self {
                by: fields.required("by", |node| options.reader.template(node))?,
                descending: options.choice(fields, "order", &["asc", "desc"])? == Some("desc"),
            })
        })
    }
}

/// `to_entries`.
#[derive(Clone, Debug)]
pub struct ToEntries {
    /// The field that gets each key.
    pub key_name: String,
    /// The field that gets each value.
    pub value_name: String,
}

impl ToEntries {
    pub(super) fn read(options: &Options<'_, '_>) -> Result<Self> {
        options.map(|fields| {
            let name = |key, default: &str| {
                fields
                    .optional(key, Node::text)
                    .map(|name| name.unwrap_or_else(|| default.to_owned()))
            };
            Ok(Self {
                key_name: name("key_name", "key")?,
                value_name: name("value_name", "value")?,
            })
        })
    }
}

/// `assert`.
#[derive(Clone, Debug)]
pub struct Assert {
    /// What must hold.
    pub condition: Condition,
    /// What to say if it does not.
    pub message: Template,
    /// The error that it then is.
    pub code: Code,
}

impl Assert {
    pub(super) fn read(options: &Options<'_, '_>) -> Result<Action> {
        let reader = options.reader;
        // Without `helve: 1`, even a lone hole is expanded first and run second.
        let condition = |node: &Node| match node.text()?.contains("${{") && !reader.is_strict() {
            true => reader.template(node).map(|template| reader.spliced(template)),
            false => reader.condition(node),
        };
        options.map(|fields| {
            let message = fields.or_default("message", |node| reader.template(node))?;
            let code = reader.failure_code(fields, Code::InternalError)?;
            let [url, selector, text] =
                ["url", "selector", "text"].map(|key| options.given(fields, key));
            let (url, selector, text) = (url?, selector?, text?);
            if url.is_some() || selector.is_some() || text.is_some() {
                let condition = fields.optional("condition", condition)?;
                return Ok(Browse::Assert { url, selector, text, condition, message, code }.into());
            }
            Ok(Action::Assert(Self {
                condition: fields.required("condition", condition)?,
                message,
                code,
            }))
        })
    }
}

/// `if`.
#[derive(Clone, Debug)]
pub struct If {
    /// The test.
    pub condition: Condition,
    /// Run when it holds.
    pub then: Vec<Step>,
    /// Run when it does not.
    pub otherwise: Vec<Step>,
}

impl If {
    pub(super) fn read(options: &Options<'_, '_>) -> Result<Self> {
        Ok(Self {
            condition: options.reader.condition(options.node)?,
            then: options.beside.or_default("then", |node| options.steps(node))?,
            otherwise: options.beside.or_default("else", |node| options.steps(node))?,
        })
    }
}

/// `each`: a loop.
#[derive(Clone, Debug)]
pub struct Each {
    /// Its body.
    pub steps: Vec<Step>,
    /// Ends it early.
    pub until: Option<Condition>,
    /// The most passes.
    pub max: Template,
}

impl Each {
    pub(super) fn read(options: &Options<'_, '_>) -> Result<Self> {
        options.map(|fields| {
            Ok(Self {
                steps: fields.required("do", |node| options.steps(node))?,
                until: fields.optional("until", |node| options.reader.condition(node))?,
                max: fields.or_default("max", |node| options.reader.template(node))?,
            })
        })
    }
}

helve_core::words! {
    /// How the results of `parallel` become one.
    #[derive(Default)]
    pub enum Merge {
        /// One list, flattened one level.
        #[default]
        Concat = "concat",
        /// Tuples, as many as the first result has rows.
        Zip = "zip",
        /// An object with the keys `"0"`, `"1"` and so on.
        Object = "object",
    }
}

/// `parallel`.
#[derive(Clone, Debug)]
pub struct Parallel {
    /// Each runs on its own copy of the state.
    pub steps: Vec<Step>,
    /// How their results combine.
    pub merge: Merge,
}

impl Parallel {
    pub(super) fn read(options: &Options<'_, '_>) -> Result<Self> {
        let merge = options.beside.or_default("merge", Node::word)?;
        Ok(Self { steps: options.steps(options.node)?, merge })
    }
}

/// `rate_limit`.
#[derive(Clone, Debug)]
pub struct RateLimit {
    /// Names the bucket.
    pub domain: String,
    /// Its size, and the tokens it gains in a minute.
    pub rpm: u64,
}

impl RateLimit {
    pub(super) fn read(options: &Options<'_, '_>) -> Result<Self> {
        options.map(|fields| {
            Ok(Self {
                domain: fields.or_default("domain", Node::text)?,
                rpm: fields.optional("rpm", Node::count)?.unwrap_or(60).max(1),
            })
        })
    }
}
