//! What Uni-CLI called the browser's verbs. A deny rule in those words binds the verbs that do the
//! same here. An allow rule does not, since they may do more.

use helve_core::OpId;

const SITES: [&str; 2] = ["browser", "operate"];

/// Each verb that has another name, and that name.
const VERBS: [(&str, &str); 8] = [
    ("fill", "select"),
    ("fill", "type"),
    ("press", "keys"),
    ("session-stop", "close"),
    ("snapshot", "state"),
    ("text", "extract"),
    ("text", "get_text"),
    ("url", "get_url"),
];

/// A verb, an argument's old name, and its present one.
const ARGUMENTS: [(&str, &str, &str); 3] =
    [("eval", "js", "script"), ("fill", "option", "value"), ("fill", "text", "value")];

/// Each site and command by which Uni-CLI knew an operation.
pub(super) fn names(id: &OpId) -> impl Iterator<Item = (&str, &str)> {
    let sites = SITES.into_iter().filter(|_| id.site() == SITES[0]);
    sites.flat_map(move |site| {
        let old = VERBS.into_iter().filter(|(verb, _)| *verb == id.command()).map(|(_, old)| old);
        old.chain([id.command()]).map(move |command| (site, command))
    })
}

/// The present name of an operation's argument that was called `old`.
pub(super) fn argument(id: &OpId, old: &str) -> Option<&'static str> {
    let mut all = ARGUMENTS.into_iter().filter(|_| id.site() == SITES[0]);
    all.find(|&(verb, name, _)| (verb, name) == (id.command(), old)).map(|(.., name)| name)
}
