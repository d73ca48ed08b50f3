//! What an operation can touch, in the terms that policies are written in.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Effect;

crate::words! {
    /// A kind of thing that an operation can touch.
    pub enum Dimension {
        /// Remote services.
        Network = "network",
        /// A browser.
        Browser = "browser",
        /// Desktop applications.
        Desktop = "desktop",
        /// Local files.
        File = "file",
        /// Local programs.
        Process = "process",
        /// The user's account on a site.
        Account = "account",
    }
}

crate::words! {
    /// How far an operation reaches into one dimension.
    pub enum Access {
        /// Not at all.
        None = "none",
        /// It looks.
        Read = "read",
        /// It changes.
        Write = "write",
    }
}

/// The means that an operation uses. With its effect, this gives its [`Scope`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Reach {
    /// The dimensions that it works through.
    pub uses: Vec<Dimension>,
    /// The host that it says it talks to.
    pub domain: Option<String>,
    /// The programs that it says it runs.
    pub executables: Vec<String>,
}

/// The named things that an operation touches. Lists are lower-case and sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Resources {
    /// Hosts.
    pub domains: Vec<String>,
    /// `arg:<name>` for each argument that names a path.
    pub paths: Vec<String>,
    /// Programs.
    pub executables: Vec<String>,
    /// Desktop applications.
    pub apps: Vec<String>,
    /// Sites on which it acts as the user.
    pub accounts: Vec<String>,
}

/// Everything that a policy can know about an operation before it runs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scope {
    /// The access to each of the six dimensions.
    pub dimensions: BTreeMap<Dimension, Access>,
    /// The named things within them.
    pub resources: Resources,
}

const PATH_ARGUMENTS: &[&str] = &[
    "destination",
    "dir",
    "directory",
    "file",
    "filename",
    "folder",
    "input",
    "out",
    "output",
    "path",
    "source",
];

impl Scope {
    /// Uni-CLI hashes a scope into its approval keys, so for the same labels and
    /// effect this must give the same dimensions and resources as that tool.
    pub(crate) fn derive<'a>(
        site: &str,
        effect: Effect,
        reach: &Reach,
        is_local: bool,
        argument_names: impl Iterator<Item = &'a str>,
    ) -> Self {
        use Dimension::{Account, Browser, Desktop, File, Network, Process};

        let written: &[Dimension] = match effect {
            Effect::Read | Effect::RemoteTransform | Effect::UnknownWrite => &[],
            Effect::DownloadFile => &[File],
            Effect::LocalFile => &[File, Process],
            Effect::LocalApp => &[Desktop, Process],
            Effect::ServiceState => &[Network],
            Effect::Destructive if is_local => &[File, Process],
            Effect::Destructive
            | Effect::AccountState
            | Effect::RemoteResource
            | Effect::SendMessage
            | Effect::PublishContent => &[Network, Account],
        };
        let access = |dimension| match (effect, dimension) {
            _ if written.contains(&dimension) => Access::Write,
            _ if !reach.uses.contains(&dimension) => Access::None,
            (Effect::DownloadFile, Desktop) => Access::None,
            (Effect::DownloadFile, Browser) => Access::Write,
            _ if effect.is_repeatable() => Access::Read,
            _ => Access::Write,
        };
        let named = |dimensions: &[Dimension], names: Vec<String>| {
            if dimensions.iter().all(|&dimension| access(dimension) == Access::None) {
                return Vec::new();
            }
            let mut names: Vec<_> = names.iter().map(|name| name.to_lowercase()).collect();
            names.sort();
            names.dedup();
            names
        };
        let own_site = || vec![site.to_owned()];
        let paths = argument_names
            .filter(|name| PATH_ARGUMENTS.contains(&name.to_lowercase().as_str()))
            .map(|name| format!("arg:{name}"));
        let programs =
            if reach.executables.is_empty() { own_site() } else { reach.executables.clone() };
        Self {
            dimensions: [Network, Browser, Desktop, File, Process, Account]
                .map(|dimension| (dimension, access(dimension)))
                .into(),
            resources: Resources {
                domains: named(&[Network, Browser], reach.domain.iter().cloned().collect()),
                paths: named(&[File], paths.collect()),
                executables: named(&[Process], programs),
                apps: named(&[Desktop], own_site()),
                accounts: named(&[Account], own_site()),
            },
        }
    }

    /// `network:read` and the like, for each dimension touched.
    pub fn summary(&self) -> Vec<String> {
        let touched = self.dimensions.iter().filter(|(_, access)| **access != Access::None);
        touched.map(|(dimension, access)| format!("{dimension}:{access}")).collect()
    }
}

impl Resources {
    /// `domain:example.com` and the like, for each resource.
    pub fn summary(&self) -> Vec<String> {
        [
            ("domain", &self.domains),
            ("account", &self.accounts),
            ("app", &self.apps),
            ("process", &self.executables),
            ("path", &self.paths),
        ]
        .into_iter()
        .flat_map(|(prefix, names)| names.iter().map(move |name| format!("{prefix}:{name}")))
        .collect()
    }
}
