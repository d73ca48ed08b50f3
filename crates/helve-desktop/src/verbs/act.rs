//! `act`.

use async_trait::async_trait;
use helve_core::Result;
use helve_exec::shorthand::inline_or_file;
use helve_ui::plan::{self, Plan};
use serde::Deserialize;
use serde_json::{Value, json};

use super::params::{needed, place, secret};
use super::{SITE, Spec, Verb, joined};
use crate::desk::{Desk, Place, names};
use crate::surface::Bench;

#[derive(Deserialize)]
pub(super) struct Act {
    plan: String,
    #[serde(flatten)]
    place: Place,
}

#[async_trait]
impl Verb for Act {
    fn spec() -> Spec {
        Spec::write(
            "Run steps in a desktop app, and prove that they worked",
            "fill in an application's dialog and verify the result",
            [needed(secret("plan", plan::USAGE))],
        )
        .with(place())
    }

    async fn run(self, desk: &Desk<'_>) -> Result<Value> {
        let plan = Plan::parse(&inline_or_file(desk.cx, self.plan)?)?;
        let place = Place { window_id: self.place.window_id.or(plan.tab_id.clone()), ..self.place };
        let app = match (plan.first_ref(), &place) {
            (Some(reference), Place { app: None, window_id: None }) => {
                desk.book.page_of(reference)?.app
            }
            _ => desk.choose_one(&place).await?.0,
        };
        desk.cx
            .operate(
                &json!({ SITE: "act", "app": app.name, "steps": plan.outline() }),
                &names(&app),
                true,
            )
            .await?;
        let own = json!({ "app": app.name, "transport": desk.transport(&app)? });
        let report = plan::run(&Bench { desk, app, window_id: place.window_id }, &plan).await?;
        report.outcome.conclude(joined(json!(report), own), "app")
    }
}
