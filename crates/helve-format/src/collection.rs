//! Adapters laid out as `<site>/<command>.yaml`, on disk or inside the binary.
//! The folder and file names are an operation's identity.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use helve_core::{Code, Error, Evidence, OpId, Origin, Position, Result, json};
use helve_sys::fs;
use serde_json::Value;

use crate::node::Node;
use crate::{Adapter, Dialect};

/// The size limit of an adapter file.
pub const MAX_FILE_BYTES: u64 = 256 << 10;

/// The size limit of a fixture.
const MAX_FIXTURE_BYTES: u64 = 256 << 20;

const SITE_FILE: &str = "_site.json";

/// Keys that a file without `helve: 1` takes from the files beside it.
const SHARED_KEYS: [&str; 3] = ["strategy", "domain", "base"];

/// How many of a folder's files, counted from the last, can supply those keys.
const MAX_SIBLINGS: usize = 64;

/// A file inside the binary: its site, its name and its text.
pub type EmbeddedFile = (&'static str, &'static str, &'static str);

/// A tree of adapters.
#[derive(Clone, Debug)]
pub struct Collection {
    name: String,
    /// What paths are shown under. Files are there too, unless they are embedded.
    root: PathBuf,
    embedded: Option<&'static [EmbeddedFile]>,
}

impl Collection {
    /// The adapters under `root`, for the source called `name`.
    pub fn on_disk(name: &str, root: PathBuf) -> Self {
        Self { name: name.to_owned(), root, embedded: None }
    }

    /// Adapters compiled in, sorted by site and name, shown as if under `root`.
    pub fn embedded(name: &str, root: &str, files: &'static [EmbeddedFile]) -> Self {
        Self { name: name.to_owned(), root: root.into(), embedded: Some(files) }
    }

    /// The name of its source.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The names that may be sites, sorted.
    pub fn sites(&self) -> Vec<String> {
        let mut sites = match self.embedded {
            Some(files) => files.iter().map(|(site, ..)| (*site).to_owned()).collect(),
            None => fs::names(&self.root).unwrap_or_default(),
        };
        sites.dedup();
        sites.retain(|site| OpId::is_name(site));
        sites
    }

    /// One site's files. A site that is not there has none.
    pub fn site<'a>(&'a self, site: &'a str) -> SiteFolder<'a> {
        let names = match self.embedded {
            Some(files) => files.iter().filter(|f| f.0 == site).map(|f| f.1.to_owned()).collect(),
            None => fs::names(&self.root.join(site)).unwrap_or_default(),
        };
        SiteFolder {
            collection: self,
            site,
            names,
            labels: OnceCell::new(),
            shared: OnceCell::new(),
        }
    }
}

/// The files of one site.
#[derive(Debug)]
pub struct SiteFolder<'a> {
    collection: &'a Collection,
    site: &'a str,
    /// Sorted.
    names: Vec<String>,
    labels: OnceCell<Result<Value>>,
    shared: OnceCell<[Option<String>; SHARED_KEYS.len()]>,
}

fn command_of(file: &str) -> Option<&str> {
    file.strip_suffix(".yaml").or_else(|| file.strip_suffix(".yml")).filter(|c| OpId::is_name(c))
}

impl SiteFolder<'_> {
    /// The names of its files, sorted.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Its commands, sorted.
    pub fn commands(&self) -> Vec<&str> {
        let mut commands: Vec<_> = self.names.iter().filter_map(|name| command_of(name)).collect();
        commands.sort_unstable();
        commands.dedup();
        commands
    }

    /// The files that are meant as adapters, even those whose names no command can have.
    pub fn adapter_files(&self) -> impl Iterator<Item = &str> {
        let names =
            self.names.iter().map(String::as_str).filter(|name| !name.starts_with(['_', '.']));
        names.filter(|name| name.ends_with(".yaml") || name.ends_with(".yml"))
    }

    /// The files that its contracts are read from. Of a fixture, only the name matters.
    pub fn definitions(&self) -> impl Iterator<Item = &str> {
        let names = self.names.iter().map(String::as_str);
        names.filter(|name| *name == SITE_FILE || command_of(name).is_some())
    }

    /// Each command's name and its adapter, or why that does not load.
    pub fn adapters(&self) -> impl Iterator<Item = (OpId, Result<Adapter>)> {
        let load = |command| Some((OpId::new(self.site, command)?, self.load(command)?));
        self.commands().into_iter().filter_map(load)
    }

    /// A command's adapter, or `None` if there is no such file.
    pub fn load(&self, command: &str) -> Option<Result<Adapter>> {
        let id = OpId::new(self.site, command)?;
        let files = ["yaml", "yml"].map(|extension| format!("{command}.{extension}"));
        let file = files.iter().find(|file| self.names.binary_search(file).is_ok())?;
        Some(self.load_file(id, file))
    }

    /// Reads `file` as the operation `id`.
    pub fn parse(&self, id: OpId, file: &str) -> Result<Adapter> {
        let text =
            self.read(file, MAX_FILE_BYTES).map_err(|error| error.recode(Code::ConfigError))?;
        Adapter::parse(id, &text, |key, dialect| self.inherit(key, dialect))
    }

    /// As `parse`, with the contract's origin filled in and `path:line:column` before errors.
    fn load_file(&self, id: OpId, file: &str) -> Result<Adapter> {
        let path = self.path(file).display().to_string();
        let has_fixture = self.fixtures(id.command()).next().is_some();
        match self.parse(id, file) {
            Ok(mut adapter) => {
                let contract = &mut adapter.contract;
                contract.origin = Origin { source: self.collection.name.clone(), path: Some(path) };
                if contract.evidence != Evidence::Real {
                    contract.evidence =
                        if has_fixture { Evidence::Fixture } else { Evidence::None };
                }
                Ok(adapter)
            }
            Err(mut error) => {
                let Position { line, column } = *error.position.get_or_insert(Position::START);
                error.message = format!("{path}:{line}:{column}: {}", error.message);
                error.adapter_path = Some(path);
                Err(error)
            }
        }
    }

    /// The names of a command's fixtures: `<command>.har` and `<command>@<label>.har`.
    pub fn fixtures(&self, command: &str) -> impl Iterator<Item = &str> {
        let from = self.names.partition_point(|name| name.as_str() < command);
        let command = command.to_owned();
        let length = command.len();
        let near = self.names[from..].iter().take_while(move |name| name.starts_with(&command));
        near.map(String::as_str).filter(move |name| {
            name[length..].strip_suffix(".har").is_some_and(|l| l.is_empty() || l.starts_with('@'))
        })
    }

    /// A fixture's text.
    pub fn read_fixture(&self, file: &str) -> Result<Cow<'static, str>> {
        self.read(file, MAX_FIXTURE_BYTES)
    }

    /// Where a file is, or is shown to be.
    pub fn path(&self, file: &str) -> PathBuf {
        self.collection.root.join(self.site).join(file)
    }

    fn read(&self, file: &str, limit: u64) -> Result<Cow<'static, str>> {
        let Some(files) = self.collection.embedded else {
            let path = self.path(file);
            // Opening a named pipe would wait forever, and hold up the whole catalog.
            if !path.is_file() {
                return Err(Error::config("this is not a regular file"));
            }
            return fs::read_text(&path, limit).map(Cow::Owned);
        };
        let found = files.iter().find(|(site, name, _)| (*site, *name) == (self.site, file));
        found.map(|(.., text)| Cow::Borrowed(*text)).ok_or_else(|| Error::config("no such file"))
    }

    /// The site's value of `key`: from `_site.json`, or else from a sibling file.
    fn inherit(&self, key: &str, dialect: Dialect) -> Result<Option<String>> {
        let labels = self.labels.get_or_init(|| {
            if !self.names.iter().any(|name| name == SITE_FILE) {
                return Ok(Value::Null);
            }
            let what = self.path(SITE_FILE).display().to_string();
            let text = self.read(SITE_FILE, MAX_FILE_BYTES);
            let text = text.map_err(|error| error.recode(Code::ConfigError))?;
            json::parse(&text, &what, Code::ConfigError)
        });
        if let Some(label) = labels.as_ref().map_err(Error::clone)?[key].as_str() {
            return Ok(Some(label.to_owned()));
        }
        let shared =
            SHARED_KEYS.iter().position(|k| *k == key).filter(|_| dialect == Dialect::Legacy);
        Ok(shared.and_then(|at| self.shared.get_or_init(|| self.scan_siblings())[at].clone()))
    }

    /// The last value of each shared key. Only those lines are parsed, which keeps this
    /// cheap and lets a sibling be broken without breaking its neighbours.
    fn scan_siblings(&self) -> [Option<String>; SHARED_KEYS.len()] {
        let files = self.names.iter().rev().filter(|name| command_of(name).is_some());
        let texts: Vec<_> = files
            .take(MAX_SIBLINGS)
            .filter_map(|file| self.read(file, MAX_FILE_BYTES).ok())
            .collect();
        SHARED_KEYS.map(|key| {
            let lines = texts.iter().flat_map(|text| text.lines());
            let values = lines.filter_map(|line| line.strip_prefix(key)?.strip_prefix(':'));
            let is_usable =
                |value: &String| key != "strategy" || value.parse::<helve_core::Auth>().is_ok();
            values.filter_map(|value| Node::parse(value).ok()?.text().ok()).find(is_usable)
        })
    }
}
