//! `helve auth setup`: whichever way of logging in a site's adapters ask for.

use async_trait::async_trait;
use clap::Args;
use helve_core::{
    Auth, Contract, DeviceFlow, Dimension, Effect, Error, Object, OpId, Result, Token, text,
};
use helve_exec::{Call, Cx, Handler, Operation};
use helve_import::mcp;
use serde_json::{Value, json};

use crate::app::App;
use crate::prompt::Terminal;
use crate::render::Outcome;
use crate::sources::{fetch, keep};

const MAX_TOKEN_BYTES: u64 = 16 << 10;

/// About as long as services keep a device code alive.
const SIGN_IN_TIMEOUT_MS: u64 = 15 * 60_000;

#[derive(Debug, Args)]
pub(crate) struct Setup {
    /// The site
    site: String,

    /// Read a token from stdin, instead of asking for one or signing in
    #[arg(long)]
    token_stdin: bool,

    /// Keep the token in the system keychain instead of a file
    #[arg(long)]
    keychain: bool,
}

impl Setup {
    pub(super) fn run(self, app: &App) -> Result<Outcome> {
        if let Some((server, remote)) = fetch::service(app, &self.site)? {
            return self.connect(app, &server, &remote);
        }
        let contract = super::login_of(app, &self.site)
            .ok_or_else(|| app.executor.unknown(&self.site, None))?;
        let data = match &contract.login.token {
            None if self.token_stdin || self.keychain => {
                return Err(Error::invalid_input(format!(
                    "no adapter of `{}` has an `auth` block, so none would send a token",
                    self.site
                )));
            }
            None => self.explain_cookies(app, &contract)?,
            Some(token) if app.globals.dry_run => self.explain_token(token),
            Some(_) if self.token_stdin => self.store(app, &contract, &read_token()?)?,
            Some(Token { device_flow: Some(flow), .. }) => {
                return self.sign_in(app, &contract, flow);
            }
            Some(_) if Terminal::is_present() => {
                let typed =
                    rpassword::prompt_password(format!("Token for {}: ", contract.login.host));
                self.store(
                    app,
                    &contract,
                    &typed.map_err(|error| {
                        Error::invalid_input(format!("cannot read the token: {error}"))
                    })?,
                )?
            }
            Some(token) => self.explain_token(token),
        };
        Ok(Outcome::data(data, &[]))
    }

    /// An MCP server that was added before it had a token has yet to list its tools.
    fn connect(&self, app: &App, server: &mcp::Server, remote: &mcp::Remote) -> Result<Outcome> {
        let errand = remote.sign_in(&self.site, self.keychain);
        let contract = errand.operation.contract();
        match (app.globals.dry_run, self.token_stdin) {
            (true, _) => return crate::commands::run::dry_run(app, fetch::call(&errand)),
            (_, true) => self.store(app, contract, &read_token()?).map(drop)?,
            _ => fetch::run(app, &errand)?,
        }
        if app.executor.catalog().site(&self.site).is_empty() {
            keep::import(
                app.host(),
                &self.site,
                &fetch::run(app, &server.fetch(&self.site, &[]))?,
            )?;
        }
        Ok(Outcome::data(stored(contract, self.keychain), &[]))
    }

    fn explain_cookies(&self, app: &App, contract: &Contract) -> Result<Value> {
        let (site, required) = (&self.site, &contract.login.cookies);
        let file = app.host().vault().cookie_file(site)?;
        let next = match contract.auth {
            Auth::Cookie | Auth::Header => format!(
                "Run `helve auth login {site}`, or take your browser's cookies with `helve auth import {site}`."
            ),
            Auth::Intercept | Auth::Ui => format!("Run `helve auth login {site}`."),
            _ if !contract.login.variables.is_empty() => {
                format!("Set {}.", contract.login.variables.join(", "))
            }
            _ => "This site's adapters use no stored credentials.".to_owned(),
        };
        Ok(helve_exec::vault::with_storage(json!({
            "site": site,
            "next": next,
            "strategy": contract.auth,
            "cookie_dir": file.parent().map(|dir| dir.display().to_string()),
            "cookie_file": file.display().to_string(),
            "persistence": "explicit",
            "required_cookies": required,
            "template": required.iter().map(|name| (name.clone(), "PASTE_VALUE_HERE")).collect::<Value>(),
        })))
    }

    fn explain_token(&self, token: &Token) -> Value {
        let variable =
            token.variable.as_ref().map(|name| format!(", or set {name}")).unwrap_or_default();
        let next =
            format!("Pipe a token to `helve auth setup {} --token-stdin`{variable}.", self.site);
        json!({ "site": self.site, "strategy": Auth::Token, "stored": false, "next": next })
    }

    fn store(&self, app: &App, contract: &Contract, token: &str) -> Result<Value> {
        let token = token.trim();
        if token.is_empty() || token.contains(char::is_control) {
            return Err(Error::invalid_input("a token is one line of text, and this is not"));
        }
        app.host().vault().amend(&self.site, |account| {
            (account.token, account.domain) =
                (Some(token.to_owned()), Some(contract.login.host.clone()));
            (account.refresh_token, account.expires_at, account.keychain) =
                (None, None, self.keychain);
        })?;
        Ok(stored(contract, self.keychain))
    }

    /// Signing in sends requests, so it is an operation, under the same policy as any.
    fn sign_in(&self, app: &App, site: &Contract, flow: &DeviceFlow) -> Result<Outcome> {
        let id = OpId::new(&self.site, "auth-setup").expect("the site was found in the catalog");
        let mut contract = Contract::new(id, "Sign in", Effect::AccountState);
        contract.reach.uses = vec![Dimension::Network];
        contract.login.host.clone_from(&site.login.host);
        contract.timeout_ms = SIGN_IN_TIMEOUT_MS;
        let operation =
            Operation::new(contract, SignIn { flow: flow.clone(), use_keychain: self.keychain });
        app.call(Call::new(operation, Object::new())).map(Outcome::of)
    }
}

fn stored(contract: &Contract, in_keychain: bool) -> Value {
    let storage = if in_keychain { "keychain" } else { "file" };
    json!({ "site": contract.id.site(), "strategy": Auth::Token, "stored": true, "storage": storage, "domain": contract.login.host })
}

fn read_token() -> Result<String> {
    Ok(text::decode(&crate::input::read_stdin("the token", MAX_TOKEN_BYTES, None)?).into_owned())
}

struct SignIn {
    flow: DeviceFlow,
    use_keychain: bool,
}

#[async_trait]
impl Handler for SignIn {
    async fn run(&self, cx: &Cx, _: Object) -> Result<Value> {
        cx.sign_in(&self.flow, self.use_keychain)
            .await
            .map(|()| stored(cx.contract(), self.use_keychain))
    }
}
