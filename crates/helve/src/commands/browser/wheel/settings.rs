//! The flags of the verbs that need a model, and what they come to.

use std::io::Write;
use std::path::{Path, PathBuf};

use helve_agent::{Effort, Mind, Request, Sandbox, Skills};
use helve_browser::SITE;
use helve_core::{Contract, Effect, Error, OpId, Param, ParamType, Result, safe};
use helve_exec::Host;
use helve_model::Roster;
use helve_pilot::{Folder, Pilot, Transcript};
use helve_sys::output::Stream;
use serde::Deserialize;

use super::{DEFAULT_MODEL, Verb};
use crate::app::App;
use crate::render::remark;

const USUAL_STEPS: u64 = 3;
/// How many transcripts `--resume` offers.
const OFFERED: usize = 20;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Settings {
    pub(super) words: Vec<String>,
    pub(super) field: String,
    pub(super) text: String,
    pub(super) fresh: bool,
    pub(super) print: bool,
    pub(super) output: String,
    pub(super) jsonl_include_deltas: bool,
    pub(super) jsonl_include_images: bool,
    pub(super) no_session: bool,
    model: Option<String>,
    base_url: Option<String>,
    thinking: Option<String>,
    max_steps: Option<u64>,
    sandbox: Option<Sandbox>,
    r#continue: bool,
    resume: bool,
    transcript: Option<String>,
    session_dir: Option<PathBuf>,
    skill: Vec<String>,
    no_skills: bool,
}

/// Those that every such verb takes, as cua's do.
pub(super) fn params() -> Vec<Param> {
    use ParamType::{Bool, Int, Str, StrList};
    let short = |letter, param| Param { short: Some(letter), ..param };
    let all = [
        short(
            'm',
            Param::new(
                "model",
                Str,
                &format!(
                    "PROVIDER:MODEL, or an id that `models` lists once [default: {DEFAULT_MODEL}]"
                ),
            ),
        ),
        Param::new("base_url", Str, "Send the model's requests to another server"),
        Param::new("thinking", Str, "off, minimal, low, medium, high, xhigh or max [default: low]"),
        Param::new(
            "max_steps",
            Int,
            "The most turns of the model [default: 3; in a conversation, no limit]",
        )
        .within(1..=100_000),
        Param::new("sandbox", Str, "Where its shell and file tools may write [default: workspace]")
            .one_of(Sandbox::WORDS),
        short('c', Param::new("continue", Bool, "Carry on this folder's last conversation")),
        short('r', Param::new("resume", Bool, "Choose a conversation to carry on")),
        Param::new("transcript", Str, "Carry on this one: a path, the start of an id, or latest"),
        Param::new("no_session", Bool, "Keep no transcript"),
        Param::new("session_dir", Str, "Where transcripts are kept"),
        Param::new("skill", StrList, "A skill's file or folder; repeat for more"),
        Param::new("no_skills", Bool, "Load no skills but those"),
    ];
    let of_a_conversation = [
        short('p', Param::new("print", Bool, "Print the answer, and end")),
        short(
            'o',
            Param::new("output", Str, "What --print prints [default: text]")
                .one_of(&["text", "jsonl"]),
        ),
        Param::new("jsonl_include_deltas", Bool, "Add events for text as it comes"),
        Param::new("jsonl_include_images", Bool, "Add screenshots to the events"),
    ];
    all.into_iter().chain(of_a_conversation).map(|param| Param { ambient: true, ..param }).collect()
}

pub(super) fn contract(verb: Verb) -> Contract {
    let text = |name, about| Param {
        required: true,
        positional: true,
        verbatim: true,
        ..Param::new(name, ParamType::Str, about)
    };
    let words = |about, required| Param {
        ty: ParamType::StrList,
        variadic: true,
        required,
        ..text("words", about)
    };
    let fresh = Param::new(
        "fresh",
        ParamType::Bool,
        "Ask the model although the description is remembered",
    );
    let (about, mut own) = match verb {
        Verb::Click => {
            let click = helve_browser::operation("click").expect("it is a verb");
            let stroke =
                super::STROKE.iter().filter_map(|name| click.contract().param(name).cloned());
            (
                "Click the element that words describe",
                [words("The element", true), fresh].into_iter().chain(stroke).collect(),
            )
        }
        Verb::Type => {
            let entry = Param {
                private: true,
                ..text("text", "What it is to hold, which no model is shown")
            };
            (
                "Put text into the field that words describe",
                vec![text("field", "The field"), entry, fresh],
            )
        }
        Verb::Observe => {
            ("Have a model say what the page shows", vec![words("A question about it", false)])
        }
        Verb::Do => {
            ("Have a model carry out a short task in the browser", vec![words("The task", true)])
        }
        Verb::Chat => (
            "Hold a conversation with a model that works the browser",
            vec![words("The first prompt", false)],
        ),
    };
    let is_taken = |param: &Param| {
        verb == Verb::Chat
            || !["print", "output", "jsonl"].iter().any(|it| param.name.starts_with(it))
    };
    own.extend(params().into_iter().filter(is_taken));
    own.extend(helve_browser::session_params());
    let effect = if verb == Verb::Observe { Effect::Read } else { Effect::UnknownWrite };
    let mut contract =
        Contract::new(OpId::new(SITE, verb.as_str()).expect("these are names"), about, effect);
    contract.params = own;
    contract
}

/// Lists the latest transcripts on stderr, and reads the number of one from stdin.
fn offer(folder: &Folder) -> Result<Option<PathBuf>> {
    let all: Vec<_> = folder.all().into_iter().take(OFFERED).collect();
    if all.is_empty() {
        return Ok(None);
    }
    let line = |(path, number): (&PathBuf, usize)| {
        let (time, id) = Folder::identity(path);
        format!(
            "  [{number}] {} · {}\n",
            safe::line(&id[..id.floor_char_boundary(8)]),
            safe::line(time)
        )
    };
    let _ = write!(
        Stream::Err,
        "{}Its number, or nothing for a new one: ",
        String::from_iter(all.iter().zip(1..).map(line))
    );
    let answer = std::io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
    let chosen =
        answer.trim().parse::<usize>().ok().and_then(|number| all.get(number.checked_sub(1)?));
    match chosen {
        None if !answer.trim().is_empty() => {
            Err(Error::invalid_input(format!("give a number from 1 to {}", all.len())))
        }
        _ => Ok(chosen.cloned()),
    }
}

impl Settings {
    pub(super) fn request(&self, app: &App, verb: Verb) -> Request {
        let mut request = Request::new("", &app.host().working_dir);
        request.max_turns = self.max_steps.or((verb != Verb::Chat).then_some(USUAL_STEPS));
        request.timeout =
            app.globals.timeout.or(request.timeout.filter(|_| verb != Verb::Chat || self.print));
        request.sandbox = self.sandbox.unwrap_or_default();
        request
    }

    /// The model that is named, or else the one that the session was last driven by.
    pub(super) fn mind(&self, host: &Host, roster: &mut Roster, pilot: &Pilot) -> Result<Mind> {
        let last = pilot.lasting()?.unwrap_or_default();
        let named = self.model.clone().or(last.model.clone());
        let mut model = roster.resolve(
            named.as_deref().or(host.env.setting("BROWSER_MODEL")).unwrap_or(DEFAULT_MODEL),
        )?;
        let last_url = last.model_url.filter(|_| last.model == Some(model.to_string()));
        model.base_url = self.base_url.clone().or(model.base_url).or(last_url);
        roster.put(model.clone());
        let effort = match self.thinking.as_deref().map(str::to_lowercase).as_deref() {
            None => Effort::Low,
            Some("none") => Effort::Off,
            Some(level) => {
                level.parse().map_err(|why| Error::invalid_input(format!("--thinking: {why}")))?
            }
        };
        Ok(Mind { model, effort, disabled_tools: Vec::new() })
    }

    pub(super) fn skills(&self, host: &Host) -> Result<Skills> {
        let mut places: Vec<_> =
            self.skill.iter().map(|path| host.working_dir.join(path)).collect();
        if let Some(empty) = places
            .iter()
            .map(|it| (it, Skills::find(std::slice::from_ref(it))))
            .find(|it| it.1.usable.is_empty())
        {
            let why = empty.1.complaints.into_iter().next();
            return Err(Error::invalid_input(
                why.unwrap_or(format!("there is no skill at {}", empty.0.display())),
            ));
        }
        let within =
            |root: &Path, folders: [&str; 2]| folders.map(|it| root.join(it).join("skills"));
        if !self.no_skills {
            places.extend(within(&host.working_dir, [".agents", ".harness"]));
            places.extend(
                host.env.user_home().iter().flat_map(|home| within(home, [".agents", ".pi/agent"])),
            );
        }
        Ok(Skills::find(&places))
    }

    /// The transcript to add to. A single action has one only in a session, or if it asks for one.
    pub(super) fn transcript(
        &self,
        host: &Host,
        verb: Verb,
        pilot: &Pilot,
    ) -> Result<Option<Transcript>> {
        let (folder, lasting) = (Folder::of(host, self.session_dir.as_deref()), pilot.lasting()?);
        let path = match &self.transcript {
            _ if self.no_session => return Ok(None),
            Some(word) => Some(folder.find(word)?),
            None if self.r#continue || self.resume => {
                let found =
                    if self.r#continue { folder.all().into_iter().next() } else { offer(&folder)? };
                if found.is_none() {
                    remark("warning", "there is no conversation to carry on, so this is a new one");
                }
                found
            }
            None if verb != Verb::Chat && lasting.is_none() => return Ok(None),
            None => lasting.and_then(|it| it.transcript),
        };
        path.map_or_else(|| folder.create(), |path| Transcript::open(&path, &host.working_dir))
            .map(Some)
    }
}
