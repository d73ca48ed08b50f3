//! The back end for Electron and other Chromium applications. Their pages are its windows, and the
//! browser's own code reads and works them.

mod known;

use std::iter::Peekable;
use std::path::PathBuf;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use helve_browser::renderer::{Line, Renderer};
use helve_core::{Code, Error, Result, json};
use helve_exec::Cx;
use helve_native::{
    App, Backend, Deed, Element, Extent, Input, Picture, Rect, State, Stroke, Window, gone,
};
use helve_sys::fs;
use serde_json::{Value, json};

pub(crate) use self::known::{at_port, known};
use crate::book;

const PREFIX: &str = "cdp:";
/// What is nested deeper than this is shown at this depth.
const MAX_DEPTH: usize = 100;

/// The roles that go by Chromium's own names.
const ROLES: &[&str] = &[
    "alert",
    "button",
    "cell",
    "checkbox",
    "columnheader",
    "combobox",
    "heading",
    "image",
    "link",
    "list",
    "listitem",
    "menu",
    "menubar",
    "menuitem",
    "menuitemcheckbox",
    "menuitemradio",
    "progressbar",
    "radio",
    "row",
    "rowheader",
    "slider",
    "spinbutton",
    "status",
    "switch",
    "tab",
    "table",
    "tablist",
    "toolbar",
    "tooltip",
    "tree",
    "treeitem",
];

pub(crate) struct Attached<'a> {
    cx: &'a Cx,
    renderer: Renderer,
    pub(crate) port: u16,
    pub(crate) app: App,
}

fn dir(cx: &Cx) -> PathBuf {
    cx.host().home.path("compute/attached")
}

fn role(theirs: &str) -> &'static str {
    match theirs {
        "textbox" | "searchbox" | "Date" | "DateTime" | "InputTime" | "ColorWell" => "input",
        helve_ui::TEXT => "text",
        "option" => "listitem",
        "listbox" => "list",
        "gridcell" => "cell",
        "DisclosureTriangle" => "button",
        "dialog" | "alertdialog" => "alert",
        _ => ROLES.iter().copied().find(|role| *role == theirs).unwrap_or("group"),
    }
}

/// The elements that the next lines make at `depth`.
fn nest(
    page: &str,
    lines: &mut Peekable<impl Iterator<Item = Line>>,
    depth: usize,
) -> Vec<Element> {
    let mut elements = Vec::new();
    while let Some(Line { reference, role: theirs, name, value, states, .. }) =
        lines.next_if(|line| line.depth.min(MAX_DEPTH) >= depth)
    {
        let element = Element {
            id: format!("{page} {}", reference.map(String::from).unwrap_or_default()),
            role: if reference.is_some() || !name.is_empty() { role(&theirs) } else { "group" },
            name,
            value,
            states: states.iter().filter_map(|state| state.parse().ok()).collect(),
            children: nest(page, lines, depth + 1),
            ..Element::default()
        };
        elements.push(element.concealed());
    }
    elements
}

fn click(target: &str, y: Option<i32>, Stroke { button, count, held }: &Stroke) -> Value {
    json!({ "target": target, "y": y, "button": button, "count": count, "modifiers": held })
}

impl<'a> Attached<'a> {
    pub(crate) fn serves(app: &App) -> bool {
        app.id.starts_with(PREFIX)
    }

    /// Every attachment that is alive.
    pub(crate) async fn all(cx: &'a Cx) -> Vec<Self> {
        let mut all = Vec::new();
        for name in fs::names(&dir(cx)).unwrap_or_default() {
            let path = dir(cx).join(name);
            let Some((port, app)) = book::load::<(u16, App)>(&path) else { continue };
            match Renderer::join(cx, port).await {
                Ok(Some(renderer)) if app.id == format!("{PREFIX}{}", renderer.serial) => {
                    all.push(Self { cx, renderer, port, app })
                }
                // If this fails, the next call tries again.
                Ok(_) => drop(fs::remove(&path)),
                Err(error) => cx.warn(error.to_string()),
            }
        }
        all
    }

    /// Connects to a port. The application has the names of the one among `apps` whose process that is.
    pub(crate) async fn open(cx: &'a Cx, port: u16, apps: &[App]) -> Result<Self> {
        let renderer = Renderer::attach(cx, port).await?;
        let pid = renderer
            .ask(cx, None, "owner", json!({}))
            .await
            .ok()
            .and_then(|pid| u32::try_from(pid.as_u64()?).ok())
            .unwrap_or(0);
        let (name, program) = match apps.iter().find(|app| app.pid == pid && pid != 0) {
            Some(app) => (app.name.clone(), app.program.clone()),
            None => (
                at_port(port).map_or(format!("port-{port}"), |known| known.key.to_owned()),
                helve_native::program_of(pid),
            ),
        };
        let app = App {
            id: format!("{PREFIX}{}", renderer.serial),
            name,
            program,
            pid,
            is_opaque: false,
        };
        Ok(Self { cx, renderer, port, app })
    }

    /// Has later calls use it.
    pub(crate) fn keep(&self) -> Result<()> {
        book::save(&dir(self.cx).join(format!("{}.json", self.port)), &(self.port, &self.app))
    }

    pub(crate) async fn end(&self) -> Result<()> {
        fs::remove(&dir(self.cx).join(format!("{}.json", self.port)))?;
        Renderer::detach(self.cx, self.port).await
    }

    pub(crate) async fn ask(&self, page: Option<&str>, task: &str, args: Value) -> Result<Value> {
        self.renderer.ask(self.cx, page, task, args).await
    }
}

#[async_trait]
impl Backend for Attached<'_> {
    fn name(&self) -> &'static str {
        "cdp-browser"
    }

    async fn apps(&self) -> Result<Vec<App>> {
        Ok(vec![self.app.clone()])
    }

    async fn windows(&self, _: &App) -> Result<Vec<Window>> {
        let tabs = self.ask(None, "tabs", json!({})).await?;
        let text = |tab: &Value, key: &str| tab[key].as_str().unwrap_or_default().to_owned();
        let pages =
            json::rows(&tabs).iter().filter(|tab| !text(tab, "url").starts_with("devtools:"));
        let window = |tab: &Value| Window {
            id: text(tab, "tab_id"),
            label: text(tab, "tab_id"),
            title: text(tab, "title"),
            bounds: None,
            states: (tab["active"] == true).then_some(State::Active).into_iter().collect(),
        };
        Ok(pages.map(window).collect())
    }

    async fn read(&self, _: &App, window: &Window, id: &str, _: Extent<'_>) -> Result<Element> {
        let outline = self.ask(Some(&window.id), "outline", json!({})).await?;
        let (lines, is_whole): (Vec<Line>, bool) =
            serde_json::from_value(outline).map_err(|error| Error::internal(error.to_string()))?;
        let mut children = nest(&window.id, &mut lines.into_iter().peekable(), 0);
        // The document is the window.
        if let [document] = children.as_mut_slice() {
            children = std::mem::take(&mut document.children);
        }
        let Window { id: own, title: name, states, .. } = window.clone();
        let root = Element {
            id: own,
            role: "window",
            name,
            states,
            children,
            is_cut: !is_whole,
            ..Element::default()
        };
        if id == window.id {
            Ok(root)
        } else {
            root.all().find(|it| it.id == id).cloned().ok_or_else(|| gone("the element"))
        }
    }

    async fn act(&self, _: &App, element: &Element, deed: Deed<'_>) -> Result<bool> {
        let (page, target) = element.id.split_once(' ').unwrap_or((&element.id, ""));
        let (task, args) = match deed {
            Deed::Scroll([across, down]) => {
                let to = match (across.signum(), down.signum()) {
                    (_, 1) => "down",
                    (_, -1) => "up",
                    (1, _) => "right",
                    _ => "left",
                };
                (
                    "scroll",
                    json!({ "to": to, "pixels": (across + down).abs(), "ref": Some(target).filter(|it| !it.is_empty()) }),
                )
            }
            _ if target.is_empty() => return Ok(false),
            Deed::Click(stroke) => ("click", click(target, None, stroke)),
            Deed::Hover => ("hover", json!({ "target": target })),
            Deed::Set(text) => ("fill", json!({ "target": target, "value": text })),
            Deed::Append(text) if !element.is(State::Password) || element.value.is_empty() => {
                ("fill", json!({ "target": target, "value": element.value.clone() + text }))
            }
            Deed::Reveal => ("scroll", json!({ "to": target })),
            Deed::Append(_) | Deed::Insert(_) | Deed::Focus => return Ok(false),
        };
        self.ask(Some(page), task, args).await.map(|_| true)
    }

    async fn input(&self, _: &App, window: &Window, input: Input) -> Result<()> {
        let tasks = match input {
            Input::Raise => vec![("tab", json!({ "id": window.id }))],
            Input::Click([x, y], stroke) => {
                vec![("click", click(&x.to_string(), Some(y), &stroke))]
            }
            Input::Keys(chords) => {
                chords.iter().map(|chord| ("press", json!({ "keys": [chord] }))).collect()
            }
            Input::Text(text) => vec![("type-text", json!({ "text": text }))],
            Input::Move(_) | Input::Drag(..) | Input::Wheel(..) => {
                return Err(Error::new(
                    Code::NotActionable,
                    "an attached app takes this only by ref",
                )
                .suggest("Use a ref, or `detach`."));
            }
        };
        for (task, args) in tasks {
            self.ask(Some(&window.id), task, args).await?;
        }
        Ok(())
    }

    async fn screenshot(&self, of: Option<(&App, &Window)>, _: Option<Rect>) -> Result<Picture> {
        let taken =
            self.ask(of.map(|(_, window)| window.id.as_str()), "screenshot", json!({})).await?;
        let png = BASE64_STANDARD.decode(taken["png"].as_str().unwrap_or_default());
        Ok(Picture::of_png(png.map_err(|error| Error::internal(error.to_string()))?))
    }
}
