//! Recognises pages that stand in for the one asked for: bot checks and empty
//! application shells. Only a page with little to read can be either, since real
//! pages carry the same scripts and real articles quote the same words.

use dom_query::Document;
use helve_core::{Code, Error, Result};

use crate::one_line;

/// A page with more visible text than this is not a bot check.
const MAX_CHALLENGE_CHARS: usize = 2000;

/// A page with more content than this is not a shell.
const MAX_SHELL_BYTES: usize = 200;

const VENDOR_MARKERS: &[&str] = &["cf-chl-", "_cf_chl_", "cf-turnstile", "challenge-platform"];
const NOTICES: &[&str] = &["checking your browser", "verifying your browser", "just a moment"];
const INSTRUCTIONS: &[&str] =
    &["enable javascript and cookies", "complete the check", "security verification"];

/// Where frameworks put the application once its scripts run.
const MOUNT_POINTS: &str = "#root, #app, #__next, #__nuxt, #___gatsby, app-root";

/// `document` is `html` with its scripts and styles removed.
pub(crate) fn refuse_challenge(html: &str, document: &Document) -> Result<()> {
    if document.root().normalized_char_count() > MAX_CHALLENGE_CHARS {
        return Ok(());
    }
    let source = one_line(html).to_ascii_lowercase();
    let has = |phrases: &[&str]| phrases.iter().any(|phrase| source.contains(phrase));
    if has(VENDOR_MARKERS) || has(NOTICES) && has(INSTRUCTIONS) {
        let error = Error::new(Code::ChallengeRequired, "the site sent a bot check, not the page");
        return Err(error.suggest("Pass the check in a browser, or use the site's API."));
    }
    Ok(())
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
    fn real_pages_may_mention_them() {
        assert!(to_markdown("<h1>Checking your browser version</h1>").is_ok());
        assert!(to_markdown(&format!("<p class=cf-turnstile>{}", "word ".repeat(500))).is_ok());
    }
}
