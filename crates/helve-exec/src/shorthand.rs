//! Shorthands for the arguments of operations that are written in Rust.

use std::ops::RangeInclusive;

use helve_core::{Param, ParamType};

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
