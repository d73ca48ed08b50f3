//! RSS and Atom entries as rows of strings.
//!
//! No tree is built, so a fault in one entry cannot affect the next and nesting
//! costs nothing: each lookup is one scan of one entry.

use helve_core::Object;
use serde_json::Value;

use crate::markup::{Tag, Token, Tokens};
use crate::{entities, one_line};

/// Whether the root element is that of RSS, RDF or Atom, with or without entries.
pub fn is_feed(text: &str) -> bool {
    let root = Tokens::new(text).tags().next();
    root.is_some_and(|root| matches!(root.name.rsplit(':').next(), Some("rss" | "RDF" | "feed")))
}

/// One row per Atom `entry`, or else per RSS `item`.
///
/// `fields` pairs each key with an element name, or with a dotted path whose
/// matches are all joined. Without it, rows have `title`, `description`, `link`,
/// `url`, `pubDate` and `guid`.
pub fn rows(text: &str, fields: &[(String, String)]) -> Vec<Value> {
    let is_atom = Tokens::new(text).tags().any(|tag| tag.name == "entry");
    let row = |entry| match fields {
        [] if is_atom => atom_row(entry),
        [] => rss_row(entry),
        _ => chosen_row(entry, fields),
    };
    let entries = elements(text, if is_atom { "entry" } else { "item" });
    entries.map(|entry| Value::Object(row(entry.inner))).collect()
}

fn rss_row(item: &str) -> Object {
    standard_row(["title", "description", "link", "pubDate", "guid"].map(|name| first(item, name)))
}

fn atom_row(entry: &str) -> Object {
    let either = |name, other| match first(entry, name) {
        value if value.is_empty() => first(entry, other),
        value => value,
    };
    let links = || Tokens::new(entry).tags().filter(|tag| tag.name == "link");
    let href = |link: Tag<'_>| link.attribute("href").map(clean);
    let link = links()
        .filter(|link| link.attribute("rel") == Some("alternate"))
        .chain(links())
        .find_map(href);
    standard_row([
        first(entry, "title"),
        either("content", "summary"),
        link.unwrap_or_default(),
        either("published", "updated"),
        first(entry, "id"),
    ])
}

fn standard_row([title, description, link, date, id]: [String; 5]) -> Object {
    let keys = ["title", "description", "link", "url", "pubDate", "guid"];
    let values = [title, description, link.clone(), link, date, id];
    keys.into_iter().map(String::from).zip(values.map(Value::from)).collect()
}

fn chosen_row(entry: &str, fields: &[(String, String)]) -> Object {
    let value = |path: &str| if path.contains('.') { all(entry, path) } else { first(entry, path) };
    let mut row: Object =
        fields.iter().map(|(key, path)| (key.clone(), value(path).into())).collect();
    let filled = |key| row.get(key).filter(|value| *value != "");
    if let (Some(link), None) = (filled("link"), filled("url")) {
        row.insert("url".to_owned(), link.clone());
    }
    row
}

fn first(entry: &str, name: &str) -> String {
    elements(entry, name).next().map(Element::value).unwrap_or_default()
}

fn all(entry: &str, path: &str) -> String {
    let mut matches = vec![Element { inner: entry, closed: true }];
    for name in path.split('.').filter(|name| !name.is_empty()) {
        matches = matches.iter().flat_map(|parent| elements(parent.inner, name)).collect();
    }
    let values = matches.into_iter().map(Element::value).filter(|value| !value.is_empty());
    values.collect::<Vec<_>>().join(", ")
}

struct Element<'a> {
    /// Up to the end tag or, without one, to the next element of the same name.
    inner: &'a str,
    closed: bool,
}

impl Element<'_> {
    /// Inner markup is kept, unless a missing end tag makes it the siblings'.
    fn value(self) -> String {
        let own: String = Tokens::new(self.inner)
            .take_while(|(token, _)| {
                self.closed || !matches!(token, Token::Start(_) | Token::End(_))
            })
            .map(|(token, source)| if let Token::Literal(text) = token { text } else { source })
            .collect();
        clean(&own)
    }
}

fn clean(text: &str) -> String {
    one_line(&entities::decode(text))
}

/// The elements called `name` anywhere in `text`.
fn elements<'a>(mut text: &'a str, name: &str) -> impl Iterator<Item = Element<'a>> {
    std::iter::from_fn(move || {
        let mut tokens = Tokens::new(text);
        let tag = tokens.find_map(|(token, _)| match token {
            Token::Start(tag) if tag.name == name => Some(tag),
            _ => None,
        })?;
        let body = tokens.rest();
        let (mut length, mut closed) = (0, tag.self_closing);
        while !closed && let Some((token, source)) = tokens.next() {
            match token {
                Token::End(end) if end == name => closed = true,
                Token::Start(next) if next.name == name => break,
                _ => length += source.len(),
            }
        }
        text = &body[length..];
        Some(Element { inner: &body[..length], closed })
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn read(text: &str, fields: &[(&str, &str)]) -> Value {
        let fields: Vec<_> = fields.iter().map(|&(key, path)| (key.into(), path.into())).collect();
        rows(text, &fields).into()
    }

    #[test]
    fn rss_values_are_unwrapped_and_keep_their_markup() {
        let feed = "<items/><item id='1'><title> Ash &amp;amp;\n<![CDATA[<entry></item>]]></title>
            <link>/a?b&c</link><description>A <b>haft</b></description><guid/></item>";
        let row = json!({"title": "Ash & <entry></item>", "description": "A <b>haft</b>",
            "link": "/a?b&c", "url": "/a?b&c", "pubDate": "", "guid": ""});
        assert_eq!(read(feed, &[]), json!([row]));
    }

    #[test]
    fn atom_falls_back_element_by_element() {
        let feed = "<entry xml:lang='en'><id>7</id><link href='/self' rel='self'/><content src='x'/>
            <link href='/7' rel='alternate'/><summary>Brief</summary><updated>May</updated></entry>";
        let row = json!({"title": "", "description": "Brief", "link": "/7", "url": "/7",
            "pubDate": "May", "guid": "7"});
        assert_eq!(read(feed, &[]), json!([row]));
    }

    #[test]
    fn fields_choose_the_keys() {
        let feed = "<item><dc:by>Ann</dc:by><dc:by>Bo</dc:by><link>/1</link><name>no</name>
            <who><name>Cy</name></who><who><name/></who><who><name>Di</name></who></item>";
        assert_eq!(
            read(feed, &[("by", "dc:by"), ("who", "who.name"), ("link", "link")]),
            json!([{"by": "Ann", "who": "Cy, Di", "link": "/1", "url": "/1"}])
        );
    }

    #[test]
    fn a_feed_is_known_by_its_root() {
        for feed in ["\u{feff}<?xml version='1.0'?><!-- a --><rss/>", "<rdf:RDF>", "<a:feed>"] {
            assert!(is_feed(feed), "{feed}");
        }
        for other in ["", "Sign in", "<!DOCTYPE html><html><rss>", "<feedback>"] {
            assert!(!is_feed(other), "{other}");
        }
    }

    #[test]
    fn missing_end_tags_lose_nothing() {
        let feed = "<item><title>One<guid>1</guid><item><title>Two";
        assert_eq!(read(feed, &[("t", "title")]), json!([{"t": "One"}, {"t": "Two"}]));
        assert_eq!(read("<rss><channel/></rss>", &[]), json!([]));
    }

    #[test]
    fn hostile_feeds_are_scanned_once() {
        for piece in ["<title>", "<a x='", "<![CDATA[", "<!--", "&", "<"] {
            let feed = format!("<item>{}", piece.repeat(50_000));
            assert_eq!(rows(&feed, &[]).len(), 1);
        }
    }

    proptest! {
        #[test]
        fn noise_in_one_item_spares_the_next(noise in "(<|>|/|title|b|&|=|\"|'| |é){0,30}") {
            let feed = format!("<item>{noise}</item><item><title>Safe</title></item>");
            prop_assert_eq!(&rows(&feed, &[])[1]["title"], "Safe");
        }
    }
}
