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

/// What a field is called that takes a secret, though it may show it.
const PRIVATE: &[&str] = &[
    "2fa",
    "api key",
    "apikey",
    "card number",
    "cardnumber",
    "cvc",
    "cvv",
    "mfa",
    "one time code",
    "otp",
    "passcode",
    "passphrase",
    "password",
    "pin",
    "secret",
    "security code",
    "ssn",
    "token",
    "totp",
    "verification code",
];

impl Aim {
    /// Whether its name says that what is entered there is a secret.
    pub fn is_private(&self) -> bool {
        let (Self::Named(Address { name, .. }) | Self::Selector(name)) = self;
        let is_choice =
            matches!(self, Self::Named(it) if ["checkbox", "radio", "switch"].contains(&&*it.role));
        let words =
            format!(" {} ", name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), " "));
        !is_choice && PRIVATE.iter().any(|sign| words.contains(&format!(" {sign} ")))
    }
}

/// What a step did. A `text` of `None` is a secret, which is not kept.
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
    /// The next step raised a `confirm`, which was accepted.
    Confirm,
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
        let shown = |text: &Option<String>| text.as_deref().map_or("a secret".to_owned(), quoted);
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
            Self::Confirm => f.write_str("accept the next step's dialog"),
            Self::Other { what } => f.write_str(what),
        }
    }
}
