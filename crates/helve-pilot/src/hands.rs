//! Doing what a model asks, as calls of the executor in one browser session.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use helve_browser::{Gesture, Glance, Seat, Spot};
use helve_core::text::excerpt;
use helve_core::{Code, Envelope, Error, Object, Result, json};
use helve_exec::{Call, Caller, Executor, Host, Operation};
use helve_model::Image;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::act::{Act, Point};

/// The size limit of a picture as base64, past which services refuse the whole conversation.
const MAX_IMAGE_BYTES: usize = 5_000_000;
/// How wide a screenshot is for a model whose points do not depend on that.
pub(crate) const GRID_WIDTH: f64 = 1280.0;

/// What was last seen or done.
#[derive(Clone)]
pub(crate) struct Bearings {
    pub(crate) url: String,
    pub(crate) window: Point,
    tabs: Vec<Value>,
    /// The modifiers that are down.
    held: Vec<String>,
    is_dragging: bool,
}

pub(crate) struct Hands {
    pub(crate) seat: Seat,
    executor: Executor,
    /// What every verb is given.
    flags: Object,
    bearings: Mutex<Bearings>,
}

/// One call of a tool under way, and what it has to show so far.
pub(crate) struct Turn<'a> {
    hands: &'a Hands,
    caller: &'a Caller,
    cancel: CancellationToken,
    /// The tab that it is for, if not the active one.
    pub(crate) tab: Option<String>,
    pub(crate) lines: Vec<String>,
    /// What happened beside it, such as a dialog.
    pub(crate) notes: Vec<String>,
    pub(crate) images: Vec<Image>,
    /// The widest that a screenshot may be.
    pub(crate) max_width: f64,
}

impl Hands {
    pub(crate) fn new(host: Host, mut flags: Object) -> Result<Self> {
        let seat = Seat::take(&host, &flags)?;
        flags.insert("session".to_owned(), seat.name().into());
        let transport = Arc::new(helve_net::Live::new(&host.env));
        let bearings = Bearings {
            url: String::new(),
            window: [1920.0, 1080.0],
            tabs: Vec::new(),
            held: Vec::new(),
            is_dragging: false,
        };
        Ok(Self {
            seat,
            executor: Executor::new(host, Vec::new(), transport),
            flags,
            bearings: bearings.into(),
        })
    }

    pub(crate) fn host(&self) -> &Host {
        self.executor.host()
    }

    pub(crate) fn bearings(&self) -> MutexGuard<'_, Bearings> {
        self.bearings.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn turn<'a>(&'a self, caller: &'a Caller, cancel: CancellationToken) -> Turn<'a> {
        Turn {
            hands: self,
            caller,
            cancel,
            tab: None,
            lines: Vec::new(),
            notes: Vec::new(),
            images: Vec::new(),
            max_width: f64::MAX,
        }
    }
}

/// A verb, and these of its arguments.
pub(crate) fn verb(name: &str, args: Value) -> (Operation, Object) {
    let args = if let Value::Object(args) = args { args } else { Object::new() };
    (helve_browser::operation(name).expect("acts name only verbs"), args)
}

/// The arguments by which `click` is aimed at a spot.
pub(crate) fn aimed(spot: &Spot) -> Value {
    match spot {
        Spot::Ref(reference) => json!({ "target": reference }),
        Spot::Point([x, y]) => json!({ "target": (*x as i64).to_string(), "y": *y as i64 }),
    }
}

impl Turn<'_> {
    pub(crate) async fn call(&self, (operation, mut args): (Operation, Object)) -> Envelope {
        let tab = self.tab.iter().map(|tab| ("tab".to_owned(), tab.as_str().into()));
        let shared = self.hands.flags.clone().into_iter().chain(tab);
        args.extend(shared.filter(|(name, _)| operation.contract().param(name).is_some()));
        let mut call = Call::new(operation, args);
        (call.cancel, call.args_source) = (self.cancel.clone(), "agent");
        self.hands.executor.call(call, self.caller).await
    }

    /// Runs an operation for its data. What happened beside it is kept.
    pub(crate) async fn run(&mut self, call: (Operation, Object)) -> Result<Value> {
        let usage = call.0.contract().usage_hint();
        let Envelope { result, meta, .. } = self.call(call).await;
        self.notes.extend(meta.warnings);
        result.map_err(|mut error| {
            // A model that is shown flags sends flags.
            error.suggestion.take_if(|it| *it == usage);
            error
        })
    }

    /// Runs a verb, and keeps the lines that it prints.
    pub(crate) async fn verb(&mut self, name: &'static str, args: Value) -> Result<()> {
        let result = self.run(verb(name, args)).await;
        let data = result.as_ref().map_or_else(|error| error.details.as_ref(), Some);
        let text = helve_browser::manner(name).and_then(|manner| manner.text);
        self.lines.extend(text.zip(data).map(|(text, data)| text(data)));
        result.map(drop)
    }

    /// Takes note of where the page is. Gives a tab that was not there the last time.
    fn note(&self, data: &Value) -> Option<Value> {
        let (mut bearings, tabs) = (self.hands.bearings(), json::rows(&data["tabs"]));
        let new =
            tabs.iter().rfind(|tab| !bearings.tabs.is_empty() && !bearings.tabs.contains(tab));
        (bearings.url, bearings.tabs) = (excerpt(&json::word(&data["url"]), 2000), tabs.to_vec());
        bearings.window = ["width", "height"].map(|side| data[side].as_f64().unwrap_or_default());
        new.cloned()
    }

    /// Gives the page's address.
    pub(crate) async fn take_bearings(&mut self) -> Result<String> {
        let data = self.run(Glance::Bearings {}.call()).await?;
        self.note(&data);
        Ok(json::word(&data["url"]).into())
    }

    /// Takes a screenshot. Gives a tab that has opened since the last.
    async fn look(&mut self, region: Option<[f64; 4]>) -> Result<Option<Value>> {
        let data = self.run(Glance::View { region, max_width: self.max_width }.call()).await?;
        let png =
            data["png"].as_str().filter(|png| png.len() <= MAX_IMAGE_BYTES).ok_or_else(|| {
                let message =
                    format!("the screenshot is over the limit of {MAX_IMAGE_BYTES} bytes");
                Error::new(Code::ResponseTooLarge, message).suggest("Take a region of it.")
            })?;
        self.images.push(Image { mime: "image/png".to_owned(), data: png.to_owned() });
        Ok(self.note(&data))
    }

    /// Shows the window to a model that sees nothing else, and so is taken to a tab that opens.
    pub(crate) async fn show(&mut self) -> Result<()> {
        self.images.clear();
        if let Some(id) = self.look(None).await? {
            self.images.clear();
            self.verb("tab", json!({ "id": id })).await?;
            self.look(None).await?;
        }
        Ok(())
    }

    async fn press(&mut self, chords: &str, repeat: u64) -> Result<()> {
        let held = self.hands.bearings().held.clone();
        let chords = Some(Vec::from_iter(chords.split_whitespace()))
            .filter(|all| !all.is_empty())
            .unwrap_or(vec![chords]);
        for chord in chords.iter().cycle().take(chords.len() * repeat as usize) {
            let keys: Vec<_> = held.iter().map(String::as_str).chain([*chord]).collect();
            self.run(verb("press", json!({ "keys": keys }))).await?;
        }
        Ok(())
    }

    async fn hold(&mut self, name: String, is_down: bool) -> Result<()> {
        let chord = name.parse().map_err(Error::invalid_input)?;
        let gesture = Gesture::Keys { chord, is_down };
        self.run(gesture.call()).await?;
        let held = &mut self.hands.bearings().held;
        held.retain(|other| !other.eq_ignore_ascii_case(&name));
        if let Gesture::Keys { chord, is_down: true } = gesture
            && chord.keys.iter().all(|key| key.modifier() != 0)
        {
            held.push(name);
        }
        Ok(())
    }

    pub(crate) async fn perform(&mut self, act: Act) -> Result<()> {
        let call = match act {
            Act::Verb(name, args) => return self.verb(name, args).await,
            Act::Click { spot, button, count, mut modifiers } => {
                let mut args = aimed(&spot);
                modifiers.extend_from_slice(&self.hands.bearings().held);
                (args["button"], args["count"], args["modifiers"]) =
                    (button.into(), count.into(), modifiers.into());
                return self.verb("click", args).await;
            }
            Act::Hover(spot @ Spot::Ref(_)) => return self.verb("hover", aimed(&spot)).await,
            Act::Fill { spot, value } => {
                let mut args = aimed(&spot);
                args["value"] = value.into();
                return self.verb("fill", args).await;
            }
            Act::Press(chords, repeat) => return self.press(&chords, repeat).await,
            Act::Hold { chord, is_down } => return self.hold(chord, is_down).await,
            Act::Look(region) => return self.look(region).await.map(drop),
            Act::Pause { seconds } => {
                let pause = tokio::time::sleep(Duration::from_secs_f64(seconds));
                let paused = self.cancel.run_until_cancelled(pause).await;
                return paused
                    .ok_or_else(|| Error::new(Code::Cancelled, "the call was interrupted"));
            }
            Act::Button { at, is_down } => {
                self.run(Gesture::Button { at, is_down }.call()).await?;
                self.hands.bearings().is_dragging = is_down;
                return Ok(());
            }
            Act::Hover(Spot::Point(to)) => {
                Glance::Move { to, is_down: self.hands.bearings().is_dragging }.call()
            }
            Act::Wheel { at, by } => Glance::Wheel { at, by }.call(),
            Act::Await { expect, ms } => Glance::Await { expect, ms }.call(),
            Act::Type(text) => Gesture::Type(text).call(),
            Act::Drag(path) => Gesture::Drag(path).call(),
        };
        self.run(call).await.map(drop)
    }
}
