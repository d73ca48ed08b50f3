//! The models that can be chosen by name: those in `models.yaml` here, and the user's own.

use std::fmt;
use std::path::Path;

use helve_core::text::excerpt;
use helve_core::{Code, Error, Result, spelling};
use helve_sys::{Environment, fs};
use serde::Deserialize;

use crate::Provider;
use crate::provider::{ANY_KEY, Login, OAUTH_TOKEN};

const VERSION: u32 = 1;
const MAX_FILE_BYTES: u64 = 1 << 20;
/// Providers that serve whatever the user has chosen or installed, so that any id may be right.
const OPEN: [&str; 5] = ["chat", "ollama", "openrouter", "fireworks", Provider::CODEX];

helve_core::words! {
    /// The tools by which a model works a browser.
    #[derive(Default)]
    pub enum Vocabulary {
        /// helve's functions, with verified plans.
        #[default]
        Functions = "functions",
        /// The same, without the plans.
        Primitives = "primitives",
        /// Anthropic's browser tool.
        Anthropic = "anthropic",
        /// Google's computer use.
        Google = "google",
        /// Tzafon's computer tool.
        Tzafon = "tzafon",
        /// The core set of Yutori's n1.5.
        Yutori = "yutori",
        /// The set of Yutori's n1.
        YutoriN1 = "yutori-n1",
    }
}

impl Vocabulary {
    /// The one provider that has it built in.
    fn provider(self) -> Option<&'static str> {
        match self {
            Self::Functions | Self::Primitives => None,
            Self::YutoriN1 => Some("yutori"),
            _ => Some(self.as_str()),
        }
    }
}

/// A model, and how it is reached. It is shown as `provider:id`.
#[derive(Clone)]
pub struct Model {
    /// Who serves it.
    pub provider: &'static Provider,
    /// Their name for it.
    pub id: String,
    /// A person's.
    pub name: String,
    /// How it works a browser.
    pub vocabulary: Vocabulary,
    /// Its context in tokens.
    pub context_window: Option<u64>,
    /// The most tokens of one response.
    pub max_output_tokens: Option<u64>,
    /// Replaces the provider's address.
    pub base_url: Option<String>,
    /// The variable that holds its key, if not the provider's.
    pub key_variable: Option<String>,
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.provider.name, self.id)
    }
}

impl PartialEq for Model {
    fn eq(&self, other: &Self) -> bool {
        (self.provider.name, &self.id) == (other.provider.name, &other.id)
    }
}

impl Model {
    /// One of which nothing more is known.
    pub fn new(provider: &'static Provider, id: &str) -> Self {
        Self {
            provider,
            id: id.to_owned(),
            name: id.to_owned(),
            vocabulary: Vocabulary::default(),
            context_window: None,
            max_output_tokens: None,
            base_url: None,
            key_variable: None,
        }
    }

    /// The variable that replaces its provider's address.
    fn address_variable(&self) -> String {
        format!("{}_BASE_URL", self.provider.name.to_uppercase().replace('-', "_"))
    }

    /// Its address, if that is not the provider's own.
    pub fn address(&self, env: &Environment) -> Result<Option<String>> {
        let given = self.base_url.as_deref().or(env.get(&self.address_variable()));
        self.provider.base_url(given).map(|_| given.map(str::to_owned)).map_err(|error| {
            let variable = self.address_variable();
            error.suggest(format!("Set {variable} to one such as http://localhost:8000/v1."))
        })
    }

    /// Each variable that its provider reads a credential from, with the value that has it use
    /// this model's own. A key that is meant for any provider never goes to a named one, since
    /// the model can be changed with a keystroke.
    pub fn credentials(&self, env: &Environment) -> Result<Vec<(&'static str, String)>> {
        let value = |name: &str| env.get(name).unwrap_or_default().to_owned();
        let mut own: Vec<_> = match (&self.key_variable, self.provider.login) {
            (Some(name), _) => vec![(name.as_str(), ANY_KEY)],
            (None, Login::Key(own)) => own.iter().map(|name| (*name, *name)).collect(),
            (None, _) => Vec::new(),
        };
        own.sort_by_key(|(name, _)| *name != OAUTH_TOKEN);
        let missing = |why| Error::new(Code::AuthRequired, why);
        let found = own.iter().find(|(name, _)| !value(name).trim().is_empty());
        if found.is_none() && !own.is_empty() {
            let names: Vec<_> = own.iter().map(|(name, _)| *name).collect();
            return Err(missing(format!("{self} needs a key: set {}", names.join(" or "))));
        }
        let chosen = |variable| match found {
            Some((name, place)) if *place == variable => (variable, value(name)),
            Some(_) => (variable, String::new()),
            None => (variable, value(variable)),
        };
        let (all, mut env) =
            (Vec::from_iter(self.provider.variables().into_iter().map(chosen)), env.clone());
        all.iter().for_each(|(name, value)| env.set(name, value.clone()));
        self.provider.credential(&env).map(|_| all).map_err(missing)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    version: u32,
    #[serde(default, deserialize_with = "crate::nullable")]
    models: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    r#ref: String,
    name: Option<String>,
    #[serde(default)]
    tools: Vocabulary,
    context_window: Option<std::num::NonZeroU64>,
    max_output_tokens: Option<std::num::NonZeroU64>,
    base_url: Option<String>,
    key_variable: Option<String>,
}

impl Entry {
    fn into_model(self) -> Result<Model, String> {
        let (provider, id) = (self.r#ref.trim().split_once(':'))
            .filter(|(_, id)| !id.is_empty())
            .ok_or("it is not written provider:model")?;
        let provider = Roster::provider(provider).map_err(|error| error.to_string())?;
        if let Some(only) = self.tools.provider().filter(|only| *only != provider.name) {
            return Err(format!("only {only} has the tools `{}`", self.tools));
        }
        if self.base_url.is_some() {
            provider.base_url(self.base_url.as_deref()).map_err(|error| error.to_string())?;
        }
        let is_name = |name: &str| name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_');
        match (&self.key_variable, provider.login) {
            (Some(_), Login::None | Login::Codex) => Err(format!("{} takes no key", provider.name)),
            (Some(name), _) if !is_name(name) => {
                Err("`key_variable` is the name of a variable, and not the key".to_owned())
            }
            _ => Ok(Model {
                name: self.name.unwrap_or_else(|| id.to_owned()),
                vocabulary: self.tools,
                context_window: self.context_window.map(Into::into),
                max_output_tokens: self.max_output_tokens.map(Into::into),
                base_url: self.base_url,
                key_variable: self.key_variable,
                ..Model::new(provider, id)
            }),
        }
    }
}

/// The models that have names.
#[derive(Clone, Default)]
pub struct Roster(Vec<Model>);

impl Roster {
    /// The bundled models, and those in `file` if that is there.
    pub fn load(file: &Path) -> Result<Self> {
        let mut roster = Self::default();
        roster.add(include_str!("models.yaml")).map_err(Error::internal)?;
        if let Some(text) = fs::read_text_if_exists(file, MAX_FILE_BYTES)? {
            roster.add(&text).map_err(|why| Error::config(format!("{}: {why}", file.display())))?;
        }
        Ok(roster)
    }

    fn add(&mut self, text: &str) -> Result<(), String> {
        let mut options = serde_saphyr::Options::default();
        options.with_snippet = false;
        let file: Option<File> =
            serde_saphyr::from_str_with_options(text, options).map_err(|it| it.to_string())?;
        let Some(File { version, models }) = file else { return Ok(()) };
        if version != VERSION {
            return Err(format!("it is of version {version}, and this helve reads {VERSION}"));
        }
        for entry in models {
            let reference = excerpt(&entry.r#ref, 80);
            let model = entry.into_model().map_err(|why| format!("`{reference}`: {why}"))?;
            self.put(model);
        }
        Ok(())
    }

    /// Adds a model, in the place of any that has its ref.
    pub fn put(&mut self, model: Model) {
        match self.0.iter_mut().find(|known| **known == model) {
            Some(known) => *known = model,
            None => self.0.push(model),
        }
    }

    /// Every one.
    pub fn models(&self) -> &[Model] {
        &self.0
    }

    /// The provider that a ref starts with, which may go by another name there.
    pub fn provider(name: &str) -> Result<&'static Provider> {
        Provider::named(match name {
            "gemini" => "google",
            "moonshot" => "moonshotai",
            _ => name,
        })
    }

    /// The model that `provider:id`, or an id that only one has, stands for.
    pub fn resolve(&self, word: &str) -> Result<Model> {
        let word = word.trim();
        let (provider, id) = (word.split_once(':'))
            .and_then(|(provider, id)| Some((Some(Self::provider(provider).ok()?), id)))
            .unwrap_or((None, word));
        let served = self.0.iter().filter(|it| provider.is_none_or(|p| p.name == it.provider.name));
        let mut found: Vec<_> = served.clone().filter(|it| it.id == id).collect();
        match (found.as_slice(), provider) {
            ([only], _) => return Ok((*only).clone()),
            ([], Some(provider)) if OPEN.contains(&provider.name) && !id.is_empty() => {
                return Ok(Model::new(provider, id));
            }
            ([], _) => found.extend(served.clone().filter(|it| it.id.contains(id))),
            _ => {}
        }
        let (word, refs) =
            (excerpt(word, 80), Vec::from_iter(found.iter().map(|it| it.to_string())));
        let message = match refs.as_slice() {
            [] => {
                let hint = spelling::hint(id, served.map(|it| it.id.as_str()));
                format!("unknown model `{word}`{hint}")
            }
            [near] => format!("unknown model `{word}`; did you mean `{near}`?"),
            _ => format!("the model `{word}` is ambiguous: it matches {}", refs.join(", ")),
        };
        Err(Error::invalid_input(message).suggest(
            "`helve browser models` lists them, and models.yaml in helve's home adds more.",
        ))
    }
}
