//! Packs of adapters, fetched with the user's own `git` and its credentials. Only regular files
//! are kept, and nothing in a repository is run.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use helve_core::{Code, Dimension, Effect, Error, Result, text};
use helve_exec::{Cx, Program};
use helve_sys::fs::{self, Scratch};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::errand::{self, Errand};

const MAX_FILES: usize = 100_000;
const MAX_BYTES: u64 = 512 << 20;

/// Whatever the user's own configuration says, a repository is only read.
const CONFIGURATION: [&str; 5] = [
    "protocol.ext.allow=never",
    "core.symlinks=false",
    "core.hooksPath=/dev/null",
    "core.autocrlf=false",
    "gc.auto=0",
];

/// Where a pack is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Remote {
    /// The repository, as `git` takes it.
    pub url: String,
    /// A branch, a tag or a whole commit id. Without one, the default branch.
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    /// The folder that holds the site folders, with `/` between its parts. Empty for the top.
    pub path: String,
}

/// A pack's files at one commit. They are removed when this is dropped.
pub struct Checkout {
    /// The commit.
    pub commit: String,
    /// The folder that holds the site folders.
    pub root: PathBuf,
    _scratch: Scratch,
}

impl Checkout {
    /// Copies the files to where they are to stay.
    pub fn store(&self, dir: &Path) -> Result<()> {
        fs::copy_tree(&self.root, dir, &|name| !name.starts_with('.'))
    }
}

impl Remote {
    /// Checks what the user typed. A folder on this machine is remembered by its full path.
    pub fn new(
        url: &str,
        reference: Option<String>,
        path: &Path,
        working_dir: &Path,
    ) -> Result<Self> {
        if Url::parse(url).is_ok_and(|url| url.password().is_some()) {
            return Err(Error::invalid_input(
                "the URL holds a password, which would be stored and shown",
            )
            .suggest("Let git's credential helper or an SSH key supply it."));
        }
        let is_ref = |name: &String| {
            !name.is_empty() && !name.starts_with(['-', '+']) && !name.contains([':', '*'])
        };
        if let Some(odd) = reference.as_ref().filter(|name| !is_ref(name)) {
            return Err(Error::invalid_input(format!(
                "`{odd}` is not a branch, a tag or a commit"
            )));
        }
        let part = |part: Component<'_>| match part {
            Component::Normal(name) => Ok(name.to_string_lossy().into_owned()),
            _ => Err(Error::invalid_input(
                "--path is a folder inside the repository, such as `adapters`",
            )),
        };
        let parts = path.components().filter(|part| *part != Component::CurDir).map(part);
        let local = Some(working_dir.join(url)).filter(|local| local.exists());
        Ok(Self {
            url: local
                .map_or_else(|| url.to_owned(), |local| fs::resolve(&local).display().to_string()),
            reference,
            path: parts.collect::<Result<Vec<_>>>()?.join("/"),
        })
    }

    /// The repository's own name.
    pub fn name(&self) -> &str {
        let url = self.url.trim_end_matches('/').trim_end_matches(".git").trim_end_matches('/');
        url.rsplit(['/', ':', '\\']).next().unwrap_or(url)
    }

    /// The address as a URL, even if it is written `user@host:path`. A folder has none.
    fn address(&self) -> Option<Url> {
        let scp = || {
            let (host, _) = self
                .url
                .split_once(':')
                .filter(|(host, _)| host.len() > 1 && !host.contains('/'))?;
            Url::parse(&format!("ssh://{host}")).ok()
        };
        if self.url.contains("://") {
            Url::parse(&self.url).ok().filter(Url::has_host)
        } else {
            scp()
        }
    }

    /// Fetches the pack, for the source called `name`.
    pub fn fetch(&self, name: &str) -> Errand<Checkout> {
        let mut contract = errand::contract(name, "fetch", Effect::Read, Dimension::Process);
        contract.reach.executables = vec!["git".to_owned()];
        contract.reach.domain = self.address().and_then(|url| url.host_str().map(str::to_owned));
        contract.reach.uses.extend(contract.reach.domain.as_ref().map(|_| Dimension::Network));
        Errand::new(contract, self.clone(), |remote, cx| Box::pin(remote.check_out(cx)))
    }

    async fn check_out(&self, cx: &Cx) -> Result<Checkout> {
        self.address().map_or(Ok(()), |url| cx.admit_url(&url))?;
        let scratch = Scratch::create()?;
        let git = Git { cx, dir: scratch.path() };
        git.run(&["init", "--quiet", "--template="]).await?;
        let wanted = self.reference.as_deref().unwrap_or("HEAD");
        git.run(&[
            "fetch",
            "--quiet",
            "--depth=1",
            "--no-tags",
            "--no-recurse-submodules",
            "--",
            &self.url,
            wanted,
        ])
        .await
        .map_err(|mut error| {
            let is_short_id = wanted.len() < 40 && wanted.chars().all(|c| c.is_ascii_hexdigit());
            let hint = is_short_id.then(|| "If --ref is a commit, give its whole id.".to_owned());
            error.suggestion = error.suggestion.take().or(hint);
            error
        })?;
        let commit = git.run(&["rev-parse", "FETCH_HEAD^{commit}"]).await?.trim().to_owned();
        self.check_size(&git.run(&["ls-tree", "-r", "-l", "-z", &commit]).await?)?;
        git.run(&[
            "checkout",
            "--quiet",
            &commit,
            "--",
            if self.path.is_empty() { "." } else { &self.path },
        ])
        .await?;
        Ok(Checkout { commit, root: scratch.path().join(&self.path), _scratch: scratch })
    }

    /// Refuses a folder that is too large, or that holds no adapters, given the repository's listing.
    fn check_size(&self, listing: &str) -> Result<()> {
        let entries = listing.split_terminator('\0').filter_map(|entry| entry.split_once('\t'));
        let (mut files, mut bytes, mut adapters) = (0, 0, HashMap::<_, usize>::new());
        for (about, path) in entries.map(|(about, path)| (about, Path::new(path))) {
            if path.starts_with(&self.path) {
                files += 1;
                bytes += about.rsplit(' ').next().and_then(|size| size.parse().ok()).unwrap_or(0);
            }
            let is_yaml =
                path.extension().is_some_and(|ending| ending == "yaml" || ending == "yml");
            if let Some(root) = path
                .ancestors()
                .nth(2)
                .filter(|_| is_yaml && !path.to_string_lossy().starts_with('.'))
            {
                *adapters.entry(root).or_default() += 1;
            }
        }
        if !adapters.contains_key(Path::new(&self.path)) {
            let place = if self.path.is_empty() { "the top of the repository" } else { &self.path };
            let mut error =
                Error::invalid_input(format!("{place} holds no SITE/COMMAND.yaml files"));
            let fullest = adapters.into_iter().max_by_key(|&(root, count)| (count, root));
            error.suggestion = fullest
                .map(|(root, _)| format!("Try --path {}", Path::new(".").join(root).display()));
            return Err(error);
        }
        if files > MAX_FILES || bytes > MAX_BYTES {
            let message = format!(
                "the pack is over the limit of {MAX_FILES} files or {}",
                text::size(MAX_BYTES)
            );
            return Err(Error::new(Code::LimitExceeded, message));
        }
        Ok(())
    }
}

struct Git<'a> {
    cx: &'a Cx,
    dir: &'a Path,
}

impl Git<'_> {
    async fn run(&self, args: &[&str]) -> Result<String> {
        let configuration = CONFIGURATION.iter().flat_map(|setting| ["-c", setting]);
        // The first three would otherwise be inherited when helve is run from a hook.
        let env = [
            ("GIT_DIR", ".git"),
            ("GIT_WORK_TREE", "."),
            ("GIT_INDEX_FILE", ".git/index"),
            ("GIT_LITERAL_PATHSPECS", "1"),
            ("GIT_LFS_SKIP_SMUDGE", "1"),
            ("GIT_TERMINAL_PROMPT", "0"),
        ];
        let program = Program {
            name: "git".into(),
            args: configuration.chain(args.iter().copied()).map(String::from).collect(),
            env: env.map(|(name, value)| (name.to_owned(), value.to_owned())).into(),
            dir: Some(self.dir.to_owned()),
            stdout_limit: 128 << 20,
            ..Program::default()
        };
        let output = self.cx.spawn(program, Duration::MAX).await?;
        if !output.status.success() {
            return Err(Error::new(
                Code::UpstreamError,
                format!("`git {}` failed: {}", args[0], output.last_words()),
            ));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repository_has_one_name_however_its_address_ends() {
        for end in ["", "/", ".git", ".git/", "/.git"] {
            let url = format!("https://git.example/team/tools{end}");
            assert_eq!(Remote { url, reference: None, path: String::new() }.name(), "tools");
        }
    }
}
