//! The steps that a session has seen work, in terms that hold on another visit.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Address;
use crate::snapshot::quoted;

/// What a step was aimed at.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Aim {
    /// An element, by its role and name.
    Named(Address),
    /// A CSS selector.
    Selector(String),
}

/// What a step did. A `text` of `None` is a password, which is not kept.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "verb", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each is the verb or the argument of that name")]
pub enum Deed {
    Open {
        url: String,
    },
    Click {
        target: Aim,
    },
    Hover {
        target: Aim,
    },
    Fill {
        target: Aim,
        text: Option<String>,
    },
    Type {
        text: Option<String>,
    },
    Press {
        keys: String,
    },
    WaitText {
        text: String,
        gone: bool,
    },
    WaitUrl {
        part: String,
    },
    WaitSelector {
        selector: String,
    },
    /// Something that no step of an adapter repeats.
    Other {
        what: String,
    },
}

/// One step, and the page that it was taken on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    /// What it did.
    #[serde(flatten)]
    pub deed: Deed,
    /// The page's address just before.
    pub page: String,
}

impl fmt::Display for Aim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(address) => address.fmt(f),
            Self::Selector(css) => write!(f, "css={css}"),
        }
    }
}

impl fmt::Display for Deed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = |text: &Option<String>| text.as_deref().map_or("a password".to_owned(), quoted);
        match self {
            Self::Open { url } => write!(f, "open {url}"),
            Self::Click { target } => write!(f, "click {target}"),
            Self::Hover { target } => write!(f, "hover {target}"),
            Self::Fill { target, text } => write!(f, "fill {target} with {}", shown(text)),
            Self::Type { text } => write!(f, "type {}", shown(text)),
            Self::Press { keys } => write!(f, "press {keys}"),
            Self::WaitText { text, gone: false } => write!(f, "see {}", quoted(text)),
            Self::WaitText { text, gone: true } => write!(f, "see {} go", quoted(text)),
            Self::WaitUrl { part } => write!(f, "see {} in the address", quoted(part)),
            Self::WaitSelector { selector } => write!(f, "see css={selector}"),
            Self::Other { what } => f.write_str(what),
        }
    }
}
