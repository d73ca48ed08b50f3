//! The executor inside another program.

use std::sync::Arc;

use helve_core::{Envelope, Result};
use helve_sys::Environment;

use crate::policy::Policy;
use crate::web::Transport;
use crate::{Call, Caller, Executor, Host};

/// An executor for an application that decides for itself who may do what. It reads none of
/// helve's settings or rules, and writes nothing in helve's folders.
pub struct Embedded {
    executor: Executor,
    caller: Caller,
}

impl Embedded {
    /// One for this process's variables and working folder, as they are now.
    pub fn new<T: Transport + 'static>(transport: impl FnOnce(&Environment) -> T) -> Result<Self> {
        let mut env = Environment::capture().without_settings();
        env.set("HELVE_NO_LOG", "1".to_owned());
        if env.user_home().is_none() {
            env.set("HELVE_HOME", ".helve".to_owned());
        }
        // Most calls need none, so one that has been deleted fails only those that do.
        let working_dir = std::env::current_dir().unwrap_or_else(|_| ".".into());
        let transport = Arc::new(transport(&env));
        let host = Host::new(env, working_dir)?;
        let caller = Caller::under(Policy::without_rules(&host), "library");
        Ok(Self { executor: Executor::new(host, Vec::new(), transport), caller })
    }

    /// The machine that it runs on.
    pub fn host(&self) -> &Host {
        self.executor.host()
    }

    /// As [`Executor::call`].
    pub async fn call(&self, call: Call) -> Envelope {
        self.executor.call(call, &self.caller).await
    }
}
