//! The engine that runs YAML adapters, in both dialects, through a call's `Cx`.

mod drift;
mod expect;
mod feed;
mod filters;
mod lint;
pub mod mend;
mod run;
mod scope;
mod script;
mod source;
mod steps;
mod value;

pub use drift::baseline::{Recording, memory_path};
pub use lint::Linter;
pub use source::Adapters;
