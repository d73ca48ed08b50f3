//! The browser behind a server. Its flags say how one is started, and no client can say
//! otherwise. A verb that names no session gets its client's own, which ends with that client.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use clap::Args;
use helve_browser::{Lease, SITE, is_launch_param};
use helve_core::{Backend, Contract, Error, Object, OpId, Result};
use helve_exec::Host;
use helve_serve::Party;
use serde_json::{Value, json};

/// How long a browser that replicas share may be idle, since none of them ends it.
const SHARED_IDLE_SECONDS: u32 = 600;

helve_core::words! {
    enum Visibility {
        Hidden = "hidden",
        Background = "background",
        Foreground = "foreground",
    }
}

#[derive(Debug, Default, Args)]
#[command(next_help_heading = "Browser")]
pub(crate) struct BrowserFlags {
    /// Where browsers come from; cdp and webdriver take their address from a variable
    #[arg(long, value_name = "NAME", value_parser = ["local", "managed", "chrome", "kernel", "cdp", "remote", "webdriver"])]
    browser_provider: Option<String>,

    /// hidden, or background or foreground to show the window
    #[arg(long, value_name = "MODE", hide_possible_values = true, value_parser = crate::cli::one_of::<Visibility>(Visibility::WORDS))]
    browser_visibility: Option<Visibility>,

    /// Keep logins in this profile
    #[arg(long, value_name = "NAME", alias = "browser-profile-id")]
    browser_profile: Option<String>,

    /// As --browser-profile, but `default` means none
    #[arg(long, value_name = "NAME", hide = true)]
    browser_profile_partition: Option<String>,

    /// Keep no profile, as is usual
    #[arg(long, hide = true, conflicts_with = "browser_profile")]
    browser_ephemeral: bool,

    /// Give each call a new browser, unless it names a session
    #[arg(long)]
    browser_isolated: bool,
}

pub(super) struct Browsers {
    /// What every verb that may start a browser is given.
    launch: Object,
    is_isolated: bool,
    is_replica: bool,
    /// Each client's session and the claim on it. Clients that cannot be told apart share one.
    leases: Mutex<HashMap<Option<String>, (String, Lease)>>,
}

fn is_verb(contract: &Contract) -> bool {
    super::is_builtin(contract) && contract.id.site() == SITE
}

/// Whether this argument has a verb that only looks write a file. A tool that is marked
/// read-only does not take it.
pub(super) fn saves_a_file(id: &OpId, argument: &str) -> bool {
    matches!(
        (id.site(), id.command(), argument),
        (SITE, "screenshot", "out")
            | (helve_desktop::SITE, "screenshot", "path")
            | (
                helve_desktop::SITE,
                "capture",
                "screenshot_path" | "save_reference" | "copy_reference" | "reference_root"
            )
    )
}

/// The contract as a client has it.
pub(super) fn offered(contract: &Contract) -> Contract {
    let mut offered = contract.clone();
    if is_verb(contract) {
        offered.params.retain(|param| !is_launch_param(&param.name));
        if let Some(out) =
            offered.params.iter_mut().find(|param| saves_a_file(&contract.id, &param.name))
        {
            "Save it at this path, instead of giving the image".clone_into(&mut out.description);
        }
    }
    offered
}

impl Browsers {
    pub(super) fn new(flags: BrowserFlags, is_replica: bool) -> Self {
        let partition = flags
            .browser_profile_partition
            .filter(|name| name != "default" && !flags.browser_ephemeral);
        let launch = [
            ("provider", json!(flags.browser_provider)),
            ("headed", json!(flags.browser_visibility.map(|mode| mode != Visibility::Hidden))),
            ("profile", json!(flags.browser_profile.or(partition))),
            ("browser_timeout", json!(is_replica.then_some(SHARED_IDLE_SECONDS))),
        ];
        let launch = launch.into_iter().filter(|(_, value)| !value.is_null());
        let launch = launch.map(|(name, value)| (name.to_owned(), value)).collect();
        Self { launch, is_isolated: flags.browser_isolated, is_replica, leases: Mutex::default() }
    }

    /// Completes the arguments of a verb.
    pub(super) fn settle(
        &self,
        host: &Host,
        contract: &Contract,
        args: &mut Object,
        party: &Party,
    ) -> Result<()> {
        if !is_verb(contract) {
            return Ok(());
        }
        args.retain(|_, value| !value.is_null());
        if let Some(name) = args.keys().find(|name| is_launch_param(name)) {
            return Err(Error::invalid_input(format!("`{name}` is fixed when the server starts, and no call can set it"))
                .suggest("Leave it out. The server's --browser-* flags and its variables choose the browser."));
        }
        let verb = contract.id.command();
        if verb == "screenshot" {
            args.entry("out").or_insert("-".into());
        }
        if !contract.needs.contains(&Backend::Browser) {
            return Ok(());
        }
        args.extend(self.launch.clone());
        let is_named = args.contains_key("session")
            || args.contains_key("name")
            || host.env.setting("BROWSER_SESSION").is_some();
        if !is_named && !self.is_isolated {
            args.insert("session".to_owned(), Value::String(self.session(host, party)?));
        }
        Ok(())
    }

    fn session(&self, host: &Host, party: &Party) -> Result<String> {
        let name = |id: &str| {
            let plain = id.chars().filter(char::is_ascii_alphanumeric).take(26);
            format!("{}-{}", party.surface, plain.collect::<String>().to_lowercase())
        };
        if self.is_replica {
            let name = name(party.client.as_deref().unwrap_or("shared"));
            return Lease::share(host, &name).map(|()| name);
        }
        let mut leases = self.leases.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((name, _)) = leases.get(&party.client) {
            return Ok(name.clone());
        }
        let name = name(&helve_record::new_id());
        leases.insert(party.client.clone(), (name.clone(), Lease::take(host, &name)?));
        Ok(name)
    }

    /// Ends a client's session, if it has one.
    pub(super) fn release(&self, client: &str) {
        self.leases.lock().unwrap_or_else(PoisonError::into_inner).remove(&Some(client.to_owned()));
    }
}
