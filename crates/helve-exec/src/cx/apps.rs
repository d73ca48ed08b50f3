//! Desktop applications. Each is judged by all of the names that it goes by.

use helve_core::{Access, Code, Error, Result};
use helve_sys::background::Background;
use serde_json::Value;

use super::Cx;
use super::gate::Act;
use crate::Program;
use crate::policy::{Bucket, Decision, Target};

fn target(app: &[String]) -> Target {
    Target::new(Bucket::Apps, app.to_vec(), Access::Read)
}

impl Cx {
    /// Lets `what` be asked of the application that has these names, or with none, of the desktop.
    pub async fn operate(&self, what: &Value, app: &[String], changes: bool) -> Result<()> {
        if self.grant.transport.is_replay() {
            return Err(Error::new(
                Code::ReplayMiss,
                "a desktop cannot be replayed from a recording",
            ));
        }
        // An application does what it is asked with all of the user's powers.
        if changes && self.grant.caller.confinement.as_ref().is_some_and(|it| it.walls().is_some())
        {
            let message =
                "desktop applications are outside the sandbox, so they may only be looked at";
            return Err(Error::new(Code::PermissionDenied, message));
        }
        self.gate(Act::Operate { what, app, changes }).await
    }

    /// Refuses a look at an application, if the rules do.
    pub fn admit_app(&self, app: &[String]) -> Result<()> {
        self.check_target(&target(app))
    }

    /// Whether a listing may have an application in it.
    pub fn permits_app(&self, app: &[String]) -> bool {
        self.rule_on(Some(&target(app)), self.contract().effect).decision == Decision::Allow
    }

    /// Starts the program of the application that has these names, and leaves it running.
    pub async fn launch(&self, program: &Program, app: &[String]) -> Result<Background> {
        let (file, withheld) = self.equip(program)?;
        self.admit_backend(Some(&file), None)?;
        let what =
            serde_json::json!({ "launch": file.display().to_string(), "args": program.args });
        self.operate(&what, app, true).await?;
        let write = self.begin_opaque_act();
        let started = Background::detach(&file, program, &self.grant.working_dir, &withheld);
        write.settle(started.is_ok());
        started
    }
}
