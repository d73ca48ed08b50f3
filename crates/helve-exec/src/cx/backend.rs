//! Back ends that run in another process, such as a browser. What is asked of one
//! passes the gate here; what it meets on the way, it judges by a [`Charter`].

use std::path::Path;

use helve_core::{Access, Code, Contract, Error, Result};
use serde_json::Value;

use super::Cx;
use super::gate::Act;
use crate::har::Observed;
use crate::policy::{Actor, Charter, Locals, Target};
use crate::web::Url;

impl Cx {
    /// Lets a back end be asked to do `what`, which leads to `url` if it leads anywhere.
    /// A person who must approve is shown `what`.
    pub async fn drive(&self, what: &Value, url: Option<&Url>) -> Result<()> {
        if self.grant.transport.is_replay() {
            let message = "a browser's traffic cannot be replayed from a recording";
            return Err(Error::new(Code::ReplayMiss, message));
        }
        let file = url.filter(|url| url.scheme() == "file").and_then(|url| url.to_file_path().ok());
        if let Some(path) = file {
            self.refuse_protected(&path, Access::Read)?;
            return self.gate(Act::Read(&path)).await;
        }
        let url = url.filter(|url| url.has_host());
        url.map_or(Ok(()), |url| self.check_for_strays(url, &[]))?;
        let changes = !self.contract().effect.is_repeatable();
        self.gate(Act::Drive { what, url, changes }).await
    }

    /// Refuses a program or a service that a back end is about to use, if a rule denies it.
    pub fn admit_backend(&self, program: Option<&Path>, service: Option<&Url>) -> Result<()> {
        let program = program.map(|file| Target::program(file, Access::None));
        let service = service.map(|url| Target::host(url, Access::Read));
        program
            .into_iter()
            .chain(service)
            .try_for_each(|target| self.check_target(&target.incidental()))
    }

    /// Refuses a folder that a back end is about to read, if a rule denies it.
    pub fn admit_read(&self, path: &Path) -> Result<()> {
        self.check_target(&Target::file(path, Access::Read).incidental())
    }

    /// Refuses the site's stored login to an operation that is for another domain.
    pub fn admit_login(&self) -> Result<()> {
        self.check_pin(&self.grant.host.vault().account_on_file(self.contract().id.site())?)
    }

    /// The rules for this call's back end. A page's own requests count as calls of `page`,
    /// and may go to the local addresses that `locals` or the caller allows.
    pub fn charter(&self, page: &Contract, locals: Locals) -> Charter {
        let policy = &self.grant.caller.policy;
        Charter {
            files: policy.rules.texts(),
            user_home: self.grant.host.env.user_home(),
            credential_stores: self.credential_stores(),
            caller: Actor::new(
                self.contract(),
                (!policy.rules.is_empty()).then(|| self.grant.args.clone()),
            ),
            page: Actor::new(page, None),
            locals: if policy.allow_local { Locals::All } else { locals },
        }
    }

    /// Whether the call's traffic is being kept.
    pub fn is_recorded(&self) -> bool {
        self.grant.transport.is_recording()
    }

    /// The HAR file that the caller asked for.
    pub fn har_path(&self) -> Option<std::path::PathBuf> {
        self.grant.har.as_ref().map(|path| self.grant.host.working_dir.join(path))
    }

    /// Adds traffic that a back end carried to the call's recording.
    pub fn witness(&self, traffic: Vec<Observed>) {
        traffic.into_iter().for_each(|observed| self.grant.transport.witness(observed));
    }

    /// Tells a person what they must do for the call to go on.
    pub fn instruct(&self, instruction: &str) {
        self.notify(crate::Event::Instruction(instruction));
        self.begin("the wait for a person".to_owned());
    }
}
