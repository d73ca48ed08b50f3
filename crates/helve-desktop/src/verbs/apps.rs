//! `apps`, `windows` and `launch`.

use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::join_all;
use helve_core::{Code, Error, Param, Result};
use helve_exec::Program;
use helve_native::{App, Backend, State, Window};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::params::{count, flag, needed, words};
use super::{Spec, Verb};
use crate::desk::{Desk, Stage, is_called, names};

/// How long an application gets to open a window.
const START_TIME: Duration = Duration::from_secs(30);
/// How long it then gets to show its elements, or a running one to open another window.
const GRACE: Duration = Duration::from_secs(3);
const RETRY: Duration = Duration::from_millis(50);

fn row(app: &App, window: &Window) -> Value {
    let Window { label, title, bounds, states, .. } = window;
    json!({ "id": label, "windowId": label, "name": title, "title": title, "app": app.name, "pid": app.pid, "visible": !states.contains(&State::Minimized), "states": states, "bounds": bounds })
}

#[derive(Deserialize)]
pub(super) struct Apps {}

#[async_trait]
impl Verb for Apps {
    fn spec() -> Spec {
        Spec::read("List the desktop apps that have windows", "which applications are running", [])
    }

    async fn run(self, desk: &Desk<'_>) -> Result<Value> {
        desk.check_sight()?;
        let mut apps = desk.every_app().await?;
        apps.retain(|app| desk.cx.permits_app(&names(app)));
        apps.sort_by_key(|app| app.name.to_lowercase());
        let row = async |app: App| {
            let count = match desk.stage(app.clone()).await {
                Err(error) if error.code == Code::Unresponsive => None,
                stage => Some(Some(stage.ok()?.1.len()).filter(|count| *count > 0)?),
            };
            Some(
                json!({ "name": app.name, "program": app.program, "pid": app.pid, "windowCount": count, "responsive": count.is_some(), "transport": desk.transport(&app).ok() }),
            )
        };
        let rows = Vec::from_iter(join_all(apps.into_iter().map(row)).await.into_iter().flatten());
        Ok(json!({ "mode": "apps", "count": rows.len(), "apps": rows }))
    }
}

#[derive(Deserialize)]
pub(super) struct Windows {
    app: Option<String>,
}

#[async_trait]
impl Verb for Windows {
    fn spec() -> Spec {
        Spec::read(
            "List the windows of desktop apps",
            "what is open on the desktop",
            [flag("app", "Only this app's")],
        )
    }

    async fn run(self, desk: &Desk<'_>) -> Result<Value> {
        desk.check_sight()?;
        let apps = desk.every_app().await?;
        let stages = match &self.app {
            Some(word) => desk.called(word, apps).await?,
            None => desk.stages(apps).await,
        };
        let rows = Vec::from_iter(
            stages
                .iter()
                .flat_map(|(app, windows)| windows.iter().map(move |window| row(app, window))),
        );
        Ok(json!({ "mode": "windows", "count": rows.len(), "windows": rows }))
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Launch {
    pub(super) app: String,
    pub(super) files: Vec<String>,
    pub(super) debug_port: Option<u16>,
}

impl Launch {
    /// Starts the application, and waits for a window of it. The program that is started may only
    /// start another, or ask a running one to open the window.
    pub(super) async fn start(&self, desk: &Desk<'_>) -> Result<Stage> {
        let (cx, native) = (desk.cx, desk.native()?);
        let files =
            Vec::from_iter(self.files.iter().map(|file| cx.path(file).display().to_string()));
        let flags =
            Vec::from_iter(self.debug_port.map(|port| format!("--remote-debugging-port={port}")));
        let helve_native::Launch { name, program, args, env } =
            helve_native::launcher(&cx.host().env, &self.app, &files, &flags)?;
        let wanted = App {
            program: program.rsplit('/').next().unwrap_or_default().to_owned(),
            name,
            ..App::default()
        };
        let mut all_names = names(&wanted);
        all_names.push(self.app.clone());
        let is_namesake = |app: &App| all_names.iter().any(|name| is_called(app, name));

        let before = native.apps().await?;
        let earlier =
            desk.stages(before.iter().filter(|app| is_namesake(app)).cloned().collect()).await;
        let is_new = |(app, windows): &Stage| {
            earlier.iter().all(|(old, had)| old.pid != app.pid || had.len() < windows.len())
        };
        native.prepare_launch().await;
        let mut process = cx
            .launch(&Program { name: program.into(), args, env, ..Program::default() }, &all_names)
            .await?;

        let patience = START_TIME.min(cx.remaining() / 2);
        let (mut deadline, mut best) = (Instant::now() + patience, None);
        while Instant::now() < deadline {
            sleep(RETRY).await;
            let mut apps = native.apps().await?;
            let is_its_own = |app: &App| app.pid == process.pid || is_namesake(app);
            apps.retain(|app| is_its_own(app) || before.iter().all(|old| old.pid != app.pid));
            let mut stages = desk.stages(apps).await;
            stages.retain(|(_, windows)| !windows.is_empty());
            let doubts = |stage: &Stage| {
                (
                    !is_its_own(&stage.0),
                    !is_new(stage),
                    stage.0.is_opaque || stage.1.iter().any(|it| it.label == it.id),
                )
            };
            best = stages.into_iter().min_by_key(doubts);
            match (best.as_ref().map(doubts), process.status()) {
                (Some((false, false, false)), _) => break,
                (Some((_, false, _)), _) => deadline = deadline.min(Instant::now() + GRACE),
                (_, Some(status)) if !status.success() => {
                    let message = format!("{} ended as it started ({status})", wanted.name);
                    return Err(Error::new(Code::ServiceUnavailable, message)
                        .suggest("Run it in a terminal to see why."));
                }
                (Some(_), Some(_)) => deadline = deadline.min(Instant::now() + GRACE),
                _ => {}
            }
        }
        let stage = best.ok_or_else(|| {
            Error::new(
                Code::Timeout,
                format!("{} was started, and has opened no window in {patience:.0?}", wanted.name),
            )
        })?;
        desk.book.note_app(&stage.0).map(|()| stage)
    }
}

#[async_trait]
impl Verb for Launch {
    fn spec() -> Spec {
        let params = [
            needed(flag("app", "An installed app's name")),
            Param { required: false, ..words("files", "Files for it to open") },
            count("debug_port", "For an Electron app, a port to `attach` to", 1..=65535),
        ];
        Spec::write("Start a desktop app, and wait for its window", "open an application", params)
    }

    async fn run(self, desk: &Desk<'_>) -> Result<Value> {
        let (app, windows) = self.start(desk).await?;
        let windows = Value::from_iter(windows.iter().map(|window| row(&app, window)));
        Ok(
            json!({ "launched": true, "app": app.name, "pid": app.pid, "windows": windows, "transport": desk.transport(&app)? }),
        )
    }
}
