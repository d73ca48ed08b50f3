//! Keeping the steps that have worked, so that a session can become an operation.

use helve_core::Result;
use helve_ui::keys::Chord;
use helve_ui::plan::Button;
use helve_ui::trail::{Aim, Deed, Step};

use super::pointer::Stroke;
use super::{Page, Target};

/// How many steps a session keeps. The oldest goes first.
const KEPT: usize = 500;

impl<'a> Page<'a> {
    pub(crate) async fn take_click(&'a self, target: &Target, stroke: Stroke) -> Result<()> {
        let deed = self.aimed(target, |target| match stroke {
            Stroke { button: Button::Left, count: 1, modifiers: 0 } => Deed::Click { target },
            _ => Deed::Other { what: format!("a click that is not a plain one, on {target}") },
        });
        self.doing(deed, self.click(target, stroke)).await
    }

    pub(crate) async fn take_hover(&'a self, target: &Target) -> Result<()> {
        self.doing(self.aimed(target, |target| Deed::Hover { target }), self.hover(target)).await
    }

    pub(crate) async fn take_fill(&'a self, target: &Target, value: &str) -> Result<()> {
        let deed = self.aimed(target, |target| Deed::Fill {
            text: (!target.is_private()).then(|| value.to_owned()),
            target,
        });
        self.doing(deed, self.fill(target, value)).await
    }

    pub(crate) async fn take_keys(&self, chords: &[Chord], times: usize) -> Result<()> {
        let page = self.confirming(self.press(chords, times)).await?.1;
        let all = chords.iter().cycle().take(chords.len() * times);
        all.for_each(|chord| {
            self.keep(Deed::Press { keys: String::from(chord.clone()) }, page.clone())
        });
        Ok(())
    }

    /// Forgets the steps that were taken after the first `count` of the session's.
    pub(crate) fn retract(&self, count: usize) {
        let mut state = self.browser().state();
        let kept = state.trail.len().saturating_sub(state.steps_taken - count);
        state.trail.truncate(kept);
    }

    /// The deed that `make` makes of a target. A ref is known by what it was last seen as.
    fn aimed(&self, target: &Target, make: impl FnOnce(Aim) -> Deed) -> Deed {
        let aim = match target {
            Target::Ref(reference) => {
                self.with(|tab| tab.refs.address(*reference)).ok().flatten().map(Aim::Named)
            }
            Target::Named(address) => Some(Aim::Named(address.clone())),
            Target::Selector(css) => Some(Aim::Selector(css.clone())),
        };
        aim.map_or_else(|| Deed::Other { what: format!("an action on {target}") }, make)
    }

    /// Does `work`, and keeps `deed` if that succeeds.
    pub(crate) async fn doing<T>(
        &self,
        deed: Deed,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let (done, page) = self.confirming(work).await?;
        self.keep(deed, page);
        Ok(done)
    }

    /// Does `work`, keeps that it had a `confirm` accepted, and gives the page that it began on.
    async fn confirming<T>(&self, work: impl Future<Output = Result<T>>) -> Result<(T, String)> {
        let (page, before) = (self.with(|tab| tab.url.clone())?, self.browser().state().confirmed);
        let done = work.await?;
        if self.browser().state().confirmed > before {
            self.keep(Deed::Confirm, page.clone());
        }
        Ok((done, page))
    }

    /// Keeps something that has been done or seen.
    pub(crate) fn note(&self, deed: Deed) {
        self.keep(deed, self.with(|tab| tab.url.clone()).unwrap_or_default());
    }

    fn keep(&self, mut deed: Deed, page: String) {
        // The tab of an adapter is no part of what the session's own user has done.
        if self.visit.lent.lock().is_ok_and(|lent| lent.contains(&self.id)) {
            return;
        }
        let mut state = self.browser().state();
        if let Deed::Fill { text, .. } | Deed::Type { text } = &mut deed {
            text.take_if(|text| text.lines().any(|line| state.redactor.knows(line)));
        }
        let surplus = (state.trail.len() + 1).saturating_sub(KEPT);
        state.trail.drain(..surplus);
        state.trail.push(Step { deed, page });
        state.steps_taken += 1;
    }
}
