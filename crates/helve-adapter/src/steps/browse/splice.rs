//! Putting values into the source of a page's script so that they stay values.
//!
//! In code, a hole becomes a literal; in a string, a pattern or a comment, it becomes that
//! text. Either way every character but letters and digits is escaped, so even where the
//! place is misjudged, a value cannot close a quote or call anything.

use std::fmt::Write;

use helve_core::Result;
use helve_format::template::{FilterName, Part, Template};
use serde_json::Value;

use crate::scope::Scope;

fn escaped(text: &str) -> String {
    text.encode_utf16().fold(String::new(), |mut all, unit| {
        match u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric) {
            Some(plain) => all.push(plain.into()),
            None => write!(all, "\\u{unit:04x}").expect("a string takes any text"),
        }
        all
    })
}

/// An expression that gives `value`.
pub(super) fn literal(value: &Value) -> String {
    match value {
        Value::String(text) => format!("\"{}\"", escaped(text)),
        Value::Array(_) | Value::Object(_) => {
            format!("JSON.parse(\"{}\")", escaped(&value.to_string()))
        }
        scalar => format!("({scalar})"),
    }
}

/// Whether the end of `source` is in code.
fn ends_in_code(source: &str) -> bool {
    // What closes each construct that is open, the innermost last.
    let (mut open, mut rest, mut last_in_code) = (Vec::<&str>::new(), source, 0);
    while let Some(c) = rest.chars().next() {
        let at = source.len() - rest.len();
        let before = source[..last_in_code].trim_end();
        let mut length = c.len_utf8();
        match (open.last().copied(), c) {
            (Some(end), _) if rest.starts_with(end) => length = open.pop().map_or(length, str::len),
            (Some("'" | "\"" | "`" | "/" | "]"), '\\') => {
                length += rest[1..].chars().next().map_or(0, char::len_utf8)
            }
            (Some("`"), '$') if rest.starts_with("${") => {
                open.push("}");
                length = 2;
            }
            (Some("/"), '[') => open.push("]"),
            (None | Some("}"), '/') if rest.starts_with("//") => open.push("\n"),
            (None | Some("}"), '/') if rest.starts_with("/*") => {
                open.push("*/");
                length = 2;
            }
            // After a value a slash divides.
            (None | Some("}"), '/')
                if before.ends_with("return")
                    || !before
                        .ends_with(|c: char| c.is_alphanumeric() || ")]_$\"'`".contains(c)) =>
            {
                open.push("/")
            }
            (None | Some("}"), '\'' | '"' | '`') => open.push(&rest[..1]),
            (None | Some("}"), '{') => open.push("}"),
            _ => {}
        }
        if matches!(open.last(), None | Some(&"}")) && !c.is_whitespace() && !rest.starts_with("*/")
        {
            last_in_code = at + length;
        }
        rest = &rest[length..];
    }
    matches!(open.last(), None | Some(&"}"))
}

pub(in crate::steps) fn script<'a>(scope: Scope<'a>, template: &'a Template) -> Result<String> {
    let mut source = String::new();
    for part in &template.parts {
        let expression = match part {
            Part::Text(text) => {
                source += text;
                continue;
            }
            Part::Hole(expression) => expression,
        };
        let value = scope.evaluate(expression)?;
        if !ends_in_code(&source) {
            source += &escaped(&value.text());
            continue;
        }
        let is_json =
            expression.filters.last().is_some_and(|filter| filter.name == Ok(FilterName::Json));
        // Without `helve: 1`, text that spells a number or a truth has always become one.
        let is_scalar =
            |value: &Value| !scope.run.is_strict() && (value.is_number() || value.is_boolean());
        let parsed = value.text().parse().ok().filter(|parsed| is_json || is_scalar(parsed));
        source += &parsed
            .or_else(|| value.into_json())
            .map_or("undefined".to_owned(), |value| literal(&value));
    }
    Ok(source)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn code_is_told_from_text() {
        let code = [
            "",
            "f('a\\'b', ",
            "`${",
            "`a${{}}` + ",
            "/['/]/.test(",
            "a / 2 + ",
            "// it's\n",
            "/* ' */ ",
            "return /'/ + ",
        ];
        let text = ["'", "x = \"a'", "`a${b}", "`${'", "// ", "/* *", "s.match(/", "'\\'"];
        assert_eq!(code.map(ends_in_code), [true; 9]);
        assert_eq!(text.map(ends_in_code), [false; 8]);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 64, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn any_text_stays_that_text(text in "['\"`$\\\\{}/*\n\u{2028}a-c();😀]{0,16}") {
            let (inside, whole) = (escaped(&text), literal(&serde_json::json!([text])));
            let source = format!("['{inside}', \"{inside}\", `{inside}` /* {inside} */, {whole}[0]] // {inside}");
            let runtime = rquickjs::Runtime::new().unwrap();
            let seen = rquickjs::Context::full(&runtime).unwrap().with(|js| js.eval::<Vec<String>, _>(source).unwrap());
            prop_assert_eq!(seen, vec![text; 4]);
        }
    }
}
