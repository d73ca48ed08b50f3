//! Who serves models: where, in which protocol, and with which key.

use std::time::SystemTime;

use helve_core::{Error, Result, spelling};
use helve_exec::web::{self, Url};
use helve_sys::Environment;

use crate::protocol::{Chat, Gemini, Interactions, Messages, Protocol, Responses, Tzafon, Yutori};
use crate::{Effort, codex};

/// The variable that holds the key of any provider, ahead of that provider's own.
pub(crate) const ANY_KEY: &str = "UAH_LLM_API_KEY";
/// The one variable that holds a token of OAuth's, and no key.
pub(crate) const OAUTH_TOKEN: &str = "ANTHROPIC_OAUTH_TOKEN";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Login {
    None,
    Optional,
    /// The first of these variables that is set.
    Key(&'static [&'static str]),
    Codex,
}

/// How a service differs from others that speak its protocol.
pub(crate) struct Habits {
    /// The efforts that it takes, from the least.
    efforts: &'static [Effort],
    /// Whether its models are to make one call a turn.
    pub(crate) is_serial: bool,
    /// Whether it is asked for its reasoning, encrypted.
    pub(crate) encrypts: bool,
    /// Whether a picture goes inside its tool's message, though the protocol takes only text there.
    pub(crate) shows_results: bool,
}

impl Habits {
    const USUAL: Self = {
        use Effort::{ExtraHigh, High, Low, Max, Medium, Minimal, Off};
        let efforts = &[Off, Minimal, Low, Medium, High, ExtraHigh, Max];
        Self { efforts, is_serial: false, encrypts: true, shows_results: false }
    };

    const fn thinking(efforts: &'static [Effort]) -> Self {
        Self { efforts, ..Self::USUAL }
    }

    /// The least effort that it takes which is enough, or else its most.
    pub(crate) fn nearest(&self, effort: Effort) -> Option<Effort> {
        self.efforts.iter().find(|it| **it >= effort).or(self.efforts.last()).copied()
    }
}

/// A service that models are asked through.
pub struct Provider {
    /// What the user calls it.
    pub name: &'static str,
    /// The model that it is asked for when none is named.
    pub default_model: Option<&'static str>,
    base_url: Option<&'static str>,
    pub(crate) login: Login,
    pub(crate) protocol: &'static dyn Protocol,
    pub(crate) habits: Habits,
}

const fn provider(
    name: &'static str,
    protocol: &'static dyn Protocol,
    base_url: &'static str,
    login: Login,
) -> Provider {
    let (default_model, base_url) = (None, Some(base_url));
    Provider { name, default_model, base_url, login, protocol, habits: Habits::USUAL }
}

const GOOGLE: &str = "https://generativelanguage.googleapis.com";

#[rustfmt::skip]
static PROVIDERS: [Provider; 14] = {
    use Effort::{ExtraHigh, High, Low, Max, Medium, Minimal, Off};
    use Login::Key;
    const OPENAI: Habits = Habits::thinking(&[Off, Low, Medium, High, ExtraHigh, Max]);
    [
        Provider {
            default_model: Some("gpt-6-sol"),
            habits: OPENAI,
            ..provider(Provider::CODEX, &Responses, "https://chatgpt.com/backend-api/codex", Login::Codex)
        },
        Provider {
            default_model: Some("gpt-6-astra"),
            habits: OPENAI,
            ..provider("openai", &Responses, "https://api.openai.com/v1", Key(&["OPENAI_API_KEY"]))
        },
        provider(Provider::OPENROUTER, &Responses, "https://openrouter.ai/api/v1", Key(&["OPENROUTER_API_KEY"])),
        provider("fireworks", &Responses, "https://api.fireworks.ai/inference/v1", Key(&["FIREWORKS_API_KEY"])),
        provider("ollama", &Responses, "http://localhost:11434/v1", Login::None),
        provider("anthropic", &Messages, "https://api.anthropic.com", Key(&["ANTHROPIC_API_KEY", OAUTH_TOKEN])),
        Provider {
            habits: Habits::thinking(&[Minimal, Low, Medium, High]),
            ..provider("gemini", &Gemini, GOOGLE, Key(&["GEMINI_API_KEY", "GOOGLE_API_KEY"]))
        },
        Provider {
            habits: Habits::thinking(&[Minimal, Low, Medium, High]),
            ..provider("google", &Interactions, GOOGLE, Key(&["GOOGLE_API_KEY", "GEMINI_API_KEY"]))
        },
        Provider {
            habits: Habits { is_serial: true, encrypts: false, ..Habits::thinking(&[Minimal, Low, Medium, High, ExtraHigh]) },
            ..provider("meta", &Responses, "https://api.meta.ai/v1", Key(&["META_API_KEY"]))
        },
        Provider {
            habits: Habits { is_serial: true, ..Habits::thinking(&[Low, Medium, High]) },
            ..provider("xai", &Responses, "https://api.x.ai/v1", Key(&["XAI_API_KEY"]))
        },
        Provider {
            habits: Habits { is_serial: true, ..Habits::thinking(&[Low, High, Max]) },
            ..provider("moonshotai", &Chat, "https://api.moonshot.ai/v1", Key(&["MOONSHOT_API_KEY"]))
        },
        Provider {
            habits: Habits::thinking(&[]),
            ..provider("tzafon", &Tzafon, "https://api.tzafon.ai", Key(&["TZAFON_API_KEY"]))
        },
        Provider {
            habits: Habits { shows_results: true, ..Habits::thinking(&[]) },
            ..provider("yutori", &Yutori, "https://api.yutori.com/v1", Key(&["YUTORI_API_KEY"]))
        },
        Provider { base_url: None, ..provider("chat", &Chat, "", Login::Optional) },
    ]
};

/// What proves to a provider who is asking.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Credential {
    pub(crate) secret: Option<String>,
    pub(crate) account: Option<String>,
    pub(crate) is_oauth: bool,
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
        PROVIDERS.iter().flat_map(Self::variables).chain(["ANTHROPIC_AUTH_TOKEN"])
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
                is_oauth: secret.is_some_and(|(name, _)| name == OAUTH_TOKEN),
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
