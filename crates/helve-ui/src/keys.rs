//! Key chords, from the names that people, X11 and browsers use for keys.

use std::str::FromStr;

use helve_core::text::excerpt;
use serde::{Deserialize, Serialize};

/// A key on a US keyboard, described as the UI Events standard does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Key {
    /// What it means, such as `a` or `Enter`.
    pub key: String,
    /// Where it is, such as `KeyA`. Empty for a character that no key has.
    pub code: String,
    /// Its virtual key code.
    pub number: u32,
}

/// Meaning, virtual key code, and further names. `_` and `-` in a name are ignored.
const NAMED: &[(&str, u32, &[&str])] = &[
    ("Alt", 18, &["option", "opt", "altl", "altr"]),
    ("Control", 17, &["ctrl", "controll", "controlr"]),
    ("Meta", 91, &["cmd", "command", "super", "superl", "superr", "win"]),
    ("Shift", 16, &["shiftl", "shiftr"]),
    ("Enter", 13, &["return", "kpenter", "numpadenter"]),
    ("Escape", 27, &["esc"]),
    ("Backspace", 8, &[]),
    ("Tab", 9, &[]),
    ("Delete", 46, &["del"]),
    ("Insert", 45, &["ins"]),
    ("Home", 36, &[]),
    ("End", 35, &[]),
    ("PageUp", 33, &["prior", "pgup"]),
    ("PageDown", 34, &["next", "pgdn"]),
    ("ArrowLeft", 37, &["left"]),
    ("ArrowUp", 38, &["up"]),
    ("ArrowRight", 39, &["right"]),
    ("ArrowDown", 40, &["down"]),
    ("CapsLock", 20, &[]),
    ("ContextMenu", 93, &["menu"]),
];

/// A character, and its names.
type Sign = (char, &'static str);

/// Place, virtual key code, then the plain and the shifted sign.
const SIGNS: &[(&str, u32, [Sign; 2])] = &[
    ("Space", 32, [(' ', "space spacebar"), (' ', "")]),
    ("Backquote", 192, [('`', "grave backquote backtick"), ('~', "asciitilde tilde")]),
    ("Minus", 189, [('-', "minus dash hyphen"), ('_', "underscore")]),
    ("Equal", 187, [('=', "equal equals"), ('+', "plus")]),
    ("BracketLeft", 219, [('[', "bracketleft"), ('{', "braceleft")]),
    ("BracketRight", 221, [(']', "bracketright"), ('}', "braceright")]),
    ("Backslash", 220, [('\\', "backslash"), ('|', "bar pipe")]),
    ("Semicolon", 186, [(';', "semicolon"), (':', "colon")]),
    ("Quote", 222, [('\'', "apostrophe quote"), ('"', "quotedbl")]),
    ("Comma", 188, [(',', "comma"), ('<', "less")]),
    ("Period", 190, [('.', "period dot"), ('>', "greater")]),
    ("Slash", 191, [('/', "slash"), ('?', "question")]),
    ("Digit1", 49, [('1', ""), ('!', "exclam")]),
    ("Digit2", 50, [('2', ""), ('@', "at")]),
    ("Digit3", 51, [('3', ""), ('#', "numbersign hash")]),
    ("Digit4", 52, [('4', ""), ('$', "dollar")]),
    ("Digit5", 53, [('5', ""), ('%', "percent")]),
    ("Digit6", 54, [('6', ""), ('^', "asciicircum caret")]),
    ("Digit7", 55, [('7', ""), ('&', "ampersand")]),
    ("Digit8", 56, [('8', ""), ('*', "asterisk")]),
    ("Digit9", 57, [('9', ""), ('(', "parenleft")]),
    ("Digit0", 48, [('0', ""), (')', "parenright")]),
];

const NUMPAD_SIGNS: &[(&str, char, u32)] = &[
    ("Multiply", '*', 106),
    ("Add", '+', 107),
    ("Subtract", '-', 109),
    ("Decimal", '.', 110),
    ("Divide", '/', 111),
];

impl Key {
    fn new(key: impl ToString, code: impl ToString, number: u32) -> Self {
        Self { key: key.to_string(), code: code.to_string(), number }
    }

    /// The key that types `c`.
    pub fn typing(c: char) -> Self {
        let upper = c.to_ascii_uppercase();
        match SIGNS.iter().find(|(.., signs)| signs.iter().any(|(sign, _)| *sign == c)) {
            Some((code, number, _)) => Self::new(c, code, *number),
            None if c.is_ascii_alphabetic() => Self::new(c, format!("Key{upper}"), upper.into()),
            None if c == '\n' => Self::new("Enter", "Enter", 13),
            None => Self::new(c, "", 0),
        }
    }

    fn named(name: &str) -> Option<Self> {
        if let Ok(c) = name.parse::<char>() {
            return Some(Self::typing(c.to_ascii_lowercase()));
        }
        let name = name.to_ascii_lowercase().replace(['_', '-'], "");
        let is_it = |(key, _, others): &&(&str, u32, &[&str])| {
            key.eq_ignore_ascii_case(&name) || others.contains(&name.as_str())
        };
        if let Some((key, number, _)) = NAMED.iter().find(is_it) {
            let key = Self::new(key, key, *number);
            let side = if key.modifier() == 0 { "" } else { "Left" };
            return Some(Self { code: key.code.clone() + side, ..key });
        }
        if let Some(n @ 1..=24) = name.strip_prefix('f').and_then(|n| n.parse::<u32>().ok()) {
            return Some(Self::new(format!("F{n}"), format!("F{n}"), 111 + n));
        }
        if let Some(rest) = name.strip_prefix("numpad").or_else(|| name.strip_prefix("kp")) {
            let sign = NUMPAD_SIGNS.iter().find(|(word, ..)| word.eq_ignore_ascii_case(rest));
            return match (sign, rest.parse()) {
                (Some((word, sign, n)), _) => Some(Self::new(sign, format!("Numpad{word}"), *n)),
                (_, Ok(digit @ 0..=9)) => {
                    Some(Self::new(digit, format!("Numpad{digit}"), 96 + digit))
                }
                _ => None,
            };
        }
        let mut signs = SIGNS.iter().flat_map(|(.., signs)| signs);
        let (sign, _) =
            signs.find(|(_, names)| names.split_whitespace().any(|word| word == name))?;
        Some(Self::typing(*sign))
    }

    /// Its bit among Alt (1), Control (2), Meta (4) and Shift (8), or 0.
    pub fn modifier(&self) -> u8 {
        NAMED[..4].iter().position(|(key, ..)| *key == self.key).map_or(0, |bit| 1 << bit)
    }

    /// The character that it types, if it types one.
    pub fn character(&self) -> Option<char> {
        if self.key == "Enter" { Some('\r') } else { self.key.parse().ok() }
    }

    fn shifted(self) -> Self {
        let sign = SIGNS.iter().find(|(code, ..)| *code == self.code).map(|(.., signs)| signs[1].0);
        let letter = self.key.parse::<char>().ok().map(|c| c.to_ascii_uppercase());
        sign.or(letter).map_or(self.clone(), |c| Self { key: c.to_string(), ..self })
    }
}

/// Keys that are pressed in order and released in reverse, such as `ctrl+shift+k`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Chord {
    /// Never empty.
    pub keys: Vec<Key>,
    source: String,
}

impl Chord {
    /// The bits of its modifiers.
    pub fn modifiers(&self) -> u8 {
        self.keys.iter().fold(0, |bits, key| bits | key.modifier())
    }
}

impl FromStr for Chord {
    type Err = String;

    /// Names are joined by `+`, which names its own key where a name is due.
    fn from_str(source: &str) -> Result<Self, String> {
        let (mut keys, mut rest) = (Vec::<Key>::new(), source);
        loop {
            let first = rest.chars().next().map_or(0, char::len_utf8);
            let (name, after) =
                rest.split_at(rest[first..].find('+').map_or(rest.len(), |at| at + first));
            let key = Key::named(name).ok_or_else(|| {
                format!(
                    "`{}` is not a key; use a name such as Return, Tab or Page_Down",
                    excerpt(name, 40)
                )
            })?;
            let has_shift = keys.iter().any(|key| key.key == "Shift");
            keys.push(if has_shift { key.shifted() } else { key });
            match after.strip_prefix('+') {
                Some(after) => rest = after,
                None => return Ok(Self { keys, source: source.to_owned() }),
            }
        }
    }
}

impl TryFrom<String> for Chord {
    type Error = String;

    fn try_from(source: String) -> Result<Self, String> {
        source.parse()
    }
}

impl From<Chord> for String {
    fn from(chord: Chord) -> Self {
        chord.source
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn described(source: &str) -> String {
        let keys = source.parse::<Chord>().unwrap().keys;
        keys.iter()
            .map(|k| format!("{}/{}/{}", k.key, k.code, k.number))
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[test]
    fn names_of_every_tradition() {
        assert_eq!(described("Return"), "Enter/Enter/13");
        assert_eq!(described("Page_Down"), "PageDown/PageDown/34");
        assert_eq!(described("Control_L+A"), "Control/ControlLeft/17 a/KeyA/65");
        assert_eq!(described("shift+a"), "Shift/ShiftLeft/16 A/KeyA/65");
        assert_eq!(described("shift+2"), "Shift/ShiftLeft/16 @/Digit2/50");
        assert_eq!(described("cmd++"), "Meta/MetaLeft/91 +/Equal/187");
        assert_eq!(described("plus+KP_7+F12"), "+/Equal/187 7/Numpad7/103 F12/F12/123");
        for wrong in ["", "ctrl+", "hello", "f25", "__"] {
            assert!(wrong.parse::<Chord>().is_err(), "{wrong}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn any_character_is_a_key_in_any_place(a: char, b: char) {
            let chord: Chord = format!("{a}+{b}").parse().unwrap();
            prop_assert_eq!(chord.keys, [a, b].map(|c| Key::typing(c.to_ascii_lowercase())));
        }
    }
}
