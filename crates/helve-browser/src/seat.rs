//! The browser that a model works in over many calls: the session that its verbs would use, or
//! else one that lasts as long as the seat does.

use std::path::{Path, PathBuf};

use helve_core::{Object, Result};
use helve_exec::{Host, arguments};

use crate::Lease;
use crate::link::{self, Found};
use crate::options::Options;
use crate::session::{Name, Record, Slot};
use crate::wire::{Reply, Request};

/// A session for a model. It starts with the first verb that is given its name.
pub struct Seat {
    slot: Slot,
    lease: Option<Lease>,
}

/// What is known of a seat's session.
#[derive(Clone, Debug, Default)]
pub struct Standing {
    /// Kernel's name for its browser, or else the session's own.
    pub id: String,
    /// Where a person can watch it.
    pub live_url: Option<String>,
    /// Its profile.
    pub profile: Option<String>,
    /// The file of the conversation that has been held in it.
    pub transcript: Option<PathBuf>,
    /// The model of that conversation.
    pub model: Option<String>,
    /// Where that was asked, if not at its provider.
    pub model_url: Option<String>,
}

impl Seat {
    /// `flags` are those that verbs share.
    pub fn take(host: &Host, flags: &Object) -> Result<Self> {
        let options: Options = arguments::typed(flags.clone())?;
        let (name, lease) = match options.lasting(host)? {
            Some(name) => (name, None),
            None => {
                let name = format!("model-{}", &helve_sys::random_word()[..12]);
                (name.parse::<Name>()?, Some(Lease::take(host, &name)?))
            }
        };
        Ok(Self { slot: Slot::named(host, &name), lease })
    }

    /// The name of its session.
    pub fn name(&self) -> &str {
        &self.slot.name
    }

    /// Whether its session outlives it.
    pub fn is_lasting(&self) -> bool {
        self.lease.is_none()
    }

    /// What its record says, which is nothing until it has started.
    pub fn standing(&self) -> Result<Standing> {
        let Record { facts, transcript_path, model, model_url, .. } =
            self.slot.read()?.unwrap_or_default();
        Ok(Standing {
            id: facts.kernel_session_id.unwrap_or_else(|| self.name().to_owned()),
            live_url: facts.live_url,
            profile: facts.profile_id.or(facts.profile),
            transcript: transcript_path,
            model,
            model_url,
        })
    }

    /// Notes a conversation in the record of a session that is running.
    pub async fn note(
        &self,
        transcript: Option<&Path>,
        model: String,
        model_url: Option<String>,
    ) -> Result<()> {
        let _lock = self.slot.lock().await?;
        let Some(mut record) = self.slot.read()?.filter(|_| self.is_lasting()) else {
            return Ok(());
        };
        record.transcript_path = transcript.map(Path::to_owned).or(record.transcript_path);
        self.slot.write(&Record { model: Some(model), model_url, ..record })
    }

    /// Ends a session that is its own, and waits until its profile is saved and its browser is
    /// gone. Gives what went wrong. Dropping the seat ends that too, later.
    pub async fn leave(&self) -> Vec<String> {
        let Some(record) = self.slot.read().ok().flatten().filter(|_| !self.is_lasting()) else {
            return Vec::new();
        };
        let Found::Session(mut line, _) = link::knock(&record).await else { return Vec::new() };
        line.writer.send_json(&Request::Stop).await;
        line.reader.receive_json().await.map(Reply::warnings).unwrap_or_default()
    }
}
