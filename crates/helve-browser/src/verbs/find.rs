//! `find`.

use async_trait::async_trait;
use helve_core::Result;
use helve_exec::Cx;
use helve_ui::find;
use helve_ui::snapshot::label;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Spec, Task, Verb, flag, lines, needed, send, string};
use crate::options::Options;
use crate::page::{Extent, Visit};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Find {
    query: String,
}

#[async_trait]
impl Verb for Find {
    const TEXT: Option<fn(&Value) -> String> = Some(|data| {
        lines(data, |row| {
            format!("{} [{}]", label(string(row, "role"), string(row, "name")), string(row, "ref"))
        })
    });

    fn spec() -> Spec {
        let mut query = needed(flag("query", "Words of an element's role and name"));
        query.rules.max_length = Some(1000);
        let about = "Find elements of the browser's page by their words, and get their refs";
        Spec {
            columns: &["role", "name", "ref"],
            ..Spec::read(about, &["locate the sign in button"], vec![query])
        }
    }

    async fn run(self, cx: &Cx, options: Options) -> Result<Value> {
        send(cx, &options, &self).await
    }
}

#[async_trait]
impl Task for Find {
    const NAME: &'static str = "find";

    async fn perform(self, visit: &Visit) -> Result<Value> {
        let page = visit.page()?;
        let tree = page.tree(Extent::Whole).await?;
        Ok(json!(page.with(|tab| find::elements(&mut tab.refs.minter(&tree), &self.query))??))
    }
}
