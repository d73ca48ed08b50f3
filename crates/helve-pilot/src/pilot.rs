//! One conversation about one browser: its runs, and the actions that are only described.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use helve_agent::{
    Builtin, Ears, Entry, Errand, Event, EventKind, Harness, Mind, OWN_TOOLS, Outcome, Request,
    Run, Sandbox, Skills, Status, Summary, ToolChoice,
};
use helve_browser::{Glance, Spot, Standing};
use helve_core::{Code, Envelope, Error, Object, Result};
use helve_exec::{Caller, Host};
use helve_model::Model;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::hands::{self, Hands, Turn};
use crate::memory::Memory;
use crate::toolset::{self, Choice, Wheelhouse};
use crate::vocabulary::{Reach, dialect};
use crate::workplace::Workplace;
use crate::{Transcript, untrusted};

/// How many screenshots stay in the model's context.
const KEPT_IMAGES: usize = 4;
/// Findings that do not matter here: no `.env` is loaded, and the state folder does not last.
const MOOT: [&str; 2] = ["dotenv_risky", "state_in_workspace"];
const NOT_FOUND: &str = "NOT_FOUND:";
const INSTRUCTIONS: &str = "You work a web browser for the user. Look at the page before you act, and again to see that it \
    worked. A ref lasts only until its page is left. Do no more than was asked: buy, send or delete nothing that the user did \
    not ask for. End with a short answer, and say so if something could not be done.";

/// What a pilot is made of.
pub struct Setup {
    /// The machine.
    pub host: Host,
    /// Whom each call is made for.
    pub caller: Caller,
    /// The flags that verbs share, which say which browser it is.
    pub flags: Object,
    /// The limits of each run. Its prompt and its model are replaced.
    pub request: Request,
    /// What the model and the user can draw on.
    pub skills: Skills,
}

/// What a run is to do.
pub enum Task {
    /// To carry on a conversation.
    Talk(Errand),
    /// To do something in few turns, so it is shown the page at once.
    Do(String),
    /// To say what the page shows, or answer a question about it.
    Observe(Option<String>),
}

/// A verb whose element is only described.
pub struct Wish {
    /// The element, in words.
    pub description: String,
    /// `click` or `fill`.
    pub verb: &'static str,
    /// The verb's other arguments, which no model is shown.
    pub args: Object,
    /// Whether the model is asked although the description is remembered.
    pub is_fresh: bool,
}

/// A model's place at a browser.
pub struct Pilot {
    hands: Arc<Hands>,
    caller: Caller,
    request: Request,
    skills: Skills,
    transcript: Option<Arc<Transcript>>,
    past: Arc<[Entry]>,
    workplace: Workplace,
    has_browser: AtomicBool,
    /// Stops what the pilot does between runs, and the run of an action that is described.
    pub cancel: CancellationToken,
}

/// One run, before it has a model.
struct Leg {
    errand: Errand,
    reach: Reach,
    description: String,
    shows_page: bool,
}

impl Pilot {
    /// Starts nothing yet.
    pub fn new(Setup { host, caller, flags, mut request, skills }: Setup) -> Result<Self> {
        (request.allow_dotenv, request.allow_state_in_workspace) = (true, true);
        request.session_id = Some(helve_agent::new_id());
        request.system_prompt = Some(format!("{INSTRUCTIONS}\n\n{}", untrusted::WARNING));
        Ok(Self {
            workplace: Workplace::open(&host)?,
            hands: Hands::new(host, flags)?.into(),
            transcript: None,
            past: Arc::default(),
            has_browser: false.into(),
            cancel: CancellationToken::new(),
            caller,
            request,
            skills,
        })
    }

    /// Carries on the conversation in `transcript`, and adds to that.
    pub fn keep(&mut self, mut transcript: Transcript) {
        self.past = std::mem::take(&mut transcript.past).into();
        self.transcript = Some(transcript.into());
    }

    /// The conversation that it carries on.
    pub fn past(&self) -> &[Entry] {
        &self.past
    }

    /// Its transcript, if it has one.
    pub fn transcript(&self) -> Option<&Transcript> {
        self.transcript.as_deref()
    }

    /// What is known of its browser session, if that outlasts it.
    pub fn lasting(&self) -> Result<Option<Standing>> {
        self.hands.seat.is_lasting().then(|| self.standing()).transpose()
    }

    /// What is known of its browser.
    pub fn standing(&self) -> Result<Standing> {
        self.hands.seat.standing()
    }

    /// The tools that a model has in a conversation.
    pub fn tools(&self, model: &Model) -> Vec<ToolChoice> {
        let dialect = dialect(model.vocabulary);
        let browsing = dialect.words().into_iter().map(|word| ToolChoice {
            origin: if word.is_native { "built in" } else { "browser" },
            is_tied: word.is_native && dialect.is_indivisible(),
            name: word.name,
        });
        browsing.chain(self.skills.own_tools()).collect()
    }

    /// Fails unless `mind` can be asked.
    pub fn check(&self, mind: &Mind) -> Result<()> {
        mind.check(&self.hands.host().env)?;
        mind.check_tools(&self.tools(&mind.model))
    }

    /// Starts the browser if it is not running, and gives the page's address.
    async fn open(&self, model: &Model, turn: &mut Turn<'_>) -> Result<String> {
        let url = turn.take_bearings().await?;
        if !self.has_browser.swap(true, Relaxed) {
            let standing = self.standing()?;
            self.transcript.iter().for_each(|it| it.add_browser(&standing));
            // A browser of its own is expected to be new.
            turn.notes.retain(|_| self.hands.seat.is_lasting());
        }
        self.hands
            .seat
            .note(
                self.transcript().map(Transcript::path),
                model.to_string(),
                model.base_url.clone(),
            )
            .await?;
        Ok(url)
    }

    /// What the model is shown of the page along with its task.
    async fn view(
        &self,
        leg: &Leg,
        model: &Model,
        house: &Wheelhouse,
        caller: &Caller,
    ) -> Result<Outcome> {
        let mut turn = house.turn(caller, self.cancel.clone());
        let seen = async {
            self.open(model, &mut turn).await?;
            turn.lines.push(format!("The browser is at {}", self.hands.bearings().url));
            match dialect(model.vocabulary).is_visual() {
                true => turn.show().await,
                false if leg.shows_page => turn.verb("snapshot", json!({})).await,
                false => Ok(()),
            }?;
            house.mark(&mut turn).await
        };
        match seen.await {
            // A model that may act can leave a page that is hung, gone or not to be read.
            Err(error)
                if leg.reach == Reach::Acts
                    && matches!(
                        error.code,
                        Code::Unresponsive | Code::UpstreamError | Code::PermissionDenied
                    ) =>
            {
                Ok(toolset::shown(turn, Some(&error)))
            }
            seen => seen.map(|()| toolset::shown(turn, None)),
        }
    }

    async fn launch(&self, mind: &Mind, leg: Leg, ears: Ears) -> Result<(Run, Arc<Wheelhouse>)> {
        let (host, model, mut request) =
            (self.hands.host(), mind.model.clone(), self.request.clone());
        let mut caller = self.caller.clone();
        caller.approver = ears.approver.or(caller.approver);
        let harness = mind.apply(&host.env, &mut request, Harness::new(self.workplace.dir()))?;
        let (mut past, mut skills) = (Arc::clone(&self.past), self.skills.clone());
        leg.errand.prompt().clone_into(&mut request.prompt);
        if leg.reach < Reach::Acts {
            (request.disallowed_tools, request.sandbox, skills) =
                (OWN_TOOLS.map(str::to_owned).into(), Sandbox::Off, Skills::default());
        }
        if !leg.description.is_empty() {
            // What is remembered of a description must not hang on what was said before it.
            (request.session_id, past) = (None, Arc::default());
        }
        let house = Arc::new(Wheelhouse::new(
            Arc::clone(&self.hands),
            dialect(model.vocabulary),
            leg.reach,
            &leg.description,
        ));
        let only_compacts = matches!(leg.errand, Errand::Compact);
        let view = if only_compacts {
            None
        } else {
            Some(self.view(&leg, &model, &house, &caller).await?)
        };
        let transcript = self.transcript.clone();
        let listener = move |entry| {
            transcript.iter().for_each(|transcript| transcript.add(&entry, &model));
            (ears.listener)(entry);
        };
        let builtin = Builtin {
            caller: Some(Arc::new(move |_| caller.clone())),
            toolset: Some(Arc::clone(&house) as _),
            skills: Some(skills),
            kept_images: Some(KEPT_IMAGES),
            listener: Some(Arc::new(listener)),
            past,
            view,
            only_compacts,
        };
        let mut sink = ears.sink;
        let sink = move |event: &Event| match &event.kind {
            EventKind::PreflightWarning { code, .. } if MOOT.contains(&code.as_str()) => {}
            _ => sink(event),
        };
        Ok((harness.with_backend(builtin).start(request, sink)?, house))
    }

    /// Starts a run, and the browser if need be.
    pub async fn start(&self, mind: &Mind, task: Task, ears: Ears) -> Result<Run> {
        let (errand, reach, shows_page) = match task {
            Task::Talk(errand) => (errand, Reach::Acts, false),
            Task::Do(instruction) => (Errand::Prompt(instruction), Reach::Acts, true),
            Task::Observe(question) => {
                let question = question.unwrap_or("Say briefly what the page shows.".to_owned());
                (
                    Errand::Prompt(format!("Look at the page, and change nothing. {question}")),
                    Reach::Looks,
                    true,
                )
            }
        };
        let leg = Leg { errand, reach, description: String::new(), shows_page };
        self.launch(mind, leg, ears).await.map(|(run, _)| run)
    }

    /// Waits for a run, and gives its summary if it has finished.
    pub async fn attend(&self, run: &Run) -> Result<Summary> {
        if self.cancel.run_until_cancelled(run.wait()).await.is_none() {
            run.interrupt();
        }
        let summary = run.wait().await?;
        let is_spent = self
            .request
            .max_turns
            .filter(|most| summary.stats.turns >= *most && summary.stats.failures.is_empty());
        match (summary.status, is_spent) {
            (Status::Error, Some(most)) => Err(Error::new(
                Code::LimitExceeded,
                format!(
                    "the model had not finished after {most} step{}",
                    if most == 1 { "" } else { "s" }
                ),
            )
            .suggest("What it did stands. Look at the page, and allow more with --max-steps.")),
            _ => summary.failure().map_or(Ok(summary), Err),
        }
    }

    /// Has the model point at what is described.
    async fn ask(&self, mind: &Mind, wish: &Wish, ears: Ears) -> Result<Choice> {
        let (reach, how) = match wish.verb {
            "fill" => (
                Reach::Fills,
                "Click the field that fits this description; the user's text is then put into it for you",
            ),
            _ => (Reach::Points, "Click the element that fits this description"),
        };
        let prompt = format!(
            "{how}: {}\n\nYour first click ends the task, so click nothing else, not even to clear the way. \
             If nothing fits, or several fit equally, reply with {NOT_FOUND} and the reason.",
            wish.description
        );
        let leg = Leg {
            errand: Errand::Prompt(prompt),
            reach,
            description: wish.description.clone(),
            shows_page: true,
        };
        let (run, house) = self.launch(mind, leg, ears).await?;
        let answer = self.attend(&run).await?.answer;
        house.choice.get().cloned().ok_or_else(|| {
            let why = answer.split_once(NOT_FOUND).map_or_else(
                || format!("the model chose no element, and said: {answer}"),
                |it| it.1.trim().to_owned(),
            );
            Error::new(Code::NotFound, helve_core::text::excerpt(&why, 500))
        })
    }

    /// Runs a verb on the element that is described, as it runs on a ref. The envelope's data
    /// also has the `element`, and whether it was `remembered`.
    pub async fn fulfil(&self, mind: &Mind, wish: Wish, ears: Ears) -> Result<Envelope> {
        let memory = |url: &str| Memory::of(self.hands.host(), wish.verb, url, &wish.description);
        let mut turn = self.hands.turn(&self.caller, self.cancel.clone());
        let url = self.open(&mind.model, &mut turn).await?;
        let memo = memory(&url).read().filter(|_| !wish.is_fresh);
        let mut found = match memo.clone() {
            Some(memo) => turn.run(Glance::Recall(memo).call()).await?,
            None => Value::Null,
        };
        let is_remembered = !found.is_null();
        let Choice { spot, tab, found } = match serde_json::from_value(found["ref"].clone()) {
            Ok(reference) => {
                found["memo"] = json!(memo);
                Choice { spot: Spot::Ref(reference), tab: None, found }
            }
            Err(_) => self.ask(mind, &wish, ears).await?,
        };
        let (operation, mut args) = hands::verb(wish.verb, hands::aimed(&spot));
        args.extend(wish.args.clone());
        turn.tab = tab;
        let mut envelope = turn.call((operation, args)).await;
        envelope.meta.warnings.splice(..0, turn.notes);
        if let Ok(data) = &mut envelope.result {
            (data["element"], data["remembered"]) = (found["label"].clone(), is_remembered.into());
            memory(found["url"].as_str().unwrap_or(&url))
                .write(serde_json::from_value(found["memo"].clone()).ok());
        }
        Ok(envelope)
    }

    /// Ends a browser that is its own, and gives what has gone wrong beside the runs.
    pub async fn finish(&self) -> Vec<String> {
        let fault = self.transcript().and_then(Transcript::fault);
        let mut warnings = self.hands.seat.leave().await;
        warnings.extend(fault.map(|error| format!("the transcript is not whole: {error}")));
        warnings
    }
}
