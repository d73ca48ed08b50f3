//! The built-in runner. One request is under way at a time, and tools run on meanwhile.

mod compaction;
mod past;
mod session;
mod tools;
mod transcript;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use helve_core::{Code, Error, Result, spelling};
use helve_exec::Caller;
use helve_model::{Client, Failure, Fault, Part, Progress, Prompt, Response, Settings};
use serde_json::json;
use tokio::time::{Instant, sleep_until};

pub use self::past::{Entry, Listener};
use self::session::Session;
pub use self::tools::{CallerFor, OWN_TOOLS, Outcome, Skill, Skills, Toolset};
use self::tools::{Running, Tools};
use self::transcript::Transcript;
use crate::item::{CallStatus, Item};
use crate::{Backend, EventKind, Job, Message, Request, Role, harness, millis, new_id};

const DEFAULT_ATTEMPTS: u32 = 5;

/// How long a turn's results are held for its slower calls.
const HOLD: Duration = Duration::from_secs(1);

/// How long a later result is held, so that calls which end together cost one turn.
const GATHER: Duration = Duration::from_millis(250);

/// How long commands get to remove their locks and drafts, when a run ends before they do.
const TIDYING: Duration = Duration::from_secs(2);

/// The `stop` of a response that a newer message made pointless.
const SUPERSEDED: &str = "superseded";

const SPEAK_UP: &str =
    "Your last reply was empty, and nothing is running. Carry on, or give your answer.";

/// Runs the model and its tools in this process.
#[derive(Clone, Default)]
pub struct Builtin {
    /// Whom each call of a tool is made for. Without it, a caller under helve's rules who can ask nobody.
    pub caller: Option<CallerFor>,
    /// Tools beside its own.
    pub toolset: Option<Arc<dyn Toolset>>,
    /// Takes the place of the workspace's skills.
    pub skills: Option<Skills>,
    /// How many pictures, the newest, the model is shown again. Without it, all.
    pub kept_images: Option<usize>,
    /// What a new session starts from.
    pub past: Arc<[Entry]>,
    /// What the model is shown along with its task, which are not the user's words.
    pub view: Option<Outcome>,
    /// Who is told of each new part of the conversation.
    pub listener: Option<Listener>,
    /// Whether the run only compacts its session, and passes its prompt over.
    pub only_compacts: bool,
}

#[async_trait]
impl Backend for Builtin {
    fn check(&self, request: &Request) -> Result<()> {
        let more = self.toolset.iter().flat_map(|toolset| toolset.tools()).map(|tool| tool.name);
        let names: Vec<_> = OWN_TOOLS.map(str::to_owned).into_iter().chain(more).collect();
        let names: Vec<_> = names.iter().map(String::as_str).collect();
        match request.disallowed_tools.iter().find(|name| !names.contains(&name.as_str())) {
            Some(name) => Err(Error::invalid_input(format!(
                "the tool to disallow: {}",
                spelling::not_one_of(name, &names)
            ))),
            None => Ok(()),
        }
    }

    async fn run(&self, job: &Job) -> Result<i32> {
        job.state.log(&job.record);
        match self.converse(job).await {
            Ok(status) => Ok(status),
            Err(error) => {
                let message = error.with_suggestion();
                if job
                    .output(
                        format!("{}\n", json!({ "type": "error", "message": message })).as_bytes(),
                    )
                    .is_err()
                {
                    job.announce(|_| EventKind::RunnerError { message });
                }
                Ok(1)
            }
        }
    }
}

impl Builtin {
    async fn converse(&self, job: &Job) -> Result<i32> {
        let request = job.request();
        let caller = match &self.caller {
            Some(caller) => Arc::clone(caller),
            None => Caller::load(&job.host, "agent")
                .map(|caller| Arc::new(move |_: &str| caller.clone()) as _)?,
        };
        let settings = Settings {
            provider: job.provider,
            base_url: job.provider.base_url(request.base_url.as_deref())?,
            model: request.model.clone().unwrap_or_default(),
            effort: request.effort,
            max_output_tokens: request.max_output_tokens,
            max_attempts: request.max_attempts.unwrap_or(DEFAULT_ATTEMPTS),
            idle_limit: request.idle_timeout.unwrap_or(Duration::MAX),
            session: job.session_id().to_owned(),
        };
        let tools = Tools::new(job, caller, self.toolset.as_deref(), self.skills.as_ref())?;
        let (session, mut transcript) = Session::open(job, &self.past, self.kept_images)?;
        transcript.listener.clone_from(&self.listener);
        let mut conversation = Conversation {
            job,
            system: tools.instructions(),
            tools: &tools,
            client: Client::new(settings, job.host.env.clone()),
            session,
            transcript,
            running: FuturesUnordered::new(),
        };
        let work = async {
            match self.only_compacts {
                true => conversation.compact().await,
                false => conversation.hold(self.view.as_ref()).await,
            }
        };
        let ended = tokio::select! {
            biased;
            () = job.interrupted() => Ok(130),
            ended = work => ended.map(|()| 0),
        };
        let Conversation { session, running, .. } = conversation;
        let mut ending =
            std::pin::pin!(running.map(|status| session.keep_last_words(status)).count());
        tools.confinement.wind_down();
        if tokio::time::timeout(TIDYING, &mut ending).await.is_err() {
            tools.cancel();
            ending.await;
        }
        ended
    }
}

struct Conversation<'a> {
    job: &'a Job,
    system: String,
    tools: &'a Tools<'a>,
    client: Client,
    session: Session<'a>,
    transcript: Transcript,
    running: FuturesUnordered<Running<'a>>,
}

fn control(mode: &str, reason: &str) -> Item {
    Item::Input {
        id: new_id(),
        kind: "control".to_owned(),
        payload: json!({ "Mode": mode, "Reason": reason }),
    }
}

impl Conversation<'_> {
    fn record(&mut self, item: Item) -> Result<()> {
        self.session.record(item).map(|item| self.transcript.apply(item))
    }

    fn hear(&mut self, Message { role, text, id }: Message) -> Result<()> {
        let kind = if role == Role::User { "external" } else { "developer" }.to_owned();
        if self.transcript.has_seen(&id) {
            Ok(())
        } else {
            self.record(Item::Input { id, kind, payload: text.into() })
        }
    }

    async fn compact(&mut self) -> Result<()> {
        if !self.transcript.has_past() {
            return Err(Error::invalid_input("there is nothing to compact yet"));
        }
        // The turn takes in the results that have not been sent, whose calls are about to go.
        self.record(Item::turn(&self.transcript.turn_id))?;
        let report = |progress: Progress<'_>| announce(self.job, progress);
        let item = compaction::compact(&mut self.client, &self.transcript, false, &report).await;
        self.record(item.map_err(|fault| Error::new(Code::UpstreamError, fault.to_string()))?)
    }

    async fn hold(&mut self, view: Option<&Outcome>) -> Result<()> {
        let (request, mut settings) = (self.job.request(), control("settings", ""));
        if let Item::Input { payload, .. } = &mut settings {
            payload["Parameters"] = json!({ "ReasoningEffort": request.effort });
        }
        self.record(settings)?;
        let prompt = request.messages.is_empty().then(|| Message::user(&request.prompt));
        request
            .messages
            .iter()
            .cloned()
            .chain(prompt)
            .try_for_each(|message| self.hear(message))?;
        if let Some(view) = view {
            self.record(self.tools.show(view)?)?;
        }
        self.record(control("when_idle", ""))?;
        let mut silences = 0;
        loop {
            match (self.wait_for_news().await?, silences) {
                _ if self.tools.is_done() => return Ok(()),
                (true, _) => {}
                (false, 0) => return Ok(()),
                (false, 1) => self.record(control("heartbeat", SPEAK_UP))?,
                (false, _) => {
                    return Err(Error::new(Code::UpstreamError, "the model's answer is empty"));
                }
            }
            if self.job.brake.forced.is_cancelled() {
                // A tool of its own has passed the disk limit, and the harness is about to drop it.
                std::future::pending::<()>().await;
            }
            let spent = self.job.spent_budget(&self.job.reporter().tally);
            spent.map_or(Ok(()), |message| Err(Error::new(Code::LimitExceeded, message)))?;
            self.take_turn().await?;
            silences = if self.transcript.has_spoken() { 0 } else { silences + 1 };
        }
    }

    /// Waits until a turn is due, and says whether one ever will be.
    async fn wait_for_news(&mut self) -> Result<bool> {
        let (began, mut due) = (Instant::now(), None);
        let heartbeat = self.job.request().heartbeat.and_then(|wait| began.checked_add(wait));
        loop {
            while let Some(message) = self.job.next_message().now_or_never() {
                self.hear(message)?;
            }
            if self.transcript.running_tools().any(|name| self.tools.is_sequential(name))
                && let Some(status) = self.running.next().await
            {
                self.record(status)?;
                continue;
            }
            if self.transcript.is_addressed() || self.running.is_empty() {
                return Ok(self.transcript.is_addressed() || self.transcript.has_results());
            }
            if self.transcript.has_results() {
                let held =
                    if self.transcript.has_new_calls_running() { began + HOLD } else { began };
                due = Some(held.max(due.unwrap_or_else(|| Instant::now() + GATHER)));
            }
            tokio::select! {
                Some(status) = self.running.next() => self.record(status)?,
                message = self.job.next_message() => self.hear(message)?,
                () = sleep_until(due.unwrap_or(began)), if due.is_some() => return Ok(true),
                () = sleep_until(heartbeat.unwrap_or(began)), if heartbeat.is_some() => {
                    self.record(control("heartbeat", &self.transcript.heartbeat()))?;
                }
            }
        }
    }

    async fn take_turn(&mut self) -> Result<()> {
        self.record(Item::turn(&self.transcript.turn_id))?;
        let turn_id = self.transcript.turn_id.clone();
        let (mut meanwhile, mut messages) = (Vec::new(), Vec::new());
        let (job, session, running) = (self.job, &self.session, &mut self.running);
        let answer = {
            let prompt = Prompt {
                system: &self.system,
                tools: &self.tools.definitions,
                native: self.tools.native.as_ref(),
                messages: &[],
            };
            let mut answer = std::pin::pin!(respond(
                job,
                session,
                &mut self.client,
                &mut self.transcript,
                prompt
            ));
            loop {
                tokio::select! {
                    answer = &mut answer => break answer?,
                    Some(status) = running.next() => meanwhile.push(session.record(status)?),
                    message = job.next_message() => if messages.push_mut(message).role == Role::User {
                        break Ok(Response { stop: SUPERSEDED.to_owned(), ..Response::default() });
                    },
                }
            }
        };
        meanwhile.into_iter().for_each(|item| self.transcript.apply(item));
        let failed = |Fault { code, message, .. }| Response {
            failure: Some(Failure { code, message }),
            ..Response::default()
        };
        let mut response = answer.unwrap_or_else(failed);
        for item in &mut response.output {
            if let Part::ToolCall { call_id, .. } = &mut item.part
                && !self.transcript.claim(call_id)
            {
                *call_id = format!("{}{}", Response::OWN_ID, &helve_sys::random_word()[..12]);
            }
        }
        self.record(Item::ModelResponse { turn_id: turn_id.clone(), response: response.clone() })?;
        messages.into_iter().try_for_each(|message| self.hear(message))?;
        self.act_on(&turn_id, &response)
    }

    /// Starts a response's calls, unless it is one that ends the run.
    fn act_on(&mut self, turn_id: &str, response: &Response) -> Result<()> {
        let fault = match &response.failure {
            Some(Failure { code, message }) => Some(format!("{code}: {message}")),
            None => (![Response::COMPLETE, SUPERSEDED].contains(&&*response.stop))
                .then(|| harness::cut_short(&response.stop)),
        };
        let mut has_refused = false;
        for (call_id, name, arguments) in response.calls() {
            let begun = match &fault {
                None if has_refused && self.tools.is_sequential(name) => {
                    Err(tools::SKIPPED.to_owned())
                }
                Some(fault) => Err(format!("it was not run, since {fault}")),
                None => self.tools.begin(turn_id, (call_id, name, arguments), self.running.len()),
            };
            has_refused |= begun.is_err();
            match begun {
                Ok((status, running)) => {
                    self.record(status).map(|()| self.running.push(running))?
                }
                Err(error) => self.record(refusal(turn_id, call_id, error))?,
            }
        }
        fault.map_or(Ok(()), |fault| Err(Error::new(Code::UpstreamError, fault)))
    }
}

fn refusal(turn_id: &str, call_id: &str, error: String) -> Item {
    let status = CallStatus { error, ..CallStatus::default() };
    Item::ToolCallStatus {
        turn_id: turn_id.to_owned(),
        call_id: call_id.to_owned(),
        status,
        operations: Vec::new(),
    }
}

fn announce(job: &Job, progress: Progress<'_>) {
    job.announce(|turn| match progress {
        Progress::Text(text) => EventKind::TextDelta { turn, text: text.to_owned() },
        Progress::Retry { attempt, delay, fault } => EventKind::ModelRetry {
            turn,
            attempt,
            delay_ms: millis(delay),
            message: fault.to_string(),
        },
    });
}

/// The model's answer to the transcript, which is compacted first if it must be.
async fn respond(
    job: &Job,
    session: &Session<'_>,
    client: &mut Client,
    transcript: &mut Transcript,
    prompt: Prompt<'_>,
) -> Result<Result<Response, Fault>> {
    let report = |progress: Progress<'_>| announce(job, progress);
    let mut is_full =
        job.request().context_window.is_some_and(|window| compaction::is_due(transcript, window));
    for round in 0.. {
        if is_full {
            match compaction::compact(client, transcript, round > 1, &report).await {
                Ok(item) => transcript.apply(session.record(item)?),
                Err(fault) => return Ok(Err(fault)),
            }
        }
        match client.respond(Prompt { messages: &transcript.messages, ..prompt }, &report).await {
            Err(fault)
                if fault.is_context_full
                    && round < compaction::MAX_ROUNDS
                    && transcript.has_past() =>
            {
                is_full = true
            }
            answer => return Ok(answer),
        }
    }
    unreachable!("the rounds are limited")
}
