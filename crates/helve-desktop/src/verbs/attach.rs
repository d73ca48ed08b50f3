//! `attach`, `detach` and `eval`, for applications that are built on Chromium.

use std::time::Duration;

use async_trait::async_trait;
use helve_browser::renderer::is_listening;
use helve_core::{Code, Error, Param, Result};
use helve_exec::shorthand::inline_or_file;
use serde::Deserialize;
use serde_json::{Value, json};

use super::apps::Launch;
use super::params::{app, count, flag, needed, switch};
use super::{SITE, Spec, Verb, joined};
use crate::desk::{Desk, Place, is_called, names};
use crate::renderer::{Attached, known};

/// How often, and how far apart, the port of an application that is starting is tried.
const TRIES: usize = 100;
const RETRY: Duration = Duration::from_millis(100);

fn port() -> Param {
    count("port", "Its debugging port on this machine", 1..=65535)
}

fn target_id() -> Param {
    flag("target_id", "One of its pages, by the id that `windows` gives")
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Attach {
    app: Option<String>,
    port: Option<u16>,
    target_id: Option<String>,
    confirm_relaunch: bool,
}

impl Attach {
    /// Starts the application with its port open. A running one is never ended, since it may hold work.
    async fn start(&self, desk: &Desk<'_>, port: u16) -> Result<()> {
        let silent = |remedy: &str| {
            Error::new(Code::ServiceUnavailable, format!("nothing listens at port {port}"))
                .suggest(remedy)
        };
        let Some(word) = &self.app else {
            return Err(silent(&format!(
                "Start the app with: helve compute launch APP --debug-port {port}"
            )));
        };
        if !self.confirm_relaunch && desk.every_app().await?.iter().any(|app| is_called(app, word))
        {
            return Err(silent(
                "The app is running without that port. Quit it and attach again, or start a second copy with --confirm-relaunch.",
            ));
        }
        let app = known(word).map_or(word.as_str(), |known| known.names[0]).to_owned();
        Launch { app, debug_port: Some(port), ..Launch::default() }.start(desk).await?;
        for _ in 0..TRIES {
            if is_listening(port).await {
                return Ok(());
            }
            tokio::time::sleep(RETRY).await;
        }
        Err(silent("The app has started, and may not be built on Chromium."))
    }
}

#[async_trait]
impl Verb for Attach {
    fn spec() -> Spec {
        let params = [
            flag(
                "app",
                "A well-known app such as slack or vscode, which is started if it is not running",
            ),
            port(),
            target_id(),
            switch("confirm_relaunch", "Start it even if it is running without the port"),
        ];
        Spec::write(
            "Work an Electron desktop app through its debugging port from now on",
            "connect to an Electron application",
            params,
        )
    }

    async fn run(self, desk: &Desk<'_>) -> Result<Value> {
        let port = self.port.or_else(|| Some(known(self.app.as_ref()?)?.port));
        let port = port.ok_or_else(|| {
            Error::invalid_input(
                "give --port, or with --app a well-known app such as slack or vscode",
            )
        })?;
        let relaunched = !is_listening(port).await;
        if relaunched {
            self.start(desk, port).await?;
        }
        // Only once it is connected is it known which application that is.
        desk.cx
            .operate(&json!({ SITE: "attach", "port": port, "app": self.app }), &[], true)
            .await?;
        let attached =
            Attached::open(desk.cx, port, &desk.every_app().await.unwrap_or_default()).await?;
        if let Err(denial) = desk.cx.admit_app(&names(&attached.app)) {
            return attached.end().await.and(Err(denial));
        }
        attached.keep()?;
        desk.book.note_app(&attached.app)?;
        if let Some(id) = &self.target_id {
            attached.ask(None, "tab", json!({ "id": id })).await?;
        }
        let targets = attached.ask(None, "tabs", json!({})).await?;
        let active = helve_core::json::rows(&targets)
            .iter()
            .find(|tab| tab["active"] == true)
            .map(|tab| &tab["tab_id"]);
        Ok(
            json!({ "port": port, "app": attached.app.name, "pid": attached.app.pid, "targetId": active, "targets": targets, "relaunched": relaunched }),
        )
    }
}

#[derive(Deserialize)]
pub(super) struct Detach {
    app: Option<String>,
    port: Option<u16>,
}

#[async_trait]
impl Verb for Detach {
    fn spec() -> Spec {
        Spec::write(
            "Let go of attached Electron desktop apps, which go on running",
            "disconnect from an Electron application",
            [flag("app", "Only this one"), port()],
        )
    }

    async fn run(self, desk: &Desk<'_>) -> Result<Value> {
        desk.cx
            .operate(&json!({ SITE: "detach", "port": self.port, "app": self.app }), &[], true)
            .await?;
        let is_meant = |it: &&Attached<'_>| {
            self.port.is_none_or(|port| port == it.port)
                && self.app.as_ref().is_none_or(|word| is_called(&it.app, word))
        };
        let mut ports = Vec::new();
        for attached in desk.attached.iter().filter(is_meant) {
            attached.end().await?;
            ports.push(attached.port);
        }
        Ok(json!({ "detached": ports }))
    }
}

#[derive(Deserialize)]
pub(super) struct Eval {
    js: String,
    app: Option<String>,
    target_id: Option<String>,
}

#[async_trait]
impl Verb for Eval {
    fn spec() -> Spec {
        let params =
            [needed(flag("js", "JavaScript, or @FILE. It may use await")), app(), target_id()];
        Spec::write(
            "Run JavaScript in an attached Electron desktop app",
            "execute a script in an Electron application",
            params,
        )
    }

    async fn run(self, desk: &Desk<'_>) -> Result<Value> {
        let unattached = |message: String| {
            Error::new(Code::ServiceUnavailable, message)
                .suggest("Use `helve compute attach` first.")
        };
        let app = match (desk.attached.as_slice(), &self.app) {
            ([], _) => return Err(unattached("no app is attached".to_owned())),
            ([only], None) => only.app.clone(),
            _ => desk.choose_one(&Place { app: self.app.clone(), window_id: None }).await?.0,
        };
        let attached = desk
            .attached
            .iter()
            .find(|it| it.app == app)
            .ok_or_else(|| unattached(format!("{} is not attached", app.name)))?;
        let script = inline_or_file(desk.cx, self.js)?;
        desk.cx
            .operate(&json!({ SITE: "eval", "app": app.name, "js": script }), &names(&app), true)
            .await?;
        let value = desk
            .counted(
                attached.ask(self.target_id.as_deref(), "eval", json!({ "script": script })),
                |_| true,
            )
            .await?;
        Ok(joined(value, json!({ "app": app.name })))
    }
}
