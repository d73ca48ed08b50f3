//! `exec` and `write_temp`. No shell is involved: each argument stays one argument.

use std::time::Duration;

use helve_core::{Code, Error, Object, Result, json};
use helve_exec::{Cx, Program};
use helve_extract::charset::{self, Undeclared};
use helve_format::step::{Arguments, Exec, Parse, WriteTemp};
use serde_json::{Value, json};

use crate::run::{Run, State};
use crate::scope::Scope;

const MAX_OUTPUT_BYTES: u64 = 10 << 20;

/// Programs have no status for "not logged in", so this one code is read from their words.
const LOGGED_OUT: &[&str] = &[
    "auth login",
    "authentication required",
    "login required",
    "not authenticated",
    "not logged in",
    "please log in",
    "please login",
];

pub(super) async fn run<'a>(scope: Scope<'a>, step: &'a Exec) -> Result<Value> {
    let cx = scope.run.cx;
    let name = scope.text(&step.command)?;
    let program = Program {
        name: name.clone().into(),
        args: arguments(scope, &step.args)?,
        env: scope.pairs(&step.env)?,
        stdin: scope.text(&step.stdin)?.into_bytes(),
        ..Program::default()
    };
    let timeout = Duration::from_millis(scope.count(&step.timeout, Exec::DEFAULT_TIMEOUT_MS)?);
    let output_file = step.output_file.as_ref().map(|file| scope.text(file)).transpose()?;
    if let Some(file) = &output_file {
        cx.admit_write(&cx.path(file))?;
    }
    let stdout = succeed(cx, program, timeout).await?;

    if let Some(file) = output_file {
        let missing = || {
            Error::new(Code::UpstreamError, format!("`{name}` succeeded but did not write {file}"))
        };
        return Ok(
            json!({ "file": file, "size": cx.file_size(&cx.path(&file)).ok_or_else(missing)? }),
        );
    }
    // No guessing: one stray byte in a diff must not garble the rest of it.
    let stdout = charset::decode(&stdout, Some("text/plain; charset=utf-8"), Undeclared::Utf8);
    let what = format!("the output of `{name}`");
    let lines = stdout.lines().filter(|line| !line.is_empty());
    match step.parse {
        Parse::Text => Ok(stdout.into()),
        Parse::Lines => Ok(lines.map(|line| json!({ "line": line })).collect()),
        Parse::Json => scope.run.parse_json(&stdout, &what),
        Parse::Jsonl => {
            lines.filter(|l| !l.trim().is_empty()).map(|l| scope.run.parse_json(l, &what)).collect()
        }
        Parse::Csv => parse_csv(&stdout)
            .map_err(|error| Error::internal(format!("{what} is not CSV: {error}"))),
    }
}

fn arguments<'a>(scope: Scope<'a>, arguments: &'a Arguments) -> Result<Vec<String>> {
    match arguments {
        Arguments::Listed(templates) => {
            let each = templates.iter().map(|template| Ok(scope.spread(scope.typed(template)?)));
            Ok(each.collect::<Result<Vec<_>>>()?.concat())
        }
        Arguments::Computed(expression) => {
            match scope.evaluate(expression)?.into_json().unwrap_or_default() {
                Value::Array(items) => {
                    Ok(items.into_iter().flat_map(|item| scope.spread(item.into())).collect())
                }
                other => {
                    Err(Error::config(format!("`args` gave {}, not a list", json::kind(&other)))
                        .at(expression.at))
                }
            }
        }
    }
}

/// Runs a program and gives its output, or the error that its failure stands for.
pub(super) async fn succeed(cx: &Cx, mut program: Program, timeout: Duration) -> Result<Vec<u8>> {
    let name = program.name.display().to_string();
    program.stdout_limit = MAX_OUTPUT_BYTES;
    let output = cx.spawn(program, timeout).await?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let stderr = String::from_utf8_lossy(&output.stderr).to_lowercase();
    let code = if LOGGED_OUT.iter().any(|words| stderr.contains(words)) {
        Code::AuthRequired
    } else {
        Code::UpstreamError
    };
    let message = format!("`{name}` failed ({}): {}", output.status, output.last_words());
    let mut error = Error::new(code, message.trim_end_matches([':', ' ']));
    error.suggestion = cx.withholding_hint();
    Err(error)
}

fn parse_csv(text: &str) -> csv::Result<Value> {
    let mut reader =
        csv::ReaderBuilder::new().flexible(true).trim(csv::Trim::All).from_reader(text.as_bytes());
    let header = reader.headers()?.clone();
    let row = |record: csv::StringRecord| {
        let cells = header
            .iter()
            .enumerate()
            .map(|(at, name)| (name.to_owned(), record.get(at).unwrap_or("").into()));
        Value::Object(cells.collect::<Object>())
    };
    reader.records().map(|record| record.map(row)).collect()
}

pub(super) async fn write_temp(
    run: &Run<'_>,
    step: &WriteTemp,
    inlet: usize,
    state: &mut State,
) -> Result<()> {
    let scope = Scope::new(run, state);
    let (name, content) = (scope.text(&step.filename)?, scope.text(&step.content)?);
    let write =
        async { Ok(run.cx.write_temp(&name, content.as_bytes())?.display().to_string().into()) };
    state.temp[name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")] =
        run.feed.act(inlet, write).await?;
    Ok(())
}
