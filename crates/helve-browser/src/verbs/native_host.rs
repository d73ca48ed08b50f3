//! `native-host install`, `status`, `uninstall` and `extension-path`.

use async_trait::async_trait;
use helve_core::{Effect, Result};
use helve_exec::Cx;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Spec, Uses, Verb, choice, string, switch};
use crate::native_host::{self, Registration};
use crate::options::Options;
use crate::provider::installed::{MAKES, Make};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Which {
    browser: Option<String>,
    all: bool,
}

impl Which {
    fn spec(about: &'static str, examples: &'static [&'static str], effect: Effect) -> Spec {
        let params = vec![
            choice("browser", "Which browser [default: each that has been used]", &Make::names()),
            switch("all", "Every browser"),
        ];
        Spec { uses: Uses::Nothing, effect, ..Spec::read(about, examples, params) }
    }

    fn registrations(&self, cx: &Cx) -> Result<Vec<Registration>> {
        let is_used = |make: &&Make| make.data_dir(&cx.host().env).is_some_and(|dir| dir.is_dir());
        let makes: Vec<_> = match &self.browser {
            Some(name) if !self.all => vec![Make::named(name)?],
            _ if self.all => MAKES.iter().collect(),
            _ if MAKES.iter().any(|make| is_used(&make)) => MAKES.iter().filter(is_used).collect(),
            _ => MAKES.iter().take(2).collect(),
        };
        makes.into_iter().map(|make| Registration::of(cx.host(), make)).collect()
    }

    /// The registrations, once the gate has let them be changed.
    async fn admitted(&self, cx: &Cx) -> Result<Vec<Registration>> {
        let all = self.registrations(cx)?;
        all.iter().try_for_each(|one| cx.admit_write(&one.manifest))?;
        let files: Vec<_> = all.iter().map(|one| one.manifest.display().to_string()).collect();
        cx.drive(&json!({ "browser": cx.contract().id.command(), "files": files }), None)
            .await
            .map(|()| all)
    }
}

async fn report(cx: &Cx, operation: &str, registrations: &[Registration]) -> Result<Value> {
    let host = cx.host();
    let described =
        registrations.iter().map(|one| one.describe(host)).collect::<Result<Vec<_>>>()?;
    Ok(json!({
        "operation": operation,
        "ready": described.iter().all(|one| one["state"] == "ready"),
        "connected": native_host::is_connected(host).await,
        "extension_id": native_host::extension_id(),
        "extension_directory": native_host::extension_dir(host).display().to_string(),
        "registrations": described,
    }))
}

#[derive(Deserialize)]
pub(super) struct Install(Which);

#[async_trait]
impl Verb for Install {
    fn spec() -> Spec {
        Which::spec(
            "Let helve's extension connect the person's own Chrome to it",
            &["set up control of my everyday browser"],
            Effect::LocalFile,
        )
    }

    async fn run(self, cx: &Cx, _: Options) -> Result<Value> {
        let all = self.0.admitted(cx).await?;
        native_host::unpack(cx.host())?;
        for one in &all {
            one.install(cx).await?;
        }
        report(cx, "install", &all).await
    }
}

#[derive(Deserialize)]
pub(super) struct Uninstall(Which);

#[async_trait]
impl Verb for Uninstall {
    fn spec() -> Spec {
        Which::spec(
            "Stop helve's browser extension from reaching it",
            &["remove the native messaging host"],
            Effect::LocalFile,
        )
    }

    async fn run(self, cx: &Cx, _: Options) -> Result<Value> {
        let all = self.0.admitted(cx).await?;
        for one in &all {
            one.uninstall(cx).await?;
        }
        report(cx, "uninstall", &all).await
    }
}

#[derive(Deserialize)]
pub(super) struct Status(Which);

#[async_trait]
impl Verb for Status {
    fn spec() -> Spec {
        Which::spec(
            "Check that helve's browser extension can reach it",
            &["is my own Chrome connected"],
            Effect::Read,
        )
    }

    async fn run(self, cx: &Cx, _: Options) -> Result<Value> {
        report(cx, "status", &self.0.registrations(cx)?).await
    }

    fn status(data: &Value) -> u8 {
        u8::from(data["ready"] != true)
    }
}

#[derive(Deserialize)]
pub(super) struct ExtensionPath {}

#[async_trait]
impl Verb for ExtensionPath {
    const TEXT: Option<fn(&Value) -> String> =
        Some(|data| string(data, "extension_directory").to_owned());

    fn spec() -> Spec {
        let spec = Spec::read(
            "Unpack helve's browser extension, and print its folder",
            &["where is the unpacked extension"],
            Vec::new(),
        );
        Spec { uses: Uses::Nothing, effect: Effect::LocalFile, ..spec }
    }

    async fn run(self, cx: &Cx, _: Options) -> Result<Value> {
        let dir = native_host::extension_dir(cx.host()).display().to_string();
        cx.drive(&json!({ "write": dir }), None).await?;
        native_host::unpack(cx.host())?;
        Ok(json!({ "extension_directory": dir, "extension_id": native_host::extension_id() }))
    }
}
