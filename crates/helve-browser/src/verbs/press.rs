//! `press`, and typing for adapters.

use async_trait::async_trait;
use helve_core::{Error, Result};
use helve_exec::Cx;
use helve_ui::keys::Chord;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Spec, Task, Verb, send, words};
use crate::options::Options;
use crate::page::Visit;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Press {
    pub(crate) keys: Vec<String>,
}

impl Press {
    fn chord(&self) -> Result<Chord> {
        // Within one word a space parts keys as `+` does, unless it is the key.
        let names = self.keys.iter().map(|word| match word.trim() {
            "" => word.clone(),
            word => word.split_whitespace().collect::<Vec<_>>().join("+"),
        });
        names.collect::<Vec<_>>().join("+").parse().map_err(Error::invalid_input)
    }
}

#[async_trait]
impl Verb for Press {
    const TEXT: Option<fn(&Value) -> String> = Some(|_| "ok pressed".to_owned());

    fn spec() -> Spec {
        let params = vec![words("keys", "One chord, such as Return, or ctrl a")];
        Spec::input(
            "Press a key or a chord in the browser's page",
            &["hit enter to submit a web form"],
            params,
        )
    }

    async fn run(self, cx: &Cx, options: Options) -> Result<Value> {
        self.chord()?;
        send(cx, &options, &self).await
    }
}

#[async_trait]
impl Task for Press {
    const NAME: &'static str = "press";
    const SENDS_INPUT: bool = true;

    async fn perform(self, visit: &Visit) -> Result<Value> {
        let (chord, page) = (self.chord()?, visit.page()?);
        let _turn = page.turn().await?;
        page.take_keys(std::slice::from_ref(&chord), 1).await.map(|()| json!({ "pressed": chord }))
    }
}

/// Types into whatever has the focus.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Type {
    pub(crate) text: String,
}

#[async_trait]
impl Task for Type {
    const NAME: &'static str = "type-text";
    const SENDS_INPUT: bool = true;

    async fn perform(self, visit: &Visit) -> Result<Value> {
        let page = visit.page()?;
        let _turn = page.turn().await?;
        page.type_text(&self.text).await.map(|()| Value::Null)
    }
}
