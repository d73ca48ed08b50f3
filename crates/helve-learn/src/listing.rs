//! The rows of an HTML page: those of its main table, or else its most repeated element.

use std::collections::BTreeMap;

use dom_query::NodeRef;
use helve_drift::page::{elements, hooks, id_hook, matches, tag};
use helve_extract::html::Page;

use crate::rows::fresh_name;
use crate::yaml::{Yaml, literal};

const MAX_FIELDS: usize = 20;

/// How many rows are looked at.
const SAMPLED: usize = 20;

/// Where a page's own menus are.
const FURNITURE: &str = "nav, header, footer, aside, form, select, [role=navigation]";

#[derive(Clone, Debug, PartialEq)]
struct Field {
    name: String,
    selector: String,
    attribute: Option<&'static str>,
}

/// The selectors of a page's rows and their fields.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Listing {
    from: String,
    fields: Vec<Field>,
    pub(crate) count: usize,
}

fn add(fields: &mut Vec<Field>, name: &str, selector: String, attribute: Option<&'static str>) {
    let is_new = fields.iter().all(|it| (&it.selector, it.attribute) != (&selector, attribute));
    if is_new && fields.len() < MAX_FIELDS {
        let name = fresh_name(name, "field", |name| fields.iter().any(|it| it.name == name));
        fields.push(Field { name, selector, attribute });
    }
}

/// A hook of `node` that, of all under `under`, it alone has.
fn own_hook(under: NodeRef<'_>, node: &NodeRef<'_>) -> Option<String> {
    hooks(node).into_iter().find(|hook| matches(under, hook).len() == 1)
}

fn table(page: &Page, table: NodeRef<'_>) -> Option<Listing> {
    let is_only = matches(page.root(), "table").len() == 1;
    let own = own_hook(page.root(), &table).or(id_hook(&table)).or(is_only.then(String::new))?;
    let (from, heads) =
        (format!("table{own} > tbody > tr:has(td)"), matches(table, "tr:first-child > th"));
    let rows = matches(page.root(), &from);
    let first = *rows.first()?;
    let cells = first.element_children();
    let mut fields = Vec::new();
    for (at, (head, cell)) in heads.iter().zip(&cells).enumerate() {
        // A column of checkboxes or icons.
        if head.text().trim().is_empty() && cell.text().trim().is_empty() {
            continue;
        }
        // A class follows its column to another place, which a number does not.
        let selector = own_hook(first, cell)
            .filter(|hook| rows.iter().take(SAMPLED).all(|row| matches(*row, hook).len() == 1));
        let is_of_column = |hook: &String| {
            let (own, named) =
                (helve_drift::names::words(hook), helve_drift::names::words(&head.text()));
            named.iter().any(|word| own.contains(word))
        };
        let selector = selector
            .filter(is_of_column)
            .unwrap_or_else(|| format!("{}:nth-child({})", tag(cell), at + 1));
        add(&mut fields, &head.text(), selector, None);
    }
    (fields.len() > 1).then_some(Listing { from, fields, count: rows.len() })
}

fn repeated(from: String, rows: &[NodeRef<'_>]) -> Option<Listing> {
    let (sample, mut fields) = (&rows[..rows.len().min(SAMPLED)], Vec::new());
    for node in elements(sample.first()?).take(100) {
        let (own, tag) = (own_hook(sample[0], &node), tag(&node));
        let selector = own.clone().unwrap_or_else(|| tag.clone());
        let is_first = matches(sample[0], &selector).first().is_some_and(|it| it.id == node.id);
        let is_usual = sample.iter().filter(|row| !matches(**row, &selector).is_empty()).count()
            * 2
            > sample.len();
        if !is_first || !is_usual {
            continue;
        }
        let named = own.as_deref().map(|hook| hook.rsplit(['=', '.']).next().unwrap_or(hook));
        let usual = match tag.as_str() {
            "a" | "h1" | "h2" | "h3" | "h4" => "title",
            "time" => "date",
            _ => "text",
        };
        if !node.immediate_text().trim().is_empty() {
            add(&mut fields, named.unwrap_or(usual), selector.clone(), None);
        }
        let link = [("a", "href", "url"), ("img", "src", "image")]
            .into_iter()
            .find(|it| it.0 == tag && node.has_attr(it.1));
        link.into_iter().for_each(|(_, attribute, name)| {
            add(&mut fields, name, selector.clone(), Some(attribute))
        });
    }
    (fields.len() > 1).then_some(Listing { from, fields, count: rows.len() })
}

impl Listing {
    pub(crate) fn find(html: &str) -> Option<Self> {
        let page = Page::parse(html).ok()?;
        let furniture: std::collections::HashSet<_> =
            matches(page.root(), FURNITURE).iter().flat_map(elements).map(|it| it.id).collect();
        let mut groups = BTreeMap::<String, Vec<_>>::new();
        for node in elements(&page.root()).filter(|it| !["td", "th", "tr"].contains(&&*tag(it))) {
            let mut own: Vec<_> = hooks(&node).into_iter().map(|hook| tag(&node) + &hook).collect();
            if own.is_empty() && ["li", "article"].contains(&&*tag(&node)) {
                let above = node.parent().and_then(|parent| hooks(&parent).into_iter().next());
                own.push(
                    above.map_or_else(|| tag(&node), |hook| format!("{hook} > {}", tag(&node))),
                );
            }
            own.into_iter().for_each(|css| groups.entry(css).or_default().push(node));
        }
        let is_rows = |rows: &[NodeRef<'_>]| {
            let parent = |it: &NodeRef<'_>| it.parent().map(|it| it.id);
            rows.len() > 1
                && rows
                    .iter()
                    .all(|it| parent(it) == parent(&rows[0]) && !furniture.contains(&it.id))
        };
        let groups = groups
            .into_iter()
            .filter(|(css, rows)| is_rows(rows) && matches(page.root(), css).len() == rows.len());
        let groups =
            groups.take(200).filter_map(|(css, rows)| repeated(css, &rows)).map(|it| (1, it));
        let menus = matches(page.root(), "nav table, aside table, [role=navigation] table");
        let tables = matches(page.root(), "table")
            .into_iter()
            .filter(|it| menus.iter().all(|menu| menu.id != it.id))
            .take(20)
            .filter_map(|it| table(&page, it))
            .map(|it| (4, it));
        let best = tables
            .chain(groups)
            .max_by_key(|(weight, it)| weight * it.count.min(SAMPLED) * it.fields.len());
        best.map(|(_, listing)| listing)
    }

    pub(crate) fn names(&self) -> Vec<String> {
        self.fields.iter().map(|field| field.name.clone()).collect()
    }

    /// Whether the two read the same kind of rows.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        self.from == other.from && (!self.from.starts_with("table") || self.fields == other.fields)
    }

    pub(crate) fn step(&self) -> Yaml {
        let field = |Field { name, selector, attribute }: &Field| {
            let attribute = attribute.map(|name| ("attribute", Yaml::text(name)));
            (
                name.clone(),
                Yaml::map([("selector", Yaml::text(selector))].into_iter().chain(attribute))
                    .inline(),
            )
        };
        let options = [
            ("from", Yaml::text(literal(&self.from))),
            ("fields", Yaml::map(self.fields.iter().map(field))),
        ];
        Yaml::map([("extract", Yaml::map(options))])
    }

    /// The first `count` rows of `html`, in what holds them, and nothing else of the page.
    pub(crate) fn trim(&self, html: &str, count: usize) -> String {
        let Ok(page) = Page::parse(html) else { return String::new() };
        let mut kept = matches(page.root(), &self.from);
        kept.truncate(count);
        let table =
            kept.first().and_then(|row| row.ancestors_it(Some(2)).find(|it| tag(it) == "table"));
        kept.extend(table.and_then(|table| matches(table, "tr:has(th)").into_iter().next()));
        let holders: Vec<_> = kept.iter().flat_map(|row| row.ancestors_it(None)).collect();
        for holder in &holders {
            let is_wanted =
                |child: &NodeRef<'_>| kept.iter().chain(&holders).any(|it| it.id == child.id);
            holder
                .children()
                .iter()
                .filter(|it| !is_wanted(it))
                .for_each(NodeRef::remove_from_parent);
            let is_used = |name: &str| {
                name == "class" || name == "id" || self.from.contains(&format!("[{name}="))
            };
            holder
                .attrs()
                .iter()
                .filter(|it| !is_used(&it.name.local))
                .for_each(|it| holder.remove_attr(&it.name.local));
        }
        matches(page.root(), "script, style, input, textarea, svg, template")
            .iter()
            .for_each(NodeRef::remove_from_parent);
        page.root().html().to_string()
    }
}
