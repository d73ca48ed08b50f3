//! The fields that a piece of JavaScript names, as runs such as `item.user?.login`.
//! They are found by spelling alone, so one inside a string counts too.

use std::ops::Range;

use super::expression::split_word;

/// A value, and the fixed keys that are followed from it.
#[derive(Clone, Debug)]
pub struct Chain<'a> {
    /// The name that it starts with. Empty if it starts with a call or a computed key.
    pub root: &'a str,
    /// Its keys. A method that ends it is left out.
    pub links: Vec<Link<'a>>,
}

/// One key of a [`Chain`].
#[derive(Clone, Debug)]
pub struct Link<'a> {
    /// The key, without quotes.
    pub key: &'a str,
    /// Where it is written, with its dot or brackets.
    pub span: Range<usize>,
}

/// The key that `text` starts with, and the text after it.
fn link(text: &str) -> Option<(&str, &str)> {
    // A chain may go on in the next line.
    let text = Some(text.trim_start())
        .filter(|it| it.starts_with('.') || it.starts_with("?."))
        .unwrap_or(text);
    let Some(inside) = text.strip_prefix("?.[").or_else(|| text.strip_prefix('[')) else {
        let found = split_word(text.strip_prefix('?').unwrap_or(text).strip_prefix('.')?);
        return Some(found).filter(|(key, _)| !key.is_empty());
    };
    let (inside, rest) = inside.split_once(']')?;
    // In YAML's own quotes, these come doubled or escaped.
    let key = inside.trim_matches(['\'', '"', '\\']);
    let is_fixed = match key.len() == inside.len() {
        true => key.parse::<u32>().is_ok(),
        false => inside.ends_with(['\'', '"']) && !key.contains(['\'', '"']),
    };
    is_fixed.then_some((key, rest))
}

/// Every chain in `code`, and every name that stands alone.
pub fn chains(code: &str) -> Vec<Chain<'_>> {
    let (mut all, mut rest) = (Vec::new(), code);
    while let Some(first) = rest.chars().next() {
        let root;
        (root, rest) = split_word(rest);
        if root.is_empty() {
            rest = &rest[first.len_utf8()..];
            if !matches!(first, ')' | ']') {
                continue;
            }
        }
        let mut links = Vec::new();
        while let Some((key, after)) = link(rest) {
            links.push(Link { key, span: code.len() - rest.len()..code.len() - after.len() });
            rest = after;
        }
        if rest.starts_with('(') || rest.starts_with("?.(") {
            links.pop();
        }
        if !root.is_empty() || !links.is_empty() {
            all.push(Chain { root, links });
        }
    }
    all
}

/// Whether `code` is written with a missing value in mind.
pub fn allows_absence(code: &str) -> bool {
    ["?", "||", "&&", "default(", "undefined", "typeof ", "Boolean(", "== null", "!= null"]
        .iter()
        .any(|sign| code.contains(sign))
        || code.split('!').skip(1).any(|after| !after.starts_with('='))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chains_run_through_brackets_and_stop_at_calls() {
        let show = |chain: &Chain<'_>| {
            chain.links.iter().fold(chain.root.to_owned(), |all, link| all + "/" + link.key)
        };
        let code = "[...item.a?.['x-y'][0].b.find(é => é.c)?.d, item[key].e]";
        assert_eq!(
            chains(code).iter().map(show).collect::<Vec<_>>(),
            ["item/a/x-y/0/b", "é", "é/c", "/d", "item", "key", "/e"]
        );
    }
}
