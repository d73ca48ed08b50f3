//! Settings that may name environment variables, so that a secret need not be stored.

use helve_core::{Code, Error, Result};
use helve_exec::Cx;
use helve_exec::web::Request;
use serde::{Deserialize, Serialize};

/// Text in which `${NAME}`, `${env:NAME}` and `${NAME:-default}` are filled in at each call.
/// `$${` stands for `${`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setting(String);

#[derive(Debug, PartialEq)]
enum Part<'a> {
    Text(&'a str),
    Variable(&'a str, Option<&'a str>),
}

/// The variable that `text` starts with, and what follows it.
fn variable(text: &str) -> Option<(Part<'_>, &str)> {
    let (inside, rest) = text.strip_prefix("${")?.split_once('}')?;
    let inside = inside.strip_prefix("env:").unwrap_or(inside);
    let (name, default) = inside.split_once(":-").map_or((inside, None), |(n, d)| (n, Some(d)));
    Setting::is_variable(name).then_some((Part::Variable(name, default), rest))
}

impl Setting {
    /// Text whose variables are to be filled in.
    pub fn template(text: &str) -> Self {
        Self(text.to_owned())
    }

    /// Text that stays as it is.
    pub fn literal(text: &str) -> Self {
        Self(text.replace("${", "$${"))
    }

    /// Whether `name` can be a variable's.
    pub fn is_variable(name: &str) -> bool {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    }

    fn parts(&self) -> impl Iterator<Item = Part<'_>> {
        let mut rest = self.0.as_str();
        std::iter::from_fn(move || {
            let first = rest.chars().next()?.len_utf8();
            let escaped = rest.strip_prefix("$${").map(|after| (Part::Text("${"), after));
            let part;
            (part, rest) = escaped.or_else(|| variable(rest)).unwrap_or_else(|| {
                let end = rest[first..].find('$').map_or(rest.len(), |at| first + at);
                (Part::Text(&rest[..end]), &rest[end..])
            });
            Some(part)
        })
    }

    /// The variables that it names.
    pub fn variables(&self) -> impl Iterator<Item = String> {
        self.parts().filter_map(|part| match part {
            Part::Variable(name, _) => Some(name.to_owned()),
            Part::Text(_) => None,
        })
    }

    /// Its text, with each variable's value as `value_of` gives it.
    pub fn fill<'a>(
        &'a self,
        value_of: impl Fn(&str) -> Result<Option<&'a str>>,
    ) -> Result<String> {
        let text = |part| match part {
            Part::Text(text) => Ok(text),
            Part::Variable(name, default) => value_of(name)?.or(default).ok_or_else(|| {
                Error::new(Code::AuthRequired, format!("the variable {name} is not set"))
                    .suggest(format!("Set {name}: the source's settings name it."))
            }),
        };
        self.parts().map(text).collect()
    }

    /// Its text, with the variables as the call sees them.
    pub fn read(&self, cx: &Cx) -> Result<String> {
        self.fill(|name| cx.variable(name))
    }
}

/// Named settings: a program's variables, or a service's headers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings(pub Vec<(String, Setting)>);

impl Settings {
    /// The variables that they name.
    pub fn variables(&self) -> impl Iterator<Item = String> {
        self.0.iter().flat_map(|(_, setting)| setting.variables())
    }

    /// Whether one has this name, in any case.
    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|(own, _)| own.eq_ignore_ascii_case(name))
    }

    /// Their values. One that is named like a credential is masked from here on.
    pub fn read(&self, cx: &Cx) -> Result<Vec<(String, String)>> {
        let read = |(name, setting): &(String, Setting)| {
            let value = setting.read(cx)?;
            cx.expose_if_secret(name, value.rsplit(' ').next().unwrap_or_default());
            Ok((name.clone(), value))
        };
        self.0.iter().map(read).collect()
    }

    /// Sets each as a header of `request`.
    pub fn set_as_headers(&self, cx: &Cx, request: &mut Request) -> Result<()> {
        self.read(cx)?.iter().try_for_each(|(name, value)| request.set_header(name, value))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn filled(setting: &Setting) -> Result<String> {
        setting.fill(|name| Ok((name == "A").then_some("${B}")))
    }

    #[test]
    fn variables_are_filled_in_once() {
        let setting = Setting::template("${A} ${env:A} ${B:-b} $A ${not one} $${A} é$");
        assert_eq!(filled(&setting).unwrap(), "${B} ${B} b $A ${not one} ${A} é$");
        assert_eq!(filled(&Setting::template("${B}")).unwrap_err().code, Code::AuthRequired);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn a_literal_stays_as_it_is(text in r"[$${}Aé:-]{0,16}") {
            prop_assert_eq!(filled(&Setting::literal(&text)).unwrap(), text);
        }
    }
}
