//! The operating system, behind a few functions whose errors name the path or
//! program. Raw file, process and environment calls are allowed here and
//! nowhere else; handlers reach these only through `Cx`.

#![expect(clippy::disallowed_methods, clippy::disallowed_types, reason = "this crate owns them")]

#[cfg(feature = "process")]
pub mod background;
#[cfg(feature = "process")]
pub mod confinement;
mod environment;
pub mod fs;
mod home;
#[cfg(feature = "process")]
pub mod ipc;
pub mod keychain;
pub mod output;
pub mod parallel;
#[cfg(feature = "process")]
pub mod process;
#[cfg(feature = "process")]
pub mod signal;
pub mod stamp;
pub mod stdin;

pub use environment::Environment;
pub use home::Home;

/// Bytes that cannot be guessed.
pub fn random_bytes() -> [u8; 16] {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("every supported system has a source of randomness");
    bytes
}

/// The same, as a word.
pub fn random_word() -> String {
    helve_core::text::hex(&random_bytes())
}
