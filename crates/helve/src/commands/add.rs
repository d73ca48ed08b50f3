//! `helve add`: register a source of operations.

mod api;
mod clients;
mod folder;
mod pack;
mod program;
mod server;

use std::path::Path;
use std::time::Duration;

use clap::Subcommand;
use helve_core::{Error, Result};
use helve_import::{Errand, Fetched, Setting, Summary};
use helve_sys::fs;
use serde_json::{Value, json};
use url::Url;

use crate::app::App;
use crate::registry::{self, Registered};
use crate::render::Outcome;
use crate::sources::{fetch, keep};

/// A description may have thousands of faults.
const MAX_WARNINGS: usize = 20;

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub(crate) enum Add {
    /// Use the adapters in a folder, laid out as SITE/COMMAND.yaml, where they are
    Dir(folder::Folder),
    /// Copy the adapters in a git repository, at one commit
    Git(pack::Pack),
    /// Offer a program as the operation `ext NAME`
    Cli(program::Program),
    /// Make a site of a Swagger 2 or OpenAPI 3 description
    Openapi(api::Description),
    /// Make a site of an MCP server's tools
    Mcp(server::Mcp),
}

impl Add {
    pub(crate) fn run(self, app: &App) -> Result<Outcome> {
        match self {
            Self::Dir(folder) => folder.add(app),
            Self::Git(pack) => pack.add(app),
            Self::Cli(program) => program.add(app),
            Self::Openapi(description) => description.add(app),
            Self::Mcp(server) => server.add(app),
        }
    }
}

/// Checks a name before anything is fetched, and gives the source that it would replace.
fn claim(app: &App, name: &str, kind: &str) -> Result<Option<Registered>> {
    keep::claim(&registry::read(&app.host().home)?, name, kind)
}

fn rehearse<T: Send + 'static>(app: &App, errand: &Errand<T>) -> Result<Outcome> {
    super::run::dry_run(app, fetch::call(errand))
}

fn milliseconds(time: Duration) -> u64 {
    u64::try_from(time.as_millis()).unwrap_or(u64::MAX).max(1)
}

/// The deadline of the source's calls, which is also that of fetching it.
fn timeout_ms(app: &App) -> Option<u64> {
    app.globals.timeout.map(milliseconds)
}

/// A name is left for `PATH` to find at each call. A path is made to hold in any folder, and
/// keeps its links, since a program may go by the name that it is called under.
fn command(word: &str, dir: &Path) -> String {
    let path = Path::new(word);
    if path.components().count() == 1 {
        return word.to_owned();
    }
    std::path::absolute(dir.join(path))
        .map_or_else(|_| word.to_owned(), |path| path.display().to_string())
}

fn existing_folder(app: &App, path: &Path) -> Result<std::path::PathBuf> {
    let path = fs::resolve(&app.host().working_dir.join(path));
    if !path.is_dir() {
        return Err(Error::invalid_input(format!("{} is not a folder", path.display())));
    }
    Ok(path)
}

/// `NAME=VALUE`, or `NAME` for the value that it has at each call.
fn variable(word: &str) -> Result<(String, Setting), &'static str> {
    let own = format!("${{{word}}}");
    let (name, value) = word.split_once('=').unwrap_or((word, &own));
    Setting::is_variable(name)
        .then(|| (name.to_owned(), Setting::template(value)))
        .ok_or("give NAME=VALUE or NAME, with only letters, digits and `_` in the name")
}

/// Not left to clap, whose complaint would repeat the value.
fn headers(words: &[String]) -> Result<helve_import::Settings> {
    let header = |word: &String| {
        let is_sound = |(name, value): &(&str, &str)| {
            name.parse::<helve_exec::web::HeaderName>().is_ok() && !value.contains(['\r', '\n'])
        };
        let (name, value) = word
            .split_once(':')
            .filter(is_sound)
            .ok_or_else(|| Error::invalid_input("--header takes one line, as in 'Name: value'"))?;
        Ok((name.to_owned(), Setting::template(value.trim())))
    };
    words.iter().map(header).collect::<Result<_>>().map(helve_import::Settings)
}

fn web_address(word: &str) -> Result<Url> {
    let url = Url::parse(word).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url =
        url.ok_or_else(|| Error::invalid_input("a web address starts with https:// or http://"))?;
    if url.password().is_some() || !url.username().is_empty() {
        return Err(Error::invalid_input("the URL holds a login, which would be stored and shown")
            .suggest("Give it with --header 'Authorization: Basic ${VARIABLE}'."));
    }
    Ok(url)
}

/// What to warn of. A source of which everything was left out is refused.
pub(super) fn warnings(
    &Summary { ref contracts, skipped, warnings }: &Summary<'_>,
) -> Result<Vec<String>> {
    let all = || warnings.iter().chain(skipped);
    let more =
        all().count().checked_sub(MAX_WARNINGS + 1).map(|rest| format!("and {} more", rest + 1));
    let shown: Vec<_> = all().take(MAX_WARNINGS).cloned().chain(more).collect();
    if contracts.is_empty() && !skipped.is_empty() {
        return Err(Error::invalid_input(format!(
            "no operation can be used: {}",
            shown.join("; ")
        )));
    }
    Ok(shown)
}

/// Stores a source, and gives what the user should know of it, and any warnings.
fn enable(app: &App, name: &str, fetched: &Fetched) -> Result<(Value, Vec<String>)> {
    let summary = fetched.summary();
    let (mut warned, Summary { contracts, skipped, .. }) = (warnings(&summary)?, summary);
    let mut data = json!({ "name": name, "kind": fetched.definition().kind(), "operations": contracts.len(), "skipped": skipped.len() });
    if let Some(first) = contracts.first() {
        let variables = contracts.iter().flat_map(|contract| &contract.login.variables);
        data["variables"] = json!(std::collections::BTreeSet::from_iter(variables));
        data["next"] = match contracts.len() {
            1 => first.usage(),
            _ => format!("helve {name} --help"),
        }
        .into();
        let is_other = |entry: &helve_catalog::Entry| {
            entry.contract.as_ref().is_ok_and(|c| c.origin.source != name)
        };
        // Looking at a source that is being replaced would index it, only for that to be thrown away.
        let is_new = claim(app, name, fetched.definition().kind())?.is_none();
        if is_new
            && first.id.site() == name
            && app.executor.catalog().site(name).iter().any(is_other)
        {
            warned.push(format!(
                "there already is a site `{name}`; its other operations stay, and share its token"
            ));
        }
        let obstacle = app.host().obstacle(first);
        warned.extend(obstacle.map(|obstacle| format!("it {}. {}", obstacle.reason, obstacle.fix)));
    }
    if !app.globals.dry_run {
        keep::import(app.host(), name, fetched)?;
    }
    Ok((data, warned))
}

fn enabled(app: &App, name: &str, fetched: &Fetched) -> Result<Outcome> {
    let (data, warnings) = enable(app, name, fetched)?;
    Ok(Outcome::data(data, &[]).warn(warnings).rehearsed(app.globals.dry_run))
}
