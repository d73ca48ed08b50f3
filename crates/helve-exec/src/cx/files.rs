//! Local files. Paths are judged by where they really lead.

use std::path::{Path, PathBuf};

use helve_core::{Access, Code, Error, Result};
use helve_sys::fs::{self, Audience, Scratch};

use super::Cx;
use super::gate::Act;
use crate::host::absolute;
use crate::policy::Target;

/// Where credentials are kept, under the user's home folder.
const CREDENTIAL_STORES: &[&str] = &[
    ".aws",
    ".azure",
    ".cargo/credentials.toml",
    ".codex/auth.json",
    ".config/gcloud",
    ".config/gh/hosts.yml",
    ".docker/config.json",
    ".git-credentials",
    ".gnupg",
    ".helve/auth",
    ".helve/cookies",
    ".kube/config",
    ".netrc",
    ".npmrc",
    ".pgpass",
    ".pypirc",
    ".ssh",
    ".unicli/auth",
    ".unicli/cookies",
];

fn read_regular(path: &Path, limit: u64) -> Result<Vec<u8>> {
    if path.exists() && !path.is_file() {
        return Err(Error::invalid_input(format!("{} is not a regular file", path.display())));
    }
    fs::read(path, limit)
}

impl Cx {
    /// `path` as an absolute path: from the working folder, or from home after `~`.
    pub fn path(&self, path: &str) -> PathBuf {
        absolute(path, &self.grant.host.env, &self.grant.working_dir)
    }

    /// The size of the regular file at `path`, if there is one.
    pub fn file_size(&self, path: &Path) -> Option<u64> {
        fs::size(path)
    }

    /// Reads a regular file of up to `limit` bytes.
    pub async fn read_file(&self, path: &Path, limit: u64) -> Result<Vec<u8>> {
        self.refuse_protected(path, Access::Read)?;
        self.gate(Act::Read(path)).await?;
        read_regular(path, limit)
    }

    /// Reads a file that is to go into a request. The request is what passes the gate.
    pub fn read_attachment(&self, path: &Path, limit: u64) -> Result<Vec<u8>> {
        self.refuse_protected(path, Access::Read)?;
        self.check_rules(Act::Read(path))?;
        read_regular(path, limit)
    }

    /// Creates or replaces a file.
    pub async fn write_file(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        self.refuse_protected(path, Access::Write)?;
        self.gate(Act::Write(path)).await?;
        fs::write(path, bytes, Audience::Anyone)
    }

    /// As [`Cx::write_file`], for a file of the user's: a link stays one, and permissions are kept.
    pub async fn rewrite_file(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        // Where a broken link leads cannot be judged.
        if path.is_symlink() && !path.exists() {
            return Err(Error::invalid_input(format!("{} is a broken link", path.display())));
        }
        self.refuse_protected(path, Access::Write)?;
        self.gate(Act::Write(path)).await?;
        // A link may have changed while a person was being asked.
        self.refuse_protected(path, Access::Write)?;
        fs::rewrite(path, bytes, Audience::Anyone)
    }

    /// Writes a file into a private folder that is removed when the call ends.
    pub fn write_temp(&self, name: &str, bytes: &[u8]) -> Result<PathBuf> {
        if Path::new(name).file_name().is_none_or(|file| file != name) {
            return Err(Error::invalid_input(format!("`{name}` is not a plain file name")));
        }
        let mut state = self.state();
        let scratch = state.scratch.take().map_or_else(Scratch::create, Ok)?;
        let path = state.scratch.insert(scratch).path().join(name);
        fs::write(&path, bytes, Audience::Owner)?;
        Ok(path)
    }

    /// Checks the rules on a file that is about to be written, by helve or by a program.
    pub fn admit_write(&self, path: &Path) -> Result<()> {
        self.refuse_protected(path, Access::Write)?;
        // A dry run reports the ruling when it reaches the act itself.
        if self.grant.is_dry_run { Ok(()) } else { self.check_rules(Act::Write(path)) }
    }

    /// Moves a file that a back end has made to `to`.
    pub async fn keep_file(&self, from: &Path, to: &Path) -> Result<()> {
        self.refuse_protected(to, Access::Write)?;
        self.gate(Act::Write(to)).await?;
        fs::relocate(from, to)
    }

    pub(super) fn credential_stores(&self) -> Vec<PathBuf> {
        let host = &self.grant.host;
        let users = host.env.user_home().into_iter();
        let users =
            users.flat_map(|home| CREDENTIAL_STORES.iter().map(move |store| home.join(store)));
        let own = [host.browser_profiles_dir(), host.serving_dir(), host.imports_dir()];
        users.chain(host.vault().dirs().cloned()).chain(own).collect()
    }

    /// No operation touches a credential store, or writes to what governs operations.
    pub(super) fn refuse_protected(&self, path: &Path, access: Access) -> Result<()> {
        let host = &self.grant.host;
        let target = Target::file(path, access);
        let walls = self.grant.caller.confinement.as_ref().and_then(|it| it.walls());
        let what = if self.credential_stores().iter().any(|store| target.is_within(store)) {
            "in a credential store, which operations may not touch"
        } else if access == Access::Write
            && host.governing().iter().any(|place| target.is_within(place))
        {
            "among helve's own rules, adapters and records, which operations may not write"
        } else if access == Access::Write && walls.is_some_and(|walls| !walls.permit(path)) {
            "outside what the sandbox lets be written"
        } else {
            return Ok(());
        };
        Err(Error::new(Code::PermissionDenied, format!("{} is {what}", path.display())))
    }
}
