//! Uni-CLI's `--expect-domain` and `--expect-path-prefix`: a verb runs only if its page is there.

use helve_browser::SITE;
use helve_core::json::word;
use helve_core::{Code, Error, Result};
use helve_exec::Call;
use url::{Host, Url};

use crate::app::App;
use crate::commands::run::{self, Invocation};
use crate::render::Outcome;

pub(super) const DOMAIN: &str = "--expect-domain";
pub(super) const PATH_PREFIX: &str = "--expect-path-prefix";

/// Where the page must be. Every entry must hold.
#[derive(Default)]
pub(super) struct Whereabouts {
    domains: Vec<String>,
    prefixes: Vec<String>,
}

impl Whereabouts {
    /// Takes the two flags out of `words`.
    pub(super) fn take(words: &mut Vec<String>) -> Result<Option<Self>> {
        let (mut expected, mut rest) = (None::<Self>, std::mem::take(words).into_iter());
        while let Some(word) = rest.next() {
            let (flag, joined) =
                word.split_once('=').map_or((&*word, None), |(flag, value)| (flag, Some(value)));
            if ![DOMAIN, PATH_PREFIX].contains(&flag) {
                let is_last_flag = word == "--";
                words.push(word);
                if is_last_flag {
                    words.extend(rest.by_ref());
                }
                continue;
            }
            let value = joined.map(str::to_owned).or_else(|| rest.next());
            let value = value
                .filter(|it| !it.trim().is_empty() && !it.starts_with('-'))
                .ok_or_else(|| Error::invalid_input(format!("{flag} needs a value")))?;
            let (expected, value) = (expected.get_or_insert_default(), value.trim());
            if flag == DOMAIN {
                let host = Host::parse(value.trim_matches('.')).map_err(|_| {
                    Error::invalid_input(format!("{flag} takes a name alone, such as example.com"))
                })?;
                expected.domains.push(host.to_string());
            } else {
                expected.prefixes.push(format!("/{}", value.trim_start_matches('/')));
            }
        }
        Ok(expected)
    }

    fn check(&self, address: &str) -> Result<()> {
        let url = Url::parse(address).ok();
        let host = url.as_ref().and_then(Url::host_str).unwrap_or_default().trim_end_matches('.');
        let path = url.as_ref().map_or("", Url::path);
        let is_on = |domain: &str| {
            host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
        };
        let elsewhere = self.domains.iter().find(|domain| !is_on(domain));
        let outside = self.prefixes.iter().find(|prefix| !path.starts_with(*prefix));
        elsewhere.or(outside).map_or(Ok(()), |expected| {
            let message = format!("the page is {address}, where {expected} was expected");
            Err(Error::new(Code::ExpectationFailed, message))
        })
    }

    /// Asks the verb's own tab for its address, and runs the verb if that is as expected.
    pub(super) fn run(&self, app: &App, invocation: Invocation) -> Result<Outcome> {
        let (call, warning) = invocation.into_call(app)?;
        let contract = call.operation.contract();
        if contract.param("tab").is_none() {
            return Err(Error::invalid_input(format!(
                "`browser {}` works on no page, so none can be expected",
                contract.id.command()
            )));
        }
        if app.globals.dry_run {
            return run::dry_run(app, call);
        }
        let (url, columns) = (app.executor.resolve(SITE, "url")?, contract.columns.clone());
        let mut args = call.args.clone();
        args.retain(|name, _| url.contract().param(name).is_some());
        let mut unrecorded = app.caller()?;
        unrecorded.records = false;
        let page = app.call_all(vec![Call::new(url, args)], &unrecorded)?.remove(0).result?;
        self.check(&word(&page["url"]))?;
        Ok(Outcome::Envelope { envelope: app.call(call)?, columns, status: 0 }.warn(warning))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_domain_covers_its_subdomains_and_no_lookalike() {
        let line =
            "click --expect-domain .Example.COM e1 --expect-path-prefix=app -- --expect-domain";
        let mut words = Vec::from_iter(line.split(' ').map(str::to_owned));
        let expected = Whereabouts::take(&mut words).unwrap().unwrap();
        assert_eq!(words, ["click", "e1", "--", "--expect-domain"]);
        for good in ["https://example.com/app", "http://a.example.com.:8/app/b?c"] {
            assert!(expected.check(good).is_ok(), "{good}");
        }
        for bad in [
            "https://notexample.com/app",
            "https://example.com.test/app",
            "https://example.com@other.test/app",
            "https://example.com/?/app",
            "about:blank",
            "",
        ] {
            assert!(expected.check(bad).is_err(), "{bad}");
        }
    }
}
