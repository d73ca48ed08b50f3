//! Writing a run: its opening events before the call acts, and the rest after.

use std::path::PathBuf;

use helve_core::{Contract, Envelope, Error, Object, Result};
use helve_sys::fs::{self, Audience, Durability};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Event, RESULT, RunId, Runs, SCHEMA_VERSION, TRACE, TRAFFIC};
use crate::{journal, stamp};

/// What is known of a call before it acts.
#[derive(Debug)]
pub struct Opening<'a> {
    /// The operation.
    pub contract: &'a Contract,
    /// Names the attempt.
    pub trace_id: &'a str,
    /// The surface that it came through, such as `cli`.
    pub transport: &'a str,
    /// Its arguments, with secrets masked.
    pub args: &'a Object,
    /// The hash of the arguments as they were.
    pub args_hash: &'a str,
    /// Where they came from.
    pub args_source: &'a str,
    /// Its `operation_policy`.
    pub policy: Value,
    /// Whether it runs under continuous integration.
    pub is_ci: bool,
}

/// A rule's refusal of something that a step tried.
#[derive(Clone, Debug, Serialize)]
pub struct Denial {
    /// The rule.
    pub rule_id: String,
    /// The step's name.
    pub action: String,
    /// Its position.
    pub step: Option<i64>,
    /// The kind of target: `domains`, `paths`, `executables` or `apps`.
    pub resource_buckets: [&'static str; 1],
}

/// A run that has begun.
#[derive(Debug)]
pub struct Writer {
    dir: PathBuf,
    /// What every event shares, with the last sequence number used.
    template: Event,
}

impl Runs {
    /// Starts a run. An id that is taken is refused.
    pub fn begin(&self, id: &RunId, opening: Opening<'_>) -> Result<Writer> {
        let Opening { contract, trace_id, transport, args, args_hash, args_source, policy, is_ci } =
            opening;
        let dir = self.root().join(id.as_str());
        if !fs::claim_dir(&dir)? {
            return Err(Error::invalid_input(format!("the run `{}` exists already", id.as_str())));
        }
        let (site, cmd, command) =
            (contract.id.site(), contract.id.command(), contract.id.to_string());
        let metadata = json!({
            "run_id": id,
            "trace_id": trace_id,
            "command": command,
            "site": site,
            "cmd": cmd,
            "adapter_path": contract.origin.path,
            "permission_profile": policy["profile"],
            "transport_surface": transport,
            "target_surface": contract.surface,
            "args_hash": args_hash,
            "pipeline_steps": contract.steps,
        });
        // Systems are named as Node names them, so that runs of both tools compare.
        let environment = json!({
            "schema_version": SCHEMA_VERSION,
            "helve_version": env!("CARGO_PKG_VERSION"),
            "platform": std::env::consts::OS.replace("macos", "darwin").replace("windows", "win32"),
            "arch": std::env::consts::ARCH.replace("x86_64", "x64").replace("aarch64", "arm64"),
            "ci": is_ci,
            "permission_profile": policy["profile"],
            "transport_surface": transport,
            "target_surface": contract.surface,
            "pipeline_steps": contract.steps,
        });
        let replay = json!({
            "schema_version": SCHEMA_VERSION,
            "site": site,
            "cmd": cmd,
            "args": args,
            "source": args_source,
            "permission_profile": policy["profile"],
            "approved": policy["approved"],
            "args_hash": args_hash,
        });
        let template = Event {
            schema_version: SCHEMA_VERSION.to_owned(),
            run_id: id.as_str().to_owned(),
            trace_id: trace_id.to_owned(),
            visibility: "internal".to_owned(),
            metadata,
            ..Event::default()
        };
        let mut writer = Writer { dir, template };
        let call = json!({ "command": command, "adapter_path": contract.origin.path, "args_hash": args_hash });
        let events = [
            writer.event("run.started", Value::Null),
            Event {
                visibility: "public".to_owned(),
                ..writer.event("environment.snapshot", environment)
            },
            Event {
                secret: json!({ "replay": replay }),
                ..writer.event("tool.call.started", call)
            },
            writer.event("permission.evaluated", policy),
        ];
        journal::append(&writer.dir.join(TRACE), &events, Durability::OnDisk)?;
        Ok(writer)
    }
}

impl Writer {
    fn event(&mut self, name: &str, data: Value) -> Event {
        self.template.sequence += 1;
        Event {
            name: name.to_owned(),
            timestamp: stamp(Timestamp::now()),
            data,
            ..self.template.clone()
        }
    }

    /// Ends the run. All of it is on the disk when this returns.
    pub fn finish(
        mut self,
        envelope: &Envelope,
        har: &[u8],
        denial: Option<&Denial>,
    ) -> Result<()> {
        if let Ok(data) = &envelope.result {
            let stored = format!("{{\"schema_version\":\"{SCHEMA_VERSION}\",\"data\":{data}}}\n");
            fs::write_durably(&self.dir.join(RESULT), stored.as_bytes(), Audience::Owner)?;
        }
        fs::write_durably(&self.dir.join(TRAFFIC), har, Audience::Owner)?;

        let is_ok = envelope.result.is_ok();
        let mut outcome = json!({
            "exit_code": envelope.exit_code(),
            "result_count": envelope.count().unwrap_or(is_ok.into()),
            "duration_ms": envelope.meta.duration_ms,
            "outcome": if is_ok { "success" } else { "failure" },
        });
        let mut evidence = outcome.clone();
        evidence["evidence_type"] = "result-envelope".into();
        evidence["envelope_command"] = envelope.command.as_str().into();
        evidence["has_error"] = (!is_ok).into();
        if let Some(error) = envelope.error() {
            outcome["error"] = json!(error);
        }
        if let Some(drift) = envelope.meta.drift.first() {
            outcome["drift"] = json!(drift);
        }
        if envelope.meta.writes > 0 {
            outcome["writes"] = envelope.meta.writes.into();
        }
        let ending = if is_ok { "completed" } else { "failed" };
        let mut events = Vec::from_iter(
            denial.map(|denial| self.event("permission.runtime_denied", json!(denial))),
        );
        events.push(self.event(&format!("tool.call.{ending}"), outcome.clone()));
        events.push(self.event("evidence.captured", evidence));
        events.push(self.event(&format!("run.{ending}"), outcome));
        journal::append(&self.dir.join(TRACE), &events, Durability::OnDisk)
    }
}
