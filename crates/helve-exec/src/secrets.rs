//! The secrets that a call has touched, so that they can be masked wherever they
//! turn up, in any of the encodings that HTTP traffic is likely to give them.

use std::borrow::Cow;
use std::collections::VecDeque;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use base64::prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD, Engine};
use helve_core::Error;
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value;

use crate::policy::covers_host;

/// What stands for a secret. In a recording it matches anything.
pub const MASK: &str = "[redacted]";

/// Masking anything shorter would mangle ordinary text and hide nothing.
const MIN_LENGTH: usize = 6;

/// How widely a value is masked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Secrecy {
    /// It may be a secret, judging by a name: masked in all but an operation's data,
    /// where a wrong guess would spoil a result.
    Suspected,
    /// It is one: masked everywhere.
    Known,
}

#[derive(Debug)]
struct Secret {
    /// The value itself comes first.
    spellings: Vec<String>,
    secrecy: Secrecy,
    /// The only domain that it may be sent to, if it has one.
    domain: Option<String>,
}

#[derive(Debug, Default)]
pub(crate) struct Secrets(Vec<Secret>);

/// Whether a parameter, field or argument of this name is likely to hold a secret.
/// Narrower than for headers, since `key` and `page_token` are usually just data.
pub fn is_secret_name(name: &str) -> bool {
    const ENDINGS: &[&str] = &[
        "accesskey",
        "accesstoken",
        "apikey",
        "apitoken",
        "authtoken",
        "idtoken",
        "password",
        "privatekey",
        "privatetoken",
        "refreshtoken",
        "secret",
    ];
    let name = name.to_ascii_lowercase().replace(['_', '-'], "");
    name == "token" || ENDINGS.iter().any(|ending| name.ends_with(ending))
}

fn spellings(value: &str) -> Vec<String> {
    let escaped = utf8_percent_encode(value, NON_ALPHANUMERIC).to_string();
    let component =
        ["-", "_", ".", "~", "!", "*", "'", "(", ")"].iter().fold(escaped.clone(), |text, mark| {
            text.replace(&utf8_percent_encode(mark, NON_ALPHANUMERIC).to_string(), mark)
        });
    let form: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
    let quoted = Value::from(value).to_string();
    let json = &quoted[1..quoted.len() - 1];
    let hex = helve_core::text::hex(value.as_bytes());
    let html = value
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;");
    let mut all = vec![value.to_owned(), component.replace("%2F", "/"), component, escaped, form];
    all.extend([
        percent_decode_str(value).decode_utf8_lossy().into(),
        json.replace('/', "\\/"),
        json.to_owned(),
        html,
        hex,
    ]);
    // Inside a longer text, base64 spells a value in one of three ways, between edges that vary.
    for (engine, offset) in [BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD]
        .iter()
        .flat_map(|e| (0..3).map(move |o| (e, o)))
    {
        let encoded = engine.encode([&[0; 2][..offset], value.as_bytes()].concat());
        all.push(encoded[(offset * 8).div_ceil(6)..(offset + value.len()) * 8 / 6].to_owned());
    }
    let mut seen = std::collections::HashSet::new();
    all.retain(|spelling| spelling.len() >= MIN_LENGTH && seen.insert(spelling.clone()));
    all
}

impl Secrets {
    pub(crate) fn add(&mut self, value: &str, secrecy: Secrecy, domain: Option<&str>) {
        let value = value.trim();
        if value.len() < MIN_LENGTH || value.contains(MASK) {
            return;
        }
        match self.0.iter_mut().find(|secret| secret.spellings[0] == value) {
            Some(known) => {
                known.secrecy = known.secrecy.max(secrecy);
                known.domain = known.domain.take().or(domain.map(str::to_owned));
            }
            None => self.0.push(Secret {
                spellings: spellings(value),
                secrecy,
                domain: domain.map(str::to_owned),
            }),
        }
    }

    /// The domain of a secret that is in `text` but does not belong to `host`.
    pub(crate) fn stray<'a>(&'a self, text: &str, host: &str) -> Option<&'a str> {
        self.0.iter().find_map(|secret| {
            let domain = secret.domain.as_deref().filter(|domain| !covers_host(domain, host))?;
            secret.spellings.iter().any(|spelling| text.contains(spelling)).then_some(domain)
        })
    }

    /// Masks the secrets that are at least as sure as `least`.
    pub(crate) fn masker(&self, least: Secrecy) -> Masker {
        let sure = self.0.iter().filter(|secret| secret.secrecy >= least);
        let spellings: Vec<_> = sure.flat_map(|secret| secret.spellings.iter().cloned()).collect();
        let automaton = (!spellings.is_empty()).then(|| {
            let mut builder = AhoCorasick::builder();
            // Case is ignored for the sake of percent escapes and hex, which come in both.
            builder
                .match_kind(MatchKind::LeftmostLongest)
                .ascii_case_insensitive(true)
                .kind(Some(AhoCorasickKind::NoncontiguousNFA));
            builder.build(&spellings).expect("secrets are bounded by the size of their files")
        });
        Masker { automaton, spellings }
    }
}

pub(crate) struct Masker {
    automaton: Option<AhoCorasick>,
    spellings: Vec<String>,
}

/// Masks the passwords that a back end has met, in all that it gives out.
pub struct Redactor {
    passwords: VecDeque<String>,
    pub(crate) masker: Masker,
}

impl Default for Redactor {
    fn default() -> Self {
        Self { passwords: VecDeque::new(), masker: Secrets::default().masker(Secrecy::Known) }
    }
}

impl Redactor {
    /// How many passwords are remembered. The oldest goes first.
    const KEPT: usize = 256;

    /// One that masks these, however many they are.
    pub fn of(known: &[String]) -> Self {
        let mut secrets = Secrets::default();
        known.iter().for_each(|value| secrets.add(value, Secrecy::Known, None));
        Self { passwords: VecDeque::new(), masker: secrets.masker(Secrecy::Known) }
    }

    /// Whether `text` is a password, however short.
    pub fn knows(&self, text: &str) -> bool {
        self.passwords.iter().any(|known| known == text)
    }

    /// Masks `password` from now on, unless it is so short that it could be any text.
    pub fn learn(&mut self, password: &str) {
        if password.is_empty() || self.knows(password) {
            return;
        }
        self.passwords.push_front(password.to_owned());
        self.passwords.truncate(Self::KEPT);
        self.masker = Self::of(self.passwords.make_contiguous()).masker;
    }

    /// Masks every string in `value`.
    pub fn value(&self, value: &mut Value) {
        self.masker.value(value);
    }

    /// Masks a message.
    pub fn text(&self, text: &str) -> String {
        self.masker.message(text)
    }

    /// Masks a failure.
    pub fn error(&self, error: Error) -> Error {
        self.masker.error(error)
    }
}

impl Masker {
    pub(crate) fn bytes<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        match self.automaton.as_ref().filter(|automaton| automaton.is_match(bytes)) {
            Some(automaton) => {
                automaton.replace_all_bytes(bytes, &vec![MASK; self.spellings.len()]).into()
            }
            None => bytes.into(),
        }
    }

    pub(crate) fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match self.bytes(text.as_bytes()) {
            Cow::Borrowed(_) => text.into(),
            Cow::Owned(masked) => String::from_utf8_lossy(&masked).into_owned().into(),
        }
    }

    /// Text in which an excerpt or `truncate` may have cut a secret short with `...`.
    pub(crate) fn message(&self, text: &str) -> String {
        let mask_end = |piece: &str| {
            let Some(start) = piece.strip_suffix("...") else { return piece.to_owned() };
            let begun = self.spellings.iter().flat_map(|spelling| {
                let ends = spelling
                    .get(..MIN_LENGTH)
                    .filter(|first| start.contains(first))
                    .map_or(0, |_| spelling.len());
                (MIN_LENGTH..ends).filter_map(|length| spelling.get(..length))
            });
            match begun.filter(|beginning| start.ends_with(beginning)).map(str::len).max() {
                Some(length) => format!("{}{MASK}...", &start[..start.len() - length]),
                None => piece.to_owned(),
            }
        };
        self.text(text).split_inclusive("...").map(mask_end).collect()
    }

    /// Masks every string and key, and says whether anything was masked.
    pub(crate) fn value(&self, value: &mut Value) -> bool {
        match value {
            _ if self.automaton.is_none() => false,
            Value::String(text) if text.contains("...") => {
                let masked = self.message(text);
                std::mem::replace(text, masked) != *text
            }
            Value::String(text) => match self.text(text) {
                Cow::Owned(masked) => {
                    *text = masked;
                    true
                }
                Cow::Borrowed(_) => false,
            },
            Value::Array(items) => {
                items.iter_mut().map(|item| self.value(item)).filter(|masked| *masked).count() > 0
            }
            Value::Object(object) => {
                let in_keys = object.keys().any(|key| matches!(self.text(key), Cow::Owned(_)));
                if in_keys {
                    *object = std::mem::take(object)
                        .into_iter()
                        .map(|(key, item)| (self.text(&key).into(), item))
                        .collect();
                }
                object.values_mut().map(|item| self.value(item)).filter(|masked| *masked).count()
                    > 0
                    || in_keys
            }
            _ => false,
        }
    }

    pub(crate) fn error(&self, mut error: Error) -> Error {
        error.message = self.message(&error.message);
        error.suggestion = error.suggestion.as_deref().map(|suggestion| self.message(suggestion));
        error.details.iter_mut().for_each(|details| _ = self.value(details));
        error
    }
}

#[cfg(test)]
mod tests {
    use base64::prelude::BASE64_STANDARD;
    use proptest::prelude::*;

    use super::*;

    fn masker(secret: &str) -> Masker {
        let mut secrets = Secrets::default();
        secrets.add(secret, Secrecy::Known, None);
        secrets.masker(Secrecy::Known)
    }

    #[test]
    fn a_secret_cut_short_by_an_excerpt_is_masked() {
        assert_eq!(
            masker("sk-live-0123456789").message("got sk-live-01... and more..."),
            "got [redacted]... and more..."
        );
    }

    proptest! {
        #[test]
        fn no_encoding_of_a_secret_survives(secret in r#"k[a-zA-Z0-9+/=&"\\ é_.-]{10,30}z"#, user in "[a-z]{0,5}") {
            let masker = masker(&secret);
            let form = url::form_urlencoded::Serializer::new(String::new()).append_pair("t", &secret).finish();
            prop_assert_eq!(masker.text(&form), "t=[redacted]");
            prop_assert_eq!(masker.message(&serde_json::json!([secret]).to_string()), "[\"[redacted]\"]");
            let basic = masker.message(&BASE64_STANDARD.encode(format!("{user}:{secret}")));
            prop_assert!(basic.contains(MASK) && basic.len() <= MASK.len() + 12, "{basic}");
        }
    }
}
