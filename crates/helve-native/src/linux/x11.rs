//! The X server: which windows there are, and what they look like.

mod input;
mod keys;

use std::time::Duration;

use helve_core::{Code, Error, Result};
use x11rb::connection::{Connection, RequestConnection};
use x11rb::errors::ReplyError;
use x11rb::protocol::composite::{ConnectionExt as _, Redirect};
use x11rb::protocol::xproto::{
    AtomEnum, ConnectionExt as _, GetPropertyReply, ImageFormat, ImageOrder, MapState, PropMode,
};
use x11rb::protocol::{ErrorKind, xtest};
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;

use crate::{Picture, Rect, State, States, Window, gone, unavailable};

/// How long a window that was covered gets to draw itself whole.
const REDRAW_TIME: Duration = Duration::from_millis(300);

x11rb::atom_manager! {
    Atoms: AtomsCookie {
        AT_SPI_BUS,
        _GTK_FRAME_EXTENTS,
        _NET_ACTIVE_WINDOW,
        _NET_CLIENT_LIST_STACKING,
        _NET_WM_NAME,
        _NET_WM_PID,
        _NET_WM_STATE,
        _NET_WM_STATE_HIDDEN,
        _NET_WM_STATE_MODAL,
    }
}

pub(super) struct Display {
    connection: RustConnection,
    root: u32,
    screen: Rect,
    atoms: Atoms,
}

/// A window that an application has put on the desktop.
pub(super) struct Toplevel {
    number: u32,
    pub(super) pid: u32,
    pub(super) class: String,
    pub(super) title: String,
    /// Without its frame or its shadow.
    pub(super) bounds: Rect,
    pub(super) states: States,
}

impl Toplevel {
    pub(super) fn window(&self) -> Window {
        let label = format!("{:#010x}", self.number);
        Window {
            id: label.clone(),
            label,
            title: self.title.clone(),
            bounds: Some(self.bounds),
            states: self.states.clone(),
        }
    }
}

type Asked<T> = Result<T, ReplyError>;

fn failure(error: ReplyError) -> Error {
    match error {
        ReplyError::X11Error(error)
            if matches!(error.error_kind, ErrorKind::Window | ErrorKind::Drawable) =>
        {
            gone("the window")
        }
        error => Error::new(Code::ServiceUnavailable, format!("the X server has refused: {error}")),
    }
}

impl Display {
    pub(super) fn open(name: Option<&str>) -> Result<Self> {
        let remedy =
            "Set DISPLAY and XAUTHORITY to a desktop's, or run under `xvfb-run dbus-run-session`.";
        let name = name.ok_or_else(|| unavailable("there is no display", remedy))?;
        let (connection, screen) = x11rb::connect(Some(name)).map_err(|error| {
            unavailable(
                format!("the display {name} cannot be opened: {}", error.to_string().trim()),
                remedy,
            )
        })?;
        let atoms = (|| Atoms::new(&connection)?.reply())().map_err(failure)?;
        let screen = &connection.setup().roots[screen];
        let (root, screen) = (
            screen.root,
            Rect {
                x: 0,
                y: 0,
                w: screen.width_in_pixels.into(),
                h: screen.height_in_pixels.into(),
            },
        );
        Ok(Self { connection, root, screen, atoms })
    }

    pub(super) fn describe(&self) -> Result<String> {
        self.check_input().map(|()| format!("X11, {} by {}", self.screen.w, self.screen.h))
    }

    fn check_input(&self) -> Result<()> {
        match self.connection.extension_information(xtest::X11_EXTENSION_NAME) {
            Ok(Some(_)) => Ok(()),
            _ => Err(unavailable(
                "the X server takes no input from programs",
                "Enable its XTEST extension.",
            )),
        }
    }

    fn property(&self, window: u32, name: impl Into<u32>) -> Asked<GetPropertyReply> {
        self.connection.get_property(false, window, name.into(), AtomEnum::ANY, 0, 1 << 16)?.reply()
    }

    fn numbers(&self, window: u32, name: u32) -> Asked<Vec<u32>> {
        Ok(self.property(window, name)?.value32().into_iter().flatten().collect())
    }

    fn text(&self, window: u32, name: impl Into<u32>) -> Asked<String> {
        Ok(String::from_utf8_lossy(&self.property(window, name)?.value).into_owned())
    }

    pub(super) fn bus_address(&self) -> Option<String> {
        self.text(self.root, self.atoms.AT_SPI_BUS).ok().filter(|it| !it.is_empty())
    }

    /// Says where the accessibility bus is, as its launcher usually has.
    pub(super) fn announce_bus(&self, address: &str) -> Result<()> {
        let announce = || {
            self.connection
                .change_property8(
                    PropMode::REPLACE,
                    self.root,
                    self.atoms.AT_SPI_BUS,
                    AtomEnum::STRING,
                    address.as_bytes(),
                )?
                .check()
        };
        self.bus_address().map_or_else(announce, |_| Ok(())).map_err(failure)
    }

    /// All that a window draws on.
    fn area(&self, window: u32) -> Asked<Rect> {
        let (size, corner) = (
            self.connection.get_geometry(window)?,
            self.connection.translate_coordinates(window, self.root, 0, 0)?,
        );
        let (size, corner) = (size.reply()?, corner.reply()?);
        Ok(Rect {
            x: corner.dst_x.into(),
            y: corner.dst_y.into(),
            w: size.width.into(),
            h: size.height.into(),
        })
    }

    fn is_shown(&self, window: u32) -> Asked<bool> {
        Ok(self.connection.get_window_attributes(window)?.reply()?.map_state == MapState::VIEWABLE)
    }

    fn toplevel(&self, number: u32, active: Option<u32>) -> Asked<Toplevel> {
        let (atoms, mut bounds) = (&self.atoms, self.area(number)?);
        if let [left, right, top, bottom] = Vec::from_iter(
            self.numbers(number, atoms._GTK_FRAME_EXTENTS)?.iter().map(|it| i32::from(*it as u16)),
        )[..]
        {
            bounds = Rect {
                x: bounds.x + left,
                y: bounds.y + top,
                w: bounds.w - left - right,
                h: bounds.h - top - bottom,
            };
        }
        let own = self.numbers(number, atoms._NET_WM_STATE)?;
        let states = [
            (State::Active, active == Some(number)),
            (State::Modal, own.contains(&atoms._NET_WM_STATE_MODAL)),
            (State::Minimized, own.contains(&atoms._NET_WM_STATE_HIDDEN)),
        ];
        let title = Some(self.text(number, atoms._NET_WM_NAME)?).filter(|it| !it.is_empty());
        Ok(Toplevel {
            pid: self.numbers(number, atoms._NET_WM_PID)?.first().copied().unwrap_or(0),
            class: self
                .text(number, AtomEnum::WM_CLASS)?
                .split('\0')
                .next()
                .unwrap_or_default()
                .to_owned(),
            title: title.map_or_else(|| self.text(number, AtomEnum::WM_NAME), Ok)?,
            states: states
                .into_iter()
                .filter_map(|(state, is_so)| is_so.then_some(state))
                .collect(),
            number,
            bounds,
        })
    }

    fn is_managed(&self) -> Asked<bool> {
        Ok(self.property(self.root, self.atoms._NET_CLIENT_LIST_STACKING)?.type_ != x11rb::NONE)
    }

    /// From the back to the front.
    pub(super) fn toplevels(&self) -> Result<Vec<Toplevel>> {
        let numbers = || match self.is_managed()? {
            true => self.numbers(self.root, self.atoms._NET_CLIENT_LIST_STACKING),
            false => {
                let all = self.connection.query_tree(self.root)?.reply()?.children;
                Ok(all.into_iter().filter(|it| self.is_shown(*it).unwrap_or(false)).collect())
            }
        };
        let active = self
            .numbers(self.root, self.atoms._NET_ACTIVE_WINDOW)
            .map_err(failure)?
            .first()
            .copied();
        let all =
            numbers().map_err(failure)?.into_iter().filter_map(|it| self.toplevel(it, active).ok());
        Ok(all.filter(|it| !it.class.is_empty() || !it.title.is_empty()).collect())
    }

    /// Has a window drawn apart from those over it, for as long as this connection lasts.
    fn uncover(&self, window: u32, area: Rect) -> Result<()> {
        let all = self.toplevels()?;
        let mut above = all
            .iter()
            .skip_while(|it| it.number != window)
            .skip(1)
            .filter(|it| !it.states.contains(&State::Minimized));
        // A frame reaches a little past its window.
        let near = Rect { x: area.x - 8, y: area.y - 8, w: area.w + 16, h: area.h + 48 };
        if area.within(self.screen) != Some(area)
            || above.any(|it| it.bounds.within(near).is_some())
        {
            (|| self.connection.composite_redirect_window(window, Redirect::AUTOMATIC)?.check())()
                .or_else(|error| match error {
                    // It has been already.
                    ReplyError::X11Error(error) if error.error_kind == ErrorKind::Access => Ok(()),
                    error => Err(failure(error)),
                })?;
            std::thread::sleep(REDRAW_TIME);
        }
        Ok(())
    }

    pub(super) fn screenshot(&self, window: Option<u32>, part: Option<Rect>) -> Result<Picture> {
        let refusal = |why: &str| Error::new(Code::NotActionable, why);
        let drawable = window.unwrap_or(self.root);
        if !self.is_shown(drawable).map_err(failure)? {
            return Err(refusal("the window is minimized, or on another desktop")
                .suggest("Bring it back with `compute focus`."));
        }
        let whole = self.area(drawable).map_err(failure)?;
        window.iter().try_for_each(|window| self.uncover(*window, whole))?;
        let area = part
            .unwrap_or(whole)
            .within(whole)
            .ok_or_else(|| refusal("that is outside the window"))?;
        let [x, y] = [area.x - whole.x, area.y - whole.y].map(|it| it as i16);
        let image = (|| {
            self.connection
                .get_image(
                    ImageFormat::Z_PIXMAP,
                    drawable,
                    x,
                    y,
                    area.w as u16,
                    area.h as u16,
                    u32::MAX,
                )?
                .reply()
        })()
        .map_err(failure)?;
        let is_usual = matches!(image.depth, 24 | 32)
            && self.connection.setup().image_byte_order == ImageOrder::LSB_FIRST;
        if !is_usual || image.data.len() != 4 * area.w as usize * area.h as usize {
            return Err(unavailable(
                format!("the screen has {} bits to a pixel", image.depth),
                "Run the X server at a depth of 24.",
            ));
        }
        let pixels: Vec<u8> = image
            .data
            .as_chunks()
            .0
            .iter()
            .flat_map(|&[blue, green, red, _]| [red, green, blue])
            .collect();
        let mut png = Vec::new();
        let mut encoder =
            png::Encoder::new(&mut png, area.w.cast_unsigned(), area.h.cast_unsigned());
        encoder.set_color(png::ColorType::Rgb);
        let written =
            encoder.write_header().and_then(|mut writer| writer.write_image_data(&pixels));
        written.map(|()| Picture { png, area }).map_err(|error| Error::internal(error.to_string()))
    }
}
