//! Help, which lists only what the caller is shown and could run.

use helve_core::text::excerpt;
use helve_core::{json, safe};

use super::flags::{self, Flag};
use super::{Cli, Line, Mode};
use crate::access::Surface;
use crate::failure::UNAVAILABLE;
use crate::registry::Entry;
use crate::schema::fields::{self, Scalar};
use crate::{Definition, Reason, Target};

const OPTIONS: &str = "
Options:
  --mode local|remote  Run it in this process, or on the host of a profile
  --input-json JSON    The whole input, instead of flags; - reads standard input
  --binding-id ID      Local: which of several bindings
  --profile NAME       Remote: the host and its credential
  --timeout-ms N       Remote: the deadline, from 1 to 300000 [default: 10000]
  -h, --help           This text, or one command's part of it
  --version            The version
";

fn is_usable(entry: &Entry, mode: Option<Mode>) -> bool {
    let binding = entry.binding(Target::Local, None);
    let is_local = !binding.is_err_and(|failure| failure.reason == Reason::BindingUnavailable);
    match mode {
        Some(Mode::Local) => is_local,
        Some(Mode::Remote) => entry.is_routed(),
        None => is_local || entry.is_routed(),
    }
}

fn flag_line(Flag { field, name, scalar }: &Flag<'_>) -> String {
    let ty = match scalar {
        Some(Scalar::Choice(all)) => format!("enum({})", fields::listed(all, "|")),
        _ => fields::sole_type(field.schema).unwrap_or("json").to_owned(),
    };
    let default = field.schema.get("default").filter(|it| !it.is_null());
    let notes = [
        field.schema["description"].as_str().map(|text| excerpt(text, usize::MAX)),
        name.starts_with("arg-").then(|| format!("[sets `{}`]", field.name)),
        field.is_required.then(|| "[required]".to_owned()),
        default.map(|value| format!("[default: {}]", json::word(value))),
        scalar.is_none().then(|| "[in --input-json]".to_owned()),
    ];
    let name = if scalar.is_some() { format!("--{name}") } else { field.name.to_owned() };
    let line =
        format!("    {name} <{ty}>  {}", Vec::from_iter(notes.into_iter().flatten()).join(" "));
    format!("{}\n", safe::line(line.trim_end()))
}

fn section(definition: &Definition) -> String {
    let (id, terms) = (&definition.identity, &definition.terms);
    let names = terms.command.as_ref().map_or(id.to_string(), |command| {
        let aliases = String::from_iter(terms.aliases.iter().map(|alias| format!("{alias}, ")));
        format!("{command} (aliases: {aliases}{id})")
    });
    let flags = String::from_iter(flags::of(definition).iter().map(flag_line));
    let whole = (!definition.input.is_all_fields())
        .then(|| format!("    --input-json <json>  {}\n", definition.input_schema()));
    let flags = flags + &safe::block(&whole.unwrap_or_default());
    format!("  {names}  {}\n{flags}", excerpt(&terms.description, usize::MAX))
}

pub(super) async fn page(Cli { app, caller, .. }: &Cli, line: &Line) -> String {
    let named =
        line.name.as_deref().map(|name| app.registry.find(name).map(|it| &it.definition.identity));
    let is_wanted = |entry: &Entry| {
        named.is_none_or(|named| named == Some(&entry.definition.identity))
            && is_usable(entry, line.mode)
    };
    let shown = app.shown(caller, Surface::Cli, is_wanted).await;
    if named.is_some() && shown.is_empty() {
        return format!("{UNAVAILABLE}\n");
    }
    let sections = String::from_iter(shown.iter().map(|entry| section(&entry.definition)));
    let usage = format!("Usage: {} COMMAND --mode local|remote [--FIELD VALUE]...", app.name);
    format!("{usage}\n\nCommands:\n{sections}{OPTIONS}")
}
