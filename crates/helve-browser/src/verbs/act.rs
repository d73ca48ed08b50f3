//! `act`.

use async_trait::async_trait;
use helve_core::{Code, Param, Result};
use helve_exec::Cx;
use helve_exec::shorthand::inline_or_file;
use helve_ui::plan::{self, Outcome, Plan};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Spec, Task, Verb, flag, needed, send_as, string};
use crate::options::Options;
use crate::page::Visit;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Act {
    plan: String,
}

#[async_trait]
impl Verb for Act {
    const TEXT: Option<fn(&Value) -> String> = Some(|data| string(data, "text").to_owned());

    fn spec() -> Spec {
        let params = vec![Param { private: true, ..needed(flag("plan", plan::USAGE)) }];
        Spec::input(
            "Run steps in the browser's page, and prove that they worked",
            &["submit a web form and verify the result"],
            params,
        )
    }

    async fn run(self, cx: &Cx, options: Options) -> Result<Value> {
        let act = Self { plan: inline_or_file(cx, self.plan)? };
        let report =
            send_as(cx, &options, &act, json!(Plan::parse(&act.plan)?.outline()), None).await?;
        string(&report, "outcome").parse().unwrap_or(Outcome::Unknown).conclude(report, "page")
    }
}

#[async_trait]
impl Task for Act {
    const NAME: &'static str = "act";
    const SENDS_INPUT: bool = true;

    async fn perform(self, visit: &Visit) -> Result<Value> {
        let plan = Plan::parse(&self.plan)?;
        let page =
            visit.tab(plan.tab_id.as_deref()).map_err(|error| error.recode(Code::NotActionable))?;
        page.check_open()?;
        page.check_ready().await?;
        if plan.tab_id.is_some() {
            page.activate();
        }
        let _turn = page.turn().await?;
        let before = visit.browser.state().steps_taken;
        let report = plan::run(&page, &plan).await?;
        if report.outcome == Outcome::Didnt {
            page.retract(before);
        }
        Ok(json!(report))
    }
}
