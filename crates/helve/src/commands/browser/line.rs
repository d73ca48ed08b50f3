//! Reading cua's command line: flags go anywhere, and a verb may be two words, or none.

use helve_browser::SITE;
use helve_core::OpId;

use super::wheel::{self, Verb};
use super::whereabouts::{DOMAIN, PATH_PREFIX};
use crate::app::App;
use crate::flags;

/// Other spellings of verbs, and the words that they stand for.
const SPELLINGS: &[(&[&str], &[&str])] = &[
    (&["back"], &["open", "back"]),
    (&["forward"], &["open", "forward"]),
    (&["reload"], &["open", "reload"]),
    (&["session"], &["session-list"]),
    (&["session-end"], &["session-stop"]),
    (&["sessions"], &["session-list"]),
    (&["stop"], &["session-stop"]),
    (&["tab", "list"], &["tabs"]),
    (&["tab", "switch"], &["tab"]),
];

/// cua's flags, and helve's long names for them.
const LONG: [(&str, &str); 7] = [
    ("-c", "--continue"),
    ("-m", "--model"),
    ("-ns", "--no-skills"),
    ("-o", "--output"),
    ("-p", "--print"),
    ("-r", "--resume"),
    ("--session-name", "-s"),
];
/// The first words of the verbs that have two.
pub(crate) const GROUPS: [&str; 2] = ["session", "native-host"];

/// The words with the verb's own name second, and any flags that came before it just after it.
pub(super) fn arrange(words: &[String]) -> Vec<String> {
    let (mut flags, mut names, mut rest) = (Vec::new(), Vec::new(), words[1..].iter());
    let is_complete = |names: &[&str]| !matches!(names, [] | ["session" | "native-host" | "tab"]);
    while !is_complete(&names)
        && let Some(word) = rest.next()
    {
        if !word.starts_with('-') {
            names.push(word.as_str());
            continue;
        }
        let takes_value = takes_value(word);
        flags.extend(
            [Some(word), takes_value.then(|| rest.next()).flatten()].into_iter().flatten().cloned(),
        );
    }
    let joined = names.join("-");
    let verb: Vec<&str> = match SPELLINGS.iter().find(|(spelling, _)| *spelling == names) {
        _ if flags.iter().any(|flag| flag == "--help" || flag == "-h")
            && (names.is_empty() || GROUPS.contains(&&*joined)) =>
        {
            return vec![SITE.to_owned(), "--help".to_owned()];
        }
        Some((_, meaning)) => meaning.to_vec(),
        None if names.is_empty() => return vec![SITE.to_owned()],
        None if GROUPS.contains(&names[0]) || helve_browser::manner(&joined).is_some() => {
            vec![&joined]
        }
        None => names,
    };
    [SITE].into_iter().chain(verb).map(str::to_owned).chain(flags).chain(rest.cloned()).collect()
}

fn takes_value(flag: &str) -> bool {
    let own = helve_browser::flag_takes_value(flag).or_else(|| wheel::flag_takes_value(flag));
    let others = ["--session-name", "--button", "--count", "--modifiers", DOMAIN, PATH_PREFIX];
    own.unwrap_or_else(|| others.contains(&flag) || flags::global_takes_value(flag))
}

/// What a command line asks for.
pub(super) enum Route {
    /// An operation, with all of the words.
    Operation(Vec<String>),
    /// A verb that needs a model, with the words but for its name.
    Wheel(Verb, Vec<String>),
    Models(Vec<String>),
}

fn is_flag(word: &str) -> bool {
    let name = word.split('=').next().unwrap_or_default();
    name.starts_with('-') && !["-", "--"].contains(&name) && !name.contains(char::is_whitespace)
}

/// Each flag with its value, as far as the first word that is neither; and the words from there on.
fn leading_flags(words: &[String]) -> (Vec<&[String]>, &[String]) {
    let (mut flags, mut rest) = (Vec::new(), words);
    while let Some(flag) = rest.first().filter(|it| is_flag(it)) {
        let length = 1 + usize::from(takes_value(flag));
        let (flag, after) = rest.split_at(length.min(rest.len()));
        flags.push(flag);
        rest = after;
    }
    (flags, rest)
}

fn name(flag: &[String]) -> &str {
    flag[0].split('=').next().unwrap_or_default()
}

/// A flag under helve's name for it. A model's switch is given its value, so that it does not
/// take a prompt such as `yes` for that.
fn respelled(flag: &[String]) -> Vec<String> {
    let (name, rest) = flag[0].split_at(name(flag).len());
    let word =
        LONG.iter().find(|(old, _)| *old == name).map_or(name, |(_, long)| long).to_owned() + rest;
    if let Some(name) = word.strip_prefix("-s=") {
        return vec!["-s".to_owned(), name.to_owned()];
    }
    let value = if wheel::flag_takes_value(&word) == Some(false) { "=true" } else { "" };
    [word + value].into_iter().chain(flag[1..].iter().cloned()).collect()
}

fn all_respelled(mut words: &[String]) -> Vec<String> {
    let mut all = Vec::new();
    loop {
        let (flags, rest) = leading_flags(words);
        all.extend(flags.into_iter().flat_map(respelled));
        match rest {
            [word, more @ ..] if word != "--" => {
                all.push(word.clone());
                words = more;
            }
            _ => return [&all, rest].concat(),
        }
    }
}

/// Whether the words after `click` describe an element, and neither name one nor give a point.
fn is_description(words: &[String]) -> bool {
    let (flags, rest) = leading_flags(words);
    let has = |name: &str| words.iter().any(|it| it.split('=').next() == Some(name));
    let is_number = |word: &String| word.parse::<f64>().is_ok_and(f64::is_finite);
    match rest.strip_prefix(&["--".to_owned()]).unwrap_or(rest) {
        _ if has("--target") || has("--y") || flags.iter().any(|flag| is_number(&flag[0])) => false,
        [] => false,
        [first, more @ ..] if is_number(first) => {
            leading_flags(more).1.is_empty()
                && !more.iter().any(|it| it.starts_with('-') && is_number(it))
        }
        [first, ..] => first != "-" && !helve_browser::is_target(first),
    }
}

/// `words` start with the site's name.
pub(super) fn route(app: &App, words: &[String]) -> Route {
    let (flags, rest) = leading_flags(&words[1..]);
    let flags: Vec<_> = flags.into_iter().map(respelled).collect();
    let has = |names: &[&str]| flags.iter().any(|flag| names.contains(&name(flag)));
    let is_wheels = |flag: &Vec<String>| wheel::flag_takes_value(name(flag)).is_some();
    let with = |rest: &[String]| [flags.concat(), all_respelled(rest)].concat();
    let first = rest.first().map_or("", String::as_str);
    let is_operation = OpId::new(SITE, first).is_some_and(|id| app.executor.has(&id));
    // A lone word is more likely a mistyped verb than something to say.
    let is_prompt = first == "--"
        || first.contains(|c: char| c.is_whitespace() || !c.is_ascii())
        || first.starts_with("/skill:");
    let ends_with_print = !is_operation
        && first != "models"
        && first.parse::<Verb>().is_err()
        && rest.iter().any(|it| it == "--print" || it == "-p");
    let is_bare = rest.is_empty()
        && !has(&["--help", "-h"])
        && (flags.iter().any(is_wheels) || helve_tui::is_present(&app.host().env));
    match first.parse() {
        Ok(Verb::Chat) if !is_operation => Route::Wheel(Verb::Chat, with(&rest[1..])),
        _ if has(&["--print"]) || ends_with_print || is_prompt || is_bare => {
            Route::Wheel(Verb::Chat, with(rest))
        }
        Ok(Verb::Click) if is_description(&rest[1..]) => {
            Route::Wheel(Verb::Click, with(&rest[1..]))
        }
        Ok(verb) if !is_operation => Route::Wheel(verb, with(&rest[1..])),
        _ if first == "models" && !is_operation => {
            Route::Models([&flags.concat(), &rest[1..]].concat())
        }
        // cua takes the flags of a model before any verb.
        _ => {
            let flags = flags.iter().filter(|flag| !is_wheels(flag));
            Route::Operation(
                [SITE.to_owned()].into_iter().chain(flags.flatten().chain(rest).cloned()).collect(),
            )
        }
    }
}
