//! The name of an operation.

use std::fmt;

use serde::{Deserialize, Serialize};

/// `site.command`. Each half is safe to use as one path component.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct OpId {
    site: String,
    command: String,
}

impl OpId {
    /// The site of operations that are typed as one word, such as `helve extract`.
    pub const CORE: &str = "core";

    /// The site of the verbs that work a desktop.
    pub const DESKTOP: &str = "compute";

    /// What [`OpId::is_name`] accepts, for messages.
    pub const NAME_RULE: &str =
        "a name has up to 100 letters, digits, `-`, `_` and `.`, and starts with a letter or digit";

    /// `None` unless both halves are names.
    pub fn new(site: &str, command: &str) -> Option<Self> {
        (Self::is_name(site) && Self::is_name(command))
            .then(|| Self { site: site.to_owned(), command: command.to_owned() })
    }

    /// Whether `word` can be a site or a command.
    pub fn is_name(word: &str) -> bool {
        word.starts_with(char::is_alphanumeric)
            && word.chars().count() <= 100
            && word.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_' | '.'))
    }

    /// The first half.
    pub fn site(&self) -> &str {
        &self.site
    }

    /// The second half.
    pub fn command(&self) -> &str {
        &self.command
    }

    /// The words that run it on a command line.
    pub fn words(&self) -> String {
        match self.site.as_str() {
            Self::CORE => self.command.clone(),
            site => format!("{site} {}", self.command),
        }
    }
}

impl fmt::Display for OpId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.site, self.command)
    }
}
