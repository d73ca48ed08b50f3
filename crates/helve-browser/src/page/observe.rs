//! Reading a page's accessibility tree, through frames of any depth.
//!
//! Chromium takes seconds to hand over the whole tree of a long page, most of which a
//! snapshot has no room for. So such a page is read from its start, only as far as needed.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use futures_util::future::try_join_all;
use helve_core::{Code, Result};
use helve_ui::Tree;
use helve_ui::snapshot::{self, View};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::Page;
use super::tree::{self, AxNode, Dom, Source, Want};
use crate::browser::{Document, Owner};
use crate::fault;

/// A document with more elements than this is read piecemeal.
const LONG_PAGE: usize = 5000;

/// How many nodes' children are asked for at a time.
const BATCH: usize = 48;

/// How long another site's frame gets to show that it is alive.
const FRAME_TIME: Duration = Duration::from_secs(3);

const CAPTURE: &str = "DOMSnapshot.captureSnapshot";

/// How much of a tree is needed.
#[derive(Clone, Copy)]
pub(crate) enum Extent {
    Whole,
    /// Enough for the snapshot that starts at this line.
    Snapshot(View, usize),
}

#[derive(Deserialize)]
struct Nodes {
    nodes: Vec<AxNode>,
}

/// What has been read so far.
#[derive(Default)]
pub(super) struct Reading {
    /// By session.
    pub(super) doms: HashMap<String, Dom>,
    /// The top document first.
    pub(super) sources: Vec<Source>,
    /// By the source and the node of their owners. `None` is a frame that cannot be read.
    pub(super) frames: HashMap<(usize, u64), Option<usize>>,
}

impl Page<'_> {
    async fn read_document(
        &self,
        reading: &mut Reading,
        document: Document,
        extent: Extent,
    ) -> Result<usize> {
        let (cdp, session) = (&self.browser().cdp, &document.session);
        let unfolded = self.begin_unfolding(&document).await?;
        let capture = (!reading.doms.contains_key(session))
            .then(|| cdp.send::<tree::Capture>(session, CAPTURE, Dom::request()));
        // It is this that fails on a hung page, since the rest may rightly take long.
        let is_piecemeal = unfolded.await? > LONG_PAGE && matches!(extent, Extent::Snapshot(..));
        let mut params = json!({ "frameId": document.frame });
        if is_piecemeal {
            cdp.post(session, "Accessibility.enable", json!({}));
            self.with(|tab| tab.keeps_tree = true)?;
            params["depth"] = 1.into();
        }
        // Chromium builds this while the capture is being read.
        let nodes = cdp.send(session, "Accessibility.getFullAXTree", params);
        if let Some(capture) = capture {
            reading.doms.insert(session.clone(), capture.await?.into());
        }
        let dom = reading.doms.get_mut(session).expect("it was there, or has just been put there");
        dom.share_passwords(&mut self.browser().state().redactor);
        if document.owner.is_some() {
            let url = dom.urls.get(&document.frame).cloned().unwrap_or_default();
            self.visit.fence.check_document(&url)?;
            self.with(|tab| tab.current(document.serial).map(|now| now.url = url))?;
        }
        let Nodes { nodes } = nodes.await?;
        let root = nodes.first().map(|root| root.id);
        let mut source = Source {
            document,
            root,
            nodes: HashMap::new(),
            expanded: is_piecemeal.then(HashSet::new),
        };
        source.nodes.extend(nodes.into_iter().map(|node| (node.id, node)));
        reading.sources.push(source);
        Ok(reading.sources.len() - 1)
    }

    async fn read_frame(
        &self,
        reading: &mut Reading,
        parent: usize,
        node: u64,
        extent: Extent,
    ) -> Result<usize> {
        let Document { serial, session, .. } = reading.sources[parent].document.clone();
        let owner: Value =
            self.send_to(&session, "DOM.describeNode", json!({ "backendNodeId": node })).await?;
        let frame = owner["node"]["frameId"]
            .as_str()
            .ok_or_else(|| fault::changed("a frame is empty".to_owned()))?;
        let document = {
            let mut state = self.browser().state();
            let document = state.document(&self.id, frame, Some(&session))?;
            document.owner = Some(Owner { document: serial, node });
            document.clone()
        };
        if document.session != session {
            let alive = self.promptly(self.browser().cdp.ping(&document.session));
            timeout(FRAME_TIME, alive).await.map_err(|_| fault::hung(FRAME_TIME))??;
        }
        self.read_document(reading, document, extent).await
    }

    async fn read(&self, extent: Extent) -> Result<Tree> {
        let (top, mut reading) = (self.top()?, Reading::default());
        self.read_document(&mut reading, top.clone(), extent).await?;
        loop {
            let (tree, wants) = tree::build(&reading, BATCH);
            let is_enough = match extent {
                Extent::Snapshot(view, offset)
                    if wants.iter().any(|want| matches!(want, Want::Children(..))) =>
                {
                    snapshot::overflows(&tree, view, offset)
                }
                _ => wants.is_empty(),
            };
            if self.with(|tab| tab.current(top.serial).is_none())? {
                return Err(fault::changed("the page navigated as it was read".to_owned()));
            }
            if is_enough {
                return Ok(tree);
            }
            let mut asked = Vec::new();
            for want in wants {
                match want {
                    Want::Frame(parent, node) => {
                        // One frame that is hung, denied or just leaving does not hide the rest.
                        let source = match self.read_frame(&mut reading, parent, node, extent).await
                        {
                            Err(error) if error.code == Code::SessionUnavailable => {
                                return Err(error);
                            }
                            source => source.ok(),
                        };
                        reading.frames.insert((parent, node), source);
                    }
                    Want::Children(at, id) => {
                        let Document { session, frame, .. } = &reading.sources[at].document;
                        let params = json!({ "id": id.to_string(), "frameId": frame });
                        let children = self.browser().cdp.send::<Nodes>(
                            session,
                            "Accessibility.getChildAXNodes",
                            params,
                        );
                        asked.push(async move {
                            match children.await {
                                // The node has gone meanwhile, and its children with it.
                                Err(error) if error.code == Code::ApiError => {
                                    Ok((at, id, Vec::new()))
                                }
                                children => children.map(|Nodes { nodes }| (at, id, nodes)),
                            }
                        });
                    }
                }
            }
            for (at, id, nodes) in try_join_all(asked).await? {
                let source = &mut reading.sources[at];
                source.expanded.get_or_insert_default().insert(id);
                source.nodes.extend(nodes.into_iter().map(|node| (node.id, node)));
            }
        }
    }

    /// The page's tree.
    pub(crate) async fn tree(&self, extent: Extent) -> Result<Tree> {
        self.steadily(|| self.read(extent)).await
    }
}
