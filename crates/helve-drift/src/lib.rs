//! What a reply looked like when an adapter worked, and where its parts are today.
//! Nothing here performs I/O or knows an adapter.
//!
//! A part that is gone gets an heir only if one new part fits it better than any other
//! does. Otherwise every part that fits is named, and none is chosen.

mod compare;
mod heirs;
mod moves;
pub mod names;
pub mod page;
mod shape;

pub use compare::{Comparison, Loss, compare};
pub use heirs::Basis;
pub use moves::{Move, Path};
pub use shape::{Kind, Shape};
