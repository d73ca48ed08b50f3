//! `helve learn`: write adapters from recorded traffic, or from a browser session's steps.

mod browser;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::{Args, Parser};
use helve_adapter::Adapters;
use helve_core::{Access, Code, Contract, Effect, Error, OpId, Result};
use helve_exec::har::Replay;
use helve_exec::{Call, Source};
use helve_format::{Adapter, Collection};
use helve_learn::{Draft, MAX_HAR_BYTES, Skipped, Traffic};
use helve_sys::fs::{self, Audience, Scratch};
use serde_json::{Value, json};

use crate::app::App;
use crate::cli::{Globals, Stop};
use crate::overrides::{self, NewFile};
use crate::render::{Outcome, View};

const DEFAULT_MAX: u16 = 10;

/// Uni-CLI's commands that learn from a page.
const OLD_NAMES: [&str; 3] = ["explore", "generate", "record"];

#[derive(Debug, Default, Args)]
#[command(after_help = "Traffic comes from --har FILE, --session NAME or --url URL.")]
pub(crate) struct Learn {
    /// The site that the adapters are for
    site: String,

    /// What to call the flow; of traffic, the one adapter to write [default: all]
    command: Option<String>,

    /// Take the traffic or the steps of this browser session
    #[arg(short, long, value_name = "NAME")]
    session: Option<String>,

    /// Load this page in a browser, and take its traffic
    #[arg(long, conflicts_with = "flow")]
    url: Option<String>,

    /// Save the session's steps as one operation
    #[arg(long, requires = "command")]
    flow: bool,

    /// The first step to save, as `helve browser steps` numbers them
    #[arg(long, value_name = "N", requires = "flow", value_parser = clap::value_parser!(u16).range(1..))]
    from: Option<u16>,

    /// The most adapters to write
    #[arg(long, default_value_t = DEFAULT_MAX, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    max: u16,

    /// The folder that holds the site folders [default: adapters in helve's home]
    #[arg(short, long, alias = "out", value_name = "DIR")]
    output: Option<PathBuf>,

    /// Replace adapters that exist
    #[arg(long)]
    force: bool,

    /// Whether a person browses the page at `url` until the time is up.
    #[arg(skip)]
    is_attended: bool,
}

/// `explore URL` is `learn --url URL --dry-run`, and `generate` writes. `record` shows the browser.
#[derive(Debug, Parser)]
struct Old {
    /// The page to learn from
    url: String,

    /// The site that the adapters are for [default: from the address]
    #[arg(long)]
    site: Option<String>,

    #[arg(long, hide = true)]
    goal: Option<String>,

    #[arg(long, alias = "interactive", hide = true)]
    interact: bool,

    #[command(flatten)]
    globals: Globals,
}

/// Whether `word` is one of Uni-CLI's commands, and no site of the user's.
pub(crate) fn is_old_name(app: &App, word: &str) -> bool {
    OLD_NAMES.contains(&word) && app.executor.catalog().site(word).is_empty()
}

pub(crate) fn dispatch_old(mut app: App, words: &[String]) -> Result<(Outcome, View), Stop> {
    let Old { url, site, globals, goal, interact } = Old::try_parse_from(words)?;
    app.globals = std::mem::take(&mut app.globals).then(globals);
    app.globals.dry_run |= words[0] == "explore";
    let host = url
        .split("://")
        .last()
        .and_then(|rest| rest.split(['/', ':', '?']).next())
        .unwrap_or_default();
    let named =
        host.rsplit('.').nth(1).filter(|name| name.parse::<u8>().is_err()).unwrap_or("local");
    let learn = Learn {
        site: site.unwrap_or_else(|| named.to_lowercase()),
        url: Some(url),
        is_attended: words[0] == "record",
        max: DEFAULT_MAX,
        ..Learn::default()
    };
    let ignored = (goal.is_some() || interact).then(|| {
        "--goal and --interact are ignored: drive the page with `helve browser -s NAME`, then run `helve learn SITE -s NAME`".to_owned()
    });
    super::present(&app, "core.learn", |app| Ok(learn.run(app)?.warn(ignored)))
}

fn read_traffic(path: &Path, name: &str) -> Result<Traffic> {
    let bytes = fs::read(path, MAX_HAR_BYTES).map_err(|error| error.recode(Code::InvalidInput))?;
    Traffic::read(name, &bytes, &|file, limit| fs::read(&path.with_file_name(file), limit).ok())
}

/// Runs a draft on its own reply, and gives its contract, its rows and its fixture.
fn rehearse(app: &App, id: &OpId, draft: &Draft) -> Result<(Contract, usize, Vec<u8>)> {
    let scratch = Scratch::create()?;
    let (dir, har) = (scratch.path().join(id.site()), scratch.path().join("fixture.har"));
    fs::write(&dir.join(format!("{}.yaml", id.command())), draft.text.as_bytes(), Audience::Owner)?;
    let source = Adapters::new(Collection::on_disk("learned", scratch.path().to_owned()));
    let operation = source.load(id).ok_or_else(|| Error::internal("the draft is gone"))??;
    let (contract, mut call) =
        (operation.contract().clone(), Call::new(operation, draft.args.clone()));
    call.transport = Some(Arc::new(draft.rehearsal.clone()));
    call.har = Some(har.clone());
    let mut caller = app.caller()?;
    // Nothing is sent, so there is nothing to approve. A rule that denies it still does.
    (caller.records, caller.policy.approved, caller.policy.remember) = (false, true, None);
    let envelope = app.call_all(vec![call], &caller)?.remove(0);
    let count = envelope.count().unwrap_or_default();
    envelope.result?;
    Ok((contract, count, fs::read(&har, Replay::MAX_BYTES)?))
}

impl Learn {
    pub(crate) fn run(self, app: &App) -> Result<Outcome> {
        overrides::new_id(&self.site, self.command.as_deref().unwrap_or("any"))?;
        let scratch = Scratch::create()?;
        let (path, name) = match (&app.globals.har, self.session.is_some() || self.url.is_some()) {
            (None, _) if self.flow => return self.flow(app),
            (Some(har), false) if !self.flow => {
                let reading = Contract::new(
                    OpId::new(OpId::CORE, "learn").expect("it is a name"),
                    "",
                    Effect::Read,
                );
                app.caller()?.policy.check_file(
                    &reading,
                    &app.host().working_dir.join(har),
                    Access::Read,
                )?;
                (har.clone(), har.display().to_string())
            }
            (None, true) => {
                let path = scratch.path().join("traffic.har");
                browser::save_traffic(app, &self, &path)?;
                (path, "the browser's traffic".to_owned())
            }
            _ => {
                return Err(Error::invalid_input(
                    "give one source: --har FILE, --session NAME or --url URL; --flow takes a session",
                ));
            }
        };
        self.learn_traffic(app, &read_traffic(&path, &name)?, &name)
    }

    /// The file that an adapter goes in, unless that would replace or hide one unasked.
    fn place(&self, app: &App, id: &OpId) -> Result<PathBuf> {
        let dir = overrides::site_dir(app.host(), self.output.as_ref(), id.site());
        let existing = overrides::existing(&dir, id.command());
        if !self.force && (existing.is_some() || (self.output.is_none() && app.executor.has(id))) {
            return Err(Error::invalid_input(format!("`{}` exists already", id.words()))
                .suggest("Replace it with --force."));
        }
        Ok(existing.unwrap_or_else(|| dir.join(format!("{}.yaml", id.command()))))
    }

    fn learn_traffic(&self, app: &App, traffic: &Traffic, name: &str) -> Result<Outcome> {
        let mut lesson = helve_learn::learn(&self.site, traffic);
        if let Some(command) = &self.command {
            let named = lesson.drafts.iter().position(|draft| draft.command == *command);
            lesson.drafts = Vec::from_iter(lesson.drafts.into_iter().nth(named.unwrap_or(0)));
            lesson.drafts.iter_mut().for_each(|draft| draft.command.clone_from(command));
        }
        let (mut learned, mut files, mut refusal) = (Vec::new(), Vec::<NewFile>::new(), None);
        for draft in lesson.drafts {
            let tried = overrides::new_id(&self.site, &draft.command).and_then(|id| {
                match learned.len() < self.max.into() {
                    true => Ok((self.place(app, &id)?, rehearse(app, &id, &draft)?)),
                    false => Err(Error::invalid_input("it is past --max")),
                }
            });
            match tried {
                Ok((path, (contract, rows, fixture))) => {
                    let mut row = described(&contract, &path, &draft.text, app.globals.dry_run);
                    let more = json!({ "request": draft.request, "columns": contract.columns, "paging": draft.paging, "needs": draft.needs, "fixture_rows": rows });
                    row.as_object_mut()
                        .into_iter()
                        .for_each(|row| row.extend(more.as_object().cloned().unwrap_or_default()));
                    learned.push(row);
                    files
                        .extend([(path.with_extension("har"), fixture), (path, draft.text.into())]);
                }
                Err(error) => {
                    lesson
                        .skipped
                        .push(Skipped { request: draft.request, reason: error.with_suggestion() });
                    refusal.get_or_insert(error);
                }
            }
        }
        let mut warnings: Vec<_> = lesson
            .skipped
            .iter()
            .take(20)
            .map(|it| format!("skipped {}: {}", it.request, it.reason))
            .collect();
        if learned.is_empty() {
            let error = refusal.unwrap_or_else(|| match lesson.skipped.as_slice() {
                [] => traffic.barren(name),
                _ => Error::new(
                    Code::EmptyResult,
                    format!("no request in {name} reads data: {}", warnings.join("; ")),
                ),
            });
            return Err(error);
        }
        warnings.extend(
            traffic.left_out().iter().map(|it| format!("requests that were not read: {it}")),
        );
        write(app, &files)?;
        Ok(Outcome::data(learned.into(), &["usage", "request", "paging", "needs"])
            .warn(warnings)
            .rehearsed(app.globals.dry_run))
    }

    fn flow(&self, app: &App) -> Result<Outcome> {
        let id = overrides::new_id(&self.site, self.command.as_deref().unwrap_or_default())?;
        let (path, steps) = (self.place(app, &id)?, browser::steps(app, self.session.as_deref())?);
        let first = self.from.map_or(0, |from| usize::from(from) - 1).min(steps.len());
        let flow = helve_learn::flow::learn(id.site(), id.command(), &steps[first..])?;
        let contract = Adapter::alone(id, &flow.text)?.contract;
        let mut data = described(&contract, &path, &flow.text, app.globals.dry_run);
        data["steps"] = contract.steps.into();
        data["needs"] = flow.variables.iter().map(|name| format!("the variable {name}")).collect();
        write(app, &[(path, flow.text.into())])?;
        Ok(Outcome::data(data, &[]).warn(flow.warnings).rehearsed(app.globals.dry_run))
    }
}

fn described(contract: &Contract, path: &Path, text: &str, is_dry_run: bool) -> Value {
    let mut row = json!({ "command": contract.id.words(), "usage": contract.usage(), "effect": contract.effect, "path": path.display().to_string() });
    if is_dry_run {
        row["adapter"] = text.into();
    }
    row
}

/// A fixture holds a little of what the user was shown, so it is theirs alone to read.
fn write(app: &App, files: &[NewFile]) -> Result<()> {
    let mut files = files.iter().filter(|_| !app.globals.dry_run);
    files.try_for_each(|(path, bytes)| fs::write(path, bytes, Audience::Owner))
}
