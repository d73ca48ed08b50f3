//! `snapshot`.

use async_trait::async_trait;
use helve_core::{Error, Result};
use helve_exec::Cx;
use helve_ui::Ref;
use helve_ui::diff::Diff;
use helve_ui::snapshot::{Filter, MAX_CHARS, Page, View};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Spec, Task, Verb, choice, count, flag, send, string, switch};
use crate::options::Options;
use crate::page::{Extent, Visit};

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Snapshot {
    pub(crate) filter: Filter,
    pub(crate) depth: Option<usize>,
    #[serde(rename = "ref")]
    pub(crate) root: Option<Ref>,
    pub(crate) offset: usize,
    pub(crate) diff: bool,
}

#[async_trait]
impl Verb for Snapshot {
    const TEXT: Option<fn(&Value) -> String> = Some(|data| string(data, "text").to_owned());

    fn spec() -> Spec {
        let params = vec![
            choice("filter", "Which elements to show [default: all]", Filter::WORDS),
            count("depth", "The most levels to show", 0..=1000),
            flag("ref", "Show only this element, and what is in it"),
            count("offset", "How many lines to skip, to read on after a cut", 0..=u32::MAX),
            switch("diff", "Show only what has changed since the last snapshot"),
        ];
        let examples =
            &["what can I click on this page", "outline of the page's buttons, links and fields"];
        Spec::read(
            "Print the browser page's accessibility tree, with refs to act on",
            examples,
            params,
        )
    }

    async fn run(self, cx: &Cx, options: Options) -> Result<Value> {
        send(cx, &options, &self).await
    }
}

#[async_trait]
impl Task for Snapshot {
    const NAME: &'static str = "snapshot";

    async fn perform(self, visit: &Visit) -> Result<Value> {
        let (page, view) = (visit.page()?, View { filter: self.filter, depth: self.depth });
        let tree = page
            .tree(if self.root.is_some() {
                Extent::Whole
            } else {
                Extent::Snapshot(view, self.offset)
            })
            .await?;
        let (url, shown, earlier) = page.with(|tab| {
            let root = self
                .root
                .map(|root| tab.refs.locate(root, &tree).ok_or_else(|| root.stale()))
                .transpose()?;
            let shown =
                Page::print(&mut tab.refs.minter(&tree), root, view, self.offset, MAX_CHARS);
            let key = json!([view, self.root, self.offset]).to_string();
            let earlier = tab.last_snapshot.replace((key.clone(), shown.lines.clone()));
            Ok((tab.url.clone(), shown, earlier.filter(|(earlier, _)| *earlier == key)))
        })??;
        if shown.lines.is_empty() && self.offset > 0 {
            return Err(Error::invalid_input(format!(
                "the snapshot has no more than {} lines",
                self.offset
            )));
        }
        let text = match earlier.filter(|_| self.diff) {
            Some((_, before)) => {
                if let Some(next) = shown.next_offset {
                    visit.notice(format!(
                        "the snapshot is cut at line {next}, and what follows was not compared"
                    ));
                }
                Diff::of_lines(&before, &shown.lines).text(&[])
            }
            None => {
                if self.diff {
                    visit.notice(
                        "the last snapshot of this tab was not one like this, so this is whole"
                            .to_owned(),
                    );
                }
                shown.text()
            }
        };
        Ok(
            json!({ "url": url, "text": text, "truncated": shown.next_offset.is_some(), "next_offset": shown.next_offset }),
        )
    }
}
