//! Keys, by the keyboard's own map. A character that no key has borrows an unused one.

use helve_core::{Code, Error, Result};
use helve_ui::keys::{Chord, Key};
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{self, ConnectionExt as _, KeyButMask};

use super::input::BEAT;
use super::{Asked, Display, failure};

const SHIFT: u32 = 0xffe1;
#[rustfmt::skip]
const KEYSYMS: &[(&str, u32)] = &[
    ("Alt", 0xffe9), ("Control", 0xffe3), ("Meta", 0xffeb), ("Shift", SHIFT), ("Enter", 0xff0d), ("\t", 0xff09),
    ("Escape", 0xff1b), ("Backspace", 0xff08), ("Tab", 0xff09), ("Delete", 0xffff), ("Insert", 0xff63),
    ("Home", 0xff50), ("End", 0xff57), ("PageUp", 0xff55), ("PageDown", 0xff56), ("ArrowLeft", 0xff51),
    ("ArrowUp", 0xff52), ("ArrowRight", 0xff53), ("ArrowDown", 0xff54), ("CapsLock", 0xffe5), ("ContextMenu", 0xff67),
];

fn keysym(key: &Key) -> u32 {
    let named = KEYSYMS.iter().find(|(name, _)| *name == key.key).map(|it| it.1);
    named.unwrap_or_else(|| match key.key.parse::<char>() {
        Ok(c) if u32::from(c) < 0x100 => c.into(),
        Ok(c) => 0x100_0000 + u32::from(c),
        // What is left is F1 and on, whose virtual codes start at 112.
        Err(_) => 0xffbe + key.number.saturating_sub(112),
    })
}

pub(super) struct Keyboard<'a> {
    display: &'a Display,
    /// Each key's code, and what it types without and with Shift.
    keys: Vec<(u8, [u32; 2])>,
    unused: Vec<u8>,
    /// How many characters have borrowed a key.
    borrowed: usize,
}

impl<'a> Keyboard<'a> {
    pub(super) fn of(display: &'a Display) -> Asked<Self> {
        let setup = display.connection.setup();
        let map = display
            .connection
            .get_keyboard_mapping(setup.min_keycode, setup.max_keycode - setup.min_keycode + 1)?
            .reply()?;
        let rows = (setup.min_keycode..=setup.max_keycode)
            .zip(map.keysyms.chunks(map.keysyms_per_keycode.max(1).into()));
        let unused =
            rows.clone().filter(|(_, row)| row.iter().all(|it| *it == 0)).map(|it| it.0).collect();
        let keys =
            rows.map(|(code, row)| (code, [row[0], row.get(1).copied().unwrap_or(0)])).collect();
        Ok(Self { display, keys, unused, borrowed: 0 })
    }

    fn bind(&self, code: u8, keysym: u32) -> Asked<()> {
        self.display.connection.change_keyboard_mapping(1, code, 2, &[keysym; 2])?.check()
    }

    /// The codes to press for a keysym.
    fn codes(&mut self, keysym: u32) -> Asked<Vec<u8>> {
        let at = |keysym, level: usize| {
            self.keys.iter().find(|(_, own)| own[level] == keysym).map(|it| it.0)
        };
        if let Some(code) = at(keysym, 0) {
            return Ok(vec![code]);
        }
        if let Some((shift, code)) = at(SHIFT, 0).zip(at(keysym, 1)) {
            return Ok(vec![shift, code]);
        }
        // An application reads the map only as it handles the key, so each is left bound for as long as can be.
        let code = self.unused.get(self.borrowed % self.unused.len().max(1)).copied();
        let code = code.ok_or(x11rb::errors::ConnectionError::UnsupportedExtension)?;
        self.borrowed += 1;
        self.bind(code, keysym).map(|()| std::thread::sleep(BEAT))?;
        Ok(vec![code])
    }

    /// Does `work` with keys down.
    pub(super) fn holding(&mut self, keys: &[Key], work: impl FnOnce() -> Asked<()>) -> Asked<()> {
        let mut codes = Vec::new();
        for key in keys {
            let new: Vec<_> =
                self.codes(keysym(key))?.into_iter().filter(|it| !codes.contains(it)).collect();
            codes.extend(new);
        }
        let send = |kind, code: &u8| self.display.fake(kind, *code, [0, 0]);
        let done = codes
            .iter()
            .try_for_each(|code| send(xproto::KEY_PRESS_EVENT, code))
            .and_then(|()| work());
        codes.iter().rev().try_for_each(|code| send(xproto::KEY_RELEASE_EVENT, code)).and(done)
    }

    /// Stops once the window has lost the keyboard, so that no more lands elsewhere.
    fn strike<'k>(&mut self, window: u32, chords: impl Iterator<Item = &'k [Key]>) -> Result<()> {
        for (keys, sent) in chords.zip(0..) {
            if sent > 0 && !self.display.has_focus(window).unwrap_or(false) {
                return Err(Error::new(
                    Code::OutcomeAmbiguous,
                    format!(
                        "the window lost the focus after {sent} key(s), so the rest were not sent"
                    ),
                ));
            }
            self.holding(keys, || Ok(())).map_err(failure)?;
            std::thread::sleep(BEAT / 8);
        }
        Ok(())
    }

    pub(super) fn press(mut self, window: u32, chords: &[Chord]) -> Result<()> {
        self.strike(window, chords.iter().map(|chord| &*chord.keys))
    }

    /// `state` is that of the modifiers. Under Caps Lock or a second layout, keys type other letters.
    pub(super) fn write(mut self, window: u32, text: &str, state: KeyButMask) -> Result<()> {
        const GROUP: u16 = 0b11 << 13;
        if state.contains(KeyButMask::LOCK) || u16::from(state) & GROUP != 0 {
            return Err(Error::new(
                Code::NotActionable,
                "Caps Lock or a second keyboard layout is on, so keys would type other text",
            ));
        }
        let keys: Vec<_> = text.replace("\r\n", "\n").chars().map(Key::typing).collect();
        self.strike(window, keys.chunks(1))
    }
}

impl Drop for Keyboard<'_> {
    fn drop(&mut self) {
        if self.borrowed > 0 {
            std::thread::sleep(8 * BEAT);
        }
        // A key that stays bound is on no keyboard.
        self.unused.iter().take(self.borrowed).for_each(|code| drop(self.bind(*code, 0)));
    }
}
