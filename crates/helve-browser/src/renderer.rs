//! The pages of a desktop application that is built on Chromium, at its debugging port.
//!
//! A session holds the connection between calls, so its elements keep their refs.

use async_trait::async_trait;
use helve_core::{Code, Error, Result, json};
use helve_exec::Cx;
pub use helve_net::is_listening;
use helve_ui::{Ref, Toggle};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::Mutex;

use crate::cdp::ROOT;
use crate::link::{self, Link, Purpose};
use crate::options::Options;
use crate::page::{Extent, Visit};
use crate::session::{Record, Slot};
use crate::verbs::Task;
use crate::wire::Launch;

/// How long an attachment lasts without a call.
const IDLE_SECONDS: u64 = 3600;

/// One application.
pub struct Renderer {
    /// `None` after a question that was given up, whose answer would be taken for the next one's.
    link: Mutex<Option<Link>>,
    record: Record,
    /// Tells this attachment from any other, whose refs mean other elements.
    pub serial: i64,
}

/// One element of a page, as the task `outline` gives them in order.
#[derive(Debug, Serialize, Deserialize)]
pub struct Line {
    /// How many ancestors it has.
    pub depth: usize,
    /// What the other tasks know it by.
    pub reference: Option<Ref>,
    /// Its role, in Chromium's words.
    pub role: String,
    /// Its name.
    pub name: String,
    /// Its value. A password's is a dot for each character.
    pub value: String,
    /// The names of its states.
    pub states: Vec<String>,
}

fn slot(cx: &Cx, port: u16) -> Slot {
    Slot::in_dir(&cx.host().home.path("browser/sessions/apps"), &format!("port-{port}"))
}

impl Renderer {
    fn new(link: Link) -> Self {
        Self {
            serial: link.record.created_at,
            record: link.record.clone(),
            link: Some(link).into(),
        }
    }

    /// The attachment at a port, if there is one.
    pub async fn join(cx: &Cx, port: u16) -> Result<Option<Self>> {
        let Some(record) = slot(cx, port).read()? else { return Ok(None) };
        Ok(Link::join(&record, Purpose::Verbs).await?.map(Self::new))
    }

    /// The same, or else a new one.
    pub async fn attach(cx: &Cx, port: u16) -> Result<Self> {
        let slot = slot(cx, port);
        let _lock = slot.lock().await?;
        if let Some(renderer) = Self::join(cx, port).await? {
            return Ok(renderer);
        }
        let options =
            Options { cdp: Some(format!("http://127.0.0.1:{port}")), ..Options::default() };
        let launch = Launch {
            slot: Some(slot),
            idle_seconds: Some(IDLE_SECONDS),
            ..options.launch(cx, Purpose::Verbs)?
        };
        Link::start(&launch, Purpose::Verbs).await.map(Self::new)
    }

    /// Ends the attachment at a port. The application goes on.
    pub async fn detach(cx: &Cx, port: u16) -> Result<()> {
        let slot = slot(cx, port);
        let Some(record) = slot.read()? else { return Ok(()) };
        link::stop(cx, &slot, &record).await.map(drop)
    }

    /// Does what the browser's verb or task of this name does. The caller has passed the gate, and
    /// keeps count of its own writes.
    pub async fn ask(&self, cx: &Cx, page: Option<&str>, task: &str, args: Value) -> Result<Value> {
        let mut kept = self.link.lock().await;
        let mut link = match kept.take() {
            Some(link) => link,
            None => Link::join(&self.record, Purpose::Verbs)
                .await?
                .ok_or_else(|| Error::new(Code::NotFound, "the app has been closed"))?,
        };
        link.tab = page.map(str::to_owned);
        let answer = link.ask_by_name(cx, task, args, false).await;
        *kept = Some(link);
        answer
    }
}

/// Gives the id of the application's process.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Owner {}

#[async_trait]
impl Task for Owner {
    const NAME: &'static str = "owner";

    async fn perform(self, visit: &Visit) -> Result<Value> {
        let all: Value =
            visit.browser.cdp.send(ROOT, "SystemInfo.getProcessInfo", json!({})).await?;
        let own =
            json::rows(&all["processInfo"]).iter().find(|process| process["type"] == "browser");
        Ok(own.map_or(Value::Null, |process| process["id"].clone()))
    }
}

/// Gives every [`Line`], and whether that is the whole page.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Outline {}

#[async_trait]
impl Task for Outline {
    const NAME: &'static str = "outline";

    async fn perform(self, visit: &Visit) -> Result<Value> {
        let page = visit.page()?;
        let tree = page.tree(Extent::Whole).await?;
        let lines = page.with(|tab| {
            let mut minter = tab.refs.minter(&tree);
            let nodes = tree.nodes().iter().zip(tree.depths()).enumerate();
            let lines = nodes.map(|(at, (node, depth))| {
                let states = &node.states;
                let all = [
                    (if states.disabled { "disabled" } else { "enabled" }, true),
                    ("readonly", states.readonly),
                    ("checked", states.checked == Some(Toggle::On)),
                    ("mixed", states.checked == Some(Toggle::Mixed)),
                    ("pressed", states.pressed == Some(Toggle::On)),
                    ("selected", states.selected == Some(true)),
                    ("expanded", states.expanded == Some(Toggle::On)),
                    ("collapsed", states.expanded == Some(Toggle::Off)),
                    ("required", states.required),
                    ("password", node.secret.is_some()),
                ];
                Line {
                    depth,
                    reference: (!node.is_silent).then(|| minter.mint(at)).flatten(),
                    role: if states.pointer { "button".to_owned() } else { node.role.clone() },
                    name: if node.is_silent { String::new() } else { node.name.clone() },
                    value: node.value.clone(),
                    states: all
                        .iter()
                        .filter(|(_, is_so)| *is_so)
                        .map(|(name, _)| (*name).to_owned())
                        .collect(),
                }
            });
            lines.collect::<Vec<_>>()
        })?;
        Ok(json!([lines, tree.is_whole]))
    }
}
