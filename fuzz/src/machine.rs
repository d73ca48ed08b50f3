//! Where a target's calls run: in an empty home, with no variables, no files and no network.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use async_trait::async_trait;
use futures_util::stream;
use helve_core::{Code, Error, Object, Result};
use helve_exec::web::{HeaderMap, Request, Response, Socket, StatusCode, Transport};
use helve_exec::{AddressGuard, Call, Caller, Executor, Host, Operation};
use helve_sys::Environment;
use helve_sys::fs::{self, Audience, Scratch};

const RULES: &str = "schema_version: '1'
rules: [{ id: no-files, decision: deny, match: { resources: { paths: [/] } } }]";

pub(crate) struct Machine {
    pub(crate) executor: Executor,
    pub(crate) caller: Caller,
    scratch: Scratch,
}

pub(crate) static MACHINE: LazyLock<Machine> =
    LazyLock::new(|| Machine::new().expect("the temporary folder is usable"));

impl Machine {
    fn new() -> Result<Self> {
        let (scratch, mut env) = (Scratch::create()?, Environment::default());
        let home = scratch.path().to_owned();
        env.set("HOME", home.display().to_string());
        env.set("HELVE_HOME", home.display().to_string());
        fs::write(&home.join("permission-rules.yaml"), RULES.as_bytes(), Audience::Owner)?;
        let host = Host::new(env, home)?;
        let caller = Caller::load(&host, "fuzz")?;
        let executor = Executor::new(host, Vec::new(), Arc::new(Pages(Vec::new())));
        Ok(Self { executor, caller, scratch })
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }
}

/// A call whose requests get the first of `pages` whose name their path ends with.
pub(crate) fn call(operation: Operation, args: Object, pages: &[(&'static str, &str)]) -> Call {
    let mut call = Call::new(operation, args);
    let pages = pages.iter().map(|(name, text)| (*name, (*text).to_owned()));
    call.transport = Some(Arc::new(Pages(pages.collect())));
    call.timeout = Some(Duration::from_secs(1));
    call
}

struct Pages(Vec<(&'static str, String)>);

#[async_trait]
impl Transport for Pages {
    async fn send(&self, request: &Request, _: &dyn AddressGuard) -> Result<Response> {
        let page = self.0.iter().find(|(name, _)| request.url.path().ends_with(name));
        let status = page.map_or(StatusCode::NOT_FOUND, |_| StatusCode::OK);
        let body = stream::iter(page.map(|(_, text)| Ok(text.clone().into())));
        Ok(Response { status, headers: HeaderMap::new(), body: Box::pin(body) })
    }

    async fn connect(&self, _: &Request, _: &dyn AddressGuard) -> Result<Box<dyn Socket>> {
        Err(Error::new(Code::ReplayMiss, "a page is no WebSocket"))
    }

    fn is_replay(&self) -> bool {
        true
    }
}
