//! Text with `${{ expression }}` holes. It is parsed once, here; what an argument
//! or a response puts into a hole is never parsed as a template.

mod chain;
mod expression;
mod scan;

use helve_core::text::excerpt;
use helve_core::{Error, Position, Result};
use serde_json::Value;

pub use self::chain::{Chain, Link, allows_absence, chains};
pub use self::expression::{Expression, Filter, FilterName, Head, Name, Script, path_keys};
pub(crate) use self::scan::closing;
use crate::fields::Reader;
use crate::node::{Node, Shape};

/// Text and holes in turn.
#[derive(Clone, Debug, Default)]
pub struct Template {
    /// The pieces, in order.
    pub parts: Vec<Part>,
}

/// A piece of a [`Template`].
#[derive(Clone, Debug)]
pub enum Part {
    /// Text as written.
    Text(String),
    /// A hole.
    Hole(Expression),
}

/// A JSON value whose strings are templates.
#[derive(Clone, Debug)]
pub enum Tree {
    /// A number, a boolean or null.
    Literal(Value),
    /// A string.
    Text(Template),
    /// A list.
    List(Vec<Tree>),
    /// An object.
    Object(Vec<(String, Tree)>),
}

/// A test, written bare or as one hole.
#[derive(Clone, Debug)]
pub enum Condition {
    /// An expression whose truth decides.
    Expression(Expression),
    /// Text whose holes are filled in before it is run as JavaScript. Not in `helve: 1` files.
    Spliced(Template),
}

impl Tree {
    /// The expressions in its strings.
    pub fn holes(&self) -> Vec<&Expression> {
        match self {
            Self::Literal(_) => Vec::new(),
            Self::Text(template) => (template.parts.iter())
                .filter_map(|part| if let Part::Hole(hole) = part { Some(hole) } else { None })
                .collect(),
            Self::List(items) => items.iter().flat_map(Self::holes).collect(),
            Self::Object(pairs) => pairs.iter().flat_map(|(_, tree)| tree.holes()).collect(),
        }
    }
}

impl Condition {
    /// The condition in a few words, for messages.
    pub fn describe(&self) -> String {
        match self {
            Self::Expression(expression) => format!("`{}`", excerpt(&expression.source, 120)),
            Self::Spliced(_) => "its condition".to_owned(),
        }
    }
}

impl Template {
    /// What follows `prefix`, if the text before any hole starts with it.
    pub(crate) fn strip_prefix(&self, prefix: &str) -> Option<Self> {
        let (Part::Text(start), rest) = self.parts.split_first()? else { return None };
        let start = Part::Text(start.strip_prefix(prefix)?.to_owned());
        Some(Self { parts: std::iter::once(start).chain(rest.iter().cloned()).collect() })
    }

    /// A template with no holes.
    pub fn text(text: &str) -> Self {
        Self { parts: vec![Part::Text(text.to_owned())] }
    }

    /// The expression, if the template is exactly one hole.
    pub fn sole_hole(&self) -> Option<&Expression> {
        match self.parts.as_slice() {
            [Part::Hole(expression)] => Some(expression),
            _ => None,
        }
    }

    /// The text, if there are no holes.
    pub fn as_literal(&self) -> Option<&str> {
        match self.parts.as_slice() {
            [] => Some(""),
            [Part::Text(text)] => Some(text),
            _ => None,
        }
    }

    fn parse(text: &str, at: Position, reader: &Reader) -> Result<Self> {
        let (mut parts, misses) = (Vec::new(), scan::Misses::default());
        let mut rest = text;
        while let Some((before, inside)) = rest.split_once("${{") {
            let Some(end) = scan::hole_end(inside, &misses) else {
                reader.object(at, "`${{` is never closed by `}}`".to_owned())?;
                break;
            };
            parts.extend((!before.is_empty()).then(|| Part::Text(before.to_owned())));
            parts.push(Part::Hole(Expression::parse(&inside[..end], at, reader)?));
            rest = &inside[end + 2..];
        }
        parts.extend((!rest.is_empty()).then(|| Part::Text(rest.to_owned())));
        Ok(Self { parts })
    }
}

impl Reader {
    pub(crate) fn template(&self, node: &Node) -> Result<Template> {
        if node.is_null() {
            return Ok(Template::default());
        }
        Template::parse(&node.text()?, node.at, self)
    }

    pub(crate) fn templates(&self, node: &Node) -> Result<Vec<Template>> {
        node.list()?.iter().map(|item| self.template(item)).collect()
    }

    pub(crate) fn tree(&self, node: &Node) -> Result<Tree> {
        Ok(match &node.shape {
            Shape::Scalar(Value::String(_)) => Tree::Text(self.template(node)?),
            Shape::Scalar(value) => Tree::Literal(value.clone()),
            Shape::List(items) => {
                Tree::List(items.iter().map(|i| self.tree(i)).collect::<Result<_>>()?)
            }
            Shape::Map(_) => Tree::Object(self.trees(node)?),
        })
    }

    pub(crate) fn trees(&self, node: &Node) -> Result<Vec<(String, Tree)>> {
        node.pairs()?.iter().map(|pair| Ok((pair.key.clone(), self.tree(&pair.value)?))).collect()
    }

    pub(crate) fn spliced(&self, template: Template) -> Condition {
        self.may_read_env.set(true);
        Condition::Spliced(template)
    }

    pub(crate) fn condition(&self, node: &Node) -> Result<Condition> {
        let text = node.text()?;
        if !text.contains("${{") {
            return Expression::parse(&text, node.at, self).map(Condition::Expression);
        }
        let template = Template::parse(text.trim(), node.at, self)?;
        match template.sole_hole() {
            Some(expression) => Ok(Condition::Expression(expression.clone())),
            None if self.is_strict() => Err(Error::config(
                "a condition is one expression; name values in it instead of splicing them in",
            )
            .at(node.at)),
            None => Ok(self.spliced(template)),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::Dialect;

    /// Each part as its text, or as its expression's source in brackets.
    fn outline(text: &str) -> Vec<String> {
        let template = Template::parse(text, Position::START, &Reader::new(Dialect::Legacy));
        let show = |part: &Part| match part {
            Part::Text(text) => text.clone(),
            Part::Hole(hole) => format!("<{}>", hole.source),
        };
        template.unwrap().parts.iter().map(show).collect()
    }

    #[test]
    fn a_hole_ends_outside_its_own_syntax() {
        assert_eq!(outline("${{ a }}.${{b}}"), ["<a>", ".", "<b>"]);
        assert_eq!(outline("${{ '}}' }}}"), ["<'}}'>", "}"]);
        assert_eq!(outline("${{ ({a:{b:1}}).a }}"), ["<({a:{b:1}}).a>"]);
        assert_eq!(
            outline(r#"${{ s.replace(/["}]/g, '') }}""#),
            [r#"<s.replace(/["}]/g, '')>"#, "\""]
        );
        assert_eq!(outline("${{ a / 2 }} / ${{ b }}"), ["<a / 2>", " / ", "<b>"]);
        assert_eq!(outline("${{ open"), ["${{ open"]);
    }

    #[test]
    fn a_file_full_of_broken_holes_is_read_to_its_end() {
        for inside in ["{=/[", "/[", "{", "/*", "//"] {
            let parts = outline(&format!("${{{{{inside}}}}}").repeat(28_000));
            assert_eq!(parts, vec![format!("<{inside}>"); 28_000]);
        }
        assert_eq!(outline("${{ /[ }}${{ '}}' }}"), ["</[>", "<'}}'>"]);
    }

    proptest! {
        #[test]
        fn any_text_parses_in_the_lenient_dialect(
            text in r#"(\$\{\{|\}\}|item|args\.|[{}()\[\]'"`/\\|.,? *aé0\n-]){0,24}"#
        ) {
            let parts = outline(&text);
            prop_assert!(text.contains("${{") || parts.concat() == text);
        }

        #[test]
        fn a_quoted_string_never_ends_its_hole(inner in r"[{}|()/$ a-c]{0,12}") {
            let quoted = format!("'{inner}'");
            prop_assert_eq!(outline(&format!("x${{{{ {quoted} }}}}y")), ["x", &format!("<{quoted}>"), "y"]);
        }
    }
}
