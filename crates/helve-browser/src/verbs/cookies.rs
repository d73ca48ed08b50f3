//! `cookies`: a browser's login, stored for a site's adapters. Only names are ever printed.

use async_trait::async_trait;
use helve_core::{Effect, Result};
use helve_exec::{Cx, vault};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Spec, Uses, Verb, choice, enter, flag, needed};
use crate::cookies::{self, Get, Source};
use crate::options::Options;
use crate::provider::installed::Make;

#[derive(Deserialize)]
pub(super) struct Save {
    domain: String,
    browser: Option<String>,
    profile_id: Option<String>,
    save_as: Option<String>,
}

#[async_trait]
impl Verb for Save {
    fn spec() -> Spec {
        let params = vec![
            needed(flag("domain", "Whose cookies to take")),
            choice(
                "browser",
                "Which of the person's browsers to read, if no session is named",
                &Make::names(),
            ),
            flag("profile_id", "Which of its profiles: a name such as Default, or a folder"),
            flag(
                "save_as",
                "The site to store them for [default: the domain, with dashes for dots]",
            ),
        ];
        let about =
            "Store a browser's cookies for a domain, so that a site's adapters are signed in";
        Spec {
            uses: Uses::Session,
            effect: Effect::LocalFile,
            ..Spec::read(about, &["reuse my Chrome login"], params)
        }
    }

    async fn run(self, cx: &Cx, options: Options) -> Result<Value> {
        let (vault, get) = (cx.host().vault(), Get::of(&self.domain));
        let site = self.save_as.unwrap_or_else(|| {
            self.domain.trim_start_matches('.').to_lowercase().replace('.', "-")
        });
        let file = vault.cookie_file(&site)?;
        let (pairs, profile) = match options.named(cx.host())? {
            Some(name) => (
                get.ask(cx, &mut enter(cx, &options, json!(get), None).await?).await?,
                format!("session:{name}"),
            ),
            None => {
                let source =
                    Source::find(cx.host(), self.browser.as_deref(), self.profile_id.as_deref())?;
                (source.read(cx, &get).await?, format!("{}:{}", source.make.name, source.profile()))
            }
        };
        cookies::require_some(&pairs, &get.domain, &profile)?;
        vault.import_cookies(&site, &get.domain, &pairs)?;
        Ok(vault::with_storage(json!({
            "domain": get.domain,
            "site": site,
            "profile_id": profile,
            "cookie_count": pairs.len(),
            "cookie_names": pairs.iter().map(|(name, _)| name).collect::<Vec<_>>(),
            "raw_cookie_values_returned": false,
            "file": file.display().to_string(),
            "persistence": "explicit",
        })))
    }
}
