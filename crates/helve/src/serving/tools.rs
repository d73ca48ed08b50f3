//! The catalog as tools. Five general ones reach every operation; a profile may add a tool
//! for each.

mod computer;
mod dialect;
mod general;
mod generated;

use async_trait::async_trait;
use helve_core::text::excerpt;
use helve_core::{Code, Envelope, Error, Object, OpId, Result};
use helve_exec::Operation;
use helve_record::results::Pager;
use helve_serve::{About, Document, Image, Page, Party, Prompt, Reply, Tool, Toolbox};
use serde_json::Value;

use self::dialect::{Dialect, Shape};
use self::general::General;
use super::{Station, browser};
use crate::app::App;
use crate::guide;

const GUIDE: &str = "helve://guide";
const CATALOG: &str = "helve://catalog";
const SITE_PAGE: &str = "helve://catalog/{site}";

helve_core::words! {
    /// Which tools there are.
    pub(crate) enum Profile {
        Default = "default",
        Deferred = "deferred",
        Expanded = "expanded",
        ComputerUse = "computer-use",
    }
}

pub(crate) struct Tools {
    station: Station,
    profile: Profile,
    /// The sites whose operations have tools of their own. None means all.
    sites: Vec<String>,
    dialect: Dialect,
}

/// What a tool's name stands for.
enum Target {
    General(General),
    Operation(OpId),
    Computer(&'static computer::OldTool),
}

/// A tool's result, before it is cut and put in its dialect.
struct Found {
    envelope: Envelope,
    columns: Vec<String>,
    images: Vec<Image>,
    /// Set if it does not start at the start of a new result.
    pager: Option<Pager>,
}

impl Found {
    fn new(command: &str, result: Result<Value>) -> Self {
        Self {
            envelope: Envelope::new(command, result),
            columns: Vec::new(),
            images: Vec::new(),
            pager: None,
        }
    }
}

/// The object of arguments in `name`. Models often write it as a string.
fn nested(outer: &mut Object, name: &str) -> Result<Object> {
    let value = match outer.shift_remove(name).unwrap_or_default() {
        Value::String(text) => serde_json::from_str(&text).unwrap_or(Value::String(text)),
        value => value,
    };
    match value {
        Value::Null => Ok(Object::new()),
        Value::Object(args) => Ok(args),
        other => Err(Error::invalid_input(format!(
            "`{name}` must be an object, not {}",
            helve_core::json::kind(&other)
        ))),
    }
}

impl Profile {
    fn lists_catalog(self) -> bool {
        matches!(self, Self::Deferred | Self::Expanded)
    }

    fn general(self) -> &'static [General] {
        if self == Self::ComputerUse { &[General::Result] } else { &General::ALL }
    }

    /// How many tools it has, given the number of operations that load.
    pub(crate) fn size(self, operations: usize) -> usize {
        let own = match self {
            Self::Default => 0,
            Self::Deferred | Self::Expanded => operations,
            Self::ComputerUse => computer::verbs().count(),
        };
        self.general().len() + own
    }
}

impl Tools {
    pub(crate) fn new(station: Station, profile: Profile, sites: Vec<String>) -> Result<Self> {
        if !sites.is_empty() && !profile.lists_catalog() {
            return Err(Error::invalid_input("--site goes with --profile deferred or expanded")
                .suggest(
                    "To keep a client from other sites, write rules: see `helve policy init`.",
                ));
        }
        let app = station.app()?;
        if let Some(unknown) =
            sites.iter().find(|site| app.executor.catalog().site(site).is_empty())
        {
            return Err(app.executor.unknown(unknown, None));
        }
        Ok(Self { dialect: Dialect::of(app.host())?, station, profile, sites })
    }

    fn target(&self, app: &App, name: &str) -> Option<Target> {
        if let Some(tool) =
            self.profile.general().iter().find(|tool| tool.answers_to(name, self.dialect))
        {
            return Some(Target::General(*tool));
        }
        match (self.profile, self.dialect) {
            (Profile::Default, _) => None,
            (Profile::ComputerUse, Dialect::Unicli) => {
                computer::old_tool(name).map(Target::Computer)
            }
            (Profile::ComputerUse, Dialect::Helve) => computer::verb(name).map(Target::Operation),
            (Profile::Deferred | Profile::Expanded, _) => {
                self.operation_named(app, name).map(Target::Operation)
            }
        }
    }

    /// A wrong name is answered with the tools that find the right one, not with commands.
    fn resolve(&self, app: &App, site: &str, command: &str) -> Result<Operation> {
        app.executor.resolve(site, command).map_err(|error| match error.code {
            Code::InvalidInput => self.lost(error),
            _ => error,
        })
    }

    fn lost(&self, error: Error) -> Error {
        let [search, describe] =
            [General::Search, General::Describe].map(|tool| tool.name(self.dialect));
        error.suggest(format!("Find an operation with {search}, or see a site's with {describe}."))
    }

    async fn run(
        &self,
        app: &App,
        site: &str,
        command: &str,
        mut args: Object,
        party: &Party,
    ) -> Found {
        let operation = match self.resolve(app, site, command) {
            Ok(operation) => operation,
            Err(error) => return Found::new("core.unknown", Err(error)),
        };
        self.dialect.loosen(operation.contract(), &mut args);
        let (mut envelope, images) = self.station.run(app, operation.clone(), args, party).await;
        let contract = operation.contract();
        // A model that is shown flags sends flags.
        if let Err(error) = &mut envelope.result
            && error.suggestion == Some(contract.usage_hint())
        {
            let signature = general::signature(&browser::offered(contract));
            error.suggestion = Some(format!("`{site} {command}` takes ({signature})"));
        }
        Found { envelope, columns: contract.columns.clone(), images, pager: None }
    }

    async fn find(
        &self,
        app: &App,
        target: &Target,
        mut args: Object,
        party: &Party,
    ) -> Result<Found> {
        let (id, args) = match target {
            Target::General(tool) => return self.answer(app, *tool, args, party).await,
            Target::Computer(tool) => tool.translate(args)?,
            Target::Operation(id) if self.profile == Profile::Deferred => {
                // A model that has read the schema may well leave out the wrapper.
                let inner = nested(&mut args, generated::WRAPPER)?;
                args.extend(inner);
                (id.clone(), args)
            }
            Target::Operation(id) => (id.clone(), args),
        };
        let is_saving = |(name, value): &(&String, &Value)| {
            !matches!(value, Value::Null | Value::Bool(false)) && browser::saves_a_file(&id, name)
        };
        if let Some((name, _)) = args.iter().find(is_saving) {
            return Err(Error::invalid_input(format!(
                "this tool only reads, so it takes no `{name}`"
            )));
        }
        Ok(self.run(app, id.site(), id.command(), args, party).await)
    }

    /// Both forms of a reply count against the budget, since some clients show a model both.
    fn reply(
        &self,
        Found { envelope, columns, images, pager }: Found,
        shape: Shape,
    ) -> Result<Reply> {
        let max_bytes = self.station.max_bytes();
        let pager = pager.map_or_else(
            || self.station.host.results().map(|all| Pager::new(all, max_bytes)),
            Ok,
        )?;
        let fits = |envelope: &Envelope| self.dialect.fits(envelope, shape, max_bytes);
        let hint = |_: &str, _: &str| {
            format!("Give handle and cursor to {} to read on.", General::Result.name(self.dialect))
        };
        Ok(Reply {
            images,
            ..self.dialect.reply(&pager.cut(envelope, &columns, fits, hint), shape)
        })
    }
}

#[async_trait]
impl Toolbox for Tools {
    fn about(&self) -> About {
        let [search, describe, run, result] =
            [General::Search, General::Describe, General::Run, General::Result]
                .map(|tool| tool.name(self.dialect));
        let instructions = match self.profile {
            Profile::ComputerUse => computer::ADVICE.to_owned(),
            _ => format!(
                "Operations on web APIs, pages in a browser, documents and local programs. Find one with {search}, \
                 and call it with {run}; {describe} has its schema. A long reply is cut: read on with {result}, \
                 not by calling again. Never repeat a write whose outcome is ambiguous without checking."
            ),
        };
        About { name: self.dialect.as_str(), version: env!("CARGO_PKG_VERSION"), instructions }
    }

    fn tools(&self, cursor: Option<&str>) -> Result<Page> {
        let general = self.profile.general().iter().filter(|_| cursor.is_none());
        let mut tools: Vec<Tool> = general.map(|tool| tool.definition(self.dialect)).collect();
        let own = match self.profile {
            Profile::Deferred | Profile::Expanded => self.page(&self.station.app()?, cursor)?,
            _ if cursor.is_some() => return Err(generated::bad_cursor()),
            Profile::Default => Page { tools: Vec::new(), next: None },
            Profile::ComputerUse => Page { tools: self.computer_tools(), next: None },
        };
        tools.extend(own.tools);
        Ok(Page { tools, next: own.next })
    }

    async fn call(&self, name: &str, args: Object, party: Party) -> Result<Reply> {
        let app = match self.station.app() {
            Ok(app) => app,
            Err(error) => return self.reply(Found::new("core.unknown", Err(error)), Shape::Rows),
        };
        let target = self.target(&app, name).ok_or_else(|| {
            Error::invalid_input(format!("there is no tool `{}`", excerpt(name, 80)))
                .suggest(self.dialect.missing(name))
        })?;
        let (command, shape) = match &target {
            Target::General(tool) => (tool.command(), tool.shape()),
            Target::Operation(id) => (id.to_string(), Shape::Rows),
            Target::Computer(tool) => ("core.unknown".to_owned(), tool.shape()),
        };
        let found = self.find(&app, &target, args, &party).await;
        self.reply(found.unwrap_or_else(|error| Found::new(&command, Err(error))), shape)
    }

    fn lists_catalog(&self) -> bool {
        self.profile.lists_catalog()
    }

    fn revision(&self) -> Result<u64> {
        Ok(self.station.app()?.executor.catalog().revision())
    }

    fn last_revision(&self) -> Result<u64> {
        Ok(self.station.app()?.executor.catalog().last_revision())
    }

    fn release(&self, client: &str) {
        self.station.browsers.release(client);
    }

    fn prompts(&self) -> Vec<Prompt> {
        let prompt = || Prompt {
            name: "computer-use",
            description: "How to work a browser and the desktop with these tools",
            text: computer::ADVICE.to_owned(),
        };
        Vec::from_iter((self.profile == Profile::ComputerUse).then(prompt))
    }

    fn documents(&self) -> Vec<Document> {
        vec![
            Document { uri: GUIDE, name: "guide", description: "How to use helve from a shell" },
            Document {
                uri: CATALOG,
                name: "catalog",
                description: "Every site, with the names of its commands",
            },
            Document { uri: SITE_PAGE, name: "site", description: "The operations of one site" },
        ]
    }

    fn read(&self, uri: &str) -> Result<String> {
        let app = self.station.app()?;
        let page = |site: &str| SITE_PAGE.replace("{site}", site);
        let site = uri
            .strip_prefix(&page(""))
            .map(|site| percent_encoding::percent_decode_str(site).decode_utf8_lossy());
        let entries = site.map(|site| app.executor.catalog().site(&site)).unwrap_or_default();
        match uri {
            GUIDE => Ok(guide::instructions()),
            CATALOG => Ok(guide::sites(&app, page)),
            _ if !entries.is_empty() => Ok(guide::site(&entries)),
            _ => Err(Error::new(
                Code::NotFound,
                format!("there is no resource `{}`", excerpt(uri, 200)),
            )),
        }
    }

    fn choices(&self, template: &str) -> Result<Vec<String>> {
        let sites = if template == SITE_PAGE {
            self.station.app()?.executor.catalog().sites()
        } else {
            Vec::new()
        };
        Ok(sites.into_iter().map(|site| site.name).collect())
    }
}
