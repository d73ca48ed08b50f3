//! What is written for agents to read. Whatever is said of an operation comes from its contract.

use helve_catalog::Entry;
use helve_core::safe;

use crate::app::App;

const SUMMARY: &str = "Finds and runs operations on web APIs, pages in a browser, desktop apps, documents and local programs, under one policy.";

/// How to use helve from a shell. It names no catalog, so it does not go out of date.
pub(crate) fn instructions() -> String {
    include_str!("guide/instructions.md").to_owned()
}

/// A `SKILL.md`.
pub(crate) fn skill() -> String {
    let when = "Use it to fetch data from a site or API, to read a URL or PDF as Markdown, or to drive a browser or a desktop app.";
    format!("---\nname: helve\ndescription: {SUMMARY} {when}\n---\n\n{}", instructions())
}

/// A line for each site, which links to where `page` says that it is described.
pub(crate) fn sites(app: &App, page: impl Fn(&str) -> String) -> String {
    let sites = app.executor.catalog().sites();
    sites
        .iter()
        .map(|site| {
            format!("- [{}]({}): {}\n", site.name, page(&site.name), site.commands.join(", "))
        })
        .collect()
}

/// An `llms.txt`, whose links are to the files of helve's repository.
pub(crate) fn llms(app: &App) -> String {
    let sites = sites(app, |site| format!("docs/catalog.md#{site}"));
    format!("# helve\n\n> {SUMMARY}\n\n{}\n## Operations\n\n{sites}", include_str!("guide/llms.md"))
}

/// Text that stays in its cell, and is not taken for a tag.
pub(crate) fn cell(text: &str) -> String {
    safe::line(text).replace('|', "\\|")
}

/// One site's section of the catalog page.
pub(crate) fn site(entries: &[Entry]) -> String {
    let row = |entry: &Entry| {
        let contract = entry.contract.as_ref().ok()?;
        let about = cell(&contract.description).replace('<', "&lt;");
        Some(format!(
            "| `{}` | {about} | {} | {} |\n",
            cell(&contract.usage()),
            contract.effect,
            contract.evidence
        ))
    };
    let name = entries.first().map(|entry| entry.id.site()).unwrap_or_default();
    let rows: String = entries.iter().filter_map(row).collect();
    format!("## {name}\n\n| Operation | Does | Effect | Evidence |\n|---|---|---|---|\n{rows}")
}

/// Every operation.
pub(crate) fn catalog(app: &App) -> String {
    let entries = app.executor.catalog().entries(|_| true);
    let sections = entries.chunk_by(|a, b| a.id.site() == b.id.site()).map(site);
    let head = "# Catalog\n\n`helve skills catalog` writes this page from the operations' contracts. The evidence is \
        `real` for one that was checked against the real program or service, `fixture` for one checked only \
        against recorded or documented traffic, and otherwise `none`.\n";
    sections.fold(head.to_owned(), |page, section| page + "\n" + &section)
}
