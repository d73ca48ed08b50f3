//! Shorthands for operations that are written in Rust.

use std::ops::RangeInclusive;

use helve_core::{
    Code, Contract, Dimension, Effect, Error, Evidence, OpId, Origin, Param, ParamType, Result,
    text,
};

use crate::{Cx, Host};

/// The size limit of a file that an argument names as `@PATH`.
const MAX_FILE_BYTES: u64 = 16 << 20;

/// The contract of a verb that works a browser or a desktop. It has twice the usual time, since
/// it may first have to start what it works.
///
/// # Panics
///
/// If `site` or `name` is not a name.
pub fn verb(site: &str, name: &str, about: &str, effect: Effect, uses: Dimension) -> Contract {
    let id = OpId::new(site, name).expect("verbs have valid names");
    let mut contract = Contract::new(id, about, effect);
    contract.kind = "builtin".to_owned();
    contract.origin = Origin { source: "builtin".to_owned(), path: None };
    contract.evidence = Evidence::Real;
    contract.reach.uses = vec![uses];
    contract.timeout_ms = 2 * Contract::DEFAULT_TIMEOUT_MS;
    contract
}

/// Whether it is certain that no window can be opened.
pub fn lacks_display(host: &Host) -> bool {
    cfg!(target_os = "linux")
        && ["DISPLAY", "WAYLAND_DISPLAY"].iter().all(|name| host.env.get(name).is_none())
}

/// A flag that takes text.
pub fn flag(name: &str, description: &str) -> Param {
    Param::new(name, ParamType::Str, description)
}

/// A flag that takes nothing.
pub fn switch(name: &str, description: &str) -> Param {
    Param::new(name, ParamType::Bool, description)
}

/// A flag that takes one of these numbers.
pub fn count(name: &str, description: &str, range: RangeInclusive<u32>) -> Param {
    Param::new(name, ParamType::Int, description).within(range)
}

/// The same argument, given by position.
pub fn optional(param: Param) -> Param {
    Param { positional: true, ..param }
}

/// The same, and required.
pub fn needed(param: Param) -> Param {
    Param { required: true, ..optional(param) }
}

/// All the remaining words, of which there must be one.
pub fn words(name: &str, description: &str) -> Param {
    Param { variadic: true, ..needed(Param::new(name, ParamType::StrList, description)) }
}

/// The text of an argument, or of the file that it names as `@PATH`. What is done with the text
/// has yet to pass the gate.
pub fn inline_or_file(cx: &Cx, argument: String) -> Result<String> {
    let Some(path) = argument.strip_prefix('@') else { return Ok(argument) };
    let missing = |error: Error| match error.code {
        Code::NotFound => error.recode(Code::InvalidInput),
        _ => error,
    };
    let bytes = cx.read_attachment(&cx.path(path), MAX_FILE_BYTES).map_err(missing)?;
    Ok(text::decode(&bytes).into_owned())
}
