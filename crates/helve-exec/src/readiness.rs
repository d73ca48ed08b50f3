//! Whether an operation could run on this machine, judged without running anything,
//! sending anything or unlocking a keychain.

use std::path::Path;

use helve_core::{Auth, Backend, Code, Contract, Error, Obstacle, Result};
use helve_sys::process::Program;

use crate::Host;
use crate::vault::Account;

/// How to get a program that the operation runs.
pub(crate) fn install_hint(contract: &Contract, program: &str) -> String {
    match &contract.prerequisites.install {
        Some(install) => format!("Install it: {install}"),
        None if Path::new(program).is_absolute() && Path::new(program).is_file() => {
            "Make the file executable, with `chmod +x`.".to_owned()
        }
        None if program.contains(' ') && !Path::new(program).is_absolute() => {
            "No shell splits a command: give the program's name and each argument apart.".to_owned()
        }
        None => format!("Install `{program}`, or add its folder to PATH."),
    }
}

impl Host {
    /// The first thing that would stop every call of an operation.
    pub fn obstacle(&self, contract: &Contract) -> Option<Obstacle> {
        (self.quarantine(contract))
            .or_else(|| wrong_platform(contract))
            .or_else(|| self.missing_desktop(contract))
            .or_else(|| self.missing_browser(contract))
            .or_else(|| self.missing_program(contract))
            .or_else(|| self.missing_credential(contract))
    }

    /// Refuses a call that cannot even begin. A missing program, browser or credential is
    /// left to the step that needs it, because a replay needs neither.
    pub(crate) fn check_available(&self, contract: &Contract) -> Result<()> {
        let platform =
            wrong_platform(contract).filter(|_| contract.prerequisites.platforms_declared);
        let unavailable = platform.or_else(|| self.missing_desktop(contract));
        let refusal = (self.quarantine(contract).map(|found| (Code::Quarantined, found)))
            .or(unavailable.map(|found| (Code::ServiceUnavailable, found)));
        refusal.map_or(Ok(()), |(code, Obstacle { reason, fix })| {
            Err(Error::new(code, format!("`{}` {reason}", contract.id.words())).suggest(fix))
        })
    }

    fn quarantine(&self, contract: &Contract) -> Option<Obstacle> {
        let reason =
            contract.quarantine.as_ref().filter(|_| !self.env.switch("FORCE_QUARANTINE"))?;
        Some(Obstacle::new(
            format!("is quarantined: {reason}"),
            "Mend the adapter, or set HELVE_FORCE_QUARANTINE=1 to try it as it is.",
        ))
    }

    fn missing_desktop(&self, contract: &Contract) -> Option<Obstacle> {
        let fix = "Run it in a desktop session, or set DISPLAY; then see `helve doctor compute`.";
        (crate::shorthand::lacks_display(self) && contract.needs.contains(&Backend::Desktop))
            .then(|| Obstacle::new("needs a display", fix))
    }

    fn missing_browser(&self, contract: &Contract) -> Option<Obstacle> {
        let error =
            contract.needs.contains(&Backend::Browser).then(|| self.check_browser())?.err()?;
        Some(Obstacle::new("needs a browser", error.suggestion.clone().unwrap_or_default()))
    }

    /// The first of these programs that is installed.
    pub fn first_installed<'a>(
        &self,
        names: impl IntoIterator<Item = &'a String>,
    ) -> Option<&'a String> {
        names.into_iter().find(|name| {
            let program = Program { name: name.into(), ..Program::default() };
            program.locate(self.env.get("PATH"), &self.working_dir).is_ok()
        })
    }

    fn missing_program(&self, contract: &Contract) -> Option<Obstacle> {
        let needs = &contract.prerequisites;
        let name = needs.programs.iter().find(|name| {
            self.first_installed(std::iter::once(*name).chain(&needs.other_names)).is_none()
        })?;
        Some(Obstacle::new(format!("needs the program `{name}`"), install_hint(contract, name)))
    }

    fn missing_credential(&self, contract: &Contract) -> Option<Obstacle> {
        let (site, needs) = (contract.id.site(), &contract.prerequisites);
        let is_set = |name: &String| self.env.get(name).is_some();
        let stored = |site| self.vault().account_on_file(site).unwrap_or_default();
        let set_up = || format!("Run: helve auth setup {site}");

        if let Some(name) = needs.variables.iter().find(|name| !is_set(name)) {
            return Some(Obstacle::new("needs a credential", format!("Set {name}.")));
        }
        if matches!(contract.auth, Auth::Cookie | Auth::Header)
            && !matches!(self.vault().cookies(site), Ok(Some(_)))
        {
            return Some(Obstacle::new("needs a login", set_up()));
        }
        if let Some(token) = contract.login.token.as_ref().filter(|token| !token.optional)
            && !token.variable.as_ref().is_some_and(is_set)
            && matches!(stored(site), Account { token: None, keychain: false, .. })
        {
            let or_set = token.variable.iter().map(|name| format!(" (or set {name})"));
            return Some(Obstacle::new("needs a token", set_up() + &String::from_iter(or_set)));
        }
        let client = needs.client.as_ref()?;
        let has_client = client.variables.as_ref().is_some_and(|(a, b)| is_set(a) && is_set(b))
            || matches!(
                stored(&client.site),
                Account { client_id: Some(_), client_secret: Some(_), .. }
            );
        let fix = match &client.variables {
            Some((id, secret)) => format!("Set {id} and {secret}."),
            None => format!(
                "Save client_id and client_secret as JSON in {}.",
                self.vault().account_file(&client.site).ok()?.display()
            ),
        };
        (!has_client).then(|| Obstacle::new("needs an OAuth client", fix))
    }
}

fn wrong_platform(contract: &Contract) -> Option<Obstacle> {
    let needs = Some(&contract.prerequisites).filter(|needs| !needs.suit_this_platform())?;
    let names: Vec<_> = needs.platforms.iter().map(|platform| platform.as_str()).collect();
    Some(Obstacle::new(format!("needs {}", names.join(" or ")), "Run it on that system."))
}
