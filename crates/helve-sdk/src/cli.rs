//! The generated command line.
//!
//! ```text
//! APP COMMAND --mode local [--binding-id ID] [--FIELD VALUE]...
//! APP COMMAND --mode remote --profile NAME [--timeout-ms N] --input-json JSON|-
//! APP [COMMAND] --help
//! ```
//!
//! A call prints exactly one line of JSON, in the format `uan.cli-result/v1`. Standard error says
//! what was run, and for a failure why. The exit status is [`Reason::exit_code`].

mod flags;
mod help;
mod line;
mod remote;

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::process::ExitCode;

use helve_core::{Code, json, safe, text};
use helve_exec::Redactor;
use helve_sys::output::Stream;
use helve_sys::signal::Interrupts;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use self::line::{Line, Mode};
pub use self::remote::Profile;
use crate::access::Surface;
use crate::app::{Request, cancelling};
use crate::identity::is_slug;
use crate::registry::Entry;
use crate::{App, Caller, Failure, Identity, Reason, Target};

/// The version of the line that a call prints.
pub const SCHEMA_VERSION: &str = "uan.cli-result/v1";

/// The size of the JSON on standard input.
const MAX_INPUT_BYTES: u64 = 16 << 20;

/// Where a command line reads and writes.
#[derive(Debug)]
pub struct Streams<In, Out, Err> {
    /// Read only for `--input-json -`.
    pub stdin: In,
    /// Takes the result, or the help.
    pub stdout: Out,
    /// Takes the target, and what explains a failure.
    pub stderr: Err,
}

/// An application's command line, for one caller.
///
/// ```
/// use helve_sdk::cli::{Cli, Profile, Streams};
/// use helve_sdk::{App, Caller, Capability, Registry, access};
///
/// # #[tokio::main]
/// # async fn main() -> Result<(), helve_sdk::BuildError> {
/// let ping = Capability::public_read("demo:ping@1", "Answer").handler(async |(), _| Ok("pong"));
/// let app = App::new("demo", "1.0.0", Registry::builder().with(ping).build()?, access::public_reads);
/// let cli = Cli::new(app, Caller::anonymous())
///     .profile("prod", Profile::new("https://api.example.com", "a token of the application's"));
///
/// let mut stdout = Vec::new();
/// let streams = Streams { stdin: std::io::empty(), stdout: &mut stdout, stderr: std::io::sink() };
/// assert_eq!(cli.run(["demo:ping@1", "--mode", "local"], streams).await, 0);
/// assert!(stdout.ends_with(b"\"value\":\"pong\"}}\n"));
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Cli {
    app: App,
    caller: Caller,
    profiles: Vec<(String, Profile)>,
}

/// How far a call got.
#[derive(Default)]
struct Trail {
    mode: Option<Mode>,
    /// Set once the input has been built.
    capability: Option<Identity>,
    profile: Option<String>,
}

/// What is left to print.
struct Output {
    stdout: String,
    stderr: String,
    status: u8,
}

impl Output {
    fn page(stdout: String) -> Self {
        Self { stdout, stderr: String::new(), status: 0 }
    }

    fn of(trail: Trail, result: Result<Value, Failure>) -> Self {
        let (mut target, mut notes) = (json!({}), Vec::new());
        if let Some(mode) = trail.mode {
            target["mode"] = json!(mode);
            let profile =
                String::from_iter(trail.profile.iter().map(|it| format!(" profile={it}")));
            notes.extend(
                trail.capability.iter().map(|id| format!("target={mode} capability={id}{profile}")),
            );
        }
        let (result, status) = match result {
            Ok(value) => {
                let id = json!(trail.capability.map(|id| id.to_string()));
                target["capabilityId"] = id.clone();
                if let Some(profile) = trail.profile {
                    target["profile"] = profile.into();
                }
                (json!({ "kind": "success", "capabilityId": id, "value": value }), 0)
            }
            Err(Failure { reason, detail, may_have_happened, .. }) => {
                notes.push(format!(
                    "{}={reason}",
                    if notes.is_empty() { "error" } else { "execution" }
                ));
                notes.extend(detail.map(|detail| format!("detail={}", safe::line(&detail))));
                notes.extend(
                    may_have_happened.then(|| format!("warning={}", Failure::MAY_HAVE_HAPPENED)),
                );
                (json!({ "kind": "failure", "reason": reason }), reason.exit_code())
            }
        };
        let line = json!({ "schemaVersion": SCHEMA_VERSION, "target": target, "result": result });
        Self { stdout: format!("{line}\n"), stderr: notes.join("\n") + "\n", status }
    }
}

fn read_json(given: &str, stdin: impl Read) -> Result<Value, Failure> {
    let mut bytes = Vec::new();
    let text = if given == "-" {
        let read = stdin.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes);
        read.map_err(|error| Failure::invalid(format!("standard input cannot be read: {error}")))?;
        if bytes.len() as u64 > MAX_INPUT_BYTES {
            let limit = text::size(MAX_INPUT_BYTES);
            return Err(Failure::invalid(format!("standard input is over the limit of {limit}")));
        }
        text::decode(&bytes)
    } else {
        given.into()
    };
    // serde's own account says where the fault is, and quotes nothing.
    serde_json::from_str(&text).or_else(|fault| {
        json::parse(&text, "--input-json", Code::InvalidInput).map_err(|error| match error.code {
            Code::LimitExceeded => Failure::invalid(&error.message),
            _ => Failure::invalid(format!("--input-json is not JSON: {fault}")),
        })
    })
}

impl Cli {
    /// The command line of `app`, on which every local call is made as `caller`.
    pub fn new(app: App, caller: Caller) -> Self {
        Self { app, caller, profiles: Vec::new() }
    }

    /// Adds a host for `--mode remote --profile NAME`, in the place of any of that name. A name
    /// is a lower-case letter, and up to 31 more, digits or `-`. The token is masked in all output.
    pub fn profile(mut self, name: &str, profile: Profile) -> Self {
        self.caller.secrets.push(profile.token.clone());
        self.profiles.insert(0, (name.to_owned(), profile));
        self
    }

    /// Runs the arguments that follow the program's name, and gives the exit status.
    pub async fn run(
        &self,
        args: impl IntoIterator<Item = impl Into<OsString>>,
        streams: Streams<impl Read, impl Write, impl Write>,
    ) -> u8 {
        let line = Line::parse(args.into_iter().map(Into::into));
        self.run_line(line, streams, std::future::pending::<()>()).await
    }

    /// Runs this process's arguments on its standard streams, as the rest of `main`. Ctrl-C
    /// cancels the call, which still prints its line.
    pub async fn main(&self) -> ExitCode {
        let streams = Streams { stdin: io::stdin(), stdout: Stream::Out, stderr: Stream::Err };
        let interrupted = async { Interrupts::catch().next().await };
        self.run_line(Line::parse(std::env::args_os().skip(1)), streams, interrupted).await.into()
    }

    async fn run_line(
        &self,
        line: Result<Line, Failure>,
        Streams { stdin, mut stdout, mut stderr }: Streams<impl Read, impl Write, impl Write>,
        interrupted: impl Future,
    ) -> u8 {
        let mut trail = Trail::default();
        let output = match line {
            Ok(line) if line.wants_version => Output::page(format!("{}\n", self.app.version)),
            Ok(line) if line.wants_help => Output::page(help::page(self, &line).await),
            Ok(line) => {
                let result = self.invoke(&line, stdin, &mut trail, interrupted).await;
                self.app.settle().await;
                Output::of(trail, result)
            }
            Err(failure) => Output::of(trail, Err(failure)),
        };
        // With standard error gone there is nowhere to say so.
        let _ =
            stderr.write_all(Redactor::of(&self.caller.secrets).text(&output.stderr).as_bytes());
        match stdout.write_all(output.stdout.as_bytes()).and_then(|()| stdout.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                let _ = writeln!(stderr, "detail=the result could not be written: {error}");
                output.status.max(1)
            }
            _ => output.status,
        }
    }

    async fn invoke(
        &self,
        line: &Line,
        stdin: impl Read,
        trail: &mut Trail,
        interrupted: impl Future,
    ) -> Result<Value, Failure> {
        let name = line.name.as_deref().ok_or_else(|| {
            Failure::told(Reason::CapabilityIdentityRequired, "name a command; --help lists them")
        })?;
        let mode = line.mode.ok_or_else(|| {
            Failure::told(Reason::ExecutionModeRequired, "give --mode local or --mode remote")
        })?;
        trail.mode = Some(mode);
        if !is_slug(name, &['-']) && name.parse::<Identity>().is_err() {
            let why = "give a command, or a whole identity: namespace:name@major";
            return Err(Failure::told(Reason::InvalidCapabilityIdentity, why));
        }
        // All that does not depend on the name comes first, so that it says nothing about the name.
        let document =
            line.input_json.as_deref().map(|given| read_json(given, stdin)).transpose()?;
        let entry =
            self.app.registry.find(name).filter(|it| self.app.offers(&it.definition, Surface::Cli));
        let entry = entry.ok_or_else(Failure::unavailable)?;

        let cancel = CancellationToken::new();
        let call = async {
            if mode == Mode::Remote && !entry.is_routed() {
                let why = "only a public read with one server binding can be called remotely";
                return Err(Failure::told(Reason::CapabilityUnavailable, why));
            }
            let input =
                document.map_or_else(|| flags::input(&entry.definition, &line.fields), Ok)?;
            let request = Request { cancel: cancel.clone(), ..Request::new(&self.caller, input) };
            self.call(entry, line, request, trail).await
        };
        match cancelling(call, interrupted, &cancel).await {
            Err(failure)
                if !failure.was_allowed && !self.app.explains(entry, &self.caller).await =>
            {
                *trail = Trail { mode: Some(mode), ..Trail::default() };
                Err(Failure::unavailable())
            }
            result => result,
        }
    }

    async fn call(
        &self,
        entry: &Entry,
        line: &Line,
        request: Request<'_>,
        trail: &mut Trail,
    ) -> Result<Value, Failure> {
        let identity = Some(entry.definition.identity.clone());
        if line.mode == Some(Mode::Local) {
            trail.capability = identity;
            return self.app.run(entry, Target::Local, line.binding_id.as_deref(), request).await;
        }
        let name = line.profile.as_deref().ok_or_else(|| {
            Failure::told(Reason::CredentialProfileRequired, "--mode remote needs --profile NAME")
        })?;
        let (_, profile) = self.profiles.iter().find(|(own, _)| own == name).ok_or_else(|| {
            Failure::told(
                Reason::CredentialProfileUnavailable,
                "the application has no such profile",
            )
        })?;
        profile.check_token()?;
        (trail.capability, trail.profile) = (identity, Some(name.to_owned()));
        remote::call(&self.app, entry, profile, request, line.timeout).await
    }
}
