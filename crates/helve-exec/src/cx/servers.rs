//! Servers that speak a protocol of their own, as MCP's do. What is asked of one passes the gate
//! once, as a person would want to see it, and not as the messages that carry it.

use std::path::PathBuf;

use helve_core::{Access, Result};
use serde_json::Value;

use super::Cx;
use super::gate::Act;
use crate::Program;
use crate::policy::{Target, access_of};
use crate::web::{Request, Response, Url};

/// Every string in a value.
fn texts(value: &Value) -> Box<dyn Iterator<Item = &str> + '_> {
    match value {
        Value::Array(items) => Box::new(items.iter().flat_map(texts)),
        Value::Object(members) => Box::new(members.values().flat_map(texts)),
        scalar => Box::new(scalar.as_str().into_iter()),
    }
}

impl Cx {
    /// Lets `what` be asked of a server that is a program. Gives its file, and the variables that
    /// it must not inherit.
    pub async fn consult_program(
        &self,
        what: &Value,
        program: &Program,
    ) -> Result<(PathBuf, Vec<&str>)> {
        let (file, withheld) = self.equip(program)?;
        let access = access_of(self.contract().effect);
        let arguments = self.args().values().flat_map(texts);
        self.check_paths(arguments, program.dir.as_deref(), access)?;
        self.gate(Act::Consult { what, file: Some(&file), url: None }).await?;
        self.begin(format!("a request to the server `{}`", self.contract().id.site()));
        Ok((file, withheld))
    }

    /// Lets `what` be asked of the server at `url`, in messages that [`Cx::relay`] carries.
    pub async fn consult_service(&self, what: &Value, url: &Url) -> Result<()> {
        self.gate(Act::Consult { what, file: None, url: Some(url) }).await
    }

    /// Sends one message to a server that has been consulted. A status other than 2xx is an error.
    pub async fn relay(&self, mut request: Request) -> Result<Response> {
        // The caller counts the write, since only it knows which message is one.
        request.may_write = false;
        let token = self.prepare(&mut request)?;
        self.check_target(&Target::host(&request.url, Access::Read))?;
        self.send(&mut request, token).await.map(|(response, _)| response)
    }
}
