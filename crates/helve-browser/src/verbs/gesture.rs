//! What a model asks of a page and no verb does, such as a drag. Each runs as an operation under
//! the name of the verb that it is most like, so the rules on that verb bind it too.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use helve_core::{Code, Error, Object, Param, ParamType, Result};
use helve_exec::{Cx, Handler, Operation, arguments};
use helve_ui::keys::Chord;
use helve_ui::plan::{self, Expectation};
use helve_ui::recall::{Grounds, Memo};
use helve_ui::trail::Deed;
use helve_ui::{Handle, Ref, Tree};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Task, Uses, send_as, shared_params};
use crate::page::{Extent, Page, Viewport, Visit, changed_since_shown};

const ARGUMENT: &str = "gesture";

/// Where a model points.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Spot {
    /// At an element.
    Ref(Ref),
    /// At a point in the window.
    Point([f64; 2]),
}

/// Input that names no element. Points are in the window's pixels.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[expect(missing_docs, reason = "the variants say what their fields are")]
pub enum Gesture {
    /// Drags through these points.
    Drag(Vec<[f64; 2]>),
    /// Presses or releases the main button.
    Button { at: [f64; 2], is_down: bool },
    /// Presses keys and leaves them down, or lets go of them.
    Keys { chord: Chord, is_down: bool },
    /// Types into whatever has the focus.
    Type(String),
}

/// A look at the page, or a move that changes only what it shows.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[expect(missing_docs, reason = "the variants say what their fields are")]
pub enum Glance {
    /// Gives `url`, the window's `width` and `height`, and the ids of all `tabs`.
    Bearings {},
    /// The same, and a `png` of the window, or of the corners in `region`. It has the page's
    /// pixels, unless that would make it wider than `max_width`.
    View { region: Option<[f64; 4]>, max_width: f64 },
    /// Moves the pointer, with the main button down or not.
    Move { to: [f64; 2], is_down: bool },
    /// Turns the wheel, by pixels to the right and down.
    Wheel { at: [f64; 2], by: [f64; 2] },
    /// Waits for an expectation, written as a plan's is.
    Await { expect: Value, ms: u64 },
    /// Notes the page as a model has just been shown it, for [`Self::Locate`] to compare with.
    Mark {},
    /// Gives the `ref` and `label` of the control at a spot, and a `memo` that finds it again for
    /// this description. There is no ref for a point on text or a picture that is in no control.
    /// What has moved or changed since the last mark is refused.
    Locate { spot: Spot, description: String },
    /// Gives the `ref` and `label` of what a memo finds, or null.
    Recall(Memo),
}

struct Unlisted<T>(std::marker::PhantomData<fn() -> T>);

#[async_trait]
impl<T: Task> Handler for Unlisted<T> {
    async fn run(&self, cx: &Cx, mut args: Object) -> Result<Value> {
        let task: T = serde_json::from_value(args.shift_remove(ARGUMENT).unwrap_or_default())
            .map_err(|error| Error::invalid_input(error.to_string()))?;
        let options = arguments::typed(args)?;
        send_as(cx, &options, &task, cx.masked_args()[ARGUMENT].clone(), None).await
    }
}

fn unlisted<T: Task>(like: &str, task: &T, private: bool) -> (Operation, Object) {
    let mut contract = super::operation(like).expect("it is a verb").contract().clone();
    contract.params = shared_params(Uses::Input);
    contract.params.push(Param {
        private,
        verbatim: true,
        ..Param::new(ARGUMENT, ParamType::Json, "")
    });
    (contract.returns_object, contract.columns) = (true, Vec::new());
    let args = Object::from_iter([(ARGUMENT.to_owned(), json!(task))]);
    (Operation::new(contract, Unlisted::<T>(std::marker::PhantomData)), args)
}

impl Gesture {
    /// The operation that does it, and its own arguments.
    pub fn call(&self) -> (Operation, Object) {
        match self {
            Self::Drag(_) | Self::Button { .. } => unlisted("click", self, false),
            Self::Keys { .. } => unlisted("press", self, false),
            Self::Type(_) => unlisted("fill", self, true),
        }
    }
}

impl Glance {
    /// The operation that does it, and its own arguments.
    pub fn call(&self) -> (Operation, Object) {
        let like = match self {
            Self::Bearings {} => "url",
            Self::View { .. } => "screenshot",
            Self::Move { .. } => "hover",
            Self::Wheel { .. } => "scroll",
            Self::Await { .. } => "wait",
            Self::Mark {} | Self::Locate { .. } | Self::Recall(_) => "find",
        };
        unlisted(like, self, false)
    }
}

#[async_trait]
impl Task for Gesture {
    const NAME: &'static str = "gesture";
    const SENDS_INPUT: bool = true;

    async fn perform(self, visit: &Visit) -> Result<Value> {
        let page = visit.page()?;
        let _turn = page.turn().await?;
        let other = |what: &str| Deed::Other { what: what.to_owned() };
        match self {
            Self::Drag(path) => page.doing(other("a drag"), page.drag(&path)).await,
            Self::Button { at, is_down } => {
                page.doing(other("half a click"), page.button_at(at, is_down)).await
            }
            Self::Keys { chord, is_down } => {
                page.doing(other("a key that was held"), page.hold_keys(&chord, is_down)).await
            }
            Self::Type(text) => {
                page.doing(Deed::Type { text: Some(text.clone()) }, page.type_text(&text)).await
            }
        }
        .map(|()| json!({}))
    }
}

impl Page<'_> {
    fn bearings(&self, Viewport { width, height, .. }: Viewport) -> Result<Value> {
        let tabs: Vec<_> =
            self.browser().state().tabs.iter().map(|tab| tab.short_id().to_owned()).collect();
        self.with(|tab| json!({ "url": tab.url, "width": width, "height": height, "tabs": tabs }))
    }

    async fn view(&self, region: Option<[f64; 4]>, max_width: f64) -> Result<Value> {
        self.next_frames().await;
        let window = self.viewport().await?;
        let [left, top, right, bottom] = region.unwrap_or([0.0, 0.0, window.width, window.height]);
        let (width, height) = (right.min(window.width) - left, bottom.min(window.height) - top);
        if left.min(top) < 0.0 || width.min(height) < 1.0 {
            let size = format!("{} by {}", window.width, window.height);
            return Err(Error::invalid_input(format!("the region is two corners within {size}")));
        }
        let scale = (max_width / width).min(1.0) / window.density;
        let clip = json!({ "x": window.left + left, "y": window.top + top, "width": width, "height": height, "scale": scale });
        let params = json!({ "format": "png", "clip": clip });
        let mut data = self.bearings(window)?;
        data["png"] = self.promptly(self.capture(params)).await?;
        Ok(data)
    }

    /// What [`Glance::Locate`] gives for an element of `tree`.
    fn located(&self, tree: &Tree, handle: Handle, description: Option<&str>) -> Result<Value> {
        self.with(|tab| {
            let reference = tab.refs.minter(tree).mint_piece(tree.position(handle)?, handle);
            let address = tab.refs.address(reference)?;
            let label = helve_ui::snapshot::label(&address.role, &address.name);
            let memo = description.and_then(|words| Memo::of(tree, address, words));
            Some(json!({ "ref": reference, "label": label, "memo": memo, "url": tab.url }))
        })
        .map(|found| json!(found))
    }

    async fn locate(&self, spot: Spot, description: &str) -> Result<Value> {
        let tree = self.tree(Extent::Whole).await?;
        let (was, handle) = match spot {
            Spot::Point(point) => match self.control_at(point, &tree).await? {
                Some(handle) => (handle, handle),
                None => return Ok(Value::Null),
            },
            Spot::Ref(reference) => {
                let found = self.with(|tab| {
                    let was = tab.refs.handle(reference)?;
                    tab.refs
                        .locate(reference, &tree)
                        .and(tab.refs.handle(reference))
                        .map(|now| (was, now))
                })?;
                found.ok_or_else(|| reference.stale())?
            }
        };
        let is_as_shown = |shown: Arc<Tree>| {
            let (before, at) = (shown.position(was)?, tree.position(handle)?);
            Some(
                shown.nodes()[before].name == tree.nodes()[at].name
                    && Grounds::of(&shown, before, description).hold(&tree, at),
            )
        };
        match self.with(|tab| tab.marked.clone())?.and_then(is_as_shown) {
            Some(true) => self.located(&tree, handle, Some(description)),
            _ => Err(changed_since_shown()),
        }
    }
}

#[async_trait]
impl Task for Glance {
    const NAME: &'static str = "glance";

    async fn perform(self, visit: &Visit) -> Result<Value> {
        let page = visit.page()?;
        let nothing = |()| json!({});
        match self {
            Self::Bearings {} => page.bearings(page.viewport().await?),
            Self::View { region, max_width } => page.view(region, max_width).await,
            Self::Move { to, is_down } => {
                let _turn = page.turn().await?;
                page.point_at(to, is_down).await.map(nothing)
            }
            Self::Wheel { at, by } => {
                let _turn = page.turn().await?;
                page.wheel(at, by).await.map(nothing)
            }
            Self::Await { expect, ms } => {
                let expectation = Expectation::try_from(expect).map_err(Error::invalid_input)?;
                let limit = Duration::from_millis(ms).min(visit.time_left());
                match plan::wait_for(&page, &expectation, limit).await? {
                    Some(seen) => {
                        Err(Error::new(Code::NotFound, format!("after {limit:.1?}: {seen}")))
                    }
                    None => Ok(nothing(())),
                }
            }
            Self::Mark {} => {
                let tree = page.tree(Extent::Whole).await?;
                page.mark_places().await?;
                page.with(|tab| tab.marked = Some(tree.into())).map(nothing)
            }
            Self::Locate { spot, description } => page.locate(spot, &description).await,
            Self::Recall(memo) => {
                let tree = page.tree(Extent::Whole).await?;
                memo.find(&tree).map_or(Ok(Value::Null), |it| page.located(&tree, it, None))
            }
        }
    }
}
