//! The browser as a run's tools. What the run is for limits what they do, whatever is called.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use helve_agent::{Outcome, Toolset};
use helve_browser::{Glance, Spot};
use helve_core::{Code, Error, Object, Result, json};
use helve_exec::Caller;
use helve_model::{Native, Tool};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::act::{Act, Args};
use crate::hands::{GRID_WIDTH, Hands, Turn};
use crate::untrusted;
use crate::vocabulary::{Dialect, Reach, Word};

/// The element that a description was found to mean.
#[derive(Clone)]
pub(crate) struct Choice {
    pub(crate) spot: Spot,
    pub(crate) tab: Option<String>,
    /// What [`Glance::Locate`] gave.
    pub(crate) found: Value,
}

pub(crate) struct Wheelhouse {
    hands: Arc<Hands>,
    dialect: &'static dyn Dialect,
    words: Vec<Word>,
    reach: Reach,
    /// What the model is to point at, if that is all that it is to do.
    description: String,
    pub(crate) choice: OnceLock<Choice>,
}

/// A model's provider may judge that a person must agree to an action first.
fn check_safety(args: Args<'_>) -> Result<()> {
    let Some(verdict) = args.get("safety_decision") else { return Ok(()) };
    match verdict["decision"].as_str() {
        Some("regular" | "allowed") => Ok(()),
        _ => Err(Error::new(
            Code::PermissionDenied,
            format!(
                "it was not run, since the model's provider has flagged it: {}",
                json::word(&verdict["explanation"])
            ),
        )
        .suggest("Tell the user, who can do it themselves.")),
    }
}

impl Wheelhouse {
    pub(crate) fn new(
        hands: Arc<Hands>,
        dialect: &'static dyn Dialect,
        reach: Reach,
        description: &str,
    ) -> Self {
        let mut words = dialect.words();
        words.retain(|word| word.reach <= reach);
        Self {
            hands,
            dialect,
            words,
            reach,
            description: description.to_owned(),
            choice: OnceLock::new(),
        }
    }

    pub(crate) fn turn<'a>(&'a self, caller: &'a Caller, cancel: CancellationToken) -> Turn<'a> {
        let mut turn = self.hands.turn(caller, cancel);
        turn.max_width = if self.dialect.is_visual() { GRID_WIDTH } else { turn.max_width };
        turn
    }

    /// Notes what the model is being shown, if it is to choose from that.
    pub(crate) async fn mark(&self, turn: &mut Turn<'_>) -> Result<()> {
        match self.description.is_empty() || self.is_done() {
            true => Ok(()),
            false => turn.run(Glance::Mark {}.call()).await.map(drop),
        }
    }

    async fn choose(&self, turn: &mut Turn<'_>, spot: Spot) -> Result<()> {
        let locate = Glance::Locate { spot: spot.clone(), description: self.description.clone() };
        let found = turn.run(locate.call()).await?;
        let spot = match serde_json::from_value(found["ref"].clone()) {
            Ok(reference) => Spot::Ref(reference),
            Err(_) if self.reach == Reach::Fills => {
                return Err(Error::invalid_input("there is no field there"));
            }
            Err(_) => spot,
        };
        turn.lines.push(format!("Chosen: {}", found["label"].as_str().unwrap_or("that point")));
        self.choice.get_or_init(|| Choice { spot, tab: turn.tab.clone(), found });
        Ok(())
    }

    async fn perform(&self, turn: &mut Turn<'_>, name: &str, object: &Object) -> Result<()> {
        let args = Args {
            object,
            window: self.hands.bearings().window,
            is_on_grid: self.dialect.is_visual(),
        };
        check_safety(args)?;
        self.words.iter().filter(|word| word.name == name).try_for_each(|word| word.check(args))?;
        turn.tab = args.text("tab_id").ok().filter(|id| !id.is_empty());
        for act in self.dialect.read(name, args)? {
            match (act, self.reach) {
                _ if self.is_done() => return Ok(()),
                (Act::Look(None), _) if self.dialect.is_visual() => {}
                (act, reach) if reach == Reach::Acts || act.only_looks() => {
                    turn.perform(act).await?
                }
                (
                    Act::Click { spot, .. } | Act::Fill { spot, .. },
                    Reach::Points | Reach::Fills,
                ) => self.choose(turn, spot).await?,
                (_, Reach::Looks) => return Err(Error::invalid_input("this task is only to look")),
                _ => {
                    return Err(Error::invalid_input(
                        "this task is only to choose an element, by clicking it",
                    ));
                }
            }
        }
        Ok(())
    }
}

/// All that a turn has to show, and why it failed if it did.
pub(crate) fn shown(mut turn: Turn<'_>, failure: Option<&Error>) -> Outcome {
    turn.lines.extend(turn.notes.iter().map(|note| format!("Note: {note}")));
    turn.lines.extend(failure.map(|error| format!("Error: {}", error.with_suggestion())));
    let text = match turn.lines.join("\n") {
        nothing if nothing.is_empty() => "ok".to_owned(),
        text => untrusted::marked(&text),
    };
    Outcome { text, images: turn.images, error: failure.map(|error| error.message.clone()) }
}

#[async_trait]
impl Toolset for Wheelhouse {
    fn tools(&self) -> Vec<Tool> {
        self.words.iter().map(Word::tool).collect()
    }

    fn native(&self, offered: &[Tool]) -> Option<Native> {
        let is_offered =
            |word: &&Word| word.is_native && offered.iter().any(|it| it.name == word.name);
        let covers: Vec<_> =
            self.words.iter().filter(is_offered).map(|it| it.name.clone()).collect();
        let is_empty = covers.is_empty();
        let window = self.hands.bearings().window;
        let native = self
            .dialect
            .native(covers, window.map(|side| side * (GRID_WIDTH / window[0]).min(1.0)));
        // Tools that are never declared must be switched off instead.
        (!is_empty || !native.fields.is_empty()).then_some(native)
    }

    fn is_sequential(&self) -> bool {
        true
    }

    fn is_done(&self) -> bool {
        self.choice.get().is_some()
    }

    async fn call(
        &self,
        name: &str,
        args: Object,
        _: &Path,
        caller: Caller,
        cancel: CancellationToken,
    ) -> Outcome {
        let mut turn = self.turn(&caller, cancel);
        let done = self.perform(&mut turn, name, &args).await;
        if self.dialect.is_visual()
            && !self.is_done()
            && let Err(error) = turn.show().await
        {
            turn.lines.push(format!("There is no screenshot: {error}"));
        }
        if done.is_ok() || self.dialect.is_visual() {
            // Without a new mark, what has changed since the last cannot be chosen.
            let _ = self.mark(&mut turn).await;
        }
        let mut outcome = shown(turn, done.as_ref().err());
        outcome.text = self.dialect.report(outcome.text, &self.hands.bearings().url, done.is_err());
        outcome
    }
}
