//! A tab as the thing that plans run on.

use async_trait::async_trait;
use helve_core::{Error, Result};
use helve_ui::Refs;
use helve_ui::plan::{self, Action, Expectation, Observation, Surface};
use helve_ui::trail::Deed;

use super::pointer::Stroke;
use super::{Extent, Page, Target};

#[async_trait]
impl Surface for Page<'_> {
    const LABEL: &'static str = "browser_act";

    async fn observe(&self, with_tree: bool) -> Result<Observation> {
        let (document, title) = (self.with(|tab| tab.commits)?, self.call("title", &[]).await?);
        let tree = if with_tree { self.tree(Extent::Whole).await? } else { Default::default() };
        let windows = self.browser().state().windows;
        let seen = self.with(|tab| Observation {
            tree,
            title,
            windows,
            url: tab.url.clone(),
            document: tab.commits,
            dialogs: tab.dialogs,
        })?;
        match seen.document == document {
            true => Ok(seen),
            false => Err(crate::fault::changed("the page navigated as it was read".to_owned())),
        }
    }

    async fn perform(&self, action: &Action) -> Result<()> {
        self.check_rules()?;
        match action {
            Action::Click { target, button, num_clicks, modifiers } => {
                let modifiers = plan::held(modifiers).map_err(Error::invalid_input)?;
                let stroke = Stroke { button: *button, count: *num_clicks, modifiers };
                self.take_click(&Target::Ref(*target), stroke).await
            }
            Action::Hover { target } => self.take_hover(&Target::Ref(*target)).await,
            Action::Fill { target, value } => self.take_fill(&Target::Ref(*target), value).await,
            Action::Type { text } => {
                self.doing(Deed::Type { text: Some(text.clone()) }, self.type_text(text)).await
            }
            Action::Key { chords, repeat } => self.take_keys(chords, *repeat).await,
            Action::ScrollTo { target } => self.scroll_to(&Target::Ref(*target)).await,
            Action::Wait { .. } => Ok(()),
        }
    }

    fn verified(&self, expectation: &Expectation) {
        expectation.sights().into_iter().for_each(|sight| self.note(sight));
    }

    fn with_refs<T>(&self, work: impl FnOnce(&mut Refs) -> T) -> Option<T> {
        self.with(|tab| work(&mut tab.refs)).ok()
    }
}

impl Page<'_> {
    /// Scrolls an element into view. One that is not drawn has no place to scroll to.
    pub(crate) async fn scroll_to(&self, target: &Target) -> Result<()> {
        let element = self.element(target).await?;
        self.reveal(&element, "center").await?;
        self.bounds(&element).await?.map(drop).ok_or_else(|| target.refusal("is hidden"))
    }
}
