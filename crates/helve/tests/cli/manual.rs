//! The manual's examples, run as they are written, and its links.
//!
//! Each page gets a home and a shell of its own. `tests/manual/stage.sh` prepares what the page
//! supposes, and `tests/manual/unrun.txt` lists what cannot be run. Everything else must succeed.

#![cfg(target_os = "linux")]

use std::net::TcpListener;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use serde_json::json;

use crate::agent::model::{Answer, Heard, KEY, Model, call, text};
use crate::compute::bed::Bed;
use crate::processes::Beside;
use crate::server::{Reply, Server};
use crate::user::User;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const DESKTOP: &[&str] = &["README.md", "docs/desktop.md"];
const BROWSER: &[&str] = &["docs/browser.md", "docs/learning.md", "docs/sessions.md"];
const MODELS: &[&str] = &["docs/agent.md", "docs/models.md"];

fn read(path: &str) -> String {
    std::fs::read_to_string(Path::new(ROOT).join(path)).unwrap()
}

fn pages() -> Vec<String> {
    let docs = std::fs::read_dir(Path::new(ROOT).join("docs")).unwrap();
    let mut all: Vec<_> =
        docs.map(|file| format!("docs/{}", file.unwrap().file_name().display())).collect();
    all.retain(|name| name.ends_with(".md"));
    all.extend(["README.md", "CONTRIBUTING.md"].map(String::from));
    all.sort();
    all
}

/// One command, or a whole block that holds none.
struct Example {
    line: usize,
    /// The language of its block.
    kind: String,
    text: String,
    /// What follows it in a `console` block.
    shown: String,
}

impl Example {
    fn is_command(&self) -> bool {
        self.kind == "sh" || self.kind == "console"
    }

    /// Whether the next line of the block belongs to it.
    fn is_open(&self) -> bool {
        match self.text.split_once("<<'").and_then(|(_, rest)| rest.split_once('\'')) {
            _ if !self.is_command() => true,
            Some((end, _)) => self.text.lines().last() != Some(end),
            None => shlex::split(&self.text).is_none(),
        }
    }

    /// A comment is output if it starts as a verb's, a snapshot's or an envelope's does.
    fn comment(&self) -> Option<&str> {
        let comment = self.text.rsplit_once("  # ")?.1;
        ["ok", "@e", "{"].iter().any(|start| comment.starts_with(start)).then_some(comment)
    }
}

/// A page's examples, and its other lines.
fn parse(page: &str) -> (Vec<Example>, Vec<&str>) {
    let (mut examples, mut prose) = (Vec::<Example>::new(), Vec::new());
    let mut lines = (1..).zip(page.lines());
    let fence = |line: &str| line.trim_start().strip_prefix("```").map(str::to_owned);
    while let Some((_, outside)) = lines.next() {
        let Some(kind) = fence(outside) else {
            prose.push(outside);
            continue;
        };
        let mut block = Vec::<Example>::new();
        for (line, words) in lines.by_ref().take_while(|(_, words)| fence(words).is_none()) {
            match (block.last_mut(), words.strip_prefix("$ ")) {
                (Some(last), _) if last.is_open() => last.text += &format!("\n{words}"),
                (Some(last), None) if kind == "console" => last.shown += &format!("{words}\n"),
                _ if words.is_empty() => {}
                (_, typed) => {
                    let text = typed.unwrap_or(words).to_owned();
                    block.push(Example { line, kind: kind.clone(), text, shown: String::new() });
                }
            }
        }
        examples.extend(block);
    }
    (examples, prose)
}

/// The page and the first words of each example that cannot be run.
fn unrun() -> Vec<(String, String)> {
    let row = |line: &str| match line.split(" | ").map(str::trim).collect::<Vec<_>>()[..] {
        [page, start, _reason] => (page.to_owned(), start.to_owned()),
        _ => panic!("not a page, an example and a reason: {line}"),
    };
    let list = read("crates/helve/tests/manual/unrun.txt");
    list.lines().filter(|line| !line.starts_with('#')).map(row).collect()
}

/// Whether `output` is `shown`, in which `...` stands for anything.
fn fits(shown: &str, output: &str) -> bool {
    let Some((start, rest)) = shown.split_once("...") else { return shown == output };
    output
        .strip_prefix(start)
        .is_some_and(|it| (0..=it.len()).filter_map(|at| it.get(at..)).any(|it| fits(rest, it)))
}

/// A model that points at the page's field or button when it is asked to, and else is done.
fn answer(_: usize, heard: &Heard) -> Answer {
    let asked = heard.texts.get(1).and_then(|it| it.lines().next()).unwrap_or_default();
    let (_, role) = [("the search box", "textbox \""), ("a magnifier", "button \"")]
        .into_iter()
        .find(|(words, _)| asked.contains(words) && heard.results.is_empty())
        .unzip();
    let pointed = role.and_then(|role| {
        let (_, line) = heard.texts.iter().rev().find_map(|it| it.split_once(role))?;
        Some(call("browser_click", json!({ "ref": line.split(['[', ']']).nth(1)? })))
    });
    vec![pointed.unwrap_or(text("Done"))].into()
}

/// Runs a page's examples in one shell, and says what went wrong with the first that did.
fn follow(page: &str, user: &User) -> Result<(), String> {
    let home = user.path("").to_str().unwrap().trim_end_matches('/').to_owned();
    let mut written = read(page).replace("/home/me", &home);
    let ports = ["8080", "8750", "19826"].map(|it| (it, TcpListener::bind("127.0.0.1:0").unwrap()));
    for (port, free) in ports {
        let free = free.local_addr().unwrap().port();
        for before in [":", " "] {
            written = written.replace(&format!("{before}{port}"), &format!("{before}{free}"));
        }
    }
    let (mut examples, unrun) = (parse(&written).0, unrun());
    examples.retain(|it| !unrun.iter().any(|(at, start)| at == page && it.text.starts_with(start)));
    if examples.is_empty() {
        return Ok(());
    }

    // It stands in for every site, with the files of `.web`.
    let folder = user.path(".web");
    let web = Server::start(move |request| {
        match std::fs::read(folder.join(request.path().replace('/', "_"))) {
            Ok(body) if body.starts_with(b"<") => {
                Reply::new(200, body).header("Content-Type", "text/html")
            }
            Ok(body) => Reply::new(200, body).header("Content-Type", "application/json"),
            Err(_) => Reply::new(404, "The stage has no such page"),
        }
    });
    let [openai, anthropic] = ["openai", "anthropic"].map(|it| Model::start(it, answer));
    let mut script = format!(". \"$ROOT/crates/helve/tests/manual/stage.sh\" {page}\n");
    for Example { line, kind, text, .. } in &examples {
        script += &format!("example {line} '{kind}' {}\n", shlex::try_quote(text).unwrap());
    }
    let mut bash = user.program("bash");
    bash.arg(user.write(".log/script", script)).stdout(Stdio::null());
    bash.envs([("HOME", &*home), ("ROOT", ROOT), ("WEB", &*web.url), ("KEY", KEY)]);
    bash.envs([("OPENAI", &openai.server.url), ("ANTHROPIC", &anthropic.server.url)]);
    let mut shell = Beside::start(&mut bash);
    let ended = (0..6000).find_map(|_| {
        std::thread::sleep(Duration::from_millis(50));
        shell.0.try_wait().unwrap()
    });

    let log = |name: &str| user.read(&format!(".log/{name}")).unwrap_or_default();
    if !ended.is_some_and(|status| status.success()) {
        let line = log("line");
        return Err(format!("{page}:{line}: {}\n{}", log("stage"), log(&line)));
    }
    let mut since_shown = String::new();
    for example in &examples {
        let output = log(&example.line.to_string());
        since_shown += &output;
        let is_so = match (&*example.kind, example.comment()) {
            ("console", _) => fits(&example.shown, &output),
            // Refs and places differ from one desktop to the next.
            ("sh", Some(shown)) if shown.starts_with('@') => {
                output.replace(char::is_numeric, "").contains(&shown.replace(char::is_numeric, ""))
            }
            ("sh", Some(shown)) => match output.parse::<serde_json::Value>() {
                Ok(envelope) => fits(&shown.replace(' ', ""), &envelope["data"].to_string()),
                Err(_) => fits(shown, output.trim_end()),
            },
            ("text" | "diff", _) => {
                let mut lines = since_shown.lines();
                example.text.lines().all(|shown| lines.any(|line| line == shown))
            }
            _ => true,
        };
        let printed = if example.is_command() { output } else { std::mem::take(&mut since_shown) };
        if !is_so {
            let Example { line, text, shown, .. } = example;
            return Err(format!("{page}:{line} shows\n{text}\n{shown}but it prints\n{printed}"));
        }
    }
    Ok(())
}

#[track_caller]
fn follow_all(pages: &[&str]) {
    let faults = pages.iter().filter_map(|page| match DESKTOP.contains(page) {
        true => follow(page, &Bed::new().user).err(),
        false => follow(page, &User::new()).err(),
    });
    let faults: Vec<_> = faults.collect();
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
fn the_examples_on_a_desktop_work() {
    follow_all(DESKTOP);
}

#[test]
fn the_examples_in_a_browser_work() {
    follow_all(BROWSER);
}

#[test]
fn the_examples_with_a_model_work() {
    follow_all(MODELS);
}

#[test]
fn every_other_example_works() {
    // The reference is generated, and its blocks are lines of usage.
    let (all, taken) = (pages(), [DESKTOP, BROWSER, MODELS, &["docs/reference.md"]].concat());
    follow_all(&Vec::from_iter(all.iter().map(String::as_str).filter(|it| !taken.contains(it))));
}

#[test]
fn what_is_not_run_is_in_the_manual_and_is_not_helve() {
    for (page, start) in unrun() {
        let (mut listed, _) = parse(&read(&page));
        listed.retain(|it| it.text.starts_with(&start));
        assert!(!listed.is_empty(), "{page} no longer has `{start}`");
        assert!(listed.iter().all(|it| !it.text.starts_with("helve ")), "run `{start}` of {page}");
    }
}

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let mut all = Vec::new();
    for heading in parse(page).1.into_iter().filter(|line| line.starts_with('#')) {
        let mut name = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        name.retain(|it| it.is_alphanumeric() || it == '-' || it == '_');
        let numbered = (1..=all.len()).map(|number| format!("{name}-{number}"));
        let free = std::iter::once(name.clone()).chain(numbered).find(|it| !all.contains(it));
        all.extend(free);
    }
    all
}

#[test]
fn every_link_leads_somewhere() {
    let (mut count, mut broken) = (0, Vec::new());
    for page in pages() {
        let (written, path) = (read(&page), Path::new(ROOT).join(&page));
        let prose = parse(&written).1.into_iter().flat_map(|line| line.split('`').step_by(2));
        let links = prose.flat_map(|it| it.split("](").skip(1)).filter_map(|it| it.split_once(')'));
        for (link, _) in links.filter(|(link, _)| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target =
                if file.is_empty() { path.clone() } else { path.parent().unwrap().join(file) };
            let has_anchor = |text: String| anchors(&text).iter().any(|it| it == anchor);
            let is_there = match anchor {
                "" => target.exists(),
                _ => std::fs::read_to_string(target).is_ok_and(has_anchor),
            };
            count += 1;
            broken.extend((!is_there).then(|| format!("{page}: {link}")));
        }
    }
    assert!(count > 0 && broken.is_empty(), "{broken:#?}");
}
