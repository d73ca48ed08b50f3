//! From a ref or a selector to a node that is in the page now.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use helve_core::text::excerpt;
use helve_core::{Code, Error, Result};
use helve_ui::{Address, Handle, Ref};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::world::{self, This};
use super::{Extent, Page};
use crate::browser::Document;
use crate::cdp::RemoteObject;

/// How long an element gets to become ready for input, as when a spinner clears.
pub(super) const PATIENCE: Duration = Duration::from_secs(2);

/// The time between two looks at it.
pub(super) const RETRY: Duration = Duration::from_millis(50);

const SELECTOR_PREFIX: &str = "css=";
const ADDRESS_PREFIX: &str = "address=";

/// How long an element that an adapter names gets to appear, since its page may be loading.
const ARRIVAL_TIME: Duration = Duration::from_secs(5);

/// What names an element.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) enum Target {
    Ref(Ref),
    /// The first shown match in the top document.
    Selector(String),
    /// The one element of a role and name, as an adapter's step gives it.
    Named(Address),
}

impl TryFrom<String> for Target {
    type Error = String;

    fn try_from(word: String) -> Result<Self, String> {
        if let Some(Ok(address)) = word.strip_prefix(ADDRESS_PREFIX).map(serde_json::from_str) {
            return Ok(Self::Named(address));
        }
        match word.strip_prefix(SELECTOR_PREFIX) {
            Some(selector) => Ok(Self::Selector(selector.to_owned())),
            None => word
                .parse()
                .map(Self::Ref)
                .map_err(|why| format!("{why}, or css=SELECTOR; get one with `find`")),
        }
    }
}

impl From<Target> for String {
    fn from(target: Target) -> Self {
        match target {
            Target::Named(address) => format!("{ADDRESS_PREFIX}{}", json!(address)),
            other => other.to_string(),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ref(reference) => reference.fmt(f),
            Self::Named(address) => address.fmt(f),
            Self::Selector(selector) => write!(f, "{SELECTOR_PREFIX}{selector}"),
        }
    }
}

impl Target {
    pub(crate) fn missing(&self) -> Error {
        match self {
            Self::Ref(reference) => reference.stale(),
            Self::Named(address) => {
                Error::new(Code::NotFound, format!("the page has no {address}"))
            }
            Self::Selector(selector) => Error::new(
                Code::NotFound,
                format!("no element matches `{}`", excerpt(selector, 200)),
            ),
        }
    }

    /// The error for an element that cannot take input. `why` follows its name.
    pub(crate) fn refusal(&self, why: &str) -> Error {
        Error::new(Code::NotActionable, format!("{} {why}", excerpt(&self.to_string(), 200)))
    }
}

/// A node, held in helve's world.
pub(crate) struct Element<'a> {
    pub(super) page: &'a Page<'a>,
    pub(crate) document: Document,
    pub(super) object: Arc<RemoteObject>,
}

impl Element<'_> {
    /// Calls a function of the world on the node. It is sent at once.
    pub(crate) fn call<T: DeserializeOwned>(
        &self,
        name: &str,
        args: &[Value],
    ) -> impl Future<Output = Result<T>> {
        let params = world::invocation(This::Object(&self.object.id), name, args);
        let asked = self.page.send_to(&self.document.session, "Runtime.callFunctionOn", params);
        async { world::value(asked.await?) }
    }
}

impl<'a> Page<'a> {
    pub(super) fn hold(&'a self, document: Document, object: &Value) -> Option<Element<'a>> {
        let object = self.browser().cdp.hold(&document.session, object["objectId"].as_str()?);
        Some(Element { page: self, document, object: object.into() })
    }

    /// The node behind a handle, in the page or not.
    pub(crate) async fn hold_node(&'a self, handle: Handle) -> Result<Option<Element<'a>>> {
        let Some(document) = self.with(|tab| tab.current(handle.scope).cloned())? else {
            return Ok(None);
        };
        self.visit.fence.check_document(&document.url)?;
        let params = json!({ "backendNodeId": handle.node, "executionContextId": self.world(&document).await? });
        let found: Value = self.send_to(&document.session, "DOM.resolveNode", params).await?;
        Ok(self.hold(document, &found["object"]))
    }

    /// The node behind a handle, unless it has left the page. A removed node may still resolve.
    pub(super) async fn resolve(&'a self, handle: Handle) -> Result<Option<Element<'a>>> {
        let attempt = async {
            let Some(element) = self.hold_node(handle).await? else { return Ok(None) };
            let is_connected = element.call::<Option<bool>>("isConnected", &[]).await?;
            Ok::<_, Error>(Some(element).filter(|_| is_connected == Some(true)))
        };
        attempt
            .await
            .or_else(|error| if error.code == Code::ApiError { Ok(None) } else { Err(error) })
    }

    async fn by_ref(&'a self, reference: Ref) -> Result<Option<Element<'a>>> {
        let Some(handle) = self.with(|tab| tab.refs.handle(reference))? else { return Ok(None) };
        if let Some(element) = self.resolve(handle).await? {
            return Ok(Some(element));
        }
        let tree = self.tree(Extent::Whole).await?;
        let heir =
            self.with(|tab| tab.refs.locate(reference, &tree).and(tab.refs.handle(reference)))?;
        let Some(heir) = heir else { return Ok(None) };
        self.visit.notice(format!(
            "the page had replaced {reference}, which now stands for its successor"
        ));
        self.resolve(heir).await
    }

    async fn by_selector(&'a self, selector: &str) -> Result<Option<Element<'a>>> {
        let look = || async {
            let top = self.top()?;
            let mut params = world::invocation(
                This::Window(self.world(&top).await?),
                "query",
                &[selector.into()],
            );
            params["returnByValue"] = false.into();
            let found = world::outcome(self.send("Runtime.callFunctionOn", params).await?)
                .map_err(|_| bad_selector(selector))?;
            Ok(self.hold(top, &found))
        };
        let deadline = Instant::now() + PATIENCE;
        loop {
            match self.steadily(look).await? {
                None if Instant::now() < deadline => sleep(RETRY).await,
                found => return Ok(found),
            }
        }
    }

    async fn by_address(&'a self, address: &Address) -> Result<Option<Element<'a>>> {
        let deadline = Instant::now() + ARRIVAL_TIME.min(self.visit.time_left());
        loop {
            match self.tree(Extent::Whole).await.and_then(|tree| address.find(&tree)) {
                Err(error)
                    if (error.retryable || error.code == Code::NotFound)
                        && Instant::now() < deadline =>
                {
                    sleep(RETRY).await
                }
                found => return self.resolve(found?).await,
            }
        }
    }

    /// Whether an element that matches is shown, or `None` if there is none.
    pub(crate) async fn shows(&self, selector: &str) -> Result<Option<bool>> {
        let found = self.call("shows", &[selector.into()]).await;
        found.map_err(|error| {
            if error.code == Code::ExpressionError { bad_selector(selector) } else { error }
        })
    }

    /// As `element`, with fewer questions, for a caller who checks that it is still in the page.
    pub(super) async fn last_known(&'a self, target: &Target) -> Result<Element<'a>> {
        if let Target::Ref(reference) = target
            && let Some(handle) = self.with(|tab| tab.refs.handle(*reference))?
        {
            let kept = self.with(|tab| {
                let (_, object) = tab.last_target.clone().filter(|(last, _)| *last == handle)?;
                Some(Element { page: self, document: tab.current(handle.scope)?.clone(), object })
            })?;
            if let Some(element) = kept {
                return self.visit.fence.check_document(&element.document.url).map(|()| element);
            }
            match self.hold_node(handle).await {
                Ok(Some(element)) => {
                    self.with(|tab| tab.last_target = Some((handle, Arc::clone(&element.object))))?;
                    return Ok(element);
                }
                Err(error) if error.code != Code::ApiError => return Err(error),
                _ => {}
            }
        }
        self.element(target).await
    }

    /// The element that `target` names. A ref whose element was replaced is healed.
    pub(crate) async fn element(&'a self, target: &Target) -> Result<Element<'a>> {
        let found = match target {
            Target::Ref(reference) => self.by_ref(*reference).await,
            Target::Selector(selector) => self.by_selector(selector).await,
            Target::Named(address) => self.by_address(address).await,
        };
        found?.ok_or_else(|| target.missing())
    }
}

fn bad_selector(selector: &str) -> Error {
    Error::invalid_input(format!("`{}` is not a CSS selector", excerpt(selector, 200)))
}
