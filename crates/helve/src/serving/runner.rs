//! The catalog as tools of the built-in runner: the same that MCP offers.

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use helve_agent::{Builtin, CallerFor, Image, Outcome, Tool, Toolset};
use helve_core::{Error, Object, Result};
use helve_exec::Caller;
use helve_serve::{Party, Reply, Toolbox};
use tokio_util::sync::CancellationToken;

use super::{Profile, Station, Tools};

struct Catalog {
    station: Station,
    client: Option<String>,
    tools: Vec<Tool>,
}

impl Station {
    /// The built-in runner, with this station's operations. `client` names its browser session's owner.
    pub(crate) fn runner(&self, client: Option<String>, caller: CallerFor) -> Result<Builtin> {
        let offered = Tools::new(self.clone(), Profile::Default, Vec::new())?.tools(None)?.tools;
        let tool = |it: helve_serve::Tool| Tool {
            name: it.name,
            description: it.description,
            parameters: it.input,
        };
        let catalog = Catalog {
            station: self.clone(),
            client,
            tools: offered.into_iter().map(tool).collect(),
        };
        Ok(Builtin { caller: Some(caller), toolset: Some(Arc::new(catalog)), ..Builtin::default() })
    }
}

#[async_trait]
impl Toolset for Catalog {
    fn tools(&self) -> Vec<Tool> {
        self.tools.clone()
    }

    async fn call(
        &self,
        name: &str,
        args: Object,
        workspace: &Path,
        caller: Caller,
        cancel: CancellationToken,
    ) -> Outcome {
        let (mut station, name, _abandoned) =
            (self.station.clone(), name.to_owned(), cancel.clone().drop_guard());
        let party = Party {
            surface: caller.surface,
            client: self.client.clone(),
            cancel,
            approver: None,
            observer: None,
        };
        (station.host.working_dir, station.caller) = (workspace.to_owned(), Some(caller));
        // An operation may compute for a while, which must not hold up the run.
        let reply = tokio::spawn(async move {
            Tools::new(station, Profile::Default, Vec::new())?.call(&name, args, party).await
        });
        match reply.await.unwrap_or_else(|error| Err(Error::internal(error.to_string()))) {
            Ok(Reply { text, structured, images, is_error }) => Outcome {
                images: images
                    .into_iter()
                    .map(|it| Image { mime: it.mime.to_owned(), data: it.data })
                    .collect(),
                error: is_error.then(|| {
                    structured["error"]["message"].as_str().unwrap_or("failed").to_owned()
                }),
                text,
            },
            Err(error) => Outcome { error: Some(error.with_suggestion()), ..Outcome::default() },
        }
    }
}
