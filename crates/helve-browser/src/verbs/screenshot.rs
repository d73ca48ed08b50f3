//! `screenshot`.

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use helve_core::{Error, Result};
use helve_exec::Cx;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Spec, Task, Verb, flag, send, string, switch};
use crate::options::Options;
use crate::page::{Page, Target, Visit};

/// Chromium cannot draw a larger image.
const MAX_SIDE: f64 = 16_384.0;
/// How long a tab gets to draw itself where it is.
const DRAWING_TIME: std::time::Duration = std::time::Duration::from_millis(700);

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Screenshot {
    #[serde(skip_serializing)]
    out: Option<String>,
    full_page: bool,
    #[serde(rename = "ref")]
    only: Option<Target>,
}

/// The image that a task's data holds.
pub(super) fn png(data: &Value) -> Result<Vec<u8>> {
    BASE64_STANDARD
        .decode(string(data, "png"))
        .map_err(|error| Error::internal(format!("the screenshot is damaged: {error}")))
}

#[async_trait]
impl Verb for Screenshot {
    const TEXT: Option<fn(&Value) -> String> = Some(|data| string(data, "path").to_owned());

    fn spec() -> Spec {
        let params = vec![
            flag("out", "Where to save it, or - for the image itself [default: screenshot.png]"),
            switch("full_page", "All of the page, not just what is in the window"),
            flag("ref", "Only this element: a ref, or css=SELECTOR"),
        ];
        Spec::read("Save a PNG of the browser's page", &["take a picture of a website"], params)
    }

    async fn run(self, cx: &Cx, options: Options) -> Result<Value> {
        let path = Some(self.out.as_deref().unwrap_or("screenshot.png"))
            .filter(|out| *out != "-")
            .map(|out| cx.path(out));
        path.iter().try_for_each(|path| cx.admit_write(path))?;
        let data = send(cx, &options, &self).await?;
        let Some(path) = path else { return Ok(data) };
        let png = png(&data)?;
        if let Some(other) = path.extension().filter(|it| !it.eq_ignore_ascii_case("png")) {
            cx.warn(format!("the image is a PNG, though its name ends in .{}", other.display()));
        }
        cx.write_file(&path, &png).await?;
        Ok(json!({ "path": path.display().to_string(), "bytes": png.len() }))
    }
}

impl Screenshot {
    /// The part of the document to draw, unless that is the window.
    async fn clip(&self, page: &Page<'_>) -> Result<Option<[f64; 4]>> {
        let metrics = || page.send("Page.getLayoutMetrics", json!({}));
        let pair =
            |of: &Value, keys: [&str; 2]| keys.map(|key| of[key].as_f64().unwrap_or_default());
        if let Some(target) = &self.only {
            let element = page.element(target).await?;
            page.reveal(&element, "nearest").await?;
            let [[left, top], [right, bottom]] =
                page.bounds(&element).await?.ok_or_else(|| target.refusal("is hidden"))?;
            let [x, y] = pair(&metrics().await?["cssLayoutViewport"], ["pageX", "pageY"]);
            return Ok(Some([x + left, y + top, right - left, bottom - top]));
        }
        if !self.full_page {
            return Ok(None);
        }
        let [width, height] = pair(&metrics().await?["cssContentSize"], ["width", "height"]);
        Ok(Some([0.0, 0.0, width, height]))
    }

    pub(super) async fn take(&self, page: &Page<'_>) -> Result<Value> {
        page.check_ready().await?;
        let mut params = json!({ "format": "png" });
        if let Some([x, y, width, height]) = self.clip(page).await? {
            if width.max(height) > MAX_SIDE {
                page.visit.notice(format!("the image is cut at {MAX_SIDE} pixels"));
            }
            params["clip"] = json!({ "x": x, "y": y, "width": width.min(MAX_SIDE), "height": height.min(MAX_SIDE), "scale": 1 });
            params["captureBeyondViewport"] = true.into();
        }
        page.capture(params).await
    }
}

impl Page<'_> {
    /// A picture in base64. A tab that another has opened over draws none until it is in front again.
    pub(super) async fn capture(&self, params: Value) -> Result<Value> {
        let cdp = &self.browser().cdp;
        let mut taking =
            std::pin::pin!(cdp.send::<Value>(&self.session, "Page.captureScreenshot", params));
        let mut taken = match tokio::time::timeout(DRAWING_TIME, &mut taking).await {
            Ok(taken) => taken?,
            Err(_) => {
                cdp.post(&self.session, "Page.bringToFront", json!({}));
                taking.await?
            }
        };
        Ok(taken["data"].take())
    }
}

#[async_trait]
impl Task for Screenshot {
    const NAME: &'static str = "screenshot";

    async fn perform(self, visit: &Visit) -> Result<Value> {
        Ok(json!({ "png": self.take(&visit.page()?).await? }))
    }
}
