//! Telling credentials from other values, and naming where each will be kept.

use helve_drift::names::words;
use helve_exec::web::is_credential;
use helve_exec::{MASK, is_secret_name};

use crate::har::Exchange;
use crate::yaml::{Yaml, member};

/// How the names of cookies start that say nothing of who is signed in.
const IDLE_COOKIES: &[&str] = &[
    "__cf", "__g", "__hs", "__stripe", "__utm", "_cl", "_fb", "_g", "_hj", "_pk", "_uet", "ajs_",
    "amp_", "awsalb", "cf_", "mp_", "optanon",
];
const IDLE_WORDS: &[&str] = &[
    "consent",
    "cookieconsent",
    "currency",
    "lang",
    "language",
    "locale",
    "theme",
    "timezone",
    "tz",
];

/// Names of keys that say nothing of being one.
const KEYS: &[&str] =
    &["appid", "clientid", "jsessionid", "jwt", "passwd", "phpsessid", "pwd", "sid", "sig"];

/// How the keys of well-known services start.
const KEY_STARTS: &[&str] = &[
    "AIza",
    "AKIA",
    "gho_",
    "ghp_",
    "ghs_",
    "ghu_",
    "github_pat_",
    "glpat-",
    "rk_live_",
    "sk-",
    "sk_",
    "xoxb-",
    "xoxp-",
];

/// Whether `value` is one long word of letters and digits, as no person writes.
pub(crate) fn looks_random(value: &str) -> bool {
    let is_mixed = |run: &str| {
        run.len() >= 12
            && run.contains(|c: char| c.is_ascii_digit())
            && run.contains(char::is_alphabetic)
    };
    let is_uuid = value.len() == 36 && value.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    value.len() >= 20
        && value.chars().all(|c| c.is_ascii_alphanumeric() || "_-+/=:".contains(c))
        && !value.contains("://")
        && (is_uuid || value.split(['_', '-', '/', ':']).any(is_mixed))
}

/// Whether `value` is a credential, whatever it is called.
pub(crate) fn is_key(value: &str) -> bool {
    (value.starts_with("eyJ") && value.split('.').count() == 3)
        || (KEY_STARTS.iter().any(|start| value.starts_with(start)) && looks_random(value))
}

pub(crate) fn is_csrf(name: &str) -> bool {
    ["csrf", "nonce", "xsrf"].iter().any(|word| name.to_lowercase().contains(word))
}

/// Whether a header, parameter or field of this name and value is a credential.
pub(crate) fn is_secret(name: &str, value: &str) -> bool {
    let is_random =
        value.len() >= 20 || (value.len() >= 8 && value.contains(|c: char| c.is_ascii_digit()));
    let is_named = is_credential(name) || is_csrf(name) || KEYS.contains(&&*words(name).concat());
    let is_paging = words(name)
        .iter()
        .any(|word| ["continuation", "cursor", "next", "page", "pagination"].contains(&&**word));
    value.contains(MASK)
        || is_key(value)
        || (!value.is_empty() && !is_paging && (is_secret_name(name) || (is_named && is_random)))
}

/// As [`is_secret`]. A header that is named like a credential is one, however it looks.
pub(crate) fn is_secret_header(name: &str, value: &str) -> bool {
    is_credential(name) || is_secret(name, value)
}

pub(crate) fn is_idle(cookie: &str) -> bool {
    let name = cookie.to_lowercase();
    IDLE_COOKIES.iter().any(|start| name.starts_with(start) && !name.contains("sess"))
        || is_csrf(&name)
        || words(cookie).iter().any(|word| IDLE_WORDS.contains(&word.as_str()))
}

/// The name of the variable that holds `what` for a site.
pub(crate) fn variable(site: &str, what: &str) -> String {
    let what = words(what).into_iter().filter(|word| word != "x" && word.is_ascii());
    let name = words(site).into_iter().chain(what).collect::<Vec<_>>().join("_").to_uppercase();
    if name.starts_with(|c: char| c.is_ascii_digit()) { format!("_{name}") } else { name }
}

pub(crate) fn add_once(names: &mut Vec<String>, name: &str) {
    if !names.iter().any(|known| known == name) {
        names.push(name.to_owned());
    }
}

/// The credentials of one adapter.
#[derive(Debug, Default)]
pub(crate) struct Login {
    /// The keys of its `auth` block.
    token: Vec<(&'static str, String)>,
    variables: Vec<String>,
    /// The cookies that it cannot do without, if it needs any.
    cookies: Option<Vec<String>>,
}

impl Login {
    /// Takes note of the cookies that every request carried.
    pub(crate) fn of(samples: &[&Exchange]) -> Self {
        let is_everywhere = |name: &&String| {
            samples.iter().all(|it| it.cookies.iter().any(|(other, _)| other == *name))
        };
        let names = samples.iter().take(1).flat_map(|it| &it.cookies).map(|(name, _)| name);
        let mut names: Vec<_> =
            names.filter(is_everywhere).filter(|name| !is_idle(name)).cloned().collect();
        let is_needed = !names.is_empty();
        names.retain(|name| {
            ["auth", "sess", "sid", "token"].iter().any(|word| name.to_lowercase().contains(word))
        });
        Self { cookies: is_needed.then_some(names), ..Self::default() }
    }

    /// The expression of a credential, or `None` if the `auth` block supplies it.
    /// `place` is that block's key for where it goes, if it can go there.
    pub(crate) fn refer(
        &mut self,
        site: &str,
        model: &Exchange,
        place: Option<&'static str>,
        (name, value): (&str, &str),
    ) -> Option<String> {
        let is_source = |(cookie, own): &&(String, String)| match value == MASK {
            true => is_csrf(cookie) && is_csrf(name),
            false => {
                own == value
                    || percent_encoding::percent_decode_str(own).decode_utf8_lossy() == value
            }
        };
        if let Some((cookie, own)) = model.cookies.iter().find(is_source) {
            add_once(self.cookies.get_or_insert_default(), cookie);
            let read = format!("cookies{}", member(cookie, false));
            return Some(if own == value {
                read
            } else {
                format!("decodeURIComponent({read} ?? '')")
            });
        }
        let Some(place) = place.filter(|_| self.token.is_empty() && !is_csrf(name)) else {
            let variable = variable(site, name);
            add_once(&mut self.variables, &variable);
            return Some(format!("env.{variable}"));
        };
        self.token.push(("env", variable(site, "token")));
        let scheme = value
            .split_once(' ')
            .map(|(scheme, _)| scheme)
            .filter(|it| it.len() < 16 && it.chars().all(char::is_alphabetic));
        match (name, scheme) {
            ("authorization", Some("Bearer")) => {}
            ("authorization", None) if value == MASK => {}
            ("authorization", None) => self.token.push(("prefix", String::new())),
            _ => {
                self.token.extend((name != "authorization").then(|| (place, name.to_owned())));
                self.token.extend(
                    scheme
                        .filter(|_| place == "header")
                        .map(|scheme| ("prefix", format!("{scheme} "))),
                );
            }
        }
        None
    }

    /// Cookies that came along with a token are the page's, and not what the service asks for.
    fn needs_cookies(&self, is_read: bool) -> bool {
        self.cookies.is_some() && (self.token.is_empty() || is_read)
    }

    /// The top-level keys that say so. `reads_cookies` is whether a step names one.
    pub(crate) fn keys(&self, reads_cookies: bool) -> Vec<(&'static str, Yaml)> {
        let cookies = self.cookies.as_ref().filter(|_| self.needs_cookies(reads_cookies));
        let token = self.token.iter().map(|(key, value)| (*key, Yaml::text(value)));
        let keys = [
            cookies.map(|_| ("strategy", Yaml::text("cookie"))),
            cookies
                .filter(|names| !names.is_empty())
                .map(|names| ("auth_cookies", Yaml::words(names))),
            (!self.token.is_empty()).then(|| ("auth", Yaml::map(token).inline())),
            (!self.variables.is_empty()).then(|| ("env", Yaml::words(&self.variables))),
        ];
        keys.into_iter().flatten().collect()
    }

    /// What the user must provide, in words.
    pub(crate) fn needs(&self, site: &str, host: &str, reads_cookies: bool) -> Vec<String> {
        let cookies = self.needs_cookies(reads_cookies).then(|| {
            format!("cookies: helve auth import {site} -d {host}, or helve browser -s SESSION cookies {host} --save-as {site}")
        });
        let token = self.token.first().map(|(_, variable)| {
            format!("a token: set {variable}, or run helve auth setup {site}")
        });
        let variables = self.variables.iter().map(|name| format!("the variable {name}"));
        cookies.into_iter().chain(token).chain(variables).collect()
    }
}
