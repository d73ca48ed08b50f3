//! `wait` and `assert`. What could not be read proves nothing absent.

use std::time::Duration;

use async_trait::async_trait;
use helve_core::{Code, Error, Param, Result};
use helve_native::{Element, Extent, State};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::params::{count, description, flag, reference};
use super::{Spec, Verb};
use crate::desk::Desk;
use crate::scene::{Scene, describe};
use crate::target::Query;

pub(super) const MAX_MS: u32 = 300_000;
const RETRY: Duration = Duration::from_millis(50);

helve_core::words! {
    #[derive(Default)]
    enum Goal {
        #[default]
        Appear = "appear",
        Visible = "visible",
        Disappear = "disappear",
        Focused = "focused",
        Enabled = "enabled",
        Checked = "checked",
    }
}

#[derive(Deserialize)]
pub(super) struct Assert {
    #[serde(default)]
    state: Goal,
    #[serde(flatten)]
    query: Query,
}

/// What is said of the element that meets a goal, or else what was seen instead.
type Verdict = Result<Value, String>;

impl Assert {
    fn params() -> impl Iterator<Item = Param> {
        let own = [
            reference(),
            flag("text", "A part of an element's name or value"),
            flag("state", "What must be so [default: appear]").one_of(Goal::WORDS),
        ];
        own.into_iter().chain(description())
    }

    fn is_met_by(&self, element: &Element) -> bool {
        match self.state {
            Goal::Appear | Goal::Visible | Goal::Disappear => !element.is(State::Offscreen),
            Goal::Focused => element.is(State::Focused),
            Goal::Enabled => !element.is(State::Disabled),
            Goal::Checked => element.is(State::Checked) || element.is(State::Pressed),
        }
    }

    async fn judge(&self, desk: &Desk<'_>) -> Result<Verdict> {
        let query = &self.query;
        if query.reference.is_none()
            && !query.describes()
            && query.place.app.is_none()
            && query.place.window_id.is_none()
        {
            return Err(Error::invalid_input(
                "give --ref, --text, --role or --name, or --app for a window",
            ));
        }
        let seen = async {
            if query.reference.is_some() {
                let target = desk.target(query).await?;
                return Ok((
                    Vec::from_iter(
                        target
                            .element
                            .all()
                            .any(|it| query.fits(it))
                            .then(|| target.element.clone()),
                    ),
                    true,
                    desk.transport(&target.app)?,
                ));
            }
            let stages = desk.choose(&query.place).await?;
            let scenes = desk.survey(&stages, Extent::Shown).await?;
            let found = query
                .among(&scenes)
                .into_iter()
                .map(|(_, (_, it))| Element { children: Vec::new(), ..it.clone() });
            let is_whole = scenes.len() == stages.len() && scenes.iter().all(Scene::is_whole);
            Ok::<_, Error>((
                found.collect(),
                is_whole,
                scenes.first().map_or("", |scene| scene.transport),
            ))
        };
        let (found, is_whole, transport) = match seen.await {
            Err(error) if error.code == Code::NotFound && self.state == Goal::Disappear => {
                return Ok(Ok(json!({ "observed": "target_absent" })));
            }
            Err(error) if error.code == Code::NotFound => return Ok(Err(error.message.clone())),
            seen => seen?,
        };
        let words = query.words();
        Ok(match (self.state, found.iter().find(|it| self.is_met_by(it))) {
            (Goal::Disappear, Some(_)) => Err(format!("{words} is still there")),
            (_, Some(element)) => {
                Ok(json!({ "transport": transport, "node": describe(element, query.reference) }))
            }
            (_, None) if !is_whole => {
                Err(format!("no {words} was seen, but a part could not be read"))
            }
            (Goal::Disappear, None) => {
                Ok(json!({ "transport": transport, "observed": "target_absent" }))
            }
            (_, None) if found.is_empty() => Err(format!("there is no {words}")),
            (Goal::Appear, None) => Err(format!("{words} is out of view")),
            (state, None) => Err(format!("{words} is not {state}")),
        })
    }
}

#[async_trait]
impl Verb for Assert {
    fn spec() -> Spec {
        Spec::read(
            "Check that a desktop app shows something now",
            "verify the state of an application's element",
            Self::params(),
        )
    }

    async fn run(self, desk: &Desk<'_>) -> Result<Value> {
        let seen =
            self.judge(desk).await?.map_err(|why| Error::new(Code::ExpectationFailed, why))?;
        Ok(super::joined(
            json!({ "asserted": true, "checks": { "text": self.query.text, "state": self.state } }),
            seen,
        ))
    }
}

#[derive(Deserialize)]
pub(super) struct Wait {
    timeout: Option<u64>,
    #[serde(flatten)]
    condition: Assert,
}

#[async_trait]
impl Verb for Wait {
    fn spec() -> Spec {
        let timeout = count("timeout", "How many milliseconds [default: 10000]", 1..=MAX_MS);
        Spec::read(
            "Wait until a desktop app shows something, or no longer does",
            "wait for an application's dialog to appear",
            Assert::params(),
        )
        .with([timeout])
    }

    async fn run(self, desk: &Desk<'_>) -> Result<Value> {
        let (began, limit) =
            (Instant::now(), Duration::from_millis(self.timeout.unwrap_or(10_000)));
        let mut attempts = 0;
        loop {
            attempts += 1;
            match self.condition.judge(desk).await? {
                Ok(seen) => {
                    let own = json!({ "matched": true, "state": self.condition.state, "attempts": attempts, "elapsedMs": began.elapsed().as_millis() as u64 });
                    return Ok(super::joined(own, seen));
                }
                Err(why) if began.elapsed() >= limit => {
                    return Err(Error::new(Code::Timeout, format!("after {limit:?}, {why}")));
                }
                Err(_) => sleep(RETRY).await,
            }
        }
    }
}
