//! `steps`.

use async_trait::async_trait;
use helve_core::Result;
use helve_exec::Cx;
use helve_ui::trail::Step;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Spec, Task, Verb, lines, send, string, switch};
use crate::options::Options;
use crate::page::Visit;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Steps {
    #[serde(default)]
    clear: bool,
}

#[async_trait]
impl Verb for Steps {
    const TEXT: Option<fn(&Value) -> String> =
        Some(|data| lines(data, |row| format!("{}. {}", row["number"], string(row, "step"))));

    fn spec() -> Spec {
        let about = "Show the steps that have worked in the browser's session, which `helve learn --flow` saves";
        let params = vec![switch("clear", "Forget them once they are shown")];
        Spec {
            columns: &["number", "step"],
            ..Spec::read(about, &["what has this browser session done"], params)
        }
    }

    async fn run(self, cx: &Cx, options: Options) -> Result<Value> {
        send(cx, &options, &self).await
    }
}

#[async_trait]
impl Task for Steps {
    const NAME: &'static str = "steps";

    async fn perform(self, visit: &Visit) -> Result<Value> {
        let mut state = visit.browser.state();
        state.trail.iter().try_for_each(|step| visit.fence.check_document(&step.page))?;
        let row = |(step, number): (&Step, usize)| {
            let mut row = json!(step);
            (row["number"], row["step"]) = (number.into(), step.deed.to_string().into());
            row
        };
        let rows = state.trail.iter().zip(1..).map(row).collect();
        if self.clear {
            state.trail.clear();
        }
        Ok(rows)
    }
}
