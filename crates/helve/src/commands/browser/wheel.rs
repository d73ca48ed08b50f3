//! The verbs that need a model. Each of its calls is an operation, made for the one at this
//! command line.

mod settings;

use std::sync::mpsc::Receiver;

use async_trait::async_trait;
use helve_agent::{Ears, Errand, Mind, Run, Skills, Summary, ToolChoice};
use helve_browser::Manner;
use helve_core::json::word;
use helve_core::{Code, Contract, Envelope, Error, Object, Param, Result};
use helve_exec::arguments::typed;
use helve_model::{Model, Roster};
use helve_pilot::{Pilot, Setup, Task, Wish};
use helve_sys::signal::Interrupts;
use helve_tui::Partner;
use serde_json::json;

use self::settings::Settings;
use super::print::{self, Mode, News, Printer};
use crate::app::{self, App};
use crate::cli::Stop;
use crate::commands::{self, agent};
use crate::render::{Format, Outcome, View, remark};
use crate::{conversation, flags};

pub(super) const DEFAULT_MODEL: &str = "openai:gpt-5.6-sol";
/// The arguments of `click` that say how it is made.
const STROKE: [&str; 3] = ["button", "count", "modifiers"];

helve_core::words! {
    pub(super) enum Verb {
        Click = "click",
        Type = "type",
        Observe = "observe",
        Do = "do",
        Chat = "chat",
    }
}

impl Verb {
    fn manner(self) -> Manner {
        let text: fn(&serde_json::Value) -> String = match self {
            Self::Click => |data| match data
                .get("at")
                .unwrap_or(&json!([data["x"], data["y"]]))
                .as_array()
                .map(Vec::as_slice)
            {
                Some([x, y]) => format!("ok clicked ({x}, {y})"),
                _ => "ok clicked".to_owned(),
            },
            Self::Type => |_| "ok typed".to_owned(),
            _ => |data| word(&data["text"]).into(),
        };
        Manner { text: Some(text), status: |_| 0 }
    }
}

pub(super) fn contracts() -> impl Iterator<Item = Contract> {
    Verb::WORDS.iter().filter_map(|word| word.parse().ok()).map(settings::contract)
}

/// Whether a flag of these verbs takes a value, or `None` if they have no such flag.
pub(super) fn flag_takes_value(word: &str) -> Option<bool> {
    Param::flag_takes_value(&settings::params(), word)
}

/// A command that has passed every check that needs no browser.
struct Wheel {
    verb: Verb,
    settings: Settings,
    stroke: Object,
    pilot: Pilot,
    mind: Mind,
    roster: Roster,
    skills: Skills,
    warnings: Vec<String>,
}

struct Cockpit<'a>(&'a Pilot);

#[async_trait]
impl Partner for Cockpit<'_> {
    fn tools(&self, model: &Model) -> Vec<ToolChoice> {
        self.0.tools(model)
    }

    fn check(&self, mind: &Mind) -> Result<()> {
        self.0.check(mind)
    }

    async fn start(&self, mind: &Mind, errand: Errand, ears: Ears) -> Result<Run> {
        self.0.start(mind, Task::Talk(errand), ears).await
    }

    fn readable(&self, result: &str) -> String {
        helve_pilot::unmarked(result)
    }
}

/// Refuses a command line that could not work on any machine.
fn read(app: &App, verb: Verb, contract: &Contract, args: Object) -> Result<(Settings, Object)> {
    if let Some(flag) = app.globals.of_one_call().or(app.globals.dry_run.then_some("--dry-run")) {
        return Err(Error::invalid_input(format!(
            "{flag} is for one call, and a model makes many"
        )));
    }
    let args = app.host().check_arguments(contract, args)?;
    let settings: Settings = typed(args.clone())?;
    let is_blank =
        settings.words.iter().chain([&settings.field]).all(|word| word.trim().is_empty());
    match verb {
        Verb::Chat if settings.print && is_blank => {
            Err(Error::invalid_input("--print requires a prompt"))
        }
        Verb::Chat if !settings.print && !settings.output.is_empty() => {
            Err(Error::invalid_input("--output goes with --print"))
        }
        Verb::Chat if !settings.print => {
            conversation::require_terminal(app.host(), "Give --print to have the answer printed.")
        }
        Verb::Click | Verb::Type | Verb::Do if is_blank => {
            Err(Error::invalid_input(format!("`{verb}` has been given no words")))
        }
        _ => Ok(()),
    }
    .map(|()| (settings, args))
}

impl Wheel {
    fn prepare(app: &App, verb: Verb, mut settings: Settings, args: &Object) -> Result<Self> {
        let only = |is_it: &dyn Fn(&str) -> bool| {
            args.clone().into_iter().filter(|(name, _)| is_it(name)).collect()
        };
        let shared = helve_browser::session_params();
        let (host, flags) = (app.host(), only(&|name| shared.iter().any(|it| it.name == name)));
        let (mut roster, skills) = (conversation::roster(host)?, settings.skills(host)?);
        if verb == Verb::Do || settings.print {
            settings.words = vec![skills.expand(&settings.words.join(" "))?];
        }
        let (caller, request) = (agent::flags::caller(app)?, settings.request(app, verb));
        let mut pilot = Pilot::new(Setup {
            host: host.clone(),
            caller,
            flags,
            request,
            skills: skills.clone(),
        })?;
        let mind = settings.mind(host, &mut roster, &pilot)?;
        pilot.check(&mind)?;
        let mut warnings = Vec::new();
        if let Some(mut transcript) = settings.transcript(host, verb, &pilot)? {
            warnings.append(&mut transcript.warnings);
            pilot.keep(transcript);
        }
        conversation::conceal_keys(&roster);
        Ok(Self {
            stroke: only(&|name| STROKE.contains(&name)),
            verb,
            settings,
            pilot,
            mind,
            roster,
            skills,
            warnings,
        })
    }

    /// Does `work`, which a signal stops, and then ends a browser that is the pilot's own.
    fn drive<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        app::serve(async {
            let (mut interrupts, cancel) = (Interrupts::catch(), self.pilot.cancel.clone());
            tokio::spawn(async move {
                interrupts.next().await;
                cancel.cancel();
            });
            let done = work.await;
            let warnings = self.warnings.iter().cloned().chain(self.pilot.finish().await);
            warnings.for_each(|warning| remark("warning", &warning));
            done
        })?
    }

    fn printer(&self, app: &App, mode: Mode) -> Printer {
        let printer = Printer::new(mode, app.globals.verbose);
        self.pilot
            .transcript()
            .iter()
            .for_each(|it| printer.log(&format!("session={}", it.path().display())));
        printer
    }

    /// Does `work` while its news is printed. A reader that has gone stops it.
    async fn narrate<T>(
        &self,
        mut printer: Printer,
        news: Receiver<News>,
        work: impl Future<Output = Result<T>>,
    ) -> Result<(Result<T>, Printer)> {
        let cancel = self.pilot.cancel.clone();
        let printing = tokio::task::spawn_blocking(move || {
            for news in news {
                printer.show(news);
                printer.fault.iter().for_each(|_| cancel.cancel());
            }
            printer
        });
        let done = work.await;
        Ok((done, printing.await.map_err(|error| Error::internal(error.to_string()))?))
    }

    /// An error here means that the run could not start.
    async fn run(&self, app: &App, task: Task, mode: Mode) -> Result<(Result<Summary>, Printer)> {
        self.skills.complaints.iter().for_each(|complaint| remark("warning", complaint));
        let (mut printer, (ears, news)) = (self.printer(app, mode), print::ears());
        let run = self.pilot.start(&self.mind, task, ears).await?;
        printer.begin(&self.mind.model, &self.pilot.standing()?);
        self.narrate(printer, news, self.pilot.attend(&run)).await
    }

    /// `click` and `type`.
    fn fulfil(&self, app: &App) -> Result<Outcome> {
        let Settings { words, field, text, fresh, .. } = &self.settings;
        let (verb, description, args) = match self.verb {
            Verb::Type => {
                ("fill", field.clone(), Object::from_iter([("value".to_owned(), json!(text))]))
            }
            _ => ("click", words.join(" "), self.stroke.clone()),
        };
        let (wish, (ears, news)) =
            (Wish { description, verb, args, is_fresh: *fresh }, print::ears());
        let work = self.narrate(
            self.printer(app, Mode::Nothing),
            news,
            self.pilot.fulfil(&self.mind, wish, ears),
        );
        self.drive(work)?.0.map(Outcome::of)
    }

    /// `observe`, `do`, and `--print` in a format.
    fn answer(&self, app: &App) -> Result<Outcome> {
        let words = self.settings.words.join(" ");
        let task = match self.verb {
            Verb::Observe => Task::Observe(Some(words).filter(|it| !it.trim().is_empty())),
            Verb::Do => Task::Do(words),
            _ => Task::Talk(Errand::Prompt(words)),
        };
        let Summary { answer, stats, .. } = self.drive(self.run(app, task, Mode::Nothing))?.0?;
        let transcript = self.pilot.transcript().map(|it| it.path().display().to_string());
        let data = json!({ "text": answer, "model": self.mind.model.to_string(), "turns": stats.turns, "tokens": stats.tokens, "transcript_path": transcript });
        Ok(Outcome::data(data, &[]))
    }

    fn print(&self, app: &App, mode: Mode) -> Result<u8> {
        let task = Task::Talk(Errand::Prompt(self.settings.words.join(" ")));
        let (ended, mut printer) = self.drive(self.run(app, task, mode))?;
        printer.conclude(ended.as_ref().err());
        match (printer.fault, ended) {
            // A reader that has seen enough is no failure.
            (Some(fault), _) if fault.kind() == std::io::ErrorKind::BrokenPipe => Ok(0),
            (Some(fault), _) => {
                Err(Error::new(Code::IoError, format!("cannot write the result: {fault}")))
            }
            (None, ended) => ended.map(|_| 0),
        }
    }

    fn converse(self, app: &App) -> Result<u8> {
        let Self { settings, pilot, mind, roster, skills, warnings, .. } = self;
        let host = app.host();
        let mut opening = conversation::opening(host, "helve browser", mind, &settings.words);
        (opening.roster, opening.skills) = (roster, skills);
        let browser = pilot
            .lasting()?
            .map_or("its own, until you leave".to_owned(), |it| it.live_url.unwrap_or(it.id));
        let transcript =
            pilot.transcript().map(|it| helve_pilot::Folder::identity(it.path()).1.to_owned());
        opening.facts =
            vec![("folder", conversation::short(host, &host.working_dir)), ("browser", browser)];
        opening.facts.extend(transcript.map(|id| ("transcript", id)));
        opening.history.take_if(|_| settings.no_session);
        (opening.past, opening.warnings) = (pilot.past().to_vec(), warnings);
        app::serve(async {
            let status = helve_tui::converse(&Cockpit(&pilot), opening).await;
            pilot.finish().await.iter().for_each(|warning| remark("warning", warning));
            status
        })?
    }
}

pub(super) fn dispatch(
    mut app: App,
    verb: Verb,
    words: &[String],
) -> Result<(Outcome, View), Stop> {
    let (contract, manner) = (settings::contract(verb), verb.manner());
    let name = contract.id.to_string();
    let is_cua = app.host().env.setting("BROWSER_DIALECT") == Some("cua");
    let meant = |word: &String| match word.strip_prefix("--session") {
        Some(rest) if is_cua && (rest.is_empty() || rest.starts_with('=')) => {
            format!("--transcript{rest}")
        }
        _ => word.clone(),
    };
    let words = &Vec::from_iter(words.iter().map(meant));
    let refuse =
        |app: &App, error| super::refuse(app, words, Envelope::new(&name, Err(error)), manner);
    let given = match flags::parse(&contract, words) {
        Err(Stop::Failed(envelope)) => return super::refuse(&app, words, *envelope, manner),
        given => given?,
    };
    app.globals = std::mem::take(&mut app.globals).then(given.globals);
    let (settings, args) = match read(&app, verb, &contract, given.args) {
        Ok(read) => read,
        Err(error) => return refuse(&app, error),
    };
    let view = View::new(&app.globals, app.host())?;
    let Settings {
        jsonl_include_deltas: has_deltas, jsonl_include_images: has_images, print, ..
    } = settings;
    let mode = match settings.output == "jsonl" || app.globals.format == Some(Format::Jsonl) {
        true => Some(Mode::Events { has_deltas, has_images }),
        false => view.is_unshaped().then_some(Mode::Text),
    };
    let wheel = |app: &App| Wheel::prepare(app, verb, settings, &args);
    let status = match (verb, mode) {
        (Verb::Chat, _) if !print => wheel(&app).and_then(|wheel| wheel.converse(&app)),
        (Verb::Chat, Some(mode)) => wheel(&app).and_then(|wheel| wheel.print(&app, mode)),
        _ => {
            let is_wish = matches!(verb, Verb::Click | Verb::Type);
            let act = |app: &App| {
                let done =
                    wheel(app).and_then(|it| if is_wish { it.fulfil(app) } else { it.answer(app) });
                done.map_err(|error| match error.code {
                    Code::AuthRequired if is_wish && error.suggestion.is_none() => error.suggest(
                        "Words go to a model. A ref from `find` or `snapshot` needs none: `click e12`, `fill e12 TEXT`.",
                    ),
                    _ => error,
                })
            };
            let (outcome, view) = commands::present(&app, &name, act)?;
            return Ok((super::dress(outcome, manner, &view), view));
        }
    };
    let status = status.unwrap_or_else(|error| {
        remark("error", &error.with_suggestion());
        if error.code == Code::Cancelled { error.exit_code } else { 1 }
    });
    Ok((Outcome::Status(status), view))
}
