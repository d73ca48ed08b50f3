//! The flags that every command takes.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use helve_exec::policy::Profile;
use helve_record::results::MIN_BUDGET;

use super::one_of;
use crate::render::Format;

/// Flags that are accepted anywhere on the line.
#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "Global options", args_override_self = true, about = None, long_about = None)]
pub(crate) struct Globals {
    /// json, jsonl, yaml, md, csv or compact [default: a table on a terminal, else md]
    #[arg(short, long, global = true, hide_possible_values = true, value_parser = one_of::<Format>(Format::WORDS))]
    pub(crate) format: Option<Format>,

    /// The same as -f json
    #[arg(long, global = true, hide = true)]
    pub(crate) json: bool,

    /// Keep only these fields
    #[arg(long, global = true, value_name = "A,B", value_delimiter = ',')]
    pub(crate) fields: Option<Vec<String>>,

    /// Keep what a JSONPath matches, such as '$[*].title'
    #[arg(long, global = true, value_name = "JSONPATH")]
    pub(crate) select: Option<String>,

    /// Print one field's bare values, one to a line
    #[arg(long, global = true, value_name = "FIELD")]
    pub(crate) pluck: Option<String>,

    /// As --pluck, with each value ended by NUL
    #[arg(long, global = true, value_name = "FIELD")]
    pub(crate) pluck0: Option<String>,

    /// Cut the output to this size, and keep the rest for `helve result`; 0 for no limit
    #[arg(long, global = true, value_name = "N", value_parser = budget)]
    pub(crate) max_bytes: Option<usize>,

    /// Exit 66 when there are no rows
    #[arg(long, global = true)]
    pub(crate) fail_empty: bool,

    /// Read arguments from a JSON object in a file, or on stdin for `-`
    #[arg(long, global = true, value_name = "PATH")]
    pub(crate) args_file: Option<PathBuf>,

    /// Check the arguments and the policy, print the plan and do nothing
    #[arg(long, global = true)]
    pub(crate) dry_run: bool,

    /// The deadline of a call: 30 (seconds), 500ms or 2m
    #[arg(long, global = true, value_name = "TIME", value_parser = duration)]
    pub(crate) timeout: Option<Duration>,

    /// What needs approval: open (nothing), confirm (high risk) or locked (all but reads)
    #[arg(long, global = true, value_name = "PROFILE", hide_possible_values = true, value_parser = one_of::<Profile>(Profile::WORDS))]
    pub(crate) permission_profile: Option<Profile>,

    /// Approve this call
    #[arg(long, global = true)]
    pub(crate) yes: bool,

    /// Store the approval that this call gets, for later calls of the same operation
    #[arg(long, global = true)]
    pub(crate) remember_approval: bool,

    /// How long a remembered approval lasts, such as 1h [default: until revoked]
    #[arg(long = "for", global = true, value_name = "TIME", value_parser = duration)]
    pub(crate) lifetime: Option<Duration>,

    /// Keep the call's events, rows and traffic as a run
    #[arg(long, global = true)]
    pub(crate) record: bool,

    /// Allow loopback and private addresses
    #[arg(long, global = true)]
    pub(crate) allow_local: bool,

    /// Save the call's HTTP traffic; for `learn`, the traffic to read
    #[arg(long, global = true, value_name = "FILE")]
    pub(crate) har: Option<PathBuf>,

    /// Answer from a HAR file instead of the network
    #[arg(long, global = true, value_name = "FILE")]
    pub(crate) replay: Option<PathBuf>,

    /// If a login is turned down, try once more with the cookies of your own browser
    #[arg(long, global = true)]
    pub(crate) auth_retry: bool,

    /// Log steps and requests to stderr
    #[arg(short, long, global = true)]
    pub(crate) verbose: bool,
}

impl Globals {
    /// These flags, with those given later on the line over them.
    pub(crate) fn then(self, later: Self) -> Self {
        Self {
            format: later.format.or(self.format),
            fields: later.fields.or(self.fields),
            select: later.select.or(self.select),
            pluck: later.pluck.or(self.pluck),
            pluck0: later.pluck0.or(self.pluck0),
            max_bytes: later.max_bytes.or(self.max_bytes),
            fail_empty: later.fail_empty || self.fail_empty,
            args_file: later.args_file.or(self.args_file),
            dry_run: later.dry_run || self.dry_run,
            timeout: later.timeout.or(self.timeout),
            permission_profile: later.permission_profile.or(self.permission_profile),
            yes: later.yes || self.yes,
            json: later.json || self.json,
            remember_approval: later.remember_approval || self.remember_approval,
            lifetime: later.lifetime.or(self.lifetime),
            record: later.record || self.record,
            allow_local: later.allow_local || self.allow_local,
            har: later.har.or(self.har),
            replay: later.replay.or(self.replay),
            auth_retry: later.auth_retry || self.auth_retry,
            verbose: later.verbose || self.verbose,
        }
    }

    /// The first of the given flags that is about a single call at a command line.
    pub(crate) fn of_one_call(&self) -> Option<&'static str> {
        first_given([
            ("--args-file", self.args_file.is_some()),
            ("--har", self.har.is_some()),
            ("--replay", self.replay.is_some()),
            ("--auth-retry", self.auth_retry),
        ])
    }

    /// The first of the given flags that has a say in what is allowed.
    pub(crate) fn of_policy(&self) -> Option<&'static str> {
        first_given([
            ("--yes", self.yes),
            ("--permission-profile", self.permission_profile.is_some()),
            ("--remember-approval", self.remember_approval),
            ("--for", self.lifetime.is_some()),
            ("--allow-local", self.allow_local),
        ])
    }
}

fn first_given(flags: impl IntoIterator<Item = (&'static str, bool)>) -> Option<&'static str> {
    flags.into_iter().find_map(|(flag, is_given)| is_given.then_some(flag))
}

fn budget(text: &str) -> Result<usize, String> {
    match text.parse::<u32>() {
        Ok(0) => Ok(usize::MAX),
        Ok(bytes) if bytes as usize >= MIN_BUDGET => Ok(bytes as usize),
        _ => Err(format!(
            "give a number of bytes from {MIN_BUDGET} to {}, or 0 for no limit",
            u32::MAX
        )),
    }
}

/// A number of seconds, or a number with a unit.
pub(crate) fn duration(text: &str) -> Result<Duration, String> {
    let units = [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0), ("d", 86_400.0), ("", 1.0)];
    let seconds = units
        .iter()
        .find_map(|(unit, scale)| Some(text.strip_suffix(unit)?.parse::<f64>().ok()? * scale));
    let seconds = seconds.filter(|seconds| *seconds > 0.0 && *seconds <= 366.0 * 86_400.0);
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| "give a time of up to a year, such as 30, 1.5s, 500ms or 2m".to_owned())
}
