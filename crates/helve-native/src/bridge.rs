//! macOS and Windows, through xa11y. It has never run there.
//!
//! xa11y's handles last for one process, so an element's id is its place in the tree, with a
//! checksum of what it is. One that has moved or changed is then gone, and never another.

#[cfg(not(target_os = "linux"))]
mod system;

use std::sync::Arc;

use helve_core::{Code, Error, Result};
use helve_ui::plan::Button;
use xa11y_core::{ElementData, Provider, Role, Toggled};

#[cfg(not(target_os = "linux"))]
pub use self::system::{Native, launcher};
use crate::{
    App, Deed, Element, Extent, LONG_LIST, MAX_ELEMENTS, Rect, State, Window, gone, unavailable,
};

const MAX_DEPTH: usize = 50;

fn failure(error: xa11y_core::Error) -> Error {
    use xa11y_core::Error::{
        AccessibilityNotEnabled, ElementStale, PermissionDenied, SelectorNotMatched, Timeout,
    };
    match error {
        PermissionDenied { instructions } | AccessibilityNotEnabled { instructions, .. } => {
            unavailable("helve is not allowed to control the desktop", &instructions)
        }
        ElementStale { .. } | SelectorNotMatched { .. } => gone("the element"),
        Timeout { .. } => Error::new(Code::Unresponsive, error.to_string()),
        _ => Error::new(Code::UpstreamError, error.to_string()),
    }
}

fn role(role: Role) -> &'static str {
    match role {
        Role::TextField => "input",
        Role::TextArea => "textarea",
        Role::StaticText => "text",
        Role::Dialog => "window",
        Role::CheckBox => "checkbox",
        Role::RadioButton => "radio",
        Role::ComboBox => "combobox",
        Role::ListItem => "listitem",
        Role::MenuItem => "menuitem",
        Role::MenuBar => "menubar",
        Role::TabGroup => "tablist",
        Role::TableRow => "row",
        Role::TableCell => "cell",
        Role::ScrollBar | Role::ScrollThumb => "scrollbar",
        Role::ProgressBar => "progressbar",
        Role::TreeItem => "treeitem",
        Role::WebArea => "document",
        Role::SpinButton => "spinbutton",
        Role::Unknown | Role::Application | Role::SplitGroup | Role::Navigation => "group",
        _ => role.to_snake_case(),
    }
}

/// What tells an element from another that comes to have its place.
fn checksum(data: &ElementData) -> String {
    let name =
        data.stable_id.as_ref().filter(|_| role(data.role) == "window").or(data.name.as_ref());
    format!("{:x}", helve_core::text::checksum(format!("{}{name:?}", role(data.role)).as_bytes()))
}

fn element(data: &ElementData, id: String) -> Element {
    let (own, role) = (&data.states, role(data.role));
    // xa11y does not pass on UI Automation's `IsPassword`. Windows itself withholds such a value.
    let is_password = ["ax_role", "ax_subrole", "class_name"]
        .into_iter()
        .filter_map(|key| data.raw.get(key)?.as_str())
        .any(|kind| matches!(kind, "AXSecureTextField" | "PasswordBox"));
    let states = [
        (if own.enabled { State::Enabled } else { State::Disabled }, true),
        (State::Focused, own.focused),
        (State::Readonly, matches!(role, "input" | "textarea") && !own.editable),
        (State::Checked, own.checked == Some(Toggled::On)),
        (State::Mixed, own.checked == Some(Toggled::Mixed)),
        (State::Selected, own.selected),
        (State::Expanded, own.expanded == Some(true)),
        (State::Collapsed, own.expanded == Some(false)),
        (State::Required, own.required),
        (State::Password, is_password),
        (State::Active, own.active),
        (State::Modal, own.modal),
        (State::Minimized, own.minimized == Some(true)),
        (State::Offscreen, !own.visible),
    ];
    let text = |first: &Option<String>, second: Option<String>| {
        first.clone().filter(|it| !it.is_empty()).or(second).unwrap_or_default()
    };
    let element = Element {
        name: text(
            &data.name,
            if role == "text" { data.value.clone() } else { data.description.clone() },
        ),
        value: text(&data.value, data.numeric_value.map(|it| it.to_string())),
        bounds: data.bounds.map(|it| Rect {
            x: it.x,
            y: it.y,
            w: it.width.cast_signed(),
            h: it.height.cast_signed(),
        }),
        states: states.into_iter().filter_map(|(state, is_so)| is_so.then_some(state)).collect(),
        id,
        role,
        ..Element::default()
    };
    element.concealed()
}

/// A system's accessibility, whose every call blocks.
#[derive(Clone)]
struct Tree(Arc<dyn Provider>);

impl Tree {
    fn apps(&self) -> Result<Vec<App>> {
        let app = |data: ElementData| {
            let (pid, name) = (data.pid?, data.name?);
            Some(App {
                id: format!("{pid} {name}"),
                program: name.clone(),
                name,
                pid,
                is_opaque: false,
            })
        };
        let mut all: Vec<_> =
            self.0.list_apps().map_err(failure)?.into_iter().filter_map(app).collect();
        all.dedup_by_key(|app| app.pid);
        Ok(all)
    }

    /// An application's windows, and on macOS its menu bar.
    fn roots(&self, app: &App) -> Result<Vec<ElementData>> {
        let data = self.0.app_by_pid(app.pid).map_err(|_| gone(&app.name))?;
        let mut all = self.0.app_windows(&data).map_err(failure)?;
        all.extend(
            self.0
                .get_children(Some(&data))
                .map_err(failure)?
                .into_iter()
                .filter(|it| it.role == Role::MenuBar),
        );
        Ok(all)
    }

    fn windows(&self, app: &App) -> Result<Vec<Window>> {
        let window = |data: &ElementData| {
            let Element { id, name, bounds, mut states, .. } = element(data, checksum(data));
            states.retain(|state| [State::Active, State::Modal, State::Minimized].contains(state));
            Window { label: format!("{}-{id}", app.pid), id, title: name, bounds, states }
        };
        Ok(self.roots(app)?.iter().map(window).collect())
    }

    /// An id is its window's checksum, each place on the way down, and its own checksum.
    fn find(&self, app: &App, id: &str) -> Result<ElementData> {
        let (way, sum) = id.split_once('#').unwrap_or((id, id));
        let mut places = way.split('/');
        let root = places.next();
        let mut found = self.roots(app)?.into_iter().find(|it| Some(&*checksum(it)) == root);
        for place in places {
            let children =
                found.map(|it| self.0.get_children(Some(&it))).transpose().map_err(failure)?;
            found = children
                .zip(place.parse().ok())
                .and_then(|(all, place)| all.into_iter().nth(place));
        }
        found.filter(|it| checksum(it) == sum).ok_or_else(|| gone("the element"))
    }

    fn walk(
        &self,
        data: &ElementData,
        id: String,
        sought: Option<&str>,
        room: &mut usize,
    ) -> Element {
        let way = id.split('#').next().unwrap_or_default().to_owned();
        let (mut element, children) = (element(data, id), self.0.get_children(Some(data)));
        element.is_cut = children.is_err();
        let children = children.unwrap_or_default();
        let is_long = children.len() > LONG_LIST;
        for (place, child) in children.iter().enumerate() {
            let is_named = |sought: &str| {
                !is_long || child.name.as_ref().is_some_and(|it| it.to_lowercase().contains(sought))
            };
            if !(child.states.visible || sought.is_some_and(is_named))
                || element.children.len() == LONG_LIST
            {
                element.unseen += usize::from(is_long);
            } else if *room == 0 || way.matches('/').count() == MAX_DEPTH {
                element.is_cut = true;
            } else {
                *room -= 1;
                element.children.push(self.walk(
                    child,
                    format!("{way}/{place}#{}", checksum(child)),
                    sought,
                    room,
                ));
            }
        }
        element
    }

    fn read(&self, app: &App, id: &str, extent: Extent<'_>) -> Result<Element> {
        let (data, mut room) = (self.find(app, id)?, MAX_ELEMENTS);
        Ok(match extent {
            Extent::Alone => element(&data, id.to_owned()),
            Extent::Shown => self.walk(&data, id.to_owned(), None, &mut room),
            Extent::Seeking(name) => self.walk(&data, id.to_owned(), Some(name), &mut room),
        })
    }

    fn act(&self, app: &App, id: &str, deed: Deed<'_>) -> Result<bool> {
        let (data, provider) = (&self.find(app, id)?, &self.0);
        let done = match deed {
            Deed::Click(stroke) => {
                match (stroke.button, stroke.count, stroke.held.is_empty(), role(data.role)) {
                    (Button::Left, 1, true, "listitem" | "row" | "cell" | "treeitem") => {
                        provider.select(data)
                    }
                    (Button::Left, 1, true, _) => provider.press(data),
                    (Button::Right, 1, true, _) => provider.show_menu(data),
                    _ => return Ok(false),
                }
            }
            Deed::Set(text) => match text
                .trim()
                .parse()
                .ok()
                .filter(|_| matches!(data.role, Role::Slider | Role::SpinButton))
            {
                Some(number) => provider.set_numeric_value(data, number),
                None => provider.set_value(data, text),
            },
            // The system gives no password to add to.
            Deed::Append(_) if element(data, String::new()).is(State::Password) => {
                return Ok(false);
            }
            Deed::Append(text) => {
                provider.set_value(data, &(data.value.clone().unwrap_or_default() + text))
            }
            Deed::Insert(text) => provider.type_text(data, text),
            Deed::Focus => provider.focus(data),
            Deed::Reveal => provider.scroll_into_view(data),
            Deed::Hover | Deed::Scroll(_) => return Ok(false),
        };
        match done {
            Err(
                xa11y_core::Error::ActionNotSupported { .. }
                | xa11y_core::Error::TextValueNotSupported
                | xa11y_core::Error::Unsupported { .. },
            ) => Ok(false),
            done => done.map(|()| true).map_err(failure),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Stroke;

    #[test]
    fn an_id_finds_its_element_again_and_no_other() {
        let provider = xa11y_core::mock::build_provider();
        let tree = Tree(Arc::clone(&provider) as _);
        let app = &tree.apps().unwrap()[0];
        let window = &tree.windows(app).unwrap()[0];
        let [shown, all] =
            [Extent::Shown, Extent::Seeking("")].map(|it| tree.read(app, &window.id, it).unwrap());
        assert_eq!(all.all().count(), shown.all().count() + 1);
        let named = |name: &str| shown.all().find(|it| it.name == name).unwrap();
        assert!(named("Forward").is(State::Disabled) && named("Agree").is(State::Checked));

        let (search, back) =
            (tree.read(app, &named("Search").id, Extent::Alone).unwrap(), &named("Back").id);
        assert_eq!((search.role, &*search.value), ("input", "hello"));
        assert!(tree.act(app, back, Deed::Click(&Stroke::default())).unwrap());
        assert!(format!("{:?}", provider.actions()).contains("press"));
        let moved = back.replace("/0#", "/1#");
        assert_eq!(tree.read(app, &moved, Extent::Alone).unwrap_err().code, Code::NotFound);
    }
}
