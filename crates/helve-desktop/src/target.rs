//! From a ref, or a role and a name, to an element that is there now.

use helve_core::{Code, Error, Result};
use helve_native::{App, Element, Extent, State, Window, gone};
use helve_ui::Ref;
use helve_ui::snapshot::{label, quoted};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::desk::{Desk, Place, Stage, ambiguous, has_id, is_called};
use crate::scene::{self, Placed, Scene};

/// Other tools' names for roles, without their spaces and underscores.
const ROLE_ALIASES: &[(&str, &[&str])] = &[
    ("button", &["pushbutton", "togglebutton", "axbutton"]),
    (
        "input",
        &["entry", "textbox", "textfield", "passwordtext", "searchbox", "edit", "axtextfield"],
    ),
    ("textarea", &["axtextarea"]),
    ("text", &["label", "statictext", "axstatictext"]),
    ("radio", &["radiobutton", "axradiobutton"]),
    ("checkbox", &["axcheckbox"]),
    ("menuitem", &["axmenuitem"]),
    ("tab", &["pagetab"]),
    ("cell", &["tablecell", "gridcell"]),
    ("link", &["hyperlink"]),
    ("window", &["frame", "dialog", "axwindow"]),
    ("group", &["panel", "filler"]),
];

/// Which elements a call means.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Query {
    #[serde(rename = "ref")]
    pub(crate) reference: Option<Ref>,
    pub(crate) role: Option<String>,
    pub(crate) name: Option<String>,
    pub(crate) text: Option<String>,
    #[serde(flatten)]
    pub(crate) place: Place,
}

/// An element that has just been seen.
pub(crate) struct Target {
    pub(crate) app: App,
    pub(crate) window: Window,
    pub(crate) element: Element,
    pub(crate) reference: Option<Ref>,
    /// The title of a modal window that keeps input from it.
    pub(crate) blocker: Option<String>,
}

fn has_role(element: &Element, wanted: &str) -> bool {
    let wanted = wanted.to_lowercase().replace(['_', '-', ' '], "");
    let alias = ROLE_ALIASES.iter().find(|(_, others)| others.contains(&wanted.as_str()));
    match (alias.map_or(wanted.as_str(), |(role, _)| role), element.role) {
        ("input", "textarea")
        | ("menuitem", "menuitemcheckbox" | "menuitemradio")
        | ("window", "alert") => true,
        (wanted, role) => wanted == role,
    }
}

/// What to look for in long lists, which takes long and is in vain for what is no row.
fn row_name<'a>(role: Option<&str>, name: &'a str) -> &'a str {
    let is_row = |role| {
        ["cell", "listitem", "treeitem", "row", "text", "menuitem"]
            .iter()
            .any(|&row| has_role(&Element { role: row, ..Element::default() }, role))
    };
    if role.is_none_or(is_row) { name } else { "" }
}

/// In lower case, and without the dots by which a command promises a dialog.
pub(crate) fn plain(name: &str) -> String {
    Some(name.trim().trim_end_matches(['…', '.', ':']).trim_end())
        .filter(|it| !it.is_empty())
        .unwrap_or(name.trim())
        .to_lowercase()
}

/// Whether that is its very name, but for a shortcut in brackets after it.
fn is_named(element: &Element, name: &str) -> bool {
    let bare = element
        .name
        .strip_suffix(')')
        .and_then(|it| it.rsplit_once(" ("))
        .filter(|(_, keys)| {
            keys.contains('+') || keys.strip_prefix('F').is_some_and(|it| it.parse::<u8>().is_ok())
        })
        .map(|(bare, _)| bare);
    bare.into_iter().chain([&*element.name]).any(|own| plain(own) == plain(name))
}

impl Query {
    pub(crate) fn describes(&self) -> bool {
        self.role.is_some() || self.name.is_some() || self.text.is_some()
    }

    pub(crate) fn words(&self) -> String {
        let role = self.reference.map(|it| format!("@{it}")).or(self.role.clone());
        let text = self.text.iter().map(|text| format!(" with the text {}", quoted(text)));
        label(role.as_deref().unwrap_or("element"), self.name.as_deref().unwrap_or_default())
            + &String::from_iter(text)
    }

    pub(crate) fn fits(&self, element: &Element) -> bool {
        let holds = |whole: &str, part: &str| whole.to_lowercase().contains(&part.to_lowercase());
        let has_text = |text: &String| {
            holds(&element.name, text)
                || (!element.is(State::Password) && holds(&element.value, text))
        };
        self.role.as_ref().is_none_or(|role| has_role(element, role))
            && self.name.as_ref().is_none_or(|name| holds(&element.name, &plain(name)))
            && self.text.as_ref().is_none_or(has_text)
    }

    /// Lower is better: the very name before a part of one, and a control before its label.
    pub(crate) fn rank(&self, element: &Element) -> (bool, bool, bool) {
        let name = self.name.as_deref();
        (
            name.is_some_and(|name| !is_named(element, name)),
            matches!(element.role, "text" | "group" | "image" | "heading"),
            name.is_some_and(|name| name != element.name),
        )
    }

    /// The elements that fit, the best first.
    pub(crate) fn among<'a>(&self, scenes: &'a [Scene]) -> Vec<(&'a Scene, Placed<'a>)> {
        let all = scenes.iter().flat_map(|scene| scene.all().map(move |placed| (scene, placed)));
        let mut found = Vec::from_iter(all.filter(|(_, (_, element))| self.fits(element)));
        found.sort_by_key(|(_, (_, element))| self.rank(element));
        found
    }
}

impl Target {
    /// `windows` are all of the application's.
    pub(crate) fn new(
        app: &App,
        windows: &[Window],
        (window, element): Placed<'_>,
        reference: Option<Ref>,
    ) -> Self {
        let is_modal = |window: &Window| window.states.contains(&State::Modal);
        // A menu or a list that drops down has no title, and may be the dialog's own.
        let front = scene::front(windows.iter())
            .filter(|it| it.id != window.id && !window.title.is_empty());
        let blocker = front
            .filter(|it| is_modal(it) && (!is_modal(window) || it.states.contains(&State::Active)));
        Self {
            app: app.clone(),
            window: window.clone(),
            element: element.clone(),
            reference,
            blocker: blocker.map(|it| it.title.clone()),
        }
    }

    fn label(&self) -> String {
        let reference = self.reference.map(|it| format!("@{it} ")).unwrap_or_default();
        reference + &label(self.element.role, &helve_core::text::excerpt(&self.element.name, 80))
    }

    pub(crate) fn refusal(&self, why: &str) -> Error {
        Error::new(Code::NotActionable, format!("{} {why}", self.label()))
    }

    /// What a result says of it.
    pub(crate) fn report(&self) -> Value {
        json!({ "app": self.app.name, "pid": self.app.pid, "windowId": self.window.label, "title": self.window.title, "target": scene::describe(&self.element, self.reference) })
    }
}

impl Desk<'_> {
    /// What is in view, or else, if the very name is not there, what is scrolled away or in closed menus too.
    pub(crate) async fn search(&self, stages: &[Stage], query: &Query) -> Result<Vec<Scene>> {
        let shown = self.survey(stages, Extent::Shown).await?;
        let best =
            |scenes| query.among(scenes).first().map(|(_, (_, element))| query.rank(element).0);
        let Some(words) =
            query.name.as_ref().or(query.text.as_ref()).filter(|_| best(&shown) != Some(false))
        else {
            return Ok(shown);
        };
        let all = self
            .survey(stages, Extent::Seeking(row_name(query.role.as_deref(), &plain(words))))
            .await?;
        let is_better = best(&shown).is_none() || best(&all) == Some(false);
        Ok(if is_better { all } else { shown })
    }

    pub(crate) async fn by_ref(&self, reference: Ref) -> Result<Target> {
        let page = self.book.page_of(reference)?;
        let stale = |why: &str| {
            Error::new(Code::NotFound, format!("ref @{reference} is stale: {why}"))
                .suggest(Ref::REMEDY)
        };
        let (handle, was) = page
            .refs
            .handle(reference)
            .zip(page.refs.address(reference))
            .ok_or_else(|| gone("it"))?;
        if !self
            .every_app()
            .await?
            .iter()
            .any(|app| (&app.id, app.pid) == (&page.app.id, page.app.pid))
        {
            return Err(stale(&format!("{} has been closed", page.app.name)));
        }
        let (app, windows) = self.stage(page.app.clone()).await?;
        let window = windows.iter().find(|window| scene::scope(window) == handle.scope);
        let window = window.ok_or_else(|| stale("its window has been closed"))?;
        self.book.note_app(&app)?;
        let found = |placed: Placed<'_>| Target::new(&app, &windows, placed, Some(reference));
        if let Some(sighting) = page.sightings.get(&reference) {
            let element = self.revisit(&app, window, sighting).await?;
            return Ok(found((
                window,
                &element.ok_or_else(|| stale("that part of the window looks different now"))?,
            )));
        }
        let stage = (app.clone(), vec![window.clone()]);
        let shown = self.look(&stage, Extent::Shown).await?;
        if let Some(placed) = shown.by_handle(handle) {
            return Ok(found(placed));
        }
        let all = self
            .look(&stage, Extent::Seeking(row_name(Some(&was.role), &was.name.to_lowercase())))
            .await?;
        if let Some(placed) = all.by_handle(handle) {
            return Ok(found(placed));
        }
        let tree = shown.tree();
        let heir = self
            .book
            .with(&app, |page| tree.nodes()[page.refs.locate(reference, &tree)?].handle)?;
        let heir = heir.and_then(|heir| shown.by_handle(heir));
        let heir = heir.ok_or_else(|| {
            stale(&format!("its window no longer has that {}", label(&was.role, &was.name)))
        })?;
        self.cx
            .warn(format!("the app had replaced @{reference}, which now stands for its successor"));
        Ok(found(heir))
    }

    /// The one element that a query means.
    pub(crate) async fn target(&self, query: &Query) -> Result<Target> {
        if let Some(reference) = query.reference {
            let target = self.by_ref(reference).await?;
            let Place { app, window_id } = &query.place;
            let is_in_title =
                |word: &String| target.window.title.to_lowercase().contains(&word.to_lowercase());
            let is_elsewhere = app
                .as_ref()
                .is_some_and(|word| !is_called(&target.app, word) && !is_in_title(word))
                || window_id.as_ref().is_some_and(|id| !has_id(&target.window, id));
            if is_elsewhere {
                return Err(Error::invalid_input(format!(
                    "@{reference} is in another window, of {}",
                    target.app.name
                )));
            }
            return Ok(target);
        }
        if !query.describes() {
            return Err(Error::invalid_input("give a ref such as @e7, or --role and --name"));
        }
        let stage = self.choose_one(&query.place).await?;
        if stage.0.is_opaque {
            return self.sight(&stage, query).await;
        }
        let scenes = self.search(std::slice::from_ref(&stage), query).await?;
        // A dialog that blocks the named window is among the others.
        let (app, windows) =
            if query.place.window_id.is_some() { self.stage(stage.0).await? } else { stage };
        let all = query
            .among(&scenes)
            .into_iter()
            .map(|(_, placed)| (Target::new(&app, &windows, placed, None), placed));
        let mut found = Vec::from_iter(all);
        let rank = |target: &Target| (query.rank(&target.element), target.blocker.is_some());
        let best = found.iter().map(|(target, _)| rank(target)).min();
        if best.is_none_or(|((is_inexact, ..), _)| is_inexact) {
            self.warn_of_gaps(&scenes);
        }
        found.retain(|(target, _)| Some(rank(target)) == best);
        // GTK 4 has a button inside a button, and it is the inner one that acts.
        let ids = Vec::from_iter(found.iter().map(|(it, _)| it.element.id.clone()));
        found.retain(|(it, _)| !it.element.all().skip(1).any(|inner| ids.contains(&inner.id)));
        let placed =
            Vec::from_iter(found.iter().take(crate::desk::NAMED).map(|(_, placed)| *placed));
        let refs = self.book.with(&app, |page| scenes[0].mint(&mut page.refs, &placed))?;
        found
            .iter_mut()
            .zip(refs)
            .for_each(|((target, _), reference)| target.reference = reference);
        let all = || found.iter().map(|(it, _)| it.label());
        match found.len() {
            // "Save" is a part of "Don't Save".
            _ if best.is_some_and(|((is_inexact, ..), _)| is_inexact) => {
                let near = Vec::from_iter(all().take(crate::desk::NAMED)).join(", ");
                Err(Error::new(
                    Code::NotFound,
                    format!("{} has no {}; it has {near}", app.name, query.words()),
                )
                .suggest("Use a whole name, or a ref."))
            }
            0 => Err(Error::new(Code::NotFound, format!("{} has no {}", app.name, query.words()))
                .suggest("Take a snapshot to see what it has.")),
            1 => Ok(found.remove(0).0),
            _ => Err(ambiguous("elements", all(), "Use one of these refs.")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_very_name_outranks_a_part_and_a_password_has_no_text() {
        let element =
            |role, name: &str| Element { role, name: name.to_owned(), ..Element::default() };
        let save = Query {
            role: Some("menu item".to_owned()),
            name: Some("save as".to_owned()),
            ..Query::default()
        };
        let [exact, longer] =
            ["Save As…", "Save as template"].map(|name| element("menuitem", name));
        assert!(
            save.fits(&exact) && save.fits(&longer) && !save.fits(&element("button", "Save As"))
        );
        assert!(save.rank(&exact) < save.rank(&longer));

        assert!(
            is_named(&element("button", "Next (F3)"), "next")
                && !is_named(&element("button", "Don't Save"), "Save")
        );

        assert!(!is_named(&element("button", "Delete (all)"), "Delete"));

        let point = Query { name: Some(".".to_owned()), ..Query::default() };
        assert!(point.fits(&element("button", ".")) && !point.fits(&element("button", "7")));

        let secret = Element {
            value: "••".to_owned(),
            states: [State::Password].into(),
            ..element("input", "")
        };
        assert!(!Query { text: Some("•".to_owned()), ..Query::default() }.fits(&secret));
    }
}
