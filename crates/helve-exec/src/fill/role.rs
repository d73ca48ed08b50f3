//! What an argument is for, judged by its rules, its name and its description.

use helve_catalog::intent::{self, Kind, Piece};
use helve_core::text::spaced;
use helve_core::{Param, ParamKind, ParamType};

const IDENTIFIERS: &[&str] = &["id", "ids", "number", "key", "code", "index", "doi", "ref"];

/// A job that both a written value and an argument can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Url,
    Email,
    Date,
    /// A path that is written to.
    Output,
    /// Any other path.
    Input,
    /// `@name`.
    User,
    /// `#name` or `r/name`.
    Channel,
    /// The most rows.
    Count,
    /// Words to search for.
    Query,
}

/// How clearly an argument has a role, from the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    Described,
    Named,
    Declared,
}

/// The lower-case words of `pageUrl` or `page_url`.
fn name_words(param: &Param) -> Vec<String> {
    spaced(&param.name).split([' ', '-', '_']).map(str::to_lowercase).collect()
}

fn is_named(param: &Param, names: &[&str]) -> bool {
    name_words(param).iter().any(|word| names.contains(&word.as_str()))
}

fn takes_text(param: &Param) -> bool {
    matches!(param.ty, ParamType::Str | ParamType::StrList | ParamType::StrOrInt)
        && param.rules.choices.is_empty()
}

impl Role {
    /// Those that a value can show by how it is written. Outputs come before inputs,
    /// which are whatever paths are left.
    pub(super) const OF_VALUES: [Self; 8] = [
        Self::Query,
        Self::Url,
        Self::Email,
        Self::Date,
        Self::Output,
        Self::Input,
        Self::User,
        Self::Channel,
    ];

    pub(super) fn of(Piece { kind, text, .. }: Piece<'_>) -> Option<Self> {
        match kind {
            Kind::Url => Some(Self::Url),
            Kind::Email => Some(Self::Email),
            Kind::Date => Some(Self::Date),
            Kind::Path => Some(Self::Input),
            Kind::Identifier => match intent::sigil(text)?.0 {
                "user" => Some(Self::User),
                "channel" | "subreddit" => Some(Self::Channel),
                _ => None,
            },
            _ => None,
        }
    }

    /// The words that show it in an argument's name, and those that do in its description.
    fn signs(self) -> (&'static [&'static str], &'static [&'static str]) {
        match self {
            Self::Url => (&["url", "urls", "uri", "link", "href"], &["url", "urls"]),
            Self::Email => (&["email", "recipient", "to"], &["email"]),
            Self::Date => (&["date", "day"], &[]),
            Self::Output => (&["output", "out", "dest", "destination", "outfile", "outdir"], &[]),
            Self::Input => (
                &[
                    "file",
                    "files",
                    "filename",
                    "path",
                    "paths",
                    "input",
                    "inputs",
                    "dir",
                    "directory",
                    "folder",
                ],
                &["file", "path", "folder", "directory"],
            ),
            Self::User => (&["user", "username", "handle", "author", "account"], &[]),
            Self::Channel => (&["channel", "subreddit", "tag", "hashtag"], &[]),
            Self::Count => (&["limit", "count", "n", "num", "top", "max", "lines", "tail"], &[]),
            Self::Query => {
                (&["query", "q", "keyword", "keywords", "term", "search", "pattern"], &[])
            }
        }
    }

    pub(super) fn fit(self, param: &Param) -> Option<Fit> {
        let (rules, (names, descriptions)) = (&param.rules, self.signs());
        let has_type = match self {
            // `max_chars` and `min_count` count other things.
            Self::Count => {
                param.ty != ParamType::Bool
                    && name_words(param)
                        .iter()
                        .all(|word| names.contains(&word.as_str()) || word == "results")
            }
            Self::Input => takes_text(param) && Self::Output.fit(param).is_none(),
            _ => takes_text(param),
        };
        let is_declared = match (self, rules.format.as_deref()) {
            (Self::Url, format) => {
                format == Some("uri") || rules.accepts.iter().any(|kind| kind == "url")
            }
            (Self::Email, Some("email")) | (Self::Date, Some("date")) => true,
            (Self::Input, _) => rules.kind == Some(ParamKind::Path),
            (Self::Count, _) => param.name == crate::arguments::LIMIT,
            _ => false,
        };
        let description = param.description.to_lowercase();
        let mut described = description.split(|c: char| !c.is_alphanumeric());
        let fits = [
            (Fit::Declared, is_declared),
            (Fit::Named, is_named(param, names)),
            (Fit::Described, described.any(|word| descriptions.contains(&word))),
        ];
        fits.into_iter().find(|(_, holds)| has_type && *holds).map(|(fit, _)| fit)
    }
}

/// Whether an argument takes the name of something, such as a title or a symbol.
pub(super) fn is_a_name(param: &Param) -> bool {
    let others = [Role::Url, Role::Email, Role::Date, Role::Output, Role::Input, Role::Count];
    takes_text(param)
        && !is_named(param, IDENTIFIERS)
        && others.iter().all(|role| role.fit(param) < Some(Fit::Named))
}

/// Whether a value with no argument of its own role could be meant for `param`.
pub(super) fn could_be(kind: Kind, param: &Param) -> bool {
    let has_role = |roles: &[Role]| roles.iter().any(|role| role.fit(param).is_some());
    let is_other = has_role(&[Role::Count, Role::Url, Role::Output, Role::Email]);
    match kind {
        Kind::Word | Kind::Flag | Kind::Url | Kind::Email => false,
        Kind::Quoted => {
            !has_role(&[Role::Count, Role::Url, Role::Email]) && param.ty != ParamType::Bool
        }
        // A year or a version in a request for a search is only a part of the words.
        Kind::Number => {
            let is_numeric =
                matches!(param.ty, ParamType::Int | ParamType::Float | ParamType::StrOrInt);
            !is_other && (is_numeric || is_named(param, IDENTIFIERS) || param.name.ends_with("id"))
        }
        Kind::Identifier | Kind::Date => {
            !is_other && !has_role(&[Role::Query]) && param.ty != ParamType::Bool
        }
        Kind::Path => {
            !is_other
                && !has_role(&[Role::Query])
                && takes_text(param)
                && !is_named(param, IDENTIFIERS)
        }
    }
}
