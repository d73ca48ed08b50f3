//! Running an operation once, and looking at its rows.

use helve_core::json::{rows, word};
use helve_core::text::hex;
use helve_core::{Code, Envelope, Error, Result};
use helve_exec::Call;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::app::App;
use crate::flags;
use crate::render::Outcome;

/// How many rows are shown as evidence.
const SAMPLED: usize = 3;

/// The fields that no row has anything in, and whether that is all of them.
fn blank_fields(rows: &[Value]) -> (Vec<&str>, bool) {
    let fields: Vec<_> = rows.first().and_then(Value::as_object).into_iter().flatten().collect();
    let is_blank = |name: &&str| rows.iter().all(|row| word(&row[*name]).is_empty());
    let blank: Vec<_> = fields.iter().map(|(name, _)| name.as_str()).filter(is_blank).collect();
    let is_all = !blank.is_empty() && blank.len() == fields.len();
    (blank, is_all)
}

pub(super) fn run(app: &App, call: Call) -> Result<Outcome> {
    let contract = call.operation.contract().clone();
    let lacking: Vec<_> = contract
        .params
        .iter()
        .filter(|it| it.is_lacking(&call.args))
        .map(|it| it.usage())
        .collect();
    if !lacking.is_empty() {
        let words = contract.id.words();
        return Err(Error::invalid_input(format!("`{words}` needs the arguments of the call to verify: {}", lacking.join(" ")))
            .suggest(format!("Give them after `--`, or with --target-args or --args-file: helve repair {words} -- ARGS")));
    }
    let target = json!({ "site": contract.id.site(), "command": contract.id.command(), "adapter_path": contract.origin.path });
    let (timeout, plan) = (call.timeout.unwrap_or_default(), app.plan(call.clone())?);
    let shown = plan.args.into_iter().filter(|(name, _)| call.args.contains_key(name)).collect();
    let line = flags::line(&contract, &shown);
    if app.globals.dry_run {
        let oracle = json!({ "argv": shlex::split(&line), "timeout_ms": timeout.as_millis() as u64, "success": { "envelope_ok": true, "process_exit": 0 } });
        return Ok(Outcome::data(
            json!({ "mode": "verification-plan", "mutates_source": false, "target": target, "oracle": oracle }),
            &[],
        ));
    }
    let envelope = app.call(call)?;
    let (count, Envelope { result, meta, .. }) = (envelope.count(), envelope);
    let data = result.and_then(|data| match (meta.drift.first(), blank_fields(rows(&data)).1) {
        (Some(drift), _) => Err(drift.clone()),
        (_, true) => Err(Error::new(Code::SelectorMiss, "every field of every row is blank")),
        _ => match data["exit_code"]
            .as_i64()
            .filter(|code| *code != 0 && helve_import::program::is_program(&contract))
        {
            Some(code) => {
                Err(Error::new(Code::UpstreamError, format!("the program exited with {code}")))
            }
            None => Ok(data),
        },
    });
    let data = data.map_err(|mut error| {
        error.message = format!("`{line}` is not verified: {error}");
        error.adapter_path.clone_from(&contract.origin.path);
        error
    })?;
    let all = rows(&data);
    let evidence = json!({
        "sha256": hex(&Sha256::digest(data.to_string())),
        "duration_ms": meta.duration_ms,
        "count": count,
        "blank_fields": blank_fields(all).0,
        "sample": all[..all.len().min(SAMPLED)],
    });
    let oracle = json!({ "command": line, "exit_code": 0, "envelope_ok": true });
    let report = json!({ "mode": "verification", "verified": true, "target": target, "oracle": oracle, "evidence": evidence });
    let warnings = [
        all.is_empty().then(|| "there were no rows, so no field was checked".to_owned()),
        contract
            .origin
            .path
            .as_ref()
            .filter(|_| {
                app.executor
                    .resolve(contract.id.site(), contract.id.command())
                    .is_ok_and(|it| it.contract().quarantine.is_some())
            })
            .map(|path| format!("it stays quarantined until `quarantine` is removed from {path}")),
    ];
    Ok(Outcome::data(report, &[]).warn(meta.warnings).warn(warnings.into_iter().flatten()))
}
