//! What a call leaves on record when asked to: a HAR file, a run, or both.
//! Their files are opened before the call acts, so a path that cannot be written stops it.

use std::sync::Arc;

use helve_core::{Envelope, Result, text};
use helve_record::runs::{self, Opening, RunId, Writer};
use helve_sys::fs::{Audience, Draft};
use serde_json::Value;

use crate::har::{Fixture, Recorder, Replay};
use crate::policy::Assessment;
use crate::secrets::Secrecy;
use crate::web::Transport;
use crate::{Call, Caller, Cx};

#[derive(Default)]
pub(super) struct Recording {
    recorder: Option<Arc<Recorder>>,
    har: Option<Draft>,
    run: Option<(RunId, Writer)>,
}

impl Recording {
    /// Puts a recorder in front of `transport`, if anything is to be recorded.
    pub(super) fn prepare(
        call: &Call,
        caller: &Caller,
        transport: &mut Arc<dyn Transport>,
    ) -> Result<Self> {
        if call.har.is_none() && call.run.is_none() && !caller.records {
            return Ok(Self::default());
        }
        let har = call.har.as_ref().map(|path| Draft::create(path, Audience::Owner)).transpose()?;
        let recorder = Arc::new(Recorder::new(Arc::clone(transport)));
        *transport = Arc::clone(&recorder) as _;
        Ok(Self { recorder: Some(recorder), har, run: None })
    }

    pub(super) fn begin(
        &mut self,
        cx: &Cx,
        call: &Call,
        caller: &Caller,
        assessment: &Assessment,
        trace_id: &str,
    ) -> Result<()> {
        let usual = || caller.records.then(|| (cx.host().runs(), RunId::fresh("run")));
        let Some((store, id)) = call.run.clone().or_else(usual) else { return Ok(()) };
        let opening = Opening {
            contract: cx.contract(),
            trace_id,
            transport: caller.surface,
            args: &cx.masked_args(),
            args_hash: &runs::hash_arguments(cx.args()),
            args_source: call.args_source,
            policy: caller.policy.report(cx.contract(), assessment),
            is_ci: cx.host().env.get("CI").is_some(),
        };
        self.run = Some((id.clone(), store.begin(&id, opening)?));
        Ok(())
    }

    /// A read whose record cannot be saved fails, and can be repeated. A write has
    /// happened by now, so its result stands and the failure is a warning.
    pub(super) fn finish(self, cx: &Cx, envelope: &mut Envelope) {
        let Err(error) = self.save(cx, envelope) else { return };
        if cx.writes() == 0 && envelope.result.is_ok() {
            envelope.result = Err(error);
        } else {
            envelope.meta.warnings.push(format!("the call was not recorded: {error}"));
        }
    }

    fn save(self, cx: &Cx, envelope: &mut Envelope) -> Result<()> {
        let Some(recorder) = self.recorder else { return Ok(()) };
        let masker = cx.masker(Secrecy::Suspected);
        let mut recorded = envelope.clone();
        if let Ok(data) = &mut recorded.result {
            masker.value(data);
        }
        let mut is_whole = true;
        let mut har = |data: Option<&Value>| {
            let (command, error) =
                (recorded.command.clone(), recorded.error().map(|error| error.code));
            let fixture = Fixture {
                version: Fixture::VERSION,
                command,
                args: cx.masked_args(),
                data: data.cloned(),
                error,
            };
            let file = recorder.to_har(&fixture, &masker);
            is_whole &= file.is_whole;
            file.text
        };
        if let Some((id, writer)) = self.run {
            writer.finish(&recorded, har(None).as_bytes(), cx.denial().as_ref())?;
            envelope.meta.run_id = Some(id.as_str().to_owned());
        }
        if let Some(mut draft) = self.har {
            draft.write(har(recorded.result.as_ref().ok()).as_bytes())?;
            draft.commit()?;
        }
        if !is_whole {
            let (one, all) = (Recorder::MAX_BODY_BYTES as u64, Replay::MAX_BYTES);
            envelope.meta.warnings.push(format!(
                "the recording is not whole: it holds at most {} of a body, and {} in all",
                text::size(one),
                text::size(all)
            ));
        }
        Ok(())
    }
}
