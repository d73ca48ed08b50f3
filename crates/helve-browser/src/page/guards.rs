//! The guards in a page's documents, which stop input that is about to miss its target.

use helve_core::Result;

use super::Page;
use super::world::{self, This};
use crate::browser::Document;

/// The guards of some documents. They are lifted however the input ends.
pub(super) struct Guards<'a> {
    page: &'a Page<'a>,
    worlds: Vec<(String, i64)>,
}

impl<'a> Guards<'a> {
    /// The guard of a target's own document, which the script that finds the target arms.
    pub(super) async fn of(page: &'a Page<'a>, own: &Document) -> Result<Self> {
        Ok(Self { page, worlds: vec![(own.session.clone(), page.world(own).await?)] })
    }

    /// Stops all input in a document around the target's.
    pub(super) async fn block(&mut self, outer: &Document, is_typing: bool) -> Result<()> {
        self.worlds.push((outer.session.clone(), self.page.world(outer).await?));
        self.page.call_in(outer, "arm", &[is_typing.into()]).await
    }

    /// Lifts them once the page has had its turn, and says whether any had stopped input.
    pub(super) async fn lift(&mut self) -> Result<bool> {
        let lift = |(session, world): (String, i64)| {
            let params = world::invocation(This::Window(world), "disarm", &[]);
            self.page.send_to(&session, "Runtime.callFunctionOn", params)
        };
        let asked: Vec<_> = self.worlds.drain(..).map(lift).collect();
        let mut has_stopped = false;
        for answer in asked {
            has_stopped |= world::value::<bool>(answer.await?)?;
        }
        Ok(has_stopped)
    }

    /// As `lift`, where a script is about to lift the guard of the target's own document.
    pub(super) async fn lift_outer(mut self) -> Result<bool> {
        self.worlds.remove(0);
        self.lift().await
    }
}

impl Drop for Guards<'_> {
    fn drop(&mut self) {
        for (session, world) in &self.worlds {
            let params = world::invocation(This::Window(*world), "disarm", &[]);
            self.page.browser().cdp.post(session, "Runtime.callFunctionOn", params);
        }
    }
}
