//! What an agent sees of a user interface, and how it proves that its input worked.
//!
//! A back end turns its accessibility tree into a [`Tree`] and implements
//! [`plan::Surface`]. Nothing here knows of browsers or desktops.

mod address;
pub mod diff;
pub mod find;
pub mod keys;
pub mod plan;
pub mod readback;
pub mod recall;
mod refs;
pub mod snapshot;
pub mod trail;
mod tree;

pub use address::Address;
pub use refs::{Minter, Ref, Refs};
pub use tree::{Builder, Handle, Node, States, TEXT, Toggle, Tree};
