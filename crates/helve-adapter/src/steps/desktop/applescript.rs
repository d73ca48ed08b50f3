//! Putting values into an AppleScript so that they stay values.
//!
//! Each is declared as a property before the author's first line, where its place is certain.
//! A hole becomes only that property's name, so no value is ever among the author's code.

use serde_json::Value;

use crate::value;

/// A piece of a script.
pub(super) enum Piece<'a> {
    Source(&'a str),
    Hole(Value),
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Code,
    /// A string that opens at this byte, and whether a hole has been met in it.
    Text(usize, bool),
    /// A comment, a `|name|` or a `«code»`, which one of these characters ends.
    Until(&'static str),
    /// This many `(* *)` comments.
    Block(usize),
}

fn quoted(text: &str) -> String {
    let escapes = [("\\", "\\\\"), ("\"", "\\\""), ("\n", "\\n"), ("\r", "\\r"), ("\t", "\\t")];
    let text = escapes.iter().fold(text.to_owned(), |text, (from, to)| text.replace(from, to));
    format!("\"{text}\"")
}

/// Copies `source` to `body`, and gives the place at its end.
fn copy(source: &str, body: &mut String, mut place: Place) -> Place {
    let mut rest = source.chars().peekable();
    while let Some(c) = rest.next() {
        let at = body.len();
        body.push(c);
        let mut then = |next: char| rest.next_if_eq(&next).map(|next| body.push(next)).is_some();
        place = match (place, c) {
            (Place::Code, '"') => Place::Text(at, false),
            (Place::Code, '|') => Place::Until("|"),
            (Place::Code, '«') => Place::Until("»"),
            (Place::Code, '#') => Place::Until("\r\n"),
            (Place::Code, '-') if then('-') => Place::Until("\r\n"),
            (Place::Code, '(') if then('*') => Place::Block(1),
            (Place::Block(depth), '(') if then('*') => Place::Block(depth + 1),
            (Place::Block(1), '*') if then(')') => Place::Code,
            (Place::Block(depth), '*') if then(')') => Place::Block(depth - 1),
            (Place::Text(..), '\\') => {
                body.extend(rest.next());
                place
            }
            // The pieces that were joined stay one operand, as the string was.
            (Place::Text(start, true), '"') => {
                body.insert(start, '(');
                body.push(')');
                Place::Code
            }
            (Place::Text(..), '"') => Place::Code,
            (Place::Until(ends), _) if ends.contains(c) => Place::Code,
            _ => place,
        };
    }
    place
}

/// The whole script.
pub(super) fn assemble(pieces: &[Piece<'_>]) -> String {
    let (mut head, mut body, mut place) = (String::new(), String::new(), Place::Code);
    for (at, piece) in pieces.iter().enumerate() {
        let value = match piece {
            Piece::Source(source) => {
                place = copy(source, &mut body, place);
                continue;
            }
            Piece::Hole(value) => value,
        };
        let name = format!("helve_value_{at}");
        let literal = match (value, place) {
            (Value::Number(_) | Value::Bool(_), Place::Code) => value.to_string(),
            (Value::Null, _) => quoted(""),
            _ => quoted(&value::to_text(value)),
        };
        head += &format!("property {name} : {literal}\n");
        match place {
            Place::Text(start, _) => {
                body += &format!("\" & {name} & \"");
                place = Place::Text(start, true);
            }
            _ => body += &name,
        }
    }
    head + &body
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn around(before: &str, value: impl Into<Value>, after: &str) -> String {
        assemble(&[Piece::Source(before), Piece::Hole(value.into()), Piece::Source(after)])
    }

    #[test]
    fn a_hole_is_a_name_in_code_and_is_joined_into_a_string() {
        assert_eq!(around("delay ", 2, ""), "property helve_value_1 : 2\ndelay helve_value_1");
        for before in ["", "-- a \" mark\n", "(* (* \" *) *) ", "|a\"b| ", "\"\\\"--\" & "] {
            assert_eq!(
                around(&format!("{before}length of \"<"), 2, ">\" + 1"),
                format!(
                    "property helve_value_1 : \"2\"\n{before}length of (\"<\" & helve_value_1 & \">\") + 1"
                )
            );
        }
    }

    proptest! {
        #[test]
        fn a_value_is_one_string_and_changes_no_code(
            before in r#"[a"\\|#(*)«» \n-]{0,12}"#,
            value in r#"[an"\\&(*)“é \t\r\n-]{0,12}"#,
        ) {
            let (script, blank) = (around(&before, &*value, "\" end"), around(&before, "", "\" end"));
            let (head, body) = script.split_once('\n').unwrap();
            prop_assert_eq!(body, blank.split_once('\n').unwrap().1);
            // JSON has the same five escapes.
            let literal = head.strip_prefix("property helve_value_1 : ").unwrap();
            prop_assert_eq!(serde_json::from_str::<String>(literal).unwrap(), value);
        }
    }
}
