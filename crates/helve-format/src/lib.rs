//! The adapter file format. A file becomes an [`Adapter`]: its contract and a
//! checked syntax tree in which every node knows its line and column. Nothing
//! here runs a step, so the build script can index bundled adapters with it.

mod adapter;
mod args;
mod collection;
mod fields;
mod login;
mod node;
mod prerequisites;
pub mod revision;
pub mod step;
mod survey;
pub mod template;

pub use adapter::{Adapter, Dialect, Expect};
pub use collection::{Collection, EmbeddedFile, MAX_FILE_BYTES, SiteFolder};
pub use fields::Note;
