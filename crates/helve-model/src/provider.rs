//! Who serves models: where, in which protocol, and with which key.

use std::time::SystemTime;

use helve_core::{Error, Result, spelling};
use helve_exec::web::{self, Url};
use helve_sys::Environment;

use crate::codex;
use crate::protocol::{Chat, Gemini, Messages, Protocol, Responses};

/// The variable that holds the key of any provider, ahead of that provider's own.
const ANY_KEY: &str = "UAH_LLM_API_KEY";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Login {
    None,
    Optional,
    /// The first of these variables that is set.
    Key(&'static [&'static str]),
    Codex,
}

/// A service that models are asked through.
pub struct Provider {
    /// What the user calls it.
    pub name: &'static str,
    /// The model that it is asked for when none is named.
    pub default_model: Option<&'static str>,
    base_url: Option<&'static str>,
    login: Login,
    pub(crate) protocol: &'static dyn Protocol,
}

const fn provider(
    name: &'static str,
    protocol: &'static dyn Protocol,
    base_url: &'static str,
    login: Login,
) -> Provider {
    Provider { name, default_model: None, base_url: Some(base_url), login, protocol }
}

static PROVIDERS: [Provider; 8] = [
    Provider {
        default_model: Some("gpt-6-sol"),
        ..provider(
            Provider::CODEX,
            &Responses,
            "https://chatgpt.com/backend-api/codex",
            Login::Codex,
        )
    },
    Provider {
        default_model: Some("gpt-6-astra"),
        ..provider(
            "openai",
            &Responses,
            "https://api.openai.com/v1",
            Login::Key(&["OPENAI_API_KEY"]),
        )
    },
    provider(
        Provider::OPENROUTER,
        &Responses,
        "https://openrouter.ai/api/v1",
        Login::Key(&["OPENROUTER_API_KEY"]),
    ),
    provider(
        "fireworks",
        &Responses,
        "https://api.fireworks.ai/inference/v1",
        Login::Key(&["FIREWORKS_API_KEY"]),
    ),
    provider("ollama", &Responses, "http://localhost:11434/v1", Login::None),
    provider(
        "anthropic",
        &Messages,
        "https://api.anthropic.com",
        Login::Key(&["ANTHROPIC_API_KEY"]),
    ),
    provider(
        "gemini",
        &Gemini,
        "https://generativelanguage.googleapis.com",
        Login::Key(&["GEMINI_API_KEY", "GOOGLE_API_KEY"]),
    ),
    Provider {
        name: "chat",
        default_model: None,
        base_url: None,
        login: Login::Optional,
        protocol: &Chat,
    },
];

/// What proves to a provider who is asking.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Credential {
    pub(crate) secret: Option<String>,
    pub(crate) account: Option<String>,
    /// When it ends, if it says.
    pub expires: Option<SystemTime>,
}

impl Provider {
    /// The name of a Codex subscription.
    pub const CODEX: &str = "openai-codex";
    pub(crate) const OPENROUTER: &str = "openrouter";

    /// The provider called `name`.
    pub fn named(name: &str) -> Result<&'static Self> {
        PROVIDERS.iter().find(|it| it.name == name).ok_or_else(|| {
            let names = PROVIDERS.each_ref().map(|it| it.name);
            Error::invalid_input(format!("the provider: {}", spelling::not_one_of(name, &names)))
        })
    }

    /// The variables that it takes its credential from.
    pub fn variables(&self) -> Vec<&'static str> {
        match self.login {
            Login::None => Vec::new(),
            Login::Optional => vec![ANY_KEY],
            Login::Key(own) => [&[ANY_KEY], own].concat(),
            Login::Codex => codex::VARIABLES.into(),
        }
    }

    /// The variables that any provider takes a credential from.
    pub fn all_variables() -> impl Iterator<Item = &'static str> {
        PROVIDERS
            .iter()
            .flat_map(Self::variables)
            .chain(["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_OAUTH_TOKEN"])
    }

    /// Its credential, or why there is none.
    pub fn credential(&self, env: &Environment) -> Result<Credential, String> {
        let secret =
            self.variables().into_iter().find_map(|name| Some((name, env.get(name)?.trim())));
        match (self.login, secret.filter(|(_, key)| !key.is_empty())) {
            (Login::Codex, _) => codex::credential(env),
            (_, Some((name, key))) if !key.bytes().all(|it| it.is_ascii_graphic()) => {
                Err(format!("{name} holds a space or a character that no key has"))
            }
            (Login::Key(own), None) => {
                Err(format!("{} needs a key: set {} or {ANY_KEY}", self.name, own[0]))
            }
            (_, secret) => Ok(Credential {
                secret: secret.map(|(_, key)| key.to_owned()),
                ..Credential::default()
            }),
        }
    }

    /// Where its requests go: to `given`, or else to its own address.
    pub fn base_url(&self, given: Option<&str>) -> Result<Url> {
        let text = given.or(self.base_url).ok_or_else(|| {
            Error::invalid_input(format!("the provider {} has no address of its own", self.name))
                .suggest("Give --base-url, such as http://localhost:8000/v1.")
        })?;
        let url = web::parse_url(text)?;
        let is_loopback =
            url.domain().is_none() && url.host().is_some_and(|host| helve_net::is_loopback(&host));
        if self.login == Login::Codex
            && Some(text.trim_end_matches('/')) != self.base_url
            && !is_loopback
        {
            return Err(Error::invalid_input(
                "a Codex login is sent only to its own service, or to a loopback address",
            ));
        }
        Ok(url)
    }
}
