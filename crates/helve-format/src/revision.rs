//! Changing an adapter's text in place, so that its comments and layout stay.
//!
//! An edit is only a suggestion: whoever makes one reads the new text and runs it.

use std::ops::Range;

use helve_core::{Position, Result};

use crate::node::{Node, Shape};
use crate::template::{allows_absence, chains};

/// Keys whose values are conditions, which need no `${{ }}`.
const CONDITIONS: &[&str] = &["check", "condition", "each", "filter", "if", "until", "where"];

/// Keys whose values are paths into the data.
const PATHS: &[&str] = &["by", "columns", "has_more", "next", "rotate_on_field", "rows", "select"];

/// Keys whose values are lists of steps.
const STEP_LISTS: &[&str] = &["pipeline", "then", "else", "do", "parallel"];

/// Keys under which names are the author's own.
const FREE: &[&str] = &["body", "env", "fields", "headers", "json", "map", "params", "set"];

/// New text for a part of a file.
#[derive(Clone, Debug)]
pub struct Edit {
    span: Range<usize>,
    text: String,
}

/// `text` with `edits` made. Of those that overlap, the last in the file wins.
pub fn apply(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|edit| std::cmp::Reverse(edit.span.start));
    let (mut text, mut floor) = (text.to_owned(), usize::MAX);
    for Edit { span, text: new } in edits {
        if span.end <= floor {
            floor = span.start;
            text.replace_range(span, &new);
        }
    }
    text
}

/// A place in the file that follows keys into the data.
#[derive(Clone, Debug)]
pub struct Reference {
    /// The name that it starts with, in an expression. `None` in a path such as `select`'s.
    pub root: Option<String>,
    /// The keys.
    pub keys: Vec<String>,
    /// Where it is.
    pub at: Position,
    /// The top-level step that holds it, unless `expect` does.
    pub step: Option<usize>,
    /// Where the innermost step that holds it starts.
    pub owner: Position,
    /// Whether it is written with a missing value in mind.
    pub allows_absence: bool,
    spans: Vec<Range<usize>>,
    /// The whole YAML value.
    scalar: Range<usize>,
}

fn is_identifier(key: &str) -> bool {
    key.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '$'))
        && !key.starts_with(|c: char| c.is_ascii_digit())
}

/// Whether a key from a reply can be written into a file and stay a key.
fn is_safe(key: &str) -> bool {
    key.chars().all(|c| c.is_alphanumeric() || "_-$@:#. ".contains(c))
}

/// The keys as a path, if they can be written as one.
fn path(keys: &[String]) -> Option<String> {
    keys.iter().all(|key| is_safe(key) && !key.contains('.')).then(|| keys.join("."))
}

/// `text` as a YAML value that is fit for any place. It holds no double quote or backslash.
fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(|c: char| c.is_alphabetic() || matches!(c, '.' | '_'))
        && text.chars().all(|c| c.is_alphanumeric() || "._- >".contains(c));
    if is_plain { text.to_owned() } else { format!("\"{text}\"") }
}

/// The whole lines that `span` lies in.
fn lines_of(text: &str, span: &Range<usize>) -> Range<usize> {
    let start = text[..span.start].rfind('\n').map_or(0, |end| end + 1);
    start..text[span.end..].find('\n').map_or(text.len(), |end| span.end + end + 1)
}

fn newline(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

impl Reference {
    /// The edit that puts `new` in the place of the keys at `run`, in the file `text`.
    pub fn respell(&self, text: &str, run: Range<usize>, new: &[String]) -> Option<Edit> {
        let mut span = self.spans[run.start].start..self.spans[run.end - 1].end;
        let written = &text[self.scalar.clone()];
        if self.root.is_some() {
            let is_optional = text[span.clone()].contains("?.");
            let follows_optional = text[span.end..].starts_with("?.");
            let quote = if written.starts_with('\'') { '"' } else { '\'' };
            let link = |(at, key): (usize, &String)| {
                let is_guarded = if at == 0 && run.len() == 1 {
                    is_optional
                } else {
                    at > 0 && (is_optional || follows_optional || self.allows_absence)
                };
                is_safe(key).then(|| match (is_identifier(key), is_guarded) {
                    (true, true) => format!("?.{key}"),
                    (true, false) => format!(".{key}"),
                    (false, true) => format!("?.[{quote}{key}{quote}]"),
                    (false, false) => format!("[{quote}{key}{quote}]"),
                })
            };
            return Some(Edit {
                span,
                text: new.iter().enumerate().map(link).collect::<Option<_>>()?,
            });
        }
        let new = path(new)?;
        if run.len() == self.keys.len() && !written.contains("${{") && !written.contains('\n') {
            let line = lines_of(text, &self.scalar);
            let is_idle =
                new.is_empty() && text[line.clone()].trim() == format!("- select: {written}");
            return Some(match is_idle {
                true => Edit { span: line, text: new },
                false => Edit { span: self.scalar.clone(), text: scalar(&new) },
            });
        }
        if new.is_empty() {
            match text[span.end..].starts_with('.') {
                true => span.end += 1,
                false => span.start -= usize::from(text[..span.start].ends_with('.')),
            }
        }
        Some(Edit { span, text: new })
    }
}

/// Where a node is among the steps.
#[derive(Clone, Copy)]
struct Context<'a> {
    key: &'a str,
    parent: &'a str,
    is_free: bool,
    step: Option<usize>,
    owner: Position,
}

fn collect(text: &str, node: &Node, context: Context<'_>, all: &mut Vec<Reference>) {
    match &node.shape {
        Shape::Map(pairs) => pairs.iter().for_each(|pair| {
            let is_free = context.is_free || FREE.contains(&context.key);
            collect(
                text,
                &pair.value,
                Context { key: &pair.key, parent: context.key, is_free, ..context },
                all,
            );
        }),
        Shape::List(items) => items.iter().enumerate().for_each(|(at, item)| {
            let is_step = STEP_LISTS.contains(&context.key) && !context.is_free;
            let step = context.step.or((context.key == "pipeline").then_some(at));
            let owner = if is_step { item.at } else { context.owner };
            collect(text, item, Context { step, owner, ..context }, all);
        }),
        Shape::Scalar(value) if value.is_string() => {
            let is_known = all.iter().any(|known| known.scalar == node.span);
            if let Some(written) = text.get(node.span.clone()).filter(|_| !is_known) {
                all.extend(in_scalar(text, written, node, context));
            }
        }
        Shape::Scalar(_) => {}
    }
}

fn in_scalar(text: &str, written: &str, node: &Node, context: Context<'_>) -> Vec<Reference> {
    let Context { key, parent, is_free, step, owner } = context;
    let reference = |root, links: Vec<(String, Range<usize>)>, allows_absence| {
        let base = node.span.start;
        let (keys, spans): (Vec<_>, Vec<_>) =
            links.into_iter().map(|(key, span)| (key, base + span.start..base + span.end)).unzip();
        let line = text[..spans.first()?.start].matches('\n').count() as u64 + 1;
        let at = Position { line, column: if line == node.at.line { node.at.column } else { 1 } };
        Some(Reference {
            root,
            keys,
            at,
            step,
            owner,
            allows_absence,
            spans,
            scalar: node.span.clone(),
        })
    };
    let is_condition = !is_free && CONDITIONS.contains(&key);
    let code = if is_condition { Some(0) } else { written.find("${{") };
    let mut all = Vec::new();
    if !is_free && PATHS.contains(&key) && (key == "by") == (parent == "sort") {
        let fixed = &written[..code.unwrap_or(written.len())];
        let is_block = fixed.starts_with(['>', '|']);
        let keys = fixed.split(['.', '[', ']', '"', '\'', '\n']).scan(0, |at, piece| {
            let start = std::mem::replace(at, *at + piece.len() + 1) + piece.len()
                - piece.trim_start().len();
            Some((piece.trim().to_owned(), start..start + piece.trim().len()))
        });
        let keys = keys.skip(is_block.into());
        let is_optional = parent == "paginate" && key != "rows";
        all.extend(reference(None, keys.filter(|(key, _)| !key.is_empty()).collect(), is_optional));
    }
    let Some(start) = code else { return all };
    let is_careful = is_condition || allows_absence(&written[start..]);
    let is_data = |root: &str| !["args", "env", "temp", "cookies", "auth"].contains(&root);
    for chain in chains(&written[start..]).into_iter().filter(|chain| is_data(chain.root)) {
        let links = (chain.links.into_iter())
            .map(|link| (link.key.to_owned(), start + link.span.start..start + link.span.end));
        all.extend(reference(Some(chain.root.to_owned()), links.collect(), is_careful));
    }
    all
}

/// Every reference in an adapter's steps and its `expect`, in the order of the file.
pub fn references(text: &str) -> Result<Vec<Reference>> {
    let (root, mut all) = (Node::parse(text)?, Vec::new());
    for pair in root.pairs()?.iter().filter(|pair| matches!(&*pair.key, "pipeline" | "expect")) {
        let context =
            Context { key: &pair.key, parent: "", is_free: false, step: None, owner: pair.at };
        collect(text, &pair.value, context, &mut all);
    }
    Ok(all)
}

/// The value of the key that is written at `at`.
fn value_at(node: &Node, at: Position) -> Option<&Node> {
    match &node.shape {
        Shape::Scalar(_) => None,
        Shape::List(items) => items.iter().find_map(|item| value_at(item, at)),
        Shape::Map(pairs) => (pairs.iter()).find_map(|pair| {
            if pair.at == at { Some(&pair.value) } else { value_at(&pair.value, at) }
        }),
    }
}

fn child<'a>(node: &'a Node, key: &str) -> Option<&'a Node> {
    node.pairs().ok()?.iter().find(|pair| pair.key == key).map(|pair| &pair.value)
}

/// The edit that sets the selector at `keys` among the options of the step at `step`.
pub fn set_selector(text: &str, step: Position, keys: &[&str], css: &str) -> Option<Edit> {
    let root = Node::parse(text).ok()?;
    let node = keys.iter().try_fold(value_at(&root, step)?, |node, key| child(node, key))?;
    let is_quoted = text.get(node.span.clone())?.starts_with(['"', '\'']);
    let text = if is_quoted || css.contains(['"', '\\']) {
        serde_json::Value::from(css).to_string()
    } else {
        scalar(css)
    };
    Some(Edit { span: node.span.clone(), text })
}

/// The byte at which a position is.
fn offset(text: &str, at: Position) -> Option<usize> {
    let line = usize::try_from(at.line).ok()? - 1;
    let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    let (within, _) = text[start..].char_indices().nth(usize::try_from(at.column).ok()? - 1)?;
    Some(start + within)
}

/// The edit that makes the step at `step` give what its reply has at `keys`.
pub fn unwrap_reply(text: &str, step: Position, keys: &[String]) -> Option<Edit> {
    let (root, path, newline) = (Node::parse(text).ok()?, scalar(&path(keys)?), newline(text));
    let insert = |at: usize, text| Some(Edit { span: at..at, text });
    if let Some(paging) = child(value_at(&root, step)?, "paginate") {
        if let Some(rows) = child(paging, "rows") {
            return Some(Edit { span: rows.span.clone(), text: path });
        }
        let first = offset(text, paging.pairs().ok()?.first()?.at)?;
        let before = &text[lines_of(text, &(first..first)).start..first];
        return match before.trim().is_empty() && !text[..first].trim_end().ends_with('{') {
            true => insert(first, format!("rows: {path}{newline}{before}")),
            false => insert(first, format!("rows: {path}, ")),
        };
    }
    let start = offset(text, step)?;
    let line = lines_of(text, &(start..start));
    let indent = text[line.start..start].trim_end_matches([' ', '{']).strip_suffix('-');
    let Some(indent) = indent.filter(|indent| indent.trim().is_empty()) else {
        // The steps are written as `[{ fetch: ... }, ...]`.
        return insert(
            crate::template::closing(&text[start..])? + start + 1,
            format!(", {{ select: {path} }}"),
        );
    };
    let is_inside = |line: &&str| line.trim().is_empty() || line.starts_with(&format!("{indent} "));
    let inside: usize =
        text[line.end..].split_inclusive('\n').take_while(is_inside).map(str::len).sum();
    let end = text[..line.end + inside].trim_end().len();
    insert(end, format!("{newline}{indent}- select: {path}"))
}

/// `text` with top-level keys added at its end.
pub(crate) fn with_keys(text: &str, pairs: &[(String, String)]) -> String {
    let newline = newline(text);
    pairs.iter().fold(text.to_owned(), |text, (key, value)| {
        let gap = if text.ends_with('\n') { "" } else { newline };
        format!("{text}{gap}{key}: {}{newline}", serde_json::Value::from(value.as_str()))
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// `step` with each `old` in it made `new`.
    fn respelled(step: &str, old: &str, new: &[&str]) -> String {
        let text = format!("# é\npipeline:\n  {step}\n");
        let new: Vec<_> = new.iter().map(|&key| key.to_owned()).collect();
        let edit = |found: &Reference| {
            let at = found.keys.iter().position(|key| key == old)?;
            found.respell(&text, at..at + 1, &new)
        };
        let edits = references(&text).unwrap().iter().filter_map(edit).collect();
        apply(&text, edits).replace("# é\npipeline:\n", "").trim().to_owned()
    }

    #[test]
    fn a_key_is_respelled_wherever_it_is_followed() {
        let edit = |step| respelled(step, "a", &["b", "c-d"]);
        assert_eq!(edit("- select: x.a[0] # a"), "- select: x.b.c-d[0] # a");
        assert_eq!(
            edit("- map: { a: '${{ item.a }}', rows: a }"),
            "- map: { a: '${{ item.b[\"c-d\"] }}', rows: a }"
        );
        assert_eq!(edit("- filter: item.a?.x"), "- filter: item.b?.['c-d']?.x");
        assert_eq!(
            edit("- set:\n      n: |-\n        ${{ é(\n          data.a) + args.a }}"),
            "- set:\n      n: |-\n        ${{ é(\n          data.b['c-d']) + args.a }}"
        );
        assert_eq!(
            edit("- fetch: { paginate: { by: a, rows: a } }"),
            "- fetch: { paginate: { by: a, rows: b.c-d } }"
        );
        assert_eq!(respelled("- select: >-\n      a", "a", &["b"]), "- select: >-\n      b");
        assert_eq!(respelled("- filter: item\n      .a", "a", &["b"]), "- filter: item.b");
        assert_eq!(respelled("- select: a", "a", &[]), "");
        assert_eq!(respelled("- select: a.x", "a", &[]), "- select: x");
    }

    #[test]
    fn a_reply_is_unwrapped_in_the_style_of_the_file() {
        let unwrapped = |text: &str, line, column| {
            apply(
                text,
                Vec::from_iter(unwrap_reply(text, Position { line, column }, &["all".to_owned()])),
            )
        };
        assert_eq!(
            unwrapped("pipeline:\r\n- fetch:\r\n    url: u\r\n\r\n# Next\r\n- limit: 1", 2, 3),
            "pipeline:\r\n- fetch:\r\n    url: u\r\n- select: all\r\n\r\n# Next\r\n- limit: 1"
        );
        assert_eq!(
            unwrapped("pipeline: [{ fetch: { url: '}' } }]", 1, 14),
            "pipeline: [{ fetch: { url: '}' } }, { select: all }]"
        );
        assert_eq!(
            unwrapped("pipeline:\n- fetch:\n    paginate: { by: link }", 2, 3),
            "pipeline:\n- fetch:\n    paginate: { rows: all, by: link }"
        );
    }

    proptest! {
        #[test]
        fn a_key_from_a_reply_never_becomes_code(key in r#"[a'"\\\]\[(){}$;. \n+-]{1,8}"#) {
            let step = respelled("- set:\n      n: ${{ item.a }}", "a", &[&key]);
            let keys = references(&format!("pipeline:\n  {step}")).unwrap().remove(0).keys;
            prop_assert!(keys == ["a"] || keys == [key], "{step}");
        }
    }
}
