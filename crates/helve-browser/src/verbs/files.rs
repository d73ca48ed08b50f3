//! `upload` and `download`. Files are read and placed by the caller's process, under its
//! rules; an upload travels as bytes, so it works for a browser on another machine too.

use std::path::Path;
use std::time::Duration;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use helve_core::{Code, Error, Result, text};
use helve_exec::Cx;
use helve_ui::Handle;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::timeout;

use super::open::{parse_address, parse_place};
use super::{Spec, Task, Verb, flag, needed, send_as, string, target, words};
use crate::browser::{Browser, State};
use crate::options::Options;
use crate::page::navigate::Stage;
use crate::page::pointer::Stroke;
use crate::page::{Element, Page, Target, Visit};

/// For all the files of one upload. Chromium takes no message over 100 MB.
const MAX_UPLOAD_BYTES: u64 = 64 << 20;

/// How long a click gets to open a file chooser, and to begin a download.
const CHOOSER_TIME: Duration = Duration::from_secs(3);
const BEGIN_TIME: Duration = Duration::from_secs(20);

#[derive(Serialize, Deserialize)]
struct File {
    name: String,
    kind: String,
    base64: String,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Upload {
    target: Target,
    files: Vec<String>,
    #[serde(default)]
    contents: Vec<File>,
}

#[async_trait]
impl Verb for Upload {
    const TEXT: Option<fn(&Value) -> String> =
        Some(|data| format!("ok uploaded to {}", string(data, "target")));

    fn spec() -> Spec {
        let params = vec![needed(target()), words("files", "The files' paths")];
        Spec::input(
            "Give files to a file field of the browser's page, or to the button that asks for them",
            &["attach a document to a web form"],
            params,
        )
    }

    async fn run(mut self, cx: &Cx, options: Options) -> Result<Value> {
        let (shown, mut room) = (json!(self), MAX_UPLOAD_BYTES);
        for path in self.files.iter().map(|file| cx.path(file)) {
            let bytes = cx.read_attachment(&path, room).map_err(|error| match error.code {
                Code::NotFound => error.recode(Code::InvalidInput),
                Code::LimitExceeded => Error::invalid_input(format!(
                    "the files are over the size limit of {}",
                    text::size(MAX_UPLOAD_BYTES)
                )),
                _ => error,
            })?;
            room -= bytes.len() as u64;
            self.contents.push(File {
                name: path.file_name().unwrap_or_default().display().to_string(),
                kind: mime_guess::from_path(&path).first_raw().unwrap_or_default().to_owned(),
                base64: BASE64_STANDARD.encode(bytes),
            });
        }
        send_as(cx, &options, &self, shown, None).await
    }
}

/// Keeps a page's file choosers from opening while it lives.
struct Interception<'a>(&'a Browser, &'a str);

impl Interception<'_> {
    const METHOD: &'static str = "Page.setInterceptFileChooserDialog";
}

impl Drop for Interception<'_> {
    fn drop(&mut self) {
        self.0.cdp.post(self.1, Self::METHOD, json!({ "enabled": false }));
    }
}

impl Upload {
    /// Says whether the element was a file field.
    async fn attach(&self, page: &Page<'_>, field: &Element<'_>) -> Result<bool> {
        let mark = page.mark(&field.document)?;
        page.note_input();
        match page.unless_gone(&mark, field.call("attach", &[json!(self.contents)])).await? {
            Some(Value::Bool(false)) => Ok(false),
            Some(Value::String(why)) => Err(self.target.refusal(&why)),
            _ => page.react(&mark).await.map(|()| true),
        }
    }

    /// Clicks a button, and gives the field that it then asks files for.
    async fn field_behind<'a>(
        &self,
        page: &'a Page<'a>,
        button: &Element<'_>,
    ) -> Result<Option<Element<'a>>> {
        let session = &button.document.session;
        let _intercepting = Interception(page.browser(), session);
        page.send_to::<Value>(session, Interception::METHOD, json!({ "enabled": true })).await?;
        page.with(|tab| tab.chooser = None)?;
        page.click(&self.target, Stroke::default()).await?;
        let Ok(node) = timeout(CHOOSER_TIME, page.until(|tab| tab.chooser.take())).await else {
            return Ok(None);
        };
        // A field that a script has made for the occasion is in no document.
        page.hold_node(Handle { scope: button.document.serial, node: node? }).await
    }
}

#[async_trait]
impl Task for Upload {
    const NAME: &'static str = "upload";
    const LEAVES_GAP: bool = true;
    const SENDS_INPUT: bool = true;

    async fn perform(self, visit: &Visit) -> Result<Value> {
        let page = visit.page()?;
        let _turn = page.turn().await?;
        let element = page.element(&self.target).await?;
        if !self.attach(&page, &element).await? {
            match self.field_behind(&page, &element).await? {
                Some(field) if self.attach(&page, &field).await? => {}
                _ => {
                    return Err(self
                        .target
                        .refusal("is no file field, and a click on it opened no file chooser"));
                }
            }
        }
        Ok(json!({ "target": self.target, "files": self.files }))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Download {
    target: String,
    #[serde(skip_serializing)]
    out: Option<String>,
}

#[async_trait]
impl Verb for Download {
    const TEXT: Option<fn(&Value) -> String> = Some(|data| string(data, "path").to_owned());

    fn spec() -> Spec {
        let params = vec![
            needed(flag("target", "What to click: a ref, or css=SELECTOR. Or an address to open")),
            flag("out", "The file or the folder to put it in [default: helve's downloads]"),
        ];
        Spec::input(
            "Click something in the browser's page, and wait for the file that it gives",
            &["save an export from a web app"],
            params,
        )
    }

    async fn run(self, cx: &Cx, options: Options) -> Result<Value> {
        let url = match Target::try_from(self.target.clone()) {
            Err(_) if self.target.contains("://") => Some(parse_place(cx, &self.target)?),
            element => element.map(|_| None).map_err(Error::invalid_input)?,
        };
        let out = self.out.as_deref().map(|out| cx.path(out));
        out.iter().try_for_each(|out| cx.admit_write(out))?;
        let mut data = send_as(cx, &options, &self, json!(self), url.as_ref()).await?;
        let saved = Path::new(string(&data, "path")).to_owned();
        data["bytes"] = cx.file_size(&saved).into();
        if let Some(mut out) = out {
            if out.is_dir() || self.out.is_some_and(|out| out.ends_with(std::path::is_separator)) {
                out.push(string(&data, "name"));
                if out.exists() {
                    cx.warn(format!(
                        "{} is already there, so the download was not moved",
                        out.display()
                    ));
                    return Ok(data);
                }
            }
            cx.keep_file(&saved, &out)
                .await
                .map_err(|error| error.suggest(format!("The file is at {}.", saved.display())))?;
            data["path"] = out.display().to_string().into();
        }
        Ok(data)
    }
}

/// Keeps a download from being announced while a verb waits to report it.
struct Claim<'a>(&'a Browser, u64);

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        let downloads = &mut self.0.state().downloads;
        downloads.awaits_next = false;
        downloads.get(self.1).into_iter().for_each(|download| download.is_awaited = false);
    }
}

#[async_trait]
impl Task for Download {
    const NAME: &'static str = "download";
    const LEAVES_GAP: bool = true;
    const SENDS_INPUT: bool = true;

    async fn perform(self, visit: &Visit) -> Result<Value> {
        let (page, browser) = (visit.page()?, &*visit.browser);
        if browser.setup.downloads.is_none() {
            return Err(Error::new(
                Code::NotActionable,
                "this browser keeps its downloads where helve cannot reach them",
            )
            .suggest("Use `click`, or a local browser."));
        }
        let _turn = page.turn().await?;
        let claim = Claim(browser, browser.state().downloads.next);
        browser.state().downloads.awaits_next = true;
        match Target::try_from(self.target.clone()) {
            Ok(target) => page.click(&target, Stroke::default()).await?,
            Err(_) => {
                if page.go_to(&parse_address(&self.target)?, Stage::Commit).await?.is_some() {
                    let message = format!("{} is a page, which the tab now shows", self.target);
                    return Err(Error::new(Code::NotActionable, message));
                }
            }
        }
        let limit = BEGIN_TIME.min(visit.time_left());
        let begun =
            timeout(limit, browser.until(|state| Ok(state.downloads.get(claim.1).map(drop)))).await;
        begun.map_err(|_| {
            Error::new(
                Code::ExpectationFailed,
                format!("{} began no download within {limit:.0?}", self.target),
            )
        })??;
        let ended = |state: &mut State| {
            let download = state.downloads.get(claim.1);
            Ok(download.and_then(|download| Some((download.name.clone(), download.end.clone()?))))
        };
        let (name, path) = browser.until(ended).await?;
        Ok(json!({ "path": path?.display().to_string(), "name": name }))
    }
}
