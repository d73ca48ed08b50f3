//! `eval`.

use async_trait::async_trait;
use helve_core::{Code, Error, Result};
use helve_exec::Cx;
use helve_exec::shorthand::inline_or_file;
use helve_ui::snapshot::MAX_CHARS;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Spec, Task, Verb, count, flag, needed, send};
use crate::options::Options;
use crate::page::Visit;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Eval {
    pub(crate) script: String,
    pub(crate) max_chars: Option<usize>,
}

fn shown(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

#[async_trait]
impl Verb for Eval {
    const TEXT: Option<fn(&Value) -> String> = Some(|data| shown(&data["value"]));

    fn spec() -> Spec {
        let params = vec![
            needed(flag("script", "JavaScript, or @FILE. It may use await")),
            count("max_chars", "The longest value to give [default: 50000]", 1..=100_000_000),
        ];
        Spec::input(
            "Run JavaScript in the browser's page, and print its value",
            &["execute a script on a web page"],
            params,
        )
    }

    async fn run(self, cx: &Cx, options: Options) -> Result<Value> {
        send(cx, &options, &Self { script: inline_or_file(cx, self.script)?, ..self }).await
    }
}

#[async_trait]
impl Task for Eval {
    const NAME: &'static str = "eval";
    const LEAVES_GAP: bool = true;
    const SENDS_INPUT: bool = true;

    async fn perform(self, visit: &Visit) -> Result<Value> {
        let page = visit.page()?;
        let _turn = page.turn().await?;
        page.learn_passwords().await?;
        let value = page.evaluate(&self.script).await?;
        let (length, limit) = (shown(&value).chars().count(), self.max_chars.unwrap_or(MAX_CHARS));
        if length > limit {
            let message = format!(
                "the script ran, but its value has {length} characters, over the limit of {limit}"
            );
            return Err(Error::new(Code::LimitExceeded, message)
                .suggest("Have it give less, or raise --max-chars."));
        }
        Ok(json!({ "value": value }))
    }
}
