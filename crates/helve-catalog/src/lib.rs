//! Finding operations: what each source offers, kept in a mapped index so that a
//! search parses no adapter, and ranked against a request in plain words.
//!
//! Running an operation never needs this crate's index; a source loads one by name.

mod catalog;
mod document;
mod index;
pub mod intent;
mod layers;
mod lexicon;
mod listing;
mod query;
mod rank;
mod sealed;
mod search;
mod segment;
mod store;
mod table;
mod text;
mod vector;
mod watch;

pub use catalog::{Catalog, Site};
pub use index::compile;
pub use listing::{Entry, Folder, Inventory, Listing};
pub use search::{Hit, Search};
pub use store::forget;
