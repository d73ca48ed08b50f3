//! Arguments from files and from standard input.

use std::io::{BufReader, Read};
use std::path::Path;
use std::time::Duration;

use helve_core::{Access, Code, Contract, Error, Object, Param, ParamType, Result, json, text};
use helve_import::program;
use helve_sys::fs;
use helve_sys::stdin::{self, Glimpse, Interest, Within};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::app::App;
use crate::cli::Globals;

const MAX_BYTES: u64 = 16 << 20;

/// How long a writer may pause once it has begun.
const STALL_LIMIT: Duration = Duration::from_secs(5);

/// A call's arguments, merged.
pub(crate) struct Input {
    pub(crate) args: Object,
    /// `shell`, `file`, `stdin`, `mixed` or `defaults`.
    pub(crate) source: &'static str,
    pub(crate) warning: Option<String>,
}

/// A command line's arguments, with `@FILE` and `@-` replaced by what they hold.
pub(crate) fn with_files(app: &App, contract: &Contract, mut args: Object) -> Result<Object> {
    for param in contract.params.iter().filter(|param| param.reads_file) {
        let word = args.get(&param.name).and_then(Value::as_str);
        let Some(file) = word.and_then(|word| word.strip_prefix('@')).map(str::to_owned) else {
            continue;
        };
        let text = if file == "-" {
            let bytes = read_stdin("stdin", MAX_BYTES, app.globals.timeout)?;
            match param.ty {
                ParamType::Json => text::decode(&bytes).into_owned(),
                _ => String::from_utf8(bytes).map_err(|_| {
                    Error::invalid_input("stdin is not UTF-8; give a file with @FILE")
                })?,
            }
        } else if contract.param(Param::BODY_FILE).is_some() {
            args.shift_remove(&param.name);
            args.insert(Param::BODY_FILE.to_owned(), file.into());
            continue;
        } else {
            let path = app.host().working_dir.join(file);
            app.caller()?.policy.check_file(contract, &path, Access::Read)?;
            fs::read_text(&path, MAX_BYTES).map_err(|error| error.recode(Code::InvalidInput))?
        };
        args[&param.name] = match param.ty {
            ParamType::Json => {
                json::parse(&text, &format!("what `--{}` names", param.flag()), Code::InvalidInput)?
            }
            _ => text.into(),
        };
    }
    Ok(args)
}

/// Standard input wins over the file, and the file over the command line.
pub(crate) fn merge(
    contract: &Contract,
    shell: Object,
    wants_stdin: bool,
    globals: &Globals,
) -> Result<Input> {
    let file = globals.args_file.as_deref();
    let mut input = Input { args: Object::new(), source: "defaults", warning: None };
    input.add("shell", shell);
    let is_dash = |path: &&Path| path.as_os_str() == "-";
    if let Some(path) = file.filter(|path| !is_dash(path)) {
        let text =
            fs::read_text(path, MAX_BYTES).map_err(|error| error.recode(Code::InvalidInput))?;
        input.add("file", object(&text, &path.display().to_string())?);
    }
    if wants_stdin || file.as_ref().is_some_and(is_dash) {
        input.add("stdin", from_stdin(&read_stdin("stdin", MAX_BYTES, globals.timeout)?)?);
        return Ok(input);
    }
    if program::is_program(contract) {
        // Standard input is the program's own.
        return Ok(input);
    }
    let is_needed = contract.params.iter().any(|p| p.is_lacking(&input.args));
    let interest = match (is_needed, input.args.is_empty() && !contract.params.is_empty()) {
        (true, _) => Interest::Needed,
        (_, true) => Interest::Likely,
        _ => Interest::Slight,
    };
    match stdin::glimpse(interest) {
        Glimpse::Bytes(start) if opens_object(&start) => {
            input.add("stdin", offered(globals.timeout)?)
        }
        Glimpse::Late => {
            let waited = stdin::PATIENCE;
            input.warning = Some(format!(
                "stdin gave nothing in {waited:?} and was ignored; `--args-file -` waits for it"
            ));
        }
        Glimpse::Bytes(_) | Glimpse::Nothing => {}
    }
    Ok(input)
}

fn opens_object(start: &[u8]) -> bool {
    text::decode(start).trim_start().starts_with('{')
}

/// The warning, if JSON has come to standard input since a call began without it.
pub(crate) fn arrived_late(source: &str) -> Option<String> {
    let was_unread = !matches!(source, "stdin" | "mixed");
    let has_come = was_unread
        && matches!(stdin::glimpse(Interest::None), Glimpse::Bytes(start) if opens_object(&start));
    has_come.then(|| "JSON reached stdin after the call had begun, and was ignored; `--args-file -` waits for it".to_owned())
}

impl Input {
    fn add(&mut self, source: &'static str, args: Object) {
        if !args.is_empty() {
            self.source = if self.args.is_empty() { source } else { "mixed" };
            self.args.extend(args);
        }
    }
}

fn object(text: &str, what: &str) -> Result<Object> {
    match json::parse(text, what, Code::InvalidInput)
        .map_err(|error| error.recode(Code::InvalidInput))?
    {
        Value::Object(args) => Ok(args),
        other => Err(Error::invalid_input(format!(
            "{what} holds {}, not an object of arguments",
            json::kind(&other)
        ))),
    }
}

fn check_size(bytes: &[u8], what: &str, limit: u64) -> Result<()> {
    if bytes.len() as u64 > limit {
        return Err(Error::invalid_input(format!(
            "{what} is over the size limit of {}",
            text::size(limit)
        )));
    }
    Ok(())
}

fn from_stdin(bytes: &[u8]) -> Result<Object> {
    check_size(bytes, "stdin", MAX_BYTES)?;
    object(&text::decode(bytes), "stdin")
}

/// Standard input that was asked for: all of it, however long it takes if there is no `timeout`.
pub(crate) fn read_stdin(what: &str, limit: u64, timeout: Option<Duration>) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = Within(timeout.unwrap_or(Duration::MAX)).take(limit + 1).read_to_end(&mut bytes);
    read.map_err(|error| Error::invalid_input(format!("cannot read {what}: {error}")))?;
    check_size(&bytes, what, limit).map(|()| bytes)
}

/// Standard input that was merely there: one object, whether or not the pipe then closes.
fn offered(timeout: Option<Duration>) -> Result<Object> {
    /// Keeps what a parser reads.
    struct Kept<'a, R>(R, &'a mut Vec<u8>);

    impl<R: Read> Read for Kept<'_, R> {
        fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
            let length = self.0.read(buffer)?;
            self.1.extend_from_slice(&buffer[..length]);
            Ok(length)
        }
    }

    let mut bytes = Vec::new();
    let limit = timeout.map_or(STALL_LIMIT, |timeout| timeout.min(STALL_LIMIT));
    let mut reader = BufReader::new(Kept(Within(limit).take(MAX_BYTES + 1), &mut bytes));
    match IgnoredAny::deserialize(&mut serde_json::Deserializer::from_reader(&mut reader)) {
        Err(error) if error.is_io() => {
            return Err(Error::invalid_input(format!(
                "stdin began a JSON object, then stalled for {limit:?}"
            )));
        }
        // A byte order mark or another encoding. The whole text is judged below.
        Err(_) => drop(std::io::copy(&mut reader, &mut std::io::sink())),
        Ok(_) => {}
    }
    from_stdin(&bytes)
}
