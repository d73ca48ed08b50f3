//! Stored credentials: `cookies/<site>.json`, which is Uni-CLI's flat format, and
//! `auth/<site>.json`, which has a site's tokens and the domain that all of its
//! credentials are for.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use helve_core::{Code, Error, Object, OpId, Result, text};
use helve_sys::fs::{self, Audience};
use helve_sys::keychain;
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Host;

const MAX_FILE_BYTES: u64 = 1 << 20;
const VERSION: u32 = 1;

/// A token that ends within this many seconds is not worth sending.
const EXPIRY_MARGIN_S: i64 = 30;

/// `data`, with the fields that say how cookies are kept.
pub fn with_storage(mut data: serde_json::Value) -> serde_json::Value {
    data["storage_format"] = "plaintext-json".into();
    data["directory_mode"] = "0700".into();
    data["file_mode"] = "0600".into();
    data
}

/// The credential files of one home.
#[derive(Clone, Debug)]
pub struct Vault {
    /// In each list the first is the one written.
    cookie_dirs: Vec<PathBuf>,
    auth_dirs: Vec<PathBuf>,
}

/// What `auth/<site>.json` holds. It has no `Debug`, so it cannot be logged by accident.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Account {
    /// Absent in Uni-CLI's files.
    version: Option<u32>,
    /// The domain that the site's credentials are for, whatever an adapter claims later.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub domain: Option<String>,
    /// The access token.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
    /// What gets a new one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refresh_token: Option<String>,
    /// When the token ends, in seconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<i64>,
    /// Where it is refreshed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token_url: Option<String>,
    /// The service that its tokens are asked for (RFC 8707).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource: Option<String>,
    /// The OAuth client's id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_id: Option<String>,
    /// Its secret.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_secret: Option<String>,
    /// Whether the two tokens are in the system keychain instead of the file.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub keychain: bool,
    /// Keys that another tool put there.
    #[serde(flatten)]
    others: Object,
}

impl Account {
    /// Whether the token has ended, or is about to.
    pub fn is_expired(&self) -> bool {
        self.expires_at.is_some_and(|end| end <= Timestamp::now().as_second() + EXPIRY_MARGIN_S)
    }
}

/// A site's cookies, in file order.
pub struct Cookies {
    /// Names and values.
    pub pairs: Vec<(String, String)>,
    /// Where they are.
    pub file: PathBuf,
}

/// The registrable domain of a host: `www.example.co.uk` gives `example.co.uk`.
pub fn site_of(host: &str) -> &str {
    let is_address = host.starts_with('[') || host.parse::<std::net::IpAddr>().is_ok();
    if is_address { host } else { psl::domain_str(host).unwrap_or(host) }
}

fn refusal(file: &Path, why: &str) -> Error {
    Error::new(Code::AuthRequired, format!("{} {why}", file.display()))
}

fn file_in(dir: &Path, site: &str) -> Result<PathBuf> {
    let invalid = || Error::invalid_input(format!("`{site}`: {}", OpId::NAME_RULE));
    OpId::is_name(site).then(|| dir.join(format!("{site}.json"))).ok_or_else(invalid)
}

/// The first `<site>.json` in `dirs`.
fn read<T: DeserializeOwned>(dirs: &[PathBuf], site: &str) -> Result<Option<(T, PathBuf)>> {
    let files = dirs.iter().map(|dir| file_in(dir, site)).collect::<Result<Vec<_>>>()?;
    let Some(file) = files.into_iter().find(|file| fs::may_exist(file)) else { return Ok(None) };
    if file.is_symlink() || !file.is_file() {
        return Err(refusal(&file, "is a link or not a regular file, and is not read"));
    }
    // The parser quotes a value of the wrong type, so of such a message only the place is passed on.
    let parsed = serde_json::from_str(&fs::read_text(&file, MAX_FILE_BYTES)?);
    let parsed = parsed.map_err(|error| match error.is_data() {
        true => refusal(&file, &format!("is not the JSON object expected (line {})", error.line())),
        false => refusal(&file, &format!("is not JSON: {error}")),
    })?;
    Ok(Some((parsed, file)))
}

/// Replaces a file, unless [`read`] would then refuse it.
fn write(file: &Path, content: &serde_json::Value) -> Result<()> {
    let content = format!("{content:#}\n");
    if content.len() as u64 > MAX_FILE_BYTES {
        let limit = text::size(MAX_FILE_BYTES);
        let message = format!("{} would be over the size limit of {limit}", file.display());
        return Err(Error::new(Code::LimitExceeded, message));
    }
    fs::write_durably(file, content.as_bytes(), Audience::Owner)
}

impl Vault {
    pub(crate) fn new(host: &Host) -> Self {
        Self {
            cookie_dirs: host.places("COOKIE_DIR", "cookies"),
            auth_dirs: host.home.readable("auth"),
        }
    }

    /// Every folder of it.
    pub(crate) fn dirs(&self) -> impl Iterator<Item = &PathBuf> {
        self.cookie_dirs.iter().chain(&self.auth_dirs)
    }

    /// The sites that have anything stored.
    pub fn sites(&self) -> BTreeSet<String> {
        let names = self.dirs().flat_map(|dir| fs::names(dir).unwrap_or_default());
        names
            .filter_map(|name| {
                name.strip_suffix(".json").filter(|site| OpId::is_name(site)).map(str::to_owned)
            })
            .collect()
    }

    /// Where a site's cookies are written.
    pub fn cookie_file(&self, site: &str) -> Result<PathBuf> {
        file_in(&self.cookie_dirs[0], site)
    }

    /// Where a site's account is written.
    pub(crate) fn account_file(&self, site: &str) -> Result<PathBuf> {
        file_in(&self.auth_dirs[0], site)
    }

    /// The lock that is held while a site's account is changed.
    pub(crate) fn lock_file(&self, site: &str) -> Result<PathBuf> {
        self.account_file(site).map(|file| file.with_extension("lock"))
    }

    /// A site's cookies, if it has any.
    pub fn cookies(&self, site: &str) -> Result<Option<Cookies>> {
        let Some((object, file)) = read::<Object>(&self.cookie_dirs, site)? else {
            return Ok(None);
        };
        let pair = |(name, value): (String, serde_json::Value)| match value {
            serde_json::Value::String(value) => Ok((name, value)),
            _ => Err(refusal(&file, &format!("gives `{name}` a value that is not a string"))),
        };
        let pairs: Vec<_> = object.into_iter().map(pair).collect::<Result<_>>()?;
        Ok((!pairs.is_empty()).then_some(Cookies { pairs, file }))
    }

    /// Changes a site's account under its lock.
    pub fn amend(&self, site: &str, change: impl FnOnce(&mut Account)) -> Result<()> {
        let _lock = fs::Lock::acquire(&self.lock_file(site)?)?;
        let mut account = self.account_on_file(site)?;
        change(&mut account);
        self.save_account(site, &account)
    }

    /// Pins a site to `domain`, unless a token has pinned it, and stores its cookies if there are any.
    pub fn import_cookies(
        &self,
        site: &str,
        domain: &str,
        pairs: &[(String, String)],
    ) -> Result<()> {
        // The domain first: cookies must never be on disk without it.
        self.amend(site, |account| {
            let has_token = account.token.is_some() || account.keychain;
            account.domain.take_if(|pinned| site_of(pinned) != domain && !has_token);
            account.domain.get_or_insert(domain.to_owned());
        })?;
        if pairs.is_empty() { Ok(()) } else { self.save_cookies(site, pairs) }
    }

    /// Replaces a site's cookies.
    fn save_cookies(&self, site: &str, pairs: &[(String, String)]) -> Result<()> {
        write(&self.cookie_file(site)?, &pairs.iter().cloned().collect())
    }

    /// A site's account as its file has it, without asking the keychain. It is empty if there is none.
    pub fn account_on_file(&self, site: &str) -> Result<Account> {
        let Some((account, file)) = read::<Account>(&self.auth_dirs, site)? else {
            return Ok(Account::default());
        };
        if account.version.is_some_and(|version| version > VERSION) {
            return Err(refusal(&file, "needs a newer helve"));
        }
        if account.token.is_some() && fs::is_shared(&file) {
            return Err(refusal(&file, "can be read by other users, and is not used")
                .suggest("Run `chmod 600` on it."));
        }
        Ok(account)
    }

    /// A site's account with its tokens.
    pub fn account(&self, site: &str) -> Result<Account> {
        let mut account = self.account_on_file(site)?;
        if account.keychain {
            let kept = keychain::load(&self.keychain_name(site)?)?
                .and_then(|blob| BASE64_STANDARD.decode(blob).ok());
            (account.token, account.refresh_token) =
                kept.and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
        }
        Ok(account)
    }

    /// Replaces a site's account. Hold the lock at [`Vault::lock_file`].
    pub(crate) fn save_account(&self, site: &str, account: &Account) -> Result<()> {
        let mut stored = Account { version: Some(VERSION), ..account.clone() };
        if stored.keychain && stored.token.is_some() {
            let tokens = json!([stored.token.take(), stored.refresh_token.take()]);
            keychain::store(
                &self.keychain_name(site)?,
                &BASE64_STANDARD.encode(tokens.to_string()),
            )?;
        }
        write(&self.account_file(site)?, &json!(stored))
    }

    /// Deletes all of a site's credentials, in every folder that is read, and gives the files.
    pub fn remove(&self, site: &str) -> Result<Vec<PathBuf>> {
        if self.account_on_file(site).is_ok_and(|account| account.keychain) {
            keychain::clear(&self.keychain_name(site)?)?;
        }
        let files = self.files(site)?;
        files.iter().try_for_each(|file| fs::remove(file).map(drop)).map(|()| files)
    }

    /// The files that a site has.
    pub fn files(&self, site: &str) -> Result<Vec<PathBuf>> {
        let files = self.dirs().map(|dir| file_in(dir, site)).collect::<Result<Vec<_>>>()?;
        Ok(files.into_iter().filter(|file| fs::may_exist(file)).collect())
    }

    /// Two homes share one keychain, so the name says which home it is for.
    fn keychain_name(&self, site: &str) -> Result<String> {
        let file = self.account_file(site)?;
        Ok(percent_encoding::utf8_percent_encode(
            &file.to_string_lossy(),
            percent_encoding::NON_ALPHANUMERIC,
        )
        .to_string())
    }
}
