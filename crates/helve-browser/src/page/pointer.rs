//! The mouse. A click counts only if the element's own document saw it arrive there;
//! one that was about to land elsewhere is stopped in the page, and aimed again.

use std::sync::PoisonError;

use helve_core::{Code, Error, Result};
use helve_ui::plan::Button;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::aim::{Aim, Point, Way};
use super::element::{PATIENCE, RETRY};
use super::navigate::Mark;
use super::{Element, Page, Target};
use crate::fault;

/// How to click.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stroke {
    pub(crate) button: Button,
    pub(crate) count: u8,
    /// The bits of the keys that are held.
    pub(crate) modifiers: u8,
}

impl Default for Stroke {
    fn default() -> Self {
        Self { button: Button::Left, count: 1, modifiers: 0 }
    }
}

/// What the page's guard has seen of the pointer.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Trail {
    hovered: bool,
    pressed: bool,
    is_under: bool,
    is_replaced: bool,
    /// Where the element has gone, if it has moved.
    points: Vec<Point>,
}

impl Stroke {
    fn event(self, kind: &str, [x, y]: Point, count: u8, is_down: bool) -> Value {
        let bit = match self.button {
            Button::Left => 1,
            Button::Right => 2,
            Button::Middle => 4,
        };
        let button = if count > 0 || is_down { self.button.as_str() } else { "none" };
        let buttons = if is_down { bit } else { 0 };
        json!({ "type": kind, "x": x, "y": y, "button": button, "buttons": buttons, "clickCount": count, "modifiers": self.modifiers })
    }
}

const MOUSE: &str = "Input.dispatchMouseEvent";

impl<'a> Page<'a> {
    /// The browser holds a move until its next frame, or until other input follows it.
    fn move_to(
        &self,
        point: Point,
        stroke: Stroke,
        is_down: bool,
    ) -> impl Future<Output = Result<Value>> {
        self.send(MOUSE, stroke.event("mouseMoved", point, 0, is_down))
    }

    async fn button(
        &self,
        mark: &Mark,
        point: Point,
        stroke: Stroke,
        count: u8,
        is_down: bool,
    ) -> Result<()> {
        let kind = if is_down { "mousePressed" } else { "mouseReleased" };
        if is_down {
            *self.visit.pressed_at.lock().unwrap_or_else(PoisonError::into_inner) = Some(point);
        }
        self.unless_gone(mark, self.input(MOUSE, stroke.event(kind, point, count, is_down)))
            .await
            .map(drop)
    }

    async fn further_clicks(
        &self,
        mark: &Mark,
        point: Point,
        stroke: Stroke,
        first: u8,
    ) -> Result<()> {
        for count in first..=stroke.count {
            self.button(mark, point, stroke, count, true).await?;
            self.button(mark, point, stroke, count, false).await?;
        }
        Ok(())
    }

    /// Moves the pointer, and says whether the element is under it once the page has reacted.
    async fn arrive(&self, aim: &Aim<'_>, stroke: Stroke) -> Result<Trail> {
        self.move_to(aim.route.to_window(aim.point), stroke, false).await?;
        aim.element.call("follow", &[json!(aim.point)]).await
    }

    /// One attempt at a click, which either lands or leaves the page untouched.
    async fn strike(&'a self, target: &Target, aim: &mut Aim<'a>, stroke: Stroke) -> Result<bool> {
        let mut point = aim.route.to_window(aim.point);
        if aim.has_frames {
            let trail = self.arrive(aim, stroke).await?;
            if !(trail.hovered && trail.is_under) {
                return Ok(false);
            }
        } else {
            // The guard sees every miss here, so there is no frame to wait for.
            drop(self.move_to(point, stroke, false));
        }
        let mark = self.mark(&aim.element.document)?;
        self.button(&mark, point, stroke, 1, true).await?;
        // The guard lets no miss through, so a page that has left was hit.
        let trail =
            self.unless_gone(&mark, aim.element.call("follow", &[json!(aim.point)])).await?;
        let trail = trail.unwrap_or(Trail { pressed: true, is_under: true, ..Trail::default() });
        // A press can move its own target, as when a field that it takes the focus from complains.
        if let Some(moved) = trail.points.first().filter(|_| trail.pressed) {
            point = aim.route.to_window(*moved);
            drop(self.move_to(point, stroke, true));
        }
        self.button(&mark, point, stroke, 1, false).await?;
        if !trail.pressed {
            return aim.guards.lift().await.map(|_| false);
        }
        self.further_clicks(&mark, point, stroke, 2).await?;
        let was_stopped = self.unless_gone(&mark, aim.guards.lift()).await? == Some(true);
        self.settle(&mark).await?;
        let in_part = |why| Err(fault::after_input(target.refusal(why)));
        if trail.is_replaced {
            return in_part(
                "was redrawn while the button was down, so it got a press but no click",
            );
        }
        if was_stopped && stroke.count > 1 {
            return in_part("got one click, and was no longer under the pointer for the next");
        }
        if !trail.is_under && trail.points.is_empty() {
            self.visit.notice(format!(
                "{target} was removed, covered or disabled as it was pressed, so it got no click"
            ));
        }
        Ok(true)
    }

    /// Chooses an option of a list that drops down.
    async fn choose(&self, target: &Target, option: &Element<'_>) -> Result<()> {
        let mark = self.mark(&option.document)?;
        self.note_input();
        match self.unless_gone(&mark, option.call::<Option<String>>("choose", &[])).await? {
            Some(Some(why)) => Err(target.refusal(&why)),
            _ => self.settle(&mark).await,
        }
    }

    pub(crate) async fn click(&'a self, target: &Target, stroke: Stroke) -> Result<()> {
        let (deadline, mut element) = (Instant::now() + PATIENCE, self.last_known(target).await?);
        loop {
            let mut aim = match self.aim(target, element, true, deadline).await? {
                Way::Pointer(aim) => aim,
                Way::List(option) => return self.choose(target, &option).await,
            };
            if self.strike(target, &mut aim, stroke).await? {
                return Ok(());
            }
            if Instant::now() > deadline {
                return Err(target.refusal("moves or is covered whenever the pointer comes to it"));
            }
            self.next_frames().await;
            element = aim.element;
        }
    }

    pub(crate) async fn hover(&'a self, target: &Target) -> Result<()> {
        let (deadline, mut element) = (Instant::now() + PATIENCE, self.element(target).await?);
        loop {
            let Way::Pointer(mut aim) = self.aim(target, element, false, deadline).await? else {
                return Err(target.refusal("is in a list that drops down; use `fill` or `click`"));
            };
            let has_arrived = self.arrive(&aim, Stroke::default()).await?.hovered;
            aim.guards.lift().await?;
            match has_arrived {
                true => return Ok(()),
                false if Instant::now() > deadline => {
                    return Err(target.refusal("keeps moving from under the pointer"));
                }
                false => sleep(RETRY).await,
            }
            element = aim.element;
        }
    }

    /// Refuses a point that is not in the window.
    pub(crate) async fn check_point(&self, [x, y]: Point) -> Result<()> {
        let [width, height]: Point = self.call("size", &[]).await?;
        match (0.0..width).contains(&x) && (0.0..height).contains(&y) {
            true => Ok(()),
            false => Err(Error::new(
                Code::NotActionable,
                format!("({x}, {y}) is outside the window, which is {width} by {height}"),
            )),
        }
    }

    /// Clicks whatever is at a point in the window.
    pub(crate) async fn click_at(&self, point: Point, stroke: Stroke) -> Result<()> {
        self.check_point(point).await?;
        let mark = self.mark(&self.top()?)?;
        drop(self.move_to(point, stroke, false));
        self.further_clicks(&mark, point, stroke, 1).await?;
        self.react(&mark).await
    }

    /// Moves the pointer to a point, with the main button down or not.
    pub(crate) async fn point_at(&self, point: Point, is_down: bool) -> Result<()> {
        self.check_point(point).await?;
        self.move_to(point, Stroke::default(), is_down).await.map(drop)
    }

    /// Presses or releases the main button at a point.
    pub(crate) async fn button_at(&self, point: Point, is_down: bool) -> Result<()> {
        let mark = self.mark(&self.top()?)?;
        self.point_at(point, !is_down).await?;
        self.button(&mark, point, Stroke::default(), 1, is_down).await?;
        self.react(&mark).await
    }

    /// Drags from the first point through the others. A page takes a jump for no drag, so each
    /// leg is made in steps.
    pub(crate) async fn drag(&self, path: &[Point]) -> Result<()> {
        const STEPS: u8 = 5;
        let [first, .., last] = *path else {
            return Err(Error::invalid_input("a drag needs two points or more"));
        };
        for point in path {
            self.check_point(*point).await?;
        }
        self.button_at(first, true).await?;
        for (&[from, to], step) in
            path.array_windows().flat_map(|leg| (1..=STEPS).map(move |step| (leg, step)))
        {
            let share = f64::from(step) / f64::from(STEPS);
            let point = [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * share);
            self.move_to(point, Stroke::default(), true).await?;
        }
        self.button_at(last, false).await
    }

    /// Turns the wheel over a point, by pixels to the right and down.
    pub(crate) async fn wheel(&self, point: Point, [across, down]: Point) -> Result<()> {
        self.point_at(point, false).await?;
        let mut event = Stroke::default().event("mouseWheel", point, 0, false);
        (event["deltaX"], event["deltaY"]) = (across.into(), down.into());
        self.send(MOUSE, event).await?;
        self.next_frames().await;
        Ok(())
    }
}
