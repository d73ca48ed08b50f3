//! `screenshot` and `ask`.

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use helve_core::Result;
use helve_native::{Backend, Picture};
use serde::Deserialize;
use serde_json::{Value, json};

use super::params::{flag, needed, optional, place};
use super::{Spec, Verb};
use crate::desk::{Desk, Place, names};
use crate::sight::{self, Eye};

/// A picture of the window that is named, or else of the whole screen, and who took it.
pub(super) async fn take(desk: &Desk<'_>, place: &Place) -> Result<(Picture, &'static str)> {
    if let (Place { app: None, window_id: None }, Ok(native)) = (place, desk.native()) {
        for app in desk.every_app().await? {
            desk.cx.admit_app(&names(&app)).map_err(|error| {
                error.suggest("The whole screen may show it. Name another app with --app.")
            })?;
        }
        return Ok((native.screenshot(None, None).await?, native.name()));
    }
    let (app, window) = desk.choose_window(place).await?;
    let backend = desk.backend(&app)?;
    Ok((backend.screenshot(Some((&app, &window)), None).await?, backend.name()))
}

/// Saves a picture, or without a path gives it in base64.
pub(super) async fn deliver(
    desk: &Desk<'_>,
    (picture, transport): &(Picture, &str),
    path: Option<&str>,
) -> Result<Value> {
    let mut data = json!({ "mime": "image/png", "bytes": picture.png.len(), "bounds": picture.area, "transport": transport });
    match path.map(|path| desk.cx.path(path)) {
        Some(path) => {
            desk.cx.write_file(&path, &picture.png).await?;
            data["path"] = path.display().to_string().into();
        }
        None => data["base64"] = BASE64_STANDARD.encode(&picture.png).into(),
    }
    Ok(data)
}

#[derive(Deserialize)]
pub(super) struct Screenshot {
    path: Option<String>,
    #[serde(flatten)]
    place: Place,
}

#[async_trait]
impl Verb for Screenshot {
    fn spec() -> Spec {
        let own = [
            optional(flag("path", "Where to save the PNG [default: give it in base64]")),
            flag("app", "An app's name or pid [default: the whole screen]"),
        ];
        let [_, window_id] = place();
        Spec::read(
            "Take a picture of a desktop app's window, or of the screen",
            "take a screenshot of the desktop",
            own,
        )
        .with([window_id])
    }

    async fn run(self, desk: &Desk<'_>) -> Result<Value> {
        deliver(desk, &take(desk, &self.place).await?, self.path.as_deref()).await
    }
}

#[derive(Deserialize)]
pub(super) struct Ask {
    question: String,
    #[serde(flatten)]
    place: Place,
}

#[async_trait]
impl Verb for Ask {
    fn spec() -> Spec {
        let question = needed(flag("question", "For the model of HELVE_VISUAL_MODEL"));
        Spec::read(
            "Ask a vision model about a picture of a desktop app's window",
            "have a model look at an application",
            [question],
        )
        .with(place())
    }

    async fn run(self, desk: &Desk<'_>) -> Result<Value> {
        let eye = Eye::open(desk.cx.host())?;
        let (app, window) = desk.choose_window(&self.place).await?;
        let picture = desk.backend(&app)?.screenshot(Some((&app, &window)), None).await?;
        let (model, answer) =
            (eye.name.clone(), eye.answer(desk.cx, &picture, self.question.clone()).await?);
        Ok(
            json!({ "question": self.question, "answer": answer, "model": model, "app": app.name, "transport": sight::NAME }),
        )
    }
}
