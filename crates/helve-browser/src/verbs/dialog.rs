//! `dialog`. A dialog blocks its page, so each is answered as it opens; this says how.

use async_trait::async_trait;
use helve_core::{Param, Result};
use helve_exec::Cx;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Spec, Task, Uses, Verb, choice, flag, needed, optional, send_as, string};
use crate::browser::Answer;
use crate::options::Options;
use crate::page::Visit;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Dialog {
    answer: String,
    text: Option<String>,
}

#[async_trait]
impl Verb for Dialog {
    const TEXT: Option<fn(&Value) -> String> =
        Some(|data| format!("ok will {} the next confirm or prompt", string(data, "answer")));

    fn spec() -> Spec {
        let params = vec![
            needed(choice("answer", "What to do with it", &["accept", "dismiss"])),
            Param { private: true, ..optional(flag("text", "What to give a prompt")) },
        ];
        let about = "Say how the browser's next confirm or prompt dialog is answered";
        Spec {
            uses: Uses::Browser,
            ..Spec::input(about, &["accept an are-you-sure popup"], params)
        }
    }

    async fn run(self, cx: &Cx, options: Options) -> Result<Value> {
        send_as(cx, &options, &self, json!({ "answer": self.answer }), None).await
    }
}

#[async_trait]
impl Task for Dialog {
    const NAME: &'static str = "dialog";
    const LEAVES_GAP: bool = true;

    async fn perform(self, visit: &Visit) -> Result<Value> {
        visit.browser.state().next_answer =
            Some(Answer { accepts: self.answer == "accept", text: self.text });
        Ok(json!({ "answer": self.answer }))
    }
}
