//! The keyboard. Keys go to whatever has the focus, in whichever frame.

use helve_core::{Code, Error, Result};
use helve_ui::keys::{Chord, Key};
use serde_json::{Value, json};

use super::Page;
use super::navigate::Mark;

const ALT: u8 = 1;
const CONTROL: u8 = 2;
const META: u8 = 4;
const SHIFT: u8 = 8;

/// On macOS these belong to the system's menus, so the browser must be told of them.
const COMMANDS: [(&str, &str); 5] =
    [("a", "selectAll"), ("c", "copy"), ("v", "paste"), ("x", "cut"), ("z", "undo")];

fn event(key: &Key, modifiers: u8, is_down: bool) -> Value {
    let typed = key.character().filter(|_| is_down && modifiers & (ALT | CONTROL | META) == 0);
    let kind = match (is_down, typed) {
        (true, Some(_)) => "keyDown",
        (true, None) => "rawKeyDown",
        (false, _) => "keyUp",
    };
    let command =
        COMMANDS.iter().find(|(letter, _)| is_down && modifiers == META && *letter == key.key);
    json!({
        "type": kind,
        "key": key.key,
        "code": key.code,
        "windowsVirtualKeyCode": key.number,
        "modifiers": modifiers,
        "isKeypad": key.code.starts_with("Numpad"),
        "text": String::from_iter(typed),
        "commands": Vec::from_iter(command.map(|(_, command)| command)),
    })
}

/// Whether people press this for the browser itself, which input to a page never reaches.
fn is_browsers(chord: &Chord) -> bool {
    let key = chord.keys.last().map_or("", |key| &key.key);
    key == "F5"
        || (matches!(chord.modifiers(), CONTROL | META)
            && ["l", "n", "r", "t", "w", "Tab"].contains(&key))
}

impl Page<'_> {
    async fn key(&self, mark: &Mark, key: &Key, modifiers: u8, is_down: bool) -> Result<()> {
        self.unless_gone(mark, self.input("Input.dispatchKeyEvent", event(key, modifiers, is_down)))
            .await
            .map(drop)
    }

    pub(super) async fn strike_key(&self, mark: &Mark, keys: &[Key]) -> Result<()> {
        let mut held = 0;
        for key in keys {
            held |= key.modifier();
            self.key(mark, key, held, true).await?;
        }
        for key in keys.iter().rev() {
            held &= !key.modifier();
            self.key(mark, key, held, false).await?;
        }
        Ok(())
    }

    pub(crate) async fn press(&self, chords: &[Chord], repeat: usize) -> Result<()> {
        if chords.iter().any(is_browsers) {
            self.visit.notice("the page got these keys, but the browser's own shortcuts do not answer them; use `open` and `tab`".to_owned());
        }
        // This also fails on a hung page, which would get the keys long after the call.
        self.learn_passwords().await?;
        let mark = self.mark(&self.top()?)?;
        for chord in chords.iter().cycle().take(chords.len() * repeat) {
            self.strike_key(&mark, &chord.keys).await?;
        }
        self.react(&mark).await
    }

    /// Presses a chord's keys and leaves them down, or lets go of them.
    pub(crate) async fn hold_keys(&self, chord: &Chord, is_down: bool) -> Result<()> {
        self.learn_passwords().await?;
        let mark = self.mark(&self.top()?)?;
        for key in &chord.keys {
            self.key(&mark, key, if is_down { chord.modifiers() } else { 0 }, is_down).await?;
        }
        self.react(&mark).await
    }

    /// Types text key by key, as fields that suggest as one types need.
    pub(crate) async fn type_text(&self, text: &str) -> Result<()> {
        let (has_focus, is_password): (bool, bool) = self.call("focusIs", &[]).await?;
        if is_password {
            let password = text.split(['\r', '\n']).next().unwrap_or_default();
            self.browser().state().redactor.learn(password);
        }
        if !has_focus {
            return Err(Error::new(
                Code::NotActionable,
                "nothing has the focus, so the text would go nowhere",
            )
            .suggest("Click a field first."));
        }
        let mark = self.mark(&self.top()?)?;
        for c in text.replace("\r\n", "\n").chars() {
            let key = Key::typing(c);
            if key.code.is_empty() {
                self.unless_gone(&mark, self.input("Input.insertText", json!({ "text": c })))
                    .await?;
                continue;
            }
            let shift = if c.is_ascii_uppercase() { SHIFT } else { 0 };
            self.key(&mark, &key, shift, true).await?;
            self.key(&mark, &key, shift, false).await?;
        }
        self.react(&mark).await
    }
}
