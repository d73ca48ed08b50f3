//! Getting traffic and steps from a browser, through its verbs and so under the policy.

use std::path::Path;
use std::time::Duration;

use helve_core::{Code, Error, Result};
use helve_exec::Call;
use helve_learn::flow::Step;
use serde_json::{Value, json};

use super::Learn;
use crate::app::App;

/// How long a person has to use the page, unless `--timeout` says.
const ATTENDED_TIME: Duration = Duration::from_secs(60);

fn verb(app: &App, name: &str, args: Value, har: Option<&Path>) -> Result<Value> {
    let mut args = args.as_object().cloned().unwrap_or_default();
    args.retain(|_, value| !value.is_null());
    let mut call = Call::new(app.executor.resolve(helve_browser::SITE, name)?, args);
    call.har = har.map(Path::to_owned);
    app.call(call)?.result
}

/// The session that is meant, which must be running: a verb would start it, blank.
fn running(app: &App, named: Option<&str>) -> Result<String> {
    let shown = verb(app, "session-show", json!({ "name": named }), None)?;
    shown["name"]
        .as_str()
        .map(str::to_owned)
        .ok_or_else(|| Error::invalid_input("name a session with --session"))
}

pub(super) fn steps(app: &App, named: Option<&str>) -> Result<Vec<Step>> {
    let steps = verb(app, "steps", json!({ "session": running(app, named)? }), None)?;
    serde_json::from_value(steps).map_err(|error| Error::internal(error.to_string()))
}

fn visit(app: &App, learn: &Learn, session: &str, har: &Path) -> Result<()> {
    if let Some(url) = &learn.url {
        verb(
            app,
            "open",
            json!({ "url": url, "session": session, "headed": learn.is_attended.then_some(true) }),
            None,
        )?;
        if learn.is_attended {
            let time = app.globals.timeout.unwrap_or(ATTENDED_TIME);
            crate::render::remark("recording", &format!("use the page for {time:?}"));
            std::thread::sleep(time);
        }
        match verb(app, "wait", json!({ "idle": true, "ms": 5000, "session": session }), None) {
            // A page that never rests has most likely loaded its data by now.
            Err(error) if error.code != Code::NotFound => return Err(error),
            _ => {}
        }
    }
    verb(app, "network", json!({ "session": session }), Some(har)).map(drop)
}

/// Saves the traffic of the session's active tab, after loading the page at `--url` if given.
pub(super) fn save_traffic(app: &App, learn: &Learn, har: &Path) -> Result<()> {
    match (&learn.session, &learn.url) {
        (Some(named), None) => visit(app, learn, &running(app, Some(named))?, har),
        (Some(named), Some(_)) => visit(app, learn, named, har),
        (None, _) => {
            let own = format!("learn-{}", std::process::id());
            let saved = visit(app, learn, &own, har);
            // If it never started, there is nothing to stop. Else it ends when it has been idle.
            let _ = verb(app, "session-stop", json!({ "name": own }), None);
            saved
        }
    }
}
