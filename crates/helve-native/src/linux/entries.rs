//! Installed applications, by their desktop entries. Nothing else is started, so that `launch` is
//! no way to run any command.

use std::path::{Path, PathBuf};

use helve_core::text::excerpt;
use helve_core::{Code, Error, Result, spelling};
use helve_sys::{Environment, fs};

use crate::Launch;

struct Entry {
    id: String,
    name: String,
    words: Vec<String>,
    is_usable: bool,
}

impl Entry {
    fn read(path: &Path) -> Option<Self> {
        let id = path.file_name()?.to_str()?.strip_suffix(".desktop")?.to_owned();
        let text = fs::read_text(path, 1 << 20).ok()?;
        let lines =
            text.lines().map(str::trim).skip_while(|line| *line != "[Desktop Entry]").skip(1);
        let pairs: Vec<_> = lines
            .take_while(|line| !line.starts_with('['))
            .filter_map(|it| it.split_once('='))
            .collect();
        let value = |key| pairs.iter().find(|it| it.0.trim() == key).map_or("", |it| it.1.trim());
        let words = shlex::split(&value("Exec").replace(r"\\", r"\").replace(r"\s", " "))
            .unwrap_or_default();
        let is_usable =
            !words.is_empty() && value("Hidden") != "true" && value("Terminal") != "true";
        Some(Self { id, name: value("Name").to_owned(), words, is_usable })
    }

    /// What it may be called, the surest first.
    fn names(&self) -> [&str; 4] {
        let program = self.words.first().and_then(|it| it.rsplit('/').next()).unwrap_or_default();
        [&self.id, &self.name, self.id.rsplit('.').next().unwrap_or_default(), program]
    }
}

/// An earlier folder's entry hides a later one's of the same id.
fn installed(env: &Environment) -> Vec<Entry> {
    let own = env
        .get("XDG_DATA_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env.user_home()?.join(".local/share")));
    let shared = env
        .get("XDG_DATA_DIRS")
        .unwrap_or("/usr/local/share:/usr/share")
        .split(':')
        .map(PathBuf::from);
    let mut all = Vec::<Entry>::new();
    for dir in own.into_iter().chain(shared).map(|root| root.join("applications")) {
        let mut entries: Vec<_> = fs::names(&dir)
            .unwrap_or_default()
            .iter()
            .filter_map(|name| Entry::read(&dir.join(name)))
            .collect();
        entries.retain(|entry| all.iter().all(|known| known.id != entry.id));
        // Of an application and its settings, the first has the shorter id.
        entries.sort_by_key(|entry| entry.id.len());
        all.append(&mut entries);
    }
    all.retain(|entry| entry.is_usable);
    all
}

/// How to start the application called `name` on `files`, with `flags` of helve's own making.
pub fn launcher(
    env: &Environment,
    name: &str,
    files: &[String],
    flags: &[String],
) -> Result<Launch> {
    let (all, wanted) = (installed(env), name.trim().trim_end_matches(".desktop").to_lowercase());
    let entry = (0..4)
        .find_map(|by| all.iter().find(|entry| entry.names()[by].to_lowercase() == wanted))
        .ok_or_else(|| {
            let hint = spelling::hint(&wanted, all.iter().flat_map(Entry::names));
            Error::new(
                Code::NotFound,
                format!("no application `{}` is installed{hint}", excerpt(name, 80)),
            )
            .suggest("It needs a desktop entry, such as one in ~/.local/share/applications.")
        })?;
    let (mut args, mut files) = (Vec::new(), files.iter().cloned());
    for word in &entry.words[1..] {
        match word.as_str() {
            "%f" | "%u" => args.extend(files.next()),
            "%F" | "%U" => args.extend(files.by_ref()),
            "%i" | "%c" | "%k" | "%d" | "%D" | "%n" | "%N" | "%v" | "%m" => {}
            _ => args.push(word.replace("%u", "").replace("%f", "").replace("%%", "%")),
        }
    }
    if files.next().is_some() {
        return Err(Error::invalid_input(format!("{} does not open that many files", entry.name)));
    }
    let end = args.iter().position(|word| word == "--").unwrap_or(args.len());
    args.splice(end..end, flags.iter().cloned());
    // Qt and Chromium show their elements only if they are told to.
    let env = ["QT_LINUX_ACCESSIBILITY_ALWAYS_ON", "ACCESSIBILITY_ENABLED"]
        .map(|name| (name.to_owned(), "1".to_owned()));
    Ok(Launch { name: entry.name.clone(), program: entry.words[0].clone(), args, env: env.into() })
}
