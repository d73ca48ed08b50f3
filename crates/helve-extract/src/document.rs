//! Turns whatever an address served into an `evidence-document.v1` object: its
//! readable content, an outline, and where and when it was fetched.
//!
//! The hash and `char_count` always describe exactly the `content` returned.

mod evidence;
mod kind;
mod outline;
mod syndication;

use helve_core::{Code, Error, Result, json};
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use self::evidence::{Content, Format};
use self::kind::Kind;
use crate::charset::{self, Undeclared};
use crate::html::{self, dom, furniture, gate};
use crate::{media, pdf};

helve_core::words! {
    /// The form in which a page's content is wanted.
    pub enum Rendering {
        /// The main content, with its structure and links.
        Markdown = "markdown",
        /// The same without any markup.
        Text = "text",
        /// The source, decoded but otherwise untouched.
        Html = "html",
    }
}

/// What to return, and how much of it.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The form of `content`. JSON, XML and plain text have only their own.
    pub rendering: Rendering,
    /// The most characters of `content`.
    pub max_chars: usize,
    /// The most entries in `links`.
    pub max_links: usize,
}

/// Where a document came from.
#[derive(Clone, Copy, Debug)]
pub struct Retrieved<'a> {
    /// The address that was asked for.
    pub source_url: &'a str,
    /// The address after redirects; a `file:` URL for a local file.
    pub url: &'a Url,
    /// The declared media type, with any parameters.
    pub content_type: Option<&'a str>,
    /// The response's status, if there was a response.
    pub http_status: Option<u16>,
    /// When it was fetched, in ISO 8601.
    pub retrieved_at: &'a str,
}

/// Reads HTML, JSON, a feed, other XML, Markdown or text. A PDF goes through
/// [`pdf::pages`] and [`from_pdf`] instead.
pub fn read(bytes: &[u8], from: &Retrieved<'_>, options: &Options) -> Result<Value> {
    read_with(Scripts::Pending, bytes, from, options)
}

/// As [`read`], for the markup of a page whose scripts have run.
pub fn read_rendered(bytes: &[u8], from: &Retrieved<'_>, options: &Options) -> Result<Value> {
    read_with(Scripts::Done, bytes, from, options)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Scripts {
    Pending,
    Done,
}

fn read_with(
    scripts: Scripts,
    bytes: &[u8],
    from: &Retrieved<'_>,
    options: &Options,
) -> Result<Value> {
    kind::refuse_binary(bytes, from.content_type)?;
    let text = charset::decode(bytes, from.content_type, Undeclared::Guess);
    if text.trim().is_empty() {
        return Err(no_text());
    }
    let kind = Kind::of(&text, from);
    let mut content = match kind {
        Kind::Html => read_html(&text, from.url, scripts)?,
        Kind::Json => read_json(&text, from.url)?,
        Kind::Feed => syndication::read_xml(&text, from.url)?
            .unwrap_or_else(|| Content::new(Format::Xml, text.as_ref())),
        Kind::Xml => Content::new(Format::Xml, text.as_ref()),
        Kind::Markdown => Content::new(Format::Markdown, text.as_ref()),
        Kind::Text => Content::new(Format::Text, text.as_ref()),
    };
    match (options.rendering, kind) {
        (Rendering::Html, Kind::Html) => content.present(Format::Html, text.into_owned()),
        (Rendering::Html, Kind::Json) => return Err(no_html("JSON")),
        (Rendering::Text, _) if content.format == Format::Markdown => {
            content.present(Format::Text, outline::plain_text(&content.text));
        }
        _ => {}
    }
    let declared = from.content_type.map(media::essence).filter(|declared| !declared.is_empty());
    let content_type = declared.as_deref().unwrap_or(kind.media_type());
    Ok(evidence::document(content, content_type, from, options))
}

/// The document for decoded PDF pages. It adds `page_count`, `first_page` and
/// `last_page`, and is `truncated` if any page was left out.
pub fn from_pdf(pages: &pdf::Pages, from: &Retrieved<'_>, options: &Options) -> Result<Value> {
    if options.rendering == Rendering::Html {
        return Err(no_html("a PDF"));
    }
    let mut text = String::new();
    for page in pages.texts.iter().filter(|page| !page.trim().is_empty()) {
        text.extend([if text.is_empty() { "" } else { "\n\n" }, page]);
    }
    if text.is_empty() {
        return Err(no_text().suggest("Try other pages. Scanned pages hold images, not text."));
    }
    let content = Content { title: pages.title.clone(), ..Content::new(Format::PdfText, text) };
    let mut document = evidence::document(content, "application/pdf", from, options);
    let count = pages.texts.len() as u64;
    document["page_count"] = pages.total.into();
    document["first_page"] = pages.first.into();
    document["last_page"] = (u64::from(pages.first) + count - 1).into();
    if count < pages.total.into() {
        document["truncated"] = true.into();
    }
    Ok(document)
}

fn read_html(source: &str, url: &Url, scripts: Scripts) -> Result<Content> {
    let document = dom::parse(source)?;
    let title = dom::title(&document);
    let base = document.select_single("base[href]").attr("href");
    let base = base.and_then(|href| url.join(&href).ok()).filter(is_usable_base);
    let scripted = document.select_single("script:not([type*=json])").exists();

    dom::remove_unreadable(&document);
    gate::refuse_challenge(source, &document)?;
    let empty_mount = gate::has_empty_mount(&document);
    let root = furniture::content(&document);
    let markdown = html::render(root, Some(base.as_ref().unwrap_or(url)))?;
    if scripted && scripts == Scripts::Pending {
        gate::refuse_shell(&markdown, empty_mount)?;
    }
    if markdown.is_empty() {
        return Err(no_text());
    }
    // A title is usually the opening heading and the site's name.
    let opening = markdown.lines().next().and_then(|line| line.strip_prefix("## "));
    let has_h1 = root.descendants_it().any(|node| node.has_name("h1"));
    let missing_title = title
        .as_deref()
        .filter(|title| !has_h1 && !opening.is_some_and(|heading| title.starts_with(heading)));
    let markdown = html::under_title(missing_title, markdown);
    Ok(Content { title, ..Content::new(Format::Markdown, markdown) })
}

fn is_usable_base(base: &Url) -> bool {
    !base.cannot_be_a_base() && base.as_str().len() <= html::MAX_URL_BYTES
}

/// JSON is checked but never rebuilt, so its numbers and keys stay as written.
fn read_json(text: &str, url: &Url) -> Result<Content> {
    #[derive(Default, Deserialize)]
    struct Labels {
        title: Option<Value>,
        name: Option<Value>,
        version: Option<Value>,
    }

    if !kind::is_json(text) {
        json::parse(text, "the document", Code::InvalidContent)?;
    }
    let text = text.trim();
    let labels = text.starts_with('{').then(|| serde_json::from_str(text).ok());
    let Labels { title, name, version } = labels.flatten().unwrap_or_default();
    let is_feed = version.is_some_and(|v| v.as_str().is_some_and(|v| v.contains("jsonfeed.org")));
    if is_feed && let Some(feed) = syndication::read(text, url)? {
        return Ok(feed);
    }
    let title = [title, name].iter().flatten().find_map(Value::as_str).map(str::to_owned);
    Ok(Content { title, ..Content::new(Format::Json, text) })
}

fn no_text() -> Error {
    Error::new(Code::InvalidContent, "the document holds no text")
}

fn no_html(what: &str) -> Error {
    Error::new(Code::UnsupportedRepresentation, format!("{what} has no HTML source"))
        .suggest("Use `--as markdown` or `--as text`.")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const OPTIONS: Options =
        Options { rendering: Rendering::Markdown, max_chars: 1000, max_links: 10 };

    fn with_source<T>(content_type: Option<&str>, read: impl FnOnce(&Retrieved<'_>) -> T) -> T {
        read(&Retrieved {
            source_url: "http://yard.example/old",
            url: &Url::parse("https://yard.example/docs/ash?utm_source=x#top").unwrap(),
            content_type,
            http_status: Some(200),
            retrieved_at: "2026-01-02T03:04:05Z",
        })
    }

    fn read_as(body: &[u8], content_type: Option<&str>, options: Options) -> Result<Value> {
        with_source(content_type, |from| read(body, from, &options))
    }

    fn content(body: &str, content_type: Option<&str>) -> (String, String) {
        let document = read_as(body.as_bytes(), content_type, OPTIONS).unwrap();
        let field = |name: &str| document[name].as_str().unwrap().to_owned();
        (field("content_format"), field("content"))
    }

    #[test]
    fn a_page_has_every_field() {
        let page = b"<meta charset=latin1><title>Fr\xeane</title><base href=/wood/><nav>Home</nav>
            <h2>Uses</h2><a href=haft>Hafts</a> <a href=haft#oil>too</a>";
        let text = "# Frêne\n\n## Uses\n\n[Hafts](https://yard.example/wood/haft) \
            [too](https://yard.example/wood/haft#oil)";
        let expected = json!({
            "schema_version": "evidence-document.v1", "id": "088d10b413467231298ef787",
            "source_url": "http://yard.example/old", "url": "https://yard.example/docs/ash",
            "domain": "yard.example", "title": "Frêne", "content_type": "text/html",
            "content_format": "markdown", "source_adapter": "core", "source_command": "extract",
            "reader": "direct", "retrieved_at": "2026-01-02T03:04:05Z", "http_status": 200,
            "headings": [{"level": 1, "title": "Frêne"}, {"level": 2, "title": "Uses"}],
            "heading_count": 2, "links": [{"text": "Hafts", "url": "https://yard.example/wood/haft"}],
            "char_count": 99, "original_char_count": 99, "truncated": false,
            "content_sha256": "c0f7041baf1ac0cb6ccefa3990af97865145c8eb5e282b115cf1fb0d8ae2a922",
            "content": text, "format": "markdown", "length": 99, "original_length": 99,
        });
        assert_eq!(read_as(page, None, OPTIONS).unwrap(), expected);
    }

    #[test]
    fn content_is_cut_between_characters() {
        let options = Options { max_chars: 2, ..OPTIONS };
        let document = read_as("斧头的木柄".as_bytes(), None, options).unwrap();
        let fields = ["content", "char_count", "original_char_count", "truncated"];
        assert_eq!(json!(fields.map(|name| &document[name])), json!(["斧头", 2, 5, true]));
    }

    #[test]
    fn other_renderings_keep_the_outline() {
        let page = "<h1>Ash</h1><p>A <b>2*2</b> <a href=/haft>haft</a><ul><li>a<li>b</ul>";
        for (rendering, text) in
            [(Rendering::Text, "Ash\n\nA 2*2 haft\n\na\nb"), (Rendering::Html, page)]
        {
            let document =
                read_as(page.as_bytes(), None, Options { rendering, ..OPTIONS }).unwrap();
            assert_eq!(document["content"], text);
            assert_eq!(document["links"][0]["url"], "https://yard.example/haft");
        }
    }

    #[test]
    fn the_body_outranks_a_wrong_type() {
        let json = r#"{"n": 12345678901234567890123, "x": 1.10, "y": 1e999}"#;
        assert_eq!(content(json, Some("text/html")), ("json".into(), json.into()));
        assert_eq!(content("<!DOCTYPE html><p>Hi", Some("application/json")).1, "Hi");
        assert_eq!(content("<?xml version='1.0'?><a/>", Some("text/html")).0, "xml");
        assert_eq!(content("<p>Hi</p>\n\n# A", Some("text/markdown")).1, "<p>Hi</p>\n\n# A");
        assert_eq!(content("[1] A note", None).0, "text");
    }

    #[test]
    fn feeds_become_markdown() {
        let rss = "<?xml version='1.0' encoding='latin1'?><rss version='2.0'><channel>
            <title>Yard&nbsp;& co</title><item><title>Frêne</title><link>https://yard.example/1/</link>
            <pubDate>Mon, 01 Jan 2024 09:00:00 GMT</pubDate>
            <description>&lt;a href='cut'>Cut&lt;/a></description></item></channel></rss>";
        let expected = "# Yard & co\n\n## [Frêne](https://yard.example/1/)\n\n\
            2024-01-01T09:00:00+00:00\n\n[Cut](https://yard.example/1/cut)";
        assert_eq!(content(rss, Some("text/xml; charset=utf-8")).1, expected);
        let feed = r#"{"version": "https://jsonfeed.org/version/1.1", "title": "Yard",
            "items": [{"id": "1", "title": "Ash", "content_text": "a <b>"}]}"#;
        assert_eq!(content(feed, None).1, "# Yard\n\n## Ash\n\na \\<b>");
    }

    #[test]
    fn any_version_of_a_feed_keeps_its_enclosures() {
        let item = "<channel><item><title>Ash</title><link>https://yard.example/1</link>
            <enclosure url='/1.mp3?a&b' type='audio/mpeg'/></item></channel></rss>";
        let atom = "<feed><entry><title>Ash</title><link href='/1'/>
            <link rel='enclosure' href='/1.mp3?a&amp;b' type='audio/mpeg'/></entry></feed>";
        let json = r#"{"version": "https://jsonfeed.org/version/1.1", "title": "Yard",
            "items": [{"id": "1", "title": "Ash", "url": "https://yard.example/1",
            "attachments": [{"url": "/1.mp3?a&b", "mime_type": "audio/mpeg"}]}]}"#;
        let expected = "## [Ash](https://yard.example/1)\n\n\
            [Enclosure (audio/mpeg)](https://yard.example/1.mp3?a&b)";
        for feed in [&format!("<rss>{item}"), &format!("<rss version='0.94'>{item}"), atom] {
            assert_eq!(content(feed, None).1, expected);
        }
        assert_eq!(content(json, None).1, format!("# Yard\n\n{expected}"));
    }

    #[test]
    fn struck_text_is_marked_in_every_rendering() {
        let page =
            b"<p><del>$9</del> <s>$8</s> <span style='text-decoration: line-through'>$7</span> $6";
        for rendering in [Rendering::Markdown, Rendering::Text] {
            let document = read_as(page, None, Options { rendering, ..OPTIONS }).unwrap();
            assert_eq!(document["content"], "~~$9~~ ~~$8~~ ~~$7~~ $6");
        }
    }

    #[test]
    fn each_unreadable_body_has_its_code() {
        let deep_feed = format!("<feed>{}", "<a>".repeat(10_000));
        let cases: [(&[u8], _, _); 8] = [
            (b"\x89PNG\r\n", "text/html", Code::UnsupportedRepresentation),
            (b"ab\0\0cd", "text/plain", Code::UnsupportedRepresentation),
            (b"<div class=cf-turnstile></div>", "text/html", Code::ChallengeRequired),
            (
                b"<title>App</title><div id=root></div><script></script>",
                "text/html",
                Code::DynamicContentRequired,
            ),
            (b"<p> </p>", "text/html", Code::InvalidContent),
            (b" ", "text/plain", Code::InvalidContent),
            (b"{\"a\": ", "application/json", Code::InvalidContent),
            (deep_feed.as_bytes(), "text/xml", Code::LimitExceeded),
        ];
        for (body, content_type, code) in cases {
            assert_eq!(read_as(body, Some(content_type), OPTIONS).unwrap_err().code, code);
        }
        assert_eq!(content("<p>Short.<script></script>", None).1, "Short.");
    }

    #[test]
    fn a_part_of_a_pdf_is_truncated() {
        let texts = ["Elm", "", "Oak"].map(String::from).to_vec();
        let pages = pdf::Pages { total: 9, first: 2, title: None, texts };
        let document = with_source(None, |from| from_pdf(&pages, from, &OPTIONS)).unwrap();
        let fields = ["title", "content", "page_count", "first_page", "last_page", "truncated"];
        let expected = json!(["Elm", "Elm\n\nOak", 9, 2, 4, true]);
        assert_eq!(json!(fields.map(|name| &document[name])), expected);
    }
}
