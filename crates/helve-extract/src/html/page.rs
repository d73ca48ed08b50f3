//! Rows picked from a page by CSS selectors. Values come back as the page has
//! them: nothing is resolved, collapsed or converted.

use dom_query::{Document, Matcher, NodeRef, Selection};
use helve_core::{Error, Result};

use super::{Budget, dom};

/// A parsed HTML page.
pub struct Page(Document);

/// One field of a row.
#[derive(Clone, Copy, Debug)]
pub struct Pick<'a> {
    /// Searched for among the row's descendants. Empty means the row itself.
    pub selector: &'a str,
    /// What to take from a match.
    pub part: Part<'a>,
    /// Whether to take every match, or only the first.
    pub all: bool,
}

/// What to take from an element.
#[derive(Clone, Copy, Debug)]
pub enum Part<'a> {
    /// Its text, trimmed.
    Text,
    /// Its inner HTML.
    Html,
    /// The attribute of this name.
    Attribute(&'a str),
}

impl Part<'_> {
    /// That part of an element. `None` if it lacks the attribute.
    pub fn of(self, node: &NodeRef<'_>) -> Option<String> {
        match self {
            Self::Text => Some(node.text().trim_matches(crate::is_space).to_owned()),
            Self::Html => Some(node.inner_html().to_string()),
            Self::Attribute(name) => node.attr(name).map(|value| value.to_string()),
        }
    }
}

impl Page {
    /// Parses `html` as a browser would. Only a limit can make this fail.
    pub fn parse(html: &str) -> Result<Self> {
        dom::parse(html).map(Self)
    }

    /// The document.
    pub fn root(&self) -> NodeRef<'_> {
        self.0.root()
    }

    /// Whether anything matches `css`.
    pub fn has(&self, css: &str) -> Result<bool> {
        Ok(self.0.select_single_matcher(&matcher(css)?).exists())
    }

    /// For each match of `from`, for each field, the matches in document order.
    /// A match that lacks the wanted attribute is `None`.
    pub fn rows(&self, from: &str, fields: &[Pick<'_>]) -> Result<Vec<Vec<Vec<Option<String>>>>> {
        let fields: Vec<_> = fields.iter().map(Field::new).collect::<Result<_>>()?;
        let mut budget = Budget::new();
        let rows = self.0.select_matcher(&matcher(from)?);
        rows.nodes()
            .iter()
            .map(|&row| fields.iter().map(|field| field.values(row, &mut budget)).collect())
            .collect()
    }
}

struct Field<'a> {
    pick: Pick<'a>,
    matcher: Option<Matcher>,
}

impl<'a> Field<'a> {
    fn new(&pick: &Pick<'a>) -> Result<Self> {
        let css = Some(pick.selector.trim()).filter(|css| !css.is_empty());
        Ok(Self { pick, matcher: css.map(matcher).transpose()? })
    }

    fn values(&self, row: NodeRef<'_>, budget: &mut Budget) -> Result<Vec<Option<String>>> {
        let row = Selection::from(row);
        let matches = match &self.matcher {
            Some(matcher) if self.pick.all => row.select_matcher(matcher),
            Some(matcher) => row.select_single_matcher(matcher),
            None => row,
        };
        let value = |node: &NodeRef<'_>| {
            let value = self.pick.part.of(node);
            budget.spend(size_of_val(&value) + value.as_ref().map_or(0, String::len))?;
            Ok(value)
        };
        matches.nodes().iter().map(value).collect()
    }
}

fn matcher(css: &str) -> Result<Matcher> {
    Matcher::new(css).map_err(|_| Error::config(format!("`{css}` is not a valid CSS selector")))
}

#[cfg(test)]
mod tests {
    use helve_core::Code;
    use serde_json::json;

    use super::*;

    fn page() -> Page {
        let html = "<ul><li id=1><a href='/a?b&amp;c'> Ash  <b>A</b> </a><a>Elm</a><li id=2></ul>";
        std::thread::spawn(|| Page::parse(html).unwrap()).join().unwrap()
    }

    #[test]
    fn each_field_lists_its_matches() {
        let fields = [
            Pick { selector: "a", part: Part::Text, all: false },
            Pick { selector: "a", part: Part::Html, all: false },
            Pick { selector: "a", part: Part::Attribute("href"), all: true },
            Pick { selector: "", part: Part::Attribute("id"), all: false },
            Pick { selector: "li", part: Part::Text, all: true },
        ];
        let expected = json!([
            [["Ash  A"], [" Ash  <b>A</b> "], ["/a?b&c", null], ["1"], []],
            [[], [], [], ["2"], []],
        ]);
        assert_eq!(json!(page().rows("ul > li", &fields).unwrap()), expected);
    }

    #[test]
    fn a_bad_selector_is_reported_even_without_rows() {
        assert!(page().has("li b").unwrap() && !page().has("table").unwrap());
        let field = Pick { selector: "a >", part: Part::Text, all: false };
        assert_eq!(page().rows("table", &[field]).unwrap_err().code, Code::ConfigError);
    }
}
