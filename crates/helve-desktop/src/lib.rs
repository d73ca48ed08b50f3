//! Works desktop applications as the browser's verbs work a page: by refs that last from call to
//! call, with input that is read back, and with the same plans.
//!
//! ```text
//! verbs --> target, hands, surface --> desk --> Backend: the system's own, or a renderer's
//!              |          |
//!             book       sight (a model, for what shows no elements)
//! ```
//!
//! What refs stand for is kept on disk, and looked for anew each time. Only an attachment and the
//! clipboard's owner are processes that stay between calls.

mod book;
mod desk;
mod hands;
mod outline;
mod renderer;
mod scene;
mod sight;
mod surface;
mod target;
mod verbs;

pub use helve_native::Check;
use helve_native::Native;
pub use helve_native::clipboard::serve_if_owner as serve_if_background;
pub use sight::vision_model;
pub use verbs::{SITE, call, operation, operations};

/// What each back end needs, by that back end's name. With `mends`, accessibility is switched on first.
pub async fn checks(host: &helve_exec::Host, mends: bool) -> Vec<(&'static str, Check)> {
    let native =
        Native::checks(&host.env, mends).await.into_iter().map(|check| (Native::NAME, check));
    let model = sight::Eye::open(host).map(|eye| eye.name);
    native
        .chain([(sight::NAME, Check { name: "vision model", is_essential: false, found: model })])
        .collect()
}
