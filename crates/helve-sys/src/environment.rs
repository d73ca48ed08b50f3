//! The process environment, read once and passed down.

use std::collections::BTreeMap;
use std::path::PathBuf;

/// A snapshot of the environment variables.
#[derive(Clone, Debug, Default)]
pub struct Environment(BTreeMap<String, String>);

impl Environment {
    /// This process's variables. Those that are not Unicode are left out.
    pub fn capture() -> Self {
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        };
        Self(std::env::vars_os().filter_map(text).collect())
    }

    /// Empties a variable where the system shows it to other processes. Snapshots keep it. Call
    /// this before any other thread has started.
    pub fn erase(name: &str) {
        #[cfg(unix)]
        #[expect(unsafe_code, reason = "removing a variable would leave its bytes in `/proc`")]
        if let Ok(name) = std::ffi::CString::new(name) {
            // SAFETY: the value is a C string in this process's own memory, which only its own bytes are written over.
            unsafe {
                let value = libc::getenv(name.as_ptr());
                if !value.is_null() {
                    value.write_bytes(0, libc::strlen(value));
                }
            }
        }
        #[cfg(not(unix))]
        let _ = name;
    }

    /// Gives a variable a value.
    pub fn set(&mut self, name: &str, value: String) {
        self.0.insert(name.to_owned(), value);
    }

    /// Gives a variable a value, unless it has one.
    pub fn suggest(&mut self, name: &str, value: String) {
        if self.get(name).is_none() {
            self.set(name, value);
        }
    }

    /// A variable, unless it is unset or empty.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// `HELVE_<name>`, or else `UNICLI_<name>`.
    pub fn setting(&self, name: &str) -> Option<&str> {
        self.get(&format!("HELVE_{name}")).or_else(|| self.get(&format!("UNICLI_{name}")))
    }

    /// The same variables, but for those that are settings.
    #[must_use]
    pub fn without_settings(mut self) -> Self {
        self.0.retain(|name, _| !name.starts_with("HELVE_") && !name.starts_with("UNICLI_"));
        self
    }

    /// Whether that setting is `1`.
    pub fn switch(&self, name: &str) -> bool {
        self.setting(name) == Some("1")
    }

    /// The user's home folder.
    pub fn user_home(&self) -> Option<PathBuf> {
        self.get("HOME").map(PathBuf::from).or_else(std::env::home_dir)
    }

    /// Every variable, by name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }
}
