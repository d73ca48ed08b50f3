//! Makes operations of what already describes an API: a program, an OpenAPI description, or an
//! MCP server. It also fetches packs of adapters.
//!
//! ```text
//! helve add --Errand--> Definition + what it described --store--> Imported, a source
//! ```
//!
//! Fetching a description is itself an operation, so it is under the policy like any other.

mod errand;
pub mod mcp;
mod names;
pub mod openapi;
pub mod pack;
mod schema;
mod store;

pub use errand::Errand;
pub use helve_program::{self as program, Setting, Settings};
pub use store::{Definition, Fetched, Imported, Summary};

/// 32 hexadecimal digits that stand for these parts.
fn digest<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> String {
    use sha2::{Digest, Sha256};
    let hash = parts
        .into_iter()
        .fold(Sha256::new(), |hash, part| hash.chain_update(part).chain_update([0]));
    helve_core::text::hex(&hash.finalize()[..16])
}
