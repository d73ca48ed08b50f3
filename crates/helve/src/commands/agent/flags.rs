//! The flags that say which model runs and within which limits, for `agent` and for `acp`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, value_parser};
use helve_agent::{Builtin, Effort, ExternalRunner, Harness, Request, Sandbox};
use helve_core::{Error, Result};
use helve_exec::{Caller, Host};
use helve_model::Provider;
use helve_sys::fs;

use crate::app::App;
use crate::cli::one_of;

#[derive(Debug, Args)]
#[command(next_help_heading = "Model", about = None, long_about = None)]
pub(crate) struct Setup {
    /// openai-codex, openai, openrouter, fireworks, ollama, anthropic, gemini, google, meta, xai, moonshotai, tzafon, yutori or chat [env: UAH_LLM_PROVIDER] [default: openai-codex]
    #[arg(long, value_name = "NAME")]
    provider: Option<String>,

    /// The provider's name for the model, or PROVIDER:MODEL [env: UAH_LLM_MODEL]
    #[arg(short, long)]
    model: Option<String>,

    /// off, minimal, low, medium, high, xhigh or max
    #[arg(short, long, default_value = "high", hide_possible_values = true, value_parser = one_of::<Effort>(Effort::WORDS))]
    effort: Effort,

    /// Send requests to another server [env: UAH_LLM_BASE_URL]
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,

    /// Replace the standing instructions
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    system_prompt: Option<String>,

    /// A tool that the model does not get; repeat for more
    #[arg(long, value_name = "TOOL", value_delimiter = ',')]
    disallow: Vec<String>,

    /// The most requests for one response [env: UAH_LLM_MAX_ATTEMPTS] [default: 5]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    max_attempts: Option<u32>,

    /// Try again after a request has been silent this long; 0 for no limit
    #[arg(long, value_name = "TIME", default_value = "5m", value_parser = go_duration)]
    idle_timeout: Duration,

    /// Remind the model of running tools after this long; 0 for never
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = go_duration)]
    heartbeat: Duration,

    /// The most tokens of one response
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    max_output_tokens: Option<u64>,

    /// The model's context in tokens, to compact before it is full
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    context_window: Option<u64>,

    /// Fail rather than take more turns than this; 0 for no limit
    #[arg(long, value_name = "N", help_heading = "Guards")]
    max_turns: Option<u64>,

    /// Fail rather than take a turn after this many tokens, read and written; 0 for no limit
    #[arg(long, value_name = "N", help_heading = "Guards")]
    max_tokens: Option<u64>,

    /// Stop when tools have printed this much, such as 500M; 0 for no limit
    #[arg(long, value_name = "SIZE", default_value = "5G", value_parser = size, help_heading = "Guards")]
    max_disk: u64,

    /// Where tools may write: read-only, workspace or off [env: HELVE_AGENT_SANDBOX] [default: workspace; as uagent, off]
    #[arg(long, value_name = "MODE", hide_possible_values = true, value_parser = one_of::<Sandbox>(Sandbox::WORDS), help_heading = "Guards")]
    sandbox: Option<Sandbox>,

    /// Another folder that tools may write in; repeat for more
    #[arg(long, value_name = "DIR", help_heading = "Guards")]
    writable: Vec<PathBuf>,

    /// Run although the workspace's .env sets risky variables; it is still not loaded
    #[arg(long, help_heading = "Guards")]
    allow_dotenv: bool,

    /// Run although the workspace holds the state folder
    #[arg(long, help_heading = "Guards")]
    allow_state_in_workspace: bool,

    /// Where sessions and records go [env: UAGENT_STATE_DIR] [default: agent in helve's home; as uagent, ~/.local/state/uagent]
    #[arg(long, value_name = "DIR", help_heading = "Guards")]
    state_dir: Option<PathBuf>,

    /// Drive this uah-core-runner, and not the built-in runner [env: UAGENT_RUNNER]
    #[arg(long, value_name = "PATH", help_heading = "Guards")]
    runner: Option<PathBuf>,
}

/// A time as Go writes one: numbers with units, such as `1h30m`; or 0.
pub(super) fn go_duration(text: &str) -> Result<Duration, String> {
    let units = [
        ("ns", 1e-9),
        ("us", 1e-6),
        ("µs", 1e-6),
        ("μs", 1e-6),
        ("ms", 1e-3),
        ("s", 1.0),
        ("m", 60.0),
        ("h", 3600.0),
    ];
    let seconds = || {
        let (mut rest, mut sum) = (text.strip_prefix('+').unwrap_or(text), 0.0);
        while rest != "0" || rest.len() < text.len() {
            let (number, after) =
                rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != '.')?);
            let (unit, scale) = units.iter().find(|(unit, _)| after.starts_with(unit))?;
            (rest, sum) = (&after[unit.len()..], sum + number.parse::<f64>().ok()? * scale);
            if rest.is_empty() {
                break;
            }
        }
        Some(sum)
    };
    let seconds = seconds().filter(|seconds| *seconds < 1e10);
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| "give a time with its unit, such as 90s or 1h30m, or 0".to_owned())
}

/// Bytes, or a number of K, M or G, with or without a B.
fn size(text: &str) -> Result<u64, String> {
    let text = text.trim().to_ascii_uppercase();
    let text = text.strip_suffix('B').unwrap_or(&text);
    let scaled = [("K", 10), ("M", 20), ("G", 30), ("", 0)]
        .into_iter()
        .find_map(|(unit, shift)| Some((text.strip_suffix(unit)?, shift)));
    let bytes = scaled
        .and_then(|(number, shift)| Some(number.parse::<f64>().ok()? * f64::from(1 << shift)));
    bytes
        .filter(|bytes| (0.0..1e18).contains(bytes))
        .map(|bytes| bytes.ceil() as u64)
        .ok_or_else(|| "give a size such as 500M or 2G, or 0".to_owned())
}

fn variable<T: std::str::FromStr<Err: std::fmt::Display>>(
    host: &Host,
    name: &str,
) -> Result<Option<T>> {
    host.env
        .get(name)
        .map(|word| word.parse().map_err(|why| Error::invalid_input(format!("{name}: {why}"))))
        .transpose()
}

/// Keeps providers' keys from a tool that reads this process's environment. Only the host then has
/// them. Call it before the runtime starts.
pub(crate) fn conceal_keys() {
    helve_agent::credential_variables().for_each(helve_sys::Environment::erase);
}

/// The one at this command line, as a model's calls are made for them.
pub(crate) fn caller(app: &App) -> Result<Caller> {
    let mut caller = app.caller()?;
    (caller.surface, caller.observer) = (super::NAME, None);
    caller.policy.approval_hint = "Nobody can be asked. Do without it, and tell the user.".into();
    Ok(caller)
}

impl Setup {
    /// Whether the user has chosen a model, as opposed to taking the default.
    pub(crate) fn names_a_model(&self, host: &Host) -> bool {
        let is_set = |name| host.env.get(name).is_some();
        self.provider.is_some()
            || self.model.is_some()
            || is_set("UAH_LLM_PROVIDER")
            || is_set("UAH_LLM_MODEL")
    }

    pub(crate) fn request(&self, host: &Host, prompt: String, workspace: &Path) -> Result<Request> {
        let either =
            |flag: &Option<String>, name| flag.clone().or(host.env.get(name).map(str::to_owned));
        let mut request = Request::new(prompt, workspace);
        request.model = either(&self.model, "UAH_LLM_MODEL");
        let whole = request
            .model
            .as_ref()
            .and_then(|it| it.split_once(':'))
            .filter(|it| Provider::named(it.0).is_ok());
        match (either(&self.provider, "UAH_LLM_PROVIDER"), whole) {
            (Some(provider), _) => request.provider = provider,
            (None, Some((provider, id))) => {
                (request.provider, request.model) = (provider.to_owned(), Some(id.to_owned()))
            }
            (None, None) => {}
        }
        request.base_url = either(&self.base_url, "UAH_LLM_BASE_URL").filter(|url| !url.is_empty());
        request.effort = self.effort;
        request.writable.clone_from(&self.writable);
        request.system_prompt = self.system_prompt.clone().filter(|text| !text.is_empty());
        request.disallowed_tools.clone_from(&self.disallow);
        request.max_attempts = self
            .max_attempts
            .map_or_else(|| variable(host, "UAH_LLM_MAX_ATTEMPTS"), |given| Ok(Some(given)))?;
        request.idle_timeout = Some(self.idle_timeout).filter(|wait| !wait.is_zero());
        request.heartbeat = Some(self.heartbeat).filter(|wait| !wait.is_zero());
        (request.max_output_tokens, request.context_window) =
            (self.max_output_tokens, self.context_window);
        [request.max_turns, request.max_tokens, request.max_disk] =
            [self.max_turns, self.max_tokens, Some(self.max_disk)]
                .map(|most| most.filter(|most| *most > 0));
        request.sandbox = self.sandbox.map_or_else(
            || variable(host, "HELVE_AGENT_SANDBOX").map(Option::unwrap_or_default),
            Ok,
        )?;
        (request.allow_dotenv, request.allow_state_in_workspace) =
            (self.allow_dotenv, self.allow_state_in_workspace);
        Ok(request)
    }

    fn named_state_dir(&self, host: &Host) -> Option<PathBuf> {
        self.state_dir.clone().or(host.env.get("UAGENT_STATE_DIR").map(PathBuf::from))
    }

    pub(super) fn state_dir(&self, host: &Host) -> PathBuf {
        self.named_state_dir(host)
            .or(host.setting_path("AGENT_STATE_DIR"))
            .unwrap_or_else(|| host.home.path("agent"))
    }

    pub(super) fn runner(&self, host: &Host) -> Option<PathBuf> {
        self.runner.clone().or(host.env.get("UAGENT_RUNNER").map(PathBuf::from))
    }

    /// The harness, after an older folder has become the usual one if that is not there yet.
    pub(crate) fn harness(&self, host: &Host, builtin: Builtin) -> Result<Harness> {
        let dir = self.state_dir(host);
        if let Some(older) = host
            .setting_path("AGENT_LEGACY_STATE_DIR")
            .filter(|_| self.named_state_dir(host).is_none())
            && older.is_dir()
            && !fs::may_exist(&dir)
        {
            // Another run may have moved it just now.
            fs::rename(&older, &dir)
                .or_else(|error| if dir.is_dir() { Ok(()) } else { Err(error) })?;
        }
        let keys = helve_agent::credential_variables()
            .filter_map(|name| Some((name, host.env.get(name)?)));
        let harness =
            keys.fold(Harness::new(dir), |harness, (name, key)| harness.with_variable(name, key));
        Ok(match self.runner(host) {
            Some(program) => harness.with_backend(ExternalRunner::new(program)),
            None => harness.with_backend(builtin),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_and_sizes_are_read_as_uagent_reads_them() {
        let times = ["0", "0s", "1h30m", "1.5s", "250ms", "2m0.5s"]
            .map(|text| go_duration(text).map(|it| it.as_millis()));
        assert_eq!(times, [0, 0, 5_400_000, 1500, 250, 120_500].map(Ok));
        for bad in ["", "30", "1m0", "-1s", "s", "1d", "1e3s", "9999999999h"] {
            assert!(go_duration(bad).is_err(), "{bad}");
        }
        assert_eq!(
            ["0", "12", "1.5K", "500mb", "2G"].map(size),
            [0, 12, 1536, 500 << 20, 2 << 30].map(Ok)
        );
        for bad in ["", "M", "-1M", "nan", "inf", "1T"] {
            assert!(size(bad).is_err(), "{bad}");
        }
    }
}
