//! An application as the thing that plans run on.

use std::time::Duration;

use async_trait::async_trait;
use helve_core::{Code, Error, Result};
use helve_native::{App, Extent, Input, State, Stroke, Window, gone};
use helve_ui::plan::{Action, Observation, Surface};
use helve_ui::{Ref, Refs};

use crate::desk::{Desk, Stage, has_id};
use crate::hands::{Entry, Hands};
use crate::scene;
use crate::target::Target;

/// An application acts on a click or a key only after it has said that it will.
const REACTION: Duration = Duration::from_millis(120);

pub(crate) struct Bench<'a> {
    pub(crate) desk: &'a Desk<'a>,
    pub(crate) app: App,
    /// The window that the plan is for, whenever no dialog is in front of it.
    pub(crate) window_id: Option<String>,
}

impl Bench<'_> {
    async fn stage(&self) -> Result<Stage> {
        self.desk.stage(self.app.clone()).await
    }

    fn front<'a>(&self, windows: &'a [Window]) -> Result<&'a Window> {
        let is_meant = |it: &&Window| {
            it.states.contains(&State::Modal)
                || self.window_id.as_ref().is_none_or(|id| has_id(it, id))
        };
        scene::front(windows.iter().filter(is_meant)).ok_or_else(|| gone("the window"))
    }

    async fn target(&self, reference: Ref) -> Result<Target> {
        let page =
            self.desk.book.page_of(reference).map_err(|error| error.recode(Code::NotFound))?;
        if page.app.id != self.app.id {
            return Err(Error::new(
                Code::NotFound,
                format!("ref @{reference} is not in {}", self.app.name),
            ));
        }
        self.desk.by_ref(reference).await
    }

    fn hands<'a>(&'a self, target: &'a Target) -> Hands<'a> {
        Hands { desk: self.desk, target, is_background: false }
    }

    /// Puts text where the focus is. A window that is not active says of nothing that it has that.
    async fn type_text(&self, text: &str) -> Result<()> {
        let (app, windows) = self.stage().await?;
        let window = self.front(&windows)?;
        if !window.states.contains(&State::Active) {
            self.desk.send(&app, window, Input::Raise).await?;
            tokio::time::sleep(REACTION).await;
        }
        let scene = self.desk.look(&(app.clone(), vec![window.clone()]), Extent::Shown).await?;
        let focused = scene
            .all()
            .filter(|(_, element)| element.is(State::Focused) && element.takes_text())
            .last();
        // In a field of one line, a line break or a tab is a key.
        match focused
            .filter(|(_, element)| element.role == "textarea" || !text.contains(['\n', '\t']))
        {
            Some(placed) => self
                .hands(&Target::new(&app, &windows, placed, None))
                .enter(text, Entry::AtCaret)
                .await
                .map(drop),
            None => self.desk.send(&app, window, Input::Text(text.to_owned())).await.map(drop),
        }
    }
}

#[async_trait]
impl Surface for Bench<'_> {
    const LABEL: &'static str = "compute_act";
    const HAS_DIALOG_WINDOWS: bool = true;

    async fn observe(&self, with_tree: bool) -> Result<Observation> {
        let stage = self.stage().await?;
        let tree = if with_tree {
            self.desk.look(&stage, Extent::Shown).await?.tree()
        } else {
            Default::default()
        };
        let titled = stage.1.iter().filter(|window| !window.title.is_empty());
        Ok(Observation {
            tree,
            url: self.app.name.clone(),
            title: self.front(&stage.1).map(|window| window.title.clone()).unwrap_or_default(),
            windows: titled.map(scene::scope).fold(0, u64::wrapping_add),
            ..Observation::default()
        })
    }

    async fn perform(&self, action: &Action) -> Result<()> {
        match action {
            Action::Click { target, button, num_clicks, modifiers } => {
                let stroke =
                    Stroke { button: *button, count: *num_clicks, held: modifiers.clone() };
                self.hands(&self.target(*target).await?).click(stroke).await?;
            }
            Action::Hover { target } => {
                self.hands(&self.target(*target).await?).hover().await?;
            }
            Action::Fill { target, value } => {
                self.hands(&self.target(*target).await?).enter(value, Entry::Replace).await?;
            }
            Action::ScrollTo { target } => {
                drop(self.hands(&self.target(*target).await?).reveal().await?)
            }
            Action::Type { text } => self.type_text(text).await?,
            Action::Key { chords, repeat } => {
                let (app, windows) = self.stage().await?;
                let all = (0..*repeat).flat_map(|_| chords.iter().cloned());
                self.desk.send(&app, self.front(&windows)?, Input::Keys(all.collect())).await?;
            }
            Action::Wait { .. } => {}
        }
        tokio::time::sleep(REACTION).await;
        Ok(())
    }

    fn with_refs<T>(&self, work: impl FnOnce(&mut Refs) -> T) -> Option<T> {
        self.desk.book.with(&self.app, |page| work(&mut page.refs)).ok()
    }
}
