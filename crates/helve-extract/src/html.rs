//! HTML as rows ([`Page`]) and as Markdown ([`to_markdown`]).
//!
//! Every page is parsed once, under the limits exported here, so the code that
//! walks it may recurse.

mod code;
pub(crate) mod dom;
pub(crate) mod furniture;
pub(crate) mod gate;
mod icon;
mod link;
mod markdown;
mod notation;
mod page;
mod table;
pub(crate) mod writer;

use dom_query::{Document, NodeRef};
use helve_core::Result;

pub use self::dom::{MAX_ATTRIBUTES, MAX_DEPTH, MAX_NODES};
pub use self::gate::{is_page, is_shell, refuse_stand_in, says_nothing_found};
pub use self::link::MAX_URL_BYTES;
pub(crate) use self::link::destination;
pub(crate) use self::markdown::render;
pub use self::page::{Page, Part, Pick};

/// The most text that one page may be turned into. Nested rows, spanned cells
/// and resolved links can each make the result far larger than the page.
pub const MAX_OUTPUT_BYTES: usize = 32 << 20;

/// What [`to_markdown`] removes, whatever it holds.
const NOT_CONTENT: &str = "noscript, nav, aside, footer, form, dialog, [aria-hidden=true], \
    [role=navigation], [role=banner], [role=contentinfo], .sidebar, .side-nav, .sidenav, \
    .toc, .table-of-contents, .breadcrumb, .breadcrumbs";

/// The page's largest `article`, else its `main`, else its body, as Markdown
/// under the page's title. Links stay as written. A bot check is an error.
///
/// Adapters rely on these fixed rules; [`crate::document`] weighs each page instead.
pub fn to_markdown(html: &str) -> Result<String> {
    let document = dom::parse(html)?;
    let title = dom::title(&document);
    dom::remove_unreadable(&document);
    gate::refuse_challenge(html, &document)?;
    document.body().into_iter().for_each(|body| dom::remove(body, NOT_CONTENT));
    let markdown = render(content_root(&document), None)?;
    Ok(under_title(title.as_deref(), markdown))
}

fn content_root(document: &Document) -> NodeRef<'_> {
    let weights = furniture::Weights::of(document.root());
    ["article", "main", "[role=main]"]
        .into_iter()
        .find_map(|selector| weights.heaviest(document.select(selector).nodes()))
        .unwrap_or_else(|| document.root())
}

/// Puts `title` first as a heading, unless the text already has it.
pub(crate) fn under_title(title: Option<&str>, markdown: String) -> String {
    let Some(title) = title.map(writer::escape) else { return markdown };
    if markdown.to_lowercase().contains(&title.to_lowercase()) {
        return markdown;
    }
    format!("# {title}\n\n{markdown}").trim_end().to_owned()
}

/// What is left of [`MAX_OUTPUT_BYTES`].
pub(crate) struct Budget(usize);

impl Budget {
    pub(crate) fn new() -> Self {
        Self(MAX_OUTPUT_BYTES)
    }

    pub(crate) fn spend(&mut self, bytes: usize) -> Result<()> {
        self.0 = self.0.checked_sub(bytes).ok_or_else(|| {
            let limit = helve_core::text::size(MAX_OUTPUT_BYTES as u64);
            crate::over_limit(format!("the extracted text passes the output limit of {limit}"))
        })?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_largest_article_goes_under_the_title() {
        let html = "<title> Hafts\n</title><p>outside<article>short</article><article>\
            <h2>Ash<a class=headerlink href=#ash>¶</a></h2><aside>tip</aside>\
            <p class=toc>contents<p><a href=../bend>It bends</a><svg><title>icon</title></svg>";
        assert_eq!(to_markdown(html).unwrap(), "# Hafts\n\n## Ash\n\n[It bends](../bend)");
    }

    #[test]
    fn main_and_then_the_body_stand_in() {
        let html = "<title>ASH</title>out<article> </article><main>On ash</main>";
        assert_eq!(to_markdown(html).unwrap(), "On ash");
        assert_eq!(to_markdown("out<div role=main>in</div>").unwrap(), "in");
        assert_eq!(to_markdown("<body class=sidebar><nav>a</nav>b").unwrap(), "b");
        assert_eq!(to_markdown("").unwrap(), "");
    }
}
