//! The name of a capability, and the names that are derived from it.

use std::fmt;
use std::str::FromStr;

use helve_core::text::{checksum, excerpt};

use crate::BuildError;

/// The most that model APIs allow in a tool's name, and so the most in any name here.
pub(crate) const MAX_NAME_CHARS: usize = 64;

/// `namespace:name@major`. One version never stands in for another.
///
/// ```
/// let identity: helve_sdk::Identity = "shop:orders.list@2".parse()?;
/// assert_eq!((identity.namespace(), identity.name(), identity.major()), ("shop", "orders.list", 2));
/// # Ok::<(), helve_sdk::BuildError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Identity {
    namespace: String,
    name: String,
    major: u32,
}

/// Whether `word` is groups of lower-case letters and digits, joined by single `joiners`.
pub(crate) fn is_slug(word: &str, joiners: &[char]) -> bool {
    let is_group = |group: &str| {
        !group.is_empty() && group.bytes().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit())
    };
    word.len() <= MAX_NAME_CHARS && word.split(joiners).all(is_group)
}

impl Identity {
    /// What comes before the colon.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// What comes between the colon and the `@`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its major version, from 1.
    pub fn major(&self) -> u32 {
        self.major
    }

    /// One word that no other identity has: `4_demo_3_add_v1`.
    pub(crate) fn encoded(&self) -> String {
        let Self { namespace, name, major } = self;
        format!("{}_{namespace}_{}_{name}_v{major}", namespace.len(), name.len())
    }

    /// Model APIs take no dot. A slug has no `_`, so that can stand for one.
    pub(crate) fn tool_name(&self) -> String {
        let mut name = format!("cap_{}", self.encoded().replace('.', "_"));
        if name.len() > MAX_NAME_CHARS {
            let hash = format!("_fnv1a64_{:016x}", checksum(self.to_string().as_bytes()));
            name.replace_range(MAX_NAME_CHARS - hash.len().., &hash);
        }
        name
    }
}

impl FromStr for Identity {
    type Err = BuildError;

    fn from_str(text: &str) -> Result<Self, BuildError> {
        let read = || {
            let (namespace, rest) = text.split_once(':')?;
            let (name, digits) = rest.split_once('@')?;
            let major = digits.parse().ok().filter(|&n: &u32| n > 0 && n.to_string() == digits)?;
            [namespace, name].iter().all(|slug| is_slug(slug, &['.', '-'])).then(|| Self {
                namespace: namespace.to_owned(),
                name: name.to_owned(),
                major,
            })
        };
        read().ok_or_else(|| {
            BuildError::InvalidDefinition(format!(
                "`{}` is not an identity such as `shop:orders.list@1`: two slugs of up to {MAX_NAME_CHARS} lower-case letters, digits, `.` and `-`, and a major version from 1",
                excerpt(text, 160)
            ))
        })
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}@{}", self.namespace, self.name, self.major)
    }
}
