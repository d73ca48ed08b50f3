//! The machine that calls run on, read once at start-up.

mod browser;

use std::path::{Path, PathBuf};
use std::time::Duration;

use helve_core::{Contract, Error, Object, Result};
use helve_record::approvals::Approvals;
use helve_record::log::Log;
use helve_record::results::Results;
use helve_record::runs::Runs;
use helve_sys::{Environment, Home};

use crate::arguments::{self, Places};
use crate::policy::RuleBook;
use crate::vault::Vault;

/// The size limit of a body that is held in memory, after decompression.
const DEFAULT_MAX_BODY_MIB: u64 = 128;

const DEFAULT_RESULT_TTL_SECONDS: u64 = 3600;

/// Folders, variables and limits that are the same for every call.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Host {
    /// The environment variables.
    pub env: Environment,
    /// helve's folders.
    pub home: Home,
    /// What relative paths start from.
    pub working_dir: PathBuf,
    /// The size limit of a response or document that is held in memory.
    pub max_body_bytes: u64,
    /// The first working folder, from which the paths in settings always start.
    first_dir: PathBuf,
}

impl Host {
    /// Reads its settings from `env`.
    pub fn new(env: Environment, working_dir: PathBuf) -> Result<Self> {
        let max_body_mib = number(&env, "MAX_BODY_MIB", DEFAULT_MAX_BODY_MIB)?;
        let home = Home::locate(&env, &working_dir)?;
        Ok(Self {
            env,
            home,
            first_dir: working_dir.clone(),
            working_dir,
            max_body_bytes: max_body_mib << 20,
        })
    }

    /// The path that a setting names.
    pub fn setting_path(&self, setting: &str) -> Option<PathBuf> {
        self.env.setting(setting).map(|path| absolute(path.trim(), &self.env, &self.first_dir))
    }

    /// Where a store is: where `setting` moves it, or else at `relative` in each home.
    pub(crate) fn places(&self, setting: &str, relative: &str) -> Vec<PathBuf> {
        self.setting_path(setting).map_or_else(|| self.home.readable(relative), |moved| vec![moved])
    }

    /// `args`, checked against a contract and with its defaults filled in.
    pub fn check_arguments(&self, contract: &Contract, args: Object) -> Result<Object> {
        let places = Places { env: &self.env, working_dir: &self.working_dir };
        arguments::check(contract, args, &places).map(|checked| checked.args)
    }

    /// The folder of the search indexes.
    pub fn cache_dir(&self) -> PathBuf {
        self.home.path("cache")
    }

    /// The folder of helve's own browser profiles.
    pub fn browser_profiles_dir(&self) -> PathBuf {
        self.home.path("browser/profiles")
    }

    /// The folder in which servers keep their token, and pass messages to one another.
    pub fn serving_dir(&self) -> PathBuf {
        self.home.path("serve")
    }

    /// The folder of imported sources, whose settings may hold credentials.
    pub fn imports_dir(&self) -> PathBuf {
        self.home.path("sources")
    }

    /// The results that were too long to show.
    pub fn results(&self) -> Result<Results> {
        let seconds = number(&self.env, "RESULT_TTL_SECONDS", DEFAULT_RESULT_TTL_SECONDS)?;
        Ok(Results { dir: self.home.path("results"), lifetime: Duration::from_secs(seconds) })
    }

    /// The stored credentials.
    pub fn vault(&self) -> Vault {
        Vault::new(self)
    }

    /// The remembered approvals.
    pub fn approvals(&self) -> Approvals {
        Approvals::new(self.places("APPROVALS_PATH", "approvals.jsonl"))
    }

    /// The run records.
    pub fn runs(&self) -> Runs {
        Runs::new(self.places("RUN_ROOT", "runs"))
    }

    /// The files and folders that govern operations, which no operation may write.
    pub fn governing(&self) -> Vec<PathBuf> {
        let own = [
            "adapters",
            "packs",
            "sources.json",
            "results",
            "browser/sessions",
            "browser/extension",
            "browser/descriptions",
            "models.yaml",
        ];
        let own = own.into_iter().flat_map(|name| self.home.readable(name));
        let records =
            self.approvals().files().to_vec().into_iter().chain([self.runs().root().to_owned()]);
        own.chain(RuleBook::places(self)).chain(records).collect()
    }

    /// Every folder of the diagnostic log, the written one first.
    pub fn log_dirs(&self) -> Vec<PathBuf> {
        self.places("LOG_ROOT", "logs/events")
    }

    /// The diagnostic log, unless it is switched off.
    pub fn log(&self) -> Option<Log> {
        let days = self.env.setting("LOG_RETENTION_DAYS").and_then(|days| days.parse().ok());
        let is_on = !self.env.switch("NO_LOG") && !self.env.switch("NO_LEDGER");
        is_on.then(|| Log { dir: self.log_dirs().remove(0), retention_days: days.unwrap_or(30) })
    }
}

fn number(env: &Environment, setting: &str, default: u64) -> Result<u64> {
    env.setting(setting).map_or(Ok(default), |word| {
        let complaint = || Error::config(format!("HELVE_{setting} is `{word}`, not a number"));
        word.parse::<u32>().map(u64::from).map_err(|_| complaint())
    })
}

/// `path` as an absolute path, with a leading `~` read as the user's home.
pub(crate) fn absolute(path: &str, env: &Environment, working_dir: &Path) -> PathBuf {
    match (Path::new(path).strip_prefix("~"), env.user_home()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => working_dir.join(path).components().collect(),
    }
}
