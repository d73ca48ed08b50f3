//! `snapshot`, `find` and `observe`.

use async_trait::async_trait;
use helve_core::{Code, Error, Result};
use helve_native::{Element, Extent};
use helve_ui::snapshot::MAX_CHARS;
use serde::Deserialize;
use serde_json::{Value, json};

use super::params::{count, description, flag, layout, needed, place, switch};
use super::{Spec, Verb, joined};
use crate::desk::{Desk, Place, ambiguous};
use crate::outline::{Format, Layout, is_control};
use crate::scene::{Placed, Scene};
use crate::target::{Query, plain};

/// The most matches that are given.
const MAX_MATCHES: usize = 100;

/// The records of these elements, each with a ref.
fn records(
    desk: &Desk<'_>,
    scenes: &[Scene],
    found: &[(&Scene, Placed<'_>)],
) -> Result<Vec<Value>> {
    let mut records = vec![Value::Null; found.len()];
    for scene in scenes {
        let own = found.iter().enumerate().filter(|(_, (its, _))| std::ptr::eq(*its, scene));
        let (places, placed): (Vec<_>, Vec<_>) = own.map(|(at, (_, placed))| (at, *placed)).unzip();
        if placed.is_empty() {
            continue;
        }
        let refs = desk.book.with(&scene.app, |page| scene.mint(&mut page.refs, &placed))?;
        for ((at, placed), reference) in places.into_iter().zip(placed).zip(refs) {
            records[at] = scene.record(placed, reference);
        }
    }
    Ok(records)
}

#[derive(Clone, Deserialize)]
pub(super) struct Snapshot {
    #[serde(flatten)]
    pub(super) place: Place,
    #[serde(flatten)]
    layout: Layout,
}

#[async_trait]
impl Verb for Snapshot {
    fn spec() -> Spec {
        Spec::read(
            "Outline a desktop app's windows, with a ref for each element",
            "read the accessibility tree of an application",
            place(),
        )
        .with(layout())
    }

    async fn run(self, desk: &Desk<'_>) -> Result<Value> {
        let scenes = desk.survey(&desk.choose(&self.place).await?, Extent::Shown).await?;
        desk.warn_of_gaps(&scenes);
        let (outline, format) = (self.layout.print(&desk.book, &scenes)?, self.layout.format);
        Ok(json!({
            "format": if format == Format::Json { "json" } else { "text" },
            "encoding": format,
            "refs": { "count": outline.refs, "scope": "desktop" },
            "truncated": outline.is_cut,
            "transport": scenes.first().map(|scene| scene.transport),
            "data": outline.text,
        }))
    }
}

#[derive(Deserialize)]
pub(super) struct Find {
    #[serde(flatten)]
    query: Query,
    #[serde(default)]
    first: bool,
}

#[async_trait]
impl Verb for Find {
    fn spec() -> Spec {
        let own = [
            flag("text", "A part of its name or its value"),
            switch("first", "Only the best match, which must exist"),
        ];
        Spec::read(
            "Find elements of a desktop app by role and name, and give their refs",
            "locate a button in an application window",
            description(),
        )
        .with(own)
    }

    async fn run(self, desk: &Desk<'_>) -> Result<Value> {
        let Self { query, first } = self;
        if !query.describes() {
            return Err(Error::invalid_input("give --role, --name or --text"));
        }
        let stages = desk.choose(&query.place).await?;
        if let [stage] = stages.as_slice()
            && stage.0.is_opaque
        {
            let seen = desk.sight(stage, &query).await?;
            let scene = Scene { app: seen.app, transport: crate::sight::NAME, windows: Vec::new() };
            let record = scene.record((&seen.window, &seen.element), seen.reference);
            return Ok(if first { record } else { json!([record]) });
        }
        let scenes = desk.search(&stages, &query).await?;
        desk.warn_of_gaps(&scenes);
        let mut found = query.among(&scenes);
        if !first {
            let (total, mut room) = (found.len(), MAX_CHARS);
            let fitting = found.iter().take(MAX_MATCHES).take_while(|(scene, placed)| {
                room = room.saturating_sub(scene.record(*placed, None).to_string().chars().count());
                room > 0
            });
            found.truncate(fitting.count());
            if found.len() < total {
                desk.cx.warn(format!("these are the best {} of {total} matches", found.len()));
            }
            return records(desk, &scenes, &found).map(Value::from);
        }
        let best = found.first().map(|(_, (_, element))| query.rank(element));
        found.retain(|(_, (_, element))| Some(query.rank(element)) == best);
        found.dedup_by(|(a, _), (b, _)| a.app == b.app);
        match found.len() {
            0 => Err(Error::new(Code::NotFound, format!("there is no {}", query.words()))
                .suggest("Take a snapshot to see what there is.")),
            1 => Ok(records(desk, &scenes, &found)?.remove(0)),
            _ => Err(ambiguous(
                "apps",
                found
                    .iter()
                    .map(|(scene, _)| format!("{} (pid {})", scene.app.name, scene.app.pid)),
                "Name one with --app.",
            )),
        }
    }
}

#[derive(Deserialize)]
pub(super) struct Observe {
    goal: String,
    top_k: Option<usize>,
    #[serde(flatten)]
    place: Place,
}

/// How well an element serves a goal, in hundredths, and why.
fn score(goal: &str, element: &Element) -> Option<(usize, &'static str)> {
    let (wanted, own) = (helve_ui::find::words(goal), helve_ui::find::words(&element.name));
    let is_akin = |a: &String, b: &String| {
        a == b || (a.len().min(b.len()) >= 3 && (a.contains(b) || b.contains(a)))
    };
    match wanted.iter().filter(|word| own.iter().any(|it| is_akin(word, it))).count() {
        _ if !element.name.is_empty() && plain(goal) == plain(&element.name) => {
            Some((95, "exact name match"))
        }
        0 => wanted.iter().any(|word| word == element.role).then_some((10, "role match")),
        hits if hits == wanted.len() => Some((85, "all goal tokens in name")),
        hits => Some((40 + 40 * hits / wanted.len(), "some goal tokens in name")),
    }
}

#[async_trait]
impl Verb for Observe {
    fn spec() -> Spec {
        let own = [
            needed(flag("goal", "What is to be done, in words")),
            count("top_k", "How many to give [default: 5]", 1..=50),
        ];
        Spec::read(
            "Rank the elements of a desktop app by the words of a goal",
            "suggest what to click in an application",
            own,
        )
        .with(place())
    }

    async fn run(self, desk: &Desk<'_>) -> Result<Value> {
        let scenes = desk
            .survey(&desk.choose(&self.place).await?, Extent::Seeking(&self.goal.to_lowercase()))
            .await?;
        desk.warn_of_gaps(&scenes);
        let all = scenes.iter().flat_map(|scene| scene.all().map(move |placed| (scene, placed)));
        let mut scored =
            Vec::from_iter(all.filter_map(|found| Some((score(&self.goal, found.1.1)?, found))));
        scored.sort_by_key(|((score, _), (_, (_, it)))| {
            (std::cmp::Reverse(*score), !is_control(it), it.name.len())
        });
        let (scores, found): (Vec<_>, Vec<_>) =
            scored.into_iter().take(self.top_k.unwrap_or(5)).unzip();
        let candidates = records(desk, &scenes, &found)?.into_iter().zip(scores).zip(&found).map(|((record, (score, reason)), (_, (_, it)))| {
            joined(json!({ "action": if it.takes_text() { "set_value" } else { "click" }, "confidence": score as f64 / 100.0, "reason": reason }), record)
        });
        Ok(
            json!({ "goal": self.goal, "count": found.len(), "candidates": Value::from_iter(candidates) }),
        )
    }
}
