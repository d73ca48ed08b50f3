//! `capture`: a snapshot and a picture of one moment, which may be saved for another tool to read.

use std::path::Path;

use async_trait::async_trait;
use helve_core::{Error, Result};
use helve_native::Picture;
use serde::Deserialize;
use serde_json::{Value, json};

use super::find::Snapshot;
use super::params::{flag, layout, place, switch};
use super::{Spec, Verb, clipboard, pictures};
use crate::desk::Desk;

const PARTS: [&str; 2] = ["snapshot", "screenshot"];

#[derive(Deserialize)]
pub(super) struct Capture {
    include: Option<String>,
    screenshot_path: Option<String>,
    #[serde(default)]
    save_reference: bool,
    #[serde(default)]
    copy_reference: bool,
    reference_root: Option<String>,
    #[serde(flatten)]
    snapshot: Snapshot,
}

fn part(result: &Result<Value>) -> Value {
    match result {
        Ok(data) => json!({ "ok": true, "data": data }),
        Err(error) => {
            json!({ "ok": false, "error": { "code": error.code, "reason": error.message, "suggestion": error.suggestion } })
        }
    }
}

impl Capture {
    /// Saves the parts in a folder of their own, and gives the line that names its files.
    async fn save(
        &self,
        desk: &Desk<'_>,
        packet: &Value,
        picture: Option<&Picture>,
    ) -> Result<Value> {
        let (cx, host) = (desk.cx, desk.cx.host());
        let root = self
            .reference_root
            .as_deref()
            .map(|root| cx.path(root))
            .or_else(|| host.setting_path("APP_SHOTS_ROOT"));
        let id = format!(
            "capture-{}-{}",
            jiff::Timestamp::now().strftime("%Y%m%dt%H%M%Sz"),
            &helve_sys::random_word()[..8]
        );
        let dir = root.unwrap_or_else(|| host.home.path("app-shots")).join(&id);
        let mut bare = packet.clone();
        bare.pointer_mut("/screenshot/data")
            .and_then(Value::as_object_mut)
            .map(|data| data.shift_remove("base64"));
        let files = [
            ("image", "image.png", picture.map(|picture| picture.png.clone())),
            (
                "content",
                "content.txt",
                Some(packet["snapshot"]["data"]["data"].as_str().unwrap_or_default().into()),
            ),
            (
                "metadata",
                "packet.json",
                Some(format!("{:#}\n", json!({ "schema_version": 1, "packet": bare })).into()),
            ),
        ];
        let (mut paths, mut markup) = (json!({}), "[app-shots".to_owned());
        let text = |path: &Path| path.display().to_string();
        cx.admit_write(&dir)?;
        helve_sys::fs::create_dir(&dir, helve_sys::fs::Audience::Owner)?;
        for (key, name, bytes) in files {
            let (path, Some(bytes)) = (dir.join(name), bytes) else { continue };
            cx.write_file(&path, &bytes).await?;
            markup +=
                &format!(" {key}=\"{}\"", text(&path).replace('&', "&amp;").replace('"', "&quot;"));
            paths[key] = text(&path).into();
        }
        markup.push(']');
        if self.copy_reference {
            clipboard::write(desk, &markup).await?;
        }
        Ok(
            json!({ "schema_version": 1, "id": id, "root": text(&dir), "files": paths, "markup": markup }),
        )
    }
}

#[async_trait]
impl Verb for Capture {
    fn spec() -> Spec {
        let own = [
            flag("include", "Which parts [default: snapshot,screenshot]"),
            flag("screenshot_path", "Where to save the picture [default: give it in base64]"),
            switch(
                "save_reference",
                "Save the parts in a new folder, and give a line that names them",
            ),
            switch("copy_reference", "The same, and put that line on the clipboard"),
            flag("reference_root", "Where that folder goes [default: app-shots in helve's home]"),
        ];
        Spec::read(
            "Take a snapshot and a picture of a desktop app together",
            "hand an application's state to an agent",
            place(),
        )
        .with(layout())
        .with(own)
    }

    /// One good part is a success.
    async fn run(mut self, desk: &Desk<'_>) -> Result<Value> {
        let include = self.include.clone().unwrap_or_else(|| PARTS.join(","));
        let parts = Vec::from_iter(include.split(',').map(str::trim));
        if let Some(word) = parts.iter().find(|word| !PARTS.contains(word)) {
            return Err(Error::invalid_input(format!(
                "--include: {}",
                helve_core::spelling::not_one_of(word, &PARTS)
            )));
        }
        // Both parts are of the same application.
        let place = &mut self.snapshot.place;
        if let ([(app, _)], None) = (desk.choose(place).await?.as_slice(), &place.app) {
            place.app = Some(app.pid.to_string());
        }
        let mut packet = json!({ "schema_version": 1, "captured_at": jiff::Timestamp::now().to_string(), "includes": parts });
        let (mut results, mut picture) = (Vec::new(), None);
        if parts.contains(&"snapshot") {
            results.push(("snapshot", self.snapshot.clone().run(desk).await));
        }
        if parts.contains(&"screenshot") {
            let data = async {
                let taken = picture.insert(pictures::take(desk, &self.snapshot.place).await?);
                pictures::deliver(desk, taken, self.screenshot_path.as_deref()).await
            };
            results.push(("screenshot", data.await));
        }
        if results.iter().all(|(_, result)| result.is_err()) {
            return results.remove(0).1;
        }
        results.iter().for_each(|(name, result)| packet[name] = part(result));
        if self.save_reference || self.copy_reference {
            packet["reference"] =
                self.save(desk, &packet, picture.as_ref().map(|(picture, _)| picture)).await?;
        }
        Ok(packet)
    }
}
