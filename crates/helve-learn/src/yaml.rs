//! Writing YAML in which given text stays that text, and is never a template.

use serde_json::Value;

/// A part of a file.
#[derive(Clone, Debug)]
pub(crate) enum Yaml {
    /// A value as it is to be written.
    Written(String),
    List(Vec<Yaml>),
    Map(Vec<(String, Yaml)>),
    /// A list or a map on one line.
    Inline(Box<Yaml>),
}

/// `text` in double quotes, which YAML and JavaScript read alike.
pub(crate) fn quoted(text: &str) -> String {
    let escape = |c: char| match c {
        '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
            format!("\\u{:04x}", u32::from(c))
        }
        _ => c.to_string(),
    };
    Value::from(text).to_string().chars().map(escape).collect()
}

fn is_plain(text: &str, is_inline: bool) -> bool {
    let is_fit = |c: char| {
        c.is_ascii_alphanumeric()
            || "_-./ ".contains(c)
            || (!is_inline && ":$?|(){}[]'=&%,@+".contains(c))
    };
    let is_word =
        ["true", "false", "null", "yes", "no", "on", "off"].contains(&&*text.to_lowercase());
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_' || c == '$')
        && text.chars().all(is_fit)
        && !(is_word || text.ends_with([' ', ':']) || text.contains(": "))
}

fn scalar(text: &str, is_inline: bool) -> String {
    if is_plain(text, is_inline) { text.to_owned() } else { quoted(text) }
}

/// The template that gives `text`.
pub(crate) fn literal(text: &str) -> String {
    text.replace("${{", "${{ '$' }}{{")
}

pub(crate) fn hole(expression: &str) -> String {
    format!("${{{{ {expression} }}}}")
}

/// What follows a value in order to take its field `key`.
pub(crate) fn member(key: &str, is_optional: bool) -> String {
    let is_name = key.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let is_simple = key.chars().all(|c| c.is_alphanumeric() || " _-:@#$./".contains(c));
    let guard = if is_optional { "?." } else { "" };
    match (is_name, is_simple) {
        (true, _) => format!("{}{key}", if is_optional { guard } else { "." }),
        (_, true) => format!("{guard}['{key}']"),
        _ => format!("{guard}[{}]", quoted(key).replace(']', "\\u005d")),
    }
}

impl Yaml {
    /// Text that is not read as a template, or else is one already.
    pub(crate) fn text(text: impl AsRef<str>) -> Self {
        Self::Written(quoted(text.as_ref()))
    }

    /// A value that is not read as a template.
    pub(crate) fn value(value: impl Into<Value>) -> Self {
        match value.into() {
            Value::String(text) => Self::text(text),
            other => Self::Written(other.to_string()),
        }
    }

    pub(crate) fn map<K: Into<String>>(pairs: impl IntoIterator<Item = (K, Self)>) -> Self {
        Self::Map(pairs.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    pub(crate) fn words(words: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::List(words.into_iter().map(Self::text).collect()).inline()
    }

    pub(crate) fn inline(self) -> Self {
        Self::Inline(self.into())
    }

    fn on_one_line(&self, is_inline: bool) -> Option<String> {
        let each = |item: &Self| item.on_one_line(true).unwrap_or_default();
        let pair =
            |(key, value): &(String, Self)| format!("{}: {}", scalar(key, true), each(value));
        Some(match self {
            Self::Written(written) => match serde_json::from_str::<String>(written) {
                Ok(text) => scalar(&text, is_inline),
                Err(_) => written.clone(),
            },
            Self::Inline(inner) => each(inner),
            Self::Map(pairs) if pairs.is_empty() => "{}".to_owned(),
            Self::List(items) if is_inline || items.is_empty() => {
                format!("[{}]", items.iter().map(each).collect::<Vec<_>>().join(", "))
            }
            Self::Map(pairs) if is_inline => {
                format!("{{ {} }}", pairs.iter().map(pair).collect::<Vec<_>>().join(", "))
            }
            Self::List(_) | Self::Map(_) => return None,
        })
    }

    fn lines(&self) -> Vec<String> {
        let indented = |lines: Vec<String>| lines.into_iter().map(|line| format!("  {line}"));
        let pair = |(key, value): &(String, Self)| match value.on_one_line(false) {
            Some(line) => vec![format!("{}: {line}", scalar(key, true))],
            None => [format!("{}:", scalar(key, true))]
                .into_iter()
                .chain(indented(value.lines()))
                .collect(),
        };
        let item = |item: &Self| {
            let mut lines: Vec<_> = indented(item.lines()).collect();
            lines[0].replace_range(..1, "-");
            lines
        };
        match (self.on_one_line(false), self) {
            (None, Self::Map(pairs)) => pairs.iter().flat_map(pair).collect(),
            (None, Self::List(items)) => items.iter().flat_map(item).collect(),
            (line, _) => Vec::from_iter(line),
        }
    }

    /// A whole file, under comments that are this crate's own words.
    pub(crate) fn into_file(self, comments: &[&str]) -> String {
        let comments = comments.iter().map(|line| format!("# {line}"));
        comments.chain(self.lines()).map(|line| line + "\n").collect()
    }
}

#[cfg(test)]
mod tests {
    use helve_format::Adapter;
    use helve_format::step::Action;
    use helve_format::template::{Head, Part, Tree};
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn text_stays_text(text in r#"(\$\{\{|\}\}|env\.A|true|: | #|[-'"\\\[\]{},&*!|>%@`?$a0.é\u{85}\u{2028}\n\t ]){0,8}"#, is_inline: bool) {
            let set = Yaml::map([(text.clone(), Yaml::text(literal(&text)))]);
            let step = Yaml::map([("set", if is_inline { set.inline() } else { set })]);
            let file = Yaml::map([("helve", Yaml::value(1)), ("operation_effect", Yaml::text("read")), ("pipeline", Yaml::List(vec![step]))]);
            let adapter = Adapter::alone(helve_core::OpId::new("a", "b").unwrap(), &file.into_file(&[])).unwrap();
            let Action::Set(pairs) = &adapter.pipeline[0].actions[0] else { panic!() };
            let (key, Tree::Text(template)) = &pairs[0] else { panic!() };
            let part = |part: &Part| match part {
                Part::Text(text) => text.clone(),
                Part::Hole(hole) => if let Head::Literal(value) = &hole.head { value.as_str().unwrap().to_owned() } else { panic!() },
            };
            prop_assert_eq!((key, &template.parts.iter().map(part).collect::<String>()), (&text, &text));
        }
    }
}
