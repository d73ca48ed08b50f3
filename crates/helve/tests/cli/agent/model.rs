//! A scripted model that refuses, with status 400, any request that its provider's documentation rules out.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::wire::{self, Entry};
use crate::server::{Reply, Request, Server};

pub(crate) const KEY: &str = "key-7c1d9e4b2a";

#[derive(Clone, Debug)]
pub(crate) enum Say {
    Text(String),
    /// A tool, and its arguments as they are written.
    Call(&'static str, String),
    /// The response is cut short here.
    Cut,
}

pub(crate) fn text(text: &str) -> Say {
    Say::Text(text.to_owned())
}

pub(crate) fn call(tool: &'static str, args: Value) -> Say {
    Say::Call(tool, args.to_string())
}

pub(crate) fn bash(command: &str) -> Say {
    call("Bash", json!({ "command": command }))
}

pub(crate) enum Answer {
    Says(Vec<Say>),
    /// The events of these, sent in some other way.
    Sends(Vec<Say>, fn(Vec<Value>) -> Reply),
    Raw(Reply),
}

impl From<Vec<Say>> for Answer {
    fn from(says: Vec<Say>) -> Self {
        Self::Says(says)
    }
}

/// One request, in the terms of no protocol.
#[derive(Clone, Debug, Default)]
pub(crate) struct Heard {
    /// Of the system prompt and of the user's side.
    pub(crate) texts: Vec<String>,
    pub(crate) results: Vec<String>,
    /// In base64.
    pub(crate) images: Vec<String>,
    pub(crate) tools: Vec<String>,
    pub(crate) body: Value,
}

/// Every call is answered once, before anything else is said, and comes with the thought that led to it.
fn check(provider: &str, entries: Vec<Entry>, heard: &mut Heard) -> Result<(), String> {
    let (mut open, mut thought, mut is_users_turn) = (Vec::<String>::new(), None, false);
    for entry in entries {
        if !open.is_empty() && matches!(entry, Entry::Text(_) | Entry::Thought(_)) {
            return Err(format!("no result for {open:?}"));
        }
        is_users_turn = matches!(entry, Entry::Text(_) | Entry::Result(..) | Entry::Image(_));
        match entry {
            Entry::Text(text) => heard.texts.push(text),
            Entry::Image(data) => heard.images.push(data),
            Entry::Said => {}
            Entry::Thought(signature) if signature.starts_with(provider) => {
                thought = Some(signature)
            }
            Entry::Thought(signature) => return Err(format!("{signature} is another's")),
            Entry::Call(id)
                if id.starts_with(provider)
                    && !thought.as_ref().is_some_and(|it| id.starts_with(it)) =>
            {
                return Err(format!("{id} has lost its reasoning"));
            }
            Entry::Call(id) => open.push(id),
            Entry::Result(id, text) => {
                open.remove(
                    open.iter().position(|it| *it == id).ok_or(format!("{id} is no open call"))?,
                );
                heard.results.push(text);
            }
        }
    }
    (open.is_empty() && is_users_turn)
        .then_some(())
        .ok_or("the last turn is not the user's, or lacks a result".to_owned())
}

pub(crate) fn stream(events: Vec<Value>) -> Reply {
    let line = |event: &Value| {
        format!("data: {}\n\n", event.as_str().map_or_else(|| event.to_string(), str::to_owned))
    };
    Reply::new(200, events.iter().map(line).collect::<String>())
        .header("Content-Type", "text/event-stream")
}

pub(crate) fn refusal(status: u16, code: &str, message: &str) -> Reply {
    Reply::new(status, json!({ "error": { "code": code, "message": message } }).to_string())
}

pub(crate) struct Model {
    provider: &'static str,
    pub(crate) server: Server,
    heard: Arc<Mutex<Vec<Heard>>>,
}

impl Model {
    /// `script` gets the number of each valid request, from 0.
    pub(crate) fn start(
        provider: &'static str,
        script: impl Fn(usize, &Heard) -> Answer + Send + Sync + 'static,
    ) -> Self {
        Self::speaking(provider, wire::protocol(provider), script)
    }

    pub(crate) fn speaking(
        provider: &'static str,
        protocol: wire::Protocol,
        script: impl Fn(usize, &Heard) -> Answer + Send + Sync + 'static,
    ) -> Self {
        let all = Arc::<Mutex<Vec<Heard>>>::default();
        let log = Arc::clone(&all);
        let server = Server::start(move |request: &Request| {
            let mut heard = Heard { body: request.body.parse().unwrap(), ..Heard::default() };
            if heard.body["model"] == "x" || request.path().contains("/models/x") {
                return refusal(404, "model_not_found", "no such model");
            }
            let read = (protocol.read)(request, &heard.body.clone(), &mut heard.tools);
            if let Err(why) = read.and_then(|entries| check(provider, entries, &mut heard)) {
                return refusal(400, "invalid_request_error", &why);
            }
            let number = {
                let mut log = log.lock().unwrap();
                log.push(heard.clone());
                log.len() - 1
            };
            let id = format!("{provider}-{number}-");
            match script(number, &heard) {
                Answer::Says(says) if heard.body["stream"] == false => {
                    Reply::json(&(protocol.write)(&id, &says)[0])
                }
                Answer::Says(says) => stream((protocol.write)(&id, &says)),
                Answer::Sends(says, send) => send((protocol.write)(&id, &says)),
                Answer::Raw(reply) => reply,
            }
        });
        Self { provider, server, heard: all }
    }

    pub(crate) fn saying(provider: &'static str, turns: Vec<Vec<Say>>) -> Self {
        Self::start(provider, move |number, _| {
            turns.get(number).cloned().unwrap_or(vec![text("Done")]).into()
        })
    }

    pub(super) fn flags(&self) -> String {
        let has_own_path = ["anthropic", "gemini"].contains(&self.provider);
        format!(
            "--provider {} --base-url {}{}",
            self.provider,
            self.server.url,
            if has_own_path { "" } else { "/v1" }
        )
    }

    pub(crate) fn variables(&self) -> [(&'static str, String); 4] {
        let url = self.flags().rsplit(' ').next().unwrap().to_owned();
        [
            ("UAH_LLM_PROVIDER", self.provider.to_owned()),
            ("UAH_LLM_MODEL", "m".to_owned()),
            ("UAH_LLM_BASE_URL", url),
            ("UAH_LLM_API_KEY", KEY.to_owned()),
        ]
    }

    pub(crate) fn all(&self) -> Vec<Heard> {
        self.heard.lock().unwrap().clone()
    }

    #[track_caller]
    pub(crate) fn last(&self) -> Heard {
        self.all().pop().unwrap()
    }
}
