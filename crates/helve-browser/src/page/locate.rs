//! From a point in the window to the control that a click there is meant for.

use helve_core::{Code, Error, Result};
use helve_ui::{Handle, Tree};
use serde::Deserialize;
use serde_json::{Value, json};

use super::world::{self, This};
use super::{Element, Page, Point};
use crate::browser::Document;
use crate::fault;

/// How many ancestors of what is hit are looked at.
const MAX_DEPTH: usize = 40;

/// The part of a document that is in its window, in the page's pixels.
#[derive(Clone, Copy, Deserialize)]
pub(crate) struct Viewport {
    pub(crate) width: f64,
    pub(crate) height: f64,
    pub(crate) left: f64,
    pub(crate) top: f64,
    /// The screen's pixels to each of those.
    pub(crate) density: f64,
}

pub(crate) fn changed_since_shown() -> Error {
    Error::new(Code::NotFound, "the page has changed there since it was shown")
        .suggest("Look again.")
}

impl<'a> Page<'a> {
    pub(crate) async fn viewport(&self) -> Result<Viewport> {
        self.call("viewport", &[]).await
    }

    /// Has each document note where its elements are.
    pub(crate) async fn mark_places(&self) -> Result<()> {
        for document in self.with(|tab| Vec::from_iter(tab.documents.values().cloned()))? {
            // In one that cannot, everything counts as moved.
            let _ = self.call_in::<Value>(&document, "markPlaces", &[]).await;
        }
        Ok(())
    }

    /// The innermost element at a point. A process sees only as far as another's frame.
    async fn hit(&'a self, point: Point) -> Result<Element<'a>> {
        let changed = || fault::changed("the page changed as it was looked at".to_owned());
        let mut root = self.top()?;
        loop {
            let [x, y] = self.route(&root).await?.ok_or_else(changed)?.to_frame(point);
            let Viewport { left, top, .. } = self.call_in(&root, "viewport", &[]).await?;
            let params = json!({ "x": (x + left) as i64, "y": (y + top) as i64 });
            let hit: Value = self.send_to(&root.session, "DOM.getNodeForLocation", params).await?;
            let found = self.with(|tab| {
                let scope = tab.documents.get(hit["frameId"].as_str()?)?.serial;
                let handle = Handle { scope, node: hit["backendNodeId"].as_u64()? };
                let is_inside = |inner: &&Document| {
                    inner.session != root.session
                        && inner
                            .owner
                            .as_ref()
                            .is_some_and(|it| (it.document, it.node) == (scope, handle.node))
                };
                Some((handle, tab.documents.values().find(is_inside).cloned()))
            })?;
            match found.ok_or_else(changed)? {
                (_, Some(inner)) => root = inner,
                (handle, None) => return self.hold_node(handle).await?.ok_or_else(changed),
            }
        }
    }

    /// The control in `tree` that is at a point. `None` means text or a picture that is in no
    /// control, which a script may yet listen to. A point that shows neither, or that is over a
    /// control which something covers, is refused.
    pub(crate) async fn control_at(&'a self, point: Point, tree: &Tree) -> Result<Option<Handle>> {
        self.check_point(point).await?;
        let mut element = self.hit(point).await?;
        let route = self.route(&element.document).await?.ok_or_else(changed_since_shown)?;
        for held in route.owners.iter().map(|(owner, _)| owner).chain([&element]) {
            if held.call("hasMoved", &[]).await? {
                return Err(changed_since_shown());
            }
        }
        let blank: Option<String> =
            element.call("asBlank", &[json!(route.to_frame(point))]).await?;
        for _ in 0..MAX_DEPTH {
            let (document, id) = (element.document.clone(), &element.object.id);
            let about: Value = self
                .send_to(&document.session, "DOM.describeNode", json!({ "objectId": id }))
                .await?;
            let node = about["node"]["backendNodeId"].as_u64().unwrap_or_default();
            let handle = Handle { scope: document.serial, node };
            if tree.position(handle).is_some_and(|at| tree.nodes()[at].is_interactive()) {
                return Ok(Some(handle));
            }
            let mut params = world::invocation(This::Object(id), "above", &[]);
            params["returnByValue"] = false.into();
            let above = world::outcome(
                self.send_to(&document.session, "Runtime.callFunctionOn", params).await?,
            )?;
            let Some(above) = self.hold(document, &above) else { break };
            element = above;
        }
        blank.map_or(Ok(None), |what| {
            let message = format!("that point is on no control, but on {what}");
            Err(Error::new(Code::NotActionable, message))
        })
    }
}
