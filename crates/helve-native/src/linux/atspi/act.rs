//! What an element can be asked to do. A toolkit says yes to much that it does not do, so what can
//! be seen to have happened is looked at.

use std::time::Duration;

use futures_util::future::{OptionFuture, join_all};
use helve_core::{Code, Result};
use helve_ui::plan::Button;
use zbus::zvariant::{Fd, Value};

use super::bus::{Bus, Object};
use super::roles::{self, Bits};
use super::{Atspi, Line, ROOT, Toolkit, lent};
use crate::{App, Deed, Element, PATIENCE, Point, Stroke};

/// The names of the action that a click is, the likeliest first.
const CLICKS: &[&str] = &[
    "click",
    "press",
    "toggle",
    "check",
    "uncheck",
    "jump",
    "showmenu",
    "select",
    "open",
    "dodefault",
];
/// How long an action's reply is awaited. Qt sends none until a dialog that it opens is closed.
const ACTION_TIME: Duration = Duration::from_millis(400);

/// What an element has not to offer is no failure.
fn offered(done: Result<bool>) -> Result<bool> {
    done.or_else(|error| if error.code == Code::ApiError { Ok(false) } else { Err(error) })
}

impl Line {
    /// Does the first of these actions that an element has.
    async fn perform(&self, id: &str, wanted: &[&str]) -> Result<bool> {
        let object = self.at(id);
        let count: i32 = object.get("Action", "NActions").await?;
        let name = async |at: i32| {
            object.call::<String>("Action", "GetName", &at).await.unwrap_or_default().to_lowercase()
        };
        let names = join_all((0..count.min(16)).map(name)).await;
        let Some(at) =
            wanted.iter().find_map(|wanted| names.iter().position(|name| name == wanted))
        else {
            return Ok(false);
        };
        let at = at as i32;
        let doing = async {
            let lent =
                OptionFuture::from(self.address.as_deref().map(lent::connect)).await.flatten();
            let Some((builder, end)) = lent else {
                return object.call("Action", "DoAction", &at).await;
            };
            Object { bus: &Bus::over(builder).await?, ..object }
                .call("Action", "DoAction", &(at, Fd::from(end)))
                .await
        };
        match tokio::time::timeout(
            if self.address.is_some() { 2 * PATIENCE } else { ACTION_TIME },
            doing,
        )
        .await
        {
            // It was what closed the application.
            Ok(Err(error)) if error.code == Code::NotFound => Ok(true),
            Ok(done) => done,
            Err(_) => self.at(ROOT).name().await.map(|_| true),
        }
    }

    async fn select(&self, id: &str) -> Result<bool> {
        let is_selected =
            async || self.at(id).state_bits().await.map(|bits| Bits(bits).has(Bits::SELECTED));
        let Some(parent) = self.at(id).parent().await else { return Ok(false) };
        let (list, place) = (
            self.at(&parent),
            self.at(id).call::<i32>("Accessible", "GetIndexInParent", &()).await?,
        );
        // A click leaves nothing else selected. Tabs refuse this.
        offered(list.call("Selection", "ClearSelection", &()).await)?;
        offered(list.call("Selection", "SelectChild", &place).await)?;
        if !is_selected().await?
            && let Ok(row) = list.call::<i32>("Table", "GetRowAtIndex", &place).await
        {
            offered(list.call("Table", "AddRowSelection", &row).await)?;
        }
        is_selected().await
    }

    /// Whether it is an option of one of Qt's combo boxes, whose action marks it and does not choose it.
    async fn is_idle_option(&self, element: &Element) -> bool {
        let role = async {
            (self.toolkit == Toolkit::Qt && element.role == "listitem").then_some(())?;
            let list = self.at(&element.id).parent().await?;
            self.at(&self.at(&list).parent().await?).role().await.ok()
        };
        role.await == Some(roles::COMBO_BOX)
    }

    async fn click(&self, element: &Element, stroke: &Stroke) -> Result<bool> {
        let is_item = matches!(element.role, "cell" | "listitem" | "treeitem" | "row");
        match (stroke.button, stroke.count, stroke.held.is_empty()) {
            _ if self.is_idle_option(element).await => Ok(false),
            (Button::Left, 1, true) if element.takes_text() => Ok(false),
            (Button::Left, 1, true) => {
                let (id, selects) = (&element.id, is_item || element.role == "tab");
                Ok(offered(self.perform(id, CLICKS).await)? || (selects && self.select(id).await?))
            }
            (Button::Left, 2, true) if is_item => {
                Ok(self.select(&element.id).await?
                    && self.perform(&element.id, &["activate"]).await?)
            }
            _ => Ok(false),
        }
    }

    async fn insert(&self, id: &str, place: i32, text: &str) -> Result<bool> {
        let length =
            if self.toolkit == Toolkit::Qt { text.encode_utf16().count() } else { text.len() };
        let before = self.length(id).await?;
        self.at(id)
            .call::<bool>("EditableText", "InsertText", &(place, text, length as i32))
            .await?;
        let added = self.length(id).await? - before;
        if added > 0 {
            offered(self.at(id).call("Text", "SetCaretOffset", &(place + added)).await)?;
        }
        Ok(true)
    }

    async fn insert_at_caret(&self, id: &str, text: &str) -> Result<bool> {
        let object = self.at(id);
        let mut place: i32 = object.get("Text", "CaretOffset").await?;
        if object.call::<i32>("Text", "GetNSelections", &()).await.is_ok_and(|count| count > 0) {
            let (from, to): (i32, i32) = object.call("Text", "GetSelection", &0).await?;
            place = from.min(to);
            object.call::<bool>("EditableText", "DeleteText", &(place, from.max(to))).await?;
        }
        self.insert(id, place.max(0), text).await
    }

    async fn set_number(&self, id: &str, number: f64) -> Result<bool> {
        self.at(id).set("Value", "CurrentValue", Value::F64(number)).await.map(|()| true)
    }

    /// Moves the nearest scroll bar, whose value is in pixels in GTK.
    async fn scroll(&self, id: &str, [across, down]: Point) -> Result<bool> {
        let (direction, by) =
            if down == 0 { (Bits::HORIZONTAL, across) } else { (Bits::VERTICAL, down) };
        let is_it = async |id: String| {
            let (role, bits) = tokio::join!(self.at(&id).role(), self.at(&id).state_bits());
            (role.ok()? == roles::SCROLL_BAR && Bits(bits.ok()?).has(direction)).then_some(id)
        };
        let mut pane = Some(id.to_owned());
        while let Some(id) = pane {
            if self.at(&id).get::<i32>("Accessible", "ChildCount").await? < 10 {
                let children = self.at(&id).children().await?.into_iter().map(|(_, id)| is_it(id));
                if let Some(bar) = join_all(children).await.into_iter().flatten().next() {
                    let value = || self.at(&bar).get::<f64>("Value", "CurrentValue");
                    let before = value().await?;
                    self.set_number(&bar, before + f64::from(by)).await?;
                    // GTK 3 does as it is asked, so there it is at the end.
                    return Ok(value().await? != before || self.toolkit == Toolkit::Other);
                }
            }
            pane = self.at(&id).parent().await;
        }
        Ok(false)
    }

    async fn act(&self, element: &Element, deed: Deed<'_>) -> Result<bool> {
        let (id, object) = (&element.id, self.at(&element.id));
        match deed {
            Deed::Click(stroke) => self.click(element, stroke).await,
            Deed::Hover => Ok(false),
            Deed::Set(_) if element.role == "combobox" => Ok(false),
            Deed::Set(text) => match text
                .trim()
                .parse()
                .ok()
                .filter(|_| matches!(element.role, "slider" | "spinbutton"))
            {
                Some(number) => self.set_number(id, number).await,
                None => object.call("EditableText", "SetTextContents", &text).await,
            },
            Deed::Append(text) => self.insert(id, self.length(id).await?, text).await,
            Deed::Insert(text) => self.insert_at_caret(id, text).await,
            Deed::Focus if self.toolkit == Toolkit::Qt => self.perform(id, &["setfocus"]).await,
            Deed::Focus => object.call("Component", "GrabFocus", &()).await,
            Deed::Reveal => {
                const ANYWHERE: u32 = 6;
                // GTK 3 shows a row when that is given the focus, and in no other way.
                let is_row = element.role == "cell";
                Ok(offered(object.call("Component", "ScrollTo", &ANYWHERE).await)?
                    || (is_row && object.call("Component", "GrabFocus", &()).await?))
            }
            Deed::Scroll(by) => self.scroll(id, by).await,
        }
    }
}

impl Atspi {
    pub(in crate::linux) async fn act(
        &self,
        app: &App,
        element: &Element,
        deed: Deed<'_>,
    ) -> Result<bool> {
        let line = self.line(app).await?;
        let done = offered(line.act(element, deed).await);
        line.check_alive().and(done)
    }
}
