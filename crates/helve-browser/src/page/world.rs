//! helve's own scripts in a page. They run in a world of their own, which the page
//! can neither see nor tamper with, and get their arguments as values.

use std::time::Duration;

use helve_core::text::excerpt;
use helve_core::{Code, Error, Result};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Page;
use crate::browser::Document;
use crate::fault;

pub(crate) const NAME: &str = "helve";

/// Running it again changes nothing.
pub(crate) const SOURCE: &str = concat!(
    "if (!Object.hasOwn(globalThis, 'helve')) { globalThis.helve = {};",
    include_str!("world/nodes.js"),
    include_str!("world/aim.js"),
    include_str!("world/guard.js"),
    include_str!("world/fields.js"),
    include_str!("world/document.js"),
    "}",
);

const DISPATCH: &str = "function (name, ...args) { return helve[name](this, ...args) }";

/// What a function of the world is called on. It gets that as its first argument.
#[derive(Clone, Copy)]
pub(super) enum This<'a> {
    /// The window of the world with this id.
    Window(i64),
    Object(&'a str),
}

pub(super) fn invocation(this: This<'_>, name: &str, args: &[Value]) -> Value {
    let arguments: Vec<_> = [&name.into()]
        .into_iter()
        .chain(args)
        .map(|value: &Value| json!({ "value": value }))
        .collect();
    let mut params =
        json!({ "functionDeclaration": DISPATCH, "returnByValue": true, "awaitPromise": true });
    params["arguments"] = arguments.into();
    match this {
        This::Window(world) => params["executionContextId"] = world.into(),
        This::Object(id) => params["objectId"] = id.into(),
    }
    params
}

/// The object that a script gave, or what it threw.
pub(super) fn outcome(mut answer: Value) -> Result<Value> {
    let Some(details) = answer.get("exceptionDetails") else { return Ok(answer["result"].take()) };
    let thrown = &details["exception"];
    let said = match (thrown["description"].as_str(), thrown.get("value")) {
        (Some(stack), _) => stack.split("\n    at ").next().unwrap_or_default().to_owned(),
        (None, value) => value.unwrap_or(&details["text"]).to_string(),
    };
    Err(Error::new(Code::ExpressionError, format!("the script threw {}", excerpt(&said, 1000))))
}

pub(super) fn value<T: DeserializeOwned>(answer: Value) -> Result<T> {
    serde_json::from_value(outcome(answer)?["value"].take()).map_err(|error| {
        Error::internal(format!("a script of helve's gave something unexpected: {error}"))
    })
}

impl Page<'_> {
    /// The context of helve's scripts in a document.
    pub(super) async fn world(&self, document: &Document) -> Result<i64> {
        let ended = || fault::changed("the page has navigated".to_owned());
        if let Some(world) =
            self.with(|tab| tab.current(document.serial).map(|now| now.world))?.ok_or_else(ended)?
        {
            return Ok(world);
        }
        let params = json!({ "frameId": document.frame, "worldName": NAME });
        let made: Value =
            self.send_to(&document.session, "Page.createIsolatedWorld", params).await?;
        let world = made["executionContextId"].as_i64().unwrap_or_default();
        self.browser().cdp.post(
            &document.session,
            "Runtime.evaluate",
            json!({ "expression": SOURCE, "contextId": world }),
        );
        self.with(|tab| tab.current(document.serial).map(|now| *now.world.insert(world)))?
            .ok_or_else(ended)
    }

    /// Sends a call of a function of the world on a document's window, and gives its answer to wait for.
    async fn begin_call<T: DeserializeOwned>(
        &self,
        document: &Document,
        name: &str,
        args: &[Value],
    ) -> Result<impl Future<Output = Result<T>>> {
        let params = invocation(This::Window(self.world(document).await?), name, args);
        let asked = self.send_to(&document.session, "Runtime.callFunctionOn", params);
        Ok(async { value(asked.await?) })
    }

    /// The same, to its end.
    pub(super) async fn call_in<T: DeserializeOwned>(
        &self,
        document: &Document,
        name: &str,
        args: &[Value],
    ) -> Result<T> {
        self.begin_call(document, name, args).await?.await
    }

    /// Calls a function of the world on the top document's window, again if that is replaced meanwhile.
    pub(crate) async fn call<T: DeserializeOwned>(&self, name: &str, args: &[Value]) -> Result<T> {
        self.steadily(|| async { self.call_in(&self.top()?, name, args).await }).await
    }

    /// Looks again when the page changes under `look`, as it does while it is being redirected.
    pub(super) async fn steadily<T, F: Future<Output = Result<T>>>(
        &self,
        look: impl Fn() -> F,
    ) -> Result<T> {
        let mut pauses = [10, 30, 100, 300, 1000].map(Duration::from_millis).into_iter();
        loop {
            match (look().await, pauses.next()) {
                (Err(error), Some(pause)) if error.code == Code::ApiError => {
                    tokio::time::sleep(pause).await
                }
                (seen, _) => return self.check_rules().and(seen),
            }
        }
    }

    /// Lets the page draw twice, so that scrolling and its effects are done.
    pub(crate) async fn next_frames(&self) {
        let drawn = async { self.call_in::<Value>(&self.top()?, "frames", &[]).await };
        // A page that draws nothing has nothing to wait for.
        let _ = tokio::time::timeout(Duration::from_millis(250), drawn).await;
    }

    fn learn(&self, passwords: Vec<String>) {
        let redactor = &mut self.browser().state().redactor;
        passwords.iter().for_each(|password| redactor.learn(password));
    }

    /// Has the passwords that the page holds masked in whatever is printed from now on.
    pub(crate) async fn learn_passwords(&self) -> Result<()> {
        self.call("passwords", &[]).await.map(|passwords| self.learn(passwords))
    }

    /// Makes all of a document readable, and learns its passwords. The future that it gives
    /// only waits for the answer, which is the number of its elements.
    pub(super) async fn begin_unfolding(
        &self,
        document: &Document,
    ) -> Result<impl Future<Output = Result<usize>>> {
        let asked = self.begin_call(document, "unfold", &[]).await?;
        Ok(async {
            let (elements, passwords) = asked.await?;
            self.learn(passwords);
            Ok(elements)
        })
    }

    /// The same for the top document, to its end.
    pub(crate) async fn unfold(&self) -> Result<()> {
        self.steadily(|| async { self.begin_unfolding(&self.top()?).await?.await }).await.map(drop)
    }
}
