//! A command line, read without knowing the capability, whose name may stand anywhere in it.

use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::time::Duration;

use helve_core::text::excerpt;

use crate::Failure;

/// The flags that no field can have.
pub(super) const BUILT_IN: [&str; 7] =
    ["binding-id", "help", "input-json", "mode", "profile", "timeout-ms", "version"];

const TIMEOUTS_MS: RangeInclusive<u64> = 1..=300_000;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_PROFILE_CHARS: usize = 32;

helve_core::words! {
    pub(super) enum Mode {
        Local = "local",
        Remote = "remote",
    }
}

#[derive(Debug, Default)]
pub(super) struct Line {
    pub(super) name: Option<String>,
    pub(super) mode: Option<Mode>,
    pub(super) binding_id: Option<String>,
    pub(super) profile: Option<String>,
    pub(super) timeout: Duration,
    pub(super) input_json: Option<String>,
    /// Every other flag, without its dashes, and its value.
    pub(super) fields: Vec<(String, String)>,
    pub(super) wants_help: bool,
    pub(super) wants_version: bool,
}

fn is_profile_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.len() <= MAX_PROFILE_CHARS
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
}

impl Line {
    /// An error names a flag, and quotes no value: one may be a secret.
    pub(super) fn parse(args: impl Iterator<Item = OsString>) -> Result<Self, Failure> {
        let args: Result<Vec<_>, _> = args.map(OsString::into_string).collect();
        let args = args.map_err(|_| Failure::invalid("an argument is not UTF-8"))?;
        let mut line = Self { timeout: DEFAULT_TIMEOUT, ..Self::default() };
        let (mut words, mut first_fault) = (args.into_iter().peekable(), None);
        while let Some(word) = words.next() {
            let taken = match word.strip_prefix("--") {
                _ if matches!(&*word, "--help" | "-h" | "--version") => {
                    *if word == "--version" {
                        &mut line.wants_version
                    } else {
                        &mut line.wants_help
                    } = true;
                    Ok(())
                }
                Some(flag) => match flag.split_once('=') {
                    Some((flag, value)) => line.set(flag, value.to_owned()),
                    None => match words.next_if(|next| !next.starts_with("--")) {
                        Some(value) => line.set(flag, value),
                        None => Err(format!("`--{}` needs a value", excerpt(flag, 80))),
                    },
                },
                None if word.starts_with('-') => {
                    Err("a flag starts with `--`, and only -h is short".to_owned())
                }
                None => match line.name.replace(word) {
                    Some(_) => {
                        Err("only the command stands alone: give each value after its flag"
                            .to_owned())
                    }
                    None => Ok(()),
                },
            };
            first_fault = first_fault.or(taken.err());
        }
        // Someone whose line is wrong is the likeliest to ask for help.
        match first_fault.or_else(|| line.conflict().map(String::from)) {
            Some(fault) if !line.wants_help && !line.wants_version => Err(Failure::invalid(fault)),
            _ => Ok(line),
        }
    }

    fn set(&mut self, flag: &str, value: String) -> Result<(), String> {
        match flag {
            "mode" => {
                self.mode = Some(value.parse().map_err(|_| "`--mode` must be local or remote")?)
            }
            "binding-id" => self.binding_id = Some(value),
            "input-json" => self.input_json = Some(value),
            "profile" if is_profile_name(&value) => self.profile = Some(value),
            "profile" => {
                return Err(format!(
                    "`--profile` must be up to {MAX_PROFILE_CHARS} lower-case letters, digits and `-`, and start with a letter"
                ));
            }
            "timeout-ms" => {
                let (least, most) = TIMEOUTS_MS.into_inner();
                let ms = value.parse().ok().filter(|ms| TIMEOUTS_MS.contains(ms));
                let ms = ms.ok_or(format!(
                    "`--timeout-ms` must be a whole number from {least} to {most}"
                ))?;
                self.timeout = Duration::from_millis(ms);
            }
            "help" | "version" => return Err(format!("`--{flag}` takes no value")),
            _ => self.fields.push((flag.to_owned(), value)),
        }
        Ok(())
    }

    fn conflict(&self) -> Option<&'static str> {
        match self.mode {
            _ if self.input_json.is_some() && !self.fields.is_empty() => {
                Some("`--input-json` is the whole input, and goes with no field's flag")
            }
            Some(Mode::Remote) if self.binding_id.is_some() => {
                Some("`--binding-id` goes with --mode local: a remote host chooses its own")
            }
            Some(Mode::Local) if self.profile.is_some() => {
                Some("`--profile` goes with --mode remote")
            }
            _ => None,
        }
    }
}
