//! Reading a tree. Every question that can be asked is, without waiting for the answer to another.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};
use helve_core::{Code, Result};
use zbus::zvariant::OwnedObjectPath;

use super::roles::{self, Bits};
use super::{Atspi, Line, Toolkit};
use crate::{App, Element, Extent, LONG_LIST, MAX_ELEMENTS, Rect, State, gone};

const MAX_DEPTH: usize = 100;
/// The most characters of one element's text.
const MAX_CHARS: i32 = 4 << 20;
/// How many rows of a long list are asked for at a time.
const BATCH: usize = 32;

/// From a toolkit's coordinates to the screen's. GTK 4 knows only where things are in their window,
/// and a scaled window counts in larger pixels.
#[derive(Clone, Copy)]
pub(in crate::linux) struct Placement {
    origin: [i32; 2],
    scale: i32,
}

impl Placement {
    const AS_GIVEN: Self = Self { origin: [0, 0], scale: 1 };

    /// That of a window which says that it is at `said`, and is at `real`.
    pub(in crate::linux) fn of(said: Option<Rect>, real: Option<Rect>) -> Self {
        let Some((said, real)) = said.zip(real) else { return Self::AS_GIVEN };
        let scale = ((real.w + said.w / 4) / said.w).max(1);
        let margins = [real.w - said.w * scale, real.h - said.h * scale];
        match [said.x, said.y] == [0, 0] && margins.iter().all(|it| *it >= 0) {
            true => Self { origin: [real.x + margins[0] / 2, real.y + margins[1] / 2], scale },
            false => Self { scale, ..Self::AS_GIVEN },
        }
    }

    fn apply(self, Rect { x, y, w, h }: Rect) -> Rect {
        let Self { origin: [left, top], scale } = self;
        let grown = |length: i32| length.saturating_mul(scale);
        Rect {
            x: grown(x).saturating_add(left),
            y: grown(y).saturating_add(top),
            w: grown(w),
            h: grown(h),
        }
    }
}

/// GTK 4 names a widget that has no name after its class.
fn is_class(name: &str) -> bool {
    let rest =
        ["Gtk", "Adw", "Editor", "Panel"].iter().find_map(|prefix| name.strip_prefix(prefix));
    rest.is_some_and(|rest| {
        rest.starts_with(char::is_uppercase) && rest.chars().all(char::is_alphanumeric)
    })
}

impl Line {
    pub(super) async fn length(&self, id: &str) -> Result<i32> {
        self.at(id).get("Text", "CharacterCount").await
    }

    /// Its text, and whether it has more.
    async fn text(&self, id: &str) -> Result<(String, bool)> {
        let length = self.length(id).await?;
        let text = match length {
            ..=0 => String::new(),
            _ => self.at(id).call("Text", "GetText", &(0, length.min(MAX_CHARS))).await?,
        };
        Ok((text, length > MAX_CHARS))
    }

    /// GTK 4 gives the text of a field that hides it, and its role is any field's. Only what it
    /// draws gives it away.
    async fn is_drawn_hidden(&self, id: &str, text: &str) -> bool {
        let drawn =
            self.at(id).call::<(String, i32, i32)>("Text", "GetStringAtOffset", &(0, 0_u32)).await;
        drawn.is_ok_and(|(first, ..)| {
            matches!(&*first, "●" | "•" | "*" | "✱" | "✻") && !text.starts_with(&first)
        })
    }

    /// The name of a control that has none: its label's, or else its description.
    async fn other_name(&self, id: &str) -> String {
        let relations = self.at(id).call::<Vec<(u32, Vec<(String, OwnedObjectPath)>)>>(
            "Accessible",
            "GetRelationSet",
            &(),
        );
        let (relations, description) =
            tokio::join!(relations, self.at(id).get::<String>("Accessible", "Description"));
        let label = relations.unwrap_or_default().into_iter().find(|it| it.0 == roles::LABELLED_BY);
        match label.and_then(|it| it.1.into_iter().next()) {
            Some((_, path)) => self.at(path.as_str()).name().await.unwrap_or_default(),
            None => description.unwrap_or_default(),
        }
    }

    async fn describe(&self, id: &str, bits: Bits) -> Result<Element> {
        let object = self.at(id);
        let (number, name, bounds) = tokio::join!(object.role(), object.name(), object.bounds());
        let (number, name) = (number?, name.unwrap_or_default());
        let role = bits.role(number);
        let name =
            if self.toolkit == Toolkit::Gtk4 && is_class(&name) { String::new() } else { name };
        // These say that they are showing, though they are scrolled away or in a hidden page.
        let is_undrawn = bounds.is_none()
            && (role == "cell"
                || (self.toolkit == Toolkit::Gtk4
                    && role != "window"
                    && (role != "group" || !name.is_empty())));
        let mut element = Element {
            id: id.to_owned(),
            role,
            name: name.trim().to_owned(),
            bounds,
            states: bits.states(role, self.toolkit),
            ..Element::default()
        };
        element.states.extend(is_undrawn.then_some(State::Offscreen));
        let is_control = element.takes_text()
            || element.toggles()
            || matches!(role, "button" | "combobox" | "slider");
        if is_control && element.name.trim().is_empty() {
            element.name =
                Some(self.other_name(id).await).filter(|it| !is_class(it)).unwrap_or_default();
        }
        match role {
            _ if number == roles::PASSWORD => {
                element.value =
                    " ".repeat(self.length(id).await.unwrap_or(0).clamp(0, MAX_CHARS) as usize);
                element.states.insert(State::Password);
            }
            "input" | "textarea" | "spinbutton" | "terminal" => {
                (element.value, element.is_cut) = self.text(id).await.unwrap_or_default();
                let may_hide =
                    role == "input" && self.toolkit == Toolkit::Gtk4 && !element.value.is_empty();
                if may_hide && self.is_drawn_hidden(id, &element.value).await {
                    element.states.insert(State::Password);
                }
            }
            "text" | "heading" if element.name.is_empty() => {
                let (text, is_cut) = self.text(id).await.unwrap_or_default();
                (element.name, element.is_cut) = (text.replace('\u{fffc}', ""), is_cut);
            }
            "combobox" if self.toolkit == Toolkit::Other => {
                if let Some(chosen) = object.reach("Selection", "GetSelectedChild", &0).await {
                    element.value = self.at(&chosen).name().await.unwrap_or_default();
                }
            }
            "slider" | "progressbar" => {
                element.value = object
                    .get::<f64>("Value", "CurrentValue")
                    .await
                    .map(|it| it.to_string())
                    .unwrap_or_default();
            }
            _ => {}
        }
        Ok(element.concealed())
    }

    /// Its state, unless it is gone.
    async fn bits(&self, id: &str) -> Result<Bits> {
        match self.at(id).state_bits().await.map(Bits) {
            Err(error) if error.code != Code::ApiError => Err(error),
            bits => bits.ok().filter(|it| !it.is_defunct()).ok_or_else(|| gone("the element")),
        }
    }

    pub(super) async fn alone(&self, id: &str) -> Result<Element> {
        self.describe(id, self.bits(id).await?).await
    }
}

fn put_away(element: &mut Element) {
    element.bounds = None;
    element.states.insert(State::Offscreen);
    element.children.iter_mut().for_each(put_away);
}

struct Reading<'a> {
    line: &'a Line,
    sought: Option<&'a str>,
    placement: Placement,
    read: AtomicUsize,
}

impl Reading<'_> {
    /// The name that the rows of long lists are searched for.
    fn name(&self) -> Option<&str> {
        self.sought.filter(|it| !it.is_empty())
    }

    /// An element and all that is wanted below it, unless it is hidden or gone.
    fn walk(&self, id: String, depth: usize, is_in_menu: bool) -> BoxFuture<'_, Option<Element>> {
        async move {
            let bits = self.line.bits(&id).await.ok()?;
            let is_sought = self.sought.is_some() && (bits.is_visible() || is_in_menu);
            (depth == 0 || is_sought || bits.is_showing(self.line.toolkit)).then_some(())?;
            let count = self.line.at(&id).get::<i32>("Accessible", "ChildCount");
            let (element, count) = tokio::join!(self.line.describe(&id, bits), count);
            let (mut element, count) =
                (element.ok()?, usize::try_from(count.unwrap_or(0)).unwrap_or(0));
            (depth == 0 || is_sought || !element.is(State::Offscreen)).then_some(())?;
            if depth > 0 && element.role == "window" {
                element.role = "group";
            }
            let is_in_menu =
                is_in_menu || element.role.starts_with("menu") || element.role == "combobox";
            let is_past_limit = count > 0
                && (depth == MAX_DEPTH
                    || self.read.fetch_add(count.min(LONG_LIST), Relaxed) > MAX_ELEMENTS);
            let below = |id| self.walk(id, depth + 1, is_in_menu);
            if is_past_limit {
                element.is_cut = true;
            } else if count > LONG_LIST {
                element.children = self.rows_in_view(&element, count, &below).await;
                element.children.extend(self.rows_sought(&element, count, &below).await);
                element.unseen = count.saturating_sub(element.children.len());
                element.is_unsearched = self.name().is_some() && count > MAX_ELEMENTS;
            } else if count > 0 {
                let ids = self.line.at(&id).children().await.unwrap_or_default();
                // What another process draws inside it is that process's to tell.
                let (own, foreign): (Vec<_>, Vec<_>) = ids
                    .into_iter()
                    .partition(|(owner, _)| *owner == self.line.name || owner.is_empty());
                element.is_cut |= !foreign.is_empty();
                element.children = join_all(own.into_iter().map(|(_, id)| below(id)))
                    .await
                    .into_iter()
                    .flatten()
                    .collect();
            }
            // Qt says that the options of a closed combo box are showing.
            if element.role == "combobox"
                && self.line.toolkit == Toolkit::Qt
                && !element.is(State::Expanded)
            {
                element.children.retain(|it| it.role != "list" || self.sought.is_some());
                element.children.iter_mut().filter(|it| it.role == "list").for_each(put_away);
            }
            element.bounds = element.bounds.map(|it| self.placement.apply(it));
            Some(element)
        }
        .boxed()
    }

    /// The place of the first row that is drawn in a list, by what is at points down its side.
    async fn first_in_view(&self, list: &Element) -> Option<usize> {
        let Rect { x, y, w, h } = list.bounds?;
        let at = async |down: i32| {
            let row = self
                .line
                .at(&list.id)
                .reach("Component", "GetAccessibleAtPoint", &(x + w.min(24) / 2, y + down, 0_u32))
                .await?;
            let place: i32 =
                self.line.at(&row).call("Accessible", "GetIndexInParent", &()).await.ok()?;
            // The headers stay where they are.
            usize::try_from(place).ok().filter(|place| *place >= BATCH && row != list.id)
        };
        join_all((2..h.min(120)).step_by(12).map(at)).await.into_iter().flatten().min()
    }

    async fn rows_in_view<'s>(
        &'s self,
        list: &Element,
        count: usize,
        below: &(impl Fn(String) -> BoxFuture<'s, Option<Element>> + Sync),
    ) -> Vec<Element> {
        let row = async |place: usize| {
            let id = self
                .line
                .at(&list.id)
                .reach("Accessible", "GetChildAtIndex", &(place as i32))
                .await?;
            below(id).await.filter(|row| !row.is(State::Offscreen))
        };
        let batch = async |start: usize| {
            Vec::from_iter(
                join_all((start..count.min(start + BATCH)).map(row)).await.into_iter().flatten(),
            )
        };
        let (mut rows, first) = tokio::join!(batch(0), self.first_in_view(list));
        let start = first.map_or(BATCH, |first| (first - BATCH / 2).max(BATCH));
        for start in (start..count).step_by(BATCH) {
            let more = batch(start).await;
            if more.is_empty() || rows.len() >= LONG_LIST {
                break;
            }
            rows.extend(more);
        }
        rows
    }

    /// The rows out of view that have the name that is sought.
    async fn rows_sought<'s>(
        &'s self,
        list: &Element,
        count: usize,
        below: &(impl Fn(String) -> BoxFuture<'s, Option<Element>> + Sync),
    ) -> Vec<Element> {
        let Some(sought) = self.name().filter(|_| count <= MAX_ELEMENTS) else {
            return Vec::new();
        };
        let ids = self.line.at(&list.id).children().await.unwrap_or_default();
        let named = async |(_, id): (String, String)| {
            let name = self.line.at(&id).name().await.ok()?.to_lowercase();
            (name.contains(sought) && list.children.iter().all(|it| it.id != id))
                .then_some((name != sought, id))
        };
        let mut found: Vec<_> =
            join_all(ids.into_iter().map(named)).await.into_iter().flatten().collect();
        found.sort_by_key(|(is_inexact, _)| *is_inexact);
        join_all(found.into_iter().take(LONG_LIST).map(|(_, id)| below(id)))
            .await
            .into_iter()
            .flatten()
            .collect()
    }
}

impl Atspi {
    pub(in crate::linux) async fn read(
        &self,
        app: &App,
        id: &str,
        extent: Extent<'_>,
        placement: Placement,
    ) -> Result<Element> {
        let line = self.line(app).await?;
        let sought = match extent {
            Extent::Shown => None,
            Extent::Seeking(name) => Some(name),
            Extent::Alone => {
                let element = line.alone(id).await;
                line.check_alive()?;
                return element
                    .map(|it| Element { bounds: it.bounds.map(|it| placement.apply(it)), ..it });
            }
        };
        let reading = Reading { line: &line, sought, placement, read: 0.into() };
        let element = reading.walk(id.to_owned(), 0, false).await;
        line.check_alive()?;
        element.ok_or_else(|| gone("the window"))
    }
}
