//! `helve browser`: cua's grammar, lines and exit statuses, around operations like any other.

mod line;
mod models;
mod print;
mod wheel;
mod whereabouts;

use base64::prelude::{BASE64_STANDARD, Engine};
use helve_browser::{Manner, SITE};
use helve_core::{Code, Envelope, Error, safe};

pub(crate) use self::line::GROUPS;
use self::line::{Route, arrange};
use self::whereabouts::Whereabouts;
use super::run::Invocation;
use crate::app::App;
use crate::builtin;
use crate::cli::Stop;
use crate::render::{Outcome, View};

const AFTER_HELP: &str = "
Also: back, forward, reload and stop.

With a model, which -m names:
  click DESCRIPTION      Click the element that words describe
  type DESCRIPTION TEXT  Put text into the field that words describe
  observe [QUESTION]     Say what the page shows
  do INSTRUCTION         Carry out a short task
  [chat] \"PROMPT\"        Hold a conversation in the terminal, or with --print answer once
  models                 List the models
";

/// Uni-CLI's verbs that have other names here.
const RENAMED: [(&str, &str); 5] = [
    ("state", "`snapshot`"),
    ("keys", "`press`"),
    ("select", "`fill`"),
    ("get", "`url`, `text` or `eval`"),
    ("close", "`stop`"),
];

/// How a failure is shown that is no verb's own.
const USAGE: Manner = Manner { text: Some(|_| String::new()), status: |_| 0 };

/// cua has 1 for what is not there or did not work, and 2 for any other failure. It knows
/// no rules and no missing browser, so those keep their usual statuses.
fn exit_status(error: &Error) -> u8 {
    match error.code {
        _ if error.details.is_some() => 1,
        Code::NotFound => 1,
        Code::PermissionDenied | Code::ServiceUnavailable | Code::Cancelled | Code::EmptyResult => {
            error.exit_code
        }
        _ => 2,
    }
}

/// A verb that ran says how it ended on stdout. Whatever kept it from running goes to stderr.
fn as_lines(envelope: Envelope, text: fn(&serde_json::Value) -> String) -> Outcome {
    let lines = |text: String| {
        if text.is_empty() { Vec::new() } else { format!("{}\n", safe::block(&text)).into_bytes() }
    };
    let (out, complaint) = match &envelope.result {
        Ok(data) => (
            data["png"]
                .as_str()
                .and_then(|png| BASE64_STANDARD.decode(png).ok())
                .unwrap_or_else(|| lines(text(data))),
            None,
        ),
        Err(error) => {
            let said = safe::line(&error.with_suggestion()).into_owned();
            let has_run = !envelope.command.starts_with("browser.session-")
                && !matches!(
                    error.code,
                    Code::InvalidInput
                        | Code::SessionBusy
                        | Code::ConfigError
                        | Code::AuthRequired
                        | Code::PermissionDenied
                        | Code::ServiceUnavailable
                        | Code::SessionUnavailable
                        | Code::Cancelled
                );
            match (&error.details, error.code) {
                (Some(report), _) => (lines(text(report)), None),
                _ if !has_run => (Vec::new(), Some(said)),
                (_, Code::NotFound) => (lines(format!("not_found {said}")), None),
                _ => (lines(format!("error {said}")), None),
            }
        }
    };
    Outcome::Lines { envelope, out, complaint }
}

fn dress(outcome: Outcome, manner: Manner, view: &View) -> Outcome {
    let Outcome::Envelope { mut envelope, columns, status } = outcome else { return outcome };
    let status = envelope.result.as_ref().map_or(status, |data| status.max((manner.status)(data)));
    if let (Some(_), Err(error)) = (manner.text, &mut envelope.result) {
        error.exit_code = exit_status(error);
    }
    match manner.text.filter(|_| view.is_unshaped()) {
        Some(text) => as_lines(envelope, text),
        None => Outcome::Envelope { envelope, columns, status },
    }
}

/// Shows why a command line cannot be read.
fn refuse(
    app: &App,
    words: &[String],
    envelope: Envelope,
    manner: Manner,
) -> Result<(Outcome, View), Stop> {
    let view = View::new(&app.globals, app.host())?.or(View::guess(words, &app.host().env));
    Ok((dress(Outcome::of(envelope), manner, &view), view))
}

pub(super) fn dispatch(mut app: App, words: &[String]) -> Result<(Outcome, View), Stop> {
    let mut arranged = match line::route(&app, words) {
        Route::Operation(words) => arrange(&words),
        Route::Wheel(verb, words) => return wheel::dispatch(app, verb, &words),
        Route::Models(words) => return models::dispatch(app, &words),
    };
    let manner = arranged.get(1).and_then(|verb| helve_browser::manner(verb));
    let is_unicli = app.host().env.setting("BROWSER_DIALECT") == Some("unicli");
    let expected = if is_unicli { Whereabouts::take(&mut arranged) } else { Ok(None) };
    let parsed = expected
        .map_err(Stop::from)
        .and_then(|expected| Ok((Invocation::parse(&mut app, &arranged)?, expected)));
    let (invocation, expected) = match parsed {
        Ok(parsed) => parsed,
        // An adapter of a site that is called `browser` is shown as any adapter is.
        Err(Stop::Failed(mut envelope))
            if manner.is_some() || envelope.command == "core.unknown" =>
        {
            let renamed =
                RENAMED.iter().find(|(old, _)| arranged.get(1).is_some_and(|it| it == old));
            if let Some((old, new)) = renamed {
                let error = Error::invalid_input(format!("`{SITE}` has no command `{old}`"));
                envelope.result = Err(error.suggest(format!("Use {new}.")));
            }
            return refuse(&app, words, *envelope, manner.unwrap_or(USAGE));
        }
        Err(Stop::Help(text)) if arranged.get(1).is_some_and(|it| it == "--help") => {
            return Err(Stop::Help(text + AFTER_HELP));
        }
        Err(Stop::Help(text)) if arranged.get(1).is_some_and(|it| it == "click") => {
            return Err(Stop::Help(
                text + "\nAny other words describe the element to a model: see `helve browser click WORDS --help`.\n",
            ));
        }
        Err(stop) => return Err(stop),
    };
    let contract = invocation.operation.contract();
    let (name, manner) =
        (contract.id.to_string(), manner.filter(|_| contract.origin.source == builtin::NAME));
    let (outcome, view) = super::present(&app, &name, |app| match expected {
        Some(expected) => expected.run(app, invocation),
        None => invocation.run(app),
    })?;
    Ok((manner.into_iter().fold(outcome, |outcome, manner| dress(outcome, manner, &view)), view))
}

/// The verbs that are no operation: those that need a model, and the list of models.
pub(crate) fn contracts() -> impl Iterator<Item = helve_core::Contract> {
    wheel::contracts().chain([models::contract()])
}

/// The words of any operation, with those of a verb put in order.
pub(crate) fn arranged(words: Vec<String>) -> Vec<String> {
    if words.first().is_some_and(|site| site == SITE) { arrange(&words) } else { words }
}
