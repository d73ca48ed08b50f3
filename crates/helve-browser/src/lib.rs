//! Drives Chromium, and says `ok` only for input that reached what it was meant for.
//!
//! Each verb is an operation. Its handler passes the call's gate, and then asks a
//! session's background process, which owns the browser, to do the work:
//!
//! ```text
//! verbs, Window --link--> daemon --> page --> browser --cdp--> Chromium
//!                           |                                     ^
//!                           +------------- provider --------------+
//! ```

mod browser;
mod cdp;
mod cookies;
mod daemon;
mod fault;
mod janitor;
mod lease;
mod link;
mod native_host;
mod options;
mod page;
mod provider;
pub mod renderer;
mod seat;
mod session;
mod verbs;
mod window;
mod wire;

use std::ffi::OsStr;

use helve_sys::background;

pub use helve_ui::Address;
pub use helve_ui::recall::Memo;
pub use helve_ui::trail::Aim;

pub use cookies::{Harvest, read_cookies, remove_profile, sign_in, site_profile_dir};
pub use lease::Lease;
pub use seat::{Seat, Standing};
pub use verbs::gesture::{Gesture, Glance, Spot};
pub use verbs::{
    Manner, SITE, flag_takes_value, is_launch_param, is_target, manner, operation, operations,
    session_params,
};
pub use window::{Reply, Window};

/// Runs one of the background processes, if that is what the program was started as, and
/// says whether it was. Call it before anything has been opened.
pub fn serve_if_background(first_argument: &OsStr) -> bool {
    let roles = [daemon::ARGUMENT, janitor::ARGUMENT, native_host::ARGUMENT];
    let Some(role) = roles.into_iter().find(|role| first_argument == *role) else { return false };
    // It has one thread, which the CDP client relies on.
    background::live(async |env| match role {
        daemon::ARGUMENT => daemon::serve(&env).await,
        janitor::ARGUMENT => janitor::serve(&env).await,
        _ => drop(native_host::relay::serve(env).await),
    });
    true
}
