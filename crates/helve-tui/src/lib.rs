//! A conversation with a model, in a terminal. Each prompt is one run of a [`Partner`], which
//! knows what the model works on.
//!
//! ```text
//! keys, pastes, a run's news -> App -> Order -> the loop starts or stops a run
//!                                '-> view -> the screen
//! ```

mod app;
mod approval;
mod cell;
mod commands;
mod editor;
mod fuzzy;
mod history;
mod log;
mod markdown;
mod picker;
mod terminal;
mod view;
mod wrap;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use crossterm::event::EventStream;
use futures_util::future::{BoxFuture, OptionFuture};
use futures_util::{FutureExt, StreamExt};
use helve_agent::{Ears, Entry, Errand, Event, Mind, Run, Skills, Summary, ToolChoice};
use helve_core::{Code, Error, Result};
use helve_model::{Model, Roster};
use helve_sys::signal::Interrupts;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::app::{App, Order};
use crate::approval::{Asker, Request};
use crate::terminal::Screen;
pub use crate::terminal::is_present;

/// The time between two frames of what moves by itself.
const TICK: Duration = Duration::from_millis(80);

/// What holds the other end of the conversation.
#[async_trait]
pub trait Partner: Sync {
    /// The tools that a model gets.
    fn tools(&self, model: &Model) -> Vec<ToolChoice>;

    /// Fails unless a run with this mind could start.
    fn check(&self, mind: &Mind) -> Result<()>;

    /// Starts a run that carries on from the last.
    async fn start(&self, mind: &Mind, errand: Errand, ears: Ears) -> Result<Run>;

    /// A tool's result as a person reads it.
    fn readable(&self, result: &str) -> String {
        result.to_owned()
    }
}

/// How a conversation begins.
pub struct Opening {
    /// The program's name.
    pub title: String,
    /// What is shown below it, each after its label.
    pub facts: Vec<(&'static str, String)>,
    /// What the user should know from the start.
    pub warnings: Vec<String>,
    /// The first model.
    pub mind: Mind,
    /// The others.
    pub roster: Roster,
    /// What `/skill:` offers.
    pub skills: Skills,
    /// What has been said before.
    pub past: Vec<Entry>,
    /// What is sent at once.
    pub prompt: Option<String>,
    /// The file of earlier prompts, if they are kept.
    pub history: Option<PathBuf>,
}

impl Opening {
    /// That of a new conversation with one model.
    pub fn new(title: &str, mind: Mind) -> Self {
        Self {
            title: title.to_owned(),
            mind,
            facts: Vec::new(),
            warnings: Vec::new(),
            roster: Roster::default(),
            skills: Skills::default(),
            past: Vec::new(),
            prompt: None,
            history: None,
        }
    }
}

/// What comes from a run.
enum News {
    Event(Box<Event>),
    Entry(Entry),
    Question(Request),
}

/// A run under way, from before it has started until all of it is gone.
struct Turn<'a> {
    work: BoxFuture<'a, Result<Summary>>,
    asked: CancellationToken,
    forced: CancellationToken,
}

impl<'a> Turn<'a> {
    fn begin(
        partner: &'a dyn Partner,
        mind: Mind,
        errand: Errand,
        post: &mpsc::UnboundedSender<News>,
    ) -> Self {
        let [events, entries, questions] = [post; 3].map(Clone::clone);
        let ears = Ears {
            sink: Box::new(move |event| drop(events.send(News::Event(event.clone().into())))),
            listener: Arc::new(move |entry| drop(entries.send(News::Entry(entry)))),
            approver: Some(Arc::new(Asker::new(questions))),
        };
        let (asked, forced) = (CancellationToken::new(), CancellationToken::new());
        let (stop, kill) = (asked.clone(), forced.clone());
        let work = async move {
            let run = stop.run_until_cancelled(partner.start(&mind, errand, ears)).await;
            let run =
                run.ok_or_else(|| Error::new(Code::Cancelled, "the run was interrupted"))??;
            stop.run_until_cancelled(run.wait()).await;
            run.interrupt();
            kill.run_until_cancelled(run.wait()).await;
            run.kill();
            run.wait().await
        };
        Self { work: work.boxed(), asked, forced }
    }

    /// Asks it to stop, or kills it if it has been asked.
    fn interrupt(&self) {
        if self.asked.is_cancelled() { &self.forced } else { &self.asked }.cancel();
    }
}

/// Holds a conversation until the user leaves, and gives the exit status. The terminal is then as
/// it was, with the conversation printed on it.
pub async fn converse(partner: &dyn Partner, opening: Opening) -> Result<u8> {
    let (mut interrupts, mut screen) = (Interrupts::catch_with_quit(), Screen::take()?);
    let (mut inputs, (post, mut inbox)) = (EventStream::new(), mpsc::unbounded_channel());
    let (mut app, mut turn) = (App::new(partner, opening), None::<Turn<'_>>);
    let status = loop {
        match app.next_order() {
            Some(Order::Start(errand)) => {
                turn = Some(Turn::begin(partner, app.mind.clone(), errand, &post))
            }
            Some(Order::Interrupt) => turn.iter().for_each(Turn::interrupt),
            Some(Order::Repaint) => screen.forget(),
            Some(Order::Quit) => break 0,
            None => {}
        }
        // A burst of text is drawn once.
        let is_behind = !inbox.is_empty() || app.has_orders();
        if !is_behind && screen.draw(|frame| view::draw(frame, &mut app)).is_err() {
            break 1;
        }
        tokio::select! {
            biased;
            () = interrupts.next() => break 130,
            () = std::future::ready(()), if app.has_orders() => {}
            input = inputs.next() => match input {
                Some(Ok(input)) => app.take(input),
                _ => break 1,
            },
            Some(news) = inbox.recv() => app.hear(news),
            Some(ended) = OptionFuture::from(turn.as_mut().map(|turn| &mut turn.work)) => {
                std::iter::from_fn(|| inbox.try_recv().ok()).for_each(|news| app.hear(news));
                turn = None;
                app.conclude(ended);
            }
            () = tokio::time::sleep(TICK), if turn.is_some() => {}
            () = terminal::hung_up() => break 1,
        }
    };
    drop(inputs);
    screen.give_back(|width| app.log.rows(width).cloned().collect());
    if let Some(turn) = turn {
        drop((app, inbox));
        turn.interrupt();
        let (mut work, forced) = (turn.work, turn.forced);
        tokio::select! {
            _ = &mut work => {}
            () = interrupts.next() => {
                forced.cancel();
                drop(work.await);
            }
        }
    }
    Ok(status)
}
