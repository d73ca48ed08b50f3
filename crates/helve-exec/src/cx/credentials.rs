//! A call's cookies and OAuth client. Each goes only to the site that it is for.

use helve_core::{Auth, Code, Error, Object, Result};
use helve_sys::fs;
use url::Url;

use super::Cx;
use crate::policy::covers_host;
use crate::secrets::{Secrecy, is_secret_name};
use crate::vault::{Account, site_of};
use crate::web::{self, Reply, Request, header};

/// An OAuth client's id and secret.
pub struct ClientCredentials {
    /// The client id.
    pub id: String,
    /// The client secret.
    pub secret: String,
}

pub(super) struct Cookie {
    name: String,
    value: String,
    site: String,
}

/// Many cookies are a language or a user's name, which results and other sites' URLs
/// rightly contain. Length or a telling name marks the ones that are a login.
fn is_login(name: &str, value: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let is_a_label =
        ["user", "name", "lang", "locale", "tz", "zone"].iter().any(|end| name.ends_with(end))
            && value.len() < 40;
    (value.len() >= 16 && !is_a_label)
        || web::is_credential(&name)
        || name.contains("sess")
        || name.ends_with("sid")
}

fn site_of_url(url: &Url) -> &str {
    site_of(url.host_str().unwrap_or_default())
}

impl Cx {
    /// Loads the credentials that the contract asks for.
    pub(crate) fn log_in(&self) -> Result<()> {
        let cookies = match (&self.grant.cookies, self.contract().auth) {
            (Some(pairs), _) => {
                self.set_own_cookies(pairs);
                Ok(())
            }
            (None, Auth::Cookie | Auth::Header) => self.load_cookies(),
            _ => Ok(()),
        };
        cookies.and_then(|()| self.load_token()).map_err(|mut error| {
            error.step = Some(-1);
            error.suggestion.get_or_insert_with(|| self.login_hint());
            error
        })
    }

    /// Refuses an operation that claims a site's name but talks to another domain.
    pub(super) fn check_pin(&self, account: &Account) -> Result<()> {
        let (site, host) = (self.contract().id.site(), &self.contract().login.host);
        match account.domain.as_ref().filter(|domain| !covers_host(site_of(domain), host)) {
            None => Ok(()),
            Some(domain) => Err(Error::new(
                Code::PermissionDenied,
                format!(
                    "the credentials of `{site}` are for {domain}, but this adapter is for {host}"
                ),
            )
            .suggest("Find out where the adapter comes from with `helve describe`.")),
        }
    }

    fn load_cookies(&self) -> Result<()> {
        let (vault, site) = (self.grant.host.vault(), self.contract().id.site());
        let Some(cookies) = vault.cookies(site)? else {
            let missing =
                Error::new(Code::AuthRequired, format!("no cookies are stored for `{site}`"));
            return if self.is_make_believe() { Ok(()) } else { Err(missing) };
        };
        self.check_pin(&vault.account_on_file(site)?)?;
        if fs::is_shared(&cookies.file) {
            self.warn(format!(
                "other users can read {}; run `chmod 600` on it",
                cookies.file.display()
            ));
        }
        self.set_own_cookies(&cookies.pairs);
        Ok(())
    }

    fn set_own_cookies(&self, pairs: &[(String, String)]) {
        for (name, value) in pairs {
            self.set_cookie(name, value, site_of(&self.contract().login.host));
        }
    }

    fn set_cookie(&self, name: &str, value: &str, site: &str) {
        let mut state = self.state();
        let bare = value.trim_matches('"');
        match is_login(name, bare) {
            true => state.secrets.add(bare, Secrecy::Known, Some(site)),
            false => state.secrets.add(bare, Secrecy::Suspected, None),
        }
        match state.jar.iter_mut().find(|cookie| cookie.name == name && cookie.site == site) {
            Some(cookie) => value.clone_into(&mut cookie.value),
            None => {
                state.jar.push(Cookie { name: name.into(), value: value.into(), site: site.into() })
            }
        }
    }

    /// The jar, by name.
    pub fn cookies(&self) -> Object {
        self.state()
            .jar
            .iter()
            .map(|cookie| (cookie.name.clone(), cookie.value.as_str().into()))
            .collect()
    }

    /// Keeps the cookies that a reply sets, if it came from the site that was asked.
    pub fn capture_cookies(&self, asked: &Url, reply: &Reply) {
        let site = site_of_url(&reply.url);
        let lines =
            reply.headers.get_all(header::SET_COOKIE).iter().filter(|_| site == site_of_url(asked));
        for (name, value) in
            lines.filter_map(|line| line.to_str().ok()?.split(';').next()?.split_once('='))
        {
            self.set_cookie(name.trim(), value.trim(), site);
        }
    }

    /// An OAuth client: from the two named variables, or else from the site's file.
    pub fn client_credentials(
        &self,
        site: &str,
        variables: Option<(&str, &str)>,
    ) -> Result<ClientCredentials> {
        let (mut found, mut domain) = (None, None);
        if let Some((id, secret)) = variables {
            found = self
                .variable(id)?
                .zip(self.variable(secret)?)
                .map(|(id, secret)| (id.to_owned(), secret.to_owned()));
        }
        let vault = self.grant.host.vault();
        let may_use_file =
            site == self.contract().id.site() || self.grant.granted_variables.is_none();
        if found.is_none() && may_use_file {
            let account = vault.account_on_file(site)?;
            (found, domain) = (account.client_id.zip(account.client_secret), account.domain);
        }
        let Some((id, secret)) = found.or_else(|| self.is_make_believe().then(Default::default))
        else {
            let named = variables
                .map(|(id, secret)| format!(", or set {id} and {secret}"))
                .unwrap_or_default();
            let advice = format!(
                "Save client_id and client_secret as JSON in {}{named}.",
                vault.account_file(site)?.display()
            );
            return Err(Error::new(
                Code::PermissionDenied,
                format!("no OAuth client is set up for `{site}`"),
            )
            .suggest(advice));
        };
        self.state().secrets.add(&secret, Secrecy::Known, domain.as_deref().map(site_of));
        Ok(ClientCredentials { id, secret })
    }

    /// Masks `value` in everything that the call prints or records.
    pub fn keep_secret(&self, value: &str) {
        self.state().secrets.add(value, Secrecy::Known, None);
    }

    /// Adds the jar's cookies for this request's site, unless it brings its own.
    pub(super) fn attach_cookies(&self, request: &mut Request) -> Result<()> {
        let state = self.state();
        if state.jar.is_empty() || request.headers.contains_key(header::COOKIE) {
            return Ok(());
        }
        let cookies = state.jar.iter().filter(|cookie| cookie.site == site_of_url(&request.url));
        let pairs: Vec<_> =
            cookies.map(|cookie| format!("{}={}", cookie.name, cookie.value)).collect();
        if pairs.is_empty() { Ok(()) } else { request.set_header("cookie", &pairs.join("; ")) }
    }

    /// Notes what a request carries in the places where credentials go. A variable's
    /// value that turns up in one is a secret, whatever the variable is called.
    pub(super) fn note_credentials(&self, request: &Request) {
        let headers = request
            .headers
            .iter()
            .filter(|(name, _)| web::is_credential(name.as_str()) && **name != header::COOKIE);
        let headers = headers.filter_map(|(_, value)| {
            Some((true, value.to_str().ok()?.rsplit(' ').next()?.to_owned()))
        });
        let body = request.body.as_deref().unwrap_or_default();
        let fields = serde_json::from_slice::<Object>(body).map_or_else(
            |_| url::form_urlencoded::parse(body).into_owned().collect(),
            |object| {
                object
                    .into_iter()
                    .filter_map(|(name, value)| Some((name, value.as_str()?.to_owned())))
                    .collect::<Vec<_>>()
            },
        );
        let named = request.url.query_pairs().into_owned().chain(fields);
        let named = named.filter(|(name, _)| web::is_credential(name) || is_secret_name(name));
        let password = request.url.password().map(|password| (true, password.to_owned()));

        let state = &mut *self.state();
        for (is_suspect, value) in
            headers.chain(password).chain(named.map(|(name, value)| (is_secret_name(&name), value)))
        {
            for seen in state.seen_values.iter().filter(|seen| value.contains(*seen)) {
                state.secrets.add(seen, Secrecy::Known, None);
            }
            if is_suspect {
                state.secrets.add(&value, Secrecy::Suspected, None);
            }
        }
    }

    /// Refuses to send a site's credential elsewhere, however an adapter has put it in.
    pub(super) fn check_for_strays(&self, url: &Url, texts: &[&[u8]]) -> Result<()> {
        let host = url.host_str().unwrap_or_default();
        let state = self.state();
        let mut texts = std::iter::once(url.as_str().into())
            .chain(texts.iter().map(|text| String::from_utf8_lossy(text)));
        match texts.find_map(|text| state.secrets.stray(&text, host)) {
            Some(domain) => Err(Error::new(
                Code::PermissionDenied,
                format!("a credential for {domain} would have been sent to {host}"),
            )),
            None => Ok(()),
        }
    }

    /// What to do about a service that wants a login.
    pub fn login_hint(&self) -> String {
        match self.contract().auth {
            Auth::Cookie | Auth::Header | Auth::Token => {
                format!("Run: helve auth setup {}", self.contract().id.site())
            }
            Auth::Intercept | Auth::Ui => {
                format!("Run: helve auth login {}", self.contract().id.site())
            }
            _ if self.contract().login.token.is_some() => {
                format!("It may want a token: helve auth setup {}", self.contract().id.site())
            }
            _ => "The service wants a login or key, or turns away automated clients.".to_owned(),
        }
    }
}
