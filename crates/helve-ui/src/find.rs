//! Finding elements by the words of their role and name.

use std::cmp::Reverse;
use std::collections::HashSet;

use helve_core::{Code, Error, Result};
use serde::Serialize;

use crate::snapshot::{label, quoted};
use crate::{Handle, Minter, Ref, Tree};

/// The most matches that are shown.
const SHOWN: usize = 20;

/// The most characters of a match's text.
const MAX_NAME_CHARS: usize = 300;

/// Words of a query that say only that a field is wanted.
pub(crate) const FILLER: &[&str] = &[
    "area", "bar", "box", "button", "checkbox", "dropdown", "field", "for", "form", "input",
    "list", "menu", "my", "of", "radio", "select", "text", "textarea", "textbox", "the", "your",
];

/// An element that a query matched.
#[derive(Clone, Debug, Serialize)]
pub struct Match {
    /// Its role.
    pub role: String,
    /// Its name.
    pub name: String,
    /// Its ref.
    #[serde(rename = "ref")]
    pub reference: Ref,
    /// How many of the query's words it has.
    pub score: usize,
}

/// Scripts that put no spaces between words.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{3ffff}')
}

/// Words in lower case. Unspaced text gives its characters and their pairs.
pub fn words(text: &str) -> Vec<String> {
    let chars: Vec<_> = text.to_lowercase().chars().collect();
    let mut words = Vec::new();
    for run in chars.split(|c| !c.is_alphanumeric()) {
        for word in run.chunk_by(|a, b| is_unspaced(*a) == is_unspaced(*b)) {
            match is_unspaced(word[0]) {
                true => words.extend(word.chunks(1).chain(word.windows(2)).map(String::from_iter)),
                false => words.push(String::from_iter(word)),
            }
        }
    }
    words
}

struct Query<'a> {
    text: &'a str,
    all: Vec<String>,
    /// Those that score: a lone letter does not.
    scoring: HashSet<String>,
}

/// Higher is better: the words matched, then whether the name is just what was asked for.
type Rank = (usize, bool);

impl<'a> Query<'a> {
    fn new(text: &'a str) -> Self {
        let all = words(text);
        let is_letter = |word: &str| word.len() == 1 && word.starts_with(char::is_alphabetic);
        let scoring = all.iter().filter(|word| !is_letter(word)).cloned().collect();
        Self { text: text.trim(), all, scoring }
    }

    /// Whether each of the two has a word that the other lacks, as "last name" and "first name" do.
    fn contradicts(&self, role: &str, name: &str) -> bool {
        let (role, own) = (role.to_lowercase(), words(name));
        let has_more = |these: &[String], those: &[String]| {
            let is_telling = |word: &&String| **word != role && !FILLER.contains(&word.as_str());
            these.iter().filter(is_telling).any(|word| !those.contains(word))
        };
        has_more(&self.all, &own) && has_more(&own, &self.all)
    }

    fn rank(&self, role: &str, name: &str) -> Rank {
        let (role, own) = (role.to_lowercase(), words(name));
        let score = self.scoring.iter().filter(|word| **word == role || own.contains(word)).count();
        let is_exact = match own.is_empty() {
            true => !name.is_empty() && name == self.text,
            false => own == self.all || own.iter().eq(self.all.iter().filter(|w| **w != role)),
        };
        (score.max(is_exact.into()), is_exact)
    }
}

struct Candidate<'a> {
    at: usize,
    name: &'a str,
    handle: Handle,
    rank: Rank,
}

/// Every node that matches, best first. Of equals, a control comes first, then the earlier.
fn ranked<'a>(tree: &'a Tree, query: &str) -> Vec<Candidate<'a>> {
    let query = Query::new(query);
    let candidates = tree.nodes().iter().enumerate().filter_map(|(at, node)| {
        (!node.is_silent && (node.deserves_ref() || !node.name.is_empty())).then_some(())?;
        let candidate =
            |name, handle| Candidate { at, name, handle, rank: query.rank(&node.role, name) };
        let whole = candidate(&node.name, node.handle?);
        if whole.rank.0 == 0 || node.pieces.len() < 2 {
            return Some(whole);
        }
        // A click goes to the piece of a line that was asked for.
        let pieces =
            node.pieces.iter().map(|(at, handle)| candidate(node.name[at.clone()].trim(), *handle));
        let best = pieces.min_by_key(|piece| Reverse(piece.rank))?;
        Some(if best.rank >= whole.rank {
            best
        } else {
            Candidate { handle: best.handle, ..whole }
        })
    });
    let mut found: Vec<_> = candidates.filter(|candidate| candidate.rank.0 > 0).collect();
    found.sort_by_key(|found| Reverse((found.rank, tree.nodes()[found.at].is_interactive())));
    found
}

impl Candidate<'_> {
    fn shown(&self, minter: &mut Minter<'_>) -> Match {
        Match {
            role: minter.tree.nodes()[self.at].role.clone(),
            name: helve_core::text::excerpt(self.name, MAX_NAME_CHARS),
            reference: minter.mint_piece(self.at, self.handle),
            score: self.rank.0,
        }
    }
}

/// The best matches for `query`. None is `not_found`.
pub fn elements(minter: &mut Minter<'_>, query: &str) -> Result<Vec<Match>> {
    let found = ranked(minter.tree, query);
    if found.is_empty() {
        return Err(Error::new(Code::NotFound, format!("no elements matched {}", quoted(query))));
    }
    Ok(found.iter().take(SHOWN).map(|found| found.shown(minter)).collect())
}

/// The one field that matches `query` best. None, a tie or a near miss is `not_found`.
pub fn field(minter: &mut Minter<'_>, query: &str) -> Result<Match> {
    let tree = minter.tree;
    let mut found = ranked(tree, query);
    found.retain(|found| tree.nodes()[found.at].is_field());
    let best = found.first().map(|found| found.rank);
    found.retain(|found| Some(found.rank) == best);
    let (words, query) = (Query::new(query), quoted(query));
    let none = || Error::new(Code::NotFound, format!("no fillable element matched {query}"));
    match found.as_slice() {
        [] => Err(none()),
        [near] if words.contradicts(&tree.nodes()[near.at].role, near.name) => {
            let Match { role, name, reference, .. } = near.shown(minter);
            Err(none().suggest(format!("The nearest is {} [{reference}].", label(&role, &name))))
        }
        [only] => Ok(only.shown(minter)),
        tied => {
            let shown: Vec<_> = tied.iter().take(SHOWN).map(|found| found.shown(minter)).collect();
            let labels: Vec<_> =
                shown.iter().map(|found| label(&found.role, &found.name)).collect();
            let refs: Vec<_> = shown.iter().map(|found| found.reference.to_string()).collect();
            let message =
                format!("ambiguous query {query} ({} matches): {}", tied.len(), labels.join(", "));
            let next = format!("Fill one by its ref: {}.", refs.join(", "));
            Err(Error::new(Code::NotFound, message).suggest(next))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Refs;
    use crate::tree::sketch;

    fn first(outline: &str, query: &str) -> String {
        let found = elements(&mut Refs::default().minter(&sketch(outline)), query);
        found.map_or_else(|error| error.message.clone(), |all| label(&all[0].role, &all[0].name))
    }

    #[test]
    fn words_of_any_script_digits_and_signs_match() {
        let page =
            "button ログインする\nbutton Page 2\nbutton Page 3\nbutton +\nlink Été\nbutton X";
        for (query, found) in [
            ("ログイン", "button \"ログインする\""),
            ("page 3", "button \"Page 3\""),
            ("+", "button \"+\""),
            ("ÉTÉ", "link \"Été\""),
            ("x", "button \"X\""),
            ("pag", "no elements matched \"pag\""),
        ] {
            assert_eq!(first(page, query), found);
        }
    }

    #[test]
    fn an_exact_name_and_then_a_control_wins_a_tie() {
        assert_eq!(first("button Save as\nbutton Save", "save button"), "button \"Save\"");
        assert_eq!(first("heading Save\nbutton Save", "save"), "button \"Save\"");
        assert_eq!(first("text Rows 1-9. \ntext Show older", "older"), "StaticText \"Show older\"");
    }

    #[test]
    fn a_field_that_is_named_otherwise_is_not_filled() {
        let tree =
            sketch("textbox First name\ntextbox Email address\ntextbox City\ntextbox Line B");
        let pick = |query| field(&mut Refs::default().minter(&tree), query).ok().map(|it| it.name);
        assert_eq!(["last name", "shipping address", "line a"].map(pick), [None, None, None]);
        assert_eq!(
            ["the email field", "home city", "name"].map(|query| pick(query).unwrap()),
            ["Email address", "City", "First name"]
        );
    }

    #[test]
    fn a_tie_between_fields_fills_none() {
        let tree = sketch("text Name\ntextbox First name\ntextbox Last name\ntextbox Name of pet");
        let pick = |query| field(&mut Refs::default().minter(&tree), query);
        assert_eq!(pick("last name").unwrap().name, "Last name");
        assert!(
            pick("name").unwrap_err().message.starts_with("ambiguous query \"name\" (3 matches)")
        );
    }
}
