//! What is known of one tab.

use std::collections::HashMap;
use std::sync::Arc;

use helve_core::Error;
use helve_ui::{Handle, Refs, Tree};

use crate::cdp::RemoteObject;

/// How many characters of a target's id make a tab's.
const SHORT_ID: usize = 10;

/// How a confirm or a prompt is answered.
#[derive(Clone, Debug)]
pub(crate) struct Answer {
    pub(crate) accepts: bool,
    /// For a prompt. Without it, the prompt's own default is given.
    pub(crate) text: Option<String>,
}

/// The element that holds a frame.
#[derive(Clone, Debug)]
pub(crate) struct Owner {
    /// The serial of the document that it is in.
    pub(crate) document: u64,
    pub(crate) node: u64,
}

/// One document in one frame. A navigation ends it, and with it its refs.
#[derive(Clone, Debug)]
pub(crate) struct Document {
    /// Never used twice in a session.
    pub(crate) serial: u64,
    pub(crate) frame: String,
    /// The session of the process that it is in.
    pub(crate) session: String,
    pub(crate) owner: Option<Owner>,
    /// Its address when it was last read, if it is in a frame.
    pub(crate) url: String,
    /// The context of helve's own scripts in it, once that has been made.
    pub(crate) world: Option<i64>,
    /// Counts the times that it has set out for another address.
    pub(crate) departures: u64,
}

#[derive(Default)]
pub(crate) struct Tab {
    /// The id of its target, which is that of its top frame too.
    pub(crate) id: String,
    pub(crate) session: String,
    pub(crate) url: String,
    /// Whether it shows the browser's error page in place of `url`.
    pub(crate) is_unreachable: bool,
    /// From the start of a navigation until its page has loaded, or it has come to nothing.
    pub(crate) is_loading: bool,
    /// Where it is going, until that has answered. Its page takes no commands meanwhile.
    pub(crate) destination: Option<String>,
    pub(crate) has_dom: bool,
    pub(crate) is_crashed: bool,
    /// Counts new documents.
    pub(crate) commits: u64,
    /// Counts those, and moves within a document.
    pub(crate) moves: u64,
    /// Counts the times that loading has begun.
    pub(crate) loads: u64,
    /// Counts the dialogs that nobody had asked to answer.
    pub(crate) dialogs: u64,
    /// The answer that the call in progress gives.
    pub(crate) answer: Option<Answer>,
    /// Why the fence last kept its top frame from loading.
    pub(crate) refusal: Option<Error>,
    /// The field that a file chooser has opened for.
    pub(crate) chooser: Option<u64>,
    pub(crate) refs: Refs,
    /// The last snapshot, and the arguments that it was taken with.
    pub(crate) last_snapshot: Option<(String, String)>,
    /// The element that last got input, since the next is often for it too.
    pub(crate) last_target: Option<(Handle, Arc<RemoteObject>)>,
    /// Held while input is being sent.
    pub(crate) turn: Arc<tokio::sync::Mutex<()>>,
    pub(super) is_announced: bool,
    pub(super) is_closing: bool,
    /// Whether Chromium is keeping its accessibility tree up to date.
    pub(crate) keeps_tree: bool,
    /// Its tree as a model was last shown it.
    pub(crate) marked: Option<Arc<Tree>>,
    /// By frame.
    pub(crate) documents: HashMap<String, Document>,
    /// The sessions of the frames that are in other processes.
    pub(super) remote_frames: HashMap<String, String>,
}

impl Tab {
    pub(crate) fn short_id(&self) -> &str {
        self.id.get(..SHORT_ID).unwrap_or(&self.id)
    }

    pub(super) fn document(
        &mut self,
        frame: &str,
        parent_session: Option<&str>,
        serial: u64,
    ) -> &mut Document {
        let session = self
            .remote_frames
            .get(frame)
            .map(String::as_str)
            .or(parent_session)
            .unwrap_or(&self.session);
        self.documents.entry(frame.to_owned()).or_insert_with(|| Document {
            serial,
            frame: frame.to_owned(),
            session: session.to_owned(),
            owner: None,
            url: String::new(),
            world: None,
            departures: 0,
        })
    }

    /// The document with this serial, unless it has ended.
    pub(crate) fn current(&mut self, serial: u64) -> Option<&mut Document> {
        self.documents.values_mut().find(|document| document.serial == serial)
    }

    /// Ends the documents that `has_ended` picks, and those of the frames inside them.
    pub(super) fn end_documents(&mut self, has_ended: impl Fn(&Document) -> bool) {
        let mut ended: Vec<_> =
            self.documents.extract_if(|_, document| has_ended(document)).collect();
        while let Some((_, Document { serial, .. })) = ended.pop() {
            self.refs.forget(serial);
            self.last_target.take_if(|(handle, _)| handle.scope == serial);
            let is_inside = |inner: &Document| {
                inner.owner.as_ref().is_some_and(|owner| owner.document == serial)
            };
            ended.extend(self.documents.extract_if(|_, inner| is_inside(inner)));
        }
    }
}
