//! Rules files. Anything in one that is not understood makes it invalid, and an
//! invalid file stops every call: a rule that is skipped is protection lost.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use helve_core::{Access, Code, Dimension, Effect, Error, Result};
use helve_sys::fs;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::Host;

const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_RULES: usize = 10_000;
const MAX_ARGUMENTS: usize = 256;
const MAX_ALLOWED_VALUES: usize = 1024;
const MAX_PATTERN_CHARS: usize = 4096;

/// Rules here apply whatever the variables say, and an ordinary user cannot change them.
const SYSTEM_DIR: &str = "/etc/helve";
const FILE_NAMES: [&str; 3] =
    ["permission-rules.json", "permission-rules.yaml", "permission-rules.yml"];

helve_core::words! {
    /// What a rule does to the calls that it matches.
    pub enum Decision {
        /// Lets them past a default of `deny`.
        Allow = "allow",
        /// Stops them, whatever else allows them.
        Deny = "deny",
    }
}

helve_core::words! {
    /// A kind of named thing.
    pub(crate) enum Bucket {
        Domains = "domains",
        Paths = "paths",
        Executables = "executables",
        Apps = "apps",
        Accounts = "accounts",
    }
}

/// Every rules file that applies. Each of them must permit a call.
#[derive(Debug)]
pub struct RuleBook {
    pub(super) files: Vec<RuleFile>,
    /// What `~` in a rule's path stands for.
    pub(super) user_home: Option<PathBuf>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RuleFile {
    #[serde(default, rename = "$schema")]
    _editor_schema: Option<String>,
    schema_version: Value,
    #[serde(default, deserialize_with = "present")]
    pub(super) default: Option<Decision>,
    pub(super) rules: Vec<Rule>,
    #[serde(skip)]
    pub(super) path: PathBuf,
    #[serde(skip)]
    text: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Rule {
    pub(super) id: String,
    pub(super) decision: Decision,
    #[serde(rename = "match", deserialize_with = "not_null")]
    pub(super) conditions: Conditions,
    pub(super) reason: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(super) struct Conditions {
    #[serde(deserialize_with = "present")]
    pub(super) site: Option<String>,
    #[serde(deserialize_with = "present")]
    pub(super) command: Option<String>,
    #[serde(deserialize_with = "present")]
    pub(super) effect: Option<Effect>,
    #[serde(deserialize_with = "not_null")]
    pub(super) dimensions: BTreeMap<Dimension, Access>,
    #[serde(deserialize_with = "not_null")]
    pub(super) resources: BTreeMap<Bucket, Vec<String>>,
    #[serde(deserialize_with = "present")]
    pub(super) resource_summary: Option<Vec<String>>,
    #[serde(deserialize_with = "present")]
    pub(super) arguments: Option<BTreeMap<String, Constraint>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(super) struct Constraint {
    #[serde(deserialize_with = "present")]
    pub(super) min: Option<serde_json::Number>,
    #[serde(deserialize_with = "present")]
    pub(super) max: Option<serde_json::Number>,
    #[serde(deserialize_with = "present")]
    pub(super) max_length: Option<usize>,
    #[serde(deserialize_with = "present")]
    pub(super) pattern: Option<Pattern>,
    #[serde(deserialize_with = "present")]
    pub(super) allowed: Option<Vec<Value>>,
}

/// A key left empty must not read as a key left out, which would match everything.
fn not_null<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<T, D::Error> {
    Option::deserialize(deserializer)?.ok_or_else(|| serde::de::Error::custom("a key has no value"))
}

fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    not_null(deserializer).map(Some)
}

/// A regular expression in RE2's syntax, which matches in linear time.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) enum Pattern {
    /// Compiles in microseconds, and its `\d` and `\w` are ASCII, as RE2's are.
    Plain(regex_lite::Regex),
    /// For Unicode classes and case folding, which the other lacks.
    Unicode(regex::Regex),
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(source: String) -> Result<Self, String> {
        if !(1..=MAX_PATTERN_CHARS).contains(&source.chars().count()) {
            return Err(format!("a pattern has 1 to {MAX_PATTERN_CHARS} characters"));
        }
        let invalid = |error: &dyn std::fmt::Display| {
            format!("a pattern is invalid: {}", helve_core::text::excerpt(&error.to_string(), 200))
        };
        match source.is_ascii() && !source.contains("\\p") && !source.contains("\\P") {
            true => {
                regex_lite::Regex::new(&source).map(Self::Plain).map_err(|error| invalid(&error))
            }
            false => regex::Regex::new(&source).map(Self::Unicode).map_err(|error| invalid(&error)),
        }
    }
}

impl Pattern {
    pub(super) fn is_match(&self, text: &str) -> bool {
        match self {
            Self::Plain(regex) => regex.is_match(text),
            Self::Unicode(regex) => regex.is_match(text),
        }
    }
}

impl RuleBook {
    /// Every place where a rules file counts, whether or not one is there.
    pub(crate) fn places(host: &Host) -> Vec<PathBuf> {
        let users = host.setting_path("PERMISSION_RULES_PATH").map_or_else(
            || FILE_NAMES.iter().flat_map(|name| host.home.readable(name)).collect(),
            |named| vec![named],
        );
        FILE_NAMES.iter().map(|name| Path::new(SYSTEM_DIR).join(name)).chain(users).collect()
    }

    pub(super) fn load(host: &Host) -> Result<Self> {
        let named = host.setting_path("PERMISSION_RULES_PATH");
        let paths = Self::places(host)
            .into_iter()
            .filter(|path| Some(path) == named.as_ref() || fs::may_exist(path));
        let read = |path: PathBuf| {
            RuleFile::read(&path).map_err(|why| {
                Error::new(
                    Code::InvalidInput,
                    format!("the permission rules in {} cannot be used: {why}", path.display()),
                )
                .suggest("No call runs until the owner of that file mends it.")
            })
        };
        Ok(Self { files: paths.map(read).collect::<Result<_>>()?, user_home: host.env.user_home() })
    }

    pub(crate) fn texts(&self) -> Vec<(PathBuf, String)> {
        self.files.iter().map(|file| (file.path.clone(), file.text.clone())).collect()
    }

    /// Each file, with the number of its rules.
    pub fn files(&self) -> impl Iterator<Item = (&Path, usize)> {
        self.files.iter().map(|file| (file.path.as_path(), file.rules.len()))
    }
}

impl RuleFile {
    fn read(path: &Path) -> Result<Self, String> {
        if path.exists() && !path.is_file() {
            return Err("it is not a regular file".to_owned());
        }
        let text = fs::read_text(path, MAX_FILE_BYTES).map_err(|error| error.to_string())?;
        Self::from_text(path, text)
    }

    pub(super) fn from_text(path: &Path, text: String) -> Result<Self, String> {
        let is_yaml = path
            .extension()
            .is_some_and(|e| e.eq_ignore_ascii_case("yaml") || e.eq_ignore_ascii_case("yml"));
        let rules = Self::parse(&text, is_yaml)?;
        Ok(Self { path: path.to_owned(), text, ..rules })
    }

    pub(super) fn parse(text: &str, is_yaml: bool) -> Result<Self, String> {
        let file: Self = if is_yaml {
            let mut options = serde_saphyr::Options::default();
            options.strict_booleans = true;
            options.leading_zero_numbers_as_strings = true;
            options.with_snippet = false;
            serde_saphyr::from_str_with_options(text, options).map_err(|error| error.to_string())?
        } else {
            serde_json::from_str(text).map_err(|error| error.to_string())?
        };
        file.check().map(|()| file)
    }

    fn check(&self) -> Result<(), String> {
        let version = self
            .schema_version
            .as_str()
            .map_or_else(|| self.schema_version.to_string(), str::to_owned);
        let is_first = match (version.as_str(), self.default) {
            ("1", None) => true,
            ("2", Some(_)) => false,
            ("1", _) => return Err("`default` needs schema_version \"2\"".to_owned()),
            ("2", _) => return Err("`default` is missing; it is `allow` or `deny`".to_owned()),
            _ => return Err("`schema_version` must be \"1\" or \"2\"".to_owned()),
        };
        if self.rules.len() > MAX_RULES {
            return Err(format!("it is over the limit of {MAX_RULES} rules"));
        }
        let mut ids = HashSet::with_capacity(self.rules.len());
        self.rules.iter().try_for_each(|rule| {
            let fault = if ids.insert(&rule.id) {
                rule.fault(is_first)
            } else {
                Some("its id is used twice".to_owned())
            };
            fault.map_or(Ok(()), |fault| Err(format!("the rule `{}`: {fault}", rule.id)))
        })
    }
}

impl Rule {
    fn fault(&self, is_first_version: bool) -> Option<String> {
        let Conditions { site, command, resources, resource_summary, arguments, .. } =
            &self.conditions;
        let lists = resources.values().chain(resource_summary);
        let mut names =
            [&self.id].into_iter().chain(site).chain(command).chain(lists.clone().flatten());
        let mut domains = resources.get(&Bucket::Domains).into_iter().flatten();
        let mut paths = resources.get(&Bucket::Paths).into_iter().flatten();
        let fault = if is_first_version && (self.decision == Decision::Allow || arguments.is_some())
        {
            "`allow` and `arguments` need schema_version \"2\"".to_owned()
        } else if names.any(|name| name.trim().is_empty()) {
            "a name in it is empty".to_owned()
        } else if let Some(name) = site.iter().chain(command).find(|name| name.contains('*')) {
            format!(
                "`{name}` would match nothing, since there are no wildcards; leave the key out to match any"
            )
        } else if let Some(domain) = domains.find(|domain| !super::matching::is_domain(domain)) {
            format!("`{domain}` is not a domain, an address or an address range")
        } else if let Some(path) = paths.find(|path| path.contains('*')) {
            format!("`{path}` has a wildcard; a path covers all that is below it")
        } else if arguments.as_ref().is_some_and(|all| !(1..=MAX_ARGUMENTS).contains(&all.len())) {
            format!("`arguments` has 1 to {MAX_ARGUMENTS} names")
        } else {
            return arguments
                .iter()
                .flatten()
                .find_map(|(name, c)| Some(format!("the argument `{name}` {}", c.fault()?)));
        };
        Some(fault)
    }
}

impl Constraint {
    fn fault(&self) -> Option<String> {
        match self {
            Self { min: None, max: None, max_length: None, pattern: None, allowed: None } => {
                Some("has no constraint".to_owned())
            }
            Self { min: Some(min), max: Some(max), .. } if min.as_f64() > max.as_f64() => {
                Some("has `min` above `max`".to_owned())
            }
            Self { allowed: Some(values), .. }
                if !(1..=MAX_ALLOWED_VALUES).contains(&values.len()) =>
            {
                Some(format!("needs 1 to {MAX_ALLOWED_VALUES} `allowed` values"))
            }
            _ => None,
        }
    }
}
