//! Real input, through XTEST. It goes to whatever is in front, so that is checked first.

use std::time::{Duration, Instant};

use helve_core::{Code, Error, Result};
use helve_ui::plan::Button;
use x11rb::connection::Connection;
use x11rb::errors::ReplyOrIdError;
use x11rb::protocol::xproto::{
    self, ClientMessageEvent, ConfigureWindowAux, ConnectionExt as _, EventMask, GrabMode,
    GrabStatus, InputFocus, StackMode, WindowClass,
};
use x11rb::protocol::xtest::ConnectionExt as _;

use super::keys::Keyboard;
use super::{Asked, Display, failure};
use crate::{Input, Point, Stroke};

/// How long a window gets to come to the front.
const RAISE_TIME: Duration = Duration::from_secs(2);
/// How far one notch of the wheel is taken to scroll.
const NOTCH: i32 = 100;
/// A pause in which an application takes in what it has been sent.
pub(super) const BEAT: Duration = Duration::from_millis(25);

fn refusal(why: &str) -> Error {
    Error::new(Code::NotActionable, why)
}

impl Display {
    pub(super) fn fake(&self, kind: u8, detail: u8, [x, y]: Point) -> Asked<()> {
        self.connection
            .xtest_fake_input(kind, detail, x11rb::CURRENT_TIME, self.root, x as i16, y as i16, 0)?
            .check()
    }

    /// Whether `inner` is `outer`, or inside it.
    fn is_within(&self, mut inner: u32, outer: u32) -> Asked<bool> {
        // The two lowest numbers are no windows.
        while inner > 1 && inner != outer && inner != self.root {
            inner = self.connection.query_tree(inner)?.reply()?.parent;
        }
        Ok(inner == outer)
    }

    pub(super) fn has_focus(&self, window: u32) -> Asked<bool> {
        self.is_within(self.connection.get_input_focus()?.reply()?.focus, window)
    }

    /// Whether a click at `point` would reach a window, or a menu that its application has opened.
    fn is_exposed(&self, window: u32, point: Point) -> Asked<bool> {
        let top = self
            .connection
            .translate_coordinates(self.root, self.root, point[0] as i16, point[1] as i16)?
            .reply()?
            .child;
        Ok(self.screen.holds(point)
            && top != x11rb::NONE
            && ((self.is_within(window, top)? && self.area(window)?.holds(point))
                || self.is_own_popup(window, top)?))
    }

    /// Whether another application takes all input, as a prompt for a password does. An open menu
    /// of the window's own does too, and rightly.
    fn is_seized(&self, window: u32) -> Result<bool, ReplyOrIdError> {
        let (x, mode, now) = (&self.connection, GrabMode::ASYNC, x11rb::CURRENT_TIME);
        // A window that is not shown can get no grab, but is told if somebody has one.
        let probe = x.generate_id()?;
        x.create_window(
            0,
            probe,
            self.root,
            0,
            0,
            1,
            1,
            0,
            WindowClass::INPUT_ONLY,
            0,
            &Default::default(),
        )?;
        let keyboard = x.grab_keyboard(false, probe, now, mode, mode)?.reply()?.status;
        let pointer = x
            .grab_pointer(
                false,
                probe,
                EventMask::NO_EVENT,
                mode,
                mode,
                x11rb::NONE,
                x11rb::NONE,
                now,
            )?
            .reply()?
            .status;
        x.destroy_window(probe)?;
        if ![keyboard, pointer].contains(&GrabStatus::ALREADY_GRABBED) {
            return Ok(false);
        }
        let is_popup = |top: u32| {
            self.is_own_popup(window, top).unwrap_or(false) && self.is_shown(top).unwrap_or(false)
        };
        Ok(!x.query_tree(self.root)?.reply()?.children.into_iter().any(is_popup))
    }

    fn is_own_popup(&self, window: u32, top: u32) -> Asked<bool> {
        let client = |id: u32| id & !self.connection.setup().resource_id_mask;
        Ok(client(top) == client(window)
            && self.connection.get_window_attributes(top)?.reply()?.override_redirect)
    }

    fn raise(&self, window: u32) -> Asked<()> {
        if self.is_managed()? {
            const AS_A_PAGER: u32 = 2;
            let event = ClientMessageEvent::new(
                32,
                window,
                self.atoms._NET_ACTIVE_WINDOW,
                [AS_A_PAGER, 0, 0, 0, 0],
            );
            return self
                .connection
                .send_event(
                    false,
                    self.root,
                    EventMask::SUBSTRUCTURE_REDIRECT | EventMask::SUBSTRUCTURE_NOTIFY,
                    event,
                )?
                .check();
        }
        self.connection
            .configure_window(window, &ConfigureWindowAux::new().stack_mode(StackMode::ABOVE))?
            .check()?;
        self.connection.set_input_focus(InputFocus::PARENT, window, x11rb::CURRENT_TIME)?.check()
    }

    /// Waits until a window has the keyboard, and nothing covers these points of it.
    fn bring_forward(&self, window: u32, points: &[Point]) -> Result<()> {
        let obstacle = || {
            let is_covered = points.iter().try_fold(false, |so_far, it| {
                self.is_exposed(window, *it).map(|it| so_far || !it)
            })?;
            Ok(match (self.has_focus(window)?, is_covered) {
                _ if self.is_seized(window).unwrap_or(true) => {
                    Some("another application has taken all input for itself, so none was sent")
                }
                (false, _) => Some("the window does not take the focus, so no input was sent"),
                (_, true) => {
                    Some("that point is covered or outside the window, so no input was sent")
                }
                _ => None,
            })
        };
        if obstacle().map_err(failure)?.is_none() {
            return Ok(());
        }
        self.raise(window).map_err(failure)?;
        let began = Instant::now();
        loop {
            std::thread::sleep(BEAT);
            match obstacle().map_err(failure)? {
                Some(why) if began.elapsed() > RAISE_TIME => return Err(refusal(why)),
                Some(_) => {}
                None => break,
            }
        }
        std::thread::sleep(2 * BEAT);
        Ok(())
    }

    fn move_to(&self, point: Point) -> Asked<()> {
        self.fake(xproto::MOTION_NOTIFY_EVENT, 0, point).map(|()| std::thread::sleep(BEAT))
    }

    fn button(&self, number: u8, is_down: bool) -> Asked<()> {
        self.fake(
            if is_down { xproto::BUTTON_PRESS_EVENT } else { xproto::BUTTON_RELEASE_EVENT },
            number,
            [0, 0],
        )
    }

    fn tap(&self, number: u8, times: u32) -> Asked<()> {
        (0..times)
            .try_for_each(|_| self.button(number, true).and_then(|()| self.button(number, false)))
    }

    fn click(&self, at: Point, Stroke { button, count, held }: &Stroke) -> Result<()> {
        let number = match button {
            Button::Left => 1,
            Button::Middle => 2,
            Button::Right => 3,
        };
        self.move_to(at).map_err(failure)?;
        let keys: Vec<_> = held.iter().flat_map(|chord| chord.keys.iter().cloned()).collect();
        Keyboard::of(self)
            .and_then(|mut it| it.holding(&keys, || self.tap(number, (*count).into())))
            .map_err(failure)
    }

    fn drag(&self, from: Point, to: Point) -> Asked<()> {
        const STEPS: i32 = 6;
        self.move_to(from).and_then(|()| self.button(1, true))?;
        let moved = (1..=STEPS).try_for_each(|step| {
            self.move_to([0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * step / STEPS))
        });
        self.button(1, false).and(moved)
    }

    fn wheel(&self, at: Point, [across, down]: Point) -> Asked<()> {
        let notches = |pixels: i32| pixels.unsigned_abs().div_ceil(NOTCH.unsigned_abs());
        self.move_to(at)?;
        self.tap(if down < 0 { 4 } else { 5 }, notches(down))?;
        self.tap(if across < 0 { 6 } else { 7 }, notches(across))
    }

    /// The pointer goes back to where it was, unless it was only to move.
    pub(in crate::linux) fn send(&self, window: u32, input: &Input) -> Result<()> {
        self.check_input()?;
        self.bring_forward(
            window,
            &match *input {
                Input::Click(at, _) | Input::Move(at) | Input::Wheel(at, _) => vec![at],
                Input::Drag(from, to) => vec![from, to],
                _ => Vec::new(),
            },
        )?;
        let pointer = (|| self.connection.query_pointer(self.root)?.reply())().map_err(failure)?;
        match input {
            Input::Raise => return Ok(()),
            Input::Move(at) => return self.move_to(*at).map_err(failure),
            Input::Keys(chords) => {
                return Keyboard::of(self).map_err(failure)?.press(window, chords);
            }
            Input::Text(text) => {
                return Keyboard::of(self).map_err(failure)?.write(window, text, pointer.mask);
            }
            Input::Click(at, stroke) => self.click(*at, stroke)?,
            Input::Drag(from, to) => self.drag(*from, *to).map_err(failure)?,
            Input::Wheel(at, by) => self.wheel(*at, *by).map_err(failure)?,
        }
        std::thread::sleep(2 * BEAT);
        self.move_to([pointer.root_x.into(), pointer.root_y.into()]).map_err(failure)
    }
}
