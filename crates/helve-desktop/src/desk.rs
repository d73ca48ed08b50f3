//! One call's view of the desktop: which applications and windows it means, and who serves them.

use futures_util::future::join_all;
use helve_core::text::excerpt;
use helve_core::{Code, Error, Result, spelling};
use helve_exec::Cx;
use helve_native::{App, Backend, Extent, MAX_ELEMENTS, Native, Window, gone};
use serde::Deserialize;

use crate::book::Book;
use crate::renderer::Attached;
use crate::scene::{self, Scene};

/// How many of those that fit an error names.
pub(crate) const NAMED: usize = 10;

/// Where a call looks.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Place {
    pub(crate) app: Option<String>,
    pub(crate) window_id: Option<String>,
}

/// An application, and those of its windows that are meant.
pub(crate) type Stage = (App, Vec<Window>);

pub(crate) struct Desk<'a> {
    pub(crate) cx: &'a Cx,
    pub(crate) book: Book,
    native: Result<Native>,
    pub(crate) attached: Vec<Attached<'a>>,
}

/// What rules know an application by.
pub(crate) fn names(app: &App) -> Vec<String> {
    // `org.gnome.Maps` is `Maps` too, and `notes.py` is `notes`.
    let last = app.name.splitn(3, '.').nth(2).and_then(|rest| rest.rsplit('.').next());
    let stem =
        app.program.split_once('.').filter(|(_, rest)| !rest.contains('.')).map(|(stem, _)| stem);
    let known = crate::renderer::known(&app.name).or_else(|| crate::renderer::known(&app.program));
    let all = [Some(&*app.name), Some(&*app.program), last, stem, known.map(|known| known.key)];
    all.into_iter().flatten().map(str::to_owned).collect()
}

pub(crate) fn is_called(app: &App, word: &str) -> bool {
    let word = word.trim().to_lowercase();
    let key = crate::renderer::known(&word).map(|known| known.key);
    app.pid.to_string() == word
        || names(app).iter().any(|name| name.to_lowercase() == word || Some(&**name) == key)
}

/// Whether a window is the one that `--window-id` names.
pub(crate) fn has_id(window: &Window, id: &str) -> bool {
    id.trim().eq_ignore_ascii_case(&window.label)
}

pub(crate) fn ambiguous(
    what: &str,
    all: impl ExactSizeIterator<Item = String>,
    remedy: &str,
) -> Error {
    let message =
        format!("{} {what} fit: {}", all.len(), all.take(NAMED).collect::<Vec<_>>().join(", "));
    Error::new(Code::TargetAmbiguous, message).suggest(remedy)
}

impl<'a> Desk<'a> {
    pub(crate) async fn open(cx: &'a Cx) -> Result<Self> {
        let (native, attached) = tokio::join!(Native::connect(&cx.host().env), Attached::all(cx));
        Ok(Self { cx, book: Book::open(cx.host())?, native, attached })
    }

    pub(crate) fn native(&self) -> Result<&Native> {
        self.native.as_ref().map_err(Clone::clone)
    }

    pub(crate) fn backend(&self, app: &App) -> Result<&dyn Backend> {
        match self.attached.iter().find(|attached| attached.app.id == app.id) {
            Some(attached) => Ok(attached),
            None if Attached::serves(app) => Err(gone(&format!("the attachment to {}", app.name))),
            None => Ok(self.native()?),
        }
    }

    /// The name of the back end that sees an application.
    pub(crate) fn transport(&self, app: &App) -> Result<&'static str> {
        if app.is_opaque { Ok(crate::sight::NAME) } else { self.backend(app).map(Backend::name) }
    }

    /// Every application, denied or not. One that is attached to is seen through that alone.
    pub(crate) async fn every_app(&self) -> Result<Vec<App>> {
        let mut apps = match &self.native {
            Err(_) if !self.attached.is_empty() => Vec::new(),
            _ => self.native()?.apps().await?,
        };
        apps.retain(|app| {
            self.attached.iter().all(|attached| attached.app.pid != app.pid || app.pid == 0)
        });
        apps.extend(self.attached.iter().map(|attached| attached.app.clone()));
        Ok(apps)
    }

    /// Fails if there is no way at all to see what is in a window.
    pub(crate) fn check_sight(&self) -> Result<()> {
        match self.native().and_then(Native::check_accessibility) {
            Err(_) if !self.attached.is_empty() => Ok(()),
            Err(_) if self.native.is_ok() && crate::sight::Eye::open(self.cx.host()).is_ok() => {
                Ok(())
            }
            found => found,
        }
    }

    pub(crate) async fn stage(&self, app: App) -> Result<Stage> {
        self.cx.admit_app(&names(&app))?;
        let windows = self.backend(&app)?.windows(&app).await?;
        Ok((app, windows))
    }

    /// Those that the rules permit. One that does not answer is left out, with a warning.
    pub(crate) async fn stages(&self, mut apps: Vec<App>) -> Vec<Stage> {
        apps.retain(|app| self.cx.permits_app(&names(app)));
        let all = join_all(apps.into_iter().map(|app| self.stage(app))).await;
        all.into_iter().filter_map(|stage| self.or_warn(stage)).collect()
    }

    fn or_warn<T>(&self, result: Result<T>) -> Option<T> {
        result
            .map_err(|error| {
                (error.code != Code::NotFound).then(|| self.cx.warn(error.to_string()))
            })
            .ok()
    }

    /// The applications that have this name, or else the windows whose titles hold it.
    pub(crate) async fn called(&self, word: &str, apps: Vec<App>) -> Result<Vec<Stage>> {
        let named = apps.iter().filter(|app| is_called(app, word));
        let named = join_all(named.map(|app| self.stage(app.clone()))).await;
        if !named.is_empty() {
            return named.into_iter().collect();
        }
        let (mut stages, part) = (self.stages(apps).await, word.trim().to_lowercase());
        for (app, windows) in &mut stages {
            if !windows.iter().any(|it| it.title.to_lowercase().contains(&part))
                && !app.name.to_lowercase().contains(&part)
            {
                windows.clear();
            }
        }
        Ok(stages)
    }

    /// The windows that a call means: without a name those of the application last worked on, and
    /// without such an application all.
    pub(crate) async fn choose(&self, place: &Place) -> Result<Vec<Stage>> {
        let apps = self.every_app().await?;
        let last = self
            .book
            .last_app()
            .filter(|last| apps.iter().any(|app| app.id == last.id) && place.window_id.is_none());
        let mut stages = match (&place.app, last) {
            (Some(word), _) => self.called(word, apps.clone()).await?,
            (None, Some(last)) => vec![self.stage(last).await?],
            (None, None) => self.stages(apps.clone()).await,
        };
        for (_, windows) in &mut stages {
            windows.retain(|it| place.window_id.as_ref().is_none_or(|id| has_id(it, id)));
        }
        stages.retain(|(_, windows)| !windows.is_empty());
        match (stages.as_slice(), place.window_id.as_ref().or(place.app.as_ref())) {
            ([], word) => {
                self.check_sight()?;
                let permitted = apps.iter().filter(|app| {
                    self.cx.permits_app(&names(app))
                        && word.is_none_or(|word| !is_called(app, word))
                });
                let message = word.map_or("no window is open".to_owned(), |word| {
                    format!(
                        "no window fits `{}`{}",
                        excerpt(word, 80),
                        spelling::hint(word, permitted.map(|app| app.name.as_str()))
                    )
                });
                return Err(Error::new(Code::NotFound, message)
                    .suggest("`helve compute windows` lists them, and `launch` starts an app."));
            }
            ([(app, _)], Some(_)) => self.book.note_app(app)?,
            _ => {}
        }
        Ok(stages)
    }

    /// The one application that input is for. That is never whichever happens to be there.
    pub(crate) async fn choose_one(&self, place: &Place) -> Result<Stage> {
        let mut stages = self.choose(place).await?;
        let is_named = place.app.is_some() || place.window_id.is_some();
        match stages.as_slice() {
            [(app, _)]
                if is_named || self.book.last_app().is_some_and(|last| last.id == app.id) =>
            {
                Ok(stages.remove(0))
            }
            _ if !is_named => Err(Error::invalid_input(
                "no app has been named, and none that was worked on is running",
            )
            .suggest("Name one with --app.")),
            all => {
                let all = all.iter().map(|(app, _)| format!("{} (pid {})", app.name, app.pid));
                Err(ambiguous("apps", all, "Give the pid to --app, or use --window-id."))
            }
        }
    }

    /// That application, and its window that is in front.
    pub(crate) async fn choose_window(&self, place: &Place) -> Result<(App, Window)> {
        let (app, windows) = self.choose_one(place).await?;
        Ok((app, scene::front(windows.iter()).cloned().ok_or_else(|| gone("the window"))?))
    }

    /// Reads windows. One that closes meanwhile is left out.
    pub(crate) async fn look(&self, (app, windows): &Stage, extent: Extent<'_>) -> Result<Scene> {
        let backend = self.backend(app)?;
        if app.is_opaque {
            self.check_sight()?;
        }
        let roots =
            join_all(windows.iter().map(|window| backend.read(app, window, &window.id, extent)))
                .await;
        let read = windows
            .iter()
            .zip(roots)
            .filter(|(_, root)| !root.as_ref().is_err_and(|it| it.code == Code::NotFound));
        let windows =
            read.map(|(window, root)| Ok((window.clone(), root?))).collect::<Result<_>>()?;
        let scene = Scene { app: app.clone(), transport: self.transport(app)?, windows };
        if scene.all().any(|(_, element)| element.is_unsearched) {
            let list = format!("a list of {} has over {MAX_ELEMENTS} cells", app.name);
            self.cx.warn(format!("{list}, so only those in view were searched"));
        }
        Ok(scene)
    }

    /// Says that what was not found may be there all the same.
    pub(crate) fn warn_of_gaps(&self, scenes: &[Scene]) {
        for Scene { app, .. } in scenes.iter().filter(|scene| !scene.is_whole()) {
            self.cx.warn(match app.is_opaque {
                true => format!("{} shows no elements: start it with `launch`, `attach` to it, or use `find --name` with a vision model", app.name),
                false => format!("a part of {} could not be read", app.name),
            });
        }
    }

    /// Of several applications, one that fails hides no other.
    pub(crate) async fn survey(&self, stages: &[Stage], extent: Extent<'_>) -> Result<Vec<Scene>> {
        let scenes = join_all(stages.iter().map(|stage| self.look(stage, extent))).await;
        match scenes.iter().any(Result::is_ok) {
            true => Ok(scenes.into_iter().filter_map(|scene| self.or_warn(scene)).collect()),
            false => scenes.into_iter().collect(),
        }
    }
}
