//! Recognises pages that stand in for the one asked for: bot checks, sign-in forms and
//! empty application shells. Only a page with little to read can be one, since real
//! pages carry the same scripts and real articles quote the same words.

use dom_query::Document;
use helve_core::{Code, Error, Result};

use super::dom;
use crate::one_line;

/// A page with more visible text than this is not a bot check.
const MAX_CHALLENGE_CHARS: usize = 2000;

/// A page with more content than this is not a shell.
const MAX_SHELL_BYTES: usize = 200;

const VENDOR_MARKERS: &[&str] = &["cf-chl-", "_cf_chl_", "cf-turnstile", "challenge-platform"];
const NOTICES: &[&str] = &["checking your browser", "verifying your browser", "just a moment"];
const INSTRUCTIONS: &[&str] =
    &["enable javascript and cookies", "complete the check", "security verification"];

/// What marks a bot check on a page that has already turned out not to hold the data.
const PUZZLES: &[&str] = &[
    "are you a robot",
    "captcha",
    "not a robot",
    "unusual traffic",
    "verify that you are human",
    "verify you are a human",
    "verify you are human",
];

/// How a page says that it truly has nothing to list.
const NOTHING: &[&str] = &[
    " 0 results",
    "did not match any",
    "no items",
    "no matches",
    "no products",
    "no records",
    "no results",
    "nothing found",
    "nothing matches",
    "没有找到",
];

const OUTAGES: &[&str] = &[
    "down for maintenance",
    "service unavailable",
    "temporarily unavailable",
    "under maintenance",
];

const SIGN_IN: &[&str] =
    &["log in", "login", "log on", "sign in", "sign-in", "signin", "session expired", "登录"];

/// A page that has one may be echoing the words that were searched for.
const SEARCH_BOX: &str = "input[type=search], input[name=q], input[name=query]";

/// A page with a password field and no more text than this is there for nothing else.
const MAX_BARE_FORM_CHARS: usize = 200;

/// Where frameworks put the application once its scripts run.
const MOUNT_POINTS: &str = "#root, #app, #__next, #__nuxt, #___gatsby, app-root";

/// A test of whether a page's source, scripts and all, has one of some phrases.
fn mentions(html: &str) -> impl Fn(&[&str]) -> bool {
    let source = one_line(html).to_ascii_lowercase();
    move |phrases| phrases.iter().any(|phrase| source.contains(phrase))
}

/// `document` is `html` with its scripts and styles removed.
pub(crate) fn refuse_challenge(html: &str, document: &Document) -> Result<()> {
    if document.root().normalized_char_count() > MAX_CHALLENGE_CHARS {
        return Ok(());
    }
    let has = mentions(html);
    if has(VENDOR_MARKERS) || has(NOTICES) && has(INSTRUCTIONS) {
        return Err(challenge());
    }
    Ok(())
}

fn challenge() -> Error {
    Error::new(Code::ChallengeRequired, "the site sent a bot check, not the page")
        .suggest("Pass the check in a browser, or use the site's API.")
}

fn asks_to_sign_in(title: Option<String>, document: &Document) -> bool {
    let headings = document.select("h1, h2");
    let headings = headings.nodes().iter().map(|it| one_line(&it.text()));
    let mut headings = headings.chain(title).map(|heading| heading.to_lowercase());
    let length = document.root().normalized_char_count();
    let has_search = document.select(SEARCH_BOX).exists();
    if document.select("input[type=password i]").exists() {
        return (length <= MAX_BARE_FORM_CHARS && !has_search)
            || headings.any(|heading| SIGN_IN.iter().any(|words| heading.contains(words)));
    }
    let opens = |heading: String| {
        SIGN_IN.iter().any(|words| heading.trim_start_matches("please ").starts_with(words))
    };
    length <= MAX_CHALLENGE_CHARS && !has_search && headings.any(opens)
}

/// Whether `text` opens as an HTML page does, and other XML does not.
pub fn is_page(text: &str) -> bool {
    text[..text.floor_char_boundary(1000)].to_ascii_lowercase().contains("<html")
}

fn says(document: &Document, phrases: &[&str]) -> bool {
    let text = format!(" {}", one_line(&document.root().formatted_text()).to_lowercase());
    phrases.iter().any(|phrase| text.contains(phrase))
}

fn readable(text: &str) -> Option<(Option<String>, Document)> {
    let document =
        dom::parse(text.trim_start_matches(crate::is_space).strip_prefix('<').and(Some(text))?)
            .ok()?;
    let title = dom::title(&document);
    dom::remove_unreadable(&document);
    Some((title, document))
}

/// Whether a page on which no rows were found says that there are none.
pub fn says_nothing_found(text: &str) -> bool {
    readable(text).is_some_and(|(_, document)| says(&document, NOTHING))
}

/// Whether a page has nothing to read until its scripts run.
pub fn is_shell(text: &str) -> bool {
    readable(text).is_some_and(|(_, document)| {
        has_empty_mount(&document) && document.root().normalized_char_count() <= MAX_SHELL_BYTES
    })
}

/// Fails if `text`, in which the wanted data was not found, is a sign-in page, a bot check or
/// the notice of an outage.
pub fn refuse_stand_in(text: &str) -> Result<()> {
    let Some((title, document)) = readable(text).filter(|(_, it)| !says(it, NOTHING)) else {
        return Ok(());
    };
    if document.root().normalized_char_count() <= MAX_CHALLENGE_CHARS && says(&document, OUTAGES) {
        return Err(Error::new(
            Code::UpstreamError,
            "the site sent the notice of an outage, not the data",
        ));
    }
    if asks_to_sign_in(title, &document) {
        return Err(Error::new(Code::AuthRequired, "the site sent a sign-in page, not the data"));
    }
    refuse_challenge(text, &document)?;
    let is_puzzle = document.root().normalized_char_count() <= MAX_CHALLENGE_CHARS
        && !document.select(SEARCH_BOX).exists()
        && mentions(text)(PUZZLES);
    if is_puzzle { Err(challenge()) } else { Ok(()) }
}

/// Whether the page has a place for an application and nothing in it.
pub(crate) fn has_empty_mount(document: &Document) -> bool {
    document.select(MOUNT_POINTS).nodes().iter().any(|mount| {
        mount.first_element_child().is_none() && mount.immediate_text().trim().is_empty()
    })
}

/// `markdown` is the content of a page that has scripts.
pub(crate) fn refuse_shell(markdown: &str, empty_mount: bool) -> Result<()> {
    if markdown.len() > MAX_SHELL_BYTES {
        return Ok(());
    }
    let text = markdown.to_ascii_lowercase();
    let waiting = matches!(text.trim_matches(|c: char| !c.is_alphanumeric()), "" | "loading");
    if empty_mount || waiting || text.contains("enable javascript") {
        let error =
            Error::new(Code::DynamicContentRequired, "the page is empty until its scripts run");
        return Err(error.suggest("Read it with `helve extract --render`, or use the site's API."));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::html::to_markdown;

    #[test]
    fn bot_checks_are_refused() {
        for html in [
            "<script src=/cdn-cgi/challenge-platform/h/b></script>One moment",
            "<h1>Checking your\nbrowser</h1><noscript>Enable JavaScript and cookies</noscript>",
        ] {
            assert_eq!(to_markdown(html).unwrap_err().code, Code::ChallengeRequired);
        }
    }

    #[test]
    fn a_page_without_the_data_is_told_for_what_it_is() {
        let code = |html| refuse_stand_in(html).err().map(|error| error.code);
        for html in
            ["<form><input name=u><input type=password></form>", "<title>Sign in to Hafts</title>"]
        {
            assert_eq!(code(html), Some(Code::AuthRequired), "{html}");
        }
        assert_eq!(code("<h1>Down for maintenance</h1>"), Some(Code::UpstreamError));
        assert_eq!(code("<p>No results</p><input type=password><div class=g-recaptcha>"), None);
        assert_eq!(code("<div class=g-recaptcha></div>"), Some(Code::ChallengeRequired));
        for html in [
            "<a href=/login>Log in</a><p>No results",
            "<h1>login captcha</h1><input name=q>",
            "captcha",
        ] {
            assert_eq!(code(html), None, "{html}");
        }
    }

    #[test]
    fn real_pages_may_mention_them() {
        assert!(to_markdown("<h1>Checking your browser version</h1>").is_ok());
        assert!(to_markdown(&format!("<p class=cf-turnstile>{}", "word ".repeat(500))).is_ok());
    }
}
