//! The reference, as Markdown and as a man page.

use roff::{Roff, bold, italic, roman};

use super::{Argument, Entry};

/// A flag that this many commands of a group have alike is explained once, for the group.
const SHARED_BY: usize = 5;

const INTRODUCTION: &str = "helve finds and runs operations on web APIs, browsers, desktop apps and local programs. \
    An operation is run as `helve SITE COMMAND [ARGS]`, and --help after it shows its own flags. \
    The options of `helve` itself go anywhere on a line.";

const EXIT_STATUSES: [(&str, &str); 9] = [
    ("0", "Success."),
    (
        "1",
        "Any other failure, such as a reply that has changed shape, or a write whose fate is unknown.",
    ),
    ("2", "A bad argument, flag or name."),
    ("66", "Nothing was found."),
    ("69", "The service failed, or a browser or desktop is missing."),
    ("75", "No connection, a timeout or a rate limit."),
    ("77", "A login is needed, or the policy refused."),
    ("78", "A broken adapter or setting, or a missing program."),
    ("130", "The call was interrupted."),
];

/// A command, with what is said of it.
struct Section<'a> {
    entry: &'a Entry,
    arguments: Vec<&'a Argument>,
    /// The flags that it has, and that are explained with its group.
    shared: Vec<&'a str>,
}

fn sections(entries: &[Entry]) -> Vec<Section<'_>> {
    let group_of =
        |entry: &Entry| entry.command.rsplit_once(' ').map(|(group, _)| group.to_owned());
    let shared_in = |group: Option<String>| {
        let members =
            entries.iter().filter(|it| group_of(it) == group && group.as_deref() != Some("helve"));
        let flags =
            Vec::from_iter(members.flat_map(|it| &it.arguments).filter(|it| !it.flags.is_empty()));
        let mut shared: Vec<&Argument> = Vec::new();
        for flag in &flags {
            if flags.iter().filter(|other| other == &flag).count() >= SHARED_BY
                && !shared.contains(flag)
            {
                shared.push(flag);
            }
        }
        shared
    };
    let section = |entry| {
        let (above, Entry { command, arguments, .. }) = (shared_in(group_of(entry)), entry);
        let (shared, own): (Vec<_>, Vec<_>) =
            arguments.iter().filter(|it| !it.hidden).partition(|it| above.contains(it));
        let below = shared_in(Some(command.clone())).into_iter().filter(|it| !it.hidden);
        Section {
            entry,
            arguments: own.into_iter().chain(below).collect(),
            shared: shared.iter().map(|it| &*it.flags[0]).collect(),
        }
    };
    entries.iter().map(section).collect()
}

impl Argument {
    fn spellings(&self) -> String {
        let short = self.flags.iter().skip(1).find(|flag| !flag.starts_with("--"));
        Vec::from_iter(short.into_iter().chain(self.flags.first()).map(String::as_str)).join(", ")
    }

    fn meaning(&self) -> String {
        let default = self.default.iter().filter(|_| !self.about.contains("default"));
        default.fold(self.about.clone(), |about, default| format!("{about} [default: {default}]"))
    }
}

pub(crate) fn markdown(entries: &[Entry]) -> String {
    let cell = |text: String| crate::guide::cell(&text);
    let row = |argument: &&Argument| {
        let name =
            format!("{} {}", argument.spellings(), argument.value.as_deref().unwrap_or_default());
        format!("| `{}` | {} |\n", cell(name).trim(), cell(argument.meaning()).replace('<', "&lt;"))
    };
    let mut page = format!(
        "# Command reference\n\n`helve skills reference` writes this page. {INTRODUCTION}\n"
    );
    for Section { entry, arguments, shared } in sections(entries) {
        let level = "#".repeat(entry.command.split(' ').count().max(2));
        page += &format!("\n{level} {}\n\n{}.\n", entry.command, entry.about.trim_end_matches('.'));
        if !entry.has_subcommands || entry.usage.len() > 1 {
            page += &format!("\n```text\n{}\n```\n", entry.usage.join("\n"));
        }
        if !arguments.is_empty() {
            page += &format!(
                "\n| Argument | Meaning |\n|---|---|\n{}",
                String::from_iter(arguments.iter().map(row))
            );
        }
        if !shared.is_empty() {
            page += &format!("\nAlso `{}`.\n", shared.join("`, `"));
        }
    }
    page
}

pub(crate) fn man(entries: &[Entry]) -> String {
    let mut page = Roff::new();
    page.control("TH", ["HELVE", "1", "\"\"", concat!("helve ", env!("CARGO_PKG_VERSION"))]);
    page.control("SH", ["NAME"]).text([roman("helve - find and run operations on real software")]);
    for (at, Section { entry, arguments, shared }) in sections(entries).into_iter().enumerate() {
        match at {
            0 => page.control("SH", ["SYNOPSIS"]),
            1 => page.control("SH", ["COMMANDS"]).control("SS", [&*entry.command]),
            _ => page.control("SS", [&*entry.command]),
        };
        for line in &entry.usage {
            page.text([bold(line)]).control("PP", []);
        }
        match at {
            0 => page
                .control("SH", ["DESCRIPTION"])
                .text([roman(INTRODUCTION.replace('`', ""))])
                .control("SH", ["OPTIONS"]),
            _ => page.text([roman(&entry.about)]),
        };
        for argument in arguments {
            let flag = Some(argument.spellings())
                .filter(|it| !it.is_empty())
                .map(|it| [bold(it), roman(" ")]);
            let name = flag.into_iter().flatten().chain(argument.value.as_ref().map(italic));
            page.control("TP", []).text(Vec::from_iter(name)).text([roman(argument.meaning())]);
        }
        if !shared.is_empty() {
            page.control("PP", []).text([roman(format!("Also {}.", shared.join(", ")))]);
        }
    }
    page.control("SH", ["ENVIRONMENT"]).control("TP", []).text([bold("HELVE_HOME")]);
    page.text([roman("The folder of adapters, rules, credentials and records. If it is unset, that is ~/.helve, and ~/.unicli is read as well.")]);
    page.control("SH", ["EXIT STATUS"]);
    for (status, meaning) in EXIT_STATUSES {
        page.control("TP", []).text([bold(status)]).text([roman(meaning)]);
    }
    page.control("PP", [])
        .text([roman("The browser's verbs, the agent and ext have statuses of their own.")]);
    page.render()
}
