//! `helve browser models`.

use helve_browser::{Manner, SITE};
use helve_core::json::{rows, word};
use helve_core::{Contract, Effect, OpId, Param, ParamType, Result};
use helve_model::{Model, Roster};
use serde_json::{Value, json};

use super::wheel::DEFAULT_MODEL;
use crate::app::App;
use crate::cli::Stop;
use crate::render::{Outcome, View};
use crate::{commands, conversation, flags};

const COLUMNS: [&str; 5] = ["ref", "provider", "model", "default", "name"];

/// cua's table.
fn table(data: &Value) -> String {
    let cells = |row: &Value| {
        COLUMNS.map(|column| match &row[column] {
            Value::Bool(is_so) => if *is_so { "yes" } else { "" }.to_owned(),
            text => word(text).into_owned(),
        })
    };
    let mut all: Vec<_> =
        [COLUMNS.map(str::to_uppercase)].into_iter().chain(rows(data).iter().map(cells)).collect();
    let widths: [_; 5] =
        std::array::from_fn(|at| all.iter().map(|row| row[at].chars().count()).max().unwrap_or(0));
    all.insert(1, widths.map(|width| "-".repeat(width)));
    let line = |row: &[String; 5]| {
        let padded: String =
            row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        padded.trim_end().to_owned()
    };
    all.iter().map(line).collect::<Vec<_>>().join("\n")
}

fn list(app: &App, provider: Option<&str>) -> Result<Outcome> {
    let (roster, provider) =
        (conversation::roster(app.host())?, provider.map(Roster::provider).transpose()?);
    let row = |model: &Model| {
        let reference = model.to_string();
        json!({ "ref": reference, "provider": model.provider.name, "model": model.id, "default": reference == DEFAULT_MODEL, "name": model.name, "tools": model.vocabulary })
    };
    let served =
        roster.models().iter().filter(|it| provider.is_none_or(|p| p.name == it.provider.name));
    let data = served.map(row).collect();
    // cua's `--json` has no envelope.
    Ok(if app.globals.json { Outcome::Bare(data) } else { Outcome::data(data, &COLUMNS) })
}

pub(super) fn contract() -> Contract {
    let id = OpId::new(SITE, "models").expect("these are names");
    let mut contract = Contract::new(id, "List the models that -m can name", Effect::Read);
    let provider = Param::new("provider", ParamType::Str, "Only this provider's; or -p PROVIDER");
    contract.params = vec![Param { positional: true, short: Some('p'), ..provider }];
    contract
}

pub(super) fn dispatch(mut app: App, words: &[String]) -> Result<(Outcome, View), Stop> {
    let given = match flags::parse(&contract(), words) {
        Err(Stop::Failed(envelope)) => return super::refuse(&app, words, *envelope, super::USAGE),
        given => given?,
    };
    app.globals = std::mem::take(&mut app.globals).then(given.globals);
    let provider = given.args.get("provider").and_then(Value::as_str);
    let (outcome, view) = commands::present(&app, "browser.models", |app| list(app, provider))?;
    Ok((super::dress(outcome, Manner { text: Some(table), status: |_| 0 }, &view), view))
}
