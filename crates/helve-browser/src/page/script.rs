//! A caller's own script, run in the page's world.

use helve_core::{Code, Error, Result};
use serde_json::{Value, json};
use tokio::time::timeout;

use super::{Page, world};

/// Awaits a promise, calls a function, and gives what JSON can hold of the result.
const SETTLE: &str = include_str!("settle.js");

impl Page<'_> {
    /// The value of `source`, which may use `await`. One that runs past the call's time is stopped.
    pub(crate) async fn evaluate(&self, source: &str) -> Result<Value> {
        let (cdp, limit) = (&self.browser().cdp, self.visit.time_left());
        let group = helve_record::new_id();
        let running = async {
            let params = json!({ "expression": source, "replMode": true, "userGesture": true, "objectGroup": group, "timeout": limit.as_millis() as f64 });
            let mut result =
                world::outcome(cdp.send(&self.session, "Runtime.evaluate", params).await?)?;
            let Some(object) = result["objectId"].as_str() else {
                return Ok(result
                    .get("unserializableValue")
                    .cloned()
                    .unwrap_or_else(|| result["value"].take()));
            };
            let params = json!({ "objectId": object, "functionDeclaration": SETTLE, "awaitPromise": true, "returnByValue": true, "objectGroup": group });
            let text: Option<String> =
                world::value(cdp.send(&self.session, "Runtime.callFunctionOn", params).await?)?;
            helve_core::json::parse(
                text.as_deref().unwrap_or("null"),
                "the script's value",
                Code::ExpressionError,
            )
        };
        self.note_input();
        let mark = self.mark(&self.top()?)?;
        let result = timeout(limit, running).await;
        cdp.post(&self.session, "Runtime.releaseObjectGroup", json!({ "objectGroup": group }));
        let value = result.map_err(|_| {
            Error::new(Code::NetworkError, format!("the script did not finish within {limit:.0?}"))
                .suggest("Allow more time with --timeout.")
        })??;
        self.react(&mark).await.map(|()| value)
    }
}
